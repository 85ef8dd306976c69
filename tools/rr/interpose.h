/* SPDX-License-Identifier: MIT */
#ifndef PMUUSER_TOOLS_RR_INTERPOSE_H
#define PMUUSER_TOOLS_RR_INTERPOSE_H

#include <stdbool.h>

/*
 * Whether the program at @path heeds LD_PRELOAD, and itself takes each of @functions
 * from a shared library. That list ends with NULL.
 */
bool can_interpose(const char *path, const char *const *functions);

#endif /* PMUUSER_TOOLS_RR_INTERPOSE_H */

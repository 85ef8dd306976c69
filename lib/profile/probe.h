/* SPDX-License-Identifier: MIT */
/* uprobes on a function's entry and on its return. */
#ifndef PMUUSER_LIB_PROFILE_PROBE_H
#define PMUUSER_LIB_PROFILE_PROBE_H

#include "profile/common.h"

#define PROBE_GROUP_SIZE 48

/*
 * Define the tracepoints GROUP:enter and GROUP:leave for @function in the file
 * @path. @group receives GROUP as soon as there is something to remove.
 */
int probes_add(const char *root, const char *path, const char *function, char *group);
void probes_remove(const char *root, const char *group);

#endif /* PMUUSER_LIB_PROFILE_PROBE_H */

/* SPDX-License-Identifier: MIT */
/* Stacks as folded lines, and as a flame graph. Both take paths in the order of their names. */
#ifndef PMUUSER_TOOLS_PROFILE_FLAME_H
#define PMUUSER_TOOLS_PROFILE_FLAME_H

#include <stdio.h>

#include "tally.h"

void write_folded(FILE *file, const struct list *paths);
void write_flame_graph(FILE *file, const struct list *paths, const char *title, const char *unit);

#endif /* PMUUSER_TOOLS_PROFILE_FLAME_H */

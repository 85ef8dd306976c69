/* SPDX-License-Identifier: MIT */
/* Folded stacks and flame graphs, of samples or of zones. */
#ifndef PMUUSER_TOOLS_COMMON_FLAME_H
#define PMUUSER_TOOLS_COMMON_FLAME_H

#include <stdint.h>
#include <stdio.h>

/* @depth names from the outermost inwards, and what was counted in the last and no deeper. */
struct stack {
	size_t depth;
	const char *const *names;
	uint64_t weight;
};

void write_folded(FILE *file, const struct stack *stacks, size_t count);
/* Stacks that start alike must be together. */
void write_flame_graph(FILE *file, const struct stack *stacks, size_t count, const char *title,
		       const char *unit);

#endif /* PMUUSER_TOOLS_COMMON_FLAME_H */

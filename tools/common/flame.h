/* SPDX-License-Identifier: MIT */
/* Folded stacks and flame graphs, of samples or of zones. */
#ifndef PMUUSER_TOOLS_COMMON_FLAME_H
#define PMUUSER_TOOLS_COMMON_FLAME_H

#include <stdint.h>
#include <stdio.h>

/* What a name stands for, which sets its colour. */
enum box_kind { BOX_USER, BOX_KERNEL, BOX_JIT, BOX_THREAD };

/**
 * struct stack - one stack
 * @depth: entries in @names
 * @names: from the outermost inwards
 * @weight: what was counted in the last and no deeper
 * @kinds: an enum box_kind for each name, or NULL if they are all the user's
 * @old_weight: in an earlier profile. If any stack has one, the two are compared.
 */
struct stack {
	size_t depth;
	const char *const *names;
	uint64_t weight;
	const uint8_t *kinds;
	uint64_t old_weight;
};

void write_folded(FILE *file, const struct stack *stacks, size_t count);
/* Stacks that start alike must be together. */
void write_flame_graph(FILE *file, const struct stack *stacks, size_t count, const char *title,
		       const char *unit);

#endif /* PMUUSER_TOOLS_COMMON_FLAME_H */

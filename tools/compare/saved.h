/* SPDX-License-Identifier: MIT */
/* pmuuser compare: sides that are files. */
#ifndef PMUUSER_TOOLS_COMPARE_SAVED_H
#define PMUUSER_TOOLS_COMPARE_SAVED_H

#include "compare/comparison.h"

/* Fill in @side from the file that its label names. */
int load_saved(struct comparison *comparison, unsigned int side);
/* The same from its @text, which has a NUL after @size bytes, and is written to. */
int load_text(struct comparison *comparison, unsigned int side, char *text, size_t size);

/* Write the figures of @side, which is a command, so that they can be loaded again. */
void write_baseline(const struct comparison *comparison, unsigned int side, FILE *file);

#endif /* PMUUSER_TOOLS_COMPARE_SAVED_H */

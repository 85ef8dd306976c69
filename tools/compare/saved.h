/* SPDX-License-Identifier: MIT */
/* pmuuser compare: reading the JSON of stat and of the harness. */
#ifndef PMUUSER_TOOLS_COMPARE_SAVED_H
#define PMUUSER_TOOLS_COMPARE_SAVED_H

#include "compare/comparison.h"

/* Whether an operand names a file of results, and not a command. */
bool is_saved(const char *operand);

/* Fill in @side from the file that its label names. */
int load_saved(struct comparison *comparison, unsigned int side);

#endif /* PMUUSER_TOOLS_COMPARE_SAVED_H */

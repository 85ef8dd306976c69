/* SPDX-License-Identifier: MIT */
/* pmuuser compare: a table, JSON or a drawing. Errors are left in ferror(). */
#ifndef PMUUSER_TOOLS_COMPARE_SHOW_H
#define PMUUSER_TOOLS_COMPARE_SHOW_H

#include "compare/comparison.h"

#define CHANGE_SIZE (2 * NUMBER_SIZE + 16)

/* Such as "+1.05% +- 0.20". Empty if a side has no figure. */
const char *format_change(char text[CHANGE_SIZE], struct change change);
/* A whole number has no point. */
const char *format_value(char text[NUMBER_SIZE], double value);

void show_table(const struct comparison *comparison, FILE *file);
void show_json(const struct comparison *comparison, FILE *file);
void show_svg(const struct comparison *comparison, FILE *file);

#endif /* PMUUSER_TOOLS_COMPARE_SHOW_H */

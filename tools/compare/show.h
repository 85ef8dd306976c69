/* SPDX-License-Identifier: MIT */
/* pmuuser compare: the ways to show a comparison. */
#ifndef PMUUSER_TOOLS_COMPARE_SHOW_H
#define PMUUSER_TOOLS_COMPARE_SHOW_H

#include "compare/comparison.h"

#define CHANGE_SIZE (2 * NUMBER_SIZE + 16)
#define MARKED_SIZE (QUANTITY_SIZE + NR_MARKS)
#define SUMMARY_SIZE 256

/* Such as "+1.05% +- 0.20". Empty if a side has no figure. */
const char *format_change(char text[CHANGE_SIZE], struct change change);
/* A side's figure with its unit, and then the signs of its marks. */
const char *format_marked(char text[MARKED_SIZE], const struct line *line, unsigned int side);
/* Such as "2 worse, 1 better, 27 the same". */
const char *format_summary(char text[SUMMARY_SIZE], const struct comparison *comparison);

/* Whether --changed keeps it. */
bool is_shown(const struct comparison *comparison, const struct line *line);
/* Other tools seldom know of them. */
bool has_core_types(const struct comparison *comparison);

void show_table(const struct comparison *comparison, FILE *file);
void show_json(const struct comparison *comparison, FILE *file);
void show_csv(const struct comparison *comparison, FILE *file);
void show_markdown(const struct comparison *comparison, FILE *file);
void show_svg(const struct comparison *comparison, FILE *file);

#endif /* PMUUSER_TOOLS_COMPARE_SHOW_H */

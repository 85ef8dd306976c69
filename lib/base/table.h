/* SPDX-License-Identifier: MIT */
/* Tables whose columns fit their cells. */
#ifndef PMUUSER_LIB_BASE_TABLE_H
#define PMUUSER_LIB_BASE_TABLE_H

#include <stdio.h>

#define TABLE_COLUMNS 144

struct table {
	FILE *file; /* NULL while the cells are being measured */

	unsigned int text_columns; /* so many are set to the left, and the rest to the right */
	unsigned int column;
	int owed; /* spaces, which are dropped at the end of a row */
	int widths[TABLE_COLUMNS];
};

/* Call @fill twice: to measure the table, and to print it. */
void pmuuser__table(FILE *file, unsigned int text_columns,
		    void (*fill)(struct table *table, const void *arg), const void *arg);

/* A column whose cells are all empty is left out. */
void pmuuser__cell(struct table *table, const char *text);
void pmuuser__end_row(struct table *table);

#endif /* PMUUSER_LIB_BASE_TABLE_H */

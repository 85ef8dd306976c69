/* SPDX-License-Identifier: MIT */
/* Writing JSON, CSV and tables, in which a user's text stays text. Errors are left in ferror(). */
#ifndef PMUUSER_LIB_BASE_OUTPUT_H
#define PMUUSER_LIB_BASE_OUTPUT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/util.h"

#define NUMBER_SIZE 48
#define TABLE_COLUMNS 144

/* Write @text with '?' for each control character, which could break a row or reach a terminal. */
void pmuuser__print_text(FILE *file, const char *text);

/* For people: to two places, or four if it is small. What is not finite is "n/a". */
const char *pmuuser__format_figure(char text[NUMBER_SIZE], double value);

/*
 * The formats below take these conversions, and heed no locale:
 *
 *   %s        text
 *   %u, %ju   a count
 *   %f        a real number, to six places unless it has a precision
 *   %d        true or false
 *
 * A NULL text, or a number that is not finite, is null in JSON and empty in a row.
 */

/* A document that is being written. Set the first two, and zero the rest. */
struct pmuuser__json {
	FILE *file;
	bool compact; /* with no space after a comma or colon */
	enum { JSON_OPENING, JSON_KEY, JSON_VALUE } last;
	unsigned int depth;
	unsigned int in_lines; /* a bit for each open container, the innermost lowest */
};

/*
 * Add to a document, as in "{name: %s, counts: [". A key is a word or a %s, and a value
 * is a conversion or null. A "\n" after a bracket gives each member a line. The
 * outermost bracket ends the line. Each byte that is not valid UTF-8 becomes U+FFFD.
 */
__printf(2, 3) void pmuuser__json(struct pmuuser__json *json, const char *format, ...);

/* Rows that are being written. Set any of the first four, and zero the rest. */
struct pmuuser__table {
	FILE *file;
	const char *separator; /* if they are CSV, whose fields are one word or conversion each */
	uint32_t left; /* bit n: column n is set to the left */
	int widest; /* unless 0, a wider cell overflows its column */
	bool measuring;
	unsigned int column;
	int owed; /* spaces, which are dropped at the end of a row */
	int widths[TABLE_COLUMNS];
};

/* Call @fill twice: to measure the cells, and to print them. CSV needs none of this. */
void pmuuser__table(struct pmuuser__table *table,
		    void (*fill)(struct pmuuser__table *table, const void *arg), const void *arg);

/*
 * Add cells, as in "total|%18ju|%.2f%%\n". A "\n" ends the row. A conversion's width
 * is the least of its column, and a column whose cells are all empty is left out.
 * In CSV, text that a spreadsheet would take for a formula gets an apostrophe.
 */
__printf(2, 3) void pmuuser__cells(struct pmuuser__table *table, const char *format, ...);

/* One conversion of a format, or the text up to the next of some stops. */
struct piece {
	const char *text; /* NULL if there is no value */
	bool is_text;
	int width;
	char buffer[NUMBER_SIZE];
};

void pmuuser__take_piece(const char **format, va_list *args, const char *stops,
			 struct piece *piece);

#endif /* PMUUSER_LIB_BASE_OUTPUT_H */

/* SPDX-License-Identifier: MIT */
/* Writing JSON, CSV and tables, in which a user's text stays text. Errors are left in ferror(). */
#ifndef PMUUSER_LIB_BASE_OUTPUT_H
#define PMUUSER_LIB_BASE_OUTPUT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Write @text with '?' for each control character, which could break a row or reach a terminal. */
void pmuuser__print_text(FILE *file, const char *text);

/* The same for the text of an XML element. */
void pmuuser__xml_text(FILE *file, const char *text);

#define NUMBER_SIZE 48

/* To so many places, whatever the locale; with an exponent if it would otherwise look like 0. */
const char *pmuuser__format_real(char text[NUMBER_SIZE], double value, int places);
/* For people: to two places, or four if it is small. What is not finite is "n/a". */
const char *pmuuser__format_figure(char text[NUMBER_SIZE], double value);

enum json_shape {
	JSON_OBJECT = 0,
	JSON_ARRAY = 1,
	JSON_LINES = 2, /* ORed in: each member gets a line of its own */
};

#define JSON_MAX_DEPTH 8

/**
 * struct json - a document that is being written; set the first two, and zero the rest
 * @file: where to
 * @compact: with no space after a comma or colon
 * @has_member: the innermost container does
 * @depth: how many containers are open
 * @indent: how many of them have JSON_LINES
 * @shapes: of each
 */
struct json {
	FILE *file;
	bool compact;
	bool has_member;
	unsigned int depth;
	unsigned int indent;
	uint8_t shapes[JSON_MAX_DEPTH];
};

/* Each adds a member to the innermost container. @key is NULL unless that is an object. */
void pmuuser__json_open(struct json *json, const char *key, unsigned int shape);
/* NULL is null. Each byte that is not valid UTF-8 becomes U+FFFD. */
void pmuuser__json_text(struct json *json, const char *key, const char *text);
void pmuuser__json_count(struct json *json, const char *key, uint64_t count);
/* To six places. What is not finite is null. */
void pmuuser__json_real(struct json *json, const char *key, double value);
void pmuuser__json_bool(struct json *json, const char *key, bool value);
/* Closing the outermost container ends the line. */
void pmuuser__json_close(struct json *json);

/**
 * struct csv - rows that are being written; set the first two, and zero the rest
 * @file: where to
 * @separator: between fields
 * @in_row: a field has been written since the last row ended
 */
struct csv {
	FILE *file;
	const char *separator;
	bool in_row;
};

/* Text that a spreadsheet would take for a formula gets an apostrophe before it. */
void pmuuser__csv_text(struct csv *csv, const char *text);
void pmuuser__csv_count(struct csv *csv, uint64_t count);
/* To six places. What is not finite is an empty field. */
void pmuuser__csv_real(struct csv *csv, double value);
void pmuuser__csv_end_row(struct csv *csv);

#endif /* PMUUSER_LIB_BASE_OUTPUT_H */

// SPDX-License-Identifier: MIT
/* Rows of cells: as a table whose columns fit them, or as CSV. */
#include <string.h>

#include "base/output.h"

#define GAP 2
#define STOPS "%|\n"

/* In UTF-8 characters. */
static int width_of(const char *text)
{
	int width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

static bool ends_cell(char c)
{
	return !c || c == '|' || c == '\n';
}

/* Returns the cell's width, and raises *@widest to any that its format asks for. */
static int measure_cell(const char *format, va_list args, int *widest)
{
	struct piece piece;
	int width = 0;
	va_list copy;

	va_copy(copy, args);
	while (!ends_cell(*format)) {
		pmuuser__take_piece(&format, &copy, STOPS, &piece);
		width += width_of(piece.text ?: "");
		*widest = piece.width > *widest ? piece.width : *widest;
	}
	va_end(copy);
	return width;
}

static void put_cell(struct pmuuser__table *table, const char **format, va_list *args)
{
	int *widest = &table->widths[table->column % TABLE_COLUMNS];
	int width = measure_cell(*format, *args, widest), spare;
	bool left = table->column < 32 && table->left & BIT(table->column);
	struct piece piece;

	if (width > *widest && (!table->widest || width <= table->widest))
		*widest = width;
	spare = *widest > width ? *widest - width : 0;
	table->owed += left ? 0 : spare;
	if (width && !table->measuring)
		(void)fprintf(table->file, "%*s", table->owed, "");
	while (!ends_cell(**format)) {
		pmuuser__take_piece(format, args, STOPS, &piece);
		if (piece.text && !table->measuring)
			pmuuser__print_text(table->file, piece.text);
	}
	table->owed = (width ? 0 : table->owed) + (left ? spare : 0) + (width || spare ? GAP : 0);
}

static void put_field(struct pmuuser__table *table, const char **format, va_list *args)
{
	struct piece piece;
	const char *text;
	bool formula;

	pmuuser__take_piece(format, args, STOPS, &piece);
	text = piece.text ?: "";
	formula = piece.is_text && *text && strchr("=+-@\t\r", *text);
	(void)fputs(table->column ? table->separator : "", table->file);
	if (!formula && !strstr(text, table->separator) && !strpbrk(text, "\"\r\n")) {
		(void)fputs(text, table->file);
		return;
	}
	(void)fputs(formula ? "\"'" : "\"", table->file);
	for (; *text; text++) {
		if (*text == '"')
			(void)fputc('"', table->file);
		(void)fputc(*text, table->file);
	}
	(void)fputc('"', table->file);
}

void pmuuser__cells(struct pmuuser__table *table, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	for (bool more = *format != '\n'; more; format += more) {
		(table->separator ? put_field : put_cell)(table, &format, &args);
		table->column++;
		more = *format == '|';
	}
	va_end(args);
	if (*format != '\n')
		return;
	if (!table->measuring)
		(void)fputc('\n', table->file);
	table->column = 0;
	table->owed = 0;
}

void pmuuser__table(struct pmuuser__table *table,
		    void (*fill)(struct pmuuser__table *table, const void *arg), const void *arg)
{
	table->measuring = true;
	fill(table, arg);
	table->measuring = false;
	fill(table, arg);
}

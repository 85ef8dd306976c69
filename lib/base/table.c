// SPDX-License-Identifier: MIT
/* Tables whose columns fit their cells. */
#include "base/output.h"
#include "base/table.h"

#define GAP 2

/* In UTF-8 characters. */
static int width_of(const char *text)
{
	int width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

void pmuuser__cell(struct table *table, const char *text)
{
	int width = width_of(text), *widest = &table->widths[table->column % TABLE_COLUMNS];
	bool left = table->column++ < table->text_columns;

	if (width > *widest)
		*widest = width;
	if (!table->file || !*widest)
		return;
	table->owed += left ? 0 : *widest - width;
	if (width) {
		(void)fprintf(table->file, "%*s", table->owed, "");
		pmuuser__print_text(table->file, text);
		table->owed = 0;
	}
	table->owed += GAP + (left ? *widest - width : 0);
}

void pmuuser__end_row(struct table *table)
{
	if (table->file)
		(void)fputc('\n', table->file);
	table->column = 0;
	table->owed = 0;
}

void pmuuser__table(FILE *file, unsigned int text_columns,
		    void (*fill)(struct table *table, const void *arg), const void *arg)
{
	struct table table = { .text_columns = text_columns };

	fill(&table, arg);
	table.file = file;
	fill(&table, arg);
}

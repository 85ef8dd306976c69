// SPDX-License-Identifier: MIT
/* pmuuser compare: a table or JSON. */
#include <math.h>

#include "compare/show.h"

const char *format_value(char text[NUMBER_SIZE], double value)
{
	return value == floor(value) ? pmuuser__format_real(text, value, 0) :
				       pmuuser__format_figure(text, value);
}

const char *format_change(char text[CHANGE_SIZE], struct change change)
{
	char figure[NUMBER_SIZE];

	text[0] = '\0';
	if (isnan(change.percent))
		return isnan(change.amount) ? "" : "n/a";
	pmuuser__append(text, CHANGE_SIZE, "%s%s%%", change.percent > 0 ? "+" : "",
			pmuuser__format_figure(figure, change.percent));
	if (!isnan(change.margin))
		pmuuser__append(text, CHANGE_SIZE, " +- %s",
				pmuuser__format_figure(figure, change.margin));
	return text;
}

static void fill_table(struct table *table, const void *arg)
{
	const struct comparison *comparison = arg;
	char cell[CHANGE_SIZE];

	pmuuser__cell(table, "");
	pmuuser__cell(table, "core type");
	pmuuser__cell(table, "event");
	for (unsigned int side = 0; side < comparison->nr_sides; side++) {
		(void)snprintf(cell, sizeof(cell), "[%u]", side + 1);
		pmuuser__cell(table, cell);
		pmuuser__cell(table, side ? "change" : "");
	}
	pmuuser__end_row(table);
	for (size_t i = 0; i < comparison->nr_lines; i++) {
		const struct line *line = &comparison->lines[i];

		pmuuser__cell(table, line->subject.name);
		pmuuser__cell(table, line->subject.core_type);
		pmuuser__cell(table, line->subject.event);
		for (unsigned int side = 0; side < comparison->nr_sides; side++) {
			pmuuser__cell(table, format_value(cell, line->figures[side].value));
			pmuuser__cell(table,
				      side ? format_change(cell, change_of(line, side)) : "");
		}
		pmuuser__end_row(table);
	}
}

void show_table(const struct comparison *comparison, FILE *file)
{
	for (unsigned int side = 0; side < comparison->nr_sides; side++) {
		fprintf(file, "[%u] ", side + 1);
		pmuuser__print_text(file, comparison->sides[side].label);
		fputc('\n', file);
	}
	fputc('\n', file);
	pmuuser__table(file, 3, fill_table, comparison);
}

static void json_line(struct json *json, const struct line *line, unsigned int sides)
{
	pmuuser__json_open(json, NULL, JSON_OBJECT);
	pmuuser__json_text(json, "name", line->subject.name);
	pmuuser__json_text(json, "core_type", line->subject.core_type);
	pmuuser__json_text(json, "event", line->subject.event);
	pmuuser__json_open(json, "sides", JSON_ARRAY);
	for (unsigned int side = 0; side < sides; side++) {
		pmuuser__json_open(json, NULL, JSON_OBJECT);
		pmuuser__json_real(json, "value", line->figures[side].value);
		if (side) {
			pmuuser__json_real(json, "change_percent", change_of(line, side).percent);
			pmuuser__json_real(json, "margin_percent", change_of(line, side).margin);
		}
		pmuuser__json_close(json);
	}
	pmuuser__json_close(json);
	pmuuser__json_close(json);
}

void show_json(const struct comparison *comparison, FILE *file)
{
	struct json json = { .file = file };

	pmuuser__json_open(&json, NULL, JSON_OBJECT);
	pmuuser__json_open(&json, "sides", JSON_ARRAY);
	for (unsigned int side = 0; side < comparison->nr_sides; side++)
		pmuuser__json_text(&json, NULL, comparison->sides[side].label);
	pmuuser__json_close(&json);
	pmuuser__json_open(&json, "lines", JSON_ARRAY | JSON_LINES);
	for (size_t i = 0; i < comparison->nr_lines; i++)
		json_line(&json, &comparison->lines[i], comparison->nr_sides);
	pmuuser__json_close(&json);
	pmuuser__json_close(&json);
}

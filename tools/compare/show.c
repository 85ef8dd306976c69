// SPDX-License-Identifier: MIT
/* pmuuser compare: a table or JSON. */
#include <math.h>

#include "compare/comparison.h"

const char *format_value(char text[NUMBER_SIZE], double value)
{
	if (value != floor(value) || fabs(value) >= 1e20)
		return pmuuser__format_figure(text, value);
	(void)snprintf(text, NUMBER_SIZE, "%.0f", value);
	return text;
}

const char *format_marked(char text[MARKED_SIZE], const struct figure *figure)
{
	char value[NUMBER_SIZE];

	(void)snprintf(text, MARKED_SIZE, "%s", format_value(value, figure->value));
	for (unsigned int mark = 0; mark < NR_MARKS; mark++)
		if (figure->marks & BIT(mark))
			pmuuser__append(text, MARKED_SIZE, "%c", mark_words[mark].sign);
	return text;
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

static void fill_table(struct pmuuser__table *table, const void *arg)
{
	const struct comparison *comparison = arg;
	char value[MARKED_SIZE], change[CHANGE_SIZE];

	pmuuser__cells(table, "|core type|event");
	for (unsigned int side = 0; side < comparison->nr_sides; side++)
		pmuuser__cells(table, "[%u]|%s", side + 1, side ? "change" : "");
	pmuuser__cells(table, "\n");
	for (size_t i = 0; i < comparison->nr_lines; i++) {
		const struct line *line = &comparison->lines[i];

		pmuuser__cells(table, "%s|%s|%s", line->subject.name, line->subject.core_type,
			       line->subject.event);
		for (unsigned int side = 0; side < comparison->nr_sides; side++)
			pmuuser__cells(table, "%s|%s", format_marked(value, &line->figures[side]),
				       side ? format_change(change, change_of(line, side)) : "");
		pmuuser__cells(table, "\n");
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
	pmuuser__table(&(struct pmuuser__table){ .file = file, .left = BIT(3) - 1 }, fill_table,
		       comparison);
}

static void json_line(struct pmuuser__json *json, const struct line *line, unsigned int sides)
{
	pmuuser__json(json, "{name: %s, core_type: %s, event: %s, sides: [", line->subject.name,
		      line->subject.core_type, line->subject.event);
	for (unsigned int side = 0; side < sides; side++) {
		pmuuser__json(json, "{value: %f", line->figures[side].value);
		if (side)
			pmuuser__json(json, "change_percent: %f, margin_percent: %f",
				      change_of(line, side).percent, change_of(line, side).margin);
		for (unsigned int mark = 0; mark < NR_MARKS; mark++)
			if (line->figures[side].marks & BIT(mark))
				pmuuser__json(json, "%s: %d", mark_words[mark].key, true);
		pmuuser__json(json, "}");
	}
	pmuuser__json(json, "]}");
}

void show_json(const struct comparison *comparison, FILE *file)
{
	struct pmuuser__json json = { .file = file };

	pmuuser__json(&json, "{sides: [");
	for (unsigned int side = 0; side < comparison->nr_sides; side++)
		pmuuser__json(&json, "%s", comparison->sides[side].label);
	pmuuser__json(&json, "], lines: [\n");
	for (size_t i = 0; i < comparison->nr_lines; i++)
		json_line(&json, &comparison->lines[i], comparison->nr_sides);
	pmuuser__json(&json, "]}");
}

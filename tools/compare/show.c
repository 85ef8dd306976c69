// SPDX-License-Identifier: MIT
/* pmuuser compare: a table, JSON or CSV. */
#include <math.h>

#include "compare/show.h"

const char *format_marked(char text[MARKED_SIZE], const struct line *line, unsigned int side)
{
	const struct figure *figure = &line->figures[side];
	char value[QUANTITY_SIZE];

	(void)snprintf(text, MARKED_SIZE, "%s",
		       figure->failed ? "failed" :
					format_quantity(value, figure->value, line->subject.unit));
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

const char *format_summary(char text[SUMMARY_SIZE], const struct comparison *comparison)
{
	size_t counts[NR_VERDICTS] = { 0 };

	for (size_t i = 0; i < comparison->nr_lines; i++)
		if (!comparison->lines[i].subject.share)
			counts[gravest_verdict(comparison, &comparison->lines[i])]++;
	text[0] = '\0';
	for (unsigned int verdict = NR_VERDICTS; verdict--;)
		if (counts[verdict])
			pmuuser__append(text, SUMMARY_SIZE, "%s%zu %s", *text ? ", " : "",
					counts[verdict],
					verdict ? verdict_words[verdict] : "with no clear change");
	return text;
}

bool is_shown(const struct comparison *comparison, const struct line *line)
{
	return !comparison->only_changed || gravest_verdict(comparison, line) != VERDICT_SAME;
}

bool has_core_types(const struct comparison *comparison)
{
	for (unsigned int side = 0; side < comparison->nr_sides; side++)
		if (!comparison->sides[side].tool || comparison->sides[side].core_types)
			return true;
	return false;
}

static void table_line(struct pmuuser__table *table, const struct comparison *comparison,
		       const struct line *line)
{
	char value[MARKED_SIZE], change[CHANGE_SIZE];

	pmuuser__cells(table, "%s|%s|%s|%s", line->subject.name,
		       has_core_types(comparison) ? line->subject.core_type : "",
		       line->subject.event, format_marked(value, line, 0));
	for (unsigned int side = 1; side < comparison->nr_sides; side++) {
		enum verdict verdict = verdict_of(comparison, line, side);

		pmuuser__cells(table, "%s|%s|%s", format_marked(value, line, side),
			       format_change(change, change_of(line, side)),
			       verdict == VERDICT_SAME || verdict == VERDICT_FAILED ?
				       "" :
				       verdict_words[verdict]);
	}
	pmuuser__cells(table, "\n");
}

static void fill_table(struct pmuuser__table *table, const void *arg)
{
	const struct comparison *comparison = arg;
	bool first = true;

	for (size_t i = 0; i < comparison->nr_lines; i++) {
		if (!is_shown(comparison, &comparison->lines[i]))
			continue;
		if (first) {
			pmuuser__cells(table, "|%s|event|[1]",
				       has_core_types(comparison) ? "core type" : "");
			for (unsigned int side = 1; side < comparison->nr_sides; side++)
				pmuuser__cells(table, "[%u]|change|", side + 1);
			pmuuser__cells(table, "\n");
		}
		first = false;
		table_line(table, comparison, &comparison->lines[i]);
	}
}

void show_table(const struct comparison *comparison, FILE *file)
{
	struct pmuuser__table table = { .file = file, .left = BIT(3) - 1 };
	char summary[SUMMARY_SIZE];

	for (unsigned int side = 0; side < comparison->nr_sides; side++) {
		fprintf(file, "[%u] ", side + 1);
		pmuuser__print_text(file, comparison->sides[side].label);
		fputc('\n', file);
	}
	if (comparison->only_changed)
		fprintf(file, "%s\n", format_summary(summary, comparison));
	fputc('\n', file);
	/* The verdicts */
	for (unsigned int column = 6; column < 32; column += 3)
		table.left |= BIT(column);
	pmuuser__table(&table, fill_table, comparison);
}

static void json_line(struct pmuuser__json *json, const struct comparison *comparison,
		      const struct line *line)
{
	pmuuser__json(json, "{name: %s, core_type: %s, event: %s", line->subject.name,
		      line->subject.core_type, line->subject.event);
	if (*line->subject.unit)
		pmuuser__json(json, "unit: %s", line->subject.unit);
	pmuuser__json(json, "sides: [");
	for (unsigned int side = 0; side < comparison->nr_sides; side++) {
		pmuuser__json(json, "{value: %f", line->figures[side].value);
		if (side)
			pmuuser__json(json, "change_percent: %f, margin_percent: %f, verdict: %s",
				      change_of(line, side).percent, change_of(line, side).margin,
				      verdict_words[verdict_of(comparison, line, side)]);
		for (unsigned int mark = 0; mark < NR_MARKS; mark++)
			if (line->figures[side].marks & BIT(mark))
				pmuuser__json(json, "%s: %d", mark_words[mark].key, true);
		if (line->figures[side].failed)
			pmuuser__json(json, "failed: %d", true);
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
		if (is_shown(comparison, &comparison->lines[i]))
			json_line(&json, comparison, &comparison->lines[i]);
	pmuuser__json(&json, "]}");
}

static void csv_row(struct pmuuser__table *csv, const struct comparison *comparison,
		    const struct line *line, unsigned int side)
{
	struct change change = side ? change_of(line, side) : (struct change){ NAN, NAN, NAN };
	enum verdict verdict = verdict_of(comparison, line, side);
	char marks[64] = "";

	for (unsigned int mark = 0; mark < NR_MARKS; mark++)
		if (line->figures[side].marks & BIT(mark))
			pmuuser__append(marks, sizeof(marks), "%s%s", *marks ? " " : "",
					mark_words[mark].key);
	pmuuser__cells(csv, "%s|%s|%s|%s|%f|%s|%f|%f|%s|%s\n", line->subject.name,
		       line->subject.core_type, line->subject.event, comparison->sides[side].label,
		       line->figures[side].value, line->subject.unit, change.percent, change.margin,
		       side || verdict == VERDICT_FAILED ? verdict_words[verdict] : "", marks);
}

void show_csv(const struct comparison *comparison, FILE *file)
{
	struct pmuuser__table csv = { .file = file, .separator = "," };

	pmuuser__cells(&csv, "name|core_type|event|side|value|unit");
	pmuuser__cells(&csv, "change_percent|margin_percent|verdict|marks\n");
	for (size_t i = 0; i < comparison->nr_lines; i++)
		for (unsigned int side = 0; side < comparison->nr_sides; side++)
			if (is_shown(comparison, &comparison->lines[i]))
				csv_row(&csv, comparison, &comparison->lines[i], side);
}

// SPDX-License-Identifier: MIT
/* The harness's results as tables. */
#include <math.h>
#include <string.h>

#include "base/output.h"
#include "base/text.h"
#include "base/util.h"
#include "measure/harness.h"

#define CASE_HEADINGS "function||core type"

static void figure_cell(struct pmuuser__table *table, double value, const char *before,
			const char *after)
{
	char figure[NUMBER_SIZE];

	if (isfinite(value))
		pmuuser__cells(table, "%s%s%s", before, pmuuser__format_figure(figure, value),
			       after);
	else
		pmuuser__cells(table, "n/a");
}

static void metric_cell(struct pmuuser__table *table, const struct pmuuser_harness *harness,
			unsigned int index, const double *values)
{
	figure_cell(table, values[index], "", pmuuser_metrics_unit(harness->metrics, index));
}

static void time_cell(struct pmuuser__table *table, double time)
{
	static const char *const units[] = { " ns", " us", " ms", " s" };
	unsigned int unit = 0;

	for (; time >= 1000 && unit < ARRAY_SIZE(units) - 1; unit++)
		time /= 1000;
	figure_cell(table, time, "", units[unit]);
}

static void rate_cell(struct pmuuser__table *table, const struct pmuuser_result *result)
{
	char unit[NAME_BYTES + 8] = " MB/s";

	if (!result->unit) {
		pmuuser__cells(table, "%s", "");
		return;
	}
	if (pmuuser__compare_names(result->unit, "byte") &&
	    pmuuser__compare_names(result->unit, "bytes"))
		(void)snprintf(unit, sizeof(unit), " M %s/s", result->unit);
	figure_cell(table, result->per_second / 1e6, "", unit);
}

static void name_row(struct pmuuser__table *table, const struct pmuuser_result *result)
{
	if (result->parameter2)
		pmuuser__cells(table, "%s|%s=%ju %s=%ju|%s", result->name, result->parameter,
			       result->value, result->parameter2, result->value2,
			       result->core_name);
	else if (result->parameter)
		pmuuser__cells(table, "%s|%s=%ju|%s", result->name, result->parameter,
			       result->value, result->core_name);
	else
		pmuuser__cells(table, "%s||%s", result->name, result->core_name);
}

static const struct {
	char sign;
	const char *meaning;
} marks[] = {
	{ '*', "every call was preempted or slept, so these include such calls" },
	{ '+', "these include the other threads and children that the function puts to work" },
	{ '?', "the core does not list an event that counted nothing, and may lack it" },
};

/* Bit n is set if any of @count results has marks[n]. */
static unsigned int marks_of(const struct pmuuser_result *results, unsigned int count)
{
	unsigned int found = 0;

	for (unsigned int i = 0; i < count; i++)
		found |= results[i].disturbed | results[i].threaded << 1 | results[i].unlisted << 2;
	return found;
}

static void end_row(struct pmuuser__table *table, unsigned int found)
{
	char signs[ARRAY_SIZE(marks) + 1] = "", *end = signs;

	for (; found; found &= found - 1)
		*end++ = marks[__builtin_ctz(found)].sign;
	pmuuser__cells(table, "%s\n", signs);
}

/* The first @text_columns are set to the left. */
static void print_table(const struct pmuuser_harness *harness, FILE *file,
			unsigned int text_columns,
			void (*fill)(struct pmuuser__table *, const void *))
{
	struct pmuuser__table table = { .file = file, .left = BIT(text_columns) - 1 };
	unsigned int found = 0;

	pmuuser__table(&table, fill, harness);
	for (const struct run *run = harness->runs; run; run = run->next)
		found |= marks_of(run->results, run->count);
	for (unsigned int i = 0; i < ARRAY_SIZE(marks); i++)
		if (found & BIT(i))
			(void)fprintf(file, "%c %s\n", marks[i].sign, marks[i].meaning);
}

/* A row for each event */

static void detail_time(struct pmuuser__table *table, const struct row *row)
{
	const struct timing *time = &row->run->times[row->first->core_type];

	name_row(table, row->first);
	pmuuser__cells(table, "time");
	time_cell(table, time->min);
	time_cell(table, time->median);
	time_cell(table, time->spread);
	pmuuser__cells(table, "%u\n", time->samples);
	if (!row->first->unit)
		return;
	name_row(table, row->first);
	pmuuser__cells(table, "rate|");
	rate_cell(table, row->first);
	pmuuser__cells(table, "\n");
}

static void fill_details(struct pmuuser__table *table, const void *arg)
{
	const struct pmuuser_harness *harness = arg;
	double values[PMUUSER_MAX_METRICS];

	pmuuser__cells(table, CASE_HEADINGS "|event|min|median|spread|samples|dropped\n");
	for (struct row row = { 0 }; pmuuser__next_row(harness, &row);) {
		unsigned int metrics = pmuuser__row_metrics(harness, &row, values);

		for (const struct pmuuser_result *result = row.first;
		     result < row.first + row.count; result++) {
			name_row(table, result);
			pmuuser__cells(table, "%s|%ju|%ju|%ju|%u|%u", result->event, result->min,
				       result->median, result->spread, result->samples,
				       result->dropped);
			end_row(table, marks_of(result, 1));
		}
		for (unsigned int i = 0; i < metrics; i++) {
			name_row(table, row.first);
			pmuuser__cells(table, "%s|", pmuuser_metrics_name(harness->metrics, i));
			metric_cell(table, harness, i, values);
			pmuuser__cells(table, "\n");
		}
		if (harness->options.wall_time)
			detail_time(table, &row);
	}
}

void pmuuser__print_details(const struct pmuuser_harness *harness, FILE *file)
{
	print_table(harness, file, 4, fill_details);
}

/* A row for each case */

/* Whether @b is compared with @a: they differ in their function alone. */
static bool are_rivals(const struct row *a, const struct row *b)
{
	return a->first->core_type == b->first->core_type && a->first->value == b->first->value &&
	       a->first->value2 == b->first->value2 &&
	       !strcmp(a->run->parameters[0], b->run->parameters[0]) &&
	       !strcmp(a->run->parameters[1], b->run->parameters[1]) &&
	       !strcmp(a->run->unit, b->run->unit);
}

static double figure_of(const struct pmuuser_result *result)
{
	return result->unit ? pmuuser__per_unit(result) : (double)result->median;
}

/* With no @first to compare with, the unit is left out too. */
static void summarize_row(struct pmuuser__table *table, const struct pmuuser_harness *harness,
			  const struct row *row, const struct row *first)
{
	double values[PMUUSER_MAX_METRICS];
	unsigned int metrics = pmuuser__row_metrics(harness, row, values), at = 0;
	char per[NAME_BYTES + 1] = "";

	if (first) {
		(void)snprintf(per, sizeof(per), "/%s", row->run->unit);
		name_row(table, row->first);
	} else {
		pmuuser__cells(table, "%s", row->first->core_name);
	}
	for (unsigned int i = 0; i < harness->nr_asked; i++) {
		const struct pmuuser_result *result = &row->first[at];

		if (at == row->count || result->index != i) {
			pmuuser__cells(table, "|");
			continue;
		}
		if (result->unit)
			figure_cell(table, figure_of(result), "", per);
		else
			pmuuser__cells(table, "%ju", result->median);
		if (!first || row->first == first->first)
			pmuuser__cells(table, "%s", "");
		else
			figure_cell(table, figure_of(result) / figure_of(&first->first[at]), "(",
				    "x)");
		at++;
	}
	for (unsigned int i = 0; i < metrics; i++)
		metric_cell(table, harness, i, values);
	if (harness->options.wall_time) {
		time_cell(table, row->first->time_ns);
		rate_cell(table, row->first);
	}
	end_row(table, marks_of(row->first, row->count));
}

static bool is_first(const struct pmuuser_harness *harness, const struct row *row)
{
	struct row earlier = { 0 };

	while (pmuuser__next_row(harness, &earlier) && !are_rivals(&earlier, row))
		;
	return earlier.first == row->first;
}

/* A result may have a narrower name than was asked for, such as "page-faults:u". */
static const char *name_of_event(const struct pmuuser_harness *harness, unsigned int index)
{
	const char *asked = harness->events->event[index].name;

	for (const struct run *run = harness->runs; run; run = run->next)
		for (unsigned int i = 0; i < run->count; i++)
			if (run->results[i].index == index && run->results[i].event != asked)
				return run->results[i].event;
	return asked;
}

static bool has_some_unit(const struct pmuuser_harness *harness)
{
	for (const struct run *run = harness->runs; run; run = run->next)
		if (run->unit[0])
			return true;
	return false;
}

static void name_figures(struct pmuuser__table *table, const struct pmuuser_harness *harness)
{
	for (unsigned int i = 0; i < harness->nr_asked; i++)
		pmuuser__cells(table, "%s|", name_of_event(harness, i));
	for (unsigned int i = 0; harness->metrics && i < pmuuser_metrics_size(harness->metrics);
	     i++)
		pmuuser__cells(table, "%s", pmuuser_metrics_name(harness->metrics, i));
	if (harness->options.wall_time)
		pmuuser__cells(table, "time|%s", has_some_unit(harness) ? "rate" : "");
	pmuuser__cells(table, "\n");
}

static void fill_summary(struct pmuuser__table *table, const void *arg)
{
	const struct pmuuser_harness *harness = arg;

	pmuuser__cells(table, CASE_HEADINGS);
	name_figures(table, harness);

	for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++) {
		for (struct row first = { 0 }; pmuuser__next_row(harness, &first);) {
			struct row row = first;

			if (first.first->core_type != type || !is_first(harness, &first))
				continue;
			do {
				if (are_rivals(&first, &row))
					summarize_row(table, harness, &row, &first);
			} while (pmuuser__next_row(harness, &row));
		}
	}
}

void pmuuser__print_summary(const struct pmuuser_harness *harness, FILE *file)
{
	print_table(harness, file, 3, fill_summary);
}

static void fill_per_unit(struct pmuuser__table *table, const void *harness)
{
	pmuuser__cells(table, "core type");
	name_figures(table, harness);
	for (struct row row = { 0 }; pmuuser__next_row(harness, &row);)
		summarize_row(table, harness, &row, NULL);
}

void pmuuser__print_per_unit(const struct pmuuser_harness *harness, FILE *file)
{
	print_table(harness, file, 1, fill_per_unit);
}

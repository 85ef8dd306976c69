// SPDX-License-Identifier: MIT
/* The harness's results as tables. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/output.h"
#include "base/table.h"
#include "base/util.h"
#include "measure/harness.h"
#include "measure/tables.h"

#define CELL_SIZE (2 * NAME_BYTES + NUMBER_SIZE)

static void count_cell(struct table *table, uint64_t count)
{
	char cell[NUMBER_SIZE];

	(void)snprintf(cell, sizeof(cell), "%" PRIu64, count);
	pmuuser__cell(table, cell);
}

static void figure_cell(struct table *table, double value, const char *before, const char *after)
{
	char figure[NUMBER_SIZE], cell[CELL_SIZE];

	(void)snprintf(cell, sizeof(cell), "%s%s%s", before, pmuuser__format_figure(figure, value),
		       after);
	pmuuser__cell(table, isfinite(value) ? cell : "n/a");
}

static void metric_cell(struct table *table, const struct pmuuser_harness *harness,
			unsigned int index, const double *values)
{
	figure_cell(table, values[index], "", pmuuser_metrics_unit(harness->metrics, index));
}

static void name_row(struct table *table, const struct pmuuser_result *result)
{
	char cell[CELL_SIZE] = "";

	if (result->parameter)
		(void)snprintf(cell, sizeof(cell), "%s=%" PRIu64, result->parameter, result->value);
	pmuuser__cell(table, result->name);
	pmuuser__cell(table, cell);
	pmuuser__cell(table, result->core_name);
}

static void name_columns(struct table *table)
{
	pmuuser__cell(table, "function");
	pmuuser__cell(table, "");
	pmuuser__cell(table, "core type");
}

static void end_row(struct table *table, bool disturbed)
{
	pmuuser__cell(table, disturbed ? "*" : "");
	pmuuser__end_row(table);
}

static void explain_marks(const struct pmuuser_harness *harness, FILE *file)
{
	bool disturbed = false;

	for (const struct run *run = harness->runs; run; run = run->next)
		for (unsigned int i = 0; i < run->count; i++)
			disturbed |= run->results[i].disturbed;
	if (disturbed)
		(void)fputs("* every call was preempted or slept, so these include such calls\n",
			    file);
}

/* A row for each event */

static void fill_details(struct table *table, const void *arg)
{
	static const char *const headings[] = { "event",  "min",     "median",
						"spread", "samples", "dropped" };
	const struct pmuuser_harness *harness = arg;
	double values[PMUUSER_MAX_METRICS];
	struct row row = { 0 };

	name_columns(table);
	for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
		pmuuser__cell(table, headings[i]);
	pmuuser__end_row(table);
	while (pmuuser__next_row(harness, &row)) {
		unsigned int metrics = pmuuser__row_metrics(harness, &row, values);

		for (const struct pmuuser_result *result = row.first;
		     result < row.first + row.count; result++) {
			const uint64_t numbers[] = { result->min, result->median, result->spread,
						     result->samples, result->dropped };

			name_row(table, result);
			pmuuser__cell(table, result->event);
			for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
				count_cell(table, numbers[i]);
			end_row(table, result->disturbed);
		}
		for (unsigned int i = 0; i < metrics; i++) {
			name_row(table, row.first);
			pmuuser__cell(table, pmuuser_metrics_name(harness->metrics, i));
			pmuuser__cell(table, "");
			metric_cell(table, harness, i, values);
			pmuuser__end_row(table);
		}
	}
}

void pmuuser__print_details(const struct pmuuser_harness *harness, FILE *file)
{
	pmuuser__table(file, 4, fill_details, harness);
	explain_marks(harness, file);
}

/* A row for each case */

/* Whether @b is compared with @a: they differ in their function alone. */
static bool are_rivals(const struct row *a, const struct row *b)
{
	return a->first->core_type == b->first->core_type && a->first->value == b->first->value &&
	       !strcmp(a->run->parameter, b->run->parameter) && !strcmp(a->run->unit, b->run->unit);
}

static double figure_of(const struct pmuuser_result *result)
{
	return result->unit ? pmuuser__per_unit(result) : (double)result->median;
}

/* With no @first to compare with, the unit is left out too. */
static void summarize_row(struct table *table, const struct pmuuser_harness *harness,
			  const struct row *row, const struct row *first)
{
	double values[PMUUSER_MAX_METRICS];
	unsigned int metrics = pmuuser__row_metrics(harness, row, values), at = 0;
	char per[CELL_SIZE] = "";
	bool disturbed = false;

	if (first) {
		(void)snprintf(per, sizeof(per), "/%s", row->run->unit);
		name_row(table, row->first);
	} else {
		pmuuser__cell(table, row->first->core_name);
	}
	for (unsigned int i = 0; i < harness->nr_asked; i++) {
		const struct pmuuser_result *result = &row->first[at];

		if (at == row->count || result->index != i) {
			pmuuser__cell(table, "");
			pmuuser__cell(table, "");
			continue;
		}
		if (result->unit)
			figure_cell(table, figure_of(result), "", per);
		else
			count_cell(table, result->median);
		if (!first || row->first == first->first)
			pmuuser__cell(table, "");
		else
			figure_cell(table, figure_of(result) / figure_of(&first->first[at]), "(",
				    "x)");
		at++;
	}
	for (unsigned int i = 0; i < metrics; i++)
		metric_cell(table, harness, i, values);
	for (unsigned int i = 0; i < row->count; i++)
		disturbed |= row->first[i].disturbed;
	end_row(table, disturbed);
}

static bool is_first(const struct pmuuser_harness *harness, const struct row *row)
{
	struct row earlier = { 0 };

	while (pmuuser__next_row(harness, &earlier) && !are_rivals(&earlier, row))
		;
	return earlier.first == row->first;
}

static void name_figures(struct table *table, const struct pmuuser_harness *harness)
{
	for (unsigned int i = 0; i < harness->nr_asked; i++) {
		pmuuser__cell(table, harness->events->event[i].name);
		pmuuser__cell(table, "");
	}
	for (unsigned int i = 0; harness->metrics && i < pmuuser_metrics_size(harness->metrics);
	     i++)
		pmuuser__cell(table, pmuuser_metrics_name(harness->metrics, i));
	pmuuser__end_row(table);
}

static void fill_summary(struct table *table, const void *arg)
{
	const struct pmuuser_harness *harness = arg;

	name_columns(table);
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
	pmuuser__table(file, 3, fill_summary, harness);
	explain_marks(harness, file);
}

static void fill_per_unit(struct table *table, const void *harness)
{
	pmuuser__cell(table, "core type");
	name_figures(table, harness);
	for (struct row row = { 0 }; pmuuser__next_row(harness, &row);)
		summarize_row(table, harness, &row, NULL);
}

void pmuuser__print_per_unit(const struct pmuuser_harness *harness, FILE *file)
{
	pmuuser__table(file, 1, fill_per_unit, harness);
	explain_marks(harness, file);
}

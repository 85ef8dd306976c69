// SPDX-License-Identifier: MIT
/* Choosing the rows of a report, and working out what they show. */
#include <math.h>

#include "common/cli.h"
#include "report.h"

/* A ratio of fewer would be mostly chance. */
#define LEAST_SAMPLES 30

int source_of(const struct report *report, const struct row *row, const char **file)
{
	*file = NULL;
	if (!report->job->lines || !row->hottest || report->view != VIEW_FUNCTIONS)
		return 0;
	return pmuuser_profile_source(report->tally->profile, row->hottest, file);
}

static const struct sum *sum_of(const struct report *report, const struct row *row,
				unsigned int column)
{
	return row ? &row->of[column].self : &report->results->columns[column].all;
}

static void drop_if_scant(const struct report *report, const struct row *row, uint32_t needs,
			  struct pmuuser_metric_value *value)
{
	struct sum used = { 0 };

	for (unsigned int i = 0; i < report->results->count; i++)
		if (needs & BIT(i))
			add_sum(&used, sum_of(report, row, i));
	if (used.samples < LEAST_SAMPLES)
		value->all = NAN;
	for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
		if (used.split_samples[type] < LEAST_SAMPLES)
			value->core_types[type] = NAN;
}

void metrics_of(const struct report *report, const struct row *row,
		struct pmuuser_metric_value values[PMUUSER_MAX_METRICS])
{
	uint64_t counts[PMUUSER_MAX_EVENTS] = { 0 };
	uint64_t split[PMUUSER_MAX_EVENTS][PMUUSER_MAX_CORE_TYPES] = { 0 };
	const struct pmuuser_metrics *metrics = report->job->metrics;

	if (!metrics)
		return;
	for (unsigned int i = 0; i < report->results->count; i++) {
		counts[i] = sum_of(report, row, i)->weight;
		for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
			split[i][type] = sum_of(report, row, i)->split[type];
	}
	pmuuser_metrics_compute(metrics, counts, split, values);
	for (unsigned int i = 0; i < report->nr_metrics; i++)
		drop_if_scant(report, row, pmuuser_metrics_needs(metrics, i), &values[i]);
}

static enum view choose_view(const struct results *results)
{
	if (results->job->view != VIEW_USUAL)
		return results->job->view;
	if (!has_spans(results->tally) || results->job->by_total)
		return VIEW_FUNCTIONS;
	if (results->tally->status.kind != PMUUSER_PROFILE_OFF_CPU)
		return VIEW_NAMES;
	return results->diff ? VIEW_FUNCTIONS : VIEW_WAITS;
}

/* In a diff, a function that only calls others has nothing to compare. */
static void drop_idle_rows(struct report *report)
{
	struct list *rows = &report->rows;
	size_t kept = 0;

	for (size_t i = 0; i < rows->count; i++)
		if (weight_of(report->results, rows->all[i], NEW) ||
		    weight_of(report->results, rows->all[i], OLD))
			rows->all[kept++] = rows->all[i];
	rows->count = kept;
}

size_t nr_shown(const struct report *report, size_t count)
{
	return report->job->top && report->job->top < count ? report->job->top : count;
}

int write_report(FILE *file, const struct results *results)
{
	const struct profile_job *job = results->job;
	struct report report = { .file = file,
				 .results = results,
				 .job = job,
				 .tally = results->tally,
				 .all = &results->columns[results->lead].all,
				 .view = choose_view(results),
				 .nr_metrics = job->metrics ? pmuuser_metrics_size(job->metrics) :
							      0 };
	const char *type;
	int ret = 0;

	while ((type = pmuuser_profile_core_type_name(report.tally->profile, report.nr_types)))
		report.types[report.nr_types++] = type;
	if (report.view == VIEW_LINES)
		return report_sharing(&report);
	if (report.view == VIEW_BRANCHES)
		return report_branches(&report);
	if (report.view == VIEW_SOURCES && report.all->samples && !report.tally->spe)
		return complain("only SPE's samples tell where data came from");
	report.rows = report.view == VIEW_WAITS ?
			      find_paths(results, PATHS_USER | PATHS_BY_WEIGHT) :
			      find_rows(results, report.view);
	if (results->diff)
		drop_idle_rows(&report);
	report.shown = nr_shown(&report, report.rows.count);
	if (job->focus && !report.rows.count)
		ret = complain("no sample has '%s' in its stack; give its name as --folded does",
			       job->focus);
	else if (job->json)
		print_json(&report);
	else
		print_table(&report);
	list_free(&report.rows);
	return ret;
}

/* SPDX-License-Identifier: MIT */
/* What a table and its JSON share. */
#ifndef PMUUSER_TOOLS_PROFILE_REPORT_H
#define PMUUSER_TOOLS_PROFILE_REPORT_H

#include "common/cli.h"
#include "rows.h"

/**
 * struct report - one report
 * @file: to write it to
 * @results: what it is of
 * @job: theirs
 * @tally: likewise
 * @all: the samples of their leading column
 * @view: which is not VIEW_USUAL
 * @types: the names of the core types
 * @nr_types: entries in @types
 * @nr_metrics: in the job
 * @rows: paths for VIEW_WAITS, and otherwise rows
 * @shown: how many of them to report
 */
struct report {
	FILE *file;
	const struct results *results;
	const struct profile_job *job;
	const struct tally *tally;
	const struct sum *all;
	enum view view;
	const char *types[PMUUSER_MAX_CORE_TYPES];
	unsigned int nr_types;
	unsigned int nr_metrics;
	struct list rows;
	size_t shown;
};

/* Whether a row's total can be more than its own weight. */
static inline bool has_totals(const struct report *report)
{
	return report->view == VIEW_FUNCTIONS || report->view == VIEW_OBJECTS;
}

/* The hottest line of @row, if that is asked for and known, or else 0. */
int source_of(const struct report *report, const struct row *row, const char **file);
/* The metrics of @row, or of the whole if it is NULL. One with too few samples is NaN. */
void metrics_of(const struct report *report, const struct row *row,
		struct pmuuser_metric_value values[PMUUSER_MAX_METRICS]);

/* How many of @count rows to report. */
size_t nr_shown(const struct report *report, size_t count);

void print_table(const struct report *report);
/* @name, as a table gives it. */
const char *name_for(const struct report *report, const char *name);
/* Make the columns from here on text. */
void set_left(struct pmuuser__table *table);
/* Say that so many rows were not shown, if any. */
void print_rest(const struct report *report, size_t count);

void print_json(const struct report *report);
/* Write all that comes before the rows, and leave the object open. */
void begin_json(struct pmuuser__json *json, const struct report *report);

/* These views have rows of their own. They return the exit status. */
int report_sharing(const struct report *report);
int report_branches(const struct report *report);

#endif /* PMUUSER_TOOLS_PROFILE_REPORT_H */

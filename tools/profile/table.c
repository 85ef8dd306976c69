// SPDX-License-Identifier: MIT
/* A report as a table: of shares, of times, or of changes. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/child.h"
#include "common/cli.h"
#include "report.h"

#define NS_PER_US 1e3
#define ALL_TYPES PMUUSER_MAX_CORE_TYPES

const char *name_for(const struct report *report, const char *name)
{
	return report->job->full_names ? name : shortened(name);
}

void set_left(struct pmuuser__table *table)
{
	table->left = table->column < 32 ? ~0U << table->column : 0;
}

static void head_names(struct pmuuser__table *table, const struct report *report)
{
	bool numbered = !report->results->diff;

	if (numbered && (report->view == VIEW_PROCESSES || report->view == VIEW_THREADS))
		pmuuser__cells(table, report->view == VIEW_THREADS ? "pid|tid" : "pid");
	set_left(table);
	switch (report->view) {
	case VIEW_NAMES:
		pmuuser__cells(table, report->tally->status.kind == PMUUSER_PROFILE_SYSCALLS ?
					      "syscall\n" :
					      "function|object\n");
		break;
	case VIEW_SOURCES:
		pmuuser__cells(table, "source\n");
		break;
	case VIEW_CGROUPS:
		pmuuser__cells(table, "cgroup\n");
		break;
	case VIEW_PROCESSES:
		pmuuser__cells(table, "process\n");
		break;
	case VIEW_THREADS:
		pmuuser__cells(table, "thread\n");
		break;
	case VIEW_OBJECTS:
		pmuuser__cells(table, "object\n");
		break;
	default:
		pmuuser__cells(table, "%s|object\n",
			       report->view == VIEW_CALLERS ? "caller" :
			       report->view == VIEW_CALLEES ? "callee" :
							      "function");
	}
}

static void number_cell(struct pmuuser__table *table, int32_t number)
{
	if (number < 0)
		pmuuser__cells(table, "?");
	else
		pmuuser__cells(table, "%u", (unsigned int)number);
}

static void name_cells(struct pmuuser__table *table, const struct report *report,
		       const struct row *row)
{
	bool numbered = !report->results->diff;
	const char *source;
	int line = source_of(report, row, &source);

	if (numbered && (report->view == VIEW_PROCESSES || report->view == VIEW_THREADS))
		number_cell(table, row->pid);
	if (numbered && report->view == VIEW_THREADS)
		number_cell(table, row->tid);
	pmuuser__cells(table, "%s|%s", name_for(report, row->name), file_name(row->object));
	if (line)
		pmuuser__cells(table, "%s:%u", source, line);
	pmuuser__cells(table, "\n");
}

/* With one core type, its figures would only repeat the others. A wait is on none. */
static unsigned int nr_shown_types(const struct report *report)
{
	if (report->tally->status.kind == PMUUSER_PROFILE_WALL)
		return 0;
	return report->nr_types > 1 ? report->nr_types : 0;
}

/* With several events, a core type has a line under each row, and not a column. */
static bool has_lines_for_types(const struct report *report)
{
	return report->results->count > 1 || report->nr_metrics;
}

static void share_cell(struct pmuuser__table *table, const struct sum *part, const struct sum *all,
		       unsigned int type)
{
	pmuuser__cells(table, "%.2f%%",
		       type == ALL_TYPES ? percent(part->weight, all->weight) :
					   percent(part->split[type], all->split[type]));
}

static void metric_cells(struct pmuuser__table *table, const struct report *report,
			 const struct pmuuser_metric_value *values, unsigned int type)
{
	char text[NUMBER_SIZE];

	for (unsigned int i = 0; i < report->nr_metrics; i++) {
		double value = type == ALL_TYPES ? values[i].all : values[i].core_types[type];

		pmuuser__cells(table, "%s%s", pmuuser__format_figure(text, value),
			       isfinite(value) ? pmuuser_metrics_unit(report->job->metrics, i) :
						 "");
	}
}

static void share_cells(struct pmuuser__table *table, const struct report *report,
			const struct row *row, unsigned int type)
{
	const struct results *results = report->results;
	const struct share *lead = &row->of[results->lead];

	share_cell(table, &lead->self, report->all, type);
	if (has_totals(report) && type == ALL_TYPES)
		pmuuser__cells(table, "%.2f%%", percent(lead->total, report->all->weight));
	else if (has_totals(report))
		pmuuser__cells(table, "%s", "");
	for (unsigned int i = 0; !has_lines_for_types(report) && i < nr_shown_types(report); i++)
		share_cell(table, &lead->self, report->all, i);
	for (unsigned int i = 0; i < results->count; i++)
		if (i != results->lead)
			share_cell(table, &row->of[i].self, &results->columns[i].all, type);
}

static bool ran_on(const struct report *report, const struct row *row, unsigned int type)
{
	for (unsigned int i = 0; i < report->results->count; i++)
		if (row->of[i].self.split_samples[type])
			return true;
	return false;
}

static void share_row(struct pmuuser__table *table, const struct report *report,
		      const struct row *row)
{
	const struct sum *self = &row->of[report->results->lead].self;
	struct pmuuser_metric_value values[PMUUSER_MAX_METRICS];

	metrics_of(report, row, values);
	share_cells(table, report, row, ALL_TYPES);
	metric_cells(table, report, values, ALL_TYPES);
	if (report->tally->spe)
		pmuuser__cells(table, "%.1f", (double)self->latency / (double)(self->samples ?: 1));
	if (report->tally->status.kind == PMUUSER_PROFILE_WALL)
		pmuuser__cells(table, "%.3f|%.3f",
			       (double)(self->weight - self->off_cpu) / NS_PER_MS,
			       (double)self->off_cpu / NS_PER_MS);
	name_cells(table, report, row);
	for (unsigned int type = 0; has_lines_for_types(report) && type < nr_shown_types(report);
	     type++) {
		if (!ran_on(report, row, type))
			continue;
		share_cells(table, report, row, type);
		metric_cells(table, report, values, type);
		if (report->view == VIEW_PROCESSES || report->view == VIEW_THREADS)
			pmuuser__cells(table, "%s", "");
		if (report->view == VIEW_THREADS)
			pmuuser__cells(table, "%s", "");
		pmuuser__cells(table, "  on %s\n", report->types[type]);
	}
}

static void fill_shares(struct pmuuser__table *table, const void *arg)
{
	const struct report *report = arg;
	const struct results *results = report->results;

	if (has_totals(report))
		pmuuser__cells(table, "%7s|%7s", "self", "total");
	else
		pmuuser__cells(table, "%7s", "share");
	for (unsigned int i = 0; !has_lines_for_types(report) && i < nr_shown_types(report); i++)
		pmuuser__cells(table, "%s", report->types[i]);
	for (unsigned int i = 0; i < results->count; i++)
		if (i != results->lead)
			pmuuser__cells(table, "%s", results->columns[i].name);
	for (unsigned int i = 0; i < report->nr_metrics; i++)
		pmuuser__cells(table, "%s", pmuuser_metrics_name(report->job->metrics, i));
	if (report->tally->spe)
		pmuuser__cells(table, "latency");
	if (report->tally->status.kind == PMUUSER_PROFILE_WALL)
		pmuuser__cells(table, "on-cpu ms|off-cpu ms");
	head_names(table, report);
	for (size_t i = 0; i < report->shown; i++)
		share_row(table, report, report->rows.all[i]);
}

static void print_total(const struct report *report, const char *label, const struct column *column)
{
	const struct sum *all = &column->all;

	fprintf(report->file, "%s%" PRIu64 " samples of %" PRIu64 " %s", label, all->samples,
		all->weight, is_timed(column->tally) ? "ns of " : "");
	pmuuser__print_text(report->file, column->name);
	for (unsigned int type = 0; !report->results->diff && type < nr_shown_types(report);
	     type++) {
		fprintf(report->file, "%s %.1f%% on ", type ? "," : ":",
			percent(all->split[type], all->weight));
		pmuuser__print_text(report->file, report->types[type]);
	}
	fputc('\n', report->file);
}

static void print_totals(const struct report *report)
{
	const struct results *results = report->results;

	if (results->diff)
		print_total(report, "old: ", &results->columns[OLD]);
	print_total(report, results->diff ? "new: " : "", &results->columns[results->lead]);
	for (unsigned int i = 0; !results->diff && i < results->count; i++)
		if (i != results->lead)
			print_total(report, "", &results->columns[i]);
	fputc('\n', report->file);
}

static void signed_cell(struct pmuuser__table *table, double value, const char *unit)
{
	pmuuser__cells(table, "%s%.2f%s", value < 0 ? "-" : "+", fabs(value), unit);
}

static void fill_changes(struct pmuuser__table *table, const void *arg)
{
	const struct report *report = arg;
	const struct results *results = report->results;

	pmuuser__cells(table, "%7s|%7s|%7s|%s", "old", "new", "change",
		       is_timed(report->tally) ? "time" : results->columns[NEW].name);
	head_names(table, report);
	for (size_t i = 0; i < report->shown; i++) {
		const struct row *row = report->rows.all[i];
		uint64_t old = weight_of(results, row, OLD), new = weight_of(results, row, NEW);

		pmuuser__cells(table, "%.2f%%|%.2f%%", share_of(results, row, OLD),
			       share_of(results, row, NEW));
		signed_cell(table, share_of(results, row, NEW) - share_of(results, row, OLD), "");
		if (old && new)
			signed_cell(table, percent(new, old) - 100, "%");
		else
			pmuuser__cells(table, new ? "new" : "gone");
		name_cells(table, report, row);
	}
}

static void head_times(struct pmuuser__table *table, const struct report *report)
{
	pmuuser__cells(table, "total ms|%s|mean us|p50 us|p90 us|p99 us|longest us",
		       report->tally->status.kind == PMUUSER_PROFILE_OFF_CPU ? "waits" : "calls");
	if (report->tally->status.kind == PMUUSER_PROFILE_SYSCALLS)
		pmuuser__cells(table, "errors");
}

static void time_cells(struct pmuuser__table *table, const struct report *report,
		       const struct sum *sum)
{
	static const unsigned int percents[] = { 50, 90, 99, 100 };

	pmuuser__cells(table, "%.3f|%ju|%.3f", (double)sum->weight / NS_PER_MS, sum->samples,
		       (double)sum->weight / (double)(sum->samples ?: 1) / NS_PER_US);
	for (size_t i = 0; i < ARRAY_SIZE(percents); i++)
		pmuuser__cells(table, "%.3f",
			       (double)spread_percentile(&sum->spread, percents[i]) / NS_PER_US);
	if (report->tally->status.kind == PMUUSER_PROFILE_SYSCALLS)
		pmuuser__cells(table, "%ju", sum->errors);
}

static void fill_times(struct pmuuser__table *table, const void *arg)
{
	const struct report *report = arg;

	head_times(table, report);
	head_names(table, report);
	for (size_t i = 0; i < report->shown; i++) {
		const struct row *row = report->rows.all[i];

		time_cells(table, report, &row->of[0].self);
		name_cells(table, report, row);
	}
}

static void fill_waits(struct pmuuser__table *table, const void *arg)
{
	const struct report *report = arg;

	head_times(table, report);
	set_left(table);
	pmuuser__cells(table, "thread: stack\n");
	for (size_t i = 0; i < report->shown; i++) {
		const struct path *path = report->rows.all[i];

		time_cells(table, report, &path->sum);
		pmuuser__cells(table, "%s", path->names[0]);
		for (size_t depth = path->depth - 1; depth && !table->measuring; depth--) {
			fputs(depth == path->depth - 1 ? ": " : " < ", report->file);
			pmuuser__print_text(report->file, name_for(report, path->names[depth]));
		}
		pmuuser__cells(table, "\n");
	}
}

static void print_probe_cost(const struct report *report)
{
	if (report->job->probe_ns)
		fprintf(report->file,
			"Each call's time includes at least %.3f us for the probes.\n",
			(double)report->job->probe_ns / NS_PER_US);
	else
		fputs("Each call's time includes the probes', which can be microseconds.\n",
		      report->file);
}

void print_rest(const struct report *report, size_t count)
{
	if (count)
		fprintf(report->file, "and %zu more, which --top 0 shows\n", count);
}

void print_table(const struct report *report)
{
	struct pmuuser__table table = { .file = report->file, .widest = MAX_NAME_WIDTH };
	const struct tally *tally = report->tally;

	if (!report->rows.count) {
		fprintf(report->file, "There were no samples%s.\n",
			is_timed(tally) || tally->status.missed_ns ?
				"" :
				"; run for longer, or give a shorter period with -c");
	} else if (report->view == VIEW_WAITS) {
		pmuuser__table(&table, fill_waits, report);
	} else if (has_spans(tally) && !has_totals(report) && !report->results->diff) {
		pmuuser__table(&table, fill_times, report);
	} else {
		print_totals(report);
		pmuuser__table(&table, report->results->diff ? fill_changes : fill_shares, report);
	}
	if (report->rows.count && tally->status.kind == PMUUSER_PROFILE_CALLS)
		print_probe_cost(report);
	print_rest(report, report->rows.count - report->shown);
}

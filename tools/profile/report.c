// SPDX-License-Identifier: MIT
/* Reporting functions, waits or calls, as a table or as JSON. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/child.h"
#include "common/cli.h"
#include "job.h"

#define JSON_VERSION 1
#define NS_PER_US 1e3
#define MAX_NAME_WIDTH 48

/* @shown is how many of @rows to report. */
struct report {
	FILE *file;
	const struct profile_job *job;
	struct pmuuser_profile *profile;
	const struct tally *tally;
	unsigned int nr_types;
	struct list rows;
	size_t shown;
};

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

static int source_of(const struct report *report, const struct row *row, const char **file)
{
	*file = NULL;
	return report->job->lines && row->hottest ?
		       pmuuser_profile_source(report->profile, row->hottest, file) :
		       0;
}

/* With one core type, its column would only repeat the first. */
static unsigned int nr_columns(const struct report *report)
{
	return report->nr_types > 1 ? report->nr_types : 0;
}

static void function_row(struct pmuuser__table *table, const struct report *report,
			 const struct row *row)
{
	const struct sum *all = &report->tally->sum;
	const char *source;
	int line = source_of(report, row, &source);

	pmuuser__cells(table, "%.2f%%|%.2f%%", percent(row->self.weight, all->weight),
		       percent(row->total, all->weight));
	for (unsigned int type = 0; type < nr_columns(report); type++)
		pmuuser__cells(table, "%.2f%%", percent(row->self.split[type], all->split[type]));
	pmuuser__cells(table, "%.1f|%s|%s",
		       report->tally->spe ?
			       (double)row->self.latency / (double)(row->self.samples ?: 1) :
			       NAN,
		       row->name, file_name(row->object));
	if (line)
		pmuuser__cells(table, "%s:%u", source, line);
	pmuuser__cells(table, "\n");
}

static void fill_functions(struct pmuuser__table *table, const void *arg)
{
	const struct report *report = arg;

	table->left = ~0U << (3 + nr_columns(report));
	pmuuser__cells(table, "%7s|%7s", "self", "total");
	for (unsigned int type = 0; type < nr_columns(report); type++)
		pmuuser__cells(table, "%s", pmuuser_core_type_name(type));
	pmuuser__cells(table, "%s|function|object\n", report->tally->spe ? "latency" : "");
	for (size_t i = 0; i < report->shown; i++)
		function_row(table, report, report->rows.all[i]);
}

static void print_totals(const struct report *report)
{
	const struct sum *all = &report->tally->sum;

	fprintf(report->file, "%" PRIu64 " samples of %" PRIu64 " ", all->samples, all->weight);
	pmuuser__print_text(report->file, report->job->status.event);
	for (unsigned int type = 0; type < nr_columns(report); type++)
		fprintf(report->file, "%s %.1f%% on %s", type ? "," : ":",
			percent(all->split[type], all->weight), pmuuser_core_type_name(type));
	fputs("\n\n", report->file);
}

static void time_cells(struct pmuuser__table *table, const struct sum *sum)
{
	pmuuser__cells(table, "%12.3f|%8ju|%12.3f|%12.3f", (double)sum->weight / NS_PER_MS,
		       sum->samples, (double)sum->weight / (double)sum->samples / NS_PER_US,
		       (double)sum->longest / NS_PER_US);
}

static void fill_calls(struct pmuuser__table *table, const void *arg)
{
	const struct report *report = arg;
	bool syscalls = report->job->options.kind == PMUUSER_PROFILE_SYSCALLS;

	table->left = BIT(4 + syscalls);
	pmuuser__cells(table, "total ms|calls|mean us|longest us");
	pmuuser__cells(table, syscalls ? "errors|syscall\n" : "function\n");
	for (size_t i = 0; i < report->shown; i++) {
		const struct row *row = report->rows.all[i];

		time_cells(table, &row->self);
		if (syscalls)
			pmuuser__cells(table, "%ju", row->self.errors);
		pmuuser__cells(table, "%s\n", row->name);
	}
}

static void fill_waits(struct pmuuser__table *table, const void *arg)
{
	const struct report *report = arg;

	table->left = BIT(4);
	pmuuser__cells(table, "total ms|waits|mean us|longest us|thread: stack\n");
	for (size_t i = 0; i < report->shown; i++) {
		const struct path *path = report->rows.all[i];

		time_cells(table, &path->sum);
		pmuuser__cells(table, "%s", path->names[0]);
		for (size_t depth = path->depth - 1; depth && !table->measuring; depth--) {
			fputs(depth == path->depth - 1 ? ": " : " < ", report->file);
			pmuuser__print_text(report->file, path->names[depth]);
		}
		pmuuser__cells(table, "\n");
	}
}

static void add_sum(struct pmuuser__json *json, const struct report *report, const struct sum *sum)
{
	pmuuser__json(json, "samples: %ju, weight: %ju, core_types: {", sum->samples, sum->weight);
	for (unsigned int type = 0; type < report->nr_types; type++)
		pmuuser__json(json, "%s: %ju", pmuuser_core_type_name(type), sum->split[type]);
	pmuuser__json(json, "}");
	if (is_timed(report->job))
		pmuuser__json(json, "longest: %ju", sum->longest);
	if (report->job->options.kind == PMUUSER_PROFILE_SYSCALLS)
		pmuuser__json(json, "errors: %ju", sum->errors);
	if (report->tally->spe)
		pmuuser__json(json, "latency: %f", (double)sum->latency / (double)sum->samples);
}

static void add_row(struct pmuuser__json *json, const struct report *report, const struct row *row)
{
	const char *source;
	int line = source_of(report, row, &source);

	pmuuser__json(json, "{name: %s", row->name);
	add_sum(json, report, &row->self);
	if (!is_timed(report->job))
		pmuuser__json(json, "total: %ju, object: %s", row->total, row->object);
	if (!is_timed(report->job) && line)
		pmuuser__json(json, "file: %s, line: %u", source, line);
	pmuuser__json(json, "}");
}

static void add_wait(struct pmuuser__json *json, const struct report *report,
		     const struct path *path)
{
	pmuuser__json(json, "{thread: %s", path->names[0]);
	add_sum(json, report, &path->sum);
	pmuuser__json(json, "stack: [");
	for (size_t depth = path->depth - 1; depth; depth--)
		pmuuser__json(json, "%s", path->names[depth]);
	pmuuser__json(json, "]}");
}

static void print_json(const struct report *report)
{
	static const char *const lists[] = { "functions", "waits", "syscalls", "calls" };
	const struct profile_job *job = report->job;
	const struct pmuuser_profile_status *status = &job->status;
	struct pmuuser__json json = { .file = report->file };

	pmuuser__json(&json, "{\nversion: %u, command: [", JSON_VERSION);
	for (char **word = job->command; word && *word; word++)
		pmuuser__json(&json, "%s", *word);
	pmuuser__json(&json, "], event: %s, path: %s", status->event,
		      status->with_module ? "module" : "perf");
	add_sum(&json, report, &report->tally->sum);
	pmuuser__json(&json, "lost: %ju, lost_other: %ju, throttled: %ju, missed_ns: %ju",
		      status->lost, status->lost_other, status->throttled, status->missed_ns);
	pmuuser__json(&json, "lost_together: %u", status->lost_together);
	if (job->probe_ns)
		pmuuser__json(&json, "probe_ns: %ju", job->probe_ns);
	if (is_timed(job))
		pmuuser__json(&json, "unfinished: %ju", report->tally->unfinished);
	pmuuser__json(&json, "truncated: %ju, %s: [\n", report->tally->truncated,
		      lists[job->options.kind]);
	for (size_t i = 0; i < report->shown; i++) {
		if (job->options.kind == PMUUSER_PROFILE_OFF_CPU)
			add_wait(&json, report, report->rows.all[i]);
		else
			add_row(&json, report, report->rows.all[i]);
	}
	pmuuser__json(&json, "]}");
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

static void print_table(const struct report *report)
{
	struct pmuuser__table table = { .file = report->file, .widest = MAX_NAME_WIDTH };
	const struct profile_job *job = report->job;

	if (!report->tally->sum.samples) {
		fprintf(report->file, "There were no samples%s.\n",
			is_timed(job) || job->status.missed_ns ?
				"" :
				"; run for longer, or give a shorter period with -c");
	} else if (job->options.kind == PMUUSER_PROFILE_OFF_CPU) {
		pmuuser__table(&table, fill_waits, report);
	} else if (is_timed(job)) {
		pmuuser__table(&table, fill_calls, report);
		if (job->options.function)
			print_probe_cost(report);
	} else {
		print_totals(report);
		pmuuser__table(&table, fill_functions, report);
	}
	if (report->shown < report->rows.count)
		fprintf(report->file, "and %zu more, which --top 0 shows\n",
			report->rows.count - report->shown);
}

void write_report(FILE *file, const struct profile_job *job, struct pmuuser_profile *profile,
		  const struct tally *tally)
{
	struct report report = { .file = file, .job = job, .profile = profile, .tally = tally };
	int nr_types = pmuuser_core_types();

	report.nr_types = nr_types > 0 ? nr_types : 0;
	if (job->options.kind == PMUUSER_PROFILE_OFF_CPU)
		report.rows = tally_paths(tally, PATHS_USER | PATHS_BY_WEIGHT);
	else
		report.rows = is_timed(job) ? tally_names(tally) : tally_functions(tally);
	report.shown = job->top && job->top < report.rows.count ? job->top : report.rows.count;
	if (job->json)
		print_json(&report);
	else
		print_table(&report);
	list_free(&report.rows);
}

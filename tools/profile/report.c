// SPDX-License-Identifier: MIT
/* Reporting functions, waits or calls, as a table or as JSON. */
#include <inttypes.h>
#include <string.h>

#include "common/cli.h"
#include "report.h"

#define NS_PER_MS 1e6
#define NS_PER_US 1e3
#define PERCENT_WIDTH 7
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

static int type_width(unsigned int type)
{
	int width = (int)strlen(pmuuser_core_type_name(type));

	return width > PERCENT_WIDTH ? width : PERCENT_WIDTH;
}

/* With one core type, its column would only repeat the first. */
static unsigned int nr_columns(const struct report *report)
{
	return report->nr_types > 1 ? report->nr_types : 0;
}

static void print_function(const struct report *report, const struct row *row, int name_width)
{
	const struct sum *all = &report->tally->sum;
	int padding = name_width - (int)strlen(row->name);
	FILE *file = report->file;
	const char *source;
	int line = source_of(report, row, &source);

	fprintf(file, "%6.2f%%  %6.2f%%  ", percent(row->self.weight, all->weight),
		percent(row->total, all->weight));
	for (unsigned int type = 0; type < nr_columns(report); type++)
		fprintf(file, "%*.2f%%  ", type_width(type) - 1,
			percent(row->self.split[type], all->split[type]));
	if (report->tally->spe)
		fprintf(file, "%7.1f  ",
			(double)row->self.latency / (double)(row->self.samples ?: 1));
	pmuuser__print_text(file, row->name);
	fprintf(file, "%*s  ", padding > 0 ? padding : 0, "");
	pmuuser__print_text(file, basename(row->object));
	if (line) {
		fputs("  ", file);
		pmuuser__print_text(file, source);
		fprintf(file, ":%d", line);
	}
	fputc('\n', file);
}

static void print_functions(const struct report *report)
{
	const struct sum *all = &report->tally->sum;
	int name_width = (int)strlen("function");
	FILE *file = report->file;

	fprintf(file, "%" PRIu64 " samples of %" PRIu64 " ", all->samples, all->weight);
	pmuuser__print_text(file, report->job->status.event);
	for (unsigned int type = 0; type < nr_columns(report); type++)
		fprintf(file, "%s %.1f%% on %s", type ? "," : ":",
			percent(all->split[type], all->weight), pmuuser_core_type_name(type));

	for (size_t i = 0; i < report->shown; i++) {
		int width = (int)strnlen(((struct row *)report->rows.all[i])->name, MAX_NAME_WIDTH);

		name_width = width > name_width ? width : name_width;
	}
	fputs("\n\n   self    total  ", file);
	for (unsigned int type = 0; type < nr_columns(report); type++)
		fprintf(file, "%*s  ", type_width(type), pmuuser_core_type_name(type));
	fprintf(file, "%s%-*s  object\n", report->tally->spe ? "latency  " : "", name_width,
		"function");
	for (size_t i = 0; i < report->shown; i++)
		print_function(report, report->rows.all[i], name_width);
}

static void print_times(FILE *file, const struct sum *sum)
{
	fprintf(file, "%12.3f  %8" PRIu64 "  %12.3f  %12.3f  ", (double)sum->weight / NS_PER_MS,
		sum->samples, (double)sum->weight / (double)sum->samples / NS_PER_US,
		(double)sum->longest / NS_PER_US);
}

static void print_calls(const struct report *report)
{
	bool syscalls = report->job->options.kind == PMUUSER_PROFILE_SYSCALLS;

	fprintf(report->file, "    total ms     calls       mean us    longest us  %s\n",
		syscalls ? "errors  syscall" : "function");
	for (size_t i = 0; i < report->shown; i++) {
		const struct row *row = report->rows.all[i];

		print_times(report->file, &row->self);
		if (syscalls)
			fprintf(report->file, "%6" PRIu64 "  ", row->self.errors);
		pmuuser__print_text(report->file, row->name);
		fputc('\n', report->file);
	}
}

static void print_waits(const struct report *report)
{
	fputs("    total ms     waits       mean us    longest us  thread: stack\n", report->file);
	for (size_t i = 0; i < report->shown; i++) {
		const struct path *path = report->rows.all[i];

		print_times(report->file, &path->sum);
		pmuuser__print_text(report->file, path->names[0]);
		for (size_t depth = path->depth - 1; depth; depth--) {
			fputs(depth == path->depth - 1 ? ": " : " < ", report->file);
			pmuuser__print_text(report->file, path->names[depth]);
		}
		fputc('\n', report->file);
	}
}

static void add_sum(struct json *json, const struct report *report, const struct sum *sum)
{
	pmuuser__json_count(json, "samples", sum->samples);
	pmuuser__json_count(json, "weight", sum->weight);
	pmuuser__json_open(json, "core_types", JSON_OBJECT);
	for (unsigned int type = 0; type < report->nr_types; type++)
		pmuuser__json_count(json, pmuuser_core_type_name(type), sum->split[type]);
	pmuuser__json_close(json);
	if (is_timed(report->job))
		pmuuser__json_count(json, "longest", sum->longest);
	if (report->job->options.kind == PMUUSER_PROFILE_SYSCALLS)
		pmuuser__json_count(json, "errors", sum->errors);
	if (report->tally->spe)
		pmuuser__json_real(json, "latency", (double)sum->latency / (double)sum->samples);
}

static void add_row(struct json *json, const struct report *report, const struct row *row)
{
	const char *source;
	int line = source_of(report, row, &source);

	pmuuser__json_text(json, "name", row->name);
	add_sum(json, report, &row->self);
	if (is_timed(report->job))
		return;
	pmuuser__json_count(json, "total", row->total);
	pmuuser__json_text(json, "object", row->object);
	if (line) {
		pmuuser__json_text(json, "file", source);
		pmuuser__json_count(json, "line", line);
	}
}

static void add_wait(struct json *json, const struct report *report, const struct path *path)
{
	pmuuser__json_text(json, "thread", path->names[0]);
	add_sum(json, report, &path->sum);
	pmuuser__json_open(json, "stack", JSON_ARRAY);
	for (size_t depth = path->depth - 1; depth; depth--)
		pmuuser__json_text(json, NULL, path->names[depth]);
	pmuuser__json_close(json);
}

static void print_json(const struct report *report)
{
	static const char *const lists[] = { "functions", "waits", "syscalls", "calls" };
	const struct profile_job *job = report->job;
	struct json json = { .file = report->file };

	pmuuser__json_open(&json, NULL, JSON_OBJECT | JSON_LINES);
	pmuuser__json_count(&json, "version", 1);
	pmuuser__json_open(&json, "command", JSON_ARRAY);
	for (char **word = job->command; word && *word; word++)
		pmuuser__json_text(&json, NULL, *word);
	pmuuser__json_close(&json);
	pmuuser__json_text(&json, "event", job->status.event);
	pmuuser__json_text(&json, "path", job->status.with_module ? "module" : "perf");
	add_sum(&json, report, &report->tally->sum);
	pmuuser__json_count(&json, "lost", job->status.lost);
	pmuuser__json_count(&json, "lost_other", job->status.lost_other);
	pmuuser__json_count(&json, "throttled", job->status.throttled);
	pmuuser__json_count(&json, "missed_ns", job->status.missed_ns);
	pmuuser__json_count(&json, "truncated", report->tally->truncated);
	pmuuser__json_open(&json, lists[job->options.kind], JSON_ARRAY | JSON_LINES);
	for (size_t i = 0; i < report->shown; i++) {
		pmuuser__json_open(&json, NULL, JSON_OBJECT);
		if (job->options.kind == PMUUSER_PROFILE_OFF_CPU)
			add_wait(&json, report, report->rows.all[i]);
		else
			add_row(&json, report, report->rows.all[i]);
		pmuuser__json_close(&json);
	}
	pmuuser__json_close(&json);
	pmuuser__json_close(&json);
}

static void print_table(const struct report *report)
{
	const struct profile_job *job = report->job;

	if (!report->tally->sum.samples)
		fprintf(report->file, "There were no samples%s.\n",
			is_timed(job) || job->status.missed_ns ?
				"" :
				"; run for longer, or give a shorter period with -c");
	else if (job->options.kind == PMUUSER_PROFILE_OFF_CPU)
		print_waits(report);
	else if (is_timed(job))
		print_calls(report);
	else
		print_functions(report);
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

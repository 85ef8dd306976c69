// SPDX-License-Identifier: MIT
/* A report as JSON. Its fields are never taken away, or given another meaning. */
#include "common/cli.h"
#include "report.h"

#define JSON_VERSION 1

static void put_sum(struct pmuuser__json *json, const struct report *report, const struct sum *sum)
{
	const struct tally *tally = report->tally;

	pmuuser__json(json, "samples: %ju, weight: %ju, core_types: {", sum->samples, sum->weight);
	for (unsigned int type = 0; type < report->nr_types; type++)
		pmuuser__json(json, "%s: %ju", report->types[type], sum->split[type]);
	pmuuser__json(json, "}");
	if (tally->status.kind == PMUUSER_PROFILE_WALL)
		pmuuser__json(json, "off_cpu: %ju", sum->off_cpu);
	if (has_spans(tally))
		pmuuser__json(json, "longest: %ju, p50: %ju, p90: %ju, p99: %ju", sum->longest,
			      spread_percentile(&sum->spread, 50),
			      spread_percentile(&sum->spread, 90),
			      spread_percentile(&sum->spread, 99));
	if (tally->status.kind == PMUUSER_PROFILE_SYSCALLS)
		pmuuser__json(json, "errors: %ju", sum->errors);
	if (tally->spe)
		pmuuser__json(json, "latency: %f", (double)sum->latency / (double)sum->samples);
}

static void put_metrics(struct pmuuser__json *json, const struct report *report,
			const struct row *row)
{
	struct pmuuser_metric_value values[PMUUSER_MAX_METRICS];

	metrics_of(report, row, values);
	pmuuser__json(json, "metrics: {");
	for (unsigned int i = 0; i < report->nr_metrics; i++) {
		pmuuser__json(json, "%s: {value: %f, core_types: {",
			      pmuuser_metrics_name(report->job->metrics, i), values[i].all);
		for (unsigned int type = 0; type < report->nr_types; type++)
			pmuuser__json(json, "%s: %f", report->types[type],
				      values[i].core_types[type]);
		pmuuser__json(json, "}}");
	}
	pmuuser__json(json, "}");
}

/* What the other columns have of @row, or of the whole if it is NULL. */
static void put_columns(struct pmuuser__json *json, const struct report *report,
			const struct row *row)
{
	const struct results *results = report->results;
	bool totals = row && has_totals(report);

	if (results->diff) {
		const struct sum *old = row ? &row->of[OLD].self : &results->columns[OLD].all;

		pmuuser__json(json, "old: {samples: %ju, weight: %ju", old->samples, old->weight);
		if (totals)
			pmuuser__json(json, "total: %ju", row->of[OLD].total);
		pmuuser__json(json, "}");
		if (row)
			pmuuser__json(json, "change: %f",
				      share_of(results, row, NEW) - share_of(results, row, OLD));
	} else if (results->count > 1) {
		pmuuser__json(json, "events: {");
		for (unsigned int i = 0; i < results->count; i++) {
			pmuuser__json(json, "%s: {", results->columns[i].name);
			put_sum(json, report, row ? &row->of[i].self : &results->columns[i].all);
			if (totals)
				pmuuser__json(json, "total: %ju", row->of[i].total);
			pmuuser__json(json, "}");
		}
		pmuuser__json(json, "}");
	}
	if (report->nr_metrics)
		put_metrics(json, report, row);
}

static void put_number(struct pmuuser__json *json, const char *key, int32_t number)
{
	if (number < 0)
		pmuuser__json(json, "%s: null", key);
	else
		pmuuser__json(json, "%s: %u", key, (unsigned int)number);
}

static void put_row(struct pmuuser__json *json, const struct report *report, const struct row *row)
{
	const struct share *lead = &row->of[report->results->lead];
	bool numbered = !report->results->diff;
	const char *source;
	int line = source_of(report, row, &source);

	pmuuser__json(json, "{name: %s", row->name);
	put_sum(json, report, &lead->self);
	if (has_totals(report))
		pmuuser__json(json, "total: %ju", lead->total);
	if (*row->object)
		pmuuser__json(json, "object: %s", row->object);
	if (line)
		pmuuser__json(json, "file: %s, line: %u", source, line);
	if (numbered && (report->view == VIEW_PROCESSES || report->view == VIEW_THREADS))
		put_number(json, "pid", row->pid);
	if (numbered && report->view == VIEW_THREADS)
		put_number(json, "tid", row->tid);
	put_columns(json, report, row);
	pmuuser__json(json, "}");
}

static void put_wait(struct pmuuser__json *json, const struct report *report,
		     const struct path *path)
{
	pmuuser__json(json, "{thread: %s", path->names[0]);
	put_sum(json, report, &path->sum);
	pmuuser__json(json, "stack: [");
	for (size_t depth = path->depth - 1; depth; depth--)
		pmuuser__json(json, "%s", path->names[depth]);
	pmuuser__json(json, "]}");
}

static const char *list_name(const struct report *report)
{
	static const char *const names[] = {
		[VIEW_FUNCTIONS] = "functions", [VIEW_WAITS] = "waits",
		[VIEW_NAMES] = "calls",		[VIEW_PROCESSES] = "processes",
		[VIEW_THREADS] = "threads",	[VIEW_OBJECTS] = "objects",
		[VIEW_CALLERS] = "callers",	[VIEW_CALLEES] = "callees",
		[VIEW_SOURCES] = "sources",	[VIEW_CGROUPS] = "cgroups",
	};

	if (report->view == VIEW_NAMES && report->tally->status.kind == PMUUSER_PROFILE_SYSCALLS)
		return "syscalls";
	return names[report->view];
}

static void put_left_out(struct pmuuser__json *json, const struct tally *tally)
{
	pmuuser__json(json, "missed_returns: %u, left_out: [", tally->status.missed_returns);
	for (unsigned int i = 0; pmuuser_profile_left_out(tally->profile, i); i++)
		pmuuser__json(json, "%s", pmuuser_profile_left_out(tally->profile, i));
	pmuuser__json(json, "]");
}

void begin_json(struct pmuuser__json *json, const struct report *report)
{
	const struct pmuuser_profile_status *status = &report->tally->status;
	const struct results *results = report->results;
	const struct profile_job *job = report->job;

	pmuuser__json(json, "{\nversion: %u, command: [", JSON_VERSION);
	for (char **word = job->command; word && *word; word++)
		pmuuser__json(json, "%s", *word);
	pmuuser__json(json, "], event: %s, path: %s", results->columns[results->lead].name,
		      status->with_module ? "module" : "perf");
	put_sum(json, report, report->all);
	pmuuser__json(json, "lost: %ju, lost_other: %ju, throttled: %ju, missed_ns: %ju",
		      status->lost, status->lost_other, status->throttled, status->missed_ns);
	pmuuser__json(json, "lost_together: %u", status->lost_together);
	if (job->probe_ns)
		pmuuser__json(json, "probe_ns: %ju", job->probe_ns);
	if (status->kind == PMUUSER_PROFILE_CALLS)
		put_left_out(json, report->tally);
	if (is_timed(report->tally))
		pmuuser__json(json, "unfinished: %ju", report->tally->unfinished);
	pmuuser__json(json, "truncated: %ju", report->tally->truncated);
	put_columns(json, report, NULL);
}

void print_json(const struct report *report)
{
	struct pmuuser__json json = { .file = report->file };

	begin_json(&json, report);
	pmuuser__json(&json, "%s: [\n", list_name(report));
	for (size_t i = 0; i < report->shown; i++) {
		if (report->view == VIEW_WAITS)
			put_wait(&json, report, report->rows.all[i]);
		else
			put_row(&json, report, report->rows.all[i]);
	}
	pmuuser__json(&json, "]}");
}

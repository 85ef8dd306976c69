// SPDX-License-Identifier: MIT
/* pmuuser stat: a report as a table, as JSON or as CSV. */
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include <linux/perf_event.h>

#include "stat/advice.h"
#include "stat/cpufreq.h"
#include "stat/job.h"

#define CELL_SIZE 64

struct report {
	const struct stat_job *job;
	const struct stat_result *result;
	struct derived derived;
};

static bool is_clock(const struct pmuuser_event *event)
{
	return is_time(event) || (event->source == PMUUSER_SOURCE_SOFTWARE &&
				  event->config[0] == PERF_COUNT_SW_TASK_CLOCK);
}

static double seconds(uint64_t ns)
{
	return (double)ns / NS_PER_S;
}

static bool has_unit(const struct pmuuser_event *event)
{
	return event->unit[0] || event->scale != 1;
}

/* An uncore event's count in its unit, or with @rate that for each second. */
static double in_unit(const struct stat_job *job, const struct stat_result *result,
		      unsigned int index, bool rate)
{
	double value = (double)result->event[index].count * job->events[index].scale;

	return rate ? value / seconds(result->elapsed_ns.count) : value;
}

/* Whether an event counted nothing on a core type that ran, and that is not known to have it. */
static bool may_be_absent(const struct stat_job *job, const struct stat_result *result,
			  unsigned int index)
{
	const struct stat_row *row = &result->event[index];

	for (uint32_t types = job->events[index].unlisted; types; types &= types - 1) {
		unsigned int type = __builtin_ctz(types);
		bool ran = !row->count;

		for (unsigned int i = 0; i < job->nr_events; i++)
			ran |= job->events[i].core_types && result->event[i].split[type];
		if (ran && !row->split[type])
			return true;
	}
	return false;
}

/* The table */

static const char *with_commas(const struct stat_job *job, char *cell, uint64_t value)
{
	char *start = cell + CELL_SIZE - 1;

	*start = '\0';
	for (unsigned int digits = 0; !digits || value; digits++, value /= 10) {
		if (digits && digits % 3 == 0 && !job->plain_numbers)
			*--start = ',';
		*--start = (char)('0' + value % 10);
	}
	return start;
}

static const char *with_decimals(char *cell, double value, const char *unit)
{
	char figure[NUMBER_SIZE];

	if (isnan(value))
		unit = "";
	(void)snprintf(cell, CELL_SIZE, "%s%s%s", pmuuser__format_figure(figure, value),
		       *unit && *unit != '%' ? " " : "", unit);
	return cell;
}

/* A split over one core type would only repeat the total. */
static unsigned int text_columns(const struct stat_job *job)
{
	for (unsigned int i = 0; job->machine->nr_types > 1 && i < job->nr_events; i++)
		if (job->events[i].core_types)
			return job->machine->nr_types;
	return 0;
}

static void text_header(const struct stat_job *job, const struct stat_result *result)
{
	FILE *out = job->out.file;

	fputs("\n Counts for ", out);
	for (unsigned int i = 0; i < job->nr_pids; i++)
		fprintf(out, "%s%d", i ? "," : job->by_tid ? "thread " : "process ", job->pids[i]);
	if (job->cgroups.count == 1) {
		fputs("cgroup '", out);
		pmuuser__print_text(out, job->cgroups.all->name);
		fputs("' on ", out);
	} else if (job->cgroups.count) {
		fprintf(out, "%zu cgroups on ", job->cgroups.count);
	}
	if (job->on_cpus) {
		char cpus[CPU_LIST_SIZE];

		pmuuser__format_cpus(&job->cpus, cpus, sizeof(cpus));
		fprintf(out, "CPU%s %s", CPU_COUNT(&job->cpus) > 1 ? "s" : "", cpus);
	}
	for (unsigned int i = 0; !job->nr_pids && !job->on_cpus && job->command[i]; i++) {
		fputc(i ? ' ' : '\'', out);
		pmuuser__print_text(out, job->command[i]);
		fputs(job->command[i + 1] ? "" : "'", out);
	}
	if (result->runs > 1)
		fprintf(out, " (mean of %lu runs)", result->runs);
	if (job->nr_passes > 1)
		fprintf(out, " (in %u passes)", job->nr_passes);
	fputs(":\n\n", out);

	for (unsigned int i = 0; i < job->nr_skipped; i++)
		fprintf(out, " Left out: %s\n%s", job->skipped[i].reason,
			i + 1 == job->nr_skipped ? "\n" : "");
}

/* The time of an interval, a total, and what that is of. */
static void begin_row(struct pmuuser__table *table, const struct report *report, const char *total,
		      const char *name)
{
	pmuuser__cells(table, "%.6f|%s|%s",
		       report->job->interval_ms ? seconds(report->result->time_ns) : NAN, total,
		       name);
}

/* What follows the core types in each row. */
static void label_row(struct pmuuser__table *table, const struct report *report)
{
	if (report->job->cgroups.listed)
		pmuuser__cells(table, "%s", report->result->cgroup);
}

static void end_row(struct pmuuser__table *table, double missed)
{
	if (missed > 0)
		pmuuser__cells(table, "(estimated from %.2f%% of the time)", 100 * (1 - missed));
	pmuuser__cells(table, "\n");
}

static void text_event(struct pmuuser__table *table, const struct report *report,
		       unsigned int index)
{
	const struct stat_job *job = report->job;
	const struct pmuuser_event *event = &job->events[index];
	const struct stat_row *row = &report->result->event[index];
	char cell[CELL_SIZE], rate[CELL_SIZE];

	begin_row(table, report,
		  is_clock(event) ? with_decimals(cell, (double)row->count / NS_PER_MS, "ms") :
				    with_commas(job, cell, row->count),
		  event->name);
	for (unsigned int type = 0; type < text_columns(job); type++)
		pmuuser__cells(table, "%s",
			       counts_on(event, type) ? with_commas(job, cell, row->split[type]) :
							"");
	label_row(table, report);
	if (has_unit(event))
		pmuuser__cells(table, "# %s %s, %s %s/s",
			       with_decimals(cell, in_unit(job, report->result, index, false), ""),
			       event->unit,
			       with_decimals(rate, in_unit(job, report->result, index, true), ""),
			       event->unit);
	if (may_be_absent(job, report->result, index))
		pmuuser__cells(table, "(0 on a core that does not list this event)");
	if (report->result->runs > 1)
		pmuuser__cells(table, "( +- %.2f%% )", row->error_percent);
	end_row(table, row->missed);
}

static void text_metric(struct pmuuser__table *table, const struct report *report, const char *name,
			const char *unit, const struct pmuuser_metric_value *value, double missed)
{
	char cell[CELL_SIZE];

	begin_row(table, report, with_decimals(cell, value->all, unit), name);
	for (unsigned int type = 0; type < text_columns(report->job); type++)
		pmuuser__cells(table, "%s", with_decimals(cell, value->core_types[type], unit));
	label_row(table, report);
	end_row(table, missed);
}

/* The columns leave room for the larger counts of later reports. */
static void text_headings(struct pmuuser__table *table, const struct stat_job *job)
{
	table->left = BIT(2) | ~0U << (3 + text_columns(job));
	if (job->interval_ms)
		pmuuser__cells(table, "%12s|%17s|event", "time", "total");
	else
		pmuuser__cells(table, "|%19s|event", "total");
	for (unsigned int type = 0; type < text_columns(job); type++)
		pmuuser__cells(table, "%18s", job->machine->types[type].name);
	pmuuser__cells(table, job->cgroups.listed ? "cgroup\n" : "\n");
}

static void fill_table(struct pmuuser__table *table, const void *arg)
{
	const struct report *report = arg;
	const struct derived *derived = &report->derived;
	const struct stat_job *job = report->job;

	if (!job->reports)
		text_headings(table, job);
	if (in_parts(job) && !table->measuring) {
		if (job->by_place)
			fprintf(job->out.file, " In %s ", part_title(job));
		else
			fputs(job->per_thread ? " Thread " : " CPU ", job->out.file);
		pmuuser__print_text(job->out.file, report->result->part);
		fputs(":\n", job->out.file);
	}
	for (unsigned int i = 0; i < job->nr_events; i++)
		if (!(report->result->absent & BIT(i)))
			text_event(table, report, i);
	if (derived->has_ipc && !derived->ipc_is_a_metric)
		text_metric(table, report, "insn per cycle", "", &derived->ipc,
			    derived->ipc_missed);
	for (unsigned int i = 0; i < derived->nr_metrics; i++)
		if (!derived->absent[i])
			text_metric(table, report, pmuuser_metrics_name(job->metrics, i),
				    pmuuser_metrics_unit(job->metrics, i), &derived->metrics[i],
				    derived->missed[i]);
	if (derived->has_cpufreq)
		text_metric(table, report, CPUFREQ_NAME, "", &derived->cpufreq, 0);
}

static void print_text(struct pmuuser__table *table, const struct report *report)
{
	const struct stat_result *result = report->result;
	const struct stat_job *job = report->job;

	if (!job->reports)
		text_header(job, result);
	pmuuser__table(table, fill_table, report);
	if (report->derived.unlike_passes)
		fputs("\n Some metrics have no value, because the passes ran on unlike cores; use taskset.\n",
		      job->out.file);
	if (job->interval_ms || result->continued)
		return;
	if (job->on_cpus && !job->cgroups.count && stat_find_metric(job, "ghz") >= 0)
		fputs("\n On whole CPUs, ghz is a mean over their idle time too.\n", job->out.file);
	fprintf(job->out.file, "\n%19.9f  seconds elapsed", seconds(result->elapsed_ns.count));
	if (result->runs > 1)
		fprintf(job->out.file, "  ( +- %.2f%% )", result->elapsed_ns.error_percent);
	fputs("\n\n", job->out.file);
	if (job->cgroups.count < 2)
		stat_advise(job, &report->derived);
}

/* JSON */

static void json_estimate(struct pmuuser__json *json, const char *key, double missed)
{
	if (missed > 0)
		pmuuser__json(json, "%s: %f", key, 100 * (1 - missed));
}

static void json_event(struct pmuuser__json *json, const struct stat_job *job,
		       const struct stat_result *result, unsigned int index)
{
	const struct pmuuser_event *event = &job->events[index];
	const struct stat_row *row = &result->event[index];

	pmuuser__json(json, "{name: %s, count: %ju", event->name, row->count);
	if (may_be_absent(job, result, index))
		pmuuser__json(json, "unlisted: %d", true);
	json_estimate(json, "estimated_from_percent", row->missed);
	if (has_unit(event))
		pmuuser__json(json, "unit: %s, value: %f, per_second: %f", event->unit,
			      in_unit(job, result, index, false),
			      in_unit(job, result, index, true));
	if (result->runs > 1)
		pmuuser__json(json, "error_percent: %f", row->error_percent);
	pmuuser__json(json, "core_types: {");
	for (unsigned int type = 0; type < job->machine->nr_types; type++)
		if (counts_on(event, type))
			pmuuser__json(json, "%s: %ju", job->machine->types[type].name,
				      row->split[type]);
	if (result->runs > 1) {
		pmuuser__json(json, "}, core_types_error_percent: {");
		for (unsigned int type = 0; type < job->machine->nr_types; type++)
			if (counts_on(event, type))
				pmuuser__json(json, "%s: %f", job->machine->types[type].name,
					      row->split_error_percent[type]);
	}
	pmuuser__json(json, "}");
	for (unsigned int pass = 0; job->in_passes && pass < job->nr_passes; pass++)
		if (job->passes[pass] & BIT(index))
			pmuuser__json(json, "pass: %u", pass);
	pmuuser__json(json, "}");
}

static void json_split(struct pmuuser__json *json, const struct stat_job *job,
		       const struct pmuuser_metric_value *value)
{
	for (unsigned int type = 0; type < job->machine->nr_types; type++)
		pmuuser__json(json, "%s: %f", job->machine->types[type].name,
			      value->core_types[type]);
}

static void json_metric(struct pmuuser__json *json, const struct stat_job *job, const char *name,
			const char *unit, const struct pmuuser_metric_value *value, double missed)
{
	pmuuser__json(json, "{name: %s, unit: %s, value: %f, core_types: {", name, unit,
		      value->all);
	json_split(json, job, value);
	pmuuser__json(json, "}");
	json_estimate(json, "estimated_from_percent", missed);
	pmuuser__json(json, "}");
}

static void json_derived(struct pmuuser__json *json, const struct stat_job *job,
			 const struct derived *derived)
{
	if (derived->has_ipc) {
		pmuuser__json(json, "ipc: %f, ipc_core_types: {", derived->ipc.all);
		json_split(json, job, &derived->ipc);
		pmuuser__json(json, "}");
		json_estimate(json, "ipc_estimated_from_percent", derived->ipc_missed);
	}
	pmuuser__json(json, "metrics: [");
	for (unsigned int i = 0; i < derived->nr_metrics; i++)
		if (!derived->absent[i])
			json_metric(json, job, pmuuser_metrics_name(job->metrics, i),
				    pmuuser_metrics_unit(job->metrics, i), &derived->metrics[i],
				    derived->missed[i]);
	if (derived->has_cpufreq)
		json_metric(json, job, CPUFREQ_NAME, "", &derived->cpufreq, 0);
	pmuuser__json(json, "]");
}

static void json_target(struct pmuuser__json *json, const struct stat_job *job,
			const struct stat_result *result)
{
	pmuuser__json(json, "command: [");
	for (unsigned int i = 0; job->command && job->command[i]; i++)
		pmuuser__json(json, "%s", job->command[i]);
	pmuuser__json(json, "], pids: [");
	for (unsigned int i = 0; i < job->nr_pids; i++)
		pmuuser__json(json, "%u", job->pids[i]);
	pmuuser__json(json, "]");
	if (job->cgroups.count)
		pmuuser__json(json, "cgroup: %s", result->cgroup ?: job->cgroups.all->name);
	if (job->on_cpus)
		json_cpus(json, "cpus", &job->cpus);
}

static void json_uncounted(struct pmuuser__json *json, const struct stat_job *job)
{
	if (!any_uncounted(job))
		return;
	pmuuser__json(json, "uncounted: [");
	for (unsigned int i = 0; i < NR_UNCOUNTED; i++)
		if (job->uncounted[i][0])
			pmuuser__json(json, "%s", job->uncounted[i]);
	pmuuser__json(json, "]");
}

static void print_json(const struct stat_job *job, const struct stat_result *result,
		       const struct derived *derived)
{
	struct pmuuser__json json = { .file = job->out.file, .compact = true };

	pmuuser__json(&json, "{");
	json_target(&json, job, result);
	pmuuser__json(&json, "path: %s, runs: %ju, elapsed_ns: %ju",
		      job->by_bpf      ? "bpf" :
		      job->with_module ? "module" :
					 "perf",
		      result->runs, result->elapsed_ns.count);
	if (job->interval_ms)
		pmuuser__json(&json, "time_ns: %ju", result->time_ns);
	if (in_parts(job))
		pmuuser__json(&json, "%s: %s", part_title(job), result->part);

	pmuuser__json(&json, "events: [");
	for (unsigned int i = 0; i < job->nr_events; i++)
		if (!(result->absent & BIT(i)))
			json_event(&json, job, result, i);
	pmuuser__json(&json, "], skipped: {");
	for (unsigned int i = 0; i < job->nr_skipped; i++)
		pmuuser__json(&json, "%s: %s", job->skipped[i].name, job->skipped[i].reason);
	pmuuser__json(&json, "}");

	json_uncounted(&json, job);
	json_derived(&json, job, derived);
	if (counts_command(job))
		json_environment(&json);
	pmuuser__json_origin(&json);
	pmuuser__json(&json, "}");
}

/* CSV: time, event, count, error_percent, and a column for each core type */

static void csv_header(struct pmuuser__table *csv, const struct stat_job *job)
{
	struct stat file;

	if (job->out.append && !fstat(fileno(job->out.file), &file) && file.st_size)
		return;
	pmuuser__cells(csv, "time|event|count|error_percent");
	for (unsigned int type = 0; type < job->machine->nr_types; type++)
		pmuuser__cells(csv, "%s", job->machine->types[type].name);
	if (in_parts(job))
		pmuuser__cells(csv, "%s", part_title(job));
	if (job->cgroups.listed)
		pmuuser__cells(csv, "cgroup");
	pmuuser__cells(csv, job->estimate ? "estimated_from_percent\n" : "\n");
}

static void csv_end(struct pmuuser__table *csv, const struct report *report, double missed)
{
	if (report->result->part[0])
		pmuuser__cells(csv, "%s", report->result->part);
	label_row(csv, report);
	if (report->job->estimate)
		pmuuser__cells(csv, "%f", missed > 0 ? 100 * (1 - missed) : NAN);
	pmuuser__cells(csv, "\n");
}

static double csv_time(const struct report *report)
{
	const struct stat_result *result = report->result;

	return seconds(report->job->interval_ms ? result->time_ns : result->elapsed_ns.count);
}

/* A row of what is no count. @split may be NULL. */
static void csv_figure(struct pmuuser__table *csv, const struct report *report, const char *name,
		       double all, const double *split, double missed)
{
	pmuuser__cells(csv, "%f|%s|%f|", csv_time(report), name, all);
	for (unsigned int type = 0; type < report->job->machine->nr_types; type++)
		pmuuser__cells(csv, "%f", split ? split[type] : NAN);
	csv_end(csv, report, missed);
}

static void csv_event(struct pmuuser__table *csv, const struct report *report, unsigned int index)
{
	const struct stat_job *job = report->job;
	const struct pmuuser_event *event = &job->events[index];
	const struct stat_row *row = &report->result->event[index];
	char name[512];

	pmuuser__cells(csv, "%f|%s|%ju|%f", csv_time(report), event->name, row->count,
		       report->result->runs > 1 ? row->error_percent : NAN);
	for (unsigned int type = 0; type < job->machine->nr_types; type++) {
		if (counts_on(event, type))
			pmuuser__cells(csv, "%ju", row->split[type]);
		else
			pmuuser__cells(csv, "%s", "");
	}
	csv_end(csv, report, row->missed);
	for (int rate = 0; has_unit(event) && rate < 2; rate++) {
		(void)snprintf(name, sizeof(name), "%s (%s%s)", event->name, event->unit,
			       rate ? "/s" : "");
		csv_figure(csv, report, name, in_unit(job, report->result, index, rate), NULL,
			   row->missed);
	}
}

static void print_csv(const struct report *report)
{
	const struct derived *derived = &report->derived;
	const struct stat_job *job = report->job;
	struct pmuuser__table csv = { .file = job->out.file, .separator = job->separator };

	if (!job->reports)
		csv_header(&csv, job);
	for (unsigned int i = 0; i < job->nr_events; i++)
		if (!(report->result->absent & BIT(i)))
			csv_event(&csv, report, i);
	for (unsigned int i = 0; i < job->nr_skipped; i++)
		csv_figure(&csv, report, job->skipped[i].name, NAN, NULL, 0);
	if (derived->has_ipc && !derived->ipc_is_a_metric)
		csv_figure(&csv, report, "ipc", derived->ipc.all, derived->ipc.core_types,
			   derived->ipc_missed);
	for (unsigned int i = 0; i < derived->nr_metrics; i++)
		if (!derived->absent[i])
			csv_figure(&csv, report, pmuuser_metrics_name(job->metrics, i),
				   derived->metrics[i].all, derived->metrics[i].core_types,
				   derived->missed[i]);
	if (derived->has_cpufreq)
		csv_figure(&csv, report, CPUFREQ_NAME, derived->cpufreq.all,
			   derived->cpufreq.core_types, 0);
}

int stat_print(struct stat_job *job, const struct stat_result *result)
{
	struct report report = { .job = job, .result = result };
	int ret = job->reports ? 0 : outfile_begin(&job->out);

	if (ret)
		return ret;
	stat_derive(job, result, &report.derived);
	job->table.file = job->out.file;
	if (job->json)
		print_json(job, result, &report.derived);
	else if (job->csv)
		print_csv(&report);
	else
		print_text(&job->table, &report);
	job->reports++;
	return outfile_flush(&job->out);
}

// SPDX-License-Identifier: MIT
/* pmuuser stat: a report as a table, as JSON or as CSV. */
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include <linux/perf_event.h>

#include "stat/derive.h"
#include "stat/print.h"

#define COUNT_WIDTH 18
#define TIME_WIDTH 12
#define CELL_SIZE 64

static bool is_clock(const struct pmuuser__event *event)
{
	return event->tool || (event->software && event->config[0] == PERF_COUNT_SW_TASK_CLOCK);
}

static double seconds(uint64_t ns)
{
	return (double)ns / NS_PER_S;
}

static bool has_unit(const struct pmuuser__event *event)
{
	return event->unit[0] || (event->scale && event->scale != 1);
}

/* An uncore event's count in its unit, or with @rate that for each second. */
static double in_unit(const struct stat_job *job, const struct stat_result *result,
		      unsigned int index, bool rate)
{
	double value = (double)result->event[index].count * job->events->event[index].scale;

	return rate ? value / seconds(result->elapsed_ns.count) : value;
}

static const char *part_title(const struct stat_job *job)
{
	return job->per_thread ? "thread" : "cpu";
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

	(void)snprintf(cell, CELL_SIZE, "%s%s", pmuuser__format_figure(figure, value),
		       isnan(value) ? "" : unit);
	return cell;
}

/* A split over one core type would only repeat the total. */
static unsigned int text_columns(const struct stat_job *job)
{
	for (unsigned int i = 0; job->machine->nr_types > 1 && i < job->events->count; i++)
		if (!job->events->event[i].software)
			return job->machine->nr_types;
	return 0;
}

static int wider(int width, const char *text)
{
	return (int)strlen(text) > width ? (int)strlen(text) : width;
}

static int name_width(const struct stat_job *job)
{
	int width = wider(0, "insn per cycle");

	for (unsigned int i = 0; i < job->events->count; i++)
		width = wider(width, job->events->event[i].name);
	for (unsigned int i = 0; job->metrics && i < pmuuser_metrics_size(job->metrics); i++)
		width = wider(width, pmuuser_metrics_name(job->metrics, i));
	return width;
}

static void begin_line(const struct stat_job *job, const char *time, const char *count,
		       const char *name, bool more)
{
	if (job->interval_ms)
		fprintf(job->out, "%*s", TIME_WIDTH, time);
	fprintf(job->out, " %*s  %-*s", COUNT_WIDTH, count, more ? name_width(job) : 0, name);
}

static void text_cell(const struct stat_job *job, unsigned int type, const char *text)
{
	fprintf(job->out, "  %*s", wider(COUNT_WIDTH, job->machine->types[type].name), text);
}

static void end_line(const struct stat_job *job, const struct stat_result *result,
		     const struct stat_row *row)
{
	if (result->runs > 1)
		fprintf(job->out, "  ( +- %.2f%% )", row->error_percent);
	if (row->missed > 0)
		fprintf(job->out, "  (estimated from %.2f%% of the time)", 100 * (1 - row->missed));
	fputc('\n', job->out);
}

static void text_header(const struct stat_job *job, const struct stat_result *result)
{
	FILE *out = job->out;

	fputs("\n Counts for ", out);
	for (unsigned int i = 0; i < job->nr_pids; i++)
		fprintf(out, "%s%d", i ? "," : job->by_tid ? "thread " : "process ", job->pids[i]);
	if (job->cgroup) {
		fputs("cgroup '", out);
		pmuuser__print_text(out, job->cgroup);
		fputs("' on ", out);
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
	begin_line(job, "time", "total", "event", text_columns(job));
	for (unsigned int type = 0; type < text_columns(job); type++)
		text_cell(job, type, job->machine->types[type].name);
	fputc('\n', out);
}

static void text_event(const struct stat_job *job, const struct stat_result *result,
		       const char *time, unsigned int index)
{
	const struct pmuuser__event *event = &job->events->event[index];
	unsigned int columns = event->software && result->runs == 1 ? 0 : text_columns(job);
	const struct stat_row *row = &result->event[index];
	char cell[CELL_SIZE];

	begin_line(job, time,
		   is_clock(event) ? with_decimals(cell, (double)row->count / NS_PER_MS, " ms") :
				     with_commas(job, cell, row->count),
		   event->name, columns || result->runs > 1);
	for (unsigned int type = 0; type < columns; type++)
		text_cell(job, type,
			  counts_on(event, type) ? with_commas(job, cell, row->split[type]) : "");
	if (has_unit(event)) {
		fprintf(job->out, "  # %s ",
			with_decimals(cell, in_unit(job, result, index, false), ""));
		fprintf(job->out, "%s, %s %s/s", event->unit,
			with_decimals(cell, in_unit(job, result, index, true), ""), event->unit);
	}
	end_line(job, result, row);
}

static void text_metric(const struct stat_job *job, const char *time, const char *name,
			const char *unit, const struct pmuuser_metric_value *value)
{
	char cell[CELL_SIZE];

	begin_line(job, time, with_decimals(cell, value->all, unit), name, text_columns(job));
	for (unsigned int type = 0; type < text_columns(job); type++)
		text_cell(job, type, with_decimals(cell, value->core_types[type], unit));
	fputc('\n', job->out);
}

static void print_text(const struct stat_job *job, const struct stat_result *result,
		       const struct derived *derived)
{
	char time[CELL_SIZE];

	if (!job->reports)
		text_header(job, result);
	if (in_parts(job)) {
		fputs(job->per_thread ? " Thread " : " CPU ", job->out);
		pmuuser__print_text(job->out, result->part);
		fputs(":\n", job->out);
	}
	(void)snprintf(time, sizeof(time), "%.6f", seconds(result->time_ns));
	for (unsigned int i = 0; i < job->events->count; i++)
		text_event(job, result, time, i);
	if (derived->has_ipc && !derived->ipc_is_a_metric)
		text_metric(job, time, "insn per cycle", "", &derived->ipc);
	for (unsigned int i = 0; i < derived->nr_metrics; i++)
		text_metric(job, time, pmuuser_metrics_name(job->metrics, i),
			    pmuuser_metrics_unit(job->metrics, i), &derived->metrics[i]);
	if (derived->unlike_passes)
		fputs("\n Some metrics have no value, because the passes ran on unlike cores; use taskset.\n",
		      job->out);
	if (job->interval_ms)
		return;

	fprintf(job->out, "\n %*.9f  seconds elapsed", COUNT_WIDTH,
		seconds(result->elapsed_ns.count));
	end_line(job, result, &result->elapsed_ns);
	fputc('\n', job->out);
}

/* JSON */

static void json_event(struct json *json, const struct stat_job *job,
		       const struct stat_result *result, unsigned int index)
{
	const struct pmuuser__event *event = &job->events->event[index];
	const struct stat_row *row = &result->event[index];

	pmuuser__json_open(json, NULL, JSON_OBJECT);
	pmuuser__json_text(json, "name", event->name);
	pmuuser__json_count(json, "count", row->count);
	if (row->missed > 0)
		pmuuser__json_real(json, "estimated_from_percent", 100 * (1 - row->missed));
	if (has_unit(event)) {
		pmuuser__json_text(json, "unit", event->unit);
		pmuuser__json_real(json, "value", in_unit(job, result, index, false));
		pmuuser__json_real(json, "per_second", in_unit(job, result, index, true));
	}
	if (result->runs > 1)
		pmuuser__json_real(json, "error_percent", row->error_percent);
	pmuuser__json_open(json, "core_types", JSON_OBJECT);
	for (unsigned int type = 0; type < job->machine->nr_types; type++)
		if (counts_on(event, type))
			pmuuser__json_count(json, job->machine->types[type].name, row->split[type]);
	pmuuser__json_close(json);
	if (result->runs > 1) {
		pmuuser__json_open(json, "core_types_error_percent", JSON_OBJECT);
		for (unsigned int type = 0; type < job->machine->nr_types; type++)
			if (counts_on(event, type))
				pmuuser__json_real(json, job->machine->types[type].name,
						   row->split_error_percent[type]);
		pmuuser__json_close(json);
	}
	for (unsigned int pass = 0; job->in_passes && pass < job->nr_passes; pass++)
		if (job->passes[pass] & BIT(index))
			pmuuser__json_count(json, "pass", pass);
	pmuuser__json_close(json);
}

static void json_split(struct json *json, const char *key, const struct stat_job *job,
		       const struct pmuuser_metric_value *value)
{
	pmuuser__json_open(json, key, JSON_OBJECT);
	for (unsigned int type = 0; type < job->machine->nr_types; type++)
		pmuuser__json_real(json, job->machine->types[type].name, value->core_types[type]);
	pmuuser__json_close(json);
}

static void json_derived(struct json *json, const struct stat_job *job,
			 const struct derived *derived)
{
	if (derived->has_ipc) {
		pmuuser__json_real(json, "ipc", derived->ipc.all);
		json_split(json, "ipc_core_types", job, &derived->ipc);
	}
	pmuuser__json_open(json, "metrics", JSON_ARRAY);
	for (unsigned int i = 0; i < derived->nr_metrics; i++) {
		pmuuser__json_open(json, NULL, JSON_OBJECT);
		pmuuser__json_text(json, "name", pmuuser_metrics_name(job->metrics, i));
		pmuuser__json_text(json, "unit", pmuuser_metrics_unit(job->metrics, i));
		pmuuser__json_real(json, "value", derived->metrics[i].all);
		json_split(json, "core_types", job, &derived->metrics[i]);
		pmuuser__json_close(json);
	}
	pmuuser__json_close(json);
}

static void json_target(struct json *json, const struct stat_job *job)
{
	pmuuser__json_open(json, "command", JSON_ARRAY);
	for (unsigned int i = 0; job->command && job->command[i]; i++)
		pmuuser__json_text(json, NULL, job->command[i]);
	pmuuser__json_close(json);
	pmuuser__json_open(json, "pids", JSON_ARRAY);
	for (unsigned int i = 0; i < job->nr_pids; i++)
		pmuuser__json_count(json, NULL, job->pids[i]);
	pmuuser__json_close(json);
	if (job->cgroup)
		pmuuser__json_text(json, "cgroup", job->cgroup);
	if (!job->on_cpus)
		return;
	pmuuser__json_open(json, "cpus", JSON_ARRAY);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &job->cpus))
			pmuuser__json_count(json, NULL, cpu);
	pmuuser__json_close(json);
}

static void print_json(const struct stat_job *job, const struct stat_result *result,
		       const struct derived *derived)
{
	struct json json = { .file = job->out, .compact = true };

	pmuuser__json_open(&json, NULL, JSON_OBJECT);
	json_target(&json, job);
	pmuuser__json_text(&json, "path", job->with_module ? "module" : "perf");
	pmuuser__json_count(&json, "runs", result->runs);
	pmuuser__json_count(&json, "elapsed_ns", result->elapsed_ns.count);
	if (job->interval_ms)
		pmuuser__json_count(&json, "time_ns", result->time_ns);
	if (in_parts(job))
		pmuuser__json_text(&json, part_title(job), result->part);

	pmuuser__json_open(&json, "events", JSON_ARRAY);
	for (unsigned int i = 0; i < job->events->count; i++)
		json_event(&json, job, result, i);
	pmuuser__json_close(&json);
	pmuuser__json_open(&json, "skipped", JSON_OBJECT);
	for (unsigned int i = 0; i < job->nr_skipped; i++)
		pmuuser__json_text(&json, job->skipped[i].name, job->skipped[i].reason);
	pmuuser__json_close(&json);

	json_derived(&json, job, derived);
	pmuuser__json_origin(&json, job->machine);
	pmuuser__json_close(&json);
}

/* CSV: time, event, count, error_percent, and a column for each core type */

static void csv_header(struct csv *csv, const struct stat_job *job)
{
	static const char *const titles[] = { "time", "event", "count", "error_percent" };
	struct stat file;

	if (job->append && !fstat(fileno(job->out), &file) && file.st_size)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		pmuuser__csv_text(csv, titles[i]);
	for (unsigned int type = 0; type < job->machine->nr_types; type++)
		pmuuser__csv_text(csv, job->machine->types[type].name);
	if (in_parts(job))
		pmuuser__csv_text(csv, part_title(job));
	if (job->estimate)
		pmuuser__csv_text(csv, "estimated_from_percent");
	pmuuser__csv_end_row(csv);
}

static void csv_end(struct csv *csv, const struct stat_job *job, const struct stat_result *result,
		    double missed)
{
	if (result->part[0])
		pmuuser__csv_text(csv, result->part);
	if (job->estimate)
		pmuuser__csv_real(csv, missed > 0 ? 100 * (1 - missed) : NAN);
	pmuuser__csv_end_row(csv);
}

static double csv_time(const struct stat_job *job, const struct stat_result *result)
{
	return seconds(job->interval_ms ? result->time_ns : result->elapsed_ns.count);
}

static void csv_metric(struct csv *csv, const struct stat_job *job,
		       const struct stat_result *result, const char *name,
		       const struct pmuuser_metric_value *value)
{
	pmuuser__csv_real(csv, csv_time(job, result));
	pmuuser__csv_text(csv, name);
	pmuuser__csv_real(csv, value ? value->all : NAN);
	pmuuser__csv_text(csv, "");
	for (unsigned int type = 0; type < job->machine->nr_types; type++)
		pmuuser__csv_real(csv, value ? value->core_types[type] : NAN);
	csv_end(csv, job, result, 0);
}

static void csv_in_unit(struct csv *csv, const struct stat_job *job,
			const struct stat_result *result, unsigned int index)
{
	const struct pmuuser__event *event = &job->events->event[index];
	char name[512];

	for (int rate = 0; rate < 2; rate++) {
		(void)snprintf(name, sizeof(name), "%s (%s%s)", event->name, event->unit,
			       rate ? "/s" : "");
		pmuuser__csv_real(csv, csv_time(job, result));
		pmuuser__csv_text(csv, name);
		pmuuser__csv_real(csv, in_unit(job, result, index, rate));
		for (unsigned int i = 0; i <= job->machine->nr_types; i++)
			pmuuser__csv_text(csv, "");
		csv_end(csv, job, result, result->event[index].missed);
	}
}

static void print_csv(const struct stat_job *job, const struct stat_result *result,
		      const struct derived *derived)
{
	struct csv csv = { .file = job->out, .separator = job->separator };

	if (!job->reports)
		csv_header(&csv, job);
	for (unsigned int i = 0; i < job->events->count; i++) {
		const struct pmuuser__event *event = &job->events->event[i];
		const struct stat_row *row = &result->event[i];

		pmuuser__csv_real(&csv, csv_time(job, result));
		pmuuser__csv_text(&csv, event->name);
		pmuuser__csv_count(&csv, row->count);
		pmuuser__csv_real(&csv, result->runs > 1 ? row->error_percent : NAN);
		for (unsigned int type = 0; type < job->machine->nr_types; type++) {
			if (counts_on(event, type))
				pmuuser__csv_count(&csv, row->split[type]);
			else
				pmuuser__csv_text(&csv, "");
		}
		csv_end(&csv, job, result, row->missed);
		if (has_unit(event))
			csv_in_unit(&csv, job, result, i);
	}
	for (unsigned int i = 0; i < job->nr_skipped; i++)
		csv_metric(&csv, job, result, job->skipped[i].name, NULL);
	if (derived->has_ipc && !derived->ipc_is_a_metric)
		csv_metric(&csv, job, result, "ipc", &derived->ipc);
	for (unsigned int i = 0; i < derived->nr_metrics; i++)
		csv_metric(&csv, job, result, pmuuser_metrics_name(job->metrics, i),
			   &derived->metrics[i]);
}

void stat_print(struct stat_job *job, const struct stat_result *result)
{
	struct derived derived;

	stat_derive(job, result, &derived);
	if (job->format == FORMAT_JSON)
		print_json(job, result, &derived);
	else if (job->format == FORMAT_CSV)
		print_csv(job, result, &derived);
	else
		print_text(job, result, &derived);
	job->reports++;
}

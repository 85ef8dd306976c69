// SPDX-License-Identifier: MIT
/* pmuuser stat: a report as a table, as JSON or as CSV. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include <linux/perf_event.h>

#include "quote.h"
#include "stat.h"
#include "util.h"

#define COUNT_WIDTH 18
#define TIME_WIDTH 12
#define CELL_SIZE 48

#define PMUV3_INSTRUCTIONS 0x08
#define APPLE_INSTRUCTIONS 0x8c

/* Instructions per cycle, in all and on each core type. NAN where there were no cycles. */
struct ipc {
	double all;
	double split[PMUUSER_MAX_CORE_TYPES];
};

static bool is_instructions(const struct pmuuser__machine *machine,
			    const struct pmuuser__event *event)
{
	uint64_t config;

	if (event->software)
		return false;
	config = event->config[__builtin_ctz(event->types)];
	if (machine->family == FAMILY_PMUV3)
		return config == PMUV3_INSTRUCTIONS;
	if (machine->family == FAMILY_APPLE)
		return config == APPLE_INSTRUCTIONS;
	return event->perf_type[__builtin_ctz(event->types)] == PERF_TYPE_HARDWARE &&
	       (uint32_t)config == PERF_COUNT_HW_INSTRUCTIONS;
}

static double ratio(uint64_t over, uint64_t under)
{
	return under ? (double)over / (double)under : NAN;
}

/* It takes a pair of events that count the same code on the same cores. */
static bool find_ipc(const struct stat_job *job, const struct stat_result *result, struct ipc *ipc)
{
	const struct pmuuser__event *events = job->events->event;

	for (unsigned int i = 0; i < job->events->count; i++) {
		for (unsigned int c = 0; c < job->events->count; c++) {
			if (!is_instructions(job->machine, &events[i]) || !events[c].cycles ||
			    events[i].types != events[c].types ||
			    events[i].user != events[c].user ||
			    events[i].kernel != events[c].kernel)
				continue;
			ipc->all = ratio(result->event[i].count, result->event[c].count);
			for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
				ipc->split[type] = ratio(result->event[i].split[type],
							 result->event[c].split[type]);
			return true;
		}
	}
	return false;
}

static bool counts_on(const struct pmuuser__event *event, unsigned int type)
{
	return event->types >> type & 1;
}

static bool is_clock(const struct pmuuser__event *event)
{
	return event->software && event->config[0] == PERF_COUNT_SW_TASK_CLOCK;
}

static double seconds(uint64_t ns)
{
	return (double)ns / NS_PER_S;
}

/* The table */

static const char *with_commas(char *cell, uint64_t value)
{
	char *start = cell + CELL_SIZE - 1;

	*start = '\0';
	for (unsigned int digits = 0; !digits || value; digits++, value /= 10) {
		if (digits && digits % 3 == 0)
			*--start = ',';
		*--start = (char)('0' + value % 10);
	}
	return start;
}

static const char *with_decimals(char *cell, double value, const char *unit)
{
	if (isnan(value))
		return "-";
	(void)snprintf(cell, CELL_SIZE, "%.2f%s", value, unit);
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
	fputc('\n', job->out);
}

static void text_header(const struct stat_job *job, const struct stat_result *result)
{
	FILE *out = job->out;

	fputs("\n Counts for ", out);
	for (unsigned int i = 0; i < job->nr_pids; i++)
		fprintf(out, "%s%d", i ? "," : "process ", job->pids[i]);
	for (unsigned int i = 0; !job->nr_pids && job->command[i]; i++) {
		fputc(i ? ' ' : '\'', out);
		pmuuser__print_text(out, job->command[i]);
		fputs(job->command[i + 1] ? "" : "'", out);
	}
	if (result->runs > 1)
		fprintf(out, " (mean of %lu runs)", result->runs);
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
		   is_clock(event) ? with_decimals(cell, ratio(row->count, NS_PER_MS), " ms") :
				     with_commas(cell, row->count),
		   event->name, columns || result->runs > 1);
	for (unsigned int type = 0; type < columns; type++)
		text_cell(job, type,
			  counts_on(event, type) ? with_commas(cell, row->split[type]) : "");
	end_line(job, result, row);
}

static void print_text(const struct stat_job *job, const struct stat_result *result)
{
	char time[CELL_SIZE], cell[CELL_SIZE];
	struct ipc ipc;

	if (!job->reports)
		text_header(job, result);
	(void)snprintf(time, sizeof(time), "%.6f", seconds(result->time_ns));
	for (unsigned int i = 0; i < job->events->count; i++)
		text_event(job, result, time, i);
	if (find_ipc(job, result, &ipc)) {
		begin_line(job, time, with_decimals(cell, ipc.all, ""), "insn per cycle",
			   text_columns(job));
		for (unsigned int type = 0; type < text_columns(job); type++)
			text_cell(job, type, with_decimals(cell, ipc.split[type], ""));
		fputc('\n', job->out);
	}
	if (job->interval_ms)
		return;

	fprintf(job->out, "\n %*.9f  seconds elapsed", COUNT_WIDTH,
		seconds(result->elapsed_ns.count));
	end_line(job, result, &result->elapsed_ns);
	fputc('\n', job->out);
}

/* JSON */

static void json_ratio(FILE *out, double value)
{
	if (isnan(value))
		fputs("null", out);
	else
		fprintf(out, "%.6f", value);
}

static void json_key(FILE *out, const char *key, bool first)
{
	fputs(first ? "" : ",", out);
	pmuuser__json_string(out, key);
	fputc(':', out);
}

static void json_event(const struct stat_job *job, const struct stat_result *result,
		       unsigned int index)
{
	const struct pmuuser__event *event = &job->events->event[index];
	const struct stat_row *row = &result->event[index];
	FILE *out = job->out;
	bool first = true;

	fprintf(out, "%s{\"name\":", index ? "," : "");
	pmuuser__json_string(out, event->name);
	fprintf(out, ",\"count\":%" PRIu64, row->count);
	if (result->runs > 1)
		fprintf(out, ",\"error_percent\":%.6f", row->error_percent);
	fputs(",\"core_types\":{", out);
	for (unsigned int type = 0; type < job->machine->nr_types; type++) {
		if (!counts_on(event, type))
			continue;
		json_key(out, job->machine->types[type].name, first);
		fprintf(out, "%" PRIu64, row->split[type]);
		first = false;
	}
	fputs("}}", out);
}

static void print_json(const struct stat_job *job, const struct stat_result *result)
{
	FILE *out = job->out;
	struct ipc ipc;

	fputs("{\"command\":[", out);
	for (unsigned int i = 0; job->command && job->command[i]; i++) {
		fputs(i ? "," : "", out);
		pmuuser__json_string(out, job->command[i]);
	}
	fputs("],\"pids\":[", out);
	for (unsigned int i = 0; i < job->nr_pids; i++)
		fprintf(out, "%s%d", i ? "," : "", job->pids[i]);
	fprintf(out, "],\"path\":\"%s\",\"runs\":%lu,\"elapsed_ns\":%" PRIu64,
		job->with_module ? "module" : "perf", result->runs, result->elapsed_ns.count);
	if (job->interval_ms)
		fprintf(out, ",\"time_ns\":%" PRIu64, result->time_ns);

	fputs(",\"events\":[", out);
	for (unsigned int i = 0; i < job->events->count; i++)
		json_event(job, result, i);
	fputs("],\"skipped\":{", out);
	for (unsigned int i = 0; i < job->nr_skipped; i++) {
		json_key(out, job->skipped[i].name, !i);
		pmuuser__json_string(out, job->skipped[i].reason);
	}
	fputc('}', out);

	if (find_ipc(job, result, &ipc)) {
		fputs(",\"ipc\":", out);
		json_ratio(out, ipc.all);
		fputs(",\"ipc_core_types\":{", out);
		for (unsigned int type = 0; type < job->machine->nr_types; type++) {
			json_key(out, job->machine->types[type].name, !type);
			json_ratio(out, ipc.split[type]);
		}
		fputc('}', out);
	}
	fputs("}\n", out);
}

/* CSV: time, event, count, error_percent, and a column for each core type */

static void csv_field(const struct stat_job *job, const char *text, bool first)
{
	fputs(first ? "" : job->separator, job->out);
	if (!strstr(text, job->separator) && !strpbrk(text, "\"\r\n")) {
		fputs(text, job->out);
		return;
	}
	fputc('"', job->out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', job->out);
		fputc(*text, job->out);
	}
	fputc('"', job->out);
}

static void csv_count(const struct stat_job *job, uint64_t count, bool known)
{
	char cell[CELL_SIZE];

	(void)snprintf(cell, sizeof(cell), "%" PRIu64, count);
	csv_field(job, known ? cell : "", false);
}

static void csv_real(const struct stat_job *job, double value, bool first)
{
	char cell[CELL_SIZE];

	(void)snprintf(cell, sizeof(cell), "%.6f", value);
	csv_field(job, isnan(value) ? "" : cell, first);
}

static void csv_header(const struct stat_job *job)
{
	static const char *const titles[] = { "time", "event", "count", "error_percent" };
	struct stat file;

	if (job->append && !fstat(fileno(job->out), &file) && file.st_size)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		csv_field(job, titles[i], !i);
	for (unsigned int type = 0; type < job->machine->nr_types; type++)
		csv_field(job, job->machine->types[type].name, false);
	fputc('\n', job->out);
}

static void csv_ratios(const struct stat_job *job, double time, const char *name,
		       const struct ipc *ipc)
{
	csv_real(job, time, true);
	csv_field(job, name, false);
	csv_real(job, ipc ? ipc->all : NAN, false);
	csv_real(job, NAN, false);
	for (unsigned int type = 0; type < job->machine->nr_types; type++)
		csv_real(job, ipc ? ipc->split[type] : NAN, false);
	fputc('\n', job->out);
}

static void print_csv(const struct stat_job *job, const struct stat_result *result)
{
	double time = seconds(job->interval_ms ? result->time_ns : result->elapsed_ns.count);
	struct ipc ipc;

	if (!job->reports)
		csv_header(job);
	for (unsigned int i = 0; i < job->events->count; i++) {
		const struct pmuuser__event *event = &job->events->event[i];
		const struct stat_row *row = &result->event[i];

		csv_real(job, time, true);
		csv_field(job, event->name, false);
		csv_count(job, row->count, true);
		csv_real(job, result->runs > 1 ? row->error_percent : NAN, false);
		for (unsigned int type = 0; type < job->machine->nr_types; type++)
			csv_count(job, row->split[type], counts_on(event, type));
		fputc('\n', job->out);
	}
	for (unsigned int i = 0; i < job->nr_skipped; i++)
		csv_ratios(job, time, job->skipped[i].name, NULL);
	if (find_ipc(job, result, &ipc))
		csv_ratios(job, time, "ipc", &ipc);
}

void stat_print(struct stat_job *job, const struct stat_result *result)
{
	if (job->format == FORMAT_JSON)
		print_json(job, result);
	else if (job->format == FORMAT_CSV)
		print_csv(job, result);
	else
		print_text(job, result);
	job->reports++;
}

// SPDX-License-Identifier: MIT
/* The harness's results as JSON or CSV. */
#include <errno.h>
#include <math.h>

#include "base/output.h"
#include "base/util.h"
#include "measure/harness.h"

static void json_sweep(struct pmuuser__json *json, const struct pmuuser_result *result)
{
	if (result->parameter)
		pmuuser__json(json, "parameter: %s, value: %ju", result->parameter, result->value);
	if (result->parameter2)
		pmuuser__json(json, "parameter2: %s, value2: %ju", result->parameter2,
			      result->value2);
}

static void json_result(struct pmuuser__json *json, const struct pmuuser_result *result)
{
	pmuuser__json(json, "{name: %s, core_type: %s, event: %s", result->name, result->core_name,
		      result->event);
	pmuuser__json(json, "min: %ju, median: %ju, max: %ju, spread: %ju, overhead: %ju",
		      result->min, result->median, result->max, result->spread, result->overhead);
	pmuuser__json(json, "samples: %u, dropped: %u, disturbed: %d, pass: %u", result->samples,
		      result->dropped, result->disturbed, result->pass);
	if (result->threaded)
		pmuuser__json(json, "threaded: %d", true);
	if (result->unlisted)
		pmuuser__json(json, "unlisted: %d", true);
	json_sweep(json, result);
	if (result->unit)
		pmuuser__json(json, "unit: %s, amount: %ju, per_unit: %f", result->unit,
			      result->amount, pmuuser__per_unit(result));
	if (result->counts) {
		pmuuser__json(json, "counts: [");
		for (unsigned int i = 0; i < result->samples; i++)
			pmuuser__json(json, "%ju", result->counts[i]);
		pmuuser__json(json, "]");
	}
	pmuuser__json(json, "}");
}

static void json_metrics(struct pmuuser__json *json, const struct pmuuser_harness *harness)
{
	double values[PMUUSER_MAX_METRICS];

	for (struct row row = { 0 }; pmuuser__next_row(harness, &row);) {
		unsigned int count = pmuuser__row_metrics(harness, &row, values);

		for (unsigned int i = 0; i < count; i++) {
			pmuuser__json(json, "{name: %s, core_type: %s, metric: %s, median: %f",
				      row.first->name, row.first->core_name,
				      pmuuser_metrics_name(harness->metrics, i), values[i]);
			json_sweep(json, row.first);
			pmuuser__json(json, "}");
		}
	}
}

static void json_times(struct pmuuser__json *json, const struct pmuuser_harness *harness)
{
	for (struct row row = { 0 }; pmuuser__next_row(harness, &row);) {
		const struct pmuuser_result *result = row.first;
		const struct timing *time = &row.run->times[result->core_type];

		pmuuser__json(json, "{name: %s, core_type: %s", result->name, result->core_name);
		pmuuser__json(json, "min_ns: %.3f, median_ns: %.3f, max_ns: %.3f, spread_ns: %.3f",
			      time->min, time->median, time->max, time->spread);
		pmuuser__json(json, "samples: %u", time->samples);
		json_sweep(json, result);
		if (result->unit)
			pmuuser__json(json, "unit: %s, amount: %ju, per_second: %.3f", result->unit,
				      result->amount, result->per_second);
		pmuuser__json(json, "}");
	}
}

static void print_json(const struct pmuuser_harness *harness, FILE *file)
{
	bool module = harness->runs, direct = harness->runs;
	struct pmuuser__json json = { .file = file };

	pmuuser__json(&json, "{results: [\n");
	for (const struct run *run = harness->runs; run; run = run->next) {
		for (unsigned int i = 0; i < run->count; i++)
			json_result(&json, &run->results[i]);
		module &= run->path == PMUUSER_PATH_MODULE;
		direct &= run->direct;
	}
	pmuuser__json(&json, "], metrics: [\n");
	json_metrics(&json, harness);
	if (harness->options.wall_time) {
		pmuuser__json(&json, "], times: [\n");
		json_times(&json, harness);
	}
	pmuuser__json(&json, "], path: %s, direct_reads: %d",
		      !harness->runs ? NULL :
		      module	     ? "module" :
				       "perf",
		      direct);
	pmuuser__json_origin(&json);
	pmuuser__json(&json, "}");
}

#define CSV_SUBJECT "name|parameter|value|core_type|event"

/* A second parameter takes the last two columns, and only if some case has one. */
static bool has_second_parameter(const struct pmuuser_harness *harness)
{
	for (const struct run *run = harness->runs; run; run = run->next)
		if (run->parameters[1][0])
			return true;
	return false;
}

static void csv_end_headings(struct pmuuser__table *csv, bool second)
{
	if (second)
		pmuuser__cells(csv, "parameter2|value2");
	pmuuser__cells(csv, "\n");
}

static void csv_end_row(struct pmuuser__table *csv, const struct pmuuser_result *result,
			bool second)
{
	if (result->parameter2)
		pmuuser__cells(csv, "%s|%ju", result->parameter2, result->value2);
	else if (second)
		pmuuser__cells(csv, "|");
	pmuuser__cells(csv, "\n");
}

static void csv_subject(struct pmuuser__table *csv, const struct pmuuser_result *result,
			const char *event)
{
	if (result->parameter)
		pmuuser__cells(csv, "%s|%s|%ju", result->name, result->parameter, result->value);
	else
		pmuuser__cells(csv, "%s||", result->name);
	pmuuser__cells(csv, "%s|%s", result->core_name, event);
}

static void csv_result(struct pmuuser__table *csv, const struct pmuuser_result *result, bool second)
{
	csv_subject(csv, result, result->event);
	pmuuser__cells(csv, "%ju|%ju|%ju|%ju|%u|%u|%u|%s|%f", result->median, result->min,
		       result->max, result->spread, result->samples, result->dropped,
		       result->disturbed, result->unit, pmuuser__per_unit(result));
	csv_end_row(csv, result, second);
}

static void csv_figure(struct pmuuser__table *csv, const struct row *row, const char *name,
		       double value, bool second)
{
	csv_subject(csv, row->first, name);
	pmuuser__cells(csv, "%f||||||||", value);
	csv_end_row(csv, row->first, second);
}

static void csv_time(struct pmuuser__table *csv, const struct row *row, bool second)
{
	const struct pmuuser_result *result = row->first;
	const struct timing *time = &row->run->times[result->core_type];

	csv_subject(csv, result, "time_ns");
	pmuuser__cells(csv, "%.3f|%.3f|%.3f|%.3f|%u|||%s|%f", time->median, time->min, time->max,
		       time->spread, time->samples, result->unit,
		       result->amount ? time->median / (double)result->amount : NAN);
	csv_end_row(csv, result, second);
	if (result->unit)
		csv_figure(csv, row, "per_second", result->per_second, second);
}

static void print_csv(const struct pmuuser_harness *harness, FILE *file)
{
	struct pmuuser__table csv = { .file = file, .separator = "," };
	bool second = has_second_parameter(harness);
	double values[PMUUSER_MAX_METRICS];

	pmuuser__cells(&csv, CSV_SUBJECT);
	pmuuser__cells(&csv, "median|min|max|spread|samples|dropped|disturbed|unit|per_unit");
	csv_end_headings(&csv, second);
	for (struct row row = { 0 }; pmuuser__next_row(harness, &row);) {
		unsigned int metrics = pmuuser__row_metrics(harness, &row, values);

		for (unsigned int i = 0; i < row.count; i++)
			csv_result(&csv, &row.first[i], second);
		for (unsigned int i = 0; i < metrics; i++)
			csv_figure(&csv, &row, pmuuser_metrics_name(harness->metrics, i), values[i],
				   second);
		if (harness->options.wall_time)
			csv_time(&csv, &row, second);
	}
}

static void print_samples(const struct pmuuser_harness *harness, FILE *file)
{
	struct pmuuser__table csv = { .file = file, .separator = "," };
	bool second = has_second_parameter(harness);
	const struct pmuuser_result *result;

	pmuuser__cells(&csv, CSV_SUBJECT "|pass|sample|count");
	csv_end_headings(&csv, second);
	for (unsigned int n = 0; (result = pmuuser_harness_result(harness, n)); n++) {
		for (unsigned int i = 0; i < result->samples; i++) {
			csv_subject(&csv, result, result->event);
			pmuuser__cells(&csv, "%u|%u|%ju", result->pass, i, result->counts[i]);
			csv_end_row(&csv, result, second);
		}
	}
}

int pmuuser_harness_print(const struct pmuuser_harness *harness, FILE *file, unsigned int format)
{
	static void (*const printers[])(const struct pmuuser_harness *, FILE *) = {
		[PMUUSER_FORMAT_TABLE] = pmuuser__print_details,
		[PMUUSER_FORMAT_JSON] = print_json,
		[PMUUSER_FORMAT_SUMMARY] = pmuuser__print_summary,
		[PMUUSER_FORMAT_CSV] = print_csv,
		[PMUUSER_FORMAT_SAMPLES] = print_samples,
		[PMUUSER_FORMAT_CORE_TYPES] = pmuuser__print_per_unit,
	};

	if (!harness || !file)
		return pmuuser__fail(EINVAL, "printing needs a harness and a file");
	if (format >= ARRAY_SIZE(printers))
		return pmuuser__fail(EINVAL, "there is no format %u: see PMUUSER_FORMAT_*", format);
	if (format == PMUUSER_FORMAT_SAMPLES && !harness->options.keep_samples)
		return pmuuser__fail(ENODATA,
				     "the samples were not kept; set keep_samples in the options");

	errno = 0;
	printers[format](harness, file);
	if (!fflush(file) && !ferror(file))
		return 0;
	errno = errno ?: EIO;
	return pmuuser__fail(errno, "cannot write the results: %m");
}

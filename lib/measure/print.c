// SPDX-License-Identifier: MIT
/* The harness's results as JSON or CSV. */
#include <errno.h>
#include <math.h>

#include "base/output.h"
#include "base/util.h"
#include "measure/harness.h"
#include "measure/origin.h"
#include "measure/tables.h"

static void json_sweep(struct json *json, const struct pmuuser_result *result)
{
	if (result->parameter) {
		pmuuser__json_text(json, "parameter", result->parameter);
		pmuuser__json_count(json, "value", result->value);
	}
}

static void json_result(struct json *json, const struct pmuuser_result *result)
{
	pmuuser__json_open(json, NULL, JSON_OBJECT);
	pmuuser__json_text(json, "name", result->name);
	pmuuser__json_text(json, "core_type", result->core_name);
	pmuuser__json_text(json, "event", result->event);
	pmuuser__json_count(json, "min", result->min);
	pmuuser__json_count(json, "median", result->median);
	pmuuser__json_count(json, "max", result->max);
	pmuuser__json_count(json, "spread", result->spread);
	pmuuser__json_count(json, "overhead", result->overhead);
	pmuuser__json_count(json, "samples", result->samples);
	pmuuser__json_count(json, "dropped", result->dropped);
	pmuuser__json_bool(json, "disturbed", result->disturbed);
	pmuuser__json_count(json, "pass", result->pass);
	json_sweep(json, result);
	if (result->unit) {
		pmuuser__json_text(json, "unit", result->unit);
		pmuuser__json_count(json, "amount", result->amount);
		pmuuser__json_real(json, "per_unit", pmuuser__per_unit(result));
	}
	if (result->counts) {
		pmuuser__json_open(json, "counts", JSON_ARRAY);
		for (unsigned int i = 0; i < result->samples; i++)
			pmuuser__json_count(json, NULL, result->counts[i]);
		pmuuser__json_close(json);
	}
	pmuuser__json_close(json);
}

static void json_metrics(struct json *json, const struct pmuuser_harness *harness)
{
	double values[PMUUSER_MAX_METRICS];

	pmuuser__json_open(json, "metrics", JSON_ARRAY | JSON_LINES);
	for (struct row row = { 0 }; pmuuser__next_row(harness, &row);) {
		unsigned int count = pmuuser__row_metrics(harness, &row, values);

		for (unsigned int i = 0; i < count; i++) {
			pmuuser__json_open(json, NULL, JSON_OBJECT);
			pmuuser__json_text(json, "name", row.first->name);
			pmuuser__json_text(json, "core_type", row.first->core_name);
			pmuuser__json_text(json, "metric",
					   pmuuser_metrics_name(harness->metrics, i));
			pmuuser__json_real(json, "median", values[i]);
			json_sweep(json, row.first);
			pmuuser__json_close(json);
		}
	}
	pmuuser__json_close(json);
}

static void print_json(const struct pmuuser_harness *harness, FILE *file)
{
	bool module = harness->runs, direct = harness->runs;
	struct json json = { .file = file };

	pmuuser__json_open(&json, NULL, JSON_OBJECT);
	pmuuser__json_open(&json, "results", JSON_ARRAY | JSON_LINES);
	for (const struct run *run = harness->runs; run; run = run->next) {
		for (unsigned int i = 0; i < run->count; i++)
			json_result(&json, &run->results[i]);
		module &= run->path == PMUUSER_PATH_MODULE;
		direct &= run->direct;
	}
	pmuuser__json_close(&json);
	json_metrics(&json, harness);
	pmuuser__json_text(&json, "path", !harness->runs ? NULL : module ? "module" : "perf");
	pmuuser__json_bool(&json, "direct_reads", direct);
	pmuuser__json_origin(&json, harness->machine);
	pmuuser__json_close(&json);
}

static void csv_header(struct csv *csv, const char *const *titles)
{
	static const char *const first[] = { "name", "parameter", "value", "core_type", "event" };

	for (size_t i = 0; i < ARRAY_SIZE(first); i++)
		pmuuser__csv_text(csv, first[i]);
	while (*titles)
		pmuuser__csv_text(csv, *titles++);
	pmuuser__csv_end_row(csv);
}

static void csv_begin(struct csv *csv, const struct pmuuser_result *result, const char *event)
{
	pmuuser__csv_text(csv, result->name);
	pmuuser__csv_text(csv, result->parameter ?: "");
	if (result->parameter)
		pmuuser__csv_count(csv, result->value);
	else
		pmuuser__csv_text(csv, "");
	pmuuser__csv_text(csv, result->core_name);
	pmuuser__csv_text(csv, event);
}

static void csv_result(struct csv *csv, const struct pmuuser_result *result)
{
	const uint64_t numbers[] = { result->median,   result->min,	result->max,
				     result->spread,   result->samples, result->dropped,
				     result->disturbed };

	csv_begin(csv, result, result->event);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		pmuuser__csv_count(csv, numbers[i]);
	pmuuser__csv_text(csv, result->unit ?: "");
	pmuuser__csv_real(csv, pmuuser__per_unit(result));
	pmuuser__csv_end_row(csv);
}

static void print_csv(const struct pmuuser_harness *harness, FILE *file)
{
	static const char *const titles[] = { "median",	 "min",	      "max",  "spread",	  "samples",
					      "dropped", "disturbed", "unit", "per_unit", NULL };
	struct csv csv = { .file = file, .separator = "," };
	double values[PMUUSER_MAX_METRICS];

	csv_header(&csv, titles);
	for (struct row row = { 0 }; pmuuser__next_row(harness, &row);) {
		unsigned int metrics = pmuuser__row_metrics(harness, &row, values);

		for (unsigned int i = 0; i < row.count; i++)
			csv_result(&csv, &row.first[i]);
		for (unsigned int i = 0; i < metrics; i++) {
			csv_begin(&csv, row.first, pmuuser_metrics_name(harness->metrics, i));
			for (size_t column = 0; titles[column]; column++)
				pmuuser__csv_real(&csv, column ? NAN : values[i]);
			pmuuser__csv_end_row(&csv);
		}
	}
}

static void print_samples(const struct pmuuser_harness *harness, FILE *file)
{
	struct csv csv = { .file = file, .separator = "," };
	const struct pmuuser_result *result;

	csv_header(&csv, (const char *const[]){ "pass", "sample", "count", NULL });
	for (unsigned int n = 0; (result = pmuuser_harness_result(harness, n)); n++) {
		for (unsigned int i = 0; i < result->samples; i++) {
			csv_begin(&csv, result, result->event);
			pmuuser__csv_count(&csv, result->pass);
			pmuuser__csv_count(&csv, i);
			pmuuser__csv_count(&csv, result->counts[i]);
			pmuuser__csv_end_row(&csv);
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

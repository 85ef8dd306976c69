// SPDX-License-Identifier: MIT
/* pmuuser compare: reading the JSON of Google Benchmark. */
#include <stdlib.h>

#include "compare/reader.h"

/* How much wider the median of normal samples strays than their mean. */
#define MEDIAN_TO_MEAN 1.2533

/* The rows of one benchmark. */
struct rows {
	struct json_object *median, *stddev; /* which sum up the repetitions */
	size_t repetitions;
	bool summed_up;
	bool failed;
	bool done;
};

/* Any other number in a row is a figure. */
static bool is_bookkeeping(const char *key)
{
	static const char *const keys[] = { "family_index", "per_family_instance_index",
					    "repetitions",  "repetition_index",
					    "threads",	    "iterations",
					    "complexity_n" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!strcmp(key, keys[i]))
			return true;
	return false;
}

static bool is_time(const char *key)
{
	return !strcmp(key, "real_time") || !strcmp(key, "cpu_time");
}

/* Each row has its own unit of time. */
static double value_of(struct reader *reader, struct json_object *row, const char *key)
{
	const char *unit, *base;
	double value;

	if (!is_time(key))
		return number(reader, row, key);
	value = needed_number(reader, row, key);
	unit = needed_text(reader, row, "time_unit");
	base = to_base_unit(unit, &value);
	if (!base || strcmp(base, UNIT_TIME) != 0)
		fault(reader, "\"time_unit\" is \"%.40s\", which is not ns, us, ms or s", unit);
	return value;
}

/* Make @subject that of the member @key. Returns whether that is a figure. */
static bool name_figure(struct subject *subject, struct json_object *row, const char *key)
{
	const char *unit = unit_of(key);

	subject->event = strcmp(key, "real_time") ? key : WALL_TIME;
	subject->custom = !is_time(key);
	/* A counter may be called "time" too. */
	subject->unit = is_time(key) ? UNIT_TIME : strstr(key, "_per_second") ? unit : "";
	return is_time(key) ||
	       (!is_bookkeeping(key) && is_number(json_object_object_get(row, key)));
}

static int compare_keys(const void *a, const void *b)
{
	const char *x = *(const char *const *)a, *y = *(const char *const *)b;

	if (is_time(x) && is_time(y))
		return strcmp(y, x);
	return is_time(y) - is_time(x) ?: strcmp(x, y);
}

/* real_time, cpu_time, the rest by name, and then NULL. The caller frees the array. */
static const char **keys_of(struct json_object *row)
{
	const char **keys = must(calloc(json_object_object_length(row) + 1, sizeof(*keys)));
	size_t count = 0;

	for_each_member(entry, row)
		keys[count++] = lh_entry_k(entry);
	qsort(keys, count, sizeof(*keys), compare_keys);
	return keys;
}

static const char *name_of(struct reader *reader, struct json_object *row)
{
	return text_of(reader, row, "run_name") ?: needed_text(reader, row, "name");
}

static struct subject subject_of(struct reader *reader, struct json_object *row)
{
	struct subject subject = benchmark_named(reader, name_of(reader, row));
	double rate = number(reader, row, BYTE_RATE) / SECOND;

	/* The rate is by either clock. */
	note_bytes(&subject, rate * value_of(reader, row, "cpu_time"));
	note_bytes(&subject, rate * value_of(reader, row, "real_time"));
	return subject;
}

static struct rows *rows_of(struct reader *reader, struct json_object *row)
{
	return state_of(reader,
			keep_formatted(reader->comparison, "google\n%u\n%s", reader->nr_runs,
				       name_of(reader, row)),
			sizeof(struct rows));
}

static void read_repetition(struct reader *reader, struct json_object *row)
{
	struct subject subject = subject_of(reader, row);
	const char **keys = keys_of(row);

	rows_of(reader, row)->repetitions++;
	for (const char **key = keys; *key; key++)
		if (name_figure(&subject, row, *key))
			put_sample(reader, &subject, value_of(reader, row, *key));
	free(keys);
}

/* A fit of complexity, or a statistic of the user's own, is no measurement. */
static void note_aggregate(struct reader *reader, struct json_object *row)
{
	const char *name = needed_text(reader, row, "aggregate_name");
	struct rows *rows = rows_of(reader, row);

	if (is_same_name(name, "median"))
		rows->median = row;
	else if (is_same_name(name, "stddev"))
		rows->stddev = row;
	else if (!is_same_name(name, "mean"))
		return;
	rows->summed_up = true;
}

static void read_row(struct reader *reader, struct json_object *row)
{
	const char *type = text_of(reader, row, "run_type") ?: "iteration";

	if (!json_object_is_type(row, json_type_object)) {
		fault(reader, "\"benchmarks\" has something that is not an object");
	} else if (is_true(reader, row, "error_occurred")) {
		struct subject subject = benchmark_named(reader, name_of(reader, row));

		put_failure(reader, &subject, text_of(reader, row, "error_message") ?: "");
		rows_of(reader, row)->failed = true;
	} else if (is_true(reader, row, "skipped")) {
		return;
	} else if (is_same_name(type, "aggregate") || has(row, "aggregate_name")) {
		note_aggregate(reader, row);
	} else if (is_same_name(type, "iteration")) {
		read_repetition(reader, row);
	} else {
		fault(reader, "\"run_type\" is \"%.40s\", which is not iteration or aggregate",
		      type);
	}
}

/* For a file that was written with --benchmark_report_aggregates_only. */
static void read_aggregates(struct reader *reader, const struct rows *rows)
{
	struct subject subject = subject_of(reader, rows->median);
	struct figure figure = { .samples = number(reader, rows->median, "repetitions") };
	const char **keys = keys_of(rows->median);

	for (size_t i = 0; keys[i]; i++) {
		const char *key = keys[i];

		if (!name_figure(&subject, rows->median, key))
			continue;
		figure.value = value_of(reader, rows->median, key);
		figure.error =
			MEDIAN_TO_MEAN * value_of(reader, rows->stddev, key) / sqrt(figure.samples);
		if (!isnan(figure.value))
			put(reader, &subject, figure, 0);
	}
	free(keys);
}

static void finish_benchmark(struct reader *reader, struct json_object *row)
{
	struct rows *rows = rows_of(reader, row);
	double wanted = number(reader, row, "repetitions");

	if (rows->done || rows->failed)
		return;
	rows->done = true;
	if (rows->repetitions && (double)rows->repetitions < wanted)
		complain("warning: [%u] %s has only %zu of its %.0f repetitions", reader->side + 1,
			 name_of(reader, row), rows->repetitions, wanted);
	if (rows->repetitions || !rows->summed_up)
		return;
	if (rows->median && rows->stddev)
		read_aggregates(reader, rows);
	else
		fault(reader, "%s has neither repetitions, nor both their median and stddev",
		      name_of(reader, row));
}

static void read_context(struct reader *reader, struct json_object *context)
{
	struct json_object *caches = array_of(reader, context, "caches");
	char text[256] = "";

	pmuuser__append(text, sizeof(text), "%g", number(reader, context, "num_cpus"));
	for (size_t i = 0; i < length(caches); i++)
		pmuuser__append(text, sizeof(text), " %g",
				number(reader, element(caches, i), "size"));
	if (context)
		put_processor(reader, text);
}

void read_google(struct reader *reader, struct json_object *document)
{
	struct json_object *rows = array_of(reader, document, "benchmarks");

	/* Each document has rows of its own. */
	reader->nr_runs++;
	read_context(reader, object_of(reader, document, "context"));
	for (size_t i = 0; !reader->fault[0] && i < length(rows); i++)
		read_row(reader, element(rows, i));
	for (size_t i = 0; !reader->fault[0] && i < length(rows); i++)
		finish_benchmark(reader, element(rows, i));
}

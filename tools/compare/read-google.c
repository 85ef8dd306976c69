// SPDX-License-Identifier: MIT
/* pmuuser compare: reading the JSON of Google Benchmark. */
#include "compare/reader.h"

/* How much wider the median of normal samples strays than their mean. */
#define MEDIAN_TO_MEAN 1.2533

/* The rows of one benchmark that sum up its repetitions. */
struct aggregates {
	struct json_object *mean, *median, *stddev;
	bool has_repetitions; /* which make those needless */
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

	if (!row || !is_time(key))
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
	return is_time(key) || (!is_bookkeeping(key) && is_number(json_object_object_get(row, key)));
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

static struct aggregates *aggregates_of(struct reader *reader, struct json_object *row)
{
	return state_of(reader,
			keep_formatted(reader->comparison, "google\n%s", name_of(reader, row)),
			sizeof(struct aggregates));
}

static void read_repetition(struct reader *reader, struct json_object *row)
{
	struct subject subject = subject_of(reader, row);

	aggregates_of(reader, row)->has_repetitions = true;
	for_each_member(entry, row)
		if (name_figure(&subject, row, lh_entry_k(entry)))
			put_sample(reader, &subject, value_of(reader, row, lh_entry_k(entry)));
}

/* A fit of complexity, or a statistic of the user's own, is no measurement. */
static void note_aggregate(struct reader *reader, struct json_object *row)
{
	const char *name = needed_text(reader, row, "aggregate_name");
	struct aggregates *aggregates = aggregates_of(reader, row);

	if (is_same_name(name, "mean"))
		aggregates->mean = row;
	else if (is_same_name(name, "median"))
		aggregates->median = row;
	else if (is_same_name(name, "stddev"))
		aggregates->stddev = row;
}

static void read_row(struct reader *reader, struct json_object *row)
{
	const char *type = text_of(reader, row, "run_type") ?: "iteration";

	if (is_true(reader, row, "error_occurred")) {
		struct subject subject = benchmark_named(reader, name_of(reader, row));

		put_failure(reader, &subject, text_of(reader, row, "error_message") ?: "");
	} else if (is_true(reader, row, "skipped")) {
		return;
	} else if (is_same_name(type, "aggregate") || has(row, "aggregate_name")) {
		note_aggregate(reader, row);
	} else if (is_same_name(type, "iteration")) {
		read_repetition(reader, row);
	} else {
		fault(reader, "\"run_type\" is \"%.40s\", which is not iteration or aggregate", type);
	}
}

/* For a file that was written with --benchmark_report_aggregates_only. */
static void read_aggregates(struct reader *reader, const struct aggregates *aggregates)
{
	struct json_object *row = aggregates->median ?: aggregates->mean;
	struct subject subject = subject_of(reader, row);
	struct figure figure = { .samples = number(reader, row, "repetitions") };

	for_each_member(entry, row) {
		const char *key = lh_entry_k(entry);

		if (!name_figure(&subject, row, key))
			continue;
		figure.value = value_of(reader, row, key);
		figure.error = (aggregates->median ? MEDIAN_TO_MEAN : 1) *
			       value_of(reader, aggregates->stddev, key) / sqrt(figure.samples);
		if (!isnan(figure.value))
			put(reader, &subject, figure, 0);
	}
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

	read_context(reader, object_of(reader, document, "context"));
	for (size_t i = 0; !reader->fault[0] && i < length(rows); i++)
		read_row(reader, element(rows, i));
	for (size_t i = 0; !reader->fault[0] && i < length(rows); i++) {
		struct aggregates *aggregates = aggregates_of(reader, element(rows, i));

		if (element(rows, i) == (aggregates->median ?: aggregates->mean) &&
		    !aggregates->has_repetitions)
			read_aggregates(reader, aggregates);
	}
	/* They point into the document. */
	for (size_t i = 0; i < length(rows); i++)
		*aggregates_of(reader, element(rows, i)) = (struct aggregates){ 0 };
}

// SPDX-License-Identifier: MIT
/* pmuuser compare: reading the JSON of the harness, and so of asm. */
#include "compare/reader.h"

/* The keys of a sweep's first and second parameter. */
static const char *const parameter_keys[] = { "parameter", "parameter2" };
static const char *const value_keys[] = { "value", "value2" };

struct table {
	struct reader *reader;
	struct subject subject; /* with its command and scope */
	unsigned int axis; /* the parameter that is the size */
	struct json_object *disturbed; /* whose keys are rows, for their metrics */
};

/* Such as " size=64", or empty if the row has no such parameter. */
static const char *setting_of(struct reader *reader, struct json_object *row, unsigned int which)
{
	const char *parameter = text_of(reader, row, parameter_keys[which]);

	if (!parameter)
		return "";
	needed_number(reader, row, value_keys[which]);
	return keep_formatted(reader->comparison, " %s=%ju", parameter,
			      whole_number(reader, row, value_keys[which]));
}

/* The size is the first parameter, unless the amount of work is always the second. */
static unsigned int choose_axis(struct reader *reader, struct json_object *results)
{
	bool second = false;

	for (size_t i = 0; i < length(results); i++) {
		struct json_object *row = element(results, i);

		if (!has(row, "value2") || !has(row, "amount"))
			continue;
		second = number(reader, row, "value2") == number(reader, row, "amount");
		if (!second)
			break;
	}
	return second;
}

static struct subject subject_of(const struct table *table, struct json_object *row)
{
	struct reader *reader = table->reader;
	const char *settings[2] = { setting_of(reader, row, 0), setting_of(reader, row, 1) };
	const char *name = needed_text(reader, row, "name");
	unsigned int axis = *settings[table->axis] ? table->axis : 0;
	struct subject subject = table->subject;

	subject.name = keep_formatted(reader->comparison, "%s%s%s", name, settings[0], settings[1]);
	subject.core_type = needed_text(reader, row, "core_type");
	if (*settings[axis])
		subject.point = (struct point){
			keep_formatted(reader->comparison, "%s%s", name, settings[!axis]),
			text_of(reader, row, parameter_keys[axis]),
			number(reader, row, value_keys[axis]),
			.per = text_of(reader, row, "unit"),
		};
	return subject;
}

static struct figure figure_of(struct reader *reader, struct json_object *row, const char *median,
			       const char *spread)
{
	double samples = number(reader, row, "samples");

	return (struct figure){
		.value = needed_number(reader, row, median),
		.error = median_error(number(reader, row, spread), samples),
		.samples = samples,
		.amount = whole_number(reader, row, "amount"),
		.marks = is_true(reader, row, "disturbed") ? BIT(MARK_DISTURBED) : 0,
	};
}

static const char *row_key(const struct table *table, const struct subject *subject)
{
	return keep_formatted(table->reader->comparison, "%s\n%s", subject->name,
			      subject->core_type);
}

static void read_count(const struct table *table, struct json_object *row)
{
	struct subject subject = subject_of(table, row);
	struct figure figure = figure_of(table->reader, row, "median", "spread");

	subject.event = needed_text(table->reader, row, "event");
	if (figure.marks)
		json_object_object_add(table->disturbed, row_key(table, &subject), NULL);
	put(table->reader, &subject, figure, 0);
}

static void read_metric(const struct table *table, struct json_object *row)
{
	struct subject subject = subject_of(table, row);
	struct figure figure = { number(table->reader, row, "median"), .error = NAN };

	subject.event = needed_text(table->reader, row, "metric");
	subject.custom = subject.point.is_ratio = true;
	if (has(table->disturbed, row_key(table, &subject)))
		figure.marks = BIT(MARK_DISTURBED);
	put(table->reader, &subject, figure, 0);
}

static void read_time(const struct table *table, struct json_object *row)
{
	struct reader *reader = table->reader;
	struct subject subject = subject_of(table, row);
	struct figure time = figure_of(reader, row, "median_ns", "spread_ns"), rate = time;
	const char *unit = text_of(reader, row, "unit");

	subject.event = WALL_TIME;
	put(reader, &subject, time, 0);
	rate.value = number(reader, row, "per_second");
	if (!unit || isnan(rate.value))
		return;
	rate.error = rate.value * time.error / time.value;
	rate.amount = 0;
	subject.event = keep_formatted(reader->comparison, "%ss_per_second", unit);
	put(reader, &subject, rate, 0);
}

static void read_rows(const struct table *table, struct json_object *rows,
		      void (*read_row)(const struct table *table, struct json_object *row))
{
	for (size_t i = 0; !table->reader->fault[0] && i < length(rows); i++)
		read_row(table, element(rows, i));
}

void read_harness(struct reader *reader, struct json_object *document)
{
	struct json_object *results = array_of(reader, document, "results");
	struct table table = { reader, .axis = choose_axis(reader, results),
			       .disturbed = must(json_object_new_object()) };
	/* asm's instructions are known by their numbers, since it may have had no disassembler. */
	const char *init = words_of(reader, document, "init", " ");

	table.subject.command = words_of(reader, document, "snippet", " ");
	table.subject.scope =
		keep_formatted(reader->comparison, "%s%s", *init ? "after " : "", init);
	read_rows(&table, results, read_count);
	read_rows(&table, array_of(reader, document, "metrics"), read_metric);
	read_rows(&table, array_of(reader, document, "times"), read_time);
	json_object_put(table.disturbed);
}

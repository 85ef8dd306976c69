// SPDX-License-Identifier: MIT
/*
 * pmuuser compare: reading what "go test -bench" prints, with or without -json.
 *
 * A result is a name, a number of iterations, and then values with their units:
 *
 *	BenchmarkCopy/size=64-8    1000    77.72 ns/op    823.51 MB/s
 *
 * The name is printed before the benchmark runs, so anything that it prints comes after the name,
 * and the rest of the result is then on a later line.
 */
#include <stdlib.h>

#include "compare/reader.h"

#define PREFIX "Benchmark"
#define FAILURE "--- FAIL: "
#define SPACES " \t"

struct result {
	const char *package;
	const char *name;
	char *values; /* the text after the iterations, or NULL if it failed */
	const char *why; /* it failed */
};

struct listing {
	struct reader *reader;
	struct result *results;
	size_t count;
	size_t line;
	const char *package;
	const char *cpu;
	const char *waiting; /* the name whose result has not come yet, or NULL */
	bool started; /* it has printed something, so it is no mere heading of "go test -v" */
};

/* As for Go, "Benchmarking" is not one. Nor is hyperfine's "Benchmark 1:". */
static bool is_name(const char *text)
{
	const char *rest = text + strlen(PREFIX);

	if (strncmp(text, PREFIX, strlen(PREFIX)) != 0)
		return false;
	return !strchr(BLANKS ":", *rest) && !(*rest >= 'a' && *rest <= 'z');
}

/* The benchmark that @line says has failed, or NULL. */
static char *failure_in(const char *line)
{
	char *mark = strstr(line, FAILURE);

	return mark && is_name(mark + strlen(FAILURE)) ? mark + strlen(FAILURE) : NULL;
}

bool is_go_text(const char *text)
{
	if (!strstr(text, "/op") && !strstr(text, FAILURE PREFIX) && !strstr(text, "goos: "))
		return false;
	for (const char *at = text; *(at += strspn(at, BLANKS)); at += strcspn(at, "\r\n"))
		if (is_name(at) || (pmuuser__after(at, FAILURE) && is_name(at + strlen(FAILURE))))
			return true;
	return false;
}

/* Returns the next word's length, and moves *@at to it. */
static size_t find_word(char **at)
{
	*at += strspn(*at, SPACES);
	return strcspn(*at, SPACES);
}

static char *cut_word(char **at)
{
	size_t size = find_word(at);
	char *word = *at;

	*at += size + !!word[size];
	word[size] = '\0';
	return word;
}

/* A metric of the benchmark's own may be "NaN" or "+Inf". */
static bool is_value(const char *word, size_t size)
{
	char *end;

	(void)strtod(word, &end);
	return size && end == word + size;
}

/* What follows the iterations, if @at is a whole result without its name; or else NULL. */
static char *values_in(char *at)
{
	size_t size = find_word(&at), words = 0;
	char *values = at + size;

	if (!size || strspn(at, "0123456789") != size)
		return NULL;
	for (at = values; (size = find_word(&at)); at += size)
		if (words++ % 2 ? strchr("0123456789", *at) && is_value(at, size) :
				  !is_value(at, size))
			return NULL;
	return words && words % 2 == 0 ? values : NULL;
}

static void add_result(struct listing *listing, const char *name, char *values, const char *why)
{
	listing->results = grow(listing->results, listing->count, sizeof(struct result));
	listing->results[listing->count++] = (struct result){ listing->package, name, values, why };
	listing->waiting = NULL;
}

static void stop_waiting(struct listing *listing)
{
	if (listing->waiting && listing->started)
		add_result(listing, listing->waiting, NULL, "it gave no result");
	listing->waiting = NULL;
}

static void read_line(struct listing *listing, char *line)
{
	bool named = is_name(line);
	char *failure, *values;

	if (named) {
		stop_waiting(listing);
		listing->waiting = cut_word(&line);
		listing->started = find_word(&line) && !pmuuser__after(line, "--- SKIP");
	}
	failure = failure_in(line);
	values = listing->waiting ? values_in(line) : NULL;
	if (failure) {
		add_result(listing, cut_word(&failure), NULL, "");
	} else if (values && (named || strstr(values, "/op"))) {
		add_result(listing, listing->waiting, values, NULL);
	} else if (strstr(line, "ns/op") && !strstr(line, ".go:")) {
		fault(listing->reader, "line %zu has a time, but is no result: '%.80s'",
		      listing->line, line);
	} else if (pmuuser__after(line, "--- SKIP")) {
		listing->waiting = NULL;
	} else if (pmuuser__after(line, "panic: ")) {
		listing->started = true;
	} else if (pmuuser__after(line, "pkg: ")) {
		stop_waiting(listing);
		listing->package = trim(line + strlen("pkg: "));
	} else if (pmuuser__after(line, "cpu: ")) {
		listing->cpu = trim(line + strlen("cpu: "));
	}
}

/* Such as "-8", for GOMAXPROCS; or empty. */
static const char *suffix_of(const char *name)
{
	const char *dash = strrchr(name, '-');

	return dash && dash[1] && !dash[1 + strspn(dash + 1, "0123456789")] ? dash : "";
}

/* One that all the results have says only how many CPUs the machine had. */
static const char *common_suffix(const struct listing *listing)
{
	const char *common = NULL;

	for (size_t i = 0; i < listing->count; i++) {
		const char *suffix = suffix_of(listing->results[i].name);

		if (!listing->results[i].values)
			continue;
		if (common && strcmp(common, suffix) != 0)
			return "";
		common = suffix;
	}
	return common ?: listing->count ? suffix_of(listing->results[0].name) : "";
}

/* Name the figure whose unit is @unit, and bring *@value into one of ours. */
static void name_figure(struct reader *reader, struct subject *subject, const char *unit,
			double *value)
{
	size_t size = strlen(unit);
	bool per_call = size > 3 && !strcmp(unit + size - 3, "/op");

	subject->event = keep_formatted(reader->comparison, "%.*s", (int)size - 3 * per_call, unit);
	subject->custom = !per_call;
	subject->unit = "";
	if (!strcmp(unit, "MB/s")) {
		subject->event = BYTE_RATE;
		subject->unit = to_base_unit(unit, value);
	} else if (!strcmp(unit, "B/op")) {
		subject->event = ALLOCATED;
		subject->unit = UNIT_BYTES;
	} else if (!strcmp(unit, "ns/op") || !strcmp(unit, "sec/op")) {
		subject->unit = to_base_unit(subject->event, value);
		subject->event = WALL_TIME;
	}
}

/* The value that has @unit among @values, or NAN. */
static double value_in(char *values, const char *unit)
{
	double value = NAN;

	for (size_t size; (size = find_word(&values)); values += size) {
		if (size == strlen(unit) && !strncmp(values, unit, size))
			return value;
		value = strtod(values, NULL);
	}
	return NAN;
}

static void put_result(struct reader *reader, const struct result *result, const char *suffix)
{
	size_t cut = strcmp(suffix_of(result->name), suffix) ? 0 : strlen(suffix);
	struct subject subject = benchmark_named(
		reader, keep_formatted(reader->comparison, "%.*s",
				       (int)(strlen(result->name) - cut), result->name));
	char *at = result->values;

	subject.scope = result->package;
	if (!at) {
		put_failure(reader, &subject, result->why);
		return;
	}
	note_bytes(&subject, value_in(at, "ns/op") * value_in(at, "MB/s") / 1e3);
	while (find_word(&at)) {
		double value = strtod(cut_word(&at), NULL);

		name_figure(reader, &subject, cut_word(&at), &value);
		put_sample(reader, &subject, value);
	}
}

void read_go_text(struct reader *reader, char *text)
{
	struct listing listing = { reader, .cpu = "" };
	const char *suffix;

	for (char *line = text; *line && !reader->fault[0]; line = text) {
		char *end = line + strcspn(line, "\r\n");

		text = end + !!*end + (end[0] == '\r' && end[1] == '\n');
		*end = '\0';
		listing.line++;
		line = (char *)pmuuser__after(line, BYTE_ORDER_MARK) ?: line;
		read_line(&listing, line + strspn(line, SPACES));
	}
	stop_waiting(&listing);
	suffix = common_suffix(&listing);
	put_processor(reader, keep_formatted(reader->comparison, "%s%s", listing.cpu, suffix));
	for (size_t i = 0; !reader->fault[0] && i < listing.count; i++)
		put_result(reader, &listing.results[i], suffix);
	free(listing.results);
}

/* An event may have a part of a line. */
void read_go_event(struct reader *reader, struct json_object *event)
{
	if (!reader->go_output)
		reader->go_output = must(open_memstream(&reader->go_text, &reader->go_size));
	fputs(text_of(reader, event, "Output") ?: "", reader->go_output);
}

void end_go_events(struct reader *reader)
{
	if (!reader->go_output)
		return;
	fclose(reader->go_output);
	read_go_text(reader, must(reader->go_text));
	free(reader->go_text);
	reader->go_output = NULL;
}

// SPDX-License-Identifier: MIT
/* pmuuser compare: reading the JSON of stat, of zones and of the harness. */
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include <json-c/json.h>

#include "common/cli.h"
#include "compare/comparison.h"

#define MAX_MB 64
#define MAX_BYTES (MAX_MB << 20)
/* Of normal samples, a median's standard error is this much of their spread, over root n. */
#define MEDIAN_ERROR 0.929

/* @object may be NULL. */
#define for_each_member(entry, object)                                  \
	for (struct lh_entry * (entry) = first_member(object); (entry); \
	     (entry) = lh_entry_next(entry))

struct loader {
	struct comparison *comparison;
	const char *path;
	unsigned int side;
	struct subject subject; /* with the command and scope of the last document */
	unsigned int run; /* of stat, counted from 1 */
	const char *first_part; /* the thread or CPU of that run's first report, or empty */
	double time; /* when the last report's interval ended, or NAN */
	bool foreign; /* something that we always write is missing */
};

static bool ends_in_json(const char *path)
{
	const char *suffix = strrchr(path, '.');

	return suffix && !strcasecmp(suffix, ".json");
}

bool is_saved(const char *operand)
{
	struct stat file;

	if (!strcmp(operand, "-"))
		return true;
	if (stat(operand, &file))
		return ends_in_json(operand) && !strpbrk(operand, " \t");
	return ends_in_json(operand) || S_ISFIFO(file.st_mode) ||
	       (S_ISREG(file.st_mode) && !(file.st_mode & 0111));
}

static struct json_object *member(struct json_object *object, const char *key, enum json_type type)
{
	struct json_object *value = json_object_object_get(object, key);

	return json_object_is_type(value, type) ? value : NULL;
}

static struct lh_entry *first_member(struct json_object *object)
{
	return object ? lh_table_head(json_object_get_object(object)) : NULL;
}

static double number(struct json_object *object, const char *key)
{
	struct json_object *value = member(object, key, json_type_int) ?:
					    member(object, key, json_type_double);

	return value && isfinite(json_object_get_double(value)) ? json_object_get_double(value) :
								  NAN;
}

static double needed_number(struct loader *loader, struct json_object *object, const char *key)
{
	loader->foreign |= !(number(object, key) >= 0);
	return number(object, key);
}

static const char *needed_text(struct loader *loader, struct json_object *object, const char *key)
{
	const char *text = json_object_get_string(member(object, key, json_type_string));

	loader->foreign |= !text;
	return text ?: "";
}

static struct json_object *element(struct json_object *array, size_t i)
{
	return json_object_array_get_idx(array, i);
}

static size_t length(struct json_object *array)
{
	return array ? json_object_array_length(array) : 0;
}

static bool is_true(struct json_object *object, const char *key)
{
	return json_object_get_boolean(member(object, key, json_type_boolean));
}

static uint64_t whole_number(struct json_object *object, const char *key)
{
	return json_object_get_uint64(member(object, key, json_type_int));
}

static __printf(2, 3) const char *keep_formatted(struct loader *loader, const char *format, ...)
{
	const char *kept;
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	kept = keep_text(loader->comparison, must(text));
	free(text);
	return kept;
}

/* The array under @key, as the words of a command. Each is cut at any of @ends. */
static const char *words_of(struct loader *loader, struct json_object *document, const char *key,
			    const char *ends)
{
	struct json_object *array = member(document, key, json_type_array);
	char **words = must(calloc(length(array) + 1, sizeof(*words)));
	const char *kept;

	for (size_t i = 0; i < length(array); i++) {
		const char *word = json_object_get_string(element(array, i)) ?: "";

		words[i] = must(strndup(word, strcspn(word, ends)));
	}
	kept = keep_command(loader->comparison, (const char *const *)words);
	for (size_t i = 0; words[i]; i++)
		free(words[i]);
	free(words);
	return kept;
}

/* @key is "event" or "metric". A metric has the mark of its row, which @disturbed keeps. */
static void load_results(struct loader *loader, struct json_object *results, const char *key,
			 struct json_object *disturbed)
{
	for (size_t i = 0; !loader->foreign && i < length(results); i++) {
		struct json_object *result = element(results, i),
				   *parameter = member(result, "parameter", json_type_string);
		bool is_event = key[0] == 'e';
		struct figure figure = { is_event ? needed_number(loader, result, "median") :
						    number(result, "median"),
					 .samples = number(result, "samples"),
					 .amount = is_event ? whole_number(result, "amount") : 0 };
		struct subject subject = loader->subject;
		const char *row;

		subject.name = needed_text(loader, result, "name");
		subject.core_type = needed_text(loader, result, "core_type");
		subject.event = needed_text(loader, result, key);
		if (parameter)
			subject.name = keep_formatted(loader, "%s %s=%" PRIu64, subject.name,
						      json_object_get_string(parameter),
						      whole_number(result, "value"));
		figure.error = MEDIAN_ERROR * number(result, "spread") / sqrt(figure.samples);
		row = keep_formatted(loader, "%s\n%s", subject.name, subject.core_type);
		if (is_true(result, "disturbed"))
			json_object_object_add(disturbed, row, NULL);
		if (is_event ? is_true(result, "disturbed") :
			       json_object_object_get_ex(disturbed, row, NULL))
			figure.marks = BIT(MARK_DISTURBED);
		match_put(loader->comparison, loader->side, subject, figure, 0);
	}
}

static void load_harness(struct loader *loader, struct json_object *document,
			 struct json_object *results)
{
	struct json_object *disturbed = must(json_object_new_object());
	const char *init = words_of(loader, document, "init", " ");

	/* asm's instructions are known by their numbers, since it may have had no disassembler. */
	loader->subject = (struct subject){
		.command = words_of(loader, document, "snippet", " "),
		.scope = keep_formatted(loader, "%s%s", *init ? "after " : "", init),
	};
	load_results(loader, results, "event", disturbed);
	load_results(loader, member(document, "metrics", json_type_array), "metric", disturbed);
	json_object_put(disturbed);
}

/* A figure of stat's, in all and by its @shares. */
static void load_split(struct loader *loader, struct subject subject, struct figure all,
		       struct json_object *shares, struct json_object *errors)
{
	match_put(loader->comparison, loader->side, subject, all, loader->run);
	loader->foreign |= shares && json_object_object_length(shares) > PMUUSER_MAX_CORE_TYPES;
	if (!shares || loader->foreign)
		return;
	for_each_member(entry, shares) {
		struct figure share = all;

		subject.core_type = lh_entry_k(entry);
		subject.share = true;
		share.value = number(shares, subject.core_type);
		share.error = share.value * number(errors, subject.core_type) / 100;
		match_put(loader->comparison, loader->side, subject, share, loader->run);
	}
}

/* A figure of @report's, which is an estimate if @object has the member @estimate. */
static struct figure figure_of(struct json_object *report, double value, struct json_object *object,
			       const char *estimate)
{
	struct figure figure = { value, NAN, .samples = number(report, "runs") };

	if (!isnan(number(object, estimate)))
		figure.marks |= BIT(MARK_ESTIMATED);
	if (object && member(report, "uncounted", json_type_array))
		figure.marks |= BIT(MARK_PARTIAL);
	return figure;
}

/* Whether element @i of @array has the @name of an earlier one. It must not be added to that. */
static bool is_repeated(struct loader *loader, struct json_object *array, size_t i,
			const char *name)
{
	while (i--)
		if (is_same_event(needed_text(loader, element(array, i), "name"), name))
			return true;
	return false;
}

static void load_events(struct loader *loader, struct subject subject, struct json_object *report)
{
	struct json_object *events = member(report, "events", json_type_array);

	loader->foreign |= length(events) > PMUUSER_MAX_EVENTS;
	for (size_t i = 0; !loader->foreign && i < length(events); i++) {
		struct json_object *event = element(events, i);
		struct figure figure = figure_of(report, needed_number(loader, event, "count"),
						 event, "estimated_from_percent");

		figure.error = figure.value * number(event, "error_percent") / 100;
		subject.event = needed_text(loader, event, "name");
		if (!is_repeated(loader, events, i, subject.event))
			load_split(loader, subject, figure,
				   member(event, "core_types", json_type_object),
				   member(event, "core_types_error_percent", json_type_object));
	}
}

static void load_metrics(struct loader *loader, struct subject subject, struct json_object *report)
{
	struct json_object *metrics = member(report, "metrics", json_type_array);
	struct json_object *ipc_shares = member(report, "ipc_core_types", json_type_object);

	loader->foreign |= length(metrics) > PMUUSER_MAX_METRICS;
	for (size_t i = 0; !loader->foreign && i < length(metrics); i++) {
		struct json_object *metric = element(metrics, i);

		subject.event = needed_text(loader, metric, "name");
		if (!is_repeated(loader, metrics, i, subject.event))
			load_split(loader, subject,
				   figure_of(report, number(metric, "value"), metric,
					     "estimated_from_percent"),
				   member(metric, "core_types", json_type_object), NULL);
	}
	subject.event = "ipc";
	if (!loader->foreign && ipc_shares && !is_repeated(loader, metrics, length(metrics), "ipc"))
		load_split(loader, subject,
			   figure_of(report, number(report, "ipc"), report,
				     "ipc_estimated_from_percent"),
			   ipc_shares, NULL);
}

/* What a report counted, if that is not its command. */
static const char *scope_of(struct loader *loader, struct json_object *report)
{
	const char *cgroup = json_object_get_string(member(report, "cgroup", json_type_string));
	const char *pids = words_of(loader, report, "pids", "");
	const char *cpus = words_of(loader, report, "cpus", "");

	if (cgroup)
		return keep_formatted(loader, "cgroup %s on CPUs %s", cgroup, cpus);
	return keep_formatted(loader, "%s%s%s",
			      *pids ? "process " :
			      *cpus ? "CPUs " :
				      "",
			      pids, cpus);
}

/* A run's reports go through its threads or CPUs in one order, once for each interval. */
static void follow_run(struct loader *loader, struct json_object *report, const char *part)
{
	struct subject subject = { words_of(loader, report, "command", ""),
				   scope_of(loader, report),
				   "",
				   ALL_TYPES,
				   "elapsed_ns",
				   false };
	double time = number(report, "time_ns");
	/* The first interval is as long as the time since the start. */
	bool from_start = !(time > number(report, "elapsed_ns"));

	if (subject.command != loader->subject.command || subject.scope != loader->subject.scope ||
	    !*part != !*loader->first_part || isnan(time) != isnan(loader->time) ||
	    time < loader->time || (from_start && part == loader->first_part)) {
		loader->run++;
		loader->first_part = part;
	}
	loader->subject = subject;
	loader->time = time;
}

/* A run's intervals are added up, as are its threads or CPUs in a total. Ratios cannot be. */
static void load_report(struct loader *loader, struct json_object *report)
{
	const char *thread = json_object_get_string(member(report, "thread", json_type_string));
	const char *cpu = json_object_get_string(member(report, "cpu", json_type_string));
	const char *part = keep_text(loader->comparison, thread ?: cpu);
	struct subject subject;

	needed_number(loader, report, "runs");
	follow_run(loader, report, part);
	subject = loader->subject;
	if (part == loader->first_part)
		load_split(loader, subject,
			   figure_of(report, number(report, "elapsed_ns"), NULL, ""), NULL, NULL);
	load_events(loader, subject, report);

	/* A thread has another number each time, so those of one name go together. */
	if (thread)
		subject.name = keep_formatted(
			loader, "thread %.*s",
			(int)((strrchr(thread, '-') ?: strchr(thread, '\0')) - thread), thread);
	else if (cpu)
		subject.name = keep_formatted(loader, "CPU %s", cpu);
	if (thread || cpu)
		load_events(loader, subject, report);
	if (!thread && isnan(loader->time))
		load_metrics(loader, subject, report);
}

/* Each event is a call's mean, so that a zone that is called more often is no dearer. */
static void load_zone_part(struct loader *loader, struct subject subject, struct json_object *part,
			   unsigned int marks)
{
	struct json_object *events = member(part, "events", json_type_object);
	struct json_object *metrics = member(part, "metrics", json_type_object);
	double calls = needed_number(loader, part, "calls");
	struct figure figure = { calls, NAN, .marks = marks };

	subject.event = "calls";
	match_put(loader->comparison, loader->side, subject, figure, 0);
	for_each_member(entry, events) {
		subject.event = lh_entry_k(entry);
		figure.value = needed_number(loader, lh_entry_v(entry), "total") / calls;
		match_put(loader->comparison, loader->side, subject, figure, 0);
	}
	for_each_member(entry, metrics) {
		subject.event = lh_entry_k(entry);
		figure.value = number(metrics, subject.event);
		match_put(loader->comparison, loader->side, subject, figure, 0);
	}
}

/* Threads are left out, since they have other numbers each time. */
static void load_zones(struct loader *loader, struct json_object *zones)
{
	for (size_t i = 0; !loader->foreign && i < length(zones); i++) {
		struct json_object *zone = element(zones, i);
		struct json_object *types = member(zone, "core_types", json_type_object);
		struct subject subject = { .name = needed_text(loader, zone, "path"),
					   .core_type = ALL_TYPES };
		unsigned int marks = whole_number(zone, "uncounted") ? BIT(MARK_PARTIAL) : 0;

		/* One that the program ends inside has nothing to compare. */
		if (number(zone, "calls") == 0)
			continue;
		load_zone_part(loader, subject, zone, marks);
		subject.share = true;
		for_each_member(entry, types) {
			subject.core_type = lh_entry_k(entry);
			if (json_object_object_length(types) > 1)
				load_zone_part(loader, subject, lh_entry_v(entry), marks);
		}
	}
}

static int foreign(const struct loader *loader)
{
	return complain("'%s' is not the JSON of 'pmuuser stat', 'pmuuser zones' or the harness%s",
			loader->path, ends_in_json(loader->path) ? "" : ", nor an executable file");
}

static int load_document(struct loader *loader, struct json_object *document)
{
	struct json_object **origin = &loader->comparison->sides[loader->side].origin;
	struct json_object *results = member(document, "results", json_type_array);
	struct json_object *events = member(document, "events", json_type_array);
	struct json_object *zones = member(document, "zones", json_type_array);

	if (!results && !events && !zones)
		return foreign(loader);
	if (number(document, "version") > RESULTS_VERSION)
		return complain("'%s' is of version %.0f, and this pmuuser reads up to %d",
				loader->path, number(document, "version"), RESULTS_VERSION);
	*origin = *origin ?: json_object_get(document);
	if (zones)
		load_zones(loader, zones);
	else if (results)
		load_harness(loader, document, results);
	else
		load_report(loader, document);
	return loader->foreign ? foreign(loader) : 0;
}

/* stat writes a document for each report. */
static int load_text(struct loader *loader, struct json_tokener *tokener, char *text,
		     const char *end)
{
	char *at = text + (pmuuser__after(text, "\ufeff") ? strlen("\ufeff") : 0);

	at += strspn(at, " \t\r\n");
	if (at == end)
		return complain("'%s' is empty", loader->path);
	for (; at < end; at += strspn(at, " \t\r\n")) {
		struct json_object *document;
		enum json_tokener_error error;
		int ret;

		if (*at != '{' || is_too_dense(at))
			return foreign(loader);
		document = json_tokener_parse_ex(tokener, at, (int)(end - at));
		error = json_tokener_get_error(tokener);
		at += json_tokener_get_parse_end(tokener);
		if (error == json_tokener_continue)
			return complain("'%s' is truncated: its JSON does not end", loader->path);
		if (!document)
			return complain("'%s' is not valid JSON: %s at byte %td", loader->path,
					json_tokener_error_desc(error), at - text);
		ret = load_document(loader, document);
		json_object_put(document);
		if (ret)
			return ret;
	}
	return 0;
}

int load_saved(struct comparison *comparison, unsigned int side)
{
	struct loader loader = { comparison, comparison->sides[side].label, side,
				 .first_part = "" };
	struct json_tokener *tokener = must(json_tokener_new());
	char *text = must(malloc(MAX_BYTES + 2));
	FILE *file = fopen(strcmp(loader.path, "-") ? loader.path : "/dev/stdin", "re");
	size_t size = MAX_BYTES + 1;
	struct stat status;
	int ret;

	if (file && (fstat(fileno(file), &status) || status.st_size <= MAX_BYTES))
		size = fread(text, 1, size, file);
	if (!file || ferror(file)) {
		ret = complain("cannot read '%s': %m", loader.path);
	} else if (size > MAX_BYTES) {
		ret = complain("'%s' is too large: the limit is %d MB", loader.path, MAX_MB);
	} else {
		text[size] = '\0';
		ret = load_text(&loader, tokener, text, text + size);
	}
	if (file)
		fclose(file);
	json_tokener_free(tokener);
	free(text);
	return ret;
}

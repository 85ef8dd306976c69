// SPDX-License-Identifier: MIT
/* pmuuser compare: reading the JSON of stat and of the harness. */
#include <inttypes.h>
#include <math.h>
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

struct loader {
	struct comparison *comparison;
	const char *path;
	unsigned int side;
	unsigned int reports; /* of stat, so far */
	double time; /* when the last line's interval ended, or NAN */
	bool by_thread; /* the last line was one thread's */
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

/* @key is "event" or "metric". */
static void load_results(struct loader *loader, struct json_object *results, const char *key)
{
	for (size_t i = 0; !loader->foreign && i < length(results); i++) {
		struct json_object *result = element(results, i),
				   *parameter = member(result, "parameter", json_type_string);
		struct figure figure = { key[0] == 'e' ? needed_number(loader, result, "median") :
							 number(result, "median"),
					 .samples = number(result, "samples") };
		struct subject subject = { needed_text(loader, result, "name"),
					   needed_text(loader, result, "core_type"),
					   needed_text(loader, result, key), false };
		char *name = NULL;

		figure.amount = key[0] == 'e' ? number(result, "amount") : 0;
		figure.error = MEDIAN_ERROR * number(result, "spread") / sqrt(figure.samples);
		if (parameter &&
		    asprintf(&name, "%s %s=%" PRIu64, subject.name,
			     json_object_get_string(parameter),
			     json_object_get_uint64(member(result, "value", json_type_int))) >= 0)
			subject.name = name;
		comparison_put(loader->comparison, loader->side, subject, figure, false);
		if (subject.name == name)
			free(name);
	}
}

/* A figure of stat's, in all and by its @shares. */
static void load_split(struct loader *loader, struct subject subject, struct figure all,
		       struct json_object *shares, struct json_object *errors, bool add)
{
	comparison_put(loader->comparison, loader->side, subject, all, add);
	if (!shares)
		return;
	for (struct lh_entry *entry = lh_table_head(json_object_get_object(shares)); entry;
	     entry = lh_entry_next(entry)) {
		struct figure share = { number(shares, lh_entry_k(entry)), .samples = all.samples };

		subject.core_type = lh_entry_k(entry);
		subject.share = true;
		share.error = share.value * number(errors, subject.core_type) / 100;
		comparison_put(loader->comparison, loader->side, subject, share, add);
	}
}

/* The lines of one run's intervals or threads are added up. Ratios cannot be. */
static void load_report(struct loader *loader, struct json_object *report,
			struct json_object *events)
{
	struct json_object *metrics = member(report, "metrics", json_type_array);
	bool by_thread = member(report, "thread", json_type_string), has_ipc = false;
	double time = number(report, "time_ns"), runs = needed_number(loader, report, "runs");
	bool add = isnan(time) ? by_thread && loader->by_thread : time >= loader->time;
	char name[32] = "";
	struct subject subject = { name, ALL_TYPES, "elapsed_ns", false };

	loader->reports += !add;
	loader->time = time;
	loader->by_thread = by_thread;
	if (loader->reports > 1)
		(void)snprintf(name, sizeof(name), "report %u", loader->reports);
	if (!by_thread)
		load_split(loader, subject,
			   (struct figure){ number(report, "elapsed_ns"), NAN, runs, 0 }, NULL,
			   NULL, add);
	for (size_t i = 0; !loader->foreign && i < length(events); i++) {
		struct json_object *event = element(events, i);
		double count = needed_number(loader, event, "count");

		subject.event = needed_text(loader, event, "name");
		load_split(loader, subject,
			   (struct figure){ count, count * number(event, "error_percent") / 100,
					    runs, 0 },
			   member(event, "core_types", json_type_object),
			   member(event, "core_types_error_percent", json_type_object), add);
	}
	if (by_thread || !isnan(time))
		return;
	for (size_t i = 0; !loader->foreign && i < length(metrics); i++) {
		subject.event = needed_text(loader, element(metrics, i), "name");
		has_ipc |= !strcmp(subject.event, "ipc");
		load_split(loader, subject,
			   (struct figure){ number(element(metrics, i), "value"), NAN, runs, 0 },
			   member(element(metrics, i), "core_types", json_type_object), NULL,
			   false);
	}
	subject.event = "ipc";
	if (!has_ipc && member(report, "ipc_core_types", json_type_object))
		load_split(loader, subject, (struct figure){ number(report, "ipc"), NAN, runs, 0 },
			   member(report, "ipc_core_types", json_type_object), NULL, false);
}

static int foreign(const struct loader *loader)
{
	return complain("'%s' is not the JSON of 'pmuuser stat' or of the harness%s", loader->path,
			ends_in_json(loader->path) ? "" : ", nor an executable file");
}

static int load_document(struct loader *loader, struct json_object *document)
{
	struct json_object **origin = &loader->comparison->sides[loader->side].origin;
	struct json_object *results = member(document, "results", json_type_array);
	struct json_object *events = member(document, "events", json_type_array);

	if (!results && !events)
		return foreign(loader);
	if (number(document, "version") > RESULTS_VERSION)
		return complain("'%s' is of version %.0f, and this pmuuser reads up to %d",
				loader->path, number(document, "version"), RESULTS_VERSION);
	*origin = *origin ?: json_object_get(document);
	if (results) {
		load_results(loader, results, "event");
		load_results(loader, member(document, "metrics", json_type_array), "metric");
	} else {
		load_report(loader, document, events);
	}
	return loader->foreign ? foreign(loader) : 0;
}

/* stat writes a document for each report. */
static int load_text(struct loader *loader, struct json_tokener *tokener, const char *text,
		     const char *end)
{
	const char *at = pmuuser__after(text, "\ufeff") ?: text;

	at += strspn(at, " \t\r\n");
	if (at == end)
		return complain("'%s' is empty", loader->path);
	for (; at < end; at += strspn(at, " \t\r\n")) {
		struct json_object *document;
		enum json_tokener_error error;
		int ret;

		if (*at != '{')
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
	struct loader loader = { comparison, comparison->sides[side].label, side, .time = NAN };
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

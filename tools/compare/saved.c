// SPDX-License-Identifier: MIT
/* pmuuser compare: reading a file, and handing it to the reader of its format. */
#include <iconv.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "compare/reader.h"
#include "compare/saved.h"

#define MAX_MB 512
#define MAX_BYTES ((size_t)MAX_MB << 20)

/* A document is of the first format whose keys it has. */
static const struct format {
	const char *key;
	const char *row_key; /* of the first element under @key, or NULL */
	const char *writer;
	bool ours;
	void (*read)(struct reader *reader, struct json_object *document);
} formats[] = {
	{ "baseline", NULL, "pmuuser compare", true, read_baseline },
	{ "zones", NULL, "pmuuser zones", true, read_zones },
	{ "results", "command", "hyperfine", false, read_hyperfine },
	{ "results", "times", "hyperfine", false, read_hyperfine },
	{ "results", "core_type", "the harness", true, read_harness },
	{ "results", "spread", "the harness", true, read_harness },
	{ "times", "core_type", "the harness", true, read_harness },
	{ "events", "count", "pmuuser stat", true, read_stat },
	{ "elapsed_ns", NULL, "pmuuser stat", true, read_stat },
	{ "benchmarks", "stats", "pytest-benchmark", false, read_pytest },
	{ "benchmarks", "name", "Google Benchmark", false, read_google },
	{ "counter-value", NULL, "perf stat", false, read_perf },
	{ "metric-value", NULL, "perf stat", false, read_perf },
	{ "pcnt-running", NULL, "perf stat", false, read_perf },
	{ "Action", NULL, "go test", false, read_go_event },
};

/* A file of JSON, which may have many documents. */
struct source {
	struct reader *reader;
	struct json_tokener *tokener;
	char *text, *at, *end;
	const struct format *format; /* of the last document, or NULL */
	bool from_perf; /* which writes to stderr, among the lines of the command */
};

static const struct format *format_of(struct json_object *document)
{
	for (const struct format *format = formats; format < formats + ARRAY_SIZE(formats);
	     format++) {
		struct json_object *rows = json_object_object_get(document, format->key);

		if (format->row_key ? json_object_is_type(rows, json_type_array) &&
					      has(element(rows, 0), format->row_key) :
				      has(document, format->key))
			return format;
	}
	return NULL;
}

static bool is_empty_array(struct json_object *document, const char *key)
{
	struct json_object *rows = json_object_object_get(document, key);

	return json_object_is_type(rows, json_type_array) && !length(rows);
}

static size_t line_of(const struct source *source, const char *place)
{
	size_t line = 1;

	for (const char *at = source->text; at < place; at++)
		line += *at == '\n';
	return line;
}

static int refuse_fault(const struct reader *reader, const char *writer)
{
	return complain("'%s' is not as %s writes it: %s", reader->path, writer, reader->fault);
}

static int load_document(struct source *source, struct json_object *document)
{
	struct reader *reader = source->reader;
	struct side *side = &reader->comparison->sides[reader->side];
	const struct format *format = format_of(document);
	double version = json_object_get_double(json_object_object_get(document, "version"));

	if ((format ? format->ours : has(document, "results")) && version > RESULTS_VERSION)
		return complain("'%s' is of version %.0f, and this pmuuser reads up to %d",
				reader->path, version, RESULTS_VERSION);
	/* Other documents in the file may have results. */
	if (!format &&
	    (is_empty_array(document, "results") || is_empty_array(document, "benchmarks")))
		return 0;
	if (!format)
		return refuse_document(reader->path, document);
	source->format = format;
	if (format->ours)
		side->origin = side->origin ?: json_object_get(document);
	else
		side->tool = keep_text(reader->comparison, format->writer);
	format->read(reader, document);
	return reader->fault[0] ? refuse_fault(reader, format->writer) : 0;
}

/* "jq --slurp" puts the documents in an array. */
static int load_documents(struct source *source, struct json_object *documents)
{
	int ret = 0;

	if (!json_object_is_type(documents, json_type_array))
		return load_document(source, documents);
	for (size_t i = 0; !ret && i < length(documents); i++)
		ret = load_document(source, element(documents, i));
	return ret;
}

static int parse_next(struct source *source)
{
	const char *path = source->reader->path, *why = why_not_parse(source->at);
	struct json_object *document;
	enum json_tokener_error error;
	int ret;

	if (why)
		return complain("'%s' is not the JSON of any results: %s", path, why);
	document =
		json_tokener_parse_ex(source->tokener, source->at, (int)(source->end - source->at));
	error = json_tokener_get_error(source->tokener);
	source->at += json_tokener_get_parse_end(source->tokener);
	if (error == json_tokener_continue)
		return complain("'%s' is truncated: its JSON does not end", path);
	if (!document)
		return complain("'%s' is not valid JSON: %s in line %zu%s", path,
				json_tokener_error_desc(error), line_of(source, source->at),
				source->from_perf ? "; was perf run with LC_ALL=C?" : "");
	ret = load_documents(source, document);
	json_object_put(document);
	return ret;
}

static char *skip_blanks(char *at)
{
	at += strspn(at, BLANKS);
	at = (char *)pmuuser__after(at, BYTE_ORDER_MARK) ?: at;
	return at + strspn(at, BLANKS);
}

static bool starts_json(const char *at)
{
	if (*at == '[')
		at += 1 + strspn(at + 1, BLANKS);
	return *at == '{';
}

/* A line of perf's may follow one of the command's that had no end. */
static void skip_other_output(struct source *source)
{
	char *end = source->at + strcspn(source->at, "\r\n");
	char *key = memmem(source->at, end - source->at, "counter-value", strlen("counter-value"));

	if (pmuuser__after(source->at, "# started on")) {
		end_perf(source->reader);
		source->reader->perf_headings = true;
	}
	if (key)
		end = memrchr(source->at, '{', key - source->at);
	source->at = end ?: key;
}

static int load_json(struct source *source)
{
	int ret = 0;

	while (!ret && (source->at = skip_blanks(source->at)) < source->end) {
		if (source->from_perf && !starts_json(source->at))
			skip_other_output(source);
		if (starts_json(source->at))
			ret = parse_next(source);
		else if (!source->from_perf || !strchr("\r\n", *source->at))
			ret = complain("'%s' has something that is not JSON in line %zu",
				       source->reader->path, line_of(source, source->at));
	}
	return ret;
}

static int load_any(struct reader *reader, char *text, size_t size)
{
	struct source source = { reader, .text = text, .at = skip_blanks(text), .end = text + size,
				 .from_perf = strstr(text, "\"counter-value\"") };
	int ret;

	if (source.at == source.end)
		return complain("'%s' is empty", reader->path);
	if (strlen(text) < size)
		return refuse_text(reader->path, source.at, source.end - source.at);
	if (!starts_json(source.at) && is_go_text(source.at)) {
		reader->comparison->sides[reader->side].tool =
			keep_text(reader->comparison, "go test");
		read_go_text(reader, text);
		return reader->fault[0] ? refuse_fault(reader, "go test") : 0;
	}
	if (!starts_json(source.at) && !source.from_perf)
		return refuse_text(reader->path, source.at, source.end - source.at);

	source.tokener = must(json_tokener_new());
	ret = load_json(&source);
	json_tokener_free(source.tokener);
	end_perf(reader);
	end_go_events(reader);
	return ret ?: reader->fault[0] ? refuse_fault(reader, "go test") : 0;
}

/* PowerShell's ">" writes UTF-16. Returns NULL if @text is not that. */
static char *from_utf16(char *text, size_t *size)
{
	size_t left = *size, room = left / 2 * 3;
	char *converted, *end;
	iconv_t converter;

	if (!pmuuser__after(text, "\xff\xfe") && !pmuuser__after(text, "\xfe\xff"))
		return NULL;
	converter = iconv_open("UTF-8", "UTF-16");
	if ((intptr_t)converter == -1)
		return NULL;
	converted = end = must(calloc(1, room + 1));
	iconv(converter, &text, &left, &end, &room);
	iconv_close(converter);
	if (left || converted + strlen(converted) != end) {
		free(converted);
		return NULL;
	}
	*size = end - converted;
	return converted;
}

int load_text(struct comparison *comparison, unsigned int side, char *text, size_t size)
{
	struct reader reader = { comparison, side, .path = comparison->sides[side].label };
	char *converted = from_utf16(text, &size);
	int ret = load_any(&reader, converted ?: text, size);

	forget_states(&reader);
	free(converted);
	/* Every figure has a command, if only an empty one. */
	if (!ret && !comparison->sides[side].command)
		return complain("'%s' has no results in it", reader.path);
	return ret;
}

/* Returns the size, which is above MAX_BYTES if there is more than that. */
static size_t read_all(FILE *file, char **text)
{
	size_t size = 0, room = 1 << 16;
	struct stat status;

	if (!fstat(fileno(file), &status) && (size_t)status.st_size >= room)
		room = status.st_size + 1;
	if (room > MAX_BYTES + 1)
		return room;
	for (;; room = 2 * room < MAX_BYTES ? 2 * room : MAX_BYTES + 1) {
		*text = must(realloc(*text, room + 1));
		size += fread(*text + size, 1, room - size, file);
		(*text)[size] = '\0';
		if (size < room || size > MAX_BYTES)
			return size;
	}
}

int load_saved(struct comparison *comparison, unsigned int side)
{
	const char *path = comparison->sides[side].label;
	FILE *file = fopen(strcmp(path, "-") ? path : "/dev/stdin", "re");
	char *text = NULL;
	size_t size = file ? read_all(file, &text) : 0;
	int ret;

	if (!file || ferror(file))
		ret = complain("cannot read '%s': %m", path);
	else if (size > MAX_BYTES)
		ret = complain("'%s' is too large: the limit is %d MB", path, MAX_MB);
	else
		ret = load_text(comparison, side, text, size);
	if (file)
		fclose(file);
	free(text);
	return ret;
}

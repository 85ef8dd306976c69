/* SPDX-License-Identifier: MIT */
/* pmuuser compare: what the readers of saved results share. Each format has a read-NAME.c. */
#ifndef PMUUSER_TOOLS_COMPARE_READER_H
#define PMUUSER_TOOLS_COMPARE_READER_H

#include <math.h>

#include <json-c/json.h>

#include "compare/comparison.h"

#define SECOND 1e9
#define BYTE_ORDER_MARK "\ufeff"

/* One file that is being read. */
struct reader {
	struct comparison *comparison;
	unsigned int side;
	const char *path;
	char fault[512]; /* the first thing that is wrong with it, or empty */
	void *states;
	unsigned int nr_runs; /* so far */
	unsigned int run; /* the one that a report of stat's belongs to */

	/* For formats in which a document says too little by itself */
	struct perf_row *perf_rows;
	size_t nr_perf_rows;
	const char *perf_core; /* what its last line was of */
	bool perf_headings; /* it says where each run starts */
	FILE *go_output; /* writes to @go_text */
	char *go_text;
	size_t go_size;
};

/* Say what is wrong with the file, unless something else is already. */
__printf(2, 3) void fault(struct reader *reader, const char *format, ...);

/* @size bytes that belong to the kept text @key, and start as zeros. */
void *state_of(struct reader *reader, const char *key, size_t size);
void forget_states(struct reader *reader);

/*
 * Members of an @object, which may be NULL. One that is absent or null is NULL, NAN, 0 or
 * false, and is a fault only if it is needed. One of another type is always a fault.
 */
struct json_object *array_of(struct reader *reader, struct json_object *object, const char *key);
struct json_object *object_of(struct reader *reader, struct json_object *object, const char *key);
const char *text_of(struct reader *reader, struct json_object *object, const char *key);
const char *needed_text(struct reader *reader, struct json_object *object, const char *key);
double number(struct reader *reader, struct json_object *object, const char *key);
/* It must not be negative either. */
double needed_number(struct reader *reader, struct json_object *object, const char *key);
uint64_t whole_number(struct reader *reader, struct json_object *object, const char *key);
bool is_true(struct reader *reader, struct json_object *object, const char *key);
/* An array, as the words of a command. Each is cut at any of @ends. */
const char *words_of(struct reader *reader, struct json_object *object, const char *key,
		     const char *ends);

static inline bool has(struct json_object *object, const char *key)
{
	return json_object_object_get_ex(object, key, NULL);
}

static inline bool is_number(struct json_object *value)
{
	return json_object_is_type(value, json_type_int) ||
	       json_object_is_type(value, json_type_double);
}

/* These two take NULL for an empty array. */
static inline size_t length(struct json_object *array)
{
	return array ? json_object_array_length(array) : 0;
}

static inline struct json_object *element(struct json_object *array, size_t i)
{
	return i < length(array) ? json_object_array_get_idx(array, i) : NULL;
}

static inline struct lh_entry *first_member(struct json_object *object)
{
	return json_object_is_type(object, json_type_object) ?
		       lh_table_head(json_object_get_object(object)) :
		       NULL;
}

#define for_each_member(entry, object)                                  \
	for (struct lh_entry * (entry) = first_member(object); (entry); \
	     (entry) = lh_entry_next(entry))

/* Whether all of @text is a decimal number, with a point if it has a fraction. */
bool parse_real(const char *text, double *value);

static inline void put(struct reader *reader, const struct subject *subject, struct figure figure,
		       unsigned int run)
{
	match_put(reader->comparison, reader->side, subject, figure, run);
}

static inline void put_sample(struct reader *reader, const struct subject *subject, double value)
{
	match_sample(reader->comparison, reader->side, subject, value);
}

/* The benchmark that @subject names has reported an error. */
void put_failure(struct reader *reader, const struct subject *subject, const char *why);
/* Note what another tool says of its machine, to compare with the other sides'. */
void put_processor(struct reader *reader, const char *text);

/* A benchmark of another tool's. A size in its name, as in "copy/64", puts it in a sweep. */
struct subject benchmark_named(struct reader *reader, const char *name);
/* Note whether a benchmark that handles @bytes in each call has those for its size. */
void note_bytes(struct subject *subject, double bytes);

/* Each takes one document of JSON. */
void read_stat(struct reader *reader, struct json_object *report);
void read_zones(struct reader *reader, struct json_object *document);
void read_harness(struct reader *reader, struct json_object *document);
void read_baseline(struct reader *reader, struct json_object *document);
void read_google(struct reader *reader, struct json_object *document);
void read_hyperfine(struct reader *reader, struct json_object *document);
void read_pytest(struct reader *reader, struct json_object *document);
void read_perf(struct reader *reader, struct json_object *line);
void read_go_event(struct reader *reader, struct json_object *event);

/* Put what read_perf() has gathered, since a run or the file has ended. */
void end_perf(struct reader *reader);
/* The same for read_go_event(). */
void end_go_events(struct reader *reader);

bool is_go_text(const char *text);
void read_go_text(struct reader *reader, char *text);

/*
 * Why the document that starts at @text would take far more memory than results do, or NULL.
 * Blanks out long lists of samples on the way, which are as dense and are not needed.
 */
const char *why_not_parse(char *text);

/* Complain that the file is in no format that we read, and say what it is. */
int refuse_text(const char *path, const char *text, size_t size);
int refuse_document(const char *path, struct json_object *document);

#endif /* PMUUSER_TOOLS_COMPARE_READER_H */

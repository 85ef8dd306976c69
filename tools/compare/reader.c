// SPDX-License-Identifier: MIT
/* pmuuser compare: what the readers of saved results share. */
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

#include "compare/reader.h"

#define DIGITS "0123456789"

struct state {
	const char *key;
	max_align_t data[];
};

void fault(struct reader *reader, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!reader->fault[0])
		(void)vsnprintf(reader->fault, sizeof(reader->fault), format, args);
	va_end(args);
}

static int compare_states(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(const char *));
}

void *state_of(struct reader *reader, const char *key, size_t size)
{
	const struct state wanted = { key };
	struct state **found = must(tsearch(&wanted, &reader->states, compare_states));

	if (*found == &wanted) {
		*found = must(calloc(1, sizeof(wanted) + size));
		(*found)->key = key;
	}
	return (*found)->data;
}

void forget_states(struct reader *reader)
{
	tdestroy(reader->states, free);
	reader->states = NULL;
}

static struct json_object *member(struct reader *reader, struct json_object *object,
				  const char *key, enum json_type type, const char *wanted)
{
	struct json_object *value = json_object_object_get(object, key);

	if (!value || json_object_is_type(value, type) ||
	    (type == json_type_double && is_number(value)))
		return value;
	if (!reader->fault[0])
		fault(reader, "\"%s\" is %.40s, which is not %s", key,
		      json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE),
		      wanted);
	return NULL;
}

struct json_object *array_of(struct reader *reader, struct json_object *object, const char *key)
{
	return member(reader, object, key, json_type_array, "an array");
}

struct json_object *object_of(struct reader *reader, struct json_object *object, const char *key)
{
	return member(reader, object, key, json_type_object, "an object");
}

const char *text_of(struct reader *reader, struct json_object *object, const char *key)
{
	return json_object_get_string(member(reader, object, key, json_type_string, "a string"));
}

const char *needed_text(struct reader *reader, struct json_object *object, const char *key)
{
	const char *text = text_of(reader, object, key);

	if (!text)
		fault(reader, "\"%s\" is missing", key);
	return text ?: "";
}

static struct json_object *numeric(struct reader *reader, struct json_object *object,
				   const char *key)
{
	return member(reader, object, key, json_type_double, "a number");
}

double number(struct reader *reader, struct json_object *object, const char *key)
{
	struct json_object *value = numeric(reader, object, key);

	return value && isfinite(json_object_get_double(value)) ? json_object_get_double(value) :
								  NAN;
}

double needed_number(struct reader *reader, struct json_object *object, const char *key)
{
	double value = number(reader, object, key);

	if (!(value >= 0))
		fault(reader, "\"%s\" is %s", key, value < 0 ? "negative" : "missing");
	return value;
}

uint64_t whole_number(struct reader *reader, struct json_object *object, const char *key)
{
	struct json_object *value = numeric(reader, object, key);
	double real = json_object_get_double(value);

	if (real >= 0 && json_object_is_type(value, json_type_int))
		return json_object_get_uint64(value);
	if (real >= 0 && real < 0x1p64 && real == floor(real))
		return (uint64_t)real;
	fault(reader, "\"%s\" is %g, which is not a count", key, real);
	return 0;
}

bool is_true(struct reader *reader, struct json_object *object, const char *key)
{
	return json_object_get_boolean(
		member(reader, object, key, json_type_boolean, "true or false"));
}

const char *words_of(struct reader *reader, struct json_object *object, const char *key,
		     const char *ends)
{
	struct json_object *array = array_of(reader, object, key);
	char **words = must(calloc(length(array) + 1, sizeof(*words)));
	const char *kept;

	for (size_t i = 0; i < length(array); i++) {
		const char *word = json_object_get_string(element(array, i)) ?: "";

		words[i] = must(strndup(word, strcspn(word, ends)));
	}
	kept = keep_command(reader->comparison, (const char *const *)words);
	for (size_t i = 0; words[i]; i++)
		free(words[i]);
	free(words);
	return kept;
}

bool parse_real(const char *text, double *value)
{
	char *end;

	*value = strtod(text, &end);
	return end != text && !*end && !text[strspn(text, DIGITS ".eE+-")] && isfinite(*value);
}

void put_failure(struct reader *reader, const struct subject *subject, const char *why)
{
	const struct side *side = &reader->comparison->sides[reader->side];
	size_t before = side->failures;

	put(reader, subject, (struct figure){ NAN, NAN, .failed = true }, 0);
	if (side->failures > before)
		complain("warning: [%u] %s failed%s%s", reader->side + 1,
			 *subject->name ? subject->name : subject->command, *why ? ": " : "", why);
}

void put_processor(struct reader *reader, const char *text)
{
	struct json_object **origin = &reader->comparison->sides[reader->side].origin;

	*origin = *origin ?: must(json_object_new_object());
	json_object_object_add(*origin, "processor", json_object_new_string(text));
}

/* Such as "64", "4K" or "1MiB", at the end of a part of a name. Returns its end, or NULL. */
static const char *parse_size(const char *text, double *size)
{
	static const char multiples[] = "KMG";
	const char *end = text + strspn(text, DIGITS), *multiple;

	if (end == text)
		return NULL;
	*size = strtod(text, NULL);
	multiple = *end ? strchr(multiples, *end == 'k' ? 'K' : *end) : NULL;
	if (multiple) {
		*size = ldexp(*size, 10 * (int)(multiple - multiples + 1));
		end += 1 + (end[1] == 'i');
	}
	end += *end == 'B';
	return strchr("/]-", *end) && isfinite(*size) ? end : NULL;
}

/* Google Benchmark puts these in a name as it does arguments. */
static bool is_setting(const char *part)
{
	return pmuuser__after(part, "repeats:") || pmuuser__after(part, "iterations:") ||
	       pmuuser__after(part, "min_time:") || pmuuser__after(part, "min_warmup_time:");
}

struct subject benchmark_named(struct reader *reader, const char *name)
{
	struct subject subject = { .name = name, .core_type = ALL_TYPES, .event = WALL_TIME };
	struct comparison *comparison = reader->comparison;

	for (const char *at = strpbrk(name, "/["); at; at = strpbrk(at + 1, "/[")) {
		const char *part = at + 1, *end;
		int key = (int)strcspn(part, "=:/[");
		bool has_key = part[key] == '=' || part[key] == ':';

		end = parse_size(has_key ? part + key + 1 : part, &subject.point.size);
		if (!end || is_setting(part))
			continue;
		subject.point.parameter = has_key ? keep_formatted(comparison, "%.*s", key, part) :
						    "argument";
		subject.point.curve =
			keep_formatted(comparison, "%.*s*%s", (int)(part - name), name, end);
		break;
	}
	return subject;
}

/* Go rounds the time and the rate that the bytes are worked out from. */
void note_bytes(struct subject *subject, double bytes)
{
	if (fabs(bytes - subject->point.size) < subject->point.size / 50)
		subject->point.per = "byte";
}

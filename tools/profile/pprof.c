// SPDX-License-Identifier: MIT
/*
 * pprof's profile.proto. A message's fields may come in any order, so each string,
 * object, function and place is written when it is first met.
 */
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "common/cli.h"
#include "rows.h"

enum { WIRE_NUMBER, WIRE_BYTES = 2 };

/* The numbers of the fields, by message. */
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING, DEFAULT_SAMPLE_TYPE = 14 };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_LIMIT = 3, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };

struct message {
	uint8_t *bytes;
	size_t size;
	size_t room;
};

/* Something that has been written, and its number. Each kind has its own key. */
struct known {
	uint64_t key[3];
	uint64_t number;
};

struct known_text {
	const char *text;
	uint64_t number;
};

struct pprof {
	FILE *file;
	const struct results *results;
	struct list texts;
	struct list mappings;
	struct list functions;
	struct list locations;
};

static void add_bytes(struct message *to, const void *bytes, size_t size)
{
	to->bytes = with_entry(to->bytes, &to->room, to->size + size, 1);
	if (size)
		memcpy(to->bytes + to->size, bytes, size);
	to->size += size;
}

/* A strict reader refuses the whole file for one byte that is not UTF-8. */
static void add_text(struct message *to, const char *text)
{
	for (size_t left = strlen(text), length; left; text += length, left -= length) {
		length = mbrlen(text, left, &(mbstate_t){ 0 });
		add_bytes(to, length > left ? "?" : text, length > left ? 1 : length);
		length = length > left ? 1 : length;
	}
}

static void add_varint(struct message *to, uint64_t number)
{
	do {
		add_bytes(to, &(uint8_t){ (number & 0x7f) | (number > 0x7f ? 0x80 : 0) }, 1);
		number >>= 7;
	} while (number);
}

static void add_number(struct message *to, unsigned int field, uint64_t number)
{
	add_varint(to, field << 3 | WIRE_NUMBER);
	add_varint(to, number);
}

/* This and the next leave @part empty. */
static void add_part(struct message *to, unsigned int field, struct message *part)
{
	add_varint(to, field << 3 | WIRE_BYTES);
	add_varint(to, part->size);
	add_bytes(to, part->bytes, part->size);
	free(part->bytes);
	*part = (struct message){ 0 };
}

static void put_message(const struct pprof *pprof, struct message *message)
{
	fwrite(message->bytes, 1, message->size, pprof->file);
	free(message->bytes);
}

static void put_part(const struct pprof *pprof, unsigned int field, struct message *part)
{
	struct message whole = { 0 };

	add_part(&whole, field, part);
	put_message(pprof, &whole);
}

static int by_known_text(const void *a, const void *b)
{
	return strcmp(((const struct known_text *)a)->text, ((const struct known_text *)b)->text);
}

static uint64_t string_of(struct pprof *pprof, const char *text)
{
	struct known_text key = { text, pprof->texts.count }, *known;
	struct message bytes = { 0 };

	known = list_get(&pprof->texts, &key, sizeof(key), by_known_text);
	if (known->number == key.number) {
		add_text(&bytes, text);
		put_part(pprof, STRING, &bytes);
	}
	return known->number;
}

static int by_key(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct known, number));
}

/* Give @thing its number, and return whether that is a new one. */
static bool is_new(struct list *list, struct known *thing)
{
	uint64_t next = list->count + 1;

	thing->number = next;
	thing->number = ((struct known *)list_get(list, thing, sizeof(*thing), by_key))->number;
	return thing->number == next;
}

static uint64_t mapping_of(struct pprof *pprof, const char *object)
{
	struct known mapping = { .key = { string_of(pprof, object) } };
	struct message fields = { 0 };

	if (is_new(&pprof->mappings, &mapping)) {
		add_number(&fields, MAPPING_ID, mapping.number);
		add_number(&fields, MAPPING_LIMIT, UINT64_MAX);
		add_number(&fields, MAPPING_FILE, mapping.key[0]);
		add_number(&fields, MAPPING_HAS_FUNCTIONS, true);
		put_part(pprof, MAPPING, &fields);
	}
	return mapping.number;
}

static void add_line(struct pprof *pprof, struct message *location,
		     const struct pmuuser_frame *frame)
{
	const struct results *results = pprof->results;
	struct message fields = { 0 };
	const char *source = NULL;
	struct known function;
	int line = 0;

	if (results->job->lines)
		line = pmuuser_profile_source(results->tally->profile, frame, &source);
	function.key[0] = string_of(pprof, label_of(frame));
	function.key[1] = string_of(pprof, source ?: "");
	function.key[2] = string_of(pprof, frame->object);
	if (is_new(&pprof->functions, &function)) {
		add_number(&fields, FUNCTION_ID, function.number);
		add_number(&fields, FUNCTION_NAME, function.key[0]);
		add_number(&fields, FUNCTION_FILE, function.key[1]);
		put_part(pprof, FUNCTION, &fields);
	}
	add_number(&fields, LINE_FUNCTION, function.number);
	add_number(&fields, LINE_NUMBER, line);
	add_part(location, LOCATION_LINE, &fields);
}

/* One place has the @count frames that were inlined there, and the one that they are in. */
static uint64_t location_of(struct pprof *pprof, const struct pmuuser_frame *const *frames,
			    size_t count)
{
	struct known location = { .key = { frames[0]->id, count } };
	struct message fields = { 0 };

	if (!is_new(&pprof->locations, &location))
		return location.number;
	add_number(&fields, LOCATION_ID, location.number);
	add_number(&fields, LOCATION_MAPPING, mapping_of(pprof, frames[0]->object));
	add_number(&fields, LOCATION_ADDRESS, frames[0]->address);
	for (size_t i = 0; i < count; i++)
		add_line(pprof, &fields, frames[i]);
	put_part(pprof, LOCATION, &fields);
	return location.number;
}

static void add_label(struct pprof *pprof, struct message *sample, const char *key,
		      const char *text)
{
	struct message label = { 0 };

	add_number(&label, LABEL_KEY, string_of(pprof, key));
	add_number(&label, LABEL_TEXT, string_of(pprof, text));
	add_part(sample, SAMPLE_LABEL, &label);
}

static void put_bucket(struct pprof *pprof, const struct bucket *bucket)
{
	const struct results *results = pprof->results;
	const struct pmuuser_stack *stack = bucket->stack;
	struct message sample = { 0 }, numbers = { 0 };

	for (size_t first = 0, i = 0; i < stack->depth; i++) {
		if (stack->frames[i]->flags & PMUUSER_FRAME_INLINED)
			continue;
		/* pprof would give an inlined function a row, which our table does not. */
		first = results->job->lines ? first : i;
		add_varint(&numbers, location_of(pprof, stack->frames + first, i + 1 - first));
		first = i + 1;
	}
	add_part(&sample, SAMPLE_LOCATION, &numbers);
	add_varint(&numbers, bucket->sum.samples);
	for (unsigned int i = 0; i < results->count; i++)
		add_varint(&numbers, i == bucket->event ? bucket->sum.weight : 0);
	add_part(&sample, SAMPLE_VALUE, &numbers);
	if (*bucket->comm)
		add_label(pprof, &sample, "thread", bucket->comm);
	if (results->tally->status.kind == PMUUSER_PROFILE_SYSCALLS)
		add_label(pprof, &sample, "syscall", bucket->name);
	if (results->tally->status.kind == PMUUSER_PROFILE_WALL)
		add_label(pprof, &sample, "state", bucket->name);
	put_part(pprof, SAMPLE, &sample);
}

/* pprof takes the first mapping for the program: here, the heaviest file that is no library. */
static void put_program(struct pprof *pprof, const struct list *objects)
{
	for (size_t i = 0; i < objects->count; i++) {
		const char *path = ((const struct row *)objects->all[i])->name;

		if (*path == '/' && !strstr(file_name(path), ".so")) {
			mapping_of(pprof, path);
			return;
		}
	}
}

static void put_type(struct pprof *pprof, const char *name, bool is_time)
{
	struct message type = { 0 };

	add_number(&type, TYPE_NAME, string_of(pprof, name));
	add_number(&type, TYPE_UNIT, string_of(pprof, is_time ? "nanoseconds" : "count"));
	put_part(pprof, SAMPLE_TYPE, &type);
}

void write_pprof(FILE *file, const struct results *results)
{
	const struct list *buckets = &results->tally->buckets;
	struct pprof pprof = { .file = file, .results = results };
	struct list objects = find_rows(results, VIEW_OBJECTS);
	struct message ending = { 0 };

	setlocale(LC_CTYPE, "C.UTF-8");
	string_of(&pprof, "");
	put_program(&pprof, &objects);
	list_free(&objects);
	put_type(&pprof, "samples", false);
	for (unsigned int i = 0; i < results->count; i++) {
		const char *name = results->columns[i].name;

		put_type(&pprof, name,
			 is_timed(results->tally) || pmuuser__after(name, "task-clock") ||
				 pmuuser__after(name, "cpu-clock"));
	}
	for (size_t i = 0; i < buckets->count; i++)
		put_bucket(&pprof, buckets->all[i]);
	add_number(&ending, DEFAULT_SAMPLE_TYPE,
		   string_of(&pprof, results->columns[results->lead].name));
	put_message(&pprof, &ending);
	list_free(&pprof.texts);
	list_free(&pprof.mappings);
	list_free(&pprof.functions);
	list_free(&pprof.locations);
}

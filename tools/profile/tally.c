// SPDX-License-Identifier: MIT
/* Adding up samples. Nothing here grows with their number, only with that of distinct stacks. */
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "tally.h"

#define MAX_ERRNO 4095
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef int compare_fn(const void *a, const void *b);

/* What is known of each frame, by its id. */
struct note {
	char *label;
	struct row *row;
	uint64_t weight;
};

static struct note *notes;
static size_t nr_notes;

/* The member that equals @key. If there is none, its first @size bytes become one. */
static void *list_get(struct list *list, const void *key, size_t size, compare_fn *compare)
{
	void **found = tfind(key, &list->tree, compare), *member;

	if (found)
		return *found;
	if (list->count == list->room) {
		list->room = 2 * list->room + 64;
		list->all = must(reallocarray(list->all, list->room, sizeof(*list->all)));
	}
	member = memcpy(must(malloc(size)), key, size);
	list->all[list->count++] = member;
	must(tsearch(member, &list->tree, compare));
	return member;
}

static int through_pointers(const void *a, const void *b, void *compare)
{
	return (*(compare_fn **)compare)(*(void *const *)a, *(void *const *)b);
}

static struct list sorted(struct list list, compare_fn *compare)
{
	if (list.count)
		qsort_r(list.all, list.count, sizeof(*list.all), through_pointers, &compare);
	return list;
}

void list_free(struct list *list)
{
	tdestroy(list->tree, free);
	free(list->all);
}

static void add_sum(struct sum *to, const struct sum *sum)
{
	to->samples += sum->samples;
	to->weight += sum->weight;
	to->errors += sum->errors;
	to->latency += sum->latency;
	if (sum->longest > to->longest)
		to->longest = sum->longest;
	for (size_t i = 0; i < ARRAY_SIZE(to->split); i++)
		to->split[i] += sum->split[i];
}

/* The library keeps one copy of each. */
static int by_identity(const void *a, const void *b)
{
	const struct bucket *x = a, *y = b;

	return COMPARE(x->stack->id, y->stack->id)		       ?:
		       COMPARE((uintptr_t)x->comm, (uintptr_t)y->comm) ?:
		       COMPARE((uintptr_t)x->name, (uintptr_t)y->name);
}

void tally_add(struct tally *tally, const struct pmuuser_sample *sample)
{
	struct bucket key = { .stack = sample->stack, .comm = sample->comm, .name = sample->name };
	struct bucket *bucket = list_get(&tally->buckets, &key, sizeof(key), by_identity);
	struct sum one = {
		.samples = 1,
		.weight = sample->weight,
		.longest = sample->weight,
		.errors = sample->result < 0 && sample->result >= -MAX_ERRNO,
		.latency = sample->spe ? sample->spe->latency : 0,
	};

	one.split[sample->core_type] = sample->weight;
	add_sum(&bucket->sum, &one);
	add_sum(&tally->sum, &one);
	tally->unfinished += !!(sample->flags & PMUUSER_SAMPLE_UNFINISHED);
	tally->truncated += !!(sample->flags & PMUUSER_SAMPLE_TRUNCATED);
	tally->spe |= !!sample->spe;
}

static struct note *note_of(const struct pmuuser_frame *frame)
{
	if (frame->id >= nr_notes) {
		size_t count = 2 * (size_t)frame->id + 64;

		notes = must(reallocarray(notes, count, sizeof(*notes)));
		memset(notes + nr_notes, 0, (count - nr_notes) * sizeof(*notes));
		nr_notes = count;
	}
	return &notes[frame->id];
}

static const char *label_of(const struct pmuuser_frame *frame)
{
	struct note *note = note_of(frame);

	if (!frame->function && !note->label &&
	    asprintf(&note->label, "%s+%#" PRIx64, file_name(frame->object),
		     frame->address - frame->offset) < 0)
		must(NULL);
	return frame->function ?: note->label;
}

static int by_name(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	return strcmp(x->name, y->name) ?: strcmp(x->object, y->object);
}

static int heaviest_row_first(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	return COMPARE(y->self.weight, x->self.weight) ?:
		       COMPARE(y->total, x->total)     ?:
							 by_name(a, b);
}

static struct row *row_of(struct list *rows, const struct pmuuser_frame *frame)
{
	struct row key = { .name = label_of(frame), .object = frame->object };
	struct note *note = note_of(frame);

	if (!note->row)
		note->row = list_get(rows, &key, sizeof(key), by_name);
	return note->row;
}

/* What was inlined counts as a part of the function that has its code. */
static const struct pmuuser_frame *real_frame(const struct pmuuser_stack *stack, size_t depth)
{
	while (stack->frames[depth]->flags & PMUUSER_FRAME_INLINED)
		depth++;
	return stack->frames[depth];
}

struct list tally_functions(const struct tally *tally)
{
	struct list rows = { 0 };

	for (size_t i = 0; i < nr_notes; i++)
		notes[i] = (struct note){ .label = notes[i].label };
	for (size_t i = 0; i < tally->buckets.count; i++) {
		const struct bucket *bucket = tally->buckets.all[i];
		const struct pmuuser_frame *leaf = bucket->stack->frames[0];
		struct row *row = row_of(&rows, real_frame(bucket->stack, 0));
		struct note *note = note_of(leaf);

		add_sum(&row->self, &bucket->sum);
		note->weight += bucket->sum.weight;
		if (note->weight > row->hottest_weight) {
			row->hottest = leaf;
			row->hottest_weight = note->weight;
		}
		/* A recursive function counts once. */
		for (size_t depth = 0; depth < bucket->stack->depth; depth++) {
			row = row_of(&rows, real_frame(bucket->stack, depth));
			row->total += row->last == bucket ? 0 : bucket->sum.weight;
			row->last = bucket;
		}
	}
	return sorted(rows, heaviest_row_first);
}

struct list tally_names(const struct tally *tally)
{
	struct list rows = { 0 };

	for (size_t i = 0; i < tally->buckets.count; i++) {
		const struct bucket *bucket = tally->buckets.all[i];
		struct row key = { .name = bucket->name, .object = "" };
		struct row *row = list_get(&rows, &key, sizeof(key), by_name);

		add_sum(&row->self, &bucket->sum);
	}
	return sorted(rows, heaviest_row_first);
}

static int by_names(const void *a, const void *b)
{
	const struct path *x = a, *y = b;
	const char *const *x_names = (const void *)(x + 1), *const *y_names = (const void *)(y + 1);

	for (size_t i = 0; i < x->depth && i < y->depth; i++) {
		int order = x_names[i] == y_names[i] ? 0 : strcmp(x_names[i], y_names[i]);

		if (order)
			return order;
	}
	return COMPARE(x->depth, y->depth);
}

static int heaviest_path_first(const void *a, const void *b)
{
	const struct path *x = a, *y = b;

	return COMPARE(y->sum.weight, x->sum.weight) ?: by_names(a, b);
}

static void add_path(struct list *paths, const struct bucket *bucket, unsigned int flags)
{
	const struct pmuuser_stack *stack = bucket->stack;
	size_t size = sizeof(struct path) + (stack->depth + 2) * sizeof(char *);
	struct path *key = must(calloc(1, size)), *path;
	const char **names = (const char **)(key + 1);

	/* A kernel thread would be left with nothing. */
	if (stack->frames[stack->depth - 1]->flags & PMUUSER_FRAME_KERNEL)
		flags &= ~PATHS_USER;
	names[key->depth++] = *bucket->comm ? bucket->comm : "[unknown]";
	for (size_t i = stack->depth; i--;)
		if (!(flags & PATHS_USER && stack->frames[i]->flags & PMUUSER_FRAME_KERNEL))
			names[key->depth++] = label_of(stack->frames[i]);
	if (flags & PATHS_NAMED)
		names[key->depth++] = bucket->name;
	path = list_get(paths, key, size, by_names);
	path->names = (const char **)(path + 1);
	add_sum(&path->sum, &bucket->sum);
	free(key);
}

struct list tally_paths(const struct tally *tally, unsigned int flags)
{
	struct list paths = { 0 };

	for (size_t i = 0; i < tally->buckets.count; i++)
		add_path(&paths, tally->buckets.all[i], flags);
	return sorted(paths, flags & PATHS_BY_WEIGHT ? heaviest_path_first : by_names);
}

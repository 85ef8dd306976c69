// SPDX-License-Identifier: MIT
/* Adding buckets up by the names in their stacks. */
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/flame.h"
#include "rows.h"

#define PATHS_NO_THREAD (1U << 31)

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

static int heaviest_first(const void *a, const void *b)
{
	const struct path *x = a, *y = b;

	return COMPARE(y->sum.weight, x->sum.weight) ?: by_names(a, b);
}

static void place_names(struct path *path, size_t room)
{
	path->names = (const char **)(path + 1);
	path->kinds = (uint8_t *)(path->names + room);
}

static void add_name(struct path *path, const char *name, enum box_kind kind)
{
	path->names[path->depth] = name;
	path->kinds[path->depth++] = kind;
}

static enum box_kind kind_of(const struct pmuuser_frame *frame)
{
	if (frame->flags & PMUUSER_FRAME_KERNEL)
		return BOX_KERNEL;
	return frame->flags & PMUUSER_FRAME_JIT ? BOX_JIT : BOX_USER;
}

static struct path *path_of(struct list *paths, const struct bucket *bucket, unsigned int flags)
{
	const struct pmuuser_stack *stack = bucket->stack;
	size_t room = stack->depth + 2, first = flags & PATHS_USER ? first_of_user(stack) : 0;
	size_t size = sizeof(struct path) + room * (sizeof(char *) + 1);
	struct path *key = must(calloc(1, size)), *path;

	place_names(key, room);
	if (!(flags & PATHS_NO_THREAD))
		add_name(key, *bucket->comm ? bucket->comm : "[unknown]", BOX_THREAD);
	for (size_t i = stack->depth; i-- > first;)
		add_name(key, label_of(stack->frames[i]), kind_of(stack->frames[i]));
	if (flags & PATHS_NAMED && strcmp(bucket->name, "on-cpu") != 0)
		add_name(key, bucket->name, BOX_KERNEL);
	path = list_get(paths, key, size, by_names);
	if (path->names == key->names)
		place_names(path, room);
	free(key);
	return path;
}

static void list_threads(struct list *names, const struct column *column)
{
	const struct bucket *bucket;
	size_t at;

	for_each_bucket(bucket, at, column)
		list_get(names, bucket->comm, strlen(bucket->comm) + 1, by_text);
}

/* Two builds of a program often have two names, and then no stack would be in both. */
static bool are_renamed(const struct results *results)
{
	struct list in_new = { 0 }, in_old = { 0 };
	size_t apart;
	bool renamed;

	list_threads(&in_new, &results->columns[NEW]);
	list_threads(&in_old, &results->columns[OLD]);
	apart = in_new.count + in_old.count;
	list_threads(&in_new, &results->columns[OLD]);
	renamed = in_new.count == apart;
	list_free(&in_new);
	list_free(&in_old);
	return renamed;
}

struct list find_paths(const struct results *results, unsigned int flags)
{
	const struct bucket *bucket;
	struct list paths = { 0 };
	size_t at;

	if (results->diff && are_renamed(results))
		flags |= PATHS_NO_THREAD;
	for_each_bucket(bucket, at, &results->columns[results->lead])
		add_sum(&path_of(&paths, bucket, flags)->sum, &bucket->sum);
	if (results->diff)
		for_each_bucket(bucket, at, &results->columns[OLD]) path_of(&paths, bucket, flags)
			->old_weight += bucket->sum.weight;
	list_sort(&paths, flags & PATHS_BY_WEIGHT ? heaviest_first : by_names);
	return paths;
}

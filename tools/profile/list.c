// SPDX-License-Identifier: MIT
/* Lists that are searched as they grow. These exit if there is no memory. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "list.h"

void *with_entry(void *array, size_t *count, size_t index, size_t size)
{
	size_t old = *count;

	if (index < old)
		return array;
	*count = 2 * index + 4;
	array = must(reallocarray(array, *count, size));
	memset((char *)array + old * size, 0, (*count - old) * size);
	return array;
}

void *list_get(struct list *list, const void *key, size_t size, compare_fn *compare)
{
	void **found = tfind(key, &list->tree, compare), *member;

	if (found)
		return *found;
	list->all = with_entry(list->all, &list->room, list->count, sizeof(*list->all));
	member = memcpy(must(malloc(size)), key, size);
	list->all[list->count++] = member;
	must(tsearch(member, &list->tree, compare));
	return member;
}

static int through_pointers(const void *a, const void *b, void *compare)
{
	return (*(compare_fn **)compare)(*(void *const *)a, *(void *const *)b);
}

void list_sort(struct list *list, compare_fn *compare)
{
	if (list->count)
		qsort_r(list->all, list->count, sizeof(*list->all), through_pointers, &compare);
}

void list_free(struct list *list)
{
	tdestroy(list->tree, free);
	free(list->all);
}

int by_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

const char *lasting_copy(const char *text)
{
	static struct list texts;

	return list_get(&texts, text, strlen(text) + 1, by_text);
}

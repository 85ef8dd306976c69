/* SPDX-License-Identifier: MIT */
/* Things that can be found by a key while they are being added, and then be sorted. */
#ifndef PMUUSER_TOOLS_PROFILE_LIST_H
#define PMUUSER_TOOLS_PROFILE_LIST_H

#include <stddef.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef int compare_fn(const void *a, const void *b);

/* For members that are strings. */
int by_text(const void *a, const void *b);

/* Zero is empty. */
struct list {
	void *tree;
	void **all;
	size_t count;
	size_t room;
};

/* The member that equals @key. If there is none, its first @size bytes become one. */
void *list_get(struct list *list, const void *key, size_t size, compare_fn *compare);
void list_sort(struct list *list, compare_fn *compare);
void list_free(struct list *list);

/* @array, which has *@count entries, with one numbered @index. The new ones are zero. */
void *with_entry(void *array, size_t *count, size_t index, size_t size);

/* The one lasting copy of @text. */
const char *lasting_copy(const char *text);

#endif /* PMUUSER_TOOLS_PROFILE_LIST_H */

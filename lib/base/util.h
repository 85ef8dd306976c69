/* SPDX-License-Identifier: MIT */
/*
 * What all of the library shares. Internal names start with "pmuuser__", so
 * that the static library takes no name from a program.
 */
#ifndef PMUUSER_LIB_BASE_UTIL_H
#define PMUUSER_LIB_BASE_UTIL_H

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>

#include "base/arena.h"
#include "private.h"

#define THREE_WAY(a, b) (((a) > (b)) - ((a) < (b)))
#define READ_ONCE(x) __atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value) __atomic_store_n(&(x), (value), __ATOMIC_RELAXED)

/* Set the thread's message, which may quote pmuuser_error(). Returns -@err. */
__printf(2, 3) int pmuuser__fail(int err, const char *format, ...);

/* The same for a string constant, which is not copied; and async-signal-safe. */
int pmuuser__fail_safely(int err, const char *message);

/*
 * Copy *@from to *@to, which starts as zeros. @last is the member with which the structure
 * ended when it was first released. Its member "reserved" must be zero, and so must whatever
 * a later release has added.
 */
#define copy_options(to, from, last)                                                  \
	pmuuser__copy_options(to, sizeof(*(to)), from,                                \
			      offsetof(__typeof__(*(to)), last) + sizeof((to)->last), \
			      &(to)->reserved, sizeof((to)->reserved))

int pmuuser__copy_options(void *to, size_t size, const void *from, size_t first_size,
			  const void *reserved, size_t reserved_size);

static inline int no_memory(void)
{
	pmuuser__fail_safely(ENOMEM, "out of memory");
	return -ENOMEM;
}

/* @array with room for entry number @index, or NULL if it has to stay as it is. */
static inline void *with_room(void *array, size_t *room, size_t index, size_t entry_size)
{
	if (index < *room)
		return array;
	if (index > SIZE_MAX / 4 / entry_size)
		return NULL;
	array = pmuuser__realloc(array, (2 * index + 4) * entry_size);
	if (array)
		*room = 2 * index + 4;
	return array;
}

#endif /* PMUUSER_LIB_BASE_UTIL_H */

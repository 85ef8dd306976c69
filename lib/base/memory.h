/* SPDX-License-Identifier: MIT */
/* Arrays that grow, and the failure for want of memory. */
#ifndef PMUUSER_LIB_BASE_MEMORY_H
#define PMUUSER_LIB_BASE_MEMORY_H

#include <errno.h>
#include <stdlib.h>

#include "base/util.h"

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
	array = reallocarray(array, 2 * index + 4, entry_size);
	if (array)
		*room = 2 * index + 4;
	return array;
}

#endif /* PMUUSER_LIB_BASE_MEMORY_H */

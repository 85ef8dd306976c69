/* SPDX-License-Identifier: MIT */
/* What the files of the profiler share. */
#ifndef PMUUSER_LIB_PROFILE_COMMON_H
#define PMUUSER_LIB_PROFILE_COMMON_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <pmuuser/profile.h>

#include "base/trim.h"
#include "base/util.h"
#include "events/terms.h"

static inline int no_memory(void)
{
	pmuuser__fail_safely(ENOMEM, "out of memory");
	return -ENOMEM;
}

static inline uint64_t nanoseconds(struct timespec time)
{
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static inline uint64_t clock_now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return nanoseconds(time);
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

#define THREE_WAY(a, b) (((a) > (b)) - ((a) < (b)))

#endif /* PMUUSER_LIB_PROFILE_COMMON_H */

/* SPDX-License-Identifier: MIT */
/* The times at which a profile was disabled, kept until its reader has got that far. */
#ifndef PMUUSER_LIB_PROFILE_STOPS_H
#define PMUUSER_LIB_PROFILE_STOPS_H

#include <pthread.h>

#include "profile/common.h"

/* The entries of @all from @first to @count are in order. Any thread may use it. */
struct stops {
	pthread_mutex_t lock; /* of all the rest */
	uint64_t *all;
	size_t first;
	size_t count;
	size_t room;
};

/* @stops must be zeroed. */
void stops_init(struct stops *stops);
void stops_free(struct stops *stops);

/* Returns 0 or -ENOMEM alone. */
int stops_add(struct stops *stops, uint64_t time);
/* Forget those up to @time, and return the next, or @latest if that is earlier. */
uint64_t stops_next(struct stops *stops, uint64_t time, uint64_t latest);

#endif /* PMUUSER_LIB_PROFILE_STOPS_H */

/* SPDX-License-Identifier: MIT */
/* Reading a group of perf events in one syscall, which interrupts its CPU once. */
#ifndef PMUUSER_LIB_TARGET_GROUP_H
#define PMUUSER_LIB_TARGET_GROUP_H

#include "target/event.h"

/* A whole list, and a dummy. */
#define MAX_GROUP (PMUUSER_MAX_EVENTS + 1)

struct times {
	uint64_t enabled;
	uint64_t running;
};

struct group_values {
	uint64_t nr;
	struct times times;
	uint64_t count[MAX_GROUP];
};

/* Make @attr, which is like pmuuser__perf_attr()'s, that of a member. It can be read by itself. */
static inline void make_member(struct perf_event_attr *attr)
{
	attr->read_format &= ~PERF_FORMAT_GROUP;
	attr->pinned = 0;
	attr->disabled = 0;
}

/* A dummy that is otherwise @like the event. */
static inline struct perf_event_attr dummy_like(struct perf_event_attr like)
{
	like.type = PERF_TYPE_SOFTWARE;
	like.config = PERF_COUNT_SW_DUMMY;
	like.config1 = 0;
	like.exclude_kernel = 1;
	return like;
}

#define GROUP_IS_APART 1

/*
 * Read the @size @events of a group, its leader first. If they are inherited and are several,
 * that must be a dummy. Returns 0, or GROUP_IS_APART if they had to be read one by one.
 * -EBUSY means that a pinned group has lost its counters, and -EBADF that a descriptor is no
 * longer ours. Sets no message, and is async-signal-safe.
 */
int pmuuser__read_group(const struct held_event *events, unsigned int size,
			struct group_values *values);

#endif /* PMUUSER_LIB_TARGET_GROUP_H */

/* SPDX-License-Identifier: MIT */
/* Sets that are made of perf events: the fallback's, and attached ones. */
#ifndef PMUUSER_LIB_PERF_H
#define PMUUSER_LIB_PERF_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "set.h"

/* The column for software events that cannot be told apart by core type. */
#define ANY_TYPE PMUUSER_MAX_CORE_TYPES
#define PERF_COLUMNS (ANY_TYPE + 1)

enum perf_role {
	ROLE_STOCK, /* on a core's own PMU, where it can lose its counter */
	ROLE_SAFE, /* software, or on the module's PMU */
	ROLE_WITNESS, /* see pmuuser__perf_add_witness() */
};

/**
 * struct perf_group - events that one read() returns
 * @fd: their leader
 * @role: enum perf_role
 * @column: the core type that they count on, or ANY_TYPE
 * @size: how many they are
 * @place: for each of the set's events, 1 + its place in the group, or 0
 */
struct perf_group {
	int fd;
	uint8_t role;
	uint8_t column;
	uint8_t size;
	uint8_t place[PMUUSER_MAX_EVENTS];
};

/**
 * struct perf_sched - where pmuuser_read_sched() gets its figures
 * @dir: the thread's directory in /proc, or -1
 * @first: the scheduler's totals at open
 * @last: the same when the owner last looked
 */
struct perf_sched {
	int dir;
	struct pmuuser_sched first;
	struct pmuuser_sched last;
};

/**
 * struct perf_set - set::backend_data
 * @fds: every event, to be closed
 * @nr_fds: entries in @fds
 * @first_id: perf's own number for the first of them
 * @groups: what to read, each witness before the groups that it watches
 * @nr_groups: entries in @groups, which has as much room as @fds
 * @room: entries allocated in each
 * @final: for a caller on each core type, the group to deal with last
 * @base: the counts at the last reset, shared with forked children
 * @opener: the process that made the set
 * @sched: for pmuuser_read_sched()
 * @direct: for reads with no syscall, or NULL
 */
struct perf_set {
	int *fds;
	size_t nr_fds;
	uint64_t first_id;
	struct perf_group *groups;
	size_t nr_groups;
	size_t room;
	size_t final[PMUUSER_MAX_CORE_TYPES];
	uint64_t (*base)[PERF_COLUMNS];
	pid_t opener;
	struct perf_sched sched;
	struct perf_direct *direct;
};

/* perf-event.c: one event */

/* A pinned, disabled leader for @event on core type @type, on that type's own PMU. */
struct perf_event_attr pmuuser__perf_attr(const struct pmuuser__event *event, unsigned int type);
/* Move @attr to the module's PMU, still for that core type alone. */
void pmuuser__perf_attr_to_module(struct perf_event_attr *attr, uint32_t module_type);
/* The perf type of the module's PMU, or a negative errno with a message. */
int pmuuser__perf_module_type(void);
/* Returns a descriptor or a negative errno, and sets no message. */
int pmuuser__perf_event_open(struct perf_event_attr *attr, pid_t tid, int leader);
/* Set the message for that failure, and return the errno that the caller should. */
int pmuuser__perf_explain(int ret, const struct pmuuser__event *event, pid_t tid);
/* The number in a file of /proc or /sys, or @otherwise. */
long pmuuser__read_number(const char *path, long otherwise);

/* perf-set.c: the backend */

/* Make @set an empty set of perf events that counts thread @tid, 0 being the caller. */
int pmuuser__perf_set_init(struct set *set, pid_t tid);
/*
 * Open @attr as the set's event number @event. It leads a new group in @column
 * if attr->pinned, and otherwise joins the last. Returns as pmuuser__perf_event_open().
 */
int pmuuser__perf_add(struct set *set, struct perf_event_attr *attr, pid_t tid, unsigned int event,
		      unsigned int column);
/*
 * Watch over @tid's groups from number @first on, which are all in @column unless
 * that is ANY_TYPE. @like is one of their stock leaders.
 */
int pmuuser__perf_add_witness(struct set *set, const struct perf_event_attr *like, pid_t tid,
			      size_t first, unsigned int column);
/* Close all but the first @nr_fds events and @nr_groups groups. */
void pmuuser__perf_truncate(struct set *set, size_t nr_fds, size_t nr_groups);
/* The type of core @cpu, in the same number of instructions for each. */
unsigned int pmuuser__perf_type_of(const struct pmuuser__machine *machine, int cpu);

/* perf.c: the fallback */

/*
 * Check that @set's hardware events fit on core type @type, and give them in
 * an order in which its driver will place them all. Returns how many there are.
 */
int pmuuser__perf_order(struct set *set, unsigned int type, uint8_t *order);

/* perf-direct.c: reads with no syscall */

/* Whether the calling thread can have them. If so, pass each event through the next two. */
bool pmuuser__perf_direct_init(struct set *set);
void pmuuser__perf_direct_ask(struct perf_event_attr *attr);
void pmuuser__perf_direct_map(struct set *set, unsigned int event, unsigned int type, int fd);
/* Point the readers at the events that were mapped on every core type. */
void pmuuser__perf_direct_bind(struct set *set);
void pmuuser__perf_direct_close(struct set *set);

/* perf-sched.c: switches and migrations */

void pmuuser__perf_sched_open(struct set *set, pid_t tid);
int pmuuser__perf_sched_read(const struct set *set, struct pmuuser_sched *sched);

static inline struct perf_set *perf_of(const struct set *set)
{
	return set->backend_data;
}

/* A read that races a reset may have the new base and an older count. */
static inline uint64_t since(uint64_t count, uint64_t base)
{
	return count > base ? count - base : 0;
}

#endif /* PMUUSER_LIB_PERF_H */

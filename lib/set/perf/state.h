/* SPDX-License-Identifier: MIT */
/* What is kept for a set that is made of perf events: the fallback's, or an attached one. */
#ifndef PMUUSER_LIB_SET_PERF_STATE_H
#define PMUUSER_LIB_SET_PERF_STATE_H

#include <linux/perf_event.h>
#include <stdint.h>

#include "set/set.h"
#include "target/group.h"

#define PERF_COLUMNS (ANY_TYPE + 1)

enum perf_role {
	ROLE_STOCK, /* on a core's own PMU, where it can lose its counter */
	ROLE_SAFE, /* software, or on the module's PMU */
	ROLE_FLEXIBLE, /* a stock one that the module made, which gives way to sets */
	ROLE_REFERENCE, /* see pmuuser__perf_add_reference() */
};

/**
 * struct perf_group - events that one read() returns
 * @first: their leader's place in perf_set::fds, where the others follow it
 * @role: enum perf_role
 * @column: the core type that they count on, or ANY_TYPE
 * @size: how many they are
 * @cell: the event and core type that each adds to. For a dummy, and past @size,
 *	that is a spare row after the set's last event.
 */
struct perf_group {
	uint32_t first;
	uint8_t role;
	uint8_t column;
	uint8_t size;
	struct {
		uint8_t row;
		uint8_t column;
	} cell[MAX_GROUP];
};

/* One event's count at the last reset. */
struct perf_base {
	uint64_t total;
	uint64_t split[PMUUSER_MAX_CORE_TYPES];
};

/**
 * struct perf_sched - where pmuuser_read_sched() gets its figures
 * @dir: the thread's directory in /proc, if it has one
 * @inode: that directory's
 * @first: the scheduler's totals at open
 * @last: the same when the owner last looked
 */
struct perf_sched {
	struct held_file dir;
	ino_t inode;
	struct pmuuser_sched first;
	struct pmuuser_sched last;
};

/**
 * struct perf_set - set::backend_data
 * @fds: every event, to be closed
 * @nr_fds: entries in @fds
 * @groups: what to read, each reference event before the groups that it watches
 * @nr_groups: entries in @groups
 * @fds_room: entries allocated in @fds
 * @groups_room: and in @groups
 * @widest: the size of the largest group
 * @final: for a caller on each CPU, 1 + the group to deal with last, or 0 for any
 * @base: for each event, shared with forked children
 * @opener: the process that made the set
 * @sched: for pmuuser_read_sched()
 * @direct: for reads with no syscall, or NULL
 * @ends_at_exec: the events do, even if a forked child holds their descriptors
 * @gave_way: a flexible event has missed some of its time
 */
struct perf_set {
	struct held_event *fds;
	size_t nr_fds;
	struct perf_group *groups;
	size_t nr_groups;
	size_t fds_room;
	size_t groups_room;
	unsigned int widest;
	uint16_t final[CPU_SETSIZE];
	struct perf_base *base;
	pid_t opener;
	struct perf_sched sched;
	struct perf_direct *direct;
	bool ends_at_exec;
	bool gave_way;
};

static inline struct perf_set *perf_of(const struct set *set)
{
	return set->backend_data;
}

/* A read that races a reset may have the new base and an older count. */
static inline uint64_t since(uint64_t count, uint64_t base)
{
	return count > base ? count - base : 0;
}

/* Whether the calling thread can have them. If so, pass each event through the next two. */
bool pmuuser__perf_direct_init(struct set *set);
void pmuuser__perf_direct_ask(struct perf_event_attr *attr);
void pmuuser__perf_direct_map(struct set *set, unsigned int event, int fd);
/* Point the readers at the events that were mapped on every core type. */
void pmuuser__perf_direct_bind(struct set *set);
void pmuuser__perf_direct_close(struct set *set);

void pmuuser__perf_sched_open(struct set *set, pid_t tid);
void pmuuser__perf_sched_close(struct set *set);
int pmuuser__perf_sched_read(const struct set *set, struct pmuuser_sched *sched);

/* What comes before an abort handler on arm64: glibc's choice, a brk. */
#define RSEQ_SIGNATURE 0xd428bc00

/* The start of the kernel's struct rseq, whose header has changed from release to release. */
struct rseq_area {
	uint32_t cpu_id_start;
	int32_t cpu_id;
	uint64_t rseq_cs;
};

/* NULL if the thread can have none. */
struct rseq_area *pmuuser__rseq_get(void);
/* Only from the thread that got it. */
void pmuuser__rseq_put(struct rseq_area *area);

#endif /* PMUUSER_LIB_SET_PERF_STATE_H */

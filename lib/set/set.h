/* SPDX-License-Identifier: MIT */
/* A set, and the backends that count for it. */
#ifndef PMUUSER_LIB_SET_SET_H
#define PMUUSER_LIB_SET_SET_H

#include "events/events.h"
#include "target/event.h"

#define BARE_MRS (PMUUSER_RAW_CYCLES_PMUV3 | PMUUSER_RAW_CYCLES_APPLE)
#define RAW_CYCLES (PMUUSER_RAW_CYCLES_ANY | BARE_MRS)

struct set;
struct pmuuser_metrics;
struct pmuuser_page;

enum set_op { SET_ENABLE, SET_DISABLE, SET_RESET };

/**
 * struct set_backend - one way of counting
 * @read: the counts, from any thread or child; async-signal-safe
 * @read_split: likewise, into zeroed rows
 * @read_details: both at once, and the coverage, each unless it is NULL; or NULL if every
 *	event is split and whole
 * @read_sched: likewise, into a zeroed structure
 * @control: enable, disable or reset
 * @close: release what the backend holds, even after a failed open
 */
struct set_backend {
	int (*read)(const struct set *set, uint64_t *counts);
	int (*read_split)(const struct set *set, uint64_t counts[][PMUUSER_MAX_CORE_TYPES]);
	int (*read_details)(const struct set *set, uint64_t *counts,
			    uint64_t split[][PMUUSER_MAX_CORE_TYPES], double *coverage);
	int (*read_sched)(const struct set *set, struct pmuuser_sched *sched);
	int (*control)(struct set *set, enum set_op op);
	void (*close)(struct set *set);
};

/* The counts at one pmuuser_publish(), and pmuuser_page::seq just before it. */
struct set_publication {
	uint32_t page_seq;
	uint64_t counts[PMUUSER_MAX_EVENTS];
};

/**
 * struct set - what a struct pmuuser is part of
 * @run_code: for a set that is read as a run, the run's first step
 * @run_last: a bit for the slot of its last
 * @page: the module's page, if this set has one
 * @run_before: the place in @page that is one event before the run's first
 * @head: what inline code sees
 * @steps: the program of pmuuser__read_all_direct(), one step past the events
 * @fenced_steps: the same for pmuuser__read_all_fenced()
 * @read_fenced: as pmuuser::read_all, but with a fence just before each counter is read
 * @machine: this machine
 * @events: the parsed list
 * @backend: who counts
 * @backend_data: the backend's own
 * @file: the module's file for this set, if it has one
 * @path: PMUUSER_PATH_*
 * @direct: bit n is set if the owner reads event n with no syscall
 * @refreshed: bit n is set if the owner reads it from @page after one
 * @unsplit: bit n is set if event n cannot be told apart by core type
 * @resets: grows before and after each pmuuser_reset()
 * @otherwise: as given to pmuuser_reader_with()
 * @metrics: the first that pmuuser_metrics_open_for() has made, and then NULL
 * @owner: pmuuser__thread_token() of the thread that is counted, or 0
 * @publications: how many there have been; the last is in @published[n % 2]
 * @published: two, so that a reader never waits for a writer
 *
 * A set starts a page of its own, and the next page is kept for @page. So
 * it can be found from a pointer into either. What precedes @head is within
 * reach of an ldp from it.
 */
struct set {
	uint64_t (*run_code)(const void *arg);
	uint64_t run_last;
	const struct pmuuser_page *page;
	const void *run_before;
	struct pmuuser head;
	struct pmuuser_reader steps[PMUUSER_MAX_EVENTS + 1];
	struct pmuuser_reader fenced_steps[PMUUSER_MAX_EVENTS + 1];
	int (*read_fenced)(const struct pmuuser *set, uint64_t *counts);
	const struct pmuuser__machine *machine;
	struct pmuuser__events *events;
	const struct set_backend *backend;
	void *backend_data;
	struct held_file file;
	int path;
	uint32_t direct;
	uint32_t refreshed;
	uint32_t unsplit;
	uint32_t resets;
	uint64_t (*otherwise)(const struct pmuuser *set, unsigned int index);
	struct pmuuser_metrics *metrics[8];
	uint64_t owner;
	uint64_t publications;
	struct set_publication published[2];
};

static inline struct set *to_set(const struct pmuuser *head)
{
	return (struct set *)((const char *)head - offsetof(struct set, head));
}

/* The first step of an open: clear *@head, and refuse @flags that are not @known. */
int pmuuser__set_check(struct pmuuser **head, unsigned int flags, unsigned int known);

/*
 * Make a set that takes @events, even on failure, and have @build give it a backend. Its readers
 * all go through set_backend::read, unless the backend points some at faster code.
 */
int pmuuser__set_open(struct pmuuser **head, struct pmuuser__events *events,
		      int (*build)(struct set *set, void *arg), void *arg);

extern size_t pmuuser__known_page_size __attribute__((__visibility__("hidden")));

/* Known once a set exists. */
static inline size_t pmuuser__page_size(void)
{
	return __atomic_load_n(&pmuuser__known_page_size, __ATOMIC_RELAXED);
}

/* The set that @member points into. */
static inline const struct set *set_holding(const void *member)
{
	size_t offset = (uintptr_t)member & (pmuuser__page_size() - 1);

	return (const struct set *)((const char *)member - offset);
}

static inline bool set_is_all_direct(const struct set *set)
{
	return set->direct == (1ULL << set->events->count) - 1;
}

static inline void mark_unsplit(const struct set *set, uint64_t split[][PMUUSER_MAX_CORE_TYPES])
{
	for (uint32_t left = set->unsplit; left; left &= left - 1)
		for (unsigned int type = 0; type < set->machine->nr_types; type++)
			split[__builtin_ctz(left)][type] = UINT64_MAX;
}

/* Whether the owner reads all of @set without having the kernel stop its counters. */
static inline bool set_is_read_in_place(const struct set *set)
{
	return (set->direct | set->refreshed) == (1ULL << set->events->count) - 1;
}

/* Read through the backend. These are async-signal-safe and keep errno. */
uint64_t pmuuser__read_slowly(const struct set *set, unsigned int index);
int pmuuser__read_all_slowly(const struct pmuuser *head, uint64_t *counts);

/*
 * A value that no other thread of this process has had. A forked child keeps
 * its parent's. The low half is the offset of its own copy from the thread
 * pointer, for the arm64 readers.
 */
uint64_t pmuuser__thread_token(void);

/* Whether the caller opened @set, and is not a forked copy of the thread that did. */
bool pmuuser__is_owner(const struct set *set);

/* For a set of perf events: rename the faults that are of user code alone. */
int pmuuser__settle_software(struct set *set);

/*
 * pmuuser_open() of the @events whose bits are set in @chosen. But several that
 * do not fit in the module's counters are -ENOSPC even if stock perf has room.
 */
int pmuuser__open(struct pmuuser **set, const struct pmuuser__events *events, uint32_t chosen,
		  unsigned int flags);

/* Likewise, pmuuser_attach(). */
int pmuuser__attach(struct pmuuser **set, const struct pmuuser__events *events, uint32_t chosen,
		    pid_t tid, unsigned int flags);

#endif /* PMUUSER_LIB_SET_SET_H */

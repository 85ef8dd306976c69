/* SPDX-License-Identifier: MIT */
/* The threads of the process: where they may run, and whether a function puts them to work. */
#ifndef PMUUSER_LIB_MEASURE_CREW_H
#define PMUUSER_LIB_MEASURE_CREW_H

#include <sched.h>

#include "events/events.h"

/**
 * struct effort - CPU time, in nanoseconds
 * @least: what it was at least, at the last look
 * @most: and at most
 * @mark: @most at an earlier look
 * @at_rest: what it gained while the caller last slept
 * @independent: it goes on growing with no call to cause that
 */
struct effort {
	int64_t least;
	int64_t most;
	int64_t mark;
	int64_t at_rest;
	bool independent;
};

/**
 * struct member - a thread other than the caller
 * @tid: its number
 * @effort: its time
 * @woken: a call has put it to work
 * @moved: it is on the harness's CPUs, and must get @own back
 * @own: its affinity otherwise
 * @set: counts it in this pass, or NULL
 */
struct member {
	pid_t tid;
	struct effort effort;
	bool woken;
	bool moved;
	cpu_set_t own;
	struct pmuuser *set;
};

/*
 * A thread that ends before its first tick may leave no CPU time behind. The module
 * counts it in @forks. Failing that, an inherited task-clock sees it: the caller's own
 * part is timed apart, and for longer.
 */
struct offspring {
	struct pmuuser *forks, *own, *all;
	uint64_t own_before, all_before;
};

/**
 * struct crew - starts as zeros, but for @allowed
 * @allowed: the affinity that the caller came with
 * @bound: the one that the harness has given it, or empty
 * @members: in the order of their numbers
 * @count: how many
 * @unlisted: /proc would not list them
 * @departed: the time of those that have ended
 * @offspring: watched during a trial or a pass
 * @forked: there were some in a pass
 * @passing: the time of threads that came and went unlisted, and of reaped children
 * @helps: the function's work is shared with some of these
 * @only_if_awaited: that takes a caller who sleeps in most of its calls
 */
struct crew {
	cpu_set_t allowed;
	cpu_set_t bound;
	struct member *members;
	size_t count;
	bool unlisted;
	int64_t departed;
	struct offspring offspring;
	bool forked;
	struct effort passing;
	bool helps;
	bool only_if_awaited;
};

/* Start to watch for threads that run. */
int pmuuser__crew_watch(struct crew *crew);
/* Between these two, watch for new ones that are too brief to be seen running. */
void pmuuser__crew_begin_pass(struct crew *crew);
void pmuuser__crew_end_pass(struct crew *crew);
/* If there were some, find out whether @call(@arg) is the cause, and set @crew->helps. */
int pmuuser__crew_review(struct crew *crew, void (*call)(void *arg), void *arg);

/* Get and set the calling thread's affinity, with a message on failure. */
int pmuuser__get_affinity(cpu_set_t *cpus);
int pmuuser__set_affinity(const cpu_set_t *cpus);

/* Bind the caller to @cpus, and the crew too if it helps. */
int pmuuser__crew_bind(struct crew *crew, const cpu_set_t *cpus);
/* Undo that, also for each thread that has inherited it. */
int pmuuser__crew_release(struct crew *crew);

/* Count the members as pmuuser__attach() would. Detach even if this fails. */
int pmuuser__crew_attach(struct crew *crew, const struct pmuuser__events *events, uint32_t chosen,
			 unsigned int flags);
/* Add their counts to @sums. */
int pmuuser__crew_read(const struct crew *crew, uint64_t *sums);
void pmuuser__crew_detach(struct crew *crew);

void pmuuser__crew_free(struct crew *crew);

#endif /* PMUUSER_LIB_MEASURE_CREW_H */

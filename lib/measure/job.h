/* SPDX-License-Identifier: MIT */
/* What counting a function and timing it share. */
#ifndef PMUUSER_LIB_MEASURE_JOB_H
#define PMUUSER_LIB_MEASURE_JOB_H

#include <time.h>

#include "base/util.h"
#include "measure/crew.h"
#include "measure/harness.h"

/* Even once the budget is spent: a median of fewer would pass over no outlier. */
#define LEAST_SAMPLES 3U
#define NO_DEADLINE UINT64_MAX

/**
 * struct job - a run in progress
 * @harness: whose it is
 * @function: what is measured
 * @baseline: what is subtracted
 * @arg: for both
 * @name: of the function
 * @runs: one for each value so far
 * @run: the last of them, where the results go
 * @progress: of a sweep
 * @crew: the other threads
 * @type: the core type that the thread is on
 * @deadline: when the budget for this case and type is spent
 * @pass: the number of the pass on that type
 * @set: the events of this pass
 * @region: reads them
 * @width: how many those are
 * @samples: a row of options.samples counts for each of them
 * @kept: how much of each row is filled
 * @calls: how many calls that took
 * @disturbed: the rows hold preempted calls, for want of better
 */
struct job {
	const struct pmuuser_harness *harness;
	void (*function)(void *arg);
	void (*baseline)(void *arg);
	void *arg;
	const char *name;
	struct run *runs;
	struct run *run;
	struct pmuuser__progress progress;
	struct crew crew;
	unsigned int type;
	uint64_t deadline;
	unsigned int pass;
	struct pmuuser *set;
	struct pmuuser_region *region;
	unsigned int width;
	uint64_t *samples;
	unsigned int kept;
	unsigned int calls;
	bool disturbed;
};

static inline uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline bool has_passed(uint64_t deadline)
{
	return deadline != NO_DEADLINE && now_ns() >= deadline;
}

/* When @part of @whole of the time from now to @deadline will have passed. */
static inline uint64_t part_way_to(uint64_t deadline, unsigned int part, unsigned int whole)
{
	uint64_t now;

	if (deadline == NO_DEADLINE)
		return deadline;
	now = now_ns();
	return now < deadline ? now + (deadline - now) / whole * part : deadline;
}

static inline bool is_cancelled(const struct job *job)
{
	return READ_ONCE(job->harness->cancelled);
}

/* Get ready for a call. False if the run has been cancelled, and there must be none. */
static inline bool set_up(const struct job *job)
{
	if (job->harness->options.setup && !is_cancelled(job))
		job->harness->options.setup(job->arg);
	return !is_cancelled(job);
}

/* Time the function where the thread is. It leaves @job->samples for the caller to free. */
int pmuuser__time_job(struct job *job, struct timing *timing);

#endif /* PMUUSER_LIB_MEASURE_JOB_H */

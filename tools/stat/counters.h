/* SPDX-License-Identifier: MIT */
/* pmuuser stat: the sets of one pass. */
#ifndef PMUUSER_TOOLS_STAT_COUNTERS_H
#define PMUUSER_TOOLS_STAT_COUNTERS_H

#include "stat/job.h"

/* A process or a thread that is counted. */
struct target {
	struct pmuuser *set; /* NULL if the pass has only tool events */
	char name[THREAD_NAME_SIZE];
	struct stat_result *last; /* for the caller, and freed with the rest */
};

struct counters {
	uint32_t chosen; /* of the job's events */
	struct target *targets;
	size_t count;
};

/* A command that wants counters matters more than counts that nobody asked for. */
static inline bool gives_way(const struct stat_job *job)
{
	return !job->nr_pids && !job->on_cpus && job->nr_passes == 1 &&
	       job->defaults == (1ULL << job->nr_events) - 1;
}

/*
 * Attach the @chosen events to thread @id, or with @whole to all of its process.
 * Returns 0 or a negative errno with the library's message.
 */
int stat_attach(const struct stat_job *job, uint32_t chosen, pid_t id, unsigned int flags,
		bool whole, struct pmuuser **set);

/* Count the job's processes, or @child. */
int counters_open(struct counters *counters, struct stat_job *job, pid_t child);
int counters_enable(const struct counters *counters);
/* Add what @target has counted to @result. */
int counters_add(const struct counters *counters, const struct stat_job *job,
		 const struct target *target, struct stat_result *result);
void counters_close(struct counters *counters);

#endif /* PMUUSER_TOOLS_STAT_COUNTERS_H */

/* SPDX-License-Identifier: MIT */
/* pmuuser stat: what was asked for, and what came of it. */
#ifndef PMUUSER_TOOLS_STAT_JOB_H
#define PMUUSER_TOOLS_STAT_JOB_H

#include <stdio.h>

#include "common/child.h"
#include "common/machine.h"
#include "common/outfile.h"

#define MAX_PIDS 256
#define MAX_SKIPPED 24
#define THREAD_NAME_SIZE 64

/* A default event that cannot be had here. */
struct stat_skipped {
	const char *name;
	char reason[512];
};

struct stat_job {
	/* What to count */
	char list[PMUUSER_MAX_LIST + 1]; /* as -e gave it, and then with what is added */
	char metric_list[PMUUSER_MAX_LIST + 1]; /* likewise, -M */
	bool in_passes; /* run the command as often as it takes */
	bool no_inherit;
	unsigned int detail; /* how many times -d was given */

	/* Whom */
	char **command; /* or NULL */
	pid_t pids[MAX_PIDS]; /* to count instead of the command */
	unsigned int nr_pids;
	bool by_tid; /* they are threads */
	bool per_thread;
	bool on_cpus; /* count whatever runs there instead */
	const char *cpu_list; /* or NULL for all */
	const char *cgroup; /* or NULL */
	bool per_core;
	bool per_cpu;
	bool estimate; /* let perf multiplex them */
	bool apart; /* see CHILD_APART */

	/* When. Each is 0 if it was not asked for. */
	unsigned long delay_ms;
	unsigned long timeout_ms;
	unsigned long interval_ms;
	unsigned long interval_count;
	unsigned long repeat;

	/* How to report */
	const char *separator; /* between CSV fields */
	struct outfile out;
	bool json;
	bool csv;
	bool plain_numbers;

	/* What stat_choose() makes of all that */
	const struct machine *machine;
	cpu_set_t cpus;
	struct pmuuser_event events[PMUUSER_MAX_EVENTS];
	unsigned int nr_events;
	struct pmuuser_metrics *metrics; /* or NULL */
	struct stat_skipped skipped[MAX_SKIPPED];
	unsigned int nr_skipped;
	uint32_t defaults; /* the events that nobody asked for by name */
	uint32_t passes[PMUUSER_MAX_EVENTS]; /* the events of each */
	unsigned int nr_passes;

	/* So far */
	int status; /* the last failure of the command, or 0 */
	struct pmuuser__table table; /* whose columns keep their widths from one report to the next */
	unsigned long reports;
	bool with_module; /* as opposed to stock perf */
};

/* One event's count, or the time. */
struct stat_row {
	uint64_t count;
	uint64_t split[PMUUSER_MAX_CORE_TYPES];
	double missed; /* the share of its time without a counter, if it is an estimate */
	double error_percent; /* the standard error of a mean of several runs */
	double split_error_percent[PMUUSER_MAX_CORE_TYPES];
};

/* One report: a run, an interval, or the mean of several runs. */
struct stat_result {
	struct stat_row event[PMUUSER_MAX_EVENTS];
	struct stat_row elapsed_ns;
	uint64_t time_ns; /* since the start, when an interval ended */
	unsigned long runs;
	char part[THREAD_NAME_SIZE]; /* "NAME-TID", or a list of CPUs */
};

/* Whether each thread, core or CPU has a report of its own. */
static inline bool in_parts(const struct stat_job *job)
{
	return job->per_thread || job->per_core || job->per_cpu;
}

/* Whether we measure it ourselves, so that it is in no set. */
static inline bool is_time(const struct pmuuser_event *event)
{
	return event->source >= PMUUSER_SOURCE_ELAPSED;
}

#endif /* PMUUSER_TOOLS_STAT_JOB_H */

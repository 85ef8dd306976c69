/* SPDX-License-Identifier: MIT */
/* pmuuser stat: what was asked for, the steps that do it, and what came of it. */
#ifndef PMUUSER_TOOLS_STAT_JOB_H
#define PMUUSER_TOOLS_STAT_JOB_H

#include <stdio.h>
#include <string.h>

#include "common/child.h"
#include "common/control.h"
#include "common/machine.h"
#include "common/options.h"
#include "common/outfile.h"
#include "stat/cgroups.h"
#include "stat/input.h"

#define MAX_SKIPPED 24
#define THREAD_NAME_SIZE 64

/* A default event that cannot be had here. */
struct stat_skipped {
	const char *name;
	char reason[512];
};

/* Why some of a command's work is in no count. */
enum uncounted { UNCOUNTED_PRIVILEGED, UNCOUNTED_LEFT_RUNNING, NR_UNCOUNTED };

/* A process, a thread, or some CPUs that are counted. */
struct target {
	struct pmuuser *set; /* NULL if the pass has only tool events */
	char name[THREAD_NAME_SIZE];
	cpu_set_t cpus;
	const struct cgroup *cgroup; /* whose share of those it is, or NULL */
	pid_t tid; /* its thread, or 0 */
	pid_t pid; /* or 0; it has those of this process's threads that no other target has */
	unsigned int *instances; /* if it is a place, its uncore PMUs in counters::devices */
	size_t nr_instances;
	uint32_t absent; /* and the job's events that nothing there counts */
	struct stat_result *last; /* for the caller, and freed with the rest */
};

struct counters {
	uint32_t chosen; /* of the job's events */
	struct target *targets;
	size_t count;
	struct ledger *ledger; /* by BPF; only the first target then has a set, of all the CPUs */
	struct pmuuser *devices; /* by place, the one set of the uncore events; or NULL */
	uint32_t in_devices; /* its events */
};

enum by_place { NOT_BY_PLACE, BY_INSTANCE, BY_CHANNEL, BY_NODE, BY_SOCKET };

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
	struct cgroups cgroups;
	bool nested; /* some of those are under others */
	bool by_bpf;
	bool per_core;
	bool per_cpu;
	enum by_place by_place;
	bool estimate; /* let perf multiplex them */
	bool apart; /* see CHILD_APART; and wait a little for what it leaves running */
	int (*before_pass)(void *arg); /* or NULL; what it does is not counted */
	void *before_arg;

	/* When. Each is 0 if it was not asked for. */
	unsigned long delay_ms;
	unsigned long timeout_ms;
	unsigned long interval_ms;
	unsigned long interval_count;
	unsigned long repeat;
	struct control control;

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
	struct counters early; /* from a trial, disabled, for the first run */

	/* So far */
	int status; /* the last failure of the command, or 0 */
	char uncounted[NR_UNCOUNTED][128]; /* a sentence for each that has been seen, or empty */
	struct input input;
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
	uint64_t peak_memory; /* of the largest process of a command that has ended, in bytes */
	unsigned long runs;
	char part[THREAD_NAME_SIZE]; /* "NAME-TID", a list of CPUs, or a place */
	uint32_t absent; /* the events that the place lacks */
	const char *cgroup; /* its name, if they are listed */
	bool continued; /* the next report is of another cgroup or place, over the same time */
};

/* Whether each thread, core, CPU or place has a report of its own. */
static inline bool in_parts(const struct stat_job *job)
{
	return job->per_thread || job->per_core || job->per_cpu || job->by_place;
}

static inline const char *part_title(const struct stat_job *job)
{
	static const char titles[][10] = { "cpu", "instance", "channel", "node", "socket" };

	return job->per_thread ? "thread" : titles[job->by_place];
}

/* Whether there are several reports for the same time. */
static inline bool reports_apart(const struct stat_job *job)
{
	return in_parts(job) || job->cgroups.listed;
}

/* Whether the command is what is counted, and is not just there to take time. */
static inline bool counts_command(const struct stat_job *job)
{
	return !job->nr_pids && !job->on_cpus;
}

/* Whether the counting waits for -D's time, or for a command of --control. */
static inline bool starts_later(const struct stat_job *job)
{
	return job->delay_ms || job->control.starts_off;
}

/* The first of the sentences on uncounted work, or NULL. */
static inline const char *any_uncounted(const struct stat_job *job)
{
	for (unsigned int i = 0; i < NR_UNCOUNTED; i++)
		if (job->uncounted[i][0])
			return job->uncounted[i];
	return NULL;
}

/* Whether we measure it ourselves, so that it is in no set. */
static inline bool is_time(const struct pmuuser_event *event)
{
	return event->source >= PMUUSER_SOURCE_ELAPSED;
}

/* Whether or not it fails, the caller closes the job's metrics and its early counters. */
int stat_choose(struct stat_job *job);
/* Leave out the default hardware events, which have given way to others. */
void stat_drop_hardware(struct stat_job *job);

/* A command that wants counters matters more than counts that nobody asked for. */
static inline bool gives_way(const struct stat_job *job)
{
	return counts_command(job) && job->nr_passes == 1 &&
	       job->defaults == (1ULL << job->nr_events) - 1;
}

/*
 * Attach the @chosen events to thread @id, or with @whole to all of its process.
 * A job on CPUs is attached to @cpus instead. Returns 0 or a negative errno with the library's message.
 */
int stat_attach(const struct stat_job *job, uint32_t chosen, const cpu_set_t *cpus, pid_t id,
		unsigned int flags, bool whole, struct pmuuser **set);

/* Attach to the job's processes or CPUs, or to @child. Fails as stat_attach() does. */
int counters_attach(struct counters *counters, const struct stat_job *job, pid_t child,
		    unsigned int flags);
/* The same for a run, which takes the early counters if there are any. */
int counters_open(struct counters *counters, struct stat_job *job, pid_t child);
int counters_turn(const struct counters *counters, bool on);
/* Call this before each round of counters_add(). */
int counters_settle(const struct counters *counters, const struct stat_job *job);
/* Add what @target has counted to @result. */
int counters_add(const struct counters *counters, const struct stat_job *job,
		 const struct target *target, struct stat_result *result);
void counters_close(struct counters *counters);

struct derived {
	struct pmuuser_metric_value metrics[PMUUSER_MAX_METRICS];
	struct pmuuser_metric_value ipc;
	double missed[PMUUSER_MAX_METRICS]; /* the most that any of a metric's events did */
	double ipc_missed;
	struct pmuuser_metric_value cpufreq;
	bool has_cpufreq;
	unsigned int nr_metrics;
	bool absent[PMUUSER_MAX_METRICS]; /* it needs an event that the place lacks */
	bool has_ipc; /* instructions and cycles were counted alike */
	bool ipc_is_a_metric; /* and so needs no row of its own */
	bool unlike_passes; /* a metric has no value because they ran on unlike cores */
};

/* The place of a metric among the job's, or -1. */
static inline int stat_find_metric(const struct stat_job *job, const char *name)
{
	for (unsigned int i = 0; job->metrics && i < pmuuser_metrics_size(job->metrics); i++)
		if (!strcmp(pmuuser_metrics_name(job->metrics, i), name))
			return (int)i;
	return -1;
}

void stat_derive(const struct stat_job *job, const struct stat_result *result,
		 struct derived *derived);

static inline bool counts_on(const struct pmuuser_event *event, unsigned int type)
{
	return event->core_types >> type & 1;
}

int stat_print(struct stat_job *job, const struct stat_result *result);
/* Add "environment" to an object. */
void json_environment(struct pmuuser__json *json);

/* Do all that @job asks, and return the exit status. */
int stat_repeat(struct stat_job *job);

/*
 * Make each pass once, after catch_signals(). Intervals and threads are reported as they
 * come, and anything else is left in @result, whose runs are 0 if a pass was left undone.
 */
int stat_run(struct stat_job *job, struct stat_result *result);

#endif /* PMUUSER_TOOLS_STAT_JOB_H */

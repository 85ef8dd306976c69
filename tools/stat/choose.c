// SPDX-License-Identifier: MIT
/* pmuuser stat: settling the events, the metrics and the passes. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stat/choose.h"
#include "stat/counters.h"

/* Each comes with so many -d. If counters are short, the earlier are kept. */
static const struct {
	const char *name;
	unsigned int detail;
	const char *metric; /* that it completes */
} default_events[MAX_SKIPPED] = {
	{ "task-clock", 0, NULL },
	{ "context-switches", 0, NULL },
	{ "cpu-migrations", 0, NULL },
	{ "page-faults", 0, NULL },
	{ "cycles", 0, NULL },
	{ "instructions", 0, NULL },
	{ "branches", 0, NULL },
	{ "branch-misses", 0, NULL },
	{ "L1-dcache-loads", 1, NULL },
	{ "L1-dcache-load-misses", 1, "l1d_cache_miss_ratio" },
	{ "LLC-loads", 1, NULL },
	{ "LLC-load-misses", 1, "ll_cache_read_miss_ratio" },
	{ "L1-icache-loads", 2, NULL },
	{ "L1-icache-load-misses", 2, "l1i_cache_miss_ratio" },
	{ "dTLB-loads", 2, NULL },
	{ "dTLB-load-misses", 2, "l1d_tlb_miss_ratio" },
	{ "iTLB-loads", 2, NULL },
	{ "iTLB-load-misses", 2, "l1i_tlb_miss_ratio" },
	{ "L1-dcache-prefetches", 3, NULL },
	{ "L1-dcache-prefetch-misses", 3, NULL },
};

static int try_on(const struct stat_job *job, uint32_t chosen, pid_t pid)
{
	struct pmuuser *set;
	int ret = stat_attach(job, chosen, pid, PMUUSER_DISABLED, pid && !job->by_tid, &set);

	pmuuser_close(set);
	return ret;
}

/* A process may have sets of its own. Whatever else is wrong with it, the real attach will say. */
static int try_events(const void *arg, uint32_t chosen)
{
	const struct stat_job *job = arg;
	int ret = try_on(job, chosen, 0);

	for (unsigned int i = 0; !ret && i < job->nr_pids; i++) {
		ret = try_on(job, chosen, job->pids[i]);
		ret = lacks_room(ret) ? ret : 0;
	}
	return ret;
}

/* Add @name to the job's events if it can be counted beside them. */
static int add_default(struct stat_job *job, const char *name)
{
	struct pmuuser__events *one, *before = job->events, *tried = NULL;
	unsigned int index = before ? before->count : 0;
	int ret = pmuuser__events_parse(job->machine, name, FOR_A_SET, &one);

	if (!ret && before)
		ret = pmuuser__events_copy(before, ALL_EVENTS, &tried);
	if (!ret)
		ret = pmuuser__events_add(&tried, &one->event[0]);
	job->events = tried;
	if (!ret)
		ret = try_events(job, job->in_passes ? BIT(index) : ALL_EVENTS);
	if (!ret)
		job->defaults |= BIT(index);
	job->events = ret ? before : tried;
	pmuuser__events_free(ret ? tried : before);
	pmuuser__events_free(one);
	return ret;
}

static void add_metric_if_counted(struct stat_job *job, const char *name)
{
	struct pmuuser_metrics *metrics;

	if (!pmuuser__metrics_new(&metrics, job->machine, name, job->events, METRICS_FIXED_EVENTS))
		pmuuser__append(job->metric_list, sizeof(job->metric_list), "%s%s",
				job->metric_list[0] ? "," : "", name);
	pmuuser_metrics_close(metrics);
}

static void add_defaults(struct stat_job *job)
{
	unsigned int least = !!job->events;

	for (size_t i = 0; default_events[i].name && default_events[i].detail <= job->detail; i++) {
		struct stat_skipped *skipped = &job->skipped[job->nr_skipped];
		int ret;

		if (default_events[i].detail < least)
			continue;
		ret = add_default(job, default_events[i].name);
		if (!ret && default_events[i].metric)
			add_metric_if_counted(job, default_events[i].metric);
		if (!ret)
			continue;
		skipped->name = default_events[i].name;
		(void)snprintf(skipped->reason, sizeof(skipped->reason), "%s%s", pmuuser_error(),
			       lacks_room(ret) && !job->nr_pids ? ", or add --passes" : "");
		job->nr_skipped++;
	}
}

/* Bind the metrics, if there are any, and add the events that they need. */
static int add_metrics(struct stat_job *job)
{
	int ret;

	if (!job->metric_list[0])
		return 0;
	pmuuser_metrics_close(job->metrics);
	ret = pmuuser__metrics_new(&job->metrics, job->machine, job->metric_list, job->events,
				   METRICS_OF_A_PROGRAM);
	if (ret)
		return ret;
	pmuuser__events_free(job->events);
	return pmuuser__events_copy(job->metrics->events, ALL_EVENTS, &job->events);
}

/* @events, with the whole of each {group} that they touch. */
static uint32_t with_groups(const struct stat_job *job, uint32_t events)
{
	for (unsigned int i = job->events->count; i-- > 1;)
		events |= job->events->event[i].joined && events & BIT(i) ? BIT(i - 1) : 0;
	for (unsigned int i = 1; i < job->events->count; i++)
		events |= job->events->event[i].joined && events & BIT(i - 1) ? BIT(i) : 0;
	return events;
}

/* A metric is best worked out from one run, so its events wait for a pass with room for all. */
static int choose_pass(const struct stat_job *job, uint32_t pending, uint32_t *chosen)
{
	uint32_t waiting = 0;

	*chosen = 0;
	for (unsigned int i = 0; job->metrics && i < pmuuser_metrics_size(job->metrics); i++) {
		uint32_t needs = with_groups(job, pmuuser__metric_events(job->metrics, i)) &
				 pending;

		if (!(needs & ~*chosen))
			continue;
		if (!try_events(job, *chosen | needs))
			*chosen |= needs;
		else if (*chosen && !try_events(job, needs))
			waiting |= needs;
	}
	return pmuuser__choose_pass(job->events, pending & ~*chosen & ~waiting, try_events, job,
				    chosen);
}

static int divide(struct stat_job *job)
{
	uint32_t pending = (1ULL << job->events->count) - 1;
	int ret = 0;

	for (job->nr_passes = 0; !ret && pending; job->nr_passes++) {
		uint32_t *chosen = &job->passes[job->nr_passes];

		*chosen = pending;
		if (job->in_passes)
			ret = choose_pass(job, pending, chosen);
		pending &= ~*chosen;
	}
	return ret;
}

/* These come from wait4(), and so are of a whole command. */
static int check_times(const struct stat_job *job)
{
	for (unsigned int i = 0; i < job->events->count; i++) {
		if (job->events->event[i].tool > TOOL_DURATION &&
		    (job->nr_pids || job->on_cpus || job->interval_ms || job->delay_ms ||
		     job->no_inherit))
			return complain(
				"'%s' is known only for the whole of a command, so not with "
				"-p, -t, -a, -I, -D or -i; task-clock is",
				job->events->event[i].name);
	}
	return 0;
}

/* As in perf, uncore events alone imply -a. */
static int choose_cpus(struct stat_job *job)
{
	bool uncore = false, others = job->detail || job->nr_pids;

	for (unsigned int i = 0; job->events && i < job->events->count; i++) {
		const struct pmuuser__event *event = &job->events->event[i];

		uncore |= event->outside == OUTSIDE_UNCORE;
		others |= event->outside != OUTSIDE_UNCORE && !event->tool;
	}
	if (uncore && (job->per_core || job->per_cpu))
		return complain(
			"an uncore event belongs to no core, so cannot be used with --per-core or -A");
	job->on_cpus |= uncore && !others;
	if (uncore && !job->on_cpus)
		return complain("an uncore event cannot follow a thread; count CPUs, with -a");
	job->estimate &= job->on_cpus;
	return job->on_cpus ?
		       check_library(pmuuser__choose_cpus(job->cpu_list, false, &job->cpus)) :
		       0;
}

/* An event for one core type would read as zero on the CPUs of another. */
static int check_types(const struct stat_job *job)
{
	uint32_t types = 0;

	for (int cpu = 0; job->on_cpus && cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &job->cpus))
			types |= BIT(pmuuser__type_of_cpu(job->machine, cpu));
	for (unsigned int i = 0; types && i < job->events->count; i++)
		if (!job->events->event[i].software && !(job->events->event[i].types & types))
			return complain("none of those CPUs counts '%s'",
					job->events->event[i].name);
	return 0;
}

int stat_choose(struct stat_job *job)
{
	int ret = pmuuser__machine(&job->machine);

	if (!ret && job->list[0])
		ret = pmuuser__events_parse(job->machine, job->list, FOR_A_PROGRAM, &job->events);
	ret = check_library(ret ?: add_metrics(job)) ?: choose_cpus(job);
	if (ret)
		return ret;
	add_defaults(job);
	if (!job->events)
		return complain("%s", job->skipped[0].reason);
	if (job->detail)
		ret = add_metrics(job);
	return check_library(ret ?: divide(job)) ?: check_times(job) ?: check_types(job);
}

/* They come after the software events, so those keep their places. */
void stat_drop_hardware(struct stat_job *job)
{
	static const char why[] = "gave its counter to the command or to CPU-wide events; "
				  "to insist on it, name it with -e";
	struct pmuuser__events *events = job->events;
	unsigned int kept = 0, next = 0;

	while (kept < events->count && events->event[kept].software)
		kept++;
	for (unsigned int i = kept; i < events->count; i++) {
		struct stat_skipped *skipped = &job->skipped[job->nr_skipped++];

		while (strcmp(default_events[next].name, events->event[i].name) != 0)
			next++;
		skipped->name = default_events[next].name;
		(void)snprintf(skipped->reason, sizeof(skipped->reason), "'%s' %s", skipped->name,
			       why);
		if (job->reports && !job->json && !job->csv)
			complain("%s", skipped->reason);
		free(events->event[i].name);
	}
	events->count = kept;
	pmuuser_metrics_close(job->metrics);
	job->metrics = NULL;
}

void stat_forget(struct stat_job *job)
{
	pmuuser_metrics_close(job->metrics);
	pmuuser__events_free(job->events);
}

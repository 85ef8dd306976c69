// SPDX-License-Identifier: MIT
/* pmuuser stat: settling the events, the metrics and the passes. */
#include <errno.h>
#include <string.h>

#include "common/options.h"
#include "stat/places.h"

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
	int ret = stat_attach(job, chosen, &job->cpus, pid, PMUUSER_DISABLED, pid && !job->by_tid,
			      &set);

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
		ret = LACKS_ROOM(ret) ? ret : 0;
	}
	return ret;
}

static int parse_list(struct stat_job *job)
{
	int count = pmuuser_parse_events(job->list, job->events, ARRAY_SIZE(job->events));

	if (count < 0)
		return count;
	job->nr_events = count;
	return 0;
}

/* Where each default event is tried as it is added. A trial costs as much as an attach. */
enum trial { NO_TRIAL, ON_SELF, ON_TARGETS };

/* Add @name to the job's events if it can be counted beside them. */
static int add_default(struct stat_job *job, const char *name, enum trial trial)
{
	unsigned int index = job->nr_events;
	uint32_t chosen = job->in_passes ? BIT(index) : UINT32_MAX;
	char list[sizeof(job->list)];
	int ret;

	stpcpy(list, job->list);
	ret = add_to_list(job->list, "-e", name) ? -E2BIG : parse_list(job);
	if (!ret && trial != NO_TRIAL)
		ret = trial == ON_SELF ? try_on(job, chosen, 0) : try_events(job, chosen);
	if (ret) {
		stpcpy(job->list, list);
		job->nr_events = index;
		return ret;
	}
	job->defaults |= BIT(index);
	return 0;
}

static void add_metric_if_counted(struct stat_job *job, const char *name)
{
	struct pmuuser_metrics *metrics;

	if (!pmuuser_metrics_open(&metrics, name, job->list) &&
	    pmuuser_parse_events(pmuuser_metrics_events(metrics), NULL, 0) == (int)job->nr_events)
		add_to_list(job->metric_list, "-M", name);
	pmuuser_metrics_close(metrics);
}

static void add_each_default(struct stat_job *job, enum trial trial)
{
	unsigned int least = !!job->nr_events;

	for (size_t i = 0; default_events[i].name && default_events[i].detail <= job->detail; i++) {
		struct stat_skipped *skipped = &job->skipped[job->nr_skipped];
		int ret;

		if (default_events[i].detail < least)
			continue;
		ret = add_default(job, default_events[i].name, trial);
		if (!ret && default_events[i].metric)
			add_metric_if_counted(job, default_events[i].metric);
		if (!ret)
			continue;
		skipped->name = default_events[i].name;
		(void)snprintf(skipped->reason, sizeof(skipped->reason), "%s%s", pmuuser_error(),
			       LACKS_ROOM(ret) && !job->nr_pids ? ", or add --passes" : "");
		job->nr_skipped++;
	}
}

/* To attach to processes or CPUs is the dearest part of a run, so this trial is kept for it. */
static int try_all(struct stat_job *job)
{
	int ret = job->on_cpus ? 0 : try_on(job, UINT32_MAX, 0);

	if (ret || counts_command(job))
		return ret;
	job->early.chosen = UINT32_MAX;
	ret = counters_attach(&job->early, job, 0, PMUUSER_DISABLED);
	if (ret)
		counters_close(&job->early);
	return job->on_cpus || LACKS_ROOM(ret) ? ret : 0;
}

/* They mostly all fit, so take more care only after a trial of them all has failed. */
static void add_defaults(struct stat_job *job)
{
	char list[sizeof(job->list)], metric_list[sizeof(job->metric_list)];
	enum trial last = job->nr_pids ? ON_TARGETS : ON_SELF;
	unsigned int nr_events = job->nr_events;

	stpcpy(list, job->list);
	stpcpy(metric_list, job->metric_list);
	for (enum trial trial = job->in_passes ? last : NO_TRIAL;; trial++) {
		add_each_default(job, trial);
		if (trial == last || !job->defaults || !try_all(job))
			return;
		stpcpy(job->list, list);
		stpcpy(job->metric_list, metric_list);
		job->nr_events = nr_events;
		job->nr_skipped = 0;
		job->defaults = 0;
	}
}

/* Bind the metrics, if there are any, and add the events that they need. */
static int add_metrics(struct stat_job *job)
{
	int ret;

	if (!job->metric_list[0])
		return 0;
	pmuuser_metrics_close(job->metrics);
	ret = pmuuser_metrics_open(&job->metrics, job->metric_list, job->list);
	if (ret)
		return ret;
	(void)snprintf(job->list, sizeof(job->list), "%s", pmuuser_metrics_events(job->metrics));
	return parse_list(job);
}

/* @events, with the whole of each {group} that they touch. */
static uint32_t with_groups(const struct stat_job *job, uint32_t events)
{
	for (unsigned int i = job->nr_events; i-- > 1;)
		events |= job->events[i].grouped && events & BIT(i) ? BIT(i - 1) : 0;
	for (unsigned int i = 1; i < job->nr_events; i++)
		events |= job->events[i].grouped && events & BIT(i - 1) ? BIT(i) : 0;
	return events;
}

/* A metric is best worked out from one run, so its events wait for a pass with room for all. */
static int choose_pass(const struct stat_job *job, uint32_t pending, uint32_t *chosen)
{
	const char *names[PMUUSER_MAX_EVENTS];
	uint32_t waiting = 0;

	for (unsigned int i = 0; i < job->nr_events; i++)
		names[i] = job->events[i].grouped ? NULL : job->events[i].name;
	*chosen = 0;
	for (unsigned int i = 0; job->metrics && i < pmuuser_metrics_size(job->metrics); i++) {
		uint32_t needs = with_groups(job, pmuuser_metrics_needs(job->metrics, i)) & pending;

		if (!(needs & ~*chosen))
			continue;
		if (!try_events(job, *chosen | needs))
			*chosen |= needs;
		else if (*chosen && !try_events(job, needs))
			waiting |= needs;
	}
	return pmuuser__choose_pass(names, pending & ~*chosen & ~waiting, try_events, job, chosen);
}

static int divide(struct stat_job *job)
{
	uint32_t pending = (1ULL << job->nr_events) - 1;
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
	for (unsigned int i = 0; i < job->nr_events; i++) {
		if (job->events[i].source > PMUUSER_SOURCE_ELAPSED &&
		    (job->nr_pids || job->on_cpus || job->interval_ms || job->delay_ms ||
		     job->control.how || job->no_inherit))
			return complain(
				"'%s' is known only for the whole of a command, so not with "
				"-p, -t, -a, -I, -D, -i or --control; task-clock is",
				job->events[i].name);
	}
	return 0;
}

/* As in perf, uncore events alone imply -a. */
static int choose_cpus(struct stat_job *job)
{
	bool uncore = false, others = job->detail || job->nr_pids;

	for (unsigned int i = 0; i < job->nr_events; i++) {
		const struct pmuuser_event *event = &job->events[i];

		uncore |= event->source == PMUUSER_SOURCE_UNCORE;
		others |= event->source != PMUUSER_SOURCE_UNCORE && !is_time(event);
	}
	if (uncore && (job->per_core || job->per_cpu))
		return complain(
			"an uncore event belongs to no core, so cannot be used with --per-core or -A");
	if (uncore && job->cgroups.count)
		return complain(
			"an uncore event is of the whole machine, and cannot follow a cgroup");
	job->on_cpus |= uncore && !others;
	if (uncore && !job->on_cpus)
		return complain("an uncore event cannot follow a thread; count CPUs, with -a");
	job->estimate &= job->on_cpus || job->by_bpf;
	return job->on_cpus ?
		       check_library(pmuuser__choose_cpus(job->cpu_list, false, &job->cpus)) :
		       0;
}

/* An event for one core type would read as zero on the CPUs of another. */
static int check_types(const struct stat_job *job)
{
	uint32_t types = 0;

	for (unsigned int type = 0; type < job->machine->nr_types; type++) {
		cpu_set_t cpus;

		CPU_AND(&cpus, &job->cpus, &job->machine->types[type].cpus);
		types |= CPU_COUNT(&cpus) ? BIT(type) : 0;
	}
	for (unsigned int i = 0; types && i < job->nr_events; i++)
		if (job->events[i].core_types && !(job->events[i].core_types & types))
			return complain("none of those CPUs counts '%s'", job->events[i].name);
	return 0;
}

int stat_choose(struct stat_job *job)
{
	int ret = find_machine(&job->machine);

	if (!ret && job->list[0])
		ret = parse_list(job);
	ret = check_library(ret ?: add_metrics(job)) ?: choose_cpus(job) ?: places_check(job);
	if (ret)
		return ret;
	add_defaults(job);
	if (!job->nr_events)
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
	unsigned int kept = 0, next = 0;

	while (kept < job->nr_events && !job->events[kept].core_types)
		kept++;
	for (unsigned int i = kept; i < job->nr_events; i++) {
		struct stat_skipped *skipped = &job->skipped[job->nr_skipped++];

		while (strcmp(default_events[next].name, job->events[i].name) != 0)
			next++;
		skipped->name = default_events[next].name;
		(void)snprintf(skipped->reason, sizeof(skipped->reason), "'%s' %s", skipped->name,
			       why);
		if (job->reports && !job->json && !job->csv)
			complain("%s", skipped->reason);
	}
	job->nr_events = kept;
	pmuuser_metrics_close(job->metrics);
	job->metrics = NULL;
}

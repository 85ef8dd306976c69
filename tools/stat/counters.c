// SPDX-License-Identifier: MIT
/* pmuuser stat: the sets of one pass. */
#include <stdlib.h>
#include <string.h>

#include "stat/job.h"

/* Room for any list that is made of spellings. */
#define LIST_SIZE (PMUUSER_MAX_EVENTS * sizeof(struct pmuuser_event))

/* Those of @chosen that go in a set. */
static uint32_t in_set(const struct stat_job *job, uint32_t chosen)
{
	uint32_t events = 0;

	for (unsigned int i = 0; i < job->nr_events; i++)
		events |= is_time(&job->events[i]) ? 0 : BIT(i);
	return events & chosen;
}

int stat_attach(const struct stat_job *job, uint32_t chosen, const cpu_set_t *cpus, pid_t id,
		unsigned int flags, bool whole, struct pmuuser **set)
{
	char list[LIST_SIZE] = "", cpu_list[4 * CPU_SETSIZE];

	*set = NULL;
	for (uint32_t left = in_set(job, chosen); left; left &= left - 1)
		pmuuser__append(list, sizeof(list), "%s,",
				job->events[__builtin_ctz(left)].spelling);
	if (!list[0])
		return 0;
	if (job->on_cpus) {
		pmuuser__format_cpus(cpus, cpu_list, sizeof(cpu_list));
		return pmuuser_attach_cpus(set, list, cpu_list, job->cgroup,
					   PMUUSER_DISABLED |
						   (job->estimate ? PMUUSER_ESTIMATE : 0));
	}
	if (!id || job->no_inherit)
		return pmuuser_attach(set, list, id, flags);
	return (whole ? pmuuser_attach_process : pmuuser_attach)(set, list, id,
								 flags | PMUUSER_INHERIT);
}

/* A set may count less than was asked, and say so in a name such as "page-faults:u". */
static void adopt_names(struct stat_job *job, uint32_t chosen, const struct pmuuser *set)
{
	uint32_t left = in_set(job, chosen);

	for (unsigned int i = 0; left; left &= left - 1, i++) {
		struct pmuuser_event *event = &job->events[__builtin_ctz(left)];

		if (event->source == PMUUSER_SOURCE_SOFTWARE &&
		    !strcmp(event->name, event->spelling))
			(void)snprintf(event->name, sizeof(event->name), "%s",
				       pmuuser_name(set, i));
	}
}

/* An attach in progress. The threads of the process at hand have the targets from @first on. */
struct attaching {
	struct counters *counters;
	const struct stat_job *job;
	unsigned int flags;
	size_t first;
};

static int add_target(const struct attaching *attaching, pid_t id, bool whole)
{
	struct counters *counters = attaching->counters;
	struct target *target =
		reallocarray(counters->targets, counters->count + 1, sizeof(*target));
	char path[32];
	int ret;

	counters->targets = must(target);
	target += counters->count;
	*target = (struct target){ 0 };
	(void)snprintf(path, sizeof(path), "/proc/%d/comm", id);
	if (attaching->job->per_thread)
		pmuuser__append(target->name, sizeof(target->name), "%s-%d", FILE_TEXT(path), id);
	ret = stat_attach(attaching->job, counters->chosen, NULL, id, attaching->flags, whole,
			  &target->set);
	counters->count += !ret;
	return ret;
}

static void drop_from(struct counters *counters, size_t first)
{
	while (counters->count > first) {
		pmuuser_close(counters->targets[--counters->count].set);
		free(counters->targets[counters->count].last);
	}
}

static int add_thread(void *attaching, pid_t tid)
{
	return add_target(attaching, tid, false);
}

static void drop_threads(void *arg)
{
	const struct attaching *attaching = arg;

	drop_from(attaching->counters, attaching->first);
}

/* Give each thread a set of its own. */
static int add_threads(struct attaching *attaching, pid_t pid)
{
	struct pmuuser__inheritance sets = { add_thread, drop_threads, attaching,
					     .none_inherit = attaching->job->no_inherit,
					     .checks_itself = true };

	attaching->first = attaching->counters->count;
	return pmuuser__attach_threads(pid, &sets);
}

/* Those of @left that share a report with @cpu, which is the first of them. */
static void find_part(const struct stat_job *job, int cpu, const cpu_set_t *left, cpu_set_t *part)
{
	char path[96];

	(void)snprintf(path, sizeof(path),
		       "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
	if (job->per_cpu || pmuuser__choose_cpus(FILE_TEXT(path), true, part))
		CPU_ZERO(part);
	CPU_SET(cpu, part);
	CPU_AND(part, in_parts(job) ? part : left, left);
}

static int add_cpus(struct counters *counters, const struct stat_job *job)
{
	cpu_set_t left = job->cpus, part;
	int ret = 0;

	counters->targets = must(calloc(CPU_COUNT(&left), sizeof(*counters->targets)));
	for (int cpu = 0; !ret && cpu < CPU_SETSIZE; cpu++) {
		struct target *target = &counters->targets[counters->count];

		if (!CPU_ISSET(cpu, &left))
			continue;
		find_part(job, cpu, &left, &part);
		CPU_XOR(&left, &left, &part);
		pmuuser__format_cpus(&part, target->name, sizeof(target->name));
		ret = stat_attach(job, counters->chosen, &part, 0, 0, false, &target->set);
		counters->count++;
	}
	return ret;
}

int counters_attach(struct counters *counters, const struct stat_job *job, pid_t child,
		    unsigned int flags)
{
	bool singly = !job->by_tid && (job->per_thread || job->no_inherit);
	struct attaching attaching = { .counters = counters, .job = job, .flags = flags };
	int ret = 0;

	if (job->on_cpus)
		return add_cpus(counters, job);
	if (!job->nr_pids)
		return add_target(&attaching, child, false);
	for (unsigned int i = 0; !ret && i < job->nr_pids; i++)
		ret = singly ? add_threads(&attaching, job->pids[i]) :
			       add_target(&attaching, job->pids[i], !job->by_tid);
	return ret;
}

int counters_open(struct counters *counters, struct stat_job *job, pid_t child)
{
	unsigned int flags = starts_later(job) ? PMUUSER_DISABLED :
			     job->nr_pids      ? 0 :
						 PMUUSER_FROM_EXEC;
	bool early = job->early.count;
	int ret = 0;

	if (early) {
		counters->targets = job->early.targets;
		counters->count = job->early.count;
		job->early = (struct counters){ 0 };
	} else {
		ret = counters_attach(counters, job, child,
				      flags | (gives_way(job) ? PMUUSER_GIVE_WAY : 0));
	}
	for (size_t i = 0; !job->on_cpus && i < counters->count && counters->targets[i].set; i++) {
		job->with_module = pmuuser_path(counters->targets[i].set) == PMUUSER_PATH_MODULE;
		adopt_names(job, counters->chosen, counters->targets[i].set);
	}
	if (early && !flags)
		return counters_turn(counters, true);
	if (LACKS_ROOM(ret) && job->on_cpus)
		return complain("%s, or add --scale or --passes", pmuuser_error());
	if (LACKS_ROOM(ret) && !job->nr_pids && !job->in_passes)
		return complain("%s, or add --passes", pmuuser_error());
	return check_library(ret);
}

int counters_turn(const struct counters *counters, bool on)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < counters->count; i++)
		if (counters->targets[i].set)
			ret = (on ? pmuuser_enable : pmuuser_disable)(counters->targets[i].set);
	return check_library(ret);
}

int counters_add(const struct counters *counters, const struct stat_job *job,
		 const struct target *target, struct stat_result *result)
{
	uint64_t split[PMUUSER_MAX_EVENTS][PMUUSER_MAX_CORE_TYPES], counts[PMUUSER_MAX_EVENTS];
	uint32_t events = target->set ? in_set(job, counters->chosen) : 0;
	double coverage[PMUUSER_MAX_EVENTS];
	int ret = events ? pmuuser_read_details(target->set, counts, split, coverage) : 0;

	if (ret == -EBUSY && job->on_cpus && !job->estimate)
		return complain("%s, with --scale", pmuuser_error());
	if (ret)
		return check_library(ret);

	for (unsigned int i = 0; events; events &= events - 1, i++) {
		struct stat_row *row = &result->event[__builtin_ctz(events)];

		if (job->estimate)
			row->missed = 1 - coverage[i];
		row->count += counts[i];
		/* Of the events with no core type, only some can be split. */
		for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
			row->split[type] += split[i][type] == UINT64_MAX ? 0 : split[i][type];
	}
	return 0;
}

void counters_close(struct counters *counters)
{
	drop_from(counters, 0);
	free(counters->targets);
	counters->targets = NULL;
}

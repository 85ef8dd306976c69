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

/* Takes *@attached, which is a set that is ready for it or NULL. */
static int add_target(struct counters *counters, struct stat_job *job, pid_t id, bool whole,
		      struct pmuuser **attached)
{
	unsigned int flags = job->delay_ms ? PMUUSER_DISABLED :
			     job->nr_pids  ? 0 :
					     PMUUSER_FROM_EXEC;
	struct target *target =
		reallocarray(counters->targets, counters->count + 1, sizeof(*target));
	char path[32];
	int ret;

	counters->targets = must(target);
	target += counters->count;
	*target = (struct target){ 0 };
	(void)snprintf(path, sizeof(path), "/proc/%d/comm", id);
	if (job->per_thread)
		pmuuser__append(target->name, sizeof(target->name), "%s-%d", FILE_TEXT(path), id);
	flags |= gives_way(job) ? PMUUSER_GIVE_WAY : 0;
	if (*attached)
		ret = job->delay_ms ? 0 : pmuuser_enable(*attached);
	else
		ret = stat_attach(job, counters->chosen, NULL, id, flags, whole, attached);
	if (ret)
		return ret;
	target->set = *attached;
	*attached = NULL;
	if (target->set) {
		job->with_module = pmuuser_path(target->set) == PMUUSER_PATH_MODULE;
		adopt_names(job, counters->chosen, target->set);
	}
	counters->count++;
	return 0;
}

static void drop_from(struct counters *counters, size_t first)
{
	while (counters->count > first) {
		pmuuser_close(counters->targets[--counters->count].set);
		free(counters->targets[counters->count].last);
	}
}

/* A process whose threads get a set each, from target @first on. */
struct threads {
	struct counters *counters;
	struct stat_job *job;
	size_t first;
};

static int add_thread(void *arg, pid_t tid)
{
	const struct threads *threads = arg;

	return add_target(threads->counters, threads->job, tid, false, &(struct pmuuser *){ NULL });
}

static void drop_threads(void *arg)
{
	const struct threads *threads = arg;

	drop_from(threads->counters, threads->first);
}

static int add_threads(struct counters *counters, struct stat_job *job, pid_t pid)
{
	struct threads threads = { counters, job, counters->count };
	struct pmuuser__inheritance sets = { add_thread, drop_threads, &threads,
					     .none_inherit = job->no_inherit };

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

int counters_open(struct counters *counters, struct stat_job *job, pid_t child)
{
	int ret = 0;

	if (job->on_cpus)
		ret = add_cpus(counters, job);
	else if (!job->nr_pids)
		ret = add_target(counters, job, child, false, &(struct pmuuser *){ NULL });
	for (unsigned int i = 0; !ret && i < job->nr_pids; i++)
		ret = counts_singly(job) ? add_threads(counters, job, job->pids[i]) :
					   add_target(counters, job, job->pids[i], !job->by_tid,
						      &job->attached[i]);
	if (LACKS_ROOM(ret) && job->on_cpus)
		return complain("%s, or add --scale or --passes", pmuuser_error());
	if (LACKS_ROOM(ret) && !job->nr_pids && !job->in_passes)
		return complain("%s, or add --passes", pmuuser_error());
	return check_library(ret);
}

int counters_enable(const struct counters *counters)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < counters->count; i++)
		if (counters->targets[i].set)
			ret = pmuuser_enable(counters->targets[i].set);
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
		if (job->events[__builtin_ctz(events)].core_types)
			for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
				row->split[type] += split[i][type];
	}
	return 0;
}

void counters_close(struct counters *counters)
{
	drop_from(counters, 0);
	free(counters->targets);
}

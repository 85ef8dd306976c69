// SPDX-License-Identifier: MIT
/* pmuuser stat: the sets of one pass. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "stat/counters.h"

#define MAX_TRIES 100

/* Those of @chosen that go in a set. */
static uint32_t in_set(const struct stat_job *job, uint32_t chosen)
{
	uint32_t events = 0;

	for (unsigned int i = 0; i < job->events->count; i++)
		events |= job->events->event[i].tool ? 0 : BIT(i);
	return events & chosen;
}

static int attach_cpus(const struct stat_job *job, uint32_t chosen, const cpu_set_t *cpus,
		       struct pmuuser **set)
{
	struct pmuuser__events *events;
	int ret;

	*set = NULL;
	if (!in_set(job, chosen))
		return 0;
	ret = pmuuser__events_copy(job->events, in_set(job, chosen), &events);
	if (!ret)
		ret = pmuuser__attach_cpus(set, events, cpus, job->cgroup,
					   PMUUSER_DISABLED |
						   (job->estimate ? PMUUSER_ESTIMATE : 0));
	pmuuser__events_free(events);
	return ret;
}

int stat_attach(const struct stat_job *job, uint32_t chosen, pid_t id, unsigned int flags,
		bool whole, struct pmuuser **set)
{
	struct pmuuser__events *events;
	int ret;

	if (job->on_cpus)
		return attach_cpus(job, chosen, &job->cpus, set);
	*set = NULL;
	if (!in_set(job, chosen))
		return 0;
	ret = pmuuser__events_copy(job->events, in_set(job, chosen), &events);
	if (!ret)
		ret = pmuuser__attach(set, events, id, flags | (whole ? 0 : ATTACH_ONE_THREAD),
				      id && !job->no_inherit);
	pmuuser__events_free(events);
	return ret;
}

static int add_target(struct counters *counters, struct stat_job *job, pid_t id, bool whole)
{
	unsigned int flags = job->delay_ms ? PMUUSER_DISABLED :
			     job->nr_pids  ? 0 :
					     PMUUSER_FROM_EXEC;
	struct target *target =
		reallocarray(counters->targets, counters->count + 1, sizeof(*target));
	char path[32], name[32] = "";
	int ret;

	counters->targets = must(target);
	target += counters->count;
	*target = (struct target){ .id = id };
	(void)snprintf(path, sizeof(path), "/proc/%d/comm", id);
	if (job->per_thread)
		pmuuser__read_text(AT_FDCWD, path, name, sizeof(name));
	(void)snprintf(target->name, sizeof(target->name), "%s-%d", name, id);

	/* A command that wants counters matters more than counts that nobody asked for. */
	if (!job->nr_pids && job->nr_passes == 1 &&
	    job->defaults == (1ULL << job->events->count) - 1)
		flags |= ATTACH_GIVE_WAY;
	ret = stat_attach(job, counters->chosen, id, flags, whole, &target->set);
	if (ret)
		return ret;
	if (target->set)
		job->with_module = pmuuser_path(target->set) == PMUUSER_PATH_MODULE;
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

static bool has_target(const struct counters *counters, pid_t id)
{
	for (size_t i = 0; i < counters->count; i++)
		if (counters->targets[i].id == id)
			return true;
	return false;
}

/* Attach to each thread of @pid; or with @check, fail with -EAGAIN if one has been missed. */
static int visit_threads(struct counters *counters, struct stat_job *job, pid_t pid, bool check)
{
	struct dirent **entries;
	int count, ret = 0;
	char path[32];

	(void)snprintf(path, sizeof(path), "/proc/%d/task", pid);
	count = pmuuser__proc_is_ours() ? scandir(path, &entries, NULL, versionsort) : -1;
	if (count < 0)
		return pmuuser__fail(ENOENT, "cannot list the threads of process %d in /proc", pid);
	for (int i = 0; i < count; i++) {
		pid_t tid = (pid_t)strtol(entries[i]->d_name, NULL, 10);

		if (!ret && tid && !has_target(counters, tid))
			ret = check ? -EAGAIN : add_target(counters, job, tid, false);
		ret = ret == -ESRCH ? 0 : ret;
		free(entries[i]);
	}
	free(entries);
	return ret;
}

/* There is no telling whether a thread born meanwhile has inherited its parent's set. */
static int add_threads(struct counters *counters, struct stat_job *job, pid_t pid)
{
	size_t first = counters->count;

	for (int tries = 0; tries < MAX_TRIES; tries++) {
		int ret = visit_threads(counters, job, pid, false);

		if (!ret && !job->no_inherit)
			ret = visit_threads(counters, job, pid, true);
		if (ret != -EAGAIN)
			return ret;
		drop_from(counters, first);
	}
	return pmuuser__fail(EAGAIN,
			     "process %d starts threads too often to attach to each; "
			     "stop it with SIGSTOP while attaching",
			     pid);
}

/* Those of @left that share a report with @cpu, which is the first of them. */
static void find_part(const struct stat_job *job, int cpu, const cpu_set_t *left, cpu_set_t *part)
{
	char path[96], text[CPU_LIST_SIZE] = "";

	(void)snprintf(path, sizeof(path),
		       "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
	if (!job->per_cpu)
		pmuuser__read_text(AT_FDCWD, path, text, sizeof(text));
	pmuuser__parse_cpus(text, part);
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
		ret = attach_cpus(job, counters->chosen, &part, &target->set);
		counters->count++;
	}
	return ret;
}

int counters_open(struct counters *counters, struct stat_job *job, pid_t child)
{
	bool singly = !job->by_tid && (job->per_thread || job->no_inherit);
	int ret = 0;

	if (job->on_cpus)
		ret = add_cpus(counters, job);
	else if (!job->nr_pids)
		ret = add_target(counters, job, child, false);
	for (unsigned int i = 0; !ret && i < job->nr_pids; i++)
		ret = singly ? add_threads(counters, job, job->pids[i]) :
			       add_target(counters, job, job->pids[i], !job->by_tid);
	if (lacks_room(ret) && job->on_cpus)
		return complain("%s, or add --scale or --passes", pmuuser_error());
	if (lacks_room(ret) && !job->nr_pids && !job->in_passes)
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
	int ret = events ? pmuuser_read_split(target->set, split) : 0;

	if (events && !ret)
		ret = pmuuser_read_all(target->set, counts);
	if (ret == -EBUSY && job->on_cpus && !job->estimate)
		return complain("%s, with --scale", pmuuser_error());
	if (ret)
		return check_library(ret);

	/* The target may be running, so a total must come from the same read as its parts. */
	for (unsigned int i = 0; events; events &= events - 1, i++) {
		struct stat_row *row = &result->event[__builtin_ctz(events)];

		if (job->estimate)
			row->missed = 1 - pmuuser_coverage(target->set, i);
		if (job->events->event[__builtin_ctz(events)].software) {
			row->count += counts[i];
			continue;
		}
		for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++) {
			row->split[type] += split[i][type];
			row->count += split[i][type];
		}
	}
	return 0;
}

void counters_close(struct counters *counters)
{
	drop_from(counters, 0);
	free(counters->targets);
}

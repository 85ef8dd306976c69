// SPDX-License-Identifier: MIT
/* pmuuser stat: the sets of one pass. */
#include <stdlib.h>
#include <string.h>

#include "stat/ledger.h"
#include "stat/places.h"

/* Room for any list that is made of spellings. */
#define LIST_SIZE (PMUUSER_MAX_EVENTS * sizeof(struct pmuuser_event))

/* Those of @chosen that go in a set. */
static uint32_t in_set(const struct stat_job *job, uint32_t chosen)
{
	uint32_t events = of_devices(job, chosen);

	for (unsigned int i = 0; i < job->nr_events; i++)
		events |= is_time(&job->events[i]) ? 0 : BIT(i);
	return events & chosen;
}

/* Returns whether it has any event. */
static bool make_list(const struct stat_job *job, uint32_t chosen, char list[LIST_SIZE])
{
	uint32_t left = in_set(job, chosen);

	list[0] = '\0';
	for (unsigned int first = 0, end; first < job->nr_events; first = end) {
		uint32_t group = BIT(first);
		bool braces;

		for (end = first + 1; end < job->nr_events && job->events[end].grouped; end++)
			group |= BIT(end);
		group &= left;
		braces = job->on_cpus && __builtin_popcount(group) > 1;
		pmuuser__append(list, LIST_SIZE, "%s", braces ? "{" : "");
		for (; group; group &= group - 1)
			pmuuser__append(list, LIST_SIZE, "%s,",
					job->events[__builtin_ctz(group)].spelling);
		pmuuser__append(list, LIST_SIZE, "%s", braces ? "}," : "");
	}
	return list[0];
}

/* By BPF the set counts all that runs, whatever @cgroup is. */
static int attach_cpus(const struct stat_job *job, uint32_t chosen, const cpu_set_t *cpus,
		       const struct cgroup *cgroup, struct pmuuser **set)
{
	char list[LIST_SIZE], cpu_list[4 * CPU_SETSIZE];

	*set = NULL;
	if (!make_list(job, chosen, list))
		return 0;
	pmuuser__format_cpus(cpus, cpu_list, sizeof(cpu_list));
	return pmuuser_attach_cpus(set, list, cpu_list,
				   cgroup && !job->by_bpf ? cgroup->path : NULL,
				   PMUUSER_DISABLED | (job->estimate ? PMUUSER_ESTIMATE : 0));
}

int stat_attach(const struct stat_job *job, uint32_t chosen, const cpu_set_t *cpus, pid_t id,
		unsigned int flags, bool whole, struct pmuuser **set)
{
	char list[LIST_SIZE];

	if (job->on_cpus || job->by_bpf)
		return attach_cpus(job, chosen, cpus, job->cgroups.all, set);
	*set = NULL;
	if (!make_list(job, chosen, list))
		return 0;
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

/* Make room for one more, which the caller is to count. */
static struct target *next_target(struct counters *counters)
{
	struct target *all = reallocarray(counters->targets, counters->count + 1, sizeof(*all));

	counters->targets = must(all);
	return memset(&all[counters->count], 0, sizeof(*all));
}

static int add_target(const struct attaching *attaching, pid_t id, bool whole)
{
	struct counters *counters = attaching->counters;
	struct target *target = next_target(counters);
	char path[32];
	int ret = 0;

	target->tid = whole ? 0 : id;
	target->pid = whole ? id : 0;
	(void)snprintf(path, sizeof(path), "/proc/%d/comm", id);
	if (attaching->job->per_thread)
		pmuuser__append(target->name, sizeof(target->name), "%s-%d", FILE_TEXT(path), id);
	if (!attaching->job->by_bpf)
		ret = stat_attach(attaching->job, counters->chosen, NULL, id, attaching->flags,
				  whole, &target->set);
	counters->count += !ret;
	return ret;
}

static void drop_from(struct counters *counters, size_t first)
{
	while (counters->count > first) {
		pmuuser_close(counters->targets[--counters->count].set);
		free(counters->targets[counters->count].instances);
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

/* Give each thread a target. By BPF, the first also has any that the list has missed. */
static int add_threads(struct attaching *attaching, pid_t pid)
{
	const struct stat_job *job = attaching->job;
	struct pmuuser__inheritance sets = { add_thread, drop_threads, attaching,
					     .none_inherit = job->no_inherit || job->by_bpf,
					     .checks_itself = true };
	int ret;

	attaching->first = attaching->counters->count;
	ret = pmuuser__attach_threads(pid, &sets);
	if (!ret && job->by_bpf && !job->no_inherit)
		attaching->counters->targets[attaching->first].pid = pid;
	return ret;
}

/* Those of @left that share a report with @cpu, which is the first of them. */
static void find_part(const struct stat_job *job, int cpu, const cpu_set_t *left, cpu_set_t *part)
{
	char path[96];

	(void)snprintf(path, sizeof(path),
		       "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
	if (!job->per_core || job->per_cpu || pmuuser__choose_cpus(FILE_TEXT(path), true, part))
		CPU_ZERO(part);
	CPU_SET(cpu, part);
	CPU_AND(part, in_parts(job) ? part : left, left);
}

static int add_cpus(struct counters *counters, const struct stat_job *job,
		    const struct cgroup *cgroup)
{
	cpu_set_t left = job->cpus;
	int ret = 0;

	for (int cpu = 0; !ret && cpu < CPU_SETSIZE; cpu++) {
		struct target *target;

		if (!CPU_ISSET(cpu, &left))
			continue;
		target = next_target(counters);
		target->cgroup = cgroup;
		find_part(job, cpu, &left, &target->cpus);
		CPU_XOR(&left, &left, &target->cpus);
		pmuuser__format_cpus(&target->cpus, target->name, sizeof(target->name));
		if (!job->by_bpf)
			ret = attach_cpus(job, counters->chosen, &target->cpus, cgroup,
					  &target->set);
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

	if (job->by_place)
		return places_attach(counters, job);
	if (job->on_cpus && !job->cgroups.count)
		return add_cpus(counters, job, NULL);
	if (counts_command(job))
		return add_target(&attaching, child, false);
	for (size_t i = 0; !ret && i < job->cgroups.count; i++)
		ret = add_cpus(counters, job, &job->cgroups.all[i]);
	for (unsigned int i = 0; !ret && i < job->nr_pids; i++)
		ret = singly ? add_threads(&attaching, job->pids[i]) :
			       add_target(&attaching, job->pids[i], !job->by_tid);
	if (!ret && job->by_bpf)
		ret = attach_cpus(job, counters->chosen, &job->cpus, NULL, &counters->targets->set);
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
		job->early.chosen = counters->chosen;
		*counters = job->early;
		job->early = (struct counters){ 0 };
	} else {
		ret = counters_attach(counters, job, child,
				      flags | (gives_way(job) ? PMUUSER_GIVE_WAY : 0));
	}
	for (size_t i = 0; !job->on_cpus && i < counters->count && counters->targets[i].set; i++) {
		job->with_module = pmuuser_path(counters->targets[i].set) == PMUUSER_PATH_MODULE;
		adopt_names(job, counters->chosen, counters->targets[i].set);
	}
	if (!ret && job->by_bpf && counters->targets->set)
		return ledger_open(counters, job, in_set(job, counters->chosen));
	if (early && !flags)
		return counters_turn(counters, true);
	if (ret == -EMFILE && !job->by_bpf && (job->nr_pids || job->cgroups.listed))
		return complain("%s, or add --bpf-counters", pmuuser_error());
	if (LACKS_ROOM(ret) && job->on_cpus)
		return complain("%s, or add --scale%s", pmuuser_error(),
				reports_apart(job) ? "" : " or --passes");
	if (LACKS_ROOM(ret) && !job->nr_pids && !job->in_passes)
		return complain("%s, or add --passes", pmuuser_error());
	return check_library(ret);
}

int counters_turn(const struct counters *counters, bool on)
{
	int ret = counters->ledger && !on ? ledger_turn(counters->ledger, false) : 0;

	if (counters->devices)
		ret = check_library((on ? pmuuser_enable : pmuuser_disable)(counters->devices));
	for (size_t i = 0; !ret && i < counters->count; i++)
		if (counters->targets[i].set)
			ret = check_library(
				(on ? pmuuser_enable : pmuuser_disable)(counters->targets[i].set));
	return !ret && counters->ledger && on ? ledger_turn(counters->ledger, true) : ret;
}

/* Say why a set could not be read, unless @ret is no failure. */
static int check_read(const struct stat_job *job, int ret)
{
	if (ret == -EBUSY && (job->on_cpus || job->by_bpf) && !job->estimate)
		return complain(
			"%s, with --scale%s", pmuuser_error(),
			job->nested && !job->by_bpf ?
				"; nested cgroups share their counters with --bpf-counters" :
				"");
	return check_library(ret);
}

/* By BPF, the read of the set is what finds out about multiplexing and hotplug. */
int counters_settle(const struct counters *counters, const struct stat_job *job)
{
	uint64_t counts[PMUUSER_MAX_EVENTS];
	int ret = cgroups_check(&job->cgroups);

	if (ret || !counters->ledger)
		return ret;
	ret = ledger_settle(counters->ledger);
	return ret ?: check_read(job, pmuuser_read_all(counters->targets->set, counts));
}

int counters_add(const struct counters *counters, const struct stat_job *job,
		 const struct target *target, struct stat_result *result)
{
	uint64_t split[PMUUSER_MAX_EVENTS][PMUUSER_MAX_CORE_TYPES], counts[PMUUSER_MAX_EVENTS];
	uint32_t events = in_set(job, counters->chosen) & ~counters->in_devices;
	double coverage[PMUUSER_MAX_EVENTS];
	int ret = check_read(job, places_add(counters, target, result));

	if (ret)
		return ret;
	if (counters->ledger)
		ret = ledger_read(counters->ledger, target, counts, split, coverage);
	else if (target->set)
		ret = check_read(job, pmuuser_read_details(target->set, counts, split, coverage));
	else
		return 0;
	if (ret)
		return ret;

	for (unsigned int i = 0; events; events &= events - 1, i++) {
		struct stat_row *row = &result->event[__builtin_ctz(events)];

		if (job->estimate)
			row->missed = 1 - coverage[i];
		if (is_time(&job->events[__builtin_ctz(events)]))
			row->count = 0;
		row->count += counts[i];
		/* Of the events with no core type, only some can be split. */
		for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
			row->split[type] += split[i][type] == UINT64_MAX ? 0 : split[i][type];
	}
	return 0;
}

void counters_close(struct counters *counters)
{
	ledger_close(counters->ledger);
	counters->ledger = NULL;
	pmuuser_close(counters->devices);
	counters->devices = NULL;
	drop_from(counters, 0);
	free(counters->targets);
	counters->targets = NULL;
}

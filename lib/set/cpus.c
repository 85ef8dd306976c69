// SPDX-License-Identifier: MIT
/* Sets that count CPUs or a cgroup. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/util.h"
#include "events/devices.h"
#include "events/events.h"
#include "set/cpu-groups.h"
#include "set/perf/backend.h"
#include "set/uncore.h"

/* Some of the uncore PMUs, and the events that those can give. */
struct choice {
	const unsigned int *instances;
	size_t count;
	uint32_t events;
};

/* An attach in progress. @order has each core type's events, @size of them. */
struct opening {
	struct set *set;
	cpu_set_t cpus;
	const char *cgroup;
	unsigned int flags;
	struct perf_scope scope;
	uint8_t order[PMUUSER_MAX_CORE_TYPES][PMUUSER_MAX_EVENTS];
	int size[PMUUSER_MAX_CORE_TYPES];
};

static int bad_descriptor(void)
{
	return pmuuser__fail_safely(
		EBADF, "one of the set's file descriptors has been closed, or its PMU has gone");
}

static int nothing_to_estimate_from(void)
{
	return pmuuser__fail_safely(
		EBUSY,
		"an event has not had a counter yet, so there is nothing to estimate from; count for longer, or fewer events");
}

static int remember_cgroup(struct cpu_counters *counters, int fd)
{
	struct stat status;
	char link[40];

	(void)snprintf(link, sizeof(link), "/proc/thread-self/fd/%d", fd);
	if (fstat(fd, &status) ||
	    readlink(link, counters->cgroup, sizeof(counters->cgroup) - 1) < 0)
		return pmuuser__fail(errno, "cannot find the cgroup's path in %s: %m", link);
	counters->cgroup_inode = status.st_ino;
	return 0;
}

/* perf stays with a cgroup that is removed, and not with its name. */
static int check_cgroup(const struct cpu_counters *counters)
{
	struct stat status;

	if (!counters->cgroup[0] || stat(counters->cgroup, &status) ||
	    status.st_ino == counters->cgroup_inode)
		return 0;
	return pmuuser__fail_safely(
		ENODEV,
		"the cgroup has been removed and made again, and perf has not counted the new one; start counting again, or count its parent");
}

/* Add what it has counted since the last reset to @totals, and to @split unless it is NULL. */
static int add_group(const struct cpu_counters *counters, const struct cpu_group *group,
		     struct pmuuser_estimate *totals, uint64_t split[][PMUUSER_MAX_CORE_TYPES])
{
	struct group_values now;
	int ret = pmuuser__read_group(&counters->fds[group->first], group->size, &now);
	uint64_t enabled, running;

	if (ret < 0)
		return bad_descriptor();
	if (ret == GROUP_IS_APART && group->instance != NO_INSTANCE)
		return pmuuser__fail_safely(
			ENODEV,
			"an uncore PMU has stopped counting, because its CPU went offline; start counting again");
	if (ret == GROUP_IS_APART && pmuuser__check_offline(group->watched))
		return -ENODEV;
	enabled = now.times.enabled - group->base_times.enabled;
	running = now.times.running - group->base_times.running;
	if (running < enabled && !counters->estimate)
		return pmuuser__fail_safely(
			EBUSY,
			"perf had to multiplex the counters, so the counts are not exact; count fewer events, stop the counters' other users, or ask for estimates");
	/* The other instances say nothing of what this one did. */
	if (enabled && !running && group->instance != NO_INSTANCE)
		return nothing_to_estimate_from();

	for (uint32_t left = counters->durations; left; left &= left - 1)
		totals[__builtin_ctz(left)].count = MAX(totals[__builtin_ctz(left)].count, enabled);
	for (unsigned int i = 0; i < group->size && group->event[i] != NO_EVENT; i++) {
		uint64_t count = pmuuser_estimate_add(
			&totals[group->event[i]], now.count[i] - group->base[i], enabled, running);

		if (split && group->column != ANY_TYPE)
			split[group->event[i]][group->column] += count;
	}
	return 0;
}

static bool is_chosen(const struct cpu_counters *counters, const struct cpu_group *group,
		      const struct choice *choice)
{
	if (!choice)
		return true;
	for (size_t i = 0; i < choice->count; i++) {
		unsigned int instance = choice->instances[i];

		if (group->instance == (int)instance ||
		    (group->event[0] == NO_EVENT &&
		     CPU_ISSET(group->watched, &counters->instances[instance].cpus)))
			return true;
	}
	return false;
}

static int gather(const struct set *set, const struct choice *choice,
		  struct pmuuser_estimate *totals, uint64_t split[][PMUUSER_MAX_CORE_TYPES])
{
	const struct cpu_counters *counters = set->backend_data;

	for (size_t i = 0; i < counters->nr_groups; i++) {
		const struct cpu_group *group = &counters->groups[i];
		int ret = is_chosen(counters, group, choice) ?
				  add_group(counters, group, totals, split) :
				  0;

		if (ret)
			return ret;
	}
	for (unsigned int i = 0; i < set->events->count; i++)
		if (totals[i].enabled && !totals[i].running)
			return nothing_to_estimate_from();
	return check_cgroup(counters);
}

static int read_chosen(const struct set *set, const struct choice *choice, uint64_t *counts,
		       uint64_t split[][PMUUSER_MAX_CORE_TYPES], double *coverage)
{
	struct pmuuser_estimate totals[PMUUSER_MAX_EVENTS] = { 0 };
	int ret = gather(set, choice, totals, split);

	for (unsigned int i = 0; i < set->events->count; i++) {
		uint64_t count = UINT64_MAX;
		double share = 0;

		if (!ret && (!choice || choice->events & BIT(i)))
			share = pmuuser_estimate_finish(&totals[i], &count,
							split ? split[i] : NULL);
		if (counts)
			counts[i] = count;
		if (coverage)
			coverage[i] = share;
	}
	return ret;
}

static int cpus_read_details(const struct set *set, uint64_t *counts,
			     uint64_t split[][PMUUSER_MAX_CORE_TYPES], double *coverage)
{
	return read_chosen(set, NULL, counts, split, coverage);
}

static int cpus_read(const struct set *set, uint64_t *counts)
{
	return cpus_read_details(set, counts, NULL, NULL);
}

static int cpus_read_split(const struct set *set, uint64_t counts[][PMUUSER_MAX_CORE_TYPES])
{
	return cpus_read_details(set, NULL, counts, NULL);
}

static int cpus_read_sched(const struct set *set, struct pmuuser_sched *sched)
{
	(void)set;
	(void)sched;
	return pmuuser__fail_safely(EOPNOTSUPP, "a set of CPUs has no thread to describe");
}

static int reset_group(const struct cpu_counters *counters, struct cpu_group *group)
{
	struct group_values now;

	if (pmuuser__read_group(&counters->fds[group->first], group->size, &now) < 0)
		return bad_descriptor();
	group->base_times = now.times;
	memcpy(group->base, now.count, group->size * sizeof(now.count[0]));
	return 0;
}

static int switch_group(const struct cpu_counters *counters, const struct cpu_group *group,
			unsigned long request)
{
	struct held_event leader = counters->fds[group->first];

	/* One that only watches stays off, and so is read with no interrupt. */
	if (group->event[0] == NO_EVENT)
		return 0;
	return pmuuser__holds_event(leader) && !ioctl(leader.fd, request, 0) ? 0 : bad_descriptor();
}

static int cpus_control(struct set *set, enum set_op op)
{
	unsigned long request = op == SET_ENABLE ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
	const struct cpu_counters *counters = set->backend_data;
	int ret = 0;

	for (size_t i = 0; !ret && i < counters->nr_groups; i++)
		ret = op == SET_RESET ? reset_group(counters, &counters->groups[i]) :
					switch_group(counters, &counters->groups[i], request);
	return ret;
}

static void cpus_close(struct set *set)
{
	struct cpu_counters *counters = set->backend_data;

	while (counters->nr_fds--)
		pmuuser__close_event(counters->fds[counters->nr_fds]);
	free(counters->fds);
	free(counters->groups);
	free(counters->instances);
	free(counters);
}

static const struct set_backend cpus_backend = {
	.read = cpus_read,
	.read_split = cpus_read_split,
	.read_details = cpus_read_details,
	.read_sched = cpus_read_sched,
	.control = cpus_control,
	.close = cpus_close,
};

static const struct cpu_counters *cpu_counters_of(const struct set *set)
{
	return set->backend == &cpus_backend ? set->backend_data : NULL;
}

static int add_hardware(const struct opening *opening, unsigned int type, bool singly)
{
	const struct set *set = opening->set;
	int ret = 0;

	if (!CPU_ISSET(opening->scope.cpu, &set->machine->types[type].cpus))
		return 0;
	for (int i = 0; !ret && i < opening->size[type]; i++) {
		unsigned int index = opening->order[type][i];

		ret = singly ? pmuuser__begin_group(opening->set, type, ANY_CPU, NO_INSTANCE) : 0;
		if (!ret)
			ret = pmuuser__add_counter(
				opening->set, opening->scope,
				pmuuser__perf_attr(&set->events->event[index], type), index);
	}
	return ret;
}

static int add_software(const struct opening *opening)
{
	const struct pmuuser__events *events = opening->set->events;
	int ret = 0;

	for (unsigned int i = 0; !ret && i < events->count; i++) {
		const struct pmuuser__event *event = &events->event[i];
		struct perf_event_attr attr = pmuuser__perf_attr(event, 0);

		if (!event->software || event->tool || event->outside == OUTSIDE_UNCORE)
			continue;
		if (event->config[0] == PERF_COUNT_SW_TASK_CLOCK)
			attr.config = PERF_COUNT_SW_CPU_CLOCK;
		ret = pmuuser__add_counter(opening->set, opening->scope, attr, i);
	}
	return ret;
}

/*
 * A CPU's events are in one group, which going offline takes apart. But a group counts only
 * while all of it fits, so for estimates each hardware event takes its turns by itself.
 */
static int add_cpu(const struct opening *opening)
{
	const struct pmuuser__machine *machine = opening->set->machine;
	bool estimate = opening->flags & PMUUSER_ESTIMATE;
	int cpu = opening->scope.cpu, ret;
	unsigned int type = pmuuser__type_of_cpu(machine, cpu);
	bool typeless = machine->nr_types > 1 && CPU_ISSET(cpu, &machine->driverless);

	ret = pmuuser__begin_group(opening->set, typeless ? ANY_TYPE : type, cpu, NO_INSTANCE);
	if (!ret && !estimate)
		ret = add_hardware(opening, type, false);
	if (!ret)
		ret = add_software(opening);
	while (!ret && last_group(opening->set)->size < 2)
		ret = pmuuser__add_counter(opening->set, opening->scope,
					   (struct perf_event_attr){ DUMMY_EVENT }, NO_EVENT);
	return !ret && estimate ? add_hardware(opening, type, true) : ret;
}

/* The trials of choose_order() are on a thread, so their refusal would name too small a cure. */
static int check_allowed(const struct opening *opening)
{
	struct perf_event_attr attr = { DUMMY_EVENT, .disabled = 1 };
	int fd = pmuuser__perf_open_event(opening->set->events->event->name, &attr,
					  on_cpu(sched_getcpu()), -1);

	if (fd >= 0)
		pmuuser__close_file(fd);
	return fd < 0 ? fd : 0;
}

static int choose_order(struct opening *opening, unsigned int type)
{
	const struct pmuuser__events *events = opening->set->events;
	uint8_t *order = opening->order[type];
	int size, ret = 0;
	cpu_set_t cpus;

	CPU_AND(&cpus, &opening->cpus, &opening->set->machine->types[type].cpus);
	size = CPU_COUNT(&cpus) ? events_on(events, type, order) : 0;
	/* This refuses at once what can never fit. */
	if (size && !(opening->flags & PMUUSER_ESTIMATE))
		size = pmuuser__perf_order(opening->set, type, order);
	else if (size)
		ret = pmuuser__perf_check_safe(opening->set->machine, &events->event[order[0]],
					       type);
	opening->size[type] = size;
	return size < 0 ? size : ret;
}

static int add_each_cpu(struct opening *opening, const cpu_set_t *cpus)
{
	int ret = 0;

	for (int cpu = 0, left = CPU_COUNT(cpus); !ret && left; cpu++) {
		if (!CPU_ISSET(cpu, cpus))
			continue;
		left--;
		opening->scope.cpu = cpu;
		ret = add_cpu(opening);
	}
	return ret;
}

/* It is the time for which the other events have been enabled. */
static int check_times(const struct opening *opening)
{
	const struct pmuuser__events *events = opening->set->events;
	struct cpu_counters *counters = opening->set->backend_data;

	for (unsigned int i = 0; i < events->count; i++) {
		if (!events->event[i].tool)
			continue;
		counters->durations |= BIT(i);
		if (events->event[i].tool != TOOL_DURATION || opening->cgroup ||
		    counters->durations == (1ULL << events->count) - 1)
			return pmuuser__fail(
				EOPNOTSUPP,
				"'%s' is for the whole run of a program, and cannot be in this set; task-clock can",
				events->event[i].name);
	}
	opening->set->unsplit |= counters->durations;
	return 0;
}

static bool counts_cores(const struct pmuuser__events *events)
{
	for (unsigned int i = 0; i < events->count; i++)
		if (!events->event[i].tool && events->event[i].outside != OUTSIDE_UNCORE)
			return true;
	return false;
}

static int build(struct set *set, void *arg)
{
	struct cpu_counters *counters = calloc(1, sizeof(*counters));
	struct opening *opening = arg;
	cpu_set_t carriers;
	int ret;

	if (!counters)
		return no_memory();
	counters->estimate = opening->flags & PMUUSER_ESTIMATE;
	opening->set = set;
	set->backend = &cpus_backend;
	set->backend_data = counters;
	set->path = PMUUSER_PATH_PERF;
	ret = pmuuser__scope_open(&opening->scope, opening->cgroup) ?: check_times(opening);
	if (!ret && opening->scope.in_cgroup)
		ret = remember_cgroup(counters, opening->scope.tid);
	if (!ret)
		ret = check_allowed(opening);
	for (unsigned int type = 0; !ret && type < set->machine->nr_types; type++)
		ret = choose_order(opening, type);
	if (!ret)
		ret = pmuuser__add_uncore(set, opening->scope, &carriers);
	/* With uncore events alone, a CPU matters only if it has some of them. */
	if (!ret)
		ret = add_each_cpu(opening, counts_cores(set->events) ? &opening->cpus : &carriers);
	pmuuser__scope_close(&opening->scope);
	return ret || opening->flags & PMUUSER_DISABLED ? ret : cpus_control(set, SET_ENABLE);
}

int pmuuser_attach_cpus(struct pmuuser **set, const char *text, const char *list,
			const char *cgroup, unsigned int flags)
{
	struct opening opening = { .cgroup = cgroup, .flags = flags };
	struct pmuuser__events *events;
	int ret = pmuuser__set_check(set, flags, PMUUSER_DISABLED | PMUUSER_ESTIMATE) ?:
			  pmuuser__choose_cpus(list, false, &opening.cpus);

	if (!ret)
		ret = pmuuser__events_parse(NULL, text, FOR_A_PROGRAM, &events);
	return ret ?: pmuuser__set_open(set, events, build, &opening);
}

int pmuuser_cpu_fd(const struct pmuuser *head, unsigned int index, unsigned int cpu)
{
	const struct set *set = to_set(head);
	const struct cpu_counters *counters = cpu_counters_of(set);

	if (!counters || index >= set->events->count)
		return pmuuser__fail(EINVAL, "that is no event of a set that counts CPUs");
	for (size_t i = 0; i < counters->nr_groups; i++) {
		const struct cpu_group *group = &counters->groups[i];
		const uint8_t *event = group->cpu == (int)cpu ?
					       memchr(group->event, (int)index, group->size) :
					       NULL;
		struct held_event held;

		if (!event || group->instance != NO_INSTANCE)
			continue;
		held = counters->fds[group->first + (event - group->event)];
		return pmuuser__holds_event(held) ? held.fd : bad_descriptor();
	}
	return pmuuser__fail(ENOENT, "the set does not count '%s' on CPU %u",
			     set->events->event[index].name, cpu);
}

double pmuuser_coverage(const struct pmuuser *head, unsigned int index)
{
	const struct set *set = to_set(head);
	double coverage[PMUUSER_MAX_EVENTS];

	if (index >= set->events->count)
		return 0;
	if (set->backend != &cpus_backend)
		return pmuuser__perf_coverage(set, index);
	return cpus_read_details(set, NULL, NULL, coverage) ? 0 : coverage[index];
}

double pmuuser_scale(const struct pmuuser *head, unsigned int index, const char **unit)
{
	const struct pmuuser__events *events = to_set(head)->events;
	bool scaled = index < events->count && events->event[index].scale;

	if (unit)
		*unit = scaled ? events->event[index].unit : "";
	return scaled ? events->event[index].scale : 1;
}

int pmuuser_instance(const struct pmuuser *head, unsigned int index,
		     struct pmuuser_instance_info *info)
{
	const struct cpu_counters *counters = cpu_counters_of(to_set(head));

	memset(info, 0, sizeof(*info));
	if (!counters || index >= counters->nr_instances)
		return 0;
	(void)snprintf(info->name, sizeof(info->name), "%s", counters->instances[index].name);
	info->events = counters->instances[index].events;
	pmuuser__place_instance("/sys", info);
	return 1;
}

int pmuuser_read_instances(const struct pmuuser *head, const unsigned int *instances, size_t count,
			   uint64_t *counts, double *coverage)
{
	const struct cpu_counters *counters = cpu_counters_of(to_set(head));
	struct choice choice = { .instances = instances, .count = count };

	if (!counters || !instances || !count || !counts)
		return pmuuser__fail_safely(
			EINVAL,
			"reading instances needs a set with uncore events, at least one instance, and a place for the counts");
	choice.events = counters->durations;
	for (size_t i = 0; i < count; i++) {
		if (instances[i] >= counters->nr_instances)
			return pmuuser__fail_safely(EINVAL, "the set has no such instance");
		choice.events |= counters->instances[instances[i]].events;
	}
	return read_chosen(to_set(head), &choice, counts, NULL, coverage);
}

// SPDX-License-Identifier: MIT
/* Sets that count CPUs or a cgroup. */
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/util.h"
#include "events/events.h"
#include "events/pmus.h"
#include "set/perf/backend.h"
#include "target/event.h"

struct reading {
	uint64_t count;
	uint64_t enabled;
	uint64_t running;
};

/* One event on one CPU. None is pinned, since that could take a counter from a thread's set. */
struct counter {
	struct held_event held;
	struct reading base; /* at the last reset */
	unsigned int event;
	unsigned int column;
};

/* set::backend_data */
struct cpu_counters {
	struct counter *all;
	size_t count;
	size_t room;
	struct cpu_watch *watch;
	bool estimate;
	char cgroup[PATH_MAX]; /* its path, or empty */
	ino_t cgroup_inode;
};

/* An attach in progress, which has got as far as @event, and the CPU and column of @scope. */
struct opening {
	struct set *set;
	cpu_set_t cpus;
	const char *cgroup;
	unsigned int flags;
	unsigned int event;
	struct perf_scope scope;
};

static int bad_descriptor(void)
{
	return pmuuser__fail_safely(
		EBADF, "one of the set's file descriptors has been closed, or its PMU has gone");
}

/* Since the last reset. */
static int read_counter(const struct counter *counter, struct reading *now)
{
	if (!pmuuser__holds_event(counter->held) ||
	    syscall(SYS_read, counter->held.fd, now, sizeof(*now)) != sizeof(*now))
		return bad_descriptor();
	now->count -= counter->base.count;
	now->enabled -= counter->base.enabled;
	now->running -= counter->base.running;
	return 0;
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

/* Add to @totals, and to @split unless it is NULL. */
static int gather(const struct set *set, struct reading *totals,
		  uint64_t split[][PMUUSER_MAX_CORE_TYPES])
{
	const struct cpu_counters *counters = set->backend_data;

	for (size_t i = 0; i < counters->count; i++) {
		const struct counter *counter = &counters->all[i];
		struct reading now = { 0 }, *total = &totals[counter->event];
		int ret = read_counter(counter, &now);

		if (ret)
			return ret;
		if (now.running < now.enabled && !counters->estimate)
			return pmuuser__fail_safely(
				EBUSY,
				"perf had to multiplex the counters, so the counts are not exact; count fewer events, stop the counters' other users, or ask for estimates");
		if (now.running && now.running < now.enabled)
			now.count = (uint64_t)((double)now.count * (double)now.enabled /
					       (double)now.running);
		total->count += now.count;
		total->enabled += now.enabled;
		total->running += now.running;
		if (split && counter->column != ANY_TYPE)
			split[counter->event][counter->column] += now.count;
	}
	for (unsigned int i = 0; i < set->events->count; i++)
		if (totals[i].enabled && !totals[i].running)
			return pmuuser__fail_safely(
				EBUSY,
				"an event has not had a counter yet, so there is nothing to estimate from; count for longer, or fewer events");
	return check_cgroup(counters) ?: pmuuser__watch_check(counters->watch);
}

static int cpus_read(const struct set *set, uint64_t *counts)
{
	struct reading totals[PMUUSER_MAX_EVENTS] = { 0 };
	int ret = gather(set, totals, NULL);

	for (unsigned int i = 0; i < set->events->count; i++)
		counts[i] = ret ? UINT64_MAX : totals[i].count;
	return ret;
}

static int cpus_read_split(const struct set *set, uint64_t counts[][PMUUSER_MAX_CORE_TYPES])
{
	struct reading totals[PMUUSER_MAX_EVENTS] = { 0 };

	return gather(set, totals, counts);
}

static int cpus_read_sched(const struct set *set, struct pmuuser_sched *sched)
{
	(void)set;
	(void)sched;
	return pmuuser__fail_safely(EOPNOTSUPP, "a set of CPUs has no thread to describe");
}

static int cpus_control(struct set *set, enum set_op op)
{
	unsigned long request = op == SET_ENABLE ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
	const struct cpu_counters *counters = set->backend_data;

	for (size_t i = 0; i < counters->count; i++) {
		struct counter *counter = &counters->all[i];
		struct reading now = { 0 };

		if (op == SET_RESET) {
			if (read_counter(counter, &now))
				return -EBADF;
			counter->base.count += now.count;
			counter->base.enabled += now.enabled;
			counter->base.running += now.running;
		} else if (!pmuuser__holds_event(counter->held) ||
			   ioctl(counter->held.fd, request, 0)) {
			return bad_descriptor();
		}
	}
	return 0;
}

static void cpus_close(struct set *set)
{
	struct cpu_counters *counters = set->backend_data;

	while (counters->count--)
		pmuuser__close_event(counters->all[counters->count].held);
	pmuuser__watch_close(counters->watch);
	free(counters->all);
	free(counters);
}

static const struct set_backend cpus_backend = {
	.read = cpus_read,
	.read_split = cpus_read_split,
	.read_sched = cpus_read_sched,
	.control = cpus_control,
	.close = cpus_close,
};

/* A software event on one CPU is of that CPU's type. */
static unsigned int column_of(const struct opening *opening)
{
	const struct set *set = opening->set;
	int cpu = opening->scope.cpu;

	if (opening->scope.column != ANY_TYPE || CPU_ISSET(cpu, &set->machine->driverless) ||
	    set->events->event[opening->event].outside == OUTSIDE_UNCORE)
		return opening->scope.column;
	return pmuuser__type_of_cpu(set->machine, cpu);
}

static int add_counter(const struct opening *opening, const struct perf_event_attr *attr)
{
	const struct pmuuser__event *event = &opening->set->events->event[opening->event];
	struct cpu_counters *counters = opening->set->backend_data;
	struct counter *all =
		with_room(counters->all, &counters->room, counters->count, sizeof(*all));
	int fd;

	if (!all)
		return no_memory();
	counters->all = all;
	fd = pmuuser__perf_open_event(event->name, attr, opening->scope, -1);
	if (fd == -EOPNOTSUPP && event->outside == OUTSIDE_UNCORE)
		return pmuuser__fail(
			EOPNOTSUPP, "the PMU's driver refuses '%s'; see its events in " PMU_DEVICES,
			event->name);
	if (fd < 0)
		return fd;
	all[counters->count++] = (struct counter){
		.held = pmuuser__hold_event(fd),
		.event = opening->event,
		.column = column_of(opening),
	};
	if (all[counters->count - 1].column == ANY_TYPE)
		opening->set->unsplit |= BIT(opening->event);
	return 0;
}

static int add_on_each(struct opening *opening, struct perf_event_attr attr, const cpu_set_t *cpus,
		       unsigned int column)
{
	struct perf_scope *scope = &opening->scope;
	int ret = 0;

	attr.size = sizeof(attr);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.pinned = 0;
	attr.disabled = 1;
	scope->column = column;
	for (scope->cpu = 0; !ret && scope->cpu < CPU_SETSIZE; scope->cpu++)
		if (CPU_ISSET(scope->cpu, cpus))
			ret = add_counter(opening, &attr);
	return ret;
}

static int add_hardware(struct opening *opening, unsigned int type)
{
	const struct cpu_counters *counters = opening->set->backend_data;
	const struct pmuuser__events *events = opening->set->events;
	uint8_t order[PMUUSER_MAX_EVENTS] = { 0 };
	int size, ret = 0;
	cpu_set_t cpus;

	CPU_AND(&cpus, &opening->cpus, &opening->set->machine->types[type].cpus);
	size = CPU_COUNT(&cpus) ? events_on(events, type, order) : 0;
	/* This refuses at once what can never fit. */
	if (size && !counters->estimate)
		size = pmuuser__perf_order(opening->set, type, order);
	else if (size)
		ret = pmuuser__perf_check_safe(opening->set->machine, &events->event[order[0]],
					       type);
	if (size < 0)
		return size;
	for (int i = 0; !ret && i < size; i++) {
		opening->event = order[i];
		ret = add_on_each(opening, pmuuser__perf_attr(&events->event[order[i]], type),
				  &cpus, type);
	}
	return ret;
}

static int add_instance(const struct pmu_instance *instance, void *opening)
{
	return add_on_each(opening, instance->attr, &instance->cpus, ANY_TYPE);
}

/* What takes none of a core's counters. */
static int add_other(struct opening *opening)
{
	const struct pmuuser__event *event = &opening->set->events->event[opening->event];
	struct perf_event_attr attr = pmuuser__perf_attr(event, 0);
	int ret;

	if (event->config[0] == PERF_COUNT_SW_TASK_CLOCK)
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
	if (event->outside != OUTSIDE_UNCORE)
		return add_on_each(opening, attr, &opening->cpus,
				   opening->set->machine->nr_types > 1 ? ANY_TYPE : 0);
	if (opening->scope.in_cgroup)
		return pmuuser__fail(EOPNOTSUPP,
				     "'%s' is an uncore event, and cannot follow a cgroup",
				     event->name);
	ret = pmuuser__pmus_visit(PMU_DEVICES, event->name, false, add_instance, opening);
	if (!ret)
		return pmuuser__fail(ENODEV, "the PMU of '%s' has gone", event->name);
	return ret < 0 ? ret : 0;
}

static int build(struct set *set, void *arg)
{
	struct cpu_counters *counters = calloc(1, sizeof(*counters));
	struct opening *opening = arg;
	int ret;

	if (!counters)
		return no_memory();
	counters->estimate = opening->flags & PMUUSER_ESTIMATE;
	opening->set = set;
	set->backend = &cpus_backend;
	set->backend_data = counters;
	set->path = PMUUSER_PATH_PERF;
	ret = pmuuser__scope_open(&opening->scope, opening->cgroup);
	if (!ret && opening->scope.in_cgroup)
		ret = remember_cgroup(counters, opening->scope.tid);
	if (!ret)
		ret = pmuuser__watch_open(&counters->watch, &opening->cpus,
					  set->events->event->name);
	for (unsigned int type = 0; !ret && type < set->machine->nr_types; type++)
		ret = add_hardware(opening, type);
	for (opening->event = 0; !ret && opening->event < set->events->count; opening->event++)
		if (set->events->event[opening->event].software)
			ret = add_other(opening);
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
		ret = pmuuser__events_parse(NULL, text, FOR_ATTACHING, &events);
	return ret ?: pmuuser__set_open(set, events, build, &opening);
}

double pmuuser_coverage(const struct pmuuser *head, unsigned int index)
{
	struct reading totals[PMUUSER_MAX_EVENTS] = { 0 };
	const struct set *set = to_set(head);

	if (index >= set->events->count)
		return 0;
	if (set->backend != &cpus_backend)
		return set->events->event[index].software || !pmuuser__gave_way(set);
	if (gather(set, totals, NULL))
		return 0;
	return totals[index].running < totals[index].enabled ?
		       (double)totals[index].running / (double)totals[index].enabled :
		       1;
}

double pmuuser_scale(const struct pmuuser *head, unsigned int index, const char **unit)
{
	const struct pmuuser__events *events = to_set(head)->events;
	bool scaled = index < events->count && events->event[index].scale;

	if (unit)
		*unit = scaled ? events->event[index].unit : "";
	return scaled ? events->event[index].scale : 1;
}

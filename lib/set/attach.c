// SPDX-License-Identifier: MIT
/*
 * Sets that count other threads. Each event is opened once for each core type,
 * on the module's PMU if it is there. They are in as few groups as perf allows,
 * since each group takes two syscalls to read: with the module, one for a thread.
 */
#include <errno.h>
#include <unistd.h>

#include "base/util.h"
#include "events/events.h"
#include "set/module/device.h"
#include "set/perf/backend.h"
#include "target/event.h"

#define KNOWN_FLAGS                                                                           \
	(PMUUSER_DISABLED | PMUUSER_NEED_MODULE | PMUUSER_SYSCALL_READS | PMUUSER_FROM_EXEC | \
	 PMUUSER_INHERIT | PMUUSER_GIVE_WAY)

/**
 * struct attachment - an attach in progress
 * @set: what is being built
 * @target: the thread or process
 * @flags: the caller's
 * @whole: @target is a process
 * @module_type: the perf type of the module's PMU, or STOCK_PERF
 * @grouped: events may be in groups
 * @one_group: a thread's are all in one
 * @joining: the next event joins the last group
 * @order: for each core type, its events in the order to open them
 * @size: how many those are
 * @nr_software: how many events are of no core type
 * @by_cpu: a bit for each of those that is opened on every CPU, to be split by core type
 */
struct attachment {
	struct set *set;
	pid_t target;
	unsigned int flags;
	bool whole;
	int module_type;
	bool grouped;
	bool one_group;
	bool joining;
	uint8_t order[PMUUSER_MAX_CORE_TYPES][PMUUSER_MAX_EVENTS];
	int size[PMUUSER_MAX_CORE_TYPES];
	int nr_software;
	uint32_t by_cpu;
};

static struct perf_event_attr attr_for(const struct attachment *job, unsigned int event,
				       unsigned int type)
{
	struct perf_event_attr attr = pmuuser__perf_attr(&job->set->events->event[event], type);

	attr.inherit = !!(job->flags & PMUUSER_INHERIT);
	attr.enable_on_exec = !!(job->flags & PMUUSER_FROM_EXEC);
	if (job->module_type >= 0 && !job->set->events->event[event].software)
		move_to_module(&attr, job->module_type, false);
	if (job->flags & PMUUSER_GIVE_WAY && attr.type == (uint32_t)job->module_type)
		attr.config |= PMUUSER_PERF_FLEXIBLE;
	return attr;
}

static int add_event(const struct attachment *job, unsigned int event, struct perf_scope scope)
{
	struct perf_event_attr attr = attr_for(job, event, scope.column);
	int fd;

	if (job->joining)
		make_member(&attr);
	fd = pmuuser__perf_add(job->set, &attr, event, scope);
	return fd < 0 ? fd : 0;
}

/* Get ready for @size events that could share a group. */
static int begin_group(struct attachment *job, int size, struct perf_scope scope)
{
	struct perf_event_attr attr = attr_for(job, 0, 0);

	job->joining = job->grouped && size > 1;
	return job->joining ? pmuuser__perf_add_leader(job->set, &attr, 0, scope) : 0;
}

/* Watch over the groups from @first on, which are for @scope's core type or for them all. */
static int add_reference(const struct attachment *job, size_t first, struct perf_scope scope)
{
	unsigned int type = scope.column == ANY_TYPE ? 0 : scope.column;
	unsigned int event = job->order[type][0];
	struct perf_event_attr attr = attr_for(job, event, type);

	if (first == perf_of(job->set)->nr_groups)
		return 0;
	return pmuuser__perf_add_reference(job->set, &attr, event, first, scope);
}

static int add_hardware(struct attachment *job, struct perf_scope scope)
{
	size_t first = perf_of(job->set)->nr_groups;
	int ret = job->one_group ? 0 : begin_group(job, job->size[scope.column], scope);

	for (int i = 0; !ret && i < job->size[scope.column]; i++)
		ret = add_event(job, job->order[scope.column][i], scope);
	return !ret && job->module_type < 0 ? add_reference(job, first, scope) : ret;
}

/* perf cannot keep a software event to a core type, but it can to a CPU. */
static int add_by_cpu(struct attachment *job, unsigned int event, pid_t tid)
{
	const struct pmuuser__machine *machine = job->set->machine;
	int ret = 0;

	job->joining = false;
	for (unsigned int type = 0; type < machine->nr_types; type++)
		for (int cpu = 0; !ret && cpu < CPU_SETSIZE; cpu++)
			if (CPU_ISSET(cpu, &machine->types[type].cpus))
				ret = add_event(job, event,
						(struct perf_scope){ tid, cpu, type, false });
	return ret;
}

static int add_events(struct attachment *job, struct perf_scope anywhere)
{
	const struct set *set = job->set;
	size_t first = perf_of(set)->nr_groups;
	pid_t tid = anywhere.tid;
	int ret = 0;

	for (unsigned int type = 0; type < set->machine->nr_types; type++)
		for_each_binding(cpu, &set->machine->types[type])
			ret = ret   ?:
				      add_hardware(job,
						   (struct perf_scope){ tid, cpu, type, false });
	if (!ret && job->module_type >= 0 && job->flags & PMUUSER_GIVE_WAY)
		ret = add_reference(job, first, anywhere);
	if (!ret && !job->one_group)
		ret = begin_group(job, job->nr_software, anywhere);
	for (unsigned int i = 0; !ret && i < set->events->count; i++)
		if (set->events->event[i].software && !(job->by_cpu & BIT(i)))
			ret = add_event(job, i, anywhere);
	for (uint32_t left = job->by_cpu; !ret && left; left &= left - 1)
		ret = add_by_cpu(job, __builtin_ctz(left), tid);
	return ret;
}

static int events_of_a_thread(const struct attachment *job)
{
	int count = job->nr_software;

	for (unsigned int type = 0; type < job->set->machine->nr_types; type++)
		count += job->size[type];
	return count;
}

static int add_thread(void *arg, pid_t tid)
{
	struct attachment *job = arg;
	unsigned int column = job->set->machine->nr_types > 1 ? ANY_TYPE : 0;
	struct perf_scope anywhere = { tid, ANY_CPU, column, false };
	int ret = job->one_group ? begin_group(job, events_of_a_thread(job), anywhere) : 0;

	if (ret)
		return ret;
	ret = add_events(job, anywhere);
	if (!job->one_group || !job->joining || !(job->flags & PMUUSER_INHERIT))
		return ret;
	/* See pmuuser__inheritance::checks_itself. */
	return ret == -ESRCH || (!ret && !pmuuser__perf_is_whole(job->set)) ? -EAGAIN : ret;
}

static void clear(void *job)
{
	pmuuser__perf_clear(((struct attachment *)job)->set);
}

static int add_target(void *arg, int module_type)
{
	struct attachment *job = arg;
	struct pmuuser__inheritance events = { .add = add_thread,
					       .clear = clear,
					       .arg = job,
					       .from_exec = job->flags & PMUUSER_FROM_EXEC,
					       .one_thread = !job->whole };
	struct set *set = job->set;

	clear(job);
	job->module_type = module_type;
	set->path = module_type < 0 ? PMUUSER_PATH_PERF : PMUUSER_PATH_MODULE;
	/* The module minds no order, and refuses by itself what does not fit. */
	for (unsigned int type = 0; type < set->machine->nr_types; type++) {
		job->size[type] = module_type < 0 ?
					  pmuuser__perf_order(set, type, job->order[type]) :
					  events_on(set->events, type, job->order[type]);
		if (job->size[type] < 0)
			return job->size[type];
	}
	/* perf takes the module's events for software, which may all be in one group. */
	job->one_group = job->grouped && module_type >= 0 && !set->machine->has_shared_pmu &&
			 !job->by_cpu && events_of_a_thread(job) < MAX_GROUP;
	events.checks_itself = job->one_group;
	return job->flags & PMUUSER_INHERIT ? pmuuser__attach_threads(job->target, &events) :
					      add_thread(job, job->target);
}

/*
 * Before Linux 6.6, the read of a group may leave out the counts of a child that is ending.
 * One that gives way would do so sooner. A program that is yet to start has one thread, and
 * would pay for the leader at each fork.
 */
static bool should_group(unsigned int flags)
{
	return !(flags & (PMUUSER_GIVE_WAY | PMUUSER_FROM_EXEC)) && pmuuser__perf_checks_groups();
}

static int build(struct set *set, void *arg)
{
	struct attachment *job = arg;
	int ret;

	if (job->target < 0)
		return pmuuser__fail(EINVAL, "%d is not the number of a thread or process",
				     job->target);
	if (!job->target)
		job->target = job->whole ? getpid() : gettid();
	job->set = set;
	job->grouped = should_group(job->flags);
	for (unsigned int i = 0; i < set->events->count; i++) {
		job->nr_software += set->events->event[i].software;
		if (set->events->event[i].by_type && set->machine->nr_types > 1)
			job->by_cpu |= BIT(i);
		if (set->events->event[i].outside == OUTSIDE_UNCORE)
			return pmuuser__fail(
				EOPNOTSUPP,
				"'%s' is an uncore event, and cannot follow a thread; count it on CPUs",
				set->events->event[i].name);
	}
	ret = pmuuser__perf_set_init(set, job->target);
	if (!ret)
		ret = pmuuser__prefer_module(add_target, job, job->flags & PMUUSER_NEED_MODULE);
	if (!ret)
		ret = pmuuser__settle_software(set);
	if (ret || job->flags & (PMUUSER_DISABLED | PMUUSER_FROM_EXEC))
		return ret;
	return pmuuser__perf_start(set);
}

static int attach(struct pmuuser **set, const char *text, pid_t target, unsigned int flags,
		  bool whole)
{
	struct attachment job = { .target = target, .flags = flags, .whole = whole };
	struct pmuuser__events *events;
	int ret = pmuuser__set_check(set, flags, KNOWN_FLAGS) ?:
			  pmuuser__events_parse(NULL, text, FOR_ATTACHING, &events);

	return ret ?: pmuuser__set_open(set, events, build, &job);
}

int pmuuser__attach(struct pmuuser **set, const struct pmuuser__events *events, uint32_t chosen,
		    pid_t tid, unsigned int flags)
{
	struct attachment job = { .target = tid, .flags = flags };
	struct pmuuser__events *copy;
	int ret = pmuuser__set_check(set, flags, KNOWN_FLAGS) ?:
			  pmuuser__events_copy(events, chosen, &copy);

	return ret ?: pmuuser__set_open(set, copy, build, &job);
}

int pmuuser_attach(struct pmuuser **set, const char *text, pid_t tid, unsigned int flags)
{
	return attach(set, text, tid, flags, false);
}

int pmuuser_attach_process(struct pmuuser **set, const char *text, pid_t pid, unsigned int flags)
{
	return attach(set, text, pid, flags | PMUUSER_INHERIT, true);
}

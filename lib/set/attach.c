// SPDX-License-Identifier: MIT
/*
 * Sets that count other threads. Each event is opened once for each core type,
 * on the module's PMU if it is there, and never in a group: a target that forks
 * while a group is half built leaves that group unreadable.
 */
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/util.h"
#include "events/parse.h"
#include "set/attach.h"
#include "set/module/device.h"
#include "set/perf/backend.h"
#include "target/event.h"
#include "set/perf/order.h"

#define KNOWN_FLAGS \
	(PMUUSER_DISABLED | PMUUSER_NEED_MODULE | PMUUSER_SYSCALL_READS | PMUUSER_FROM_EXEC)
#define MAX_TRIES 100

/**
 * struct attachment - an attach in progress
 * @set: what is being built
 * @flags: the caller's
 * @inherit: whether to count the threads and children to come
 * @module_type: the perf type of the module's PMU, or negative
 * @order: for each core type, its events in the order to open them
 * @size: how many those are
 */
struct attachment {
	struct set *set;
	unsigned int flags;
	bool inherit;
	int module_type;
	uint8_t order[PMUUSER_MAX_CORE_TYPES][PMUUSER_MAX_EVENTS];
	int size[PMUUSER_MAX_CORE_TYPES];
};

struct threads {
	pid_t *tids;
	size_t count;
};

static struct perf_event_attr attr_for(const struct attachment *job, unsigned int event,
				       unsigned int type)
{
	struct perf_event_attr attr = pmuuser__perf_attr(&job->set->events->event[event], type);

	attr.inherit = job->inherit;
	attr.enable_on_exec = !!(job->flags & PMUUSER_FROM_EXEC);
	if (job->module_type >= 0 && !job->set->events->event[event].software)
		pmuuser__perf_attr_to_module(&attr, job->module_type);
	if (job->flags & ATTACH_GIVE_WAY && attr.type == (uint32_t)job->module_type)
		attr.config |= PMUUSER_PERF_FLEXIBLE;
	return attr;
}

static int add_event(const struct attachment *job, unsigned int event, struct perf_scope scope)
{
	struct perf_event_attr attr = attr_for(job, event, scope.column);
	int fd = pmuuser__perf_add(job->set, &attr, event, scope);

	return fd < 0 ? pmuuser__perf_explain(fd, &job->set->events->event[event], scope.tid) : 0;
}

/* Watch over the groups from @first on, which are for @scope's core type or for them all. */
static int add_reference(const struct attachment *job, size_t first, struct perf_scope scope)
{
	unsigned int type = scope.column == ANY_TYPE ? 0 : scope.column;
	unsigned int event = job->order[type][0];
	struct perf_event_attr attr = attr_for(job, event, type);
	int ret;

	if (first == perf_of(job->set)->nr_groups)
		return 0;
	ret = pmuuser__perf_add_reference(job->set, &attr, first, scope);
	/* A thread and its new child can trade contexts between the reference event's two opens. */
	if (ret == -EINVAL && job->inherit)
		return -EAGAIN;
	return ret ? pmuuser__perf_explain(ret, &job->set->events->event[event], scope.tid) : 0;
}

static int add_hardware(const struct attachment *job, struct perf_scope scope)
{
	size_t first = perf_of(job->set)->nr_groups;
	int ret = 0;

	for (int i = 0; !ret && i < job->size[scope.column]; i++)
		ret = add_event(job, job->order[scope.column][i], scope);
	return !ret && job->module_type < 0 ? add_reference(job, first, scope) : ret;
}

static int add_thread(const struct attachment *job, pid_t tid)
{
	const struct set *set = job->set;
	unsigned int nr_types = set->machine->nr_types;
	struct perf_scope anywhere = { tid, ANY_CPU, nr_types > 1 ? ANY_TYPE : 0 };
	size_t first = perf_of(set)->nr_groups;
	int ret = 0;

	for (unsigned int type = 0; type < nr_types; type++)
		for_each_binding(cpu, &set->machine->types[type])
			ret = ret ?: add_hardware(job, (struct perf_scope){ tid, cpu, type });
	if (!ret && job->module_type >= 0 && job->flags & ATTACH_GIVE_WAY)
		ret = add_reference(job, first, anywhere);
	for (unsigned int i = 0; !ret && i < set->events->count; i++)
		if (set->events->event[i].software)
			ret = add_event(job, i, anywhere);
	return ret;
}

/*
 * A child born while a thread's events are being opened inherits only some.
 * Open the two halves of a group around them: perf then refuses to read that
 * group while any child has one half alone. -EAGAIN asks for a fresh start.
 */
static int add_parent(const struct attachment *job, pid_t tid)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = PERF_FORMAT_GROUP,
		.disabled = 1,
		.inherit = 1,
		.exclude_kernel = 1,
	};
	const struct pmuuser__event *blamed = &job->set->events->event[0];
	int first, last, ret;
	uint64_t values[3];

	first = pmuuser__perf_event_open(&attr, tid, -1);
	if (first < 0)
		return pmuuser__perf_explain(first, blamed, tid);
	ret = add_thread(job, tid);
	if (ret)
		goto out;

	last = pmuuser__perf_event_open(&attr, tid, first);
	if (last < 0) {
		/* EINVAL: it has traded contexts with such a child. */
		ret = last == -EINVAL ? -EAGAIN : pmuuser__perf_explain(last, blamed, tid);
		goto out;
	}
	if (syscall(SYS_read, first, values, sizeof(values)) != sizeof(values))
		ret = -EAGAIN;
	pmuuser__close_file(last);
out:
	pmuuser__close_file(first);
	return ret;
}

static int compare_tids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

/* /proc cannot say, since it may hide other users' processes. */
static bool is_gone(pid_t pid)
{
	return kill(pid, 0) && errno == ESRCH;
}

static int list_threads(pid_t pid, struct threads *threads)
{
	struct dirent **entries;
	char path[32];
	int count, err;

	(void)snprintf(path, sizeof(path), "/proc/%d/task", pid);
	count = scandir(path, &entries, NULL, NULL);
	err = errno;
	if (count < 0 && is_gone(pid))
		return pmuuser__fail(ESRCH, "there is no process %d", pid);
	if (count < 0)
		return pmuuser__fail(err, "cannot list the threads in %s: %s", path, strerror(err));

	threads->tids = calloc(count + 1, sizeof(pid_t));
	for (int i = 0; i < count; i++) {
		pid_t tid = (pid_t)strtol(entries[i]->d_name, NULL, 10);

		if (tid && threads->tids)
			threads->tids[threads->count++] = tid;
		free(entries[i]);
	}
	free(entries);
	if (!threads->tids)
		return pmuuser__fail(ENOMEM, "no memory to list the threads of process %d", pid);
	qsort(threads->tids, threads->count, sizeof(pid_t), compare_tids);
	return 0;
}

/* Threads that end meanwhile are no failure, unless all of them do. */
static int add_threads(const struct attachment *job, const struct threads *threads, pid_t pid)
{
	const struct perf_set *perf = perf_of(job->set);

	for (size_t i = 0; i < threads->count; i++) {
		size_t nr_fds = perf->nr_fds, nr_groups = perf->nr_groups;
		int ret = add_parent(job, threads->tids[i]);

		if (ret == -ESRCH)
			pmuuser__perf_truncate(job->set, nr_fds, nr_groups);
		else if (ret)
			return ret;
	}
	return perf->nr_groups ? 0 : pmuuser__fail(ESRCH, "process %d has ended", pid);
}

/*
 * A thread born meanwhile has inherited all of the events, some or none, and
 * there is no telling which. So -EAGAIN asks for a fresh start if one is seen.
 */
static int try_process(const struct attachment *job, pid_t pid)
{
	struct threads before = { 0 }, after = { 0 };
	int ret;

	ret = list_threads(pid, &before);
	if (!ret)
		ret = add_threads(job, &before, pid);
	if (!ret)
		ret = list_threads(pid, &after);
	for (size_t i = 0; !ret && before.tids && i < after.count; i++)
		if (!bsearch(&after.tids[i], before.tids, before.count, sizeof(pid_t),
			     compare_tids))
			ret = -EAGAIN;
	free(before.tids);
	free(after.tids);
	return ret;
}

static int add_process(const struct attachment *job, pid_t pid)
{
	bool can_list = !(job->flags & ATTACH_ONE_THREAD) && pmuuser__proc_is_ours();

	/* An exec leaves one thread, and a child that waits to exec has no other. */
	if (!can_list && !(job->flags & (PMUUSER_FROM_EXEC | ATTACH_ONE_THREAD)))
		return pmuuser__fail(
			ENOENT,
			"cannot list the threads of process %d, since /proc is missing "
			"or is another PID namespace's; mount one for this namespace",
			pid);
	for (int tries = 0; tries < MAX_TRIES; tries++) {
		int ret = can_list ? try_process(job, pid) : add_parent(job, pid);

		if (ret != -EAGAIN)
			return ret;
		pmuuser__perf_truncate(job->set, 0, 0);
	}
	return pmuuser__fail(
		EAGAIN,
		"process %d starts threads or children too often to attach to them all; "
		"stop it with SIGSTOP while attaching",
		pid);
}

/* The module minds no order, and refuses by itself what does not fit. */
static int choose_order(struct attachment *job)
{
	const struct pmuuser__events *events = job->set->events;

	for (unsigned int type = 0; type < job->set->machine->nr_types; type++) {
		int size = 0;

		for (unsigned int i = 0; i < events->count; i++)
			if (events->event[i].types & BIT(type))
				job->order[type][size++] = i;
		if (job->module_type < 0)
			size = pmuuser__perf_order(job->set, type, job->order[type]);
		if (size < 0)
			return size;
		job->size[type] = size;
	}
	return 0;
}

static int add_target(struct attachment *job, pid_t target)
{
	job->set->path = job->module_type < 0 ? PMUUSER_PATH_PERF : PMUUSER_PATH_MODULE;
	return choose_order(job)    ?:
		       job->inherit ? add_process(job, target) :
				      add_thread(job, target);
}

static int build(struct attachment *job, pid_t target)
{
	bool need_module = job->flags & PMUUSER_NEED_MODULE;
	struct set *set = job->set;
	int ret;

	for (unsigned int i = 0; i < set->events->count; i++)
		if (set->events->event[i].outside == OUTSIDE_UNCORE)
			return pmuuser__fail(
				EOPNOTSUPP,
				"'%s' is an uncore event, and cannot follow a thread; count it on CPUs",
				set->events->event[i].name);
	job->module_type = pmuuser__perf_module_type();
	if (job->module_type < 0 && need_module)
		return job->module_type;
	ret = pmuuser__perf_set_init(set, target) ?: add_target(job, target);
	/* If the module has just been unloaded, that is no fact about the event. */
	if (ret == -EOPNOTSUPP && job->module_type >= 0 &&
	    pmuuser__perf_module_type() != job->module_type)
		ret = pmuuser__fail(ENODEV, "the pmuuser module was unloaded during the attach");
	if ((ret == -EDQUOT || ret == -ENODEV) && job->module_type >= 0 && !need_module) {
		pmuuser__perf_truncate(set, 0, 0);
		job->module_type = -1;
		ret = add_target(job, target);
	}
	if (ret || job->flags & (PMUUSER_DISABLED | PMUUSER_FROM_EXEC))
		return ret;
	return set->backend->control(set, SET_ENABLE);
}

static int check_request(struct pmuuser **head, pid_t target, unsigned int flags)
{
	if (!head)
		return pmuuser__fail(EINVAL,
				     "there is nowhere to put the set: the pointer is NULL");
	*head = NULL;
	if (flags & ~KNOWN_FLAGS)
		return pmuuser__fail(EINVAL, "an attached set cannot have the flags %#x",
				     flags & ~KNOWN_FLAGS);
	if (target < 0)
		return pmuuser__fail(EINVAL, "%d is not the number of a thread or process", target);
	return 0;
}

/* Takes @events. */
static int attach(struct pmuuser **head, struct pmuuser__events *events, pid_t target,
		  unsigned int flags, bool inherit)
{
	struct attachment job = { .flags = flags, .inherit = inherit };
	int ret;

	if (!target)
		target = inherit ? getpid() : gettid();
	ret = pmuuser__set_new(events, &job.set);
	if (ret)
		return ret;
	ret = build(&job, target);
	if (ret)
		pmuuser_close(&job.set->head);
	else
		*head = &job.set->head;
	return ret;
}

int pmuuser__attach(struct pmuuser **set, const struct pmuuser__events *events, pid_t target,
		    unsigned int flags, bool inherit)
{
	struct pmuuser__events *copy;

	return check_request(set, target, flags & ~(ATTACH_ONE_THREAD | ATTACH_GIVE_WAY)) ?:
		       pmuuser__events_copy(events, ALL_EVENTS, &copy)			  ?:
		       attach(set, copy, target, flags, inherit);
}

bool pmuuser__gave_way(const struct pmuuser *set)
{
	return pmuuser_path(set) == PMUUSER_PATH_MODULE && perf_of(to_set(set))->gave_way;
}

int pmuuser_attach(struct pmuuser **set, const char *text, pid_t tid, unsigned int flags)
{
	struct pmuuser__events *events;

	return check_request(set, tid, flags)					 ?:
		       pmuuser__events_parse(NULL, text, FOR_ATTACHING, &events) ?:
		       attach(set, events, tid, flags, false);
}

int pmuuser_attach_process(struct pmuuser **set, const char *text, pid_t pid, unsigned int flags)
{
	struct pmuuser__events *events;

	return check_request(set, pid, flags)					 ?:
		       pmuuser__events_parse(NULL, text, FOR_ATTACHING, &events) ?:
		       attach(set, events, pid, flags, true);
}

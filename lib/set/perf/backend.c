// SPDX-License-Identifier: MIT
/*
 * The backend for a set that is made of perf events, one for each core type.
 * They are pinned and their counts are summed, so nothing is ever scaled.
 */
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <pmuuser_uapi.h>

#include "base/file.h"
#include "base/util.h"
#include "set/perf/backend.h"
#include "set/perf/state.h"

#define BASE_SIZE sizeof(uint64_t[PMUUSER_MAX_EVENTS][PERF_COLUMNS])

struct times {
	uint64_t enabled;
	uint64_t running;
};

/* The last reference event that was read, and for how long each flexible event has run since. */
struct reference {
	struct times times;
	unsigned int column;
	uint64_t *flexible;
};

struct group_values {
	uint64_t nr;
	struct times times;
	uint64_t count[PMUUSER_MAX_EVENTS];
};

/*
 * A thread's own instructions between two syscalls land in the group of the
 * core that it is on. Dealing with that group last makes the cut at the same
 * instruction on every type of core, so that counts repeat wherever they began.
 */
static const struct perf_group *final_group(const struct set *set)
{
	const struct perf_set *perf = perf_of(set);
	size_t final = perf->final[(unsigned int)sched_getcpu() % CPU_SETSIZE];

	return &perf->groups[(final ?: perf->nr_groups) - 1];
}

static int lost_counter(void)
{
	return pmuuser__fail_safely(EBUSY, "other pinned perf events took a counter that the set "
					   "needs, so it cannot count exactly; stop them or load "
					   "the pmuuser module, and open the set again");
}

static int bad_descriptor(void)
{
	return pmuuser__fail_safely(EBADF, "the program has closed one of the set's file "
					   "descriptors; leave that to pmuuser_close()");
}

/* The loss of another member shows in its group's size. */
static bool holds_leaders(const struct perf_set *perf)
{
	for (size_t i = 0; i < perf->nr_groups; i++)
		if (!pmuuser__holds_event(perf->groups[i].leader))
			return false;
	return true;
}

/*
 * Recent kernels drop the enabled time that a child spent on other core types
 * before it ended. A reference event for the same type then settles it by running time.
 */
static bool fell_behind(const struct perf_group *group, const struct times *times,
			const struct reference *reference)
{
	return times->enabled < reference->times.enabled &&
	       (group->column != reference->column || times->running < reference->times.running);
}

static int read_values(int fd, struct group_values *values)
{
	/* Unlike read(), this is no cancellation point. */
	long size = syscall(SYS_read, fd, values, sizeof(*values));

	if (!size)
		return lost_counter();
	if (size < (long)offsetof(struct group_values, count[1]) ||
	    size != (long)(offsetof(struct group_values, count) + values->nr * sizeof(uint64_t)))
		return bad_descriptor();
	return 0;
}

/* Some kernels take a group apart, from its last member, when exec ends it. */
static int read_group(const struct perf_set *perf, const struct perf_group *group,
		      struct group_values *values)
{
	int ret = read_values(group->leader.fd, values);

	while (!ret && values->nr < group->size) {
		struct held_event member = perf->fds[group->first + values->nr];
		struct group_values own;

		if (!pmuuser__holds_event(member) || read_values(member.fd, &own) || own.nr != 1)
			return bad_descriptor();
		values->count[values->nr++] = own.count[0];
	}
	return ret ?: values->nr == group->size ? 0 : bad_descriptor();
}

static int add_group(const struct set *set, const struct perf_group *group,
		     uint64_t rows[][PERF_COLUMNS], struct reference *reference)
{
	struct group_values values;
	int ret = read_group(perf_of(set), group, &values);

	if (ret)
		return ret;
	if (group->role == ROLE_REFERENCE)
		*reference = (struct reference){ values.times, group->column, reference->flexible };
	if (group->role == ROLE_STOCK && fell_behind(group, &values.times, reference))
		return lost_counter();
	if (group->role == ROLE_FLEXIBLE && reference->flexible)
		for (unsigned int i = 0; i < set->events->count; i++)
			reference->flexible[i] += group->place[i] ? values.times.running : 0;

	/* With no branch on what the group holds: see final_group(). */
	for (unsigned int i = 0; i < set->events->count; i++) {
		unsigned int member = !!group->place[i];

		rows[i][group->column] += member * values.count[group->place[i] - member];
	}
	return 0;
}

/* A flexible event is a stock one on each core type. Between them they should always run. */
static void check_flexible(const struct set *set, const struct reference *reference)
{
	for (unsigned int i = 0; i < set->events->count; i++)
		if (!set->events->event[i].software &&
		    reference->flexible[i] < reference->times.running)
			perf_of(set)->gave_way = true;
}

/* Read the counts since open. */
static int gather(const struct set *set, uint64_t rows[][PERF_COLUMNS])
{
	const struct perf_set *perf = perf_of(set);
	const struct perf_group *final = final_group(set);
	uint64_t flexible[PMUUSER_MAX_EVENTS];
	struct reference reference = { 0 };
	int ret;

	memset(rows, 0, set->events->count * sizeof(rows[0]));
	if (set->path == PMUUSER_PATH_MODULE)
		reference.flexible = memset(flexible, 0, sizeof(flexible));
	if (!holds_leaders(perf))
		return bad_descriptor();
	for (size_t i = 0; i < perf->nr_groups; i++) {
		if (&perf->groups[i] == final)
			continue;
		ret = add_group(set, &perf->groups[i], rows, &reference);
		if (ret)
			return ret;
	}
	ret = add_group(set, final, rows, &reference);
	if (reference.flexible)
		check_flexible(set, &reference);
	return ret;
}

static int perf_read(const struct set *set, uint64_t *counts)
{
	uint64_t rows[PMUUSER_MAX_EVENTS][PERF_COLUMNS];
	const struct perf_set *perf = perf_of(set);
	int ret = gather(set, rows);

	for (unsigned int i = 0; i < set->events->count; i++) {
		uint64_t count = 0, base = 0;

		for (unsigned int column = 0; column < PERF_COLUMNS; column++) {
			count += rows[i][column];
			base += READ_ONCE(perf->base[i][column]);
		}
		/* pmuuser_read() cannot fail, so give it what nobody will take for a count. */
		counts[i] = ret ? UINT64_MAX : since(count, base);
	}
	return ret;
}

static int perf_read_split(const struct set *set, uint64_t counts[][PMUUSER_MAX_CORE_TYPES])
{
	uint64_t rows[PMUUSER_MAX_EVENTS][PERF_COLUMNS];
	const struct perf_set *perf = perf_of(set);
	int ret = gather(set, rows);

	for (unsigned int i = 0; !ret && i < set->events->count; i++)
		for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
			counts[i][type] = since(rows[i][type], READ_ONCE(perf->base[i][type]));
	return ret;
}

static int switch_references(const struct perf_set *perf, unsigned long request)
{
	int ret = 0;

	for (size_t i = 0; i < perf->nr_groups; i++)
		if (perf->groups[i].role == ROLE_REFERENCE)
			ret |= ioctl(perf->groups[i].leader.fd, request, 0);
	return ret;
}

static int switch_counters(const struct set *set, unsigned long request)
{
	const struct perf_set *perf = perf_of(set);
	const struct perf_group *final = final_group(set);
	int ret = 0;

	for (size_t i = 0; i < perf->nr_groups; i++)
		if (perf->groups[i].role != ROLE_REFERENCE && &perf->groups[i] != final)
			ret |= ioctl(perf->groups[i].leader.fd, request, 0);
	return ret | ioctl(final->leader.fd, request, 0);
}

static int perf_control(struct set *set, enum set_op op)
{
	uint64_t rows[PMUUSER_MAX_EVENTS][PERF_COLUMNS];
	struct perf_set *perf = perf_of(set);
	int ret;

	if (op == SET_DISABLE) {
		if (!holds_leaders(perf))
			return bad_descriptor();
		ret = switch_references(perf, PERF_EVENT_IOC_DISABLE);
		ret |= switch_counters(set, PERF_EVENT_IOC_DISABLE);
		return ret ? bad_descriptor() : 0;
	}

	/* Enabling would quietly revive an event that has lost its counter, so look first. */
	ret = gather(set, rows);
	if (ret)
		return ret;

	if (op == SET_ENABLE) {
		ret = switch_counters(set, PERF_EVENT_IOC_ENABLE);
		ret |= switch_references(perf, PERF_EVENT_IOC_ENABLE);
		return ret ? bad_descriptor() : 0;
	}

	/* perf's own reset misses children that have ended, and upsets a mapped page's offset. */
	for (unsigned int i = 0; i < set->events->count; i++)
		for (unsigned int column = 0; column < PERF_COLUMNS; column++)
			WRITE_ONCE(perf->base[i][column], rows[i][column]);
	return 0;
}

void pmuuser__perf_clear(struct set *set)
{
	struct perf_set *perf = perf_of(set);

	while (perf->nr_fds)
		pmuuser__close_event(perf->fds[--perf->nr_fds]);
	perf->nr_groups = 0;
}

/* A forked child's descriptors would keep the events on the counters. */
static void stop_for_good(const struct perf_set *perf)
{
	/* Each reference event comes before the groups that it watches. */
	for (size_t i = 0; i < perf->nr_groups; i++)
		if (pmuuser__holds_event(perf->groups[i].leader))
			(void)ioctl(perf->groups[i].leader.fd, PERF_EVENT_IOC_DISABLE, 0);
}

static void perf_close(struct set *set)
{
	struct perf_set *perf = perf_of(set);

	if (perf->opener == getpid())
		stop_for_good(perf);
	pmuuser__perf_clear(set);
	pmuuser__perf_sched_close(set);
	pmuuser__perf_direct_close(set);
	munmap(perf->base, BASE_SIZE);
	free(perf->groups);
	free(perf->fds);
	free(perf);
}

static const struct set_backend perf_backend = {
	.read = perf_read,
	.read_split = perf_read_split,
	.read_sched = pmuuser__perf_sched_read,
	.control = perf_control,
	.close = perf_close,
};

int pmuuser__perf_set_init(struct set *set, pid_t tid)
{
	struct perf_set *perf = calloc(1, sizeof(*perf));

	if (perf)
		perf->base = mmap(NULL, BASE_SIZE, PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (!perf || perf->base == MAP_FAILED) {
		free(perf);
		return no_memory();
	}
	perf->opener = getpid();
	set->backend = &perf_backend;
	set->backend_data = perf;
	set->path = PMUUSER_PATH_PERF;
	pmuuser__perf_sched_open(set, tid);
	return 0;
}

/* Make room for one more event, which may lead a group. */
static int make_room(struct perf_set *perf)
{
	size_t room = perf->room;
	struct held_event *fds = with_room(perf->fds, &room, perf->nr_fds, sizeof(*fds));
	struct perf_group *groups =
		fds ? with_room(perf->groups, &perf->room, perf->nr_fds, sizeof(*groups)) : NULL;

	perf->fds = fds ?: perf->fds;
	perf->groups = groups ?: perf->groups;
	return groups ? 0 : no_memory();
}

/* Where perf forbids counting the kernel, a software event settles for user mode if it can. */
static int open_counter(const struct pmuuser__event *event, struct perf_event_attr *attr,
			struct perf_scope scope, int leader)
{
	int fd = pmuuser__perf_try(attr, scope, leader);

	if (fd == -EACCES && event->software && !event->kernel && !needs_kernel(event)) {
		attr->exclude_kernel = 1;
		fd = pmuuser__perf_try(attr, scope, leader);
	}
	return fd < 0 ? pmuuser__perf_explain(fd, event->name, attr, scope) : fd;
}

static enum perf_role role_of(const struct set *set, const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT)
		return ROLE_SAFE;
	if (set->path == PMUUSER_PATH_PERF)
		return ROLE_STOCK;
	return attr->config & PMUUSER_PERF_FLEXIBLE ? ROLE_FLEXIBLE : ROLE_SAFE;
}

int pmuuser__perf_add(struct set *set, struct perf_event_attr *attr, unsigned int event,
		      struct perf_scope scope)
{
	enum perf_role role = role_of(set, attr);
	bool leads = attr->pinned;
	struct perf_set *perf = perf_of(set);
	struct perf_group *group;
	int fd;

	if (make_room(perf))
		return -ENOMEM;
	/* Its times then tell of a child's loss too. */
	if (role == ROLE_FLEXIBLE)
		attr->pinned = 0;
	attr->remove_on_exec = perf->ends_at_exec;
	group = &perf->groups[perf->nr_groups - !leads];
	fd = open_counter(&set->events->event[event], attr, scope, leads ? -1 : group->leader.fd);
	if (fd < 0)
		return fd;
	perf->fds[perf->nr_fds++] = pmuuser__hold_event(fd);
	if (leads) {
		*group = (struct perf_group){
			.leader = perf->fds[perf->nr_fds - 1],
			.first = perf->nr_fds - 1,
			.role = role,
			.column = scope.column,
		};
		perf->nr_groups++;
	}
	group->place[event] = ++group->size;
	return fd;
}

/*
 * A pinned event that loses its counter reads as end of file, but only while
 * its thread lives, and never when it is a child's copy that lost. What always
 * shows is that its clock stopped. A reference event needs no counter,
 * and is enabled after the others and disabled and read before them: if it has
 * been enabled for longer than one of them, that one is short.
 */
int pmuuser__perf_add_reference(struct set *set, const struct perf_event_attr *like,
				unsigned int event, size_t first, struct perf_scope scope)
{
	const char *name = set->events->event[event].name;
	struct perf_event_attr attr = *like, joiner = *like;
	struct perf_set *perf = perf_of(set);
	int fd;

	if (make_room(perf))
		return -ENOMEM;
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.config1 = 0;
	attr.disabled = 1;
	attr.remove_on_exec = perf->ends_at_exec;
	/* Otherwise it would fail along with the others, which are pinned if they are stock. */
	attr.pinned = set->path == PMUUSER_PATH_MODULE;
	fd = pmuuser__perf_open_event(name, &attr, scope, -1);
	if (fd < 0)
		return fd;
	perf->fds[perf->nr_fds++] = pmuuser__hold_event(fd);

	memmove(&perf->groups[first + 1], &perf->groups[first],
		(perf->nr_groups++ - first) * sizeof(perf->groups[0]));
	perf->groups[first] = (struct perf_group){
		.leader = perf->fds[perf->nr_fds - 1],
		.role = ROLE_REFERENCE,
		.column = scope.column,
		.size = 1,
	};

	/*
	 * Before Linux 6.2, software events have a clock of their own. A leader
	 * moves to the hardware's when a hardware event joins it, and stays there.
	 */
	joiner.pinned = 0;
	/* The module adopts a flexible event with no core type, so the leader runs on them all. */
	if (set->path == PMUUSER_PATH_MODULE)
		joiner.config1 = 0;
	joiner.disabled = 1;
	joiner.enable_on_exec = 0;
	fd = pmuuser__perf_open_event(name, &joiner, scope, fd);
	if (fd < 0)
		return fd;
	pmuuser__close_file(fd);
	return 0;
}

bool pmuuser__gave_way(const struct set *set)
{
	return set->backend == &perf_backend && perf_of(set)->gave_way;
}

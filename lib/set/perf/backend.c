// SPDX-License-Identifier: MIT
/*
 * The backend for a set that is made of perf events, one for each core type.
 * They are pinned and their counts are summed, so nothing is ever scaled.
 */
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <pmuuser_uapi.h>

#include "base/file.h"
#include "base/util.h"
#include "set/perf/backend.h"
#include "set/perf/state.h"

#define BASE_SIZE sizeof(struct perf_base[PMUUSER_MAX_EVENTS])
/* See perf_group::cell. */
#define ROWS (PMUUSER_MAX_EVENTS + 1)
/* How many instructions memset() takes, and so a read, would otherwise vary with the stack. */
#define FOR_MEMSET __attribute__((__aligned__(64)))

/* The last reference event that was read, and for how long each flexible event has run since. */
struct reference {
	struct times times;
	unsigned int column;
	uint64_t *flexible;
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

static struct held_event leader_of(const struct perf_set *perf, const struct perf_group *group)
{
	return perf->fds[group->first];
}

/* The loss of another member shows in its group's size. */
static bool holds_leaders(const struct perf_set *perf)
{
	for (size_t i = 0; i < perf->nr_groups; i++)
		if (!pmuuser__holds_event(leader_of(perf, &perf->groups[i])))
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

static int add_group(const struct perf_set *perf, const struct perf_group *group,
		     uint64_t rows[][PERF_COLUMNS], struct reference *reference)
{
	struct group_values values FOR_MEMSET;
	int ret;

	memset(values.count, 0, perf->widest * sizeof(values.count[0]));
	ret = pmuuser__read_group(&perf->fds[group->first], group->size, &values);
	if (ret < 0)
		return ret == -EBUSY ? lost_counter() : bad_descriptor();
	if (group->role == ROLE_REFERENCE)
		*reference = (struct reference){ values.times, group->column, reference->flexible };
	if (group->role == ROLE_STOCK && fell_behind(group, &values.times, reference))
		return lost_counter();
	if (group->role == ROLE_FLEXIBLE && reference->flexible)
		reference->flexible[group->cell[0].row] += values.times.running;

	/* With no branch on what the group holds: see final_group(). */
	for (unsigned int i = 0; i < perf->widest; i++)
		rows[group->cell[i].row][group->cell[i].column] += values.count[i];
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
static int gather(const struct set *set, uint64_t rows[ROWS][PERF_COLUMNS])
{
	const struct perf_set *perf = perf_of(set);
	const struct perf_group *group = perf->groups, *final = final_group(set);
	uint64_t flexible[PMUUSER_MAX_EVENTS] FOR_MEMSET;
	struct reference reference = { 0 };
	int ret;

	memset(rows, 0, (set->events->count + 1) * sizeof(rows[0]));
	if (set->path == PMUUSER_PATH_MODULE)
		reference.flexible = memset(flexible, 0, sizeof(flexible));
	/* The owner knows that it lives, and has no children's copies to ask about. */
	if (group->role == ROLE_REFERENCE && set->owner && pmuuser__is_owner(set))
		group++;
	for (; group < perf->groups + perf->nr_groups; group++) {
		ret = group == final ? 0 : add_group(perf, group, rows, &reference);
		if (ret)
			return ret;
	}
	ret = add_group(perf, final, rows, &reference);
	if (reference.flexible)
		check_flexible(set, &reference);
	return ret;
}

static uint64_t total_of(const uint64_t row[PERF_COLUMNS])
{
	uint64_t total = 0;

#pragma GCC unroll 16
	for (unsigned int column = 0; column < PERF_COLUMNS; column++)
		total += row[column];
	return total;
}

static int perf_read_details(const struct set *set, uint64_t *counts,
			     uint64_t split[][PMUUSER_MAX_CORE_TYPES], double *coverage)
{
	const struct perf_set *perf = perf_of(set);
	uint64_t rows[ROWS][PERF_COLUMNS] FOR_MEMSET;
	int ret = gather(set, rows);

	for (unsigned int i = 0; i < set->events->count; i++) {
		const struct perf_base *base = &perf->base[i];

		/* pmuuser_read() cannot fail, so give it what nobody will take for a count. */
		if (counts)
			counts[i] = ret ? UINT64_MAX :
					  since(total_of(rows[i]), READ_ONCE(base->total));
		for (unsigned int type = 0; !ret && split && type < PMUUSER_MAX_CORE_TYPES; type++)
			split[i][type] = since(rows[i][type], READ_ONCE(base->split[type]));
		if (coverage)
			coverage[i] = !ret && pmuuser__perf_coverage(set, i);
	}
	return ret;
}

static int perf_read(const struct set *set, uint64_t *counts)
{
	return perf_read_details(set, counts, NULL, NULL);
}

static int perf_read_split(const struct set *set, uint64_t counts[][PMUUSER_MAX_CORE_TYPES])
{
	return perf_read_details(set, NULL, counts, NULL);
}

static int switch_references(const struct perf_set *perf, unsigned long request)
{
	int ret = 0;

	for (size_t i = 0; i < perf->nr_groups; i++)
		if (perf->groups[i].role == ROLE_REFERENCE)
			ret |= ioctl(leader_of(perf, &perf->groups[i]).fd, request, 0);
	return ret;
}

static int switch_counters(const struct set *set, unsigned long request)
{
	const struct perf_set *perf = perf_of(set);
	const struct perf_group *final = final_group(set);
	int ret = 0;

	for (size_t i = 0; i < perf->nr_groups; i++)
		if (perf->groups[i].role != ROLE_REFERENCE && &perf->groups[i] != final)
			ret |= ioctl(leader_of(perf, &perf->groups[i]).fd, request, 0);
	return ret | ioctl(leader_of(perf, final).fd, request, 0);
}

int pmuuser__perf_start(const struct set *set)
{
	int ret = switch_counters(set, PERF_EVENT_IOC_ENABLE);

	ret |= switch_references(perf_of(set), PERF_EVENT_IOC_ENABLE);
	return ret ? bad_descriptor() : 0;
}

static int perf_control(struct set *set, enum set_op op)
{
	struct perf_set *perf = perf_of(set);
	uint64_t rows[ROWS][PERF_COLUMNS] FOR_MEMSET;
	int ret;

	/* An owner's read does not look at them all. */
	if (op != SET_RESET && !holds_leaders(perf))
		return bad_descriptor();
	if (op == SET_DISABLE) {
		ret = switch_references(perf, PERF_EVENT_IOC_DISABLE);
		ret |= switch_counters(set, PERF_EVENT_IOC_DISABLE);
		return ret ? bad_descriptor() : 0;
	}

	/* Enabling would quietly revive an event that has lost its counter, so look first. */
	ret = gather(set, rows);
	if (ret || op == SET_ENABLE)
		return ret ?: pmuuser__perf_start(set);

	/* perf's own reset misses children that have ended, and upsets a mapped page's offset. */
	for (unsigned int i = 0; i < set->events->count; i++) {
		WRITE_ONCE(perf->base[i].total, total_of(rows[i]));
		for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
			WRITE_ONCE(perf->base[i].split[type], rows[i][type]);
	}
	return 0;
}

void pmuuser__perf_clear(struct set *set)
{
	struct perf_set *perf = perf_of(set);

	while (perf->nr_fds)
		pmuuser__close_event(perf->fds[--perf->nr_fds]);
	perf->nr_groups = 0;
	perf->widest = 0;
	set->unsplit = 0;
}

/* A forked child's descriptors would keep the events on the counters. */
static void stop_for_good(const struct perf_set *perf)
{
	/* Each reference event comes before the groups that it watches. */
	for (size_t i = 0; i < perf->nr_groups; i++) {
		struct held_event leader = leader_of(perf, &perf->groups[i]);

		if (pmuuser__holds_event(leader))
			(void)ioctl(leader.fd, PERF_EVENT_IOC_DISABLE, 0);
	}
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
	pmuuser__free(perf->groups);
	pmuuser__free(perf->fds);
	pmuuser__free(perf);
}

static const struct set_backend perf_backend = {
	.read = perf_read,
	.read_split = perf_read_split,
	.read_details = perf_read_details,
	.read_sched = pmuuser__perf_sched_read,
	.control = perf_control,
	.close = perf_close,
};

int pmuuser__perf_set_init(struct set *set, pid_t tid)
{
	struct perf_set *perf = pmuuser__zalloc(sizeof(*perf));

	if (perf)
		perf->base = mmap(NULL, BASE_SIZE, PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (!perf || perf->base == MAP_FAILED) {
		pmuuser__free(perf);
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
	struct held_event *fds = with_room(perf->fds, &perf->fds_room, perf->nr_fds, sizeof(*fds));
	struct perf_group *groups =
		with_room(perf->groups, &perf->groups_room, perf->nr_groups, sizeof(*groups));

	perf->fds = fds ?: perf->fds;
	perf->groups = groups ?: perf->groups;
	return fds && groups ? 0 : no_memory();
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
	/* These two are guesses at why a member could not join. It may be at fault itself. */
	if (leader >= 0 && (fd == -EAGAIN || fd == -ESRCH)) {
		int alone = pmuuser__perf_try(attr, scope, -1);

		if (alone >= 0)
			pmuuser__close_file(alone);
		else
			fd = alone;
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

/* Start a group at @index, whose leader is the next to be kept. */
static struct perf_group *insert_group(struct set *set, size_t index, enum perf_role role,
				       unsigned int column)
{
	struct perf_set *perf = perf_of(set);
	struct perf_group *group = &perf->groups[index];

	memmove(group + 1, group, (perf->nr_groups++ - index) * sizeof(*group));
	*group = (struct perf_group){ .first = perf->nr_fds, .role = role, .column = column };
	for (unsigned int i = 0; i < MAX_GROUP; i++)
		group->cell[i].row = set->events->count;
	return group;
}

static void keep_event(struct perf_set *perf, struct perf_group *group, int fd)
{
	perf->fds[perf->nr_fds++] = pmuuser__hold_event(fd);
	if (++group->size > perf->widest)
		perf->widest = group->size;
}

int pmuuser__perf_add(struct set *set, struct perf_event_attr *attr, unsigned int event,
		      struct perf_scope scope)
{
	enum perf_role role = role_of(set, attr);
	struct perf_set *perf = perf_of(set);
	struct perf_group *group;
	int fd;

	if (make_room(perf))
		return -ENOMEM;
	group = attr->pinned ? NULL : &perf->groups[perf->nr_groups - 1];
	/* Its times then tell of a child's loss too. */
	if (role == ROLE_FLEXIBLE)
		attr->pinned = 0;
	attr->remove_on_exec = perf->ends_at_exec;
	fd = open_counter(&set->events->event[event], attr, scope,
			  group ? leader_of(perf, group).fd : -1);
	if (fd < 0)
		return fd;
	if (!group)
		group = insert_group(set, perf->nr_groups, role, scope.column);
	if (role == ROLE_STOCK)
		group->role = role;
	group->cell[group->size].row = event;
	group->cell[group->size].column = scope.column;
	keep_event(perf, group, fd);
	if (scope.column == ANY_TYPE)
		set->unsplit |= BIT(event);
	return fd;
}

/* Returns the descriptor of a group's dummy leader. A failure is blamed on @event. */
static int add_dummy(struct set *set, struct perf_event_attr attr, unsigned int event, size_t index,
		     enum perf_role role, struct perf_scope scope)
{
	struct perf_set *perf = perf_of(set);
	int fd;

	if (make_room(perf))
		return -ENOMEM;
	attr = dummy_like(attr);
	attr.remove_on_exec = perf->ends_at_exec;
	fd = pmuuser__perf_open_event(set->events->event[event].name, &attr, scope, -1);
	if (fd >= 0)
		keep_event(perf, insert_group(set, index, role, scope.column), fd);
	return fd;
}

int pmuuser__perf_add_leader(struct set *set, const struct perf_event_attr *like,
			     unsigned int event, struct perf_scope scope)
{
	int fd = add_dummy(set, *like, event, perf_of(set)->nr_groups, ROLE_SAFE, scope);

	return fd < 0 ? fd : 0;
}

bool pmuuser__perf_is_whole(const struct set *set)
{
	const struct perf_set *perf = perf_of(set);
	const struct perf_group *group = &perf->groups[perf->nr_groups - 1];
	struct group_values values;

	return !pmuuser__read_group(&perf->fds[group->first], group->size, &values);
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
	int fd;

	/* Otherwise it would fail along with the others, which are pinned if they are stock. */
	attr.pinned = set->path == PMUUSER_PATH_MODULE;
	fd = add_dummy(set, attr, event, first, ROLE_REFERENCE, scope);
	if (fd < 0)
		return fd;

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

bool pmuuser__perf_coverage(const struct set *set, unsigned int event)
{
	return set->backend != &perf_backend || !perf_of(set)->gave_way ||
	       set->events->event[event].software;
}

// SPDX-License-Identifier: MIT
/* Opening the perf groups of a set that counts CPUs. */
#include "base/util.h"
#include "set/cpu-groups.h"

int pmuuser__begin_group(struct set *set, unsigned int column, int watched, int instance)
{
	struct cpu_counters *counters = set->backend_data;
	struct cpu_group *groups = with_room(counters->groups, &counters->groups_room,
					     counters->nr_groups, sizeof(*groups));

	if (!groups)
		return no_memory();
	counters->groups = groups;
	groups[counters->nr_groups++] = (struct cpu_group){ .first = counters->nr_fds,
							    .column = column,
							    .watched = watched,
							    .instance = instance };
	return 0;
}

int pmuuser__add_counter(struct set *set, struct perf_scope scope, struct perf_event_attr attr,
			 unsigned int index)
{
	const struct pmuuser__event *event = &set->events->event[index == NO_EVENT ? 0 : index];
	struct cpu_counters *counters = set->backend_data;
	struct cpu_group *group = last_group(set);
	struct held_event *fds =
		with_room(counters->fds, &counters->fds_room, counters->nr_fds, sizeof(*fds));
	int fd;

	if (!fds)
		return no_memory();
	counters->fds = fds;
	attr.size = sizeof(attr);
	attr.read_format = GROUP_FORMAT;
	attr.pinned = 0;
	attr.disabled = 1;
	if (group->size)
		make_member(&attr);
	fd = pmuuser__perf_open_event(event->name, &attr, scope,
				      group->size ? fds[group->first].fd : -1);
	if (fd == -ESRCH)
		return pmuuser__fail(ENODEV, "CPU %d has just gone offline; try again", scope.cpu);
	if (fd < 0)
		return fd;
	fds[counters->nr_fds++] = pmuuser__hold_event(fd);
	group->cpu = scope.cpu;
	group->event[group->size++] = index;
	if (group->column == ANY_TYPE && index != NO_EVENT)
		set->unsplit |= BIT(index);
	return 0;
}

/* SPDX-License-Identifier: MIT */
/* The perf groups of a set that counts CPUs, a cgroup or uncore PMUs. */
#ifndef PMUUSER_LIB_SET_CPU_GROUPS_H
#define PMUUSER_LIB_SET_CPU_GROUPS_H

#include <limits.h>

#include "set/set.h"
#include "target/group.h"

#define NO_EVENT PMUUSER_MAX_EVENTS
#define NO_INSTANCE (-1)

/**
 * struct cpu_group - events that one read() returns
 * @first: their leader's place in cpu_counters::fds, where the others follow it
 * @size: how many they are
 * @column: the type of their CPU, or ANY_TYPE
 * @cpu: its number
 * @watched: that CPU if they are to notice its going offline, or ANY_CPU
 * @instance: their uncore PMU's place in cpu_counters::instances, or NO_INSTANCE
 * @event: the place of each in the set's list, or NO_EVENT for a dummy
 * @base_times: at the last reset
 * @base: likewise
 *
 * None is pinned, since that could take a counter from a thread's set.
 */
struct cpu_group {
	size_t first;
	unsigned int size;
	unsigned int column;
	int cpu;
	int watched;
	int instance;
	uint8_t event[MAX_GROUP];
	struct times base_times;
	uint64_t base[MAX_GROUP];
};

/* An uncore PMU, the events of the list that it counts, and the CPUs that they are opened on. */
struct instance {
	char name[NAME_BYTES];
	uint32_t type;
	uint32_t events;
	cpu_set_t cpus;
};

/* set::backend_data */
struct cpu_counters {
	struct held_event *fds;
	size_t nr_fds;
	size_t fds_room;
	struct cpu_group *groups;
	size_t nr_groups;
	size_t groups_room;
	struct instance *instances;
	size_t nr_instances;
	size_t instances_room;
	uint32_t durations; /* the events that are duration_time */
	bool estimate;
	ino_t cgroup_inode;
	char cgroup[PATH_MAX]; /* its path, or empty */
};

static inline struct cpu_group *last_group(const struct set *set)
{
	const struct cpu_counters *counters = set->backend_data;

	return &counters->groups[counters->nr_groups - 1];
}

/* Start an empty group. */
int pmuuser__begin_group(struct set *set, unsigned int column, int watched, int instance);

/* Add @attr to the last group, as event number @index or as NO_EVENT. */
int pmuuser__add_counter(struct set *set, struct perf_scope scope, struct perf_event_attr attr,
			 unsigned int index);

#endif /* PMUUSER_LIB_SET_CPU_GROUPS_H */

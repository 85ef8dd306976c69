// SPDX-License-Identifier: MIT
/* Opening uncore events. Those in one pair of braces are a perf group on each PMU. */
#include <stdio.h>

#include "base/util.h"
#include "events/pmus.h"
#include "set/cpu-groups.h"
#include "set/uncore.h"

/* One event on one instance. */
struct member {
	size_t instance;
	unsigned int event;
	struct perf_event_attr attr;
};

/* The members so far. Those of the braces at hand start at @first. */
struct braces {
	struct set *set;
	unsigned int event;
	struct member *members;
	size_t first;
	size_t count;
	size_t room;
};

static struct instance *find_instance(struct cpu_counters *counters, const struct pmu_instance *pmu)
{
	struct instance *instance;

	for (size_t i = 0; i < counters->nr_instances; i++)
		if (counters->instances[i].type == pmu->type)
			return &counters->instances[i];
	instance = with_room(counters->instances, &counters->instances_room, counters->nr_instances,
			     sizeof(*instance));
	if (!instance)
		return NULL;
	counters->instances = instance;
	instance += counters->nr_instances++;
	*instance = (struct instance){ .type = pmu->type, .cpus = pmu->cpus };
	(void)snprintf(instance->name, sizeof(instance->name), "%s", pmu->pmu);
	return instance;
}

/*
 * A Tegra410's PCIe PMU has one filter by device for all but its cycle counter. Its driver
 * checks that only against events that are counting already.
 */
static int check_filter(const struct braces *braces, const struct pmu_instance *pmu)
{
	const uint64_t cycles = 1ULL << 32, device = 0x1ffff00;

	if (pmu->attr.type != pmu->type || pmu->attr.config == cycles ||
	    !pmuuser__pmu_is_named(pmu->pmu, "nvidia_pcie_pmu_*_rc_*"))
		return 0;
	for (size_t i = 0; i < braces->count; i++) {
		const struct perf_event_attr *other = &braces->members[i].attr;

		if (other->type == pmu->type && other->config != cycles &&
		    (other->config1 ^ pmu->attr.config1) & device)
			return pmuuser__fail(
				EINVAL,
				"%s can count one PCI device or all of them, but not both, nor two at once",
				pmu->pmu);
	}
	return 0;
}

static int note_member(const struct pmu_instance *pmu, void *arg)
{
	struct braces *braces = arg;
	struct cpu_counters *counters = braces->set->backend_data;
	struct instance *instance = find_instance(counters, pmu);
	struct member *members = instance ? with_room(braces->members, &braces->room, braces->count,
						      sizeof(*members)) :
					    NULL;

	if (!members)
		return no_memory();
	braces->members = members;
	if (check_filter(braces, pmu))
		return -EINVAL;
	members[braces->count++] =
		(struct member){ instance - counters->instances, braces->event, pmu->attr };
	instance->events |= BIT(braces->event);
	return 0;
}

static int note_event(struct braces *braces, struct perf_scope scope)
{
	const char *name = braces->set->events->event[braces->event].name;
	int ret;

	if (scope.in_cgroup)
		return pmuuser__fail(EOPNOTSUPP,
				     "'%s' is an uncore event, and cannot follow a cgroup", name);
	ret = pmuuser__pmus_visit(PMU_DEVICES, name, false, note_member, braces);
	if (!ret)
		return pmuuser__fail(ENODEV, "the PMU of '%s' has gone", name);
	return ret < 0 ? ret : 0;
}

static int lead_group(struct set *set, struct perf_scope scope, const struct member *member)
{
	const struct cpu_counters *counters = set->backend_data;
	int ret = pmuuser__begin_group(set, ANY_TYPE, ANY_CPU, (int)member->instance) ?:
			  pmuuser__add_counter(set, scope, member->attr, member->event);

	if (ret != -EOPNOTSUPP)
		return ret;
	return pmuuser__fail(EOPNOTSUPP,
			     "the driver of %s refuses '%s'; see its events in " PMU_DEVICES,
			     counters->instances[member->instance].name,
			     set->events->event[member->event].name);
}

/*
 * A driver may refuse a group that is too large, or as Yitian's does any at all. The member then
 * leads the next. That hides nothing: if they come to take turns, a read says so.
 */
static int open_group(const struct braces *braces, size_t instance, struct perf_scope scope)
{
	bool first = true;
	int ret = 0;

	for (size_t i = braces->first; !ret && i < braces->count; i++) {
		const struct member *member = &braces->members[i];

		if (member->instance != instance)
			continue;
		if (first || pmuuser__add_counter(braces->set, scope, member->attr, member->event))
			ret = lead_group(braces->set, scope, member);
		first = false;
	}
	return ret;
}

static int open_braces(struct braces *braces, struct perf_scope scope, cpu_set_t *carriers)
{
	const struct cpu_counters *counters = braces->set->backend_data;
	int ret = 0;

	for (size_t i = 0; !ret && braces->first < braces->count && i < counters->nr_instances;
	     i++) {
		const cpu_set_t *cpus = &counters->instances[i].cpus;
		int left = CPU_COUNT(cpus);

		CPU_OR(carriers, carriers, cpus);
		for (scope.cpu = 0; !ret && left; scope.cpu++) {
			if (!CPU_ISSET(scope.cpu, cpus))
				continue;
			left--;
			ret = open_group(braces, i, scope);
		}
	}
	braces->first = braces->count;
	return ret;
}

int pmuuser__add_uncore(struct set *set, struct perf_scope scope, cpu_set_t *carriers)
{
	const struct pmuuser__events *events = set->events;
	struct braces braces = { .set = set };
	int ret = 0;

	CPU_ZERO(carriers);
	for (; !ret && braces.event < events->count; braces.event++) {
		unsigned int next = braces.event + 1;

		if (events->event[braces.event].outside == OUTSIDE_UNCORE)
			ret = note_event(&braces, scope);
		if (!ret && (next == events->count || !events->event[next].joined))
			ret = open_braces(&braces, scope, carriers);
	}
	free(braces.members);
	return ret;
}

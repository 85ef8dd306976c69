// SPDX-License-Identifier: MIT
/*
 * pmuuser stat: a report for each place. The uncore events are in one set, which all the places
 * share. A place with CPUs has a set of its own for the other events.
 */
#include <stdlib.h>
#include <string.h>

#include "stat/places.h"

static uint32_t events_from(const struct stat_job *job, bool uncore)
{
	uint32_t events = 0;

	for (unsigned int i = 0; i < job->nr_events; i++)
		if (!is_time(&job->events[i]) &&
		    (job->events[i].source == PMUUSER_SOURCE_UNCORE) == uncore)
			events |= BIT(i);
	return events;
}

uint32_t of_devices(const struct stat_job *job, uint32_t chosen)
{
	uint32_t events = events_from(job, true) & chosen;

	for (unsigned int i = 0; events && i < job->nr_events; i++)
		events |= job->events[i].source == PMUUSER_SOURCE_ELAPSED ? BIT(i) : 0;
	return events & chosen;
}

int places_check(const struct stat_job *job)
{
	const char *title = part_title(job);

	if (!job->by_place)
		return 0;
	if (job->by_place < BY_NODE && (events_from(job, false) || job->detail || !job->nr_events))
		return complain(
			"--per-%s is for uncore events and device metrics alone, such as -M memory_bandwidth",
			title);
	if (!job->on_cpus || job->cgroups.count || job->per_core || job->per_cpu ||
	    job->repeat > 1 || job->in_passes)
		return complain(
			"--per-%s needs -a, -C or uncore events, and cannot be used with -G, --per-core, -A, -r or --passes",
			title);
	return 0;
}

/* A new one has none of the events yet. */
static struct target *place_named(struct counters *counters, const struct stat_job *job,
				  const char *name)
{
	struct target *target;

	for (size_t i = 0; i < counters->count; i++)
		if (!strcmp(counters->targets[i].name, name))
			return &counters->targets[i];
	counters->targets =
		must(reallocarray(counters->targets, counters->count + 1, sizeof(*target)));
	target = &counters->targets[counters->count++];
	*target = (struct target){ .absent = events_from(job, true) | events_from(job, false) };
	(void)snprintf(target->name, sizeof(target->name), "%s", name);
	return target;
}

static struct target *place_numbered(struct counters *counters, const struct stat_job *job,
				     int number)
{
	char name[16] = "unknown";

	if (number >= 0)
		(void)snprintf(name, sizeof(name), "%d", number);
	return place_named(counters, job, name);
}

static int add_cpus(struct counters *counters, const struct stat_job *job, uint32_t events)
{
	int (*place_of)(unsigned int) = job->by_place == BY_NODE ? pmuuser_cpu_node :
								   pmuuser_cpu_socket;
	int places[CPU_SETSIZE], ret = 0;
	cpu_set_t left = job->cpus, part;

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		places[cpu] = CPU_ISSET(cpu, &left) ? place_of(cpu) : 0;
	for (int cpu = 0; !ret && cpu < CPU_SETSIZE; cpu++) {
		struct target *target;

		if (!CPU_ISSET(cpu, &left))
			continue;
		CPU_ZERO(&part);
		for (int other = cpu; other < CPU_SETSIZE; other++)
			if (CPU_ISSET(other, &left) && places[other] == places[cpu])
				CPU_SET(other, &part);
		CPU_XOR(&left, &left, &part);
		target = place_numbered(counters, job, places[cpu]);
		target->absent &= ~events;
		ret = stat_attach(job, events, &part, 0, 0, false, &target->set);
	}
	return ret;
}

static void add_instance(struct counters *counters, const struct stat_job *job, unsigned int index,
			 const struct pmuuser_instance_info *instance)
{
	uint32_t left = counters->in_devices;
	struct target *target;

	if (job->by_place < BY_NODE)
		target = place_named(counters, job,
				     job->by_place == BY_CHANNEL ? instance->channel :
								   instance->name);
	else
		target = place_numbered(counters, job,
					job->by_place == BY_NODE ? instance->node :
								   instance->socket);
	target->instances =
		must(reallocarray(target->instances, target->nr_instances + 1, sizeof(index)));
	target->instances[target->nr_instances++] = index;
	for (unsigned int i = 0; left; left &= left - 1, i++)
		if (instance->events & BIT(i))
			target->absent &= ~BIT(__builtin_ctz(left));
}

static int by_name(const void *left, const void *right)
{
	const struct target *a = left, *b = right;

	return strverscmp(a->name, b->name);
}

int places_attach(struct counters *counters, const struct stat_job *job)
{
	uint32_t of_cpus = events_from(job, false) & counters->chosen;
	struct pmuuser_instance_info instance;
	int ret;

	counters->in_devices = of_devices(job, counters->chosen);
	ret = stat_attach(job, counters->in_devices, &job->cpus, 0, 0, false, &counters->devices);
	for (unsigned int i = 0;
	     counters->devices && pmuuser_instance(counters->devices, i, &instance) > 0; i++)
		add_instance(counters, job, i, &instance);
	if (!ret && (of_cpus || !counters->in_devices))
		ret = add_cpus(counters, job, of_cpus);
	if (counters->count)
		qsort(counters->targets, counters->count, sizeof(*counters->targets), by_name);
	return ret;
}

int places_add(const struct counters *counters, const struct target *target,
	       struct stat_result *result)
{
	uint32_t left = target->nr_instances ? counters->in_devices : 0;
	uint64_t counts[PMUUSER_MAX_EVENTS];
	double coverage[PMUUSER_MAX_EVENTS];
	int ret = left ? pmuuser_read_instances(counters->devices, target->instances,
						target->nr_instances, counts, coverage) :
			 0;

	result->absent = target->absent;
	for (unsigned int i = 0; !ret && left; left &= left - 1, i++) {
		unsigned int index = __builtin_ctz(left);

		if (target->absent & BIT(index))
			continue;
		result->event[index].count = counts[i];
		result->event[index].missed = 1 - coverage[i];
	}
	return ret;
}

// SPDX-License-Identifier: MIT
/* The channel, NUMA node and socket of an uncore PMU. */
#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "events/devices.h"

#define UNKNOWN (-1)
#define CPU_DIRECTORY "%s/devices/system/cpu"
#define NODE_DIRECTORY "%s/devices/system/node"

/* Whether the file has a list of numbers that is not empty. */
static __printf(2, 3) bool read_list(cpu_set_t *list, const char *format, ...)
{
	char path[PATH_MAX], text[4096];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	return !pmuuser__read_text(AT_FDCWD, path, text, sizeof(text)) &&
	       pmuuser__parse_cpus(text, list) && CPU_COUNT(list);
}

static bool holds_all(const cpu_set_t *whole, const cpu_set_t *part)
{
	cpu_set_t both;

	CPU_AND(&both, whole, part);
	return CPU_COUNT(part) && CPU_EQUAL(&both, part);
}

/* Linux's own number for a package is, under ACPI, an offset in a table. */
static int socket_of(const char *sys, const cpu_set_t *cpus)
{
	cpu_set_t left, package;

	if (!read_list(&left, CPU_DIRECTORY "/online", sys))
		return UNKNOWN;
	for (int cpu = 0, socket = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &left))
			continue;
		if (!read_list(&package, CPU_DIRECTORY "/cpu%d/topology/package_cpus_list", sys,
			       cpu))
			break;
		if (holds_all(&package, cpus))
			return socket;
		CPU_AND(&package, &package, &left);
		CPU_XOR(&left, &left, &package);
		socket++;
	}
	return UNKNOWN;
}

/* A kernel without NUMA has one node. */
static int node_of(const char *sys, const cpu_set_t *cpus)
{
	cpu_set_t nodes, own;

	if (!read_list(&nodes, NODE_DIRECTORY "/online", sys))
		return socket_of(sys, cpus) == UNKNOWN ? UNKNOWN : 0;
	for (int node = 0; node < CPU_SETSIZE; node++)
		if (CPU_ISSET(node, &nodes) &&
		    read_list(&own, NODE_DIRECTORY "/node%d/cpulist", sys, node) &&
		    holds_all(&own, cpus))
			return node;
	return UNKNOWN;
}

/*
 * Find some CPUs that a PMU is known to be among. Its cpumask seldom says: the drivers of
 * SMMUs and of Yitian, for two, name whichever CPU happened to load them.
 */
static void find_near(const char *sys, const char *pmu, cpu_set_t *near)
{
	char path[PATH_MAX];
	cpu_set_t online;
	bool found;
	long node;

	(void)snprintf(path, sizeof(path), "%s" PMUS_IN_SYS "/%s/device/numa_node", sys, pmu);
	node = pmuuser__read_number(path, UNKNOWN);
	if (!read_list(&online, CPU_DIRECTORY "/online", sys))
		CPU_ZERO(&online);
	found = read_list(near, "%s" PMUS_IN_SYS "/%s/associated_cpus", sys, pmu) ||
		(pmuuser__after(pmu, "hisi_sccl") &&
		 read_list(near, "%s" PMUS_IN_SYS "/%s/cpumask", sys, pmu)) ||
		(node >= 0 && read_list(near, NODE_DIRECTORY "/node%ld/cpulist", sys, node));
	CPU_AND(near, found ? near : &online, &online);
}

/* A DDR5 channel has two halves, and each has a PMU. */
static void name_channel(struct pmuuser_instance_info *instance)
{
	char *channel = instance->channel;

	memcpy(channel, instance->name, sizeof(instance->channel));
	if (!fnmatch("hisi_sccl*_ddrc*_*", channel, 0))
		*strrchr(channel, '_') = '\0';
	else if (!fnmatch("ali_drw_*080", channel, 0))
		channel[strlen(channel) - 2] = '0';
}

void pmuuser__place_instance(const char *sys, struct pmuuser_instance_info *instance)
{
	cpu_set_t near;

	name_channel(instance);
	find_near(sys, instance->name, &near);
	instance->node = node_of(sys, &near);
	instance->socket = socket_of(sys, &near);
}

static int place_cpu(unsigned int cpu, int (*place_of)(const char *sys, const cpu_set_t *cpus))
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	if (cpu < CPU_SETSIZE)
		CPU_SET(cpu, &cpus);
	return place_of("/sys", &cpus);
}

int pmuuser_cpu_socket(unsigned int cpu)
{
	return place_cpu(cpu, socket_of);
}

int pmuuser_cpu_node(unsigned int cpu)
{
	return place_cpu(cpu, node_of);
}

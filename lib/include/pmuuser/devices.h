/* SPDX-License-Identifier: MIT */
/*
 * Memory controllers, system caches, PCIe and other uncore PMUs. Include <pmuuser.h>.
 *
 * Their metrics, such as "memory_bandwidth", go to pmuuser_metrics_open() like any other, and
 * their events to pmuuser_attach_cpus(). These calls list them, and tell the PMUs apart.
 */
#ifndef PMUUSER_DEVICES_H
#define PMUUSER_DEVICES_H

#include <pmuuser/metrics.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * struct pmuuser_instance_info - one of the uncore PMUs that a set counts
 * @name: as in sysfs, such as "hisi_sccl1_ddrc0_1"
 * @channel: the same for all the PMUs of one memory channel, such as "hisi_sccl1_ddrc0".
 *	For any other PMU it is @name.
 * @node: its NUMA node, or -1 if the kernel does not say
 * @socket: its socket, or -1 likewise. Sockets are numbered from 0, in the order of their CPUs.
 * @events: bit n is set if it counts event n of the set
 * @reserved: zeroed, for later releases to fill
 */
struct pmuuser_instance_info {
	char name[64];
	char channel[64];
	int32_t node;
	int32_t socket;
	uint32_t events;
	uint32_t reserved[13];
};

/**
 * pmuuser_instance() - describe a set's uncore PMUs one by one
 * @set: any set
 * @index: from zero up
 * @info: the result
 *
 * Return: 1, or 0 if @index is past the last.
 */
int pmuuser_instance(const struct pmuuser *set, unsigned int index,
		     struct pmuuser_instance_info *info);

/**
 * pmuuser_read_instances() - read some of a set's uncore PMUs, and add them up
 * @set: from pmuuser_attach_cpus()
 * @instances: their numbers, as for pmuuser_instance()
 * @count: how many they are
 * @counts: one for each event. An event that none of them counts is UINT64_MAX.
 * @coverage: one for each event, as from pmuuser_coverage(); or NULL
 *
 * Give @counts to pmuuser_metrics_compute() for the metrics of a channel or a socket.
 * Those that are of other PMUs are then NaN.
 *
 * Return: 0 or a negative errno, as from a read of the whole set.
 */
int pmuuser_read_instances(const struct pmuuser *set, const unsigned int *instances, size_t count,
			   uint64_t *counts, double *coverage);

/**
 * pmuuser_cpu_socket() - find a CPU's socket
 * @cpu: one that is online
 *
 * Return: its number, as in struct pmuuser_instance_info, or -1 if the kernel does not say.
 */
int pmuuser_cpu_socket(unsigned int cpu);

/** pmuuser_cpu_node() - the NUMA node of @cpu, or -1 if the kernel does not say */
int pmuuser_cpu_node(unsigned int cpu);

/**
 * pmuuser_list_device_metric() - describe this machine's device metrics one by one
 * @index: from zero up
 * @info: the result, as from pmuuser_list_metric(), with no core types
 *
 * pmuuser_list_metric() leaves these out, since a thread's set cannot give them.
 *
 * Return: 1, or 0 if @index is past the last metric, or a negative errno.
 */
int pmuuser_list_device_metric(unsigned int index, struct pmuuser_metric_info *info);

/**
 * pmuuser_list_uncore() - go through the events that the uncore PMUs name in sysfs
 * @visit: gets @arg, an event, and the number of PMUs that it is the sum over. Unless it
 *	returns 0, the listing ends.
 * @arg: for @visit
 *
 * An event is spelled for pmuuser_attach_cpus(), with a wildcard for PMUs that are alike.
 * It has "TERM=?" for each number that the user must supply. The text lasts until @visit returns.
 *
 * Return: 0, or what @visit returned, or a negative errno.
 */
int pmuuser_list_uncore(int (*visit)(void *arg, const char *event, unsigned int instances),
			void *arg);

#ifdef __cplusplus
}
#endif

#endif /* PMUUSER_DEVICES_H */

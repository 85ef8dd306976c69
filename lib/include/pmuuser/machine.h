/* SPDX-License-Identifier: MIT */
/*
 * The machine's core types and the events that they count. Include <pmuuser.h>.
 *
 * None of this needs the module or any privilege. Strings last as long as the
 * process does.
 */
#ifndef PMUUSER_MACHINE_H
#define PMUUSER_MACHINE_H

#include <pmuuser/set.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * pmuuser_core_types() - count the types of core
 *
 * There is one for each core PMU, even if its CPUs are offline, or for each
 * design where one PMU covers unlike cores. They are numbered from zero in the
 * order of their first CPUs, with those of one PMU together.
 *
 * Return: how many, which is 0 on a machine with no PMU, or a negative errno.
 */
int pmuuser_core_types(void);

/**
 * pmuuser_core_type_name() - name a type of core
 * @core_type: its number
 *
 * Return: its PMU's name, such as "armv8_cortex_a76", or NULL on failure. One that
 * shares its PMU has its part number too, as in "armv8_pmuv3.d05".
 */
const char *pmuuser_core_type_name(unsigned int core_type);

/**
 * pmuuser_core_type_cpus() - list the CPUs of one type, offline ones included
 * @core_type: its number
 * @cpus: receives them in rising order; may be NULL if @room is 0
 * @room: the most to store
 *
 * Return: how many there are, which may exceed @room, or a negative errno.
 */
int pmuuser_core_type_cpus(unsigned int core_type, unsigned int *cpus, size_t room);

/**
 * pmuuser_core_type_of() - find a CPU's type
 * @cpu: as from sched_getcpu()
 *
 * Return: the type's number, or a negative errno.
 */
int pmuuser_core_type_of(unsigned int cpu);

#define PMUUSER_KIND_GENERIC 1 /* such as "cycles": the same name on any machine */
#define PMUUSER_KIND_CACHE 2 /* likewise, such as "L1-dcache-load-misses" */
#define PMUUSER_KIND_SOFTWARE 3 /* counted by the kernel, in no counter */
#define PMUUSER_KIND_NATIVE 4 /* under the hardware's own name */

/**
 * struct pmuuser_event_info - an event that this machine can count
 * @name: for pmuuser_open()
 * @description: a short phrase, which may be empty
 * @kind: PMUUSER_KIND_*
 * @core_types: bit n is set if core type n counts it. Unless all do, it must
 *	be asked for as "TYPE/NAME/".
 * @topic: what a native event is about, such as "cache" or "branch"; empty for the rest
 * @reserved: zeroed, for later releases to fill
 */
struct pmuuser_event_info {
	const char *name;
	const char *description;
	uint32_t kind;
	uint32_t core_types;
	const char *topic;
	uint64_t reserved[4];
};

/**
 * pmuuser_list_event() - describe the events one by one
 * @index: from zero up
 * @info: the result
 *
 * Return: 1, or 0 if @index is past the last event, or a negative errno.
 */
int pmuuser_list_event(unsigned int index, struct pmuuser_event_info *info);

#ifdef __cplusplus
}
#endif

#endif /* PMUUSER_MACHINE_H */

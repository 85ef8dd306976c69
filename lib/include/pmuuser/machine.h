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

/** pmuuser_cpu_midr() - the MIDR_EL1 of @cpu, or 0 if it is offline or not arm64 */
uint64_t pmuuser_cpu_midr(unsigned int cpu);

/**
 * struct pmuuser_pmu_info - the PMU of one core type; a figure that is not known is 0
 * @perf_type: its type in a perf_event_attr, which unlike cores may share
 * @counters: how many general counters it has
 * @width: the usable bits in each
 * @cycle_width: those in the cycle counter
 * @counters_known: 1 if @counters is known, so that 0 there means that it has none
 * @padding: zeroed
 * @reserved: zeroed, for later releases to fill
 */
struct pmuuser_pmu_info {
	uint32_t perf_type;
	uint32_t counters;
	uint32_t width;
	uint32_t cycle_width;
	uint32_t counters_known;
	uint32_t padding;
	uint64_t reserved[3];
};

/**
 * pmuuser_core_type_pmu() - ask the module, or else stock perf, about a type's counters
 * @core_type: its number
 * @info: the result
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_core_type_pmu(unsigned int core_type, struct pmuuser_pmu_info *info);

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
 * @alias: its other name in perf, or NULL
 * @reserved: zeroed, for later releases to fill
 */
struct pmuuser_event_info {
	const char *name;
	const char *description;
	uint32_t kind;
	uint32_t core_types;
	const char *topic;
	const char *alias;
	uint64_t reserved[3];
};

/**
 * pmuuser_list_event() - describe the events one by one
 * @index: from zero up
 * @info: the result
 *
 * Return: 1, or 0 if @index is past the last event, or a negative errno.
 */
int pmuuser_list_event(unsigned int index, struct pmuuser_event_info *info);

#define PMUUSER_SOURCE_CORE 0 /* a counter of the core */
#define PMUUSER_SOURCE_SOFTWARE 1
#define PMUUSER_SOURCE_TRACEPOINT 2
#define PMUUSER_SOURCE_UNCORE 3
/* No set counts these three. Whoever runs a program measures them, in nanoseconds. */
#define PMUUSER_SOURCE_ELAPSED 4
#define PMUUSER_SOURCE_USER_TIME 5
#define PMUUSER_SOURCE_SYSTEM_TIME 6

/**
 * struct pmuuser_event - what one event of a list means
 * @name: as pmuuser_name() would give it
 * @spelling: a list of just this event, without any name= of its own
 * @unit: as for pmuuser_scale()
 * @scale: likewise
 * @config: its number on each core type, or in the first place a PERF_COUNT_SW_*
 * @core_types: bit n is set if it takes a counter of core type n
 * @source: PMUUSER_SOURCE_*
 * @user: it counts user code
 * @kernel: it counts the kernel
 * @cycles: it is the core's cycles, however it was spelled
 * @instructions: likewise, the instructions retired
 * @grouped: it is in one {group} with the event before
 * @unlisted: bit n is set if core type n is not known to have it, so that a count
 *	of zero there may mean nothing
 * @reserved: zeroed, for later releases to fill
 */
struct pmuuser_event {
	char name[336];
	char spelling[336];
	char unit[16];
	double scale;
	uint64_t config[PMUUSER_MAX_CORE_TYPES];
	uint32_t core_types;
	uint8_t source;
	uint8_t user;
	uint8_t kernel;
	uint8_t cycles;
	uint8_t instructions;
	uint8_t grouped;
	uint8_t unlisted;
	uint8_t reserved[29];
};

/**
 * pmuuser_parse_events() - check a list and describe its events, with no counter opened
 * @list: as for pmuuser_attach_cpus(), and perf's times such as "duration_time"
 * @events: receives them; may be NULL if @room is 0
 * @room: the most to store
 *
 * Return: how many there are, which may exceed @room, or a negative errno.
 */
int pmuuser_parse_events(const char *list, struct pmuuser_event *events, size_t room);

#ifdef __cplusplus
}
#endif

#endif /* PMUUSER_MACHINE_H */

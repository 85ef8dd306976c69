/* SPDX-License-Identifier: MIT */
/* The machine's core PMUs, as sysfs describes them. */
#ifndef PMUUSER_LIB_MACHINE_MACHINE_H
#define PMUUSER_LIB_MACHINE_MACHINE_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#include <pmuuser.h>

#include "machine/family.h"

#define NAME_BYTES 64
#define CPU_LIST_SIZE 128
#define MAX_FIELDS 32
#define MAX_MIDRS 16

#define MIDR_IMPLEMENTER(midr) ((midr) >> 24 & 0xff)
#define MIDR_PART(midr) ((midr) >> 4 & 0xfff)
#define MIDR_CORE(midr) ((midr)&0xff00fff0) /* both, whatever the revision */

/* A part of perf_event_attr::config, such as "event" or "umask". */
struct pmuuser__field {
	char name[NAME_BYTES];
	uint64_t bits;
};

struct pmuuser__core_type {
	char name[NAME_BYTES];
	char cpu_list[CPU_LIST_SIZE]; /* such as "0-3", for messages */
	cpu_set_t cpus; /* offline ones too */
	uint32_t perf_type;
	const struct pmuuser__core_model *model;
	/* These are for PMUv3. */
	bool shares_pmu; /* with unlike cores; it then has the events that all of them have */
	unsigned int nr_midrs;
	uint32_t midrs[MAX_MIDRS]; /* the different ones of its online CPUs */
	uint64_t lists; /* theirs, as in struct listed_event */
	bool has_unlisted; /* one of them has no list */
	struct common_events shown; /* in sysfs */
	struct common_events lacking;
	unsigned int slots; /* operations in a cycle, or 0 if not known */
	unsigned int nr_fields;
	struct pmuuser__field fields[MAX_FIELDS];
};

/* An event under the name that its hardware gives it. */
struct pmuuser__native {
	const char *name;
	uint32_t types; /* bit n: core type n has it */
	uint64_t config[PMUUSER_MAX_CORE_TYPES];
};

struct pmuuser__natives {
	struct pmuuser__native *all; /* by name */
	unsigned int count;
	bool out_of_memory; /* and so there are none */
};

/* An event whose number was read from its PMU's sysfs. */
struct described_event {
	char name[NAME_BYTES];
	uint32_t perf_type;
	uint64_t config;
};

struct pmuuser__machine {
	const struct pmuuser__family *family;
	unsigned int nr_types;
	bool has_shared_pmu;
	cpu_set_t driverless; /* online CPUs of no core type */
	struct described_event *described;
	size_t nr_described;
	struct pmuuser__natives *natives; /* for pmuuser__natives() */
	struct pmuuser__core_type types[PMUUSER_MAX_CORE_TYPES]; /* by first CPU */
};

/* Reads no file. Thread-safe and fork-safe. */
const struct pmuuser__natives *pmuuser__natives(const struct pmuuser__machine *machine);
void pmuuser__natives_free(struct pmuuser__natives *natives);

/* These return NULL if there is none. */
const struct pmuuser__native *pmuuser__find_native(const struct pmuuser__machine *machine,
						   const char *name);
const struct pmuuser__field *pmuuser__find_field(const struct pmuuser__core_type *type,
						 const char *name);

/* Replace @field in *@config with @value. False if it does not fit. */
bool pmuuser__set_field(const struct pmuuser__field *field, uint64_t value, uint64_t *config);

/* The type of core @cpu, or 0 if it has none, in the same number of instructions for each. */
unsigned int pmuuser__type_of_cpu(const struct pmuuser__machine *machine, int cpu);

#define ANY_CPU (-1)
#define NO_MORE_CPUS CPU_SETSIZE

/*
 * A perf event keeps to a core type by itself, unless that shares its PMU. Then
 * it takes one event for each CPU. These step through the CPUs to bind them to.
 */
int pmuuser__next_binding(const struct pmuuser__core_type *type, int cpu);
#define for_each_binding(cpu, type)                                                      \
	for (int(cpu) = pmuuser__next_binding(type, ANY_CPU - 1); (cpu) != NO_MORE_CPUS; \
	     (cpu) = pmuuser__next_binding(type, cpu))

static inline bool has_unlike_cores(const struct pmuuser__core_type *type)
{
	for (unsigned int i = 1; i < type->nr_midrs; i++)
		if (MIDR_CORE(type->midrs[i]) != MIDR_CORE(type->midrs[0]))
			return true;
	return false;
}

static inline uint32_t all_types(const struct pmuuser__machine *machine)
{
	return (1U << machine->nr_types) - 1;
}

/*
 * Get this machine. The first success reads all that parsing will need and
 * keeps it for the life of the process. Thread-safe and fork-safe.
 */
int pmuuser__machine(const struct pmuuser__machine **machine);

/* Read a machine afresh from the sysfs at @sys. Freeing accepts NULL. */
int pmuuser__machine_read(const char *sys, struct pmuuser__machine **machine);
void pmuuser__machine_free(struct pmuuser__machine *machine);

/* Make a core type of each design of core. @midrs has each CPU's, or zero if it is offline. */
void pmuuser__split_unlike(struct pmuuser__machine *machine, const uint32_t *midrs);

#endif /* PMUUSER_LIB_MACHINE_MACHINE_H */

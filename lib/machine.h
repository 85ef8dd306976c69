/* SPDX-License-Identifier: MIT */
/* The machine's core PMUs, as sysfs describes them. */
#ifndef PMUUSER_LIB_MACHINE_H
#define PMUUSER_LIB_MACHINE_H

#include <sched.h>
#include <stdint.h>

#include <pmuuser.h>

enum pmuuser__family {
	FAMILY_NONE, /* no core PMU: software events only */
	FAMILY_PMUV3,
	FAMILY_APPLE,
	FAMILY_OTHER, /* not arm64 */
};

struct pmuuser__core_type {
	char name[64];
	char cpu_list[128]; /* such as "0-3", for messages */
	cpu_set_t cpus; /* offline ones too */
	uint32_t perf_type;
};

struct pmuuser__machine {
	enum pmuuser__family family;
	unsigned int nr_types;
	struct pmuuser__core_type types[PMUUSER_MAX_CORE_TYPES]; /* by first CPU */
};

/*
 * Get this machine. The first success reads all that parsing will need and
 * keeps it for the life of the process. Thread-safe and fork-safe.
 */
int pmuuser__machine(const struct pmuuser__machine **machine);

#endif /* PMUUSER_LIB_MACHINE_H */

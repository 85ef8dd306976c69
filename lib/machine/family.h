/* SPDX-License-Identifier: MIT */
/* What differs between families of PMU. Nothing else tests which one a machine has. */
#ifndef PMUUSER_LIB_MACHINE_FAMILY_H
#define PMUUSER_LIB_MACHINE_FAMILY_H

#include <stdbool.h>
#include <stdint.h>

#include "private.h"

/* Where a core's numbers for perf's portable names come from. */
enum numbering {
	NUMBERS_OF_PERF, /* its driver translates perf's generic ones */
	NUMBERS_IN_SYSFS, /* only those that its PMU lists there */
	NUMBERS_OF_PMUV3,
	NUMBERS_OF_M1,
};

/**
 * struct pmuuser__core_model - what is known of a core that its PMU's sysfs does not say
 * @pmu: that PMU's name, or NULL for every other core of the family
 * @events: its own events, or NULL
 * @numbering: how it numbers events
 * @unlisted: it has all of @events, although sysfs shows few
 * @width: usable bits in a general counter, or 0 if the driver must be asked
 * @cycle_width: the same for the cycle counter, or 0 if not known
 */
struct pmuuser__core_model {
	const char *pmu;
	const struct native_entry *events;
	enum numbering numbering;
	bool unlisted;
	unsigned int width;
	unsigned int cycle_width;
};

/* The family of the core PMU called @pmu. NULL stands for a machine that has none. */
const struct pmuuser__family *pmuuser__family_of(const char *pmu);
const struct pmuuser__core_model *pmuuser__model_of(const char *pmu);

#define PMUV3_INST_RETIRED 0x08
#define PMUV3_PC_WRITE_RETIRED 0x0c
#define PMUV3_CPU_CYCLES 0x11
#define PMUV3_CHAIN 0x1e
#define PMUV3_BR_RETIRED 0x21
#define M1_CYCLES 0x02

struct native_entry {
	const char *name;
	uint16_t code;
	const char *description;
};

/* A set of the events that PMCEID can show: 0x00 to 0x3f, and 0x4000 to 0x403f. */
struct common_events {
	uint64_t low;
	uint64_t high;
};

static inline bool is_common(uint64_t code)
{
	return !(code & ~0x403fULL);
}

static inline bool has_common(const struct common_events *events, uint64_t code)
{
	return is_common(code) && (code < 64 ? events->low : events->high) >> code % 64 & 1;
}

static inline void add_common(struct common_events *events, uint64_t code)
{
	if (is_common(code))
		*(code < 64 ? &events->low : &events->high) |= 1ULL << code % 64;
}

/* Arm's common events. Which of them a core has, sysfs tells. */
extern const struct native_entry pmuuser__pmuv3_events[];
/* The one with this name, or NULL. */
const struct native_entry *pmuuser__find_pmuv3(const char *name);
/* The events of the M1 and the M2, on both their types of core. */
extern const struct native_entry pmuuser__m1_events[];

#endif /* PMUUSER_LIB_MACHINE_FAMILY_H */

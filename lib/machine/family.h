/* SPDX-License-Identifier: MIT */
/* What differs between families of PMU. Nothing else tests which one a machine has. */
#ifndef PMUUSER_LIB_MACHINE_FAMILY_H
#define PMUUSER_LIB_MACHINE_FAMILY_H

#include "machine/native.h"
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

#endif /* PMUUSER_LIB_MACHINE_FAMILY_H */

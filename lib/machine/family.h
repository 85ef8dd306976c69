/* SPDX-License-Identifier: MIT */
/* What differs between families of PMU. Nothing else tests which one a machine has. */
#ifndef PMUUSER_LIB_MACHINE_FAMILY_H
#define PMUUSER_LIB_MACHINE_FAMILY_H

#include <stdbool.h>
#include <stdint.h>

#include "machine/native.h"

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

/**
 * struct pmuuser__family - one family
 * @name: for programs
 * @title: for people
 * @prefix: what the names of its PMUs start with
 * @id: PMUUSER_FAMILY_*, or 0 if the module does not serve it
 * @models: its cores, ending with the one for all others
 * @event_bits: the bits of a config that select an event, if sysfs does not say
 * @raw_configs: a raw event is a whole config, and not just those bits
 * @plain_event: takes a general counter, and can take any of them
 * @fixed_slots: the counters that count one event only
 * @cycle_slot: the one among them for cycles
 * @raw_cycles: the flag of pmuuser_open() that asks for a bare mrs of it
 * @user_access: its driver has kernel.perf_user_access, and the "long" and "rdpmc" terms
 * @el0_can_write: a thread that may read its counters may write them too
 * @crowding: why events may not fit in as many counters, or NULL
 * @no_pmccntr: why a program cannot have pmccntr_el0, or NULL if it can
 */
struct pmuuser__family {
	const char *name;
	const char *title;
	const char *prefix;
	uint32_t id;
	const struct pmuuser__core_model *models;
	uint64_t event_bits;
	bool raw_configs;
	const char *plain_event;
	uint32_t fixed_slots;
	unsigned int cycle_slot;
	unsigned int raw_cycles;
	bool user_access;
	bool el0_can_write;
	const char *crowding;
	const char *no_pmccntr;
};

/* The family of the core PMU called @pmu. NULL stands for a machine that has none. */
const struct pmuuser__family *pmuuser__family_of(const char *pmu);
const struct pmuuser__core_model *pmuuser__model_of(const char *pmu);

#endif /* PMUUSER_LIB_MACHINE_FAMILY_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_MACHINE_H
#define PMUUSER_MACHINE_H

#include "family.h"

/**
 * struct pmuuser_machine - the core PMUs, fixed once the module has loaded
 * @family: the family of them all
 * @usable: the slots that are usable on every type
 * @last: the one whose borrowing could leave CPU-wide events no general counter, if any
 * @shunned: the cycle counter, if a driver finds that it counts more than a thread's cycles
 * @nr_types: entries in @types
 * @types: in the order of their first CPUs
 */
struct pmuuser_machine {
	const struct pmuuser_family *family;
	u32 usable;
	u32 last;
	u32 shunned;
	unsigned int nr_types;
	struct pmuuser_type types[PMUUSER_ABI_TYPES];
};

extern struct pmuuser_machine pmuuser_machine;

#define for_each_core_type(type)             \
	for ((type) = pmuuser_machine.types; \
	     (type) < pmuuser_machine.types + pmuuser_machine.nr_types; (type)++)

static inline u32 pmuuser_all_types(void)
{
	return BIT(pmuuser_machine.nr_types) - 1;
}

const struct pmuuser_type *pmuuser_type_of_cpu(unsigned int cpu);
const struct pmuuser_type *pmuuser_type_of_pmu(const struct pmu *pmu);
const struct pmuuser_type *pmuuser_type_numbered(u64 perf_type);
u32 pmuuser_usable_on(u32 types);
struct pmuuser_format pmuuser_slot_format(unsigned int slot);

#endif /* PMUUSER_MACHINE_H */

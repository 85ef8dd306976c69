/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_MACHINE_H
#define PMUUSER_MACHINE_H

#include <linux/perf_event.h>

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
	u64 usable;
	u64 last;
	u64 shunned;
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

#define pmuuser_type_of_pmu(pmu) pmuuser_type_numbered((pmu)->type)

/* From slots to bits of the driver's used_mask, and back. One that starts from 1 has only 32. */
static inline unsigned long pmuuser_driver_mask(u64 slots)
{
	return pmuuser_machine.family->first_index ? rol32(slots, 1) : slots;
}

static inline u64 pmuuser_driver_slots(unsigned long mask)
{
	return pmuuser_machine.family->first_index ? ror32(mask, 1) : mask;
}

const struct pmuuser_type *pmuuser_type_of_cpu(unsigned int cpu);
const struct pmuuser_type *pmuuser_type_numbered(u64 perf_type);
u64 pmuuser_usable_on(u32 types);
struct pmuuser_format pmuuser_slot_format(unsigned int slot);
u64 pmuuser_reader_slots(const struct pmuuser_type *type);

int pmuuser_discover(void);
int pmuuser_explain_missing_pmu(void);

extern const struct attribute_group *pmuuser_attr_groups[];

static inline bool pmuuser_is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

unsigned int pmuuser_generic_of(const struct perf_event_attr *attr);
u32 pmuuser_types_that_count(u16 code);
u16 pmuuser_generic_code(unsigned int generic, u32 types);

#endif /* PMUUSER_MACHINE_H */

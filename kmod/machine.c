// SPDX-License-Identifier: GPL-2.0-only
/* What the core PMUs are, once they have been found. */
#include "compat.h"
#include "machine.h"

struct pmuuser_machine pmuuser_machine __ro_after_init;

const struct pmuuser_type *pmuuser_type_of_cpu(unsigned int cpu)
{
	const struct pmuuser_type *type;

	for_each_core_type(type) {
		if (cpumask_test_cpu(cpu, &type->pmu->supported_cpus))
			return type;
	}
	return NULL;
}

/* These two return NULL for any PMU but a core's. */
const struct pmuuser_type *pmuuser_type_of_pmu(const struct pmu *pmu)
{
	const struct pmuuser_type *type;

	for_each_core_type(type) {
		if (pmu == &type->pmu->pmu)
			return type;
	}
	return NULL;
}

const struct pmuuser_type *pmuuser_type_numbered(u64 perf_type)
{
	const struct pmuuser_type *type;

	for_each_core_type(type) {
		if (perf_type == type->pmu->pmu.type)
			return type;
	}
	return NULL;
}

/* The slots that are usable on every one of @types. */
u32 pmuuser_usable_on(u32 types)
{
	const struct pmuuser_type *type;
	u32 slots = U32_MAX;

	for_each_core_type(type) {
		if (types & BIT(type->index))
			slots &= type->usable;
	}
	return slots;
}

/* A reader cannot know which core it is on, so the narrowest decides for all. */
struct pmuuser_format pmuuser_slot_format(unsigned int slot)
{
	bool cycles = slot == pmuuser_machine.family->cycle_slot;
	const struct pmuuser_type *type;
	u8 width = 64;

	for_each_core_type(type)
		width = min_t(u8, width, cycles ? type->cycle_width : type->width);
	return pmuuser_machine.family->format(width);
}

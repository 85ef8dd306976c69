// SPDX-License-Identifier: GPL-2.0-only
/* Events that have the same name on any machine, and their codes on this one. */
#include <linux/nospec.h>
#include <linux/perf_event.h>

#include "generic.h"
#include "machine.h"

#define HW(name) .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##name
#define CACHE(cache, op, result)                                                 \
	.type = PERF_TYPE_HW_CACHE, .config = PERF_COUNT_HW_CACHE_##cache |      \
					      PERF_COUNT_HW_CACHE_OP_##op << 8 | \
					      PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct {
	u32 type;
	u32 config;
} in_perf[PMUUSER_GENERICS] = {
	[PMUUSER_GENERIC_CYCLES] = { HW(CPU_CYCLES) },
	[PMUUSER_GENERIC_INSTRUCTIONS] = { HW(INSTRUCTIONS) },
	[PMUUSER_GENERIC_BRANCHES] = { HW(BRANCH_INSTRUCTIONS) },
	[PMUUSER_GENERIC_BRANCH_MISSES] = { HW(BRANCH_MISSES) },
	[PMUUSER_GENERIC_CACHE_REFERENCES] = { HW(CACHE_REFERENCES) },
	[PMUUSER_GENERIC_CACHE_MISSES] = { HW(CACHE_MISSES) },
	[PMUUSER_GENERIC_BUS_CYCLES] = { HW(BUS_CYCLES) },
	[PMUUSER_GENERIC_STALLED_FRONTEND] = { HW(STALLED_CYCLES_FRONTEND) },
	[PMUUSER_GENERIC_STALLED_BACKEND] = { HW(STALLED_CYCLES_BACKEND) },
	[PMUUSER_GENERIC_L1D_LOADS] = { CACHE(L1D, READ, ACCESS) },
	[PMUUSER_GENERIC_L1D_LOAD_MISSES] = { CACHE(L1D, READ, MISS) },
	[PMUUSER_GENERIC_L1D_STORE_MISSES] = { CACHE(L1D, WRITE, MISS) },
	[PMUUSER_GENERIC_L1I_LOADS] = { CACHE(L1I, READ, ACCESS) },
	[PMUUSER_GENERIC_L1I_MISSES] = { CACHE(L1I, READ, MISS) },
	[PMUUSER_GENERIC_LLC_LOADS] = { CACHE(LL, READ, ACCESS) },
	[PMUUSER_GENERIC_LLC_LOAD_MISSES] = { CACHE(LL, READ, MISS) },
	[PMUUSER_GENERIC_DTLB_LOADS] = { CACHE(DTLB, READ, ACCESS) },
	[PMUUSER_GENERIC_DTLB_MISSES] = { CACHE(DTLB, READ, MISS) },
	[PMUUSER_GENERIC_ITLB_LOADS] = { CACHE(ITLB, READ, ACCESS) },
	[PMUUSER_GENERIC_ITLB_MISSES] = { CACHE(ITLB, READ, MISS) },
	[PMUUSER_GENERIC_BRANCH_LOADS] = { CACHE(BPU, READ, ACCESS) },
	[PMUUSER_GENERIC_BRANCH_LOAD_MISSES] = { CACHE(BPU, READ, MISS) },
};

/* The PMUUSER_GENERIC_* for one of perf's own events, or PMUUSER_GENERICS. */
unsigned int pmuuser_generic_of(const struct perf_event_attr *attr)
{
	unsigned int i;

	for (i = 0; i < PMUUSER_GENERICS; i++) {
		if (in_perf[i].type == attr->type && in_perf[i].config == attr->config)
			break;
	}
	return i;
}

u32 pmuuser_types_that_count(u16 code)
{
	const struct pmuuser_type *type;
	u32 types = 0;

	for_each_core_type(type) {
		if (pmuuser_machine.family->eligible(type, code))
			types |= BIT(type->index);
	}
	return types;
}

/* The code of @generic if every one of @types counts it, or zero. */
u16 pmuuser_generic_code(unsigned int generic, u32 types)
{
	const struct pmuuser_family *family = pmuuser_machine.family;
	u16 code;

	if (generic >= PMUUSER_GENERICS)
		return 0;
	code = family->generic[array_index_nospec(generic, PMUUSER_GENERICS)];
	/* The stand-in leaves some branches out, so it is never added to the real thing. */
	if (generic == PMUUSER_GENERIC_BRANCHES && !(pmuuser_types_that_count(code) & types))
		code = family->some_branches;
	return types & ~pmuuser_types_that_count(code) ? 0 : code;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Events that have the same name on any machine: their codes on this one, and their
 * files in sysfs. The perf tool must not take our PMU for a core's, or it would add it to
 * every plain "-e cycles" and count twice. So each name has a prefix, and there is no "cpus".
 */
#include <linux/nospec.h>

#include "machine.h"

/**
 * struct named_event - a generic event
 * @attr: its file
 * @generic: PMUUSER_GENERIC_*
 * @type: as perf_event_attr asks for it
 * @config: likewise
 */
struct named_event {
	struct device_attribute attr;
	unsigned int generic;
	u32 type;
	u32 config;
};

#define to_named(file) container_of(file, struct named_event, attr.attr)

static ssize_t named_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "event=0x%x,generic=1\n", to_named(&attr->attr)->generic);
}

#define EVENT(name, id, ...)                                                   \
	(&(struct named_event){ __ATTR(thread_##name, 0444, named_show, NULL), \
				PMUUSER_GENERIC_##id, __VA_ARGS__ }            \
		  .attr.attr)
#define HW(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define CACHE(cache, op, result)                                                             \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##op << 8 | \
				    PERF_COUNT_HW_CACHE_RESULT_##result << 16

static struct attribute *event_attrs[] = {
	EVENT(cycles, CYCLES, HW(CPU_CYCLES)),
	EVENT(instructions, INSTRUCTIONS, HW(INSTRUCTIONS)),
	EVENT(branches, BRANCHES, HW(BRANCH_INSTRUCTIONS)),
	EVENT(branch_misses, BRANCH_MISSES, HW(BRANCH_MISSES)),
	EVENT(cache_references, CACHE_REFERENCES, HW(CACHE_REFERENCES)),
	EVENT(cache_misses, CACHE_MISSES, HW(CACHE_MISSES)),
	EVENT(l1i_misses, L1I_MISSES, CACHE(L1I, READ, MISS)),
	EVENT(dtlb_misses, DTLB_MISSES, CACHE(DTLB, READ, MISS)),
	EVENT(itlb_misses, ITLB_MISSES, CACHE(ITLB, READ, MISS)),
	EVENT(bus_cycles, BUS_CYCLES, HW(BUS_CYCLES)),
	EVENT(stalled_cycles_frontend, STALLED_FRONTEND, HW(STALLED_CYCLES_FRONTEND)),
	EVENT(stalled_cycles_backend, STALLED_BACKEND, HW(STALLED_CYCLES_BACKEND)),
	EVENT(l1_dcache_loads, L1D_LOADS, CACHE(L1D, READ, ACCESS)),
	EVENT(l1_dcache_load_misses, L1D_LOAD_MISSES, CACHE(L1D, READ, MISS)),
	EVENT(l1_dcache_store_misses, L1D_STORE_MISSES, CACHE(L1D, WRITE, MISS)),
	EVENT(l1_icache_loads, L1I_LOADS, CACHE(L1I, READ, ACCESS)),
	EVENT(l1_icache_load_misses, L1I_MISSES, CACHE(L1I, READ, MISS)),
	EVENT(llc_loads, LLC_LOADS, CACHE(LL, READ, ACCESS)),
	EVENT(llc_load_misses, LLC_LOAD_MISSES, CACHE(LL, READ, MISS)),
	EVENT(dtlb_loads, DTLB_LOADS, CACHE(DTLB, READ, ACCESS)),
	EVENT(dtlb_load_misses, DTLB_MISSES, CACHE(DTLB, READ, MISS)),
	EVENT(itlb_loads, ITLB_LOADS, CACHE(ITLB, READ, ACCESS)),
	EVENT(itlb_load_misses, ITLB_MISSES, CACHE(ITLB, READ, MISS)),
	EVENT(branch_loads, BRANCH_LOADS, CACHE(BPU, READ, ACCESS)),
	EVENT(branch_load_misses, BRANCH_LOAD_MISSES, CACHE(BPU, READ, MISS)),
	NULL,
};

/* The PMUUSER_GENERIC_* for one of perf's own events, or PMUUSER_GENERICS. */
unsigned int pmuuser_generic_of(const struct perf_event_attr *attr)
{
	struct attribute **file;

	for (file = event_attrs; *file; file++) {
		if (to_named(*file)->type == attr->type && to_named(*file)->config == attr->config)
			return to_named(*file)->generic;
	}
	return PMUUSER_GENERICS;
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

static umode_t event_is_visible(struct kobject *kobj, struct attribute *attr, int unused)
{
	return pmuuser_generic_code(to_named(attr)->generic, pmuuser_all_types()) ? attr->mode : 0;
}

static const struct attribute_group event_group = {
	.name = "events",
	.attrs = event_attrs,
	.is_visible = event_is_visible,
};

PMU_FORMAT_ATTR(event, "config:0-15");
PMU_FORMAT_ATTR(generic, "config:16");
PMU_FORMAT_ATTR(flexible, "config:17");
PMU_FORMAT_ATTR(core, "config1:0-31");

static struct attribute *format_attrs[] = {
	&format_attr_event.attr,
	&format_attr_generic.attr,
	&format_attr_flexible.attr,
	&format_attr_core.attr,
	NULL,
};

static const struct attribute_group format_group = {
	.name = "format",
	.attrs = format_attrs,
};

const struct attribute_group *pmuuser_attr_groups[] = {
	&format_group,
	&event_group,
	NULL,
};

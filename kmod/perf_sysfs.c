// SPDX-License-Identifier: GPL-2.0-only
/*
 * How the perf tool sees our PMU.
 *
 * It must not take it for a core PMU, or it would add it to every plain
 * "-e cycles" and count twice. So each name has a prefix, and there is no
 * "cpus" file.
 */
#include <linux/perf_event.h>

#include "compat.h"
#include "generic.h"
#include "machine.h"
#include "perf_sysfs.h"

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

static u64 generic_of(struct attribute *attr)
{
	return container_of(attr, struct perf_pmu_events_attr, attr.attr)->id;
}

static ssize_t generic_event_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "event=0x%llx,generic=1\n", generic_of(&attr->attr));
}

#define GENERIC_EVENT(name, id) \
	PMU_EVENT_ATTR_ID(thread_##name, generic_event_show, PMUUSER_GENERIC_##id)

static struct attribute *event_attrs[] = {
	GENERIC_EVENT(cycles, CYCLES),
	GENERIC_EVENT(instructions, INSTRUCTIONS),
	GENERIC_EVENT(branches, BRANCHES),
	GENERIC_EVENT(branch_misses, BRANCH_MISSES),
	GENERIC_EVENT(cache_references, CACHE_REFERENCES),
	GENERIC_EVENT(cache_misses, CACHE_MISSES),
	GENERIC_EVENT(l1i_misses, L1I_MISSES),
	GENERIC_EVENT(dtlb_misses, DTLB_MISSES),
	GENERIC_EVENT(itlb_misses, ITLB_MISSES),
	GENERIC_EVENT(bus_cycles, BUS_CYCLES),
	GENERIC_EVENT(stalled_cycles_frontend, STALLED_FRONTEND),
	GENERIC_EVENT(stalled_cycles_backend, STALLED_BACKEND),
	GENERIC_EVENT(l1_dcache_loads, L1D_LOADS),
	GENERIC_EVENT(l1_dcache_load_misses, L1D_LOAD_MISSES),
	GENERIC_EVENT(l1_dcache_store_misses, L1D_STORE_MISSES),
	GENERIC_EVENT(l1_icache_loads, L1I_LOADS),
	GENERIC_EVENT(l1_icache_load_misses, L1I_MISSES),
	GENERIC_EVENT(llc_loads, LLC_LOADS),
	GENERIC_EVENT(llc_load_misses, LLC_LOAD_MISSES),
	GENERIC_EVENT(dtlb_loads, DTLB_LOADS),
	GENERIC_EVENT(dtlb_load_misses, DTLB_MISSES),
	GENERIC_EVENT(itlb_loads, ITLB_LOADS),
	GENERIC_EVENT(itlb_load_misses, ITLB_MISSES),
	GENERIC_EVENT(branch_loads, BRANCH_LOADS),
	GENERIC_EVENT(branch_load_misses, BRANCH_LOAD_MISSES),
	NULL,
};

static umode_t event_is_visible(struct kobject *kobj, struct attribute *attr, int unused)
{
	return pmuuser_generic_code(generic_of(attr), pmuuser_all_types()) ? attr->mode : 0;
}

static const struct attribute_group event_group = {
	.name = "events",
	.attrs = event_attrs,
	.is_visible = event_is_visible,
};

const struct attribute_group *pmuuser_attr_groups[] = {
	&format_group,
	&event_group,
	NULL,
};

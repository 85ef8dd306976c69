// SPDX-License-Identifier: MIT
/* How many counters each type of core has, and how wide they are. */
#include <errno.h>
#include <unistd.h>

#include "events/events.h"
#include "machine/machine.h"
#include "set/module/device.h"
#include "set/perf/backend.h"
#include "target/event.h"

#define PMUV3_CONFIG1_LONG BIT(0)
#define PMUV3_CONFIG1_RDPMC BIT(1)

/* A 64-bit event that is read directly cannot be two narrow counters chained. */
static unsigned int pmuv3_width(struct perf_event_attr attr)
{
	int fd;

	/* A driver that has no direct reads ignores the request. */
	if (access("/proc/sys/kernel/perf_user_access", F_OK))
		return 0;
	attr.config1 = PMUV3_CONFIG1_LONG | PMUV3_CONFIG1_RDPMC;
	fd = pmuuser__perf_try(&attr, on_thread(0), -1);
	if (fd < 0)
		return fd == -EOPNOTSUPP ? 32 : 0;
	close(fd);
	return 64;
}

static void ask_perf(const struct pmuuser__machine *machine, unsigned int type,
		     struct pmuuser_pmu_info *info)
{
	const struct pmuuser__core_type *core = &machine->types[type];
	struct pmuuser__events *events;
	struct perf_event_attr attr;
	char name[2 * NAME_BYTES];
	int room;

	(void)snprintf(name, sizeof(name), "%s/%s/", core->name, machine->family->plain_event);
	/* Linux has asked just one of the cores that share a PMU. */
	if (core->shares_pmu || pmuuser__events_parse(machine, name, FOR_A_SET, &events))
		return;
	attr = pmuuser__perf_attr(&events->event[0], type);
	room = pmuuser__perf_room(&events->event[0], type, PMUUSER_MAX_EVENTS);
	pmuuser__events_free(events);

	info->counters = room < 0 ? 0 : room;
	info->counters_known = room >= 0;
	info->width = machine->family->user_access ? pmuv3_width(attr) : core->model->width;
	info->cycle_width = core->model->cycle_width;
}

int pmuuser_core_type_pmu(unsigned int core_type, struct pmuuser_pmu_info *info)
{
	const struct pmuuser__machine *machine;
	struct pmuuser_ioc_info module;
	int ret = pmuuser_core_type_cpus(core_type, NULL, 0);

	if (ret < 0 || pmuuser__machine(&machine))
		return ret;
	*info = (struct pmuuser_pmu_info){ .perf_type = machine->types[core_type].perf_type };
	if (pmuuser__device_info(&module)) {
		ask_perf(machine, core_type, info);
		return 0;
	}
	for (struct pmuuser_ioc_type *type = module.types; module.nr_types--; type++) {
		if (type->perf_type != info->perf_type)
			continue;
		info->counters = __builtin_popcount(type->slots & ~machine->family->fixed_slots);
		info->counters_known = true;
		info->width = type->width;
		info->cycle_width = type->cycle_width;
	}
	return 0;
}

// SPDX-License-Identifier: MIT
/* Counting the calling thread without the module: a group on each core's own PMU. */
#include "base/util.h"
#include "set/perf/backend.h"
#include "set/perf/direct.h"
#include "set/perf/event.h"
#include "set/perf/fallback.h"
#include "set/perf/order.h"

static int open_software(struct set *set, unsigned int column, bool lead)
{
	for (unsigned int i = 0; i < set->events->count; i++) {
		const struct pmuuser__event *event = &set->events->event[i];
		struct perf_event_attr attr = pmuuser__perf_attr(event, 0);
		int fd;

		if (!event->software)
			continue;
		attr.pinned = attr.disabled = lead;
		fd = pmuuser__perf_add(set, &attr, 0, i, column);
		if (fd < 0)
			return pmuuser__perf_explain(fd, event, 0);
		lead = false;
	}
	return 0;
}

static int open_hardware(struct set *set, unsigned int type, bool direct)
{
	uint8_t order[PMUUSER_MAX_EVENTS] = { 0 };
	int size = pmuuser__perf_order(set, type, order);

	for (int i = 0; i < size; i++) {
		const struct pmuuser__event *event = &set->events->event[order[i]];
		struct perf_event_attr attr = pmuuser__perf_attr(event, type);
		int fd;

		attr.pinned = attr.disabled = !i;
		if (direct)
			pmuuser__perf_direct_ask(&attr);
		fd = pmuuser__perf_add(set, &attr, 0, order[i], type);
		if (fd < 0)
			return pmuuser__perf_explain(fd, event, 0);
		if (direct)
			pmuuser__perf_direct_map(set, order[i], type, fd);
	}
	return size < 0 ? size : 0;
}

static int open_reference(struct set *set)
{
	for (unsigned int i = 0; i < set->events->count; i++) {
		const struct pmuuser__event *event = &set->events->event[i];
		struct perf_event_attr attr;
		int ret;

		if (event->software)
			continue;
		attr = pmuuser__perf_attr(event, __builtin_ctz(event->types));
		ret = pmuuser__perf_add_reference(set, &attr, 0, 0, ANY_TYPE);
		return ret ? pmuuser__perf_explain(ret, event, 0) : 0;
	}
	return 0;
}

static int open_groups(struct set *set, bool direct)
{
	unsigned int nr_types = set->machine->nr_types;
	uint32_t types = 0;
	bool everywhere;
	int ret = 0;

	for (unsigned int i = 0; i < set->events->count; i++)
		types |= set->events->event[i].types;
	/* A software event counts only while its group does, which splits it by core type. */
	everywhere = types && types == BIT(nr_types) - 1 && !CPU_COUNT(&set->machine->driverless);

	for (unsigned int type = 0; !ret && type < nr_types; type++) {
		ret = open_hardware(set, type, direct);
		if (!ret && everywhere)
			ret = open_software(set, type, false);
	}
	if (!ret && !everywhere)
		ret = open_software(set, nr_types > 1 ? ANY_TYPE : 0, true);
	return ret ? ret : open_reference(set);
}

static void choose_final_groups(struct perf_set *perf)
{
	for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++) {
		perf->final[type] = perf->nr_groups - 1;
		for (size_t i = 0; i < perf->nr_groups; i++)
			if (perf->groups[i].role == ROLE_STOCK && perf->groups[i].column == type)
				perf->final[type] = i;
	}
}

int pmuuser__perf_open(struct set *set, unsigned int flags)
{
	uint64_t counts[PMUUSER_MAX_EVENTS];
	bool direct;
	int ret;

	ret = pmuuser__perf_set_init(set, 0);
	if (ret)
		return ret;
	direct = !(flags & PMUUSER_SYSCALL_READS) && pmuuser__perf_direct_init(set);
	ret = open_groups(set, direct);
	if (ret)
		return ret;
	choose_final_groups(perf_of(set));
	if (direct)
		pmuuser__perf_direct_bind(set);
	if (flags & PMUUSER_DISABLED)
		return 0;

	/* Fail now if this core has no counters to spare. The others cannot be asked. */
	ret = set->backend->control(set, SET_ENABLE);
	return ret ? ret : pmuuser_read_all(&set->head, counts);
}

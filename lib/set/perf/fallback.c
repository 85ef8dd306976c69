// SPDX-License-Identifier: MIT
/* Counting the calling thread without the module: a group on each core's own PMU. */
#include <errno.h>

#include "base/file.h"
#include "base/util.h"
#include "set/perf/backend.h"
#include "set/perf/state.h"

static int open_software(struct set *set, struct perf_scope scope, bool lead)
{
	for (unsigned int i = 0; i < set->events->count; i++) {
		const struct pmuuser__event *event = &set->events->event[i];
		struct perf_event_attr attr = pmuuser__perf_attr(event, 0);
		int fd;

		if (!event->software)
			continue;
		if (!lead)
			make_member(&attr);
		fd = pmuuser__perf_add(set, &attr, i, scope);
		if (fd < 0)
			return fd;
		lead = false;
	}
	return 0;
}

static int open_hardware(struct set *set, struct perf_scope scope, const uint8_t *order, int size)
{
	for (int i = 0; i < size; i++) {
		const struct pmuuser__event *event = &set->events->event[order[i]];
		struct perf_event_attr attr = pmuuser__perf_attr(event, scope.column);
		int fd;

		if (i)
			make_member(&attr);
		if (perf_of(set)->direct)
			pmuuser__perf_direct_ask(&attr);
		fd = pmuuser__perf_add(set, &attr, order[i], scope);
		if (fd < 0)
			return fd;
		if (perf_of(set)->direct)
			pmuuser__perf_direct_map(set, order[i], fd);
	}
	return 0;
}

/* The reference event is yet to go in front of the newest group. */
static void make_final(struct set *set, struct perf_scope scope)
{
	const cpu_set_t *cpus = &set->machine->types[scope.column].cpus;
	struct perf_set *perf = perf_of(set);

	for (int cpu = 0, left = CPU_COUNT(cpus); left; cpu++) {
		if (!CPU_ISSET(cpu, cpus))
			continue;
		left--;
		if (scope.cpu == ANY_CPU || scope.cpu == cpu)
			perf->final[cpu] = perf->nr_groups + 1;
	}
}

static int open_type(struct set *set, unsigned int type, bool with_software)
{
	uint8_t order[PMUUSER_MAX_EVENTS] = { 0 };
	int size = pmuuser__perf_order(set, type, order);

	if (size <= 0)
		return size;
	for_each_binding(cpu, &set->machine->types[type]) {
		struct perf_scope scope = { .cpu = cpu, .column = type };
		int ret = open_hardware(set, scope, order, size);

		if (!ret && with_software)
			ret = open_software(set, scope, false);
		if (ret)
			return ret;
		make_final(set, scope);
	}
	return 0;
}

static int open_reference(struct set *set)
{
	for (unsigned int i = 0; i < set->events->count; i++) {
		const struct pmuuser__event *event = &set->events->event[i];
		struct perf_event_attr attr;

		if (event->software)
			continue;
		attr = pmuuser__perf_attr(event, __builtin_ctz(event->types));
		return pmuuser__perf_add_reference(set, &attr, i, 0, on_thread(0));
	}
	return 0;
}

static int open_groups(struct set *set)
{
	unsigned int nr_types = set->machine->nr_types;
	struct perf_scope anywhere = { .cpu = ANY_CPU, .column = nr_types > 1 ? ANY_TYPE : 0 };
	uint32_t types = 0;
	bool everywhere;
	int ret = 0;

	for (unsigned int i = 0; i < set->events->count; i++)
		types |= set->events->event[i].types;
	/* A software event counts only while its group does, which splits it by core type. */
	everywhere = types && types == BIT(nr_types) - 1 && !CPU_COUNT(&set->machine->driverless);

	for (unsigned int type = 0; !ret && type < nr_types; type++)
		ret = open_type(set, type, everywhere);
	if (!ret && !everywhere)
		ret = open_software(set, anywhere, true);
	return ret ? ret : open_reference(set);
}

/* For a direct reader of any PMU, each driver clears every counter that it believes in. */
static int check_shared_pmus(const struct set *set)
{
	const struct pmuuser__event *event = set->events->event, *end = event + set->events->count;
	int more = 0;

	while (event < end && event->software)
		event++;
	for (unsigned int type = 0; event < end && !more && type < set->machine->nr_types; type++)
		more = pmuuser__perf_overcounts(set->machine, event, type);
	if (more <= 0)
		return more;
	return pmuuser__fail(EACCES,
			     "reading '%s' without a syscall could crash Linux, which takes unlike "
			     "cores to have as many counters",
			     event->name);
}

/* Linux can from 5.13. */
static bool can_end_at_exec(void)
{
	struct perf_event_attr attr = { DUMMY_EVENT, .disabled = 1, .exclude_kernel = 1,
					.remove_on_exec = 1 };
	int fd = pmuuser__perf_try(&attr, on_thread(0), -1);

	if (fd >= 0)
		pmuuser__close_file(fd);
	return fd != -EINVAL;
}

int pmuuser__perf_open(struct set *set, unsigned int flags)
{
	uint64_t counts[PMUUSER_MAX_EVENTS];
	bool direct;
	int ret;

	ret = pmuuser__perf_set_init(set, 0);
	if (ret)
		return ret;
	/* Whoever sets kernel.perf_user_access back to 0 makes a direct read trap. */
	direct = flags & PMUUSER_NEED_DIRECT && pmuuser__perf_direct_init(set);
	perf_of(set)->ends_at_exec = can_end_at_exec();
	ret = open_groups(set);
	if (!ret && direct)
		ret = check_shared_pmus(set);
	if (ret)
		return ret;
	if (direct)
		pmuuser__perf_direct_bind(set);
	if (flags & PMUUSER_DISABLED)
		return 0;

	/* Fail now if this core has no counters to spare. The others cannot be asked. */
	ret = pmuuser__perf_start(set);
	return ret ? ret : pmuuser_read_all(&set->head, counts);
}

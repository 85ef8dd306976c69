// SPDX-License-Identifier: MIT
/* Asking a stock driver what it accepts, with groups that never run. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/util.h"
#include "set/perf/backend.h"
#include "target/event.h"

/* An event that has no counter of its own. */
#define PMUV3_L1D_REFILL 0x03
/* What most cores have, and the fewest that any of Arm's has had. */
#define USUAL_COUNTERS 6
#define FEWEST_COUNTERS 4

/* Returns how many opened. If that is not all, *@error is the next one's failure. */
static int try_order(const struct pmuuser__event *events, unsigned int type, const uint8_t *order,
		     int size, int *error)
{
	int fds[PMUUSER_MAX_EVENTS];
	int opened;

	for (opened = 0; opened < size; opened++) {
		struct perf_event_attr attr = pmuuser__perf_attr(&events[order[opened]], type);

		attr.pinned = attr.disabled = !opened;
		/* The driver leaves a disabled leader out of its reckoning, unless it has this. */
		attr.enable_on_exec = !opened;
		fds[opened] = pmuuser__perf_try(&attr, on_thread(0), opened ? fds[0] : -1);
		if (fds[opened] < 0) {
			*error = fds[opened];
			break;
		}
	}
	for (int i = opened - 1; i >= 0; i--)
		pmuuser__close_file(fds[i]);
	return opened;
}

static int explain(int error, const struct pmuuser__event *event, unsigned int type)
{
	struct perf_event_attr attr = pmuuser__perf_attr(event, type);

	return pmuuser__perf_explain(error, event->name, &attr, on_thread(0));
}

static bool is_lack_of_room(int opened, int error)
{
	return opened && (error == -EINVAL || error == -ENOSPC);
}

int pmuuser__perf_room(const struct pmuuser__event *event, unsigned int type, int most)
{
	static const uint8_t repeated[PMUUSER_MAX_EVENTS];
	struct perf_event_attr attr = pmuuser__perf_attr(event, type);
	int fd, error = 0, opened = try_order(event, type, repeated, most, &error);

	if (opened == most || is_lack_of_room(opened, error))
		return opened;
	/* With no counter at all, the driver takes only an event that it does not reckon with. */
	fd = error == -EINVAL ? pmuuser__perf_try(&attr, on_thread(0), -1) : error;
	if (fd < 0)
		return fd;
	pmuuser__close_file(fd);
	return 0;
}

int pmuuser__perf_overcounts(const struct pmuuser__machine *machine,
			     const struct pmuuser__event *event, unsigned int type)
{
	const struct pmuuser__core_type *core = &machine->types[type];
	struct pmuuser__event general = *event;
	int room;

	if (!core->shares_pmu && !has_unlike_cores(core))
		return 0;
	general.perf_type[type] = core->perf_type;
	general.config[type] = PMUV3_L1D_REFILL;
	room = pmuuser__perf_room(&general, type, USUAL_COUNTERS + 1);
	return room < 0 ? explain(room, event, type) : room > USUAL_COUNTERS;
}

int pmuuser__perf_check_safe(const struct pmuuser__machine *machine,
			     const struct pmuuser__event *event, unsigned int type)
{
	int ret = pmuuser__perf_overcounts(machine, event, type);

	if (ret <= 0)
		return ret;
	if (!access("/sys/module/pmuuser", F_OK))
		return 0;
	return pmuuser__fail(ENODEV,
			     "counting '%s' without the module could crash Linux, which takes "
			     "unlike cores to have as many counters; run 'sudo pmuuser load'",
			     event->name);
}

/* The driver would accept a list that some cores then have no room for. */
static int check_length(const struct set *set, unsigned int type)
{
	const struct pmuuser__event *event = set->events->event, *end = event + set->events->count;
	unsigned int general = 0;
	bool has_cycles = false;
	int ret;

	for (; event < end; event++) {
		if (!(event->types & BIT(type)))
			continue;
		general += !event->cycles || has_cycles;
		has_cycles |= event->cycles;
		if (general > FEWEST_COUNTERS)
			break;
	}
	ret = event < end ? pmuuser__perf_overcounts(set->machine, event, type) : 0;
	if (ret <= 0)
		return ret;
	return pmuuser__fail(
		ENOSPC,
		"'%s' might need a counter that some cores lack, since Linux takes "
		"unlike cores to have as many; ask for at most %d events besides cycles",
		event->name, FEWEST_COUNTERS);
}

/*
 * A driver refuses a group that could never fit. But Apple's gives each event
 * the lowest counter it can use, and may so use up the few that suit a later
 * one. Moving whatever was refused to the front puts the fussiest first.
 */
int pmuuser__perf_order(struct set *set, unsigned int type, uint8_t *order)
{
	const struct pmuuser__event *events = set->events->event;
	int size = events_on(set->events, type, order);
	int culprit = -1, error;

	if (!size)
		return 0;
	error = pmuuser__perf_check_safe(set->machine, &events[order[0]], type) ?:
			check_length(set, type);
	if (error)
		return error;
	for (int tries = 0; tries <= 2 * size; tries++) {
		int opened = try_order(events, type, order, size, &error);
		uint8_t refused;

		if (opened == size)
			return size;
		refused = order[opened];
		if (!is_lack_of_room(opened, error))
			return explain(error, &events[refused], type);
		if (culprit < 0)
			culprit = refused;
		memmove(order + 1, order, opened);
		order[0] = refused;
	}
	return explain(-ENOSPC, &events[culprit], type);
}

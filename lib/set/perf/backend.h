/* SPDX-License-Identifier: MIT */
/* Building a set of perf events. */
#ifndef PMUUSER_LIB_SET_PERF_BACKEND_H
#define PMUUSER_LIB_SET_PERF_BACKEND_H

#include "set/perf/state.h"
#include "set/set.h"

/* Make @set an empty set of perf events that counts thread @tid, 0 being the caller. */
int pmuuser__perf_set_init(struct set *set, pid_t tid);
/*
 * Open @attr as the set's event number @event. It leads a new group
 * if attr->pinned, and after make_member() joins the last. Returns its descriptor.
 */
int pmuuser__perf_add(struct set *set, struct perf_event_attr *attr, unsigned int event,
		      struct perf_scope scope);
/* Start a group with a dummy, as an inherited one must. @like would otherwise lead, as @event. */
int pmuuser__perf_add_leader(struct set *set, const struct perf_event_attr *like,
			     unsigned int event, struct perf_scope scope);
/* False if some child has only a part of the last group. */
bool pmuuser__perf_is_whole(const struct set *set);
/* Watch over the groups from number @first on, which are within @scope. @like leads @event's. */
int pmuuser__perf_add_reference(struct set *set, const struct perf_event_attr *like,
				unsigned int event, size_t first, struct perf_scope scope);
/* Close all of its events. */
void pmuuser__perf_clear(struct set *set);

/* Enable events that cannot have lost their counters, as when they are new. */
int pmuuser__perf_start(const struct set *set);

/* False if a read of @set, which may be of any kind, has found that @event gave way. */
bool pmuuser__perf_coverage(const struct set *set, unsigned int event);

/*
 * Check that @set's hardware events fit on core type @type, and give them in
 * an order in which its driver will place them all. Returns how many there are.
 */
int pmuuser__perf_order(struct set *set, unsigned int type, uint8_t *order);

/*
 * How many copies of the hardware @event, up to @most, the driver of core type @type takes in one
 * group. Or a negative errno, with no message, if it refuses one for anything but lack of room.
 */
int pmuuser__perf_room(const struct pmuuser__event *event, unsigned int type, int most);

/*
 * Linux asks one of a PMU's cores how many counters it has, and oopses if it then uses one
 * that another lacks. EL0 cannot ask. Returns 1 if @type shares its PMU and that number is
 * unusually high, 0 if not, or a failure to open events like @event, a hardware one.
 */
int pmuuser__perf_overcounts(const struct pmuuser__machine *machine,
			     const struct pmuuser__event *event, unsigned int type);
/*
 * Refuse @event on such a PMU, unless the module keeps the driver to the counters that all cores
 * have. No list is short enough, since several together reach any counter.
 */
int pmuuser__perf_check_safe(const struct pmuuser__machine *machine,
			     const struct pmuuser__event *event, unsigned int type);

/* Count the calling thread with stock perf. @flags are pmuuser_open()'s. */
int pmuuser__perf_open(struct set *set, unsigned int flags);

#endif /* PMUUSER_LIB_SET_PERF_BACKEND_H */

/* SPDX-License-Identifier: MIT */
/* Building a set of perf events. */
#ifndef PMUUSER_LIB_SET_PERF_BACKEND_H
#define PMUUSER_LIB_SET_PERF_BACKEND_H

#include "set/perf/state.h"

/* Make @set an empty set of perf events that counts thread @tid, 0 being the caller. */
int pmuuser__perf_set_init(struct set *set, pid_t tid);
/*
 * Open @attr as the set's event number @event. It leads a new group
 * if attr->pinned, and otherwise joins the last. Returns its descriptor.
 */
int pmuuser__perf_add(struct set *set, struct perf_event_attr *attr, unsigned int event,
		      struct perf_scope scope);
/* Watch over the groups from number @first on, which are within @scope. @like leads @event's. */
int pmuuser__perf_add_reference(struct set *set, const struct perf_event_attr *like,
				unsigned int event, size_t first, struct perf_scope scope);
/* Close all of its events. */
void pmuuser__perf_clear(struct set *set);

/* Whether a read of @set has found that its hardware events missed some of their time. */
bool pmuuser__gave_way(const struct set *set);

#endif /* PMUUSER_LIB_SET_PERF_BACKEND_H */

/* SPDX-License-Identifier: MIT */
/* Dividing a list that does not fit into passes that do. */
#ifndef PMUUSER_LIB_EVENTS_PASSES_H
#define PMUUSER_LIB_EVENTS_PASSES_H

#include <errno.h>

#include "events/events.h"

static inline bool lacks_room(int ret)
{
	return ret == -ENOSPC || ret == -EBUSY;
}

/*
 * Add to *@chosen as many of the @pending events as fit, in the list's order, and
 * never part of a group. Only a trial can tell: it depends on the events, the
 * thread's other sets and perf. @try returns what opening those events does.
 */
int pmuuser__choose_pass(const struct pmuuser__events *events, uint32_t pending,
			 int (*try)(const void *arg, uint32_t chosen), const void *arg,
			 uint32_t *chosen);

#endif /* PMUUSER_LIB_EVENTS_PASSES_H */

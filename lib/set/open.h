/* SPDX-License-Identifier: MIT */
/* Opening a set from events that have been parsed. */
#ifndef PMUUSER_LIB_SET_OPEN_H
#define PMUUSER_LIB_SET_OPEN_H

#include "events/events.h"

/*
 * pmuuser_open() of the @events whose bits are set in @chosen. But several that
 * do not fit in the module's counters are -ENOSPC even if stock perf has room.
 */
int pmuuser__open(struct pmuuser **set, const struct pmuuser__events *events, uint32_t chosen,
		  unsigned int flags);

#endif /* PMUUSER_LIB_SET_OPEN_H */

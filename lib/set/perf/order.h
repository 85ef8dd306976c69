/* SPDX-License-Identifier: MIT */
/* Asking a stock driver what it accepts, with groups that never run. */
#ifndef PMUUSER_LIB_SET_PERF_ORDER_H
#define PMUUSER_LIB_SET_PERF_ORDER_H

#include "set/set.h"

/*
 * Check that @set's hardware events fit on core type @type, and give them in
 * an order in which its driver will place them all. Returns how many there are.
 */
int pmuuser__perf_order(struct set *set, unsigned int type, uint8_t *order);
/*
 * Whether the driver of @type, a PMUv3, believes in @nr general counters: 1, 0,
 * or a failure to open events like @event, a hardware one, there.
 */
int pmuuser__perf_has_counters(const struct set *set, const struct pmuuser__event *event,
			       unsigned int type, int nr);

#endif /* PMUUSER_LIB_SET_PERF_ORDER_H */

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
 * Linux asks one of a PMU's cores how many counters it has, and oopses if it then uses one
 * that another lacks. EL0 cannot ask. Returns 1 if @type shares its PMU and that number is
 * unusually high, 0 if not, or a failure to open events like @event, a hardware one.
 */
int pmuuser__perf_overcounts(const struct set *set, const struct pmuuser__event *event,
			     unsigned int type);
/* Refuse @set if on such a PMU it needs more counters than any core is sure to have. */
int pmuuser__perf_check_shared(const struct set *set, unsigned int type);

#endif /* PMUUSER_LIB_SET_PERF_ORDER_H */

/* SPDX-License-Identifier: MIT */
/* Finding an order of a set's events that a stock driver accepts. */
#ifndef PMUUSER_LIB_SET_PERF_ORDER_H
#define PMUUSER_LIB_SET_PERF_ORDER_H

#include "set/set.h"

/*
 * Check that @set's hardware events fit on core type @type, and give them in
 * an order in which its driver will place them all. Returns how many there are.
 */
int pmuuser__perf_order(struct set *set, unsigned int type, uint8_t *order);

#endif /* PMUUSER_LIB_SET_PERF_ORDER_H */

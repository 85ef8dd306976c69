/* SPDX-License-Identifier: MIT */
/* Talking to /dev/pmuuser. */
#ifndef PMUUSER_LIB_SET_MODULE_DEVICE_H
#define PMUUSER_LIB_SET_MODULE_DEVICE_H

#include <pmuuser_uapi.h>

#include "events/events.h"
#include "set/set.h"

/*
 * Open @events on the calling thread with PMUUSER_OPEN_* @flags, and return
 * the set's descriptor. *@absent says that a failure was for want of a usable
 * module, so that stock perf is worth trying. Where a direct read could trap,
 * PMUUSER_OPEN_DIRECT is heeded only with @need_direct.
 */
int pmuuser__device_open(const struct pmuuser__machine *machine,
			 const struct pmuuser__events *events, unsigned int flags, bool need_direct,
			 bool *absent);

/* After -ENOSPC: whether @events are too many by themselves, whatever else the thread holds. */
bool pmuuser__device_is_too_small(const struct pmuuser__events *events);

/* The perf type of the module's PMU, or a negative errno with a message. */
int pmuuser__perf_module_type(void);

/*
 * Call @open with the perf type of the module's PMU. Unless the caller has a @need of that,
 * call it with STOCK_PERF if there is no module, and after a failure that stock perf might not share.
 */
int pmuuser__prefer_module(int (*open)(void *arg, int module_type), void *arg, bool need);

/* Make the module @set's backend. @flags are pmuuser_open()'s. */
int pmuuser__module_open(struct set *set, unsigned int flags, bool *absent);

#endif /* PMUUSER_LIB_SET_MODULE_DEVICE_H */

/* SPDX-License-Identifier: MIT */
/* Opening one perf event, and saying why it would not open. */
#ifndef PMUUSER_LIB_TARGET_EVENT_H
#define PMUUSER_LIB_TARGET_EVENT_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "events/events.h"

/* A pinned, disabled leader for @event on core type @type, on that type's own PMU. */
struct perf_event_attr pmuuser__perf_attr(const struct pmuuser__event *event, unsigned int type);
/* Move @attr to the module's PMU, still for that core type alone. */
void pmuuser__perf_attr_to_module(struct perf_event_attr *attr, uint32_t module_type);
/* Returns a descriptor or a negative errno, and sets no message. */
int pmuuser__perf_event_open_on(struct perf_event_attr *attr, pid_t tid, int cpu, int leader);

static inline int pmuuser__perf_event_open(struct perf_event_attr *attr, pid_t tid, int leader)
{
	return pmuuser__perf_event_open_on(attr, tid, ANY_CPU, leader);
}

/* Set the message for that failure, and return the errno that the caller should. */
int pmuuser__perf_explain(int ret, const struct pmuuser__event *event, pid_t tid);

#endif /* PMUUSER_LIB_TARGET_EVENT_H */

/* SPDX-License-Identifier: MIT */
/* Reading stock perf events with no syscall. */
#ifndef PMUUSER_LIB_SET_PERF_DIRECT_H
#define PMUUSER_LIB_SET_PERF_DIRECT_H

#include <linux/perf_event.h>

#include "set/perf/state.h"

/* Whether the calling thread can have them. If so, pass each event through the next two. */
bool pmuuser__perf_direct_init(struct set *set);
void pmuuser__perf_direct_ask(struct perf_event_attr *attr);
void pmuuser__perf_direct_map(struct set *set, unsigned int event, int fd);
/* Point the readers at the events that were mapped on every core type. */
void pmuuser__perf_direct_bind(struct set *set);
void pmuuser__perf_direct_close(struct set *set);

#endif /* PMUUSER_LIB_SET_PERF_DIRECT_H */

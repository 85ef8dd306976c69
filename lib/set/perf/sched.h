/* SPDX-License-Identifier: MIT */
/* Switches and migrations for a set of perf events. */
#ifndef PMUUSER_LIB_SET_PERF_SCHED_H
#define PMUUSER_LIB_SET_PERF_SCHED_H

#include "set/perf/state.h"

void pmuuser__perf_sched_open(struct set *set, pid_t tid);
void pmuuser__perf_sched_close(struct set *set);
int pmuuser__perf_sched_read(const struct set *set, struct pmuuser_sched *sched);

#endif /* PMUUSER_LIB_SET_PERF_SCHED_H */

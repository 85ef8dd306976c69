/* SPDX-License-Identifier: MIT */
/* Attaching with events that have been parsed. */
#ifndef PMUUSER_LIB_SET_ATTACH_H
#define PMUUSER_LIB_SET_ATTACH_H

#include <sys/types.h>

#include "events/events.h"

/* A flag: with @inherit, leave out the other threads that the target's process has already. */
#define ATTACH_ONE_THREAD (1U << 31)
/* Another: leave the target its counters, if it wants them. See pmuuser__gave_way(). */
#define ATTACH_GIVE_WAY (1U << 30)

/* Whether a read of @set has found that its hardware events missed some of their time. */
bool pmuuser__gave_way(const struct pmuuser *set);

/* pmuuser_attach(), or pmuuser_attach_process() if @inherit, of @events. */
int pmuuser__attach(struct pmuuser **set, const struct pmuuser__events *events, pid_t target,
		    unsigned int flags, bool inherit);

/* pmuuser_attach_cpus() of @events. */
int pmuuser__attach_cpus(struct pmuuser **set, const struct pmuuser__events *events,
			 const cpu_set_t *cpus, const char *cgroup, unsigned int flags);

#endif /* PMUUSER_LIB_SET_ATTACH_H */

/* SPDX-License-Identifier: MIT */
/* pmuuser stat: a report for each uncore PMU, channel, NUMA node or socket. */
#ifndef PMUUSER_TOOLS_STAT_PLACES_H
#define PMUUSER_TOOLS_STAT_PLACES_H

#include "stat/job.h"

/* Complain if the job's events or options do not suit its places. */
int places_check(const struct stat_job *job);

/* Make a target of each place. Fails as stat_attach() does. */
int places_attach(struct counters *counters, const struct stat_job *job);

/* Add @target's uncore events to @result. Returns 0 or a negative errno. */
int places_add(const struct counters *counters, const struct target *target,
	       struct stat_result *result);

#endif /* PMUUSER_TOOLS_STAT_PLACES_H */

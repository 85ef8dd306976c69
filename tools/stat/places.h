/* SPDX-License-Identifier: MIT */
/* pmuuser stat: a report for each uncore PMU, channel, NUMA node or socket. */
#ifndef PMUUSER_TOOLS_STAT_PLACES_H
#define PMUUSER_TOOLS_STAT_PLACES_H

#include "stat/job.h"

/*
 * The uncore events among @chosen, and with those duration_time. A bandwidth needs the time
 * for which they were counted, and we may come late to read them.
 */
uint32_t of_devices(const struct stat_job *job, uint32_t chosen);

/* Complain if the job's events or options do not suit its places. */
int places_check(const struct stat_job *job);

/* Make a target of each place. Fails as stat_attach() does. */
int places_attach(struct counters *counters, const struct stat_job *job);

/* Put what of_devices() names in @result, for @target. Returns 0 or a negative errno. */
int places_add(const struct counters *counters, const struct target *target,
	       struct stat_result *result);

#endif /* PMUUSER_TOOLS_STAT_PLACES_H */

/* SPDX-License-Identifier: MIT */
/* What regions, pinning and the harness share. */
#ifndef PMUUSER_LIB_MEASURE_H
#define PMUUSER_LIB_MEASURE_H

#include <sched.h>

#include <pmuuser.h>

/* Make a region that subtracts nothing. */
int pmuuser__region_new(struct pmuuser_region **region, const struct pmuuser *set);

/* Get and set the calling thread's affinity, with a message on failure. */
int pmuuser__get_affinity(cpu_set_t *cpus);
int pmuuser__set_affinity(const cpu_set_t *cpus);

/*
 * Sort @count > 0 samples, and fill in @result's figures from them and from
 * its overhead.
 */
void pmuuser__summarize(struct pmuuser_result *result, uint64_t *samples, size_t count);

static inline uint64_t less_overhead(uint64_t count, uint64_t overhead)
{
	return count > overhead ? count - overhead : 0;
}

#endif /* PMUUSER_LIB_MEASURE_H */

/* SPDX-License-Identifier: MIT */
/* Regions, as the harness uses them. */
#ifndef PMUUSER_LIB_MEASURE_REGION_H
#define PMUUSER_LIB_MEASURE_REGION_H

#include <pmuuser.h>

/* Make a region that subtracts nothing. */
int pmuuser__region_new(struct pmuuser_region **region, const struct pmuuser *set);

static inline uint64_t less_overhead(uint64_t count, uint64_t overhead)
{
	return count > overhead ? count - overhead : 0;
}

#endif /* PMUUSER_LIB_MEASURE_REGION_H */

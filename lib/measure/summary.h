/* SPDX-License-Identifier: MIT */
/* From samples to the figures of a result. */
#ifndef PMUUSER_LIB_MEASURE_SUMMARY_H
#define PMUUSER_LIB_MEASURE_SUMMARY_H

#include <pmuuser.h>

/*
 * Sort @count > 0 samples, and fill in @result's figures from them and from
 * its overhead.
 */
void pmuuser__summarize(struct pmuuser_result *result, uint64_t *samples, size_t count);

#endif /* PMUUSER_LIB_MEASURE_SUMMARY_H */

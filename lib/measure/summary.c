// SPDX-License-Identifier: MIT
/* From samples to the figures of a result. */
#include <stdlib.h>

#include "measure/harness.h"

static int by_value(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

void pmuuser__summarize(struct pmuuser_result *result, uint64_t *samples, size_t count)
{
	size_t quartile = (count - 1) / 4;

	qsort(samples, count, sizeof(*samples), by_value);
	for (size_t i = 0; i < count; i++)
		samples[i] = less_overhead(samples[i], result->overhead);
	result->samples = count;
	result->min = samples[0];
	result->median = samples[(count - 1) / 2];
	result->max = samples[count - 1];
	result->spread = samples[count - 1 - quartile] - samples[quartile];
}

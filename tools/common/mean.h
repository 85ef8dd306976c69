/* SPDX-License-Identifier: MIT */
/* A running mean and its error, by Welford's method. Start with zeros. */
#ifndef PMUUSER_TOOLS_COMMON_MEAN_H
#define PMUUSER_TOOLS_COMMON_MEAN_H

#include <math.h>

struct mean {
	long double value;
	long double squares; /* the sum of the squared differences from it */
	unsigned long count;
};

static inline void mean_add(struct mean *mean, long double sample)
{
	long double step = sample - mean->value;

	mean->value += step / ++mean->count;
	mean->squares += step * (sample - mean->value);
}

/* The standard error, or NAN from fewer than two samples. */
static inline double mean_error(const struct mean *mean)
{
	return mean->count < 2 ? NAN :
				 sqrt((double)(mean->squares / (mean->count - 1) / mean->count));
}

#endif /* PMUUSER_TOOLS_COMMON_MEAN_H */

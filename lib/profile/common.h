/* SPDX-License-Identifier: MIT */
/* What the files of the profiler share. */
#ifndef PMUUSER_LIB_PROFILE_COMMON_H
#define PMUUSER_LIB_PROFILE_COMMON_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#include <pmuuser/profile.h>

#include "base/text.h"
#include "base/util.h"

static inline uint64_t nanoseconds(struct timespec time)
{
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static inline uint64_t clock_now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return nanoseconds(time);
}

#endif /* PMUUSER_LIB_PROFILE_COMMON_H */

/* SPDX-License-Identifier: GPL-2.0-only */
/* What the suites add to the kselftest harness. A plan must expect each skip. */
#ifndef SELFTESTS_EXPECT_H
#define SELFTESTS_EXPECT_H

#include <kselftest_harness.h>

#include "support.h"

#define NEED(condition, reason)               \
	do {                                  \
		if (!(condition))             \
			SKIP(return, reason); \
	} while (0)

#define NEED_MODULE() NEED(module_loaded(), "needs the module")
#define NEED_LAB() NEED(in_lab(), "changes the system, so runs in the lab only")
#define NEED_EXACT() NEED(counts_are_exact(), "counts do not repeat on this machine")
#define NEED_USER_ACCESS()                                       \
	NEED(!access("/proc/sys/kernel/perf_user_access", F_OK), \
	     "this PMU's driver has no direct reads")

/* Real cores count an extra instruction at some exceptions, so allow them 1 %. */
static inline bool agrees(uint64_t count, uint64_t expected)
{
	uint64_t slack = counts_are_exact() ? 0 : expected / 100 + 1000;

	return count - expected + slack <= 2 * slack;
}

#define EXPECT_COUNT(count, expected)                                            \
	do {                                                                     \
		uint64_t got_ = (count), wanted_ = (expected);                   \
		EXPECT_TRUE(agrees(got_, wanted_))                               \
		TH_LOG("%s is %llu, not %llu", #count, (unsigned long long)got_, \
		       (unsigned long long)wanted_);                             \
	} while (0)

#endif /* SELFTESTS_EXPECT_H */

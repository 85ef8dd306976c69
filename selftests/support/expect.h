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
/* The test may change the module's parameters and kernel.perf_user_access, and fill the PMU. */
#define NEED_OWN_MODULE() NEED(module_is_ours(), "needs root, and the module to itself")
#define NEED_SOUND_PMU() NEED(on_model() || !in_lab(), "stock QEMU does not count properly")
#define NEED_EXACT() NEED(counts_are_exact(), "counts do not repeat on this machine")
#define NEED_USER_ACCESS()                                       \
	NEED(!access("/proc/sys/kernel/perf_user_access", F_OK), \
	     "this PMU's driver has no direct reads")

#define EXPECT_COUNT(count, expected) EXPECT_BY(agrees, count, expected)
#define EXPECT_CLOSELY(count, expected) EXPECT_BY(agrees_closely, count, expected)

#define EXPECT_BY(rule, count, expected)                                         \
	do {                                                                     \
		uint64_t got_ = (count), wanted_ = (expected);                   \
		EXPECT_TRUE(rule(got_, wanted_))                                 \
		TH_LOG("%s is %llu, not %llu", #count, (unsigned long long)got_, \
		       (unsigned long long)wanted_);                             \
	} while (0)

#endif /* SELFTESTS_EXPECT_H */

/* SPDX-License-Identifier: GPL-2.0-only */
/* Counting known work, for the suites in this directory. */
#ifndef SELFTESTS_COUNTING_H
#define SELFTESTS_COUNTING_H

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include <kselftest_harness.h>
#include <pmuuser.h>

#include "support.h"

#define OPEN(set, events, flags) \
	ASSERT_EQ(pmuuser_open(set, events, flags), 0) TH_LOG("%s", pmuuser_error())

#define NEED(condition, reason)               \
	do {                                  \
		if (!(condition))             \
			SKIP(return, reason); \
	} while (0)

#define NEED_MODULE() NEED(module_loaded(), "needs the module")
#define NEED_LAB() NEED(in_lab(), "changes the system, so runs in the lab only")
#define NEED_DIRECT() \
	NEED(module_loaded() && (!on_apple() || !geteuid()), "needs direct reads from the module")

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

/* What event 0 gains over spin(@rounds), the reads' own cost included. */
static __attribute__((__noinline__, __noclone__, __unused__)) uint64_t
count_spin(const struct pmuuser *set, uint64_t rounds)
{
	uint64_t before = pmuuser_read(set, 0);

	spin(rounds);
	return pmuuser_read(set, 0) - before;
}

/* The instructions of spin(@rounds) alone. Event 0 must count instructions. */
static inline uint64_t spin_instructions(const struct pmuuser *set, uint64_t rounds)
{
	uint64_t overhead = count_spin(set, 1) - 2;

	return count_spin(set, rounds) - overhead;
}

/* The same as count_spin(), for a perf event. */
static __attribute__((__noinline__, __noclone__, __unused__)) uint64_t perf_spin(int fd,
										 uint64_t rounds)
{
	uint64_t before = perf_count(fd);

	spin(rounds);
	return perf_count(fd) - before;
}

#endif /* SELFTESTS_COUNTING_H */

/* SPDX-License-Identifier: GPL-2.0-only */
/* Counting known work, for the suites in this directory. */
#ifndef SELFTESTS_COUNTING_H
#define SELFTESTS_COUNTING_H

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include <pmuuser.h>

#include "expect.h"

#define OPEN(set, events, flags) \
	ASSERT_EQ(pmuuser_open(set, events, flags), 0) TH_LOG("%s", pmuuser_error())

#define NEED_DIRECT() \
	NEED(module_loaded() && (!on_apple() || !geteuid()), "needs direct reads from the module")

/* Stock perf cannot read two core types at one instant: see docs/fallback.md. */
static inline void pin_if_fallback(const struct pmuuser *set)
{
	if (pmuuser_path(set) == PMUUSER_PATH_PERF)
		pin(0, sched_getcpu());
}

/* What event 0 gains over spin(@rounds), the reads' own cost included. */
static __attribute__((__noinline__, __noclone__, __unused__)) uint64_t
count_spin(const struct pmuuser *set, uint64_t rounds)
{
	uint64_t before;

	pin_if_fallback(set);
	before = pmuuser_read(set, 0);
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

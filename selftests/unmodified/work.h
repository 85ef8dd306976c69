/* SPDX-License-Identifier: GPL-2.0-only */
/* What each program here measures. None of them knows of pmuuser. */
#ifndef UNMODIFIED_WORK_H
#define UNMODIFIED_WORK_H

#include <sched.h>
#include <stdlib.h>

#define STOPS 8

/*
 * A million instructions at each stop, or twenty with $LONG: all on CPU $ON, or on
 * CPUs 0 and 2 by turns.
 */
static inline void work(void)
{
	const char *on = getenv("ON"), *longer = getenv("LONG");

	for (int stop = 0; stop < STOPS; stop++) {
		unsigned long rounds = longer ? 80000 : 4000;
		cpu_set_t cpus;

		CPU_ZERO(&cpus);
		CPU_SET(on ? on[0] - '0' : stop % 2 * 2, &cpus);
		if (sched_setaffinity(0, sizeof(cpus), &cpus))
			abort();
		__asm__ __volatile__("1: .rept 248\n nop\n .endr\n subs %0, %0, #1\n b.ne 1b"
				     : "+r"(rounds)
				     :
				     : "cc");
	}
}

#endif /* UNMODIFIED_WORK_H */

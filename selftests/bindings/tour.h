/* SPDX-License-Identifier: GPL-2.0-only */
/* Known work for the tests in C++ and Python. */
#ifndef SELFTESTS_TOUR_H
#define SELFTESTS_TOUR_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <sched.h>
#include <stdlib.h>

/* 2 * @rounds instructions and a constant more, at each of 8 stops on CPUs 0 and 2 by turns. */
__attribute__((__noipa__)) void tour(unsigned long rounds)
{
	for (int stop = 0; stop < 8; stop++) {
		unsigned long left = rounds;
		cpu_set_t cpus;

		CPU_ZERO(&cpus);
		CPU_SET(stop % 2 * 2, &cpus);
		if (sched_setaffinity(0, sizeof(cpus), &cpus))
			abort();
#ifdef __aarch64__
		__asm__ __volatile__("1: subs %0, %0, #1\n b.ne 1b" : "+r"(left) : : "cc");
#endif
		(void)left;
	}
}

/* The lab's count of what all the CPUs have executed. */
__attribute__((__noipa__)) unsigned long meter(void)
{
	unsigned long count = 0;

#ifdef __aarch64__
	__asm__ __volatile__("mrs %0, s3_3_c9_c15_5" : "=r"(count));
#endif
	return count;
}

/* Spin under @levels more frames. */
__attribute__((__noipa__)) void descend(int levels, unsigned long rounds)
{
	if (levels)
		descend(levels - 1, rounds);
	else
		while (rounds--)
			__asm__ __volatile__("");
	__asm__ __volatile__("");
}

static inline __attribute__((__always_inline__)) void count_down(unsigned long rounds)
{
	while (rounds--)
		__asm__ __volatile__("");
}

/* Spin in a function that is inlined. */
__attribute__((__noipa__)) void spin_inline(unsigned long rounds)
{
	count_down(rounds);
}

#endif /* SELFTESTS_TOUR_H */

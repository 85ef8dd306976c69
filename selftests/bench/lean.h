/* SPDX-License-Identifier: GPL-2.0-only */
/* The shortest correct direct read of a stock perf event. */
#ifndef BENCH_LEAN_H
#define BENCH_LEAN_H

#include <linux/perf_event.h>
#include <stdint.h>

#define USER_ACCESS "/proc/sys/kernel/perf_user_access"
#define CONFIG1_RDPMC 2
#define CYCLE_COUNTER_INDEX 32

/* The protocol of <linux/perf_event.h>, with no times, scaling or fallback. */
static inline __attribute__((__always_inline__)) uint64_t
lean_read(const volatile struct perf_event_mmap_page *page)
{
	uint64_t count, value;
	uint32_t seq, index;

	do {
		seq = page->lock;
		index = page->index;
		count = page->offset;
		if (__builtin_expect(index && page->cap_user_rdpmc, 1)) {
			unsigned int unused = 64 - page->pmc_width;

			if (index == CYCLE_COUNTER_INDEX)
				__asm__ __volatile__("mrs %0, pmccntr_el0" : "=r"(value));
			else
				__asm__ __volatile__("msr pmselr_el0, %x1\n isb\n"
						     "mrs %0, pmxevcntr_el0"
						     : "=r"(value)
						     : "r"((uint64_t)(index - 1)));
			count += (int64_t)(value << unused) >> unused;
		}
	} while (__builtin_expect(page->lock != seq, 0));
	return count;
}

#endif /* BENCH_LEAN_H */

// SPDX-License-Identifier: GPL-2.0-only
/* pmuuser's reads. */
#include <err.h>
#include <pthread.h>

#include "bench.h"

/* The same as stock_event(). */
#define GROUP "cycles,instructions,cycles:k,cycles:uk"

static uint64_t counts[GROUP_SIZE];

DEFINE_LOOP(raw_cycles, pmuuser_raw_cycles(arg))
DEFINE_LOOP(raw_other, pmuuser_raw(arg, 1))
DEFINE_LOOP(read_cycles, pmuuser_read(arg, 0))
DEFINE_LOOP(read_other, pmuuser_read(arg, 1))
DEFINE_LOOP(read_all, pmuuser_read_all(arg, counts))

static struct cost dearer(struct cost a, struct cost b)
{
	return a.instructions > b.instructions ? a : b;
}

void measure_our_reads(void)
{
	struct pmuuser *set;

	figures[RAW_CYCLES_FIXED] = on_apple() ? measure_raw_cycles_apple() :
						 measure_raw_cycles_pmuv3();

	set = open_set(GROUP, PMUUSER_RAW_CYCLES);
	figures[RAW_CYCLES_ANY] = meter_measure(raw_cycles, set, READ_ROUNDS);
	figures[RAW_OTHER] = meter_measure(raw_other, set, READ_ROUNDS);
	figures[READ_WIDE] = meter_measure(read_cycles, set, READ_ROUNDS);
	figures[READ_OURS] =
		dearer(figures[READ_WIDE], meter_measure(read_other, set, READ_ROUNDS));
	figures[GROUP_OURS] = meter_measure(read_all, set, READ_ROUNDS);
	for (int i = 0; i < GROUP_SIZE; i++)
		if (!counts[i])
			errx(1, "pmuuser did not count '%s'", pmuuser_name(set, i));
	pmuuser_close(set);
}

static inline uint64_t bare_read(void)
{
	uint64_t value;

	__asm__ __volatile__("mrs %0, pmevcntr0_el0" : "=r"(value));
	return value;
}

static inline int bare_write(void)
{
	__asm__ __volatile__("msr pmevcntr0_el0, xzr");
	return 0;
}

DEFINE_LOOP(run_read, bare_read())
DEFINE_LOOP(run_write, bare_write())

static void *under_run(void *unused)
{
	open_pair(PAIR_RUN);
	figures[RUN_READ] = meter_measure(run_read, NULL, READ_ROUNDS);
	figures[RUN_WRITE] = meter_measure(run_write, NULL, READ_ROUNDS);
	return NULL;
}

void measure_run(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, under_run, NULL))
		errx(1, "cannot start a thread");
	pthread_join(thread, NULL);
}

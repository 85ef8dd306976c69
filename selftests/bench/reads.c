// SPDX-License-Identifier: GPL-2.0-only
/* pmuuser's reads. */
#include <err.h>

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
	figures[READ_OURS] = dearer(meter_measure(read_cycles, set, READ_ROUNDS),
				    meter_measure(read_other, set, READ_ROUNDS));
	figures[GROUP_OURS] = meter_measure(read_all, set, READ_ROUNDS);
	for (int i = 0; i < GROUP_SIZE; i++)
		if (!counts[i])
			errx(1, "pmuuser did not count '%s'", pmuuser_name(set, i));
	pmuuser_close(set);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * The switch of a thread that does not count
 *
 * This is half a round trip between two processes on one CPU, system calls included. They sleep on
 * pipes under `SCHED_BATCH`, or yield under `SCHED_FIFO`. "Nothing open" is with no module.
 *
 * boot: quick biglittle 6.12
 */
#include "bench.h"

#define HOLDERS 4

struct switches {
	struct cost wake;
	struct cost yield;
};

static struct switches alone, perf, ours;

static struct switches beside(enum pair_kind kind)
{
	struct switches costs;

	settle();
	/* Even with nothing to hold: libc and the kernel do more for a threaded process. */
	start_holders(HOLDERS, kind);
	costs.wake = one_switch(false);
	costs.yield = one_switch(true);
	stop_holders();
	return costs;
}

static void measure_peers(void)
{
	alone = beside(PAIR_NONE);
	perf = beside(PAIR_PERF);
}

static void measure_ours(void)
{
	ours = beside(PAIR_OURS);
}

static const struct row rows[] = {
	{ "Switch with no set, by a pipe", "nothing open", &alone.wake },
	{ NULL, "others hold perf events", &perf.wake, &alone.wake },
	{ NULL, "others hold pmuuser sets", &ours.wake, &alone.wake, 1.02 },
	{ "Switch with no set, by a yield", "nothing open", &alone.yield },
	{ NULL, "others hold perf events", &perf.yield, &alone.yield },
	{ NULL, "others hold pmuuser sets", &ours.yield, &alone.yield, 1.02 },
	{},
};

const struct group bench_group = { rows, measure_peers, measure_ours };

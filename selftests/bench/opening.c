// SPDX-License-Identifier: GPL-2.0-only
/* Opening and closing a set while other threads hold theirs. */
#include <err.h>
#include <sys/resource.h>

#include "bench.h"

#define MANY 1000
#define ROUNDS 8

static int open_and_close(void)
{
	struct pair pair = open_pair(PAIR_OURS);

	close_pair(&pair);
	return 0;
}

DEFINE_LOOP(open_loop, open_and_close())

static struct cost beside(unsigned int threads)
{
	struct cost cost;

	start_holders(threads, PAIR_OURS);
	cost = meter_measure(open_loop, NULL, ROUNDS);
	stop_holders();
	return cost;
}

void measure_opening(void)
{
	struct rlimit files = { .rlim_cur = 2 * MANY, .rlim_max = 2 * MANY };

	if (setrlimit(RLIMIT_NOFILE, &files))
		err(1, "cannot allow %d open files", 2 * MANY);
	figures[OPEN_FEW] = beside(1);
	figures[OPEN_MANY] = beside(MANY);
}

// SPDX-License-Identifier: GPL-2.0-only
/* Opening and closing a set while other threads hold theirs. */
#include <err.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bench.h"

#define MANY 1000
#define ROUNDS 4
#define PLACES 4

static int open_and_close(void)
{
	struct pair pair = open_pair(PAIR_OURS);

	close_pair(&pair);
	return 0;
}

DEFINE_LOOP(open_loop, open_and_close())

/* The cost of a mapping depends on its address, so try several by taking up each in turn. */
static struct cost beside(unsigned int threads)
{
	size_t size = 2 * getpagesize();
	struct cost least = {};
	void *taken[PLACES];

	start_holders(threads, PAIR_OURS);
	for (int i = 0; i < PLACES; i++) {
		struct cost cost = meter_measure(open_loop, NULL, ROUNDS);

		if (!least.measured || cost.instructions < least.instructions)
			least = cost;
		taken[i] = mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	}
	for (int i = 0; i < PLACES; i++)
		munmap(taken[i], size);
	stop_holders();
	return least;
}

void measure_opening(void)
{
	struct rlimit files = { .rlim_cur = 2 * MANY, .rlim_max = 2 * MANY };

	if (setrlimit(RLIMIT_NOFILE, &files))
		err(1, "cannot allow %d open files", 2 * MANY);
	figures[OPEN_FEW] = beside(1);
	figures[OPEN_MANY] = beside(MANY);
}

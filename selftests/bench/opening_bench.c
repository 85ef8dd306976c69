// SPDX-License-Identifier: GPL-2.0-only
/*
 * Opening and closing
 *
 * `pmuuser_open()` and `pmuuser_close()` of two events, while that many sleeping threads hold the
 * same. It is the cheapest of 90, at ten layouts of the address space, and so leaves out the slow
 * paths of the kernel's allocators, which add a few hundred on average. The library keeps one closed
 * set's memory for the next open. perf's row opens a group of two, maps each, and undoes that.
 *
 * boot: quick biglittle 6.12
 */
#include <err.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bench.h"

#define MANY 1000
#define PLACES 10

static struct cost few, many, perf;

static int open_and_close(void)
{
	struct pair pair = open_pair(PAIR_OURS);

	close_pair(&pair);
	return 0;
}

/* What it takes to read two stock events directly. */
static int open_map_and_close(void)
{
	struct pair pair = open_pair(PAIR_PERF);
	void *pages[2];

	for (int i = 0; i < 2; i++) {
		pages[i] = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, pair.fds[i], 0);
		if (pages[i] == MAP_FAILED)
			err(1, "cannot map a stock perf event");
	}
	for (int i = 0; i < 2; i++)
		munmap(pages[i], getpagesize());
	close_pair(&pair);
	return 0;
}

DEFINE_LOOP(open_loop, open_and_close())
DEFINE_LOOP(perf_loop, open_map_and_close())

/* The cost of a mapping depends on its address, so try several by taking up each in turn. */
static struct cost beside(unsigned int threads, enum pair_kind kind)
{
	struct cost least = {};
	size_t size = 2 * getpagesize();
	void *taken[PLACES];

	start_holders(threads, kind);
	for (int i = 0; i < PLACES; i++) {
		struct cost cost = meter_least(kind == PAIR_OURS ? open_loop : perf_loop, NULL);

		if (!i || cost.instructions < least.instructions)
			least = cost;
		taken[i] = mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	}
	for (int i = 0; i < PLACES; i++)
		munmap(taken[i], size);
	stop_holders();
	return least;
}

static void measure_peers(void)
{
	perf = beside(1, PAIR_PERF);
}

static void measure_ours(void)
{
	struct rlimit files = { .rlim_cur = 2 * MANY, .rlim_max = 2 * MANY };

	if (setrlimit(RLIMIT_NOFILE, &files))
		err(1, "cannot allow %d open files", 2 * MANY);
	few = beside(1, PAIR_OURS);
	many = beside(MANY, PAIR_OURS);
}

static const struct row rows[] = {
	{ "Open and close", "perf, with its two mappings", &perf },
	/* Most of both is the kernel's, so a ratio outlasts its updates. */
	{ NULL, "pmuuser, beside 1 thread", &few, &perf, 0.93 },
	/* The kernel's tree of mappings is a level or two deeper. */
	{ NULL, "pmuuser, beside 1,000", &many, &few, 1.05 },
	{},
};

const struct group bench_group = { rows, measure_peers, measure_ours };

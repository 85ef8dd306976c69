// SPDX-License-Identifier: GPL-2.0-only
/*
 * Zones
 *
 * Each figure is for a begin and an end, in a loop over three zones inside a fourth. The two
 * events are `cycles` and `instructions`. PAPI's pair is `PAPI_hl_region_begin()` and
 * `PAPI_hl_region_end()` with the same two. The other languages are in the bindings' table.
 *
 * boot: quick biglittle 6.12
 */
#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <papi.h>

#include "bench.h"
#include "reads.h"

#define ROUNDS 20

enum { OFF, PAIR, BLOCK, OTHER_PAIR, NO_CYCLES, TEXT, FOUR, FALLBACK, PAPI, NR_COSTS };

static struct cost costs[NR_COSTS];
static char text[3][8] = { "parse", "lookup", "send" };

static inline __attribute__((__always_inline__)) int pairs(void)
{
	pmuuser_zone_begin("parse");
	pmuuser_zone_end();
	pmuuser_zone_begin("lookup");
	pmuuser_zone_end();
	pmuuser_zone_begin("send");
	pmuuser_zone_end();
	return 0;
}

static inline __attribute__((__always_inline__)) int blocks(void)
{
	{
		PMUUSER_ZONE("parse");
	}
	{
		PMUUSER_ZONE("lookup");
	}
	{
		PMUUSER_ZONE("send");
	}
	return 0;
}

static inline __attribute__((__always_inline__)) int texts(void)
{
#pragma GCC unroll 3
	for (int i = 0; i < 3; i++) {
		pmuuser_zone_begin(text[i]);
		pmuuser_zone_end();
	}
	return 0;
}

static int regions(void)
{
	for (int i = 0; i < 3; i++) {
		int ret = PAPI_hl_region_begin(text[i]) ?: PAPI_hl_region_end(text[i]);

		if (ret)
			errx(1, "PAPI: %s", PAPI_strerror(ret));
	}
	return 0;
}

DEFINE_LOOP(pair_loop, pairs())
DEFINE_LOOP(block_loop, blocks())
DEFINE_LOOP(text_loop, texts())
DEFINE_LOOP(papi_loop, regions())

static void check_counted(void)
{
	struct pmuuser_zone_report *report;

	if (pmuuser_zones_snapshot(&report, NULL, NULL, 0) < 0)
		errx(1, "%s", pmuuser_error());
	if (report->nr_notes || report->nr_zones != 4 || report->zones[3]->all->calls < ROUNDS)
		errx(1, "the zones were not counted");
}

/* Zones cannot be turned off again, so each figure takes a process. */
static void measure(int which, const char *events, loop_fn *loop)
{
	struct cost *cost = mmap(NULL, sizeof(*cost), PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child = fork();

	if (!child) {
		if (which == PAPI && !start_papi())
			_exit(0);
		if (events && pmuuser_zones_start(events, NULL, PMUUSER_ZONES_QUIET) < 0)
			errx(1, "%s", pmuuser_error());
		pmuuser_zone_begin("burst");
		loop(NULL, 1);
		*cost = cost_times(meter_measure(loop, NULL, ROUNDS), 1.0 / 3);
		pmuuser_zone_end();
		if (events)
			check_counted();
		_exit(0);
	}
	if (reap(child))
		exit(1);
	costs[which] = *cost;
	munmap(cost, sizeof(*cost));
}

static void measure_peers(void)
{
	measure(FALLBACK, "cycles,instructions", pair_loop);
	setenv("PAPI_EVENTS", "CPU_CYCLES,INST_RETIRED", 1);
	setenv("PAPI_OUTPUT_DIRECTORY", "/tmp", 1);
	measure(PAPI, NULL, papi_loop);
}

static void measure_ours(void)
{
	measure(OFF, NULL, pair_loop);
	measure(PAIR, "cycles,instructions", pair_loop);
	measure(BLOCK, "cycles,instructions", block_loop);
	measure(OTHER_PAIR, "instructions,cycles:k", pair_loop);
	measure(NO_CYCLES, "instructions,instructions:k", pair_loop);
	measure(TEXT, "cycles,instructions", text_loop);
	measure(FOUR, "cycles,instructions,cycles:k,cycles:uk", pair_loop);
}

static const struct row rows[] = {
	{ "A zone of two events", "pmuuser_zone_begin and _end", &costs[PAIR], .most = 80 },
	{ NULL, "PMUUSER_ZONE", &costs[BLOCK], .most = 80 },
	{ NULL, "with a name that is no literal", &costs[TEXT], &costs[PAIR] },
	{ NULL, "without the module", &costs[FALLBACK], &costs[PAIR] },
	{ NULL, "PAPI's high-level pair", &costs[PAPI], &costs[PAIR] },
	{ "Of two, with cycles not first", "pmuuser_zone_begin and _end", &costs[OTHER_PAIR],
	  .most = 80 },
	{ "Of two, neither of them cycles", "pmuuser_zone_begin and _end", &costs[NO_CYCLES] },
	{ "Of four", "pmuuser_zone_begin and _end", &costs[FOUR] },
	{ "While zones are off", "pmuuser_zone_begin and _end", &costs[OFF], .most = 6 },
	{},
};

const struct group bench_group = { rows, measure_peers, measure_ours };

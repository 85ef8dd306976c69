// SPDX-License-Identifier: GPL-2.0-only
/* The work, for Google Benchmark to measure. */
#include <benchmark/benchmark.h>

#include "work.h"

static void tour(benchmark::State &state)
{
	while (state.KeepRunning())
		work();
}

BENCHMARK(tour)->Iterations(1);
BENCHMARK_MAIN();

// SPDX-License-Identifier: GPL-2.0-only
/* Benchmarks of 100 instructions, to be linked with the manual's example. */
#include <benchmark/benchmark.h>

#include <pmuuser.hpp>

#define NOPS(count) __asm__ __volatile__(".rept " #count "; nop; .endr")

static void plain(benchmark::State &state)
{
	pmu::BenchmarkCounters counters(state, "instructions");

	NOPS(1000);
	for (auto _ : counters)
		NOPS(100);
	NOPS(1000);
}

static void paused(benchmark::State &state)
{
	pmu::BenchmarkCounters counters(state, "instructions");

	for (auto _ : counters) {
		counters.pause();
		NOPS(1000);
		counters.resume();
		NOPS(100);
	}
}

static void state_paused(benchmark::State &state)
{
	pmu::BenchmarkCounters counters(state, "instructions");

	for (auto _ : state) {
		state.PauseTiming();
		NOPS(1000);
		state.ResumeTiming();
		NOPS(100);
	}
}

BENCHMARK(plain)->Iterations(1);
BENCHMARK(plain)->Name("many")->Iterations(10000);
BENCHMARK(paused)->Iterations(10);
BENCHMARK(state_paused)->Iterations(10);

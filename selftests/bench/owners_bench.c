// SPDX-License-Identifier: GPL-2.0-only
/*
 * The switch of a thread that counts
 *
 * This is what two events add when their thread yields to another process and gets the CPU back.
 * Two owners by turns count different things, so that every switch sets the counters up. Perf stops
 * the PMU as it switches events, so on hardware these rows have a time alone.
 *
 * Under `pmuuser run` a read is a bare `mrs` of a counter, and a write is an `msr`, which traps.
 *
 * boot: quick biglittle 6.12
 * boot: vm 6.12
 */
#include <err.h>
#include <pthread.h>

#include "bench.h"

#define HOLDERS 4

struct switches {
	struct cost owner;
	struct cost turns;
};

static struct switches perf, ours;
static struct cost perf_loaded, carried, run, read_under_run, write_under_run;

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
	read_under_run = meter_measure(run_read, NULL, READ_ROUNDS);
	write_under_run = meter_measure(run_write, NULL, READ_ROUNDS);
	return NULL;
}

static void measure_run(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, under_run, NULL))
		errx(1, "cannot start a thread");
	pthread_join(thread, NULL);
}

static struct switches measure_switches(enum pair_kind kind)
{
	struct switches costs;

	settle();
	start_holders(HOLDERS, kind);
	costs.owner = added_for_owner(kind);
	costs.turns = added_for_two_owners(kind);
	stop_holders();
	return costs;
}

static void measure_peers(void)
{
	measure_bare_switch();
	perf = measure_switches(PAIR_PERF);
}

static void measure_ours(void)
{
	settle();
	perf_loaded = added_for_owner(PAIR_PERF);
	ours = measure_switches(PAIR_OURS);
	if (!on_apple()) {
		run = added_for_owner(PAIR_RUN);
		measure_run();
	}
	if (reload_module("notifiers=0"))
		carried = added_for_owner(PAIR_OURS);
}

static const struct row rows[] = {
	{ "Two events, switched out and in", "perf", &perf.owner },
	{ NULL, "perf, module loaded", &perf_loaded, &perf.owner, 1.03 },
	{ NULL, "pmuuser", &ours.owner, &perf.owner, 0.2, .in_vm = 0.29, .accesses = 6 },
	{ NULL, "pmuuser run", &run, &perf.owner, 0.4 },
	{ NULL, "pmuuser, notifiers=0", &carried, &perf.owner },
	{ "The same, two owners by turns", "perf", &perf.turns },
	{ NULL, "pmuuser", &ours.turns, &perf.turns },

	{ "Under pmuuser run", "read of a counter", &read_under_run, .most = 1 },
	{ NULL, "emulated write", &write_under_run },
	{},
};

const struct group bench_group = { rows, measure_peers, measure_ours };

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads
 *
 * pmuuser's reads have a constant index, and `pmuuser_read` is the dearer of the cycle counter and
 * a general one. The four events are `cycles`, `instructions`, `cycles:k` and `cycles:uk`.
 *
 * The lean loop is the shortest correct reader of perf's mapped page, inlined, with no times and no
 * fallback. It stands for DPDK's `rte_pmu_read()`. libperf is the newest kernel's, and calls
 * `perf_evsel__read()` on a mapped event. PAPI is Debian 12's 7.0, which makes a system call.
 * The peers count on one core type only, and are not charged for the events that the others need.
 *
 * Linux has no direct reads on Apple's cores, and PAPI does not know them. The only kernel for `m1`
 * has KASAN and lockdep, so the ratios to `read(2)` there measure that kernel.
 *
 * boot: quick biglittle 6.12
 * boot: vm 6.12
 * boot: quick server 6.12
 * boot: m1 debug
 */
#include <err.h>

#include "bench.h"
#include "reads.h"

/* The same as stock_event(). */
#define GROUP "cycles,instructions,cycles:k,cycles:uk"

static struct cost raw_fixed, raw_any, raw_general, wide;
static struct reads ours;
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

static void measure_ours(void)
{
	struct pmuuser *set;

	raw_fixed = on_apple() ? measure_raw_cycles_apple() : measure_raw_cycles_pmuv3();

	set = open_set(GROUP, PMUUSER_RAW_CYCLES);
	raw_any = meter_measure(raw_cycles, set, READ_ROUNDS);
	raw_general = meter_measure(raw_other, set, READ_ROUNDS);
	wide = meter_measure(read_cycles, set, READ_ROUNDS);
	ours.one = dearer(wide, meter_measure(read_other, set, READ_ROUNDS));
	ours.all = meter_measure(read_all, set, READ_ROUNDS);
	for (int i = 0; i < GROUP_SIZE; i++)
		if (!counts[i])
			errx(1, "pmuuser did not count '%s'", pmuuser_name(set, i));
	pmuuser_close(set);
}

static const struct row rows[] = {
	{ "Raw read of cycles", "pmuuser, built for one family", &raw_fixed, .most = 1 },
	{ NULL, "pmuuser, built for any", &raw_any, .most = 4 },
	{ "Raw read of another event", "pmuuser_raw", &raw_general, .most = 6 },

	{ "Safe read of one event", "pmuuser_read", &ours.one, .most = 13, .on_apple = 14 },
	{ NULL, "pmuuser_read, of 64-bit cycles", &wide, .most = 10, .on_apple = 14 },
	{ NULL, "lean loop", &peer_reads.lean.one, &ours.one },
	{ NULL, "libperf", &peer_reads.libperf.one, &ours.one },
	{ NULL, "read(2)", &peer_reads.syscall.one, &ours.one },
	{ NULL, "PAPI", &peer_reads.papi.one, &ours.one },

	{ "Safe read of four events", "pmuuser_read_all", &ours.all, .most = 34, .on_apple = 50 },
	{ NULL, "lean loop", &peer_reads.lean.all, &ours.all },
	{ NULL, "libperf", &peer_reads.libperf.all, &ours.all },
	{ NULL, "read(2)", &peer_reads.syscall.all, &ours.all },
	{ NULL, "PAPI", &peer_reads.papi.all, &ours.all },
	{},
};

const struct group bench_group = { rows, measure_peer_reads, measure_ours };

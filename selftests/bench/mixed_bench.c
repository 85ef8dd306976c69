// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hardware and software events together
 *
 * The three hardware events are `cycles`, `instructions` and `cycles:k`. With `task-clock`, the
 * peer reads a set of the three directly, and then calls `clock_gettime()`, which also counts the
 * time that the thread does not run. With `page-faults` too, the peer is a stock group of all five.
 *
 * A register holds the low bits of its count, so a reset has to write each one, where perf only
 * reads them. In a virtual machine KVM then makes a new event for each.
 *
 * boot: quick biglittle 6.12
 * boot: vm 6.12
 */
#include <err.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"

#define HARDWARE "cycles,instructions,cycles:k"
#define NR_HARDWARE 3
#define NR_EVENTS 5

static struct cost perf_read, perf_reset, with_vdso, with_clock, with_faults, reset, split;
static uint64_t counts[NR_EVENTS + 1], rows_of_split[NR_EVENTS][PMUUSER_MAX_CORE_TYPES];
static struct timespec now;
static int fds[NR_EVENTS];

DEFINE_LOOP(read_group, read(fds[0], counts, sizeof(counts)))
DEFINE_LOOP(reset_group, ioctl(fds[0], PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP))
DEFINE_LOOP(read_and_ask_time, pmuuser_read_all(arg, counts) | clock_gettime(CLOCK_MONOTONIC, &now))
DEFINE_LOOP(read_all, pmuuser_read_all(arg, counts))
DEFINE_LOOP(reset_all, pmuuser_reset(arg))
DEFINE_LOOP(read_split, pmuuser_read_split(arg, rows_of_split))

static void measure_peers(void)
{
	open_stock_group(fds, NR_HARDWARE, PERF_FORMAT_GROUP, 0);
	for (int i = NR_HARDWARE; i < NR_EVENTS; i++) {
		struct perf_event_attr attr = {
			.type = PERF_TYPE_SOFTWARE,
			.config = i == NR_HARDWARE ? PERF_COUNT_SW_TASK_CLOCK :
						     PERF_COUNT_SW_PAGE_FAULTS,
		};

		fds[i] = perf_open(&attr, 0, -1, fds[0]);
	}
	perf_read = meter_measure(read_group, NULL, READ_ROUNDS);
	if (counts[0] != NR_EVENTS)
		errx(1, "perf did not read the whole group");
	perf_reset = meter_measure(reset_group, NULL, READ_ROUNDS);
	close_all(fds, NR_EVENTS);
}

static struct cost cost_on(const char *events, loop_fn *loop)
{
	struct pmuuser *set = open_set(events, 0);
	struct cost cost = meter_measure(loop, set, READ_ROUNDS);

	if (pmuuser_read_all(set, counts) || !counts[0])
		errx(1, "pmuuser did not count '%s'", events);
	pmuuser_close(set);
	return cost;
}

static void measure_ours(void)
{
	with_vdso = cost_on(HARDWARE, read_and_ask_time);
	with_clock = cost_on(HARDWARE ",task-clock", read_all);
	with_faults = cost_on(HARDWARE ",task-clock,page-faults", read_all);
	split = cost_on(HARDWARE ",task-clock,page-faults", read_split);
	reset = cost_on(HARDWARE ",task-clock,page-faults", reset_all);
}

static const struct row rows[] = {
	{ "Read of three events and task-clock", "direct reads and the vDSO", &with_vdso },
	{ NULL, "pmuuser_read_all", &with_clock, .most = 100 },
	{ "The same with page-faults", "read(2)", &perf_read },
	{ NULL, "pmuuser_read_all", &with_faults, &perf_read, 0.6, .in_vm = 1 },
	{ NULL, "pmuuser_read_split", &split, &perf_read, 0.6, .in_vm = 1 },
	{ "Reset of those five", "perf", &perf_reset },
	{ NULL, "pmuuser_reset", &reset, &perf_reset, 1, .in_vm = 5 },
	{},
};

const struct group bench_group = { rows, measure_peers, measure_ours };

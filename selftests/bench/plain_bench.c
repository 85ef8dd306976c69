// SPDX-License-Identifier: GPL-2.0-only
/*
 * Programs that use stock perf alone
 *
 * Plain events are a group of `cycles` and `instructions`, and the rest `instructions` alone. The
 * group is pinned for its `read(2)`. Named events are `instructions`, shared out evenly among the
 * PMUs. "Stock" is with no module, on the cluster where plain events count. In the lab, perf does
 * not rotate them.
 *
 * boot: quick biglittle 6.12
 */
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"

#define SIZES 3

enum place { STOCK, HOME, AWAY, PLACES };

static const unsigned int sizes[SIZES] = { 2, 30, MOST_EVENTS };
static struct cost plain[SIZES][PLACES], named[SIZES][PLACES], reads[SIZES][PLACES];

static int open_or_exit(struct perf_event_attr attr, int group)
{
	int fd = perf_open(&attr, 0, -1, group);

	if (fd < 0)
		errx(1, "cannot open a stock perf event: %s", strerror(-fd));
	return fd;
}

/* A group of cycles and instructions, and then more instructions, each alone. */
static void open_plain_events(int *fds, unsigned int count, bool pinned)
{
	struct perf_event_attr attr = { .read_format = PERF_FORMAT_GROUP,
					.exclude_kernel = 1,
					.pinned = pinned };

	for (unsigned int i = 0; i < count; i++) {
		fds[i] = open_or_exit(attr, i == 1 ? fds[0] : -1);
		attr.config = PERF_COUNT_HW_INSTRUCTIONS;
		attr.pinned = 0;
	}
}

static unsigned int open_plain(int *fds, unsigned int count)
{
	open_plain_events(fds, count, false);
	return count;
}

/* Shared out among the PMUs, as by a program that adds them up itself. */
static unsigned int open_named(int *fds, unsigned int count)
{
	const struct cluster *list;
	int nr = clusters(&list);

	for (unsigned int i = 0; i < count; i++)
		fds[i] = open_or_exit(stock_instructions(&list[i % nr]), -1);
	return count;
}

static uint64_t reading[3];

DEFINE_LOOP(read_loop, read(*(int *)arg, reading, sizeof(reading)))

/* The group is pinned, so that each read finds it on its counters. */
static struct cost group_read(unsigned int count)
{
	int fds[MOST_EVENTS];
	struct cost cost;

	open_plain_events(fds, count, true);
	cost = meter_measure(read_loop, fds, READ_ROUNDS);
	if (read(fds[0], reading, sizeof(reading)) != sizeof(reading) || !reading[2])
		errx(1, "a group of plain events does not count");
	close_all(fds, count);
	return cost;
}

static void measure(enum place place)
{
	for (unsigned int i = 0; i < SIZES; i++) {
		plain[i][place] = added_for_events(open_plain, sizes[i]);
		named[i][place] = added_for_events(open_named, sizes[i]);
		reads[i][place] = group_read(sizes[i]);
	}
}

/* What a switch costs depends on which events have their turn, so let the first keep theirs. */
static void stop_rotation(void)
{
	const struct cluster *list;
	int count = clusters(&list);
	char path[160];

	for (int i = 0; i < count; i++) {
		snprintf(path, sizeof(path),
			 "/sys/bus/event_source/devices/%s/perf_event_mux_interval_ms",
			 list[i].name);
		if (write_file(path, "1000000"))
			errx(1, "cannot write %s", path);
	}
}

static void measure_peers(void)
{
	if (in_lab())
		stop_rotation();
	measure_bare_switch();
	measure(STOCK);
}

/* On a machine with one type of core, away is at home. */
static void measure_ours(void)
{
	const struct cluster *list;
	int count = clusters(&list), home = sched_getcpu();
	int away = list[meter_cluster() == list ? count - 1 : 0].first_cpu;

	measure(HOME);
	meter_close();
	meter_open(away);
	measure(AWAY);
	meter_close();
	meter_open(home);
}

/* clang-format off */
#define ROWS(work, costs, away, most)					\
	{ work, "stock", &(costs)[STOCK] },				\
	{ NULL, "module loaded", &(costs)[HOME], &(costs)[STOCK], most },	\
	{ NULL, away, &(costs)[AWAY], &(costs)[STOCK], most }
#define TABLE(before, after, costs, away, most)			\
	ROWS(before "2" after, (costs)[0], away, most),		\
	ROWS(before "30" after, (costs)[1], away, most),	\
	ROWS(before "200" after, (costs)[2], away, most)
/* clang-format on */

static const struct row rows[] = {
	TABLE("Switch with ", " plain events", plain, "the same, away from home", 1.15),
	TABLE("Group read among ", " plain", reads, "the same, away from home", 1.15),
	TABLE("Switch with ", " named events", named, "the same, on another cluster", 1.03),
	{},
};

const struct group bench_group = { rows, measure_peers, measure_ours };

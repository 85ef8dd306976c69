// SPDX-License-Identifier: GPL-2.0-only
/* What the module costs a program that uses stock perf alone. */
#include <err.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"

static const unsigned int sizes[PLAIN_SIZES] = { 2, 30, MOST_EVENTS };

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

void measure_plain(unsigned int place)
{
	for (unsigned int i = 0; i < PLAIN_SIZES; i++) {
		unsigned int figure = i * PLAIN_PLACES + place;

		figures[PLAIN_SWITCH + figure] = added_for_events(open_plain, sizes[i]);
		figures[NAMED_SWITCH + figure] = added_for_events(open_named, sizes[i]);
		figures[PLAIN_READ + figure] = group_read(sizes[i]);
	}
}

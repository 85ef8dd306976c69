/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of plain perf events share. Each runs by default, and under "pmuuser run". */
#ifndef SELFTESTS_PLAIN_H
#define SELFTESTS_PLAIN_H

#include <time.h>

#include "perf_events.h"
#include "upset.h"

#define ROUNDS 20000
#define ADOPT "/sys/module/pmuuser/parameters/adopt"
#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

struct timed {
	uint64_t count, enabled, running;
};

FIXTURE(plain)
{
	struct perf_event_attr attr;
};

FIXTURE_VARIANT(plain)
{
	bool under_run;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(plain, under_run) { .under_run = true };
FIXTURE_VARIANT_ADD(plain, by_default) { .under_run = false };
/* clang-format on */

static inline struct perf_event_attr plain_event(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr){ .type = type,
					 .config = config,
					 .read_format = TIMES,
					 .exclude_kernel = 1,
					 .exclude_hv = 1 };
}

#define hardware_event(name) plain_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name)

FIXTURE_SETUP(plain)
{
	NEED_OWN_MODULE();
	if (variant->under_run)
		ASSERT_EQ(write_file(ADOPT, "0") ?: enter_run(0), 0);
	self->attr = hardware_event(INSTRUCTIONS);
	pin(0, 0);
}

FIXTURE_TEARDOWN(plain)
{
	write_file(ADOPT, "1");
	write_file(USER_ACCESS, "0");
}

static inline struct timed read_timed(int fd)
{
	struct timed timed = {};

	read(fd, &timed, sizeof(timed));
	return timed;
}

#define EXPECT_WHOLE(fd, least)                                      \
	do {                                                         \
		struct timed timed_ = read_timed(fd);                \
		EXPECT_ABOUT(least, 2 * HOP_OVERHEAD, timed_.count); \
		EXPECT_EQ(timed_.running, timed_.enabled);           \
	} while (0)

static inline int general_counters(void)
{
	struct pmuuser_ioc_info info;

	module_info(&info);
	return __builtin_popcount(info.usable) - 1 - on_apple();
}

/* Keep busy for so many ticks, at each of which perf rotates its events. */
static inline void spin_for_ticks(double ticks)
{
	struct timespec tick, start, now;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	clock_gettime(CLOCK_MONOTONIC, &start);
	do {
		stride(400);
		clock_gettime(CLOCK_MONOTONIC, &now);
	} while ((now.tv_sec - start.tv_sec) * 1e9 + (now.tv_nsec - start.tv_nsec) <
		 ticks * tick.tv_nsec);
}

/* The share of a long spin, with a switch in it, for which @fd has a counter; in percent. */
static inline uint64_t percent_running(int fd)
{
	struct timed before = read_timed(fd), after;

	spin_for_ticks(3);
	usleep(1000);
	spin_for_ticks(3);
	after = read_timed(fd);
	return 100 * (after.running - before.running) / (after.enabled - before.enabled);
}

/* The cluster whose driver takes a plain event, or with @away another. */
static inline const struct cluster *home_cluster(bool away)
{
	const struct cluster *list;
	int count = clusters(&list);
	/* PMUs get their types in the order that they are registered. */
	bool backwards = list[0].perf_type > list[count - 1].perf_type;

	return &list[(linux_is_before(6, 5) == away) != backwards ? count - 1 : 0];
}

#endif /* SELFTESTS_PLAIN_H */

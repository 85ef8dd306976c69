// SPDX-License-Identifier: GPL-2.0-only
/* The module was loaded with reserve=1. */
#include "system.h"

SYSTEM_TEST(a_pinned_cpu_event_finds_a_counter_however_late)
{
	struct perf_event_attr attr = stock_instructions(cluster_of(0));
	struct pmuuser_ioc_info info;
	struct pmuuser *set;
	int count = 0, fd;

	NEED_MODEL();
	ASSERT_EQ(module_info(&info), 0);
	ASSERT_EQ(pin(0, 0), 0);
	while (!pmuuser_open(&set, "cycles", PMUUSER_NEED_MODULE))
		count++;
	EXPECT_EQ(count, __builtin_popcount(info.types[0].slots) - 1);

	attr.pinned = 1;
	fd = perf_open(&attr, -1, 0, -1);
	spin(10000);
	EXPECT_LT(perf_count(fd) - 20000, 2000);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* A core whose driver keeps cycles out of the cycle counter: NVIDIA's Olympus, on a recent kernel. */
#include "system.h"

static uint32_t borrowed(void)
{
	struct pmuuser_ioc_info info = {};

	module_info(&info);
	return info.borrowed;
}

#define CYCLE_COUNTER (1U << PMUUSER_SLOT_PMUV3_CYCLES)

static void expect_cycles(struct __test_metadata *_metadata, struct pmuuser *set,
			  bool in_cycle_counter)
{
	uint64_t before = pmuuser_read(set, 0);

	spin(100000);
	EXPECT_GE(pmuuser_read(set, 0) - before, 200000);
	EXPECT_EQ(__builtin_popcount(borrowed()), 1);
	EXPECT_EQ(borrowed() == CYCLE_COUNTER, in_cycle_counter);
	pmuuser_close(set);
}

SYSTEM_TEST(cycles_take_a_general_counter)
{
	struct pmuuser *set;

	NEED_MODEL();
	ASSERT_EQ(pmuuser_open(&set, "cycles", 0), 0);
	expect_cycles(_metadata, set, false);
	ASSERT_EQ(pmuuser_attach(&set, "cycles", 0, 0), 0);
	expect_cycles(_metadata, set, false);
}

SYSTEM_TEST(raw_cycles_take_the_cycle_counter)
{
	struct pmuuser *set;

	NEED_MODEL();
	ASSERT_EQ(pmuuser_open(&set, "cycles", PMUUSER_RAW_CYCLES_PMUV3), 0);
	expect_cycles(_metadata, set, true);
}

SYSTEM_TEST(so_does_a_threads_own_pmu_but_not_its_adopted_events)
{
	struct perf_event_attr attr = { .config1 = 2 /* rdpmc */, .exclude_kernel = 1 };
	const struct perf_event_mmap_page *page;

	NEED_MODEL();
	ASSERT_EQ(enter_run(0), 0);
	EXPECT_TRUE(can_mrs());
	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, perf_open(&attr, 0, -1, -1), 0);
	ASSERT_NE(page, MAP_FAILED);
	EXPECT_GT(page->index, 0);
	EXPECT_NE(page->index, PMUUSER_SLOT_PMUV3_CYCLES + 1);
}

TEST_HARNESS_MAIN

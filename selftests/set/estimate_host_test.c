// SPDX-License-Identifier: GPL-2.0-only
/* The estimate that sets of CPUs and counting by BPF share, on made-up readings. */
#include <pmuuser.h>

#include <kselftest_harness.h>

TEST(an_exact_count_loses_no_digit)
{
	struct pmuuser_estimate sum = { 0 };
	uint64_t count;

	EXPECT_EQ(UINT64_MAX - 2, pmuuser_estimate_add(&sum, UINT64_MAX - 2, 100, 100));
	/* BPF gives no times unless it is asked for estimates. */
	EXPECT_EQ(1, pmuuser_estimate_add(&sum, 1, 0, 0));
	EXPECT_TRUE(pmuuser_estimate_finish(&sum, &count, NULL) == 1);
	EXPECT_EQ(UINT64_MAX - 1, count);
}

TEST(a_cpu_with_no_counter_goes_at_the_rate_of_the_rest)
{
	uint64_t count, split[PMUUSER_MAX_CORE_TYPES] = { 0 };
	struct pmuuser_estimate sum = { 0 };

	split[0] += pmuuser_estimate_add(&sum, 30, 100, 25);
	split[1] += pmuuser_estimate_add(&sum, 60, 100, 50);
	split[1] += pmuuser_estimate_add(&sum, 0, 100, 0);
	EXPECT_TRUE(pmuuser_estimate_finish(&sum, &count, split) == 0.25);
	EXPECT_EQ(360, count);
	EXPECT_EQ(180, split[0]);
	EXPECT_EQ(180, split[1]);
}

TEST(no_counter_anywhere_has_no_coverage)
{
	struct pmuuser_estimate sum = { 0 };
	uint64_t count;

	pmuuser_estimate_add(&sum, 0, 100, 0);
	EXPECT_TRUE(pmuuser_estimate_finish(&sum, &count, NULL) == 0);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* Metrics of real sets. */
#include <math.h>

#include <pmuuser.h>

#include "expect.h"

#define ROUNDS 500000

TEST(each_core_type_has_its_own_value)
{
	uint64_t split[PMUUSER_MAX_EVENTS][PMUUSER_MAX_CORE_TYPES], instructions = 0, cycles = 0;
	struct pmuuser_metric_value values[2];
	struct pmuuser_metrics *metrics;
	const struct cluster *list;
	int types = clusters(&list);
	struct pmuuser *set;

	ASSERT_EQ(0, pmuuser_metrics_open(&metrics, "IPC, per_branch = instructions/branches",
					  "cpu-cycles, "));
	ASSERT_EQ(0, pmuuser_open(&set, pmuuser_metrics_events(metrics), 0));
	for (int type = 0; type < types; type++) {
		pin(0, list[type].first_cpu);
		spin(ROUNDS);
	}
	pmuuser_disable(set);
	ASSERT_EQ(0, pmuuser_metrics_read(metrics, set, values));
	ASSERT_EQ(0, pmuuser_read_split(set, split));
	for (int type = 0; type < types; type++) {
		EXPECT_TRUE(values[0].core_types[type] == (double)split[1][type] / split[0][type]);
		EXPECT_TRUE(fabs(values[1].core_types[type] - 2) < 0.05);
		cycles += split[0][type];
		instructions += split[1][type];
	}
	EXPECT_TRUE(values[0].all == (double)instructions / cycles);
	EXPECT_TRUE(isnan(values[0].core_types[types]));
	EXPECT_STREQ("ipc", pmuuser_metrics_name(metrics, 0));
	EXPECT_EQ(NULL, pmuuser_metrics_name(metrics, 2));
}

TEST(a_set_that_is_open_already)
{
	struct pmuuser_metric_value value;
	struct pmuuser_metrics *metrics;
	struct pmuuser *set, *other;

	ASSERT_EQ(0, pmuuser_open(&set, "inst_retired,cycles", PMUUSER_DISABLED));
	EXPECT_EQ(-ENODATA, pmuuser_metrics_open_for(&metrics, "x=branches", set));
	ASSERT_EQ(0, pmuuser_metrics_open_for(&metrics, "cpi", set));
	ASSERT_EQ(0, pmuuser_metrics_read(metrics, set, &value));
	EXPECT_TRUE(isnan(value.all));
	ASSERT_EQ(0, pmuuser_metrics_compute(metrics, (uint64_t[]){ 4, 10 }, NULL, &value));
	EXPECT_TRUE(value.all == 2.5 && value.core_types[0] == 2.5);

	ASSERT_EQ(0, pmuuser_open(&other, "instructions", 0));
	EXPECT_EQ(-ENODATA, pmuuser_metrics_read(metrics, other, &value));
}

/* There are more lists than a set remembers. */
TEST(lists_are_told_apart_and_outlive_their_set)
{
	struct pmuuser_metrics *metrics[2][20];
	struct pmuuser_metric_value value;
	struct pmuuser *set;
	char list[32];

	ASSERT_EQ(0, pmuuser_open(&set, "instructions", 0));
	for (int i = 0; i < 2 * 20; i++) {
		snprintf(list, sizeof(list), "x=%d*instructions", i % 20);
		ASSERT_EQ(0, pmuuser_metrics_open_for(&metrics[i / 20][i % 20], list, set));
	}
	EXPECT_EQ(metrics[0][7], metrics[1][7]);
	pmuuser_close(set);
	for (int i = 0; i < 20; i++) {
		pmuuser_metrics_close(metrics[0][i]);
		ASSERT_EQ(0,
			  pmuuser_metrics_compute(metrics[1][i], (uint64_t[]){ 3 }, NULL, &value));
		EXPECT_TRUE(value.all == 3 * i);
		pmuuser_metrics_close(metrics[1][i]);
	}
}

TEST(software_events_are_read_too)
{
	struct pmuuser_metric_value value;
	struct pmuuser_metrics *metrics;
	struct pmuuser *set;

	ASSERT_EQ(0, pmuuser_open(&set, "instructions,task-clock", 0));
	ASSERT_EQ(0, pmuuser_metrics_open_for(&metrics, "x=task-clock", set));
	spin(ROUNDS);
	pmuuser_disable(set);
	ASSERT_EQ(0, pmuuser_metrics_read(metrics, set, &value));
	EXPECT_TRUE(value.all > 0 && value.all == (double)pmuuser_read(set, 1));
}

TEST(each_says_which_events_it_needs)
{
	struct pmuuser_metrics *metrics;

	ASSERT_EQ(0,
		  pmuuser_metrics_open(&metrics, "ipc,rate=cycles/duration_time", "faults,cycles"));
	EXPECT_STREQ("faults,cycles,instructions,duration_time", pmuuser_metrics_events(metrics));
	EXPECT_EQ(0x6, pmuuser_metrics_needs(metrics, 0));
	EXPECT_EQ(0xa, pmuuser_metrics_needs(metrics, 1));
	EXPECT_EQ(0, pmuuser_metrics_needs(metrics, 2));
	pmuuser_metrics_close(metrics);
}

TEST(every_listed_metric_opens)
{
	struct pmuuser_metric_info info;
	unsigned int i;

	for (i = 0; pmuuser_list_metric(i, &info) == 1; i++) {
		struct pmuuser_metrics *metrics;
		struct pmuuser *set;
		int ret;

		ASSERT_EQ(0, pmuuser_metrics_open(&metrics, info.name, NULL));
		ret = pmuuser_open(&set, pmuuser_metrics_events(metrics), 0);
		EXPECT_TRUE(!ret || (ret == -ENOSPC && !strcmp(info.group, "topdown")))
		TH_LOG("%s: %s", info.name, pmuuser_error());
		pmuuser_close(set);
		pmuuser_metrics_close(metrics);
	}
	EXPECT_GE(i, 2);
}

TEST(metrics_are_listed_alike_in_any_order)
{
	struct pmuuser_metric_info info;
	const char *names[256];
	unsigned int count = 0;

	while (count < 256 && pmuuser_list_metric(count, &info) == 1)
		names[count++] = info.name;
	for (unsigned int i = 0; i < count; i++) {
		ASSERT_EQ(1, pmuuser_list_metric(i * 7 % count, &info));
		EXPECT_STREQ(names[i * 7 % count], info.name);
	}
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* The lab's "onenode", with the module or without: counts are split by the real type of core. */
#include <errno.h>

#include <pmuuser.h>

#include "expect.h"

#define ROUNDS 1000000
/* The calls around the spins. */
#define SLACK 20000

#define EXPECT_ABOUT(count, rounds)                     \
	do {                                            \
		EXPECT_GE(count, 2 * (rounds));         \
		EXPECT_LE(count, 2 * (rounds) + SLACK); \
	} while (0)

enum way { OPEN, OPEN_DIRECT, ATTACH, ATTACH_PROCESS };

FIXTURE(split)
{
	struct pmuuser *set;
};

FIXTURE_VARIANT(split)
{
	enum way way;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(split, open) { OPEN };
FIXTURE_VARIANT_ADD(split, open_direct) { OPEN_DIRECT };
FIXTURE_VARIANT_ADD(split, attach) { ATTACH };
FIXTURE_VARIANT_ADD(split, attach_process) { ATTACH_PROCESS };
/* clang-format on */

static bool linux_believes_in_absent_counters(void)
{
	return !strstr(getenv("PMUUSER_LAB_OPTIONS"), "little");
}

FIXTURE_SETUP(split)
{
	NEED_LAB();
	ASSERT_EQ(pmuuser_core_types(), 2);
	NEED(module_loaded() || !linux_believes_in_absent_counters(),
	     "Linux would use counters that the little cores lack");
	ASSERT_EQ(write_file("/proc/sys/kernel/perf_user_access", "1"), 0);
}

FIXTURE_TEARDOWN(split)
{
	pmuuser_close(self->set);
}

static int start(struct pmuuser **set, enum way way, const char *events)
{
	if (way == ATTACH)
		return pmuuser_attach(set, events, 0, 0);
	if (way == ATTACH_PROCESS)
		return pmuuser_attach_process(set, events, 0, 0);
	return pmuuser_open(set, events, way == OPEN_DIRECT ? PMUUSER_NEED_DIRECT : 0);
}

/* 1 + 2 times ROUNDS on the first cluster, and 3 + 4 on the second. */
static void tour(void)
{
	for (int cpu = 0; cpu < 4; cpu++) {
		pin(0, cpu);
		spin((cpu + 1) * ROUNDS);
	}
}

TEST_F(split, each_type_gets_its_own_work)
{
	uint64_t split[1][PMUUSER_MAX_CORE_TYPES], count;
	struct pmuuser_sched sched;

	ASSERT_EQ(start(&self->set, variant->way, "instructions"), 0) TH_LOG("%s", pmuuser_error());
	ASSERT_EQ(pmuuser_reset(self->set), 0);
	tour();
	count = pmuuser_read(self->set, 0);
	ASSERT_EQ(pmuuser_read_split(self->set, split), 0);
	EXPECT_ABOUT(count, 10 * ROUNDS);
	EXPECT_ABOUT(split[0][0], 3 * ROUNDS);
	EXPECT_ABOUT(split[0][1], 7 * ROUNDS);
	ASSERT_EQ(pmuuser_read_sched(self->set, &sched), 0);
	EXPECT_EQ(sched.core_type, 1);
}

TEST_F(split, an_event_can_name_one_type)
{
	char events[128];
	uint64_t counts[2];

	snprintf(events, sizeof(events), "%s/instructions/,armv8_pmuv3/instructions/",
		 pmuuser_core_type_name(1));
	ASSERT_EQ(start(&self->set, variant->way == OPEN_DIRECT ? OPEN : variant->way, events), 0)
	TH_LOG("%s", pmuuser_error());
	ASSERT_EQ(pmuuser_reset(self->set), 0);
	tour();
	ASSERT_EQ(pmuuser_read_all(self->set, counts), 0);
	EXPECT_ABOUT(counts[0], 7 * ROUNDS);
	EXPECT_ABOUT(counts[1], 10 * ROUNDS);
}

TEST(hardware_events_are_refused_where_linux_could_oops)
{
	bool safe = module_loaded() || !linux_believes_in_absent_counters();
	struct pmuuser *set;

	NEED_LAB();
	ASSERT_EQ(write_file("/proc/sys/kernel/perf_user_access", "1"), 0);
	for (enum way way = OPEN; way <= ATTACH_PROCESS; way++) {
		ASSERT_EQ(start(&set, way, "cycles"), safe ? 0 : -ENODEV)
		TH_LOG("%s", pmuuser_error());
		if (safe)
			tour();
		else
			EXPECT_NE(strstr(pmuuser_error(), "pmuuser load"), NULL);
		pmuuser_close(set);
		EXPECT_EQ(start(&set, way, "task-clock"), 0);
		pmuuser_close(set);
	}
}

TEST_HARNESS_MAIN

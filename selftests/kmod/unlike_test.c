// SPDX-License-Identifier: GPL-2.0-only
/* The lab's "onenode": an A710 with 20 wide counters and an A55 with 4 narrow, as one PMU. */
#include "machine/machine.h"
#include "system.h"

#define FOUR "instructions,instructions,instructions,instructions"
#define ROUNDS 100000

#define OPEN(set, events) \
	ASSERT_EQ(pmuuser_open(set, events, PMUUSER_NEED_DIRECT), 0) TH_LOG("%s", pmuuser_error())

/* What @event gains over a spin on one CPU and another on a second. */
static __attribute__((__noinline__, __noclone__)) uint64_t
visit(const struct pmuuser *set, int event, int from, int to, uint64_t rounds)
{
	uint64_t before = pmuuser_read(set, event);

	pin(0, from);
	spin(rounds);
	pin(0, to);
	spin(rounds);
	return pmuuser_read(set, event) - before;
}

static uint64_t overhead_of(const struct pmuuser *set, int event, int from, int to)
{
	visit(set, event, from, to, 1);
	return visit(set, event, from, to, 1) - 4;
}

SYSTEM_TEST(every_counter_counts_on_every_core)
{
	struct pmuuser *set;

	NEED_MODEL();
	OPEN(&set, FOUR);
	for (int from = 0; from < nr_cpus(); from++) {
		int to = nr_cpus() - 1 - from;

		for (int event = 0; event < 4; event++) {
			uint64_t overhead = overhead_of(set, event, from, to);

			EXPECT_EQ(visit(set, event, from, to, ROUNDS) - overhead, 4 * ROUNDS);
		}
	}
}

SYSTEM_TEST(a_counter_wraps_on_every_core)
{
	struct pmuuser *set;

	NEED_MODEL();
	OPEN(&set, "instructions");
	for (int from = 0; from < nr_cpus(); from++) {
		int to = nr_cpus() - 1 - from;
		uint64_t overhead = overhead_of(set, 0, from, to);

		ASSERT_EQ(pmuuser__module_preset(set, (1ULL << 32) - ROUNDS), 0);
		EXPECT_EQ(visit(set, 0, from, to, ROUNDS) - overhead, 4 * ROUNDS);
	}
}

SYSTEM_TEST(what_one_core_lacks_is_refused)
{
	static const char *const names[] = { "r0c", "r3f" };
	struct perf_event_attr attr = { .exclude_kernel = 1 };
	struct pmuuser_ioc_info info;
	struct pmuuser *set;

	NEED_MODEL();
	ASSERT_EQ(module_info(&info), 0);
	attr.type = info.perf_type;
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(pmuuser_open(&set, names[i], 0), -EOPNOTSUPP);
		attr.config = strtoul(names[i] + 1, NULL, 16);
		EXPECT_EQ(perf_open(&attr, 0, -1, -1), -EOPNOTSUPP);
	}
	EXPECT_EQ(pmuuser_open(&set, FOUR ",instructions", PMUUSER_NEED_MODULE), -ENOSPC);
}

/* It fits in the A55 while we borrow nothing, and must then not be moved to a fifth counter. */
SYSTEM_TEST(a_stock_event_is_kept_off_absent_counters)
{
	struct perf_event_attr attr = stock_instructions(cluster_of(0));
	struct pmuuser *set;
	int fd;

	NEED_MODEL();
	OPEN(&set, FOUR);
	fd = perf_open(&attr, 0, -1, -1);
	ASSERT_GE(fd, 0);
	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		uint64_t before;

		ASSERT_EQ(pin(0, cpu), 0);
		before = perf_count(fd);
		spin(ROUNDS);
		if (MIDR_PART(pmuuser_cpu_midr(cpu)) == 0xd05)
			EXPECT_EQ(perf_count(fd), before);
	}
}

TEST_HARNESS_MAIN

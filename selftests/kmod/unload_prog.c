// SPDX-License-Identifier: GPL-2.0-only
/* What the module leaves behind, and what it will not load on. with-probe runs this. */
#include "system.h"

#define STATE "/sys/kernel/debug/pmu_probe"

static void make_the_module_work(struct __test_metadata *_metadata)
{
	struct perf_event_attr attr = pmuuser_event(PMUUSER_GENERIC_CYCLES);
	struct pmuuser *more[32];
	struct meter meter;
	int fd, nr = 0;

	OPEN_METER(&meter);
	attr.sample_period = 500;
	fd = perf_open(&attr, 0, -1, -1);
	ASSERT_GE(fd, 0);
	while (!pmuuser_open(&more[nr], "cycles:uk", PMUUSER_NEED_MODULE))
		nr++;
	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		ASSERT_EQ(pin(0, cpu), 0);
		ASSERT_EQ(meter_preset(&meter, (1ULL << 47) - 5000), 0);
		EXPECT_TRUE(spin_is_exact(&meter));
	}
	while (nr)
		pmuuser_close(more[--nr]);
	close(fd);
	meter_close(&meter);
}

/* So that the registers hold something to lose. */
static void let_perf_use_every_counter(void)
{
	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		struct perf_event_attr attr = stock_cycles(cluster_of(cpu));
		int fds[10];

		for (int i = 0; i < ARRAY_SIZE(fds); i++)
			fds[i] = perf_open(&attr, -1, cpu, -1);
		for (int i = 0; i < ARRAY_SIZE(fds); i++)
			close(fds[i]);
	}
}

SYSTEM_TEST(unloading_leaves_every_register_and_operation_as_found)
{
	static const char *const parameters[] = { "", "notifiers=0" };

	let_perf_use_every_counter();
	ASSERT_EQ(shell("insmod pmu_probe.ko && sleep 1 && cat " STATE " >before"), 0);
	for (int i = 0; i < ARRAY_SIZE(parameters); i++) {
		ASSERT_EQ(load_module(parameters[i]), 0);
		make_the_module_work(_metadata);
		EXPECT_EQ(shell("cmp -s before " STATE), 1);
		ASSERT_EQ(unload_module(), 0);
		EXPECT_EQ(shell("cat " STATE " >after && diff before after"), 0);
	}
	EXPECT_EQ(shell("rmmod pmu_probe"), 0);
}

SYSTEM_TEST(unexpected_driver_is_refused_with_a_reason)
{
	static const char *const cases[][2] = {
		{ "operation", "another module has replaced" },
		{ "layout", "layout differs" },
		{ "percpu", "per-CPU state" },
	};
	char command[256];

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		snprintf(command, sizeof(command),
			 "insmod pmu_probe.ko tamper=%s && cat " STATE " >before", cases[i][0]);
		ASSERT_EQ(shell(command), 0);
		EXPECT_EQ(load_module(""), -EPROTO);
		snprintf(command, sizeof(command), "dmesg -c | grep -q 'pmuuser: .*%s.*%s'",
			 cluster_of(nr_cpus() - 1)->name, cases[i][1]);
		EXPECT_EQ(shell(command), 0);
		EXPECT_EQ(shell("cat " STATE " >after && rmmod pmu_probe && diff before after"), 0);
		EXPECT_NE(access(PMUUSER_DEVICE, F_OK), 0);
	}
	ASSERT_EQ(load_module(""), 0);
	make_the_module_work(_metadata);
}

SYSTEM_TEST(no_set_opens_while_the_driver_has_other_counters)
{
	struct pmuuser *set;

	ASSERT_EQ(module_loaded() ? 0 : load_module(""), 0);
	ASSERT_EQ(shell("insmod pmu_probe.ko tamper=counters"), 0);
	EXPECT_EQ(pmuuser_open(&set, "cycles", PMUUSER_NEED_MODULE), -ENODEV);
	EXPECT_EQ(shell("dmesg -c | grep -q 'pmuuser: .* has changed its counters'"), 0);
	ASSERT_EQ(shell("rmmod pmu_probe"), 0);
	make_the_module_work(_metadata);
}

TEST_HARNESS_MAIN

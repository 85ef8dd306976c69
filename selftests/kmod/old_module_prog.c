// SPDX-License-Identifier: GPL-2.0-only
/* An enable-EL0 module that is loaded beside ours. with-probe runs this. */
#include "registers.h"
#include "system.h"

/* The owner sleeps meanwhile, with its counters parked in the PMU of that CPU. */
SYSTEM_TEST(its_programs_leave_an_owners_counts_alone)
{
	struct pmuuser_ioc_info info;
	struct meter meter;
	uint64_t before;
	pid_t child;

	ASSERT_EQ(pin(0, 0), 0);
	ASSERT_EQ(load_module(""), 0);
	OPEN_METER(&meter);
	spin(100000);
	before = pmuuser_read(meter.set, INSTRUCTIONS);
	child = fork();
	if (!child) {
		if (shell("insmod enable_el0.ko"))
			_exit(1);
		MSR(pmcr, MRS(pmcr) | PMCR_P | PMCR_C);
		MSR(pmccfiltr, NOT_USER);
		_exit(0);
	}
	EXPECT_EQ(reap(child), 0);
	EXPECT_LT(pmuuser_read(meter.set, INSTRUCTIONS) - before, 100000);
	/* Its access does not show the instruction counter, whose mrs now traps and never retires. */
	ASSERT_EQ(module_info(&info), 0);
	meter.overhead[INSTRUCTIONS] -= info.borrowed_high;
	EXPECT_TRUE(spin_is_exact(&meter));
	meter_close(&meter);
	EXPECT_EQ(unload_module(), 0);
	EXPECT_EQ(shell("rmmod enable_el0"), 0);
}

SYSTEM_TEST(it_keeps_the_access_that_it_gave_while_an_owner_ran)
{
	struct reader owner = { .cpu = 1, .busy = true };

	ASSERT_EQ(pin(0, 0), 0);
	ASSERT_EQ(load_module(""), 0);
	reader_start(&owner);
	EXPECT_EQ(shell("insmod enable_el0.ko"), 0);
	reader_stop(&owner);
	ASSERT_EQ(pin(0, 1), 0);
	EXPECT_TRUE(can_mrs());
	EXPECT_EQ(unload_module(), 0);
	EXPECT_EQ(shell("rmmod enable_el0"), 0);
}

/* The perf event takes its access away, and it gives that again while an owner runs. */
SYSTEM_TEST(so_does_one_that_was_loaded_first)
{
	struct perf_event_attr attr = stock_cycles(cluster_of(1));
	struct reader owner = { .cpu = 1, .busy = true };

	ASSERT_EQ(pin(0, 0), 0);
	ASSERT_EQ(shell("insmod enable_el0.ko"), 0);
	ASSERT_EQ(load_module(""), 0);
	close(perf_open(&attr, -1, 1, -1));
	reader_start(&owner);
	EXPECT_EQ(write_file("/sys/module/enable_el0/parameters/again", "1"), 0);
	reader_stop(&owner);
	ASSERT_EQ(pin(0, 1), 0);
	EXPECT_TRUE(can_mrs());
	EXPECT_EQ(unload_module(), 0);
	EXPECT_EQ(shell("rmmod enable_el0"), 0);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* Cores that go away, or lose their state, under a reader. */
#include <time.h>

#include "system.h"

#define POWER_DOWNS "/sys/devices/system/cpu/cpu1/cpuidle/state1/usage"

SYSTEM_TEST(owner_takes_its_own_cpu_offline)
{
	struct reader reader = { .cpu = TOURING };
	struct meter meter;

	NEED_MODEL();
	OPEN_METER(&meter);
	reader_start(&reader);
	for (int i = 0; i < scaled(2, 100); i++) {
		int cpu = tour_cpu(i), fd = open_cpu_switch(cpu);
		struct workload workload = {};

		workload_move(&workload, 0, cpu)->rounds = 1000;
		workload_write(&workload, fd, "0")->rounds = 2000;
		workload_write(&workload, fd, "1")->rounds = 3000;
		workload_move(&workload, 0, cpu)->rounds = 4000;
		EXPECT_TRUE(meter_run(&meter, &workload));
		for (int step = 0; step < workload.nr_steps; step++)
			ASSERT_GE(workload.step[step].result, 0);
		close(fd);
	}
	EXPECT_TRUE(meter_cycles_agree(&meter));
	EXPECT_EQ(reader_stop(&reader), 0);
}

SYSTEM_TEST(cluster_goes_offline_under_a_running_reader)
{
	const struct cluster *list;

	NEED_MODEL();
	NEED(clusters(&list) > 1, "needs two clusters");
	for (int i = 0; i < scaled(1, 20); i++) {
		const struct cluster *cluster = &list[i % 2];
		struct reader reader = { .cpu = cluster->last_cpu, .busy = true };

		reader_start(&reader);
		EXPECT_EQ(set_cluster_online(cluster, false), 0);
		reader_await(&reader);
		ASSERT_EQ(set_cluster_online(cluster, true), 0);
		ASSERT_EQ(pin(reader.tid, cluster->first_cpu), 0);
		EXPECT_EQ(reader_stop(&reader), 0);
	}
}

/* Unless the late cluster's driver is wrapped too, starting perf there upsets the owner. */
SYSTEM_TEST(cluster_is_offline_at_load)
{
	const struct cluster *list, *late;
	struct perf_event_attr attr;
	struct meter meter;
	int fd;

	NEED_MODEL();
	NEED(clusters(&list) > 1, "needs two clusters");
	late = &list[1];
	ASSERT_EQ(unload_module(), 0);
	EXPECT_EQ(set_cluster_online(late, false), 0);
	EXPECT_EQ(load_module(boot_parameters), 0);
	EXPECT_EQ(meter_open(&meter, PMUUSER_NEED_DIRECT), 0);
	ASSERT_EQ(set_cluster_online(late, true), 0);
	ASSERT_NE(meter.set, NULL);

	EXPECT_TRUE(tour_is_exact(&meter));
	ASSERT_EQ(pin(0, late->first_cpu), 0);
	attr = stock_cycles(late);
	attr.sample_period = 1000000;
	fd = perf_open(&attr, -1, late->first_cpu, -1);
	ASSERT_GE(fd, 0);
	EXPECT_TRUE(spin_is_exact(&meter));
	EXPECT_TRUE(tour_is_exact(&meter));
	EXPECT_GT(perf_count(fd), 20000);
}

/* The thread that suspends is never switched out, yet its CPU loses power. */
SYSTEM_TEST(the_clock_stops_while_its_owner_suspends_the_machine)
{
	struct timespec awake, booted;
	struct pmuuser *set;
	int state;

	NEED_MODEL();
	ASSERT_EQ(pmuuser_open(&set, "task-clock", 0), 0);
	state = prepare_suspend();
	ASSERT_EQ(write(state, "mem", 3), 3);
	clock_gettime(CLOCK_MONOTONIC, &awake);
	clock_gettime(CLOCK_BOOTTIME, &booted);
	/* The difference is at least this sleep, and it ran for far less. */
	EXPECT_LT(pmuuser_read(set, 0),
		  ((booted.tv_sec - awake.tv_sec) * 1000000000 + booted.tv_nsec - awake.tv_nsec) /
			  2);
	close(state);
}

SYSTEM_TEST(owner_suspends_the_machine)
{
	struct reader reader = { .cpu = TOURING };
	struct reference reference;
	struct meter meter;

	NEED_MODEL();
	OPEN_METER(&meter);
	ASSERT_EQ(reference_open(&reference, 0, 0), 0);
	reader_start(&reader);
	for (int i = 0; i < scaled(1, 12); i++) {
		int state = prepare_suspend();
		struct workload workload = {};
		struct step *suspend;

		ASSERT_GE(state, 0);
		workload_start_perf(&workload);
		workload_move(&workload, 0, tour_cpu(i))->rounds = 1000;
		suspend = workload_write(&workload, state, "mem");
		workload_spin(&workload, 2000);
		workload_stop_perf(&workload);
		EXPECT_TRUE(meter_run(&meter, &workload));
		EXPECT_TRUE(reference_agrees(&reference, &workload));
		ASSERT_EQ(suspend->result, 3);
		EXPECT_TRUE(tour_is_exact(&meter));
		close(state);
	}
	EXPECT_EQ(reader_stop(&reader), 0);
}

SYSTEM_TEST(idle_cores_power_down)
{
	struct reader bystander = { .cpu = TOURING, .bystander = true };
	long power_downs = read_number(POWER_DOWNS);
	struct reference reference;
	struct meter meter;

	NEED_MODEL();
	NEED(power_downs >= 0, "needs --model-opt idle=powerdown");
	OPEN_METER(&meter);
	ASSERT_EQ(reference_open(&reference, 0, 0), 0);
	reader_start(&bystander);
	for (int i = 0; i < scaled(2, 50); i++) {
		struct workload workload = {};

		workload_start_perf(&workload);
		for (int stop = 0; stop < 8; stop++) {
			workload_move(&workload, 0, tour_cpu(stop))->rounds = 1000;
			workload_nap(&workload, 10000)->rounds = 5000;
		}
		workload_stop_perf(&workload);
		/* The overflow interrupt has to survive too. */
		ASSERT_EQ(meter_preset(&meter, (1ULL << 47) - 20000), 0);
		EXPECT_TRUE(meter_run(&meter, &workload));
		EXPECT_TRUE(meter_cycles_agree(&meter));
		EXPECT_TRUE(reference_agrees(&reference, &workload));
	}
	EXPECT_EQ(reader_stop(&bystander), 0);
	EXPECT_GT(read_number(POWER_DOWNS), power_downs);
}

TEST_HARNESS_MAIN

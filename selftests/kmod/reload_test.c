// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading while the machine is in use. */
#include "system.h"

struct load {
	atomic_bool stop;
	atomic_ulong exact;
	atomic_ulong wrong;
	pthread_t thread;
};

/* Opening races each load and unload. Whatever opens must count. */
static void *open_sets(void *arg)
{
	struct load *load = arg;

	for (int i = 0; !load->stop; i++) {
		struct meter meter;
		int err = meter_open(&meter, PMUUSER_NEED_DIRECT);

		if (err && err != -ENODEV)
			fprintf(stderr, "# %s\n", pmuuser_error());
		if (!err && tour_is_exact(&meter))
			load->exact++;
		else if (err != -ENODEV)
			load->wrong++;
		meter_close(&meter);
		load->wrong += can_mrs();
		usleep(i % 8 * 5000);
	}
	return NULL;
}

/* This goes through every operation that the module wraps, validation and interrupts too. */
static void *use_stock_perf(void *arg)
{
	struct load *load = arg;

	while (!load->stop) {
		struct perf_event_attr attr = stock_cycles(cluster_of(0));
		struct reference reference;
		struct workload workload = {};

		workload_start_perf(&workload);
		for (int i = 0; i < 4; i++)
			workload_move(&workload, 0, tour_cpu(i))->rounds = 50000;
		workload_stop_perf(&workload);
		load->wrong += !!reference_open(&reference, 0, 30000);
		attr.disabled = 1;
		close(perf_open(&attr, 0, -1, reference.fd[0]));
		workload_run(&workload);
		if (reference_agrees(&reference, &workload))
			load->exact++;
		else
			load->wrong++;
		reference_close(&reference);
	}
	return NULL;
}

SYSTEM_TEST(reloads_under_load)
{
	struct load ours = {}, stock = {};

	NEED_MODEL();
	ASSERT_EQ(set_perf_throttle(false), 0);
	ASSERT_EQ(pthread_create(&ours.thread, NULL, open_sets, &ours), 0);
	ASSERT_EQ(pthread_create(&stock.thread, NULL, use_stock_perf, &stock), 0);
	for (int left = scaled(2, 200); left--;) {
		unsigned long exact;

		ASSERT_EQ(unload_module(), 0);
		ASSERT_EQ(load_module(left % 2 && !linux_is_before(5, 13) ? "notifiers=0" :
									    boot_parameters),
			  0);
		for (exact = ours.exact; ours.exact == exact && !ours.wrong;)
			usleep(5000);
	}
	ours.stop = true;
	stock.stop = true;
	pthread_join(ours.thread, NULL);
	pthread_join(stock.thread, NULL);
	EXPECT_EQ(set_perf_throttle(true), 0);
	EXPECT_EQ(ours.wrong, 0);
	EXPECT_EQ(stock.wrong, 0);
	EXPECT_GT(stock.exact, 0);
}

SYSTEM_TEST(open_set_keeps_the_module_in)
{
	struct meter meter;

	NEED_MODEL();
	OPEN_METER(&meter);
	EXPECT_EQ(syscall(SYS_delete_module, "pmuuser", O_NONBLOCK) ? errno : 0, EWOULDBLOCK);
	EXPECT_TRUE(tour_is_exact(&meter));
}

/* A thread keeps its perf context, which an event of ours created, after the module is gone. */
SYSTEM_TEST(former_owner_outlives_the_module)
{
	struct perf_event_attr clock = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
	};
	struct perf_event_attr attr = pmuuser_event(PMUUSER_GENERIC_CYCLES);
	struct meter meter;
	int fd;

	NEED_MODEL();
	fd = perf_open(&attr, 0, -1, -1);
	ASSERT_GE(fd, 0);
	OPEN_METER(&meter);
	close(fd);
	meter_close(&meter);
	ASSERT_EQ(unload_module(), 0);
	/* Until then, the module's memory may still be mapped. */
	sleep(1);

	fd = perf_open(&clock, 0, -1, -1);
	EXPECT_GE(fd, 0);
	for (int i = 0; i < 4; i++) {
		EXPECT_EQ(pin(0, tour_cpu(i)), 0);
		EXPECT_FALSE(can_mrs());
	}
	EXPECT_GT(perf_count(fd), 0);

	ASSERT_EQ(load_module(boot_parameters), 0);
	OPEN_METER(&meter);
	EXPECT_TRUE(tour_is_exact(&meter));
}

TEST_HARNESS_MAIN

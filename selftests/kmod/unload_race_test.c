// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf validates a new event preemptibly, through a wrapper, and holds no
 * reference to the module meanwhile. Stage the worst order: a validation enters
 * just before the wrappers are taken out, and is preempted there.
 */
#include <poll.h>

#include "system.h"

#define KPROBE_TYPE "/sys/bus/event_source/devices/kprobe/type"
#define PATIENCE_MS 400

/*
 * A thread that is held at the start of a kernel function. A kprobe there wakes
 * a real-time thread, which takes the CPU until it is told to let go.
 */
struct held {
	int cpu;
	const char *function;
	int (*work)(void);
	pthread_t thread;
	int probe;
	atomic_bool holding, release, finished;
	int result;
};

static void *hold(void *arg)
{
	struct held *held = arg;
	struct pollfd hit = { .fd = held->probe, .events = POLLIN };

	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 });
	poll(&hit, 1, -1);
	held->holding = true;
	while (!held->release)
		stride(100);
	return NULL;
}

static void *held_main(void *arg)
{
	struct held *held = arg;
	struct perf_event_attr attr = {
		.type = read_number(KPROBE_TYPE),
		.config1 = (uintptr_t)held->function,
		.sample_period = 1,
		.wakeup_events = 1,
	};
	pthread_t holder;
	void *ring;

	pin(0, held->cpu);
	held->probe = perf_open(&attr, 0, -1, -1);
	ring = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, held->probe, 0);
	if (ring == MAP_FAILED || pthread_create(&holder, NULL, hold, held))
		abort();
	usleep(20000);
	held->result = held->work();
	held->finished = true;
	pthread_join(holder, NULL);
	return NULL;
}

static bool start_and_hold(struct held *held)
{
	if (pthread_create(&held->thread, NULL, held_main, held))
		return false;
	while (!held->holding && !held->finished)
		usleep(1000);
	return !held->finished;
}

static int validate(void)
{
	struct perf_event_attr attr = stock_instructions(cluster_of(0));

	attr.disabled = 1;
	attr.enable_on_exec = 1;
	return perf_open(&attr, 0, -1, -1);
}

SYSTEM_TEST(unload_waits_for_a_preempted_validation)
{
	struct held unloader = { 1, "pmuuser_driver_unwrap", unload_module };
	struct held validator = { 2, "armv8pmu_get_event_idx", validate };

	NEED_MODEL();
	NEED(!on_apple() && !strcmp(getenv("PMUUSER_LAB_KERNEL"), "debug"),
	     "needs a preemptible kernel on PMUv3");
	ASSERT_EQ(pin(0, 0), 0);
	ASSERT_TRUE(start_and_hold(&unloader));
	ASSERT_TRUE(start_and_hold(&validator));

	unloader.release = true;
	usleep(PATIENCE_MS * 1000);
	EXPECT_FALSE(unloader.finished);
	EXPECT_FALSE(validator.finished);
	validator.release = true;
	pthread_join(validator.thread, NULL);
	pthread_join(unloader.thread, NULL);
	EXPECT_GE(validator.result, 0);
	EXPECT_EQ(unloader.result, 0);
	EXPECT_EQ(load_module(boot_parameters), 0);
}

TEST_HARNESS_MAIN

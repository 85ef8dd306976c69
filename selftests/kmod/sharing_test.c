// SPDX-License-Identifier: GPL-2.0-only
/* Sharing a PMU with perf's other users, when they want all of it. */
#include <signal.h>
#include <sys/wait.h>

#include "system.h"

#define CPU 1
#define APPLE_INSTRUCTIONS_ONLY (1U << 1)

/* Events that count user cycles on CPU, where only the test runs. */
struct crowd {
	int fd[32];
	int size;
};

/* How many counters perf has left for cycles on CPU. */
static int counters_left(void)
{
	struct pmuuser_ioc_info info;
	uint32_t slots;

	if (module_info(&info))
		return -1;
	slots = info.types[0].slots & ~info.borrowed;
	return __builtin_popcount(on_apple() ? slots & ~APPLE_INSTRUCTIONS_ONLY : slots);
}

static void crowd_open(struct crowd *crowd, int size, bool pinned)
{
	struct perf_event_attr attr = stock_cycles(cluster_of(CPU));

	attr.exclude_kernel = 1;
	attr.exclude_hv = 1;
	attr.pinned = pinned;
	crowd->size = size;
	for (int i = 0; i < size; i++)
		crowd->fd[i] = perf_open(&attr, -1, CPU, -1);
}

static void crowd_close(struct crowd *crowd)
{
	while (crowd->size)
		close(crowd->fd[--crowd->size]);
}

static __attribute__((__noinline__, __noclone__)) uint64_t gain(int fd, uint64_t rounds)
{
	uint64_t before = perf_count(fd);

	spin(rounds);
	return perf_count(fd) - before;
}

/* How many of the events count rightly. */
static int crowd_counting(const struct crowd *crowd)
{
	int counting = 0;

	for (int i = 0; i < crowd->size; i++) {
		uint64_t cycles;

		gain(crowd->fd[i], 1);
		cycles = gain(crowd->fd[i], 20001) - gain(crowd->fd[i], 1);
		counting += are_cycles_of(cycles, 40000);
	}
	return counting;
}

/* No switch follows either, so only the driver's own operations can put our counters back. */
SYSTEM_TEST(perf_starts_and_stops_on_the_owners_cpu)
{
	struct perf_event_attr attr = stock_cycles(cluster_of(CPU));
	struct workload workload = {};
	struct meter meter;
	int fd;

	NEED_OWN_MODULE();
	ASSERT_EQ(pin(0, CPU), 0);
	attr.disabled = 1;
	fd = perf_open(&attr, -1, CPU, -1);
	ASSERT_GE(fd, 0);
	OPEN_METER(&meter);
	workload_call(&workload, SYS_ioctl, fd, PERF_EVENT_IOC_ENABLE, 0)->rounds = 1000;
	workload_call(&workload, SYS_ioctl, fd, PERF_EVENT_IOC_DISABLE, 0)->rounds = 1000;
	for (int i = 0; i < 4; i++)
		EXPECT_TRUE(meter_run(&meter, &workload));
	EXPECT_GT(perf_count(fd), least_cycles(8000));
}

SYSTEM_TEST(pinned_events_that_fill_the_pmu_are_left_alone)
{
	struct crowd crowd;
	struct meter meter;

	NEED_OWN_MODULE();
	ASSERT_EQ(pin(0, CPU), 0);
	ASSERT_TRUE(module_is_idle());
	crowd_open(&crowd, counters_left(), true);
	EXPECT_EQ(meter_open(&meter, 0), -EBUSY);
	EXPECT_EQ(crowd_counting(&crowd), crowd.size);
	EXPECT_TRUE(module_is_idle());

	crowd_close(&crowd);
	OPEN_METER(&meter);
	EXPECT_TRUE(tour_is_exact(&meter));
}

/* A KVM guest's cycle counter is such an event. */
SYSTEM_TEST(pinned_64_bit_cycles_are_moved_only_to_a_pair)
{
	struct perf_event_attr attr = stock_cycles(cluster_of(CPU));
	char list[PMUUSER_MAX_LIST] = "cycles";
	struct pmuuser_ioc_info info;
	struct crowd crowd = { .size = 1 };
	struct pmuuser *set;

	NEED_OWN_MODULE();
	ASSERT_EQ(module_info(&info), 0);
	NEED(info.types[0].width == 32, "needs 32-bit counters");
	ASSERT_EQ(pin(0, CPU), 0);
	ASSERT_TRUE(module_is_idle());
	attr.config1 = STOCK_LONG;
	attr.exclude_kernel = 1;
	attr.exclude_hv = 1;
	attr.pinned = 1;
	crowd.fd[0] = perf_open(&attr, -1, CPU, -1);

	/* Leave it two general counters, and then one. */
	for (int left = counters_left() - 1; left > 2; left--)
		strcat(list, ",instructions");
	NEED(counters_left() == __builtin_popcount(info.usable), "needs clusters that are alike");
	EXPECT_EQ(pmuuser_open(&set, list, 0), 0);
	EXPECT_EQ(crowd_counting(&crowd), 1);
	pmuuser_close(set);
	crowd_close(&crowd);

	crowd.fd[crowd.size++] = perf_open(&attr, -1, CPU, -1);
	EXPECT_EQ(pmuuser_open(&set, strcat(list, ",instructions"), 0), -EBUSY);
	EXPECT_EQ(crowd_counting(&crowd), 1);
}

SYSTEM_TEST(events_on_the_counters_that_we_take_are_moved)
{
	NEED_OWN_MODULE();
	ASSERT_EQ(pin(0, CPU), 0);
	/* Each pass leaves perf on another third of the counters. */
	for (int pass = 0; pass < 3; pass++) {
		struct crowd crowd, kept = {};
		struct meter meter;

		ASSERT_TRUE(module_is_idle());
		crowd_open(&crowd, counters_left(), true);
		for (int i = 0; i < crowd.size; i++) {
			if (i % 3 == pass)
				kept.fd[kept.size++] = crowd.fd[i];
			else
				close(crowd.fd[i]);
		}
		OPEN_METER(&meter);
		EXPECT_EQ(crowd_counting(&kept), kept.size);
		EXPECT_TRUE(spin_is_exact(&meter));
		meter_close(&meter);
		EXPECT_EQ(crowd_counting(&kept), kept.size);
		crowd_close(&kept);
	}
}

SYSTEM_TEST(flexible_events_that_fill_the_pmu_take_turns)
{
	uint64_t before[32];
	struct crowd crowd;
	struct meter meter;

	NEED_OWN_MODULE();
	ASSERT_EQ(pin(0, CPU), 0);
	crowd_open(&crowd, counters_left(), false);
	OPEN_METER(&meter);
	for (int i = 0; i < crowd.size; i++)
		before[i] = perf_count(crowd.fd[i]);
	/* perf rotates them at each tick, which is at most 10 ms. */
	for (int i = 0; i < 4 * crowd.size; i++) {
		EXPECT_TRUE(spin_is_exact(&meter));
		usleep(on_model() ? 2000 : 5000);
	}
	for (int i = 0; i < crowd.size; i++)
		EXPECT_GT(perf_count(crowd.fd[i]), before[i]);
}

SYSTEM_TEST(perf_gets_every_counter_that_we_do_not_hold)
{
	struct pmuuser_ioc_info info;
	struct crowd crowd;
	struct meter meter;
	int all;

	NEED_OWN_MODULE();
	ASSERT_EQ(module_info(&info), 0);
	ASSERT_EQ(pin(0, CPU), 0);
	ASSERT_TRUE(module_is_idle());
	all = counters_left();
	OPEN_METER(&meter);
	crowd_open(&crowd, all, true);
	/* A counter of instructions is no loss to cycles. */
	EXPECT_EQ(counters_left(), all - (on_apple() || info.usable_high ? 2 : 3));
	EXPECT_EQ(crowd_counting(&crowd), counters_left());
	EXPECT_TRUE(spin_is_exact(&meter));
	crowd_close(&crowd);

	meter_close(&meter);
	crowd_open(&crowd, all, true);
	EXPECT_EQ(crowd_counting(&crowd), all);
}

/* That it still has a counter shows in perf's having one fewer. */
static void *open_and_end(void *set)
{
	pmuuser_open(set, "instructions", PMUUSER_NEED_MODULE);
	spin(1000);
	return NULL;
}

static uint32_t borrowed_after_a_while(void)
{
	struct pmuuser_ioc_info info = {};

	usleep(50000);
	module_info(&info);
	return info.borrowed | info.borrowed_high;
}

SYSTEM_TEST(a_thread_that_has_ended_holds_no_counter)
{
	struct perf_event_attr attr = pmuuser_event(PMUUSER_GENERIC_INSTRUCTIONS);
	struct pmuuser *set = NULL;
	pthread_t thread;
	pid_t child;
	int fd;

	NEED_OWN_MODULE();
	pthread_create(&thread, NULL, open_and_end, &set);
	pthread_join(thread, NULL);
	ASSERT_NE(set, NULL);
	EXPECT_EQ(borrowed_after_a_while(), 0);
	EXPECT_GE(pmuuser_read(set, 0), 2000);

	for (int disabled = 0; disabled < 2; disabled++) {
		child = fork();
		if (!child)
			_exit(pause());
		attr.disabled = disabled;
		fd = perf_open(&attr, child, -1, -1);
		EXPECT_NE(borrowed_after_a_while(), 0);
		kill(child, SIGKILL);
		reap(child);
		usleep(200000);
		EXPECT_EQ(borrowed_after_a_while(), 0);
		EXPECT_NE(perf_count(fd), UINT64_MAX);
	}
}

SYSTEM_TEST(the_log_says_who_has_a_pinned_events_counter)
{
	struct perf_event_attr wide = stock_instructions(cluster_of(CPU));
	char command[100];
	struct pmuuser *set;

	NEED_OWN_MODULE();
	sleep(6);
	while (!pmuuser_open(&set, "instructions", PMUUSER_NEED_MODULE))
		;
	wide.pinned = 1;
	EXPECT_EQ(perf_count(perf_open(&wide, -1, CPU, -1)), UINT64_MAX);
	usleep(50000);
	snprintf(command, sizeof(command),
		 "dmesg | grep -q 'CPU %d found no counter.*sharing_test.%d'", CPU, getpid());
	EXPECT_EQ(shell(command), 0);
}

SYSTEM_TEST(watchdog_gives_up_the_cycle_counter)
{
	struct pmuuser *cycles;
	struct crowd crowd;
	struct meter meter;

	NEED_MODEL();
	NEED(!on_apple() && !strcmp(getenv("PMUUSER_LAB_KERNEL"), "debug"),
	     "needs the perf watchdog");
	ASSERT_EQ(write_file(NMI_WATCHDOG, "1"), 0);
	EXPECT_EQ(pmuuser_open(&cycles, "cycles", PMUUSER_RAW_CYCLES_PMUV3), 0);
	pmuuser_close(cycles);
	OPEN_METER(&meter);
	EXPECT_TRUE(tour_is_exact(&meter));

	for (int restarts = 0; restarts < 2; restarts++) {
		EXPECT_EQ(pin(0, CPU), 0);
		crowd_open(&crowd, counters_left(), true);
		EXPECT_EQ(crowd_counting(&crowd), counters_left() - 1);
		crowd_close(&crowd);
		EXPECT_TRUE(tour_is_exact(&meter));
		EXPECT_EQ(write_file(NMI_WATCHDOG, "0"), 0);
		EXPECT_EQ(write_file(NMI_WATCHDOG, restarts ? "0" : "1"), 0);
	}
}

/* Stock perf's direct read of an event that is on a general counter. */
static __attribute__((__noinline__, __noclone__)) uint32_t
rdpmc_gain(const volatile struct perf_event_mmap_page *page, uint64_t rounds)
{
	uint64_t before, after;

	__asm__ __volatile__("	msr	pmselr_el0, %3\n"
			     "	isb\n"
			     "	mrs	%0, pmxevcntr_el0\n"
			     "1:	subs	%2, %2, #1\n"
			     "	b.ne	1b\n"
			     "	mrs	%1, pmxevcntr_el0"
			     : "=&r"(before), "=&r"(after), "+r"(rounds)
			     : "r"((uint64_t)page->index - 1)
			     : "cc");
	return after - before;
}

/* In a child, so that the sysctl is put back even after a SIGILL. */
static bool rdpmc_works_throughout(void)
{
	struct perf_event_attr attr = stock_instructions(cluster_of(CPU));
	struct perf_event_mmap_page *page;
	struct meter early, meter;
	bool exact;

	/* The first set is there before the event, and the others come after it. */
	attr.config1 = STOCK_RDPMC;
	if (pin(0, CPU) || meter_open(&early, PMUUSER_NEED_DIRECT))
		return false;
	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, perf_open(&attr, 0, -1, -1), 0);
	if (page == MAP_FAILED || !page->cap_user_rdpmc)
		return false;
	exact = is_exactly("rdpmc after a set", rdpmc_gain(page, 10000), 20000 + mrs_cost());
	exact &= spin_is_exact(&early);
	meter_close(&early);

	for (int i = 0; i < scaled(4, 100); i++) {
		exact &= is_exactly("rdpmc alone", rdpmc_gain(page, 10000), 20000 + mrs_cost());
		if (meter_open(&meter, PMUUSER_NEED_DIRECT))
			return false;
		exact &= is_exactly("rdpmc before a set", rdpmc_gain(page, 10000),
				    20000 + mrs_cost());
		exact &= i % 2 ? spin_is_exact(&meter) : tour_is_exact(&meter) && !pin(0, CPU);
		meter_close(&meter);
	}
	return exact;
}

SYSTEM_TEST(stock_rdpmc_in_the_same_thread)
{
	pid_t child;

	NEED_OWN_MODULE();
	NEED(!write_file(USER_ACCESS, "1"), "this PMU's driver has no direct reads");
	child = fork();
	if (!child)
		_exit(!rdpmc_works_throughout());
	EXPECT_EQ(reap(child), 0);
	EXPECT_EQ(write_file(USER_ACCESS, "0"), 0);
}

/* Linux leaves access on after its last reader, if a CPU-wide event is counting. */
SYSTEM_TEST(forgotten_access_shows_no_owners_counts)
{
	struct perf_event_attr wide = stock_cycles(cluster_of(CPU)),
			       reader = stock_instructions(cluster_of(CPU));
	struct pmuuser *set;
	uint64_t left = 0;
	pid_t child;

	NEED_OWN_MODULE();
	NEED_USER_ACCESS();
	ASSERT_EQ(pin(0, CPU), 0);
	ASSERT_EQ(write_file(USER_ACCESS, "1"), 0);
	ASSERT_GE(perf_open(&wide, -1, CPU, -1), 0);
	reader.config1 = STOCK_RDPMC;
	close(perf_open(&reader, 0, -1, -1));
	child = fork();
	if (!child) {
		if (pmuuser_open(&set, "instructions", 0))
			_exit(1);
		spin(100000);
		_exit(raise(SIGSTOP));
	}
	ASSERT_EQ(waitpid(child, NULL, WUNTRACED), child);
	if (can_mrs()) {
		struct pmuuser_ioc_info info;

		module_info(&info);
		__asm__ __volatile__("msr pmselr_el0, %1\n isb\n mrs %0, pmxevcntr_el0"
				     : "=r"(left)
				     : "r"((uint64_t)__builtin_ctz(info.borrowed)));
	}
	EXPECT_LT(left & INT32_MAX, 200000);
	kill(child, SIGCONT);
	EXPECT_EQ(reap(child), 0);
	EXPECT_EQ(write_file(USER_ACCESS, "0"), 0);
}

/* On the debug kernel these interrupts are NMIs, and land inside our switches. */
SYSTEM_TEST(samples_of_the_kernel_land_in_every_switch)
{
	struct reader bystander = { .cpu = CPU, .busy = true, .bystander = true };
	struct perf_event_attr attr = stock_instructions(cluster_of(CPU));
	struct meter meter;
	int fd;

	NEED_MODEL();
	ASSERT_EQ(pin(0, CPU), 0);
	OPEN_METER(&meter);
	reader_start(&bystander);
	ASSERT_EQ(set_perf_throttle(false), 0);
	attr.exclude_kernel = 0;
	attr.sample_period = 50021;
	fd = perf_open(&attr, -1, CPU, -1);
	EXPECT_GE(fd, 0);
	for (int i = 0; i < scaled(6, 100); i++) {
		struct workload workload = {};

		for (int step = 0; step < WORKLOAD_STEPS; step++)
			workload_nap(&workload, 100)->rounds = 1 + 7 * (i + step);
		EXPECT_TRUE(meter_run(&meter, &workload));
	}
	close(fd);
	EXPECT_EQ(set_perf_throttle(true), 0);
	EXPECT_TRUE(meter_cycles_agree(&meter));
	EXPECT_EQ(reader_stop(&bystander), 0);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* The owner reads clocks, faults and splits without stopping its counters, and they are right. */
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <linux/seccomp.h>
#include <time.h>

#include "counting.h"
#include "perf_events.h"
#include "private.h"

#define MIXED "instructions,task-clock,page-faults,cycles"
enum { INSTRUCTIONS, CLOCK, FAULTS, CYCLES, EVENTS };

#define MS 1000000ULL
#define PAGES 7

static struct pmuuser *set;

struct reading {
	uint64_t counts[EVENTS];
	uint64_t split[EVENTS][PMUUSER_MAX_CORE_TYPES];
};

static void *take_reading(void *arg)
{
	struct reading *reading = arg;

	pmuuser_read_all(set, reading->counts);
	pmuuser_read_split(set, reading->split);
	return NULL;
}

/* Any other thread asks the kernel. */
static struct reading kernels_reading(void)
{
	struct reading reading = {};
	pthread_t thread;

	if (!pthread_create(&thread, NULL, take_reading, &reading))
		pthread_join(thread, NULL);
	return reading;
}

static uint64_t thread_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static void touch_pages(void)
{
	size_t size = getpagesize();
	char *pages = mmap(NULL, PAGES * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	for (int i = 0; i < PAGES; i++)
		__atomic_store_n(&pages[i * size], 1, __ATOMIC_RELAXED);
	munmap(pages, PAGES * size);
}

TEST(the_clock_needs_no_syscall)
{
	uint64_t before[2], after[2], split[2][PMUUSER_MAX_CORE_TYPES];

	NEED_DIRECT();
	OPEN(&set, "task-clock,instructions", 0);
	ASSERT_TRUE(pmuuser_is_direct(set, 0));
	ASSERT_EQ(filter_syscall(SYS_ioctl, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW, 0), 0);
	ASSERT_EQ(pmuuser_read_all(set, before), 0);
	spin(10000);
	ASSERT_EQ(pmuuser_read_all(set, after), 0);
	EXPECT_GT(after[0], before[0]);
	EXPECT_GE(pmuuser_read(set, 0), after[0]);
	EXPECT_EQ(pmuuser_read_split(set, split), 0);
}

TEST(the_clock_runs_while_the_thread_does)
{
	uint64_t ours, kernels;

	NEED_DIRECT();
	OPEN(&set, MIXED, 0);
	kernels = thread_time();
	ours = pmuuser_read(set, CLOCK);
	while (thread_time() - kernels < 40 * MS) {
		stride(10000);
		usleep(20000);
	}
	ours = pmuuser_read(set, CLOCK) - ours;
	kernels = thread_time() - kernels;
	EXPECT_GT(ours, kernels * 9 / 10);
	EXPECT_LT(ours, kernels * 11 / 10);
}

TEST(no_way_of_reading_runs_backwards)
{
	uint64_t last[EVENTS] = {}, now[EVENTS];

	NEED_DIRECT();
	OPEN(&set, MIXED, 0);
	for (unsigned int i = 0; i < 60; i++) {
		if (i % 5 == 4)
			pin(0, tour_cpu(i));
		touch_pages();
		if (i % 3 == 0)
			memcpy(now, kernels_reading().counts, sizeof(now));
		else if (i % 3 == 1)
			ASSERT_EQ(pmuuser_read_all(set, now), 0);
		for (unsigned int n = 0; n < EVENTS; n++) {
			if (i % 3 == 2)
				now[n] = pmuuser_read(set, n);
			ASSERT_GT(now[n], last[n]) TH_LOG("event %u in round %u", n, i);
			last[n] = now[n];
		}
	}
}

TEST(faults_are_exact)
{
	uint64_t before[EVENTS], after[EVENTS], alone;

	NEED_DIRECT();
	OPEN(&set, MIXED, 0);
	EXPECT_FALSE(pmuuser_is_direct(set, FAULTS));
	/* The first round also faults the code in. */
	for (int i = 0; i < 2; i++) {
		pmuuser_read_all(set, before);
		touch_pages();
		pmuuser_read_all(set, after);
		touch_pages();
		alone = pmuuser_read(set, FAULTS);
	}
	EXPECT_EQ(after[FAULTS] - before[FAULTS], PAGES);
	EXPECT_EQ(alone - after[FAULTS], PAGES);
}

TEST(a_disabled_set_reads_as_it_does_in_the_kernel)
{
	struct reading own = {}, kernels;
	uint64_t clock;

	NEED_DIRECT();
	OPEN(&set, MIXED, PMUUSER_DISABLED);
	EXPECT_EQ(pmuuser_read(set, CLOCK), 0);
	for (unsigned int i = 0; i < 4; i++) {
		ASSERT_EQ(pmuuser_enable(set), 0);
		hop(1000);
		if (i == 2)
			ASSERT_EQ(pmuuser__module_preset(set, 1000), 0);
		pin(0, tour_cpu(i));
		touch_pages();
		ASSERT_EQ(pmuuser_disable(set), 0);
		/* Alone and first, since a read of the faults brings the whole page up to date. */
		clock = pmuuser_read(set, CLOCK);
		take_reading(&own);
		EXPECT_EQ(clock, own.counts[CLOCK]);
		touch_pages();
		kernels = kernels_reading();
		EXPECT_GT(own.counts[CLOCK], 1000);
		EXPECT_EQ(memcmp(&own, &kernels, sizeof(own)), 0) TH_LOG("round %u", i);
	}
	ASSERT_EQ(pmuuser_reset(set), 0);
	take_reading(&own);
	EXPECT_EQ(memcmp(&own, &(struct reading){}, sizeof(own)), 0);
}

/* An overflow makes the page newer than what was published. */
TEST(a_snapshot_is_no_older_than_what_was_published)
{
	uint64_t published, snapshot[EVENTS];

	NEED_DIRECT();
	OPEN(&set, MIXED, 0);
	ASSERT_EQ(pmuuser__module_preset(set, (1ULL << 63) - 100000), 0);
	spin(10000);
	published = pmuuser_read(set, CLOCK);
	ASSERT_EQ(pmuuser_publish(set), 0);
	spin(100000);
	ASSERT_EQ(pmuuser_snapshot(set, snapshot), 0);
	EXPECT_GE(snapshot[CLOCK], published);
}

TEST(a_thread_that_may_not_read_the_timer_asks_the_kernel)
{
	uint64_t before;

	NEED_DIRECT();
	/* Before Linux 6.12 any thread may. */
	if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV))
		ASSERT_TRUE(linux_is_before(6, 12));
	OPEN(&set, MIXED, 0);
	before = pmuuser_read(set, CLOCK);
	spin(10000);
	EXPECT_GT(pmuuser_read(set, CLOCK), before);
	prctl(PR_SET_TSC, PR_TSC_ENABLE);
}

TEST_HARNESS_MAIN

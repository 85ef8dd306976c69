// SPDX-License-Identifier: GPL-2.0-only
/* perf swaps the contexts of threads that inherited our events, and their counters go along. */
#include <pthread.h>
#include <stdatomic.h>

#include "full_group.h"
#include "system.h"

#define CPU 1
#define THREADS 3
#define ROUNDS 100000

static int open_inherited(unsigned int generic, pid_t tid, bool disabled)
{
	struct perf_event_attr attr = pmuuser_event(generic);

	attr.inherit = 1;
	attr.disabled = disabled;
	return perf_open(&attr, tid, -1, -1);
}

/* Each yield then switches, so a number of them decides who has whose context. */
static int take_turns_strictly(void)
{
	struct sched_param param = { .sched_priority = 1 };

	return pin(0, CPU) ?: sched_setscheduler(0, SCHED_FIFO, &param);
}

static void *yield(void *times)
{
	for (uintptr_t i = 0; i < (uintptr_t)times; i++)
		sched_yield();
	return NULL;
}

/* By then the thread whose context it has may have ended. */
static void *yield_and_own_a_set(void *times)
{
	struct pmuuser *set;
	uint64_t cycles;

	yield(times);
	if (pmuuser_open(&set, "cycles", PMUUSER_NEED_MODULE))
		return "a set did not open";
	cycles = pmuuser_read(set, 0);
	spin(ROUNDS);
	sched_yield();
	cycles = pmuuser_read(set, 0) - cycles;
	pmuuser_close(set);
	return cycles >= ROUNDS && cycles < 20 * ROUNDS ? NULL : "a set did not count";
}

SYSTEM_TEST(a_set_keeps_off_the_counters_of_a_context_that_came_by_a_swap)
{
	NEED_MODEL();
	ASSERT_EQ(take_turns_strictly(), 0);
	for (uintptr_t shift = 0; shift < 4; shift++) {
		int cycles = open_inherited(PMUUSER_GENERIC_CYCLES, 0, false);
		int branches = open_inherited(PMUUSER_GENERIC_BRANCHES, 0, false);
		pthread_t threads[THREADS];
		void *wrong;

		ASSERT_GE(cycles | branches, 0);
		for (uintptr_t i = 0; i < THREADS; i++)
			ASSERT_EQ(pthread_create(&threads[i], NULL, yield_and_own_a_set,
						 (void *)(shift + 5 * i)),
				  0);
		for (int i = 0; i < THREADS; i++) {
			pthread_join(threads[i], &wrong);
			EXPECT_EQ(wrong, NULL) TH_LOG("%s", (char *)wrong);
		}
		EXPECT_EQ(yield_and_own_a_set(NULL), NULL);
		EXPECT_EQ(perf_count(branches) / ROUNDS, THREADS + 1);
		EXPECT_GE(perf_count(cycles) / ROUNDS, THREADS + 1);
		close(cycles);
		close(branches);
	}
	EXPECT_TRUE(module_is_idle());
}

static atomic_bool stop;

static void *count_cycles_and_yield(void *unused)
{
	int fd = open_inherited(PMUUSER_GENERIC_CYCLES, 0, false);
	pthread_t child;

	pthread_create(&child, NULL, yield, NULL);
	pthread_join(child, NULL);
	for (int i = 0; i < 20; i++) {
		spin(ROUNDS / 10);
		sched_yield();
	}
	stop = true;
	close(fd);
	return fd < 0 ? "its event did not open" : unused;
}

/* Before Linux 6.2 the stock events of these two are alike, and in a context of their own. */
SYSTEM_TEST(stock_events_are_not_swapped_onto_a_siblings_counters)
{
	struct full_group group;
	uint64_t counts[4 + 32];
	pthread_t sibling;
	void *wrong;
	int fd;

	NEED_MODEL();
	ASSERT_EQ(take_turns_strictly(), 0);
	fd = open_inherited(PMUUSER_GENERIC_BRANCHES, 0, false);
	ASSERT_GE(fd, 0);
	ASSERT_EQ(pthread_create(&sibling, NULL, yield, NULL), 0);
	pthread_join(sibling, NULL);

	full_group_open(&group, cluster_of(CPU), 2, true);
	ASSERT_EQ(pthread_create(&sibling, NULL, count_cycles_and_yield, NULL), 0);
	while (!stop)
		sched_yield();
	pthread_join(sibling, &wrong);
	EXPECT_EQ(wrong, NULL);

	/* They count the same, so one that shared a counter with ours stands out. */
	ASSERT_EQ(ioctl(group.fd[0], PERF_EVENT_IOC_DISABLE, 0), 0);
	ASSERT_GT(read(group.fd[0], counts, sizeof(counts)), 0);
	EXPECT_GT(counts[3], 2 * ROUNDS);
	EXPECT_LT(counts[3] - counts[4] + 2000, 4000);
	full_group_close(&group);
	close(fd);
}

static bool counters_come_back(void)
{
	struct pmuuser_ioc_info info;

	for (int i = 0; i < 300; i++) {
		if (!module_info(&info) && !info.borrowed && !info.borrowed_high)
			return true;
		usleep(10000);
	}
	return false;
}

SYSTEM_TEST(an_event_that_ends_in_another_thread_gives_its_counter_back)
{
	NEED_MODEL();
	ASSERT_EQ(take_turns_strictly(), 0);
	for (uintptr_t i = 0; i < 4; i++) {
		pid_t child = fork();
		pthread_t thread;
		int fd;

		if (!child) {
			raise(SIGSTOP);
			pthread_create(&thread, NULL, yield, (void *)2);
			yield((void *)(i / 2));
			_exit(pthread_join(thread, NULL));
		}
		ASSERT_EQ(waitpid(child, NULL, WUNTRACED), child);
		fd = open_inherited(PMUUSER_GENERIC_CYCLES, child, i % 2);
		ASSERT_GE(fd, 0);
		kill(child, SIGCONT);
		EXPECT_EQ(reap(child), 0);
		EXPECT_TRUE(counters_come_back()) TH_LOG("case %lu", i);
		close(fd);
	}
}

TEST_HARNESS_MAIN

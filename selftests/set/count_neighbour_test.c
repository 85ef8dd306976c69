// SPDX-License-Identifier: GPL-2.0-only
/* A reader and perf on the same cores: neither upsets the other. */
#include <stdatomic.h>
#include <sys/wait.h>

#include "counting.h"

#define USER_ACCESS "/proc/sys/kernel/perf_user_access"
#define ROUNDS 20000

/* A thread that counts known work over and over, on one CPU after another. */
struct reader {
	pthread_t thread;
	atomic_bool stop;
	atomic_ulong checks;
	unsigned long wrong;
};

static void *reader_main(void *arg)
{
	struct reader *reader = arg;
	struct pmuuser *set;

	if (pmuuser_open(&set, "instructions,cycles", PMUUSER_NEED_DIRECT))
		abort();
	do {
		if (reader->checks % 64 == 0)
			pin(0, tour_cpu(reader->checks / 64));
		reader->wrong += !agrees(spin_instructions(set, ROUNDS), 2 * ROUNDS);
		reader->checks++;
	} while (!reader->stop);
	pmuuser_close(set);
	return NULL;
}

static void start_reader(struct reader *reader)
{
	if (pthread_create(&reader->thread, NULL, reader_main, reader))
		abort();
	while (!reader->checks)
		usleep(1000);
}

/* Returns how many of its counts were wrong. */
static unsigned long stop_reader(struct reader *reader)
{
	reader->stop = true;
	pthread_join(reader->thread, NULL);
	return reader->wrong;
}

FIXTURE(beside_perf)
{
	struct reader reader;
};

FIXTURE_SETUP(beside_perf)
{
}

FIXTURE_TEARDOWN(beside_perf)
{
}

TEST_F_TIMEOUT(beside_perf, perf_stat_starts_and_stops, 600)
{
	NEED_DIRECT();
	NEED_OWN_MODULE();
	NEED(!shell("command -v perf >/dev/null"), "needs perf");
	start_reader(&self->reader);
	for (int i = 0; i < scaled(1, 30); i++) {
		write_file(USER_ACCESS, i % 2 ? "0" : "1");
		EXPECT_EQ(shell("perf stat -a -x, -e cycles,instructions true 2>&1 | "
				"grep -q '^[1-9][0-9]*,.*instructions'"),
			  0);
	}
	write_file(USER_ACCESS, "0");
	EXPECT_EQ(stop_reader(&self->reader), 0);
}

TEST_F_TIMEOUT(beside_perf, user_access_flips, 600)
{
	NEED_DIRECT();
	NEED_OWN_MODULE();
	NEED(!access(USER_ACCESS, W_OK), "this PMU has no such sysctl");
	start_reader(&self->reader);
	for (int i = 0; i < scaled(40, 2000); i++) {
		unsigned long checks = self->reader.checks;

		ASSERT_EQ(write_file(USER_ACCESS, i % 2 ? "0" : "1"), 0);
		while (self->reader.checks < checks + 2)
			usleep(100);
	}
	EXPECT_EQ(stop_reader(&self->reader), 0);
}

/* With no switch between the write and the read, only the backstop can help. */
TEST(owner_itself_turns_user_access_off)
{
	struct pmuuser *set;

	NEED_DIRECT();
	NEED_OWN_MODULE();
	NEED(!access(USER_ACCESS, W_OK), "this PMU has no such sysctl");
	OPEN(&set, "instructions", 0);
	for (int i = 0; i < 10; i++) {
		ASSERT_EQ(write_file(USER_ACCESS, "1"), 0);
		ASSERT_EQ(write_file(USER_ACCESS, "0"), 0);
		EXPECT_COUNT(spin_instructions(set, 10000), 20000);
	}
	pmuuser_close(set);
}

TEST_SIGNAL(owner_still_gets_other_sigills, SIGILL)
{
	struct pmuuser *set;

	if (!pmuuser_open(&set, "cycles", 0))
		__asm__ __volatile__("mrs x0, sctlr_el1" : : : "x0");
}

TEST_F_TIMEOUT(beside_perf, both_count_exactly, 600)
{
	const struct cluster *list;
	int count = clusters(&list);
	struct pmuuser *set;

	NEED_DIRECT();
	NEED(!geteuid(), "needs root");
	OPEN(&set, "instructions,cycles", 0);
	start_reader(&self->reader);
	for (int i = 0; i < scaled(8, 200); i++) {
		const struct cluster *cluster = &list[i % count];
		struct perf_event_attr attr = stock_instructions(cluster);
		int task, cpu;

		ASSERT_EQ(pin(0, cluster->first_cpu), 0);
		task = perf_open(&attr, 0, -1, -1);
		/* Overflows, which restart the PMU from the driver's interrupt. */
		attr.config = on_apple() ? 0x02 : 0x11;
		attr.sample_period = 300000;
		cpu = perf_open(&attr, -1, cluster->first_cpu, -1);
		ASSERT_GE(task, 0);
		ASSERT_GE(cpu, 0);

		perf_spin(task, 1);
		EXPECT_COUNT(perf_spin(task, 500001) - perf_spin(task, 1), 1000000);
		EXPECT_COUNT(spin_instructions(set, 500000), 1000000);
		EXPECT_GT(perf_count(cpu), least_cycles(200000));
		close(cpu);
		close(task);
	}
	EXPECT_EQ(stop_reader(&self->reader), 0);
	pmuuser_close(set);
}

TEST_HARNESS_MAIN

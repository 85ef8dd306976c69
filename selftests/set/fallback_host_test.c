// SPDX-License-Identifier: GPL-2.0-only
/* The stock perf backend on this very machine, with software events, which need no PMU. */
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <pmuuser.h>

#include "kselftest_harness.h"

#define PAGES 500

/* Ask the kernel, and not the library, whether this host forbids perf. */
static bool perf_is_allowed(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.exclude_kernel = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	return fd >= 0 && !close(fd);
}

#define NEED_PERF(ret)                                          \
	do {                                                    \
		if (!perf_is_allowed())                         \
			SKIP(return, "this host forbids perf"); \
		ASSERT_EQ(0, ret)                               \
		TH_LOG("%s", pmuuser_error());                  \
	} while (0)

/* A sanitizer's shadow memory would add faults of its own. */
static __attribute__((__no_sanitize_address__)) void fault(void)
{
	size_t size = PAGES * (size_t)getpagesize();
	char *memory = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < size; i += getpagesize())
		__atomic_store_n(&memory[i], 1, __ATOMIC_RELAXED);
	munmap(memory, size);
}

TEST(a_set_counts_stops_and_resets)
{
	struct pmuuser_sched sched;
	struct pmuuser *set;
	uint64_t counts[2];

	NEED_PERF(pmuuser_open(&set, "task-clock,page-faults", 0));
	fault();
	usleep(1000);
	ASSERT_EQ(0, pmuuser_disable(set));
	fault();
	ASSERT_EQ(0, pmuuser_read_all(set, counts));
	EXPECT_GT(counts[0], 0);
	EXPECT_GE(counts[1], PAGES);
	EXPECT_LT(counts[1], PAGES + 100);
	ASSERT_EQ(0, pmuuser_read_sched(set, &sched));
	EXPECT_GE(sched.switches, 1);
	ASSERT_EQ(0, pmuuser_reset(set));
	EXPECT_EQ(0, pmuuser_read(set, 1));
	pmuuser_close(set);
}

TEST(an_attached_process_includes_its_children)
{
	struct pmuuser *set;

	NEED_PERF(pmuuser_attach_process(&set, "page-faults", 0, 0));
	if (!fork()) {
		fault();
		_exit(0);
	}
	wait(NULL);
	EXPECT_GE(pmuuser_read(set, 0), PAGES);
	EXPECT_LT(pmuuser_read(set, 0), 2 * PAGES);
	pmuuser_close(set);
}

#define TWINS 8

/* Each child waits for the end of @hold, and then faults. */
static void keep_forking(int hold)
{
	for (int i = 0; i < 12; i++) {
		if (!fork()) {
			read(hold, &i, 1);
			fault();
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		continue;
}

TEST(a_child_born_during_an_attach_has_all_events_or_none)
{
	for (int round = 0; round < 20; round++) {
		uint64_t counts[TWINS];
		struct pmuuser *set;
		pid_t forker;
		int hold[2];

		ASSERT_EQ(0, pipe(hold));
		forker = fork();
		if (!forker) {
			close(hold[1]);
			keep_forking(hold[0]);
			_exit(0);
		}
		usleep(100 * round);
		NEED_PERF(pmuuser_attach_process(
			&set, "faults,faults,faults,faults,faults,faults,faults,faults", forker,
			0));
		close(hold[0]);
		close(hold[1]);
		waitpid(forker, NULL, 0);
		ASSERT_EQ(0, pmuuser_read_all(set, counts));
		/* They start one after another, while the forker runs. */
		EXPECT_LT(counts[0] - counts[TWINS - 1], PAGES);
		pmuuser_close(set);
	}
}

TEST(descriptors_that_a_daemon_has_reused_are_left_alone)
{
	struct pmuuser *set;
	uint64_t count;
	int files[4];

	closefrom(3);
	NEED_PERF(pmuuser_open(&set, "task-clock", 0));
	closefrom(3);
	for (int i = 0; i < 4; i++)
		files[i] = open("/dev/zero", O_RDONLY);
	EXPECT_EQ(-EBADF, pmuuser_read_all(set, &count));
	pmuuser_close(set);
	for (int i = 0; i < 4; i++)
		EXPECT_EQ(0, close(files[i]));
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* Reads under a debugger: each one ends, and is right wherever it is interrupted. */
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "counting.h"
#include "private.h"

static struct pmuuser *set;

/* Inline, so that stepping from here comes to the read at once. */
static inline __attribute__((__always_inline__)) void stop(pid_t pid)
{
	register long number __asm__("x8") = SYS_kill;
	register long target __asm__("x0") = pid;
	register long signal __asm__("x1") = SIGSTOP;

	__asm__ __volatile__("svc #0" : "+r"(target) : "r"(number), "r"(signal) : "memory");
}

static int stopped_by(pid_t pid)
{
	int status;

	return waitpid(pid, &status, 0) == pid && WIFSTOPPED(status) ? WSTOPSIG(status) : -1;
}

static int step(pid_t pid)
{
	return ptrace(PTRACE_SINGLESTEP, pid, 0, 0) ? -1 : stopped_by(pid);
}

/* Returns 0 if all that was read while being stepped is true. */
static int read_in_every_way(void)
{
	struct pmuuser_sched first, sched;
	uint64_t counts[2], snapshot[2];
	pid_t pid = getpid();
	int failed;

	if (ptrace(PTRACE_TRACEME, 0, 0, 0) || pin(0, tour_cpu(1)) ||
	    pmuuser_open(&set, "instructions,context-switches", 0) ||
	    pmuuser_read_sched(set, &first))
		return 100;
	stop(pid);
	failed = pmuuser_read_all(set, counts) | pmuuser_publish(set) |
		 pmuuser_snapshot(set, snapshot) | pmuuser_read_sched(set, &sched);
	stop(pid);
	return failed || !counts[0] || counts[1] < 5 || snapshot[0] <= counts[0] ||
	       snapshot[1] <= counts[1] || sched.switches <= snapshot[1] ||
	       sched.cpu != first.cpu || sched.core_type != first.core_type;
}

/* Steps a child from its first stop to its second, and returns its status, or -1. */
static int step_through(int (*reads)(void), int limit)
{
	pid_t child = fork();
	int signo;

	if (!child)
		_exit(reads());
	if (stopped_by(child) != SIGSTOP)
		return -1;
	do
		signo = step(child);
	while (signo == SIGTRAP && --limit);
	if (signo != SIGSTOP)
		kill(child, SIGKILL);
	ptrace(PTRACE_CONT, child, 0, 0);
	return reap(child);
}

TEST(every_read_ends)
{
	NEED_DIRECT();
	EXPECT_EQ(step_through(read_in_every_way, 3000), 0);
}

static int read_the_clock(void)
{
	uint64_t first, second, counts[2];
	pid_t pid = getpid();
	int failed;

	if (ptrace(PTRACE_TRACEME, 0, 0, 0) || pmuuser_open(&set, "task-clock,instructions", 0))
		return 100;
	first = pmuuser_read(set, 0);
	stop(pid);
	second = pmuuser_read(set, 0);
	failed = pmuuser_read_all(set, counts);
	stop(pid);
	return failed || second <= first || counts[0] <= second ||
	       pmuuser_read(set, 0) <= counts[0];
}

TEST(a_read_of_the_clock_ends)
{
	NEED_DIRECT();
	EXPECT_EQ(step_through(read_the_clock, 3000), 0);
}

static int read_sched_without_proc(void)
{
	struct pmuuser_sched sched;
	pid_t pid = getpid();
	int failed;

	if (ptrace(PTRACE_TRACEME, 0, 0, 0) || pmuuser_core_types() < 0 || chroot("/sys") ||
	    pmuuser_open(&set, "task-clock", 0) || pmuuser_path(set) != PMUUSER_PATH_PERF)
		return 100;
	stop(pid);
	failed = pmuuser_read_sched(set, &sched);
	stop(pid);
	return failed || sched.switches < 5;
}

TEST(the_fallbacks_read_of_switches_ends)
{
	NEED(!geteuid(), "needs root");
	EXPECT_EQ(step_through(read_sched_without_proc, 3000), 0);
}

/* clang-format off */
FIXTURE(layout) {};
/* clang-format on */

/* Each is read by other code. @cost is for 32-bit counters, the dearer kind. */
FIXTURE_VARIANT(layout)
{
	const char *events;
	unsigned int instructions;
	unsigned int cost;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(layout, cycles_and_run) { "cycles,instructions,cycles,instructions", 1, 34 };
FIXTURE_VARIANT_ADD(layout, run) { "instructions,instructions,instructions", 0, 32 };
FIXTURE_VARIANT_ADD(layout, scattered) { "instructions,cycles,instructions", 0, 35 };
/* clang-format on */

FIXTURE_SETUP(layout)
{
	NEED(!on_apple() || strstr(variant->events, "cycles"),
	     "an Apple core has two counters for instructions");
}

FIXTURE_TEARDOWN(layout)
{
}

/* Either side of where every kind of counter changes its offset. */
#define FIRST_COUNT ((1ULL << 63) - 1000000)
#define LATER_COUNT ((1ULL << 63) + 1000000)
#define STEPS 64
static volatile int handled;

static bool plausible(uint64_t count)
{
	return count - FIRST_COUNT < 500000 || count - LATER_COUNT < 500000;
}

static void jump_ahead(int signal)
{
	handled += !pmuuser__module_preset(set, LATER_COUNT);
}

static int read_repeatedly(const char *events)
{
	pid_t pid = getpid();
	int wrong = 0;

	signal(SIGUSR1, jump_ahead);
	if (ptrace(PTRACE_TRACEME, 0, 0, 0) || pmuuser_open(&set, events, 0))
		return 100;
	for (int i = 0; i < STEPS; i++) {
		uint64_t one, all[6] = { 0 };

		pmuuser__module_preset(set, FIRST_COUNT);
		stop(pid);
		one = pmuuser_read(set, 0);
		wrong |= pmuuser_read_all(set, all + 1);
		wrong |= !plausible(one) || all[1] < one || all[0] || all[1 + pmuuser_size(set)];
		for (unsigned int n = 1; n <= pmuuser_size(set); n++)
			wrong |= !plausible(all[n]);
	}
	return handled == STEPS ? !!wrong : 101;
}

/* At each instruction in turn: another core, and a new offset and register. */
TEST_F_TIMEOUT(layout, interrupted_at_every_instruction, 300)
{
	pid_t child;

	NEED_DIRECT();
	child = fork();
	if (!child)
		_exit(read_repeatedly(variant->events));
	for (int steps = 0; steps < STEPS; steps++) {
		ASSERT_EQ(stopped_by(child), SIGSTOP);
		for (int i = 0; i < steps; i++)
			ASSERT_EQ(step(child), SIGTRAP);
		ASSERT_EQ(pin(child, tour_cpu(steps)), 0);
		ASSERT_EQ(ptrace(PTRACE_CONT, child, 0, SIGUSR1), 0);
	}
	EXPECT_EQ(reap(child), 0);
}

static void *read_from_afar(void *counts)
{
	return pmuuser_read_all(set, counts) ? NULL : counts;
}

/* A set that is open already moves the run down by a slot. */
TEST_F(layout, agrees_with_the_kernel)
{
	NEED_DIRECT();
	for (int held = 0; held < 2; held++) {
		uint64_t direct[5] = { 0 }, by_kernel[5] = { 0 };
		struct pmuuser *other = NULL;
		pthread_t thread;
		void *result;

		if (held && pmuuser_open(&other, "instructions", 0))
			break;
		if (pmuuser_open(&set, variant->events, PMUUSER_NEED_MODULE)) {
			EXPECT_TRUE(held);
			break;
		}
		spin(100000);
		ASSERT_EQ(pmuuser_disable(set), 0);
		ASSERT_EQ(pmuuser_read_all(set, direct), 0);
		ASSERT_EQ(pthread_create(&thread, NULL, read_from_afar, by_kernel), 0);
		pthread_join(thread, &result);
		EXPECT_NE(result, NULL);
		EXPECT_GE(direct[variant->instructions], 200000);
		EXPECT_EQ(memcmp(direct, by_kernel, sizeof(direct)), 0);
		pmuuser_close(set);
	}
}

static __attribute__((__noinline__, __noclone__)) void read_all_twice(const struct pmuuser *from,
								      uint64_t *counts)
{
	pmuuser_read_all(from, counts);
	pmuuser_read_all(from, counts + 4);
}

TEST_F(layout, cost)
{
	uint64_t counts[8], cost;

	NEED_DIRECT();
	NEED(counts_are_exact() && !on_apple(), "needs exact counts on PMUv3");
	OPEN(&set, variant->events, 0);
	read_all_twice(set, counts);
	cost = counts[4 + variant->instructions] - counts[variant->instructions];
	TH_LOG("%llu instructions", (unsigned long long)cost);
	EXPECT_GT(cost, 0);
	/* The second call here is a tail call, after an epilogue of its own. */
	EXPECT_LE(cost, variant->cost + 3);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* The direct reads: what they cost, and that nothing can break into one. */
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <pmuuser_uapi.h>

#include "counting.h"

/* The descriptor that the next set will get. The library holds the device's meanwhile. */
static int next_set_descriptor(void)
{
	int device = dup(0), set = dup(0);

	close(device);
	close(set);
	return set;
}

/* Start every count from @value, to come to an overflow without the wait. */
static int preset(int fd, uint64_t value)
{
	struct pmuuser_ioc_control arg = {
		.size = sizeof(arg),
		.op = PMUUSER_CONTROL_RESET,
		.value = value,
	};

	return ioctl(fd, PMUUSER_IOC_CONTROL, &arg);
}

TEST(no_syscall)
{
	struct pmuuser_sched sched;
	struct pmuuser *set;
	uint64_t counts[3];
	pid_t child;

	NEED_DIRECT();
	child = fork();
	if (!child) {
		if (pmuuser_open(&set, "instructions,cycles,context-switches", 0) ||
		    prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT))
			_exit(2);
		syscall(SYS_exit, !pmuuser_read(set, 0) || pmuuser_read_all(set, counts) ||
					  !counts[1] || pmuuser_read(set, 2) < counts[2] ||
					  pmuuser_read_sched(set, &sched) || pmuuser_publish(set) ||
					  pmuuser_snapshot(set, counts));
	}
	EXPECT_EQ(reap(child), 0);
}

static __attribute__((__noinline__, __noclone__)) uint64_t read_twice(const struct pmuuser *set)
{
	uint64_t first = pmuuser_read(set, 0);

	return pmuuser_read(set, 0) - first;
}

TEST(costs_at_most_16_instructions)
{
	struct pmuuser *set;
	uint64_t cost;

	NEED_DIRECT();
	NEED(counts_are_exact(), "needs exact counts");
	OPEN(&set, "instructions", 0);
	cost = read_twice(set);
	TH_LOG("%llu instructions from one read to the next", (unsigned long long)cost);
	EXPECT_GT(cost, 0);
	EXPECT_LE(cost, 16);
	pmuuser_close(set);
}

TEST(every_slot_reads_its_own_counter)
{
	struct pmuuser *sets[PMUUSER_MAX_EVENTS];
	int count = 0;

	NEED_DIRECT();
	while (!pmuuser_open(&sets[count], "cycles", PMUUSER_DISABLED))
		count++;
	ASSERT_GE(count, 2);

	for (int i = 0; i < count; i++) {
		pmuuser_enable(sets[i]);
		spin(10000 * (i + 1));
		pmuuser_disable(sets[i]);
	}
	for (int i = 0; i < count; i++) {
		uint64_t split[1][PMUUSER_MAX_CORE_TYPES], by_kernel = 0, all;

		pin(0, tour_cpu(i));
		ASSERT_EQ(pmuuser_read_split(sets[i], split), 0);
		for (int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
			by_kernel += split[0][type];
		EXPECT_TRUE(pmuuser_is_direct(sets[i], 0));
		EXPECT_GT(by_kernel, 0);
		EXPECT_EQ(pmuuser_read(sets[i], 0), by_kernel);
		EXPECT_EQ(pmuuser_read_all(sets[i], &all), 0);
		EXPECT_EQ(all, by_kernel);
		EXPECT_EQ(pmuuser_raw_diff(sets[i], 0, 0, pmuuser_raw(sets[i], 0)), by_kernel);
	}
}

static __attribute__((__noinline__, __noclone__)) uint64_t raw_spin(const struct pmuuser *set,
								    uint64_t rounds)
{
	uint64_t before = pmuuser_raw(set, 0);

	spin(rounds);
	return pmuuser_raw_diff(set, 0, before, pmuuser_raw(set, 0));
}

/* Where a narrow counter is re-armed, where an M1's and an M2's overflow, and the very end. */
static const uint64_t edges[] = { 1ULL << 31, 1ULL << 32, 1ULL << 47, 1ULL << 48, 1ULL << 63, 0 };
#define NR_EDGES (sizeof(edges) / sizeof(edges[0]))

TEST(exact_across_every_overflow)
{
	int fd = next_set_descriptor();
	struct pmuuser *set;

	NEED_DIRECT();
	OPEN(&set, "instructions", 0);
	for (unsigned int i = 0; i < 2 * NR_EDGES; i++) {
		uint64_t start = edges[i / 2] - 100000;

		pin(0, tour_cpu(i));
		ASSERT_EQ(preset(fd, start), 0);
		EXPECT_COUNT(spin_instructions(set, 100000), 200000);
		pin(0, tour_cpu(i + 1));
		EXPECT_LT(pmuuser_read(set, 0) - start - 200000, 10000);

		ASSERT_EQ(preset(fd, start), 0);
		EXPECT_COUNT(raw_spin(set, 100001) - raw_spin(set, 1), 200000);
	}
	pmuuser_close(set);
}

/* The overflow lands on each instruction of a read in turn. */
TEST(overflow_at_every_instruction)
{
	int fd = next_set_descriptor();
	struct pmuuser *set;

	NEED_DIRECT();
	OPEN(&set, "instructions,instructions", 0);
	for (uint64_t lead = 0; lead < 200; lead++) {
		uint64_t start = (1ULL << 63) - lead, seen[4];

		if (lead % 50 == 0)
			pin(0, tour_cpu(lead / 50));
		preset(fd, start);
		seen[0] = pmuuser_read(set, 0);
		pmuuser_read_all(set, &seen[1]);
		seen[3] = pmuuser_read(set, 1);
		for (int i = 0; i < 4; i++) {
			uint64_t last = i ? seen[i - 1] : start;

			/* Reads of two counters are in no order. */
			if (i >= 2 && !counts_are_exact())
				last = i == 2 ? start : seen[2];
			EXPECT_LT(seen[i] - last, counts_are_exact() ? 100 : 100000)
			TH_LOG("read %d, %llu before the overflow", i, (unsigned long long)lead);
		}
	}
	pmuuser_close(set);
}

/* What the tracee does below, and the tracer to it. Both have the same addresses. */
#define FIRST_COUNT ((1ULL << 63) - 100000)
#define LATER_COUNT ((1ULL << 63) + 100000)
static struct pmuuser *traced_set;
static volatile int wrong_reads, handled;

static bool plausible(uint64_t count)
{
	return count - FIRST_COUNT < 50000 || count - LATER_COUNT < 50000;
}

static void read_in_handler(int signal)
{
	wrong_reads += !plausible(pmuuser_read(traced_set, 0));
	handled++;
}

/* Inline, so that stepping from here comes to the reads at once. */
static inline __attribute__((__always_inline__)) void stop(pid_t pid)
{
	register long number __asm__("x8") = SYS_kill;
	register long target __asm__("x0") = pid;
	register long signal __asm__("x1") = SIGSTOP;

	__asm__ __volatile__("svc #0" : "+r"(target) : "r"(number), "r"(signal) : "memory");
}

#define STEPS 56

static int tracee(int fd)
{
	pid_t pid = getpid();

	signal(SIGUSR1, read_in_handler);
	if (ptrace(PTRACE_TRACEME, 0, 0, 0) || pmuuser_open(&traced_set, "instructions,cycles", 0))
		return 100;
	for (int i = 0; i < STEPS; i++) {
		uint64_t one, all[2];

		preset(fd, FIRST_COUNT);
		stop(pid);
		one = pmuuser_read(traced_set, 0);
		pmuuser_read_all(traced_set, all);
		wrong_reads += !plausible(one) || !plausible(all[0]) || !plausible(all[1]);
		wrong_reads += all[0] < one;
	}
	return handled == STEPS ? !!wrong_reads : 101;
}

static int stopped_by(pid_t pid)
{
	int status;

	return waitpid(pid, &status, 0) == pid && WIFSTOPPED(status) ? WSTOPSIG(status) : -1;
}

FIXTURE(stepping)
{
	int fd;
};

FIXTURE_SETUP(stepping)
{
	self->fd = next_set_descriptor();
}

FIXTURE_TEARDOWN(stepping)
{
}

/* At each instruction in turn: another core, a new offset and register, and a signal. */
TEST_F_TIMEOUT(stepping, interrupted_at_every_instruction, 300)
{
	int pidfd, fd = -1;
	pid_t child;

	NEED_DIRECT();
	child = fork();
	if (!child)
		_exit(tracee(self->fd));
	pidfd = syscall(SYS_pidfd_open, child, 0);

	for (int steps = 0; steps < STEPS; steps++) {
		ASSERT_EQ(stopped_by(child), SIGSTOP);
		if (fd < 0)
			fd = syscall(SYS_pidfd_getfd, pidfd, self->fd, 0);
		for (int i = 0; i < steps; i++) {
			ASSERT_EQ(ptrace(PTRACE_SINGLESTEP, child, 0, 0), 0);
			ASSERT_EQ(stopped_by(child), SIGTRAP);
		}
		ASSERT_EQ(pin(child, tour_cpu(steps)), 0);
		ASSERT_EQ(preset(fd, LATER_COUNT), 0);
		ASSERT_EQ(ptrace(PTRACE_CONT, child, 0, SIGUSR1), 0);
	}
	EXPECT_EQ(reap(child), 0);
}

TEST(raw_cycles)
{
	unsigned int ours = on_apple() ? PMUUSER_RAW_CYCLES_APPLE : PMUUSER_RAW_CYCLES_PMUV3;
	unsigned int theirs = ours ^ PMUUSER_RAW_CYCLES_APPLE ^ PMUUSER_RAW_CYCLES_PMUV3;
	uint64_t before, inner, outer;
	struct pmuuser *set, *second;

	NEED_DIRECT();
	EXPECT_EQ(pmuuser_open(&set, "instructions,cycles", PMUUSER_RAW_CYCLES), -EINVAL);
	EXPECT_EQ(pmuuser_open(&set, "cycles", theirs), -EOPNOTSUPP);
	OPEN(&set, "cycles,instructions", ours);
	EXPECT_EQ(pmuuser_open(&second, "cycles", ours), -EBUSY);

	before = pmuuser_raw_cycles(set);
	inner = count_spin(set, 100000);
	outer = pmuuser_raw_diff(set, 0, before, pmuuser_raw_cycles(set));
	EXPECT_GT(inner, 10000);
	EXPECT_GE(outer, inner);
	EXPECT_LT(outer, inner + 10000);
	pmuuser_close(set);
}

static void *take_snapshot(void *set)
{
	uint64_t count;

	if (pmuuser_publish(set) != -EPERM || pmuuser_snapshot(set, &count))
		return NULL;
	return (void *)count;
}

TEST(snapshot_is_the_later_of_publication_and_switch)
{
	uint64_t before, count;
	struct pmuuser *set;
	pthread_t thread;
	void *seen;

	OPEN(&set, "instructions", 0);
	spin(100000);
	before = pmuuser_read(set, 0);
	ASSERT_EQ(pmuuser_publish(set), 0);
	ASSERT_EQ(pmuuser_snapshot(set, &count), 0);
	EXPECT_GE(count, before);
	EXPECT_LE(count, pmuuser_read(set, 0));

	spin(100000);
	usleep(1000);
	ASSERT_EQ(pthread_create(&thread, NULL, take_snapshot, set), 0);
	pthread_join(thread, &seen);
	EXPECT_GE((uint64_t)seen, count + (module_loaded() ? 200000 : 0));
	EXPECT_LE((uint64_t)seen, pmuuser_read(set, 0));
	pmuuser_close(set);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* A fork in the middle of a read, groups across PMUs, and late interrupts. */
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "perf_events.h"

#define ROUNDS 100000

static volatile sig_atomic_t is_child;

static void fork_here(int signo)
{
	int status;

	is_child = !_Fork();
	if (!is_child)
		_exit(wait(&status) < 0 || WIFSIGNALED(status) ? 4 : WEXITSTATUS(status));
}

/* Every way of reading, after which the child must have its parent's counts. */
static __attribute__((__noreturn__)) void read_once(const char *events)
{
	uint64_t counts[PMUUSER_MAX_EVENTS], first, second;
	struct pmuuser *set;

	if (pmuuser_open(&set, events, PMUUSER_NEED_DIRECT))
		_exit(2);
	spin(ROUNDS);
	signal(SIGUSR1, fork_here);
	ptrace(PTRACE_TRACEME, 0, 0, 0);
	__asm__ __volatile__("mov x8, #129\n mov x0, %0\n mov x1, #19\n svc #0"
			     :
			     : "r"((long)getpid())
			     : "x0", "x1", "x8", "memory");
	first = pmuuser_read(set, 0);
	second = pmuuser_read(set, 1);
	pmuuser_read_all(set, counts);
	if (!is_child)
		_exit(3);
	_exit(first - least_cycles(2 * ROUNDS) > 10 * ROUNDS || second - 2 * ROUNDS > 10 * ROUNDS ||
	      counts[0] - first > ROUNDS || counts[1] - second > ROUNDS);
}

TEST(a_child_forked_at_each_instruction_of_a_read_gets_the_count)
{
	int status = 0, steps;

	NEED_OWN_MODULE();
	pmuuser_core_types();
	for (steps = 0; WEXITSTATUS(status) != 3; steps++) {
		pid_t child = fork();

		if (!child)
			read_once("cycles,instructions");
		waitpid(child, &status, 0);
		for (int i = 0; i < steps && WIFSTOPPED(status); i++) {
			ptrace(PTRACE_SINGLESTEP, child, 0, 0);
			waitpid(child, &status, 0);
		}
		if (WIFSTOPPED(status)) {
			ptrace(PTRACE_DETACH, child, 0, SIGUSR1);
			waitpid(child, &status, 0);
		}
		ASSERT_TRUE(!status || WEXITSTATUS(status) == 3)
		TH_LOG("status %#x after %d steps", status, steps);
	}
	EXPECT_GT(steps, 30);
}

TEST(a_member_of_another_pmu_counts_from_the_moment_that_it_is_on)
{
	struct perf_event_attr attrs[] = { generic_event(INSTRUCTIONS),
					   { .type = PERF_TYPE_SOFTWARE,
					     .config = PERF_COUNT_SW_TASK_CLOCK,
					     .exclude_kernel = 1 } };

	NEED_OWN_MODULE();
	for (int i = 0; i < 8; i++) {
		struct perf_event_attr first = attrs[i & 1], second = attrs[!(i & 1)];
		int leader, member;

		first.disabled = 0;
		first.pinned = !!(i & 2);
		second.disabled = !!(i & 4);
		usleep(1000);
		leader = perf_open(&first, 0, -1, -1);
		member = perf_open(&second, 0, -1, leader);
		ASSERT_GE(member, 0);
		ioctl(member, PERF_EVENT_IOC_ENABLE, 0);
		spin(ROUNDS);
		EXPECT_GE(perf_count(member), least_cycles(2 * ROUNDS)) TH_LOG("case %d", i);
		EXPECT_GE(perf_count(leader), least_cycles(2 * ROUNDS));
		close(member);
		close(leader);
	}
}

/* A period this short ends many times before its interrupt is served. */
TEST(periods_add_up_to_the_count_however_late_the_interrupts)
{
	struct perf_event_attr attr = generic_event(INSTRUCTIONS);
	struct perf_event_mmap_page *ring;
	uint64_t sum = 0, longest = 0;
	int fd;

	NEED_MODULE();
	NEED(on_model(), "a storm would lower perf's rate limit, so runs on the model only");
	attr.sample_period = 20;
	attr.sample_type = PERF_SAMPLE_PERIOD;
	attr.exclude_kernel = 0;
	fd = perf_open(&attr, 0, -1, -1);
	ring = mmap(NULL, 65 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	ASSERT_NE(ring, MAP_FAILED);
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	spin(10 * ROUNDS);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	for (uint64_t at = 0; at < ring->data_head;) {
		struct perf_event_header *header = (void *)((char *)ring + getpagesize() + at);
		uint64_t period = header->type == PERF_RECORD_SAMPLE ? *(uint64_t *)(header + 1) :
								       0;

		sum += period;
		longest = period > longest ? period : longest;
		at += header->size;
	}
	EXPECT_LE(sum, perf_count(fd));
	EXPECT_GE(sum + 2 * longest, perf_count(fd));
}

TEST_HARNESS_MAIN

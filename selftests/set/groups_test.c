// SPDX-License-Identifier: GPL-2.0-only
/* Attached sets and sets of CPUs are read in groups, which perf can refuse or take apart. */
#include <sys/wait.h>

#include "perf_events.h"
#include "target/group.h"

#define ROUNDS 100000
#define EVENTS "instructions,cycles,task-clock,page-faults"
#define SIZE 4

static struct held_event hold(struct perf_event_attr attr, int leader)
{
	attr.inherit = 1;
	if (leader >= 0)
		make_member(&attr);
	return pmuuser__hold_event(pmuuser__perf_try(&attr, on_thread(0), leader));
}

/* A child in the middle of its fork, held still: it has a part of the group. */
TEST(a_group_that_perf_refuses_is_read_one_by_one)
{
	struct perf_event_attr dummy = { DUMMY_EVENT, .read_format = GROUP_FORMAT }, clock = dummy;
	struct group_values values;
	struct held_event group[3];
	struct puppet child;

	/* With an event that is not inherited, the two cannot trade contexts. */
	ASSERT_GE(pmuuser__perf_try(&dummy, on_thread(0), -1), 0);
	clock.config = PERF_COUNT_SW_TASK_CLOCK;
	group[0] = hold(dummy, -1);
	group[1] = hold(clock, group[0].fd);
	puppet_start(&child, false);
	ASSERT_EQ(0, pmuuser__read_group(group, 2, &values));
	group[2] = hold(clock, group[0].fd);
	ASSERT_GE(group[2].fd, 0);
	puppet_do(&child, hop, 10 * ROUNDS);

	NEED(read(group[0].fd, &values, sizeof(values)) < 0, "this kernel does not refuse");
	memset(&values, 0, sizeof(values));
	ASSERT_EQ(GROUP_IS_APART, pmuuser__read_group(group, 3, &values));
	EXPECT_GT(values.count[2], 0);
	EXPECT_GT(values.count[1], values.count[2]);
	EXPECT_GT(values.times.running, values.count[2]);
	puppet_end(&child);
}

static void *work_briefly(void *unused)
{
	spin(ROUNDS / 10);
	return NULL;
}

static void *start_threads(void *cpu)
{
	pin(0, (uintptr_t)cpu);
	for (int i = 0; i < 40; i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, work_briefly, NULL);
		pthread_join(thread, NULL);
	}
	return NULL;
}

static void churn_and_end(uint64_t unused)
{
	pthread_t threads[2];

	for (uintptr_t i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, start_threads, (void *)(uintptr_t)tour_cpu(i));
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	_exit(0);
}

TEST(counts_never_fail_or_go_back_while_threads_start_and_end)
{
	uint64_t last[SIZE] = { 0 }, counts[SIZE];
	struct puppet puppet;
	struct pmuuser *set;
	bool ended = false;

	NEED(!linux_is_before(5, 13), "perf counts a child twice for a moment as it ends");
	puppet_start(&puppet, false);
	ASSERT_EQ(0, pmuuser_attach_process(&set, EVENTS, puppet.tid, 0));
	pin(0, tour_cpu(2));
	write(puppet.orders[1], &(struct order){ churn_and_end }, sizeof(struct order));
	while (!ended) {
		ended = waitpid(puppet.tid, NULL, WNOHANG);
		ASSERT_EQ(0, pmuuser_read_all(set, counts))
		TH_LOG("%s", pmuuser_error());
		for (int i = 0; i < SIZE; i++)
			ASSERT_GE(counts[i], last[i]);
		memcpy(last, counts, sizeof(last));
	}
	EXPECT_ABOUT(80 * 2 * ROUNDS / 10, 80 * 2000, last[0]);
	pmuuser_close(set);
}

/* clang-format off */
FIXTURE(kind) { struct pmuuser *set; };
FIXTURE_VARIANT(kind) { bool attached; bool cpus; unsigned int flags; };
FIXTURE_VARIANT_ADD(kind, own) { .flags = PMUUSER_SYSCALL_READS };
FIXTURE_VARIANT_ADD(kind, process) { .attached = true };
FIXTURE_VARIANT_ADD(kind, cpus) { .cpus = true };
FIXTURE_VARIANT_ADD(kind, estimates) { .cpus = true, .flags = PMUUSER_ESTIMATE };
/* clang-format on */

static int open_kind(struct pmuuser **set, const FIXTURE_VARIANT(kind) * variant)
{
	if (variant->cpus)
		return pmuuser_attach_cpus(set, EVENTS, NULL, NULL, variant->flags);
	return variant->attached ? pmuuser_attach_process(set, EVENTS, 0, variant->flags) :
				   pmuuser_open(set, EVENTS, variant->flags);
}

FIXTURE_SETUP(kind)
{
	NEED(!geteuid(), "needs root");
	ASSERT_EQ(0, open_kind(&self->set, variant))
	TH_LOG("%s", pmuuser_error());
}

FIXTURE_TEARDOWN(kind)
{
	pmuuser_close(self->set);
}

TEST_F(kind, details_are_of_one_read)
{
	uint64_t split[SIZE][PMUUSER_MAX_CORE_TYPES], alone[SIZE][PMUUSER_MAX_CORE_TYPES];
	uint64_t counts[SIZE], totals[SIZE], sum = 0;
	double coverage[SIZE];

	hop(ROUNDS);
	ASSERT_EQ(0, pmuuser_reset(self->set));
	hop(ROUNDS);
	ASSERT_EQ(0, pmuuser_read_details(self->set, counts, split, coverage));
	for (int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
		sum += split[0][type];
	EXPECT_EQ(sum, counts[0]);
	EXPECT_ABOUT(HOP_WORK(ROUNDS), HOP_WORK(ROUNDS) / 2, counts[0]);

	ASSERT_EQ(0, pmuuser_disable(self->set));
	ASSERT_EQ(0, pmuuser_read_details(self->set, counts, split, coverage));
	ASSERT_EQ(0, pmuuser_read_all(self->set, totals) || pmuuser_read_split(self->set, alone));
	EXPECT_EQ(0, memcmp(counts, totals, sizeof(counts)));
	EXPECT_EQ(0, memcmp(split, alone, sizeof(split)));
	EXPECT_GT(counts[2], 0);
	for (int i = 0; i < SIZE; i++)
		EXPECT_TRUE(coverage[i] == 1);
}

static bool is_perf_event(int fd)
{
	uint64_t id;

	return !ioctl(fd, PERF_EVENT_IOC_ID, &id);
}

/* The others of a group would move up, and be taken for it. */
TEST_F(kind, no_count_comes_from_a_group_that_has_lost_a_descriptor)
{
	int first, ends[2];

	pmuuser_close(self->set);
	self->set = NULL;
	ASSERT_EQ(0, pipe2(ends, O_NONBLOCK));
	first = dup(0);
	close(first);
	for (int fd = first; fd < first + 12; fd++) {
		uint64_t counts[SIZE];
		struct pmuuser *set;
		bool replaced;
		char byte;

		ASSERT_EQ(0, open_kind(&set, variant));
		ASSERT_EQ(1, write(ends[1], "x", 1));
		replaced = is_perf_event(fd) && dup2(ends[0], fd) == fd;
		EXPECT_EQ(replaced ? -EBADF : 0,
			  pmuuser_enable(set) ?: pmuuser_read_all(set, counts));
		pmuuser_close(set);
		EXPECT_EQ(1, read(replaced ? fd : ends[0], &byte, 1));
		if (replaced)
			close(fd);
	}
}

TEST_HARNESS_MAIN

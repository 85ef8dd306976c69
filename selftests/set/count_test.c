// SPDX-License-Identifier: GPL-2.0-only
/* Counts are whole: the same work gives the same count however it is scheduled. */
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "counting.h"

#define PAIR "instructions,branches"

struct pair {
	uint64_t instructions;
	uint64_t branches;
	bool moved_in_a_read;
};

static bool moves_while_reading(const struct pmuuser *set, uint64_t *counts)
{
	int cpu = sched_getcpu();

	pmuuser_read_all(set, counts);
	return sched_getcpu() != cpu;
}

/* Visit @cpus[0] to @cpus[@moves - 1], with @rounds of spin() on each. */
static __attribute__((__noinline__, __noclone__)) struct pair
count_tour(const struct pmuuser *set, const uint64_t *cpus, unsigned int moves, uint64_t rounds)
{
	uint64_t before[2], after[2];
	bool moved = moves_while_reading(set, before);

	for (unsigned int i = 0; i < moves; i++) {
		syscall(SYS_sched_setaffinity, 0, sizeof(cpus[i]), &cpus[i]);
		spin(rounds);
	}
	spin(rounds);
	moved |= moves_while_reading(set, after);
	return (struct pair){ after[0] - before[0], after[1] - before[1], moved };
}

/* Some real cores, such as the A53, count no branches. Ask sysfs, and not the library. */
static bool cores_count_branches(void)
{
	const struct cluster *list;
	char path[128];

	if (counts_are_exact() || on_apple())
		return true;
	for (int i = 0; i < clusters(&list); i++) {
		snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/events/br_retired",
			 list[i].name);
		if (access(path, F_OK))
			return false;
	}
	return true;
}

static int open_pair(struct pmuuser **set)
{
	return pmuuser_open(set, cores_count_branches() ? PAIR : "instructions,instructions", 0);
}

TEST(known_work_on_each_core_type)
{
	const struct cluster *list;
	struct pmuuser *set;

	OPEN(&set, "instructions", 0);
	for (int i = 0; i < clusters(&list); i++) {
		ASSERT_EQ(pin(0, list[i].first_cpu), 0);
		EXPECT_COUNT(spin_instructions(set, 1000000), 2000000);
	}
	pmuuser_close(set);
}

TEST(branches_are_counted)
{
	struct pmuuser *set;

	NEED(cores_count_branches(), "these cores count no branches");
	OPEN(&set, "branches", 0);
	EXPECT_COUNT(count_spin(set, 1000001) - count_spin(set, 1), 1000000);
	pmuuser_close(set);
}

FIXTURE(touring)
{
	struct pmuuser *set;
};

FIXTURE_SETUP(touring)
{
	ASSERT_EQ(open_pair(&self->set), 0) TH_LOG("%s", pmuuser_error());
}

FIXTURE_TEARDOWN(touring)
{
}

TEST_F_TIMEOUT(touring, same_pinned_or_migrating, 1200)
{
	unsigned int moves = scaled(400, 10000);
	uint64_t *cpus = calloc(moves, sizeof(*cpus));
	struct pmuuser_sched before, after;
	struct pair pinned, moved;

	NEED(nr_cpus() > 1 && nr_cpus() <= 64, "needs 2 to 64 CPUs");
	ASSERT_EQ(pin(0, tour_cpu(0)), 0);
	for (unsigned int i = 0; i < moves; i++)
		cpus[i] = 1ULL << tour_cpu(0);
	count_tour(self->set, cpus, 1, 1);
	pinned = count_tour(self->set, cpus, moves, 1000);

	for (unsigned int i = 0; i < moves; i++)
		cpus[i] = 1ULL << tour_cpu(i + 1);
	ASSERT_EQ(pmuuser_read_sched(self->set, &before), 0);
	moved = count_tour(self->set, cpus, moves, 1000);
	ASSERT_EQ(pmuuser_read_sched(self->set, &after), 0);

	TH_LOG("%u migrations: %llu instructions, %llu branches", moves,
	       (unsigned long long)moved.instructions, (unsigned long long)moved.branches);
	EXPECT_GT(pinned.instructions, 2000ULL * moves);
	EXPECT_COUNT(moved.instructions, pinned.instructions);
	EXPECT_COUNT(moved.branches, pinned.branches);
	EXPECT_EQ(after.cpu, tour_cpu(moves));
	if (module_loaded()) {
		EXPECT_EQ(after.migrations - before.migrations, moves);
		EXPECT_GE(after.switches - before.switches, moves);
	}
}

struct crowd {
	pthread_barrier_t start;
	atomic_int running;
	uint64_t rounds;
};

struct member {
	struct crowd *crowd;
	pthread_t thread;
	pid_t tid;
	int error;
	struct pair counted;
};

static void *member_main(void *arg)
{
	struct member *member = arg;
	struct pmuuser *set;

	member->tid = gettid();
	member->error = open_pair(&set);
	if (!member->error)
		count_tour(set, NULL, 0, 1);
	pthread_barrier_wait(&member->crowd->start);
	/* These cannot use pin_if_fallback(), so they try again. */
	while (!member->error) {
		member->counted = count_tour(set, NULL, 0, member->crowd->rounds);
		if (pmuuser_path(set) == PMUUSER_PATH_MODULE || !member->counted.moved_in_a_read)
			break;
	}
	member->crowd->running--;
	pthread_barrier_wait(&member->crowd->start);
	pmuuser_close(set);
	return NULL;
}

TEST_F_TIMEOUT(touring, same_with_eight_threads_to_a_cpu, 1200)
{
	struct crowd crowd = { .rounds = scaled(500000, 10000000) };
	int count = 8 * nr_cpus();
	struct member *members = calloc(count, sizeof(*members));
	unsigned int moves = 0;
	struct pair alone;

	pin_if_fallback(self->set);
	count_tour(self->set, NULL, 0, 1);
	alone = count_tour(self->set, NULL, 0, crowd.rounds);
	unpin();
	crowd.running = count;
	pthread_barrier_init(&crowd.start, NULL, count + 1);
	for (int i = 0; i < count; i++) {
		members[i].crowd = &crowd;
		ASSERT_EQ(pthread_create(&members[i].thread, NULL, member_main, &members[i]), 0);
	}

	/* Move them about from outside, so that it happens at any instruction. */
	pthread_barrier_wait(&crowd.start);
	do
		pin(members[moves % count].tid, tour_cpu(moves + moves / count));
	while (++moves && crowd.running);
	pthread_barrier_wait(&crowd.start);

	for (int i = 0; i < count; i++) {
		pthread_join(members[i].thread, NULL);
		ASSERT_EQ(members[i].error, 0);
		EXPECT_COUNT(members[i].counted.instructions, alone.instructions);
		EXPECT_COUNT(members[i].counted.branches, alone.branches);
	}
}

static __attribute__((__noinline__, __noclone__)) uint64_t count_stride(const struct pmuuser *set,
									uint64_t rounds)
{
	uint64_t before = pmuuser_read(set, 0);

	stride(rounds);
	return pmuuser_read(set, 0) - before;
}

TEST_F_TIMEOUT(touring, passes_2_to_the_32_unread, 600)
{
	uint64_t rounds = (5ULL << 30) / STRIDE, overhead;

	ASSERT_EQ(pin(0, tour_cpu(0)), 0);
	overhead = count_stride(self->set, 1) - STRIDE;
	EXPECT_COUNT(count_stride(self->set, rounds) - overhead, rounds * STRIDE);
}

TEST(split_by_core_type)
{
	uint64_t split[1][PMUUSER_MAX_CORE_TYPES], total = 0;
	const struct cluster *list;
	int count = clusters(&list);
	struct pmuuser *set;

	OPEN(&set, "instructions", PMUUSER_DISABLED);
	for (int i = 0; i < count; i++) {
		ASSERT_EQ(pin(0, list[i].first_cpu), 0);
		ASSERT_EQ(pmuuser_enable(set), 0);
		spin(1000000 * (i + 1));
		ASSERT_EQ(pmuuser_disable(set), 0);
	}
	ASSERT_EQ(pmuuser_read_split(set, split), 0);
	for (int i = 0; i < PMUUSER_MAX_CORE_TYPES; i++) {
		uint64_t work = i < count ? 2000000 * (i + 1) : 0;

		EXPECT_GE(split[0][i], work);
		EXPECT_LE(split[0][i], work + work / 100);
		total += split[0][i];
	}
	EXPECT_EQ(pmuuser_read(set, 0), total);
	pmuuser_close(set);
}

TEST(qualified_event_counts_on_its_core_type_alone)
{
	const struct cluster *list;
	struct pmuuser *set;
	char name[128];

	NEED(clusters(&list) > 1, "needs two core types");
	snprintf(name, sizeof(name), "%s/instructions/", list[1].name);
	OPEN(&set, name, 0);
	ASSERT_EQ(pin(0, list[1].first_cpu), 0);
	EXPECT_COUNT(spin_instructions(set, 100000), 200000);
	ASSERT_EQ(pin(0, list[0].first_cpu), 0);
	EXPECT_EQ(count_spin(set, 100000), 0);
	EXPECT_GT(pmuuser_read(set, 0), 200000);
	pmuuser_close(set);
}

TEST(disable_freezes_and_reset_zeroes)
{
	struct pmuuser *set;
	uint64_t frozen;

	OPEN(&set, "instructions", PMUUSER_DISABLED);
	EXPECT_EQ(count_spin(set, 1000), 0);
	ASSERT_EQ(pmuuser_enable(set), 0);
	EXPECT_COUNT(spin_instructions(set, 100000), 200000);

	ASSERT_EQ(pmuuser_disable(set), 0);
	frozen = pmuuser_read(set, 0);
	EXPECT_GT(frozen, 200000);
	for (int i = 0; i < 4; i++) {
		pin(0, tour_cpu(i));
		spin(1000);
		EXPECT_EQ(pmuuser_read(set, 0), frozen);
		/* The module would serve that read even if it trapped, but not a raw one. */
		if (pmuuser_path(set) == PMUUSER_PATH_MODULE && pmuuser_is_direct(set, 0))
			EXPECT_TRUE(can_mrs());
	}

	ASSERT_EQ(pmuuser_reset(set), 0);
	EXPECT_EQ(pmuuser_read(set, 0), 0);
	ASSERT_EQ(pmuuser_enable(set), 0);
	spin(100000);
	ASSERT_EQ(pmuuser_reset(set), 0);
	EXPECT_LT(pmuuser_read(set, 0), 10000);
	pmuuser_close(set);
}

TEST(sets_on_one_thread_are_independent)
{
	struct pmuuser *first, *second;

	OPEN(&first, "instructions", 0);
	OPEN(&second, "instructions,cycles", 0);
	ASSERT_EQ(pmuuser_disable(first), 0);
	EXPECT_EQ(count_spin(first, 1000), 0);
	EXPECT_COUNT(spin_instructions(second, 100000), 200000);
	ASSERT_EQ(pmuuser_enable(first), 0);
	pmuuser_close(second);
	EXPECT_COUNT(spin_instructions(first, 100000), 200000);
	pmuuser_close(first);
}

TEST(kernel_work_is_counted_only_when_asked)
{
	uint64_t before[2], after[2];
	struct pmuuser *set;

	NEED(!geteuid(), "needs root");
	OPEN(&set, "instructions:u,instructions:k", 0);
	pmuuser_read_all(set, before);
	for (int i = 0; i < 1000; i++)
		syscall(SYS_getppid);
	pmuuser_read_all(set, after);
	EXPECT_LT(after[0] - before[0], 40000);
	EXPECT_GT(after[1] - before[1], 80000);

	pmuuser_read_all(set, before);
	spin(5000000);
	pmuuser_read_all(set, after);
	EXPECT_GE(after[0] - before[0], counts_are_exact() ? 10000000 : 9999000);
	EXPECT_LT(after[0] - before[0], 10100000);
	pmuuser_close(set);
}

TEST(software_events_mix_in)
{
	size_t page = sysconf(_SC_PAGESIZE);
	uint64_t before[5], after[5];
	struct timespec start, end;
	struct pmuuser *set;
	char *memory;

	NEED(nr_cpus() > 1 && (module_loaded() || !geteuid()),
	     "needs 2 CPUs, and the module or root");
	memory = mmap(NULL, 64 * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(memory, 64 * page, MADV_NOHUGEPAGE);
	pin(0, tour_cpu(0));
	OPEN(&set, "page-faults,instructions,cpu-migrations,context-switches,task-clock", 0);

	clock_gettime(CLOCK_MONOTONIC, &start);
	ASSERT_EQ(pmuuser_read_all(set, before), 0);
	for (int i = 0; i < 64; i++)
		memory[i * page] = 1;
	for (int i = 1; i <= 10; i++)
		pin(0, tour_cpu(i));
	usleep(100000);
	spin(1000000);
	ASSERT_EQ(pmuuser_read_all(set, after), 0);
	clock_gettime(CLOCK_MONOTONIC, &end);

	EXPECT_GE(after[0] - before[0], 64);
	EXPECT_LT(after[0] - before[0], 80);
	EXPECT_GT(after[1] - before[1], 2000000);
	EXPECT_EQ(after[2] - before[2], 10);
	EXPECT_GE(after[3] - before[3], 11);
	EXPECT_EQ(pmuuser_read(set, 2), after[2]);
	/* The time asleep is left out. */
	EXPECT_GT(after[4] - before[4], 100000);
	EXPECT_LT(after[4] - before[4] + 50000000,
		  (end.tv_sec - start.tv_sec) * 1000000000ULL + end.tv_nsec - start.tv_nsec);
	pmuuser_close(set);
}

TEST_HARNESS_MAIN

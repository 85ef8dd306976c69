// SPDX-License-Identifier: GPL-2.0-only
/* Regions, fenced reads and pinning, with the module or without. */
#include <pthread.h>
#include <sched.h>

#include <pmuuser.h>

#include "expect.h"

#define NOPS(count) asm volatile(".rept " #count "\n nop\n .endr")

/* The count of event 0 in the first undisturbed interval. */
#define CLEAN_COUNT(region, work)                  \
	({                                         \
		do {                               \
			pmuuser_begin(region);     \
			work;                      \
		} while (pmuuser_end(region) > 0); \
		(region)->counts[0];               \
	})

FIXTURE(region)
{
	const struct cluster *list;
	int types;
	struct pmuuser *set;
	struct pmuuser_region *region;
};

FIXTURE_VARIANT(region)
{
	unsigned int flags;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(region, direct) { 0 };
FIXTURE_VARIANT_ADD(region, syscalls) { PMUUSER_SYSCALL_READS };
FIXTURE_VARIANT_ADD(region, enabled_late) { PMUUSER_DISABLED };
/* clang-format on */

FIXTURE_SETUP(region)
{
	self->types = clusters(&self->list);
	ASSERT_EQ(0, pin(0, self->list[0].first_cpu));
	ASSERT_EQ(0, pmuuser_open(&self->set, "instructions,page-faults", variant->flags));
	ASSERT_EQ(0, pmuuser_region_open(&self->region, self->set));
	ASSERT_EQ(0, pmuuser_enable(self->set));
}

FIXTURE_TEARDOWN(region)
{
	pmuuser_region_close(self->region);
	pmuuser_close(self->set);
}

TEST_F(region, subtracts_its_overhead_on_each_core_type)
{
	struct pmuuser_region *region = self->region;

	NEED_SOUND_PMU();
	for (int type = 0; type < self->types; type++) {
		ASSERT_EQ(0, pin(0, self->list[type].last_cpu));
		EXPECT_CLOSELY(CLEAN_COUNT(region, NOPS(0)), 0);
		EXPECT_CLOSELY(CLEAN_COUNT(region, NOPS(1)), 1);
		EXPECT_CLOSELY(CLEAN_COUNT(region, NOPS(1000)), 1000);
		EXPECT_EQ(0, region->counts[1]);
		EXPECT_GT(region->overhead[0], 0);
		EXPECT_EQ(type, region->core_type);
		EXPECT_EQ(self->list[type].last_cpu, region->cpu);
	}
}

/* Under the model's option stale=N, a read may miss any instruction since the last isb. */
TEST(region_reads_each_counter_at_its_fence)
{
	static const char *const lists[] = {
		"instructions,instructions",
		"cycles,instructions,instructions",
		"page-faults,task-clock,instructions,instructions",
	};
	bool perf_allows_mrs = read_number("/proc/sys/kernel/perf_user_access") == 1;
	struct pmuuser_region *region;
	struct pmuuser *set;

	NEED_SOUND_PMU();
	ASSERT_EQ(0, pin(0, 0));
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		bool direct = perf_allows_mrs && !strstr(lists[i], "faults");

		ASSERT_EQ(0, pmuuser_open(&set, lists[i], direct ? PMUUSER_NEED_DIRECT : 0));
		ASSERT_EQ(0, pmuuser_region_open(&region, set));
		/* On hardware, one of many would meet an interrupt. */
		for (int left = on_model() ? 200 : 1; left; left--) {
			(void)CLEAN_COUNT(region, NOPS(100));
			EXPECT_CLOSELY(region->counts[pmuuser_size(set) - 2], 100);
			EXPECT_CLOSELY(region->counts[pmuuser_size(set) - 1], 100);
		}
		pmuuser_region_close(region);
		pmuuser_close(set);
	}
}

TEST_F(region, tells_a_sleep_from_a_migration)
{
	const struct cluster *last = &self->list[self->types - 1];
	struct pmuuser_region *region = self->region;

	pmuuser_begin(region);
	usleep(1000);
	EXPECT_EQ(PMUUSER_PREEMPTED, pmuuser_end(region));
	EXPECT_GE(region->switches, 1);
	EXPECT_EQ(0, region->migrations);

	if (nr_cpus() < 2)
		SKIP(return, "there is one CPU");
	pmuuser_begin(region);
	pin(0, last->last_cpu);
	EXPECT_EQ(PMUUSER_PREEMPTED | PMUUSER_MIGRATED, pmuuser_end(region));
	EXPECT_EQ(1, region->migrations);
	EXPECT_EQ(self->types - 1, region->core_type);

	pmuuser_begin(region);
	pin(0, self->list[0].first_cpu);
	pin(0, last->last_cpu);
	EXPECT_EQ(PMUUSER_PREEMPTED | PMUUSER_MIGRATED, pmuuser_end(region));
	EXPECT_EQ(2, region->migrations);
}

static void *is_refused(void *arg)
{
	struct pmuuser_region *region = arg;

	pmuuser_begin(region);
	spin(1000);
	return pmuuser_end(region) == -EPERM && region->counts[0] == UINT64_MAX ? arg : NULL;
}

TEST_F(region, refuses_another_thread_and_a_forked_child)
{
	pthread_t thread;
	void *refused;
	pid_t child;

	ASSERT_EQ(0, pthread_create(&thread, NULL, is_refused, self->region));
	pthread_join(thread, &refused);
	EXPECT_NE(NULL, refused);

	pmuuser_begin(self->region);
	child = fork();
	if (!child)
		_exit(pmuuser_end(self->region) != -EPERM || !is_refused(self->region));
	EXPECT_EQ(0, reap(child));
	EXPECT_GE(pmuuser_end(self->region), 0);
}

TEST_F(region, refuses_a_reset_even_if_the_counts_catch_up)
{
	ASSERT_EQ(0, pmuuser_reset(self->set));
	pmuuser_begin(self->region);
	spin(100000);
	ASSERT_EQ(0, pmuuser_reset(self->set));
	spin(100000);
	EXPECT_EQ(-ESTALE, pmuuser_end(self->region));
	EXPECT_GE(CLEAN_COUNT(self->region, spin(1000)), 1900);
}

TEST(fenced_reads_count)
{
	struct pmuuser *set;
	uint64_t count;

	ASSERT_EQ(0, pmuuser_open(&set, "instructions", 0));
	count = pmuuser_read_fenced(set, 0);
	stride(400);
	count = pmuuser_read_fenced(set, 0) - count;
	EXPECT_GE(count, 400 * STRIDE);
	if (counts_are_exact())
		EXPECT_LE(count, 400 * STRIDE + 2000);
	pmuuser_close(set);
}

TEST(region_needs_a_set_and_a_beginning)
{
	struct pmuuser_region *region = (void *)&region;
	struct pmuuser *set;

	EXPECT_EQ(-EINVAL, pmuuser_region_open(&region, NULL));
	EXPECT_EQ(NULL, region);
	pmuuser_region_close(NULL);

	ASSERT_EQ(0, pmuuser_open(&set, "page-faults", 0));
	ASSERT_EQ(0, pmuuser_region_open(&region, set));
	EXPECT_EQ(-EINVAL, pmuuser_end(region));
	EXPECT_NE(NULL, strstr(pmuuser_error(), "pmuuser_begin"));
	pmuuser_region_close(region);
	pmuuser_close(set);
}

static int allowed_cpus(void)
{
	cpu_set_t cpus;

	sched_getaffinity(0, sizeof(cpus), &cpus);
	return CPU_COUNT(&cpus);
}

TEST(pins_and_unpins)
{
	const struct cluster *list;
	int types = clusters(&list), before = allowed_cpus();

	for (int type = 0; type < types; type++) {
		ASSERT_EQ(0, pmuuser_pin_cpu(list[type].last_cpu));
		EXPECT_EQ(list[type].last_cpu, sched_getcpu());
		EXPECT_EQ(1, allowed_cpus());
	}
	for (int type = 0; type < types; type++) {
		ASSERT_EQ(0, pmuuser_pin_core_type(type));
		EXPECT_GE(sched_getcpu(), list[type].first_cpu);
		if (!in_lab())
			continue;
		EXPECT_LE(sched_getcpu(), list[type].last_cpu);
		EXPECT_EQ(list[type].last_cpu - list[type].first_cpu + 1, allowed_cpus());
	}
	EXPECT_EQ(0, pmuuser_unpin());
	EXPECT_EQ(before, allowed_cpus());

	/* With nothing of its own to undo, it leaves the program's choice alone. */
	pin(0, list[0].first_cpu);
	EXPECT_EQ(0, pmuuser_unpin());
	EXPECT_EQ(1, allowed_cpus());
}

TEST(pinning_names_what_is_absent)
{
	int before = allowed_cpus();

	EXPECT_EQ(-EINVAL, pmuuser_pin_cpu(1023));
	EXPECT_NE(NULL, strstr(pmuuser_error(), "CPU 1023"));
	EXPECT_EQ(-EINVAL, pmuuser_pin_cpu(-1));
	EXPECT_EQ(-EINVAL, pmuuser_pin_core_type(clusters(NULL)));
	EXPECT_NE(NULL, strstr(pmuuser_error(), "no core type"));
	EXPECT_EQ(before, allowed_cpus());
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* A software event counts what was asked, or says that perf counts less of it. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>

#include <pmuuser.h>

#include "expect.h"

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define NOBODY 65534

static bool is_split_or_marked(struct pmuuser *set, bool marked)
{
	uint64_t split[1][PMUUSER_MAX_CORE_TYPES], sum = 0;

	spin(100000);
	if (pmuuser_disable(set) || pmuuser_read_split(set, split))
		return false;
	for (int type = 0; type < pmuuser_core_types(); type++) {
		if (marked != (split[0][type] == UINT64_MAX))
			return false;
		sum += split[0][type];
	}
	return marked || (sum && sum == pmuuser_read(set, 0));
}

TEST(a_split_is_whole_or_marked)
{
	bool several = pmuuser_core_types() > 1;
	struct pmuuser *set;

	ASSERT_EQ(0, pmuuser_open(&set, "task-clock", 0));
	EXPECT_TRUE(is_split_or_marked(set, several && !module_loaded()));
	pmuuser_close(set);
	ASSERT_EQ(0, pmuuser_attach(&set, "task-clock", 0, 0));
	EXPECT_TRUE(is_split_or_marked(set, several));
	pmuuser_close(set);
	ASSERT_EQ(0, pmuuser_attach_cpus(&set, "task-clock", NULL, NULL, 0));
	EXPECT_TRUE(is_split_or_marked(set, false));
	pmuuser_close(set);
}

static bool faults_are_named(const char *name)
{
	struct pmuuser_harness *harness;
	struct pmuuser *opened, *attached;

	if (pmuuser_harness_open(&harness, "page-faults", NULL) ||
	    pmuuser_harness_run(harness, "nothing", pmuuser_nothing, NULL) ||
	    strcmp(pmuuser_harness_result(harness, 0)->event, name))
		return false;
	return !pmuuser_open(&opened, "task-clock,page-faults", 0) &&
	       !pmuuser_attach(&attached, "page-faults", 0, 0) &&
	       !strcmp(pmuuser_name(opened, 0), "task-clock") &&
	       !strcmp(pmuuser_name(opened, 1), name) && !strcmp(pmuuser_name(attached, 0), name) &&
	       pmuuser_index(opened, "page-faults") == 1;
}

TEST(faults_of_user_code_alone_are_named_so)
{
	char before[16];
	pid_t child;

	NEED_LAB();
	snprintf(before, sizeof(before), "%ld", read_number(PARANOID));
	ASSERT_EQ(0, write_file(PARANOID, "2"));
	child = fork();
	if (!child)
		_exit(become(NOBODY) || !faults_are_named("page-faults:u"));
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(0,
		  shell("su user -c 'pmuuser stat -e page-faults true' 2>&1 | grep -q faults:u"));
	EXPECT_TRUE(faults_are_named("page-faults"));
	write_file(PARANOID, before);
}

#define OWN_FAULTS 3
#define KERNELS_FAULTS 5
#define BY_MODE "page-faults:u,minor-faults:u,major-faults:u,faults:k,minor-faults:k,major-faults:k"

/* Write to some fresh pages, and have read() fill others. */
static bool take_faults(const struct pmuuser *set, uint64_t *gains)
{
	size_t page = getpagesize(), size = (OWN_FAULTS + KERNELS_FAULTS) * page;
	char *fresh = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t before[PMUUSER_MAX_EVENTS] = { 0 };
	int zero = open("/dev/zero", O_RDONLY);
	bool done;

	madvise(fresh, size, MADV_NOHUGEPAGE);
	done = !pmuuser_read_all(set, before);
	for (size_t i = 0; i < OWN_FAULTS; i++)
		fresh[i * page] = 1;
	for (size_t i = OWN_FAULTS; i < OWN_FAULTS + KERNELS_FAULTS; i++)
		done &= read(zero, fresh + i * page, 1) == 1;
	done &= !pmuuser_read_all(set, gains);
	for (unsigned int i = 0; i < pmuuser_size(set); i++)
		gains[i] -= before[i];
	close(zero);
	munmap(fresh, size);
	return done;
}

/* The first round also faults in the code and the stack. */
static bool gains_are(const struct pmuuser *set, const uint64_t *expected)
{
	uint64_t gains[PMUUSER_MAX_EVENTS] = { 0 };
	bool right = true;

	for (int round = 0; round < 2; round++)
		right &= take_faults(set, gains);
	for (unsigned int i = 0; i < pmuuser_size(set); i++) {
		if (gains[i] == expected[i])
			continue;
		printf("# %s gained %llu\n", pmuuser_name(set, i), (unsigned long long)gains[i]);
		right = false;
	}
	return right;
}

TEST(faults_are_counted_by_mode)
{
	const uint64_t expected[] = { OWN_FAULTS,
				      OWN_FAULTS,
				      0,
				      KERNELS_FAULTS,
				      KERNELS_FAULTS,
				      0,
				      OWN_FAULTS + KERNELS_FAULTS };
	const uint64_t none[ARRAY_SIZE(expected)] = { 0 };
	struct pmuuser *set;

	ASSERT_EQ(0, pmuuser_open(&set, BY_MODE ",page-faults", 0)) TH_LOG("%s", pmuuser_error());
	EXPECT_EQ(module_loaded(), pmuuser_path(set) == PMUUSER_PATH_MODULE);
	EXPECT_TRUE(gains_are(set, expected));
	EXPECT_EQ(0, pmuuser_index(set, "faults:u"));
	EXPECT_EQ(6, pmuuser_index(set, "faults"));
	/* There is no other that it could mean. */
	EXPECT_EQ(1, pmuuser_index(set, "minor-faults"));
	ASSERT_EQ(0, pmuuser_disable(set));
	EXPECT_TRUE(gains_are(set, none));
	ASSERT_EQ(0, pmuuser_enable(set));
	pin(0, tour_cpu(1));
	EXPECT_TRUE(gains_are(set, expected));
	pmuuser_close(set);

	ASSERT_EQ(0, pmuuser_attach(&set, BY_MODE ",page-faults", 0, 0));
	EXPECT_TRUE(gains_are(set, expected));
	pmuuser_close(set);
}

/* The least that a few faults cost the kernel, in instructions. */
static uint64_t cost_of_faults(const struct pmuuser *meter)
{
	uint64_t gains[PMUUSER_MAX_EVENTS], least = UINT64_MAX;

	for (int round = 0; round < 20; round++)
		if (take_faults(meter, gains) && gains[0] < least)
			least = gains[0];
	return least;
}

TEST(a_closed_set_costs_nothing_though_a_child_has_it)
{
	struct pmuuser *meter, *sets[60];
	uint64_t before;
	pid_t child;

	NEED_MODULE();
	NEED(!geteuid(), "needs root");
	NEED_SOUND_PMU();
	pin(0, tour_cpu(0));
	ASSERT_EQ(0, pmuuser_open(&meter, "instructions:k", 0));
	before = cost_of_faults(meter);
	ASSERT_LT(before, UINT64_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++)
		ASSERT_EQ(0, pmuuser_open(&sets[i], BY_MODE, 0));
	child = fork();
	if (!child)
		pause();
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++)
		pmuuser_close(sets[i]);
	EXPECT_LT(cost_of_faults(meter), before * 3 / 2);
	kill(child, SIGKILL);
	reap(child);
	pmuuser_close(meter);
}

TEST(only_the_kernels_faults_need_privilege)
{
	struct pmuuser *set;

	NEED_MODULE();
	NEED(!geteuid(), "needs root");
	ASSERT_EQ(0, pmuuser_prepare());
	ASSERT_EQ(0, become(NOBODY));
	if (read_number(PARANOID) >= 2) {
		EXPECT_EQ(-EACCES, pmuuser_open(&set, "page-faults:k", 0));
		EXPECT_NE(NULL, strstr(pmuuser_error(), "'page-faults:k' counts the kernel"));
	}
	ASSERT_EQ(0, pmuuser_open(&set, "page-faults:u,page-faults", PMUUSER_NEED_MODULE));
	EXPECT_TRUE(gains_are(set, (uint64_t[]){ OWN_FAULTS, OWN_FAULTS + KERNELS_FAULTS }));
	pmuuser_close(set);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* A software event says so where perf counts less of it than was asked. */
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

TEST_HARNESS_MAIN

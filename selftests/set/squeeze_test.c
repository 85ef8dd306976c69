// SPDX-License-Identifier: GPL-2.0-only
/* A set that needs the counter that the module is told to leave to perf. */
#include "counting.h"

/* Leave in @list one more event than the module has counters for. */
static void overfill(char *list)
{
	struct pmuuser *set;

	strcpy(list, "instructions");
	while (!pmuuser_open(&set, list, PMUUSER_NEED_MODULE)) {
		pmuuser_close(set);
		strcat(list, ",instructions");
	}
}

TEST(goes_to_stock_perf)
{
	char list[PMUUSER_MAX_LIST];
	struct pmuuser *set;

	NEED_MODULE();
	NEED_LAB();
	overfill(list);
	OPEN(&set, list, 0);
	EXPECT_EQ(pmuuser_path(set), PMUUSER_PATH_PERF);
	EXPECT_COUNT(spin_instructions(set, 100000), 200000);
}

TEST(fails_in_the_modules_words_if_perf_has_no_room)
{
	char list[PMUUSER_MAX_LIST], *words;
	struct pmuuser *set;

	NEED_MODULE();
	overfill(list);
	for (int i = 0; i < 8; i++)
		strcat(list, ",instructions");
	NEED(pmuuser_open(&set, list, PMUUSER_NEED_MODULE) == -ENOSPC, "has too many counters");
	words = strdup(pmuuser_error());
	EXPECT_EQ(pmuuser_open(&set, list, 0), -ENOSPC);
	EXPECT_STREQ(pmuuser_error(), words);
}

TEST(not_when_the_threads_own_sets_are_in_the_way)
{
	struct pmuuser *set;

	NEED_MODULE();
	while (!pmuuser_open(&set, "instructions", PMUUSER_NEED_MODULE))
		;
	EXPECT_EQ(pmuuser_open(&set, "instructions", 0), -ENOSPC);
}

TEST_HARNESS_MAIN

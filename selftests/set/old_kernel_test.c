// SPDX-License-Identifier: GPL-2.0-only
/* Linux 5.10 with notifiers=0, where nothing could end a set at an exec. */
#include <errno.h>

#include <pmuuser.h>

#include "expect.h"

TEST(the_module_refuses_with_the_reason_and_perf_counts_instead)
{
	struct pmuuser *set;

	NEED_LAB();
	ASSERT_EQ(pmuuser_open(&set, "instructions", PMUUSER_NEED_MODULE), -ENODEV);
	EXPECT_NE(strstr(pmuuser_error(), "before Linux 5.13"), NULL);
	EXPECT_EQ(shell("pmuuser info | grep -q 'Direct reads: .*before Linux 5.13'"), 0);
	ASSERT_EQ(pmuuser_open(&set, "instructions", 0), 0);
	EXPECT_EQ(pmuuser_path(set), PMUUSER_PATH_PERF);
	spin(100000);
	EXPECT_GE(pmuuser_read(set, 0), 200000);
}

TEST_HARNESS_MAIN

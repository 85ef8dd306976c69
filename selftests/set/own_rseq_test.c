// SPDX-License-Identifier: GPL-2.0-only
/* The fallback's direct reads with a C library that has no rseq. The link hides glibc's. */
#include <sys/rseq.h>
#include <sys/syscall.h>

#include "counting.h"

#define USER_ACCESS "/proc/sys/kernel/perf_user_access"

/* Whether the thread's one area is free for another library to register. */
static bool rseq_is_free(void)
{
	static __thread struct rseq area;

	return !syscall(SYS_rseq, &area, 32, 0, RSEQ_SIG) &&
	       !syscall(SYS_rseq, &area, 32, RSEQ_FLAG_UNREGISTER, RSEQ_SIG);
}

FIXTURE(old_libc)
{
	long access;
};

FIXTURE_SETUP(old_libc)
{
	self->access = read_number(USER_ACCESS);
}

FIXTURE_TEARDOWN(old_libc)
{
	if (in_lab() && !self->access)
		write_file(USER_ACCESS, "0");
}

TEST_F(old_libc, reads_directly_and_gives_rseq_back)
{
	char *glibcs = (char *)__builtin_thread_pointer() + __rseq_offset;
	struct pmuuser *set, *second;

	NEED_LAB();
	NEED(!module_loaded(), "needs the module absent");
	NEED(!on_apple(), "Apple's driver has no direct reads");
	ASSERT_EQ(write_file(USER_ACCESS, "1"), 0);
	EXPECT_EQ(pmuuser_open(&set, "instructions", PMUUSER_NEED_DIRECT), -EACCES)
	TH_LOG("the area is another library's");

	ASSERT_EQ(syscall(SYS_rseq, glibcs, 32, RSEQ_FLAG_UNREGISTER, RSEQ_SIG), 0);
	OPEN(&set, "instructions", 0);
	EXPECT_TRUE(rseq_is_free()) TH_LOG("no direct reads were asked for");
	pmuuser_close(set);

	OPEN(&set, "instructions", PMUUSER_NEED_DIRECT);
	OPEN(&second, "cycles", PMUUSER_NEED_DIRECT);
	pmuuser_close(second);
	EXPECT_FALSE(rseq_is_free());
	for (int i = 0; i < 4; i++) {
		pin(0, tour_cpu(i));
		pmuuser_read(set, 0);
		EXPECT_COUNT(spin_instructions(set, 100000), 200000);
	}
	pmuuser_close(set);
	EXPECT_TRUE(rseq_is_free());
}

TEST_HARNESS_MAIN

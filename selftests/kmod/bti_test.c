// SPDX-License-Identifier: GPL-2.0-only
/* Linux sends the same signal for a branch that misses its landing pad as for a trapped mrs. */
#include <signal.h>
#include <sys/auxv.h>

#include "system.h"

#define MSR_PMSELR_XZR 0xd51b9cbf
#define MRS_PMCCNTR 0xd53b9d00
#define BTI_C 0xd503245f
#define NOP 0xd503201f
#define RET 0xd65f03c0

enum caller { UNDER_RUN, OWNER_WITHOUT_ACCESS };

/* The status of a child that calls the two instructions through a pointer. */
static int call(enum caller caller, int guard, uint32_t first, uint32_t second)
{
	uint32_t *code = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct pmuuser *set;
	pid_t child = fork();

	if (child)
		return reap(child);
	code[0] = first;
	code[1] = second;
	code[2] = RET;
	__builtin___clear_cache((char *)code, (char *)(code + 3));
	if (mprotect(code, 1, PROT_READ | PROT_EXEC | guard))
		_exit(1);
	if (caller == UNDER_RUN					   ? enter_run(0) :
	    pmuuser_open(&set, "cycles", PMUUSER_RAW_CYCLES_PMUV3) ?:
								     write_file(USER_ACCESS, "0"))
		_exit(1);
	((void (*)(void))code)();
	_exit(0);
}

SYSTEM_TEST(only_a_missed_landing_pad_is_a_sigill)
{
	NEED_MODEL();
	NEED(getauxval(AT_HWCAP2) & HWCAP2_BTI, "needs BTI");
	for (enum caller caller = UNDER_RUN; caller <= OWNER_WITHOUT_ACCESS; caller++) {
		EXPECT_EQ(call(caller, PROT_BTI, MRS_PMCCNTR, NOP), 128 + SIGILL);
		EXPECT_EQ(call(caller, PROT_BTI, BTI_C, MRS_PMCCNTR), 0);
		EXPECT_EQ(call(caller, 0, MRS_PMCCNTR, NOP), 0);
	}
	EXPECT_EQ(call(UNDER_RUN, PROT_BTI, MSR_PMSELR_XZR, NOP), 128 + SIGILL);
	EXPECT_EQ(call(UNDER_RUN, 0, MSR_PMSELR_XZR, NOP), 0);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* An unknown is shown under the name and the value of its --model-opt. */
#include "probe.h"

#define PMCR0 s3_1_c15_c0_0
#define PMCR1 s3_1_c15_c1_0
#define PMCR1_EL12 s3_1_c15_c7_2
#define PMESR0 s3_1_c15_c5_0
#define PMESR1 s3_1_c15_c6_0
#define PMSR s3_1_c15_c13_0
#define PMC0 s3_2_c15_c0_0
#define PMC1 s3_2_c15_c1_0
#define PMC2 s3_2_c15_c2_0
#define PMC5 s3_2_c15_c5_0
#define PMC9 s3_2_c15_c10_0

#define RUN_ALL (0xff | 3ULL << 32)
#define IMODE_FIQ (4 << 8)
#define IACT BIT(11)
#define INTERRUPT_PMC1 BIT(13)
#define OPEN_TO_EL0 BIT(30)
#define USER_ALL (RUN_ALL << 8)
#define KERNEL_ALL (RUN_ALL << 16)

#define CYCLES 0x02
#define BRANCHES 0x8d
#define CALLS 0x8e
#define TAKEN 0x90
#define CONDITIONAL 0x94

static uint64_t count_on_pmc5(uint64_t event)
{
	set(PMESR0, event << 24);
	set(PMC5, 0);
	as_user(work_at_el0, ROUNDS);
	return get(PMC5);
}

static void probe_counts(void)
{
	set(PMCR1, USER_ALL);
	set(PMESR0, BRANCHES);
	set(PMESR1, CYCLES << 24);
	set(PMCR0, RUN_ALL);
	as_user(work_at_el0, ROUNDS);
	show("cycles", get(PMC0));
	show("instructions", get(PMC1));
	show("pmc9-cycles", get(PMC9));
	show_text("forbidden", !get(PMC2)	      ? "nothing" :
			       get(PMC2) == get(PMC0) ? "cycles" :
							"other");
	show("branches", count_on_pmc5(BRANCHES));
	show("taken", count_on_pmc5(TAKEN));
	show("calls", count_on_pmc5(CALLS));
	show("conditional", count_on_pmc5(CONDITIONAL));

	set(PMC1, 0);
	as_guest_user(work_at_el0, ROUNDS);
	show("guest-filtered", get(PMC1));
	set(PMCR1_EL12, KERNEL_ALL);
	as_guest_kernel(work_at_el1, ROUNDS);
	show("guest-instructions", get(PMC1));
}

/* Run one round, 8 instructions with its SVC, with PMC1 starting at @from. */
static void run_round(uint64_t from, uint64_t pmcr0)
{
	set(PMC1, from);
	set(PMCR0, RUN_ALL | pmcr0);
	as_user(work_at_el0, 1);
}

static void probe_overflow(void)
{
	uint64_t armed = IMODE_FIQ | INTERRUPT_PMC1;
	uint64_t top = (get(midr_el1) >> 4 & 0xfff) < 0x30 ? BIT(47) : BIT(63);

	run_round(top - 9, armed);
	show("interrupt-early", interrupt_raised());
	run_round(top - 8, armed);
	show("interrupt", interrupt_raised() && get(PMCR0) & IACT && get(PMSR) == BIT(1));
	set(PMCR0, RUN_ALL | armed);
	show_text("iact", interrupt_raised() ? "level" : "edge");
	run_round(0, armed);
	show("interrupt-cleared", interrupt_raised() || get(PMSR));

	run_round(top - 1, INTERRUPT_PMC1);
	show("interrupt-when-off", interrupt_raised());
	show("past-the-top", get(PMC1) - top);
	run_round(top - 1, IMODE_FIQ);
	show_text("pmsr", get(PMSR) ? "always" : "enabled");

	set(PMCR0, IMODE_FIQ | IACT);
	show_text("iact-write", interrupt_raised() ? "set" : "clear");
	set(PMCR0, 0);
	set(PMC1, BIT(50));
	show_text("high-bits", get(PMC1) ? "stored" : "zero");
}

static bool allowed(const char *ending)
{
	return ending[0] == 'a';
}

static void probe_access(void)
{
	bool status, fixed;

	set(PMCR0, 0);
	show_text("closed", as_user(read_pmc0, 0));
	set(PMCR0, OPEN_TO_EL0);
	show_text("open", as_user(read_pmc0, 0));
	as_user(write_pmc2, 77);
	show("written-by-user", get(PMC2));
	status = allowed(as_user(read_pmsr, 0));
	fixed = allowed(as_user(write_pmc0, 0));
	show_text("el0-extra", status != fixed ? "mixed" : fixed ? "allow" : "trap");
	show_text("guest-el0", allowed(as_guest_user(read_pmc0, 0)) ? "allow" : "trap");
	show_text("pmuv3", as_user(read_pmccntr, 0));
}

static void mark(void)
{
	set(PMCR0, OPEN_TO_EL0);
	set(PMC2, 1234);
}

static bool marked(void)
{
	return get(PMCR0) || get(PMC2);
}

void probe_apple(void)
{
	probe_counts();
	probe_overflow();
	probe_access();
	probe_power(mark, marked);
}

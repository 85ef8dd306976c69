// SPDX-License-Identifier: GPL-2.0-only
#include "probe.h"

#define MDCR_TPM BIT(6)

#define PC_WRITE_RETIRED 0x0c
#define CHAIN 0x1e
#define BR_RETIRED 0x21

void start(uint64_t type, uint64_t from)
{
	set(pmcntenclr_el0, ~0);
	set(pmintenclr_el1, ~0);
	set(pmovsclr_el0, ~0);
	set(pmevtyper0_el0, type);
	set(pmevcntr0_el0, from);
	set(pmcntenset_el0, BIT(0));
	set(pmcr_el0, PMCR_E);
}

static uint64_t count_user(uint64_t type, const char *code)
{
	start(type, 0);
	as_user(code, ROUNDS);
	return get(pmevcntr0_el0);
}

static uint64_t count_guest_kernel(uint64_t type)
{
	start(type, 0);
	as_guest_kernel(work_at_el1, ROUNDS);
	return get(pmevcntr0_el0);
}

void show_cycles(void)
{
	set(pmccfiltr_el0, 0);
	set(pmccntr_el0, 0);
	set(pmcntenset_el0, CYCLE_COUNTER);
	as_user(work_at_el0, ROUNDS);
	show("cycles", get(pmccntr_el0));
}

static void probe_counts(void)
{
	show("instructions", count_user(INST_RETIRED, work_at_el0));
	show("branches", count_user(BR_RETIRED, work_at_el0));
	show("taken", count_user(PC_WRITE_RETIRED, work_at_el0));
	show("before-trap", count_user(INST_RETIRED, trap_midway));
	show("user-filtered", count_user(INST_RETIRED | NOT_EL0, work_at_el0));
	show("guest-instructions", count_guest_kernel(INST_RETIRED));
	show("guest-filtered", count_guest_kernel(INST_RETIRED | NOT_EL1));
	show_cycles();
}

/* Whether one round, 8 instructions with its SVC, interrupts a counter that starts at @from. */
static bool round_interrupts(uint64_t from, uint64_t pmcr)
{
	start(INST_RETIRED, from);
	set(pmcr_el0, pmcr);
	set(pmintenset_el1, BIT(0));
	as_user(work_at_el0, 1);
	return interrupt_raised();
}

static void probe_overflow(void)
{
	show("interrupt-early", round_interrupts(BIT(32) - 9, PMCR_E));
	show("interrupt", round_interrupts(BIT(32) - 8, PMCR_E));
	show("past-32-bits", get(pmevcntr0_el0));
	set(pmovsclr_el0, BIT(0));
	show("interrupt-cleared", interrupt_raised());
	show("interrupt-if-long", round_interrupts(BIT(32) - 8, PMCR_E | PMCR_LP));

	start(INST_RETIRED, BIT(32) - 1);
	set(pmevtyper1_el0, CHAIN);
	set(pmevcntr1_el0, 0);
	set(pmcntenset_el0, BIT(1));
	as_user(work_at_el0, ROUNDS);
	show("chained", get(pmevcntr1_el0));
}

static void probe_access(void)
{
	set(pmuserenr_el0, 0);
	show_text("closed", as_user(read_pmccntr, 0));
	set(pmuserenr_el0, USERENR_CR);
	show_text("cr-cycles", as_user(read_pmccntr, 0));
	show_text("cr-event", as_user(read_pmevcntr0, 0));
	set(pmuserenr_el0, USERENR_ER);
	show_text("er-read", as_user(read_pmevcntr0, 0));
	show_text("er-write", as_user(write_pmevcntr0, 0));
	set(pmuserenr_el0, USERENR_EN);
	show_text("en-write", as_user(write_pmevcntr0, 0));
	show_text("en-pmcr", as_user(read_pmcr, 0));
	show_text("sixth-counter", as_user(read_pmevcntr5, 0));
	set(mdcr_el2, get(mdcr_el2) | MDCR_TPM);
	show_text("guest-under-tpm", as_guest_user(read_pmccntr, 0));
}

static void mark(void)
{
	set(pmcntenclr_el0, ~0);
	set(pmcr_el0, PMCR_E);
	set(pmevcntr0_el0, 1234);
	set(pmuserenr_el0, USERENR_CR);
}

static bool marked(void)
{
	return get(pmcr_el0) & PMCR_E || get(pmevcntr0_el0) == 1234 ||
	       get(pmuserenr_el0) == USERENR_CR;
}

void probe_pmuv3(void)
{
	show("counters", get(pmcr_el0) >> 11 & 0x1f);
	show("has-taken", get(pmceid0_el0) >> PC_WRITE_RETIRED & 1);
	show("version", get(id_aa64dfr0_el1) >> 8 & 0xf);
	probe_counts();
	probe_overflow();
	probe_pmuv3p9();
	probe_access();
	probe_power(mark, marked);
}

// SPDX-License-Identifier: GPL-2.0-only
/* Access by counter, and the instruction counter. */
#include "probe.h"

#define PMUVER_V3P9 9
#define READ_ONLY (USERENR_ER | USERENR_CR | USERENR_IR)

/* Run @code at EL0, under UEN and @more, with the counters @listed. Returns what it left in x0. */
static uint64_t under_uen(uint64_t more, uint64_t listed, const char *code, uint64_t x0)
{
	set(pmuserenr_el0, USERENR_UEN | more);
	set(pmuacr_el1, listed);
	return *as_user(code, x0) == 'a' ? last_x0 : UINT64_MAX;
}

static void probe_lists(void)
{
	set(pmuserenr_el0, USERENR_UEN | USERENR_EN);
	show_text("uen-pmcr", as_user(read_pmcr, 0));
	set(pmuserenr_el0, USERENR_UEN);
	show_text("uen-id", as_user(read_pmceid0, 0));
	set(pmuserenr_el0, USERENR_UEN | USERENR_TID);
	show_text("tid-id", as_user(read_pmceid0, 0));

	start(INST_RETIRED | NOT_EL0, 5);
	show("unlisted-read", under_uen(READ_ONLY, ~BIT(0), read_pmevcntr0, 1));
	show("listed-read", under_uen(0, BIT(0), read_pmevcntr0, 1));
	under_uen(0, ~BIT(0), write_pmevcntr0, 6);
	show("unlisted-write", get(pmevcntr0_el0));
	under_uen(USERENR_ER, BIT(0), write_pmevcntr0, 6);
	show("read-only-write", get(pmevcntr0_el0));
	under_uen(USERENR_CR | USERENR_IR, BIT(0), write_pmevcntr0, 6);
	show("listed-write", get(pmevcntr0_el0));

	set(pmcntenset_el0, CYCLE_COUNTER);
	show("listed-enables", under_uen(0, BIT(0), read_pmcntenset, 0));
	under_uen(USERENR_ER, ~0, write_pmcntenclr, ~0);
	show("read-only-disable", get(pmcntenset_el0));
	under_uen(0, BIT(0), write_pmcntenclr, ~0);
	show("listed-disable", get(pmcntenset_el0));
	under_uen(0, ~BIT(0), write_pmzr, ~0);
	show("unlisted-zero", get(pmevcntr0_el0));
	under_uen(0, BIT(0), write_pmzr, ~0);
	show("listed-zero", get(pmevcntr0_el0));
}

static uint64_t count_instructions(uint64_t filter, uint64_t from)
{
	start(0, 0);
	set(pmicfiltr_el0, filter);
	set(pmicntr_el0, from);
	set(pmintenset_el1, INSTRUCTION_COUNTER);
	set(pmcntenset_el0, INSTRUCTION_COUNTER);
	as_user(work_at_el0, ROUNDS);
	return get(pmicntr_el0);
}

static void probe_instruction_counter(void)
{
	show("icntr", count_instructions(0, 0));
	show("icntr-event", get(pmicfiltr_el0));
	count_instructions(0, UINT32_MAX);
	show("icntr-interrupt-at-32", interrupt_raised());
	count_instructions(0, UINT64_MAX);
	show("icntr-interrupt", interrupt_raised());
	show("icntr-flag", get(pmovsclr_el0));
	show("icntr-filtered", count_instructions(NOT_EL0, 0));

	set(pmicntr_el0, 9);
	set(pmcr_el0, PMCR_E | PMCR_P);
	show("icntr-after-reset", get(pmicntr_el0));
	show("icntr-unlisted", under_uen(READ_ONLY, ~INSTRUCTION_COUNTER, read_pmicntr, 1));
	show("icntr-listed", under_uen(0, INSTRUCTION_COUNTER, read_pmicntr, 1));
	under_uen(USERENR_IR, INSTRUCTION_COUNTER, write_pmicntr, 10);
	show("icntr-read-only", get(pmicntr_el0));
	under_uen(USERENR_ER | USERENR_CR, INSTRUCTION_COUNTER, write_pmicntr, 10);
	show("icntr-written", get(pmicntr_el0));
	set(pmuserenr_el0, USERENR_EN);
	as_user(read_pmcntenset, 0);
	show("en-sees-icntr", last_x0 >> 32);
}

void probe_pmuv3p9(void)
{
	bool has_icntr = get(id_aa64dfr1_el1) >> 36 & 0xf;

	set(pmuserenr_el0, USERENR_EN);
	show_text("pmzr", as_user(write_pmzr, 0));
	show_text("en-icntr", as_user(read_pmicntr, 0));
	show("has-icntr", has_icntr);
	if ((get(id_aa64dfr0_el1) >> 8 & 0xf) >= PMUVER_V3P9)
		probe_lists();
	if (has_icntr)
		probe_instruction_counter();
}

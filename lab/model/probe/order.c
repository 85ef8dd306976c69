// SPDX-License-Identifier: GPL-2.0-only
/* Pairs of accesses for the order checker, with and without something between them. */
#include "probe.h"

#define write(name) "msr " text_of(name) ", %[second]"
#define read(name) "mrs x9, " text_of(name)

#define run_pair(name, value, between, access, second_value)                                     \
	({                                                                                       \
		__asm__ __volatile__(                                                            \
			"msr " text_of(name) ", %[first]\n" between "\n" access "\n isb"         \
			:                                                                        \
			: [first] "r"((uint64_t)(value)), [second] "r"((uint64_t)(second_value)) \
			: "x9");                                                                 \
	})

static void announce(bool disorderly, const char *pair)
{
	start(0, 0);
	if (disorderly)
		show_text("pair", pair);
}

/* Write @a to @first, then @how @second: at once if @disorderly, and else after an ISB. */
#define pair(first, a, how, second, b)                                  \
	({                                                              \
		announce(disorderly, #first " " #how " " #second);      \
		disorderly ? run_pair(first, a, "", how(second), b) :   \
			     run_pair(first, a, "isb", how(second), b); \
	})

static void pairs_of_masks(bool disorderly)
{
	pair(pmcntenset_el0, 1, write, pmcntenclr_el0, 1);
	pair(pmcntenclr_el0, 1, write, pmcntenset_el0, 1);
	pair(pmcntenclr_el0, 1, read, pmcntenset_el0, 0);
	pair(pmintenset_el1, 1, write, pmintenclr_el1, 1);
	pair(pmintenclr_el1, 1, write, pmintenset_el1, 1);
	pair(pmovsset_el0, 1, write, pmovsclr_el0, 1);
	pair(pmovsclr_el0, 1, read, pmovsset_el0, 0);
	pair(pmovsclr_el0, 1, write, pmintenset_el1, 1);
	pair(pmintenclr_el1, 1, write, pmovsset_el0, 1);
}

static void pairs_of_stops(bool disorderly)
{
	pair(pmcntenclr_el0, 1, read, pmevcntr0_el0, 0);
	pair(pmcntenclr_el0, CYCLE_COUNTER, write, pmccntr_el0, 0);
	pair(pmcntenclr_el0, INSTRUCTION_COUNTER, read, pmicntr_el0, 0);
	pair(pmcntenclr_el0, 2, write, pmevtyper1_el0, 0);
	pair(pmcntenclr_el0, 1, read, pmovsclr_el0, 0);
	pair(pmcntenclr_el0, 1, write, pmcr_el0, PMCR_P);
}

static void pairs_of_starts(bool disorderly)
{
	pair(pmevcntr1_el0, 0, write, pmcntenset_el0, 2);
	pair(pmevtyper1_el0, 0, write, pmcntenset_el0, 2);
	pair(pmicfiltr_el0, 0, write, pmcntenset_el0, INSTRUCTION_COUNTER);
	pair(pmcr_el0, PMCR_E, write, pmcntenset_el0, 2);
	pair(pmovsclr_el0, 2, write, pmcntenset_el0, 2);
	pair(pmzr_el0, 2, write, pmcntenset_el0, 2);

	start(0, 0);
	set(pmcr_el0, 0);
	if (disorderly) {
		show_text("pair", "pmevtyper0 write pmcr");
		run_pair(pmevtyper0_el0, 0, "", write(pmcr_el0), PMCR_E);
	}
}

static void pairs_of_counts(bool disorderly)
{
	pair(pmselr_el0, 0, read, pmxevcntr_el0, 0);
	pair(pmselr_el0, 0, write, pmxevtyper_el0, 0);
	pair(pmxevcntr_el0, 0, read, pmevcntr0_el0, 0);
	pair(pmzr_el0, 1, read, pmevcntr0_el0, 0);
	pair(pmcr_el0, PMCR_P, read, pmevcntr0_el0, 0);
	pair(pmevtyper0_el0, 0, write, pmswinc_el0, 1);
	pair(pmswinc_el0, 1, read, pmevcntr0_el0, 0);
}

static void pairs(bool disorderly)
{
	pairs_of_masks(disorderly);
	pairs_of_stops(disorderly);
	pairs_of_starts(disorderly);
	pairs_of_counts(disorderly);
}

void probe_disorder(void)
{
	pairs(true);
	show("done", 1);
}

void probe_order(void)
{
	pairs(false);

	/* One register under one name, other counters, and an exception between. */
	run_pair(pmevcntr0_el0, 0, "", read(pmevcntr0_el0), 0);
	run_pair(pmcntenclr_el0, 1, "", write(pmcntenset_el0), 2);
	run_pair(pmcntenclr_el0, 1, "", read(pmevcntr1_el0), 0);
	set(pmuserenr_el0, USERENR_EN);
	__asm__ __volatile__("msr pmcntenclr_el0, %0" : : "r"(BIT(0)));
	as_user(read_pmevcntr0, 0);
	show("done", 1);
}

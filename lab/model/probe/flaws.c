// SPDX-License-Identifier: GPL-2.0-only
/* The options that make a PMUv3 less than ideal. */
#include "probe.h"

#define TRIES 200

static void note_most(uint64_t *most, uint64_t value)
{
	if (value > *most)
		*most = value;
}

static void probe_line(void)
{
	start(INST_RETIRED | NOT_EL0, 0);
	set(pmintenset_el1, BIT(0));
	set(pmovsset_el0, BIT(0));
	set(pmovsclr_el0, BIT(0));
	show("lingers", interrupt_raised());
	as_user(work_at_el0, ROUNDS);
	show("falls", !interrupt_raised());
}

static void probe_noise(void)
{
	uint64_t least = UINT64_MAX, most = 0;

	for (int i = 0; i < TRIES; i++) {
		uint64_t noise;

		start(INST_RETIRED, 0);
		as_user(work_at_el0, 1);
		noise = get(pmevcntr0_el0) - 8;
		least = noise < least ? noise : least;
		note_most(&most, noise);
	}
	show("least-noise", least);
	show("most-noise", most);
}

static void probe_reads(void)
{
	uint64_t behind = 0, behind_isb = 0, behind_exception = 0, backwards = 0;

	for (int i = 0; i < TRIES; i++) {
		uint64_t first, second, third, last;

		start(INST_RETIRED | AT_EL2, 0);
		__asm__ __volatile__("isb\n mrs %0, pmevcntr0_el0\n"
				     ".rept 50\n nop\n .endr\n"
				     "mrs %1, pmevcntr0_el0\n mrs %2, pmevcntr0_el0\n"
				     "isb\n mrs %3, pmevcntr0_el0"
				     : "=r"(first), "=r"(second), "=r"(third), "=r"(last));
		/* A read after an ISB may miss itself, and no more. */
		note_most(&behind_isb, last - first < 53 || last - first > 55);
		if (last - second > 3)
			note_most(&behind, last - second - 3);
		backwards += third < second;

		start(INST_RETIRED, 0);
		as_user(work_at_el0, ROUNDS);
		note_most(&behind_exception, 7 * ROUNDS + 1 - get(pmevcntr0_el0));
	}
	show("behind", behind);
	show("backwards", backwards);
	show("behind-isb", behind_isb);
	show("behind-exception", behind_exception);
}

static void probe_cycles_alone(void)
{
	set(pmuserenr_el0, USERENR_EN);
	show_text("first-counter", as_user(read_pmevcntr0, 0));
	set(pmcr_el0, PMCR_E);
	show_cycles();
}

void probe_flaws(void)
{
	uint64_t counters = get(pmcr_el0) >> 11 & 0x1f;

	show("counters", counters);
	if (!counters) {
		probe_cycles_alone();
		return;
	}
	probe_line();
	probe_noise();
	probe_reads();
}

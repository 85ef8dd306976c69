// SPDX-License-Identifier: GPL-2.0-only
/*
 * Exercise each of the PMU's registers, and print what is seen. with-probe runs
 * it with real EL0 access and under "pmuuser run", and compares the two.
 */
#include <stdio.h>

#include "registers.h"
#include "support.h"

#define SHOW(value) printf("%s: %s = %#lx\n", __func__, #value, (uint64_t)(value))

static unsigned int nr;

static uint64_t cycles_gain(uint64_t rounds)
{
	uint64_t before = MRS(pmccntr);

	spin(rounds);
	return MRS(pmccntr) - before;
}

static void begin(void)
{
	MSR(pmcntenclr, ~0UL);
	MSR(pmovsclr, ~0UL);
	MSR(pmccfiltr, NOT_KERNEL);
	for (unsigned int n = 0; n < nr; n++) {
		MSR(pmselr, n);
		MSR(pmxevtyper, NOT_KERNEL | INST_RETIRED);
	}
	MSR(pmselr, 0);
	MSR(pmcr, PMCR_E | PMCR_P | PMCR_C | PMCR_LC);
}

static void pmcr(void)
{
	SHOW(MRS(pmcr));
	MSR(pmcntenset, CYCLES_BIT | 1);
	SHOW(cycles_gain(1000));
	MSR(pmcr, PMCR_LC);
	SHOW(cycles_gain(1000));
	SHOW(selected_gain(1000));
	MSR(pmcr, PMCR_LC | PMCR_P);
	SHOW(MRS(pmevcntr0));
	SHOW(MRS(pmccntr) > 0);
	MSR(pmevcntr0, 7);
	MSR(pmcr, PMCR_LC | PMCR_C);
	SHOW(MRS(pmevcntr0));
	SHOW(MRS(pmccntr));
	MSR(pmcr, PMCR_E | PMCR_D);
	SHOW((cycles_gain(64000) + 50) / 100);
	MSR(pmcr, PMCR_E | PMCR_D | PMCR_LC);
	SHOW(cycles_gain(1000));
	MSR(pmcr, 0xf800 | PMCR_LP | PMCR_LC | PMCR_D);
	SHOW(MRS(pmcr));
}

static void pmcnten(void)
{
	MSR(pmcntenset, ~0UL);
	SHOW(MRS(pmcntenset));
	MSR(pmcntenclr, CYCLES_BIT | 1);
	SHOW(MRS(pmcntenclr));
	SHOW(cycles_gain(1000));
	SHOW(selected_gain(1000));
	MSR(pmselr, 1);
	SHOW(selected_gain(1000));
}

static void pmselr(void)
{
	MSR(pmselr, ~0UL);
	SHOW(MRS(pmselr));
	SHOW(MRS(pmxevtyper));
	MSR(pmxevtyper, NOT_USER | 0x1234);
	SHOW(MRS(pmccfiltr));
	MSR(pmselr, nr - 1);
	MSR(pmxevcntr, 42);
	SHOW(MRS(pmselr));
	SHOW(MRS(pmxevcntr));
}

static void pmevtyper(void)
{
	MSR(pmcntenset, 2);
	MSR(pmselr, 1);
	MSR(pmevtyper1, NOT_KERNEL | BR_RETIRED);
	SHOW(MRS(pmxevtyper));
	SHOW(selected_gain(1000));
	MSR(pmxevtyper, NOT_KERNEL | CPU_CYCLES);
	SHOW(MRS(pmevtyper1));
	SHOW(selected_gain(1000));
	MSR(pmevtyper1, NOT_KERNEL | NOT_USER | CPU_CYCLES);
	SHOW(selected_gain(1000));
	MSR(pmevtyper1, ~0UL);
	SHOW(MRS(pmevtyper1));
}

static void pmccfiltr(void)
{
	MSR(pmcntenset, CYCLES_BIT);
	MSR(pmccfiltr, NOT_KERNEL | NOT_USER);
	SHOW(cycles_gain(1000));
	MSR(pmccfiltr, ~0UL);
	SHOW(MRS(pmccfiltr));
}

static void counters(void)
{
	MSR(pmevcntr0, 0x123456789abcdef0);
	MSR(pmccntr, 0xfedcba9876543210);
	SHOW(MRS(pmevcntr0));
	SHOW(MRS(pmxevcntr));
	SHOW(MRS(pmccntr));
}

static void overflow_from(uint64_t start, uint64_t control)
{
	MSR(pmcr, control);
	MSR(pmovsclr, ~0UL);
	MSR(pmevcntr0, start);
	MSR(pmccntr, start);
	MSR(pmcntenset, CYCLES_BIT | 1);
	SHOW(MRS(pmovsset));
	spin(5000);
	MSR(pmcntenclr, CYCLES_BIT | 1);
	SHOW(MRS(pmovsclr));
	SHOW(MRS(pmevcntr0) >> 8);
	SHOW(MRS(pmccntr) >> 16);
}

static void pmovs(void)
{
	MSR(pmovsset, ~0UL);
	SHOW(MRS(pmovsset));
	MSR(pmovsclr, CYCLES_BIT | 2);
	SHOW(MRS(pmovsclr));
	overflow_from(0xfffff000, PMCR_E);
	overflow_from(0xfffff000, PMCR_E | PMCR_LC | PMCR_LP);
	overflow_from(-0x1000, PMCR_E | PMCR_LC | PMCR_LP);
}

static void pmswinc(void)
{
	MSR(pmevtyper0, NOT_KERNEL);
	MSR(pmevtyper1, NOT_USER);
	MSR(pmswinc, 3);
	SHOW(MRS(pmevcntr0));
	MSR(pmcntenset, 3);
	MSR(pmswinc, 3);
	MSR(pmswinc, 1);
	SHOW(MRS(pmevcntr0));
	SHOW(MRS(pmevcntr1));
	MSR(pmevcntr0, 0xffffffff);
	MSR(pmswinc, 1);
	SHOW(MRS(pmevcntr0));
	SHOW(MRS(pmovsset));
}

/* The emulation leaves out what the other cluster lacks, so only a machine with one compares. */
static void pmceid(void)
{
	uint64_t mask = clusters(NULL) > 1 ? 1UL << INST_RETIRED | 1UL << CPU_CYCLES :
					     ~(1UL << 0x1e);

	SHOW(MRS(pmceid0) & mask);
	SHOW(MRS(pmceid1) & (clusters(NULL) > 1 ? 1UL << (BR_RETIRED - 32) : ~0UL));
}

int main(void)
{
	static void (*const parts[])(void) = { pmcr,	 pmcnten, pmselr,  pmevtyper, pmccfiltr,
					       counters, pmovs,	  pmswinc, pmceid };

	pin(0, 0);
	nr = PMCR_N(MRS(pmcr));
	for (unsigned int i = 0; i < sizeof(parts) / sizeof(parts[0]); i++) {
		begin();
		parts[i]();
	}
	return 0;
}

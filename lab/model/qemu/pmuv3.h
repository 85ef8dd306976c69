/* SPDX-License-Identifier: GPL-2.0-only */
/* What PMUv3's registers share with the checker of their order. */
#ifndef MODEL_PMUV3_H
#define MODEL_PMUV3_H

#include "model/model.h"

#define CYCLE_COUNTER 31
#define INSTRUCTION_COUNTER 32
#define EVENT_COUNTERS (BIT_ULL(CYCLE_COUNTER) - 1)

enum reg {
	PMCR,
	PMCR_RESET, /* the part of a write to PMCR that zeroes counters */
	PMCR_START, /* and the part that turns the PMU on */
	PMCNTENSET,
	PMCNTENCLR,
	PMOVSCLR,
	PMOVSSET,
	PMINTENSET,
	PMINTENCLR,
	PMSWINC,
	PMSELR,
	PMCEID0,
	PMCEID1,
	PMUSERENR,
	PMUACR,
	PMZR,
	PMMIR,
	PMXEVCNTR,
	PMXEVTYPER,
	PMEVCNTR0,
	PMCCNTR = PMEVCNTR0 + CYCLE_COUNTER,
	PMICNTR,
	PMEVTYPER0,
	PMEVTYPER31 = PMEVTYPER0 + CYCLE_COUNTER,
	PMICFILTR,
};

/* The counter whose count or type @reg holds, or MAX_COUNTERS. */
static inline unsigned int counter_of(enum reg reg)
{
	return reg < PMEVCNTR0 ? MAX_COUNTERS : (reg - PMEVCNTR0) % MAX_COUNTERS;
}

/**
 * struct access - a read or a write of a register
 * @info: the register that the instruction names
 * @reg: the one that it reaches
 * @counters: those that it concerns
 * @write: whether it is a write
 * @pc: the instruction's address, which order_check() fills in
 */
struct access {
	const ARMCPRegInfo *info;
	enum reg reg;
	uint64_t counters;
	bool write;
	uint64_t pc;
};

/**
 * struct order - a core's writes since its last context synchronisation event
 * @context: model_context() when they were made
 * @nr_writes: how many there are
 * @writes: one for each register, with the address of the last write to it
 */
struct order {
	uint64_t context;
	unsigned int nr_writes;
	struct access writes[PMICFILTR + 1];
};

/* @enabled is PMCNTENSET, and @on is PMCR.E, as they are before @access. */
void order_check(struct model_core *core, struct order *order, struct access *access,
		 uint64_t enabled, bool on);

#endif /* MODEL_PMUV3_H */

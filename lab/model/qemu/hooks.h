/* SPDX-License-Identifier: GPL-2.0-only */
/* What qemu.patch makes QEMU call. */
#ifndef MODEL_HOOKS_H
#define MODEL_HOOKS_H

/* The translator tallies each instruction that completes as at most one of these. */
enum model_kind {
	BRANCH_COND_UNTAKEN, /* B.cond */
	BRANCH_COND_TAKEN,
	BRANCH_TEST_UNTAKEN, /* CBZ, CBNZ, TBZ, TBNZ */
	BRANCH_TEST_TAKEN,
	BRANCH_JUMP,
	BRANCH_CALL,
	BRANCH_INDIRECT_JUMP,
	BRANCH_INDIRECT_CALL,
	BRANCH_RETURN,
	KIND_LOAD,
	KIND_INDEXED_LOAD, /* from the sum of two registers */
	KIND_STORE,
	KIND_SIMD,
	KIND_FLOAT,
	KIND_CRYPTO,
	KIND_ISB,
	NR_KINDS
};

/* events.c. Returns NR_KINDS for a branch, which is tallied apart, and for no kind. */
enum model_kind model_classify(uint32_t instruction);

/* cores.c */
void model_add_machine_properties(ObjectClass *machine);
const char *model_cpu_type(unsigned int index, const char *first_type);
void model_init(CPUState *cs);
void model_realize(CPUState *cs);
uint64_t model_page_size(void);

/* counting.c. Whatever changes what is counted goes between a sync and a plan. */
void model_retire(CPUState *cs, int64_t instructions);
void model_sync(CPUState *cs);
void model_plan(CPUState *cs);

/* flaws.c */
void model_translate_isb(void);

/* power.c */
void model_reset(CPUState *cs);
bool model_psci_call(CPUState *cs);

/* schedule.c */
int model_run_turn(CPUState *cs);
void model_skip_idle_time(void);

/* The patch itself adds this to accel/tcg/cputlb.c. */
void tlb_flush_for_new_asid(CPUState *cs);

#endif /* MODEL_HOOKS_H */

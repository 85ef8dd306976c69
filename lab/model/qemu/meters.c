// SPDX-License-Identifier: GPL-2.0-only
/*
 * Registers that no real core has, with which a benchmark counts accesses to the
 * PMU and ISBs. Their encodings are unallocated, so no hypervisor traps them.
 */
#include "qemu/osdep.h"
#include "model/model.h"

/* The meters come first: those below EL2, then those at it. */
#define INSTRUCTIONS_REGISTER (2 * NR_METERS)
#define MACHINE_REGISTER (INSTRUCTIONS_REGISTER + 1)
#define DISORDER_REGISTER (MACHINE_REGISTER + 1)

static uint64_t *meters_here(struct model_core *core)
{
	return core->meters[arm_current_el(&core->cpu->env) == 2];
}

void model_meter_access(struct model_core *core)
{
	meters_here(core)[METER_ACCESSES]++;
}

/* Called before each change of exception level, at least. */
void model_meter_barriers(struct model_core *core)
{
	meters_here(core)[METER_BARRIERS] += model_tally(core, KIND_ISB) - core->barriers_seen;
	core->barriers_seen = model_tally(core, KIND_ISB);
}

static uint64_t machine_instructions(void)
{
	uint64_t sum = 0;
	CPUState *cs;

	CPU_FOREACH(cs)
	sum += model_instructions(cpu_core(cs));
	return sum;
}

static uint64_t read_meter(CPUARMState *env, const ARMCPRegInfo *info)
{
	struct model_core *core = env_core(env);

	if (info->opc2 == MACHINE_REGISTER)
		return machine_instructions();
	if (info->opc2 == INSTRUCTIONS_REGISTER)
		return model_instructions(core);
	/* A KVM guest's accesses all trap, so the addresses are not for it to name. */
	if (info->opc2 == DISORDER_REGISTER)
		return (arm_hcr_el2_eff(env) & (HCR_VM | HCR_TGE)) == HCR_VM ?
			       0 :
			       model_next_disorder();
	model_meter_barriers(core);
	return core->meters[info->opc2 / NR_METERS][info->opc2 % NR_METERS];
}

void model_define_meters(struct model_core *core)
{
	for (unsigned int n = 0; n <= DISORDER_REGISTER; n++) {
		ARMCPRegInfo info = {
			.name = "METER",
			.state = ARM_CP_STATE_AA64,
			.opc0 = 3,
			.opc1 = 3,
			.crn = 9,
			.crm = 15,
			.opc2 = n,
			.access = PL0_R,
			.type = ARM_CP_IO | ARM_CP_NO_RAW,
			.readfn = read_meter,
		};

		define_one_arm_cp_reg(core->cpu, &info);
	}
}

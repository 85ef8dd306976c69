// SPDX-License-Identifier: GPL-2.0-only
/*
 * Losing power: reset, which hotplug goes through, and the two PSCI calls that
 * QEMU's firmware either lacks or treats as a mere WFI.
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "exec/cputlb.h"
#include "model/model.h"

#define PSCI_FEATURES 0x8400000a
#define PSCI_CPU_SUSPEND 0xc4000001
#define PSCI_SYSTEM_SUSPEND 0xc400000e
#define PSCI_STATE_POWER_DOWN BIT(16)

#define ICC_PMR_EL1 ENCODE_AA64_CP_REG(CP_REG_ARM64_SYSREG_CP, 4, 6, 3, 0, 0)
#define ICC_IGRPEN1_EL1 ENCODE_AA64_CP_REG(CP_REG_ARM64_SYSREG_CP, 12, 12, 3, 0, 7)

void model_reset(CPUState *cs)
{
	struct model_core *core = cpu_core(cs);

	if (!core->family)
		return;
	core->family->wipe(core);
	model_plan(cs);
}

static void write_register(ARMCPU *cpu, uint32_t key, uint64_t value)
{
	const ARMCPRegInfo *reg = get_arm_cp_reginfo(cpu->cp_regs, key);

	reg->writefn(&cpu->env, reg, value);
}

/*
 * A real GIC wakes a core through its power controller, and the core finds its
 * CPU interface reset. QEMU's has no such wire, so the interface stays wide
 * open for as long as the core is down.
 */
static void set_powered_down(struct model_core *core, bool down)
{
	core->powered_down = down;
	write_register(core->cpu, ICC_PMR_EL1, down ? 0xff : 0);
	write_register(core->cpu, ICC_IGRPEN1_EL1, down);
}

void model_power_up(struct model_core *core)
{
	BQL_LOCK_GUARD();
	CPU(core->cpu)->halted = 0;
	set_powered_down(core, false);
}

/* Sleep until an interrupt, then start at @entry as firmware would, with the MMU off. */
static void power_down(CPUState *cs, uint64_t entry, uint64_t context, bool wipe)
{
	ARMCPU *cpu = ARM_CPU(cs);
	CPUARMState *env = &cpu->env;
	int el = arm_feature(env, ARM_FEATURE_EL2) ? 2 : 1;

	model_sync(cs);
	aarch64_save_sp(env, arm_current_el(env));
	pstate_write(env, PSTATE_DAIF | aarch64_pstate_mode(el, true));
	aarch64_restore_sp(env, el);
	env->cp15.sctlr_el[1] = cpu->reset_sctlr;
	if (el == 2) {
		env->cp15.sctlr_el[2] = 0;
		env->cp15.hcr_el2 = HCR_RW;
		env->cp15.mdcr_el2 = pmu_num_counters(env);
	}
	env->xregs[0] = context;
	env->pc = entry;
	arm_rebuild_hflags(env);
	tlb_flush(cs);

	if (wipe)
		model_reset(cs);
	else
		model_plan(cs);
	set_powered_down(cpu_core(cs), true);
	cpu_interrupt(cs, CPU_INTERRUPT_HALT);
}

/* Returns whether the call has been dealt with. */
bool model_psci_call(CPUState *cs)
{
	const struct pmu_family *family = cpu_core(cs)->family;
	uint64_t *x = cpu_env(cs)->xregs;
	bool kept;

	model_synchronise(cpu_core(cs));
	switch (x[0]) {
	case PSCI_FEATURES:
		if (x[1] != PSCI_SYSTEM_SUSPEND)
			return false;
		x[0] = 0;
		return true;
	case PSCI_CPU_SUSPEND:
		if (!(x[1] & PSCI_STATE_POWER_DOWN))
			return false;
		kept = family && family->survives_idle && family->survives_idle(cpu_core(cs));
		power_down(cs, x[2], x[3], !kept);
		return true;
	case PSCI_SYSTEM_SUSPEND:
		power_down(cs, x[1], x[2], true);
		return true;
	default:
		return false;
	}
}

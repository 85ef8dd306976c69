// SPDX-License-Identifier: GPL-2.0-only
/*
 * The PMU of Apple's M1 and M2, as far as it is publicly known. Each thing that
 * is not known is a property of the core, listed in docs/model.md.
 */
#include "qemu/osdep.h"
#include "qapi/visitor.h"
#include "model/model.h"

#define NR_PMCS 10

#define PMCR0_IMODE(pmcr0) extract64(pmcr0, 8, 3)
#define PMCR0_IACT BIT_ULL(11)
#define PMCR0_FREEZE BIT_ULL(20)
#define PMCR0_EL0 BIT_ULL(30)

#define IMODE_OFF 0
#define IMODE_AIC 2
#define IMODE_FIQ 4

/* Where the bit of PMC0 is, in the fields that have a bit for each counter. */
#define PMCR0_RUN 0
#define PMCR0_INTERRUPT 12
#define PMCR1_USER 8
#define PMCR1_KERNEL 16

/* The bits for AArch32 and EL3 are not implemented. */
#define PMCR1_WRITABLE 0x0003030000ffff00ULL

enum reg {
	PMC0,
	PMC1,
	PMC9 = PMC0 + NR_PMCS - 1,
	PMCR0,
	PMCR1,
	PMESR0,
	PMESR1,
	/* No program has been seen to use the rest from EL0. */
	PMSR,
	PMCR1_EL12,
	PMCR2,
	PMCR3,
	PMCR4,
	OPMAT0,
	OPMAT1,
	OPMSK0,
	OPMSK1,
	PMTRHLD6,
	PMTRHLD4,
	PMTRHLD2,
	PMMMAP,
	PC_CAPTURE,
	NR_REGS
};

/* Each is S3_<op1>_C15_C<crm>_<op2>. */
static const struct {
	uint8_t op1, crm, op2;
} encodings[NR_REGS] = {
	[PMC0] = { 2, 0, 0 },	     [PMC1] = { 2, 1, 0 },	[PMC0 + 2] = { 2, 2, 0 },
	[PMC0 + 3] = { 2, 3, 0 },    [PMC0 + 4] = { 2, 4, 0 },	[PMC0 + 5] = { 2, 5, 0 },
	[PMC0 + 6] = { 2, 6, 0 },    [PMC0 + 7] = { 2, 7, 0 },	[PMC0 + 8] = { 2, 9, 0 },
	[PMC9] = { 2, 10, 0 },	     [PMCR0] = { 1, 0, 0 },	[PMCR1] = { 1, 1, 0 },
	[PMESR0] = { 1, 5, 0 },	     [PMESR1] = { 1, 6, 0 },	[PMSR] = { 1, 13, 0 },
	[PMCR1_EL12] = { 1, 7, 2 },  [PMCR2] = { 1, 2, 0 },	[PMCR3] = { 1, 3, 0 },
	[PMCR4] = { 1, 4, 0 },	     [OPMAT0] = { 1, 7, 0 },	[OPMAT1] = { 1, 8, 0 },
	[OPMSK0] = { 1, 9, 0 },	     [OPMSK1] = { 1, 10, 0 },	[PMTRHLD6] = { 2, 12, 0 },
	[PMTRHLD4] = { 2, 13, 0 },   [PMTRHLD2] = { 2, 14, 0 }, [PMMMAP] = { 2, 15, 0 },
	[PC_CAPTURE] = { 1, 14, 1 },
};

enum unknown {
	IDLE_STATE_KEPT,
	IACT_EDGE,
	IACT_WRITE_SET,
	PMSR_ENABLED,
	FORBIDDEN_CYCLES,
	HIGH_BITS_STORED,
	EL0_EXTRA_TRAP,
	EL0_TRAP_SYSREG,
	GUEST_EL0_TRAP,
	NR_UNKNOWNS
};

static const char *const unknown_names[NR_UNKNOWNS] = {
	[IDLE_STATE_KEPT] = "idle-state-kept",	 [IACT_EDGE] = "iact-edge",
	[IACT_WRITE_SET] = "iact-write-set",	 [PMSR_ENABLED] = "pmsr-enabled",
	[FORBIDDEN_CYCLES] = "forbidden-cycles", [HIGH_BITS_STORED] = "high-bits-stored",
	[EL0_EXTRA_TRAP] = "el0-extra-trap",	 [EL0_TRAP_SYSREG] = "el0-trap-sysreg",
	[GUEST_EL0_TRAP] = "guest-el0-trap",
};

/**
 * struct apple - one core's PMU
 * @regs: the registers. PMCR1 is the filter of a host at EL2, and PMCR1_EL12 that of EL1
 * @requests: the counters that were asking for an interrupt at the last look
 * @is: the answer to each unknown
 */
struct apple {
	uint64_t regs[NR_REGS];
	uint32_t requests;
	bool is[NR_UNKNOWNS];
};

#define PMCS_2_4_6 0x054
#define PMCS_2_TO_7 0x0fc
#define PMCS_2_TO_9 0x3fc
#define PMCS_5_TO_7 0x0e0
#define PMC_7 0x080

/* The programmable counters that can count an event. */
static uint32_t allowed_counters(uint8_t number)
{
	switch (number) {
	case 0x01:
	case 0x8c:
	case 0x96 ... 0x97:
	case 0x9a ... 0x9b:
	case 0x9f:
		return PMC_7;
	case 0x8d ... 0x90:
	case 0x93 ... 0x95:
	case 0x98 ... 0x99:
	case 0x9c:
	case 0xbf ... 0xc1:
	case 0xc4 ... 0xc6:
	case 0xc8:
	case 0xca ... 0xcb:
		return PMCS_5_TO_7;
	case 0xf5 ... 0xf7:
	case 0xfd:
		return PMCS_2_4_6;
	case 0xf8:
		return PMCS_2_TO_7;
	default:
		return PMCS_2_TO_9;
	}
}

/* The events that have a counterpart in PMUv3, by its number. */
static const uint8_t counterparts[256] = {
	[0x02] = CPU_CYCLES, [0x76] = 0x24, [0xa0] = 0x25, [0xa1] = 0x05, [0xbf] = 0x03,
	[0xc1] = 0x05,	     [0xcb] = 0x22, [0xd4] = 0x02, [0xdb] = 0x01,
};

static const uint32_t events[256] = {
	[0x01] = EVENT_INSTRUCTIONS, /* micro-operations */
	[0x8c] = EVENT_INSTRUCTIONS, [0x8d] = EVENT_BRANCHES, [0x8e] = EVENT_CALLS,
	[0x8f] = EVENT_RETURNS,	     [0x90] = EVENT_TAKEN,    [0x93] = EVENT_INDIRECT,
	[0x94] = EVENT_CONDITIONAL,
};

/* A field's bits for PMC8 and PMC9 lie 32 above those for PMC0 and PMC1. */
static uint32_t counters_in(uint64_t value, unsigned int field)
{
	return extract64(value, field, 8) | extract64(value, field + 32, 2) << 8;
}

static uint64_t top_bit(struct model_core *core)
{
	return BIT_ULL(core->type->width - 1);
}

static uint64_t width_mask(struct model_core *core)
{
	return MAKE_64BIT_MASK(0, core->type->width);
}

static uint32_t overflowed(struct model_core *core)
{
	struct apple *pmu = core->pmu;
	uint32_t mask = 0;

	for (unsigned int n = 0; n < NR_PMCS; n++)
		if (pmu->regs[PMC0 + n] & top_bit(core))
			mask |= BIT(n);
	return mask;
}

static bool in_vhe_host(CPUARMState *env)
{
	return el_is_in_host(env, arm_current_el(env));
}

static uint64_t apple_enabled(struct model_core *core)
{
	struct apple *pmu = core->pmu;
	CPUARMState *env = &core->cpu->env;
	uint64_t pmcr0 = pmu->regs[PMCR0], filter;
	uint32_t running = counters_in(pmcr0, PMCR0_RUN);
	int el = arm_current_el(env);

	if (!running)
		return 0;
	if (pmcr0 & PMCR0_FREEZE && pmcr0 & PMCR0_IACT && PMCR0_IMODE(pmcr0) != IMODE_AIC)
		return 0;
	filter = pmu->regs[el == 2 || in_vhe_host(env) ? PMCR1 : PMCR1_EL12];
	return running & counters_in(filter, el ? PMCR1_KERNEL : PMCR1_USER);
}

static uint32_t apple_event(struct model_core *core, unsigned int n)
{
	struct apple *pmu = core->pmu;
	uint8_t number;

	if (n < 2)
		return n ? EVENT_INSTRUCTIONS : core->events[CPU_CYCLES];
	number = pmu->regs[n < 6 ? PMESR0 : PMESR1] >> (n - 2) % 4 * 8;
	if (!(allowed_counters(number) & BIT(n)))
		return pmu->is[FORBIDDEN_CYCLES] ? core->events[CPU_CYCLES] : 0;
	return events[number] ?: core->events[counterparts[number]];
}

/* The distance to the next change of the top bit, either way. */
static uint64_t apple_headroom(struct model_core *core, unsigned int n)
{
	struct apple *pmu = core->pmu;

	return top_bit(core) - (pmu->regs[PMC0 + n] & (top_bit(core) - 1));
}

static void apple_add(struct model_core *core, unsigned int n, uint64_t count)
{
	struct apple *pmu = core->pmu;
	uint64_t *pmc = &pmu->regs[PMC0 + n];

	*pmc = deposit64(*pmc, 0, core->type->width, *pmc + count);
}

static bool apple_interrupt(struct model_core *core)
{
	struct apple *pmu = core->pmu;
	uint64_t *pmcr0 = &pmu->regs[PMCR0];
	uint32_t requests = 0;

	if (PMCR0_IMODE(*pmcr0) != IMODE_OFF)
		requests = overflowed(core) & counters_in(*pmcr0, PMCR0_INTERRUPT);
	if (pmu->is[IACT_EDGE] ? requests & ~pmu->requests : requests)
		*pmcr0 |= PMCR0_IACT;
	pmu->requests = requests;
	return PMCR0_IMODE(*pmcr0) == IMODE_FIQ && *pmcr0 & PMCR0_IACT;
}

static void apple_wipe(struct model_core *core)
{
	struct apple *pmu = core->pmu;

	memset(pmu->regs, 0, sizeof(pmu->regs));
}

static bool apple_survives_idle(struct model_core *core)
{
	struct apple *pmu = core->pmu;

	return pmu->is[IDLE_STATE_KEPT];
}

static bool open_to_el0(CPUARMState *env, enum reg reg, bool read)
{
	struct apple *pmu = env_core(env)->pmu;

	if (!(pmu->regs[PMCR0] & PMCR0_EL0))
		return false;
	if (pmu->is[GUEST_EL0_TRAP] && arm_hcr_el2_eff(env) & HCR_VM)
		return false;
	return !pmu->is[EL0_EXTRA_TRAP] || (reg < PMSR && (read || reg > PMC1));
}

static CPAccessResult apple_access(CPUARMState *env, const ARMCPRegInfo *info, bool read)
{
	struct apple *pmu = env_core(env)->pmu;
	enum reg reg = (uintptr_t)info->opaque;

	model_meter_access(env_core(env));
	if (!arm_current_el(env) && !open_to_el0(env, reg, read))
		return pmu->is[EL0_TRAP_SYSREG] ? CP_ACCESS_TRAP_EL1 : CP_ACCESS_UNDEFINED;
	if (reg == PMCR1_EL12 && !in_vhe_host(env))
		return CP_ACCESS_UNDEFINED;
	return CP_ACCESS_OK;
}

/* PMCR1 is banked, like any register of EL1 under VHE. */
static enum reg target(CPUARMState *env, const ARMCPRegInfo *info)
{
	enum reg reg = (uintptr_t)info->opaque;

	return reg == PMCR1 && !in_vhe_host(env) ? PMCR1_EL12 : reg;
}

static uint64_t apple_read(CPUARMState *env, const ARMCPRegInfo *info)
{
	struct model_core *core = env_core(env);
	struct apple *pmu = core->pmu;
	enum reg reg = target(env, info);

	model_sync(env_cpu(env));
	if (reg != PMSR)
		return pmu->regs[reg];
	if (pmu->is[PMSR_ENABLED])
		return overflowed(core) & counters_in(pmu->regs[PMCR0], PMCR0_INTERRUPT);
	return overflowed(core);
}

static void apple_write(CPUARMState *env, const ARMCPRegInfo *info, uint64_t value)
{
	struct model_core *core = env_core(env);
	struct apple *pmu = core->pmu;
	enum reg reg = target(env, info);

	model_sync(env_cpu(env));
	if (reg <= PMC9 && !pmu->is[HIGH_BITS_STORED])
		value &= width_mask(core);
	else if (reg == PMCR0 && !pmu->is[IACT_WRITE_SET])
		value &= pmu->regs[PMCR0] | ~PMCR0_IACT;
	else if (reg == PMCR1 || reg == PMCR1_EL12)
		value &= PMCR1_WRITABLE;
	pmu->regs[reg] = value;
	model_plan(env_cpu(env));
}

static void apple_realize(struct model_core *core)
{
	for (enum reg reg = 0; reg < NR_REGS; reg++) {
		g_autofree char *name = g_strdup_printf("APPLE_PMU_%d", reg);
		ARMCPRegInfo *defined, info = {
			.name = name,
			.state = ARM_CP_STATE_AA64,
			.opc0 = 3,
			.opc1 = encodings[reg].op1,
			.crn = 15,
			.crm = encodings[reg].crm,
			.opc2 = encodings[reg].op2,
			.access = PL1_RW,
			.type = ARM_CP_IO | ARM_CP_NO_RAW,
			.opaque = (void *)(uintptr_t)reg,
			.accessfn = apple_access,
			.readfn = apple_read,
			.writefn = apple_write,
		};
		uint32_t key = ENCODE_AA64_CP_REG(CP_REG_ARM64_SYSREG_CP, info.crn, info.crm,
						  info.opc0, info.opc1, info.opc2);

		/* QEMU refuses to define an EL0 register with these values of op1. */
		define_one_arm_cp_reg(core->cpu, &info);
		defined = g_hash_table_lookup(core->cpu->cp_regs, GUINT_TO_POINTER(key));
		defined->access = PL0_RW;
	}
}

static void visit_unknown(Object *cpu, Visitor *visitor, const char *name, void *answer,
			  Error **errp)
{
	visit_type_bool(visitor, name, answer, errp);
}

static void apple_init(struct model_core *core)
{
	struct apple *pmu = g_new0(struct apple, 1);

	core->pmu = pmu;
	for (enum unknown i = 0; i < NR_UNKNOWNS; i++)
		object_property_add(OBJECT(core->cpu), unknown_names[i], "bool", visit_unknown,
				    visit_unknown, NULL, &pmu->is[i]);
}

const struct pmu_family apple_family = {
	.init = apple_init,
	.realize = apple_realize,
	.wipe = apple_wipe,
	.survives_idle = apple_survives_idle,
	.enabled = apple_enabled,
	.event = apple_event,
	.headroom = apple_headroom,
	.add = apple_add,
	.interrupt = apple_interrupt,
};

// SPDX-License-Identifier: GPL-2.0-only
/* Arm's PMUv3, up to v3p5, on a core with no EL3. */
#include "qemu/osdep.h"
#include "model/model.h"

#define CYCLE_COUNTER 31

#define USERENR_EN BIT(0)
#define USERENR_SW BIT(1)
#define USERENR_CR BIT(2)
#define USERENR_ER BIT(3)

#define SW_INCR 0x00
#define CHAIN 0x1e

/* What the architecture leaves UNKNOWN at reset is set to this, so that nothing relies on it. */
#define JUNK 0x5a5a5a5a5a5a5a5aULL

enum reg {
	PMCR,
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
	PMMIR,
	PMXEVCNTR,
	PMXEVTYPER,
	PMEVCNTR0,
	PMCCNTR = PMEVCNTR0 + CYCLE_COUNTER,
	PMEVTYPER0,
	PMEVTYPER31 = PMEVTYPER0 + CYCLE_COUNTER,
};

struct pmuv3 {
	uint32_t control;
	uint32_t enabled;
	uint32_t overflowed;
	uint32_t interrupts;
	uint32_t selected;
	uint32_t user;
	uint32_t type[MAX_COUNTERS];
	uint64_t count[MAX_COUNTERS];
	/* Cycles towards the next count, when PMCR.D divides them by 64. */
	unsigned int prescaler;
};

static bool has_el2(struct model_core *core)
{
	return arm_feature(&core->cpu->env, ARM_FEATURE_EL2);
}

static uint64_t mdcr(struct model_core *core)
{
	return has_el2(core) ? core->cpu->env.cp15.mdcr_el2 : core->counters;
}

/* The number of event counters that EL2 has not kept for itself. */
static unsigned int shared_counters(struct model_core *core)
{
	return MIN(mdcr(core) & MDCR_HPMN, core->counters);
}

static unsigned int visible_counters(struct model_core *core)
{
	return arm_current_el(&core->cpu->env) == 2 ? core->counters : shared_counters(core);
}

/* The first @counters event counters, and the cycle counter. */
static uint32_t mask_of(unsigned int counters)
{
	return (BIT(counters) - 1) | BIT(CYCLE_COUNTER);
}

static bool kept_by_el2(struct model_core *core, unsigned int n)
{
	return !(mask_of(shared_counters(core)) & BIT(n));
}

/* The counters whose global enable is on. */
static uint32_t switched_on(struct model_core *core)
{
	struct pmuv3 *pmu = core->pmu;
	uint32_t shared = mask_of(shared_counters(core));

	return (pmu->control & PMCRE ? shared : 0) | (mdcr(core) & MDCR_HPME ? ~shared : 0);
}

static uint32_t pmuv3_enabled(struct model_core *core)
{
	struct pmuv3 *pmu = core->pmu;

	return pmu->enabled & switched_on(core);
}

static bool prohibited_at_el2(struct model_core *core, unsigned int n)
{
	struct pmuv3 *pmu = core->pmu;
	bool prohibited = mdcr(core) & MDCR_HPMD && !kept_by_el2(core, n);

	if (n != CYCLE_COUNTER)
		return prohibited;
	return (prohibited && pmu->control & PMCRDP) ||
	       (core->type->width == 64 && mdcr(core) & MDCR_HCCD);
}

static bool counts_here(struct model_core *core, unsigned int n)
{
	struct pmuv3 *pmu = core->pmu;

	switch (arm_current_el(&core->cpu->env)) {
	case 0:
		return !(pmu->type[n] & PMXEVTYPER_U);
	case 1:
		return !(pmu->type[n] & PMXEVTYPER_P);
	default:
		return pmu->type[n] & PMXEVTYPER_NSH && !prohibited_at_el2(core, n);
	}
}

static unsigned int event_number(struct pmuv3 *pmu, unsigned int n)
{
	return pmu->type[n] & PMXEVTYPER_EVTCOUNT;
}

static uint32_t pmuv3_event(struct model_core *core, unsigned int n)
{
	unsigned int number = event_number(core->pmu, n);

	if (!counts_here(core, n))
		return 0;
	if (n == CYCLE_COUNTER)
		return core->events[CPU_CYCLES];
	if (number < 64 && !(core->type->common_events & BIT_ULL(number)))
		return 0;
	return number < NR_EVENTS ? core->events[number] : 0;
}

static uint64_t width_mask(struct model_core *core, unsigned int n)
{
	return n == CYCLE_COUNTER || core->type->width == 64 ? UINT64_MAX : UINT32_MAX;
}

/* The bits whose wrapping is an overflow. */
static uint64_t overflow_mask(struct model_core *core, unsigned int n)
{
	struct pmuv3 *pmu = core->pmu;
	bool wide;

	if (n == CYCLE_COUNTER)
		wide = pmu->control & PMCRLC;
	else
		wide = kept_by_el2(core, n) ? mdcr(core) & MDCR_HLP : pmu->control & PMCRLP;
	return wide ? width_mask(core, n) : UINT32_MAX;
}

static bool divided(struct pmuv3 *pmu, unsigned int n)
{
	return n == CYCLE_COUNTER && (pmu->control & (PMCRD | PMCRLC)) == PMCRD;
}

static uint64_t pmuv3_headroom(struct model_core *core, unsigned int n)
{
	struct pmuv3 *pmu = core->pmu;
	uint64_t room = ~pmu->count[n] & overflow_mask(core, n);

	if (divided(pmu, n))
		return (room + 1) * 64 - pmu->prescaler;
	return room == NEVER ? NEVER : room + 1;
}

static bool is_counting(struct model_core *core, unsigned int n, unsigned int number)
{
	return n < core->counters && pmuv3_enabled(core) & BIT(n) &&
	       event_number(core->pmu, n) == number;
}

static void pmuv3_add(struct model_core *core, unsigned int n, uint64_t events)
{
	struct pmuv3 *pmu = core->pmu;
	uint64_t mask = overflow_mask(core, n);
	bool overflows;

	if (divided(pmu, n)) {
		events += pmu->prescaler;
		pmu->prescaler = events % 64;
		events /= 64;
	}
	overflows = events > (~pmu->count[n] & mask);
	pmu->count[n] = (pmu->count[n] + events) & width_mask(core, n);
	if (!overflows)
		return;
	pmu->overflowed |= BIT(n);
	if (n % 2 == 0 && mask == UINT32_MAX && is_counting(core, n + 1, CHAIN))
		pmuv3_add(core, n + 1, 1);
}

static bool pmuv3_interrupt(struct model_core *core)
{
	struct pmuv3 *pmu = core->pmu;
	uint32_t pending = pmu->overflowed & pmu->interrupts;

	return pending && pending & switched_on(core);
}

static void set_type(struct model_core *core, unsigned int n, uint64_t value)
{
	struct pmuv3 *pmu = core->pmu;
	uint32_t writable = PMXEVTYPER_P | PMXEVTYPER_U;

	if (has_el2(core))
		writable |= PMXEVTYPER_NSH;
	if (n != CYCLE_COUNTER)
		writable |= PMXEVTYPER_EVTCOUNT;
	pmu->type[n] = value & writable;
}

static void pmuv3_wipe(struct model_core *core)
{
	struct pmuv3 *pmu = core->pmu;
	uint32_t some = JUNK & mask_of(core->counters);

	*pmu = (struct pmuv3){
		.enabled = some,
		.overflowed = some,
		.interrupts = some,
		.user = JUNK & 0xf,
	};
	for (unsigned int n = 0; n < MAX_COUNTERS; n++) {
		pmu->count[n] = JUNK & width_mask(core, n);
		set_type(core, n, JUNK);
	}
}

/* The register that an access reaches, once PMSELR is taken into account. */
static enum reg target(struct pmuv3 *pmu, const ARMCPRegInfo *info)
{
	enum reg reg = (uintptr_t)info->opaque;

	if (reg == PMXEVCNTR)
		return PMEVCNTR0 + pmu->selected;
	return reg == PMXEVTYPER ? PMEVTYPER0 + pmu->selected : reg;
}

static bool open_to_el0(struct pmuv3 *pmu, enum reg reg, bool read)
{
	uint32_t grants = USERENR_EN;

	if (reg == PMUSERENR)
		return true;
	if (reg == PMSWINC)
		grants |= USERENR_SW;
	else if (reg == PMSELR)
		grants |= USERENR_ER;
	else if (read && reg == PMCCNTR)
		grants |= USERENR_CR;
	else if (read && (reg == PMXEVCNTR || (reg >= PMEVCNTR0 && reg < PMCCNTR)))
		grants |= USERENR_ER;
	return pmu->user & grants;
}

static CPAccessResult pmuv3_access(CPUARMState *env, const ARMCPRegInfo *info, bool read)
{
	struct model_core *core = env_core(env);
	enum reg named = (uintptr_t)info->opaque, reg = target(core->pmu, info);
	unsigned int n = reg < PMEVCNTR0 ? CYCLE_COUNTER : (reg - PMEVCNTR0) % MAX_COUNTERS;
	int el = arm_current_el(env);

	model_meter_access(core);
	/* Of the choices that the architecture gives for an absent counter, the harshest. */
	if (!(mask_of(core->counters) & BIT(n)) || (named == PMXEVCNTR && reg == PMCCNTR))
		return CP_ACCESS_UNDEFINED;
	if (reg == PMMIR && core->type->width == 32)
		return CP_ACCESS_UNDEFINED;
	if (el == 0 && !open_to_el0(core->pmu, named, read))
		return CP_ACCESS_TRAP_EL1;
	if (el < 2 && (mdcr(core) & MDCR_TPM || (reg == PMCR && mdcr(core) & MDCR_TPMCR) ||
		       kept_by_el2(core, n)))
		return CP_ACCESS_TRAP_EL2;
	return CP_ACCESS_OK;
}

static uint64_t pmuv3_read(CPUARMState *env, const ARMCPRegInfo *info)
{
	struct model_core *core = env_core(env);
	struct pmuv3 *pmu = core->pmu;
	unsigned int counters = visible_counters(core);
	enum reg reg = target(pmu, info);

	model_sync(env_cpu(env));
	switch (reg) {
	case PMCR:
		return (core->cpu->isar.reset_pmcr_el0 & 0xffff0000) | counters << PMCRN_SHIFT |
		       pmu->control;
	case PMCNTENSET:
	case PMCNTENCLR:
		return pmu->enabled & mask_of(counters);
	case PMOVSSET:
	case PMOVSCLR:
		return pmu->overflowed & mask_of(counters);
	case PMINTENSET:
	case PMINTENCLR:
		return pmu->interrupts & mask_of(counters);
	case PMSELR:
		return pmu->selected;
	case PMCEID0:
		return deposit64(core->type->common_events, 32, 32, core->type->extended_events);
	case PMCEID1:
		return deposit64(core->type->extended_events, 0, 32,
				 core->type->common_events >> 32);
	case PMUSERENR:
		return pmu->user;
	case PMMIR:
		return core->type->slots;
	case PMEVCNTR0 ... PMCCNTR:
		return pmu->count[reg - PMEVCNTR0];
	case PMEVTYPER0 ... PMEVTYPER31:
		return pmu->type[reg - PMEVTYPER0];
	default:
		return 0;
	}
}

static void write_control(struct model_core *core, uint64_t value)
{
	struct pmuv3 *pmu = core->pmu;

	if (value & PMCRP)
		memset(pmu->count, 0, visible_counters(core) * sizeof(*pmu->count));
	if (value & PMCRC)
		pmu->count[CYCLE_COUNTER] = 0;
	pmu->control = value & PMCR_WRITABLE_MASK;
	if (core->type->width == 32)
		pmu->control &= ~PMCRLP;
}

static void pmuv3_write(CPUARMState *env, const ARMCPRegInfo *info, uint64_t value)
{
	struct model_core *core = env_core(env);
	struct pmuv3 *pmu = core->pmu;
	uint32_t bits = value & mask_of(visible_counters(core));
	enum reg reg = target(pmu, info);

	model_sync(env_cpu(env));
	switch (reg) {
	case PMCR:
		write_control(core, value);
		break;
	case PMCNTENSET:
		pmu->enabled |= bits;
		break;
	case PMCNTENCLR:
		pmu->enabled &= ~bits;
		break;
	case PMOVSSET:
		pmu->overflowed |= bits;
		break;
	case PMOVSCLR:
		pmu->overflowed &= ~bits;
		break;
	case PMINTENSET:
		pmu->interrupts |= bits;
		break;
	case PMINTENCLR:
		pmu->interrupts &= ~bits;
		break;
	case PMSWINC:
		for (unsigned int n = 0; n < core->counters; n++)
			if (bits & BIT(n) && is_counting(core, n, SW_INCR) && counts_here(core, n))
				pmuv3_add(core, n, 1);
		break;
	case PMSELR:
		pmu->selected = value % MAX_COUNTERS;
		break;
	case PMUSERENR:
		pmu->user = value & 0xf;
		break;
	case PMEVCNTR0 ... PMCCNTR:
		pmu->count[reg - PMEVCNTR0] = value & width_mask(core, reg - PMEVCNTR0);
		break;
	case PMEVTYPER0 ... PMEVTYPER31:
		set_type(core, reg - PMEVTYPER0, value);
		break;
	default:
		g_assert_not_reached();
	}
	model_plan(env_cpu(env));
}

struct encoding {
	const char *name;
	enum reg reg;
	uint8_t op1, crn, crm, op2;
	CPAccessRights access;
};

static const struct encoding encodings[] = {
	{ "PMCR", PMCR, 3, 9, 12, 0, PL0_RW },
	{ "PMCNTENSET", PMCNTENSET, 3, 9, 12, 1, PL0_RW },
	{ "PMCNTENCLR", PMCNTENCLR, 3, 9, 12, 2, PL0_RW },
	{ "PMOVSCLR", PMOVSCLR, 3, 9, 12, 3, PL0_RW },
	{ "PMSWINC", PMSWINC, 3, 9, 12, 4, PL0_W },
	{ "PMSELR", PMSELR, 3, 9, 12, 5, PL0_RW },
	{ "PMCEID0", PMCEID0, 3, 9, 12, 6, PL0_R },
	{ "PMCEID1", PMCEID1, 3, 9, 12, 7, PL0_R },
	{ "PMCCNTR", PMCCNTR, 3, 9, 13, 0, PL0_RW },
	{ "PMXEVTYPER", PMXEVTYPER, 3, 9, 13, 1, PL0_RW },
	{ "PMXEVCNTR", PMXEVCNTR, 3, 9, 13, 2, PL0_RW },
	{ "PMUSERENR", PMUSERENR, 3, 9, 14, 0, PL0_R | PL1_RW },
	{ "PMINTENSET", PMINTENSET, 0, 9, 14, 1, PL1_RW },
	{ "PMINTENCLR", PMINTENCLR, 0, 9, 14, 2, PL1_RW },
	{ "PMOVSSET", PMOVSSET, 3, 9, 14, 3, PL0_RW },
	{ "PMMIR", PMMIR, 0, 9, 14, 6, PL1_R },
	{ "PMCCFILTR", PMEVTYPER31, 3, 14, 15, 7, PL0_RW },
};

/* AArch32 has the same encodings in coprocessor 15, but for op1. */
static void define_register(ARMCPU *cpu, const struct encoding *encoding)
{
	ARMCPRegInfo info = {
		.name = encoding->name,
		.state = ARM_CP_STATE_AA64,
		.opc0 = 3,
		.opc1 = encoding->op1,
		.crn = encoding->crn,
		.crm = encoding->crm,
		.opc2 = encoding->op2,
		.access = encoding->access,
		.type = ARM_CP_IO | ARM_CP_NO_RAW,
		.opaque = (void *)(uintptr_t)encoding->reg,
		.accessfn = pmuv3_access,
		.readfn = pmuv3_read,
		.writefn = pmuv3_write,
	};

	define_one_arm_cp_reg(cpu, &info);
	info.state = ARM_CP_STATE_AA32;
	info.cp = 15;
	info.opc0 = 0;
	info.opc1 = 0;
	define_one_arm_cp_reg(cpu, &info);
}

/* Every core defines every counter, because they share translated code. */
static void pmuv3_realize(struct model_core *core)
{
	for (size_t i = 0; i < ARRAY_SIZE(encodings); i++)
		define_register(core->cpu, &encodings[i]);
	for (unsigned int n = 0; n < CYCLE_COUNTER; n++) {
		struct encoding count = {
			"PMEVCNTR", PMEVCNTR0 + n, 3, 14, 8 + n / 8, n % 8, PL0_RW
		};
		struct encoding type = count;

		type.name = "PMEVTYPER";
		type.reg = PMEVTYPER0 + n;
		type.crm += 4;
		define_register(core->cpu, &count);
		define_register(core->cpu, &type);
	}
}

static void pmuv3_init(struct model_core *core)
{
	core->pmu = g_new0(struct pmuv3, 1);
}

const struct pmu_family pmuv3_family = {
	.init = pmuv3_init,
	.realize = pmuv3_realize,
	.wipe = pmuv3_wipe,
	.enabled = pmuv3_enabled,
	.event = pmuv3_event,
	.headroom = pmuv3_headroom,
	.add = pmuv3_add,
	.interrupt = pmuv3_interrupt,
};

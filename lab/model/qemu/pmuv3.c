// SPDX-License-Identifier: GPL-2.0-only
/* Arm's PMUv3, up to v3p9, on a core with no EL3. */
#include "qemu/osdep.h"
#include "model/pmuv3.h"

#define USERENR_EN BIT(0)
#define USERENR_SW BIT(1)
#define USERENR_CR BIT(2)
#define USERENR_ER BIT(3)
#define USERENR_UEN BIT(4)
#define USERENR_IR BIT(5)
#define USERENR_TID BIT(6)

#define SW_INCR 0x00
#define CHAIN 0x1e

/* What the architecture leaves UNKNOWN at reset is set to this, so that nothing relies on it. */
#define JUNK 0x5a5a5a5a5a5a5a5aULL

struct pmuv3 {
	uint32_t control;
	uint64_t enabled;
	uint64_t overflowed;
	uint64_t interrupts;
	uint64_t listed; /* PMUACR */
	uint32_t selected;
	uint32_t user;
	uint32_t type[MAX_COUNTERS];
	uint64_t count[MAX_COUNTERS];
	/* Events towards the next count, when they have a divisor(). */
	uint64_t prescaler[MAX_COUNTERS];
	struct order order;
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

/* The first @counters event counters, and the fixed ones. */
static uint64_t mask_of(struct model_core *core, unsigned int counters)
{
	return (BIT_ULL(counters) - 1) | BIT_ULL(CYCLE_COUNTER) |
	       (core->icntr ? BIT_ULL(INSTRUCTION_COUNTER) : 0);
}

static bool kept_by_el2(struct model_core *core, unsigned int n)
{
	return !(mask_of(core, shared_counters(core)) & BIT_ULL(n));
}

/* The counters whose global enable is on. */
static uint64_t switched_on(struct model_core *core)
{
	struct pmuv3 *pmu = core->pmu;
	uint64_t shared = mask_of(core, shared_counters(core));

	return (pmu->control & PMCRE ? shared : 0) | (mdcr(core) & MDCR_HPME ? ~shared : 0);
}

static uint64_t pmuv3_enabled(struct model_core *core)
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
	return n >= CYCLE_COUNTER || core->type->width == 64 ? UINT64_MAX : UINT32_MAX;
}

/* The bits whose wrapping is an overflow. */
static uint64_t overflow_mask(struct model_core *core, unsigned int n)
{
	struct pmuv3 *pmu = core->pmu;
	bool wide;

	if (n == INSTRUCTION_COUNTER)
		wide = true;
	else if (n == CYCLE_COUNTER)
		wide = pmu->control & PMCRLC;
	else
		wide = kept_by_el2(core, n) ? mdcr(core) & MDCR_HLP : pmu->control & PMCRLP;
	return wide ? width_mask(core, n) : UINT32_MAX;
}

/* How many events make one count. */
static uint64_t divisor(struct model_core *core, unsigned int n)
{
	struct pmuv3 *pmu = core->pmu;
	uint64_t faster = MAX(core->flaws.faster, 1);

	if (n != CYCLE_COUNTER)
		return event_number(pmu, n) == CPU_CYCLES ? faster : 1;
	return (pmu->control & (PMCRD | PMCRLC)) == PMCRD ? 64 * faster : faster;
}

static uint64_t pmuv3_headroom(struct model_core *core, unsigned int n)
{
	struct pmuv3 *pmu = core->pmu;
	uint64_t room = ~pmu->count[n] & overflow_mask(core, n);
	uint64_t each = divisor(core, n);

	return room >= NEVER / each ? NEVER : (room + 1) * each - pmu->prescaler[n] % each;
}

static bool is_counting(struct model_core *core, unsigned int n, unsigned int number)
{
	return n < core->counters && pmuv3_enabled(core) & BIT_ULL(n) &&
	       event_number(core->pmu, n) == number;
}

static void pmuv3_add(struct model_core *core, unsigned int n, uint64_t events)
{
	struct pmuv3 *pmu = core->pmu;
	uint64_t mask = overflow_mask(core, n);
	uint64_t each = divisor(core, n);
	bool overflows;

	if (each > 1) {
		events += pmu->prescaler[n] % each;
		pmu->prescaler[n] = events % each;
		events /= each;
	}
	core->unsettled[n] += events;
	overflows = events > (~pmu->count[n] & mask);
	pmu->count[n] = (pmu->count[n] + events) & width_mask(core, n);
	if (!overflows)
		return;
	pmu->overflowed |= BIT_ULL(n);
	if (n % 2 == 0 && mask == UINT32_MAX && is_counting(core, n + 1, CHAIN))
		pmuv3_add(core, n + 1, 1);
}

static bool pmuv3_interrupt(struct model_core *core)
{
	struct pmuv3 *pmu = core->pmu;
	uint64_t pending = pmu->overflowed & pmu->interrupts;

	return pending && pending & switched_on(core);
}

static void set_type(struct model_core *core, unsigned int n, uint64_t value)
{
	struct pmuv3 *pmu = core->pmu;
	uint32_t writable = PMXEVTYPER_P | PMXEVTYPER_U;

	if (has_el2(core))
		writable |= PMXEVTYPER_NSH;
	if (n < CYCLE_COUNTER)
		writable |= PMXEVTYPER_EVTCOUNT;
	pmu->type[n] = (value & writable) | (n == INSTRUCTION_COUNTER ? INST_RETIRED : 0);
}

static void set_count(struct model_core *core, unsigned int n, uint64_t value)
{
	struct pmuv3 *pmu = core->pmu;

	pmu->count[n] = value & width_mask(core, n);
	core->unsettled[n] = 0;
}

static void zero_counts(struct model_core *core, uint64_t counters)
{
	for (; counters; counters &= counters - 1)
		set_count(core, ctz64(counters), 0);
}

static void set_user(struct model_core *core, uint64_t value)
{
	struct pmuv3 *pmu = core->pmu;

	pmu->user = value & (core->type->v3p9 ? 0x7f : 0xf);
}

static void pmuv3_wipe(struct model_core *core)
{
	struct pmuv3 *pmu = core->pmu;
	uint64_t some = (JUNK | BIT_ULL(INSTRUCTION_COUNTER)) & mask_of(core, core->counters);

	*pmu = (struct pmuv3){
		.enabled = some,
		.overflowed = some,
		.interrupts = some,
		.listed = some,
	};
	set_user(core, JUNK);
	for (unsigned int n = 0; n < MAX_COUNTERS; n++) {
		set_count(core, n, JUNK);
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
	uint32_t grants = USERENR_EN | USERENR_UEN;

	if (reg == PMUSERENR)
		return true;
	if (reg == PMCR)
		return (pmu->user & grants) == USERENR_EN;
	if (counter_of(reg) == INSTRUCTION_COUNTER)
		return pmu->user & USERENR_UEN;
	if ((reg == PMCEID0 || reg == PMCEID1) && pmu->user & USERENR_TID)
		return false;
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

/* The counters that an access may see. To it, the others are zero and cannot be changed. */
static uint64_t readable(struct model_core *core)
{
	struct pmuv3 *pmu = core->pmu;
	uint64_t counters = mask_of(core, visible_counters(core));

	if (arm_current_el(&core->cpu->env))
		return counters;
	return counters & (pmu->user & USERENR_UEN ? pmu->listed : ~BIT_ULL(INSTRUCTION_COUNTER));
}

static uint64_t writable(struct model_core *core, enum reg reg)
{
	struct pmuv3 *pmu = core->pmu;
	uint64_t counters = readable(core);

	if (arm_current_el(&core->cpu->env) || !(pmu->user & USERENR_UEN))
		return counters;
	if (reg == PMSWINC)
		return pmu->user & USERENR_SW ? mask_of(core, visible_counters(core)) : counters;
	if (pmu->user & USERENR_ER)
		counters &= ~EVENT_COUNTERS;
	if (pmu->user & USERENR_CR)
		counters &= ~BIT_ULL(CYCLE_COUNTER);
	if (pmu->user & USERENR_IR)
		counters &= ~BIT_ULL(INSTRUCTION_COUNTER);
	return counters;
}

static CPAccessResult pmuv3_access(CPUARMState *env, const ARMCPRegInfo *info, bool read)
{
	struct model_core *core = env_core(env);
	enum reg named = (uintptr_t)info->opaque, reg = target(core->pmu, info);
	unsigned int n = reg < PMEVCNTR0 ? CYCLE_COUNTER : counter_of(reg);
	int el = arm_current_el(env);

	model_meter_access(core);
	/* Of the choices that the architecture gives for an absent counter, the harshest. */
	if (!(mask_of(core, core->counters) & BIT_ULL(n)) || (named == PMXEVCNTR && reg == PMCCNTR))
		return CP_ACCESS_UNDEFINED;
	if (reg == PMMIR && core->type->width == 32)
		return CP_ACCESS_UNDEFINED;
	if ((reg == PMUACR || reg == PMZR) && !core->type->v3p9)
		return CP_ACCESS_UNDEFINED;
	if (el == 0 && !open_to_el0(core->pmu, named, read))
		return CP_ACCESS_TRAP_EL1;
	if (el < 2 && (mdcr(core) & MDCR_TPM || (reg == PMCR && mdcr(core) & MDCR_TPMCR) ||
		       kept_by_el2(core, n)))
		return CP_ACCESS_TRAP_EL2;
	return CP_ACCESS_OK;
}

/* Show the order checker an access to @reg, which concerns @counters. */
static void check_order(struct model_core *core, const ARMCPRegInfo *info, enum reg reg,
			uint64_t counters, bool write)
{
	struct pmuv3 *pmu = core->pmu;
	struct access access = { info, reg, counters, write };

	order_check(core, &pmu->order, &access, pmu->enabled, pmu->control & PMCRE);
}

static uint64_t pmuv3_read(CPUARMState *env, const ARMCPRegInfo *info)
{
	struct model_core *core = env_core(env);
	struct pmuv3 *pmu = core->pmu;
	uint64_t counters = readable(core);
	enum reg reg = target(pmu, info);
	unsigned int n = counter_of(reg);

	if (reg >= PMEVCNTR0) {
		counters &= BIT_ULL(n);
		if (!counters)
			return 0;
	}
	check_order(core, info, reg, counters, false);
	model_sync(env_cpu(env));
	switch (reg) {
	case PMCR:
		return (core->cpu->isar.reset_pmcr_el0 & 0xffff0000) |
		       visible_counters(core) << PMCRN_SHIFT | pmu->control;
	case PMCNTENSET:
	case PMCNTENCLR:
		return pmu->enabled & counters;
	case PMOVSSET:
	case PMOVSCLR:
		return pmu->overflowed & counters;
	case PMINTENSET:
	case PMINTENCLR:
		return pmu->interrupts & counters;
	case PMUACR:
		return pmu->listed & counters;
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
	case PMEVCNTR0 ... PMICNTR:
		return (pmu->count[n] - model_staleness(core, n)) & width_mask(core, n);
	case PMEVTYPER0 ... PMICFILTR:
		return pmu->type[n];
	default:
		return 0;
	}
}

static void write_control(struct model_core *core, const ARMCPRegInfo *info, uint64_t value)
{
	struct pmuv3 *pmu = core->pmu;
	uint64_t reset = (value & PMCRP ? readable(core) & EVENT_COUNTERS : 0) |
			 (value & PMCRC ? BIT_ULL(CYCLE_COUNTER) : 0);

	check_order(core, info, PMCR_RESET, reset, true);
	if (value & ~pmu->control & PMCRE)
		check_order(core, info, PMCR_START, readable(core), true);
	zero_counts(core, reset);
	pmu->control = value & PMCR_WRITABLE_MASK;
	if (core->type->width == 32)
		pmu->control &= ~PMCRLP;
}

static void pmuv3_write(CPUARMState *env, const ARMCPRegInfo *info, uint64_t value)
{
	struct model_core *core = env_core(env);
	struct pmuv3 *pmu = core->pmu;
	enum reg reg = target(pmu, info);
	uint64_t bits = writable(core, reg);

	if (reg >= PMEVCNTR0) {
		bits &= BIT_ULL(counter_of(reg));
		if (!bits)
			return;
	} else if (reg != PMCR) {
		bits &= value;
	}
	check_order(core, info, reg, bits, true);
	model_sync(env_cpu(env));
	switch (reg) {
	case PMCR:
		write_control(core, info, value);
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
			if (bits & BIT_ULL(n) && is_counting(core, n, SW_INCR) &&
			    counts_here(core, n))
				pmuv3_add(core, n, 1);
		break;
	case PMSELR:
		pmu->selected = value & 0x1f;
		break;
	case PMUSERENR:
		set_user(core, value);
		break;
	case PMUACR:
		pmu->listed = (pmu->listed & ~readable(core)) | bits;
		break;
	case PMZR:
		zero_counts(core, bits);
		break;
	case PMEVCNTR0 ... PMICNTR:
		set_count(core, counter_of(reg), value);
		break;
	case PMEVTYPER0 ... PMICFILTR:
		set_type(core, counter_of(reg), value);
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
	bool aarch64_only;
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
	{ "PMUACR", PMUACR, 0, 9, 14, 4, PL1_RW, true },
	{ "PMZR", PMZR, 3, 9, 13, 4, PL0_W, true },
	{ "PMICNTR", PMICNTR, 3, 9, 4, 0, PL0_RW, true },
	{ "PMICFILTR", PMICFILTR, 3, 9, 6, 0, PL0_RW, true },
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
	if (encoding->aarch64_only)
		return;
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
		g_autofree char *count_name = g_strdup_printf("PMEVCNTR%u", n);
		g_autofree char *type_name = g_strdup_printf("PMEVTYPER%u", n);
		struct encoding count = {
			count_name, PMEVCNTR0 + n, 3, 14, 8 + n / 8, n % 8, PL0_RW
		};
		struct encoding type = count;

		type.name = type_name;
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

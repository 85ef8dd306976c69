// SPDX-License-Identifier: GPL-2.0-only
/* Arm's architected PMU. */
#include <asm/virt.h>

#include "compat.h"
#include "cpu.h"
#include "machine.h"
#include "pmuv3.h"

#define CYCLE_SLOT PMUUSER_SLOT_PMUV3_CYCLES
#define INSTRUCTION_SLOT PMUUSER_SLOT_PMUV3_INSTRUCTIONS

/**
 * struct pmuv3_cpu - what the module has done to one CPU's PMU
 * @held: the counters that have our types and interrupt enables, stopped or not
 * @may_park: they may stay so when their thread leaves
 * @general_mask: the bits of its general counters, which may be more than its type's
 * @pmcr: PMCR as it was when we took the first of them
 * @access: what EL0 had, and how it is given more
 * @value: what each of them stopped at
 * @config: the type that each has
 * @found: what each had before
 *
 * In a virtual machine every access to the PMU is an exit, and a write of a
 * counter has KVM make a new perf event. So unloading leaves the counters stopped
 * but set up, until some other thread or perf wants them.
 */
struct pmuv3_cpu {
	u64 held;
	bool may_park;
	u64 general_mask;
	u64 pmcr;
	struct pmuv3_access access;
	u64 value[PMUUSER_SLOTS];
	u64 config[PMUUSER_SLOTS];
	struct {
		u64 value;
		u64 config;
	} found[PMUUSER_SLOTS];
};

static DEFINE_PER_CPU(struct pmuv3_cpu, pmuv3_cpu);

static int pmuv3_describe(struct pmuuser_type *type)
{
	struct arm_pmu *pmu = type->pmu;
	unsigned int cpu;
	u64 general;

	type->slots = pmuuser_driver_slots(compat_driver_counters(pmu));
	general = type->slots & ~PMUV3_FIXED_SLOTS;
	if (!pmu->pmuver || !(type->slots & BIT(CYCLE_SLOT)) || general & (general + 1)) {
		pr_err("%s numbers its counters in an unknown way (%#lx, PMU version %d)\n",
		       pmu->name, compat_driver_counters(pmu), pmu->pmuver);
		return -EPROTO;
	}

	pmuuser_pmuv3_survey(type);
	if (!type->common.version) {
		pr_err("no PMU: %s claims a CPU that has no PMUv3\n", pmu->name);
		return -ENODEV;
	}
	type->slots = type->common.slots;
	type->width = type->common.version >= PMUVER_V3P5 ? 64 : 32;
	type->cycle_width = 64;
	for_each_cpu(cpu, &pmu->supported_cpus)
		per_cpu(pmuv3_cpu.general_mask, cpu) = GENMASK_ULL(type->width - 1, 0);
	return 0;
}

static u64 pmuv3_admit(const struct pmuuser_type *type)
{
	struct pmuv3_cpu *cpu = this_cpu_ptr(&pmuv3_cpu);
	struct pmuuser_core core;

	pmuuser_pmuv3_ask_core(&core);
	if (!pmuuser_pmuv3_measures_up(&core, type))
		return 0;
	cpu->general_mask = core.version >= PMUVER_V3P5 ? U64_MAX : U32_MAX;
	cpu->access.found = USERENR_UNKNOWN;
	/* Firmware has to allow PMUACR_EL1, and need not for a driver that knows nothing of it. */
	cpu->access.has_list = type->pmu->pmuver >= PMUVER_V3P9 && core.version >= PMUVER_V3P9 &&
			       (COMPAT_DRIVER_USES_UEN || type->slots & BIT(INSTRUCTION_SLOT));
	return core.slots;
}

/* A core says which common events it has. Of the others, only its manual knows. */
static bool pmuv3_counts(const struct pmuuser_core *core, u16 code)
{
	u16 extended = code - ARMV8_PMUV3_EXT_COMMON_EVENT_BASE;

	if (code < ARMV8_PMUV3_MAX_COMMON_EVENTS)
		return code != EVENT_CHAIN && core->events & BIT(code);
	if (extended < ARMV8_PMUV3_MAX_COMMON_EVENTS)
		return core->extended_events & BIT(extended);
	return code <= TYPE_EVENT_V3 || core->version >= PMUVER_V3P1;
}

static u64 pmuv3_eligible(const struct pmuuser_type *type, u16 code)
{
	u64 slots = pmuv3_counts(&type->common, code) ? type->slots & ~PMUV3_FIXED_SLOTS : 0;

	if (code == EVENT_INSTRUCTIONS)
		return slots | (type->slots & BIT(INSTRUCTION_SLOT));
	return code == EVENT_CYCLES ? slots | BIT(CYCLE_SLOT) : slots;
}

/* Arm defines or recommends these numbers. It leaves the others to each core's designer. */
static bool pmuv3_is_portable(u16 code)
{
	if (code >= 0x8000)
		return code < 0xc000;
	return code != EVENT_CHAIN && code % ARMV8_PMUV3_EXT_COMMON_EVENT_BASE < 0xc0;
}

/* From the top, since perf fills from the bottom. */
static unsigned int pmuv3_prefer(u64 slots)
{
	return __fls(slots);
}

static u32 pmuv3_filter(bool user, bool kernel)
{
	u32 filter = user ? 0 : TYPE_U;

	/* Under VHE the kernel is at EL2, and EL1 is some guest's. */
	if (is_kernel_in_hyp_mode())
		return filter | TYPE_P | (kernel ? TYPE_NSH : 0);
	return filter | (kernel ? 0 : TYPE_P);
}

/*
 * A narrow counter starts in the upper half of its range, so that as a signed
 * number it stays right between its overflow and the interrupt.
 */
static struct pmuuser_format pmuv3_format(unsigned int width)
{
	u64 keep = width == 64 ? U64_MAX : GENMASK_ULL(width - 2, 0);

	return (struct pmuuser_format){ .keep = keep, .fill = ~keep, .page_width = width };
}

/* PMSELR_EL0 would be shorter than these, but it is the owner's, and would be one more access. */
static __always_inline u64 read_counter(unsigned int slot)
{
	u64 value = 0;

	if (unlikely(slot == INSTRUCTION_SLOT))
		return read_sysreg_s(REG_PMICNTR);
	on_register(slot, CYCLE_SLOT, "mrs %[value], pmevcntr\\n\\()_el0",
		    "mrs %[value], pmccntr_el0", value);
	return value;
}

static __always_inline void write_counter(unsigned int slot, u64 value)
{
	if (unlikely(slot == INSTRUCTION_SLOT)) {
		write_sysreg_s(value, REG_PMICNTR);
		return;
	}
	on_register(slot, CYCLE_SLOT, "msr pmevcntr\\n\\()_el0, %[value]",
		    "msr pmccntr_el0, %[value]", value);
}

static u64 read_type(unsigned int slot)
{
	u64 value = 0;

	if (unlikely(slot == INSTRUCTION_SLOT))
		return read_sysreg_s(REG_PMICFILTR);
	on_register(slot, CYCLE_SLOT, "mrs %[value], pmevtyper\\n\\()_el0",
		    "mrs %[value], pmccfiltr_el0", value);
	return value;
}

static noinline void write_type(unsigned int slot, u64 value)
{
	if (slot >= CYCLE_SLOT)
		value &= ~TYPE_EVENT;
	if (unlikely(slot == INSTRUCTION_SLOT)) {
		write_sysreg_s(value, REG_PMICFILTR);
		return;
	}
	on_register(slot, CYCLE_SLOT, "msr pmevtyper\\n\\()_el0, %[value]",
		    "msr pmccfiltr_el0, %[value]", value);
}

/* Put back what was in @slots, so that nobody finds an owner's counts there. */
static void give_back(struct pmuv3_cpu *cpu, u64 slots)
{
	unsigned int slot;

	write_sysreg(slots, pmintenclr_el1);
	cpu->held &= ~slots;
	for_each_slot(slot, slots) {
		write_type(slot, cpu->found[slot].config);
		write_counter(slot, cpu->found[slot].value);
	}
}

static void take(struct pmuv3_cpu *cpu, u64 slots)
{
	unsigned int slot;

	/* The driver leaves the PMU off while it has no event. */
	if (!cpu->held) {
		/* Nothing would tidy a CPU that is going offline before its PMU was reset. */
		cpu->may_park = pmuuser_pmuv3_revoke_forgotten() && cpu_active(smp_processor_id());
		cpu->pmcr = read_sysreg(pmcr_el0);
		if (!(cpu->pmcr & PMCR_E))
			write_sysreg(cpu->pmcr | PMCR_E, pmcr_el0);
	}
	write_sysreg(slots, pmovsclr_el0);
	/* Or an old overflow could interrupt, or give_back()'s disabling land after this. */
	isb();
	write_sysreg(slots, pmintenset_el1);
	cpu->held |= slots;
	for_each_slot(slot, slots) {
		cpu->found[slot].value = read_counter(slot);
		cpu->found[slot].config = read_type(slot);
		cpu->value[slot] = cpu->found[slot].value;
		cpu->config[slot] = U64_MAX;
	}
}

static void pmuv3_release(void)
{
	struct pmuv3_cpu *cpu = this_cpu_ptr(&pmuv3_cpu);

	cpu->access.found = USERENR_UNKNOWN;
	if (!cpu->held)
		return;
	give_back(cpu, cpu->held);
	if (!(cpu->pmcr & PMCR_E))
		write_sysreg(cpu->pmcr, pmcr_el0);
}

static noinline void hold(struct pmuv3_cpu *cpu, u64 slots)
{
	if (!slots)
		pmuv3_release();
	if (slots & ~cpu->held)
		take(cpu, slots & ~cpu->held);
	if (cpu->held & ~slots)
		give_back(cpu, cpu->held & ~slots);
}

/* With EN, any thread may have written to @slots while they were parked. */
static noinline void distrust(struct pmuv3_cpu *cpu, u64 slots)
{
	unsigned int slot;

	for_each_slot(slot, slots) {
		cpu->value[slot] = read_counter(slot);
		cpu->config[slot] = U64_MAX;
	}
}

static __always_inline bool others_may_grant(const struct pmuv3_cpu *cpu)
{
	return static_branch_unlikely(&pmuuser_pmuv3_other_writers) || unlikely(cpu->access.found);
}

static notrace void pmuv3_load(struct pmuuser_bank *bank)
{
	struct pmuv3_cpu *cpu = this_cpu_ptr(&pmuv3_cpu);
	u64 general_mask = cpu->general_mask;
	u64 slots = bank->slots;
	unsigned int slot;

	if (unlikely(cpu->held != slots))
		hold(cpu, slots);
	if (others_may_grant(cpu)) {
		cpu->access.found = read_sysreg(pmuserenr_el0);
		/* EN is an enable-EL0 module's, or KVM's until it puts the vCPU away. */
		if (unlikely(cpu->access.found & USERENR_EN))
			distrust(cpu, slots);
	}
	for_each_slot(slot, slots) {
		if (unlikely(cpu->config[slot] != bank->reg[slot].config)) {
			cpu->config[slot] = bank->reg[slot].config;
			write_type(slot, cpu->config[slot]);
		}
		if (slot != CYCLE_SLOT)
			bank->reg[slot].value &= general_mask;
		if (cpu->value[slot] != bank->reg[slot].value)
			write_counter(slot, bank->reg[slot].value);
	}

	if (unlikely(bank->virtual)) {
		write_sysreg(bank->selected, pmselr_el0);
		/* Access that the driver has left on would keep a first read from trapping. */
		if (!bank->grant && cpu->access.found && !(cpu->access.found & USERENR_EN))
			write_sysreg(0, pmuserenr_el0);
		if (bank->divided)
			write_sysreg((cpu->pmcr & ~PMCR_LC) | PMCR_D | PMCR_E, pmcr_el0);
	}
	if (bank->grant) {
		if (unlikely(cpu->access.found | cpu->access.has_list))
			pmuuser_pmuv3_grant(&cpu->access, bank);
		else
			write_sysreg(bank->grant, pmuserenr_el0);
	}
	/* The counters must have their types and values before they start. */
	isb();
	write_sysreg(bank->running, pmcntenset_el0);
	/* Another pause may follow with no exception between, and must not be overtaken. */
	isb();
}

static __always_inline void revoke(struct pmuv3_cpu *cpu, const struct pmuuser_bank *bank)
{
	if (!others_may_grant(cpu))
		write_sysreg(0, pmuserenr_el0);
	else if (!pmuuser_pmuv3_revoke(&cpu->access, bank))
		cpu->may_park = false;
}

static notrace void pmuv3_unload(struct pmuuser_bank *bank)
{
	struct pmuv3_cpu *cpu = this_cpu_ptr(&pmuv3_cpu);
	u64 slots = bank->slots, overflowed = 0;
	unsigned int slot;

	write_sysreg(slots, pmcntenclr_el0);
	/* Only after this are the counts and their overflow flags final. */
	isb();
	for_each_slot(slot, slots) {
		u64 value = read_counter(slot);

		if (unlikely(value < bank->reg[slot].value))
			overflowed |= BIT(slot);
		bank->reg[slot].value = value;
		cpu->value[slot] = value;
	}

	if (unlikely(bank->virtual)) {
		bank->selected = read_sysreg(pmselr_el0);
		if (bank->divided)
			write_sysreg(cpu->pmcr | PMCR_E, pmcr_el0);
		/* A counter that its program has set can go all the way round. */
		overflowed = read_sysreg(pmovsclr_el0) & bank->slots;
		bank->overflowed = overflowed;
	}
	if (unlikely(overflowed))
		write_sysreg(overflowed, pmovsclr_el0);
	if (bank->grant)
		revoke(cpu, bank);
	/* After a wrap, KVM times the next overflow rightly only if the counter is written. */
	if (unlikely(!cpu->may_park || overflowed))
		pmuv3_release();
}

static u32 pmuv3_counter_reg(unsigned int slot)
{
	if (slot == INSTRUCTION_SLOT)
		return REG_PMICNTR;
	return slot == CYCLE_SLOT ? REG_PMCCNTR : REG_PMEVCNTR(slot);
}

const struct pmuuser_family pmuuser_pmuv3 = {
	.id = PMUUSER_FAMILY_PMUV3,
	.cycle_slot = CYCLE_SLOT,
	.first_index = COMPAT_PMUV3_FIRST_INDEX,
	.fixed_slots = PMUV3_FIXED_SLOTS,
	.generic = {
		[PMUUSER_GENERIC_CYCLES] = EVENT_CYCLES,
		[PMUUSER_GENERIC_INSTRUCTIONS] = EVENT_INSTRUCTIONS,
		[PMUUSER_GENERIC_BRANCHES] = 0x21,
		[PMUUSER_GENERIC_BRANCH_MISSES] = 0x10,
		[PMUUSER_GENERIC_CACHE_REFERENCES] = 0x04,
		[PMUUSER_GENERIC_CACHE_MISSES] = 0x03,
		[PMUUSER_GENERIC_L1I_MISSES] = 0x01,
		[PMUUSER_GENERIC_DTLB_MISSES] = 0x05,
		[PMUUSER_GENERIC_ITLB_MISSES] = 0x02,
		[PMUUSER_GENERIC_BUS_CYCLES] = 0x1d,
		[PMUUSER_GENERIC_STALLED_FRONTEND] = 0x23,
		[PMUUSER_GENERIC_STALLED_BACKEND] = 0x24,
		[PMUUSER_GENERIC_L1D_LOADS] = 0x04,
		[PMUUSER_GENERIC_L1D_LOAD_MISSES] = 0x03,
		[PMUUSER_GENERIC_L1I_LOADS] = 0x14,
		[PMUUSER_GENERIC_LLC_LOADS] = 0x36,
		[PMUUSER_GENERIC_LLC_LOAD_MISSES] = 0x37,
		[PMUUSER_GENERIC_DTLB_LOADS] = 0x25,
		[PMUUSER_GENERIC_ITLB_LOADS] = 0x26,
		[PMUUSER_GENERIC_BRANCH_LOADS] = 0x12,
		[PMUUSER_GENERIC_BRANCH_LOAD_MISSES] = 0x10,
	},
	.some_branches = 0x0c, /* writes to the PC */
	.describe = pmuv3_describe,
	.admit = pmuv3_admit,
	.eligible = pmuv3_eligible,
	.is_portable = pmuv3_is_portable,
	.prefer = pmuv3_prefer,
	.filter = pmuv3_filter,
	.format = pmuv3_format,
	.load = pmuv3_load,
	.unload = pmuv3_unload,
	.release = pmuv3_release,
	.has_access = pmuuser_pmuv3_has_access,
	.revoked = pmuuser_kvm_revoked,
	.review_access = pmuuser_pmuv3_review_access,
	.counter_reg = pmuv3_counter_reg,
};

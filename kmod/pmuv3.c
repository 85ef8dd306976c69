// SPDX-License-Identifier: GPL-2.0-only
/* Arm's architected PMU. */
#include <linux/percpu.h>

#include <asm/sysreg.h>
#include <asm/virt.h>

#include "compat.h"
#include "cpu.h"
#include "kvm.h"
#include "pmuv3.h"
#include "pmuv3_regs.h"

#define CYCLE_SLOT PMUUSER_SLOT_PMUV3_CYCLES

/* Without UEN, which on PMUv3p9 would hide what the driver's PMUACR_EL1 omits. */
#define GRANT (USERENR_ER | USERENR_CR)

/* What loading found in the registers that perf shares with us. */
struct pmuv3_found {
	u64 pmcr;
	u64 userenr;
};

static DEFINE_PER_CPU(struct pmuv3_found, pmuv3_found);

static int pmuv3_describe(struct pmuuser_type *type)
{
	struct arm_pmu *pmu = type->pmu;
	u32 general;

	type->slots = compat_pmuv3_from_driver(compat_driver_counters(pmu));
	type->width = pmu->pmuver >= PMUVER_V3P5 ? 64 : 32;
	type->cycle_width = 64;

	general = type->slots & ~BIT(CYCLE_SLOT);
	if (!pmu->pmuver || general == type->slots || general & (general + 1)) {
		pr_err("%s numbers its counters in an unknown way (%#lx, PMU version %d)\n",
		       pmu->name, compat_driver_counters(pmu), pmu->pmuver);
		return -EPROTO;
	}
	return 0;
}

/* A core says which common events it has. Of the others, only its manual knows. */
static bool pmuv3_counts(const struct arm_pmu *pmu, u16 code)
{
	u16 extended = code - ARMV8_PMUV3_EXT_COMMON_EVENT_BASE;

	if (code < ARMV8_PMUV3_MAX_COMMON_EVENTS)
		return code != EVENT_CHAIN && test_bit(code, pmu->pmceid_bitmap);
	if (extended < ARMV8_PMUV3_MAX_COMMON_EVENTS)
		return test_bit(extended, pmu->pmceid_ext_bitmap);
	return code <= TYPE_EVENT_V3 || pmu->pmuver >= PMUVER_V3P1;
}

static u32 pmuv3_eligible(const struct pmuuser_type *type, u16 code)
{
	u32 slots = pmuv3_counts(type->pmu, code) ? type->slots & ~BIT(CYCLE_SLOT) : 0;

	return code == EVENT_CYCLES ? slots | BIT(CYCLE_SLOT) : slots;
}

/* From the top, since perf fills from the bottom. */
static unsigned int pmuv3_prefer(u32 slots)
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

#define EXCHANGE(counter, type)                               \
	do {                                                  \
		bank->reg[slot].value = read_sysreg(counter); \
		bank->reg[slot].config = read_sysreg(type);   \
		write_sysreg(config, type);                   \
		write_sysreg(value, counter);                 \
	} while (0)

#define EXCHANGE_CASE(n)                                         \
	case n:                                                  \
		EXCHANGE(pmevcntr##n##_el0, pmevtyper##n##_el0); \
		break

/* PMSELR_EL0 would be shorter, but it is the owner's to use. */
static void pmuv3_exchange(struct pmuuser_bank *bank, u64 general_mask)
{
	u32 slots = bank->slots;
	unsigned int slot;

	for_each_slot(slot, slots) {
		u64 value = bank->reg[slot].value, config = bank->reg[slot].config;

		if (slot == CYCLE_SLOT) {
			config &= ~TYPE_EVENT;
			EXCHANGE(pmccntr_el0, pmccfiltr_el0);
			continue;
		}
		value &= general_mask;
		switch (slot) {
			EXCHANGE_CASE(0);
			EXCHANGE_CASE(1);
			EXCHANGE_CASE(2);
			EXCHANGE_CASE(3);
			EXCHANGE_CASE(4);
			EXCHANGE_CASE(5);
			EXCHANGE_CASE(6);
			EXCHANGE_CASE(7);
			EXCHANGE_CASE(8);
			EXCHANGE_CASE(9);
			EXCHANGE_CASE(10);
			EXCHANGE_CASE(11);
			EXCHANGE_CASE(12);
			EXCHANGE_CASE(13);
			EXCHANGE_CASE(14);
			EXCHANGE_CASE(15);
			EXCHANGE_CASE(16);
			EXCHANGE_CASE(17);
			EXCHANGE_CASE(18);
			EXCHANGE_CASE(19);
			EXCHANGE_CASE(20);
			EXCHANGE_CASE(21);
			EXCHANGE_CASE(22);
			EXCHANGE_CASE(23);
			EXCHANGE_CASE(24);
			EXCHANGE_CASE(25);
			EXCHANGE_CASE(26);
			EXCHANGE_CASE(27);
			EXCHANGE_CASE(28);
			EXCHANGE_CASE(29);
			EXCHANGE_CASE(30);
		}
	}
}

/*
 * When KVM gives PMUSERENR_EL0 back, it may hold the driver's UEN. Counters that
 * are not listed here would then read as zero, with no trap for the backstop.
 */
static void list_for_uen(u32 slots, bool listed)
{
	u64 list;

	if (!COMPAT_DRIVER_USES_UEN || pmuuser_cpu_type()->pmu->pmuver < PMUVER_V3P9)
		return;
	list = read_sysreg_s(REG_PMUACR);
	write_sysreg_s(listed ? list | slots : list & ~(u64)slots, REG_PMUACR);
}

static void pmuv3_load(struct pmuuser_bank *bank)
{
	struct pmuv3_found *found = this_cpu_ptr(&pmuv3_found);

	pmuv3_exchange(bank, GENMASK_ULL(pmuuser_cpu_type()->width - 1, 0));

	if (bank->selects)
		write_sysreg(bank->selected, pmselr_el0);
	if (bank->grant) {
		/* EN means that the register is KVM's, until it puts the vCPU away. */
		found->userenr = read_sysreg(pmuserenr_el0);
		if (found->userenr & USERENR_EN)
			list_for_uen(bank->slots, true);
		else
			write_sysreg(GRANT, pmuserenr_el0);
	}

	/* The driver leaves the PMU off while it has no event. */
	found->pmcr = read_sysreg(pmcr_el0);
	if (bank->divided)
		write_sysreg((found->pmcr & ~PMCR_LC) | PMCR_D | PMCR_E, pmcr_el0);
	else if (!(found->pmcr & PMCR_E))
		write_sysreg(found->pmcr | PMCR_E, pmcr_el0);
	write_sysreg(bank->running, pmintenset_el1);
	isb();
	write_sysreg(bank->running, pmcntenset_el0);
}

static void pmuv3_unload(struct pmuuser_bank *bank)
{
	struct pmuv3_found *found = this_cpu_ptr(&pmuv3_found);

	write_sysreg(bank->slots, pmcntenclr_el0);
	write_sysreg(bank->slots, pmintenclr_el1);
	isb();
	pmuv3_exchange(bank, U64_MAX);
	if (bank->virtual)
		bank->overflowed = read_sysreg(pmovsclr_el0);
	write_sysreg(bank->slots, pmovsclr_el0);
	if (bank->divided || !(found->pmcr & PMCR_E))
		write_sysreg(found->pmcr, pmcr_el0);

	if (bank->selects)
		bank->selected = read_sysreg(pmselr_el0);
	if (!bank->grant)
		return;
	if (found->userenr & USERENR_EN)
		list_for_uen(bank->slots, false);
	/* If the driver or KVM has written the register since, theirs is the value to keep. */
	if (read_sysreg(pmuserenr_el0) != GRANT)
		return;
	/* If KVM had it when we loaded, only the driver knows whose grant this is. */
	if (found->userenr & USERENR_EN)
		pmuuser_kvm_reset_access();
	else
		write_sysreg(found->userenr, pmuserenr_el0);
}

static bool pmuv3_has_access(void)
{
	return (read_sysreg(pmuserenr_el0) & GRANT) == GRANT;
}

static u32 pmuv3_counter_reg(unsigned int slot)
{
	return slot == CYCLE_SLOT ? REG_PMCCNTR : REG_PMEVCNTR(slot);
}

const struct pmuuser_family pmuuser_pmuv3 = {
	.id = PMUUSER_FAMILY_PMUV3,
	.cycle_slot = CYCLE_SLOT,
	.fixed_slots = BIT(CYCLE_SLOT),
	.generic = {
		[PMUUSER_GENERIC_CYCLES] = EVENT_CYCLES,
		[PMUUSER_GENERIC_INSTRUCTIONS] = 0x08,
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
	.driver_mask = compat_pmuv3_to_driver,
	.driver_slots = compat_pmuv3_from_driver,
	.eligible = pmuv3_eligible,
	.prefer = pmuv3_prefer,
	.filter = pmuv3_filter,
	.format = pmuv3_format,
	.load = pmuv3_load,
	.unload = pmuv3_unload,
	.has_access = pmuv3_has_access,
	.revoked = pmuuser_kvm_revoked,
	.init = pmuuser_kvm_init,
	.exit = pmuuser_kvm_exit,
	.counter_reg = pmuv3_counter_reg,
};

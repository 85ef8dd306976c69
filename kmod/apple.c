// SPDX-License-Identifier: GPL-2.0-only
/*
 * The PMU of Apple's M1 and M2.
 *
 * Its one EL0 bit lets a thread write every register, so while an owner runs
 * nothing in the PMU is trusted. Unloading puts back what loading found.
 */
#include <linux/bitfield.h>
#include <linux/sched/clock.h>

#include <asm/cputype.h>
#include <asm/virt.h>

#include "compat.h"
#include "cpu.h"

#ifdef HAVE_APPLE_PMU
#include <asm/apple_m1_pmu.h>

#define NR_SLOTS 10
#define ALL_SLOTS GENMASK(NR_SLOTS - 1, 0)
#define CYCLE_SLOT PMUUSER_SLOT_APPLE_CYCLES
#define FIRST_GENERAL_SLOT 2

#define EVENT_CYCLES 0x02
#define EVENT_INSTRUCTIONS 0x8c
#define EVENT_MASK GENMASK(7, 0)
#define FILTER_USER BIT(16)
#define FILTER_KERNEL BIT(17)

/* The filter for KVM's guests. */
#define SYS_GUEST_PMCR1 sys_reg(3, 1, 15, 7, 2)

/* No core counts faster than this. The slack covers the clock's coarseness. */
#define MAX_EVENTS_PER_NS 64
#define SLACK_NS 1000

/* What loading found. The rest is kept only when EL0 could change it. */
struct apple_found {
	u64 pmcr0, pmcr1, guest_pmcr1, pmesr0, pmesr1;

	u64 pmcr2, pmcr3, pmcr4;
	u64 counter[NR_SLOTS];
	u64 time;
};

static DEFINE_PER_CPU(struct apple_found, apple_found);

/* False if the core is not Apple's. */
bool pmuuser_apple_explain_missing(u32 midr)
{
	unsigned int part = MIDR_PARTNUM(midr), generation = (part >> 4) - 1;

	if (MIDR_IMPLEMENTOR(midr) != ARM_CPU_IMP_APPLE)
		return false;
	if (generation >= 1 && generation <= 4)
		pr_err("no PMU: this Linux has no PMU driver for the Apple M%u's cores (part %#x)\n",
		       generation, part);
	else
		pr_err("no PMU: this Linux has no PMU driver for the Apple core with part %#x\n",
		       part);
	return true;
}

static int apple_describe(struct pmuuser_type *type)
{
	static const char *const m1[] = { "apple_icestorm_pmu", "apple_firestorm_pmu" };
	static const char *const m2[] = { "apple_blizzard_pmu", "apple_avalanche_pmu" };
	const char *name = type->pmu->name;

	if (match_string(m1, ARRAY_SIZE(m1), name) >= 0) {
		type->width = 47;
	} else if (match_string(m2, ARRAY_SIZE(m2), name) >= 0) {
		type->width = 63;
	} else {
		pr_err("no PMU: %s is not an M1's or M2's, and later cores select events differently\n",
		       name);
		return -ENODEV;
	}
	type->cycle_width = type->width;
	type->slots = ALL_SLOTS;

	if (compat_driver_counters(type->pmu) != ALL_SLOTS) {
		pr_err("%s numbers its counters in an unknown way (%#lx)\n", name,
		       compat_driver_counters(type->pmu));
		return -EPROTO;
	}
	return 0;
}

static u64 apple_eligible(const struct pmuuser_type *type, u16 code)
{
	switch (code) {
	case EVENT_CYCLES:
		return BIT(CYCLE_SLOT) | GENMASK(9, FIRST_GENERAL_SLOT);
	case EVENT_INSTRUCTIONS:
		return BIT(1) | BIT(7);
	case 0x01:
	case 0x96 ... 0x97:
	case 0x9a ... 0x9b:
	case 0x9f:
		return BIT(7);
	case 0x8d ... 0x90:
	case 0x93 ... 0x95:
	case 0x98 ... 0x99:
	case 0x9c:
	case 0xbf ... 0xc1:
	case 0xc4 ... 0xc6:
	case 0xc8:
	case 0xca ... 0xcb:
		return GENMASK(7, 5);
	case 0xf5 ... 0xf7:
	case 0xfd:
		return BIT(2) | BIT(4) | BIT(6);
	case 0xf8:
		return GENMASK(7, 2);
	default:
		return code <= EVENT_MASK ? GENMASK(9, FIRST_GENERAL_SLOT) : 0;
	}
}

/* Those that the fewest events depend on come first. */
static unsigned int apple_prefer(u64 slots)
{
	static const u8 order[] = { 0, 1, 9, 8, 3, 4, 5, 6, 7, 2 };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(order) - 1; i++) {
		if (slots & BIT(order[i]))
			break;
	}
	return order[i];
}

static u32 apple_filter(bool user, bool kernel)
{
	return (user ? FILTER_USER : 0) | (kernel ? FILTER_KERNEL : 0);
}

/* A counter overflows by setting the bit above its usable ones, and counts on. */
static struct pmuuser_format apple_format(unsigned int width)
{
	return (struct pmuuser_format){ .keep = BIT_ULL(width) - 1, .page_width = width + 1 };
}

/* The counters' encodings skip CRm 8. */
#define CRM(slot) ((slot) + ((slot) >= 8))

static u64 read_pmc(unsigned int slot)
{
	u64 value = 0;

	on_register(CRM(slot), 10, "mrs %[value], s3_2_c15_c\\n\\()_0",
		    "mrs %[value], s3_2_c15_c10_0", value);
	return value;
}

static void write_pmc(unsigned int slot, u64 value)
{
	on_register(CRM(slot), 10, "msr s3_2_c15_c\\n\\()_0, %[value]",
		    "msr s3_2_c15_c10_0, %[value]", value);
}

/* Each control register has a field for PMC0-7, and another 32 bits up for PMC8-9. */
static u64 slot_bits(u32 slots, u64 low_field)
{
	return ((slots & 0xff) | (u64)(slots >> 8) << 32) << __ffs(low_field);
}

static void exchange_counters(struct pmuuser_bank *bank)
{
	u32 slots = bank->slots;
	unsigned int slot;

	for_each_slot(slot, slots) {
		u64 value = bank->reg[slot].value;

		bank->reg[slot].value = read_pmc(slot);
		write_pmc(slot, value);
	}
}

static void select_events(const struct pmuuser_bank *bank, const struct apple_found *found)
{
	u64 pmesr[] = { found->pmesr0, found->pmesr1 };
	u32 slots = bank->slots, user = 0, kernel = 0;
	unsigned int slot;
	u64 theirs, pmcr1;

	for_each_slot(slot, slots) {
		u64 config = bank->reg[slot].config;
		unsigned int n = slot - FIRST_GENERAL_SLOT, shift = n % 4 * 8;

		user |= config & FILTER_USER ? BIT(slot) : 0;
		kernel |= config & FILTER_KERNEL ? BIT(slot) : 0;
		if (slot < FIRST_GENERAL_SLOT)
			continue;
		pmesr[n / 4] &= ~(EVENT_MASK << shift);
		pmesr[n / 4] |= (config & EVENT_MASK) << shift;
	}

	theirs = ~slot_bits(bank->slots, PMCR1_COUNT_A64_EL0_0_7) &
		 ~slot_bits(bank->slots, PMCR1_COUNT_A64_EL1_0_7);
	pmcr1 = slot_bits(user, PMCR1_COUNT_A64_EL0_0_7);
	/* As on PMUv3, a guest's user mode counts for its thread, and its kernel does not. */
	if (is_kernel_in_hyp_mode())
		write_sysreg_s((found->guest_pmcr1 & theirs) | pmcr1, SYS_GUEST_PMCR1);
	pmcr1 |= slot_bits(kernel, PMCR1_COUNT_A64_EL1_0_7);
	write_sysreg_s((found->pmcr1 & theirs) | pmcr1, SYS_IMP_APL_PMCR1_EL1);
	write_sysreg_s(pmesr[0], SYS_IMP_APL_PMESR0_EL1);
	write_sysreg_s(pmesr[1], SYS_IMP_APL_PMESR1_EL1);
}

/* IACT is the hardware's: it may stand for an overflow of perf's that is still to be handled. */
static void write_pmcr0(u64 value)
{
	u64 active = read_sysreg_s(SYS_IMP_APL_PMCR0_EL1) & PMCR0_IACT;

	write_sysreg_s((value & ~PMCR0_IACT) | active, SYS_IMP_APL_PMCR0_EL1);
}

static void save_the_rest(const struct pmuuser_bank *bank, struct apple_found *found)
{
	u32 slots = ALL_SLOTS & ~bank->slots;
	unsigned int slot;

	found->pmcr2 = read_sysreg_s(SYS_IMP_APL_PMCR2_EL1);
	found->pmcr3 = read_sysreg_s(SYS_IMP_APL_PMCR3_EL1);
	found->pmcr4 = read_sysreg_s(SYS_IMP_APL_PMCR4_EL1);
	found->time = sched_clock();
	for_each_slot(slot, slots)
		found->counter[slot] = read_pmc(slot);
}

/* perf's counters ran on meanwhile. Believe each unless it has done the impossible. */
static void restore_the_rest(const struct pmuuser_bank *bank, const struct apple_found *found)
{
	u64 mask = GENMASK_ULL(pmuuser_cpu_type()->width, 0);
	u64 most = (sched_clock() - found->time + SLACK_NS) * MAX_EVENTS_PER_NS;
	u32 slots = ALL_SLOTS & ~bank->slots;
	unsigned int slot;

	write_sysreg_s(found->pmcr2, SYS_IMP_APL_PMCR2_EL1);
	write_sysreg_s(found->pmcr3, SYS_IMP_APL_PMCR3_EL1);
	write_sysreg_s(found->pmcr4, SYS_IMP_APL_PMCR4_EL1);

	for_each_slot(slot, slots) {
		bool counting = found->pmcr0 & slot_bits(BIT(slot), PMCR0_CNT_ENABLE_0_7);
		u64 gain = (read_pmc(slot) - found->counter[slot]) & mask;

		if (gain > (counting ? most : 0))
			write_pmc(slot, found->counter[slot]);
	}
}

static void apple_load(struct pmuuser_bank *bank)
{
	struct apple_found *found = this_cpu_ptr(&apple_found);
	u64 pmcr0;

	found->pmcr0 = read_sysreg_s(SYS_IMP_APL_PMCR0_EL1);
	found->pmcr1 = read_sysreg_s(SYS_IMP_APL_PMCR1_EL1);
	if (is_kernel_in_hyp_mode())
		found->guest_pmcr1 = read_sysreg_s(SYS_GUEST_PMCR1);
	found->pmesr0 = read_sysreg_s(SYS_IMP_APL_PMESR0_EL1);
	found->pmesr1 = read_sysreg_s(SYS_IMP_APL_PMESR1_EL1);
	if (bank->grant)
		save_the_rest(bank, found);

	select_events(bank, found);
	exchange_counters(bank);
	isb();

	/* The driver leaves the interrupt off while it has no event. */
	pmcr0 = (found->pmcr0 & ~PMCR0_IMODE) | FIELD_PREP(PMCR0_IMODE, PMCR0_IMODE_FIQ);
	pmcr0 |= slot_bits(bank->running, PMCR0_CNT_ENABLE_0_7) |
		 slot_bits(bank->running, PMCR0_PMI_ENABLE_0_7);
	write_pmcr0(bank->grant ? pmcr0 | PMCR0_ALLOW_CNT_EN_EL0 : pmcr0);
	isb();
}

static void apple_unload(struct pmuuser_bank *bank)
{
	const struct apple_found *found = this_cpu_ptr(&apple_found);

	write_pmcr0(found->pmcr0);
	isb();
	write_sysreg_s(found->pmcr1, SYS_IMP_APL_PMCR1_EL1);
	if (is_kernel_in_hyp_mode())
		write_sysreg_s(found->guest_pmcr1, SYS_GUEST_PMCR1);
	write_sysreg_s(found->pmesr0, SYS_IMP_APL_PMESR0_EL1);
	write_sysreg_s(found->pmesr1, SYS_IMP_APL_PMESR1_EL1);
	exchange_counters(bank);
	if (bank->grant)
		restore_the_rest(bank, found);
	isb();

	/* Rewriting our counters cleared their overflows. Withdraw the interrupt if that was all. */
	if (read_sysreg_s(SYS_IMP_APL_PMCR0_EL1) & PMCR0_IACT &&
	    !(read_sysreg_s(SYS_IMP_APL_PMSR_EL1) & PMSR_OVERFLOW)) {
		write_sysreg_s(found->pmcr0 & ~PMCR0_IACT, SYS_IMP_APL_PMCR0_EL1);
		isb();
	}
}

static bool apple_has_access(u64 slots)
{
	return read_sysreg_s(SYS_IMP_APL_PMCR0_EL1) & PMCR0_ALLOW_CNT_EN_EL0;
}

static u32 apple_counter_reg(unsigned int slot)
{
	return sys_reg(3, 2, 15, CRM(slot), 0);
}

const struct pmuuser_family pmuuser_apple = {
	.id = PMUUSER_FAMILY_APPLE,
	.el0_can_write = true,
	.cycle_slot = CYCLE_SLOT,
	.fixed_slots = BIT(FIRST_GENERAL_SLOT) - 1,
	.generic = {
		[PMUUSER_GENERIC_CYCLES] = EVENT_CYCLES,
		[PMUUSER_GENERIC_INSTRUCTIONS] = EVENT_INSTRUCTIONS,
		[PMUUSER_GENERIC_BRANCHES] = 0x8d,
		[PMUUSER_GENERIC_BRANCH_MISSES] = 0xcb,
		[PMUUSER_GENERIC_CACHE_MISSES] = 0xbf,
		[PMUUSER_GENERIC_L1I_MISSES] = 0xdb,
		[PMUUSER_GENERIC_DTLB_MISSES] = 0xc1,
		[PMUUSER_GENERIC_ITLB_MISSES] = 0xd4,
		[PMUUSER_GENERIC_L1D_LOAD_MISSES] = 0xbf,
		[PMUUSER_GENERIC_L1D_STORE_MISSES] = 0xc0,
		[PMUUSER_GENERIC_DTLB_LOADS] = 0xa0,
		[PMUUSER_GENERIC_BRANCH_LOADS] = 0x8d,
		[PMUUSER_GENERIC_BRANCH_LOAD_MISSES] = 0xcb,
	},
	.describe = apple_describe,
	.eligible = apple_eligible,
	.prefer = apple_prefer,
	.filter = apple_filter,
	.format = apple_format,
	.load = apple_load,
	.unload = apple_unload,
	.has_access = apple_has_access,
	.counter_reg = apple_counter_reg,
};
#endif /* HAVE_APPLE_PMU */

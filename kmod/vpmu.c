// SPDX-License-Identifier: GPL-2.0-only
/*
 * A PMUv3 for each thread under "pmuuser run".
 *
 * Reads of a counter do not trap, so the thread's counter n is hardware counter
 * n, and holds the very value that the program expects. Every other access
 * traps, and is played out here on the thread's set. The set starts with no
 * counter and no access. It takes the cycle counter at the first trap, and each
 * other when the program first gives it an event or a value.
 */
#include <linux/bitfield.h>
#include <linux/ratelimit.h>

#include <asm/virt.h>

#include "claim.h"
#include "compat.h"
#include "cpu.h"
#include "machine.h"
#include "pmuv3.h"
#include "switch.h"
#include "thread.h"
#include "vpmu.h"

#define CYCLES PMUUSER_SLOT_PMUV3_CYCLES

/* Fields of ID_AA64PFR0_EL1. */
#define PFR0_EL0_AARCH32 BIT(1)
#define PFR0_EL2 GENMASK(11, 8)
#define PFR0_EL3 GENMASK(15, 12)

/* The counters that exist, as far as a program can tell. */
static u32 implemented(void)
{
	return (BIT(ffz(pmuuser_machine.usable & ~BIT(CYCLES))) - 1) | BIT(CYCLES);
}

static bool has_long_counters(void)
{
	return pmuuser_slot_format(0).page_width == 64;
}

static u32 writable_control(u32 value)
{
	u32 bits = PMCR_E | PMCR_D | PMCR_X | PMCR_DP | PMCR_LC;

	if (!(read_sysreg(id_aa64pfr0_el1) & PFR0_EL0_AARCH32))
		value = (value & ~PMCR_D) | PMCR_LC;
	return value & (bits | (has_long_counters() ? PMCR_LP : 0));
}

static u32 writable_type(unsigned int n, u32 value)
{
	u64 features = read_sysreg(id_aa64pfr0_el1);
	const struct pmuuser_type *type;
	u32 bits = TYPE_P | TYPE_U | (n == CYCLES ? 0 : TYPE_EVENT);

	for_each_core_type(type) {
		if (type->common.version < PMUVER_V3P1)
			bits &= ~TYPE_EVENT | TYPE_EVENT_V3;
	}
	bits |= features & PFR0_EL2 ? TYPE_NSH : 0;
	bits |= features & PFR0_EL3 ? TYPE_NSK | TYPE_NSU | TYPE_M : 0;
	return value & bits;
}

static bool counts_user(u32 type)
{
	return !(type & TYPE_U) == !(type & TYPE_NSU);
}

/* To a program the kernel is EL1, although under VHE it is not. */
static bool counts_kernel(u32 type)
{
	return !(type & TYPE_P) == !(type & TYPE_NSK) ||
	       (type & TYPE_NSH && is_kernel_in_hyp_mode());
}

static struct pmuuser_counter *find_counter(struct pmuuser_set *set, unsigned int n)
{
	struct pmuuser_counter *counter;

	for_each_counter(counter, set) {
		if (counter->slot == n)
			return counter;
	}
	return NULL;
}

/* Make the set's counters do what the registers say. */
static void program(struct pmuuser_set *set)
{
	struct pmuuser_run_set *vpmu = &set->run;
	struct pmuuser_counter *counter;

	for_each_counter(counter, set) {
		u32 type = vpmu->type[counter->slot];

		counter->filter = pmuuser_machine.family->filter(
			counts_user(type), vpmu->may_count_kernel && counts_kernel(type));
		memset16(counter->code, counter->slot == CYCLES ? EVENT_CYCLES : type & TYPE_EVENT,
			 ARRAY_SIZE(counter->code));
	}
	set->counting = vpmu->control & PMCR_E ? vpmu->enabled : 0;
	vpmu->divided = set->slots && (vpmu->control & (PMCR_D | PMCR_LC)) == PMCR_D;
}

/* The hardware flags the wrap of a whole register. The program may have asked for half. */
static void find_overflows(struct pmuuser_set *set)
{
	struct pmuuser_run_set *vpmu = &set->run;
	const struct pmuuser_counter *counter;

	for_each_counter(counter, set) {
		u32 high = upper_32_bits(counter->count);

		if (high != vpmu->high[counter->slot] &&
		    !(vpmu->control & (counter->slot == CYCLES ? PMCR_LC : PMCR_LP)))
			set->run.overflowed |= BIT(counter->slot);
		vpmu->high[counter->slot] = high;
	}
}

static void set_count(struct pmuuser_set *set, struct pmuuser_counter *counter, u64 value)
{
	counter->count = pmuuser_to_register(counter, value);
	set->run.high[counter->slot] = upper_32_bits(counter->count);
}

static void write_control(struct pmuuser_set *set, u32 value)
{
	struct pmuuser_counter *counter;

	set->run.control = writable_control(value);
	for_each_counter(counter, set) {
		if (value & (counter->slot == CYCLES ? PMCR_C : PMCR_P))
			set_count(set, counter, 0);
	}
}

/* Those of @counters that a write of PMSWINC adds one to. */
static u32 incremented(const struct pmuuser_set *set, u32 counters)
{
	u32 slots = counters & set->counting & ~BIT(CYCLES), result = 0;
	unsigned int n;

	for_each_slot(n, slots) {
		if ((set->run.type[n] & TYPE_EVENT) == EVENT_SW_INCR &&
		    counts_user(set->run.type[n]))
			result |= BIT(n);
	}
	return result;
}

static void increment(struct pmuuser_set *set, u32 counters)
{
	struct pmuuser_counter *counter;

	for_each_counter(counter, set) {
		if (counters & BIT(counter->slot) && !++counter->count)
			set->run.overflowed |= BIT(counter->slot);
	}
}

/* Half of the common events and of their extension: those that every core type has. */
static u64 common_events(unsigned int half)
{
	const struct pmuuser_type *type;
	u64 low = U64_MAX, high = U64_MAX;

	for_each_core_type(type) {
		low &= type->common.events;
		high &= type->common.extended_events;
	}
	return (u64)(u32)(high >> 32 * half) << 32 | (u32)(low >> 32 * half);
}

/**
 * struct access - one mrs or msr
 * @reg: the register; for a counter or its type, that of counter 0
 * @n: which counter
 * @value: what is written, or was read
 */
struct access {
	u32 reg;
	unsigned int n;
	u64 value;
};

static void read_register(struct pmuuser_set *set, void *data)
{
	const struct pmuuser_run_set *vpmu = &set->run;
	const struct pmuuser_counter *counter;
	struct access *access = data;

	switch (access->reg) {
	case REG_PMCR:
		access->value = (read_sysreg(pmcr_el0) & PMCR_ID) | FIELD_PREP(PMCR_N, access->n) |
				vpmu->control;
		break;
	case REG_PMCNTENSET:
	case REG_PMCNTENCLR:
		access->value = vpmu->enabled;
		break;
	case REG_PMOVSSET:
	case REG_PMOVSCLR:
		find_overflows(set);
		access->value = set->run.overflowed;
		break;
	case REG_PMSELR:
		access->value = vpmu->selected;
		break;
	case REG_PMCEID0:
	case REG_PMCEID1:
		access->value = common_events(access->reg == REG_PMCEID1);
		break;
	case REG_PMEVTYPER(0):
		access->value = vpmu->type[access->n];
		break;
	case REG_PMEVCNTR(0):
		counter = find_counter(set, access->n);
		access->value = counter ? pmuuser_to_register(counter, counter->count) : 0;
		break;
	}
}

static void write_register(struct pmuuser_set *set, void *data)
{
	const struct access *access = data;
	u32 counters = access->value & implemented();
	struct pmuuser_run_set *vpmu = &set->run;

	find_overflows(set);
	switch (access->reg) {
	case REG_PMCR:
		write_control(set, access->value);
		break;
	case REG_PMCNTENSET:
		vpmu->enabled |= counters;
		break;
	case REG_PMCNTENCLR:
		vpmu->enabled &= ~counters;
		break;
	case REG_PMOVSSET:
		vpmu->overflowed |= counters;
		break;
	case REG_PMOVSCLR:
		vpmu->overflowed &= ~counters;
		break;
	case REG_PMSWINC:
		increment(set, incremented(set, counters));
		break;
	case REG_PMSELR:
		vpmu->selected = access->value & PMSELR_SEL;
		break;
	case REG_PMEVTYPER(0):
		vpmu->type[access->n] = writable_type(access->n, access->value);
		break;
	case REG_PMEVCNTR(0):
		set_count(set, find_counter(set, access->n), access->value);
		break;
	}
	program(set);
}

static void add_counter(struct pmuuser_set *set, void *data)
{
	struct pmuuser_counter *counter = &set->counters[set->nr_counters];
	unsigned int n = *(unsigned int *)data, width = pmuuser_slot_format(n).page_width;

	*counter = (struct pmuuser_counter){
		.format = { .keep = GENMASK_ULL(width - 1, 0), .page_width = width },
		.slot = n,
		.types = pmuuser_all_types(),
	};
	pmuuser_cpu_del(set);
	set->nr_counters++;
	set->slots |= BIT(n);
	program(set);
	pmuuser_cpu_add(set);
}

static int take_counters(struct pmuuser_set *set, u32 counters)
{
	u32 slots = counters & ~set->slots;
	unsigned int n;
	int err;

	for_each_slot(n, slots) {
		err = pmuuser_claim_slot(set, n);
		if (err)
			return err;
		pmuuser_visit(set, add_counter, &n);
	}
	return 0;
}

/* If the current thread is to have a PMU of its own, give it the cycle counter and access now. */
int pmuuser_vpmu_wake(void)
{
	struct pmuuser_set *set = pmuuser_vpmu_current();

	return set && set->run.registers ? take_counters(set, BIT(CYCLES)) : 0;
}

/* The architecture has such an event count nothing, but here that would be a part of the truth. */
static void warn_if_partial(unsigned int n, u16 code)
{
	u32 counted = pmuuser_types_that_count(code), lacking = pmuuser_all_types() & ~counted;

	if (counted && lacking)
		pr_info_ratelimited(
			"%s[%d]: pmevcntr%u_el0 will miss the time on %s, which lacks event %#x\n",
			current->comm, task_pid_nr(current), n,
			pmuuser_machine.types[__fls(lacking)].pmu->name, code);
}

static unsigned int selected(struct pmuuser_set *set)
{
	struct access access = { .reg = REG_PMSELR };

	pmuuser_visit(set, read_register, &access);
	return access.value;
}

/* Reduce the ways of naming a counter to one. Returns why the access is undefined, or NULL. */
static const char *decode(struct pmuuser_set *set, struct access *access, bool write)
{
	u32 reg = access->reg;

	switch (reg) {
	case REG_PMCR:
		access->n = write ? 0 : pmuuser_claim_room(set);
		return NULL;
	case REG_PMCNTENSET ... REG_PMOVSCLR:
	case REG_PMOVSSET:
	case REG_PMSELR:
		return NULL;
	case REG_PMSWINC:
		return write ? NULL : "it can only be written";
	case REG_PMCEID0 ... REG_PMCEID1:
	case REG_PMUSERENR:
		return write ? "EL0 can only read it" : NULL;
	case REG_PMCCNTR:
		*access = (struct access){ REG_PMEVCNTR(0), CYCLES, access->value };
		return NULL;
	case REG_PMXEVCNTR:
		*access = (struct access){ REG_PMEVCNTR(0), selected(set), access->value };
		if (access->n == CYCLES)
			return "PMSELR selects the cycle counter, which is pmccntr_el0";
		break;
	case REG_PMXEVTYPER:
		*access = (struct access){ REG_PMEVTYPER(0), selected(set), access->value };
		break;
	case REG_PMEVCNTR(0)... REG_PMEVCNTR(CYCLES - 1):
		*access = (struct access){ REG_PMEVCNTR(0), REG_COUNTER(reg), access->value };
		break;
	case REG_PMEVTYPER(0)... REG_PMEVTYPER(CYCLES):
		*access = (struct access){ REG_PMEVTYPER(0), REG_COUNTER(reg), access->value };
		break;
	default:
		return "it is not emulated";
	}
	return implemented() & BIT(access->n) ?
		       NULL :
		       "not every core has that counter to give; PMCR.N says how many there are";
}

/* Take what @access needs. Returns why that cannot be, or NULL. */
static const char *prepare(struct pmuuser_set *set, const struct access *access, bool write)
{
	int err = 0;

	if (write && access->reg == REG_PMSWINC)
		err = take_counters(set, incremented(set, access->value));
	else if (write && (access->reg == REG_PMEVCNTR(0) || access->reg == REG_PMEVTYPER(0)))
		err = take_counters(set, BIT(access->n));
	if (err == -ENOSPC)
		return "another set or perf event of the thread has that counter; PMCR.N says how many are left";
	return err ? "perf's pinned events need that counter; PMCR.N says how many are left" : NULL;
}

/*
 * Serve the current thread's read or write of @reg, in process context. Returns NULL,
 * or why it cannot be served. One @for_reader of perf's page takes no counter.
 */
const char *pmuuser_vpmu_access(struct pmuuser_set *set, u32 reg, bool write, u64 *value,
				bool for_reader)
{
	struct access access = { .reg = reg, .value = *value };
	const char *why;

	if (pmuuser_machine.family->el0_can_write)
		return "this machine's PMU is not Arm's, and has no such register";
	if (!for_reader && !set->run.registers)
		return "'pmuuser run' was given --perf-only";
	if (!for_reader && take_counters(set, BIT(CYCLES)))
		return "the thread's own sets or perf's pinned events need the cycle counter";
	why = decode(set, &access, write) ?: prepare(set, &access, write);
	if (why)
		return why;

	if (write && access.reg == REG_PMEVTYPER(0) && access.n != CYCLES)
		warn_if_partial(access.n, access.value & TYPE_EVENT);
	pmuuser_visit(set, write ? write_register : read_register, &access);
	*value = access.value;
	return NULL;
}

/* The name of a PMU register that EL0 can name, in @name; false if @reg is none. */
bool pmuuser_vpmu_name(u32 reg, char *name, size_t size)
{
	static const struct {
		u32 reg;
		const char *name;
	} names[] = {
		{ REG_PMCR, "pmcr" },
		{ REG_PMCNTENSET, "pmcntenset" },
		{ REG_PMCNTENCLR, "pmcntenclr" },
		{ REG_PMOVSCLR, "pmovsclr" },
		{ REG_PMSWINC, "pmswinc" },
		{ REG_PMSELR, "pmselr" },
		{ REG_PMCEID0, "pmceid0" },
		{ REG_PMCEID1, "pmceid1" },
		{ REG_PMCCNTR, "pmccntr" },
		{ REG_PMXEVTYPER, "pmxevtyper" },
		{ REG_PMXEVCNTR, "pmxevcntr" },
		{ REG_PMUSERENR, "pmuserenr" },
		{ REG_PMOVSSET, "pmovsset" },
		{ REG_PMZR, "pmzr" },
		{ REG_PMICNTR, "pmicntr" },
		{ REG_PMICFILTR, "pmicfiltr" },
		{ REG_PMEVTYPER(CYCLES), "pmccfiltr" },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		if (names[i].reg == reg)
			return strscpy(name, names[i].name, size) > 0;
	}
	if (reg < REG_PMEVCNTR(0) || reg > REG_PMEVTYPER(CYCLES))
		return false;
	snprintf(name, size, "pmev%s%u", reg < REG_PMEVTYPER(0) ? "cntr" : "typer",
		 REG_COUNTER(reg));
	return true;
}

/* An action for pmuuser_visit(). */
void pmuuser_vpmu_allow_kernel(struct pmuuser_set *set, void *unused)
{
	set->run.may_count_kernel = true;
	set->run.type[CYCLES] &= ~TYPE_P;
	program(set);
}

/* A set for "pmuuser run": as the driver leaves a PMU, but with the cycle counter on. */
struct pmuuser_set *pmuuser_vpmu_new(bool registers, gfp_t gfp)
{
	struct pmuuser_set *set =
		pmuuser_set_new(PMUUSER_SET_RUN, registers ? hweight32(implemented()) : 0, gfp);

	if (!set)
		return NULL;
	set->nr_counters = 0;
	set->types = pmuuser_machine.family->el0_can_write ? 0 : pmuuser_all_types();
	set->run.registers = registers;
	set->run.control = writable_control(PMCR_E | PMCR_LC | PMCR_LP);
	set->run.enabled = BIT(CYCLES);
	set->run.type[CYCLES] = TYPE_P;
	return set;
}

static void copy_settings(struct pmuuser_set *creator, void *child)
{
	struct pmuuser_run_set *vpmu = &((struct pmuuser_set *)child)->run;

	*vpmu = creator->run;
	vpmu->overflowed = 0;
	memset(vpmu->high, 0, sizeof(vpmu->high));
}

/* Give @set, which has claimed its slots, the settings of the forking thread's @creator. */
void pmuuser_vpmu_inherit(struct pmuuser_set *set, struct pmuuser_set *creator)
{
	pmuuser_visit(creator, copy_settings, set);
	program(set);
	WRITE_ONCE(set->holder->under_run, true);
}

/* @set is coming to its thread's CPU. */
int pmuuser_vpmu_arrive(struct pmuuser_set *set)
{
	int err = pmuuser_cpu_add(set);

	lockdep_assert_held(&set->lock);
	if (err)
		return err;
	WRITE_ONCE(set->holder->under_run, true);
	set->oncpu = smp_processor_id();
	set->sched.type = pmuuser_cpu_type()->index;
	return 0;
}

/* It is leaving, perhaps @for_good. */
void pmuuser_vpmu_leave(struct pmuuser_set *set, bool for_good)
{
	lockdep_assert_held(&set->lock);
	pmuuser_cpu_del(set);
	set->oncpu = -1;
	if (unlikely(for_good))
		WRITE_ONCE(set->holder->under_run, false);
}

/* The current thread's, or NULL. It lasts until the thread exits or execs. */
struct pmuuser_set *pmuuser_vpmu_current(void)
{
	struct pmuuser_set *set;

	spin_lock(&pmuuser_threads_lock);
	for_each_set_of(set, current) {
		if (set->kind == PMUUSER_SET_RUN && !pmuuser_set_is_lost(set))
			break;
	}
	spin_unlock(&pmuuser_threads_lock);
	return set;
}

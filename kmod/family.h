/* SPDX-License-Identifier: GPL-2.0-only */
/* A family of PMUs. Nothing outside the families' own files names a register. */
#ifndef PMUUSER_FAMILY_H
#define PMUUSER_FAMILY_H

#include <linux/bitops.h>
#include <linux/stringify.h>

#include <pmuuser_uapi.h>

#define PMUUSER_SLOTS 33
#define PMUUSER_GENERICS (PMUUSER_GENERIC_BRANCH_LOAD_MISSES + 1)

struct arm_pmu;
struct perf_event;

/* @slots is a u64 lvalue, which the loop uses up. */
#define for_each_slot(slot, slots) \
	for (; (slots) && ((slot) = __ffs(slots), true); (slots) &= (slots)-1)

/* Run @insn with \n as @index, by a jump into a table. If that is @last, run @last_insn. */
/* clang-format off */
#define on_register(index, last, insn, last_insn, operand)				\
	do {										\
		unsigned long target;							\
											\
		asm volatile(								\
		"	adr	%[target], 1f\n"					\
		"	add	%[target], %[target], %[n], lsl #4\n"			\
		"	br	%[target]\n"						\
		"	.balign	16\n"							\
		"1:	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,"		\
				  "16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"	\
		"	.if	\\n < " __stringify(last) "\n"				\
		"	hint	#36\n" /* bti j */					\
			insn "\n"							\
		"	b	2f\n"							\
		"	.balign	16\n"							\
		"	.endif\n"							\
		"	.endr\n"							\
		"	hint	#36\n"							\
			last_insn "\n"							\
		"2:"									\
		: [target] "=&r"(target), [value] "+r"(operand)				\
		: [n] "r"((unsigned long)(index) % 32));				\
	} while (0)
/* clang-format on */

/**
 * struct pmuuser_core - what a PMUv3 core says that it has
 * @version: PMUVer
 * @slots: its counters
 * @events: a bit for each common event
 * @extended_events: and for each of those from 0x4000
 */
struct pmuuser_core {
	u8 version;
	u64 slots;
	u64 events;
	u64 extended_events;
};

/**
 * struct pmuuser_type - one type of core
 * @pmu: the kernel's driver for it
 * @map_event: that driver's own translation of an event
 * @driver_counters: the counters that it had when the module was loaded, by its numbers
 * @index: its place in pmuuser_machine::types
 * @slots: the counters that it has
 * @usable: those that are not kept for perf
 * @width: usable bits in a general counter
 * @cycle_width: usable bits in the cycle counter
 * @common: on PMUv3, what all of its CPUs have
 */
struct pmuuser_type {
	struct arm_pmu *pmu;
	int (*map_event)(struct perf_event *event);
	unsigned long driver_counters;
	unsigned int index;
	u64 slots;
	u64 usable;
	u8 width;
	u8 cycle_width;
	struct pmuuser_core common;
};

/**
 * struct pmuuser_format - how a 64-bit count is kept in a register
 * @keep: the bits of the count that the register holds. It interrupts when
 *	they wrap.
 * @fill: what its other bits start as
 * @page_width: how many of its bits mean anything, as in the mapped page
 */
struct pmuuser_format {
	u64 keep;
	u64 fill;
	u8 page_width;
};

/* What EL0 may read. Apple's cores have only all or nothing. */
#define PMUUSER_GRANT_CYCLES BIT(2)
#define PMUUSER_GRANT_GENERAL BIT(3)
#define PMUUSER_GRANT_ALL (PMUUSER_GRANT_CYCLES | PMUUSER_GRANT_GENERAL)

/**
 * struct pmuuser_bank - the counters of the thread on one CPU
 * @slots: the counters to load
 * @running: those of them that count
 * @grant: PMUUSER_GRANT_*
 * @virtual: they are a PMU that their thread programs, and the next three apply
 * @divided: the cycle counter counts one in 64
 * @selected: the counter that EL0 has chosen to read indirectly
 * @overflowed: set by unloading
 * @reg: for each slot, its value, and its event number ORed with its filter
 *
 * Unloading leaves the new values in @reg. The next thread that may read the PMU
 * finds nothing of this one's there, and perf finds what it left.
 */
struct pmuuser_bank {
	u64 slots;
	u64 running;
	u8 grant;
	bool virtual;
	bool divided;
	u8 selected;
	u32 overflowed;
	struct {
		u64 value;
		u64 config;
	} reg[PMUUSER_SLOTS];
};

/**
 * struct pmuuser_family - what differs between families
 * @id: PMUUSER_FAMILY_*
 * @el0_can_write: a grant lets EL0 write the PMU's registers too
 * @cycle_slot: the counter that counts only cycles
 * @first_index: the driver's number for slot 0. If that is 1, slot 31 is its 0.
 * @fixed_slots: that one, and any other that counts only one event
 * @generic: the code of each PMUUSER_GENERIC_*, or zero
 * @some_branches: what stands in for branches on cores that lack them, or zero
 * @describe: fill in a type from its driver, or log why not
 * @admit: optional; the slots of this CPU, or zero if it has less than its type
 * @eligible: the slots in which a type can count an event, if any
 * @is_portable: optional; whether a raw number means the same on every core
 * @prefer: the first of some slots in the family's fixed order
 * @filter: the bits of a config that choose what is counted
 * @format: the format of counters with so many usable bits
 * @load: put a bank in this CPU's PMU. No interrupt or NMI can arrive.
 * @unload: stop it, read it back, and end the grant
 * @release: optional; undo what else @load did, before the driver touches the PMU
 * @has_access: whether EL0 has a grant just now, and that shows it some slots
 * @revoked: optional; the current thread's grant has ended on this CPU
 * @review_access: have the driver work out afresh what access it gives; not if @el0_can_write
 * @counter_reg: a slot's register, as sys_reg() encodes it
 */
struct pmuuser_family {
	u32 id;
	bool el0_can_write;
	u8 cycle_slot;
	u8 first_index;
	u64 fixed_slots;
	u16 generic[PMUUSER_GENERICS];
	u16 some_branches;
	int (*describe)(struct pmuuser_type *type);
	u64 (*admit)(const struct pmuuser_type *type);
	u64 (*eligible)(const struct pmuuser_type *type, u16 code);
	bool (*is_portable)(u16 code);
	unsigned int (*prefer)(u64 slots);
	u32 (*filter)(bool user, bool kernel);
	struct pmuuser_format (*format)(unsigned int width);
	void (*load)(struct pmuuser_bank *bank);
	void (*unload)(struct pmuuser_bank *bank);
	void (*release)(void);
	bool (*has_access)(u64 slots);
	void (*revoked)(void);
	void (*review_access)(void *unused);
	u32 (*counter_reg)(unsigned int slot);
};

extern const struct pmuuser_family pmuuser_pmuv3;
extern const struct pmuuser_family pmuuser_apple;

bool pmuuser_apple_explain_missing(u32 midr);

#endif /* PMUUSER_FAMILY_H */

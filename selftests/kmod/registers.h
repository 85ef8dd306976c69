/* SPDX-License-Identifier: GPL-2.0-only */
/* The PMU's registers, as a program for an enable-EL0 module names them. */
#ifndef PMUUSER_SELFTESTS_REGISTERS_H
#define PMUUSER_SELFTESTS_REGISTERS_H

#include <stdint.h>

#define MRS(reg)                                                                                \
	({                                                                                      \
		uint64_t value_;                                                                \
		__asm__ __volatile__("isb\n mrs %0, " #reg "_el0" : "=r"(value_) : : "memory"); \
		value_;                                                                         \
	})
#define MSR(reg, value) \
	__asm__ __volatile__("msr " #reg "_el0, %0\n isb" : : "r"((uint64_t)(value)) : "memory")

#define PMCR_E 0x1
#define PMCR_P 0x2
#define PMCR_C 0x4
#define PMCR_D 0x8
#define PMCR_LC 0x40
#define PMCR_LP 0x80
#define PMCR_N(pmcr) ((pmcr) >> 11 & 31)
#define CYCLES_BIT (1U << 31)
#define NOT_KERNEL (1U << 31)
#define NOT_USER (1U << 30)
#define INST_RETIRED 0x08
#define CPU_CYCLES 0x11
#define BR_RETIRED 0x21

/* What the selected counter gains over 2 * @rounds instructions, and one more. */
static inline uint32_t selected_gain(uint64_t rounds)
{
	uint64_t before, after;

	__asm__ __volatile__(
		"mrs %0, pmxevcntr_el0\n1: subs %2, %2, #1\n b.ne 1b\n mrs %1, pmxevcntr_el0"
		: "=&r"(before), "=&r"(after), "+r"(rounds)
		:
		: "cc");
	return after - before;
}

#endif /* PMUUSER_SELFTESTS_REGISTERS_H */

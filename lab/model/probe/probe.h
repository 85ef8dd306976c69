/* SPDX-License-Identifier: GPL-2.0-only */
/* The probe runs on the model with no kernel, as a VHE host, and prints what it sees. */
#ifndef PROBE_H
#define PROBE_H

#include <stdbool.h>
#include <stdint.h>

#define BIT(n) (1ULL << (n))

#define text_of(name) #name
#define get(name)                                                              \
	({                                                                     \
		uint64_t value_;                                               \
		__asm__ __volatile__("mrs %0, " text_of(name) : "=r"(value_)); \
		value_;                                                        \
	})
#define set(name, value) \
	({ __asm__ __volatile__("msr " text_of(name) ", %0\n isb" : : "r"((uint64_t)(value))); })

#define ROUNDS 1000

/* The assembler may not know these. */
#define pmuacr_el1 s3_0_c9_c14_4
#define pmzr_el0 s3_3_c9_c13_4
#define pmicntr_el0 s3_3_c9_c4_0
#define pmicfiltr_el0 s3_3_c9_c6_0

#define PMCR_E BIT(0)
#define PMCR_P BIT(1)
#define PMCR_LP BIT(7)
#define NOT_EL1 BIT(31)
#define NOT_EL0 BIT(30)
#define AT_EL2 BIT(27)
#define CYCLE_COUNTER BIT(31)
#define INSTRUCTION_COUNTER BIT(32)

#define USERENR_EN BIT(0)
#define USERENR_CR BIT(2)
#define USERENR_ER BIT(3)
#define USERENR_UEN BIT(4)
#define USERENR_IR BIT(5)
#define USERENR_TID BIT(6)

#define INST_RETIRED 0x08

/* In start.S. */
extern const char read_pmccntr[], read_pmevcntr0[], write_pmevcntr0[], read_pmevcntr5[];
extern const char read_pmcr[], read_pmceid0[], read_pmcntenset[], write_pmcntenclr[];
extern const char write_pmzr[], read_pmicntr[], write_pmicntr[];
extern const char read_pmc0[], write_pmc0[], write_pmc2[], read_pmsr[];
extern const char work_at_el0[], work_at_el1[], trap_midway[], second_start[], resume[];
/* What x0 held when the code that run_below() ran took its exception. */
extern uint64_t last_x0;
uint64_t run_below(uint64_t x0, const char *code, uint64_t spsr);
uint64_t suspend(uint64_t function, uint64_t a, uint64_t b, uint64_t c);

/* The linker makes one of these the "scene" that start.S calls. */
void probe(void);
void probe_flaws(void);
void probe_disorder(void);
void probe_order(void);
void probe_sleep(void);

void power_off(void);
void probe_pmuv3(void);
void probe_pmuv3p9(void);
void probe_apple(void);

/* These print a line of NAME=VALUE. */
void show(const char *name, uint64_t value);
void show_text(const char *name, const char *text);

/* These run code of start.S, and say how it ended: "allowed", "undefined" or "trapped". */
const char *as_user(const char *code, uint64_t x0);
const char *as_guest_user(const char *code, uint64_t x0);
const char *as_guest_kernel(const char *code, uint64_t x0);

/* Count @type on PMUv3's first counter alone, starting at @from. */
void start(uint64_t type, uint64_t from);
void show_cycles(void);
bool interrupt_raised(void);
/* Show whether a register that @mark sets is still @marked after each loss of power. */
void probe_power(void (*mark)(void), bool (*marked)(void));

#endif /* PROBE_H */

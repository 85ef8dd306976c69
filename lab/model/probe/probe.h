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

/* In start.S. */
extern const char read_pmccntr[], read_pmevcntr0[], write_pmevcntr0[], read_pmevcntr5[];
extern const char read_pmc0[], write_pmc0[], write_pmc2[], read_pmsr[];
extern const char work_at_el0[], work_at_el1[], trap_midway[], second_start[], resume[];
uint64_t run_below(uint64_t x0, const char *code, uint64_t spsr);
uint64_t suspend(uint64_t function, uint64_t a, uint64_t b, uint64_t c);

void probe(void);
void probe_pmuv3(void);
void probe_apple(void);

/* These print a line of NAME=VALUE. */
void show(const char *name, uint64_t value);
void show_text(const char *name, const char *text);

/* These run code of start.S, and say how it ended: "allowed", "undefined" or "trapped". */
const char *as_user(const char *code, uint64_t x0);
const char *as_guest_user(const char *code, uint64_t x0);
const char *as_guest_kernel(const char *code, uint64_t x0);

bool interrupt_raised(void);
/* Show whether a register that @mark sets is still @marked after each loss of power. */
void probe_power(void (*mark)(void), bool (*marked)(void));

#endif /* PROBE_H */

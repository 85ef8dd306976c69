/* SPDX-License-Identifier: MIT */
/* The hardware's own names for its events. Each table ends with a NULL name. */
#ifndef PMUUSER_LIB_MACHINE_NATIVE_H
#define PMUUSER_LIB_MACHINE_NATIVE_H

#include <stdbool.h>
#include <stdint.h>

#define PMUV3_INST_RETIRED 0x08
#define PMUV3_PC_WRITE_RETIRED 0x0c
#define PMUV3_CPU_CYCLES 0x11
#define PMUV3_CHAIN 0x1e
#define PMUV3_BR_RETIRED 0x21
#define M1_CYCLES 0x02

struct native_entry {
	const char *name;
	uint16_t code;
	const char *description;
};

/* A set of the events that PMCEID can show: 0x00 to 0x3f, and 0x4000 to 0x403f. */
struct common_events {
	uint64_t low;
	uint64_t high;
};

static inline bool is_common(uint64_t code)
{
	return !(code & ~0x403fULL);
}

static inline bool has_common(const struct common_events *events, uint64_t code)
{
	return is_common(code) && (code < 64 ? events->low : events->high) >> code % 64 & 1;
}

static inline void add_common(struct common_events *events, uint64_t code)
{
	if (is_common(code))
		*(code < 64 ? &events->low : &events->high) |= 1ULL << code % 64;
}

/* Arm's common events. Which of them a core has, sysfs tells. */
extern const struct native_entry pmuuser__pmuv3_events[];
/* The events of the M1 and the M2, on both their types of core. */
extern const struct native_entry pmuuser__m1_events[];

#endif /* PMUUSER_LIB_MACHINE_NATIVE_H */

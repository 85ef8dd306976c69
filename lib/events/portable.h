/* SPDX-License-Identifier: MIT */
/* The events that the library knows by name. Each table ends with a NULL name. */
#ifndef PMUUSER_LIB_EVENTS_TABLES_H
#define PMUUSER_LIB_EVENTS_TABLES_H

#include <stdint.h>

#define NO_CODE 0

#define PMUV3_PC_WRITE_RETIRED 0x0c
#define PMUV3_CPU_CYCLES 0x11
#define PMUV3_CHAIN 0x1e
#define PMUV3_BR_RETIRED 0x21
#define M1_CYCLES 0x02

#define CACHE_CONFIG(cache, op, result) ((cache) | (op) << 8 | (result) << 16)

/* An event with one of perf's names, which mean the same on any machine. */
struct portable_entry {
	const char *name;
	const char *alias; /* or NULL */
	uint32_t perf_type;
	uint32_t config;
	uint16_t pmuv3; /* or NO_CODE */
	uint16_t m1; /* likewise */
	const char *description;
};

struct native_entry {
	const char *name;
	uint16_t code;
	const char *description;
};

extern const struct portable_entry pmuuser__portable_events[];
/* Arm's common events. Which of them a core has, sysfs tells. */
extern const struct native_entry pmuuser__pmuv3_events[];
/* The events of the M1 and the M2, on both their types of core. */
extern const struct native_entry pmuuser__m1_events[];

#endif /* PMUUSER_LIB_EVENTS_TABLES_H */

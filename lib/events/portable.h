/* SPDX-License-Identifier: MIT */
/* perf's own event names. Each table ends with a NULL name. */
#ifndef PMUUSER_LIB_EVENTS_PORTABLE_H
#define PMUUSER_LIB_EVENTS_PORTABLE_H

#include <stdint.h>

#define NO_CODE 0
#define TYPE_TOOL UINT32_MAX /* a perf_type, whose config is an enum tool_event */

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

extern const struct portable_entry pmuuser__portable_events[];
/* Those that are counted only over the whole run of a program. */
extern const struct portable_entry pmuuser__program_events[];

#endif /* PMUUSER_LIB_EVENTS_PORTABLE_H */

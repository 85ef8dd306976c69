// SPDX-License-Identifier: MIT
/* perf's own event names, and what they stand for on each PMU family. */
#include <linux/perf_event.h>
#include <stddef.h>

#include "events/events.h"
#include "events/names.h"
#include "machine/family.h"

#define GENERIC(name) .perf_type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##name
#define SOFTWARE(name) .perf_type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##name
#define CACHE(cache, op, result)                                                         \
	.perf_type = PERF_TYPE_HW_CACHE,                                                 \
	.config = CACHE_CONFIG(PERF_COUNT_HW_CACHE_##cache, PERF_COUNT_HW_CACHE_OP_##op, \
			       PERF_COUNT_HW_CACHE_RESULT_##result)

/*
 * The PMUv3 codes are those that Linux gives perf for the same names. The first
 * two rows stand at their PERF_COUNT_HW_* numbers.
 */
const struct portable_entry pmuuser__portable_events[] = {
	{ "cycles", "cpu-cycles", GENERIC(CPU_CYCLES), PMUV3_CPU_CYCLES, M1_CYCLES,
	  "core clock cycles" },
	{ "instructions", NULL, GENERIC(INSTRUCTIONS), 0x08, 0x8c, "instructions retired" },
	{ "branches", "branch-instructions", GENERIC(BRANCH_INSTRUCTIONS), PMUV3_BR_RETIRED, 0x8d,
	  "branches retired" },
	{ "branch-misses", NULL, GENERIC(BRANCH_MISSES), 0x10, 0xcb, "branches mispredicted" },
	{ "cache-references", NULL, GENERIC(CACHE_REFERENCES), 0x04, NO_CODE,
	  "cache accesses (on arm64, L1 data)" },
	{ "cache-misses", NULL, GENERIC(CACHE_MISSES), 0x03, 0xbf,
	  "cache misses (on arm64, L1 data)" },
	{ "bus-cycles", NULL, GENERIC(BUS_CYCLES), 0x1d, NO_CODE, "bus clock cycles" },
	{ "ref-cycles", NULL, GENERIC(REF_CPU_CYCLES), NO_CODE, NO_CODE,
	  "cycles of a clock that does not scale" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", GENERIC(STALLED_CYCLES_FRONTEND), 0x23,
	  NO_CODE, "cycles with nothing fetched to issue" },
	{ "stalled-cycles-backend", "idle-cycles-backend", GENERIC(STALLED_CYCLES_BACKEND), 0x24,
	  NO_CODE, "cycles with no room to issue" },

	{ "L1-dcache-loads", NULL, CACHE(L1D, READ, ACCESS), 0x04, NO_CODE,
	  "L1 data cache reads (on PMUv3, writes too)" },
	{ "L1-dcache-load-misses", NULL, CACHE(L1D, READ, MISS), 0x03, 0xbf,
	  "L1 data cache read misses (on PMUv3, writes too)" },
	{ "L1-dcache-stores", NULL, CACHE(L1D, WRITE, ACCESS), NO_CODE, NO_CODE,
	  "L1 data cache writes" },
	{ "L1-dcache-store-misses", NULL, CACHE(L1D, WRITE, MISS), NO_CODE, 0xc0,
	  "L1 data cache write misses" },
	{ "L1-icache-loads", NULL, CACHE(L1I, READ, ACCESS), 0x14, NO_CODE,
	  "L1 instruction cache reads" },
	{ "L1-icache-load-misses", NULL, CACHE(L1I, READ, MISS), 0x01, 0xdb,
	  "L1 instruction cache misses" },
	{ "LLC-loads", NULL, CACHE(LL, READ, ACCESS), 0x36, NO_CODE, "last-level cache reads" },
	{ "LLC-load-misses", NULL, CACHE(LL, READ, MISS), 0x37, NO_CODE,
	  "last-level cache read misses" },
	{ "dTLB-loads", NULL, CACHE(DTLB, READ, ACCESS), 0x25, 0xa0, "data TLB look-ups" },
	{ "dTLB-load-misses", NULL, CACHE(DTLB, READ, MISS), 0x05, 0xc1, "data TLB misses" },
	{ "iTLB-loads", NULL, CACHE(ITLB, READ, ACCESS), 0x26, NO_CODE,
	  "instruction TLB look-ups" },
	{ "iTLB-load-misses", NULL, CACHE(ITLB, READ, MISS), 0x02, 0xd4, "instruction TLB misses" },
	{ "branch-loads", NULL, CACHE(BPU, READ, ACCESS), 0x12, 0x8d, "branches predicted" },
	{ "branch-load-misses", NULL, CACHE(BPU, READ, MISS), 0x10, 0xcb, "branches mispredicted" },

	{ "task-clock", "cpu-clock", SOFTWARE(TASK_CLOCK), NO_CODE, NO_CODE,
	  "nanoseconds on a CPU" },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS), NO_CODE, NO_CODE, "page faults" },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), NO_CODE, NO_CODE,
	  "page faults served from memory" },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), NO_CODE, NO_CODE,
	  "page faults that waited for storage" },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), NO_CODE, NO_CODE,
	  "times switched out" },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), NO_CODE, NO_CODE,
	  "moves to another CPU" },
	{ 0 },
};

const struct portable_entry pmuuser__program_events[] = {
	{ "duration_time", NULL, TYPE_TOOL, TOOL_DURATION, NO_CODE, NO_CODE, NULL },
	{ "user_time", NULL, TYPE_TOOL, TOOL_USER, NO_CODE, NO_CODE, NULL },
	{ "system_time", NULL, TYPE_TOOL, TOOL_SYSTEM, NO_CODE, NO_CODE, NULL },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), NO_CODE, NO_CODE, NULL },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), NO_CODE, NO_CODE, NULL },
	{ 0 },
};

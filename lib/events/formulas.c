// SPDX-License-Identifier: MIT
/*
 * The metrics that have names, and their formulas on each core. The names and
 * formulas follow Arm's telemetry specifications and perf's tables in Linux.
 */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "events/formulas.h"

#define MPKI(name, what, event)                                          \
	{                                                                \
		name "_mpki", "mpki", "", what " in 1,000 instructions", \
			"1000 * " event ", instructions"                 \
	}
#define RATIO(name, what, formulas)                             \
	{                                                       \
		name "_ratio", "miss_ratio", "", what, formulas \
	}
#define MIX(name, what, events)                                                       \
	{                                                                             \
		name "_percentage", "mix", "%", what ", of the instructions started", \
			"100 * (" events "), inst_spec"                               \
	}

/* The shares of top-down come first, in the order of enum share. */
const struct named_metric pmuuser__named_metrics[] = {
	{ "frontend_bound", "topdown", "%", "slots lost for want of instructions", NULL },
	{ "backend_bound", "topdown", "%", "slots lost for want of room", NULL },
	{ "retiring", "topdown", "%", "slots whose work was kept", NULL },
	{ "bad_speculation", "topdown", "%", "slots spent on wrong paths, or recovering", NULL },

	{ "ipc", "", "", "instructions in a cycle", "instructions, cycles" },
	{ "cpi", "", "", "cycles for an instruction", "cycles, instructions" },

	{ "frontend_stalled_cycles", "stalls", "%", "cycles with nothing fetched to issue",
	  "100 * stalled-cycles-frontend, cycles" },
	{ "backend_stalled_cycles", "stalls", "%", "cycles with no room to issue",
	  "100 * stalled-cycles-backend, cycles" },
	{ "rename_stalled_cycles", "stalls", "%", "cycles in which renaming waited",
	  "100 * map_stall, cycles" },

	{ "branch_mpki", "mpki", "", "mispredictions in 1,000 instructions",
	  "1000 * br_mis_pred_retired, instructions | 1000 * branch-misses, instructions" },
	MPKI("l1d_cache", "L1 data cache misses", "L1-dcache-load-misses"),
	MPKI("l1i_cache", "L1 instruction cache misses", "L1-icache-load-misses"),
	MPKI("l2_cache", "L2 cache misses", "l2d_cache_refill"),
	MPKI("ll_cache_read", "last-level read misses", "LLC-load-misses"),
	MPKI("l1d_tlb", "L1 data TLB misses", "dTLB-load-misses"),
	MPKI("l1i_tlb", "L1 instruction TLB misses", "iTLB-load-misses"),
	MPKI("l2_tlb", "L2 TLB misses", "l2d_tlb_refill"),
	MPKI("dtlb", "page-table walks for data", "dtlb_walk"),
	MPKI("itlb", "page-table walks for instructions", "itlb_walk"),

	/* On PMUv3, branch-misses includes wrong paths and branches does not. */
	RATIO("branch_misprediction", "of branches, those mispredicted",
	      "br_mis_pred_retired, br_retired | branch-misses, branch-loads"),
	RATIO("l1d_cache_miss", "of L1 data cache accesses, the misses",
	      "L1-dcache-load-misses, L1-dcache-loads"),
	RATIO("l1i_cache_miss", "of L1 instruction cache reads, the misses",
	      "L1-icache-load-misses, L1-icache-loads"),
	RATIO("l2_cache_miss", "of L2 cache accesses, the misses", "l2d_cache_refill, l2d_cache"),
	RATIO("ll_cache_read_miss", "of last-level reads, the misses",
	      "LLC-load-misses, LLC-loads"),
	RATIO("l1d_tlb_miss", "of L1 data TLB look-ups, the misses",
	      "l1d_tlb_miss, l1d_tlb_access | dTLB-load-misses, dTLB-loads"),
	RATIO("l1i_tlb_miss", "of L1 instruction TLB look-ups, the misses",
	      "iTLB-load-misses, iTLB-loads"),
	RATIO("l2_tlb_miss", "of L2 TLB look-ups, the misses", "l2d_tlb_refill, l2d_tlb"),
	RATIO("dtlb_walk", "of L1 data TLB look-ups, those that walk", "dtlb_walk, dTLB-loads"),
	RATIO("itlb_walk", "of L1 instruction TLB look-ups, those that walk",
	      "itlb_walk, iTLB-loads"),

	MIX("load", "loads", "ld_spec"),
	MIX("store", "stores", "st_spec"),
	MIX("integer_dp", "integer arithmetic", "dp_spec"),
	MIX("simd", "Advanced SIMD", "ase_spec"),
	MIX("scalar_fp", "scalar floating point", "vfp_spec"),
	MIX("crypto", "cryptography", "crypto_spec"),
	MIX("branch", "branches", "br_immed_spec + br_indirect_spec"),
	{ 0 },
};

const char *pmuuser__metric_synonym(const char *name)
{
	static const char *const synonyms[][2] = {
		{ "TopdownL1", "topdown" },	 { "Topdown_L1", "topdown" },
		{ "top-down", "topdown" },	 { "Operation_Mix", "mix" },
		{ "instruction_mix", "mix" },	 { "Cycle_Accounting", "stalls" },
		{ "miss_ratios", "miss_ratio" }, { "insn_per_cycle", "ipc" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++)
		if (!pmuuser__compare_names(name, synonyms[i][0]))
			return synonyms[i][1];
	return name;
}

enum share { FRONTEND, BACKEND, RETIRING, BAD_SPECULATION };

enum shape {
	ARM, /* from the stalled slots, and the corrections of struct pipeline */
	AMPERE, /* erratum AC03_CPU_29 spoils the front end's stalls, so it gets what is left */
	KUNPENG,
	OLYMPUS,
	UNPUBLISHED, /* the formula needs an event whose number we lack */
};

/**
 * struct pipeline - how top-down is worked out on a core
 * @first: the core's first MIDR that this is for
 * @last: and its last, or 0 for every later revision
 * @shape: of the formulas
 * @slots: in a cycle, or 0 to take what the PMU says
 * @extra: how many slots too many the front end's stalls count in each cycle
 * @front: the cycles of recovery from wrong paths that they count too, or NULL
 * @back: the same for the back end's
 */
struct pipeline {
	uint32_t first;
	uint32_t last;
	enum shape shape;
	unsigned int slots;
	unsigned int extra;
	const char *front;
	const char *back;
};

#define MISS "br_mis_pred"
#define FLUSH "stall_frontend_flush"
#define FLUSH_BY_NUMBER "r8162" /* on cores whose names we lack */

/* The first that matches is a core's. */
static const struct pipeline pipelines[] = {
	{ 0x410fd400, 0, ARM, 8, 0, "4 * " MISS, NULL }, /* Neoverse V1 */
	{ 0x410fd490, 0x410fd492, ARM, 5, 1, MISS, "3 * " MISS }, /* N2, with its erratum */
	{ 0x410fd490, 0, ARM, 5, 0, MISS, "3 * " MISS },
	{ 0x6d0fd490, 0x6d0fd492, ARM, 5, 1, MISS, "3 * " MISS }, /* Cobalt 100 */
	{ 0x6d0fd490, 0, ARM, 5, 0, MISS, "3 * " MISS },
	{ 0x410fd4f0, 0, ARM, 8, 0, MISS, "3 * " MISS }, /* V2 */
	{ 0x410fd8e0, 0, ARM, 5, 0, FLUSH, NULL }, /* N3 */
	{ 0x410fd830, 0, ARM, 10, 0, FLUSH, NULL }, /* V3AE */
	{ 0x410fd840, 0, ARM, 10, 0, FLUSH, NULL }, /* V3 */
	{ 0x410fd870, 0, ARM, 5, 0, FLUSH_BY_NUMBER, NULL }, /* Cortex-A725 */
	{ 0x410fd850, 0, ARM, 10, 0, FLUSH_BY_NUMBER, NULL }, /* X925 */
	{ 0x410fd8a0, 0, ARM, 3, 0, FLUSH_BY_NUMBER, NULL }, /* C1-Nano */
	{ .first = 0x410fd8b0, .shape = UNPUBLISHED, .slots = 5 }, /* C1-Pro */
	{ .first = 0x410fd8c0, .shape = UNPUBLISHED, .slots = 10 }, /* C1-Ultra */
	{ .first = 0x410fd900, .shape = UNPUBLISHED, .slots = 10 }, /* C1-Premium */
	{ .first = 0xc00fac30, .shape = AMPERE }, /* AmpereOne */
	{ .first = 0xc00fac40, .shape = AMPERE }, /* AmpereOneX */
	{ .first = 0x480fd010, .shape = KUNPENG, .slots = 4 },
	{ .first = 0x4e0f0100, .shape = OLYMPUS },
	{ .shape = ARM }, /* any other */
};

static const struct pipeline *pipeline_of(uint32_t midr)
{
	const struct pipeline *pipeline = pipelines;

	while (pipeline->first && (MIDR_CORE(pipeline->first) != MIDR_CORE(midr) ||
				   (pipeline->last && midr > pipeline->last)))
		pipeline++;
	return pipeline;
}

/* NULL unless one formula is known to be right for all of its CPUs. */
static const struct pipeline *pipeline_for(const struct pmuuser__core_type *core)
{
	if (!core->nr_midrs || core->shares_pmu || has_unlike_cores(core))
		return NULL;
	for (unsigned int i = 1; i < core->nr_midrs; i++)
		if (pipeline_of(core->midrs[i]) != pipeline_of(core->midrs[0]))
			return NULL;
	return pipeline_of(core->midrs[0]);
}

unsigned int pmuuser__slots(const struct pmuuser__core_type *core)
{
	const struct pipeline *pipeline = pipeline_for(core);

	return pipeline ? pipeline->slots ?: core->slots : 0;
}

/* In slots. STALL_SLOT is written as its two parts, which saves a counter. */
static void arm_share(const struct pipeline *pipeline, enum share share, char *text, size_t size)
{
	const char *front = pipeline->front ?: "0", *back = pipeline->back ?: "0";

	if (share == FRONTEND)
		(void)snprintf(text, size, "stall_slot_frontend - %u * cycles - #slots * %s",
			       pipeline->extra, front);
	else if (share == BACKEND)
		(void)snprintf(text, size, "stall_slot_backend - #slots * %s", back);
	else
		(void)snprintf(
			text, size,
			"((#slots + %u) * cycles - stall_slot_frontend - stall_slot_backend) * ",
			pipeline->extra);
	if (share == RETIRING)
		pmuuser__append(text, size, "op_retired / op_spec");
	else if (share == BAD_SPECULATION)
		pmuuser__append(text, size, "(1 - op_retired / op_spec) + #slots * (%s + %s)",
				front, back);
}

static bool topdown(const struct pmuuser__core_type *core, enum share share, char *formula)
{
	static const char *const shares[][4] = {
		[AMPERE] = { "#slots * cycles - op_spec - stall_slot_backend", "stall_slot_backend",
			     "op_retired", "op_spec - op_retired" },
		[KUNPENG] = { "fetch_bubble", "#slots * cycles - fetch_bubble - inst_spec",
			      "instructions", "inst_spec - instructions" },
		[OLYMPUS] = { "stall_slot_frontend_without_mispred", "stall_slot_backend",
			      "(cpu_slot - stall_slot) * op_retired / op_spec",
			      "cpu_slot - stall_slot_frontend_without_mispred - stall_slot_backend - (cpu_slot - stall_slot) * op_retired / op_spec" },
	};
	const struct pipeline *pipeline = pipeline_for(core);
	char slots[FORMULA_SIZE / 2];

	if (!pipeline || pipeline->shape == UNPUBLISHED)
		return false;
	if (pipeline->shape == ARM)
		arm_share(pipeline, share, slots, sizeof(slots));
	(void)snprintf(formula, FORMULA_SIZE, "100 * (%s), %s",
		       pipeline->shape == ARM ? slots : shares[pipeline->shape][share],
		       pipeline->shape == OLYMPUS ? "cpu_slot" : "#slots * cycles");
	return true;
}

bool pmuuser__formula(const struct named_metric *metric, const struct pmuuser__core_type *core,
		      unsigned int tried, char formula[FORMULA_SIZE])
{
	const char *text = metric->formulas;

	if (!text)
		return !tried && topdown(core, metric - pmuuser__named_metrics, formula);
	for (; tried; tried--) {
		text = strchr(text, '|');
		if (!text++)
			return false;
	}
	(void)snprintf(formula, FORMULA_SIZE, "%.*s", (int)strcspn(text, "|"), text);
	return true;
}

// SPDX-License-Identifier: MIT
/*
 * The metrics that have names, and the groups that they are in. The names, groups and formulas
 * follow Arm Limited's telemetry specifications (telemetry-solution, data/pmu/cpu/, 2026).
 *
 * A formula with no cores named is for any core that has its events. The others are only for
 * those that Arm gives them to, since an event of the same name may count otherwise elsewhere.
 */
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "events/catalog.h"

#define BIG_C1 SPEC_PRO SPEC_ULTRA
#define C1 SPEC_NANO BIG_C1
#define LEVEL_2 SPEC_N3 SPEC_V3 C1 /* those with level 2 of top-down */
#define ON(specs) "[" specs "]"
#define OR "|"

#define AWAKE "cycles - " WFX
#define PERCENT(part, whole) "100 * (" part "), " whole
#define MPKI(misses) "1000 * (" misses "), instructions"
#define MIX(events) PERCENT(events, "inst_spec")
#define PER_CYCLE(events) \
	ON(SPEC_V2 SPEC_N3 SPEC_V3) events ", cycles" OR ON(BIG_C1) events ", " AWAKE

#define L1D_DEMAND_REFILLS "l1d_cache_refill_rd + l1d_cache_refill_wr"
#define L2D_DEMAND_REFILLS "l2d_cache_refill_rd + l2d_cache_refill_wr"
#define L2_REFILLS "l2d_cache_refill + l2i_cache_refill"
/* Prefetched lines that were then wanted, whether or not they had arrived. */
#define L1_USEFUL "l1d_cache_hit_rw_fhwprf + l1d_lfb_hit_rw_fhwprf"
#define L2_USEFUL "l2d_cache_hit_rw_fhwprf + l2d_lfb_hit_rw_fhwprf"
#define L2_ALL_USEFUL "imp_l2_cache_prefetch_useful + imp_l2_cache_prefetch_late"

#define RENAME "imp_stall_backend_rename_"
#define RENAME_RATIO(file)                                                  \
	ON(SPEC_PRO) RENAME file ", stall_backend_rename" OR ON(SPEC_ULTRA) \
	RENAME file ", " RENAME "vrf + " RENAME "frf + " RENAME "grf + " RENAME "pdrf"

#define CYCLES "Cycle_Accounting"
#define BRANCHES "Branch_Effectiveness"
#define ITLB "ITLB_Effectiveness"
#define DTLB "DTLB_Effectiveness"
#define L1I "L1I_Cache_Effectiveness"
#define L1D "L1D_Cache_Effectiveness"
#define L2 "L2_Cache_Effectiveness"
#define L2I "L2I_Cache_Effectiveness"
#define L2D "L2D_Cache_Effectiveness"
#define L3 "L3_Cache_Effectiveness"
#define LL "LL_Cache_Effectiveness"
#define LATENCY "Average_Latency"
#define BUS "Bus_Effectiveness"

#define METRIC(name, group, other_groups, unit, description, formulas) \
	name "\0" group "\0" other_groups "\0" unit "\0" description "\0" formulas "\0"
#define SHARE(name, group, description, formulas) \
	METRIC(name, group, "", "%", description, formulas)
#define RATIO(name, group, description, formulas) METRIC(name, group, "", "", description, formulas)
#define SLOTS(name, description) METRIC(name, "topdown", "Topdown_L1", "%", description, "")
#define STALLS(name, description, formulas) \
	METRIC(name "_stalled_cycles", "stalls", CYCLES, "%", description, formulas)
#define FRONTEND(name, description, formulas) \
	SHARE("frontend_" name "_bound", "Topdown_Frontend", description, formulas)
#define BACKEND(name, description, formulas) \
	SHARE("backend_" name "_bound", "Topdown_Backend", description, formulas)
#define MISSES(name, groups, what, formulas) \
	METRIC(name "_mpki", "mpki", groups, "", what " in 1,000 instructions", formulas)
#define MISS_RATIO(name, groups, description, formulas) \
	METRIC(name "_ratio", "miss_ratio", groups, "", description, formulas)
#define OPERATIONS(name, group, what, formulas) \
	SHARE(name "_percentage", group, what ", of the instructions started", formulas)
#define MIX_OF(name, what, formulas)                            \
	METRIC(name "_percentage", "mix", "Operation_Mix", "%", \
	       what ", of the instructions started", formulas)
#define INTERLOCK(way, group, name, event, description)                                 \
	SHARE("backend_stall_interlock_" way "_cme_" name "_bound", group, description, \
	      ON(SPEC_NANO) PERCENT("stall_backend_ilock_" way "_cme_" event,           \
				    "stall_backend_ilock_" way "_cme"))
#define WALKS(side, group, size, specs, description)              \
	RATIO(side "tlb_walk_" size "_ratio", group, description, \
	      ON(specs) side "tlb_walk_" size ", l1" side "_tlb")

/* One string, so that loading the library neither reads nor relocates it. */
/* clang-format off */
static const char catalog[] =
	RATIO("ipc", "General", "instructions in a cycle",
	      ON(BIG_C1) "instructions, " AWAKE OR "instructions, cycles")
	RATIO("cpi", "", "cycles for an instruction",
	      ON(BIG_C1) AWAKE ", instructions" OR "cycles, instructions")
	/* The time includes the kernel's work, so the cycles must too. */
	RATIO("ghz", "", "cycles in a nanosecond of running: the effective frequency",
	      "cycles:uk, task-clock")

	SLOTS("frontend_bound", "slots lost for want of instructions")
	SLOTS("backend_bound", "slots lost for want of room")
	SLOTS("retiring", "slots whose work was kept")
	SLOTS("bad_speculation", "slots spent on wrong paths, or recovering")

	FRONTEND("core", "of front-end stalls, those that wait for no memory",
		 ON(SPEC_N3 SPEC_V3 SPEC_NANO SPEC_PRO)
		 PERCENT("stall_frontend_cpubound", "stall_frontend") OR
		 ON(SPEC_ULTRA) PERCENT("stall_frontend_cpubound - " WFX, "stall_frontend - " WFX))
	FRONTEND("core_flush", "of those in the core, recovering from a flush",
		 ON(SPEC_N3 SPEC_V3 SPEC_NANO SPEC_PRO)
		 PERCENT("stall_frontend_flush", "stall_frontend_cpubound") OR
		 ON(SPEC_ULTRA)
		 PERCENT("stall_frontend_flush - " WFX, "stall_frontend_cpubound - " WFX))
	FRONTEND("core_flush_resteer", "of flush stalls, those after a wrong path",
		 ON(BIG_C1) PERCENT("imp_stall_frontend_flush_resteer", "stall_frontend_flush"))
	FRONTEND("core_flush_machine_clear", "of flush stalls, those with another cause",
		 ON(SPEC_PRO) PERCENT("imp_stall_frontend_flush_clear", "stall_frontend_flush") OR
		 ON(SPEC_ULTRA)
		 PERCENT("imp_stall_frontend_flush_clear - " WFX, "stall_frontend_flush - " WFX))
	FRONTEND("core_flow", "of those in the core, waiting for the branch predictor",
		 ON(LEVEL_2) PERCENT("stall_frontend_flow", "stall_frontend_cpubound"))
	FRONTEND("core_spec_throttle", "of those in the core, holding back at doubtful branches",
		 ON(BIG_C1) PERCENT("imp_stall_frontend_spec_throt", "stall_frontend_cpubound"))
	FRONTEND("mem", "of front-end stalls, those that wait for memory",
		 ON(SPEC_N3 SPEC_V3 SPEC_NANO SPEC_PRO)
		 PERCENT("stall_frontend_membound", "stall_frontend") OR
		 ON(SPEC_ULTRA) PERCENT("stall_frontend_membound", "stall_frontend - " WFX))
	FRONTEND("mem_cache", "of those for memory, waiting for a cache",
		 ON(LEVEL_2)
		 PERCENT("stall_frontend_l1i + stall_frontend_mem", "stall_frontend_membound"))
	FRONTEND("cache_l1i", "of those for a cache, after a miss in L1",
		 ON(LEVEL_2)
		 PERCENT("stall_frontend_l1i", "stall_frontend_l1i + stall_frontend_mem"))
	FRONTEND("cache_l2i", "of those for a cache, after a miss in L2",
		 ON(LEVEL_2)
		 PERCENT("stall_frontend_mem", "stall_frontend_l1i + stall_frontend_mem"))
	FRONTEND("mem_tlb", "of those for memory, waiting for the TLB",
		 ON(LEVEL_2) PERCENT("stall_frontend_tlb", "stall_frontend_membound"))

	BACKEND("core", "of back-end stalls, those that wait for no memory",
		ON(SPEC_N3 SPEC_V3 SPEC_NANO SPEC_ULTRA)
		PERCENT("stall_backend_cpubound", "stall_backend") OR
		ON(SPEC_PRO) PERCENT("stall_backend_cpubound - " WFX, "stall_backend - " WFX))
	BACKEND("core_rename", "of those in the core, with no register to rename to",
		ON(SPEC_N3 SPEC_V3 SPEC_ULTRA)
		PERCENT("stall_backend_rename", "stall_backend_cpubound") OR
		ON(SPEC_PRO) PERCENT("stall_backend_rename", "stall_backend_cpubound - " WFX))
	BACKEND("core_cme", "of those in the core, waiting for the SME2 unit",
		ON(C1) PERCENT("stall_backend_busy_cme", "stall_backend_cpubound"))
	BACKEND("core_spec_throttle", "of those in the core, holding back at doubtful branches",
		ON(SPEC_ULTRA) PERCENT("imp_stall_backend_spec_throt", "stall_backend_cpubound"))
	BACKEND("core_other", "of those in the core, short of something else",
		ON(SPEC_PRO) PERCENT("imp_stall_backend_pcrf + imp_stall_backend_rstack",
				     "stall_backend_cpubound - " WFX) OR
		ON(SPEC_ULTRA)
		PERCENT("imp_stall_backend_cpubound_other", "stall_backend_cpubound"))
	BACKEND("mem", "of back-end stalls, those that wait for memory",
		ON(SPEC_N3 SPEC_V3 SPEC_NANO SPEC_ULTRA)
		PERCENT("stall_backend_membound", "stall_backend") OR
		ON(SPEC_PRO) PERCENT("stall_backend_membound", "stall_backend - " WFX))
	BACKEND("mem_cache", "of those for memory, waiting for a cache",
		ON(LEVEL_2)
		PERCENT("stall_backend_l1d + stall_backend_mem", "stall_backend_membound"))
	BACKEND("cache_l1d", "of those for a cache, after a miss in L1",
		ON(LEVEL_2) PERCENT("stall_backend_l1d", "stall_backend_l1d + stall_backend_mem"))
	BACKEND("cache_l2d", "of those for a cache, after a miss in L2",
		ON(LEVEL_2) PERCENT("stall_backend_mem", "stall_backend_l1d + stall_backend_mem"))
	BACKEND("mem_tlb", "of those for memory, waiting for the TLB",
		ON(LEVEL_2) PERCENT("stall_backend_tlb", "stall_backend_membound"))
	BACKEND("mem_store", "of those for memory, waiting for a store",
		ON(LEVEL_2) PERCENT("stall_backend_st", "stall_backend_membound"))
	BACKEND("mem_cme", "of those for memory, keeping order with the SME2 unit",
		ON(C1) PERCENT("stall_backend_mem_cme", "stall_backend_membound"))
	BACKEND("mem_cme_hazard_cpu", "of those, where the unit waits for the core",
		ON(C1) PERCENT("stall_backend_mem_cme_hz_on_cpu", "stall_backend_mem_cme"))
	BACKEND("mem_cpu_hazard_cme", "of those, where the core waits for the unit",
		ON(C1) PERCENT("stall_backend_mem_cpu_hz_on_cme", "stall_backend_mem_cme"))
	BACKEND("mem_cme_lsrt_full", "of those, where the table of the unit's accesses is full",
		ON(C1) PERCENT("stall_backend_mem_cme_lsrt_full", "stall_backend_mem_cme"))
	BACKEND("mem_cme_barrier", "of those, where a barrier waits for the unit",
		ON(C1) PERCENT("stall_backend_mem_cme_barrier", "stall_backend_mem_cme"))
	BACKEND("busy", "of back-end stalls, those with a full issue queue",
		ON(LEVEL_2) PERCENT("stall_backend_busy", "stall_backend"))
	BACKEND("busy_ls", "of back-end stalls, those with a full queue of loads and stores",
		ON(SPEC_NANO) PERCENT("imp_stall_backend_busy_ls", "stall_backend"))
	BACKEND("busy_vpu_arb", "of back-end stalls, those that wait a turn at the vector unit",
		ON(SPEC_NANO) PERCENT("imp_stall_backend_busy_vpu_arb", "stall_backend"))
	BACKEND("stall_interlock", "of back-end stalls, those that wait for a result",
		ON(SPEC_NANO) PERCENT("stall_backend_ilock", "stall_backend"))
	BACKEND("stall_interlock_ls", "of back-end stalls, those that wait for a load's result",
		ON(SPEC_NANO) PERCENT("imp_stall_backend_ilock_ls", "stall_backend"))
	BACKEND("stall_interlock_ptr_chase", "of back-end stalls, those that wait for an address",
		ON(SPEC_NANO) PERCENT("imp_stall_backend_ilock_ls_into_agu", "stall_backend"))
	BACKEND("stall_interlock_vpu", "of back-end stalls, those that wait for a vector result",
		ON(SPEC_NANO) PERCENT("imp_stall_backend_ilock_vpu", "stall_backend"))
	BACKEND("stall_interlock_to_cme", "of waits for a result, those of the SME2 unit",
		ON(SPEC_NANO) PERCENT("stall_backend_ilock_to_cme", "stall_backend_ilock"))
	BACKEND("stall_interlock_from_cme", "of waits for a result, those for the SME2 unit",
		ON(SPEC_NANO) PERCENT("stall_backend_ilock_from_cme", "stall_backend_ilock"))

	SHARE("backend_cme_cpu_bound", "Topdown_CME",
	      "of stalls for the SME2 unit, those where it needs the core",
	      ON(C1) PERCENT("stall_backend_busy_cme_cpubound", "stall_backend_busy_cme"))
	SHARE("backend_cme_backpressure_bound", "Topdown_CME",
	      "of stalls for the SME2 unit, those where it is busy",
	      ON(C1) PERCENT("stall_backend_busy_cmebound", "stall_backend_busy_cme"))
	SHARE("backend_cme_busy_arb_bound", "Topdown_CME",
	      "of stalls for the SME2 unit, those that wait a turn at it",
	      ON(C1) PERCENT("stall_backend_busy_cme_arb", "stall_backend_busy_cme"))

	INTERLOCK("to", "CME_Ilock_To_CME", "flags", "flags",
		  "of the SME2 unit's waits, those for flags")
	INTERLOCK("to", "CME_Ilock_To_CME", "gpr", "gpr",
		  "of the SME2 unit's waits, those for a general register")
	INTERLOCK("to", "CME_Ilock_To_CME", "predicate", "pred",
		  "of the SME2 unit's waits, those for a predicate")
	INTERLOCK("from", "CME_Ilock_From_CME", "flags", "flags",
		  "of waits for the SME2 unit, those for flags")
	INTERLOCK("from", "CME_Ilock_From_CME", "gpr", "gpr",
		  "of waits for the SME2 unit, those for a general register")
	INTERLOCK("from", "CME_Ilock_From_CME", "predicate", "pred",
		  "of waits for the SME2 unit, those for a predicate")

	STALLS("frontend", "cycles with nothing fetched to issue",
	       ON(SPEC_PRO) PERCENT("stall_frontend", AWAKE) OR
	       ON(SPEC_ULTRA) PERCENT("stall_frontend - " WFX, AWAKE) OR
	       PERCENT("stalled-cycles-frontend", "cycles"))
	STALLS("backend", "cycles with no room to issue",
	       ON(SPEC_PRO) PERCENT("stall_backend - " WFX, AWAKE) OR
	       ON(SPEC_ULTRA) PERCENT("stall_backend", AWAKE) OR
	       PERCENT("stalled-cycles-backend", "cycles"))
	STALLS("rename", "cycles in which renaming waited",
	       PERCENT("map_stall", "cycles"))

	SHARE("sm_active_cycles_ratio", CYCLES, "cycles in SME's streaming mode",
	      ON(C1) PERCENT("sm_active_cycles", "cycles"))
	SHARE("za_active_cycles_ratio", CYCLES, "cycles with SME's ZA array on",
	      ON(C1) PERCENT("za_active", "cycles"))
	SHARE("cme_alloc_cycles_ratio", CYCLES, "cycles in which the core held an SME2 unit",
	      ON(C1) PERCENT("cycles_cme_alloc", "cycles"))
	SHARE("cme_arb_pending_ratio", CYCLES, "cycles in which it waited for one",
	      ON(C1) PERCENT("cycles_arb_pending_cme", "cycles"))

	MISSES("branch", BRANCHES, "mispredictions",
	       MPKI("br_mis_pred_retired") OR MPKI("branch-misses"))
	MISSES("l1d_cache", L1D, "L1 data cache misses",
	       ON(SPEC_NANO) MPKI(L1D_DEMAND_REFILLS) OR MPKI("L1-dcache-load-misses"))
	MISSES("l1i_cache", L1I, "L1 instruction cache misses", MPKI("L1-icache-load-misses"))
	MISSES("l2_cache", L2, "L2 cache misses", MPKI("l2d_cache_refill"))
	MISSES("ll_cache_read", LL, "last-level read misses", MPKI("LLC-load-misses"))
	MISSES("l1d_tlb", DTLB, "L1 data TLB misses", MPKI("dTLB-load-misses"))
	MISSES("l1i_tlb", ITLB, "L1 instruction TLB misses", MPKI("iTLB-load-misses"))
	MISSES("l2_tlb", ITLB " " DTLB, "L2 TLB misses", MPKI("l2d_tlb_refill"))
	MISSES("dtlb", DTLB, "page-table walks for data", MPKI("dtlb_walk"))
	MISSES("itlb", ITLB, "page-table walks for instructions", MPKI("itlb_walk"))
	MISSES("l1d_cache_demand", L1D, "L1 data misses, less prefetches,",
	       ON(BIG_C1) MPKI(L1D_DEMAND_REFILLS))
	MISSES("l2i_cache", L2I, "L2 instruction misses", ON(C1) MPKI("l2i_cache_refill"))
	MISSES("l2d_cache", L2D, "L2 data misses",
	       ON(SPEC_NANO) MPKI(L2D_DEMAND_REFILLS) OR ON(BIG_C1) MPKI("l2d_cache_refill"))
	MISSES("l2d_cache_demand", L2D, "L2 data misses, less prefetches,",
	       ON(BIG_C1) MPKI(L2D_DEMAND_REFILLS))
	MISSES("l3_cache", L3, "L3 cache misses",
	       ON(SPEC_NANO) MPKI("l3d_cache_refill_rd") OR ON(BIG_C1) MPKI("l3d_cache_refill"))

	/* On PMUv3, branch-misses includes wrong paths and branches does not. */
	MISS_RATIO("branch_misprediction", BRANCHES, "of branches, those mispredicted",
		   "br_mis_pred_retired, br_retired" OR "branch-misses, branch-loads")
	MISS_RATIO("l1d_cache_miss", L1D, "of L1 data cache accesses, the misses",
		   ON(SPEC_NANO) L1D_DEMAND_REFILLS ", l1d_cache_rw" OR
		   "L1-dcache-load-misses, L1-dcache-loads")
	MISS_RATIO("l1i_cache_miss", L1I, "of L1 instruction cache reads, the misses",
		   "L1-icache-load-misses, L1-icache-loads")
	MISS_RATIO("l2_cache_miss", L2, "of L2 cache accesses, the misses",
		   "l2d_cache_refill, l2d_cache")
	MISS_RATIO("ll_cache_read_miss", LL, "of last-level reads, the misses",
		   "LLC-load-misses, LLC-loads")
	MISS_RATIO("l1d_tlb_miss", DTLB, "of L1 data TLB look-ups, the misses",
		   "l1d_tlb_miss, l1d_tlb_access" OR "dTLB-load-misses, dTLB-loads")
	MISS_RATIO("l1i_tlb_miss", ITLB, "of L1 instruction TLB look-ups, the misses",
		   "iTLB-load-misses, iTLB-loads")
	MISS_RATIO("l2_tlb_miss", ITLB " " DTLB, "of L2 TLB look-ups, the misses",
		   "l2d_tlb_refill, l2d_tlb")
	MISS_RATIO("dtlb_walk", DTLB, "of L1 data TLB look-ups, those that walk",
		   "dtlb_walk, dTLB-loads")
	MISS_RATIO("itlb_walk", ITLB, "of L1 instruction TLB look-ups, those that walk",
		   "itlb_walk, iTLB-loads")
	MISS_RATIO("l2i_cache_miss", L2I, "of L2 instruction reads, the misses",
		   ON(C1) "l2i_cache_refill, l2i_cache")
	MISS_RATIO("l2d_cache_miss", L2D, "of L2 data accesses, the misses",
		   ON(SPEC_NANO) L2D_DEMAND_REFILLS ", l2d_cache_rw" OR
		   ON(BIG_C1) "l2d_cache_refill, l2d_cache")
	MISS_RATIO("l3_cache_miss", L3, "of L3 cache accesses, the misses",
		   ON(SPEC_NANO) "l3d_cache_refill_rd, l3d_cache_rd" OR
		   ON(BIG_C1) "l3d_cache_refill, l3d_cache")

	MIX_OF("load", "loads", MIX("ld_spec"))
	MIX_OF("store", "stores", MIX("st_spec"))
	MIX_OF("integer_dp", "integer arithmetic",
	       ON(SPEC_N3 SPEC_PRO) MIX("dp_spec - dsb_spec") OR MIX("dp_spec"))
	MIX_OF("simd", "Advanced SIMD", MIX("ase_spec"))
	MIX_OF("scalar_fp", "scalar floating point", MIX("vfp_spec"))
	MIX_OF("crypto", "cryptography", MIX("crypto_spec"))
	MIX_OF("branch", "branches",
	       ON(SPEC_N3 SPEC_ULTRA) MIX("pc_write_spec") OR
	       ON(SPEC_PRO) MIX("pc_write_spec - isb_spec") OR
	       MIX("br_immed_spec + br_indirect_spec"))
	MIX_OF("barrier", "barriers",
	       ON(SPEC_V2 SPEC_N3 SPEC_V3 BIG_C1) MIX("isb_spec + dsb_spec + dmb_spec"))
	MIX_OF("sve_all", "SVE, with its loads and stores",
	       ON(SPEC_N2 SPEC_V2 SPEC_N3 SPEC_V3) MIX("sve_inst_spec"))
	MIX_OF("sve", "SVE", ON(C1) MIX("sve_spec"))
	MIX_OF("sme", "SME", ON(C1) MIX("sme_inst_spec"))
	MIX_OF("load_store", "loads and stores", ON(C1) MIX("ldst_spec"))
	METRIC("load_ls_percentage", "mix", "Operation_Mix", "%", "of loads and stores, the loads",
	       ON(C1) PERCENT("ld_spec", "ldst_spec"))
	METRIC("store_ls_percentage", "mix", "Operation_Mix", "%", "of loads and stores, the stores",
	       ON(C1) PERCENT("st_spec", "ldst_spec"))

	OPERATIONS("sve_predicate", "SVE_Effectiveness", "SVE with a predicate",
		   ON(SPEC_V2 LEVEL_2) MIX("sve_pred_spec"))
	SHARE("sve_predicate_full_percentage", "SVE_Effectiveness",
	      "of those, the ones with every lane active",
	      ON(SPEC_V2 LEVEL_2) PERCENT("sve_pred_full_spec", "sve_pred_spec"))
	SHARE("sve_predicate_partial_percentage", "SVE_Effectiveness",
	      "of those, the ones with some lanes active",
	      ON(SPEC_V2 LEVEL_2) PERCENT("sve_pred_partial_spec", "sve_pred_spec"))
	SHARE("sve_predicate_empty_percentage", "SVE_Effectiveness",
	      "of those, the ones with no lane active",
	      ON(SPEC_V2 LEVEL_2) PERCENT("sve_pred_empty_spec", "sve_pred_spec"))

	OPERATIONS("fp16", "FP_Precision_Mix", "half precision",
		   ON(SPEC_V2 LEVEL_2) MIX("fp_hp_spec"))
	OPERATIONS("fp32", "FP_Precision_Mix", "single precision",
		   ON(SPEC_V2 LEVEL_2) MIX("fp_sp_spec"))
	OPERATIONS("fp64", "FP_Precision_Mix", "double precision",
		   ON(SPEC_V2 LEVEL_2) MIX("fp_dp_spec"))

	RATIO("fp_ops_per_cycle", "FP_Arithmetic_Intensity", "floating-point operations in a cycle",
	      PER_CYCLE("fp_scale_ops_spec + fp_fixed_ops_spec"))
	RATIO("sve_fp_ops_per_cycle", "FP_Arithmetic_Intensity", "those of SVE",
	      PER_CYCLE("fp_scale_ops_spec"))
	RATIO("nonsve_fp_ops_per_cycle", "FP_Arithmetic_Intensity", "the others",
	      PER_CYCLE("fp_fixed_ops_spec"))

	RATIO("branch_direct_ratio", BRANCHES, "of branches, the direct ones",
	      ON(LEVEL_2) "br_immed_retired, br_retired")
	RATIO("branch_indirect_ratio", BRANCHES, "of branches, the indirect ones and returns",
	      ON(LEVEL_2) "br_ind_retired, br_retired")
	RATIO("branch_return_ratio", BRANCHES, "of branches, the returns",
	      ON(LEVEL_2) "br_return_retired, br_retired")

	RATIO("ll_cache_read_hit_ratio", LL, "of last-level reads, the hits",
	      "LLC-loads - LLC-load-misses, LLC-loads")

	WALKS("i", ITLB, "page", C1, "of L1 instruction TLB look-ups, walks to a page")
	WALKS("i", ITLB, "block", C1, "of L1 instruction TLB look-ups, walks to a block")
	WALKS("i", ITLB, "small", BIG_C1, "of L1 instruction TLB look-ups, walks to a small page")
	WALKS("i", ITLB, "large", BIG_C1, "of L1 instruction TLB look-ups, walks to a large page")
	RATIO("itlb_walk_average_depth", ITLB, "tables read in a walk for instructions",
	      ON(C1) "itlb_step, itlb_walk")
	WALKS("d", DTLB, "page", C1, "of L1 data TLB look-ups, walks to a page")
	WALKS("d", DTLB, "block", C1, "of L1 data TLB look-ups, walks to a block")
	WALKS("d", DTLB, "small", BIG_C1, "of L1 data TLB look-ups, walks to a small page")
	WALKS("d", DTLB, "large", BIG_C1, "of L1 data TLB look-ups, walks to a large page")
	RATIO("dtlb_walk_average_depth", DTLB, "tables read in a walk for data",
	      ON(C1) "dtlb_step, dtlb_walk")

	METRIC("itlb_walk_average_latency", LATENCY, ITLB, "", "cycles for a walk for instructions",
	       ON(C1) "itlb_walk_percyc, itlb_walk")
	METRIC("dtlb_walk_average_latency", LATENCY, DTLB, "", "cycles for a walk for data",
	       ON(C1) "dtlb_walk_percyc, dtlb_walk")
	RATIO("instruction_fetch_average_latency", LATENCY, "cycles for a fetch of instructions",
	      ON(C1) "inst_fetch_percyc, inst_fetch")
	RATIO("load_average_latency", LATENCY, "cycles spent on loads, for each access",
	      ON(C1) "mem_access_rd_percyc, mem_access")
	METRIC("bus_read_requests_average_latency", LATENCY, BUS, "", "cycles for a read on the bus",
	       ON(C1) "bus_req_rd_percyc, bus_req_rd")
	RATIO("bus_access_average_count", BUS, "transfers for each request on the bus",
	      ON(BIG_C1) "bus_access_rd + bus_access_wr, bus_req")

#define SYSTEM "System_Memory_Effectiveness"
	RATIO("system_l3_cache_hit_ratio", SYSTEM, "of L2 misses, those that L3 served",
	      ON(SPEC_NANO) "l3d_cache_hit_rd, l2d_cache_refill_rd + l2i_cache_refill" OR
	      ON(BIG_C1) "l3d_cache_hit, " L2_REFILLS)
	RATIO("system_peer_cluster_cache_hit_ratio", SYSTEM,
	      "of L2 misses, those that another core served",
	      ON(C1) "dsnp_hit + isnp_hit_rd, " L2_REFILLS)
	RATIO("system_llc_cache_hit_ratio", SYSTEM,
	      "of L2 misses, those that the system's cache served",
	      ON(BIG_C1) "ll_cache_hit, " L2_REFILLS)
	RATIO("system_dram_mem_hit_ratio", SYSTEM, "of L2 misses, those that DRAM served",
	      ON(BIG_C1) "imp_dram_access, " L2_REFILLS)

#define PREFETCH "Prefetcher_Effectiveness"
	RATIO("l1_prefetcher_coverage", PREFETCH, "of would-be L1 misses, those prefetched",
	      ON(SPEC_PRO) L1_USEFUL ", " L1_USEFUL " + " L1D_DEMAND_REFILLS OR
	      ON(SPEC_ULTRA) L1_USEFUL ", l1d_cache_hit_rw_fhwprf + " L1D_DEMAND_REFILLS)
	RATIO("l1_prefetcher_accuracy", PREFETCH, "of L1's prefetches, those used",
	      ON(SPEC_PRO) L1_USEFUL ", l1d_cache_refill_hwprf" OR
	      ON(SPEC_ULTRA) L1_USEFUL ", l1d_cache_refill_hwprf + l1d_lfb_hit_rw_fhwprf")
	RATIO("l1_prefetcher_timeliness", PREFETCH, "of those used, the ones in time",
	      ON(BIG_C1) "l1d_cache_hit_rw_fhwprf, " L1_USEFUL)
	RATIO("l2_prefetcher_coverage_l1hwprf_exclusive", PREFETCH,
	      "of the program's would-be L2 misses, those prefetched",
	      ON(SPEC_NANO) L2_USEFUL ", " L2_USEFUL " + " L2D_DEMAND_REFILLS OR
	      ON(SPEC_PRO) L2_USEFUL ", " L2_USEFUL " + l2d_cache_refill - l2d_cache_refill_hwprf"
	      " - imp_l2d_cache_refill_l1hwprf" OR
	      ON(SPEC_ULTRA) L2_USEFUL ", " L2D_DEMAND_REFILLS)
	RATIO("l2_prefetcher_accuracy_l1hwprf_exclusive", PREFETCH,
	      "of L2's prefetches, those that the program used",
	      ON(SPEC_NANO SPEC_PRO) L2_USEFUL ", l2d_cache_refill_hwprf" OR
	      ON(SPEC_ULTRA) L2_USEFUL ", 2 * l2d_cache_refill_hwprf + l2d_lfb_hit_rw_fhwprf"
	      " - (" L2_ALL_USEFUL ")")
	RATIO("l2_prefetcher_timeliness_l1hwprf_exclusive", PREFETCH,
	      "of those used, the ones in time", ON(C1) "l2d_cache_hit_rw_fhwprf, " L2_USEFUL)
	RATIO("l2_prefetcher_coverage_l1hwprf_inclusive", PREFETCH,
	      "of would-be L2 misses, with L1's prefetches, those prefetched",
	      ON(BIG_C1) L2_ALL_USEFUL ", " L2_ALL_USEFUL
	      " + l2d_cache_refill - l2d_cache_refill_hwprf")
	RATIO("l2_prefetcher_accuracy_l1hwprf_inclusive", PREFETCH,
	      "of L2's prefetches, those that the program or L1 used",
	      ON(BIG_C1) L2_ALL_USEFUL ", l2d_cache_refill_hwprf")
	RATIO("l2_prefetcher_timeliness_l1hwprf_inclusive", PREFETCH,
	      "of those used, the ones in time",
	      ON(BIG_C1) "imp_l2_cache_prefetch_useful, " L2_ALL_USEFUL)

#define ATOMICS "Atomics_Effectiveness"
	RATIO("lse_atomics_ratio", ATOMICS, "of loads and stores, LSE's atomics",
	      ON(C1) "lse_ldst_spec, ldst_spec")
	RATIO("lse_load_ratio", ATOMICS, "of those, the loads", ON(C1) "lse_ld_spec, lse_ldst_spec")
	RATIO("lse_store_ratio", ATOMICS, "of those, the stores",
	      ON(C1) "lse_st_spec, lse_ldst_spec")
	RATIO("cas_far_ratio", ATOMICS, "of compare-and-swaps, those done outside the core",
	      ON(C1) "cas_spec - cas_near_spec, cas_spec")
	RATIO("cas_near_ratio", ATOMICS, "of compare-and-swaps, those done in the core",
	      ON(C1) "cas_near_spec, cas_spec")
	RATIO("cas_near_pass_ratio", ATOMICS, "of those in the core, the ones that swapped",
	      ON(C1) "cas_near_pass, cas_near_spec")
	RATIO("cas_near_fail_ratio", ATOMICS, "of those in the core, the ones that did not",
	      ON(BIG_C1) "cas_near_spec - cas_near_pass, cas_near_spec")

	RATIO("rename_stall_int_ratio", "Rename_Effectiveness",
	      "of rename stalls, those for a general register", RENAME_RATIO("grf"))
	RATIO("rename_stall_vec_ratio", "Rename_Effectiveness",
	      "of rename stalls, those for a vector register", RENAME_RATIO("vrf"))
	RATIO("rename_stall_pred_ratio", "Rename_Effectiveness",
	      "of rename stalls, those for a predicate", RENAME_RATIO("pdrf"))
	RATIO("rename_stall_flags_ratio", "Rename_Effectiveness",
	      "of rename stalls, those for flags", RENAME_RATIO("frf"))

	SHARE("iq_stall_sx_percentage", "IQ_Effectiveness",
	      "of stalls for an issue queue, the simple integer one's",
	      ON(BIG_C1) PERCENT("imp_stall_backend_iq_sx", "stall_backend_busy"))
	SHARE("iq_stall_mx_percentage", "IQ_Effectiveness",
	      "of stalls for an issue queue, the complex integer one's",
	      ON(BIG_C1) PERCENT("imp_stall_backend_iq_mx", "stall_backend_busy"))
	SHARE("iq_stall_lsu_percentage", "IQ_Effectiveness",
	      "of stalls for an issue queue, that of loads and stores",
	      ON(BIG_C1) PERCENT("imp_stall_backend_iq_ls", "stall_backend_busy"))
	SHARE("iq_stall_vpu_percentage", "IQ_Effectiveness",
	      "of stalls for an issue queue, the vector one's",
	      ON(BIG_C1) PERCENT("imp_stall_backend_iq_vx", "stall_backend_busy"))
	SHARE("mcq_stall_percentage", "MCQ_Effectiveness",
	      "of back-end stalls in the core, those with a full commit queue",
	      ON(SPEC_PRO) PERCENT("imp_stall_backend_mcq", "stall_backend_cpubound - " WFX) OR
	      ON(SPEC_ULTRA) PERCENT("imp_stall_backend_mcq", "stall_backend_cpubound"))

	RATIO("int_port_utilization", "Port_Utilization", "integer operations issued in a cycle",
	      ON(BIG_C1) "imp_op_dpu_issue, " AWAKE)
	RATIO("branch_port_utilization", "Port_Utilization", "branches issued in a cycle",
	      ON(BIG_C1) "imp_op_bru_issue, " AWAKE)
	RATIO("lsu_port_utilization", "Port_Utilization", "loads and stores issued in a cycle",
	      ON(BIG_C1) "imp_op_lsu_issue, " AWAKE)
	RATIO("std_port_utilization", "Port_Utilization", "stores' data issued in a cycle",
	      ON(BIG_C1) "imp_op_std_issue, " AWAKE)
	RATIO("vpu_port_utilization", "Port_Utilization", "vector operations issued in a cycle",
	      ON(BIG_C1) "imp_op_vpu_issue, " AWAKE);
/* clang-format on */

_Static_assert(sizeof(catalog) <= UINT16_MAX, "named_metric::next is too narrow");

static const char *after(const char *text)
{
	return text + strlen(text) + 1;
}

bool pmuuser__next_metric(struct named_metric *metric)
{
	const char *name = catalog + metric->next;

	if (!*name)
		return false;
	metric->name = name;
	metric->group = after(name);
	metric->other_groups = after(metric->group);
	metric->unit = after(metric->other_groups);
	metric->description = after(metric->unit);
	metric->formulas = after(metric->description);
	metric->next = after(metric->formulas) - catalog;
	return true;
}

bool pmuuser__find_metric(const char *name, struct named_metric *metric)
{
	for (metric->next = 0; pmuuser__next_metric(metric);)
		if (!pmuuser__compare_names(metric->name, name))
			return true;
	return false;
}

bool pmuuser__in_group(const struct named_metric *metric, const char *group)
{
	if (!group[0])
		return false;
	for (const char *other = metric->other_groups; *other; other += *other == ' ') {
		const char *rest = pmuuser__after(other, group);

		other = strchrnul(other, ' ');
		if (rest == other)
			return true;
	}
	return !pmuuser__compare_names(metric->group, group);
}

const char *pmuuser__metric_synonym(const char *name)
{
	static const char synonyms[][2][20] = {
		{ "TopdownL1", "topdown" },	 { "Topdown_L1", "topdown" },
		{ "top-down", "topdown" },	 { "instruction_mix", "mix" },
		{ "miss_ratios", "miss_ratio" }, { "insn_per_cycle", "ipc" },
		{ "frequency", "ghz" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++)
		if (!pmuuser__compare_names(name, synonyms[i][0]))
			return synonyms[i][1];
	return name;
}

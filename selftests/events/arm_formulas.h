/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The formulas and groups of Arm Limited's telemetry specifications (telemetry-solution,
 * data/pmu/cpu/, April 2026), as Arm writes them, but with each event's number for its name.
 * They are C, so they owe nothing to the library's names, tables or parser.
 */
#ifndef SELFTESTS_ARM_FORMULAS_H
#define SELFTESTS_ARM_FORMULAS_H

enum {
	N1 = 1 << 0,
	N2_R0P2 = 1 << 1,
	N2 = 1 << 2,
	V1 = 1 << 3,
	V2 = 1 << 4,
	N3 = 1 << 5,
	V3 = 1 << 6,
	NANO = 1 << 7,
	PRO = 1 << 8,
	PREMIUM = 1 << 9,
	ULTRA = 1 << 10,
	NEOVERSE = N1 | N2_R0P2 | N2 | V1 | V2 | N3 | V3,
	BIG_C1 = PRO | PREMIUM | ULTRA,
	C1 = NANO | BIG_C1,
	EVERY = NEOVERSE | C1,
};

/* Call @row with each formula, the cores that it is for, and its value when event x counts n(x). */
static inline void for_arms_formulas(void (*row)(const char *name, unsigned int cores,
						 const char *unit, double value),
				     double (*n)(unsigned int code))
{
	row("backend_bound", PRO, "%", (n(0x3d) - 5 * n(0x225)) / (5 * (n(0x11) - n(0x225))) * 100);
	row("backend_bound", N2_R0P2 | N2, "%",
	    100 * (n(0x3d) / (n(0x11) * 5) - n(0x10) * 3 / n(0x11)));
	row("backend_bound", V2, "%", 100 * (n(0x3d) / (n(0x11) * 8) - n(0x10) * 3 / n(0x11)));
	row("backend_bound", PREMIUM | ULTRA, "%", n(0x3d) / (10 * (n(0x11) - n(0x225))) * 100);
	row("backend_bound", V3, "%", n(0x3d) / (10 * n(0x11)) * 100);
	row("backend_bound", NANO, "%", n(0x3d) / (3 * n(0x11)) * 100);
	row("backend_bound", N3, "%", n(0x3d) / (5 * n(0x11)) * 100);
	row("backend_bound", V1, "%", n(0x3d) / (8 * n(0x11)) * 100);
	row("backend_busy_bound", N3 | V3 | C1, "%", n(0x816b) / n(0x24) * 100);
	row("backend_busy_ls_bound", NANO, "%", n(0xf1) / n(0x24) * 100);
	row("backend_busy_vpu_arb_bound", NANO, "%", n(0xef) / n(0x24) * 100);
	row("backend_cache_l1d_bound", N3 | V3 | C1, "%",
	    n(0x8165) / (n(0x8165) + n(0x4005)) * 100);
	row("backend_cache_l2d_bound", N3 | V3 | C1, "%",
	    n(0x4005) / (n(0x8165) + n(0x4005)) * 100);
	row("backend_cme_backpressure_bound", C1, "%", n(0x3201) / n(0x3200) * 100);
	row("backend_cme_busy_arb_bound", C1, "%", n(0x3202) / n(0x3200) * 100);
	row("backend_cme_cpu_bound", C1, "%", n(0x3203) / n(0x3200) * 100);
	row("backend_core_bound", PRO, "%", (n(0x816a) - n(0x225)) / (n(0x24) - n(0x225)) * 100);
	row("backend_core_bound", N3 | V3 | NANO | PREMIUM | ULTRA, "%", n(0x816a) / n(0x24) * 100);
	row("backend_core_cme_bound", C1, "%", n(0x3200) / n(0x816a) * 100);
	row("backend_core_other_bound", PRO, "%",
	    (n(0x1003) + n(0x1005)) / (n(0x816a) - n(0x225)) * 100);
	row("backend_core_other_bound", PREMIUM | ULTRA, "%", n(0x1338) / n(0x816a) * 100);
	row("backend_core_rename_bound", PRO, "%", n(0x816d) / (n(0x816a) - n(0x225)) * 100);
	row("backend_core_rename_bound", N3 | V3 | PREMIUM | ULTRA, "%",
	    n(0x816d) / n(0x816a) * 100);
	row("backend_core_spec_throttle_bound", PREMIUM | ULTRA, "%", n(0x3009) / n(0x816a) * 100);
	row("backend_mem_bound", PRO, "%", n(0x8164) / (n(0x24) - n(0x225)) * 100);
	row("backend_mem_bound", N3 | V3 | NANO | PREMIUM | ULTRA, "%", n(0x8164) / n(0x24) * 100);
	row("backend_mem_cache_bound", N3 | V3 | C1, "%",
	    (n(0x8165) + n(0x4005)) / n(0x8164) * 100);
	row("backend_mem_cme_barrier_bound", C1, "%", n(0x320d) / n(0x3210) * 100);
	row("backend_mem_cme_bound", C1, "%", n(0x3210) / n(0x8164) * 100);
	row("backend_mem_cme_hazard_cpu_bound", C1, "%", n(0x320e) / n(0x3210) * 100);
	row("backend_mem_cme_lsrt_full_bound", C1, "%", n(0x320c) / n(0x3210) * 100);
	row("backend_mem_cpu_hazard_cme_bound", C1, "%", n(0x320f) / n(0x3210) * 100);
	row("backend_mem_store_bound", N3 | V3 | C1, "%", n(0x8168) / n(0x8164) * 100);
	row("backend_mem_tlb_bound", N3 | V3 | C1, "%", n(0x8167) / n(0x8164) * 100);
	row("backend_stall_interlock_bound", NANO, "%", n(0x816c) / n(0x24) * 100);
	row("backend_stall_interlock_from_cme_bound", NANO, "%", n(0x3204) / n(0x816c) * 100);
	row("backend_stall_interlock_from_cme_flags_bound", NANO, "%", n(0x3207) / n(0x3204) * 100);
	row("backend_stall_interlock_from_cme_gpr_bound", NANO, "%", n(0x3205) / n(0x3204) * 100);
	row("backend_stall_interlock_from_cme_predicate_bound", NANO, "%",
	    n(0x3206) / n(0x3204) * 100);
	row("backend_stall_interlock_ls_bound", NANO, "%", n(0xf2) / n(0x24) * 100);
	row("backend_stall_interlock_ptr_chase_bound", NANO, "%", n(0xf3) / n(0x24) * 100);
	row("backend_stall_interlock_to_cme_bound", NANO, "%", n(0x3208) / n(0x816c) * 100);
	row("backend_stall_interlock_to_cme_flags_bound", NANO, "%", n(0x320b) / n(0x3208) * 100);
	row("backend_stall_interlock_to_cme_gpr_bound", NANO, "%", n(0x3209) / n(0x3208) * 100);
	row("backend_stall_interlock_to_cme_predicate_bound", NANO, "%",
	    n(0x320a) / n(0x3208) * 100);
	row("backend_stall_interlock_vpu_bound", NANO, "%", n(0xe6) / n(0x24) * 100);
	row("backend_stalled_cycles", PRO, "%", (n(0x24) - n(0x225)) / (n(0x11) - n(0x225)) * 100);
	row("backend_stalled_cycles", PREMIUM | ULTRA, "%", n(0x24) / (n(0x11) - n(0x225)) * 100);
	row("backend_stalled_cycles", NANO | NEOVERSE, "%", n(0x24) / n(0x11) * 100);
	row("bad_speculation", PREMIUM | ULTRA, "%",
	    (1 - (n(0x3f) - 10 * n(0x225)) / (10 * (n(0x11) - n(0x225)))) *
			    (1 - n(0x3a) / n(0x3b)) * 100 +
		    (n(0x8162) - n(0x225)) / (n(0x11) - n(0x225)) * 100);
	row("bad_speculation", PRO, "%",
	    (1 - (n(0x3f) - 5 * n(0x225)) / (5 * (n(0x11) - n(0x225)))) * (1 - n(0x3a) / n(0x3b)) *
			    100 +
		    n(0x8162) / (n(0x11) - n(0x225)) * 100);
	row("bad_speculation", V3, "%",
	    (1 - n(0x3f) / (10 * n(0x11))) * (1 - n(0x3a) / n(0x3b)) * 100 +
		    n(0x8162) / n(0x11) * 100);
	row("bad_speculation", NANO, "%",
	    (1 - n(0x3f) / (3 * n(0x11))) * (1 - n(0x3a) / n(0x3b)) * 100 +
		    n(0x8162) / n(0x11) * 100);
	row("bad_speculation", N3, "%",
	    (1 - n(0x3f) / (5 * n(0x11))) * (1 - n(0x3a) / n(0x3b)) * 100 +
		    n(0x8162) / n(0x11) * 100);
	row("bad_speculation", N2_R0P2, "%",
	    100 * ((1 - n(0x3a) / n(0x3b)) * (1 - (n(0x3f) - n(0x11)) / (n(0x11) * 5)) +
		   n(0x10) * 4 / n(0x11)));
	row("bad_speculation", N2, "%",
	    100 * ((1 - n(0x3a) / n(0x3b)) * (1 - n(0x3f) / (n(0x11) * 5)) +
		   n(0x10) * 4 / n(0x11)));
	row("bad_speculation", V1 | V2, "%",
	    100 * ((1 - n(0x3a) / n(0x3b)) * (1 - n(0x3f) / (n(0x11) * 8)) +
		   n(0x10) * 4 / n(0x11)));
	row("barrier_percentage", V2 | N3 | V3 | BIG_C1, "%",
	    (n(0x7c) + n(0x7d) + n(0x7e)) / n(0x1b) * 100);
	row("branch_direct_ratio", N3 | V3 | C1, "", n(0x0d) / n(0x21));
	row("branch_indirect_ratio", N3 | V3 | C1, "", n(0x811d) / n(0x21));
	row("branch_misprediction_ratio", EVERY, "", n(0x22) / n(0x21));
	row("branch_mpki", EVERY, "", n(0x22) / n(0x08) * 1000);
	row("branch_percentage", PRO, "%", (n(0x76) - n(0x7c)) / n(0x1b) * 100);
	row("branch_percentage", N1 | N2_R0P2 | N2 | V1 | V2 | V3 | NANO, "%",
	    (n(0x78) + n(0x7a)) / n(0x1b) * 100);
	row("branch_percentage", N3 | PREMIUM | ULTRA, "%", n(0x76) / n(0x1b) * 100);
	row("branch_port_utilization", BIG_C1, "", n(0x3000) / (n(0x11) - n(0x225)));
	row("branch_return_ratio", N3 | V3 | C1, "", n(0x0e) / n(0x21));
	row("bus_access_average_count", BIG_C1, "", (n(0x60) + n(0x61)) / n(0x818f));
	row("bus_read_requests_average_latency", C1, "", n(0x8125) / n(0x818d));
	row("cas_far_ratio", C1, "", 1 - n(0x8172) / n(0x8174));
	row("cas_near_fail_ratio", BIG_C1, "", 1 - n(0x8171) / n(0x8172));
	row("cas_near_pass_ratio", C1, "", n(0x8171) / n(0x8172));
	row("cas_near_ratio", C1, "", n(0x8172) / n(0x8174));
	row("cme_alloc_cycles_ratio", C1, "%", n(0x3213) / n(0x11) * 100);
	row("cme_arb_pending_ratio", C1, "%", n(0x3214) / n(0x11) * 100);
	row("crypto_percentage", EVERY, "%", n(0x77) / n(0x1b) * 100);
	row("dtlb_mpki", EVERY, "", n(0x34) / n(0x08) * 1000);
	row("dtlb_walk_average_depth", C1, "", n(0x8136) / n(0x34));
	row("dtlb_walk_average_latency", C1, "", n(0x8128) / n(0x34));
	row("dtlb_walk_block_ratio", C1, "", n(0x8188) / n(0x25));
	row("dtlb_walk_large_ratio", BIG_C1, "", n(0x8138) / n(0x25));
	row("dtlb_walk_page_ratio", C1, "", n(0x818a) / n(0x25));
	row("dtlb_walk_ratio", EVERY, "", n(0x34) / n(0x25));
	row("dtlb_walk_small_ratio", BIG_C1, "", n(0x813a) / n(0x25));
	row("fp16_percentage", V2 | N3 | V3 | C1, "%", n(0x8014) / n(0x1b) * 100);
	row("fp32_percentage", V2 | N3 | V3 | C1, "%", n(0x8018) / n(0x1b) * 100);
	row("fp64_percentage", V2 | N3 | V3 | C1, "%", n(0x801c) / n(0x1b) * 100);
	row("fp_ops_per_cycle", BIG_C1, "", (n(0x80c0) + n(0x80c1)) / (n(0x11) - n(0x225)));
	row("fp_ops_per_cycle", V2 | N3 | V3, "", (n(0x80c0) + n(0x80c1)) / n(0x11));
	row("frontend_bound", PREMIUM | ULTRA, "%",
	    ((n(0x3e) - 10 * n(0x225)) / (10 * (n(0x11) - n(0x225))) -
	     (n(0x8162) - n(0x225)) / (n(0x11) - n(0x225))) *
		    100);
	row("frontend_bound", V3, "%", (n(0x3e) / (10 * n(0x11)) - n(0x8162) / n(0x11)) * 100);
	row("frontend_bound", NANO, "%", (n(0x3e) / (3 * n(0x11)) - n(0x8162) / n(0x11)) * 100);
	row("frontend_bound", PRO, "%",
	    (n(0x3e) / (5 * (n(0x11) - n(0x225))) - n(0x8162) / (n(0x11) - n(0x225))) * 100);
	row("frontend_bound", N3, "%", (n(0x3e) / (5 * n(0x11)) - n(0x8162) / n(0x11)) * 100);
	row("frontend_bound", N2_R0P2, "%",
	    100 * ((n(0x3e) - n(0x11)) / (5 * n(0x11)) - n(0x10) / n(0x11)));
	row("frontend_bound", N2, "%", 100 * (n(0x3e) / (n(0x11) * 5) - n(0x10) / n(0x11)));
	row("frontend_bound", V1, "%", 100 * (n(0x3e) / (n(0x11) * 8) - n(0x10) * 4 / n(0x11)));
	row("frontend_bound", V2, "%", 100 * (n(0x3e) / (n(0x11) * 8) - n(0x10) / n(0x11)));
	row("frontend_cache_l1i_bound", N3 | V3 | C1, "%",
	    n(0x8159) / (n(0x8159) + n(0x815b)) * 100);
	row("frontend_cache_l2i_bound", N3 | V3 | C1, "%",
	    n(0x815b) / (n(0x8159) + n(0x815b)) * 100);
	row("frontend_core_bound", PREMIUM | ULTRA, "%",
	    (n(0x8160) - n(0x225)) / (n(0x23) - n(0x225)) * 100);
	row("frontend_core_bound", N3 | V3 | NANO | PRO, "%", n(0x8160) / n(0x23) * 100);
	row("frontend_core_flow_bound", N3 | V3 | C1, "%", n(0x8161) / n(0x8160) * 100);
	row("frontend_core_flush_bound", PREMIUM | ULTRA, "%",
	    (n(0x8162) - n(0x225)) / (n(0x8160) - n(0x225)) * 100);
	row("frontend_core_flush_bound", N3 | V3 | NANO | PRO, "%", n(0x8162) / n(0x8160) * 100);
	row("frontend_core_flush_machine_clear_bound", PREMIUM | ULTRA, "%",
	    (n(0x3006) - n(0x225)) / (n(0x8162) - n(0x225)) * 100);
	row("frontend_core_flush_machine_clear_bound", PRO, "%", n(0x3006) / n(0x8162) * 100);
	row("frontend_core_flush_resteer_bound", BIG_C1, "%", n(0x3007) / n(0x8162) * 100);
	row("frontend_core_spec_throttle_bound", BIG_C1, "%", n(0x3005) / n(0x8160) * 100);
	row("frontend_mem_bound", PREMIUM | ULTRA, "%", n(0x8158) / (n(0x23) - n(0x225)) * 100);
	row("frontend_mem_bound", N3 | V3 | NANO | PRO, "%", n(0x8158) / n(0x23) * 100);
	row("frontend_mem_cache_bound", N3 | V3 | C1, "%",
	    (n(0x8159) + n(0x815b)) / n(0x8158) * 100);
	row("frontend_mem_tlb_bound", N3 | V3 | C1, "%", n(0x815c) / n(0x8158) * 100);
	row("frontend_stalled_cycles", PREMIUM | ULTRA, "%",
	    (n(0x23) - n(0x225)) / (n(0x11) - n(0x225)) * 100);
	row("frontend_stalled_cycles", PRO, "%", n(0x23) / (n(0x11) - n(0x225)) * 100);
	row("frontend_stalled_cycles", NANO | NEOVERSE, "%", n(0x23) / n(0x11) * 100);
	row("instruction_fetch_average_latency", C1, "", n(0x8120) / n(0x8124));
	row("int_port_utilization", BIG_C1, "", n(0x3001) / (n(0x11) - n(0x225)));
	row("integer_dp_percentage", N3 | PRO, "%", (n(0x73) - n(0x7d)) / n(0x1b) * 100);
	row("integer_dp_percentage", N1 | N2_R0P2 | N2 | V1 | V2 | V3 | NANO | PREMIUM | ULTRA, "%",
	    n(0x73) / n(0x1b) * 100);
	row("ipc", BIG_C1, "", n(0x08) / (n(0x11) - n(0x225)));
	row("ipc", NANO | NEOVERSE, "", n(0x08) / n(0x11));
	row("iq_stall_lsu_percentage", BIG_C1, "%", n(0x15e) / n(0x816b) * 100);
	row("iq_stall_mx_percentage", BIG_C1, "%", n(0x15d) / n(0x816b) * 100);
	row("iq_stall_sx_percentage", BIG_C1, "%", n(0x15c) / n(0x816b) * 100);
	row("iq_stall_vpu_percentage", BIG_C1, "%", n(0x15f) / n(0x816b) * 100);
	row("itlb_mpki", EVERY, "", n(0x35) / n(0x08) * 1000);
	row("itlb_walk_average_depth", C1, "", n(0x8137) / n(0x35));
	row("itlb_walk_average_latency", C1, "", n(0x8129) / n(0x35));
	row("itlb_walk_block_ratio", C1, "", n(0x8189) / n(0x26));
	row("itlb_walk_large_ratio", BIG_C1, "", n(0x8139) / n(0x26));
	row("itlb_walk_page_ratio", C1, "", n(0x818b) / n(0x26));
	row("itlb_walk_ratio", EVERY, "", n(0x35) / n(0x26));
	row("itlb_walk_small_ratio", BIG_C1, "", n(0x813b) / n(0x26));
	row("l1_prefetcher_accuracy", PREMIUM | ULTRA, "",
	    (n(0x81ec) + n(0x826c)) / (n(0x81bc) + n(0x826c)));
	row("l1_prefetcher_accuracy", PRO, "", (n(0x81ec) + n(0x826c)) / n(0x81bc));
	row("l1_prefetcher_coverage", PREMIUM | ULTRA, "",
	    (n(0x81ec) + n(0x826c)) / (n(0x81ec) + n(0x42) + n(0x43)));
	row("l1_prefetcher_coverage", PRO, "",
	    (n(0x81ec) + n(0x826c)) / (n(0x81ec) + n(0x826c) + n(0x42) + n(0x43)));
	row("l1_prefetcher_timeliness", BIG_C1, "", n(0x81ec) / (n(0x81ec) + n(0x826c)));
	row("l1d_cache_demand_mpki", BIG_C1, "", (n(0x42) + n(0x43)) / n(0x08) * 1000);
	row("l1d_cache_miss_ratio", NANO, "", (n(0x42) + n(0x43)) / n(0x8140));
	row("l1d_cache_miss_ratio", NEOVERSE | BIG_C1, "", n(0x03) / n(0x04));
	row("l1d_cache_mpki", NANO, "", (n(0x42) + n(0x43)) / n(0x08) * 1000);
	row("l1d_cache_mpki", NEOVERSE | BIG_C1, "", n(0x03) / n(0x08) * 1000);
	row("l1d_tlb_miss_ratio", EVERY, "", n(0x05) / n(0x25));
	row("l1d_tlb_mpki", EVERY, "", n(0x05) / n(0x08) * 1000);
	row("l1i_cache_miss_ratio", EVERY, "", n(0x01) / n(0x14));
	row("l1i_cache_mpki", EVERY, "", n(0x01) / n(0x08) * 1000);
	row("l1i_tlb_miss_ratio", EVERY, "", n(0x02) / n(0x26));
	row("l1i_tlb_mpki", EVERY, "", n(0x02) / n(0x08) * 1000);
	row("l2_cache_miss_ratio", NEOVERSE, "", n(0x17) / n(0x16));
	row("l2_cache_mpki", NEOVERSE, "", n(0x17) / n(0x08) * 1000);
	row("l2_prefetcher_accuracy_l1hwprf_exclusive", PREMIUM | ULTRA, "",
	    (n(0x81ed) + n(0x826d)) / (n(0x81bd) - n(0x179) - n(0x10b) + n(0x826d) + n(0x81bd)));
	row("l2_prefetcher_accuracy_l1hwprf_exclusive", NANO | PRO, "",
	    (n(0x81ed) + n(0x826d)) / n(0x81bd));
	row("l2_prefetcher_accuracy_l1hwprf_inclusive", BIG_C1, "",
	    (n(0x179) + n(0x10b)) / n(0x81bd));
	row("l2_prefetcher_coverage_l1hwprf_exclusive", PREMIUM | ULTRA, "",
	    (n(0x81ed) + n(0x826d)) / (n(0x52) + n(0x53)));
	row("l2_prefetcher_coverage_l1hwprf_exclusive", PRO, "",
	    (n(0x81ed) + n(0x826d)) / (n(0x81ed) + n(0x826d) + n(0x17) - n(0x81bd) - n(0x1b9)));
	row("l2_prefetcher_coverage_l1hwprf_exclusive", NANO, "",
	    (n(0x81ed) + n(0x826d)) / (n(0x81ed) + n(0x826d) + n(0x52) + n(0x53)));
	row("l2_prefetcher_coverage_l1hwprf_inclusive", BIG_C1, "",
	    (n(0x179) + n(0x10b)) / (n(0x179) + n(0x10b) + n(0x17) - n(0x81bd)));
	row("l2_prefetcher_timeliness_l1hwprf_exclusive", C1, "",
	    n(0x81ed) / (n(0x81ed) + n(0x826d)));
	row("l2_prefetcher_timeliness_l1hwprf_inclusive", BIG_C1, "",
	    n(0x179) / (n(0x179) + n(0x10b)));
	row("l2_tlb_miss_ratio", EVERY, "", n(0x2d) / n(0x2f));
	row("l2_tlb_mpki", EVERY, "", n(0x2d) / n(0x08) * 1000);
	row("l2d_cache_demand_mpki", BIG_C1, "", (n(0x52) + n(0x53)) / n(0x08) * 1000);
	row("l2d_cache_miss_ratio", NANO, "", (n(0x52) + n(0x53)) / n(0x8148));
	row("l2d_cache_miss_ratio", BIG_C1, "", n(0x17) / n(0x16));
	row("l2d_cache_mpki", NANO, "", (n(0x52) + n(0x53)) / n(0x08) * 1000);
	row("l2d_cache_mpki", BIG_C1, "", n(0x17) / n(0x08) * 1000);
	row("l2i_cache_miss_ratio", C1, "", n(0x28) / n(0x27));
	row("l2i_cache_mpki", C1, "", n(0x28) / n(0x08) * 1000);
	row("l3_cache_miss_ratio", BIG_C1, "", n(0x2a) / n(0x2b));
	row("l3_cache_miss_ratio", NANO, "", n(0xa2) / n(0xa0));
	row("l3_cache_mpki", BIG_C1, "", n(0x2a) / n(0x08) * 1000);
	row("l3_cache_mpki", NANO, "", n(0xa2) / n(0x08) * 1000);
	row("ll_cache_read_hit_ratio", EVERY, "", (n(0x36) - n(0x37)) / n(0x36));
	row("ll_cache_read_miss_ratio", EVERY, "", n(0x37) / n(0x36));
	row("ll_cache_read_mpki", EVERY, "", n(0x37) / n(0x08) * 1000);
	row("load_average_latency", C1, "", n(0x8121) / n(0x13));
	row("load_ls_percentage", C1, "%", n(0x70) / n(0x72) * 100);
	row("load_percentage", EVERY, "%", n(0x70) / n(0x1b) * 100);
	row("load_store_percentage", C1, "%", n(0x72) / n(0x1b) * 100);
	row("lse_atomics_ratio", C1, "", n(0x8177) / n(0x72));
	row("lse_load_ratio", C1, "", n(0x8175) / n(0x8177));
	row("lse_store_ratio", C1, "", n(0x8176) / n(0x8177));
	row("lsu_port_utilization", BIG_C1, "", n(0x3003) / (n(0x11) - n(0x225)));
	row("mcq_stall_percentage", PRO, "%", n(0x160) / (n(0x816a) - n(0x225)) * 100);
	row("mcq_stall_percentage", PREMIUM | ULTRA, "%", n(0x160) / n(0x816a) * 100);
	row("nonsve_fp_ops_per_cycle", BIG_C1, "", n(0x80c1) / (n(0x11) - n(0x225)));
	row("nonsve_fp_ops_per_cycle", V2 | N3 | V3, "", n(0x80c1) / n(0x11));
	row("rename_stall_flags_ratio", PREMIUM | ULTRA, "",
	    n(0x158) / (n(0x15a) + n(0x158) + n(0x159) + n(0x399)));
	row("rename_stall_flags_ratio", PRO, "", n(0x158) / n(0x816d));
	row("rename_stall_int_ratio", PREMIUM | ULTRA, "",
	    n(0x159) / (n(0x15a) + n(0x158) + n(0x159) + n(0x399)));
	row("rename_stall_int_ratio", PRO, "", n(0x159) / n(0x816d));
	row("rename_stall_pred_ratio", PRO, "", n(0x170) / n(0x816d));
	row("rename_stall_pred_ratio", PREMIUM | ULTRA, "",
	    n(0x399) / (n(0x15a) + n(0x158) + n(0x159) + n(0x399)));
	row("rename_stall_vec_ratio", PREMIUM | ULTRA, "",
	    n(0x15a) / (n(0x15a) + n(0x158) + n(0x159) + n(0x399)));
	row("rename_stall_vec_ratio", PRO, "", n(0x15a) / n(0x816d));
	row("retiring", PREMIUM | ULTRA, "%",
	    (1 - (n(0x3f) - 10 * n(0x225)) / ((n(0x11) - n(0x225)) * 10)) * (n(0x3a) / n(0x3b)) *
		    100);
	row("retiring", PRO, "%",
	    (1 - (n(0x3f) - 5 * n(0x225)) / ((n(0x11) - n(0x225)) * 5)) * (n(0x3a) / n(0x3b)) *
		    100);
	row("retiring", V3, "%", (1 - n(0x3f) / (n(0x11) * 10)) * (n(0x3a) / n(0x3b)) * 100);
	row("retiring", NANO, "%", (1 - n(0x3f) / (n(0x11) * 3)) * (n(0x3a) / n(0x3b)) * 100);
	row("retiring", N2 | N3, "%", (1 - n(0x3f) / (n(0x11) * 5)) * (n(0x3a) / n(0x3b)) * 100);
	row("retiring", V1, "%", (1 - n(0x3f) / (n(0x11) * 8)) * (n(0x3a) / n(0x3b)) * 100);
	row("retiring", N2_R0P2, "%",
	    100 * (n(0x3a) / n(0x3b) * (1 - (n(0x3f) - n(0x11)) / (n(0x11) * 5))));
	row("retiring", V2, "%", 100 * (n(0x3a) / n(0x3b) * (1 - n(0x3f) / (n(0x11) * 8))));
	row("scalar_fp_percentage", EVERY, "%", n(0x75) / n(0x1b) * 100);
	row("simd_percentage", EVERY, "%", n(0x74) / n(0x1b) * 100);
	row("sm_active_cycles_ratio", C1, "%", n(0x3212) / n(0x11) * 100);
	row("sme_percentage", C1, "%", n(0x835e) / n(0x1b) * 100);
	row("std_port_utilization", BIG_C1, "", n(0x3004) / (n(0x11) - n(0x225)));
	row("store_ls_percentage", C1, "%", n(0x71) / n(0x72) * 100);
	row("store_percentage", EVERY, "%", n(0x71) / n(0x1b) * 100);
	row("sve_all_percentage", N2_R0P2 | N2 | V1 | V2 | N3 | V3, "%", n(0x8006) / n(0x1b) * 100);
	row("sve_fp_ops_per_cycle", BIG_C1, "", n(0x80c0) / (n(0x11) - n(0x225)));
	row("sve_fp_ops_per_cycle", V2 | N3 | V3, "", n(0x80c0) / n(0x11));
	row("sve_percentage", C1, "%", n(0x8056) / n(0x1b) * 100);
	row("sve_predicate_empty_percentage", V2 | N3 | V3 | C1, "%", n(0x8075) / n(0x8074) * 100);
	row("sve_predicate_full_percentage", V2 | N3 | V3 | C1, "%", n(0x8076) / n(0x8074) * 100);
	row("sve_predicate_partial_percentage", V2 | N3 | V3 | C1, "%",
	    n(0x8077) / n(0x8074) * 100);
	row("sve_predicate_percentage", V2 | N3 | V3 | C1, "%", n(0x8074) / n(0x1b) * 100);
	row("system_dram_mem_hit_ratio", BIG_C1, "", n(0x3008) / (n(0x17) + n(0x28)));
	row("system_l3_cache_hit_ratio", NANO, "", n(0x81c6) / (n(0x52) + n(0x28)));
	row("system_l3_cache_hit_ratio", BIG_C1, "", n(0x8206) / (n(0x17) + n(0x28)));
	row("system_llc_cache_hit_ratio", BIG_C1, "", n(0x8207) / (n(0x17) + n(0x28)));
	row("system_peer_cluster_cache_hit_ratio", C1, "",
	    (n(0x81b4) + n(0x8190)) / (n(0x17) + n(0x28)));
	row("vpu_port_utilization", BIG_C1, "", n(0x3002) / (n(0x11) - n(0x225)));
	row("za_active_cycles_ratio", C1, "%", n(0x8380) / n(0x11) * 100);
}

/* Each group's name, and its members. A core has those of them that it has formulas for. */
static const char *const arms_groups[][2] = {
	{ "Atomics_Effectiveness",
	  " cas_near_pass_ratio cas_near_ratio cas_far_ratio lse_atomics_ratio lse_load_ratio "
	  "lse_store_ratio cas_near_fail_ratio " },
	{ "Average_Latency", " itlb_walk_average_latency dtlb_walk_average_latency "
			     "instruction_fetch_average_latency load_average_latency "
			     "bus_read_requests_average_latency " },
	{ "Branch_Effectiveness",
	  " branch_mpki branch_misprediction_ratio branch_direct_ratio branch_indirect_ratio "
	  "branch_return_ratio " },
	{ "Bus_Effectiveness", " bus_read_requests_average_latency bus_access_average_count " },
	{ "CME_Ilock_From_CME", " backend_stall_interlock_from_cme_flags_bound "
				"backend_stall_interlock_from_cme_gpr_bound "
				"backend_stall_interlock_from_cme_predicate_bound " },
	{ "CME_Ilock_To_CME",
	  " backend_stall_interlock_to_cme_flags_bound backend_stall_interlock_to_cme_gpr_bound"
	  " backend_stall_interlock_to_cme_predicate_bound " },
	{ "Cycle_Accounting",
	  " frontend_stalled_cycles backend_stalled_cycles sm_active_cycles_ratio "
	  "za_active_cycles_ratio cme_alloc_cycles_ratio cme_arb_pending_ratio " },
	{ "DTLB_Effectiveness",
	  " dtlb_mpki dtlb_walk_ratio l1d_tlb_mpki l1d_tlb_miss_ratio l2_tlb_mpki "
	  "l2_tlb_miss_ratio dtlb_walk_page_ratio dtlb_walk_block_ratio dtlb_walk_average_depth"
	  " dtlb_walk_average_latency dtlb_walk_large_ratio dtlb_walk_small_ratio " },
	{ "FP_Arithmetic_Intensity",
	  " nonsve_fp_ops_per_cycle sve_fp_ops_per_cycle fp_ops_per_cycle " },
	{ "FP_Precision_Mix", " fp16_percentage fp32_percentage fp64_percentage " },
	{ "General", " ipc " },
	{ "IQ_Effectiveness",
	  " iq_stall_lsu_percentage iq_stall_sx_percentage iq_stall_mx_percentage "
	  "iq_stall_vpu_percentage " },
	{ "ITLB_Effectiveness",
	  " itlb_mpki itlb_walk_ratio l1i_tlb_mpki l1i_tlb_miss_ratio l2_tlb_mpki "
	  "l2_tlb_miss_ratio itlb_walk_page_ratio itlb_walk_block_ratio itlb_walk_average_depth"
	  " itlb_walk_average_latency itlb_walk_large_ratio itlb_walk_small_ratio " },
	{ "L1D_Cache_Effectiveness",
	  " l1d_cache_mpki l1d_cache_miss_ratio l1d_cache_demand_mpki " },
	{ "L1I_Cache_Effectiveness", " l1i_cache_mpki l1i_cache_miss_ratio " },
	{ "L2D_Cache_Effectiveness",
	  " l2d_cache_mpki l2d_cache_miss_ratio l2d_cache_demand_mpki " },
	{ "L2I_Cache_Effectiveness", " l2i_cache_mpki l2i_cache_miss_ratio " },
	{ "L2_Cache_Effectiveness", " l2_cache_mpki l2_cache_miss_ratio " },
	{ "L3_Cache_Effectiveness", " l3_cache_mpki l3_cache_miss_ratio " },
	{ "LL_Cache_Effectiveness",
	  " ll_cache_read_mpki ll_cache_read_miss_ratio ll_cache_read_hit_ratio " },
	{ "MCQ_Effectiveness", " mcq_stall_percentage " },
	{ "MPKI", " branch_mpki itlb_mpki dtlb_mpki l1i_tlb_mpki l1d_tlb_mpki l2_tlb_mpki "
		  "l1i_cache_mpki l1d_cache_mpki l2_cache_mpki ll_cache_read_mpki l2i_cache_mpki "
		  "l2d_cache_mpki l3_cache_mpki l1d_cache_demand_mpki l2d_cache_demand_mpki " },
	{ "Miss_Ratio",
	  " branch_misprediction_ratio itlb_walk_ratio dtlb_walk_ratio l1i_tlb_miss_ratio "
	  "l1d_tlb_miss_ratio l2_tlb_miss_ratio l1i_cache_miss_ratio l1d_cache_miss_ratio "
	  "l2_cache_miss_ratio ll_cache_read_miss_ratio l2i_cache_miss_ratio "
	  "l2d_cache_miss_ratio l3_cache_miss_ratio " },
	{ "Operation_Mix",
	  " load_percentage store_percentage integer_dp_percentage simd_percentage "
	  "scalar_fp_percentage branch_percentage crypto_percentage sve_all_percentage "
	  "barrier_percentage load_store_percentage load_ls_percentage store_ls_percentage "
	  "sve_percentage sme_percentage " },
	{ "Port_Utilization", " vpu_port_utilization branch_port_utilization int_port_utilization "
			      "lsu_port_utilization std_port_utilization " },
	{ "Prefetcher_Effectiveness",
	  " l2_prefetcher_coverage_l1hwprf_exclusive l2_prefetcher_accuracy_l1hwprf_exclusive "
	  "l2_prefetcher_timeliness_l1hwprf_exclusive l1_prefetcher_coverage "
	  "l1_prefetcher_accuracy l1_prefetcher_timeliness "
	  "l2_prefetcher_coverage_l1hwprf_inclusive l2_prefetcher_accuracy_l1hwprf_inclusive "
	  "l2_prefetcher_timeliness_l1hwprf_inclusive " },
	{ "Rename_Effectiveness",
	  " rename_stall_vec_ratio rename_stall_pred_ratio rename_stall_flags_ratio "
	  "rename_stall_int_ratio " },
	{ "SVE_Effectiveness", " sve_predicate_percentage sve_predicate_full_percentage "
			       "sve_predicate_partial_percentage sve_predicate_empty_percentage " },
	{ "System_Memory_Effectiveness",
	  " system_l3_cache_hit_ratio system_peer_cluster_cache_hit_ratio "
	  "system_llc_cache_hit_ratio system_dram_mem_hit_ratio " },
	{ "Topdown_Backend",
	  " backend_core_bound backend_mem_bound backend_core_rename_bound backend_busy_bound "
	  "backend_mem_cache_bound backend_mem_tlb_bound backend_mem_store_bound "
	  "backend_cache_l1d_bound backend_cache_l2d_bound backend_busy_ls_bound "
	  "backend_busy_vpu_arb_bound backend_stall_interlock_bound "
	  "backend_stall_interlock_to_cme_bound backend_stall_interlock_from_cme_bound "
	  "backend_stall_interlock_ls_bound backend_stall_interlock_ptr_chase_bound "
	  "backend_stall_interlock_vpu_bound backend_mem_cme_bound "
	  "backend_mem_cme_hazard_cpu_bound backend_mem_cpu_hazard_cme_bound "
	  "backend_mem_cme_lsrt_full_bound backend_mem_cme_barrier_bound backend_core_cme_bound"
	  " backend_core_other_bound backend_core_spec_throttle_bound " },
	{ "Topdown_CME",
	  " backend_cme_cpu_bound backend_cme_backpressure_bound backend_cme_busy_arb_bound " },
	{ "Topdown_Frontend",
	  " frontend_core_bound frontend_mem_bound frontend_core_flush_bound "
	  "frontend_core_flow_bound frontend_mem_cache_bound frontend_mem_tlb_bound "
	  "frontend_cache_l1i_bound frontend_cache_l2i_bound frontend_core_flush_resteer_bound "
	  "frontend_core_flush_machine_clear_bound frontend_core_spec_throttle_bound " },
	{ "Topdown_L1", " frontend_bound backend_bound retiring bad_speculation " },
};

#endif /* SELFTESTS_ARM_FORMULAS_H */

// SPDX-License-Identifier: MIT
/* The names of PAPI and libpfm, and perf's words that are not events. */
#include "base/text.h"
#include "events/names.h"

struct synonym {
	char theirs[32];
	char ours[24];
};

static const struct synonym presets[] = {
	{ "PAPI_TOT_CYC", "cycles" },
	{ "PAPI_REF_CYC", "ref-cycles" },
	{ "PAPI_TOT_INS", "instructions" },
	{ "PAPI_TOT_IIS", "inst_spec" },
	{ "PAPI_BR_INS", "branches" },
	{ "PAPI_BR_MSP", "branch-misses" },
	{ "PAPI_LD_INS", "ld_spec" },
	{ "PAPI_SR_INS", "st_spec" },
	{ "PAPI_LST_INS", "ldst_spec" },
	{ "PAPI_INT_INS", "dp_spec" },
	{ "PAPI_FP_INS", "vfp_spec" },
	{ "PAPI_VEC_INS", "ase_spec" },
	{ "PAPI_L1_DCA", "l1d_cache" },
	{ "PAPI_L1_DCM", "L1-dcache-load-misses" },
	{ "PAPI_L1_DCR", "l1d_cache_rd" },
	{ "PAPI_L1_DCW", "l1d_cache_wr" },
	{ "PAPI_L1_ICA", "L1-icache-loads" },
	{ "PAPI_L1_ICM", "L1-icache-load-misses" },
	{ "PAPI_L2_DCA", "l2d_cache" },
	{ "PAPI_L2_TCA", "l2d_cache" },
	{ "PAPI_L2_DCM", "l2d_cache_refill" },
	{ "PAPI_L2_TCM", "l2d_cache_refill" },
	{ "PAPI_L2_DCR", "l2d_cache_rd" },
	{ "PAPI_L2_DCW", "l2d_cache_wr" },
	{ "PAPI_L2_LDM", "l2d_cache_refill_rd" },
	{ "PAPI_L2_STM", "l2d_cache_refill_wr" },
	{ "PAPI_L3_TCA", "l3d_cache" },
	{ "PAPI_L3_TCM", "l3d_cache_refill" },
	{ "PAPI_TLB_DM", "dTLB-load-misses" },
	{ "PAPI_TLB_IM", "iTLB-load-misses" },
	{ "PAPI_STL_ICY", "stalled-cycles-frontend" },
	{ "PAPI_RES_STL", "stalled-cycles-backend" },
	{ "PAPI_HW_INT", "exc_irq" },
};

/* libpfm has perf's constants as names. The rest of them end in one of ours. */
static const struct synonym constants[] = {
	{ "PERF_COUNT_HW_REF_CPU_CYCLES", "ref-cycles" },
	{ "PERF_COUNT_HW_CACHE_REFERENCES", "cache-references" },
	{ "PERF_COUNT_HW_CACHE_MISSES", "cache-misses" },
	{ "PERF_COUNT_SW_PAGE_FAULTS_MIN", "minor-faults" },
	{ "PERF_COUNT_SW_PAGE_FAULTS_MAJ", "major-faults" },
};

const char *pmuuser__translate(const char *word, const char **tidy)
{
	static const char *const prefixes[] = {
		"PERF_COUNT_HW_CACHE_", "PERF_COUNT_HW_", "PERF_COUNT_SW_",
		"thread_", /* the module's own PMU */
	};

	for (size_t i = 0; i < ARRAY_SIZE(presets); i++) {
		if (!pmuuser__compare_names(word, presets[i].theirs)) {
			*tidy = presets[i].theirs;
			return presets[i].ours;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(constants); i++)
		if (!pmuuser__compare_names(word, constants[i].theirs))
			return constants[i].ours;
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (pmuuser__after(word, prefixes[i]))
			return pmuuser__after(word, prefixes[i]);
	return NULL;
}

static bool is_among(const char *word, const char *const *names)
{
	while (*names && pmuuser__compare_names(word, *names))
		names++;
	return *names;
}

const char *pmuuser__mistaken_for_event(const char *word)
{
	static const char *const figures[] = {
		"core_wide",	   "has_pmem",	 "num_cores",	 "num_cpus",
		"num_cpus_online", "num_dies",	 "num_packages", "slots",
		"smt_on",	   "target_cpu", NULL,
	};
	static const char *const carriers[] = { "dummy", "bpf-output", NULL };

	if (pmuuser__after(word, "PAPI_"))
		return "a PAPI preset that no single event stands for; 'pmuuser list' shows the events, and a metric can combine them";
	if (!pmuuser__compare_names(word, "cgroup-switches"))
		return "one of perf's software events that pmuuser does not count; use 'perf stat' for it";
	if (is_among(word, figures))
		return "a constant in perf's metrics, and not an event";
	if (is_among(word, carriers))
		return "one of perf's events that carry records, and counts nothing";
	return NULL;
}

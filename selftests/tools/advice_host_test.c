// SPDX-License-Identifier: GPL-2.0-only
/* The groups that stat names after a step of top-down, on made-up cores and figures. */
#include <math.h>

#include "events/catalog.h"
#include "events/metrics.h"
#include "fake_cores.h"

static struct pmuuser__machine *fake;

#define pmuuser_metrics_open(metrics, list, events) \
	pmuuser__metrics_new(metrics, fake, list, events, 0)
#include "stat/advice.c"

#include <kselftest_harness.h>

#define NEOVERSE_N3 0x410fd8e0
#define C1_PRO 0x410fd8b0

static struct stat_job job;
static const char *blank = "";
static char text[1024];

/*
 * The metrics in @large are 60, those in @blank have no value, and the others are 20. If there
 * are two core types, only the second has values.
 */
static const char *advice(const char *list, const char *large)
{
	struct machine machine = { .nr_types = fake->nr_types, .types[1].name = "big" };
	struct derived derived = { 0 };

	if (pmuuser_metrics_open(&job.metrics, list, NULL))
		return pmuuser_error();
	derived.nr_metrics = pmuuser_metrics_size(job.metrics);
	for (unsigned int i = 0; i < derived.nr_metrics; i++) {
		const char *name = pmuuser_metrics_name(job.metrics, i);
		double value = strstr(blank, name) ? NAN : strstr(large, name) ? 60 : 20;

		derived.metrics[i] = (struct pmuuser_metric_value){ value, { value } };
		if (fake->nr_types > 1)
			derived.metrics[i] = (struct pmuuser_metric_value){ NAN, { NAN, value } };
	}
	text[0] = '\0';
	job.machine = &machine;
	job.out.file = fmemopen(text, sizeof(text), "w");
	stat_advise(&job, &derived);
	fclose(job.out.file);
	job.machine = NULL;
	pmuuser_metrics_close(job.metrics);
	return text;
}

#define SAYS(list, large, words)                        \
	do {                                            \
		const char *said = advice(list, large); \
		EXPECT_NE(NULL, strstr(said, words))    \
		TH_LOG("%s", said);                     \
	} while (0)

static bool is_a_group(const char *name)
{
	for (struct named_metric named = { 0 }; pmuuser__next_metric(&named);)
		if (pmuuser__in_group(&named, name))
			return true;
	return false;
}

/* A misspelt name would pass for one that the machine lacks. */
TEST(every_name_is_in_the_catalog)
{
	for (const struct share *share = shares; share < shares + ARRAY_SIZE(shares); share++) {
		struct named_metric named;

		EXPECT_TRUE(pmuuser__find_metric(share->name, &named));
		snprintf(text, sizeof(text), "%s,%s", share->groups, share->otherwise ?: "");
		for (const char *group = strtok(text, ","); group; group = strtok(NULL, ",")) {
			EXPECT_TRUE(is_a_group(group))
			TH_LOG("%s", group);
		}
	}
}

TEST(level_1_leads_to_level_2_where_there_is_one)
{
	fake = machine_of(NEOVERSE_N3, 0, 0);
	SAYS("topdown", "frontend_bound", "Run next: --passes -M Topdown_Frontend\n");
	SAYS("topdown", "backend_bound", "-M Topdown_Backend\n");
	SAYS("topdown", "retiring", "-M Operation_Mix\n");
	SAYS("topdown", "bad_speculation", "-M Branch_Effectiveness\n");
	SAYS("topdown:k", "backend_bound:k", "-M Topdown_Backend:k\n");

	fake = machine_of(NEOVERSE_N2, 0, 0);
	SAYS("topdown", "frontend_bound",
	     "-M Branch_Effectiveness,ITLB_Effectiveness,L1I_Cache_Effectiveness,"
	     "L2_Cache_Effectiveness,LL_Cache_Effectiveness\n");
	SAYS("topdown", "backend_bound",
	     "-M DTLB_Effectiveness,L1D_Cache_Effectiveness,L2_Cache_Effectiveness,"
	     "LL_Cache_Effectiveness,Operation_Mix\n");

	fake = machine_of(C1_PRO, 0, 0);
	SAYS("topdown", "retiring", "-M Operation_Mix,Port_Utilization,IQ_Effectiveness\n");
}

TEST(level_2_is_followed_down)
{
	const char *l2 = "backend_mem_bound backend_mem_cache_bound backend_cache_l2d_bound";

	fake = machine_of(NEOVERSE_N3, 0, 0);
	SAYS("Topdown_Backend", l2, "-M L2_Cache_Effectiveness,LL_Cache_Effectiveness\n");
	SAYS("Topdown_Backend", "backend_mem_bound backend_mem_tlb_bound", "-M DTLB_Eff");
	SAYS("Topdown_Backend", "backend_core_bound", "No group follows");
	SAYS("Topdown_Frontend", "frontend_core_bound", "-M Branch_Effectiveness\n");
	SAYS("topdown,Topdown_Frontend", "frontend_bound frontend_mem_bound frontend_mem_tlb_bound",
	     "frontend_mem_tlb_bound.\n Run next: --passes -M ITLB_Effectiveness\n");
	SAYS("topdown,Topdown_Frontend", "backend_bound", "-M Topdown_Backend\n");

	fake = machine_of(C1_PRO, 0, 0);
	SAYS("Topdown_Backend", l2, "-M L2D_Cache_Effectiveness,LL_Cache_Effectiveness\n");
	SAYS("Topdown_Backend", "backend_core_bound", "-M Rename_Effectiveness,IQ_Eff");
}

TEST(half_a_step_gives_no_advice)
{
	fake = machine_of(NEOVERSE_N3, 0, 0);
	EXPECT_STREQ("", advice("ipc", "ipc"));
	EXPECT_STREQ("", advice("frontend_bound,retiring", "retiring"));
	SAYS("backend_core_bound,backend_mem_bound,backend_mem_tlb_bound",
	     "backend_mem_bound backend_mem_tlb_bound", "-M Topdown_Backend\n");
}

TEST(a_step_with_no_values_is_not_asked_for_again)
{
	fake = machine_of(NEOVERSE_N3, 0, 0);
	blank = "frontend_bound backend_bound retiring bad_speculation";
	EXPECT_STREQ("", advice("topdown", ""));
	blank = "frontend_mem_cache_bound frontend_mem_tlb_bound";
	SAYS("Topdown_Frontend", "frontend_mem_bound", "Its parts have no values");
}

TEST(a_core_type_stands_in_for_a_missing_total)
{
	fake = machine_of(CORTEX_A55, NEOVERSE_N3, 0);
	SAYS("topdown", "backend_bound", "on big is backend_bound");
}

TEST(the_options_suit_what_is_counted)
{
	fake = machine_of(NEOVERSE_N3, 0, 0);
	job.on_cpus = true;
	SAYS("topdown", "backend_bound", "Run next: --scale -M");
	job = (struct stat_job){ .nr_pids = 1 };
	SAYS("topdown", "backend_bound", "Run next: -M");
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* Every formula on chosen counts, and a user's expressions. */
#include <math.h>

#include "events/events.h"
#include "events/metrics.h"
#include "fake_cores.h"

#include <kselftest_harness.h>

static struct pmuuser__machine *machine;
static struct pmuuser_metrics *metrics;
static struct pmuuser_metric_value values[PMUUSER_MAX_METRICS];

/* What each event number counts, on the first core type. No two are alike. */
static double n(unsigned int code)
{
	return code == 0x11 ? 1000003 : 20000 + 997 * (code % 509) + code / 509;
}

/* On the second type cycles are @second times as many, and other events twice as many again. */
static int compute(const char *list, const char *text, unsigned int second)
{
	uint64_t split[PMUUSER_MAX_EVENTS][PMUUSER_MAX_CORE_TYPES] = {}, counts[PMUUSER_MAX_EVENTS];
	struct pmuuser__events *events = NULL;
	int ret = text ? pmuuser__events_parse(machine, text, FOR_A_SET, &events) : 0;

	pmuuser_metrics_close(metrics);
	ret = ret ?: pmuuser__metrics_new(&metrics, machine, list, events, 0);
	pmuuser__events_free(events);
	for (unsigned int i = 0; !ret && i < metrics->events->count; i++) {
		const struct pmuuser__event *event = &metrics->events->event[i];

		counts[i] = 50;
		if (event->types & 1)
			split[i][0] = n(event->config[0]);
		if (event->types & 2)
			split[i][1] = n(event->config[1]) * second * (event->cycles ? 1 : 2);
	}
	return ret ?: pmuuser_metrics_compute(metrics, counts, split, values);
}

#define EXPECT_NEAR(expected, seen)                                       \
	do {                                                              \
		double want = (expected), got = (seen);                   \
		EXPECT_TRUE(fabs(want - got) < 1e-9 * fabs(want) + 1e-12) \
		TH_LOG("%.9f, not %.9f", got, want);                      \
	} while (0)

#define GIVES(list, expected)                         \
	do {                                          \
		ASSERT_EQ(0, compute(list, NULL, 0))  \
		TH_LOG("%s", pmuuser_error());        \
		EXPECT_NEAR(expected, values[0].all); \
	} while (0)

#define REFUSED(list, error, words)                             \
	do {                                                    \
		EXPECT_EQ(-(error), compute(list, NULL, 0));    \
		EXPECT_NE(NULL, strstr(pmuuser_error(), words)) \
		TH_LOG("%s", pmuuser_error());                  \
	} while (0)

#define EXPECT_TOPDOWN(frontend, backend, retiring, bad)      \
	do {                                                  \
		GIVES("topdown", 100 * (frontend));           \
		EXPECT_NEAR(100 * (backend), values[1].all);  \
		EXPECT_NEAR(100 * (retiring), values[2].all); \
		EXPECT_NEAR(100 * (bad), values[3].all);      \
		EXPECT_LE(metrics->events->count, 6);         \
	} while (0)

TEST(topdown_on_arms_cores)
{
	double c = n(0x11), fe = n(0x3e), be = n(0x3d), r = n(0x3a), s = n(0x3b);
	double m = n(0x10), f = n(0x8162);
	const struct {
		uint32_t midr;
		double w, k, x, y;
	} cores[] = {
		{ 0x411fd402, 8, 0, 4 * m, 0 }, { 0x410fd490, 5, 1, m, 3 * m },
		{ 0x410fd492, 5, 1, m, 3 * m }, { 0x410fd493, 5, 0, m, 3 * m },
		{ 0x411fd490, 5, 0, m, 3 * m }, { 0x6d0fd490, 5, 1, m, 3 * m },
		{ 0x6d0fd493, 5, 0, m, 3 * m }, { 0x410fd4f0, 8, 0, m, 3 * m },
		{ 0x410fd8e0, 5, 0, f, 0 },	{ 0x410fd870, 5, 0, f, 0 },
		{ 0x410fd840, 10, 0, f, 0 },	{ 0x410fd830, 10, 0, f, 0 },
		{ 0x410fd850, 10, 0, f, 0 },	{ 0x410fd8a0, 3, 0, f, 0 },
		{ 0x412fd471, 7, 0, 0, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cores); i++) {
		double w = cores[i].w, k = cores[i].k, x = cores[i].x, y = cores[i].y;
		double used = 1 - (fe + be - k * c) / (w * c);

		machine = machine_of(cores[i].midr, 0, 7);
		EXPECT_TOPDOWN((fe - k * c) / (w * c) - x / c, be / (w * c) - y / c, used * r / s,
			       used * (1 - r / s) + (x + y) / c);
	}
}

static double named(const char *name)
{
	return n(pmuuser__find_native(machine, name)->config[0]);
}

TEST(topdown_on_other_cores)
{
	double slots = 4 * n(0x11), front, back, kept;

	for (uint32_t midr = 0xc00fac30; midr <= 0xc00fac40; midr += 0x10) {
		machine = machine_of(midr, 0, 4);
		EXPECT_TOPDOWN(1 - (n(0x3b) + n(0x3d)) / slots, n(0x3d) / slots, n(0x3a) / slots,
			       (n(0x3b) - n(0x3a)) / slots);
	}
	machine = machine_of(0x481fd010, 0, 0);
	EXPECT_TOPDOWN(n(0x2014) / slots, 1 - (n(0x2014) + n(0x1b)) / slots, n(0x08) / slots,
		       (n(0x1b) - n(0x08)) / slots);

	machine = machine_of(0x4e0f0100, 0, 0);
	slots = named("cpu_slot");
	front = named("stall_slot_frontend_without_mispred") / slots;
	back = n(0x3d) / slots;
	kept = n(0x3a) / n(0x3b) * (1 - n(0x3f) / slots);
	EXPECT_TOPDOWN(front, back, kept, 1 - front - back - kept);
}

TEST(topdown_is_not_guessed)
{
	machine = machine_of(0x412fd471, 0, 0);
	REFUSED("topdown", EOPNOTSUPP, "how many slots");
	machine = one_pmu_over(0x410fd800, 0x410fd820);
	REFUSED("TopdownL1", EOPNOTSUPP, "no known formula");
	machine = one_pmu_over(0x410fd490, NEOVERSE_N2);
	REFUSED("retiring", EOPNOTSUPP, "no known formula");
}

TEST(ratios)
{
	static const struct {
		const char *name;
		unsigned int scale, over, under;
	} ratios[] = {
		{ "ipc", 1, 0x08, 0x11 },
		{ "cpi", 1, 0x11, 0x08 },
		{ "frontend_stalled_cycles", 100, 0x23, 0x11 },
		{ "backend_stalled_cycles", 100, 0x24, 0x11 },
		{ "branch_mpki", 1000, 0x22, 0x08 },
		{ "l1d_cache_mpki", 1000, 0x03, 0x08 },
		{ "l1i_cache_mpki", 1000, 0x01, 0x08 },
		{ "l2_cache_mpki", 1000, 0x17, 0x08 },
		{ "ll_cache_read_mpki", 1000, 0x37, 0x08 },
		{ "l1d_tlb_mpki", 1000, 0x05, 0x08 },
		{ "l1i_tlb_mpki", 1000, 0x02, 0x08 },
		{ "l2_tlb_mpki", 1000, 0x2d, 0x08 },
		{ "dtlb_mpki", 1000, 0x34, 0x08 },
		{ "itlb_mpki", 1000, 0x35, 0x08 },
		{ "branch_misprediction_ratio", 1, 0x22, 0x21 },
		{ "l1d_cache_miss_ratio", 1, 0x03, 0x04 },
		{ "l1i_cache_miss_ratio", 1, 0x01, 0x14 },
		{ "l2_cache_miss_ratio", 1, 0x17, 0x16 },
		{ "ll_cache_read_miss_ratio", 1, 0x37, 0x36 },
		{ "l1d_tlb_miss_ratio", 1, 0x05, 0x25 },
		{ "l1i_tlb_miss_ratio", 1, 0x02, 0x26 },
		{ "l2_tlb_miss_ratio", 1, 0x2d, 0x2f },
		{ "dtlb_walk_ratio", 1, 0x34, 0x25 },
		{ "itlb_walk_ratio", 1, 0x35, 0x26 },
		{ "load_percentage", 100, 0x70, 0x1b },
		{ "store_percentage", 100, 0x71, 0x1b },
		{ "integer_dp_percentage", 100, 0x73, 0x1b },
		{ "simd_percentage", 100, 0x74, 0x1b },
		{ "scalar_fp_percentage", 100, 0x75, 0x1b },
		{ "crypto_percentage", 100, 0x77, 0x1b },
	};

	machine = machine_of(NEOVERSE_N2, 0, 0);
	for (size_t i = 0; i < ARRAY_SIZE(ratios); i++)
		GIVES(ratios[i].name, ratios[i].scale * n(ratios[i].over) / n(ratios[i].under));
	GIVES("branch_percentage", 100 * (n(0x78) + n(0x7a)) / n(0x1b));

	m1_tree();
	machine = read_tree();
	GIVES("ipc", n(0x8c) / n(0x02));
	GIVES("stalls", 100 * n(0x76) / n(0x02));
	GIVES("branch_misprediction_ratio", n(0xcb) / n(0x8d));
	GIVES("l1d_tlb_miss_ratio", n(0xa1) / n(0xa0));
	REFUSED("mix", EOPNOTSUPP, "there is no 'mix' here");
}

TEST(each_core_type_has_its_own_formula)
{
	a53_a76_tree();
	put_pmu("armv8_cortex_a53", "events/br_pred event=0x12");
	put_pmu("armv8_cortex_a76", "events/br_mis_pred_retired event=0x22");
	machine = read_tree();
	ASSERT_EQ(0, compute("branch_misprediction_ratio", NULL, 1));
	EXPECT_NEAR(n(0x10) / n(0x12), values[0].core_types[0]);
	EXPECT_NEAR(n(0x22) / n(0x21), values[0].core_types[1]);
	EXPECT_NEAR((n(0x10) + 2 * n(0x22)) / (n(0x12) + 2 * n(0x21)), values[0].all);

	/* The total weighs each by its slots. */
	machine = machine_of(NEOVERSE_N2, NEOVERSE_V3, 0);
	ASSERT_EQ(0, compute("retiring", NULL, 3));
	EXPECT_NEAR((5 * values[0].core_types[0] + 30 * values[0].core_types[1]) / 35,
		    values[0].all);

	/* A type that has no formula leaves no total. */
	machine = machine_of(CORTEX_A55, NEOVERSE_N2, 0);
	ASSERT_EQ(0, compute("retiring", NULL, 1));
	EXPECT_TRUE(isnan(values[0].core_types[0]) && isnan(values[0].all));
	EXPECT_FALSE(isnan(values[0].core_types[1]));
}

TEST(frequency_is_of_each_core_types_own_time)
{
	uint64_t split[][PMUUSER_MAX_CORE_TYPES] = { { 1800, 9000 }, { 1000, 3000 } };
	uint64_t counts[] = { 10800, 4000 };

	machine = machine_of(CORTEX_A55, NEOVERSE_N2, 0);
	ASSERT_EQ(0, compute("ghz", NULL, 0));
	EXPECT_STREQ("cycles:uk", metrics->events->event[0].name);
	EXPECT_STREQ("cpu/task-clock/", metrics->events->event[1].name);
	ASSERT_EQ(0, pmuuser_metrics_compute(metrics, counts, split, values));
	EXPECT_NEAR(1.8, values[0].core_types[0]);
	EXPECT_NEAR(3, values[0].core_types[1]);
	EXPECT_NEAR(2.7, values[0].all);

	machine = machine_of(NEOVERSE_N2, 0, 0);
	ASSERT_EQ(0, compute("GHz", "task-clock", 0));
	EXPECT_EQ(2, metrics->events->count);
	EXPECT_NEAR(n(0x11) / 50, values[0].all);
	REFUSED("ghz:u", EINVAL, "takes no ':u'");
}

TEST(events_are_found_however_they_are_spelled)
{
	machine = machine_of(CORTEX_A55, NEOVERSE_N2, 0);
	ASSERT_EQ(0,
		  compute("IPC x=Busy/2", "armv8_pmuv3_0/r8/ armv8_pmuv3_1/r8/ r11/name=busy/", 1));
	EXPECT_EQ(3, metrics->events->count);
	EXPECT_NEAR(3 * n(8) / (2 * n(0x11)), values[0].all);
	EXPECT_NEAR(n(0x11), values[1].all);
	ASSERT_EQ(0, compute("ipc:k", "cycles", 1));
	EXPECT_STREQ("cycles:k", metrics->events->event[2].name);
}

TEST(expressions)
{
	machine = machine_of(NEOVERSE_N2, 0, 0);
	GIVES("x = 1e3 * branch-misses / instructions", 1000 * n(0x10) / n(8));
	GIVES("x=cycles-branch-misses-branches", n(0x11) - n(0x10) - n(0x21));
	GIVES("x=cycles:k-cycles:u+2*-3-(4-.5)/7", -6.5);
	GIVES("x=max(r8, 1) + MIN (cycles, 2),", n(8) + 2);
	GIVES("x={cpu/event=8,long/} / #slots + branch\\-misses", n(8) / 5 + n(0x10));
	GIVES("x=ipc * task-clock", 50 * n(8) / n(0x11));
	EXPECT_EQ(1, pmuuser_metrics_size(metrics));
	ASSERT_EQ(0, compute("a=cycles/(r8-r8), b=max(a,1), c=1/(1/0), d=2*r8, e=d-r8", NULL, 0));
	EXPECT_TRUE(isnan(values[0].all) && isnan(values[1].all) && isnan(values[2].all));
	EXPECT_NEAR(n(8), values[4].core_types[0]);
}

TEST(a_failed_read_gives_no_value)
{
	uint64_t counts[] = { UINT64_MAX, UINT64_MAX };

	machine = machine_of(NEOVERSE_N2, 0, 0);
	ASSERT_EQ(0, compute("ipc", NULL, 0));
	ASSERT_EQ(0, pmuuser_metrics_compute(metrics, counts, NULL, values));
	EXPECT_TRUE(isnan(values[0].all) && isnan(values[0].core_types[0]));
}

TEST(refusals)
{
	char text[PMUUSER_MAX_LIST + 2] = "x=";

	machine = machine_of(NEOVERSE_N2, 0, 0);
	REFUSED("", EINVAL, "empty");
	REFUSED("topdwon", ENOENT, "did you mean 'topdown'?");
	REFUSED("cycles/instructions", EINVAL, "NAME=EXPRESSION");
	REFUSED("x=cylces/2", ENOENT, "in metric 'x': unknown event 'cylces'");
	REFUSED("x=(cycles", EINVAL, "expected ')' at its end");
	REFUSED("x=cycles 2", EINVAL, "an operator at column 8");
	REFUSED("x=", EINVAL, "expected an event");
	REFUSED("x=x", ENOENT, "unknown event 'x'");
	REFUSED("x=1", EINVAL, "no event");
	REFUSED("x=r8,X=r8", EINVAL, "two metrics");

	for (int i = 0; i < 64; i++)
		strcat(text, "1+1*max(0,");
	memset(stpcpy(strchr(text, 0), "1+1*r8"), ')', 64);
	GIVES(text, n(8) + 65);
	memset(text + 2, '(', 65);
	REFUSED(text, E2BIG, "the limit is 64");
	memset(text + 2, '-', PMUUSER_MAX_LIST - 2);
	REFUSED(text, E2BIG, "the limit is 64");
	strcat(text, "1");
	REFUSED(text, E2BIG, "4096 bytes");
}

TEST_HARNESS_MAIN

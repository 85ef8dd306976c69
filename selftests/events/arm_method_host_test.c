// SPDX-License-Identifier: GPL-2.0-only
/* Each of Arm's metrics and groups, on each core that Arm specifies, with made-up counts. */
#include <math.h>

#include "arm_formulas.h"
#include "events/catalog.h"
#include "events/draft.h"
#include "events/metrics.h"
#include "fake_cores.h"

#include <kselftest_harness.h>

static const struct core {
	uint32_t midr;
	unsigned int spec;
	unsigned int nr_metrics;
} cores
	[] = {
		{ 0x414fd0c1, N1, 31 },	      { 0x410fd492, N2_R0P2, 36 },
		{ 0x410fd493, N2, 36 },	      { 0x6d0fd490, N2_R0P2, 36 }, /* Cobalt 100 */
		{ 0x6d0fd493, N2, 36 },	      { 0x411fd402, V1, 36 },
		{ 0x410fd4f0, V2, 47 },	      { 0x410fd8e0, N3, 67 },
		{ 0x410fd870, N3, 67 }, /* the Cortex-A725's specification has the same formulas */
		{ 0x410fd840, V3, 67 },	      { 0x410fd830, V3, 67 }, /* V3AE */
		{ 0x410fd850, V3, 67 }, /* likewise the Cortex-X925's */
		{ 0x410fd8a0, NANO, 119 },    { 0x411fd8b2, PRO, 144 },
		{ 0x410fd900, PREMIUM, 145 }, { 0x410fd8c0, ULTRA, 145 },
	};

static struct pmuuser__machine *machine;
static struct pmuuser_metrics *metrics;
static struct pmuuser_metric_value values[PMUUSER_MAX_METRICS];

/* What Arm says of one core. */
static struct expected {
	const char *name;
	const char *unit;
	double value;
} expected[256];
static unsigned int nr_expected, spec;

/* What each event number counts. No two are alike, and the stalled slots are their two parts. */
static double n(unsigned int code)
{
	if (code == 0x3f)
		return n(0x3d) + n(0x3e);
	return code == 0x11 ? 10000019 : 20000 + code * 7919 % 1000003;
}

static void expect(const char *name, unsigned int specs, const char *unit, double value)
{
	if (specs & spec)
		expected[nr_expected++] = (struct expected){ name, unit, value };
}

static void become(const struct core *core)
{
	machine = machine_of(core->midr, 0, 0);
	spec = core->spec;
	nr_expected = 0;
	for_arms_formulas(expect, n);
}

static const struct expected *find_expected(const char *name)
{
	for (unsigned int i = 0; i < nr_expected; i++)
		if (!strcmp(expected[i].name, name))
			return &expected[i];
	return NULL;
}

/* Of a set that has @counted, or else of whatever they need. */
static int compute(const char *list, const char *counted)
{
	uint64_t split[PMUUSER_MAX_EVENTS][PMUUSER_MAX_CORE_TYPES] = {};
	uint64_t counts[PMUUSER_MAX_EVENTS] = {};
	struct pmuuser__events *events = NULL;
	int ret = counted ? pmuuser__events_parse(machine, counted, FOR_A_SET, &events) : 0;

	pmuuser_metrics_close(metrics);
	metrics = NULL;
	if (!ret)
		ret = pmuuser__metrics_new(&metrics, machine, list, events,
					   counted ? METRICS_FIXED_EVENTS : 0);
	pmuuser__events_free(events);
	for (unsigned int i = 0; !ret && i < metrics->events->count; i++)
		for (unsigned int type = 0; type < machine->nr_types; type++)
			split[i][type] = n(metrics->events->event[i].config[type]);
	return ret ?: pmuuser_metrics_compute(metrics, counts, split, values);
}

static bool is_near(double want, double got)
{
	return fabs(want - got) < 1e-9 * fabs(want);
}

TEST(each_metric_has_arms_value)
{
	for (const struct core *core = cores; core < cores + ARRAY_SIZE(cores); core++) {
		become(core);
		EXPECT_EQ(core->nr_metrics, nr_expected);
		for (struct expected *one = expected; one < expected + nr_expected; one++) {
			ASSERT_EQ(0, compute(one->name, NULL))
			TH_LOG("on %#x: %s", core->midr, pmuuser_error());
			EXPECT_TRUE(is_near(one->value, values[0].all))
			TH_LOG("%s on %#x is %f, not %f", one->name, core->midr, values[0].all,
			       one->value);
			EXPECT_STREQ(one->unit, pmuuser_metrics_unit(metrics, 0));
		}
	}
}

static bool has_word(const char *words, const char *word)
{
	char spaced[NAME_BYTES + 2];

	snprintf(spaced, sizeof(spaced), " %s ", word);
	return strstr(words, spaced);
}

/* Those that any core has if it has their events, although Arm leaves them out for some. */
static bool is_general(const char *name)
{
	return has_word(" cpi ghz l2_cache_mpki l2_cache_miss_ratio "
			"frontend_bound backend_bound retiring bad_speculation ",
			name);
}

TEST(no_other_metric_is_offered)
{
	for (const struct core *core = cores; core < cores + ARRAY_SIZE(cores); core++) {
		become(core);
		for (struct named_metric named = { 0 }; pmuuser__next_metric(&named);) {
			if (find_expected(named.name) || is_general(named.name))
				continue;
			EXPECT_EQ(-EOPNOTSUPP, compute(named.name, NULL))
			TH_LOG("%s on %#x", named.name, core->midr);
		}
	}
	/* The Cortex-X4 has level 2's events, but no specification. */
	machine = machine_of(0x410fd820, 0, 10);
	EXPECT_EQ(0, compute("x=stall_frontend_membound/stall_frontend", NULL));
	EXPECT_EQ(-EOPNOTSUPP, compute("Topdown_Frontend", NULL));
}

TEST(each_group_has_arms_members)
{
	for (const struct core *core = cores; core < cores + ARRAY_SIZE(cores); core++) {
		become(core);
		for (size_t i = 0; i < ARRAY_SIZE(arms_groups); i++) {
			const char *group = arms_groups[i][0], *members = arms_groups[i][1];
			unsigned int size = compute(group, NULL) ? 0 : metrics->nr_shown;
			unsigned int wanted = 0, found = 0;

			for (unsigned int j = 0; j < nr_expected; j++)
				wanted += has_word(members, expected[j].name);
			for (unsigned int j = 0; j < size; j++) {
				const char *name = pmuuser_metrics_name(metrics, j);

				EXPECT_TRUE(has_word(members, name))
				TH_LOG("%s has %s", group, name);
				found += !!find_expected(name);
			}
			EXPECT_EQ(wanted, found)
			TH_LOG("%s on %#x", group, core->midr);
		}
	}
}

/* An event that some types lack takes a place in the list for each of the others. */
TEST(each_group_fits_a_list_on_a_phone)
{
	static const uint32_t midrs[] = { 0x410fd8a0, 0x410fd8b0, 0x410fd900, 0x410fd8c0 };
	char pmu[32], files[48];

	new_tree("0-3\n");
	for (int cpu = 0; cpu < 4; cpu++) {
		snprintf(pmu, sizeof(pmu), "armv8_pmuv3_%d", cpu);
		snprintf(files, sizeof(files), "type %d|cpus %d", 8 + cpu, cpu);
		put_full_pmuv3(pmu, files, 0);
		put_midr(cpu, midrs[cpu]);
	}
	machine = read_tree();
	for (size_t i = 0; i < ARRAY_SIZE(arms_groups); i++) {
		EXPECT_EQ(0, compute(arms_groups[i][0], NULL))
		TH_LOG("%s: %s", arms_groups[i][0], pmuuser_error());
	}
	ASSERT_EQ(0, compute("ipc", NULL));
	EXPECT_TRUE(is_near(n(0x08) / n(0x11), values[0].core_types[0]));
	EXPECT_TRUE(is_near(n(0x08) / (n(0x11) - n(0x225)), values[0].core_types[3]));
	EXPECT_TRUE(is_near(4 * n(0x08) / (4 * n(0x11) - 3 * n(0x225)), values[0].all));
}

TEST(a_set_without_the_correction_has_the_common_metrics)
{
	machine = machine_of(0x410fd8b0, 0, 0);
	ASSERT_EQ(0, compute("ipc", "cycles,instructions"));
	EXPECT_TRUE(is_near(n(0x08) / n(0x11), values[0].all));
	ASSERT_EQ(0, compute("ipc", "cycles,instructions,r225"));
	EXPECT_TRUE(is_near(n(0x08) / (n(0x11) - n(0x225)), values[0].all));
	EXPECT_EQ(-ENODATA, compute("backend_mem_bound", "stall_backend,stall_backend_membound"));
	EXPECT_NE(NULL, strstr(pmuuser_error(), "imp_wfx_clock_cycles"));
}

/* In an expression, a metric would hide an event of its name. */
TEST(each_name_means_one_thing)
{
	machine = machine_of(0x410fd8c0, 0, 0);
	for (struct named_metric named = { 0 }, first; pmuuser__next_metric(&named);) {
		ASSERT_TRUE(pmuuser__find_metric(named.name, &first));
		EXPECT_EQ(named.next, first.next);
		EXPECT_FALSE(pmuuser__is_event(machine, named.name));
		EXPECT_FALSE(pmuuser__find_metric(named.group, &first));
	}
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* Event lists through pmuuser_open(), and the description of the machine. */
#include <errno.h>
#include <malloc.h>
#include <sched.h>

#include <kselftest_harness.h>
#include <linux/perf_event.h>
#include <pmuuser.h>

#include "support.h"

#define ROUNDS 100000
/* Room for the calls around the work, and for what real cores add. */
#define SLACK 5000

/* Spin once on each cluster, and put what each event counted in @counts. */
static int tour(const char *list, uint64_t *counts)
{
	const struct cluster *cluster;
	struct pmuuser *set;
	int ret = pmuuser_open(&set, list, 0);

	if (ret)
		return ret;
	for (int left = clusters(&cluster); left; left--, cluster++) {
		pin(0, cluster->first_cpu);
		spin(ROUNDS);
	}
	ret = pmuuser_read_all(set, counts);
	pmuuser_close(set);
	return ret;
}

#define EXPECT_SPINS(count, spins)                                \
	do {                                                      \
		EXPECT_GE(count, 2 * ROUNDS * (spins));           \
		EXPECT_LT(count, (2 * ROUNDS + SLACK) * (spins)); \
	} while (0)

TEST(every_spelling_counts_instructions)
{
	const char *const lists[] = {
		"instructions",
		" { INSTRUCTIONS }:U ",
		"inst_retired",
		on_apple() ? "r8c" : "r8",
		on_apple() ? "0x8C" : "r0008",
		on_apple() ? "cpu/event=140/" : "cpu/event=0x08/",
	};
	uint64_t count;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		ASSERT_EQ(0, tour(lists[i], &count))
		TH_LOG("%s", pmuuser_error());
		EXPECT_SPINS(count, clusters(NULL));
	}
}

TEST(a_qualified_event_counts_on_its_core_type_alone)
{
	const struct cluster *cluster;
	uint64_t count;
	char list[128];

	for (int left = clusters(&cluster); left; left--, cluster++) {
		snprintf(list, sizeof(list), "%s/instructions/", cluster->name);
		ASSERT_EQ(0, tour(list, &count))
		TH_LOG("%s", pmuuser_error());
		EXPECT_SPINS(count, 1);
	}
}

TEST(modifiers_choose_the_level)
{
	uint64_t user, kernel, both;

	if (geteuid())
		SKIP(return, "counting the kernel needs root");
	ASSERT_EQ(0, tour("instructions:u", &user));
	ASSERT_EQ(0, tour("instructions:k", &kernel));
	ASSERT_EQ(0, tour("instructions:uk", &both));
	EXPECT_SPINS(user, clusters(NULL));
	EXPECT_GT(kernel, 0);
	EXPECT_GT(both, user + 1000);
}

TEST(software_events_mix_in)
{
	uint64_t counts[3];

	pin(0, tour_cpu(1));
	ASSERT_EQ(0, tour("task-clock, instructions, cpu-migrations", counts))
	TH_LOG("%s", pmuuser_error());
	EXPECT_GT(counts[0], 0);
	EXPECT_SPINS(counts[1], clusters(NULL));
	EXPECT_EQ(clusters(NULL), counts[2]);
}

TEST(names_are_tidied)
{
	struct pmuuser *set;

	ASSERT_EQ(0, pmuuser_open(&set, "{ CPU_CYCLES Task-Clock }:U", 0));
	EXPECT_STREQ("cpu-cycles:u", pmuuser_name(set, 0));
	EXPECT_STREQ("task-clock:u", pmuuser_name(set, 1));
	pmuuser_close(set);
}

static int first_free_descriptors(void)
{
	int fds[3] = { dup(0), dup(0), dup(0) };

	for (int i = 0; i < 3; i++)
		close(fds[i]);
	return fds[0] + fds[1] + fds[2];
}

TEST(refusals_name_the_cause_and_leak_nothing)
{
	char crowd[PMUUSER_MAX_LIST] = "", endless[PMUUSER_MAX_LIST + 2] = "";
	const struct {
		const char *list;
		int error;
		const char *words;
	} cases[] = {
		{ "", EINVAL, "empty" },
		{ "cycles,,", EINVAL, "malformed" },
		{ "cycles,instrucions", ENOENT, "'instructions'" },
		{ "arm_dsu_0/cycles/", ENOENT, "not a core PMU" },
		{ "cycles,node-stores", EOPNOTSUPP, "not counted by" },
		{ crowd, ENOSPC, "does not fit" },
		{ endless, E2BIG, "too long" },
	};
	int descriptors = first_free_descriptors();
	struct pmuuser *set;
	size_t heap = 0;

	for (int i = 0; i < PMUUSER_MAX_EVENTS; i++)
		strcat(crowd, "instructions ");
	memset(endless, ' ', sizeof(endless) - 1);
	/* The early rounds read the machine and fill malloc's caches. */
	for (int round = 0; round < 40; round++) {
		heap = mallinfo2().uordblks;
		for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
			EXPECT_EQ(-cases[i].error, pmuuser_open(&set, cases[i].list, 0));
			EXPECT_EQ(NULL, set);
			EXPECT_NE(NULL, strstr(pmuuser_error(), cases[i].words))
			TH_LOG("%s", pmuuser_error());
		}
	}
	EXPECT_EQ(heap, mallinfo2().uordblks);
	EXPECT_EQ(descriptors, first_free_descriptors());
}

TEST(core_types_are_those_of_sysfs)
{
	const struct cluster *cluster;
	int count = clusters(&cluster);
	unsigned int cpus[2] = { 0, 12345 };

	ASSERT_EQ(count, pmuuser_core_types());
	for (int type = 0; type < count; type++) {
		EXPECT_STREQ(cluster[type].name, pmuuser_core_type_name(type));
		EXPECT_EQ(type, pmuuser_core_type_of(cluster[type].last_cpu));
		EXPECT_GT(pmuuser_core_type_cpus(type, NULL, 0),
			  cluster[type].last_cpu - cluster[type].first_cpu);
		EXPECT_GT(pmuuser_core_type_cpus(type, cpus, 1), 0);
		EXPECT_EQ(cluster[type].first_cpu, cpus[0]);
		EXPECT_EQ(12345, cpus[1]);
	}
	EXPECT_EQ(NULL, pmuuser_core_type_name(count));
	EXPECT_EQ(-ENOENT, pmuuser_core_type_cpus(count, NULL, 0));
	EXPECT_EQ(-ENOENT, pmuuser_core_type_of(~0U));
}

TEST(every_listed_event_opens)
{
	struct pmuuser_event_info info;
	unsigned int i;

	for (i = 0; pmuuser_list_event(i, &info) == 1; i++) {
		struct pmuuser *set;
		char list[256];

		if (info.kind == PMUUSER_KIND_SOFTWARE)
			snprintf(list, sizeof(list), "%s", info.name);
		else
			snprintf(list, sizeof(list), "%s/%s/",
				 pmuuser_core_type_name(__builtin_ctz(info.core_types)), info.name);
		EXPECT_EQ(0, pmuuser_open(&set, list, 0))
		TH_LOG("%s", pmuuser_error());
		pmuuser_close(set);
	}
	EXPECT_GE(i, 8);
}

TEST(a_list_is_described_with_no_set)
{
	const char *list = "{CPU-Cycles/name=c/ instructions}:uk, faults, user_time";
	struct pmuuser_event events[4], again;

	memset(events, 0xff, sizeof(events));
	EXPECT_EQ(4, pmuuser_parse_events(list, events, 1));
	EXPECT_EQ(UINT32_MAX, events[1].core_types);
	ASSERT_EQ(4, pmuuser_parse_events(list, events, 4));
	EXPECT_STREQ("c", events[0].name);
	EXPECT_EQ((1U << pmuuser_core_types()) - 1, events[0].core_types);
	EXPECT_TRUE(events[0].cycles && events[0].user && events[0].kernel && !events[0].grouped);
	EXPECT_TRUE(events[1].instructions && !events[1].cycles && events[1].grouped);
	EXPECT_EQ(PMUUSER_SOURCE_SOFTWARE, events[2].source);
	EXPECT_EQ(PMUUSER_SOURCE_USER_TIME, events[3].source);

	ASSERT_EQ(1, pmuuser_parse_events(events[0].spelling, &again, 1));
	EXPECT_STREQ(events[0].spelling, again.name);
	EXPECT_TRUE(again.cycles && again.kernel);
	EXPECT_EQ(-ENOENT, pmuuser_parse_events("cylces", NULL, 0));
}

TEST(each_core_type_describes_its_pmu)
{
	struct pmuuser_pmu_info info;
	unsigned int cpu;

	for (int type = 0; type < pmuuser_core_types(); type++) {
		ASSERT_EQ(0, pmuuser_core_type_pmu(type, &info));
		EXPECT_GE(info.perf_type, PERF_TYPE_RAW);
		EXPECT_TRUE(!module_loaded() || (info.counters && info.width >= 32));
		ASSERT_LT(0, pmuuser_core_type_cpus(type, &cpu, 1));
		EXPECT_NE(0, pmuuser_cpu_midr(cpu));
	}
	EXPECT_EQ(-ENOENT, pmuuser_core_type_pmu(PMUUSER_MAX_CORE_TYPES, &info));
	EXPECT_EQ(0, pmuuser_cpu_midr(CPU_SETSIZE));
}

TEST(lists_parse_after_chroot_and_setuid)
{
	char jail[] = "/tmp/jail.XXXXXX";
	uint64_t counts[2];

	if (geteuid() || !module_loaded())
		SKIP(return, "needs root and the module");
	ASSERT_EQ(0, pmuuser_prepare());
	ASSERT_NE(NULL, mkdtemp(jail));
	ASSERT_EQ(0, chdir(jail) || rmdir(jail) || chroot("."));
	ASSERT_EQ(0, become(65534));
	ASSERT_EQ(0, tour("cycles,inst_retired", counts))
	TH_LOG("%s", pmuuser_error());
	EXPECT_SPINS(counts[1], clusters(NULL));
}

TEST_HARNESS_MAIN

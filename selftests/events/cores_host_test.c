// SPDX-License-Identifier: GPL-2.0-only
/* Each core's own names, against the JSON in the kernel's source. */
#include <glob.h>

#include <json-c/json.h>

#include "events/events.h"
#include "fake_cores.h"
#include "machine/cores.h"

#include <kselftest_harness.h>

#define TABLES "build/deps/source/tools/perf/pmu-events/arch/arm64/"

static struct pmuuser__machine *machine;

/* An event's number on a core type, or a negative errno. */
static int64_t number(const char *name, unsigned int type)
{
	struct pmuuser__events *events;
	int64_t ret = pmuuser__events_parse(machine, name, FOR_A_SET, &events);

	if (!ret)
		ret = events->event[0].config[type];
	pmuuser__events_free(events);
	return ret;
}

static const char *member(struct json_object *entry, const char *key)
{
	return json_object_get_string(json_object_object_get(entry, key));
}

/* Add the events in some files to @codes, which maps a name to its number. */
static void read_codes(const char *pattern, struct json_object *shared, struct json_object *codes)
{
	glob_t files;

	if (glob(pattern, GLOB_BRACE, NULL, &files))
		errx(1, "there is no %s", pattern);
	for (char **path = files.gl_pathv; *path; path++) {
		struct json_object *entries = json_object_from_file(*path);

		for (size_t i = 0; i < json_object_array_length(entries); i++) {
			struct json_object *entry = json_object_array_get_idx(entries, i);
			const char *cited = member(entry, "ArchStdEvent");
			const char *name = member(entry, "EventName") ?: cited;
			const char *code = member(entry, "EventCode");

			if (!code && cited)
				code = member(shared, cited);
			if (name && code && !member(entry, "Unit"))
				json_object_object_add(codes, name, json_object_new_string(code));
		}
		json_object_put(entries);
	}
	globfree(&files);
}

/* A later kernel has more cores and names than the tables, but must not contradict them. */
TEST(every_core_has_the_kernels_numbers)
{
	bool same_release =
		!system("grep -q \"^ \\* $(sed -n 's/^VERSION = //p; s/^PATCHLEVEL = //p' "
			"build/deps/source/Makefile | paste -sd .),\" "
			"lib/machine/events-cores.c");
	struct json_object *shared = json_object_new_object();
	FILE *map = fopen(TABLES "mapfile.csv", "r");
	char line[256], folder[128], pattern[512];
	unsigned int midr, agreed = 0;

	ASSERT_NE(NULL, map);
	read_codes(TABLES "{common-and-microarch,recommended}.json", NULL, shared);
	while (fgets(line, sizeof(line), map)) {
		struct json_object *codes = json_object_new_object();

		if (sscanf(line, "0x%x,v1,%127[^,]", &midr, folder) != 2)
			continue;
		snprintf(pattern, sizeof(pattern), TABLES "%s/*.json", folder);
		read_codes(pattern, shared, codes);
		machine = machine_of(midr, 0, 0);
		json_object_object_foreach(codes, name, code)
		{
			int64_t ours = number(name, 0);

			if (ours < 0 && !same_release)
				continue;
			agreed++;
			EXPECT_EQ(strtol(json_object_get_string(code), NULL, 0), ours)
			TH_LOG("%s on %s", name, folder);
		}
	}
	EXPECT_GT(agreed, 4000);
}

TEST(the_table_is_in_the_order_of_its_search)
{
	for (unsigned int i = 0; i < pmuuser__nr_listed_events; i++)
		ASSERT_NE(NULL, pmuuser__find_listed(pmuuser__listed_events[i].name));
}

#define REFUSED(name, words)                                    \
	do {                                                    \
		EXPECT_EQ(-EOPNOTSUPP, number(name, 0));        \
		EXPECT_NE(NULL, strstr(pmuuser_error(), words)) \
		TH_LOG("%s", pmuuser_error());                  \
	} while (0)

TEST(one_name_has_each_clusters_number)
{
	machine = machine_of(CORTEX_A510, NEOVERSE_V3, 0);
	EXPECT_EQ(0xe2, number("STALL_FRONTEND_TLB", 0));
	EXPECT_EQ(0x815c, number("STALL_FRONTEND_TLB", 1));
}

TEST(cores_that_linux_has_no_table_for)
{
	static const struct {
		uint32_t midr;
		const char *name;
		int64_t number;
	} events[] = {
		{ 0x410fd0e0, "ld_spec", 0x70 }, /* Cortex-A76AE */
		{ 0x410fd430, "ld_spec", 0x70 }, /* A65AE */
		{ 0x410fd4d0, "sve_inst_spec", 0x8006 }, /* A715 */
		{ 0x410fd4e0, "sve_pred_spec", 0x8074 }, /* X3 */
		{ 0x410fd800, "stall_backend_ilock", 0x816c }, /* A520 */
		{ 0x410fd810, "stall_backend_rename", 0x816d }, /* A720 */
		{ 0x410fd820, "l1i_cache_hwprf", 0x8145 }, /* X4 */
		{ 0x410fd850, "l3d_cache_refill_prfm", 0x8153 }, /* X925 */
		{ 0x410fd850, "brb_filtrate", -EOPNOTSUPP },
		{ 0x410fd870, "imp_stall_backend_rstack", 0x1005 }, /* A725 */
		{ 0x410fd870, "br_immed_spec", -EOPNOTSUPP },
		{ 0x410fd8a0, "imp_wfx_clock_cycles", -EOPNOTSUPP }, /* C1-Nano */
		{ 0x410fd8b0, "imp_wfx_clock_cycles", 0x225 }, /* C1-Pro */
		{ 0x410fd8e0, "imp_ct_flush_mem", 0x121 }, /* added to the N3's */
		{ NEOVERSE_V3, "imp_near_cas", 0x17b },
	};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		machine = machine_of(events[i].midr, 0, 0);
		EXPECT_EQ(events[i].number, number(events[i].name, 0))
		TH_LOG("%s on %#x", events[i].name, events[i].midr);
	}
}

TEST(what_a_core_lacks_is_refused)
{
	machine = machine_of(CORTEX_A55, NEOVERSE_N2, 0);
	REFUSED("sve_inst_spec", "ask for armv8_pmuv3_1/sve_inst_spec/");
	REFUSED("fetch_bubble", "is not counted by armv8_pmuv3_0");
	EXPECT_EQ(0x8006, number("r8006", 0));
}

TEST(sysfs_overrules_a_list)
{
	new_tree("0\n");
	put_pmuv3("armv9_neoverse_n2", "type 8|cpus 0|events/cnt_cycles event=0x4004");
	put_midr(0, NEOVERSE_N2);
	machine = read_tree();
	EXPECT_EQ(0x70, number("ld_spec", 0));
	REFUSED("l3d_cache", "is not counted");
	REFUSED("sample_pop", "is not counted");
}

TEST(an_unknown_core_is_not_guessed_at)
{
	machine = machine_of(0x410fffe0, 0, 0);
	REFUSED("ld_spec", "no list of that core's events");
	REFUSED("ld_spec", "r70");
	EXPECT_EQ(0x04, number("l1d_cache", 0));
	machine = machine_of(0, 0, 0);
	REFUSED("ld_spec", "no CPU of it is online");
}

TEST(one_pmu_over_unlike_cores_has_what_they_share)
{
	machine = one_pmu_over(CORTEX_A510, NEOVERSE_V3);
	EXPECT_EQ(0x70, number("ld_spec", 0));
	REFUSED("stall_frontend_tlb", "unlike cores");
	machine = one_pmu_over(NEOVERSE_N2, CORTEX_A55);
	EXPECT_EQ(0x21, number("branches", 0));
	REFUSED("sve_inst_spec", "unlike cores");
	REFUSED("stall_slot", "is not counted");
	REFUSED("r3f", "is not counted");
}

TEST(unlike_cores_under_one_pmu_are_core_types)
{
	machine = one_pmu_over(NEOVERSE_N2, CORTEX_A55);
	ASSERT_EQ(2, machine->nr_types);
	EXPECT_STREQ("armv8_pmuv3.d49", machine->types[0].name);
	EXPECT_STREQ("1", machine->types[1].cpu_list);
	EXPECT_EQ(0x70, number("armv8_pmuv3/ld_spec/", 1));
	EXPECT_EQ(0x70, number("armv8_pmuv3.d05/ld_spec/", 1));
	EXPECT_EQ(0, number("armv8_pmuv3.d05/ld_spec/", 0));
	EXPECT_EQ(1, one_pmu_over(CORTEX_A55, CORTEX_A55 + 1)->nr_types);
}

TEST_HARNESS_MAIN

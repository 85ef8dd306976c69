// SPDX-License-Identifier: GPL-2.0-only
/* Finding the core PMUs in made-up sysfs trees. */
#include <pthread.h>
#include <sys/resource.h>

#include "base/text.h"
#include "base/util.h"
#include "fake_sysfs.h"
#include "machine/machine.h"

#include <kselftest_harness.h>

size_t __sanitizer_get_current_allocated_bytes(void);

TEST(core_types_are_in_cpu_order_and_uncore_is_left_out)
{
	struct pmuuser__machine *machine;

	big_little_tree();
	machine = read_tree();
	ASSERT_NE(NULL, machine);
	EXPECT_STREQ("pmuv3", machine->family->name);
	ASSERT_EQ(2, machine->nr_types);
	EXPECT_STREQ("armv9_cortex_a510", machine->types[0].name);
	EXPECT_STREQ("0-3", machine->types[0].cpu_list);
	EXPECT_EQ(11, machine->types[0].perf_type);
	EXPECT_STREQ("armv8_cortex_a76", machine->types[1].name);
	EXPECT_EQ(4, CPU_COUNT(&machine->types[1].cpus));
	EXPECT_EQ(0, CPU_COUNT(&machine->driverless));
	EXPECT_EQ(NULL, pmuuser__find_native(machine, "l3d_cache"));
	EXPECT_EQ(NULL, pmuuser__find_native(machine, "dtc_cycles"));
}

TEST(an_offline_cluster_is_still_a_core_type)
{
	struct pmuuser__machine *machine;

	big_little_tree();
	put("devices/system/cpu/online", "4-5\n");
	machine = read_tree();
	ASSERT_EQ(2, machine->nr_types);
	EXPECT_STREQ("0-3", machine->types[0].cpu_list);
	EXPECT_STREQ("4-7", machine->types[1].cpu_list);
}

TEST(x86)
{
	struct pmuuser__machine *machine;

	new_tree("0-3,8-2047\n");
	put_x86("cpu", "type 4");
	machine = read_tree();
	ASSERT_EQ(1, machine->nr_types);
	EXPECT_STREQ("other", machine->family->name);
	EXPECT_STREQ("0-3,8-1023", machine->types[0].cpu_list);

	/* x86 takes offline CPUs out of the list. */
	hybrid_x86_tree();
	put_pmu("cpu_atom", "cpus");
	machine = read_tree();
	ASSERT_EQ(2, machine->nr_types);
	EXPECT_STREQ("cpu_core", machine->types[0].name);
	EXPECT_STREQ("", machine->types[1].cpu_list);
}

TEST(no_pmu)
{
	struct pmuuser__machine *machine;

	new_tree("0-1\n");
	put_pmu("arm_dsu_0", "type 6|cpumask 0|events/cycles event=0x11");
	machine = read_tree();
	EXPECT_STREQ("none", machine->family->name);
	EXPECT_EQ(0, machine->nr_types);
	EXPECT_EQ(2, CPU_COUNT(&machine->driverless));
}

TEST(no_sysfs)
{
	struct pmuuser__machine *machine;

	EXPECT_EQ(-ENOENT, pmuuser__machine_read("/dev/null/sys", &machine));
	EXPECT_EQ(NULL, machine);
	EXPECT_NE(NULL, strstr(pmuuser_error(), "mount sysfs"));
}

TEST(a_garbled_core_pmu_is_an_error_that_names_the_file)
{
	static const char *const files[] = {
		"cpus banana", "cpus 3-0",	  "cpus 0-",	"cpus 0,",
		"cpus -1",     "cpus 0 1",	  "cpus 0,,1",	"cpus 99999999999999999999999",
		"type",	       "type 4294967304", "type eight", "type -1",
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		size_t before = __sanitizer_get_current_allocated_bytes();
		char culprit[64];

		big_little_tree();
		put_pmu("armv8_cortex_a76", files[i]);
		ASSERT_EQ(NULL, read_tree())
		TH_LOG("%s", files[i]);
		snprintf(culprit, sizeof(culprit), "armv8_cortex_a76/%.4s", files[i]);
		EXPECT_NE(NULL, strstr(pmuuser_error(), culprit))
		TH_LOG("%s", pmuuser_error());
		EXPECT_EQ(before, __sanitizer_get_current_allocated_bytes());
	}
}

TEST(a_garbled_event_is_left_out)
{
	struct pmuuser__machine *machine;
	char huge[8192];

	big_little_tree();
	put_pmu("armv8_cortex_a76", "events/a event=|events/b event=0x10000|events/c what=1");
	put_pmu("armv8_cortex_a76",
		"events/d|events/e event=?|events/f/g event=1|events/h,i event=1");
	put_pmu("armv8_cortex_a76", "format/x config:64|format/y config:|events/j x=1");
	put_bytes(PMUS "armv8_cortex_a76/events/k", "event=1\0,", 9);
	memset(huge, '0', sizeof(huge));
	memcpy(huge, "event=", 6);
	put_bytes(PMUS "armv8_cortex_a76/events/l", huge, sizeof(huge));
	put(PMUS "not_a_directory", "");
	put_pmu("arm_dsu_0", "type banana|cpus banana");
	machine = read_tree();
	ASSERT_NE(NULL, machine);
	EXPECT_EQ(9, pmuuser__natives(machine)->count);
}

/* A name that the search missed would be taken for an event that the core lacks. */
TEST(each_common_event_is_found_by_name)
{
	for (const struct native_entry *entry = pmuuser__pmuv3_events; entry->name; entry++)
		EXPECT_EQ(entry, pmuuser__find_pmuv3(entry->name));
}

TEST(hidden_cpus_are_only_unidentified)
{
	struct pmuuser__machine *machine;
	char path[PATH_MAX + 16];

	big_little_tree();
	snprintf(path, sizeof(path), "%s/devices", sys);
	nftw(path, remove_one, 8, FTW_DEPTH | FTW_PHYS);
	machine = read_tree();
	ASSERT_NE(NULL, machine);
	EXPECT_EQ(2, machine->nr_types);
	EXPECT_EQ(BIT(1), pmuuser__find_native(machine, "stall_backend")->types);
	EXPECT_TRUE(has_common(&machine->types[0].lacking, 0x24));
}

TEST(too_many_core_types)
{
	for (int count = PMUUSER_MAX_CORE_TYPES; count <= PMUUSER_MAX_CORE_TYPES + 1; count++) {
		struct pmuuser__machine *machine;

		new_tree("0-7\n");
		for (int i = 0; i < count; i++) {
			char name[32], files[64];

			snprintf(name, sizeof(name), "armv8_pmuv3_%d", i);
			snprintf(files, sizeof(files), "type %d|cpus %d", 10 + i, i);
			put_pmu(name, files);
		}
		EXPECT_EQ(count > PMUUSER_MAX_CORE_TYPES ? -E2BIG : 0,
			  pmuuser__machine_read(sys, &machine));
		remove_tree();
	}
}

/* Or the process would go on for good with a machine that lacks a cluster or an event. */
TEST(running_out_of_descriptors_is_an_error)
{
	struct pmuuser__machine *machine;
	struct rlimit limit, old;
	int first = dup(0), ret;

	close(first);
	big_little_tree();
	getrlimit(RLIMIT_NOFILE, &old);
	limit = old;
	for (limit.rlim_cur = first;; limit.rlim_cur++) {
		setrlimit(RLIMIT_NOFILE, &limit);
		ret = pmuuser__machine_read(sys, &machine);
		if (ret != -EMFILE)
			break;
	}
	setrlimit(RLIMIT_NOFILE, &old);
	remove_tree();
	ASSERT_EQ(0, ret);
	EXPECT_EQ(2, machine->nr_types);
	EXPECT_EQ(9, pmuuser__natives(machine)->count);
	EXPECT_EQ(first, dup(0));
}

TEST(a_long_cpu_list_is_cut_short_visibly)
{
	char text[16];
	cpu_set_t cpus;

	ASSERT_TRUE(pmuuser__parse_cpus("0,2,4-5,100,102,104", &cpus));
	pmuuser__format_cpus(&cpus, text, sizeof(text));
	EXPECT_STREQ("0,2,4-5,100,...", text);
}

static void *get_machine(void *arg)
{
	const struct pmuuser__machine *machine;

	pthread_barrier_wait(arg);
	pmuuser__machine(&machine);
	return (void *)machine;
}

TEST(racing_threads_get_one_machine)
{
	pthread_barrier_t start;
	pthread_t threads[8];
	void *machines[8];

	if (access("/sys/" PMUS, F_OK))
		SKIP(return, "this host has no perf in sysfs");
	pthread_barrier_init(&start, NULL, ARRAY_SIZE(threads));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_create(&threads[i], NULL, get_machine, &start);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		pthread_join(threads[i], &machines[i]);
		EXPECT_NE(NULL, machines[i]);
		EXPECT_EQ(machines[0], machines[i]);
	}
}

/* A thread's first message allocates its buffer, which is no leak. */
static __attribute__((__constructor__)) void fail_once(void)
{
	pmuuser__fail(EINVAL, "nothing has failed yet");
}

TEST_HARNESS_MAIN

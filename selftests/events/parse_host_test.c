// SPDX-License-Identifier: GPL-2.0-only
/* Event lists, on made-up machines. */
#include <inttypes.h>
#include <linux/perf_event.h>

#include "base/text.h"
#include "base/util.h"
#include "events/events.h"
#include "events/names.h"
#include "fake_sysfs.h"

#include <kselftest_harness.h>

size_t __sanitizer_get_current_allocated_bytes(void);

static struct pmuuser__machine *machine;

static void use(void (*make_tree)(void))
{
	make_tree();
	machine = read_tree();
	if (!machine)
		errx(1, "%s", pmuuser_error());
}

static void describe(const struct pmuuser__event *event, char *text, size_t size)
{
	pmuuser__append(text, size, "%s%s %s%s%s", text[0] ? "; " : "", event->name,
			event->user ? "U" : "", event->kernel ? "K" : "", event->cycles ? "C" : "");
	if (event->software)
		pmuuser__append(text, size, " sw:%" PRIx64, event->config[0]);
	for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
		if (event->types & BIT(type))
			pmuuser__append(text, size, " %u:%" PRIx64, event->perf_type[type],
					event->config[type]);
}

/*
 * "NAME FLAGS TYPE:CONFIG..." for each event, with U for user, K for kernel and
 * C for cycles; or the errno's name and the message. Ends the test on a leak.
 */
static const char *parsed(const char *list)
{
	size_t before = __sanitizer_get_current_allocated_bytes();
	struct pmuuser__events *events;
	static char text[8192];
	int ret = pmuuser__events_parse(machine, list, FOR_A_SET, &events);

	text[0] = '\0';
	if (ret)
		pmuuser__append(text, sizeof(text), "%s: %s", strerrorname_np(-ret),
				pmuuser_error());
	for (unsigned int i = 0; events && i < events->count; i++)
		describe(&events->event[i], text, sizeof(text));
	pmuuser__events_free(events);
	if (before != __sanitizer_get_current_allocated_bytes())
		errx(1, "'%s' leaks", list);
	return text;
}

static const char *unless(const char *text, const char *start, const char *words)
{
	return pmuuser__after(text, start) && strstr(text, words) ? "" : text;
}

#define MEANS(list, meaning) EXPECT_STREQ(meaning, parsed(list))
#define REFUSED(list, error, words) EXPECT_STREQ("", unless(parsed(list), #error ": ", words))

TEST(names)
{
	use(big_little_tree);
	MEANS("cycles", "cycles UC 11:11 10:11");
	MEANS("cpu-cycles", "cpu-cycles UC 11:11 10:11");
	MEANS("instructions,branches", "instructions U 11:8 10:8; branches U 11:21 10:21");
	MEANS("branch-instructions", "branch-instructions U 11:21 10:21");
	MEANS("branch-misses", "branch-misses U 11:10 10:10");
	MEANS("cache-misses", "cache-misses U 11:3 10:3");
	MEANS("cache-references", "cache-references U 11:4 10:4");
	MEANS("L1-dcache-load-misses", "L1-dcache-load-misses U 11:3 10:3");
	MEANS("l1d-read-miss", "L1-dcache-load-misses U 11:3 10:3");
	MEANS("L1-data-refs", "L1-dcache-loads U 11:4 10:4");
	MEANS("dtlb-misses", "dTLB-load-misses U 11:5 10:5");
	MEANS("inst_retired", "inst_retired U 11:8 10:8");
	MEANS("l1d_cache", "l1d_cache U 11:4 10:4");
	MEANS("pmuuser/thread_dtlb_misses/u", "pmuuser/dTLB-load-misses/u U 11:5 10:5");
}

TEST(numbers)
{
	use(big_little_tree);
	MEANS("r8,r0008", "r8 U 11:8 10:8; r0008 U 11:8 10:8");
	MEANS("0x08,r0x8", "0x08 U 11:8 10:8; r0x8 U 11:8 10:8");
	MEANS("r11", "r11 UC 11:11 10:11");
	MEANS("RFFFF,0XC0", "rffff U 11:ffff 10:ffff; 0xc0 U 11:c0 10:c0");
	MEANS("cpu/event=17/", "cpu/event=17/ UC 11:11 10:11");
	MEANS("cpu/config=010/",
	      "EOPNOTSUPP: 'config=010' is not counted by armv9_cortex_a510 (CPUs 0-3) or armv8_cortex_a76 (CPUs 4-7); 'pmuuser list' shows what is");
	MEANS("armv8_cortex_a76/event=0x24,long,rdpmc=1/k",
	      "armv8_cortex_a76/event=0x24/k K 10:24");
	REFUSED("r10000", EINVAL, "16 bits");
	REFUSED("r10000000000000008", EINVAL, "64 bits");
	REFUSED("cpu/event=0x10008/", EINVAL, "out of range");
	REFUSED("cpu/event=eight/", EINVAL, "not a 64-bit number");
	REFUSED("cpu/event=8,threshold=big/", EINVAL, "term 'threshold'");
	REFUSED("cpu/cycles,instructions/", EINVAL, "either one name");
	REFUSED("cpu/rdpmc/", EINVAL, "names no event");
	REFUSED("r1e", EOPNOTSUPP, "not counted"); /* CHAIN */
	REFUSED("r4004", EOPNOTSUPP, "ask for armv8_cortex_a76/r4004/");
	REFUSED("11", ENOENT, "such as r11");
}

TEST(modifiers)
{
	use(big_little_tree);
	MEANS("r8:u,r8:k", "r8:u U 11:8 10:8; r8:k K 11:8 10:8");
	MEANS("r8:uk,r8:KU", "r8:uk UK 11:8 10:8; r8:uk UK 11:8 10:8");
	MEANS("{r8,r3:u}:k,r4", "r8:k K 11:8 10:8; r3:uk UK 11:3 10:3; r4 U 11:4 10:4");
	MEANS("armv8_cortex_a76/r8/:k", "armv8_cortex_a76/r8/k K 10:8");
	MEANS("cycles:pp,r8:kPD", "cycles UC 11:11 10:11; r8:k K 11:8 10:8");
	REFUSED("cycles:u=0:k=0", EINVAL, "nothing to count");
	REFUSED("cycles:uh", EINVAL, "':uh' is not supported");
}

TEST(terms_that_change_no_count)
{
	use(big_little_tree);
	MEANS("cpu/event=0x11,name=cyc/", "cyc UC 11:11 10:11");
	MEANS("cycles/name=Foo/k", "Foo KC 11:11 10:11");
	MEANS("cpu/name='=a,b/c:d',r8/", "=a,b/c:d U 11:8 10:8");
	MEANS("cycles/period=1000/,r8//u", "cycles UC 11:11 10:11; r8:u U 11:8 10:8");
	MEANS("cpu/cycles,freq=99/", "cpu/cycles/ UC 11:11 10:11");
	MEANS("cs/name=s/,software/faults/", "s U sw:3; faults U sw:2");
	MEANS("{r8,},cs, ", "r8 U 11:8 10:8; cs U sw:3");
	REFUSED("cycles/event=8/", EINVAL, "term 'event' is not supported there");
	REFUSED("cycles/name='a/", EINVAL, "a closing quote");
	REFUSED("cylces/name=a/", ENOENT, "did you mean 'cycles'?");
}

TEST(papi_and_libpfm)
{
	use(big_little_tree);
	MEANS("papi_tot_cyc,PAPI_TOT_INS:k",
	      "PAPI_TOT_CYC UC 11:11 10:11; PAPI_TOT_INS:k K 11:8 10:8");
	MEANS("perf::CYCLES", "cycles UC 11:11 10:11");
	MEANS("perf::PERF_COUNT_HW_INSTRUCTIONS:u=1:k=0", "instructions:u U 11:8 10:8");
	MEANS("PERF_COUNT_HW_CACHE_MISSES:u=0", "cache-misses:k K 11:3 10:3");
	MEANS("perf::PERF_COUNT_HW_CACHE_L1D:READ:MISS", "L1-dcache-load-misses U 11:3 10:3");
	MEANS("PERF_COUNT_SW_PAGE_FAULTS_MIN", "minor-faults U sw:5");
	REFUSED("PAPI_FP_OPS", ENOENT, "a PAPI preset that no single event");
	REFUSED("arm_ac53::CPU_CYCLES", ENOENT, "libpfm's name for a PMU");
}

TEST(a_refusal_names_the_real_cause)
{
	static const char *const strangers[] = { "xyzzy", "wall_time", "l4d_cache", "loads", "ms" };

	use(big_little_tree);
	REFUSED("sched:sched_switch", EOPNOTSUPP, "'sched:sched_switch' is a tracepoint");
	REFUSED("syscalls:*", EOPNOTSUPP, "is a tracepoint");
	REFUSED("mem:0x1000:w", EOPNOTSUPP, "is a breakpoint");
	REFUSED("cylces:k", ENOENT, "'cycles'?");
	REFUSED("duration_time", EOPNOTSUPP, "for the whole run of a program");
	REFUSED("num_cpus", ENOENT, "a constant");
	for (size_t i = 0; i < ARRAY_SIZE(strangers); i++)
		REFUSED(strangers[i], ENOENT, "'; 'pmuuser list' shows");
}

TEST(software)
{
	use(big_little_tree);
	MEANS("task-clock,r8,page-faults", "task-clock U sw:1; r8 U 11:8 10:8; page-faults U sw:2");
	MEANS("context-switches,cpu-migrations", "context-switches U sw:3; cpu-migrations U sw:4");
	MEANS("{cs,faults,migrations}:uk", "cs:uk U sw:3; faults:uk UK sw:2; migrations:uk U sw:4");
	MEANS("minor-faults,major-faults:uk", "minor-faults U sw:5; major-faults:uk UK sw:6");
	MEANS("page-faults:k,task-clock:k", "page-faults:k K sw:2; task-clock:k U sw:1");
	REFUSED("armv8_cortex_a76/task-clock/", EINVAL, "software event");
}

TEST(lists_as_people_type_them)
{
	static const char *const lists[] = {
		"CYCLES,Branch-Misses:K,ARMV8_CORTEX_A76/INST_RETIRED/",
		"  cycles , branch-misses : k , armv8_cortex_a76 / inst_retired /  ",
		"cycles branch-misses:k armv8_cortex_a76/inst_retired/",
		"cycles,\r\n\tbranch_misses:k,\r\n\tarmv8-cortex-a76/inst-retired/\r\n",
		"{cycles,branch-misses:k,armv8_cortex_a76/inst_retired/}",
		"{ cycles } , { branch-misses }:k {armv8_cortex_a76/inst_retired/}",
		"\ufeffcycles,\u00a0branch\u2010misses:k,armv8_cortex_a76/inst\u2013retired/",
	};

	use(big_little_tree);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		MEANS(lists[i],
		      "cycles UC 11:11 10:11; branch-misses:k K 11:10 10:10; armv8_cortex_a76/inst_retired/ U 10:8");
}

TEST(malformed_lists)
{
	static const char *const lists[] = {
		",",	     "cycles,,", ",cycles",  "cycles,,r8", "{",		  "{}",
		"}",	     "{cycles",	 "{cycles ", "cycles}",	   "{{cycles}}",  "{r8,,}",
		"{r8}{r8}",  "{r8}k",	 "cycles:",  ":u",	   "cycles::u",	  "/cycles/",
		"cpu/",	     "cpu//",	 "cpu/r8",   "cpu/r8//",   "cpu/event=/", "cpu/r8,/",
		"cycles;r8", "'cycles'", "r8=1",     "r8\033[2J",
	};

	use(big_little_tree);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		REFUSED(lists[i], EINVAL, "malformed event list: expected");
	REFUSED("cycles,,r8", EINVAL, "an event at column 8, not ','");
	REFUSED("r8\033", EINVAL, "not byte 0x1b");
	REFUSED("", EINVAL, "empty");
	REFUSED("\t \r\n", EINVAL, "empty");
	REFUSED(NULL, EINVAL, "empty");
}

TEST(limits)
{
	static char list[PMUUSER_MAX_LIST + 2];

	use(big_little_tree);
	for (int i = 0; i < PMUUSER_MAX_EVENTS; i++)
		strcat(list, "cs ");
	EXPECT_NE(NULL, pmuuser__after(parsed(list), "cs U"));
	strcat(list, "cs");
	REFUSED(list, E2BIG, "at most 32");

	snprintf(list, sizeof(list), "%*s", PMUUSER_MAX_LIST, "cs");
	MEANS(list, "cs U sw:3");
	strcat(list, " ");
	REFUSED(list, E2BIG, "4096 bytes");

	memset(list, 'x', PMUUSER_MAX_LIST);
	list[PMUUSER_MAX_LIST] = '\0';
	REFUSED(list, EINVAL, "too long");
	snprintf(list, sizeof(list), "cpu/event=8");
	for (int i = 0; i < 100; i++)
		strcat(list, ",event=8");
	strcat(list, "/");
	REFUSED(list, EINVAL, "too many terms");
}

TEST(an_unknown_name_suggests_the_nearest)
{
	use(big_little_tree);
	REFUSED("cycels", ENOENT, "unknown event 'cycels'; did you mean 'cycles'?");
	REFUSED("r8,INSTRUCTION", ENOENT, "'instructions'?");
	REFUSED("instr", ENOENT, "'instructions'?");
	REFUSED("branchmisses", ENOENT, "'branch-misses'?");
	REFUSED("inst_retierd", ENOENT, "'inst_retired'?");
	REFUSED("L1-dcahce-load-misses", ENOENT, "'L1-dcache-load-misses'?");
	REFUSED("armv8_cortex_a76/taskclock/", ENOENT, "'task-clock'?");
}

TEST(nothing_lands_on_an_uncore_pmu)
{
	use(big_little_tree);
	MEANS("cycles,instructions", "cycles UC 11:11 10:11; instructions U 11:8 10:8");
	REFUSED("arm_dsu_0/cycles/", ENOENT, "'arm_dsu_0' is not a core PMU");
	REFUSED("arm_dsu/cycles/", ENOENT, "armv8_cortex_a76 (CPUs 4-7)");
	REFUSED("odd_uncore/instructions/", ENOENT, "not a core PMU");
	REFUSED("l3d_cache", EOPNOTSUPP, "not counted by");
	REFUSED("dtc_cycles", ENOENT, "unknown event");
}

TEST(an_event_that_one_cluster_lacks)
{
	use(a53_a76_tree);
	MEANS("branches",
	      "EOPNOTSUPP: 'branches' is not counted by armv8_cortex_a53 (CPUs 0-3); to count it on the other cores only, ask for armv8_cortex_a76/branches/");
	REFUSED("br_retired:k", EOPNOTSUPP, "ask for armv8_cortex_a76/br_retired/k");
	REFUSED("r21", EOPNOTSUPP, "ask for armv8_cortex_a76/r21/");
	REFUSED("armv8_cortex_a53/br_retired/", EOPNOTSUPP, "not counted by armv8_cortex_a53");
	REFUSED("LLC-store-misses", EOPNOTSUPP, "'LLC-store-misses' is not counted");
	REFUSED("inst_branch", EOPNOTSUPP, "not counted");
	MEANS("armv8_cortex_a76/branches/", "armv8_cortex_a76/branches/ U 9:21");
	MEANS("armv8_cortex_a53/branches/", "armv8_cortex_a53/branches/ U 8:c");
}

static void acpi_tree(void)
{
	new_tree("0-5\n");
	put_pmuv3("armv8_pmuv3_0", "type 8|cpus 0-1|events/vendor_event event=0xc1");
	put_pmuv3("armv8_pmuv3_1", "type 9|cpus 2-5|events/vendor_event event=0xd7");
}

TEST(a_name_is_resolved_for_each_core_type)
{
	use(acpi_tree);
	MEANS("vendor_event", "vendor_event U 8:c1 9:d7");
	MEANS("armv8_pmuv3/r8/", "armv8_pmuv3/r8/ U 8:8 9:8");
	MEANS("armv8_pmuv3_1/r8/", "armv8_pmuv3_1/r8/ U 9:8");
	REFUSED("armv8/r8/", ENOENT, "not a core PMU");
}

static void half_driven_tree(void)
{
	new_tree("0-5\n");
	put_pmuv3("armv8_cortex_a55", "type 8|cpus 0-3");
}

TEST(cpus_with_no_driver)
{
	use(half_driven_tree);
	REFUSED("cycles", ENODEV, "CPUs 4-5, which have no PMU driver");
	REFUSED("cpu/cycles/", ENODEV, "ask for armv8_cortex_a55/cycles/");
	MEANS("armv8_cortex_a55/cycles/,cs", "armv8_cortex_a55/cycles/ UC 8:11; cs U sw:3");
}

TEST(apple)
{
	use(m1_tree);
	MEANS("cycles,instructions", "cycles UC 6:2 7:2; instructions U 6:8c 7:8c");
	MEANS("branches,branch-misses", "branches U 6:8d 7:8d; branch-misses U 6:cb 7:cb");
	MEANS("cache-misses", "cache-misses U 6:bf 7:bf");
	MEANS("L1-dcache-load-misses", "L1-dcache-load-misses U 6:bf 7:bf");
	MEANS("L1-dcache-store-misses", "L1-dcache-store-misses U 6:c0 7:c0");
	MEANS("L1-icache-load-misses", "L1-icache-load-misses U 6:db 7:db");
	MEANS("dTLB-load-misses", "dTLB-load-misses U 6:c1 7:c1");
	MEANS("iTLB-load-misses", "iTLB-load-misses U 6:d4 7:d4");
	MEANS("INST_BRANCH_TAKEN", "inst_branch_taken U 6:90 7:90");
	MEANS("core_active_cycle,r2,r11",
	      "core_active_cycle UC 6:2 7:2; r2 UC 6:2 7:2; r11 U 6:11 7:11");
	MEANS("inst_retired", "inst_retired U 6:8c 7:8c");
	MEANS("apple_firestorm_pmu/r9f/", "apple_firestorm_pmu/r9f/ U 7:9f");
	REFUSED("r100", EINVAL, "8 bits");
	REFUSED("LLC-load-misses", EOPNOTSUPP, "not counted");
}

static void later_apple_tree(void)
{
	new_tree("0-3\n");
	put_pmu("apple_future_pmu", "type 6|cpus 0-3|format/event config:0-15");
	put_pmu("apple_future_pmu", "events/cycles event=0x11|events/instructions event=0x08");
}

TEST(later_apple_cores_do_not_get_the_m1s_numbers)
{
	use(later_apple_tree);
	MEANS("cycles,instructions,r5a3", "cycles UC 6:11; instructions U 6:8; r5a3 U 6:5a3");
	REFUSED("branches", EOPNOTSUPP, "not counted");
	REFUSED("inst_all", EOPNOTSUPP, "not counted");
}

static void plain_x86_tree(void)
{
	new_tree("0-3\n");
	put_x86("cpu", "type 4");
}

TEST(x86)
{
	use(plain_x86_tree);
	MEANS("cycles,instructions", "cycles UC 0:0; instructions U 0:1");
	MEANS("LLC-store-misses", "LLC-store-misses U 3:10102");
	MEANS("r3c,r412e", "r3c UC 4:3c; r412e U 4:412e");
	MEANS("cpu/event=0x1c0,umask=2,inv,cmask=1/",
	      "cpu/event=0x1c0,umask=2,inv,cmask=1/ U 4:1018002c0");
	REFUSED("cpu/umask=0x100/", EINVAL, "8 bits");
	REFUSED("stalled-cycles-backend", EOPNOTSUPP, "not counted by cpu");
	REFUSED("mem-loads", ENOENT, "unknown"); /* it needs config1 */
}

TEST(hybrid_x86)
{
	use(hybrid_x86_tree);
	MEANS("cycles", "cycles UC 0:400000000 0:a00000000");
	MEANS("cpu_atom/L1-dcache-load-misses/", "cpu_atom/L1-dcache-load-misses/ U 3:a00010000");
	MEANS("rc0,cpu_core/slots/", "rc0 U 4:c0 10:c0; cpu_core/slots/ U 4:400");
	REFUSED("ref-cycles", EOPNOTSUPP, "cpu_atom (CPUs 8-11)");
}

static void bare_tree(void)
{
	new_tree("0-3\n");
}

TEST(no_pmu)
{
	use(bare_tree);
	MEANS("task-clock", "task-clock U sw:1");
	REFUSED("task-clock,cycles", ENODEV, "'cycles' cannot be counted");
	REFUSED("r8", ENODEV, "no PMU");
	REFUSED("inst_retired", ENODEV, "no PMU");
	REFUSED("armv8_pmuv3/r8/", ENODEV, "no PMU");
	REFUSED("cylces", ENOENT, "'cycles'?");
}

static unsigned int types_of(const char *pmu, const char *name)
{
	struct pmuuser__events *events;
	unsigned int types = 0;
	char list[256];

	snprintf(list, sizeof(list), pmu ? "%2$s/%1$s/" : "%1$s", name, pmu);
	if (!pmuuser__events_parse(machine, list, FOR_A_SET, &events))
		types = events->event[0].software ? all_types(machine) : events->event[0].types;
	pmuuser__events_free(events);
	return types;
}

TEST(what_is_listed_parses_as_listed)
{
	static void (*const trees[])(void) = { big_little_tree, a53_a76_tree, m1_tree,
					       hybrid_x86_tree };
	struct pmuuser_event_info info;

	for (size_t tree = 0; tree < ARRAY_SIZE(trees); tree++) {
		unsigned int i;

		use(trees[tree]);
		for (i = 0; pmuuser__list_event(machine, i, &info); i++) {
			bool everywhere = info.core_types == all_types(machine);

			EXPECT_EQ(everywhere ? info.core_types : 0, types_of(NULL, info.name))
			TH_LOG("%s", info.name);
			for (unsigned int type = 0; !everywhere && type < 2; type++)
				if (info.core_types & BIT(type))
					EXPECT_EQ(BIT(type),
						  types_of(machine->types[type].name, info.name));
			EXPECT_TRUE(info.description[0] || !machine->family->id);
		}
		EXPECT_GT(i, 15);
	}
}

TEST(apple_lists_the_59_events_of_linux_and_3_of_arms_names)
{
	struct pmuuser_event_info info;
	unsigned int natives = 0;

	use(m1_tree);
	for (unsigned int i = 0; pmuuser__list_event(machine, i, &info); i++)
		natives += info.kind == PMUUSER_KIND_NATIVE;
	EXPECT_EQ(59 + 3, natives);
}

/* A thread's first message allocates its buffer, which is no leak. */
static __attribute__((__constructor__)) void fail_once(void)
{
	pmuuser__fail(EINVAL, "nothing has failed yet");
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* PMUv3p9: showing EL0 only some counters, and the fixed instruction counter. */
#include "plain.h"
#include "registers.h"
#include "system.h"
#include "vcpu.h"

#define INSTRUCTION_BIT (1ULL << PMUUSER_SLOT_PMUV3_INSTRUCTIONS)

#define NEED_ALL_FIXED()                                                              \
	do {                                                                          \
		NEED_MODEL();                                                         \
		NEED(info_now().usable_high, "a cluster has no instruction counter"); \
	} while (0)

static struct pmuuser_ioc_info info_now(void)
{
	struct pmuuser_ioc_info info = {};

	module_info(&info);
	return info;
}

static uint64_t borrowed(void)
{
	struct pmuuser_ioc_info info = info_now();

	return (uint64_t)info.borrowed_high << 32 | info.borrowed;
}

/* The counters that the calling thread finds anything in. It must have access. */
static uint64_t visible(void)
{
	uint64_t seen = MRS(pmccntr) ? CYCLES_BIT : 0, instructions;

	for (int n = general_counters(); n--;) {
		MSR(pmselr, n);
		seen |= MRS(pmxevcntr) ? 1U << n : 0;
	}
	__asm__ __volatile__("mrs %0, s3_3_c9_c4_0" : "=r"(instructions));
	return seen | (instructions ? INSTRUCTION_BIT : 0);
}

/* What root may be counting: the kernel, in each kind of counter of every CPU. */
static void count_the_kernel(struct __test_metadata *_metadata)
{
	static const uint16_t codes[] = { CPU_CYCLES, INST_RETIRED, BR_RETIRED };

	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		for (int i = 0; i < ARRAY_SIZE(codes); i++) {
			struct perf_event_attr attr = stock_cycles(cluster_of(cpu));

			attr.config = codes[i];
			attr.pinned = 1;
			ASSERT_GE(perf_open(&attr, -1, cpu, -1), 0);
		}
	}
}

static const struct perf_event_mmap_page *map_reader(void)
{
	struct perf_event_attr attr = hardware_event(INSTRUCTIONS);

	attr.config1 = STOCK_RDPMC;
	return mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, perf_open(&attr, 0, -1, -1), 0);
}

SYSTEM_TEST(an_owner_sees_its_own_counters_alone)
{
	struct perf_event_attr attached = pmuuser_event(PMUUSER_GENERIC_CYCLES);
	struct pmuuser *set;
	uint64_t own;

	NEED_ALL_FIXED();
	count_the_kernel(_metadata);
	ASSERT_EQ(pmuuser_open(&set, "branches", PMUUSER_NEED_DIRECT), 0);
	own = borrowed();
	attached.exclude_kernel = 0;
	ASSERT_GE(perf_open(&attached, 0, -1, -1), 0);
	for (int i = 0; i < 4; i++) {
		ASSERT_EQ(pin(0, tour_cpu(i)), 0);
		EXPECT_EQ(visible(), own);
	}
}

SYSTEM_TEST(so_does_an_adopted_reader)
{
	const struct perf_event_mmap_page *page;

	NEED_ALL_FIXED();
	NEED(!linux_is_before(6, 13), "this driver hides nothing");
	count_the_kernel(_metadata);
	ASSERT_EQ(write_file(USER_ACCESS, "1"), 0);
	page = map_reader();
	ASSERT_NE(page, MAP_FAILED);
	for (int i = 0; i < 4; i++) {
		ASSERT_EQ(pin(0, tour_cpu(i)), 0);
		ASSERT_GT(page->index, 0);
		EXPECT_EQ(visible(), 1ULL << (page->index - 1));
	}
	EXPECT_EQ(write_file(USER_ACCESS, "0"), 0);
}

static bool reader_counts(const struct perf_event_mmap_page *page)
{
	MSR(pmselr, page->index - 1);
	return is_exactly("the reader's count", selected_gain(1000), 2001);
}

SYSTEM_TEST(a_set_and_a_reader_hide_nothing_from_each_other)
{
	const struct perf_event_mmap_page *page;
	struct meter meter;

	NEED_MODEL();
	ASSERT_EQ(write_file(USER_ACCESS, "1"), 0);
	page = map_reader();
	ASSERT_NE(page, MAP_FAILED);
	for (int i = 0; i < 2; i++) {
		OPEN_METER(&meter);
		EXPECT_TRUE(tour_is_exact(&meter));
		ASSERT_EQ(pin(0, tour_cpu(i)), 0);
		EXPECT_TRUE(reader_counts(page));
		meter_close(&meter);
		EXPECT_TRUE(reader_counts(page));
	}
	EXPECT_EQ(write_file(USER_ACCESS, "0"), 0);
}

/* While a guest runs on CPU 0, the driver will rewrite the list and KVM's copy of its access. */
static void stage_guest(struct __test_metadata *_metadata, struct vcpu *vcpu,
			struct workload *workload)
{
	struct perf_event_attr sampler = stock_cycles(cluster_of(0));

	ASSERT_EQ(pin(0, 0), 0);
	ASSERT_EQ(write_file(USER_ACCESS, "1"), 0);
	ASSERT_NE(map_reader(), MAP_FAILED);
	sampler.size = sizeof(sampler);
	sampler.config = 0x1b; /* not cycles, to leave that counter free */
	sampler.sample_period = 1000000;
	ASSERT_GE(syscall(SYS_perf_event_open, &sampler, -1, 0, -1, 0), 0);
	ASSERT_EQ(vcpu_open(vcpu, 2000000, false), 0);
	workload_vcpu(workload, vcpu)->rounds = 1000;
}

static void stop_instruction_counter(void)
{
	__asm__ __volatile__("msr s3_3_c9_c6_0, %0\n isb" : : "r"((uint64_t)NOT_USER));
}

SYSTEM_TEST(an_owner_that_runs_a_guest_reads_no_zero_and_cannot_write)
{
	struct workload workload = {};
	struct meter meter;
	struct vcpu vcpu;

	NEED_MODEL();
	NEED(have_kvm(), "needs --el2");
	stage_guest(_metadata, &vcpu, &workload);
	OPEN_METER(&meter);
	for (int i = 0; i < 3; i++) {
		EXPECT_TRUE(meter_run(&meter, &workload));
		workload_run(&workload);
		stop_instruction_counter();
		EXPECT_TRUE(spin_is_exact(&meter));
	}
	EXPECT_EQ(write_file(USER_ACCESS, "0"), 0);
}

SYSTEM_TEST(a_thread_under_run_that_runs_a_guest_keeps_its_pmu)
{
	struct workload workload = {};
	struct vcpu vcpu;

	NEED_MODEL();
	NEED(have_kvm(), "needs --el2");
	ASSERT_EQ(enter_run(0), 0);
	MSR(pmccntr, 0);
	stage_guest(_metadata, &vcpu, &workload);
	for (uint64_t start = 1ULL << 40; start < 4ULL << 40; start += 1ULL << 40) {
		workload_run(&workload);
		EXPECT_NE(MRS(pmccntr), 0);
		MSR(pmccntr, start);
		EXPECT_ABOUT(start, 1000, MRS(pmccntr));
	}
	EXPECT_EQ(write_file(USER_ACCESS, "0"), 0);
}

SYSTEM_TEST(an_owners_writes_change_nothing)
{
	struct meter meter;

	NEED_ALL_FIXED();
	ASSERT_EQ(pin(0, 0), 0);
	OPEN_METER(&meter);
	MSR(pmcntenclr, -1);
	MSR(pmccfiltr, NOT_USER);
	MSR(pmselr, general_counters() - 1);
	MSR(pmxevtyper, NOT_USER);
	stop_instruction_counter();
	EXPECT_TRUE(spin_is_exact(&meter));
}

SYSTEM_TEST(a_sets_instructions_take_the_fixed_counter_if_every_core_has_one)
{
	struct pmuuser_ioc_info info = info_now();
	bool all = true;
	struct meter meter;

	NEED_MODEL();
	for (unsigned int i = 0; i < info.nr_types; i++)
		all &= info.types[i].slots_high;
	OPEN_METER(&meter);
	EXPECT_EQ(!!(borrowed() & INSTRUCTION_BIT), all);
	EXPECT_EQ(__builtin_popcountll(borrowed()), METER_EVENTS);
	EXPECT_TRUE(tour_is_exact(&meter));
}

SYSTEM_TEST(a_set_can_have_every_counter)
{
	char list[256] = "cycles,instructions";
	uint64_t counts[PMUUSER_MAX_EVENTS];
	struct pmuuser *set, *other;

	NEED_ALL_FIXED();
	for (int n = general_counters(); n--;)
		strcat(list, ",r8");
	ASSERT_EQ(pmuuser_open(&set, list, PMUUSER_NEED_DIRECT | PMUUSER_DISABLED), 0);
	ASSERT_EQ(pmuuser_enable(set), 0);
	hop(ROUNDS);
	ASSERT_EQ(pmuuser_disable(set) ?: pmuuser_read_all(set, counts), 0);
	EXPECT_ABOUT(HOP_WORK(ROUNDS), HOP_OVERHEAD, counts[1]);
	for (int n = general_counters(); n--;)
		EXPECT_EQ(counts[2 + n], counts[1]);
	EXPECT_EQ(pmuuser_open(&other, "instructions", PMUUSER_NEED_MODULE), -ENOSPC);
	EXPECT_EQ(shell("pmuuser info | grep -q 'the instruction counter'"), 0);
}

SYSTEM_TEST(a_caller_that_does_not_know_the_slot_is_not_given_it)
{
	struct pmuuser_ioc_event event = { PMUUSER_EVENT_USER, 1, { INST_RETIRED } };
	struct pmuuser_ioc_open arg = { .size = sizeof(arg),
					.flags = PMUUSER_OPEN_DIRECT,
					.nr_events = 1,
					.events = (uintptr_t)&event };

	NEED_ALL_FIXED();
	ASSERT_GE(ioctl(open(PMUUSER_DEVICE, O_RDONLY), PMUUSER_IOC_OPEN, &arg), 0);
	EXPECT_EQ(borrowed(), 1U << (general_counters() - 1));
}

/* Its read of the instruction counter then traps, and so is not itself counted. */
SYSTEM_TEST(an_owner_that_comes_under_run_has_both)
{
	struct pmuuser *set;
	uint64_t before;

	NEED_ALL_FIXED();
	ASSERT_EQ(pmuuser_open(&set, "instructions", PMUUSER_NEED_DIRECT), 0);
	ASSERT_EQ(enter_run(0), 0);
	MSR(pmselr, 0);
	MSR(pmxevtyper, NOT_KERNEL | INST_RETIRED);
	MSR(pmcntenset, 1);
	EXPECT_EQ(selected_gain(1000), 2001);
	before = pmuuser_read(set, 0);
	hop(ROUNDS);
	EXPECT_ABOUT(HOP_WORK(ROUNDS), HOP_OVERHEAD, pmuuser_read(set, 0) - before);

	pmuuser_close(set);
	ASSERT_EQ(pmuuser_open(&set, "instructions", PMUUSER_NEED_DIRECT), 0);
	EXPECT_EQ(borrowed() & INSTRUCTION_BIT, 0);
}

TEST_F(plain, a_group_that_needs_the_instruction_counter_is_whole)
{
	struct perf_event_attr branches = hardware_event(BRANCH_INSTRUCTIONS);
	int leader;

	NEED_ALL_FIXED();
	leader = perf_open(&self->attr, 0, -1, -1);
	for (int n = general_counters(); n--;)
		ASSERT_GE(perf_open(&branches, 0, -1, leader), 0);
	EXPECT_EQ(perf_open(&branches, 0, -1, leader), -EINVAL);
	ioctl(leader, PERF_EVENT_IOC_RESET, 0);
	hop(ROUNDS);
	EXPECT_WHOLE(leader, HOP_WORK(ROUNDS));
}

TEST_F(plain, instructions_are_whole_wherever_the_fixed_counter_is)
{
	int fd = perf_open(&self->attr, 0, -1, -1);

	hop(ROUNDS);
	EXPECT_WHOLE(fd, HOP_WORK(ROUNDS));
}

TEST_HARNESS_MAIN

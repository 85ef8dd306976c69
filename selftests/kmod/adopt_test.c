// SPDX-License-Identifier: GPL-2.0-only
/* Plain perf events, under "pmuuser run" and with adopt=1. */
#include <ctype.h>
#include <sys/prctl.h>

#include "perf_events.h"
#include "upset.h"

#define ROUNDS 20000
#define ADOPT "/sys/module/pmuuser/parameters/adopt"
#define TURN 4000000 /* a tick of the lab's kernels, in instructions */
#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

struct timed {
	uint64_t count, enabled, running;
};

FIXTURE(plain)
{
	struct perf_event_attr attr;
};

FIXTURE_VARIANT(plain)
{
	bool by_parameter;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(plain, under_run) { .by_parameter = false };
FIXTURE_VARIANT_ADD(plain, for_everyone) { .by_parameter = true };
/* clang-format on */

static struct perf_event_attr plain_event(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr){ .type = type,
					 .config = config,
					 .read_format = TIMES,
					 .exclude_kernel = 1,
					 .exclude_hv = 1 };
}

#define hardware_event(name) plain_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name)

FIXTURE_SETUP(plain)
{
	NEED_MODULE();
	NEED_EXACT();
	ASSERT_EQ(variant->by_parameter ? shell("pmuuser load --adopt") : enter_run(0), 0);
	self->attr = hardware_event(INSTRUCTIONS);
	pin(0, 0);
}

FIXTURE_TEARDOWN(plain)
{
	write_file(ADOPT, "0");
	write_file(USER_ACCESS, "0");
}

static struct timed read_timed(int fd)
{
	struct timed timed = {};

	read(fd, &timed, sizeof(timed));
	return timed;
}

#define EXPECT_WHOLE(fd, least)                                      \
	do {                                                         \
		struct timed timed_ = read_timed(fd);                \
		EXPECT_ABOUT(least, 2 * HOP_OVERHEAD, timed_.count); \
		EXPECT_EQ(timed_.running, timed_.enabled);           \
	} while (0)

static int general_counters(void)
{
	struct pmuuser_ioc_info info;

	module_info(&info);
	return __builtin_popcount(info.usable) - 1 - on_apple();
}

TEST_F(plain, generic_and_raw_events_are_whole)
{
	struct perf_event_attr raw = plain_event(PERF_TYPE_RAW, on_apple() ? 0x8d : 0x21);
	int instructions = perf_open(&self->attr, 0, -1, -1), branches = perf_open(&raw, 0, -1, -1);

	hop(ROUNDS);
	EXPECT_WHOLE(instructions, HOP_WORK(ROUNDS));
	EXPECT_WHOLE(branches, HOP_WORK(ROUNDS) / 2);
}

TEST_F(plain, a_cache_event_runs_on_every_cluster)
{
	struct perf_event_attr attr =
		plain_event(PERF_TYPE_HW_CACHE,
			    PERF_COUNT_HW_CACHE_DTLB | PERF_COUNT_HW_CACHE_RESULT_MISS << 16);
	int fd = perf_open(&attr, 0, -1, -1);
	struct timed timed;

	ASSERT_GE(fd, 0);
	hop(ROUNDS);
	timed = read_timed(fd);
	EXPECT_GT(timed.running, 0);
	EXPECT_EQ(timed.running, timed.enabled);
}

/* Under "pmuuser run" its cycles share a register with the thread's own PMU. */
TEST_F(plain, a_group_that_fills_the_core_is_whole)
{
	struct perf_event_attr attr = hardware_event(CPU_CYCLES);
	int fds[33], size = 0;

	attr.disabled = 1;
	while (size <= general_counters()) {
		fds[size] = perf_open(&attr, 0, -1, size ? fds[0] : -1);
		ASSERT_GE(fds[size++], 0);
		attr = on_apple() ? hardware_event(CPU_CYCLES) : self->attr;
	}
	ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0);
	hop(ROUNDS);
	ioctl(fds[0], PERF_EVENT_IOC_DISABLE, 0);
	for (int i = 0; i < size; i++) {
		struct timed timed = read_timed(fds[i]);

		EXPECT_GE(timed.count, HOP_WORK(ROUNDS));
		EXPECT_LE(timed.count, 3 * (HOP_WORK(ROUNDS) + HOP_OVERHEAD));
		EXPECT_EQ(timed.running, timed.enabled);
	}
	/* One that could run nowhere is refused, as by the driver. */
	while (size < 33 && (fds[size] = perf_open(&attr, 0, -1, fds[0])) >= 0)
		size++;
	EXPECT_EQ(fds[size], -EINVAL);
}

TEST_F(plain, threads_and_children_inherit)
{
	int fd;

	self->attr.inherit = 1;
	fd = perf_open(&self->attr, 0, -1, -1);
	hop_in_thread(ROUNDS);
	hop_in_child(ROUNDS);
	EXPECT_ABOUT(2 * HOP_WORK(ROUNDS), 10 * HOP_OVERHEAD, read_timed(fd).count);
}

static volatile sig_atomic_t signals;

static void on_overflow(int signo)
{
	signals++;
}

TEST_F(plain, one_period_follows_the_thread)
{
	int fd;

	self->attr.sample_period = 5 * ROUNDS * 3 / 2;
	self->attr.precise_ip = 1;
	fd = perf_open(&self->attr, 0, -1, -1);
	signal(SIGIO, on_overflow);
	ASSERT_EQ(fcntl(fd, F_SETOWN, getpid()) || fcntl(fd, F_SETFL, O_ASYNC), 0);
	hop(5 * ROUNDS);
	EXPECT_EQ(signals, HOP_WORK(5 * ROUNDS) / self->attr.sample_period);
}

TEST_F(plain, events_that_name_their_pmus_add_up_once)
{
	const struct cluster *list;
	int count = clusters(&list), fds[2][PMUUSER_MAX_CORE_TYPES];
	uint64_t sums[2] = {};

	for (int i = 0; i < count; i++) {
		struct perf_event_attr attr = stock_instructions(&list[i]);

		fds[0][i] = perf_open(&attr, 0, -1, -1);
		attr = self->attr;
		attr.config |= (uint64_t)list[i].perf_type << 32;
		fds[1][i] = on_apple() ? -1 : perf_open(&attr, 0, -1, -1);
	}
	hop(ROUNDS);
	for (int i = 0; i < count; i++) {
		sums[0] += perf_count(fds[0][i]);
		sums[1] += read_timed(fds[1][i]).count;
	}
	EXPECT_ABOUT(HOP_WORK(ROUNDS), 2 * HOP_OVERHEAD, sums[0]);
	/* Older drivers take no PMU in the high half of a config. */
	if (fds[1][0] >= 0)
		EXPECT_ABOUT(HOP_WORK(ROUNDS), 2 * HOP_OVERHEAD, sums[1]);
}

/* Each must get most of its fair share, on a CPU that it never leaves. */
static void expect_fair_turns(struct __test_metadata *_metadata, int ours, int stock,
			      bool stock_first)
{
	struct perf_event_attr attr[] = { plain_event(PERF_TYPE_RAW, on_apple() ? 0x04 : 0x08),
					  plain_event(cluster_of(0)->perf_type,
						      on_apple() ? 0x04 : 0x08) };
	int fds[64], total = ours + stock;

	for (int i = 0; i < total; i++)
		ASSERT_GE(fds[i] = perf_open(&attr[stock_first ? i < stock : i >= ours], 0, -1, -1),
			  0);
	/* Two that share one counter are only 1/18 above the bound, so a turn must be much less. */
	stride(10 * total * TURN / STRIDE);
	prctl(PR_TASK_PERF_EVENTS_DISABLE);
	for (int i = 0; i < total; i++) {
		struct timed timed = read_timed(fds[i]);

		EXPECT_GT(timed.running * total, timed.enabled * general_counters() * 2 / 3)
		TH_LOG("event %d", i);
		if (!on_apple() && !strstr(getenv("PMUUSER_LAB_KERNEL"), "debug"))
			EXPECT_GT(timed.count, timed.running * 9 / 10 / 2);
	}
	close_all(fds, total);
}

TEST_F(plain, more_than_fits_takes_turns)
{
	if (variant->by_parameter) {
		expect_fair_turns(_metadata, general_counters() + 2, 0, false);
		return;
	}
	expect_fair_turns(_metadata, general_counters(), general_counters() / 2, false);
	expect_fair_turns(_metadata, general_counters() / 2, general_counters(), true);
}

TEST_F(plain, a_thread_that_runs_in_bursts_takes_turns_too)
{
	struct perf_event_attr attr = plain_event(PERF_TYPE_RAW, on_apple() ? 0x04 : 0x08);
	struct pmuuser_ioc_info info;
	int fds[33], total;

	module_info(&info);
	total = __builtin_popcount(info.types[0].slots);
	for (int i = 0; i < total; i++)
		ASSERT_GE(fds[i] = perf_open(&attr, 0, -1, -1), 0);
	for (int burst = 0; burst < 12; burst++) {
		stride(TURN / 2 / STRIDE);
		usleep(20300);
	}
	for (int i = 0; i < total; i++)
		EXPECT_GT(read_timed(fds[i]).running, 0);
}

TEST_F(plain, a_member_may_name_its_pmu)
{
	struct perf_event_attr named = stock_instructions(cluster_of(0));
	int leader = perf_open(&self->attr, 0, -1, -1), member = perf_open(&named, 0, -1, leader);

	ASSERT_GE(member, 0);
	hop(ROUNDS);
	EXPECT_GE(perf_count(member), HOP_WORK(ROUNDS) / HOPS * (HOPS / clusters(NULL)));
	EXPECT_ABOUT(perf_count(member) - 1000, 2000, read_timed(leader).count);
}

/* 0x0c is on the A55 alone. */
TEST_F(plain, an_event_that_some_cores_lack_stays_stock_even_in_a_group)
{
	struct perf_event_attr lacking = plain_event(PERF_TYPE_RAW, 0x0c);
	int leader, member, alone;
	struct timed timed;

	NEED(strstr(cluster_of(0)->name, "a55") && clusters(NULL) == 2, "needs an A55 and another");
	alone = perf_open(&lacking, 0, -1, -1);
	leader = perf_open(&self->attr, 0, -1, -1);
	member = perf_open(&lacking, 0, -1, leader);
	ASSERT_GE(member, 0);
	hop(ROUNDS);
	timed = read_timed(alone);
	EXPECT_LT(timed.running, timed.enabled * 2 / 3);
	EXPECT_ABOUT(HOP_WORK(ROUNDS) / 2, 2 * HOP_OVERHEAD, read_timed(leader).count);
	EXPECT_GT(read_timed(member).running, 0);
}

/* 0x4030 is on no core of the lab's, and the driver lets it count nothing. */
TEST_F(plain, a_member_that_no_core_counts_does_not_stop_its_group)
{
	struct perf_event_attr absent = plain_event(PERF_TYPE_RAW, 0x4030);
	int leader = perf_open(&self->attr, 0, -1, -1), member = perf_open(&absent, 0, -1, leader);

	ASSERT_GE(member, 0);
	hop(ROUNDS);
	EXPECT_WHOLE(leader, HOP_WORK(ROUNDS));
	EXPECT_EQ(read_timed(member).count, 0);
}

/* It counts its neighbour's overflows. Older drivers open it, and never give it a counter. */
TEST_F(plain, a_chain_event_cannot_join_a_group)
{
	struct perf_event_attr chain = plain_event(PERF_TYPE_RAW, 0x1e);
	int leader = perf_open(&self->attr, 0, -1, -1);

	NEED(!on_apple(), "needs a PMUv3");
	ASSERT_GE(leader, 0);
	EXPECT_LT(perf_open(&chain, 0, -1, leader), 0);
}

/* Open @size general events and then cycles as a group of @type, and start it. Returns the leader. */
static int start_group(uint32_t type, int size)
{
	struct perf_event_attr attr = plain_event(type, on_apple() ? 0x04 : 0x08);
	int leader = -1, fd = 0;

	for (int i = 0; i <= size && fd >= 0; i++) {
		attr.disabled = !i;
		attr.config = i < size ? attr.config : on_apple() ? 0x02 : 0x11;
		fd = perf_open(&attr, 0, -1, leader);
		leader = i ? leader : fd;
	}
	return fd < 0 ? fd : ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) ?: leader;
}

/* The share of a long spin, with a switch in it, for which @fd has a counter; in percent. */
static uint64_t percent_running(int fd)
{
	struct timed before = read_timed(fd), after;

	stride(3 * TURN / STRIDE);
	usleep(1000);
	stride(3 * TURN / STRIDE);
	after = read_timed(fd);
	return 100 * (after.running - before.running) / (after.enabled - before.enabled);
}

static int open_spare(int generic)
{
	struct perf_event_attr attr =
		plain_event(read_number(MODULE_PMU "type"),
			    PMUUSER_PERF_GENERIC | PMUUSER_PERF_FLEXIBLE | generic);

	return perf_open(&attr, 0, -1, -1);
}

/* Those of "pmuuser stat" with no -e are such. */
TEST(spare_events_get_only_what_stock_and_adopted_events_leave)
{
	NEED_MODULE();
	NEED_EXACT();
	NEED(!on_apple() && general_counters() > 2, "needs a PMUv3 with three counters");
	pin(0, 0);
	for (int adopted = 0; adopted < 2; adopted++) {
		ASSERT_EQ(adopted ? enter_run(0) : 0, 0);
		for (int left = 0; left <= 3; left += 3) {
			int spares[] = { open_spare(PMUUSER_GENERIC_CYCLES),
					 open_spare(PMUUSER_GENERIC_INSTRUCTIONS) };
			struct pmuuser_ioc_info info;
			struct timed timed;
			int size, group;

			module_info(&info);
			size = __builtin_popcount(info.types[0].slots) - 1 - left;
			group = start_group(adopted ? PERF_TYPE_RAW : cluster_of(0)->perf_type,
					    size);
			ASSERT_GE(group, 0);
			EXPECT_EQ(percent_running(group), 100);
			timed = read_timed(group);
			EXPECT_EQ(timed.running, timed.enabled);
			for (int i = 0; i < 2; i++)
				EXPECT_EQ(percent_running(spares[i]), left ? 100 : 0);
			for (int fd = spares[0]; fd <= group + size; fd++)
				close(fd);
		}
	}
}

/* It ends before perf would next look at the times of its events. */
TEST(a_spare_event_shows_that_a_brief_child_displaced_it)
{
	struct perf_event_attr attr = raw_event(PMUUSER_PERF_GENERIC | PMUUSER_PERF_FLEXIBLE);
	struct pmuuser_ioc_info info;
	struct timed timed;
	pid_t child;
	int fd;

	NEED_MODULE();
	NEED_EXACT();
	NEED(!on_apple() && general_counters() > 2, "needs a PMUv3 with three counters");
	module_info(&info);
	pin(0, 0);
	attr.read_format = TIMES;
	attr.disabled = 0;
	attr.inherit = 1;
	fd = perf_open(&attr, 0, -1, -1);
	child = fork();
	if (!child)
		_exit(start_group(cluster_of(0)->perf_type,
				  __builtin_popcount(info.types[0].slots) - 1) < 0);
	ASSERT_EQ(reap(child), 0);
	timed = read_timed(fd);
	EXPECT_LT(timed.running, timed.enabled);
}

/* On Apple's cores only some counters count these. */
TEST(an_adopted_group_runs_beside_the_default_events_of_stat)
{
	struct perf_event_attr instructions = hardware_event(INSTRUCTIONS);
	struct perf_event_attr branches = hardware_event(BRANCH_INSTRUCTIONS);
	int leader;

	NEED_MODULE();
	NEED_EXACT();
	ASSERT_EQ(enter_run(0), 0);
	for (int i = PMUUSER_GENERIC_CYCLES; i <= PMUUSER_GENERIC_BRANCH_MISSES; i++)
		ASSERT_GE(open_spare(i), 0);
	leader = perf_open(&instructions, 0, -1, -1);
	ASSERT_GE(perf_open(&branches, 0, -1, leader), 0);
	EXPECT_EQ(percent_running(leader), 100);
}

static bool full_stock_group_runs(uint32_t flags)
{
	pid_t child = fork();
	struct pmuuser_ioc_info info;

	if (child)
		return !reap(child);
	module_info(&info);
	_exit(pin(0, 0) || enter_run(flags) ||
	      enter_run(flags ^ PMUUSER_RUN_PERF_ONLY) != -EEXIST ||
	      percent_running(start_group(cluster_of(0)->perf_type,
					  __builtin_popcount(info.types[0].slots) - 1)) != 100);
}

TEST(perf_only_leaves_a_stock_group_every_counter)
{
	NEED_MODULE();
	NEED_EXACT();
	NEED(!on_apple() && general_counters() > 2, "needs a PMUv3 with three counters");
	ASSERT_EQ(shell("dmesg -c >/dev/null"), 0);
	EXPECT_TRUE(full_stock_group_runs(PMUUSER_RUN_PERF_ONLY));
	EXPECT_FALSE(full_stock_group_runs(0));
	EXPECT_EQ(shell("dmesg | grep -q -e --perf-only.frees"), 0);
}

TEST_F(plain, sets_and_cpu_wide_events_come_first)
{
	struct perf_event_attr attr = plain_event(PERF_TYPE_RAW, on_apple() ? 0x04 : 0x08);
	struct perf_event_attr wide = stock_cycles(cluster_of(0));
	struct workload workload = {};
	int fds[32], pinned[2];
	struct meter meter;
	struct timed timed;

	for (int i = 0; i < general_counters(); i++)
		fds[i] = perf_open(&attr, 0, -1, -1);
	wide.pinned = 1;
	for (int i = 0; i < 1 + (general_counters() > 4); i++) {
		pinned[i] = perf_open(&wide, -1, 0, -1);
		EXPECT_NE(perf_count(pinned[i]), UINT64_MAX);
	}
	ASSERT_EQ(meter_open(&meter, PMUUSER_NEED_DIRECT), 0) TH_LOG("%s", pmuuser_error());
	workload_spin(&workload, 500000);
	EXPECT_TRUE(meter_run(&meter, &workload));
	EXPECT_NE(perf_count(pinned[0]), UINT64_MAX);

	/* And those that gave way say so. */
	timed = (struct timed){};
	for (int i = 0; i < general_counters(); i++)
		timed.enabled += read_timed(fds[i]).enabled - read_timed(fds[i]).running;
	EXPECT_GT(timed.enabled, 1000000);
}

TEST_F(plain, a_pinned_event_outranks_unpinned_stock_events)
{
	struct perf_event_attr wide = stock_cycles(cluster_of(0));
	int fds[33], fd;

	for (int i = 0; i < 33; i++)
		fds[i] = perf_open(&wide, -1, 0, -1);
	self->attr.pinned = 1;
	fd = perf_open(&self->attr, 0, -1, -1);
	hop(ROUNDS);
	EXPECT_WHOLE(fd, HOP_WORK(ROUNDS));
	EXPECT_GT(perf_count(fds[0]), 0);
}

/* It has the top counter, which a new set takes, and the others are full. */
TEST_F(plain, a_displaced_pinned_event_outranks_unpinned_ones)
{
	struct perf_event_attr attr = plain_event(PERF_TYPE_RAW, 0x08);

	NEED(!on_apple() && general_counters() > 2, "needs a PMUv3 with three counters");
	self->attr.pinned = 1;
	for (int spare = 0; spare < 2; spare++) {
		int fd = perf_open(&self->attr, 0, -1, -1), last = fd;
		struct pmuuser *set;
		uint64_t before;

		for (int i = 1; i < general_counters(); i++)
			last = spare ? open_spare(PMUUSER_GENERIC_INSTRUCTIONS) :
				       perf_open(&attr, 0, -1, -1);
		ASSERT_GT(last, fd);
		ASSERT_EQ(pmuuser_open(&set, "branches", PMUUSER_NEED_MODULE), 0);
		before = read_timed(fd).count;
		hop(ROUNDS);
		EXPECT_WHOLE(fd, before + HOP_WORK(ROUNDS));
		pmuuser_close(set);
		while (last >= fd)
			close(last--);
		pin(0, 0);
	}
}

/* Under "pmuuser run", setting a counter's type makes it the thread's own. */
static void claim_counter(uint64_t number)
{
	__asm__ __volatile__("msr pmselr_el0, %x0\n isb\n msr pmxevtyper_el0, %x1"
			     :
			     : "r"(number), "r"(0x08UL));
}

/* Only one of the two can share the cycle counter. */
TEST(the_threads_pmu_takes_a_counter_from_adopted_events)
{
	struct perf_event_attr cycles = hardware_event(CPU_CYCLES);
	struct perf_event_attr instructions = hardware_event(INSTRUCTIONS);
	int fds[3];

	NEED_MODULE();
	NEED_EXACT();
	NEED(!on_apple() && general_counters() > 2, "needs a PMUv3 with three counters");
	ASSERT_EQ(enter_run(0), 0);
	for (int i = 0; i < 3; i++)
		fds[i] = perf_open(i < 2 ? &cycles : &instructions, 0, -1, -1);
	claim_counter(general_counters() - 1);
	hop(ROUNDS);
	for (int i = 0; i < 3; i++) {
		struct timed timed = read_timed(fds[i]);

		EXPECT_GE(timed.count, HOP_WORK(ROUNDS));
		EXPECT_EQ(timed.running, timed.enabled);
	}
}

/* The least for which @fd is enabled over a sleep. The lab's clock counts instructions. */
static uint64_t cost_of_a_switch(int fd)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 20; i++) {
		uint64_t before = read_timed(fd).enabled, cost;

		usleep(1000);
		cost = read_timed(fd).enabled - before;
		least = cost < least ? cost : least;
	}
	return least;
}

/* If each looked at all the others, some hundreds would leave their thread no time to run. */
TEST(events_that_all_find_no_counter_cost_no_more)
{
	struct perf_event_attr attr = hardware_event(INSTRUCTIONS);
	uint64_t with_counters;
	int fd;

	NEED_MODULE();
	NEED_EXACT();
	NEED(!on_apple(), "needs a PMUv3");
	pin(0, 0);
	ASSERT_EQ(enter_run(0), 0);
	for (int i = 0; i < 100; i++)
		ASSERT_GE(fd = perf_open(&attr, 0, -1, -1), 0);
	with_counters = cost_of_a_switch(fd);
	for (int i = 0; i < general_counters(); i++)
		claim_counter(i);
	EXPECT_LT(cost_of_a_switch(fd), 2 * with_counters);
}

TEST(a_cpu_wide_leader_is_refused)
{
	struct perf_event_attr clock = plain_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	struct perf_event_attr wide, ours;
	struct pmuuser_ioc_info info;

	NEED_MODULE();
	module_info(&info);
	ours = plain_event(info.perf_type, PMUUSER_PERF_GENERIC | PMUUSER_GENERIC_CYCLES);
	wide = stock_cycles(cluster_of(0));
	for (int i = 0; i < 33; i++)
		perf_open(&wide, -1, 0, -1);
	EXPECT_EQ(perf_open(&ours, 0, 0, perf_open(&clock, -1, 0, -1)), -EINVAL);
}

/* perf_event_open(2)'s protocol, by PMSELR as DPDK has it. Returns 0 if there is no index. */
static uint64_t read_page(const volatile struct perf_event_mmap_page *page)
{
	uint64_t count, value;
	uint32_t seq, index;

	do {
		seq = page->lock;
		index = page->cap_user_rdpmc ? page->index : 0;
		count = page->offset;
		if (index == 32)
			__asm__ __volatile__("mrs %0, pmccntr_el0" : "=r"(value));
		else if (index)
			__asm__ __volatile__("msr pmselr_el0, %x1\n isb\n mrs %0, pmxevcntr_el0"
					     : "=r"(value)
					     : "r"(index - 1UL));
		if (index)
			count += (int64_t)(value << (64 - page->pmc_width)) >>
				 (64 - page->pmc_width);
	} while (page->lock != seq);
	return index ? count : 0;
}

static struct perf_event_mmap_page *map_event(struct perf_event_attr attr, int *fd)
{
	attr.config1 |= STOCK_RDPMC;
	*fd = perf_open(&attr, 0, -1, -1);
	return mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, *fd, 0);
}

TEST_F(plain, the_page_gives_direct_reads_on_every_cluster)
{
	struct perf_event_mmap_page *pages[2];
	uint64_t last[2] = {};
	struct mover mover;
	int fds[2];

	NEED_USER_ACCESS();
	if (variant->by_parameter) {
		EXPECT_EQ(read_page(map_event(self->attr, fds)), 0);
		EXPECT_FALSE(can_mrs());
		close(fds[0]);
		ASSERT_EQ(write_file(USER_ACCESS, "1"), 0);
	}
	pages[0] = map_event(self->attr, &fds[0]);
	pages[1] = map_event(hardware_event(CPU_CYCLES), &fds[1]);
	mover_start(&mover, 100);
	while (mover_moves(&mover) < scaled(100, 5000)) {
		for (int i = 0; i < 2; i++) {
			uint64_t now = read_page(pages[i]);

			ASSERT_LT(now - last[i] - 1, last[i] ? 2000 : 1000000);
			last[i] = now;
		}
	}
	mover_stop(&mover);
	for (int i = 0; i < 2; i++) {
		uint64_t direct = read_page(pages[i]);

		EXPECT_ABOUT(direct, 3000, read_timed(fds[i]).count);
	}
}

/* Some readers ask for all 64 bits of cycles, and some take their counter to be number 0. */
TEST_F(plain, direct_reads_are_of_the_registers_that_the_driver_gives)
{
	struct perf_event_attr cycles = hardware_event(CPU_CYCLES);
	struct perf_event_mmap_page *wide, *first;
	int fds[2];

	NEED_USER_ACCESS();
	ASSERT_EQ(write_file(USER_ACCESS, "1"), 0);
	cycles.config1 = 1;
	wide = map_event(cycles, &fds[0]);
	first = map_event(self->attr, &fds[1]);
	ASSERT_GE(fds[0], 0);
	hop(ROUNDS);
	EXPECT_EQ(wide->pmc_width, 64);
	EXPECT_GE(read_page(wide), HOP_WORK(ROUNDS));
	EXPECT_EQ(percent_running(fds[0]), 100);
	EXPECT_EQ(first->index, 1);
}

TEST_F(plain, a_reader_that_is_multiplexed_out_does_not_trap)
{
	struct perf_event_mmap_page *page;
	uint64_t value = 1;
	int fd;

	NEED_USER_ACCESS();
	ASSERT_EQ(write_file(USER_ACCESS, "1"), 0);
	page = map_event(self->attr, &fd);
	ASSERT_GT(read_page(page), 0);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	EXPECT_EQ(page->index, 0);
	__asm__ __volatile__("msr pmselr_el0, xzr\n isb\n mrs %0, pmxevcntr_el0" : "=r"(value));
}

TEST(with_perf_only_a_reader_that_is_multiplexed_out_does_not_trap)
{
	uint64_t value = 1;
	int fd;

	NEED_MODULE();
	NEED_USER_ACCESS();
	ASSERT_EQ(enter_run(PMUUSER_RUN_PERF_ONLY), 0);
	ASSERT_GT(read_page(map_event(hardware_event(INSTRUCTIONS), &fd)), 0);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	__asm__ __volatile__("msr pmselr_el0, xzr\n isb\n mrs %0, pmxevcntr_el0" : "=r"(value));
	EXPECT_EQ(value, 0);
}

static void *try_to_read(void *could)
{
	*(bool *)could = can_mrs();
	return NULL;
}

/* Starting a CPU's event makes the driver give the reader access, too. */
TEST(a_readers_access_leaves_with_it)
{
	struct perf_event_attr wide;
	pthread_t thread;
	bool could = true;
	int fd;

	NEED_MODULE();
	NEED_USER_ACCESS();
	pin(0, 0);
	wide = stock_cycles(cluster_of(0));
	ASSERT_EQ(write_file(USER_ACCESS, "1") | write_file(ADOPT, "1"), 0);
	map_event(hardware_event(INSTRUCTIONS), &fd);
	EXPECT_GE(perf_open(&wide, -1, 0, -1), 0);
	pthread_create(&thread, NULL, try_to_read, &could);
	pthread_join(thread, NULL);
	write_file(ADOPT, "0");
	write_file(USER_ACCESS, "0");
	EXPECT_FALSE(could);
}

TEST(nothing_is_adopted_unasked)
{
	struct perf_event_attr attr = hardware_event(INSTRUCTIONS);
	struct timed timed;
	int fd;

	NEED_MODULE();
	NEED_CLUSTERS();
	fd = perf_open(&attr, 0, -1, -1);
	hop(ROUNDS);
	timed = read_timed(fd);
	EXPECT_LT(timed.running, timed.enabled);
	EXPECT_LT(timed.count, HOP_WORK(ROUNDS));
}

TEST(the_extended_type_needs_no_wrapper)
{
	struct perf_event_attr attr = hardware_event(INSTRUCTIONS);
	int fd;

	NEED_MODULE();
	NEED(!linux_is_before(5, 13), "this kernel has no extended types");
	attr.config |= (uint64_t)read_number(MODULE_PMU "type") << 32;
	fd = perf_open(&attr, 0, -1, -1);
	hop(ROUNDS);
	EXPECT_WHOLE(fd, HOP_WORK(ROUNDS));
}

TEST(the_pmu_offers_the_portable_names_that_every_core_counts)
{
	struct pmuuser_event_info info;
	char path[200];

	NEED_MODULE();
	for (unsigned int i = 0; pmuuser_list_event(i, &info) > 0; i++) {
		struct pmuuser *set;
		bool opens;

		if (info.kind != PMUUSER_KIND_GENERIC && info.kind != PMUUSER_KIND_CACHE)
			continue;
		snprintf(path, sizeof(path), MODULE_PMU "events/thread_%s", info.name);
		for (char *c = path + strlen(MODULE_PMU); *c; c++)
			*c = *c == '-' ? '_' : tolower(*c);
		opens = !pmuuser_open(&set, info.name, 0);
		pmuuser_close(set);
		EXPECT_EQ(!access(path, F_OK), opens) TH_LOG("%s", path);
	}
}

TEST_HARNESS_MAIN

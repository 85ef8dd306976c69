// SPDX-License-Identifier: GPL-2.0-only
/* Plain perf events, as guests on the clusters that are not their home. */
#include <ctype.h>
#include <linux/bpf.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "plain.h"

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

	NEED(variant->under_run || !on_apple(), "Apple's driver has no cache events");
	ASSERT_GE(fd, 0);
	hop(ROUNDS);
	timed = read_timed(fd);
	EXPECT_GT(timed.running, 0);
	EXPECT_EQ(timed.running, timed.enabled);
}

/* Before Linux 6.4 the drivers count them by a number that only some cores have. */
TEST_F(plain, branches_are_whole)
{
	struct perf_event_attr attr = hardware_event(BRANCH_INSTRUCTIONS);
	int fd = perf_open(&attr, 0, -1, -1);

	hop(ROUNDS);
	EXPECT_WHOLE(fd, HOP_WORK(ROUNDS) / 2);
}

/* Apple's driver refuses such an event. */
TEST_F(plain, guests_of_kvm_need_not_be_excluded)
{
	int fd;

	self->attr.size = sizeof(self->attr);
	fd = syscall(SYS_perf_event_open, &self->attr, 0, -1, -1, 0);
	ASSERT_GE(fd, 0);
	hop(ROUNDS);
	EXPECT_WHOLE(fd, HOP_WORK(ROUNDS));
}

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

		EXPECT_GE(timed.count, least_cycles(HOP_WORK(ROUNDS)));
		EXPECT_LE(timed.count, (on_model() ? 3 : 16) * (HOP_WORK(ROUNDS) + HOP_OVERHEAD));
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

TEST_F(plain, sigtrap_comes_on_every_cluster)
{
	NEED(!linux_is_before(5, 13), "this kernel has no sigtrap");
	self->attr.sample_period = 5 * ROUNDS * 3 / 2;
	self->attr.sigtrap = 1;
	self->attr.remove_on_exec = 1;
	signal(SIGTRAP, on_overflow);
	ASSERT_GE(perf_open(&self->attr, 0, -1, -1), 0);
	hop(5 * ROUNDS);
	EXPECT_EQ(signals, HOP_WORK(5 * ROUNDS) / self->attr.sample_period);
}

static int bpf(int command, union bpf_attr attr)
{
	return syscall(SYS_bpf, command, &attr, sizeof(attr));
}

/* A program that adds one to the only element of @map. */
static int load_tally(int map)
{
	const struct bpf_insn code[] = {
		{ BPF_LD | BPF_DW | BPF_IMM, BPF_REG_1, BPF_PSEUDO_MAP_VALUE, 0, map },
		{},
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, 1 },
		{ BPF_STX | BPF_DW | BPF_XADD, BPF_REG_1, BPF_REG_0 },
		{ BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr attr = { .prog_type = BPF_PROG_TYPE_PERF_EVENT };

	attr.insns = (uintptr_t)code;
	attr.insn_cnt = ARRAY_SIZE(code);
	attr.license = (uintptr_t) "GPL";
	return bpf(BPF_PROG_LOAD, attr);
}

TEST_F(plain, a_bpf_program_runs_on_every_cluster)
{
	static union bpf_attr array = { .map_type = BPF_MAP_TYPE_ARRAY,
					.key_size = 4,
					.value_size = 8,
					.max_entries = 1 },
			      lookup;
	int map = bpf(BPF_MAP_CREATE, array), fd;
	uint32_t key = 0;
	uint64_t runs;

	NEED(map >= 0 || errno != ENOSYS, "this kernel has no BPF");
	self->attr.sample_period = 5 * ROUNDS * 3 / 2;
	fd = perf_open(&self->attr, 0, -1, -1);
	ASSERT_EQ(ioctl(fd, PERF_EVENT_IOC_SET_BPF, load_tally(map)), 0);
	hop(5 * ROUNDS);
	lookup.map_fd = map;
	lookup.key = (uintptr_t)&key;
	lookup.value = (uintptr_t)&runs;
	ASSERT_EQ(bpf(BPF_MAP_LOOKUP_ELEM, lookup), 0);
	EXPECT_EQ(runs, HOP_WORK(5 * ROUNDS) / self->attr.sample_period);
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
		fds[1][i] = perf_open(&attr, 0, -1, -1);
	}
	hop(ROUNDS);
	for (int i = 0; i < count; i++) {
		sums[0] += perf_count(fds[0][i]);
		sums[1] += read_timed(fds[1][i]).count;
	}
	EXPECT_ABOUT(HOP_WORK(ROUNDS), 2 * HOP_OVERHEAD, sums[0]);
	/* With one PMU, older drivers take none in the high half of a config. */
	if (count > 1 || fds[1][0] >= 0)
		EXPECT_ABOUT(HOP_WORK(ROUNDS), 2 * HOP_OVERHEAD, sums[1]);
}

/* An event that any general counter can count, and no fixed one. */
static struct perf_event_attr general_event(uint32_t type)
{
	return plain_event(type, on_apple() ? 0x04 : 0x1b);
}

static int counters_of(const struct cluster *cluster)
{
	struct pmuuser_ioc_info info;
	int i = 0;

	module_info(&info);
	while (info.types[i].perf_type != cluster->perf_type)
		i++;
	return __builtin_popcount(info.types[i].slots) - 1 - on_apple();
}

static void open_many(int *fds, int count, struct perf_event_attr attr)
{
	while (count--)
		*fds++ = perf_open(&attr, 0, -1, -1);
}

/* Each must get most of its fair share, on a CPU that it never leaves. */
TEST_F(plain, more_than_fits_takes_turns)
{
	int fds[33], room = counters_of(home_cluster(true)), total = room + 2;

	pin(0, home_cluster(true)->first_cpu);
	open_many(fds, total, general_event(PERF_TYPE_RAW));
	spin_for_ticks(10 * total);
	prctl(PR_TASK_PERF_EVENTS_DISABLE);
	for (int i = 0; i < total; i++) {
		struct timed timed = read_timed(fds[i]);

		EXPECT_GT(timed.running * total, timed.enabled * room * 2 / 3)
		TH_LOG("event %d", i);
		if (on_model() && !on_apple() && !strstr(getenv("PMUUSER_LAB_KERNEL"), "debug"))
			EXPECT_GT(timed.count, timed.running * 9 / 10 / 2);
	}
}

TEST_F(plain, a_thread_that_runs_in_bursts_takes_turns_too)
{
	struct perf_event_attr attr = general_event(PERF_TYPE_RAW);
	struct pmuuser_ioc_info info;
	int fds[33], total;

	module_info(&info);
	total = __builtin_popcount(info.types[0].slots);
	for (int i = 0; i < total; i++)
		ASSERT_GE(fds[i] = perf_open(&attr, 0, -1, -1), 0);
	for (int burst = 0; burst < 12; burst++) {
		spin_for_ticks(0.5);
		usleep(20300);
	}
	for (int i = 0; i < total; i++)
		EXPECT_GT(read_timed(fds[i]).running, 0);
}

TEST_F(plain, guests_use_every_counter_of_the_core)
{
	int fds[32], room = counters_of(home_cluster(true));

	pin(0, home_cluster(true)->first_cpu);
	open_many(fds, room, general_event(PERF_TYPE_RAW));
	EXPECT_EQ(percent_running(fds[0]), 100);
	EXPECT_EQ(percent_running(fds[room - 1]), 100);
}

/* With stock perf they would have every counter there, whichever came first. */
TEST_F(plain, a_clusters_own_events_lose_nothing_to_guests)
{
	const struct cluster *away = home_cluster(true);
	int guests[2], own[32], room = counters_of(away);
	struct timed timed;

	NEED_CLUSTERS();
	pin(0, away->first_cpu);
	open_many(guests, 2, general_event(PERF_TYPE_RAW));
	open_many(own, room, general_event(away->perf_type));
	EXPECT_EQ(percent_running(guests[0]), 0);
	for (int i = 0; i < room; i++) {
		timed = read_timed(own[i]);
		EXPECT_EQ(timed.running, timed.enabled);
	}
	close_all(own, 2);
	usleep(1000);
	spin_for_ticks(2);
	EXPECT_EQ(percent_running(guests[0]), 100);
	EXPECT_EQ(percent_running(guests[1]), 100);
}

/* If its cycles settled for a general counter, its last member would find none. */
TEST_F(plain, a_clusters_own_full_group_gets_the_cycle_counter_back)
{
	const struct cluster *away = home_cluster(true);
	struct perf_event_attr guest = hardware_event(CPU_CYCLES),
			       own = plain_event(away->perf_type, on_apple() ? 0x02 : 0x11);
	struct perf_event_attr member = general_event(away->perf_type);

	NEED_CLUSTERS();
	pin(0, away->first_cpu);
	ASSERT_GE(perf_open(&guest, 0, -1, -1), 0);
	own.pinned = 1;
	own.disabled = 1;
	for (int cpu_wide = 0; cpu_wide < 2; cpu_wide++) {
		int cpu = cpu_wide ? away->first_cpu : -1, fds[33], size = counters_of(away) + 1;

		fds[0] = perf_open(&own, -cpu_wide, cpu, -1);
		for (int i = 1; i < size; i++)
			ASSERT_GE(fds[i] = perf_open(&member, -cpu_wide, cpu, fds[0]), 0);
		ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0);
		usleep(1000);
		spin(ROUNDS);
		EXPECT_GE(read_timed(fds[0]).count, least_cycles(2 * ROUNDS));
		close_all(fds, size);
	}
}

/* CPU-wide events that rotate turn its group out, and perf does not look at the thread's clock. */
TEST_F(plain, a_clock_in_a_group_that_is_turned_out_keeps_its_count)
{
	const struct cluster *away = home_cluster(true);
	struct perf_event_attr clock = plain_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	struct perf_event_attr own = general_event(away->perf_type),
			       guest = general_event(PERF_TYPE_RAW);
	int full = -1, leader, member;
	struct timed timed;

	NEED_CLUSTERS();
	pin(0, away->first_cpu);
	for (int i = 0; i < counters_of(away); i++) {
		int fd = perf_open(&own, -1, away->first_cpu, full);

		full = i ? full : fd;
	}
	ASSERT_GE(perf_open(&own, -1, away->first_cpu, -1), 0);
	guest.disabled = 1;
	leader = perf_open(&guest, 0, -1, -1);
	member = perf_open(&clock, 0, -1, leader);
	ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	spin_for_ticks(10);
	ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
	timed = read_timed(member);
	EXPECT_GT(timed.running, 0);
	EXPECT_GE(timed.count, timed.running * 9 / 10);
	EXPECT_LE(timed.count, timed.running * 11 / 10);
}

TEST_F(plain, a_pinned_event_outlives_a_visit_to_an_exclusive_one)
{
	struct perf_event_attr own = general_event(home_cluster(true)->perf_type);
	int fd;

	NEED_CLUSTERS();
	own.pinned = 1;
	own.exclusive = 1;
	self->attr.pinned = 1;
	pin(0, home_cluster(false)->first_cpu);
	ASSERT_GE(perf_open(&own, -1, home_cluster(true)->first_cpu, -1), 0);
	fd = perf_open(&self->attr, 0, -1, -1);
	pin(0, home_cluster(true)->first_cpu);
	pin(0, home_cluster(false)->first_cpu);
	spin(ROUNDS);
	EXPECT_GE(read_timed(fd).count, 2 * ROUNDS);
}

/* perf would end it for good. */
TEST_F(plain, a_pinned_event_that_finds_no_room_away_counts_on_at_home)
{
	const struct cluster *away = home_cluster(true);
	int hogs[33], fd;
	struct timed timed;

	NEED_CLUSTERS();
	NEED(!on_apple(), "nothing can fill the counter of instructions");
	hog_counters(away, hogs);
	self->attr = general_event(PERF_TYPE_RAW);
	self->attr.pinned = 1;
	pin(0, home_cluster(false)->first_cpu);
	fd = perf_open(&self->attr, 0, -1, -1);
	pin(0, away->first_cpu);
	spin(ROUNDS);
	pin(0, home_cluster(false)->first_cpu);
	spin(ROUNDS);
	timed = read_timed(fd);
	EXPECT_ABOUT(2 * ROUNDS, HOP_OVERHEAD, timed.count);
	EXPECT_LT(timed.running, timed.enabled);
}

TEST_F(plain, a_member_that_names_its_pmu_keeps_its_group_there)
{
	struct perf_event_attr named = stock_instructions(home_cluster(false));
	int leader = perf_open(&self->attr, 0, -1, -1), member = perf_open(&named, 0, -1, leader);
	struct perf_event_attr branches = hardware_event(BRANCH_INSTRUCTIONS);
	int alone = perf_open(&branches, 0, -1, -1);

	NEED_CLUSTERS();
	ASSERT_GE(member, 0);
	hop(ROUNDS);
	EXPECT_WHOLE(alone, HOP_WORK(ROUNDS) / 2);
	EXPECT_GE(perf_count(member), HOP_WORK(ROUNDS) / HOPS * (HOPS / clusters(NULL)));
	EXPECT_LT(perf_count(member), HOP_WORK(ROUNDS) * 2 / 3);
	EXPECT_ABOUT(perf_count(member) - 1000, 2000, read_timed(leader).count);
}

/* 0x0c is on the A55 alone, and 0xc0 is a different event on each core. */
TEST_F(plain, a_number_that_is_not_the_same_everywhere_stays_at_home)
{
	struct perf_event_attr lacking = plain_event(PERF_TYPE_RAW, 0x0c),
			       own = plain_event(PERF_TYPE_RAW, 0xc0);
	int fds[] = { perf_open(&lacking, 0, -1, -1), perf_open(&own, 0, -1, -1) };

	NEED(strstr(cluster_of(0)->name, "a55") && clusters(NULL) == 2, "needs an A55 and another");
	hop(ROUNDS);
	for (int i = 0; i < 2; i++) {
		struct timed timed = read_timed(fds[i]);

		EXPECT_GT(timed.running, 0);
		/* A real little core takes longer than a big one. */
		EXPECT_LT(timed.running, timed.enabled * (on_model() ? 67 : 95) / 100);
	}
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

TEST_F(plain, sets_and_cpu_wide_events_come_first)
{
	struct perf_event_attr attr = general_event(PERF_TYPE_RAW);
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
	EXPECT_GT(timed.enabled, least_cycles(1000000));
}

TEST_F(plain, a_pinned_event_outranks_unpinned_stock_events)
{
	struct perf_event_attr wide = stock_cycles(cluster_of(0));
	int fds[33], fd;

	for (int i = 0; i < 33; i++)
		fds[i] = perf_open(&wide, -1, 0, -1);
	self->attr.pinned = 1;
	pin(0, home_cluster(false)->first_cpu);
	fd = perf_open(&self->attr, 0, -1, -1);
	hop(ROUNDS);
	EXPECT_WHOLE(fd, HOP_WORK(ROUNDS));
	EXPECT_GT(perf_count(fds[0]), 0);
}

TEST_F(plain, a_pinned_event_keeps_counting_when_a_set_opens)
{
	int fds[32], fd;
	struct pmuuser *set;

	NEED(!on_apple() && general_counters() > 2, "needs a PMUv3 with three counters");
	pin(0, home_cluster(true)->first_cpu);
	open_many(fds, general_counters() - 1, general_event(PERF_TYPE_RAW));
	self->attr.pinned = 1;
	fd = perf_open(&self->attr, 0, -1, -1);
	ASSERT_EQ(pmuuser_open(&set, "branches", PMUUSER_NEED_MODULE), 0);
	ioctl(fd, PERF_EVENT_IOC_RESET, 0);
	hop(ROUNDS);
	EXPECT_WHOLE(fd, HOP_WORK(ROUNDS));
}

TEST_F(plain, a_flexible_event_of_our_pmu_is_a_plain_one)
{
	struct perf_event_attr attr = plain_event(read_number(MODULE_PMU "type"),
						  PMUUSER_PERF_GENERIC | PMUUSER_PERF_FLEXIBLE |
							  PMUUSER_GENERIC_INSTRUCTIONS);
	struct pmuuser_ioc_info info;
	int fd;

	ASSERT_EQ(write_file(ADOPT, "0"), 0);
	fd = perf_open(&attr, 0, -1, -1);
	hop(ROUNDS);
	EXPECT_WHOLE(fd, HOP_WORK(ROUNDS));
	module_info(&info);
	EXPECT_EQ(info.borrowed | info.borrowed_high, 0);
}

TEST(adoption_can_be_turned_off)
{
	struct perf_event_attr attr = hardware_event(INSTRUCTIONS);
	struct timed timed;
	int fd;

	NEED_OWN_MODULE();
	NEED_CLUSTERS();
	ASSERT_EQ(write_file(ADOPT, "0"), 0);
	fd = perf_open(&attr, 0, -1, -1);
	ASSERT_EQ(write_file(ADOPT, "1"), 0);
	hop(ROUNDS);
	timed = read_timed(fd);
	EXPECT_LT(timed.running, timed.enabled);
	EXPECT_LT(timed.count, HOP_WORK(ROUNDS));
}

static void spin_for_good(uint64_t cpu)
{
	pin(0, cpu);
	for (;;)
		spin(ROUNDS);
}

/* One thread is on its counter, away from home, as the module goes. */
TEST(open_events_go_home_when_the_module_is_unloaded)
{
	struct perf_event_attr attr = hardware_event(INSTRUCTIONS);
	const char *parameters;
	struct timed before, after;
	int fd, busy_fd;
	pid_t busy;

	NEED_MODULE();
	NEED_LAB();
	NEED_CLUSTERS();
	parameters = uses_notifiers() ? "" : "notifiers=0";
	busy = fork();
	if (!busy)
		spin_for_good(home_cluster(true)->last_cpu);
	busy_fd = perf_open(&attr, busy, -1, -1);
	fd = perf_open(&attr, 0, -1, -1);
	hop(ROUNDS);
	EXPECT_WHOLE(fd, HOP_WORK(ROUNDS));
	EXPECT_GT(read_timed(busy_fd).count, 0);

	EXPECT_EQ(unload_module(), 0);
	before = read_timed(busy_fd);
	pin(0, home_cluster(true)->first_cpu);
	ioctl(fd, PERF_EVENT_IOC_RESET, 0);
	spin(ROUNDS);
	pin(0, home_cluster(false)->first_cpu);
	spin(ROUNDS);
	EXPECT_ABOUT(2 * ROUNDS, HOP_OVERHEAD, read_timed(fd).count);
	usleep(10000);
	after = read_timed(busy_fd);
	EXPECT_EQ(after.count, before.count);
	EXPECT_EQ(after.running, before.running);
	EXPECT_GT(after.enabled, before.enabled);
	kill(busy, SIGKILL);
	reap(busy);
	EXPECT_EQ(load_module(parameters), 0);
}

/* Under "pmuuser run", setting a counter's type makes it the thread's own. */
static void claim_counter(uint64_t number)
{
	__asm__ __volatile__("msr pmselr_el0, %x0\n isb\n msr pmxevtyper_el0, %x1"
			     :
			     : "r"(number), "r"(0x08UL));
}

TEST(the_threads_pmu_takes_a_counter_from_adopted_events)
{
	struct perf_event_attr cycles = hardware_event(CPU_CYCLES);
	struct perf_event_attr instructions = hardware_event(INSTRUCTIONS);
	int fds[3];

	NEED_OWN_MODULE();
	NEED(!on_apple() && general_counters() > 3, "needs a PMUv3 with four counters");
	ASSERT_EQ(enter_run(0), 0);
	for (int i = 0; i < 3; i++)
		fds[i] = perf_open(i < 2 ? &cycles : &instructions, 0, -1, -1);
	claim_counter(0);
	hop(ROUNDS);
	for (int i = 0; i < 3; i++) {
		struct timed timed = read_timed(fds[i]);

		EXPECT_GE(timed.count, least_cycles(HOP_WORK(ROUNDS)));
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

	NEED_OWN_MODULE();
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

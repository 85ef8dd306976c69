// SPDX-License-Identifier: GPL-2.0-only
/* Counting through perf_event_open() on the "pmuuser" PMU, and what it refuses. */
#include <linux/bpf.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "perf_events.h"

#define ROUNDS 100000
#define BIRTH 20000
#define MAX_SAMPLE_RATE "/proc/sys/kernel/perf_event_max_sample_rate"

/* clang-format off */
FIXTURE(perf_pmu) { struct perf_event_attr attr; };
/* clang-format on */

FIXTURE_SETUP(perf_pmu)
{
	NEED_MODULE();
	self->attr = generic_event(INSTRUCTIONS);
}

FIXTURE_TEARDOWN(perf_pmu)
{
}

static __attribute__((__noinline__)) uint64_t measure(int fd, uint64_t rounds, bool stay)
{
	ioctl(fd, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	hop_or_stay(rounds, stay);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	return perf_count(fd);
}

/* What @attr counts for ROUNDS more rounds of hop(). */
static uint64_t per_rounds(struct perf_event_attr attr)
{
	int fd = perf_open(&attr, 0, -1, -1);
	uint64_t count;

	measure(fd, 1, false);
	count = measure(fd, 2 * ROUNDS, false) - measure(fd, ROUNDS, false);
	close(fd);
	return count;
}

TEST_F(perf_pmu, the_count_is_the_same_pinned_or_moving)
{
	int fd = perf_open(&self->attr, 0, -1, -1);
	uint64_t pinned;

	ASSERT_GE(fd, 0);
	measure(fd, 1, false);
	pinned = measure(fd, ROUNDS, true);
	EXPECT_ABOUT(HOP_WORK(ROUNDS), HOP_OVERHEAD, pinned);
	EXPECT_COUNT(measure(fd, ROUNDS, false), pinned);

	/* It stands still while disabled, and goes on from there. */
	pinned = perf_count(fd);
	hop(ROUNDS);
	EXPECT_EQ(pinned, perf_count(fd));
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	hop(ROUNDS);
	EXPECT_ABOUT(pinned + HOP_WORK(ROUNDS), HOP_OVERHEAD, perf_count(fd));
	ioctl(fd, PERF_EVENT_IOC_RESET, 0);
	EXPECT_LT(perf_count(fd), HOP_OVERHEAD * (counts_are_exact() ? 1 : 100));
}

TEST_F(perf_pmu, generic_and_raw_codes_mean_the_same)
{
	NEED_OWN_MODULE();
	EXPECT_COUNT(HOP_WORK(ROUNDS), per_rounds(generic_event(INSTRUCTIONS)));
	EXPECT_COUNT(HOP_WORK(ROUNDS), per_rounds(raw_event(on_apple() ? 0x8c : 0x08)));
	EXPECT_COUNT(HOPS * ROUNDS, per_rounds(generic_event(BRANCHES)));
	EXPECT_COUNT(HOPS * ROUNDS, per_rounds(raw_event(on_apple() ? 0x8d : 0x21)));
	EXPECT_GE(per_rounds(generic_event(CYCLES)), least_cycles(HOP_WORK(ROUNDS)));
	if (counts_are_exact())
		EXPECT_EQ(per_rounds(generic_event(CYCLES)),
			  per_rounds(raw_event(on_apple() ? 0x02 : 0x11)));
}

TEST_F(perf_pmu, the_kernel_is_counted_only_on_request)
{
	uint64_t counts[3];
	int fds[3];

	for (int i = 0; i < 3; i++) {
		struct perf_event_attr attr = generic_event(CYCLES);

		attr.exclude_kernel = i == 0;
		attr.exclude_user = i == 1;
		attr.disabled = !i;
		fds[i] = perf_open(&attr, 0, -1, i ? fds[0] : -1);
		ASSERT_GE(fds[i], 0);
	}
	measure(fds[0], 10 * ROUNDS, false);
	for (int i = 0; i < 3; i++)
		counts[i] = perf_count(fds[i]);
	EXPECT_GT(counts[1], 1000);
	EXPECT_LT(counts[1], counts[0]);
	EXPECT_GT(counts[2], counts[0]);
	EXPECT_ABOUT((counts[0] + counts[1]) * 99 / 100, counts[2] / 50, counts[2]);
}

TEST_F(perf_pmu, a_pinned_group_is_read_at_once_and_never_scaled)
{
	struct perf_event_attr member = generic_event(CYCLES);
	struct perf_event_attr moves = { .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_CPU_MIGRATIONS };
	struct {
		uint64_t nr, enabled, running, count[3];
	} values;
	int fd;

	self->attr.pinned = 1;
	self->attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
				 PERF_FORMAT_TOTAL_TIME_RUNNING;
	member.disabled = 0;
	pin(0, tour_cpu(0));
	fd = perf_open(&self->attr, 0, -1, -1);
	ASSERT_GE(perf_open(&member, 0, -1, fd), 0);
	ASSERT_GE(perf_open(&moves, 0, -1, fd), 0);
	measure(fd, ROUNDS, false);
	ASSERT_EQ(sizeof(values), read(fd, &values, sizeof(values)));
	EXPECT_EQ(values.enabled, values.running);
	EXPECT_ABOUT(HOP_WORK(ROUNDS), HOP_OVERHEAD, values.count[0]);
	EXPECT_GT(values.count[1], HOP_WORK(ROUNDS) / 8);
	EXPECT_EQ(HOPS - 1, values.count[2]);

	/* While it counts, each member's pause follows the last one's resume at once. */
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	spin(ROUNDS);
	ASSERT_EQ(sizeof(values), read(fd, &values, sizeof(values)));
	EXPECT_ABOUT(HOP_WORK(ROUNDS) + 2 * ROUNDS, HOP_OVERHEAD, values.count[0]);
}

/* From Linux 6.16, perf stops every member of a group when it throttles one. */
TEST_F(perf_pmu, a_throttled_leader_costs_no_count)
{
	struct perf_event_attr timer = { .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .sample_period = 200000,
					 .disabled = 1 };
	long rate = read_number(MAX_SAMPLE_RATE);
	int leader, fd;

	NEED_LAB();
	self->attr.disabled = 0;
	leader = perf_open(&timer, 0, -1, -1);
	fd = perf_open(&self->attr, 0, -1, leader);
	ASSERT_GE(fd, 0);
	write_number(MAX_SAMPLE_RATE, 500);
	EXPECT_EQ(500, read_number(MAX_SAMPLE_RATE));
	ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	stride(ROUNDS);
	ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
	write_number(MAX_SAMPLE_RATE, rate);
	EXPECT_ABOUT(STRIDE * ROUNDS, HOP_OVERHEAD, perf_count(fd));
}

TEST_F(perf_pmu, threads_and_children_inherit_only_on_request)
{
	int alone, all;

	self->attr.disabled = 0;
	alone = perf_open(&self->attr, 0, -1, -1);
	self->attr.inherit = 1;
	all = perf_open(&self->attr, 0, -1, -1);
	ASSERT_GE(alone, 0);
	ASSERT_GE(all, 0);
	hop_in_thread(ROUNDS);
	hop_in_child(ROUNDS);
	EXPECT_ABOUT(2 * HOP_WORK(ROUNDS), 2 * BIRTH, perf_count(all));
	EXPECT_LT(perf_count(alone), HOP_WORK(ROUNDS) / 4);
}

/* perf trades the contexts of two such threads in place of switching their events. */
TEST_F(perf_pmu, children_that_share_a_cpu_lose_nothing)
{
	pid_t children[4];
	int fd;

	self->attr.disabled = 0;
	self->attr.inherit = 1;
	pin(0, tour_cpu(0));
	fd = perf_open(&self->attr, 0, -1, -1);
	for (int i = 0; i < 4; i++) {
		children[i] = fork();
		for (int turn = 0; !children[i] && turn < 100; turn++) {
			pin(0, tour_cpu(turn / 10));
			spin(ROUNDS / 10);
			sched_yield();
		}
		if (!children[i])
			_exit(0);
	}
	for (int i = 0; i < 4; i++)
		reap(children[i]);
	EXPECT_ABOUT(4 * 100 * 2 * ROUNDS / 10, 8 * BIRTH, perf_count(fd));
}

static void exec_workload(uint64_t unused)
{
	execl("./workload_prog", "workload_prog", "tree", "100000", NULL);
}

TEST_F(perf_pmu, another_process_is_counted_from_its_exec)
{
	struct puppet puppet;
	int fd;

	puppet_start(&puppet, false);
	self->attr.enable_on_exec = 1;
	fd = perf_open(&self->attr, puppet.tid, -1, -1);
	puppet_do(&puppet, hop, ROUNDS);
	EXPECT_EQ(0, perf_count(fd));
	write(puppet.orders[1], &(struct order){ exec_workload }, sizeof(struct order));
	puppet_end(&puppet);
	EXPECT_ABOUT(HOP_WORK(100000), 500000, perf_count(fd));
}

/* perf record opens one for each CPU. */
TEST_F(perf_pmu, events_bound_to_different_cpus_share_a_counter)
{
	int fds[16][CPU_SETSIZE], whole = 0, bound = 0;
	uint64_t sum = 0;

	while (whole < 16 && (fds[whole][0] = perf_open(&self->attr, 0, -1, -1)) >= 0)
		whole++;
	for (int i = 0; i < whole; i++)
		close(fds[i][0]);

	self->attr.disabled = 0;
	for (; bound < whole; bound++)
		for (int cpu = 0; cpu < nr_cpus(); cpu++)
			ASSERT_GE(fds[bound][cpu] = perf_open(&self->attr, 0, cpu, -1), 0);
	for (int cpu = 0; cpu < nr_cpus(); cpu++)
		ioctl(fds[0][cpu], PERF_EVENT_IOC_RESET, 0);
	hop(ROUNDS);
	for (int cpu = 0; cpu < nr_cpus(); cpu++)
		sum += perf_count(fds[0][cpu]);
	EXPECT_ABOUT(HOP_WORK(ROUNDS), HOP_OVERHEAD, sum);
}

TEST_F(perf_pmu, config1_keeps_an_event_to_one_type_of_core)
{
	const struct cluster *list;

	NEED(clusters(&list) == 2, "it wants two types of core");
	for (int i = 0; i < 2; i++) {
		self->attr.config1 = list[i].perf_type;
		EXPECT_COUNT(per_rounds(self->attr), HOP_WORK(ROUNDS) / 2);
	}
}

TEST_F(perf_pmu, what_does_not_fit_fails_at_open_and_the_rest_count)
{
	int fds[40], count = 0;

	self->attr.disabled = 0;
	while (count < 39 && (fds[count] = perf_open(&self->attr, 0, -1, -1)) >= 0)
		count++;
	ASSERT_GE(count, 2);
	EXPECT_EQ(-ENOSPC, fds[count]);
	for (int i = 0; i < count; i++)
		ioctl(fds[i], PERF_EVENT_IOC_RESET, 0);
	hop(ROUNDS);
	prctl(PR_TASK_PERF_EVENTS_DISABLE);
	for (int i = 0; i < count; i++)
		EXPECT_ABOUT(HOP_WORK(ROUNDS), HOP_OVERHEAD, perf_count(fds[i]));
	close(fds[0]);
	EXPECT_GE(perf_open(&self->attr, 0, -1, -1), 0);
}

/* The counter that a child's copy holds must not be given out again in the child. */
TEST_F(perf_pmu, a_child_that_inherits_can_open_more)
{
	struct perf_event_attr cycles = generic_event(CYCLES);
	pid_t child;
	int fd;

	self->attr.disabled = cycles.disabled = 0;
	self->attr.inherit = 1;
	fd = perf_open(&self->attr, 0, -1, -1);
	child = fork();
	if (!child) {
		int own = perf_open(&self->attr, 0, -1, -1), other = perf_open(&cycles, 0, -1, -1);

		hop(ROUNDS);
		_exit(other < 0 || perf_count(own) < HOP_WORK(ROUNDS) ||
		      perf_count(own) > HOP_WORK(ROUNDS) * 11 / 10);
	}
	EXPECT_EQ(0, reap(child));
	EXPECT_ABOUT(HOP_WORK(ROUNDS), 2 * BIRTH, perf_count(fd));
}

TEST_F(perf_pmu, it_gives_no_access_to_the_registers)
{
	struct perf_event_mmap_page *page;
	int fd;

	self->attr.disabled = 0;
	fd = perf_open(&self->attr, 0, -1, -1);
	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	ASSERT_NE(MAP_FAILED, page);
	hop(1);
	EXPECT_EQ(0, page->index);
	EXPECT_FALSE(can_mrs());
}

TEST_F(perf_pmu, every_name_in_sysfs_is_prefixed_and_no_cpus_are_listed)
{
	DIR *dir = opendir(MODULE_PMU "events");
	struct dirent *entry;

	ASSERT_NE(NULL, dir);
	while ((entry = readdir(dir)))
		EXPECT_TRUE(entry->d_name[0] == '.' || !strncmp(entry->d_name, "thread_", 7));
	EXPECT_EQ(0, access(MODULE_PMU "events/thread_cycles", R_OK));
	EXPECT_EQ(0, access(MODULE_PMU "events/thread_instructions", R_OK));
	EXPECT_NE(0, access(MODULE_PMU "cpus", F_OK));
	EXPECT_NE(0, access(MODULE_PMU "cpumask", F_OK));
}

TEST_F(perf_pmu, an_event_with_no_task_is_refused)
{
	EXPECT_EQ(-EINVAL, perf_open(&self->attr, -1, 0, -1));
	self->attr.pinned = 1;
	EXPECT_EQ(-EINVAL, perf_open(&self->attr, -1, 0, -1));
}

/* Such a group would run on one cluster only. */
TEST_F(perf_pmu, a_group_with_a_stock_hardware_event_is_refused)
{
	struct perf_event_attr dummy = { .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_DUMMY };
	const struct cluster *list;
	struct perf_event_attr stock;
	int leader;

	clusters(&list);
	stock = stock_instructions(&list[0]);
	leader = perf_open(&stock, 0, -1, -1);
	ASSERT_GE(leader, 0);
	EXPECT_EQ(-EINVAL, perf_open(&self->attr, 0, -1, leader));

	leader = perf_open(&dummy, 0, -1, -1);
	ASSERT_GE(perf_open(&stock, 0, -1, leader), 0);
	EXPECT_EQ(-EINVAL, perf_open(&self->attr, 0, -1, leader));

	/* Nor may one join later. */
	stock.disabled = 1;
	leader = perf_open(&self->attr, 0, -1, -1);
	EXPECT_EQ(-EINVAL, perf_open(&stock, 0, -1, leader));
	leader = perf_open(&dummy, 0, -1, -1);
	ASSERT_GE(perf_open(&self->attr, 0, -1, leader), 0);
	EXPECT_EQ(-EINVAL, perf_open(&stock, 0, -1, leader));
}

/* It would never be run. */
TEST_F(perf_pmu, a_bpf_program_is_refused)
{
	const struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
					 { .code = BPF_JMP | BPF_EXIT } };
	union bpf_attr load = { .prog_type = BPF_PROG_TYPE_PERF_EVENT,
				.insns = (uintptr_t)code,
				.insn_cnt = 2,
				.license = (uintptr_t) "GPL" };
	int program = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	int fd;

	NEED(program >= 0, "no BPF program can be loaded");
	self->attr.sample_period = 100000;
	fd = perf_open(&self->attr, 0, -1, -1);
	ASSERT_GE(fd, 0);
	EXPECT_EQ(-1, ioctl(fd, PERF_EVENT_IOC_SET_BPF, program));
}

#define REFUSED(...)                                              \
	do {                                                      \
		struct perf_event_attr attr = self->attr;         \
		attr.sample_period = 100000;                      \
		__VA_ARGS__;                                      \
		ret = perf_open(&attr, 0, -1, -1);                \
		EXPECT_TRUE(ret == -EOPNOTSUPP || ret == -EINVAL) \
		TH_LOG("%s gave %d", #__VA_ARGS__, ret);          \
	} while (0)

TEST_F(perf_pmu, what_it_cannot_do_is_refused)
{
	int ret;

	REFUSED(attr.precise_ip = 1);
	REFUSED(attr.sigtrap = attr.remove_on_exec = 1);
	REFUSED(attr.sample_type = PERF_SAMPLE_BRANCH_STACK,
		attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY);
	REFUSED(attr.exclude_idle = 1);
	REFUSED(attr.exclude_host = 1);
	REFUSED(attr.exclusive = 1);
	REFUSED(attr.aux_output = 1);
	REFUSED(attr.config = PMUUSER_PERF_GENERIC | 200);
	REFUSED(attr.config = 1ULL << 19 | 0x08);
	REFUSED(attr.config |= PMUUSER_PERF_ONCE, attr.sample_period = 0);
	REFUSED(attr.config |= PMUUSER_PERF_ONCE, attr.sample_period = 1000, attr.inherit = 1);
	REFUSED(attr.config1 = PERF_TYPE_SOFTWARE);
	REFUSED(attr.config1 = 1ULL << 32);
	REFUSED(attr.config2 = 1);
	if (on_apple()) {
		REFUSED(attr.config = 0x18c);
		REFUSED(attr.config = PMUUSER_PERF_GENERIC | PMUUSER_GENERIC_CACHE_REFERENCES);
	} else {
		REFUSED(attr.config = 0x1e); /* CHAIN counts its neighbour's overflows */
	}
}

/* Generic and raw events are offered to every PMU in turn. */
TEST_F(perf_pmu, it_takes_no_event_of_another_type)
{
	struct perf_event_attr attr = self->attr;

	attr.type = PERF_TYPE_HARDWARE;
	EXPECT_LT(perf_open(&attr, 0, -1, -1), 0);
	attr.type = PERF_TYPE_SOFTWARE;
	EXPECT_LT(perf_open(&attr, 0, -1, -1), 0);
}

static int try_self(long kernel)
{
	struct perf_event_attr attr = generic_event(INSTRUCTIONS);
	int fd;

	attr.exclude_kernel = !kernel;
	fd = perf_open(&attr, 0, -1, -1);
	return fd < 0 ? -fd : measure(fd, ROUNDS, false) < HOP_WORK(ROUNDS);
}

static int try_process(long pid)
{
	struct perf_event_attr attr = generic_event(INSTRUCTIONS);
	int fd = perf_open(&attr, pid, -1, -1);

	return fd < 0 ? -fd : 0;
}

static int try_stock(long unused)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1 };
	int fd = perf_open(&attr, 0, -1, -1);

	return fd < 0 ? -fd : 0;
}

/* Under VHE the kernel is the hypervisor, so this must not be a way to count it. */
static int try_hypervisor(long unused)
{
	struct perf_event_attr attr = generic_event(INSTRUCTIONS);
	int fd;

	attr.exclude_user = 1;
	attr.exclude_hv = 0;
	fd = perf_open(&attr, 0, -1, -1);
	return fd >= 0 && measure(fd, 1, false);
}

static void become_user(uint64_t uid)
{
	become(uid);
	prctl(PR_SET_DUMPABLE, 1);
}

TEST_F(perf_pmu, an_ordinary_user_gets_what_perf_allows_and_no_more)
{
	struct puppet puppet;

	NEED_LAB();
	EXPECT_EQ(0, as_user(OTHER_UID, 2, try_self, false));
	EXPECT_EQ(EACCES, as_user(USER_UID, 2, try_self, true));
	EXPECT_EQ(0, as_user(USER_UID, 1, try_self, true));
	EXPECT_EQ(0, as_user(USER_UID, 2, try_hypervisor, 0));
	/* Only Debian's kernels have this level. */
	EXPECT_EQ(as_user(USER_UID, 3, try_stock, 0), as_user(USER_UID, 3, try_self, false));

	puppet_start(&puppet, false);
	puppet_do(&puppet, become_user, OTHER_UID);
	EXPECT_EQ(0, as_user(OTHER_UID, 2, try_process, puppet.tid));
	EXPECT_EQ(EACCES, as_user(USER_UID, -1, try_process, puppet.tid));
	EXPECT_EQ(EACCES, as_user(USER_UID, -1, try_process, getpid()));
	puppet_end(&puppet);
}

TEST_HARNESS_MAIN

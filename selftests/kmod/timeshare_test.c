// SPDX-License-Identifier: GPL-2.0-only
/* A thread's stock events lose counters to that thread's own sets, and to no others. */
#include <pthread.h>
#include <sys/prctl.h>

#include "full_group.h"
#include "system.h"

#define CPU 1
#define IDLE_OWNERS 96
#define OTHER_UID 1001
#define GROUP_GID 900 /* become() makes it the user too */

/* A list that takes every counter that can count cycles. */
static int fill_list(char *list)
{
	struct pmuuser_ioc_info info;
	int count;

	module_info(&info);
	count = __builtin_popcount(info.usable) - on_apple();
	strcpy(list, "cycles");
	for (int i = 1; i < count; i++)
		strcat(list, ",cycles");
	return count;
}

static int counters_of(int cpu)
{
	struct pmuuser_ioc_info info;

	module_info(&info);
	return __builtin_popcount(info.types[pmuuser_core_type_of(cpu)].slots) - on_apple();
}

static pthread_barrier_t barrier;

static void *idle_owner(void *list)
{
	struct pmuuser *set;
	long ret = pmuuser_open(&set, list, PMUUSER_NEED_DIRECT);

	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	pmuuser_close(set);
	return (void *)ret;
}

SYSTEM_TEST(a_group_fills_the_core_beside_100_owners)
{
	struct reader busy[] = { { .cpu = CPU, .busy = true },
				 { .cpu = nr_cpus() - 1, .busy = true },
				 { .cpu = TOURING },
				 { .cpu = TOURING } };
	int cpus[] = { CPU, nr_cpus() - 1 };
	pthread_t idle[IDLE_OWNERS];
	char list[PMUUSER_MAX_LIST];
	pthread_attr_t attr;
	void *ret;

	NEED_OWN_MODULE();
	fill_list(list);
	pthread_barrier_init(&barrier, NULL, IDLE_OWNERS + 1);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 256 << 10);
	for (int i = 0; i < IDLE_OWNERS; i++)
		ASSERT_EQ(pthread_create(&idle[i], &attr, idle_owner, list), 0);
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < ARRAY_SIZE(busy); i++)
		reader_start(&busy[i]);

	for (int i = 0; i < ARRAY_SIZE(cpus); i++) {
		struct full_group group;

		ASSERT_EQ(pin(0, cpus[i]), 0);
		full_group_open(&group, cluster_of(cpus[i]), 32, false);
		EXPECT_EQ(group.size, counters_of(cpus[i]));
		EXPECT_TRUE(full_group_is_exact(&group));
		full_group_close(&group);
	}

	for (int i = 0; i < ARRAY_SIZE(busy); i++)
		EXPECT_EQ(reader_stop(&busy[i]), 0);
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < IDLE_OWNERS; i++) {
		pthread_join(idle[i], &ret);
		EXPECT_EQ((long)ret, 0);
	}
}

/* How many cycle events fit beside a meter. */
static int room_beside_a_meter(void)
{
	return counters_of(CPU) - (on_apple() ? 2 : 3);
}

SYSTEM_TEST(a_thread_has_both_kinds_in_either_order)
{
	NEED_OWN_MODULE();
	ASSERT_EQ(pin(0, CPU), 0);
	for (int set_first = 0; set_first < 2; set_first++) {
		struct full_group group;
		struct meter meter;

		if (set_first)
			OPEN_METER(&meter);
		full_group_open(&group, cluster_of(CPU), room_beside_a_meter(), false);
		if (!set_first)
			OPEN_METER(&meter);
		EXPECT_TRUE(spin_is_exact(&meter));
		EXPECT_TRUE(full_group_is_exact(&group));
		full_group_close(&group);
		meter_close(&meter);
	}
}

SYSTEM_TEST(a_threads_own_pinned_events_are_not_displaced)
{
	struct perf_event_attr attr = stock_cycles(cluster_of(CPU));
	struct meter meter;
	int fds[32];

	NEED_OWN_MODULE();
	ASSERT_EQ(pin(0, CPU), 0);
	attr.pinned = 1;
	for (int i = 0; i < counters_of(CPU); i++)
		fds[i] = perf_open(&attr, 0, -1, -1);
	EXPECT_EQ(meter_open(&meter, 0), -EBUSY);
	for (int i = 0; i < counters_of(CPU); i++)
		EXPECT_NE(perf_count(fds[i]), UINT64_MAX);
}

static atomic_bool stop;

static void *yield_until_stopped(void *unused)
{
	while (!stop)
		sched_yield();
	return unused;
}

/* The sibling's context is a clone of the owner's, and has its events on the owner's counters. */
SYSTEM_TEST(no_sibling_hands_an_owner_its_context)
{
	NEED_OWN_MODULE();
	ASSERT_EQ(pin(0, CPU), 0);
	for (int set_first = 0; set_first < 2; set_first++) {
		struct workload workload = {};
		struct full_group group;
		struct meter meter;
		pthread_t sibling;
		uint64_t counts[4 + 32];

		if (set_first)
			OPEN_METER(&meter);
		full_group_open(&group, cluster_of(CPU), room_beside_a_meter(), true);
		stop = false;
		ASSERT_EQ(pthread_create(&sibling, NULL, yield_until_stopped, NULL), 0);
		if (!set_first)
			OPEN_METER(&meter);
		for (int i = 0; i < 8; i++)
			workload_nap(&workload, 50)->rounds = 1000;
		EXPECT_TRUE(meter_run(&meter, &workload));
		stop = true;
		pthread_join(sibling, NULL);

		/* They count the same, so one that shared a counter with the set stands out. */
		ASSERT_EQ(ioctl(group.fd[0], PERF_EVENT_IOC_DISABLE, 0), 0);
		ASSERT_GT(read(group.fd[0], counts, sizeof(counts)), 0);
		for (int i = 1; i < group.size; i++)
			EXPECT_TRUE(counts[3] - counts[3 + i] < 2000 ||
				    agrees(counts[3 + i], counts[3]));
		full_group_close(&group);
		meter_close(&meter);
	}
}

static void *count_cycles_for_ever(void *arg)
{
	struct full_group *group = arg;
	long wrong = 0;

	pin(0, CPU);
	full_group_open(group, cluster_of(CPU), counters_of(CPU) - 1, false);
	group->fd[32] = gettid();
	while (!stop)
		wrong += !full_group_is_exact(group);
	return (void *)wrong;
}

SYSTEM_TEST(attaching_moves_a_running_threads_events)
{
	struct perf_event_attr attr = pmuuser_event(PMUUSER_GENERIC_CYCLES);
	static struct full_group group;
	pthread_t target;
	void *wrong;
	int fd;

	NEED_OWN_MODULE();
	ASSERT_EQ(pin(0, 0), 0);
	ASSERT_EQ(pthread_create(&target, NULL, count_cycles_for_ever, &group), 0);
	while (!__atomic_load_n(&group.fd[32], __ATOMIC_ACQUIRE))
		usleep(1000);
	fd = perf_open(&attr, group.fd[32], -1, -1);
	ASSERT_GE(fd, 0);
	usleep(3000);
	stop = true;
	pthread_join(target, &wrong);
	EXPECT_EQ((long)wrong, 0);
	EXPECT_GT(perf_count(fd), least_cycles(100000));
}

SYSTEM_TEST(a_set_can_have_every_counter_and_read_it_directly)
{
	char list[PMUUSER_MAX_LIST];
	uint64_t before[32], after[32];
	struct pmuuser *set;
	int count;

	NEED_OWN_MODULE();
	count = fill_list(list);
	EXPECT_EQ(count, counters_of(0));
	ASSERT_EQ(pmuuser_open(&set, list, PMUUSER_NEED_MODULE | PMUUSER_NEED_DIRECT), 0);
	pmuuser_read_all(set, before);
	for (int i = 0; i < 4; i++) {
		pin(0, tour_cpu(i));
		spin(100000);
	}
	pmuuser_read_all(set, after);
	for (int i = 0; i < count; i++) {
		EXPECT_GE(after[i] - before[i], least_cycles(800000));
		EXPECT_TRUE(after[i] - before[i] - (after[0] - before[0]) + 200 < 400 ||
			    agrees(after[i] - before[i], after[0] - before[0]));
	}
}

/* On unlike clusters, that is more than the module could let a thread read. */
SYSTEM_TEST(a_list_that_fills_the_last_cluster_alone_opens)
{
	int cpu = nr_cpus() - 1, sizes[] = { counters_of(0) - 1, counters_of(cpu) };

	NEED_OWN_MODULE();
	ASSERT_EQ(pin(0, cpu), 0);
	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		char list[PMUUSER_MAX_LIST] = "";
		struct pmuuser *set;

		for (int n = 0; n < sizes[i]; n++)
			sprintf(list + strlen(list), "%s%s/cycles/", n ? "," : "",
				cluster_of(cpu)->name);
		ASSERT_EQ(pmuuser_open(&set, list, i ? 0 : PMUUSER_NEED_DIRECT), 0)
		TH_LOG("%s", pmuuser_error());
		spin(10000);
		EXPECT_GE(pmuuser_read(set, sizes[i] - 1), least_cycles(20000));
		pmuuser_close(set);
		ASSERT_EQ(pmuuser_attach(&set, list, 0, PMUUSER_NEED_MODULE), 0)
		TH_LOG("%s", pmuuser_error());
		spin(10000);
		EXPECT_GE(pmuuser_read(set, sizes[i] - 1), least_cycles(20000));
		pmuuser_close(set);
	}
}

/* Exits with how many events it gets, plus 32 if EDQUOT stopped it, and 64 if a list fell back. */
static int greed_of(uid_t uid)
{
	struct perf_event_attr attr = pmuuser_event(PMUUSER_GENERIC_CYCLES);
	char list[PMUUSER_MAX_LIST];
	int count = 0, fd, path;
	struct pmuuser *set;
	pid_t child;

	fill_list(list);
	child = fork();
	if (child)
		return reap(child);
	if (become(uid) || prctl(PR_SET_DUMPABLE, 1) || pmuuser_attach(&set, list, 0, 0))
		_exit(0);
	path = pmuuser_path(set);
	pmuuser_close(set);
	while ((fd = perf_open(&attr, 0, -1, -1)) >= 0)
		count++;
	_exit(count | (fd == -EDQUOT) << 5 | (path == PMUUSER_PATH_PERF) << 6);
}

SYSTEM_TEST(only_the_trusted_borrow_the_last_counter)
{
	long paranoid = read_number("/proc/sys/kernel/perf_event_paranoid");
	char list[PMUUSER_MAX_LIST], level[16];
	int all;

	NEED_MODEL();
	all = fill_list(list);
	ASSERT_EQ(write_file("/proc/sys/kernel/perf_event_paranoid", "2"), 0);
	EXPECT_EQ(greed_of(0), all);
	EXPECT_EQ(greed_of(GROUP_GID), all);
	EXPECT_EQ(greed_of(OTHER_UID), (all - 1) | 1 << 5 | 1 << 6);
	snprintf(level, sizeof(level), "%ld", paranoid);
	write_file("/proc/sys/kernel/perf_event_paranoid", level);
}

SYSTEM_TEST(info_and_doctor_name_who_borrows)
{
	char command[256];
	struct meter meter;

	NEED_OWN_MODULE();
	ASSERT_TRUE(module_is_idle());
	EXPECT_EQ(shell("pmuuser info | grep -q '^Borrowed: *nothing$'"), 0);
	OPEN_METER(&meter);
	snprintf(
		command, sizeof(command),
		"pmuuser info | grep -q '^Borrowed: *the cycle counter and .* general counters*, for timeshare_test (pid %d)$'",
		getpid());
	EXPECT_EQ(shell(command), 0);
	snprintf(command, sizeof(command),
		 "pmuuser info --json | grep -q '\"processes\": .{\"pid\": %d, '", getpid());
	EXPECT_EQ(shell(command), 0);
	if (in_lab())
		EXPECT_EQ(
			shell("su user -c 'pmuuser info' | grep -q '^Borrowed: .* general counters*$'"),
			0);
	EXPECT_EQ(
		shell("pmuuser doctor | grep -q '^ok *borrowed: the cycle counter .*timeshare_test'"),
		0);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* pmuuser_attach() and pmuuser_attach_process(), with the module or without. */
#include <sys/prctl.h>

#include "perf_events.h"

#define ROUNDS 100000
/* What making a thread or a child costs, with the dynamic linker's work. */
#define BIRTH 20000

static uint64_t counted(struct pmuuser *set, struct puppet *puppet, void (*call)(uint64_t),
			uint64_t rounds)
{
	uint64_t before = pmuuser_read(set, 0);

	puppet_do(puppet, call, rounds);
	return pmuuser_read(set, 0) - before;
}

static void stay(uint64_t rounds)
{
	hop_or_stay(rounds, true);
}

TEST(another_thread_is_counted_exactly)
{
	struct pmuuser_sched before, after;
	struct puppet puppet;
	struct pmuuser *set;
	uint64_t once;

	puppet_start(&puppet, true);
	puppet_do(&puppet, stay, 1);
	ASSERT_EQ(0, pmuuser_attach(&set, "instructions,cpu-migrations", puppet.tid, 0))
	TH_LOG("%s", pmuuser_error());
	EXPECT_EQ(module_loaded() ? PMUUSER_PATH_MODULE : PMUUSER_PATH_PERF, pmuuser_path(set));
	EXPECT_EQ(0, pmuuser_is_direct(set, 0));
	hop(ROUNDS);
	EXPECT_EQ(0, pmuuser_read(set, 0));

	ASSERT_EQ(0, pmuuser_read_sched(set, &before));
	once = counted(set, &puppet, hop, ROUNDS);
	ASSERT_EQ(0, pmuuser_read_sched(set, &after));
	EXPECT_EQ(HOPS - 1, pmuuser_read(set, 1));
	EXPECT_EQ(HOPS - 1, after.migrations - before.migrations);
	EXPECT_EQ(tour_cpu(HOPS - 1), after.cpu);
	EXPECT_ABOUT(HOP_WORK(ROUNDS), HOP_OVERHEAD, once);
	EXPECT_COUNT(counted(set, &puppet, hop, 2 * ROUNDS), once + HOP_WORK(ROUNDS));
	EXPECT_LT(counted(set, &puppet, hop_in_thread, ROUNDS), HOP_WORK(ROUNDS));

	once = pmuuser_read(set, 0);
	puppet_end(&puppet);
	EXPECT_ABOUT(once, BIRTH, pmuuser_read(set, 0));
	pmuuser_close(set);
}

static struct puppet elder;

static void start_elder(uint64_t unused)
{
	puppet_start(&elder, true);
}

static void hop_in_elder(uint64_t rounds)
{
	puppet_do(&elder, hop, rounds);
}

static void hop_in_elders_child(uint64_t rounds)
{
	puppet_do(&elder, hop_in_child, rounds);
}

TEST(a_thread_is_counted_with_what_it_starts)
{
	struct puppet puppet;
	struct pmuuser *set;

	puppet_start(&puppet, false);
	puppet_do(&puppet, start_elder, 0);
	ASSERT_EQ(0, pmuuser_attach(&set, "instructions,alignment-faults", puppet.tid,
				    PMUUSER_INHERIT))
	TH_LOG("%s", pmuuser_error());
	EXPECT_ABOUT(HOP_WORK(ROUNDS), BIRTH, counted(set, &puppet, hop_in_thread, ROUNDS));
	EXPECT_ABOUT(HOP_WORK(ROUNDS), BIRTH, counted(set, &puppet, hop_in_child, ROUNDS));
	EXPECT_LT(counted(set, &puppet, hop_in_elder, ROUNDS), HOP_WORK(ROUNDS));
	puppet_end(&puppet);
	pmuuser_close(set);
}

TEST(a_process_is_counted_with_its_threads_and_children)
{
	void (*const ways[])(uint64_t) = { hop, hop_in_elder, hop_in_thread, hop_in_child,
					   hop_in_elders_child };
	uint64_t split[2][PMUUSER_MAX_CORE_TYPES], sum = 0;
	struct puppet puppet;
	struct pmuuser *set;

	puppet_start(&puppet, false);
	puppet_do(&puppet, start_elder, 0);
	ASSERT_EQ(0, pmuuser_attach_process(&set, "instructions,cycles", puppet.tid, 0))
	TH_LOG("%s", pmuuser_error());
	for (int i = 0; i < 5; i++)
		EXPECT_ABOUT(HOP_WORK(ROUNDS), BIRTH, counted(set, &puppet, ways[i], ROUNDS));
	puppet_end(&puppet);

	ASSERT_EQ(0, pmuuser_read_split(set, split));
	for (int i = 0; i < clusters(NULL); i++) {
		EXPECT_GE(split[0][i], 5 * 2 * ROUNDS * (HOPS / clusters(NULL)));
		sum += split[0][i];
	}
	EXPECT_EQ(pmuuser_read(set, 0), sum);
	pmuuser_close(set);
}

TEST(disable_and_reset_cover_the_children)
{
	struct puppet puppet;
	struct pmuuser *set;

	puppet_start(&puppet, false);
	ASSERT_EQ(0, pmuuser_attach_process(&set, "instructions", puppet.tid, PMUUSER_DISABLED));
	puppet_do(&puppet, start_elder, 0);
	EXPECT_EQ(0, counted(set, &puppet, hop_in_elder, ROUNDS));
	ASSERT_EQ(0, pmuuser_enable(set));
	EXPECT_ABOUT(HOP_WORK(ROUNDS), BIRTH, counted(set, &puppet, hop_in_elders_child, ROUNDS));
	ASSERT_EQ(0, pmuuser_disable(set));
	ASSERT_EQ(0, pmuuser_reset(set));
	puppet_do(&puppet, hop_in_elder, ROUNDS);
	EXPECT_EQ(0, pmuuser_read(set, 0));
	puppet_end(&puppet);
	pmuuser_close(set);
}

static void exec_workload(uint64_t unused)
{
	execl("./workload_prog", "workload_prog", "tree", "100000", NULL);
}

TEST(counting_can_start_at_exec)
{
	struct puppet puppet;
	struct pmuuser *set;

	puppet_start(&puppet, false);
	ASSERT_EQ(0, pmuuser_attach_process(&set, "instructions", puppet.tid, PMUUSER_FROM_EXEC));
	EXPECT_EQ(0, counted(set, &puppet, hop, ROUNDS));
	write(puppet.orders[1], &(struct order){ exec_workload }, sizeof(struct order));
	puppet_end(&puppet);
	EXPECT_ABOUT(5 * HOP_WORK(100000), 500000, pmuuser_read(set, 0));
	pmuuser_close(set);
}

static struct {
	pthread_barrier_t start;
	pthread_t threads[40];
} crowd;

static void *wait_then_spin(void *unused)
{
	pthread_barrier_wait(&crowd.start);
	spin(ROUNDS);
	return NULL;
}

static void *grow_crowd(void *unused)
{
	for (int i = 0; i < 40; i++) {
		pthread_create(&crowd.threads[i], NULL, wait_then_spin, NULL);
		usleep(200);
	}
	return NULL;
}

TEST(threads_born_during_the_attach_count_once)
{
	struct pmuuser *set;
	pthread_t grower;

	pthread_barrier_init(&crowd.start, NULL, 41);
	pthread_create(&grower, NULL, grow_crowd, NULL);
	usleep(2000);
	ASSERT_EQ(0, pmuuser_attach_process(&set, "instructions", 0, 0))
	TH_LOG("%s", pmuuser_error());
	pthread_join(grower, NULL);
	ASSERT_EQ(0, pmuuser_reset(set));
	pthread_barrier_wait(&crowd.start);
	for (int i = 0; i < 40; i++)
		pthread_join(crowd.threads[i], NULL);
	EXPECT_ABOUT(40 * 2 * ROUNDS, ROUNDS, pmuuser_read(set, 0));
	pmuuser_close(set);
}

static void move_to(uint64_t cpu)
{
	pin(0, cpu);
}

static void end_a_child_on(uint64_t cpu)
{
	pid_t child = fork();

	if (!child) {
		pin(0, cpu);
		spin(ROUNDS);
		_exit(0);
	}
	reap(child);
}

TEST(a_child_can_end_on_any_core_type)
{
	struct puppet puppet;
	struct pmuuser *set;

	puppet_start(&puppet, false);
	for (int turn = 0; turn < 4; turn++) {
		puppet_do(&puppet, move_to, tour_cpu(turn / 2));
		ASSERT_EQ(0, pmuuser_attach_process(&set, "instructions", puppet.tid, 0));
		/* The first may trade contexts with its parent, and so end with no copies. */
		for (int child = 0; child < 2; child++)
			EXPECT_ABOUT(2 * ROUNDS, BIRTH,
				     counted(set, &puppet, end_a_child_on, tour_cpu(turn)));
		pmuuser_close(set);
	}
	puppet_end(&puppet);
}

/* Stock perf gives no sign of this on the parent's descriptor. */
TEST(a_counter_lost_by_a_child_that_has_ended_is_an_error)
{
	const struct cluster *list;
	struct puppet puppet;
	struct pmuuser *set;
	int fds[64], count;
	uint64_t value;

	NEED(!module_loaded(), "with the module, a counter is never lost");
	NEED_LAB();
	puppet_start(&puppet, false);
	for (int i = 0; i < clusters(&list); i++) {
		puppet_do(&puppet, move_to, (list[i].first_cpu + nr_cpus() - 1) % nr_cpus());
		ASSERT_EQ(0, pmuuser_attach_process(&set, "cycles", puppet.tid, 0));
		count = hog_counters(&list[i], fds);
		puppet_do(&puppet, end_a_child_on, list[i].first_cpu);
		close_all(fds, count);
		EXPECT_EQ(-EBUSY, pmuuser_read_all(set, &value));
		pmuuser_close(set);
	}
	puppet_end(&puppet);
}

TEST(bad_requests_fail_and_leak_nothing)
{
	char list[PMUUSER_MAX_EVENTS * 16] = "instructions";
	struct pmuuser *set = (void *)list;
	struct puppet gone;
	int fds;

	puppet_start(&gone, false);
	puppet_end(&gone);
	fds = open_fds();
	EXPECT_EQ(-ESRCH, pmuuser_attach(&set, "cycles", gone.tid, 0));
	EXPECT_EQ(NULL, set);
	EXPECT_EQ(-ESRCH, pmuuser_attach_process(&set, "cycles", gone.tid, 0));
	EXPECT_NE(NULL, strstr(pmuuser_error(), "no process"));
	EXPECT_EQ(-EINVAL, pmuuser_attach(&set, "cycles", -1, 0));
	EXPECT_EQ(-EINVAL, pmuuser_attach(&set, "cycles", 0, PMUUSER_NEED_DIRECT));
	EXPECT_EQ(-EINVAL, pmuuser_attach(NULL, "cycles", 0, 0));
	EXPECT_GT(0, pmuuser_attach(&set, "cylces", 0, 0));
	for (int i = 1; i < PMUUSER_MAX_EVENTS; i++)
		strcat(list, ",instructions");
	EXPECT_EQ(-ENOSPC, pmuuser_attach_process(&set, list, 0, 0));
	EXPECT_EQ(fds, open_fds());
}

static int try_attach(long pid)
{
	struct pmuuser *set;

	return -pmuuser_attach_process(&set, "instructions", pid, 0);
}

static void become_user(uint64_t uid)
{
	become(uid);
	prctl(PR_SET_DUMPABLE, 1);
}

TEST(only_a_users_own_processes_can_be_counted)
{
	struct puppet puppet;

	NEED_LAB();
	puppet_start(&puppet, false);
	puppet_do(&puppet, become_user, OTHER_UID);
	EXPECT_EQ(0, as_user(OTHER_UID, 2, try_attach, puppet.tid));
	EXPECT_EQ(EACCES, as_user(USER_UID, 2, try_attach, puppet.tid));
	EXPECT_EQ(EACCES, as_user(USER_UID, -1, try_attach, puppet.tid));
	puppet_end(&puppet);
}

TEST_HARNESS_MAIN

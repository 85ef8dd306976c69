// SPDX-License-Identifier: GPL-2.0-only
/* pmuuser_open() on stock perf, reading by syscall and with mrs. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "perf_events.h"

#define USER_ACCESS "/proc/sys/kernel/perf_user_access"
#define ROUNDS 100000

/* clang-format off */
FIXTURE(fallback) { struct pmuuser *set; long access; unsigned int flags; };
FIXTURE_VARIANT(fallback) { bool direct; };
FIXTURE_VARIANT_ADD(fallback, by_syscall) { .direct = false };
FIXTURE_VARIANT_ADD(fallback, direct) { .direct = true };
/* clang-format on */

FIXTURE_SETUP(fallback)
{
	self->access = read_number(USER_ACCESS);
	self->flags = variant->direct ? PMUUSER_NEED_DIRECT : 0;
	NEED(!module_loaded(), "the module is loaded");
	NEED_LAB();
	NEED(!variant->direct || !on_apple(), "Apple's driver has no direct reads");
	write_number(USER_ACCESS, variant->direct);
	pin(0, tour_cpu(0));
	ASSERT_EQ(0, pmuuser_open(&self->set, "instructions,cycles", self->flags))
	TH_LOG("%s", pmuuser_error());
	ASSERT_EQ(PMUUSER_PATH_PERF, pmuuser_path(self->set));
	ASSERT_EQ(variant->direct, pmuuser_is_direct(self->set, 0));
}

FIXTURE_TEARDOWN(fallback)
{
	pmuuser_close(self->set);
	if (in_lab())
		write_number(USER_ACCESS, self->access);
}

static volatile sig_atomic_t forks, crashes, is_child;

static void fork_here(int signal)
{
	pid_t child = _Fork();

	is_child = !child;
	if (child) {
		crashes += reap(child) != 0;
		forks++;
		ualarm(20 + forks % 7, 0);
	}
}

TEST_F(fallback, a_child_forked_by_a_handler_finishes_the_read)
{
	signal(SIGALRM, fork_here);
	ualarm(20, 0);
	while (forks < 40) {
		uint64_t count = pmuuser_read(self->set, 0);

		if (is_child)
			_exit(!count || count == UINT64_MAX);
	}
	signal(SIGALRM, SIG_IGN);
	EXPECT_EQ(crashes, 0);
}

static __attribute__((__noinline__)) uint64_t measure(struct pmuuser *set, uint64_t rounds,
						      bool stay)
{
	uint64_t before;

	pin(0, tour_cpu(0));
	before = pmuuser_read(set, 0);
	hop_or_stay(rounds, stay);
	return pmuuser_read(set, 0) - before;
}

/* The tour ends on another cluster than it began. */
TEST_F(fallback, the_count_is_the_same_pinned_or_moving)
{
	uint64_t pinned;

	measure(self->set, 1, false);
	pinned = measure(self->set, ROUNDS, true);
	EXPECT_ABOUT(HOP_WORK(ROUNDS), HOP_OVERHEAD, pinned);
	EXPECT_COUNT(measure(self->set, ROUNDS, false), pinned);
	EXPECT_COUNT(measure(self->set, 2 * ROUNDS, false), pinned + HOP_WORK(ROUNDS));
}

TEST_F(fallback, reads_never_trap_or_go_back_while_the_thread_is_thrown_about)
{
	uint64_t last[2], counts[2];
	const struct cluster *list;
	struct mover mover;
	int fds[64];

	/* Leave one CPU only its highest counters, which the other cluster may lack. */
	if (clusters(&list) > 1 && !on_apple())
		close_all(fds + hog_counters(&list[1], fds) - 2, 2);

	mover_start(&mover, 30);
	ASSERT_EQ(0, pmuuser_read_all(self->set, last));
	while (mover_moves(&mover) < scaled(variant->direct ? 1000 : 100, 10000)) {
		ASSERT_EQ(0, pmuuser_read_all(self->set, counts));
		ASSERT_GT(counts[0], last[0]);
		ASSERT_LT(counts[0], last[0] + 10000000);
		ASSERT_GT(counts[1], last[1]);
		memcpy(last, counts, sizeof(last));
	}
	mover_stop(&mover);
}

/* A read of the kernel's between them must not upset the page's offset either. */
TEST_F(fallback, a_count_passes_32_bits)
{
	uint64_t split[2][PMUUSER_MAX_CORE_TYPES], before, rounds = 0;

	NEED_EXACT();
	NEED(scaled(0, 1), "slow; set PMUUSER_TEST_FULL=1");
	before = pmuuser_read(self->set, 0);
	for (int i = 0; i < 5; i++) {
		stride(4000000);
		rounds += 4000000;
		ASSERT_EQ(0, pmuuser_read_split(self->set, split));
		EXPECT_ABOUT(rounds * STRIDE, 100000, pmuuser_read(self->set, 0) - before);
	}
}

TEST_F(fallback, disable_enable_and_reset)
{
	uint64_t frozen;

	hop(ROUNDS);
	ASSERT_EQ(0, pmuuser_disable(self->set));
	frozen = pmuuser_read(self->set, 0);
	EXPECT_GE(frozen, HOP_WORK(ROUNDS));
	hop(ROUNDS);
	EXPECT_EQ(frozen, pmuuser_read(self->set, 0));

	ASSERT_EQ(0, pmuuser_reset(self->set));
	EXPECT_EQ(0, pmuuser_read(self->set, 0));
	ASSERT_EQ(0, pmuuser_enable(self->set));
	hop(ROUNDS);
	EXPECT_ABOUT(HOP_WORK(ROUNDS), HOP_OVERHEAD, pmuuser_read(self->set, 0));
	ASSERT_EQ(0, pmuuser_reset(self->set));
	EXPECT_LT(pmuuser_read(self->set, 0), HOP_OVERHEAD);
}

TEST_F(fallback, a_forked_child_reads_its_parents_count)
{
	pid_t child;

	hop(ROUNDS);
	child = fork();
	if (!child) {
		uint64_t count;

		hop(ROUNDS);
		count = pmuuser_read(self->set, 0);
		pmuuser_close(self->set);
		_exit(count < HOP_WORK(ROUNDS) || count >= HOP_WORK(2 * ROUNDS));
	}
	EXPECT_EQ(0, reap(child));
	EXPECT_ABOUT(HOP_WORK(ROUNDS), HOP_OVERHEAD, measure(self->set, ROUNDS, false));
}

static struct pmuuser *theirs;

static void open_theirs(uint64_t flags)
{
	pmuuser_open(&theirs, "instructions,cycles", flags);
}

TEST_F(fallback, another_thread_reads_the_owners_count_even_after_its_end)
{
	struct puppet owner;

	puppet_start(&owner, true);
	puppet_do(&owner, open_theirs, self->flags);
	ASSERT_NE(NULL, theirs);
	puppet_do(&owner, hop, ROUNDS);
	EXPECT_ABOUT(HOP_WORK(ROUNDS), 2 * HOP_OVERHEAD, pmuuser_read(theirs, 0));
	puppet_end(&owner);
	EXPECT_ABOUT(HOP_WORK(ROUNDS), 2 * HOP_OVERHEAD, pmuuser_read(theirs, 0));
	pmuuser_close(theirs);
}

/* The loss is on a cluster that the thread has left, and its cause is gone. */
TEST_F(fallback, a_lost_counter_is_an_error_for_good)
{
	uint64_t counts[2], split[2][PMUUSER_MAX_CORE_TYPES];
	const struct cluster *list;
	int last = clusters(&list) - 1, fds[64], count;

	count = hog_counters(&list[last], fds);
	pin(0, list[last].first_cpu);
	spin(ROUNDS);
	pin(0, tour_cpu(0));
	close_all(fds, count);

	EXPECT_EQ(UINT64_MAX, pmuuser_read(self->set, 0));
	EXPECT_NE(NULL, strstr(pmuuser_error(), "pinned"));
	EXPECT_EQ(-EBUSY, pmuuser_read_all(self->set, counts));
	EXPECT_EQ(-EBUSY, pmuuser_read_split(self->set, split));
	EXPECT_EQ(-EBUSY, pmuuser_enable(self->set));
	EXPECT_EQ(-EBUSY, pmuuser_read_all(self->set, counts));
}

TEST_F(fallback, a_lost_counter_is_an_error_after_the_owners_end)
{
	const struct cluster *list;
	struct puppet owner;
	int fds[64], count;
	uint64_t counts[2];

	clusters(&list);
	puppet_start(&owner, true);
	puppet_do(&owner, open_theirs, self->flags);
	ASSERT_NE(NULL, theirs);
	count = hog_counters(&list[0], fds);
	puppet_do(&owner, hop, ROUNDS);
	close_all(fds, count);
	puppet_end(&owner);
	EXPECT_EQ(-EBUSY, pmuuser_read_all(theirs, counts));
	pmuuser_close(theirs);
}

TEST_F(fallback, open_fails_where_the_counters_are_taken)
{
	const struct cluster *list;
	struct pmuuser *set;
	int fds[64], count;

	clusters(&list);
	count = hog_counters(&list[0], fds);
	EXPECT_EQ(-EBUSY, pmuuser_open(&set, "cycles", 0));
	close_all(fds, count);
}

TEST_F(fallback, flexible_events_never_scale_the_count)
{
	const struct cluster *list;
	int nr = clusters(&list);
	uint64_t alone;

	measure(self->set, 1, false);
	alone = measure(self->set, 5 * ROUNDS, false);
	for (int i = 0; i < 24 * nr; i++) {
		struct perf_event_attr attr = stock_instructions(&list[i % nr]);

		ASSERT_GE(perf_open(&attr, -1, list[i % nr].first_cpu, -1), 0);
	}
	EXPECT_ABOUT(alone - (counts_are_exact() ? 0 : alone / 50), 4 * HOP_OVERHEAD,
		     measure(self->set, 5 * ROUNDS, false));
}

static void forbid_read(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_read, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EIO),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, code });
}

TEST_F(fallback, only_direct_reads_do_without_the_kernel)
{
	uint64_t counts[2];

	measure(self->set, 1, false);
	measure(self->set, 1, false);
	forbid_read();
	for (int i = 0; i < 8; i++) {
		pin(0, tour_cpu(i));
		EXPECT_EQ(variant->direct, !pmuuser_read_all(self->set, counts));
	}
}

TEST_F(fallback, default_reads_survive_the_sysctl)
{
	struct pmuuser *set;

	ASSERT_EQ(0, pmuuser_open(&set, "cycles", 0));
	EXPECT_EQ(0, pmuuser_is_direct(set, 0));
	write_number(USER_ACCESS, 0);
	EXPECT_GT(measure(set, ROUNDS, false), HOP_WORK(ROUNDS) / 2);
	pmuuser_close(set);
}

/* The owner's next program says when it has begun and when it has worked. */
static int watch_exec(struct pmuuser *set, int from_owner, int to_owner)
{
	uint64_t before;
	char byte;

	if (read(from_owner, &byte, 1) != 1)
		return 2;
	before = pmuuser_read(set, 0);
	if (write(to_owner, "\n", 1) != 1 || read(from_owner, &byte, 1) != 1)
		return 2;
	return before < HOP_WORK(ROUNDS) || before == UINT64_MAX || pmuuser_read(set, 0) != before;
}

TEST_F(fallback, exec_ends_counting_though_a_child_has_the_set)
{
	int up[2], down[2], verdict[2];
	char result = -1;
	pid_t owner;

	ASSERT_EQ(0, pipe(up) || pipe(down) || pipe(verdict));
	owner = fork();
	if (!owner) {
		struct pmuuser *set;

		if (pmuuser_open(&set, "instructions,task-clock", self->flags))
			_exit(2);
		hop(ROUNDS);
		if (!fork()) {
			result = watch_exec(set, up[0], down[1]);
			_exit(write(verdict[1], &result, 1) != 1);
		}
		dup2(down[0], STDIN_FILENO);
		dup2(up[1], STDOUT_FILENO);
		execl("/bin/sh", "sh", "-c", "echo; read line; echo", NULL);
		_exit(3);
	}
	ASSERT_EQ(0, reap(owner));
	ASSERT_EQ(1, read(verdict[0], &result, 1));
	EXPECT_EQ(0, result);
}

TEST_F(fallback, the_split_includes_software_events)
{
	uint64_t split[3][PMUUSER_MAX_CORE_TYPES], counts[3];
	struct pmuuser *set;

	NEED(clusters(NULL) == 2, "it wants two types of core");
	ASSERT_EQ(0, pmuuser_open(&set, "cpu-migrations,cycles,task-clock", 0));
	hop(ROUNDS);
	ASSERT_EQ(0, pmuuser_disable(set));
	ASSERT_EQ(0, pmuuser_read_all(set, counts));
	ASSERT_EQ(0, pmuuser_read_split(set, split));
	EXPECT_EQ(HOPS - 1, counts[0]);
	for (int i = 0; i < 3; i++) {
		EXPECT_GT(split[i][0], 0);
		EXPECT_GT(split[i][1], 0);
		EXPECT_EQ(counts[i], split[i][0] + split[i][1]);
	}
	pmuuser_close(set);
}

TEST_F(fallback, a_qualified_event_counts_on_its_cluster_alone)
{
	const struct cluster *list;
	struct pmuuser *set;
	char event[128];

	NEED(clusters(&list) == 2, "it wants two types of core");
	snprintf(event, sizeof(event), "%s/instructions/", list[1].name);
	ASSERT_EQ(0, pmuuser_open(&set, event, 0));
	EXPECT_ABOUT(HOP_WORK(ROUNDS) / 2, HOP_OVERHEAD, measure(set, ROUNDS, false));
	EXPECT_EQ(0, measure(set, ROUNDS, true));
	pmuuser_close(set);
}

TEST_F(fallback, switches_and_migrations_are_told)
{
	struct pmuuser_sched before, after;

	ASSERT_EQ(0, pmuuser_read_sched(self->set, &before));
	hop(1);
	ASSERT_EQ(0, pmuuser_read_sched(self->set, &after));
	EXPECT_EQ(HOPS - 1, after.migrations - before.migrations);
	EXPECT_GE(after.switches - before.switches, HOPS - 1);
	EXPECT_EQ(tour_cpu(HOPS - 1), after.cpu);
	EXPECT_EQ((HOPS - 1) % clusters(NULL), after.core_type);
}

/* One too many must not get as far as being scheduled. */
TEST_F(fallback, the_longest_list_that_opens_also_counts)
{
	char list[PMUUSER_MAX_EVENTS * 8] = "cycles";
	uint64_t counts[PMUUSER_MAX_EVENTS];
	struct pmuuser *set;
	int ret;

	pmuuser_close(self->set);
	self->set = NULL;
	while (!(ret = pmuuser_open(&set, list, PMUUSER_DISABLED))) {
		ASSERT_EQ(0, pmuuser_enable(set));
		pin(0, tour_cpu(1));
		pin(0, tour_cpu(0));
		ASSERT_EQ(0, pmuuser_read_all(set, counts));
		pmuuser_close(set);
		strcat(list, ",cycles");
	}
	EXPECT_EQ(-ENOSPC, ret);
}

TEST_F(fallback, what_cannot_be_had_fails_and_leaks_nothing)
{
	char list[PMUUSER_MAX_EVENTS * 16] = "instructions";
	struct pmuuser_alarm *alarm;
	int fds = open_fds();
	struct pmuuser *set;

	for (int i = 1; i < PMUUSER_MAX_EVENTS; i++)
		strcat(list, ",instructions");
	EXPECT_EQ(-ENOSPC, pmuuser_open(&set, list, 0));
	EXPECT_NE(NULL, strstr(pmuuser_error(), "does not fit"));
	EXPECT_GT(0, pmuuser_open(&set, "cycles", PMUUSER_NEED_MODULE));
	EXPECT_NE(NULL, strstr(pmuuser_error(), "pmuuser load"));
	EXPECT_EQ(-ENODEV, pmuuser_attach(&set, "cycles", 0, PMUUSER_NEED_MODULE));
	EXPECT_EQ(-ENODEV, pmuuser_alarm_open(&alarm, "cycles", 0, 0, SIGUSR1, 0));
	EXPECT_NE(NULL, strstr(pmuuser_error(), "needs the module"));
	EXPECT_EQ(variant->direct, !pmuuser_open(&set, "cycles", PMUUSER_NEED_DIRECT));
	pmuuser_close(set);
	EXPECT_EQ(fds, open_fds());
}

/* In the order given, the driver would put the first four in counters 2 to 5. */
TEST_F(fallback, apples_events_fit_in_any_order)
{
	struct pmuuser *set;

	NEED(on_apple(), "only Apple's counters differ from one another");
	pmuuser_close(self->set);
	self->set = NULL;
	ASSERT_EQ(0, pmuuser_open(&set, "ra3,ra2,ra8,rdb,branches,r90,r01", 0))
	TH_LOG("%s", pmuuser_error());
	hop(ROUNDS);
	EXPECT_ABOUT(HOPS * ROUNDS, HOP_OVERHEAD, pmuuser_read(set, 4));
	pmuuser_close(set);
}

static int try_list(long list)
{
	struct pmuuser_sched sched;
	struct pmuuser *set;
	int ret = pmuuser_open(&set, (const char *)list, 0);

	if (ret)
		return strstr(pmuuser_error(), "perf_event_paranoid") ? -ret : 254;
	hop(ROUNDS);
	return pmuuser_read(set, 0) < HOP_WORK(ROUNDS) || pmuuser_read_sched(set, &sched) ||
	       sched.migrations != HOPS - 1;
}

TEST_F(fallback, an_ordinary_user_gets_what_perf_allows)
{
	EXPECT_EQ(0, as_user(OTHER_UID, 2, try_list, (long)"instructions,task-clock,page-faults"));
	EXPECT_EQ(EACCES, as_user(OTHER_UID, 2, try_list, (long)"instructions:uk"));
	EXPECT_EQ(EACCES, as_user(OTHER_UID, 2, try_list, (long)"instructions,context-switches"));
	EXPECT_EQ(0, as_user(OTHER_UID, 1, try_list, (long)"instructions:uk,context-switches"));
}

TEST_HARNESS_MAIN

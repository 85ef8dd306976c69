// SPDX-License-Identifier: GPL-2.0-only
/* Attaching where threads come and go, and where /proc is missing or is not ours. */
#include <sys/mount.h>
#include <sys/syscall.h>

#include "counting.h"
#include "target/event.h"

static void *do_nothing(void *unused)
{
	return unused;
}

FIXTURE(churn)
{
	pid_t server;
};

FIXTURE_SETUP(churn)
{
	pin(0, tour_cpu(0));
	self->server = fork();
	for (unsigned int i = 0; !self->server; usleep(i++ % 8 ? 1000 : 5000)) {
		pthread_t thread;

		pthread_create(&thread, NULL, do_nothing, NULL);
		pthread_join(thread, NULL);
	}
}

FIXTURE_TEARDOWN(churn)
{
	kill(self->server, SIGKILL);
}

TEST_F_TIMEOUT(churn, short_threads_fail_no_attach, 300)
{
	unsigned long tries = scaled(40, 1000), attached = 0;

	for (unsigned long i = 0; i < tries; i++) {
		struct pmuuser *set;
		int ret = pmuuser_attach_process(&set, "task-clock,instructions", self->server, 0);

		EXPECT_TRUE(!ret || ret == -EAGAIN) TH_LOG("%s", pmuuser_error());
		attached += !ret;
		pmuuser_close(set);
		usleep(i * 37 % 1000);
	}
	EXPECT_GT(attached, tries / 2);
}

/* The race itself, held still: the leader's thread is gone when a member joins. */
TEST(an_ended_leader_is_no_fact_about_the_machine)
{
	struct pmuuser__event event = { .name = "task-clock", .software = true };
	struct perf_event_attr attr = pmuuser__perf_attr(&event, 0);
	pid_t child = fork();
	int leader, ret;

	if (!child)
		_exit(pause());
	attr.inherit = 1;
	leader = pmuuser__perf_try(&attr, on_thread(child), -1);
	kill(child, SIGKILL);
	reap(child);
	ASSERT_GE(leader, 0);

	attr.pinned = 0;
	ret = pmuuser__perf_try(&attr, on_thread(child), leader);
	ret = pmuuser__perf_explain(ret, event.name, &attr, on_thread(child));
	EXPECT_TRUE(ret == -EAGAIN || ret == -ESRCH) TH_LOG("%s", pmuuser_error());
}

/* Returns 0, or the number of the step that went wrong. */
static int count_a_waiting_child(void)
{
	struct pmuuser_sched sched;
	struct pmuuser *set;
	uint64_t count;
	int gate[2];
	pid_t child;
	char go;

	if (pipe(gate))
		return 1;
	child = fork();
	if (!child) {
		close(gate[1]);
		read(gate[0], &go, 1);
		_exit(execlp("true", "true", NULL));
	}
	if (pmuuser_attach_process(&set, "instructions", child, 0) != -ENOENT ||
	    !strstr(pmuuser_error(), "/proc"))
		return 2;
	if (pmuuser_attach_process(&set, "instructions", child, PMUUSER_FROM_EXEC))
		return 3;
	if (pmuuser_read_sched(set, &sched) != -ESRCH)
		return 4;
	close(gate[1]);
	return reap(child) || pmuuser_read_all(set, &count) || count < 1000 ? 5 : 0;
}

TEST(without_proc)
{
	NEED(!unshare(CLONE_NEWNS), "needs a mount namespace");
	ASSERT_EQ(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
	ASSERT_EQ(umount2("/proc", MNT_DETACH), 0);
	EXPECT_EQ(count_a_waiting_child(), 0);
}

/* Go on in a child that has the same number in the caller's new namespace as outside it. */
static int count_under_the_same_number(void)
{
	char number[16];
	pid_t child;

	/* /proc/self is named by the outer number, and the next one follows it. */
	number[readlink("/proc/self", number, sizeof(number) - 1)] = '\0';
	if (write_file("/proc/sys/kernel/ns_last_pid", number))
		return 10;
	child = fork();
	if (!child)
		_exit(count_a_waiting_child());
	return reap(child);
}

TEST(with_another_namespaces_proc)
{
	pid_t child;

	NEED(!unshare(CLONE_NEWPID), "needs a PID namespace");
	child = fork();
	if (!child)
		_exit(count_under_the_same_number() ?: count_a_waiting_child());
	EXPECT_EQ(reap(child), 0);
}

TEST_HARNESS_MAIN

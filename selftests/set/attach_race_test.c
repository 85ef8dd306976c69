// SPDX-License-Identifier: GPL-2.0-only
/* Attaching where threads come and go, and where /proc is missing or is not ours. */
#include <dlfcn.h>
#include <stdarg.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "perf_events.h"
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

/* What befalls the next attach, just before its nth perf_event_open() on the puppet. */
static struct {
	struct puppet puppet;
	unsigned int nth;
	void (*happen)(void);
	bool every_time;
} staged;

/* The lab's old kernels have the fix for CVE-2023-5717. This takes it out again. */
long syscall(long number, ...)
{
	long (*real)(long number, ...) = dlsym(RTLD_NEXT, "syscall");
	long arg[6], ret;
	va_list args;

	va_start(args, number);
	for (int i = 0; i < 6; i++)
		arg[i] = va_arg(args, long);
	va_end(args);
	if (number == SYS_perf_event_open && staged.nth && (pid_t)arg[1] == staged.puppet.tid &&
	    !--staged.nth) {
		staged.happen();
		staged.nth = staged.every_time;
	}
	ret = real(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
	return number == SYS_read && ret < 0 && errno == ECHILD && linux_is_before(6, 6) ? arg[2] :
											   ret;
}

#define CHILDS_ROUNDS 20000
#define CHILDS_WORK HOP_WORK(CHILDS_ROUNDS)
static pid_t waiting_child;

static void fork_a_child(uint64_t unused)
{
	waiting_child = fork();
	if (waiting_child)
		return;
	raise(SIGSTOP);
	hop(CHILDS_ROUNDS);
	_exit(0);
}

static void run_the_child(uint64_t unused)
{
	waitpid(waiting_child, NULL, WUNTRACED);
	kill(waiting_child, SIGCONT);
	reap(waiting_child);
}

static void puppet_forks(void)
{
	puppet_do(&staged.puppet, fork_a_child, 0);
}

TEST(a_child_born_at_any_step_has_all_of_the_events_or_none)
{
	uint64_t counts[2];
	struct pmuuser *set;

	staged.happen = puppet_forks;
	for (unsigned int step = 1;; step++) {
		puppet_start(&staged.puppet, false);
		staged.nth = step;
		ASSERT_EQ(0, pmuuser_attach_process(&set, "instructions,instructions",
						    staged.puppet.tid, 0))
		TH_LOG("%s", pmuuser_error());
		if (staged.nth) {
			EXPECT_GT(step, 2);
			break;
		}
		puppet_do(&staged.puppet, run_the_child, 0);
		ASSERT_EQ(0, pmuuser_read_all(set, counts));
		EXPECT_TRUE(MAX(counts[0], counts[1]) < CHILDS_WORK / 10 ||
			    MIN(counts[0], counts[1]) > CHILDS_WORK / 10 * 9)
		TH_LOG("step %u: %llu and %llu", step, (unsigned long long)counts[0],
		       (unsigned long long)counts[1]);
		pmuuser_close(set);
		puppet_end(&staged.puppet);
	}
	pmuuser_close(set);
	puppet_end(&staged.puppet);
}

static void another_program_uses_perf(void)
{
	struct perf_event_attr attr = { DUMMY_EVENT, .exclude_kernel = 1 };

	close(perf_open(&attr, 0, -1, -1));
}

TEST(others_use_of_perf_fails_no_attach_to_a_sleeper)
{
	struct pmuuser *set;

	puppet_start(&staged.puppet, false);
	staged.happen = another_program_uses_perf;
	staged.nth = 1;
	staged.every_time = true;
	EXPECT_EQ(0, pmuuser_attach_process(&set, "instructions", staged.puppet.tid, 0));
	pmuuser_close(set);
	puppet_end(&staged.puppet);
}

TEST(nor_to_a_running_process)
{
	pid_t child = fork();
	struct pmuuser *set;

	pin(0, tour_cpu(!child));
	while (!child)
		stride(1000);
	staged.puppet.tid = child;
	staged.happen = another_program_uses_perf;
	staged.nth = 1;
	staged.every_time = true;
	for (unsigned int flags = 0; flags <= PMUUSER_GIVE_WAY; flags += PMUUSER_GIVE_WAY) {
		EXPECT_EQ(0, pmuuser_attach_process(&set, "cycles,instructions,task-clock", child,
						    flags))
		TH_LOG("%s", pmuuser_error());
		pmuuser_close(set);
	}
	kill(child, SIGKILL);
	reap(child);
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

// SPDX-License-Identifier: GPL-2.0-only
/* Programs that close our descriptors, cancel threads and sandbox them. */
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#include "counting.h"

#define FDS 64

static int count_descriptors(void)
{
	int count = 0;

	for (int fd = 0; fd < 1024; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

static void close_everything(void)
{
	syscall(SYS_close_range, 3, ~0U, 0);
}

/* clang-format off */
FIXTURE(stale) {};
/* clang-format on */

FIXTURE_VARIANT(stale)
{
	bool attached;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(stale, opened) { false };
FIXTURE_VARIANT_ADD(stale, attached) { true };
/* clang-format on */

FIXTURE_SETUP(stale)
{
	close_everything();
}

FIXTURE_TEARDOWN(stale)
{
}

static struct pmuuser *make(bool attached, const char *events)
{
	struct pmuuser *set;

	if (attached)
		pmuuser_attach(&set, events, 0, 0);
	else
		pmuuser_open(&set, events, PMUUSER_SYSCALL_READS);
	return set;
}

/* Returns how many calls on a set of two events did not fail as they should, and closes it. */
static int use_stale(struct pmuuser *set)
{
	uint64_t counts[PMUUSER_MAX_EVENTS] = { [2] = 7 };
	uint64_t split[PMUUSER_MAX_EVENTS][PMUUSER_MAX_CORE_TYPES];
	int wrong = (pmuuser_read_all(set, counts) != -EBADF) + (counts[2] != 7) +
		    (pmuuser_read_split(set, split) != -EBADF) + (pmuuser_reset(set) != -EBADF) +
		    (pmuuser_enable(set) != -EBADF) + (pmuuser_disable(set) != -EBADF) +
		    !strstr(pmuuser_error(), "has closed") + (pmuuser_read(set, 0) != UINT64_MAX);

	pmuuser_close(set);
	return wrong;
}

static bool outlives(bool attached, struct pmuuser *old)
{
	struct pmuuser_sched sched;
	struct pmuuser *own;
	int descriptors;

	close_everything();
	own = make(attached, "instructions,task-clock,page-faults");
	descriptors = count_descriptors();
	return own && !use_stale(old) && count_descriptors() == descriptors &&
	       count_spin(own, 100000) >= 200000 && !pmuuser_read_sched(own, &sched);
}

TEST_F(stale, set_never_reaches_a_new_one)
{
	struct pmuuser *old = make(variant->attached, "instructions,task-clock");

	ASSERT_NE(old, NULL);
	EXPECT_TRUE(outlives(variant->attached, old));
}

TEST_F(stale, nor_in_a_forked_child)
{
	struct pmuuser *old = make(variant->attached, "instructions,task-clock");
	pid_t child;

	ASSERT_NE(old, NULL);
	child = fork();
	if (!child)
		_exit(!outlives(variant->attached, old));
	EXPECT_EQ(reap(child), 0);
	EXPECT_GE(count_spin(old, 100000), 200000);
}

/* Each mark in turn, since a program's file may have any signal. */
TEST_F(stale, set_never_touches_the_programs_files)
{
	for (int signo = 0; signo <= 64; signo++) {
		struct pmuuser *old = make(variant->attached, "task-clock,page-faults");
		int ends[2], descriptors;
		char text[8];

		ASSERT_NE(old, NULL);
		close_everything();
		ASSERT_EQ(pipe2(ends, O_NONBLOCK), 0);
		ASSERT_EQ(write(ends[1], "mine", 4), 4);
		ASSERT_EQ(fcntl(ends[0], F_SETSIG, signo), 0);
		for (int fd = ends[1]; fd < 16; fd++)
			dup2(ends[0], fd);
		descriptors = count_descriptors();
		EXPECT_EQ(use_stale(old), 0);
		EXPECT_EQ(count_descriptors(), descriptors);
		EXPECT_EQ(read(ends[0], text, sizeof(text)), 4);
		close_everything();
	}
}

TEST_F(stale, losing_some_descriptors_leaks_no_others)
{
	int before = count_descriptors(), last = FDS;
	struct pmuuser *set = make(variant->attached, "instructions,task-clock");

	ASSERT_NE(set, NULL);
	while (fcntl(last, F_GETFD) < 0)
		last--;
	ASSERT_EQ(dup2(STDOUT_FILENO, last), last);
	pmuuser_close(set);
	EXPECT_EQ(close(last), 0);
	EXPECT_EQ(count_descriptors(), before);
}

TEST(stale_alarm_never_reaches_a_new_one)
{
	struct pmuuser_alarm *old, *own;
	uint64_t count;
	int fd;

	NEED_MODULE();
	close_everything();
	ASSERT_EQ(pmuuser_alarm_open(&old, "instructions", 0, 0, SIGUSR1, 0), 0);
	fd = pmuuser_alarm_fd(old);
	close_everything();
	ASSERT_EQ(pmuuser_alarm_open(&own, "instructions", 0, 0, SIGUSR1, 0), 0);
	ASSERT_EQ(pmuuser_alarm_fd(own), fd);
	ASSERT_EQ(pmuuser_alarm_arm(own, 1ULL << 40), 0);

	EXPECT_EQ(pmuuser_alarm_fd(old), -EBADF);
	EXPECT_EQ(pmuuser_alarm_read(old, &count), -EBADF);
	EXPECT_EQ(pmuuser_alarm_arm(old, 1), -EBADF);
	EXPECT_EQ(pmuuser_alarm_cancel(old), -EBADF);
	pmuuser_alarm_close(old);
	spin(100000);
	ASSERT_EQ(pmuuser_alarm_read(own, &count), 0);
	EXPECT_GE(count, 200000);
}

/* The cancellation is pending from the start, so any cancellation point would act on it. */
static void *use_while_cancelled(void *finished)
{
	struct pmuuser_alarm *alarm;
	struct pmuuser_sched sched;
	struct pmuuser *sets[3];
	int failed;

	pthread_cancel(pthread_self());
	failed = pmuuser_open(&sets[0], "cycles,instructions", 0) |
		 pmuuser_attach(&sets[1], "instructions", 0, 0) |
		 pmuuser_attach_process(&sets[2], "task-clock", 0, 0);
	for (int i = 0; !failed && i < 3; i++) {
		failed = pmuuser_read_sched(sets[i], &sched) | pmuuser_reset(sets[i]);
		pmuuser_close(sets[i]);
	}
	pmuuser_alarm_open(&alarm, "instructions", 0, 0, SIGUSR1, 0);
	pmuuser_alarm_close(alarm);
	*(bool *)finished = !failed;
	pthread_testcancel();
	return NULL;
}

TEST(no_call_is_a_cancellation_point)
{
	int descriptors = count_descriptors();
	bool finished = false;
	pthread_t thread;
	void *result;

	ASSERT_EQ(pthread_create(&thread, NULL, use_while_cancelled, &finished), 0);
	pthread_join(thread, &result);
	EXPECT_TRUE(finished);
	EXPECT_EQ(result, PTHREAD_CANCELED);
	EXPECT_EQ(count_descriptors(), descriptors);
}

static void *open_in_sandbox(void *error)
{
	struct pmuuser *set;

	if (filter_syscall(SYS_ioctl, SECCOMP_RET_ERRNO | (uintptr_t)error, SECCOMP_RET_ALLOW, 0))
		return NULL;
	if (pmuuser_open(&set, "cycles", PMUUSER_NEED_MODULE) != -EPERM)
		return NULL;
	return strstr(pmuuser_error(), "seccomp") ? error : NULL;
}

TEST(prepared_device_outlives_a_threads_failure)
{
	static const uintptr_t errors[] = { EPERM, EACCES, ENOSYS };
	struct pmuuser *set;

	NEED_MODULE();
	NEED(!geteuid(), "needs root");
	ASSERT_EQ(pmuuser_prepare(), 0);
	ASSERT_EQ(chroot("/sys"), 0);
	for (int i = 0; i < 3; i++) {
		pthread_t thread;
		void *result;

		ASSERT_EQ(pthread_create(&thread, NULL, open_in_sandbox, (void *)errors[i]), 0);
		pthread_join(thread, &result);
		EXPECT_NE(result, NULL);
		OPEN(&set, "cycles", PMUUSER_NEED_MODULE);
		pmuuser_close(set);
	}

	close_everything();
	EXPECT_EQ(pmuuser_open(&set, "cycles", PMUUSER_NEED_MODULE), -ENODEV);
	EXPECT_NE(strstr(pmuuser_error(), "pmuuser_prepare()"), NULL);
}

TEST_HARNESS_MAIN

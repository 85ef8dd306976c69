// SPDX-License-Identifier: GPL-2.0-only
/* libpmuuser-profile: what a caller sees of lists of calls and syscalls, and of the machine. */
#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "sampling.h"

static volatile sig_atomic_t children_ended;

static void count_child(int signal)
{
	children_ended++;
}

KEPT long doubled(long number)
{
	work(1);
	return 2 * number;
}

TEST(calls_have_their_names_and_results)
{
	OPEN(.kind = PMUUSER_PROFILE_CALLS, .flags = PMUUSER_PROFILE_NAME_LATER,
	     .function = "doub*, __arm64_sys_getppid@[kernel]");
	doubled(21);
	syscall(SYS_getppid);
	pmuuser_profile_disable(profile);
	ASSERT_TRUE(next());
	EXPECT_STREQ("doubled", sample->name);
	EXPECT_EQ(42, sample->result);
	EXPECT_TRUE(is_in(0, "doubled"));
	ASSERT_TRUE(next());
	EXPECT_STREQ("__arm64_sys_getppid", sample->name);
	EXPECT_EQ(getppid(), sample->result);
	EXPECT_FALSE(next());
	EXPECT_EQ(NULL, pmuuser_profile_left_out(profile, 0));
	pmuuser_profile_close(profile);
}

TEST(the_janitor_is_no_child_and_holds_no_descriptor)
{
	int ends[2];
	char byte;

	signal(SIGCHLD, count_child);
	ASSERT_EQ(0, pipe2(ends, O_NONBLOCK));
	OPEN(.kind = PMUUSER_PROFILE_CALLS, .function = "doubled");
	close(ends[1]);
	EXPECT_EQ(0, read(ends[0], &byte, 1));
	EXPECT_EQ(-1, waitpid(-1, NULL, WNOHANG | __WALL));
	pmuuser_profile_close(profile);
	sleep(1);
	EXPECT_EQ(0, children_ended);
}

KEPT long tripled(long number)
{
	work(1);
	return 3 * number;
}

static bool probes_are(int count)
{
	char command[128];

	snprintf(command, sizeof(command),
		 "[ $(grep -c pmuuser_%d_ /sys/kernel/tracing/uprobe_events) = %d ]", getpid(),
		 count);
	return !shell(command);
}

/* Older kernels would free those probes, and then use them. */
TEST(probes_stay_while_a_forked_child_has_their_events)
{
	pid_t child;

	OPEN(.kind = PMUUSER_PROFILE_CALLS, .function = "doubled,tripled");
	ASSERT_TRUE(probes_are(4));
	child = fork();
	if (!child)
		pause();
	pmuuser_profile_close(profile);
	sleep(2);
	EXPECT_TRUE(probes_are(4));
	kill(child, SIGKILL);
	reap(child);
	sleep(5);
	EXPECT_TRUE(probes_are(0));
}

TEST(syscalls_have_names)
{
	EXPECT_STREQ("openat", pmuuser_profile_syscall_name(SYS_openat));
	EXPECT_EQ(NULL, pmuuser_profile_syscall_name(1023));
	EXPECT_EQ(NULL, pmuuser_profile_syscall_name(UINT32_MAX));
}

TEST(lists_that_make_no_sense)
{
	EXPECT_EQ(-EINVAL, TRY_OPEN(.syscalls = "read"));
	EXPECT_EQ(-EINVAL, TRY_OPEN(.kind = PMUUSER_PROFILE_SYSCALLS, .syscalls = " ,"));
	EXPECT_EQ(-ENOENT, TRY_OPEN(.kind = PMUUSER_PROFILE_SYSCALLS, .syscalls = "1024"));
	EXPECT_EQ(-EINVAL, TRY_OPEN(.kind = PMUUSER_PROFILE_CALLS, .function = ","));
	EXPECT_EQ(-EINVAL, TRY_OPEN(.kind = PMUUSER_PROFILE_CALLS, .function = "doubled@"));
	EXPECT_EQ(-EINVAL, TRY_OPEN(.kind = PMUUSER_PROFILE_WALL, .event = "cycles"));
	EXPECT_EQ(-EINVAL, TRY_OPEN(.branch_filter = ""));
}

TEST(a_cpu_has_its_place)
{
	struct pmuuser_cpu_place first, second;

	ASSERT_EQ(0, pmuuser_profile_cpu_place(0, &first));
	ASSERT_EQ(0, pmuuser_profile_cpu_place(1, &second));
	EXPECT_NE(first.core, second.core);
	EXPECT_EQ(0, second.node);
	EXPECT_LE(0, second.socket);
	EXPECT_EQ(-ENOENT, pmuuser_profile_cpu_place(100000, &first));
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* libpmuuser-profile: what a caller sees of lists of calls and syscalls, and of the machine. */
#include <glob.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#include "sampling.h"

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

KEPT long tripled(long number)
{
	work(1);
	return 3 * number;
}

#define TRACEFS "/sys/kernel/tracing"
/* The entries' event and the returns' each have two probes and a latch. */
#define OPEN_BOTH() OPEN(.kind = PMUUSER_PROFILE_CALLS, .function = "doubled,tripled")
#define BOTH 6

static bool probes_of(pid_t pid, int count)
{
	char command[128];

	snprintf(command, sizeof(command), "[ $(grep -c pmuuser_%d_ %s/dynamic_events) = %d ]", pid,
		 TRACEFS, count);
	return !shell(command);
}

static bool probes_are(int count)
{
	return probes_of(getpid(), count);
}

/* Older kernels would free those probes, and then use them. */
TEST(probes_stay_until_a_forked_child_closes_their_events)
{
	int gate[2];
	pid_t child;
	char byte;

	OPEN_BOTH();
	ASSERT_TRUE(probes_are(BOTH));
	ASSERT_EQ(0, pipe(gate));
	child = fork();
	if (!child) {
		close(gate[1]);
		if (!read(gate[0], &byte, 1))
			pmuuser_profile_close(profile);
		_exit(0);
	}
	pmuuser_profile_close(profile);
	EXPECT_TRUE(probes_are(BOTH));
	close(gate[1]);
	reap(child);
	EXPECT_TRUE(probes_are(0));
}

/* As another tracer would, with no lock of ours. */
static int open_entries(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = PERF_TYPE_TRACEPOINT };
	char pattern[128];
	FILE *file;
	glob_t ids;

	snprintf(pattern, sizeof(pattern), TRACEFS "/events/pmuuser_%d_*/enter/id", getpid());
	if (glob(pattern, 0, NULL, &ids))
		return -1;
	file = fopen(ids.gl_pathv[0], "r");
	globfree(&ids);
	if (!file || fscanf(file, "%llu", &attr.config) != 1 || fclose(file))
		return -1;
	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

TEST(probes_stay_while_anybody_has_their_event)
{
	uint64_t calls;
	int fd;

	OPEN_BOTH();
	fd = open_entries();
	ASSERT_LE(0, fd);
	pmuuser_profile_close(profile);
	ASSERT_TRUE(probes_are(BOTH / 2));
	tripled(doubled(1));
	ASSERT_EQ(sizeof(calls), read(fd, &calls, sizeof(calls)));
	EXPECT_EQ(2, calls);
	close(fd);
	EXPECT_EQ(-1, open_entries());
	EXPECT_EQ(EINVAL, errno);
	OPEN_BOTH();
	EXPECT_TRUE(probes_are(BOTH));
	pmuuser_profile_close(profile);
	EXPECT_TRUE(probes_are(0));
}

TEST(a_child_that_closes_first_leaves_the_probes)
{
	pid_t child;

	OPEN(.kind = PMUUSER_PROFILE_CALLS,
	     .function = "doubled,tripled,__arm64_sys_getppid@[kernel],do_nanosleep@[kernel]");
	child = fork();
	if (!child) {
		pmuuser_profile_close(profile);
		_exit(0);
	}
	reap(child);
	EXPECT_TRUE(probes_are(BOTH + 4));
	pmuuser_profile_close(profile);
	EXPECT_TRUE(probes_are(0));
}

/* As the command's second process does, here beside a profile that prevents any sweep. */
TEST(a_child_removes_the_probes_of_a_dead_parent)
{
	int done[2];
	pid_t parent;
	char byte;

	OPEN_BOTH();
	ASSERT_EQ(0, pipe(done));
	parent = fork();
	if (!parent) {
		parent = getpid();
		OPEN_BOTH();
		if (fork())
			_exit(0);
		while (getppid() == parent)
			usleep(10000);
		pmuuser_profile_close(profile);
		_exit(0);
	}
	EXPECT_EQ(0, reap(parent));
	close(done[1]);
	EXPECT_EQ(0, read(done[0], &byte, 1));
	EXPECT_TRUE(probes_of(parent, 0));
	EXPECT_TRUE(probes_are(BOTH));
	pmuuser_profile_close(profile);
}

TEST(a_refusal_by_perf_leaves_no_probes)
{
	ASSERT_EQ(0, filter_syscall(SYS_perf_event_open, SECCOMP_RET_ERRNO | EPERM,
				    SECCOMP_RET_ALLOW, 0));
	EXPECT_GT(0, TRY_OPEN(.kind = PMUUSER_PROFILE_CALLS, .function = "doubled"));
	EXPECT_NE(NULL, strstr(pmuuser_profile_error(), "seccomp"));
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

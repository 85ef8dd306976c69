// SPDX-License-Identifier: GPL-2.0-only
/*
 * Run a command in adverse conditions, for the tests of doctor, load and unload.
 *
 *   stage_prog fail SYSCALL ERRNO COMMAND...   0 makes it do nothing; or "trap", or "hang"
 *   stage_prog hog COUNT COMMAND...            beside that many pinned events on each CPU
 *   stage_prog as UID COMMAND...               as that user, with no other group
 *   stage_prog hold COMMAND...                 beside a set
 *   stage_prog attach COMMAND...               beside a perf event on the module's PMU
 */
#include <err.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <kselftest.h>
#include <pmuuser.h>

#include "support.h"

static int syscall_number(const char *name)
{
	static const struct {
		const char *name;
		int number;
	} calls[] = {
		{ "fcntl", SYS_fcntl },
		{ "finit_module", SYS_finit_module },
		{ "init_module", SYS_init_module },
		{ "ioctl", SYS_ioctl },
		{ "perf_event_open", SYS_perf_event_open },
		{ "sched_setaffinity", SYS_sched_setaffinity },
	};

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		if (!strcmp(name, calls[i].name))
			return calls[i].number;
	errx(99, "no syscall %s", name);
}

static unsigned int action_of(const char *how)
{
	if (!strcmp(how, "trap"))
		return SECCOMP_RET_TRAP;
	/* We hold the listener, and never answer. */
	return strcmp(how, "hang") ? SECCOMP_RET_ERRNO | atoi(how) : SECCOMP_RET_USER_NOTIF;
}

static void fail(int number, unsigned int action)
{
	unsigned int flags = action == SECCOMP_RET_USER_NOTIF ? SECCOMP_FILTER_FLAG_NEW_LISTENER :
								0;

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    filter_syscall(number, action, SECCOMP_RET_ALLOW, flags) < 0)
		err(99, "seccomp");
}

static void hog(int count)
{
	const struct cluster *cluster;

	for (int left = clusters(&cluster); left; left--, cluster++) {
		/* An event that any general counter can take, and no fixed one. */
		struct perf_event_attr attr = { .type = cluster->perf_type,
						.config = on_apple() ? 0x04 : 0x00,
						.pinned = 1 };

		for (int cpu = cluster->first_cpu; cpu <= cluster->last_cpu; cpu++)
			for (int i = 0; i < count; i++)
				if (perf_open(&attr, -1, cpu, -1) < 0)
					err(99, "perf_event_open");
	}
}

int main(int argc, char **argv)
{
	struct pmuuser *set;
	pid_t child;
	int ret = 0;

	if (argc > 4 && !strcmp(argv[1], "fail")) {
		fail(syscall_number(argv[2]), action_of(argv[3]));
		argv += 2;
	} else if (argc > 3 && !strcmp(argv[1], "hog")) {
		hog(atoi(argv[2]));
		argv++;
	} else if (argc > 3 && !strcmp(argv[1], "as")) {
		if (become(atoi(argv[2])))
			err(99, "setuid");
		argv++;
	} else if (argc > 2 && !strcmp(argv[1], "hold")) {
		ret = pmuuser_open(&set, "cycles", PMUUSER_NEED_MODULE);
	} else if (argc > 2 && !strcmp(argv[1], "attach")) {
		ret = pmuuser_attach(&set, "cycles", 0, PMUUSER_NEED_MODULE);
	} else {
		errx(99, "bad arguments");
	}
	if (ret)
		errx(99, "%s", pmuuser_error());

	child = fork();
	if (!child) {
		execvp(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	}
	return reap(child);
}

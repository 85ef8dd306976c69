// SPDX-License-Identifier: MIT
/*
 * A shell that outlives the profiler, to clean up after a SIGKILL or a crash.
 *
 * It reads its commands from a pipe, and the only one is to run a script as it exits.
 * It is nobody's child and in a session of its own, so the caller gets no SIGCHLD and
 * has nothing to wait for, and a signal to the caller's process group does not reach it.
 */
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "profile/probe.h"

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

#define STACK_BYTES 65536

struct hiring {
	int commands;
	char stacks[2][STACK_BYTES] __attribute__((aligned(16)));
};

/* These two share the caller's memory, and run while it waits. */
static int become_shell(void *arg)
{
	char *const argv[] = { (char *)"sh", (char *)"-s", (char *)"remove-probes", NULL };
	char *const envp[] = { (char *)"PATH=/usr/bin:/bin", NULL };
	struct hiring *hiring = arg;

	if (setsid() > 0 && !chdir("/") && !dup2(hiring->commands, STDIN_FILENO) &&
	    !fcntl(STDIN_FILENO, F_SETFD, 0)) {
		syscall(SYS_close_range, STDOUT_FILENO, ~0U, 0);
		execve("/bin/sh", argv, envp);
	}
	return 0;
}

static int go_between(void *arg)
{
	struct hiring *hiring = arg;

	return clone(become_shell, hiring->stacks[1] + STACK_BYTES, CLONE_VM | CLONE_VFORK, arg) <
	       0;
}

static void start_shell(int commands)
{
	struct hiring *hiring = malloc(sizeof(*hiring));
	sigset_t all, old;
	pid_t pid;

	if (!hiring)
		return;
	hiring->commands = commands;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	pid = clone(go_between, hiring->stacks[0] + STACK_BYTES, CLONE_VM | CLONE_VFORK, hiring);
	if (pid > 0)
		waitpid(pid, NULL, __WALL);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	free(hiring);
}

void janitor_hire(struct janitor *janitor, const char *script)
{
	int ends[2] = { -1, -1 };

	if (!pipe2(ends, O_CLOEXEC) &&
	    dprintf(ends[1], "trap '' HUP INT QUIT TERM; exec >/dev/null 2>&1; trap '%s' EXIT\n",
		    script) > 0)
		start_shell(ends[0]);
	*janitor = (struct janitor){ ends[0], ends[1] };
}

bool janitor_dismiss(const struct janitor *janitor)
{
	struct pollfd reader = { .fd = janitor->reader };
	bool last;

	close(janitor->writer);
	last = poll(&reader, 1, 0) > 0 && reader.revents & POLLHUP;
	close(janitor->reader);
	return last;
}

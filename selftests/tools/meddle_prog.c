// SPDX-License-Identifier: GPL-2.0-only
/*
 * Run a command as if on faulty hardware, for the tests of doctor.
 *
 *   meddle_prog signals COMMAND...   turning on a perf event's signal also sends SIGRTMIN
 *   meddle_prog cycles COMMAND...    a perf event for PMUv3's cycles counts nothing
 */
#include <err.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support.h"

#define PMUV3_SW_INCR 0x00
#define PMUV3_CPU_CYCLES 0x11

static void send_signal(const struct seccomp_notif *call)
{
	if (call->data.args[1] == F_SETFL && call->data.args[2] & O_ASYNC)
		kill(call->pid, SIGRTMIN);
}

static void stop_cycles(const struct seccomp_notif *call)
{
	off_t address = call->data.args[0] + offsetof(struct perf_event_attr, config);
	uint64_t config;
	char path[32];
	int memory;

	snprintf(path, sizeof(path), "/proc/%u/mem", call->pid);
	memory = open(path, O_RDWR);
	if (pread(memory, &config, sizeof(config), address) < 0)
		err(99, "%s", path);
	if (config == PMUV3_CPU_CYCLES)
		config = PMUV3_SW_INCR;
	if (pwrite(memory, &config, sizeof(config), address) < 0)
		err(99, "%s", path);
	close(memory);
}

/* Hold each syscall @number of this process and its children until the result answers. */
static int listen_to(int number)
{
	int listener = filter_syscall(number, SECCOMP_RET_USER_NOTIF, SECCOMP_RET_ALLOW,
				      SECCOMP_FILTER_FLAG_NEW_LISTENER |
					      SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);

	if (listener < 0)
		err(99, "seccomp");
	return listener;
}

static void serve(int listener, void (*meddle)(const struct seccomp_notif *))
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;) {
		struct seccomp_notif_resp answer = { .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };
		struct seccomp_notif call = { 0 };

		if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call))
			continue;
		meddle(&call);
		answer.id = call.id;
		ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
	}
}

int main(int argc, char **argv)
{
	bool signals = argc > 2 && !strcmp(argv[1], "signals");
	int listener;

	if (!signals && (argc < 3 || strcmp(argv[1], "cycles")))
		errx(99, "bad arguments");
	listener = listen_to(signals ? SYS_fcntl : SYS_perf_event_open);
	if (!fork())
		serve(listener, signals ? send_signal : stop_cycles);
	execvp(argv[2], argv + 2);
	err(127, "%s", argv[2]);
}

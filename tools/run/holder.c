// SPDX-License-Identifier: MIT
/*
 * The holder: a process that keeps the set open for "pmuuser run".
 *
 * Closing the set takes the counter from every thread that inherited it. The
 * program cannot be trusted with the descriptor, since daemons close all of
 * theirs, and its children may outlive it.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"
#include "run/holder.h"

/* What the holder is sent. */
enum { HELD_PROGRAM, HELD_SET, NR_HELD };

struct parcel {
	struct msghdr message;
	struct iovec data;
	size_t control[CMSG_SPACE(NR_HELD * sizeof(int)) / sizeof(size_t)];
	char byte;
};

static void init_parcel(struct parcel *parcel)
{
	memset(parcel, 0, sizeof(*parcel));
	parcel->data = (struct iovec){ &parcel->byte, 1 };
	parcel->message.msg_iov = &parcel->data;
	parcel->message.msg_iovlen = 1;
	parcel->message.msg_control = parcel->control;
	parcel->message.msg_controllen = sizeof(parcel->control);
}

static void wait_for(int fd, short events)
{
	struct pollfd wanted = { .fd = fd, .events = events };

	while (poll(&wanted, 1, -1) != 1)
		;
}

/* Keep no pipe, terminal or mount busy, and outlive any signal meant for the program. */
static void detach(int sock)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "pmuuser-holder");
	if (chdir("/") || dup2(sock, STDIN_FILENO) < 0)
		_exit(STATUS_FAILED);
	closefrom(STDIN_FILENO + 1);
}

static __attribute__((__noreturn__)) void hold(int sock)
{
	struct parcel parcel;
	int held[NR_HELD];

	detach(sock);
	init_parcel(&parcel);
	if (recvmsg(STDIN_FILENO, &parcel.message, 0) != 1 || !CMSG_FIRSTHDR(&parcel.message) ||
	    parcel.message.msg_flags & MSG_CTRUNC)
		_exit(STATUS_FAILED);
	memcpy(held, CMSG_DATA(CMSG_FIRSTHDR(&parcel.message)), sizeof(held));
	if (write(STDIN_FILENO, &parcel.byte, 1) != 1)
		_exit(STATUS_FAILED);
	close(STDIN_FILENO);

	/* Once the program has ended, only an heir can make another. */
	wait_for(held[HELD_PROGRAM], POLLIN);
	wait_for(held[HELD_SET], 0);
	_exit(STATUS_OK);
}

int run_start_holder(void)
{
	int ends[2];
	pid_t child;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		goto failed;
	child = fork();
	if (child < 0)
		goto failed;
	if (!child) {
		/* A grandchild, so that the program's wait() never meets it. */
		close(ends[0]);
		if (!fork())
			hold(ends[1]);
		_exit(STATUS_OK);
	}
	close(ends[1]);
	waitpid(child, NULL, 0);
	return ends[0];

failed:
	complain("cannot start the process that holds the counter: %s", strerror(errno));
	return -1;
}

bool run_hand_over(int holder, int set)
{
	int held[NR_HELD] = { [HELD_SET] = set };
	struct cmsghdr *header;
	struct parcel parcel;
	bool taken;

	held[HELD_PROGRAM] = (int)syscall(SYS_pidfd_open, getpid(), 0);
	if (held[HELD_PROGRAM] < 0) {
		complain("cannot watch for the program's end: pidfd_open: %s", strerror(errno));
		return false;
	}
	init_parcel(&parcel);
	header = CMSG_FIRSTHDR(&parcel.message);
	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	header->cmsg_len = CMSG_LEN(sizeof(held));
	memcpy(CMSG_DATA(header), held, sizeof(held));

	taken = sendmsg(holder, &parcel.message, MSG_NOSIGNAL) == 1 &&
		read(holder, &parcel.byte, 1) == 1;
	close(held[HELD_PROGRAM]);
	if (!taken)
		complain("the process that holds the counter did not start; "
			 "check the limits on processes and files with 'ulimit -a'");
	return taken;
}

// SPDX-License-Identifier: MIT
/* Starting a child, passing signals on to it, and seeing that it has ended. */
#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/child.h"
#include "common/cli.h"

/* How long a command that we stop has between SIGTERM and SIGKILL. */
#define GRACE_NS (2 * NS_PER_S)

/* What we were started with. */
static struct {
	sigset_t mask;
	sighandler_t on_child;
	struct rlimit files;
} given;

static int signals = -1;
static bool asked_to_stop;

uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static bool is_ignored(int signo)
{
	struct sigaction action;

	return !sigaction(signo, NULL, &action) && action.sa_handler == SIG_IGN;
}

/* Have SIGCHLD, and those of @set, come through @signals. */
static int take_over(sigset_t *set)
{
	given.on_child = signal(SIGCHLD, SIG_DFL);
	getrlimit(RLIMIT_NOFILE, &given.files);
	sigaddset(set, SIGCHLD);
	sigprocmask(SIG_BLOCK, set, &given.mask);
	signals = signalfd(-1, set, SFD_CLOEXEC | SFD_NONBLOCK);
	return signals < 0 ? -errno : 0;
}

static void give_back(void)
{
	close(signals);
	(void)setrlimit(RLIMIT_NOFILE, &given.files);
	(void)signal(SIGCHLD, given.on_child);
	sigprocmask(SIG_SETMASK, &given.mask, NULL);
}

int catch_signals(void)
{
	static const int others[] = { SIGHUP, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU };
	sigset_t set;

	/* A script's background jobs ignore SIGINT, yet "kill -INT" is how it stops perf. */
	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (!is_ignored(others[i]))
			sigaddset(&set, others[i]);
	if (take_over(&set))
		return complain("cannot catch signals: %m");
	/* Each event takes a descriptor for each thread, and for each core type or CPU. */
	(void)setrlimit(RLIMIT_NOFILE,
			&(struct rlimit){ given.files.rlim_max, given.files.rlim_max });
	return 0;
}

bool interrupted(void)
{
	return asked_to_stop;
}

/* One that is stopped would not act on it. */
static void signal_child(const struct child *child, int signo)
{
	pid_t target = child->flags & CHILD_APART ? -child->pid : child->pid;

	kill(target, signo);
	kill(target, SIGCONT);
}

static void take_signals(struct child *child)
{
	struct signalfd_siginfo info;

	while (read(signals, &info, sizeof(info)) == sizeof(info)) {
		int signo = (int)info.ssi_signo;
		bool from_key = info.ssi_code == SI_KERNEL && (signo == SIGINT || signo == SIGQUIT);

		if (signo == SIGCHLD || (from_key && is_ignored(signo)))
			continue;
		asked_to_stop = true;
		/* A key has signalled all that were in our process group then. */
		if (child->pid && (!from_key || child->held || child->flags & CHILD_APART))
			signal_child(child, is_ignored(signo) ? SIGTERM : signo);
	}
	if (child->pid && wait4(child->pid, &child->wait_status, WNOHANG, &child->usage) > 0)
		child->pid = 0;
}

void child_poll(struct child *child, struct pollfd *watch, nfds_t count, uint64_t deadline)
{
	uint64_t start = now(), left = deadline - MIN(deadline, start);
	struct timespec timeout = { (time_t)(left / NS_PER_S), (long)(left % NS_PER_S) };

	watch[0] = (struct pollfd){ .fd = signals, .events = POLLIN };
	(void)ppoll(watch, count, deadline == NEVER ? NULL : &timeout, NULL);
	if (watch[0].revents)
		take_signals(child);
}

static bool ends_by(struct child *child, uint64_t deadline)
{
	struct pollfd watch;

	while (child->pid && now() < deadline)
		child_poll(child, &watch, 1, deadline);
	return !child->pid;
}

/*
 * grep, tar and others do less if they find that their output is /dev/null; /dev/zero drops it
 * too. Random addresses vary the loader's work. Where a sandbox insists on them, they stay.
 */
static void set_apart(void)
{
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(open("/dev/zero", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
	personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE);
}

/* The gate's closing is the word to give up. */
static __attribute__((__noreturn__)) void be_child(const struct child *child, int gate, int input)
{
	char go;
	int err;

	if (child->flags & CHILD_APART)
		set_apart();
	if (input >= 0)
		dup2(input, STDIN_FILENO);
	if (child->flags & CHILD_TO_STDERR)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (read(gate, &go, 1) != 1)
		_exit(STATUS_OWN_FAILURE);
	give_back();
	/* No search, since the path has a slash; but a script without "#!" gets a shell. */
	execvp(child->program, child->command);
	err = errno;
	(void)send(gate, &err, sizeof(err), MSG_NOSIGNAL);
	_exit(STATUS_CANNOT_EXECUTE);
}

int child_start(struct child *child, char **command, unsigned int flags)
{
	return child_start_reading(child, command, flags, -1);
}

int child_start_reading(struct child *child, char **command, unsigned int flags, int input)
{
	int ends[2], ret;
	pid_t pid;

	*child = (struct child){ .command = command, .flags = flags };
	ret = find_program(command[0], child->program);
	if (ret)
		return cannot_run(command[0], -ret);
	ret = flags & CHILD_COUNTED ? check_program(child->program, NULL) : 0;
	if (ret)
		return ret;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return complain("cannot start '%s': %m", command[0]);
	child->held = true;
	child->gate = ends[0];
	pid = fork();
	if (!pid) {
		close(ends[0]);
		be_child(child, ends[1], input);
	}
	close(ends[1]);
	if (pid < 0)
		return complain("cannot start '%s': %m", command[0]);
	/* So that a signal reaches what a shell of ours has started. */
	if (flags & CHILD_APART)
		setpgid(pid, pid);
	child->pid = pid;
	return 0;
}

int child_release(struct child *child)
{
	int err, ret = 0;

	take_signals(child);
	if (send(child->gate, "", 1, MSG_NOSIGNAL) != 1)
		return complain("cannot start '%s': %m", child->command[0]);
	if (read(child->gate, &err, sizeof(err)) == sizeof(err))
		ret = cannot_run(child->command[0], err);
	close(child->gate);
	child->held = false;
	return ret;
}

void child_finish(struct child *child, uint64_t deadline)
{
	if (child->held)
		close(child->gate);
	child->held = false;
	if (ends_by(child, deadline))
		return;
	signal_child(child, SIGTERM);
	if (!ends_by(child, now() + GRACE_NS))
		signal_child(child, SIGKILL);
	ends_by(child, NEVER);
	child->wait_status = 0;
}

int child_status(const struct child *child)
{
	if (WIFSIGNALED(child->wait_status))
		return STATUS_SIGNALLED + WTERMSIG(child->wait_status);
	return WEXITSTATUS(child->wait_status);
}

int child_call(int (*function)(const void *arg), const void *arg, uint64_t deadline)
{
	struct child child = { 0 };
	pid_t parent = getpid();
	sigset_t none;
	int ret;

	fflush(stdout);
	sigemptyset(&none);
	ret = take_over(&none);
	child.pid = ret ? -1 : fork();
	if (!child.pid) {
		give_back();
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		_exit(getppid() == parent ? function(arg) : STATUS_OWN_FAILURE);
	}
	if (child.pid < 0) {
		ret = -errno;
	} else if (!ends_by(&child, deadline)) {
		signal_child(&child, SIGKILL);
		ends_by(&child, NEVER);
		ret = -ETIMEDOUT;
	}
	give_back();
	return ret ?: child.wait_status;
}

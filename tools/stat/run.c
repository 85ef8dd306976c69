// SPDX-License-Identifier: MIT
/* pmuuser stat: starting the command, counting it, and waiting for the end. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/personality.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/cli.h"
#include "stat/choose.h"
#include "stat/counters.h"
#include "stat/report.h"
#include "stat/run.h"

#define NEVER UINT64_MAX
/* Before Linux 6.9 there is no descriptor to wait on for a thread's end. */
#define THREAD_POLL_NS (20 * NS_PER_MS)
/* How long a command that we stop has between SIGTERM and SIGKILL. */
#define GRACE_NS (2 * NS_PER_S)

/**
 * struct run - one pass
 * @counters: its sets
 * @usage: of the command, once it is reaped
 * @start: when counting began
 * @child: the command, or 0 once it is reaped or if there is none
 * @gate: a socket on which it waits to exec, and answers with an errno if it cannot
 * @watch: the signalfd, then a pidfd for each of -p's processes
 * @alive: how many of those, or of -t's threads, have not ended
 */
struct run {
	struct counters counters;
	struct rusage usage;
	uint64_t start;
	pid_t child;
	int gate;
	struct pollfd watch[1 + MAX_PIDS];
	unsigned int alive;
};

static bool is_ignored(int signo)
{
	struct sigaction action;

	return !sigaction(signo, NULL, &action) && action.sa_handler == SIG_IGN;
}

int stat_begin(struct session *session)
{
	static const int caught[] = { SIGCHLD, SIGINT, SIGTERM, SIGQUIT, SIGHUP };
	struct rlimit most;
	sigset_t set;

	session->on_child = signal(SIGCHLD, SIG_DFL);
	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		if (caught[i] == SIGINT || !is_ignored(caught[i]))
			sigaddset(&set, caught[i]);
	sigprocmask(SIG_BLOCK, &set, &session->mask);
	session->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (session->signals < 0 || getrlimit(RLIMIT_NOFILE, &session->files))
		return own_failure("prepare to wait");

	/* Each event takes a descriptor for each core type and thread. */
	most = (struct rlimit){ session->files.rlim_max, session->files.rlim_max };
	(void)setrlimit(RLIMIT_NOFILE, &most);
	return 0;
}

/* Random addresses vary the loader's work. Where a sandbox insists on them, they stay. */
static void set_apart(void)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE);
}

static __attribute__((__noreturn__)) void be_child(const struct session *session, int gate)
{
	char go;
	int err;

	if (session->job->apart)
		set_apart();
	if (read(gate, &go, 1) != 1)
		_exit(STATUS_OWN_FAILURE);
	(void)setrlimit(RLIMIT_NOFILE, &session->files);
	(void)signal(SIGCHLD, session->on_child);
	sigprocmask(SIG_SETMASK, &session->mask, NULL);
	execvp(session->job->command[0], session->job->command);
	err = errno;
	(void)send(gate, &err, sizeof(err), MSG_NOSIGNAL);
	_exit(status_of_exec(err));
}

static int fork_child(const struct session *session, struct run *run)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return own_failure("start the command");
	run->gate = ends[0];
	run->child = fork();
	if (!run->child) {
		close(ends[0]);
		be_child(session, ends[1]);
	}
	close(ends[1]);
	return run->child < 0 ? own_failure("start the command") : 0;
}

static int release_child(const struct stat_job *job, const struct run *run)
{
	int err;

	if (send(run->gate, "", 1, MSG_NOSIGNAL) != 1)
		return own_failure("start the command");
	if (read(run->gate, &err, sizeof(err)) != sizeof(err))
		return 0;
	complain("cannot run '%s': %s", job->command[0], strerror(err));
	return status_of_exec(err);
}

static bool thread_is_alive(pid_t tid)
{
	char path[32], text[128];
	const char *state;

	if (kill(tid, 0) && errno == ESRCH)
		return false;
	(void)snprintf(path, sizeof(path), "/proc/%d/stat", tid);
	pmuuser__read_file(AT_FDCWD, path, text, sizeof(text));
	state = strrchr(text, ')');
	return !state || strncmp(state, ") Z", 3) != 0;
}

static int watch_pids(const struct stat_job *job, struct run *run)
{
	run->alive = job->nr_pids;
	for (unsigned int i = 0; !job->by_tid && i < job->nr_pids; i++) {
		int fd = (int)syscall(SYS_pidfd_open, job->pids[i], 0);

		if (fd < 0 && (errno == ESRCH || errno == EINVAL || errno == ENOENT)) {
			complain("there is no process %d%s", job->pids[i],
				 errno == ESRCH ? "" : "; if that is a thread, use -t");
			return STATUS_OWN_FAILURE;
		}
		if (fd < 0)
			return own_failure("watch the process");
		run->watch[1 + i] = (struct pollfd){ .fd = fd, .events = POLLIN };
	}
	return 0;
}

/* A FIFO can keep us waiting, so let signals through. */
static int open_report(const struct session *session)
{
	sigset_t blocked;
	int ret;

	sigprocmask(SIG_SETMASK, &session->mask, &blocked);
	ret = report_open(session->job);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	return ret;
}

static uint64_t nanoseconds(struct timeval time)
{
	return time.tv_sec * NS_PER_S + time.tv_usec * 1000ULL;
}

/* Add the pass's counts of @count targets to @result. */
static int read_counts(struct stat_job *job, const struct run *run, const struct target *targets,
		       size_t count, struct stat_result *result)
{
	const uint64_t times[] = { [TOOL_DURATION] = pmuuser__now() - run->start,
				   [TOOL_USER] = nanoseconds(run->usage.ru_utime),
				   [TOOL_SYSTEM] = nanoseconds(run->usage.ru_stime) };

	result->time_ns = times[TOOL_DURATION];
	result->elapsed_ns.count += result->time_ns;
	for (unsigned int i = 0; i < job->events->count; i++)
		if (run->counters.chosen & BIT(i))
			result->event[i].count += times[job->events->event[i].tool];
	for (size_t i = 0; i < count; i++) {
		if (!counters_add(&run->counters, job, &targets[i], result))
			return STATUS_OWN_FAILURE;
		if (targets[i].set && pmuuser__gave_way(targets[i].set))
			stat_drop_hardware(job);
	}
	return 0;
}

/* Report what @count targets have counted since the last time. */
static int report_targets(struct stat_job *job, const struct run *run, struct target *targets,
			  size_t count)
{
	struct stat_result total = { .runs = 1 }, delta, *last;

	last = targets->last ?: calloc(1, sizeof(*last));
	if (!last)
		return own_failure("keep the counts");
	targets->last = last;
	if (read_counts(job, run, targets, count, &total))
		return STATUS_OWN_FAILURE;
	delta = total;
	delta.elapsed_ns.count -= last->elapsed_ns.count;
	for (unsigned int i = 0; i < job->events->count; i++) {
		/* An estimate can fall. */
		delta.event[i].count -= MIN(total.event[i].count, last->event[i].count);
		for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
			delta.event[i].split[type] -=
				MIN(total.event[i].split[type], last->event[i].split[type]);
	}
	*last = total;
	if (in_parts(job))
		memcpy(delta.part, targets->name, sizeof(delta.part));
	return report_write(job, &delta);
}

static int report_news(struct stat_job *job, const struct run *run)
{
	size_t step = in_parts(job) ? 1 : run->counters.count;
	int ret = 0;

	for (size_t i = 0; !ret && i < run->counters.count; i += step)
		ret = report_targets(job, run, &run->counters.targets[i], step);
	return ret;
}

static void take_signals(struct session *session, struct run *run)
{
	struct signalfd_siginfo info;
	int status;

	while (read(session->signals, &info, sizeof(info)) == sizeof(info)) {
		bool from_terminal = info.ssi_code == SI_KERNEL;
		int signo = (int)info.ssi_signo;

		/* A script's background jobs ignore SIGINT, yet "kill -INT" is how it stops perf. */
		if (signo == SIGCHLD || (from_terminal && is_ignored(signo)))
			continue;
		session->interrupted = true;
		/* Keys signal the whole process group, but a hang-up only the session's leader. */
		if (run->child && (!from_terminal || signo == SIGHUP))
			kill(run->child, is_ignored(signo) ? SIGTERM : signo);
	}
	if (run->child && wait4(run->child, &status, WNOHANG, &run->usage) > 0) {
		run->child = 0;
		if (status)
			session->status = status_of_wait(status);
	}
}

static bool is_over(const struct session *session, const struct run *run)
{
	return session->job->command ?
		       !run->child :
		       session->interrupted || (!run->alive && !session->job->on_cpus);
}

/* Wait for something to happen, but not past @deadline. */
static void wait_once(struct session *session, struct run *run, uint64_t deadline)
{
	const struct stat_job *job = session->job;
	uint64_t now = pmuuser__now(), left = deadline - MIN(deadline, now);
	struct timespec timeout;

	left = job->by_tid ? MIN(left, THREAD_POLL_NS) : left;
	timeout = (struct timespec){ (time_t)(left / NS_PER_S), (long)(left % NS_PER_S) };
	(void)ppoll(run->watch, 1 + job->nr_pids,
		    deadline == NEVER && !job->by_tid ? NULL : &timeout, NULL);
	take_signals(session, run);
	run->alive = 0;
	for (unsigned int i = 1; i <= job->nr_pids; i++) {
		if (run->watch[i].fd >= 0 && run->watch[i].revents) {
			close(run->watch[i].fd);
			run->watch[i].fd = -1;
		}
		run->alive += job->by_tid ? thread_is_alive(job->pids[i - 1]) :
					    run->watch[i].fd >= 0;
	}
}

/* False if the run ended first. */
static bool wait_until(struct session *session, struct run *run, uint64_t deadline)
{
	/* At least once, or reports that cannot keep up would leave no time to see the end. */
	do {
		if (!is_over(session, run))
			wait_once(session, run, deadline);
	} while (!is_over(session, run) && pmuuser__now() < deadline);
	return !is_over(session, run);
}

/* Its death is our doing, and no failure of its own. */
static void stop_child(struct session *session, struct run *run)
{
	int status = session->status;

	if (!run->child)
		return;
	kill(run->child, SIGTERM);
	if (wait_until(session, run, pmuuser__now() + GRACE_NS))
		kill(run->child, SIGKILL);
	wait_until(session, run, NEVER);
	session->status = status;
}

static int wait_for_delay(struct session *session, struct run *run)
{
	if (!wait_until(session, run, run->start + session->job->delay_ms * NS_PER_MS)) {
		complain("nothing was counted, since the run ended within -D's %lu ms",
			 session->job->delay_ms);
		return session->status ?: STATUS_OWN_FAILURE;
	}
	run->start = pmuuser__now();
	return counters_enable(&run->counters) ? 0 : STATUS_OWN_FAILURE;
}

static int wait_for_end(struct session *session, struct run *run, struct stat_result *result)
{
	struct stat_job *job = session->job;
	uint64_t step = job->interval_ms * NS_PER_MS, due = step ? run->start + step : NEVER;
	uint64_t end = job->timeout_ms ? run->start + job->timeout_ms * NS_PER_MS : NEVER;
	unsigned long intervals = 0;
	int ret;

	while (wait_until(session, run, MIN(due, end)) && step && due < end &&
	       ++intervals != job->interval_count) {
		/* After a failure, just let the command finish. */
		if (report_news(job, run)) {
			if (job->command)
				wait_until(session, run, end);
			stop_child(session, run);
			return STATUS_OWN_FAILURE;
		}
		due += (pmuuser__now() - due) / step * step + step;
	}
	if (step || in_parts(job)) {
		ret = report_news(job, run);
		stop_child(session, run);
		return ret;
	}
	stop_child(session, run);
	return read_counts(job, run, run->counters.targets, run->counters.count, result);
}

static int run_pass(struct session *session, uint32_t chosen, struct stat_result *result)
{
	struct run run = { .counters.chosen = chosen,
			   .gate = -1,
			   .watch = { { .fd = session->signals, .events = POLLIN } } };
	struct stat_job *job = session->job;
	int ret = 0;

	for (unsigned int i = 1; i <= job->nr_pids; i++)
		run.watch[i].fd = -1;
	if (job->command)
		ret = fork_child(session, &run);
	if (!ret)
		ret = watch_pids(job, &run);
	if (!ret && !counters_open(&run.counters, job, run.child))
		ret = STATUS_OWN_FAILURE;
	if (!ret && !job->out)
		ret = open_report(session);
	run.start = pmuuser__now();
	if (!ret && job->on_cpus && !job->delay_ms && !counters_enable(&run.counters))
		ret = STATUS_OWN_FAILURE;
	if (!ret && job->command)
		ret = release_child(job, &run);
	if (!ret && job->delay_ms)
		ret = wait_for_delay(session, &run);
	if (!ret)
		ret = wait_for_end(session, &run, result);

	/* A child that is still at the gate takes its closing as the word to give up. */
	if (run.gate >= 0)
		close(run.gate);
	if (run.child > 0)
		waitpid(run.child, NULL, 0);
	for (unsigned int i = 1; i <= job->nr_pids; i++)
		if (run.watch[i].fd >= 0)
			close(run.watch[i].fd);
	counters_close(&run.counters);
	return ret;
}

int stat_run(struct session *session, struct stat_result *result)
{
	const struct stat_job *job = session->job;
	struct progress progress = { 0 };
	unsigned int pass = 0;
	int ret = 0;

	*result = (struct stat_result){ 0 };
	take_signals(session, &(struct run){ 0 });
	for (; !ret && pass < job->nr_passes && !session->interrupted; pass++) {
		pmuuser__progress(&progress, "passes", pass, job->nr_passes);
		ret = run_pass(session, job->passes[pass], result);
	}
	pmuuser__progress_erase(&progress);
	/* Passes that ran for different lengths would not add up to any one run. */
	result->runs = pass == job->nr_passes && (pass == 1 || !session->interrupted);
	result->elapsed_ns.count /= pass ?: 1;
	return ret;
}

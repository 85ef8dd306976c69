// SPDX-License-Identifier: MIT
/* pmuuser stat: starting the command, counting it, and waiting for the end. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/cli.h"
#include "stat/print.h"
#include "stat/run.h"

/**
 * struct session - what lasts over every run
 * @job: what was asked for
 * @signals: a signalfd
 * @mask: the signal mask that we were given, which the command gets too
 * @on_child: likewise, the action for SIGCHLD
 * @files: likewise, the limit on open files
 * @interrupted: the user has asked to stop
 * @status: the last failure of the command, or 0
 */
struct session {
	struct stat_job *job;
	int signals;
	sigset_t mask;
	sighandler_t on_child;
	struct rlimit files;
	bool interrupted;
	int status;
};

/**
 * struct run - one run
 * @child: the command, or 0 once it is reaped or if there is none
 * @gate: a socket on which it waits to exec, and answers with an errno if it cannot
 * @sets: one for each process
 * @nr_sets: entries in @sets
 * @watch: the signalfd, then a pidfd for each of -p's processes
 * @alive: how many of those have not ended
 * @start: when counting began
 */
struct run {
	pid_t child;
	int gate;
	struct pmuuser *sets[MAX_PIDS];
	unsigned int nr_sets;
	struct pollfd watch[1 + MAX_PIDS];
	unsigned int alive;
	uint64_t start;
};

/* A running mean, and the sum of the squared differences from it. */
struct mean {
	long double count;
	long double squares;
	long double split[PMUUSER_MAX_CORE_TYPES];
};

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static int own_failure(const char *what)
{
	complain("cannot %s: %s", what, strerror(errno));
	return STATUS_OWN_FAILURE;
}

static int library_failure(void)
{
	complain_of_library();
	return STATUS_OWN_FAILURE;
}

static bool is_ignored(int signo)
{
	struct sigaction action;

	return !sigaction(signo, NULL, &action) && action.sa_handler == SIG_IGN;
}

static int begin_session(struct session *session)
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

static __attribute__((__noreturn__)) void be_child(const struct session *session, int gate)
{
	char go;
	int err;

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

static int attach(struct stat_job *job, struct run *run, pid_t pid, unsigned int flags)
{
	if (pmuuser__attach(&run->sets[run->nr_sets], job->events, pid, flags, true) < 0)
		return library_failure();
	job->with_module = pmuuser_path(run->sets[run->nr_sets++]) == PMUUSER_PATH_MODULE;
	return 0;
}

static int attach_pids(struct stat_job *job, struct run *run)
{
	for (unsigned int i = 0; i < job->nr_pids; i++) {
		int fd = (int)syscall(SYS_pidfd_open, job->pids[i], 0);

		if (fd < 0 && (errno == ESRCH || errno == EINVAL || errno == ENOENT)) {
			complain("there is no process %d%s", job->pids[i],
				 errno == ESRCH ? "" : ", though a thread may have that number");
			return STATUS_OWN_FAILURE;
		}
		if (fd < 0)
			return own_failure("watch the process");
		run->watch[++run->alive] = (struct pollfd){ .fd = fd, .events = POLLIN };
		if (attach(job, run, job->pids[i], 0))
			return STATUS_OWN_FAILURE;
	}
	return 0;
}

/* What the file holds is kept until there is something to replace it with. */
static int open_output(const struct session *session)
{
	struct stat_job *job = session->job;
	sigset_t blocked;
	int fd;

	if (!job->path || !strcmp(job->path, "-")) {
		job->out = job->path ? stdout : stderr;
		return 0;
	}
	/* A FIFO can keep us waiting. */
	sigprocmask(SIG_SETMASK, &session->mask, &blocked);
	fd = open(job->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	job->out = fd < 0 ? NULL : fdopen(fd, "a");
	if (job->out)
		return 0;
	complain("cannot write to '%s': %s", job->path, strerror(errno));
	return STATUS_OWN_FAILURE;
}

/* Not so if the command writes to it too, as with -o /dev/stdout. */
static bool is_a_file_to_replace(FILE *out)
{
	struct stat file, other;

	if (fstat(fileno(out), &file) || !S_ISREG(file.st_mode))
		return false;
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (!fstat(fd, &other) && other.st_dev == file.st_dev &&
		    other.st_ino == file.st_ino)
			return false;
	return true;
}

static int write_result(struct stat_job *job, const struct stat_result *result)
{
	if (!job->reports && !job->append && is_a_file_to_replace(job->out) &&
	    ftruncate(fileno(job->out), 0))
		return own_failure("empty the output file");
	errno = EIO;
	stat_print(job, result);
	return fflush(job->out) || ferror(job->out) ? own_failure("write the report") : 0;
}

static int read_counts(const struct stat_job *job, const struct run *run,
		       struct stat_result *result)
{
	uint64_t split[PMUUSER_MAX_EVENTS][PMUUSER_MAX_CORE_TYPES], counts[PMUUSER_MAX_EVENTS];

	*result = (struct stat_result){ .runs = 1, .time_ns = now() - run->start };
	result->elapsed_ns.count = result->time_ns;
	for (unsigned int set = 0; set < run->nr_sets; set++) {
		if (pmuuser_read_split(run->sets[set], split) < 0 ||
		    pmuuser_read_all(run->sets[set], counts) < 0)
			return library_failure();

		/* The target may be running, so a total must come from the same read as its parts. */
		for (unsigned int i = 0; i < job->events->count; i++) {
			struct stat_row *row = &result->event[i];

			if (job->events->event[i].software) {
				row->count += counts[i];
				continue;
			}
			for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++) {
				row->split[type] += split[i][type];
				row->count += split[i][type];
			}
		}
	}
	return 0;
}

/* Report the difference from *@last, and bring that up to date. */
static int report_interval(struct stat_job *job, const struct run *run, struct stat_result *last)
{
	struct stat_result total, delta;

	if (read_counts(job, run, &total))
		return STATUS_OWN_FAILURE;
	delta = total;
	delta.elapsed_ns.count -= last->elapsed_ns.count;
	for (unsigned int i = 0; i < job->events->count; i++) {
		delta.event[i].count -= last->event[i].count;
		for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
			delta.event[i].split[type] -= last->event[i].split[type];
	}
	*last = total;
	return write_result(job, &delta);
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
	if (run->child && waitpid(run->child, &status, WNOHANG) > 0) {
		run->child = 0;
		if (status)
			session->status = status_of_wait(status);
	}
}

static bool is_over(const struct session *session, const struct run *run)
{
	return session->job->command ? !run->child : session->interrupted || !run->alive;
}

static int wait_for_end(struct session *session, struct run *run, struct stat_result *result)
{
	struct stat_job *job = session->job;
	uint64_t step = job->interval_ms * NS_PER_MS, due = run->start + step;
	int ret = 0;

	*result = (struct stat_result){ 0 };
	while (!is_over(session, run)) {
		uint64_t time = now(), left = due - time;
		struct timespec timeout = { (time_t)(left / NS_PER_S), (long)(left % NS_PER_S) };

		if (step && time >= due) {
			/* After a failure, just let the command finish. */
			ret = report_interval(job, run, result);
			due += (now() - due) / step * step + step;
			step = ret ? 0 : step;
			if (ret && !job->command)
				break;
			continue;
		}
		(void)ppoll(run->watch, 1 + job->nr_pids, step ? &timeout : NULL, NULL);
		take_signals(session, run);
		for (unsigned int i = 1; i <= job->nr_pids; i++) {
			if (run->watch[i].fd >= 0 && run->watch[i].revents) {
				close(run->watch[i].fd);
				run->watch[i].fd = -1;
				run->alive--;
			}
		}
	}
	if (ret)
		return ret;
	return step ? report_interval(job, run, result) : read_counts(job, run, result);
}

static int run_once(struct session *session, struct stat_result *result)
{
	struct run run = { .gate = -1, .watch = { { .fd = session->signals, .events = POLLIN } } };
	struct stat_job *job = session->job;
	int ret = 0;

	for (unsigned int i = 1; i <= job->nr_pids; i++)
		run.watch[i].fd = -1;
	if (job->command)
		ret = fork_child(session, &run);
	if (!ret)
		ret = job->nr_pids ? attach_pids(job, &run) :
				     attach(job, &run, run.child, PMUUSER_FROM_EXEC);
	if (!ret && !job->out)
		ret = open_output(session);
	run.start = now();
	if (!ret && job->command)
		ret = release_child(job, &run);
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
	while (run.nr_sets)
		pmuuser_close(run.sets[--run.nr_sets]);
	return ret;
}

/* Welford's method. @row is run number @runs, and *@result becomes the mean so far. */
static void average(struct mean *mean, const struct stat_row *row, unsigned long runs,
		    struct stat_row *result)
{
	long double step = row->count - mean->count;

	mean->count += step / runs;
	mean->squares += step * (row->count - mean->count);
	result->count = (uint64_t)(mean->count + 0.5L);
	if (runs > 1 && mean->count > 0)
		result->error_percent = 100 * sqrt((double)(mean->squares / (runs - 1) / runs)) /
					(double)mean->count;
	for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++) {
		mean->split[type] += (row->split[type] - mean->split[type]) / runs;
		result->split[type] = (uint64_t)(mean->split[type] + 0.5L);
	}
}

static int run_repeatedly(struct session *session)
{
	struct mean events[PMUUSER_MAX_EVENTS] = { 0 }, elapsed = { 0 };
	struct stat_result one, mean = { 0 };
	struct stat_job *job = session->job;
	int ret = 0;

	while (mean.runs < job->repeat && !session->interrupted) {
		ret = run_once(session, &one);
		/* A run that was cut short would spoil the mean of whole ones. */
		if (ret || (session->interrupted && mean.runs))
			break;
		mean.runs++;
		average(&elapsed, &one.elapsed_ns, mean.runs, &mean.elapsed_ns);
		for (unsigned int i = 0; i < job->events->count; i++)
			average(&events[i], &one.event[i], mean.runs, &mean.event[i]);
		take_signals(session, &(struct run){ 0 });
	}
	if (mean.runs && !job->interval_ms && write_result(job, &mean))
		return STATUS_OWN_FAILURE;
	return ret;
}

int stat_run(struct stat_job *job)
{
	struct session session = { .job = job };
	int ret = begin_session(&session);

	if (!ret)
		ret = run_repeatedly(&session);
	if (job->out && job->out != stdout && job->out != stderr && fclose(job->out) && !ret)
		ret = own_failure("write the report");
	return ret ? ret : session.status;
}

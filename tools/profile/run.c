// SPDX-License-Identifier: MIT
/* pmuuser profile: starting the command, draining the rings, and writing what was asked for. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/program.h"
#include "flame.h"
#include "report.h"
#include "run.h"

/* A file is read when its first sample is, and a short-lived program's may soon be gone. */
#define DRAIN_MS 100

/**
 * struct run - the one run
 * @job: what was asked for
 * @program: the command's file
 * @child: the command, or 0 once it is reaped or if there is none
 * @gate: a socket on which it waits to exec, and answers with an errno if it cannot
 * @status: its exit status
 * @signals: a signalfd
 * @profile: the samples
 * @tally: their sums
 */
struct run {
	struct profile_job *job;
	char program[PATH_MAX];
	pid_t child;
	int gate;
	int status;
	int signals;
	struct pmuuser_profile *profile;
	struct tally tally;
};

static int failed_to(const char *verb, const char *what, int err)
{
	complain("cannot %s '%s': %s", verb, what, strerror(err));
	return STATUS_OWN_FAILURE;
}

static int check(int ret)
{
	if (ret >= 0)
		return 0;
	complain("%s", pmuuser_profile_error());
	return STATUS_OWN_FAILURE;
}

static bool samples_command(const struct profile_job *job)
{
	return job->options.flags & PMUUSER_PROFILE_FROM_EXEC;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_dev == b->st_dev;
}

static bool is_open_as(const struct stat *file, int fd)
{
	struct stat other;

	return !fstat(fd, &other) && is_same_file(file, &other);
}

/* Anything else that was written there would spoil it. */
static bool is_perf_data(const struct profile_job *job, int fd)
{
	struct stat data;

	return job->options.perf_data && !stat(job->options.perf_data, &data) &&
	       !S_ISCHR(data.st_mode) && is_open_as(&data, fd);
}

/* It is forked before we change our signals and limits, so it keeps those that we were given. */
static int fork_command(struct run *run)
{
	char **command = run->job->command;
	int ends[2], err = -find_program(command[0], run->program);
	sighandler_t on_child;

	if (err) {
		failed_to("run", command[0], err);
		return status_of_exec(err);
	}
	err = samples_command(run->job) ? check_program(run->program, NULL) : 0;
	if (err)
		return err;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return failed_to("start", command[0], errno);
	on_child = signal(SIGCHLD, SIG_DFL);
	run->gate = ends[0];
	run->child = fork();
	if (!run->child) {
		close(ends[0]);
		(void)signal(SIGCHLD, on_child);
		if (is_perf_data(run->job, STDOUT_FILENO))
			dup2(STDERR_FILENO, STDOUT_FILENO);
		if (read(ends[1], &err, 1) == 1) {
			execvp(command[0], command);
			send(ends[1], &errno, sizeof(errno), MSG_NOSIGNAL);
		}
		_exit(STATUS_OWN_FAILURE);
	}
	close(ends[1]);
	return run->child < 0 ? failed_to("start", command[0], errno) : 0;
}

static int release_command(const struct run *run)
{
	int err;

	if (send(run->gate, "", 1, MSG_NOSIGNAL) != 1)
		return failed_to("start", run->job->command[0], errno);
	if (read(run->gate, &err, sizeof(err)) != sizeof(err))
		return 0;
	failed_to("run", run->job->command[0], err);
	return status_of_exec(err);
}

/* Not one that the command writes to as well, as /dev/stdout may be. */
static bool is_ours_to_empty(FILE *file)
{
	struct stat own;

	return !fstat(fileno(file), &own) && S_ISREG(own.st_mode) &&
	       !is_open_as(&own, STDOUT_FILENO) && !is_open_as(&own, STDERR_FILENO);
}

/* Whether output @number would overwrite an earlier one, or the perf.data. */
static bool clashes(const struct profile_job *job, int number)
{
	FILE *file = job->files[number];
	struct stat own;

	for (int i = 0; i < number; i++)
		if (job->files[i] && is_ours_to_empty(file) && !fstat(fileno(file), &own) &&
		    is_open_as(&own, fileno(job->files[i])))
			return true;
	return is_perf_data(job, fileno(file));
}

/* A file keeps its contents until there is something to replace them with. */
static int open_outputs(struct profile_job *job)
{
	for (int i = 0; i < NR_OUTPUTS; i++) {
		if (!job->paths[i])
			continue;
		job->files[i] = strcmp(job->paths[i], "-") ? fopen(job->paths[i], "ae") : stdout;
		if (!job->files[i])
			return failed_to("write to", job->paths[i], errno);
		if (clashes(job, i)) {
			complain("'%s' is named for two outputs; give each its own file",
				 job->paths[i]);
			return STATUS_OWN_FAILURE;
		}
	}
	if (!job->files[OUTPUT_REPORT]) {
		job->files[OUTPUT_REPORT] = stderr;
		setvbuf(stderr, NULL, _IOLBF, 0);
	}
	return 0;
}

static int open_profile(struct run *run)
{
	struct pmuuser_profile_options options = run->job->options;
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	if (samples_command(run->job)) {
		options.pid = run->child;
		if (options.function && !options.object)
			options.object = run->program;
	}
	return check(pmuuser_profile_open(&run->profile, &options));
}

/* One that we were told to ignore stays so, but "kill -INT" is how a script stops a profiler. */
static int catch_signals(struct run *run)
{
	static const int others[] = { SIGTERM, SIGQUIT, SIGHUP };
	struct sigaction action;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGINT);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (!sigaction(others[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&set, others[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	run->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return run->signals < 0 ? failed_to("call", "signalfd", errno) : 0;
}

/* Returns whether it is time to stop. Keys have signalled the command already. */
static bool take_signals(struct run *run)
{
	struct signalfd_siginfo info;
	bool interrupted = false;
	int status;

	while (read(run->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		interrupted = true;
		if (run->child && (info.ssi_code != SI_KERNEL || info.ssi_signo == SIGHUP))
			kill(run->child, (int)info.ssi_signo);
	}
	if (run->child && waitpid(run->child, &status, WNOHANG) > 0) {
		run->child = 0;
		run->status = status_of_wait(status);
	}
	return run->job->command ? !run->child : interrupted;
}

static int drain(struct run *run)
{
	const struct pmuuser_sample *sample;
	int ret;

	while ((ret = pmuuser_profile_next(run->profile, &sample)) > 0)
		tally_add(&run->tally, sample);
	return ret;
}

static int collect(struct run *run)
{
	struct pollfd watch[] = { { .fd = run->signals, .events = POLLIN },
				  { .fd = pmuuser_profile_fd(run->profile), .events = POLLIN } };
	int ret;

	do {
		poll(watch, ARRAY_SIZE(watch), DRAIN_MS);
		if (watch[0].revents && take_signals(run))
			break;
		ret = pmuuser_profile_wait(run->profile, 0);
		if (ret > 0)
			ret = drain(run) ?: 1;
		if (ret < 0)
			return check(ret);
	} while (ret || run->child);
	return check(pmuuser_profile_disable(run->profile) ?: drain(run));
}

static void warn_of_gaps(const struct run *run)
{
	const struct profile_job *job = run->job;
	bool dwarf = job->options.stacks == PMUUSER_STACKS_DWARF;

	if (job->status.lost || job->status.lost_other)
		complain("%" PRIu64 " samples and %" PRIu64
			 " other records were lost; give a larger "
			 "--ring%s",
			 job->status.lost, job->status.lost_other,
			 is_timed(job) ? "" : ", or sample less often");
	if (job->status.throttled)
		complain("the kernel paused the sampling %" PRIu64 " times; sample less often",
			 job->status.throttled);
	if (job->status.missed_ns)
		complain("%.1f ms went unsampled while other events had the counters; stop those%s",
			 (double)job->status.missed_ns / 1e6,
			 job->options.target == PMUUSER_TARGET_CPUS ? "" : ", or load the module");
	if (run->tally.truncated)
		complain("%" PRIu64 " stacks lack their outer frames%s", run->tally.truncated,
			 dwarf ? "; give a larger --stack-bytes" : "");
}

static int write_output(struct run *run, enum output output)
{
	const struct profile_job *job = run->job;
	bool named = job->options.kind == PMUUSER_PROFILE_SYSCALLS;
	FILE *file = job->files[output];

	if (is_ours_to_empty(file) && ftruncate(fileno(file), 0))
		return failed_to("empty", job->paths[output], errno);
	errno = EIO;
	if (output == OUTPUT_REPORT) {
		write_report(file, job, run->profile, &run->tally);
	} else {
		struct list paths = tally_paths(&run->tally, named ? PATHS_NAMED : 0);

		if (output == OUTPUT_FOLDED)
			write_folded(file, &paths);
		else
			write_flame_graph(file, &paths,
					  samples_command(job) ? job->command[0] : "Profile",
					  is_timed(job) ? "ns" : job->status.event);
		list_free(&paths);
	}
	if (fflush(file) || ferror(file))
		return failed_to("write to", job->paths[output] ?: "stderr", errno);
	return 0;
}

/* A failure to write one does not cost the others, and one in the sampling costs none. */
static int write_outputs(struct run *run)
{
	struct profile_job *job = run->job;
	int ret = check(pmuuser_profile_read_status(run->profile, &job->status));

	for (int i = 0; i < NR_OUTPUTS; i++)
		if (job->files[i])
			ret = write_output(run, i) ?: ret;
	if (!job->json || job->files[OUTPUT_REPORT] != stderr)
		warn_of_gaps(run);
	return ret;
}

int profile_run(struct profile_job *job)
{
	static struct run run = { .gate = -1 };
	int ret;

	run.job = job;
	ret = job->command ? fork_command(&run) : 0;
	ret = ret ?: open_outputs(job) ?: open_profile(&run) ?: catch_signals(&run);
	if (!ret && job->command)
		ret = release_command(&run);
	if (!ret) {
		ret = collect(&run);
		ret = write_outputs(&run) ?: ret;
	}
	pmuuser_profile_close(run.profile);

	/* A command that is still at the gate takes its closing as the word to give up. */
	if (run.gate >= 0)
		close(run.gate);
	if (run.child > 0)
		waitpid(run.child, NULL, 0);
	return ret ?: run.status;
}

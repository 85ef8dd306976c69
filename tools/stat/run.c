// SPDX-License-Identifier: MIT
/* pmuuser stat: starting the command, counting it, and waiting for the end. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stat/descendants.h"
#include "stat/job.h"

/* Before Linux 6.9 there is no descriptor to wait on for a thread's end. */
#define THREAD_POLL_NS (20 * NS_PER_MS)
/* How long a command that is apart may leave a process running. One that stays is a server. */
#define LEFT_RUNNING_NS (2 * NS_PER_S)

/**
 * struct run - one pass
 * @counters: its sets
 * @child: the command, if there is one
 * @group: its process group, if it is apart
 * @descendants: those of what is counted
 * @left: one of them that has outlived its parent, or 0
 * @start: when it began, or when -D's delay ended
 * @on_since: when the counting was last turned on, or 0 while it is off
 * @on_before: for how long it had been on until then
 * @reported: that time in all, at the last report
 * @failure: the status of one that came of a command of --control
 * @watch: one for child_poll(), a pidfd for each of -p's processes, the input's and the control's
 * @alive: how many of those, or of -t's threads, have not ended
 */
struct run {
	struct counters counters;
	struct child child;
	pid_t group;
	struct descendants descendants;
	pid_t left;
	uint64_t start;
	uint64_t on_since;
	uint64_t on_before;
	uint64_t reported;
	int failure;
	struct pollfd watch[1 + MAX_PIDS + 2];
	unsigned int alive;
};

static bool thread_is_alive(pid_t tid)
{
	char path[32];
	const char *state;

	if (kill(tid, 0) && errno == ESRCH)
		return false;
	(void)snprintf(path, sizeof(path), "/proc/%d/stat", tid);
	state = strrchr(FILE_TEXT(path), ')');
	return !state || strncmp(state, ") Z", 3) != 0;
}

static int watch_pids(const struct stat_job *job, struct run *run)
{
	run->alive = job->nr_pids;
	for (unsigned int i = 0; !job->by_tid && i < job->nr_pids; i++) {
		int fd = (int)syscall(SYS_pidfd_open, job->pids[i], 0);

		if (fd < 0 && (errno == ESRCH || errno == EINVAL || errno == ENOENT))
			return complain("there is no process %d%s", job->pids[i],
					errno == ESRCH ? "" : "; if that is a thread, use -t");
		if (fd < 0)
			return complain("cannot watch the process: %m");
		run->watch[1 + i] = (struct pollfd){ .fd = fd, .events = POLLIN };
	}
	return 0;
}

static uint64_t nanoseconds(struct timeval time)
{
	return time.tv_sec * NS_PER_S + time.tv_usec * 1000ULL;
}

/* For how long the pass has counted, as at @time. */
static uint64_t time_on(const struct run *run, uint64_t time)
{
	return run->on_before + (run->on_since ? time - run->on_since : 0);
}

static int turn_counting(void *arg, bool on)
{
	struct run *run = arg;
	uint64_t time = now();

	if (on == !!run->on_since)
		return 0;
	run->on_before = time_on(run, time);
	run->on_since = on ? time : 0;
	return counters_turn(&run->counters, on);
}

/* Add the pass's counts of @count targets to @result, as at @time. */
static int read_counts(struct stat_job *job, const struct run *run, const struct target *targets,
		       size_t count, uint64_t time, struct stat_result *result)
{
	const struct rusage *own = &run->child.usage, *orphans = &run->descendants.orphans;
	/* In the order of their PMUUSER_SOURCE_*. */
	const uint64_t times[] = { time_on(run, time),
				   nanoseconds(own->ru_utime) + nanoseconds(orphans->ru_utime),
				   nanoseconds(own->ru_stime) + nanoseconds(orphans->ru_stime) };
	uint64_t peak = 1024ULL * MAX(own->ru_maxrss, orphans->ru_maxrss);

	result->peak_memory = MAX(result->peak_memory, peak);
	result->time_ns = time - run->start;
	result->elapsed_ns.count += times[0];
	for (unsigned int i = 0; i < job->nr_events; i++)
		if (run->counters.chosen & BIT(i) && is_time(&job->events[i]))
			result->event[i].count +=
				times[job->events[i].source - PMUUSER_SOURCE_ELAPSED];
	for (size_t i = 0; i < count; i++) {
		int ret = counters_add(&run->counters, job, &targets[i], result);

		if (ret)
			return ret;
		if (gives_way(job) && !pmuuser_coverage(targets[i].set, job->nr_events - 1))
			stat_drop_hardware(job);
	}
	return 0;
}

/* Report what @count targets have counted since the last time. */
static int report_targets(struct stat_job *job, const struct run *run, struct target *targets,
			  size_t count, uint64_t time)
{
	struct stat_result total = { .runs = 1 }, delta, *last;
	int ret = read_counts(job, run, targets, count, time, &total);

	if (ret)
		return ret;
	last = targets->last ?: must(calloc(1, sizeof(*last)));
	targets->last = last;
	delta = total;
	delta.elapsed_ns.count -= last->elapsed_ns.count;
	for (unsigned int i = 0; i < job->nr_events; i++) {
		/* An estimate can fall. */
		delta.event[i].count -= MIN(total.event[i].count, last->event[i].count);
		for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++)
			delta.event[i].split[type] -=
				MIN(total.event[i].split[type], last->event[i].split[type]);
	}
	*last = total;
	if (in_parts(job))
		memcpy(delta.part, targets->name, sizeof(delta.part));
	delta.cgroup = targets->cgroup ? targets->cgroup->name : NULL;
	delta.continued = (job->cgroups.listed || job->by_place) &&
			  targets + count < run->counters.targets + run->counters.count;
	return stat_print(job, &delta);
}

/* An interval that was not counted has no report, since zeros would be wrong. */
static int report_news(struct stat_job *job, struct run *run)
{
	size_t step = reports_apart(job) ? 1 : run->counters.count;
	uint64_t time = now();
	int ret;

	if (!run->on_since && run->on_before == run->reported)
		return 0;
	run->reported = time_on(run, time);
	ret = counters_settle(&run->counters, job);
	for (size_t i = 0; !ret && i < run->counters.count; i += step)
		ret = report_targets(job, run, &run->counters.targets[i], step, time);
	return ret;
}

static bool is_over(const struct stat_job *job, const struct run *run)
{
	if (run->failure || job->control.stopped)
		return true;
	return job->command ? !run->child.pid : interrupted() || (!run->alive && !job->on_cpus);
}

static void note_uncounted(struct stat_job *job, enum uncounted why, pid_t pid)
{
	static const char *const reasons[] = {
		[UNCOUNTED_PRIVILEGED] =
			"is set-user-ID or the like, so the kernel took its counters away",
		[UNCOUNTED_LEFT_RUNNING] =
			"was left running, so the rest of its work is not counted",
	};
	char path[32];
	FILE *text;

	if (!pid || job->uncounted[why][0])
		return;
	(void)snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	text = must(fmemopen(job->uncounted[why], sizeof(job->uncounted[why]), "w"));
	fprintf(text, "process %d (", pid);
	pmuuser__print_text(text, FILE_TEXT(path));
	fprintf(text, ") %s", reasons[why]);
	fclose(text);
}

/* Wait for something to happen, but not past @deadline. */
static void wait_once(struct stat_job *job, struct run *run, uint64_t deadline)
{
	uint64_t next_look = job->by_tid		? now() + THREAD_POLL_NS :
			     run->descendants.next_look ?:
							  NEVER;
	struct pollfd *input = &run->watch[1 + job->nr_pids], *control = input + 1;

	*input = input_watch(&job->input);
	*control = control_watch(&job->control);
	child_poll(&run->child, run->watch, 3 + job->nr_pids, MIN(deadline, next_look));
	run->failure = control_serve(&job->control, control->revents, turn_counting, run);
	input_feed(&job->input, input->revents);
	if (run->watch[0].revents)
		run->left = descendants_reap(&run->descendants);
	note_uncounted(job, UNCOUNTED_PRIVILEGED, descendants_find_privileged(&run->descendants));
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

static bool lasts_until(struct stat_job *job, struct run *run, uint64_t deadline)
{
	/* At least once, or reports that cannot keep up would leave no time to see the end. */
	do {
		if (!is_over(job, run))
			wait_once(job, run, deadline);
	} while (!is_over(job, run) && now() < deadline);
	return !is_over(job, run);
}

static int wait_for_delay(struct stat_job *job, struct run *run)
{
	if (!lasts_until(job, run, run->start + job->delay_ms * NS_PER_MS))
		return 0;
	run->start = now();
	return turn_counting(run, true);
}

static int check_counted(const struct stat_job *job, struct run *run)
{
	int ret = run->failure;

	if (!ret && (run->on_since || run->on_before))
		return 0;
	if (!ret && job->delay_ms)
		ret = complain("nothing was counted, since the run ended within -D's %lu ms",
			       job->delay_ms);
	else if (!ret)
		ret = complain("nothing was counted, since --control never said enable");
	child_finish(&run->child, 0);
	return child_status(&run->child) ?: ret;
}

/* Once the command has ended by itself, see to what it has left running. */
static void wait_for_the_rest(struct stat_job *job, struct run *run)
{
	uint64_t deadline = now() + LEFT_RUNNING_NS;

	while (job->apart && run->left && !child_status(&run->child) && !interrupted() &&
	       now() < deadline)
		wait_once(job, run, deadline);
	if (!interrupted())
		note_uncounted(job, UNCOUNTED_LEFT_RUNNING, run->left);
	if (job->apart && run->left)
		kill(-run->group, SIGTERM);
}

static int wait_for_end(struct stat_job *job, struct run *run, struct stat_result *result)
{
	uint64_t step = job->interval_ms * NS_PER_MS, due = step ? run->start + step : NEVER;
	uint64_t end = job->timeout_ms ? run->start + job->timeout_ms * NS_PER_MS : NEVER;
	unsigned long intervals = 0;
	int ret;

	while (lasts_until(job, run, MIN(due, end)) && step && due < end &&
	       ++intervals != job->interval_count) {
		ret = report_news(job, run);
		if (ret) {
			/* The command may finish, unless the reader has left or it needs our acks. */
			child_finish(&run->child,
				     ret == STATUS_CLOSED_PIPE || job->control.how ? 0 : end);
			return ret;
		}
		due += (now() - due) / step * step + step;
	}
	ret = check_counted(job, run);
	if (ret)
		return ret;
	if (!run->child.pid)
		wait_for_the_rest(job, run);
	if (step || reports_apart(job)) {
		ret = report_news(job, run);
		child_finish(&run->child, 0);
		return ret;
	}
	child_finish(&run->child, 0);
	ret = counters_settle(&run->counters, job);
	return ret   ?:
		       read_counts(job, run, run->counters.targets, run->counters.count, now(),
				   result);
}

static int start_command(struct stat_job *job, struct run *run)
{
	unsigned int flags = (counts_command(job) ? CHILD_COUNTED : 0) |
			     (job->apart ? CHILD_APART : 0);
	int input, ret = input_begin(&job->input, &input);

	ret = ret ?: child_start_reading(&run->child, job->command, flags, input);
	if (input >= 0)
		close(input);
	run->group = run->child.pid;
	if (!ret && counts_command(job))
		descendants_watch(&run->descendants, &run->child, !job->no_inherit);
	return ret;
}

static int run_pass(struct stat_job *job, uint32_t chosen, struct stat_result *result)
{
	struct run run = { .counters.chosen = chosen };
	int ret = job->command ? start_command(job, &run) : 0;

	for (unsigned int i = 1; i <= job->nr_pids; i++)
		run.watch[i].fd = -1;
	ret = ret ?: watch_pids(job, &run) ?: counters_open(&run.counters, job, run.child.pid);
	/* BPF goes on counting a program that gains privileges. */
	if (!ret && job->nr_pids && !job->by_tid && !job->by_bpf)
		descendants_attach(&run.descendants, job->pids, job->nr_pids, !job->no_inherit);
	if (!ret && !job->out.file)
		ret = outfile_open(&job->out);
	run.start = now();
	run.on_since = starts_later(job) ? 0 : run.start;
	job->control.stopped = false;
	if (!ret && (job->on_cpus || job->by_bpf) && run.on_since)
		ret = counters_turn(&run.counters, true);
	if (!ret && job->command)
		ret = child_release(&run.child);
	if (!ret && job->delay_ms)
		ret = wait_for_delay(job, &run);
	if (!ret)
		ret = wait_for_end(job, &run, result);

	input_end(&job->input);
	child_finish(&run.child, NEVER);
	job->status = child_status(&run.child) ?: job->status;
	for (unsigned int i = 1; i <= job->nr_pids; i++)
		if (run.watch[i].fd >= 0)
			close(run.watch[i].fd);
	counters_close(&run.counters);
	descendants_free(&run.descendants);
	return ret;
}

int stat_run(struct stat_job *job, struct stat_result *result)
{
	struct pmuuser__progress progress = { 0 };
	unsigned int pass = 0;
	int ret = 0;

	*result = (struct stat_result){ 0 };
	for (; !ret && pass < job->nr_passes && !interrupted(); pass++) {
		pmuuser__progress(&progress, "passes", pass, job->nr_passes);
		ret = job->before_pass ? job->before_pass(job->before_arg) : 0;
		ret = ret ?: run_pass(job, job->passes[pass], result);
	}
	pmuuser__progress(&progress, NULL, 0, 0);
	/* Passes that ran for different lengths would not add up to any one run. */
	result->runs = pass == job->nr_passes && (pass == 1 || !interrupted());
	result->elapsed_ns.count /= pass ?: 1;
	return ret;
}

// SPDX-License-Identifier: MIT
/* pmuuser profile: starting the command, and draining the rings. */
#include <unistd.h>

#include "common/child.h"
#include "common/cli.h"
#include "job.h"

/* A file is read when its first sample is, and a short-lived program's may soon be gone. */
#define DRAIN_NS (100 * NS_PER_MS)

/* The sampling starts at @start unless that is NEVER, as it is once it has, and stops at @end. */
struct run {
	struct profile_job *job;
	struct child child;
	struct tally tally;
	pid_t heir;
	uint64_t start;
	uint64_t end;
	bool paused; /* until @start, or until a command of --control */
	bool has_sampled;
	bool probes_kernel; /* at a cost that is not measured */
};

/* Anything else that was written to the perf.data would spoil it. */
static int start_command(struct run *run)
{
	const struct profile_job *job = run->job;
	bool spoils = is_file_at(job->options.perf_data, STDOUT_FILENO);

	return child_start(&run->child, job->command,
			   (job->samples_command ? CHILD_COUNTED : 0) |
				   (spoils ? CHILD_TO_STDERR : 0));
}

static int open_profile(struct run *run)
{
	const struct profile_job *job = run->job;
	struct pmuuser_profile_options options = job->options;
	const char *program = job->samples_command ? run->child.program : NULL;
	struct pmuuser_profile *profile;
	int ret = options.function ? find_libraries(&options, program) : 0;

	if (ret)
		return ret;
	run->paused = job->delay_ms || job->control.starts_off;
	run->has_sampled = !run->paused;
	if (run->paused)
		options.flags |= PMUUSER_PROFILE_DISABLED;
	else if (!job->control.how)
		options.flags |= PMUUSER_PROFILE_ONCE;
	if (program && !run->paused)
		options.flags |= PMUUSER_PROFILE_FROM_EXEC;
	else if (options.kind == PMUUSER_PROFILE_OFF_CPU || options.kind == PMUUSER_PROFILE_WALL)
		options.flags |= PMUUSER_PROFILE_WAITING;
	if (program)
		options.pid = run->child.pid;
	if (options.function && !options.object)
		options.object = program;
	run->probes_kernel = options.function && (strstr(options.function, KERNEL_OBJECT) ||
						  !strcmp(options.object ?: "", KERNEL_OBJECT));
	return check_profile(pmuuser_profile_open(&profile, &options)) ?:
		       start_tally(&run->tally, job, profile);
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static int turn_sampling(void *arg, bool on)
{
	struct run *run = arg;

	if (on != run->paused)
		return 0;
	run->paused = !on;
	run->has_sampled = true;
	return check_profile(on ? pmuuser_profile_enable(run->tally.profile) :
				  pmuuser_profile_disable(run->tally.profile));
}

/* A profile that is paused does not say whether they have. */
static bool pids_have_ended(const struct pmuuser_profile_options *options)
{
	for (size_t i = 0; i < options->nr_pids; i++)
		if (!kill(options->pids[i], 0) || errno != ESRCH)
			return false;
	return options->nr_pids;
}

/* Returns 1 while there may be more samples, and then 0, or -errno. */
static int take_round(struct run *run)
{
	struct pmuuser_profile *profile = run->tally.profile;
	int ret = pmuuser_profile_wait(profile, 0);

	if (ret > 0 || (!ret && run->paused && !pids_have_ended(&run->job->options)))
		ret = tally_drain(&run->tally) ?: 1;
	return ret;
}

/* Start or stop as -D and --control say, given what the poll has found of the latter. */
static int follow_orders(struct run *run, short revents)
{
	int ret = control_serve(&run->job->control, revents, turn_sampling, run);

	if (run->job->control.stopped)
		run->end = 0;
	if (ret || !run->end || now() < run->start)
		return ret;
	run->start = NEVER;
	return turn_sampling(run, true);
}

static int collect(struct run *run)
{
	struct pmuuser_profile *profile = run->tally.profile;
	struct pollfd watch[3] = { [1] = { .fd = pmuuser_profile_fd(profile), .events = POLLIN } };
	const struct profile_job *job = run->job;
	int ret;

	run->start = job->delay_ms ? now() + job->delay_ms * NS_PER_MS : NEVER;
	run->end = job->timeout_ms ? now() + job->timeout_ms * NS_PER_MS : NEVER;
	do {
		watch[2] = control_watch(&job->control);
		child_poll(&run->child, watch, ARRAY_SIZE(watch),
			   earlier(now() + DRAIN_NS, earlier(run->start, run->end)));
		if (job->command ? !run->child.pid : interrupted())
			break;
		ret = follow_orders(run, watch[2].revents);
		if (ret)
			return ret;
		if (now() >= run->end)
			break;
		ret = take_round(run);
		if (ret < 0)
			return check_profile(ret);
	} while (ret || run->child.pid);
	if (!run->has_sampled && job->delay_ms)
		complain("the profile ended within the delay of %lu ms", job->delay_ms);
	else if (!run->has_sampled)
		complain("the profile ended before --control said enable");
	return check_profile(pmuuser_profile_disable(profile) ?: tally_drain(&run->tally));
}

/* A failure in the sampling costs no output. */
static int report(struct run *run)
{
	struct pmuuser_profile *profile = run->tally.profile;
	int ret = check_profile(pmuuser_profile_name(profile));
	struct profile_job *job = run->job;
	static struct results results;

	ret = check_profile(pmuuser_profile_read_status(profile, &run->tally.status)) ?: ret;
	if (job->options.function && !run->probes_kernel && run->tally.buckets.count)
		job->probe_ns = measure_probes(job);
	find_results(&results, job, &run->tally);
	return write_outputs(job, &results) ?: ret;
}

int profile_run(struct profile_job *job)
{
	static struct run run = { .end = NEVER };
	int ret = control_open(&job->control) ?: catch_signals();

	run.job = job;
	if (!ret && job->command)
		ret = start_command(&run);
	ret = ret ?: open_outputs(job) ?: open_profile(&run);
	if (!ret && job->options.function)
		run.heir = heir_start(run.tally.profile);
	if (!ret && job->command)
		ret = child_release(&run.child);
	if (!ret) {
		ret = collect(&run);
		ret = report(&run) ?: ret;
	}
	heir_dismiss(run.heir);
	pmuuser_profile_close(run.tally.profile);
	/* After a failure, it could be waiting for an ack. */
	child_finish(&run.child, ret && job->control.how && !run.child.held ? 0 : run.end);
	return ret ?: child_status(&run.child);
}

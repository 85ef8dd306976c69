// SPDX-License-Identifier: MIT
/* pmuuser profile: starting the command, draining the rings, and writing what was asked for. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/child.h"
#include "common/cli.h"
#include "common/flame.h"
#include "job.h"

/* A file is read when its first sample is, and a short-lived program's may soon be gone. */
#define DRAIN_NS (100 * NS_PER_MS)

struct run {
	struct profile_job *job;
	struct child child;
	struct pmuuser_profile *profile;
	struct tally tally;
};

static int check(int ret)
{
	return ret < 0 ? complain("%s", pmuuser_profile_error()) : 0;
}

static bool samples_command(const struct profile_job *job)
{
	return job->options.flags & PMUUSER_PROFILE_FROM_EXEC;
}

/* Anything else that was written there would spoil it. */
static bool is_perf_data(const struct profile_job *job, int fd)
{
	struct stat data, file;

	return job->options.perf_data && !stat(job->options.perf_data, &data) &&
	       !S_ISCHR(data.st_mode) && !fstat(fd, &file) && file.st_dev == data.st_dev &&
	       file.st_ino == data.st_ino;
}

static int start_command(struct run *run)
{
	return child_start(&run->child, run->job->command,
			   (samples_command(run->job) ? CHILD_COUNTED : 0) |
				   (is_perf_data(run->job, STDOUT_FILENO) ? CHILD_TO_STDERR : 0));
}

/* Whether output @number would overwrite an earlier one, or the perf.data. */
static bool clashes(const struct profile_job *job, int number)
{
	int fd = fileno(job->outputs[number].file);

	for (int i = 0; i < number && is_own_file(fd); i++)
		if (job->outputs[i].file && is_same_file(fd, fileno(job->outputs[i].file)))
			return true;
	return is_perf_data(job, fd);
}

static int open_outputs(struct profile_job *job)
{
	int ret = 0;

	for (int i = 0; !ret && i < NR_OUTPUTS; i++) {
		struct outfile *out = &job->outputs[i];

		if (out->path || out->fd)
			ret = outfile_open(out);
		if (!ret && out->path && clashes(job, i))
			ret = complain("'%s' is named for two outputs; give each its own file",
				       out->path);
	}
	if (!ret && job->options.perf_data)
		wait_for_reader(job->options.perf_data);
	return ret;
}

static int open_profile(struct run *run)
{
	struct pmuuser_profile_options options = run->job->options;

	options.flags |= PMUUSER_PROFILE_ONCE;
	if (samples_command(run->job)) {
		options.pid = run->child.pid;
		if (options.function && !options.object)
			options.object = run->child.program;
	}
	return check(pmuuser_profile_open(&run->profile, &options));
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
	struct pollfd watch[] = { [1] = { .fd = pmuuser_profile_fd(run->profile),
					  .events = POLLIN } };
	int ret;

	do {
		child_poll(&run->child, watch, ARRAY_SIZE(watch), now() + DRAIN_NS);
		if (run->job->command ? !run->child.pid : interrupted())
			break;
		ret = pmuuser_profile_wait(run->profile, 0);
		if (ret > 0)
			ret = drain(run) ?: 1;
		if (ret < 0)
			return check(ret);
	} while (ret || run->child.pid);
	return check(pmuuser_profile_disable(run->profile) ?: drain(run));
}

static void warn_of_gaps(const struct run *run)
{
	const struct profile_job *job = run->job;
	bool dwarf = job->options.stacks == PMUUSER_STACKS_DWARF;
	const char *cure = is_timed(job) ? "" : ", or sample less often";

	if (job->status.lost_together && job->status.lost)
		complain("%" PRIu64 " samples or other records were lost; give a larger --ring%s",
			 job->status.lost + job->status.lost_other, cure);
	else if (job->status.lost || job->status.lost_other)
		complain("%" PRIu64 " samples and %" PRIu64
			 " other records were lost; give a larger --ring%s",
			 job->status.lost, job->status.lost_other, cure);
	if (job->status.throttled)
		complain("the kernel paused the sampling %" PRIu64 " times; sample less often",
			 job->status.throttled);
	if (job->status.missed_ns)
		complain("%.1f ms went unsampled while other events had the counters; stop those%s",
			 (double)job->status.missed_ns / 1e6,
			 job->options.target == PMUUSER_TARGET_CPUS ? "" : ", or load the module");
	if (job->options.function && run->tally.unfinished)
		complain("%" PRIu64 " calls count up to the profile's end; they were still going "
			 "on, or had been left by an exception or longjmp()",
			 run->tally.unfinished);
	if (run->tally.truncated)
		complain("%" PRIu64 " stacks lack their outer frames%s", run->tally.truncated,
			 dwarf ? "; give a larger --stack-bytes" : "");
}

static int write_output(struct run *run, enum output output)
{
	const struct profile_job *job = run->job;
	bool named = job->options.kind == PMUUSER_PROFILE_SYSCALLS;
	struct outfile *out = &run->job->outputs[output];
	int ret = outfile_begin(out);

	if (ret)
		return ret;
	if (output == OUTPUT_REPORT) {
		write_report(out->file, job, run->profile, &run->tally);
	} else {
		struct list paths = tally_paths(&run->tally, named ? PATHS_NAMED : 0);
		struct stack *stacks = must(calloc(paths.count + 1, sizeof(*stacks)));

		for (size_t i = 0; i < paths.count; i++) {
			const struct path *path = paths.all[i];

			stacks[i] = (struct stack){ path->depth, path->names, path->sum.weight };
		}
		if (output == OUTPUT_FOLDED)
			write_folded(out->file, stacks, paths.count);
		else
			write_flame_graph(out->file, stacks, paths.count,
					  samples_command(job) ? job->command[0] : "Profile",
					  is_timed(job) ? "ns" : job->status.event);
		free(stacks);
		list_free(&paths);
	}
	return outfile_flush(out) ?: outfile_close(out);
}

/* A failure to write one does not cost the others, and one in the sampling costs none. */
static int write_outputs(struct run *run)
{
	struct profile_job *job = run->job;
	int ret = check(pmuuser_profile_name(run->profile));

	ret = check(pmuuser_profile_read_status(run->profile, &job->status)) ?: ret;
	if (job->options.function && run->tally.sum.samples)
		job->probe_ns = measure_probes(job);
	for (int i = 0; i < NR_OUTPUTS; i++)
		if (job->outputs[i].file)
			ret = write_output(run, i) ?: ret;
	if (!job->json || job->outputs[OUTPUT_REPORT].path)
		warn_of_gaps(run);
	return ret;
}

int profile_run(struct profile_job *job)
{
	static struct run run;
	int ret = catch_signals();

	run.job = job;
	if (!ret && job->command)
		ret = start_command(&run);
	ret = ret ?: open_outputs(job) ?: open_profile(&run);
	if (!ret && job->command)
		ret = child_release(&run.child);
	if (!ret) {
		ret = collect(&run);
		ret = write_outputs(&run) ?: ret;
	}
	pmuuser_profile_close(run.profile);
	child_finish(&run.child, NEVER);
	return ret ?: child_status(&run.child);
}

// SPDX-License-Identifier: MIT
/* pmuuser profile: writing what was asked for, from samples that were taken now or earlier. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/cli.h"
#include "common/flame.h"
#include "rows.h"

#define MAX_LEFT_OUT 3

int check_profile(int ret)
{
	return ret < 0 ? complain("%s", pmuuser_profile_error()) : 0;
}

int start_tally(struct tally *tally, const struct profile_job *job, struct pmuuser_profile *profile)
{
	*tally = (struct tally){ .profile = profile,
				 .by_process = job->view == VIEW_PROCESSES,
				 .by_thread = job->view == VIEW_THREADS,
				 .by_source = job->view == VIEW_SOURCES,
				 .by_cgroup = job->view == VIEW_CGROUPS,
				 .by_branch = job->view == VIEW_BRANCHES,
				 .status.kind = job->options.kind };
	if (job->view != VIEW_LINES)
		return 0;
	return check_profile(pmuuser_profile_watch_lines(profile, job->line_bytes));
}

void find_results(struct results *results, const struct profile_job *job, const struct tally *tally)
{
	*results = (struct results){ .job = job, .tally = tally };
	for (; pmuuser_profile_event_name(tally->profile, results->count); results->count++)
		results->columns[results->count] = tally_column(tally, results->count);
}

bool is_file_at(const char *path, int fd)
{
	struct stat data, file;

	return path && !stat(path, &data) && !S_ISCHR(data.st_mode) && !fstat(fd, &file) &&
	       file.st_dev == data.st_dev && file.st_ino == data.st_ino;
}

/* Whether output @number would overwrite an earlier one, or the perf.data. */
static bool clashes(const struct profile_job *job, int number)
{
	int fd = fileno(job->outputs[number].file);

	for (int i = 0; i < number && is_own_file(fd); i++)
		if (job->outputs[i].file && is_same_file(fd, fileno(job->outputs[i].file)))
			return true;
	return is_file_at(job->options.perf_data, fd);
}

static int open_output(struct profile_job *job, int number)
{
	struct outfile *out = &job->outputs[number];
	int ret = outfile_open(out);

	if (ret || !out->path)
		return ret;
	if (clashes(job, number))
		return complain("'%s' is named for two outputs; give each its own file", out->path);
	for (size_t i = 0; i < ARRAY_SIZE(job->inputs); i++)
		if (is_file_at(job->inputs[i], fileno(out->file)))
			return complain("'%s' is to be read, so cannot be an output", out->path);
	return 0;
}

int open_outputs(struct profile_job *job)
{
	int ret = 0;

	for (int i = 0; !ret && i < NR_OUTPUTS; i++)
		if (job->outputs[i].path || job->outputs[i].fd)
			ret = open_output(job, i);
	if (!ret && job->options.perf_data)
		wait_for_reader(job->options.perf_data);
	return ret;
}

/* @prefix says which of two profiles it is. */
static void warn_of_gaps(const struct profile_job *job, const struct tally *tally,
			 const char *prefix)
{
	const struct pmuuser_profile_status *status = &tally->status;
	const char *cure = has_spans(tally) ? "" : ", or sample less often";
	bool dwarf = job->options.stacks == PMUUSER_STACKS_DWARF;

	if (status->lost_together && status->lost)
		complain("%s%" PRIu64 " samples or other records were lost; give a larger --ring%s",
			 prefix, status->lost + status->lost_other, cure);
	else if (status->lost || status->lost_other)
		complain("%s%" PRIu64 " samples and %" PRIu64
			 " other records were lost; give a larger --ring%s",
			 prefix, status->lost, status->lost_other, cure);
	if (status->throttled)
		complain("%sthe kernel paused the sampling %" PRIu64 " times; sample less often",
			 prefix, status->throttled);
	if (status->missed_ns)
		complain(
			"%s%.1f ms went unsampled while other events had the counters; stop those%s",
			prefix, (double)status->missed_ns / 1e6,
			job->options.target == PMUUSER_TARGET_CPUS ? "" : ", or load the module");
	if (status->kind == PMUUSER_PROFILE_CALLS && tally->unfinished)
		complain("%s%" PRIu64 " calls count up to the profile's end; they were still going "
			 "on, or had been left by an exception or longjmp()",
			 prefix, tally->unfinished);
	if (status->missed_returns)
		complain("%sup to %" PRIu32 " calls are left out, since the kernel had no room "
			 "for their returns; time fewer of its functions",
			 prefix, status->missed_returns);
	if (tally->truncated)
		complain("%s%" PRIu64 " stacks lack their outer frames%s", prefix, tally->truncated,
			 dwarf ? "; give a larger --stack-bytes" : "");
}

static void warn_of_left_out(const struct pmuuser_profile *profile)
{
	unsigned int count = 0;

	for (; pmuuser_profile_left_out(profile, count); count++)
		if (count < MAX_LEFT_OUT)
			complain("left out: %s", pmuuser_profile_left_out(profile, count));
	if (count > MAX_LEFT_OUT)
		complain("%u more functions were left out, which --json lists",
			 count - MAX_LEFT_OUT);
}

static void write_stacks(FILE *file, const struct results *results, enum output output)
{
	bool named = results->tally->status.kind == PMUUSER_PROFILE_SYSCALLS ||
		     results->tally->status.kind == PMUUSER_PROFILE_WALL;
	struct list paths = find_paths(results, named ? PATHS_NAMED : 0);
	struct stack *stacks = must(calloc(paths.count + 1, sizeof(*stacks)));
	const struct profile_job *job = results->job;

	for (size_t i = 0; i < paths.count; i++) {
		const struct path *path = paths.all[i];

		stacks[i] = (struct stack){ path->depth, path->names, path->sum.weight, path->kinds,
					    path->old_weight };
	}
	if (output == OUTPUT_FOLDED)
		write_folded(file, stacks, paths.count);
	else
		write_flame_graph(file, stacks, paths.count,
				  job->samples_command ? job->command[0] :
				  job->inputs[NEW]     ?:
							 "Profile",
				  is_timed(results->tally) ? "ns" :
							     results->columns[results->lead].name);
	free(stacks);
	list_free(&paths);
}

static int write_output(struct outfile *out, const struct results *results, enum output output)
{
	int ret = outfile_begin(out);

	if (ret)
		return ret;
	if (output == OUTPUT_REPORT)
		ret = write_report(out->file, results);
	else if (output == OUTPUT_PPROF)
		write_pprof(out->file, results);
	else
		write_stacks(out->file, results, output);
	return outfile_flush(out) ?: outfile_close(out) ?: ret;
}

/* A failure to write one does not cost the others. */
int write_outputs(struct profile_job *job, const struct results *results)
{
	bool json_on_stderr = job->json && job->outputs[OUTPUT_REPORT].file == stderr;
	int ret = 0;

	for (int i = 0; i < NR_OUTPUTS; i++)
		if (job->outputs[i].file)
			ret = write_output(&job->outputs[i], results, i) ?: ret;
	if (json_on_stderr)
		return ret;
	if (results->diff)
		warn_of_gaps(job, results->columns[OLD].tally, "in the old profile, ");
	warn_of_left_out(results->tally->profile);
	warn_of_gaps(job, results->tally, results->diff ? "in the new profile, " : "");
	return ret;
}

/* SPDX-License-Identifier: MIT */
/* What pmuuser profile has been asked to do, and the steps that do it. */
#ifndef PMUUSER_TOOLS_PROFILE_JOB_H
#define PMUUSER_TOOLS_PROFILE_JOB_H

#include <stdio.h>
#include <sys/types.h>

#include <pmuuser/profile.h>

#include "common/control.h"
#include "common/outfile.h"
#include "tally.h"

enum output { OUTPUT_REPORT, OUTPUT_FOLDED, OUTPUT_FLAME_GRAPH, OUTPUT_PPROF, NR_OUTPUTS };

/* What a row of the report is. */
enum view {
	VIEW_USUAL, /* whichever of the next three suits the kind of profile */
	VIEW_FUNCTIONS,
	VIEW_WAITS,
	VIEW_NAMES,
	VIEW_PROCESSES,
	VIEW_THREADS,
	VIEW_OBJECTS,
	VIEW_CALLERS,
	VIEW_CALLEES,
	VIEW_SOURCES,
	VIEW_CGROUPS,
	VIEW_BRANCHES,
	VIEW_LINES,
};

/**
 * struct profile_job - the options
 * @options: for the library
 * @command: to run, or NULL
 * @samples_command: it is the target, and does not just set how long to sample
 * @delay_ms: before the sampling starts
 * @timeout_ms: after which it stops, unless 0
 * @control: by which a program starts and stops it
 * @inputs: the perf.data to read instead, and any older one to compare it with
 * @metric_list: or NULL
 * @metrics: those, once their events are known
 * @view: the rows to report
 * @focus: the function whose callers or callees they are
 * @line_bytes: for VIEW_LINES, or 0
 * @by_total: sort them so
 * @top: how many, or 0 for all
 * @json: report in that
 * @lines: find each function's hottest line
 * @full_names: shorten none
 * @outputs: those with a path or a descriptor are wanted
 * @probe_ns: the least that the probes add to a call's time, or 0 if that is not known
 */
struct profile_job {
	struct pmuuser_profile_options options;
	char **command;
	bool samples_command;
	unsigned long delay_ms;
	unsigned long timeout_ms;
	struct control control;
	const char *inputs[2];
	const char *metric_list;
	struct pmuuser_metrics *metrics;
	enum view view;
	const char *focus;
	unsigned long line_bytes;
	bool by_total;
	unsigned long top;
	bool json;
	bool lines;
	bool full_names;
	struct outfile outputs[NR_OUTPUTS];
	uint64_t probe_ns;
};

/**
 * struct results - what there is to report
 * @job: as it was asked for
 * @tally: the profile, or the newer of two
 * @columns: each of its events; or one event, in the newer and then in the older
 * @count: entries in @columns
 * @lead: the one that rows are sorted by, and that stacks are drawn for
 * @diff: there are two profiles
 */
struct results {
	const struct profile_job *job;
	const struct tally *tally;
	struct column columns[PMUUSER_MAX_EVENTS];
	unsigned int count;
	unsigned int lead;
	bool diff;
};

enum { NEW, OLD };

/* These return the exit status. */
int profile_run(struct profile_job *job);
int profile_read(struct profile_job *job);

/* Complain with the profiler's message, unless @ret is no failure. */
int check_profile(int ret);

/* Prepare @tally for the samples of @profile. */
int start_tally(struct tally *tally, const struct profile_job *job,
		struct pmuuser_profile *profile);
/* Those of each event of @tally. */
void find_results(struct results *results, const struct profile_job *job,
		  const struct tally *tally);

/* Whether @fd is the file at @path, which may be NULL. */
bool is_file_at(const char *path, int fd);
int open_outputs(struct profile_job *job);
int write_outputs(struct profile_job *job, const struct results *results);

int write_report(FILE *file, const struct results *results);
void write_pprof(FILE *file, const struct results *results);

/* A value for @job's probe_ns. */
uint64_t measure_probes(const struct profile_job *job);

/* Fork a process that closes @profile if this one dies. Returns its number, or -1 to do without. */
pid_t heir_start(struct pmuuser_profile *profile);
void heir_dismiss(pid_t heir);

#define KERNEL_OBJECT "[kernel]"

/*
 * Give @options the path of each library that its functions name. Those are the ones
 * that the target has mapped, or that @program, unless that is NULL, will start with.
 */
int find_libraries(struct pmuuser_profile_options *options, const char *program);

#endif /* PMUUSER_TOOLS_PROFILE_JOB_H */

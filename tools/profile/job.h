/* SPDX-License-Identifier: MIT */
/* What pmuuser profile has been asked to do, and the steps that do it. */
#ifndef PMUUSER_TOOLS_PROFILE_JOB_H
#define PMUUSER_TOOLS_PROFILE_JOB_H

#include <stdio.h>

#include <pmuuser/profile.h>

#include "common/outfile.h"
#include "tally.h"

enum output { OUTPUT_REPORT, OUTPUT_FOLDED, OUTPUT_FLAME_GRAPH, NR_OUTPUTS };

/**
 * struct profile_job - the options
 * @options: for the library
 * @command: to run, or NULL
 * @top: how many rows to report, or 0 for all
 * @json: report in that
 * @lines: find each function's hottest line
 * @outputs: those with a path or a descriptor are wanted
 * @status: how the sampling went
 * @probe_ns: the least that the probes add to a call's time, or 0 if that is not known
 */
struct profile_job {
	struct pmuuser_profile_options options;
	char **command;
	unsigned long top;
	bool json;
	bool lines;
	struct outfile outputs[NR_OUTPUTS];
	struct pmuuser_profile_status status;
	uint64_t probe_ns;
};

/* Whether weights are the nanoseconds of waits or calls. */
static inline bool is_timed(const struct profile_job *job)
{
	return job->options.kind != PMUUSER_PROFILE_EVENT;
}

void write_report(FILE *file, const struct profile_job *job, struct pmuuser_profile *profile,
		  const struct tally *tally);

/* Returns the exit status. */
int profile_run(struct profile_job *job);

/* A value for @job's probe_ns. */
uint64_t measure_probes(const struct profile_job *job);

#endif /* PMUUSER_TOOLS_PROFILE_JOB_H */

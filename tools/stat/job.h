/* SPDX-License-Identifier: MIT */
/* pmuuser stat: what was asked for, and what came of it. */
#ifndef PMUUSER_TOOLS_STAT_JOB_H
#define PMUUSER_TOOLS_STAT_JOB_H

#include <stdio.h>

#include "private.h"

#define MAX_PIDS 256
#define MAX_SKIPPED 8
#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

enum stat_format { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV };

/* A default event that cannot be had here. */
struct stat_skipped {
	const char *name;
	char reason[512];
};

/**
 * struct stat_job - what was asked for
 * @list: the events, as -e gave them
 * @events: those or the default ones, parsed
 * @machine: this machine
 * @skipped: default events that were left out of @events
 * @nr_skipped: entries in @skipped
 * @command: what to run, or NULL
 * @pids: the processes to count instead of @command
 * @nr_pids: entries in @pids
 * @interval_ms: how often to report, or 0 for once
 * @repeat: how many times to run @command
 * @format: how to report
 * @separator: between CSV fields
 * @path: where to report, or NULL for stderr
 * @append: keep what @path holds
 * @out: @path, once it is open
 * @reports: how many have been printed
 * @with_module: whether the module counts, as opposed to stock perf
 */
struct stat_job {
	char list[PMUUSER_MAX_LIST + 1];
	struct pmuuser__events *events;
	const struct pmuuser__machine *machine;
	struct stat_skipped skipped[MAX_SKIPPED];
	unsigned int nr_skipped;
	char **command;
	pid_t pids[MAX_PIDS];
	unsigned int nr_pids;
	unsigned long interval_ms;
	unsigned long repeat;
	enum stat_format format;
	const char *separator;
	const char *path;
	bool append;
	FILE *out;
	unsigned long reports;
	bool with_module;
};

/* One event's count, or the time. */
struct stat_row {
	uint64_t count;
	uint64_t split[PMUUSER_MAX_CORE_TYPES];
	double error_percent; /* the standard error of a mean of several runs */
};

/* One report: a run, an interval, or the mean of several runs. */
struct stat_result {
	struct stat_row event[PMUUSER_MAX_EVENTS];
	struct stat_row elapsed_ns;
	uint64_t time_ns; /* since the start, when an interval ended */
	unsigned long runs;
};

#endif /* PMUUSER_TOOLS_STAT_JOB_H */

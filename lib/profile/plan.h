/* SPDX-License-Identifier: MIT */
/* From a caller's options to the perf events that serve them. */
#ifndef PMUUSER_LIB_PROFILE_PLAN_H
#define PMUUSER_LIB_PROFILE_PLAN_H

#include <sched.h>
#include <sys/types.h>

#include "machine/machine.h"
#include "profile/calls.h"
#include "profile/common.h"
#include "profile/record.h"
#include "profile/targets.h"
#include "profile/tracepoint.h"

#define MAX_SOURCES (PMUUSER_MAX_EVENTS * PMUUSER_MAX_CORE_TYPES + 1)
#define EVENT_NAME_SIZE 256
#define FILTER_SIZE 4096

enum role {
	ROLE_SAMPLE,
	ROLE_BEGIN, /* of a wait or a call */
	ROLE_END,
	ROLE_TRACK, /* mappings and threads, on every CPU and in any cgroup, even while disabled */
};

/**
 * struct source - a perf event, to be opened for each thread and CPU
 * @attr: for perf
 * @role: of its samples
 * @event: the one of the plan's events that it serves
 * @grouped: it has a counter whenever the others of its PMU that say so have
 * @may_wait: its times tell how long the samplers lacked counters
 * @filter: the kernel's expression for the samples to keep, or NULL
 * @midr: of the cores of an SPE, or 0
 * @cpus: that it suits, or none for all
 * @name: for a perf.data
 */
struct source {
	struct perf_event_attr attr;
	enum role role;
	unsigned int event;
	bool grouped;
	bool may_wait;
	const char *filter;
	uint32_t midr;
	cpu_set_t cpus;
	char name[EVENT_NAME_SIZE];
};

/* Whether it reports mappings and threads. A CPU on which a sampler does needs no tracker. */
static inline bool is_tracking(const struct source *source)
{
	return source->attr.mmap;
}

/**
 * struct plan - what to open
 * @options: the caller's, with the defaults filled in; its strings last only through the open
 * @machine: this one
 * @targets: whom to sample
 * @name: of what is sampled, or of the first of several
 * @nr_events: entries in @events, which waits and calls have none of
 * @from_file: it only describes a perf.data
 * @module_type: as plan_make() was given it
 * @with_module: the samples come from the module's PMU
 * @may_wait: they come from stock PMUs, which may lack a counter, on all CPUs or given ones
 * @other_pmu: they come from PMUs that are not the cores' own
 * @spe: they come in an AUX area
 * @branch_type: perf's bits for the branches to record, or 0
 * @made_up: the source, which is never opened, of waits that began earlier; or NULL
 * @nr_sources: entries in @sources
 * @points: the tracepoints among them
 * @nr_points: entries in @points
 * @tracefs: where that is, if they need it
 * @calls: the functions that are timed
 * @filter: that of the syscalls
 * @events: their names
 * @sources: the tracker is the last
 */
struct plan {
	struct pmuuser_profile_options options;
	const struct pmuuser__machine *machine;
	struct targets targets;
	char name[EVENT_NAME_SIZE];
	unsigned int nr_events;
	bool from_file;
	int module_type;
	bool with_module;
	bool may_wait;
	bool other_pmu;
	bool spe;
	uint64_t branch_type;
	const struct source *made_up;
	unsigned int nr_sources;
	struct tracepoint points[NR_PROBE_KINDS];
	unsigned int nr_points;
	const char *tracefs;
	struct calls calls;
	char filter[FILTER_SIZE];
	char events[PMUUSER_MAX_EVENTS][EVENT_NAME_SIZE];
	struct source sources[MAX_SOURCES];
};

/*
 * @plan must be zeroed, and is to be freed even if this fails. @module_type is the perf type
 * of the module's PMU, or STOCK_PERF.
 */
int plan_make(struct plan *plan, const struct pmuuser_profile_options *options, int module_type);
/* Its events must have been closed. */
void plan_free(struct plan *plan);

/* Whether its stacks can have frames of the kernel. */
bool plan_samples_kernel(const struct plan *plan);

/* These take a list as the options have it. */
int syscalls_filter(const char *list, char filter[FILTER_SIZE]);
int branches_parse(const char *list, uint64_t *type);

/* Copy @from, which may be NULL or of another release, and fill in the defaults. */
int options_take(struct pmuuser_profile_options *options,
		 const struct pmuuser_profile_options *from);

#endif /* PMUUSER_LIB_PROFILE_PLAN_H */

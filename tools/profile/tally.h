/* SPDX-License-Identifier: MIT */
/* A profile's samples, added up by stack. These exit if there is no memory. */
#ifndef PMUUSER_TOOLS_PROFILE_TALLY_H
#define PMUUSER_TOOLS_PROFILE_TALLY_H

#include <stdbool.h>

#include <pmuuser.h>
#include <pmuuser/profile.h>

#include "list.h"

/* How many times were about so long, in the order of their lengths. Zero is none. */
struct spread {
	struct bin *bins;
	size_t count;
	size_t room;
};

void spread_add(struct spread *spread, uint64_t time, uint64_t count);
void spread_merge(struct spread *to, const struct spread *spread);
/* One of the times, within 1% of the least that @percent of them do not exceed. */
uint64_t spread_percentile(const struct spread *spread, unsigned int percent);

/**
 * struct sum - some samples of one event
 * @samples: how many
 * @weight: of them all
 * @longest: of a wait or a call
 * @errors: syscalls that failed
 * @latency: SPE's, of them all
 * @off_cpu: the part of the weight that is time switched out
 * @split: the weight on each core type
 * @split_samples: and the samples
 * @spread: of waits or calls
 */
struct sum {
	uint64_t samples;
	uint64_t weight;
	uint64_t longest;
	uint64_t errors;
	uint64_t latency;
	uint64_t off_cpu;
	uint64_t split[PMUUSER_MAX_CORE_TYPES];
	uint64_t split_samples[PMUUSER_MAX_CORE_TYPES];
	struct spread spread;
};

void add_sum(struct sum *to, const struct sum *sum);

/* The samples that agree in all but @sum. @group and the numbers are set only on demand. */
struct bucket {
	const struct pmuuser_stack *stack;
	const char *comm;
	const char *name;
	const char *group; /* the name of a process, a source of data or a cgroup */
	int32_t pid;
	int32_t tid;
	uint32_t event;
	struct sum sum;
};

/* The records of one branch. */
struct jump {
	const struct pmuuser_frame *from;
	const struct pmuuser_frame *to;
	uint64_t taken;
	uint64_t mispredicted;
};

/**
 * struct tally - one profile's samples; set the first six, and zero the rest
 * @profile: that they come from
 * @by_process: keep processes apart
 * @by_thread: or threads
 * @by_source: or SPE's sources of data
 * @by_cgroup: or cgroups
 * @by_branch: fill in @jumps
 * @status: how the sampling went
 * @buckets: the samples
 * @jumps: their branches
 * @recent: for each stack, by its id, the bucket of its last sample
 * @nr_recent: entries in @recent
 * @truncated: samples that have that flag
 * @unfinished: likewise
 * @accesses: those that are SPE's loads and stores
 * @spe: they have latencies
 * @named_sources: and one has a source with a name
 */
struct tally {
	struct pmuuser_profile *profile;
	bool by_process;
	bool by_thread;
	bool by_source;
	bool by_cgroup;
	bool by_branch;
	struct pmuuser_profile_status status;
	struct list buckets;
	struct list jumps;
	struct bucket **recent;
	size_t nr_recent;
	uint64_t truncated;
	uint64_t unfinished;
	uint64_t accesses;
	bool spe;
	bool named_sources;
};

/* Whether weights are nanoseconds, and not events. */
static inline bool is_timed(const struct tally *tally)
{
	return tally->status.kind != PMUUSER_PROFILE_EVENT;
}

/* Whether each sample is a whole wait or call, whose length means something. */
static inline bool has_spans(const struct tally *tally)
{
	return is_timed(tally) && tally->status.kind != PMUUSER_PROFILE_WALL;
}

/* Take the samples that there are now. @status must have its kind. Returns 0 or -errno. */
int tally_drain(struct tally *tally);

/* One event of a profile, and @all of its samples. */
struct column {
	const struct tally *tally;
	uint32_t event;
	const char *name;
	struct sum all;
};

struct column tally_column(const struct tally *tally, uint32_t event);

/* The next bucket of @column from number *@at on, or NULL. */
const struct bucket *next_bucket(const struct column *column, size_t *at);
#define for_each_bucket(bucket, at, column) for ((at) = 0; ((bucket) = next_bucket(column, &(at)));)

#endif /* PMUUSER_TOOLS_PROFILE_TALLY_H */

/* SPDX-License-Identifier: MIT */
/* From records, in the order of time, to samples and to a perf.data. */
#ifndef PMUUSER_LIB_PROFILE_READER_H
#define PMUUSER_LIB_PROFILE_READER_H

#include <pthread.h>

#include "profile/common.h"
#include "profile/perfdata.h"
#include "profile/plan.h"
#include "profile/record.h"
#include "profile/sharing.h"
#include "profile/stacks.h"
#include "profile/tasks.h"

/**
 * struct reader - what is known as of the current record
 * @plan: the events
 * @file: where records are also written, or NULL
 * @tasks: threads and mappings
 * @stacks: frames and stacks
 * @spans: waits and calls
 * @sharing: the sums by cache line
 * @cgroup: the name of that of the current record, or NULL
 * @lost: records that the rings have reported lost
 * @lost_in: the last round in which they did, or 0
 * @throttled: times that the kernel has
 * @sample: the last sample
 * @made: where what came of the last sample's record is, which may be in a span; or NULL
 * @raw: its record, if it is a tracepoint's
 * @branches: its branches
 * @branch_room: for so many
 * @spe: its SPE record
 * @aux: the SPE packets that are being decoded
 * @aux_room: for so many bytes
 * @aux_at: the next of them
 * @aux_end: past the last
 * @aux_from: who made them, and when
 * @aux_sources: how their core numbers the sources of data, or NULL
 */
struct reader {
	struct plan *plan;
	struct perfdata *file;
	struct tasks tasks;
	struct stacks stacks;
	struct spans spans;
	struct sharing sharing;
	const char *cgroup;
	uint64_t lost;
	uint64_t lost_in;
	uint64_t throttled;
	struct pmuuser_sample sample;
	struct pmuuser_sample *made;
	struct raw_sample raw;
	struct pmuuser_branch *branches;
	size_t branch_room;
	struct spe_record spe;
	uint8_t *aux;
	size_t aux_room;
	const uint8_t *aux_at;
	const uint8_t *aux_end;
	struct record_end aux_from;
	const struct spe_sources *aux_sources;
};

/* @reader must be zeroed. */
void reader_init(struct reader *reader, struct plan *plan);
void reader_free(struct reader *reader);

/* Call this once the plan is made, and before its events are opened. */
int reader_prepare(struct reader *reader);
/* As pmuuser_profile_forget(). */
int reader_forget(struct reader *reader);

/* Learn from /proc of the target's threads and mappings. */
int reader_scan(struct reader *reader);

/* These return 1 if they have filled in @sample, 0 if not, or -errno. */
int reader_take(struct reader *reader, const struct perf_event_header *record,
		const struct source *source);
/* A sample that has been taken apart already, into @raw. */
int reader_take_sample(struct reader *reader, const struct source *source);
/* One of the several samples that a record or a stop has left. */
int reader_take_queued(struct reader *reader);

/* Room for the packets of @record, which are then queued. NULL for want of memory. */
void *reader_aux_room(struct reader *reader, const struct aux_record *record,
		      const struct source *source);

/* The entries of @all from @first to @count are in order. Any thread may use it. */
struct stops {
	pthread_mutex_t lock; /* of all the rest */
	uint64_t *all;
	size_t first;
	size_t count;
	size_t room;
};

/* @stops must be zeroed. */
void stops_init(struct stops *stops);
void stops_free(struct stops *stops);

/* Returns 0 or -ENOMEM alone. */
int stops_add(struct stops *stops, uint64_t time);
/* Forget those up to @time, and return the next, or @latest if that is earlier. */
uint64_t stops_next(struct stops *stops, uint64_t time, uint64_t latest);

#endif /* PMUUSER_LIB_PROFILE_READER_H */

/* SPDX-License-Identifier: MIT */
/* Reading a perf.data, ours or perf's, in either form. */
#ifndef PMUUSER_LIB_PROFILE_RECORDING_H
#define PMUUSER_LIB_PROFILE_RECORDING_H

#include "profile/perfdata.h"
#include "profile/reader.h"
#include "profile/saved.h"

struct source_id {
	uint64_t id;
	struct source *source;
};

/* @path lies in the file. */
struct build_id {
	const char *path;
	uint8_t size;
	uint8_t bytes[MAX_BUILD_ID];
};

/**
 * struct recording - a file whose layout has been checked
 * @name: for messages
 * @bytes: all of it
 * @records: its part that has them
 * @features: those that it lacks are empty
 * @ours: this library wrote it, so its records are in order
 * @has_aux: it has a hardware trace
 * @aux_of_thread: which is of one thread, and not of CPUs
 * @ids: of its events, in order
 * @nr_ids: entries in @ids
 * @id_room: for so many
 * @build_ids: of the files that perf found samples in, by path
 * @nr_build_ids: entries in @build_ids
 * @build_id_room: for so many
 * @type_of: the core type of each source, or -1 if its samples' CPUs tell
 * @machine: has the core types, and nothing else
 * @saved: what we added to it
 * @plan: that is filled in from it
 */
struct recording {
	char *name;
	struct cursor bytes;
	struct cursor records;
	struct cursor features[NR_FEATURES];
	bool ours;
	bool has_aux;
	bool aux_of_thread;
	struct source_id *ids;
	size_t nr_ids;
	size_t id_room;
	struct build_id *build_ids;
	size_t nr_build_ids;
	size_t build_id_room;
	int type_of[MAX_SOURCES];
	struct pmuuser__machine machine;
	struct restored saved;
	struct plan *plan;
};

/* One record, with the trace or the formats that follow some. Neither need be aligned. */
struct file_record {
	struct perf_event_header header;
	struct cursor body;
	struct cursor attached;
};

/* Set @name, @bytes and @plan, zero the rest, and free it even if this fails. */
int recording_parse(struct recording *recording);
void recording_free(struct recording *recording);

/* Take the next of @records. False at their end, and if it is not whole, with an overrun. */
bool take_file_record(struct cursor *records, struct file_record *record);
/* These return NULL if there is none. */
struct source *recording_source(const struct recording *recording, uint64_t id);
const struct build_id *recording_build_id(const struct recording *recording, const char *path);

/* Say that the file's @part makes no sense. */
int recording_damaged(const struct recording *recording, const char *part);

/* Work out, from the events and their names, what kind of profile it is and of what. */
int recording_describe(struct recording *recording);

struct replay;

/*
 * Prepare to give the records of the file at @path to @reader, and fill in its plan,
 * which has only its flags.
 * Close *@replay even if this fails, and only after @reader is freed.
 */
int replay_open(struct replay **replay, const char *path, struct reader *reader);
/* The same for @size bytes that the caller keeps. */
int replay_open_bytes(struct replay **replay, const void *bytes, size_t size,
		      struct reader *reader);
/* Accepts NULL. */
void replay_close(struct replay *replay);

/* Returns 1 if it has filled in the reader's sample, 0 at the end, or -errno. */
int replay_next(struct replay *replay);
bool replay_has_ended(const struct replay *replay);
/* Fill in the losses, and whether the module took the samples. */
void replay_status(const struct replay *replay, struct pmuuser_profile_status *status);
/* As pmuuser_profile_name(). */
int replay_name(struct replay *replay);
/* The reader's frame that stands for @frame of a sample, or NULL. */
const struct pmuuser_frame *replay_frame(struct replay *replay, const struct pmuuser_frame *frame);

#endif /* PMUUSER_LIB_PROFILE_RECORDING_H */

/* SPDX-License-Identifier: MIT */
/*
 * What a seekable perf.data of ours holds for us alone: how the profile went, and
 * its stacks with their names. So it reads the same after a program is rebuilt, a
 * JIT has ended or the machine has restarted. A sample has the number of its stack
 * in the spare half of the word that has its CPU.
 */
#ifndef PMUUSER_LIB_PROFILE_SAVED_H
#define PMUUSER_LIB_PROFILE_SAVED_H

#include "profile/cursor.h"
#include "profile/plan.h"

/**
 * struct saving - what is to be saved; zero is nothing
 * @stacks: by their ids; NULL for those that no sample in the file has
 * @nr_stacks: entries in @stacks
 * @forgotten: has the entries of those that have been freed, or is NULL
 * @entries: its bytes
 * @size: of them
 * @nr_forgotten: stacks among them
 * @nr_frames: and frames
 * @stops: the times at which waits and calls were cut short
 * @nr_stops: entries in @stops
 * @stop_room: for so many
 * @failed: for want of memory
 */
struct saving {
	const struct pmuuser_stack **stacks;
	size_t nr_stacks;
	FILE *forgotten;
	char *entries;
	size_t size;
	uint32_t nr_forgotten;
	uint32_t nr_frames;
	uint64_t *stops;
	size_t nr_stops;
	size_t stop_room;
	bool failed;
};

/* Returns the number to put in the record of @sample. */
uint32_t saving_add_stack(struct saving *saving, const struct pmuuser_sample *sample);
void saving_add_stop(struct saving *saving, uint64_t time);
/* Call this before the stacks are freed. */
void saving_forget(struct saving *saving);
void saving_write(struct saving *saving, FILE *data, const struct plan *plan,
		  const struct pmuuser_profile_status *status);
void saving_free(struct saving *saving);

/**
 * struct restored - the same, read back; zero is nothing
 * @present: the file has it
 * @status: with no event or samples
 * @stops: a word for each
 * @frames: their names lie in the file
 * @nr_frames: entries in @frames
 * @stacks: by their numbers
 * @nr_stacks: entries in @stacks
 */
struct restored {
	bool present;
	struct pmuuser_profile_status status;
	struct cursor stops;
	struct saved_frame *frames;
	size_t nr_frames;
	struct pmuuser_stack *stacks;
	size_t nr_stacks;
};

/* Read any that @bytes start with, and correct @plan by it. -EBADMSG sets no message. */
int saved_read(struct restored *saved, struct cursor bytes, struct plan *plan);
void saved_free(struct restored *saved);

/* Replace the stack of @sample, found from today's files, with that of @number. */
bool saved_restore(struct restored *saved, uint32_t number, struct pmuuser_sample *sample);
/* The frame from today's files that is the same as @frame, or NULL. It may be that itself. */
const struct pmuuser_frame *saved_twin(const struct restored *saved,
				       const struct pmuuser_frame *frame);

#endif /* PMUUSER_LIB_PROFILE_SAVED_H */

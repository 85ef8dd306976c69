/* SPDX-License-Identifier: MIT */
/* One copy of each distinct frame and stack. */
#ifndef PMUUSER_LIB_PROFILE_STACKS_H
#define PMUUSER_LIB_PROFILE_STACKS_H

#include "profile/tasks.h"

/**
 * struct frame - a place in an object, whichever process has it and wherever
 * @public: what the caller sees; first
 * @object: with @place, the key
 * @place: an offset in a file, or else an address
 * @next: the next frame of that object
 * @next_pending: the next in its list of those
 * @inlined: instead, the frames of the calls that were inlined here, the innermost first
 * @rule: how to unwind from here
 * @file: of its source, or NULL
 * @line: in that
 * @version: of its JIT, when its name was last found to be right
 * @nr_inlined: entries in @inlined
 * @had_image: its object had been read when it was described
 * @has_rule: @rule has been looked up
 * @has_source: @file and @line have
 * @has_inlined: @inlined has
 * @stale: its name comes from a JIT's map that is older than the profile
 * @retired: no more samples are to get it
 * @kept: it is to outlast the others, which are being forgotten
 */
struct frame {
	struct pmuuser_frame public;
	struct object *object;
	uint64_t place;
	struct frame *next;
	union {
		struct frame *next_pending;
		struct frame *inlined;
	};
	struct unwind_rule rule;
	const char *file;
	int line;
	uint32_t version;
	uint8_t nr_inlined;
	bool had_image;
	bool has_rule;
	bool has_source;
	bool has_inlined;
	bool stale;
	bool retired;
	bool kept;
};

/* An open-addressed hash table. */
struct table {
	struct slot *slots;
	size_t size;
	size_t count;
};

/**
 * struct stacks - all the frames and stacks
 * @objects: that the frames are in
 * @flags: of the profile's options
 * @round: this counts up from 1, and a JIT's map is read once in each
 * @now: the time of the current sample
 * @began: when the profile did, by the clock that stamps files
 * @swept: when the idle objects were last all looked at
 * @max_idle: how many of those are kept
 * @sampled: a list of the objects that have frames
 * @names: a tree of the frames' functions and files
 * @nr_frames: those in @frames, and the inlined ones
 * @frames: by object and place
 * @stacks: by their frames
 */
struct stacks {
	struct objects *objects;
	uint32_t flags;
	uint64_t round;
	uint64_t now;
	uint64_t began;
	uint64_t swept;
	unsigned int max_idle;
	struct object *sampled;
	void *names;
	uint32_t nr_frames;
	struct table frames;
	struct table stacks;
};

/* @stacks must be zeroed. */
void stacks_init(struct stacks *stacks, struct objects *objects);
void stacks_free(struct stacks *stacks);

/* These two return NULL for want of memory. @process may be NULL. */
struct frame *stacks_frame(struct stacks *stacks, struct process *process, uint64_t address);
const struct pmuuser_stack *stacks_intern(struct stacks *stacks,
					  const struct pmuuser_frame *const *frames, size_t depth);

/* Give each stack the inlined frames that its frames have gained. */
int stacks_add_inlined(struct stacks *stacks);

/* Free every stack and frame but those that @mark gives to stack_mark(). Number these anew. */
int stacks_forget(struct stacks *stacks, void (*mark)(void *data), void *data);
void stack_mark(const struct pmuuser_stack *stack);

/* Name @frame by what is now known of its object. */
int frame_describe(struct stacks *stacks, struct frame *frame);
const struct unwind_rule *frame_rule(struct frame *frame);
int frame_source(struct stacks *stacks, struct frame *frame, const char **file);

/* Read what is new in the object of @mapping, which process @pid has, once in a round. */
int stacks_read_object(struct stacks *stacks, const struct mapping *mapping, pid_t pid);
/* Whether the name that a JIT's new @frame has, or lacks, is worth a second look. */
bool frame_is_pending(const struct stacks *stacks, struct frame *frame);
/* Let go of programs that have ended. Call it in each round, and when mappings have gone. */
int stacks_tidy(struct stacks *stacks);
/* As pmuuser_profile_name(). */
int stacks_name(struct stacks *stacks);

/* Find the static variable at @address. *@name receives NULL, or a text to be copied at once. */
int variable_find(struct stacks *stacks, struct process *process, uint64_t address,
		  const char **name, uint64_t *offset);

/* Set the stack of @sample, and add to its flags. @process may be NULL. */
int unwind(struct stacks *stacks, struct process *process, const struct raw_sample *raw,
	   struct pmuuser_sample *sample);

#endif /* PMUUSER_LIB_PROFILE_STACKS_H */

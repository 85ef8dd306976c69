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
 * @image: the object's when this was described, or NULL
 * @has_rule: @rule has been looked up
 * @rule: how to unwind from here
 */
struct frame {
	struct pmuuser_frame public;
	struct object *object;
	uint64_t place;
	struct image *image;
	bool has_rule;
	struct unwind_rule rule;
};

/* A hash table that only grows. */
struct table {
	struct slot *slots;
	size_t size;
	size_t count;
};

/* Zero all but @objects, and count @round up from 1: a JIT's map is read once in each. */
struct stacks {
	struct objects *objects;
	uint64_t round;
	struct table frames;
	struct table stacks;
};

void stacks_free(struct stacks *stacks);

/* These two return NULL for want of memory. @process may be NULL. */
struct frame *stacks_frame(struct stacks *stacks, const struct process *process, uint64_t address);
const struct pmuuser_stack *stacks_intern(struct stacks *stacks,
					  const struct pmuuser_frame *const *frames, size_t depth);

const struct unwind_rule *frame_rule(struct frame *frame);

/* Set the stack of @sample, and add to its flags. @process may be NULL. */
int unwind(struct stacks *stacks, const struct process *process, const struct raw_sample *raw,
	   struct pmuuser_sample *sample);

#endif /* PMUUSER_LIB_PROFILE_STACKS_H */

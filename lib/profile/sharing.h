/* SPDX-License-Identifier: MIT */
/* SPE's loads and stores, added up by cache line. */
#ifndef PMUUSER_LIB_PROFILE_SHARING_H
#define PMUUSER_LIB_PROFILE_SHARING_H

#include "profile/common.h"

/**
 * struct sharing - the sums; zero is when no lines are watched
 * @line_bytes: the size of a line
 * @uses: one for each thread, instruction and address
 * @count: entries in @uses
 * @room: for so many
 * @index: a hash table of their numbers, each plus one
 * @threadless: a load or store has had no thread
 * @lines: the last list that was given out
 * @accesses: which that points into
 */
struct sharing {
	unsigned int line_bytes;
	struct use *uses;
	size_t count;
	size_t room;
	uint32_t *index;
	bool threadless;
	struct pmuuser_cache_line *lines;
	struct pmuuser_access *accesses;
};

/* Forget the sums, and from now on take lines of @line_bytes; or none, if that is 0. */
void sharing_reset(struct sharing *sharing, unsigned int line_bytes);

/* *@fresh receives the access of @sample if that is its first, for its variable, or else NULL. */
int sharing_add(struct sharing *sharing, const struct pmuuser_sample *sample,
		struct pmuuser_access **fresh);

/* Fill in @lines, and return how many there are, or -errno. */
int sharing_list(struct sharing *sharing);

#endif /* PMUUSER_LIB_PROFILE_SHARING_H */

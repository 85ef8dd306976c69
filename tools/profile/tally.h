/* SPDX-License-Identifier: MIT */
/* Samples, added up by stack and then by function. */
#ifndef PMUUSER_TOOLS_PROFILE_TALLY_H
#define PMUUSER_TOOLS_PROFILE_TALLY_H

#include <stdbool.h>
#include <stddef.h>

#include <pmuuser.h>
#include <pmuuser/profile.h>

/* @errors are syscalls that failed, and @latency is SPE's. */
struct sum {
	uint64_t samples;
	uint64_t weight;
	uint64_t longest;
	uint64_t errors;
	uint64_t latency;
	uint64_t split[PMUUSER_MAX_CORE_TYPES];
};

/* The samples that agree in the first three. */
struct bucket {
	const struct pmuuser_stack *stack;
	const char *comm;
	const char *name;
	struct sum sum;
};

/* Pointers, each to be freed, that can be found by a key while they are being added. */
struct list {
	void *tree;
	void **all;
	size_t count;
	size_t room;
};

/* Zero is empty. @truncated and @unfinished count the samples that have those flags. */
struct tally {
	struct list buckets;
	struct sum sum;
	uint64_t truncated;
	uint64_t unfinished;
	bool spe;
};

/**
 * struct row - a function, or a syscall
 * @name: the function's, or its address if it has none
 * @object: that it is in, or ""
 * @self: the samples in it
 * @total: the weight of those in it or in what it called
 * @hottest: its frame with the most weight of its own, or NULL
 * @hottest_weight: that weight
 * @last: the last bucket that @total counted
 */
struct row {
	const char *name;
	const char *object;
	struct sum self;
	uint64_t total;
	const struct pmuuser_frame *hottest;
	uint64_t hottest_weight;
	const struct bucket *last;
};

/* A stack as text, from the thread's name inwards. @names follow it in memory. */
struct path {
	size_t depth;
	const char **names;
	struct sum sum;
};

/* These exit if there is no memory. */
void tally_add(struct tally *tally, const struct pmuuser_sample *sample);
/* Lists of rows, the heaviest first. */
struct list tally_functions(const struct tally *tally);
struct list tally_names(const struct tally *tally);

#define PATHS_USER (1U << 0) /* leave out the kernel's frames */
#define PATHS_NAMED (1U << 1) /* end each with the sample's name */
#define PATHS_BY_WEIGHT (1U << 2) /* the heaviest first, and not in the order of their names */
struct list tally_paths(const struct tally *tally, unsigned int flags);

void list_free(struct list *list);

#endif /* PMUUSER_TOOLS_PROFILE_TALLY_H */

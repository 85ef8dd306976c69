/* SPDX-License-Identifier: MIT */
/* From buckets to the rows of a report, and to stacks of names. */
#ifndef PMUUSER_TOOLS_PROFILE_ROWS_H
#define PMUUSER_TOOLS_PROFILE_ROWS_H

#include "job.h"

/* A longer name is shortened in a table, and overflows its column. */
#define MAX_NAME_WIDTH 48

/* The name of the function, or where it starts if it has none. */
const char *label_of(const struct pmuuser_frame *frame);
/* A long C++ name without its return type, template arguments and parameters. */
const char *shortened(const char *name);
/* Whether @typed is @name, in full, shortened or with no brackets at all. */
bool is_name_of(const char *typed, const char *name);

/* @total includes what was called, and has counted the bucket @last. */
struct share {
	struct sum self;
	uint64_t total;
	const struct bucket *last;
};

/**
 * struct row - a function, a syscall, a process, a thread or an object
 * @name: its own
 * @object: that a function is in, or ""
 * @pid: of a process or a thread, or 0
 * @tid: likewise
 * @hottest: its frame with the most weight of its own, or NULL
 * @hottest_weight: that weight
 * @rank: the higher, the earlier in the report
 * @of: its share of each column
 */
struct row {
	const char *name;
	const char *object;
	int32_t pid;
	int32_t tid;
	const struct pmuuser_frame *hottest;
	uint64_t hottest_weight;
	double rank[2];
	struct share of[];
};

static inline double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* The weight that @row is sorted and compared by, in column number @column. */
static inline uint64_t weight_of(const struct results *results, const struct row *row,
				 unsigned int column)
{
	return results->job->by_total ? row->of[column].total : row->of[column].self.weight;
}

static inline double share_of(const struct results *results, const struct row *row,
			      unsigned int column)
{
	return percent(weight_of(results, row, column), results->columns[column].all.weight);
}

/* The heaviest first, or in a diff those whose shares have changed most. */
struct list find_rows(const struct results *results, enum view view);

/* A stack as text, from the thread's name inwards. @names and @kinds follow it in memory. */
struct path {
	size_t depth;
	const char **names;
	uint8_t *kinds;
	struct sum sum;
	uint64_t old_weight;
};

#define PATHS_USER (1U << 0) /* leave out the kernel's frames */
#define PATHS_NAMED (1U << 1) /* end each with the sample's name */
#define PATHS_BY_WEIGHT (1U << 2) /* the heaviest first, and not in the order of their names */
struct list find_paths(const struct results *results, unsigned int flags);

/* The first frame of @stack that is not the kernel's, unless it has no other. */
static inline size_t first_of_user(const struct pmuuser_stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++)
		if (!(stack->frames[i]->flags & PMUUSER_FRAME_KERNEL))
			return i;
	return 0;
}

#endif /* PMUUSER_TOOLS_PROFILE_ROWS_H */

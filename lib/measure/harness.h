/* SPDX-License-Identifier: MIT */
/* What a harness holds, and what the files that fill it and print it share. */
#ifndef PMUUSER_LIB_MEASURE_HARNESS_H
#define PMUUSER_LIB_MEASURE_HARNESS_H

#include <pmuuser.h>

#include "events/metrics.h"

/* A parameter and its values. */
struct sweep {
	char name[NAME_BYTES]; /* empty if there is none */
	uint64_t *variable;
	uint64_t *values;
	size_t count;
};

/* One case: a function at one value of the parameter. Its results never move. */
struct run {
	struct run *next;
	char *name;
	char parameter[NAME_BYTES];
	char unit[NAME_BYTES];
	int path;
	bool direct; /* every hardware event was read with no syscall */
	unsigned int count;
	struct pmuuser_result results[];
};

struct pmuuser_harness {
	struct pmuuser_harness_options options;
	const struct pmuuser__machine *machine;
	struct pmuuser__events *events;
	unsigned int nr_asked; /* those come first; the rest are for the metrics */
	struct pmuuser_metrics *metrics; /* or NULL */
	struct sweep sweep;
	char unit[NAME_BYTES];
	const uint64_t *amount; /* of @unit in a call, or NULL */
	struct run *runs;
	struct run **tail;
	const struct pmuuser_result **results; /* of all the runs, in order */
	size_t nr_results;
};

/* One case on one core type. */
struct row {
	const struct run *run;
	const struct pmuuser_result *first;
	unsigned int count;
};

/* Move @row, which starts as zeros, to the next. False after the last. */
bool pmuuser__next_row(const struct pmuuser_harness *harness, struct row *row);

/* The harness's metrics, from the medians of @row. Returns how many. */
unsigned int pmuuser__row_metrics(const struct pmuuser_harness *harness, const struct row *row,
				  double values[PMUUSER_MAX_METRICS]);

/* The median for each byte or item, or NAN. */
double pmuuser__per_unit(const struct pmuuser_result *result);

/* Make a region that subtracts nothing. */
int pmuuser__region_new(struct pmuuser_region **region, const struct pmuuser *set);

static inline uint64_t less_overhead(uint64_t count, uint64_t overhead)
{
	return count > overhead ? count - overhead : 0;
}

/*
 * Sort @count > 0 samples, and fill in @result's figures from them and from
 * its overhead.
 */
void pmuuser__summarize(struct pmuuser_result *result, uint64_t *samples, size_t count);

void pmuuser__print_details(const struct pmuuser_harness *harness, FILE *file);
void pmuuser__print_summary(const struct pmuuser_harness *harness, FILE *file);
/* Of a single case: a row for each core type. */
void pmuuser__print_per_unit(const struct pmuuser_harness *harness, FILE *file);

/* Return @work(@arg). If the stack is unwound out of it instead, call @undo(@arg). */
int pmuuser__guarded(int (*work)(void *arg), void (*undo)(void *arg), void *arg);

#endif /* PMUUSER_LIB_MEASURE_HARNESS_H */

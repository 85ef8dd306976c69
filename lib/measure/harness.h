/* SPDX-License-Identifier: MIT */
/* What a harness holds, and what the files that fill it and print it share. */
#ifndef PMUUSER_LIB_MEASURE_HARNESS_H
#define PMUUSER_LIB_MEASURE_HARNESS_H

#include <pmuuser.h>

#include "events/metrics.h"
#include "machine/machine.h"

#define NS_PER_SECOND UINT64_C(1000000000)
#define NR_SWEEPS 2

/* A parameter and its values. */
struct sweep {
	char name[NAME_BYTES]; /* empty if there is none */
	uint64_t *variable;
	uint64_t *values;
	size_t count;
};

/* The wall time of one call, in nanoseconds. */
struct timing {
	double min;
	double median;
	double max;
	double spread;
	unsigned int samples; /* 0 if it was not timed */
};

/* One case: a function at one value of each parameter. Its results never move. */
struct run {
	struct run *next;
	char *name;
	char parameters[NR_SWEEPS][NAME_BYTES];
	char unit[NAME_BYTES];
	int path;
	bool direct; /* every hardware event was read with no syscall */
	struct timing times[PMUUSER_MAX_CORE_TYPES];
	unsigned int count;
	struct pmuuser_result results[];
};

struct pmuuser_harness {
	struct pmuuser_harness_options options;
	const struct pmuuser__machine *machine;
	struct pmuuser__events *events;
	unsigned int nr_asked; /* those come first; the rest are for the metrics */
	struct pmuuser_metrics *metrics; /* or NULL */
	struct sweep sweeps[NR_SWEEPS];
	char unit[NAME_BYTES];
	const uint64_t *amount; /* of @unit in a call, or NULL */
	struct run *runs;
	struct run **tail;
	const struct pmuuser_result **results; /* of all the runs, in order */
	size_t nr_results;
	bool cancelled;
	struct request *request; /* from pmuuser_harness_start(), or NULL */
};

/* A machine with no PMU has software events, on what serves as one core type. */
static inline unsigned int nr_types(const struct pmuuser__machine *machine)
{
	return machine->nr_types ?: 1;
}

void pmuuser__drop_results(struct run *run);
/* @run, which may be NULL, and all that follow it. */
void pmuuser__free_runs(struct run *run);

/* These three do nothing for a harness with no request. */

/* 1 if the case is to be measured, 0 if not, or a negative errno. */
int pmuuser__is_wanted(const struct pmuuser_harness *harness, const char *name,
		       const uint64_t values[NR_SWEEPS]);
/* Return @ret, and keep its message if it is the first failure. @harness may be NULL. */
int pmuuser__note_failure(const struct pmuuser_harness *harness, int ret);
/* Fail as that did, or return 0. */
int pmuuser__earlier_failure(const struct pmuuser_harness *harness);

void pmuuser__request_free(struct request *request);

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
/* The @arg of the thread's innermost such call, or NULL. */
void *pmuuser__guarded_arg(void);
/* Call its @undo now, since its frame is about to be dropped with no unwinding. */
void pmuuser__undo_guarded(void);

#endif /* PMUUSER_LIB_MEASURE_HARNESS_H */

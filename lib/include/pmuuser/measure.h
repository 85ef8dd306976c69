/* SPDX-License-Identifier: MIT */
/* Microbenchmarks: fenced reads, regions, pinning and the harness. Include <pmuuser.h>. */
#ifndef PMUUSER_MEASURE_H
#define PMUUSER_MEASURE_H

#include <stdio.h>

#include <pmuuser/read.h>

#ifdef __cplusplus
extern "C" {
#endif

/** pmuuser_fence() - let no counter read pass the instructions on either side */
PMUUSER_INLINE void pmuuser_fence(void)
{
#if defined(__aarch64__)
	__asm__ __volatile__("isb" : : : "memory");
#elif defined(__x86_64__)
	__asm__ __volatile__("lfence" : : : "memory");
#else
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

/**
 * pmuuser_read_fenced() - pmuuser_read() between two fences
 * @set: the set
 * @index: the event's place in the list
 *
 * Return: the count.
 */
PMUUSER_INLINE uint64_t pmuuser_read_fenced(const struct pmuuser *set, unsigned int index)
{
	uint64_t count;

	pmuuser_fence();
	count = pmuuser_read(set, index);
	pmuuser_fence();
	return count;
}

/**
 * struct pmuuser_region - the last interval from pmuuser_begin() to pmuuser_end()
 * @counts: each event's count less @overhead, and never below zero
 * @overhead: the least that an empty interval counts on @core_type
 * @switches: times that the thread was switched out
 * @migrations: times that it changed CPU
 * @cpu: where the interval ended
 * @core_type: the type of @cpu
 *
 * Only the library makes these, so later releases may add fields.
 */
struct pmuuser_region {
	uint64_t counts[PMUUSER_MAX_EVENTS];
	uint64_t overhead[PMUUSER_MAX_EVENTS];
	uint64_t switches;
	uint64_t migrations;
	uint32_t cpu;
	uint32_t core_type;
};

/* What disturbed an interval. A thread that sleeps counts as preempted. */
#define PMUUSER_PREEMPTED (1 << 0)
#define PMUUSER_MIGRATED (1 << 1)

/** pmuuser_begin() - start an interval of @region, with a fenced read of every event */
void pmuuser_begin(struct pmuuser_region *region);

/**
 * pmuuser_end() - end the interval, and fill in @region
 * @region: the region
 *
 * The first interval to end on another core type is followed by a calibration
 * for that type.
 *
 * Return: 0 if the interval was undisturbed, PMUUSER_PREEMPTED and perhaps
 * PMUUSER_MIGRATED if not, or a negative errno with each count UINT64_MAX. -EPERM
 * means that another thread than the set's, or a forked child, began or ended the
 * interval, and -ESTALE that the set was reset in it.
 */
int pmuuser_end(struct pmuuser_region *region);

/** pmuuser_region_probe() - measure an empty interval; returns as pmuuser_end() */
PMUUSER_INLINE int pmuuser_region_probe(struct pmuuser_region *region)
{
	int ret;

	pmuuser_begin(region);
	ret = pmuuser_end(region);
	/* A tail call would move this function's epilogue into the interval. */
	__asm__ __volatile__("" : : : "memory");
	return ret;
}

/**
 * pmuuser_region_open_with() - pmuuser_region_open() for another language
 * @region: receives the region, or NULL on failure
 * @set: the calling thread's set
 * @probe: that language's pmuuser_region_probe(), whose cost is the overhead
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_region_open_with(struct pmuuser_region **region, const struct pmuuser *set,
			     int (*probe)(struct pmuuser_region *region));

/**
 * pmuuser_region_open() - make a region and calibrate it
 * @region: receives the region, or NULL on failure
 * @set: the calling thread's set, which must outlive the region
 *
 * It is inline so that the overhead is that of the caller's own calls, however
 * they were compiled and linked.
 *
 * Return: 0 or a negative errno.
 */
PMUUSER_INLINE int pmuuser_region_open(struct pmuuser_region **region, const struct pmuuser *set)
{
	return pmuuser_region_open_with(region, set, pmuuser_region_probe);
}

/** pmuuser_region_close() - free @region, which may be NULL */
void pmuuser_region_close(struct pmuuser_region *region);

/** pmuuser_pin_cpu() - bind the calling thread to @cpu; 0 or a negative errno */
int pmuuser_pin_cpu(unsigned int cpu);

/** pmuuser_pin_core_type() - the same for all the CPUs of @core_type */
int pmuuser_pin_core_type(unsigned int core_type);

/** pmuuser_unpin() - give the thread back the CPUs that it had before it was pinned */
int pmuuser_unpin(void);

struct pmuuser_harness;

#define PMUUSER_MAX_SAMPLES 1000000

/* Count the caller, and the threads and children that the function starts or wakes. */
#define PMUUSER_THREADS_AUTO 0
/* Count the caller alone. */
#define PMUUSER_THREADS_CALLER 1
/* Count every thread of the process, as for workers that never sleep. */
#define PMUUSER_THREADS_ALL 2
/* As AUTO, but only if most calls sleep: for a runtime whose own threads wake at each call. */
#define PMUUSER_THREADS_WAITED 3

/**
 * struct pmuuser_harness_options - how to measure; zero is each field's default
 * @size: the size of this structure
 * @samples: undisturbed calls to keep, up to PMUUSER_MAX_SAMPLES; 101 by default
 * @warmup: calls to make before those, up to the same; 10 by default
 * @core_types: bit n is set to measure on core type n. By default, every type
 *	that the thread's affinity allows.
 * @open_flags: PMUUSER_NEED_MODULE, PMUUSER_NEED_DIRECT or PMUUSER_SYSCALL_READS
 * @reserved: zero
 * @setup: called before each call, with the same argument, and not counted
 * @metrics: as for pmuuser_metrics_open(), or NULL. Their events are counted too.
 * @keep_samples: 1 to keep each call's counts, and not just their summary
 * @threads: whose work to count: one of PMUUSER_THREADS_*
 * @wall_time: 1 to time the function too. That is done in further calls, with no
 *	counter open, so the counts are the same either way.
 * @budget_ns: about how long one case may take on one core type. Once that is spent,
 *	the harness makes do with fewer samples, but tries for three. By default there is no limit.
 */
struct pmuuser_harness_options {
	uint32_t size;
	uint32_t samples;
	uint32_t warmup;
	uint32_t core_types;
	uint32_t open_flags;
	uint32_t reserved;
	void (*setup)(void *arg);
	const char *metrics;
	uint64_t keep_samples;
	uint64_t threads;
	uint64_t wall_time;
	uint64_t budget_ns;
};

/**
 * struct pmuuser_result - one event of one function on one core type
 * @name: the function's, as given to pmuuser_harness_run()
 * @event: the event's name
 * @core_name: the name of the core type's PMU
 * @core_type: its number
 * @index: the event's place in the list
 * @pass: events with the same number, from 0, were counted in the same calls
 * @samples: the calls that the figures describe
 * @dropped: the calls left out because they were disturbed
 * @disturbed: 1 if no call ran undisturbed, so that preempted ones were kept
 * @min: the least count of one call
 * @median: the middle count, or the lower of the middle two
 * @max: the greatest
 * @spread: the third quartile less the first
 * @overhead: what was subtracted from each count
 * @parameter: the name given to pmuuser_harness_sweep(), or NULL
 * @value: its value in these calls
 * @unit: the one given to pmuuser_harness_per(), or NULL
 * @amount: how many of them a call had
 * @counts: with keep_samples, the @samples counts in the order of the calls; or NULL
 * @threaded: 1 if the counts include other threads or children
 * @unlisted: 1 if it counted nothing, and the core type is not known to have the event
 * @parameter2: the name given to pmuuser_harness_sweep2(), or NULL
 * @value2: its value in these calls
 * @time_ns: the median wall time of one call, less the baseline's; or NaN without
 *	wall_time. It is the same in each result of one case and core type, as are the next three.
 * @time_min_ns: the least time, or NaN
 * @time_spread_ns: the third quartile less the first, or NaN
 * @per_second: @amount over @time_ns, as in bytes a second; or NaN
 *
 * Only the library makes these, so later releases may add fields.
 */
struct pmuuser_result {
	const char *name;
	const char *event;
	const char *core_name;
	uint32_t core_type;
	uint32_t index;
	uint32_t pass;
	uint32_t samples;
	uint32_t dropped;
	uint32_t disturbed;
	uint64_t min;
	uint64_t median;
	uint64_t max;
	uint64_t spread;
	uint64_t overhead;
	const char *parameter;
	uint64_t value;
	const char *unit;
	uint64_t amount;
	const uint64_t *counts;
	uint32_t threaded;
	uint32_t unlisted;
	const char *parameter2;
	uint64_t value2;
	double time_ns;
	double time_min_ns;
	double time_spread_ns;
	double per_second;
};

/**
 * pmuuser_harness_open() - make a harness, for one thread at a time
 * @harness: receives the harness, or NULL on failure
 * @events: as for pmuuser_open(), but they need not fit at once. Those of
 *	one {group} must, and are counted in the same calls. It may be NULL if
 *	there are metrics.
 * @options: copied; NULL for the defaults
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_harness_open(struct pmuuser_harness **harness, const char *events,
			 const struct pmuuser_harness_options *options);

/** pmuuser_harness_close() - free @harness, which may be NULL, and its results */
void pmuuser_harness_close(struct pmuuser_harness *harness);

#define PMUUSER_MAX_SWEEP 1024

/**
 * pmuuser_harness_sweep() - have each later run measure its function at several values
 * @harness: the harness
 * @parameter: what to call it, in up to 63 bytes; copied. NULL ends the sweep.
 * @variable: is set to each value in turn, for the function and the setup to read
 * @values: copied
 * @count: how many, up to PMUUSER_MAX_SWEEP
 *
 * A sweep that takes more than a second shows its progress if stderr is a terminal.
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_harness_sweep(struct pmuuser_harness *harness, const char *parameter,
			  uint64_t *variable, const uint64_t *values, size_t count);

/**
 * pmuuser_harness_sweep2() - sweep a second parameter, at each value of the first
 * @harness: the harness, which must have a sweep
 * @parameter: what to call it, or NULL to end it. pmuuser_harness_sweep() ends it too.
 * @variable: is set to each value in turn
 * @values: copied
 * @count: how many. There may be up to PMUUSER_MAX_SWEEP pairs of values.
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_harness_sweep2(struct pmuuser_harness *harness, const char *parameter,
			   uint64_t *variable, const uint64_t *values, size_t count);

/**
 * pmuuser_harness_per() - have later runs give their counts for each byte or item too
 * @harness: the harness
 * @unit: such as "byte", in up to 63 bytes; copied. NULL is for none.
 * @amount: how many a call has. It is read after the calls at each value, so it may
 *	be the variable of a sweep, or be set by the function.
 *
 * With wall_time, tables give the unit "byte" in MB/s, and others in millions a second.
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_harness_per(struct pmuuser_harness *harness, const char *unit, const uint64_t *amount);

/**
 * pmuuser_harness_setup() - replace the options' setup, for later runs
 * @harness: the harness
 * @setup: called before each call, with the same argument, and not counted; or NULL
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_harness_setup(struct pmuuser_harness *harness, void (*setup)(void *arg));

/**
 * pmuuser_harness_cancel() - give up the run that is in progress
 * @harness: the harness
 *
 * It is for a function, baseline or setup that has failed and cannot throw through C.
 * None of them is called again, and the run returns -ECANCELED.
 */
void pmuuser_harness_cancel(struct pmuuser_harness *harness);

/**
 * pmuuser_harness_abandon() - clean up after a run that will never be returned to
 * @harness: the harness
 *
 * Call it in a function, baseline or setup that is about to leave by longjmp(), or as
 * Go's panics do. It must then leave that way. The run adds no result.
 */
void pmuuser_harness_abandon(struct pmuuser_harness *harness);

/**
 * pmuuser_harness_run_against() - pmuuser_harness_run() with a baseline of one's own
 * @harness: the harness
 * @name: what to call the results; copied
 * @function: what to measure
 * @baseline: the function whose least counts are subtracted
 * @arg: the argument of both
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_harness_run_against(struct pmuuser_harness *harness, const char *name,
				void (*function)(void *arg), void (*baseline)(void *arg),
				void *arg);

/** pmuuser_nothing() - an empty function, compiled as the caller's own are */
PMUUSER_INLINE void pmuuser_nothing(void *arg)
{
	(void)arg;
}

/**
 * pmuuser_harness_run() - measure a function, and add its results to the harness
 * @harness: the harness
 * @name: what to call the results; copied
 * @function: what to measure. An empty one counts zero.
 * @arg: its argument
 *
 * Moves the calling thread to each core type in turn, with any threads that the
 * function puts to work, and then restores their affinities. It holds counters only
 * during the call. A failure adds no result, and nor does an exception or a
 * cancellation, which may pass through.
 *
 * Return: 0 or a negative errno.
 */
PMUUSER_INLINE int pmuuser_harness_run(struct pmuuser_harness *harness, const char *name,
				       void (*function)(void *arg), void *arg)
{
	return pmuuser_harness_run_against(harness, name, function, pmuuser_nothing, arg);
}

/**
 * pmuuser_harness_result() - get a result
 * @harness: the harness
 * @n: from 0. The order is by run, then value, then second value, then core type, then
 *	event. An event that is qualified with one core type has no result on the others.
 *
 * Return: the result, which lasts as long as @harness, or NULL past the last.
 */
const struct pmuuser_result *pmuuser_harness_result(const struct pmuuser_harness *harness,
						    unsigned int n);

/**
 * pmuuser_harness_metric() - work out a metric from the medians of one case
 * @harness: the harness
 * @result: any result of that function, value and core type
 * @name: one of the metrics in the options, or a member of a group there
 * @value: receives it, or NaN if a divisor was zero or the core type has no formula
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_harness_metric(const struct pmuuser_harness *harness,
			   const struct pmuuser_result *result, const char *name, double *value);

#define PMUUSER_FORMAT_TABLE 0 /* a row for each event, with its spread */
#define PMUUSER_FORMAT_JSON 1
#define PMUUSER_FORMAT_SUMMARY 2 /* a row for each case, with ratios to the first function */
#define PMUUSER_FORMAT_CSV 3
#define PMUUSER_FORMAT_SAMPLES 4 /* CSV with a row for each count; needs keep_samples */
#define PMUUSER_FORMAT_CORE_TYPES 5 /* for a single case: a row for each core type */

/**
 * pmuuser_harness_print() - write every result, and flush
 * @harness: the harness
 * @file: where to
 * @format: one of PMUUSER_FORMAT_*
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_harness_print(const struct pmuuser_harness *harness, FILE *file, unsigned int format);

/**
 * pmuuser_harness_start() - open a harness as a program's command line says
 * @harness: receives the harness, or NULL if the program is to exit
 * @argc: as main() has it
 * @argv: likewise; not changed, and not needed afterwards
 * @events: what to count unless the command line says; NULL for instructions and cycles
 * @options: as for pmuuser_harness_open(), and the command line overrides them. Here
 *	wall_time is on, and budget_ns is one second if neither it nor samples is given.
 *
 * The command line has filters, events, --json and more: --help lists them. Runs
 * on this harness pass over the cases that the filters leave out. The first call on it
 * that fails is reported by pmuuser_harness_finish(), so the caller need not check each.
 *
 * Return: the status to exit with if *@harness is NULL. That is 0 after --help, 2 for a
 * bad command line and otherwise 1. The reason has been written to stderr.
 */
int pmuuser_harness_start(struct pmuuser_harness **harness, int argc, char *const *argv,
			  const char *events, const struct pmuuser_harness_options *options);

/**
 * pmuuser_harness_finish() - print the results as the command line asked
 * @harness: from pmuuser_harness_start(). The caller still has to close it.
 *
 * Return: the status to exit with. It is 1 if a call on @harness failed, if nothing was
 * measured, or if the results cannot be written. The reason has been written to stderr.
 */
int pmuuser_harness_finish(struct pmuuser_harness *harness);

/**
 * pmuuser_harness_main() - all of a benchmark's main()
 * @argc: as main() has it
 * @argv: likewise
 * @benchmarks: makes the runs, between pmuuser_harness_start() and pmuuser_harness_finish()
 *
 * Return: the status to exit with.
 */
int pmuuser_harness_main(int argc, char *const *argv,
			 void (*benchmarks)(struct pmuuser_harness *harness));

#ifdef __cplusplus
}
#endif

#endif /* PMUUSER_MEASURE_H */

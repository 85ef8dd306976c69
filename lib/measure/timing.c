// SPDX-License-Identifier: MIT
/*
 * The wall time of a function.
 *
 * It has calls of its own, after the counters are closed. So no count includes a
 * read of the clock, and no time includes a read of a counter.
 */
#include "measure/job.h"

/* An Arm timer may tick only every 40 ns, so a sample is as many calls as take this long. */
#define LEAST_BATCH_NS 20000
#define MAX_BATCH (1U << 16)

/* The function and the baseline must be called by the very same instructions. */
static __attribute__((__noinline__)) uint64_t
time_calls(const struct job *job, void (*function)(void *arg), unsigned int calls)
{
	uint64_t start = now_ns();

	__asm__ __volatile__("" : "+r"(function));
	while (calls-- && !is_cancelled(job))
		function(job->arg);
	return now_ns() - start;
}

/* With a setup between them the calls are timed apart, and the sum evens out the ticks. */
static uint64_t time_batch(const struct job *job, void (*function)(void *arg), unsigned int calls)
{
	uint64_t sum = 0;

	if (!job->harness->options.setup)
		return time_calls(job, function, calls);
	while (calls-- && set_up(job))
		sum += time_calls(job, function, 1);
	return sum;
}

static bool is_long_enough(const struct job *job, unsigned int calls)
{
	uint64_t start = now_ns();

	time_batch(job, job->function, calls);
	return now_ns() - start >= LEAST_BATCH_NS;
}

static unsigned int choose_batch(const struct job *job)
{
	unsigned int calls = 1;

	/* It takes two in a row, since a preemption can make any batch long. */
	for (unsigned int in_a_row = 0; in_a_row < 2 && calls < MAX_BATCH;) {
		in_a_row = is_long_enough(job, calls) ? in_a_row + 1 : 0;
		calls *= in_a_row ? 1 : 2;
	}
	return calls;
}

static void sample(const struct job *job, void (*function)(void *arg), unsigned int calls,
		   uint64_t deadline, struct pmuuser_result *batches)
{
	unsigned int kept = 0;

	do
		job->samples[kept++] = time_batch(job, function, calls);
	while (kept < job->harness->options.samples &&
	       (kept < LEAST_SAMPLES || !has_passed(deadline)));
	pmuuser__summarize(batches, job->samples, kept);
}

int pmuuser__time_job(struct job *job, struct timing *timing)
{
	struct pmuuser_result baseline = { 0 }, batches = { 0 };
	unsigned int calls;

	job->samples = calloc(job->harness->options.samples, sizeof(*job->samples));
	if (!job->samples)
		return no_memory();
	calls = choose_batch(job);
	sample(job, job->baseline, calls, part_way_to(job->deadline, 1, 2), &baseline);
	/* The least would be a whole tick short of the truth more often than not. */
	batches.overhead = baseline.median;
	sample(job, job->function, calls, job->deadline, &batches);
	*timing = (struct timing){
		.min = (double)batches.min / calls,
		.median = (double)batches.median / calls,
		.max = (double)batches.max / calls,
		.spread = (double)batches.spread / calls,
		.samples = batches.samples,
	};
	return is_cancelled(job) ? -ECANCELED : 0;
}

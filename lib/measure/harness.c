// SPDX-License-Identifier: MIT
/* A harness: its options, what its next runs will sweep, and the results that it holds. */
#include <string.h>

#include "base/util.h"
#include "events/events.h"
#include "machine/machine.h"
#include "measure/harness.h"

#define DEFAULT_SAMPLES 101
#define DEFAULT_WARMUP 10
#define OPEN_FLAGS (PMUUSER_NEED_MODULE | PMUUSER_NEED_DIRECT | PMUUSER_SYSCALL_READS)

static bool is_label(const char *text)
{
	return text[0] && strnlen(text, NAME_BYTES) < NAME_BYTES;
}

static void end_sweep(struct sweep *sweep)
{
	free(sweep->values);
	*sweep = (struct sweep){ 0 };
}

static int check_second_sweep(const struct sweep *first, const char *parameter,
			      const uint64_t *variable, size_t count)
{
	if (!first->count)
		return pmuuser__fail(EINVAL,
				     "'%s' is a second parameter, so sweep a first one before it",
				     parameter);
	if (!strcmp(parameter, first->name) || variable == first->variable)
		return pmuuser__fail(EINVAL,
				     "the two parameters need different names and variables");
	if (count * first->count > PMUUSER_MAX_SWEEP)
		return pmuuser__fail(E2BIG, "%zu values by %zu make more than %d pairs",
				     first->count, count, PMUUSER_MAX_SWEEP);
	return 0;
}

/* Replace sweep number @n, and end any after it. */
static int set_sweep(struct pmuuser_harness *harness, unsigned int n, const char *parameter,
		     uint64_t *variable, const uint64_t *values, size_t count)
{
	struct sweep sweep = { 0 };

	if (!harness || (parameter && (!is_label(parameter) || !variable || !values || !count)))
		return pmuuser__fail(
			EINVAL,
			"a sweep needs a harness, a name of 1 to %d bytes, a variable and some values",
			NAME_BYTES - 1);
	if (parameter && count > PMUUSER_MAX_SWEEP)
		return pmuuser__fail(E2BIG, "a sweep has at most %d values", PMUUSER_MAX_SWEEP);
	if (parameter) {
		int ret = n ? check_second_sweep(harness->sweeps, parameter, variable, count) : 0;

		if (ret)
			return ret;
		stpcpy(sweep.name, parameter);
		sweep.variable = variable;
		sweep.count = count;
		sweep.values = calloc(count, sizeof(*values));
		if (!sweep.values)
			return no_memory();
		memcpy(sweep.values, values, count * sizeof(*values));
	}
	for (unsigned int i = n; i < NR_SWEEPS; i++)
		end_sweep(&harness->sweeps[i]);
	harness->sweeps[n] = sweep;
	return 0;
}

int pmuuser_harness_sweep(struct pmuuser_harness *harness, const char *parameter,
			  uint64_t *variable, const uint64_t *values, size_t count)
{
	return pmuuser__note_failure(harness,
				     set_sweep(harness, 0, parameter, variable, values, count));
}

int pmuuser_harness_sweep2(struct pmuuser_harness *harness, const char *parameter,
			   uint64_t *variable, const uint64_t *values, size_t count)
{
	return pmuuser__note_failure(harness,
				     set_sweep(harness, 1, parameter, variable, values, count));
}

static int set_unit(struct pmuuser_harness *harness, const char *unit, const uint64_t *amount)
{
	if (!harness || (unit && (!is_label(unit) || !amount)))
		return pmuuser__fail(
			EINVAL, "dividing needs a harness, a unit of 1 to %d bytes and an amount",
			NAME_BYTES - 1);
	stpcpy(harness->unit, unit ?: "");
	harness->amount = unit ? amount : NULL;
	return 0;
}

int pmuuser_harness_per(struct pmuuser_harness *harness, const char *unit, const uint64_t *amount)
{
	return pmuuser__note_failure(harness, set_unit(harness, unit, amount));
}

int pmuuser_harness_setup(struct pmuuser_harness *harness, void (*setup)(void *arg))
{
	if (!harness)
		return pmuuser__fail(EINVAL, "a setup needs a harness");
	harness->options.setup = setup;
	return 0;
}

void pmuuser_harness_cancel(struct pmuuser_harness *harness)
{
	if (harness)
		WRITE_ONCE(harness->cancelled, true);
}

const struct pmuuser_result *pmuuser_harness_result(const struct pmuuser_harness *harness,
						    unsigned int n)
{
	return harness && n < harness->nr_results ? harness->results[n] : NULL;
}

static int settle_options(struct pmuuser_harness_options *options, unsigned int types)
{
	if (options->samples > PMUUSER_MAX_SAMPLES || options->warmup > PMUUSER_MAX_SAMPLES)
		return pmuuser__fail(E2BIG, "%u samples after %u to warm up: the limit is %u each",
				     options->samples, options->warmup, PMUUSER_MAX_SAMPLES);
	if (options->core_types >> types)
		return pmuuser__fail(EINVAL, "core_types is %#x, but this machine has only %#x",
				     options->core_types, BIT(types) - 1);
	if (options->open_flags & ~OPEN_FLAGS)
		return pmuuser__fail(EINVAL, "the harness cannot use the open flags %#x",
				     options->open_flags & ~OPEN_FLAGS);
	if (options->threads > PMUUSER_THREADS_WAITED)
		return pmuuser__fail(EINVAL, "threads is %ju, which is no PMUUSER_THREADS_*",
				     (uintmax_t)options->threads);
	if (options->wall_time > 1)
		return pmuuser__fail(EINVAL, "wall_time is %ju, and must be 0 or 1",
				     (uintmax_t)options->wall_time);
	options->samples = options->samples ?: DEFAULT_SAMPLES;
	options->warmup = options->warmup ?: DEFAULT_WARMUP;
	return 0;
}

static int settle_events(struct pmuuser_harness *harness, const char *events)
{
	const char *metrics = harness->options.metrics;
	int ret = 0;

	harness->options.metrics = NULL;
	if (!metrics || (events && *events))
		ret = pmuuser__events_parse(harness->machine, events, FOR_A_SET, &harness->events);
	harness->nr_asked = harness->events ? harness->events->count : 0;
	if (ret || !metrics)
		return ret;
	ret = pmuuser__metrics_new(&harness->metrics, harness->machine, metrics, harness->events,
				   0);
	if (ret)
		return ret;
	pmuuser__events_free(harness->events);
	return pmuuser__events_copy(harness->metrics->events, ALL_EVENTS, &harness->events);
}

int pmuuser_harness_open(struct pmuuser_harness **result, const char *events,
			 const struct pmuuser_harness_options *options)
{
	struct pmuuser_harness *harness;
	int ret;

	if (result)
		*result = NULL;
	if (!result)
		return pmuuser__fail(EINVAL, "a harness needs a place to go");
	harness = calloc(1, sizeof(*harness));
	if (!harness)
		return no_memory();
	harness->tail = &harness->runs;

	ret = pmuuser__machine(&harness->machine);
	if (!ret && options)
		ret = copy_options(&harness->options, options, setup);
	if (!ret)
		ret = settle_options(&harness->options, nr_types(harness->machine));
	if (!ret)
		ret = settle_events(harness, events);
	if (ret < 0) {
		pmuuser_harness_close(harness);
		return ret;
	}
	*result = harness;
	return 0;
}

void pmuuser__drop_results(struct run *run)
{
	while (run->count)
		free((void *)run->results[--run->count].counts);
}

void pmuuser__free_runs(struct run *run)
{
	while (run) {
		struct run *next = run->next;

		pmuuser__drop_results(run);
		free(run->name);
		free(run);
		run = next;
	}
}

void pmuuser_harness_close(struct pmuuser_harness *harness)
{
	if (!harness)
		return;
	pmuuser__free_runs(harness->runs);
	free(harness->results);
	for (unsigned int i = 0; i < NR_SWEEPS; i++)
		end_sweep(&harness->sweeps[i]);
	pmuuser__request_free(harness->request);
	pmuuser_metrics_close(harness->metrics);
	pmuuser__events_free(harness->events);
	free(harness);
}

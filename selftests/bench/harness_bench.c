// SPDX-License-Identifier: GPL-2.0-only
/*
 * The harness
 *
 * It measures an empty function for `cycles` and `instructions`, on both core types. Each figure is
 * for one size and for ten times that. A sweep takes three samples at each value.
 *
 * boot: quick biglittle 6.12
 */
#include <err.h>
#include <stdio.h>

#include "bench.h"

#define MOST_VALUES 200

enum { SMALL, LARGE, SIZES };

static struct cost runs[SIZES], sweeps[SIZES], listings[SIZES], reports[SIZES];

static void check(int ret)
{
	if (ret < 0)
		errx(1, "%s", pmuuser_error());
}

static void nothing(void *arg)
{
}

static void run(void *harness)
{
	check(pmuuser_harness_run(harness, "nothing", nothing, NULL));
}

static void list(void *harness)
{
	for (unsigned int n = 0; pmuuser_harness_result(harness, n); n++)
		;
}

static void report(void *harness)
{
	FILE *nowhere = fopen("/dev/null", "we");

	if (!nowhere)
		err(1, "/dev/null");
	check(pmuuser_harness_print(harness, nowhere, PMUUSER_FORMAT_JSON));
	fclose(nowhere);
}

static struct pmuuser_harness *open_harness(unsigned int samples)
{
	struct pmuuser_harness_options options = { .size = sizeof(options), .samples = samples };
	struct pmuuser_harness *harness;

	check(pmuuser_harness_open(&harness, "cycles,instructions", &options));
	return harness;
}

static void measure(int size, unsigned int samples, unsigned int nr_values)
{
	struct pmuuser_harness *harness = open_harness(samples);
	static uint64_t variable, values[MOST_VALUES];

	run(harness);
	runs[size] = meter_once(run, harness);
	pmuuser_harness_close(harness);

	harness = open_harness(3);
	check(pmuuser_harness_sweep(harness, "value", &variable, values, nr_values));
	sweeps[size] = meter_once(run, harness);
	listings[size] = meter_once(list, harness);
	reports[size] = meter_once(report, harness);
	pmuuser_harness_close(harness);
}

static void measure_ours(void)
{
	unpin();
	measure(SMALL, 100, MOST_VALUES / 10);
	measure(LARGE, 1000, MOST_VALUES);
}

static const struct row rows[] = {
	{ "A run", "of 100 samples", &runs[SMALL] },
	{ NULL, "of 1,000", &runs[LARGE], &runs[SMALL], 11 },
	{ "A sweep", "of 20 values", &sweeps[SMALL] },
	{ NULL, "of 200", &sweeps[LARGE], &sweeps[SMALL], 11 },
	{ "Taking each of its results", "of 20 values", &listings[SMALL] },
	{ NULL, "of 200", &listings[LARGE], &listings[SMALL], 11 },
	{ "Printing them as JSON", "of 20 values", &reports[SMALL] },
	{ NULL, "of 200", &reports[LARGE], &reports[SMALL], 11 },
	{},
};

const struct group bench_group = { rows, NULL, measure_ours };

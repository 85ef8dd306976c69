// SPDX-License-Identifier: GPL-2.0-only
/*
 * Metrics and regions
 *
 * The sets have `cycles` and `instructions`. A region is an empty one, from `pmuuser_begin()` to
 * the return of `pmuuser_end()`.
 *
 * boot: quick biglittle 6.12
 */
#include <err.h>
#include <stdio.h>

#include "bench.h"

static struct cost compute, compute_split, one_own, ten_own, split, read_ipc, reopen, region;

static uint64_t counts[2] = { 300, 200 };
static uint64_t rows_of_counts[2][PMUUSER_MAX_CORE_TYPES] = { { 100, 200 }, { 50, 150 } };
static struct pmuuser_metric_value values[PMUUSER_MAX_METRICS];
static struct pmuuser *set;

static struct pmuuser_metrics *open_metrics(const char *list)
{
	struct pmuuser_metrics *metrics;

	if (pmuuser_metrics_open_for(&metrics, list, set))
		errx(1, "%s", pmuuser_error());
	return metrics;
}

static int open_and_close(void)
{
	pmuuser_metrics_close(open_metrics("ipc"));
	return 0;
}

static int empty_region(struct pmuuser_region *interval)
{
	pmuuser_begin(interval);
	return pmuuser_end(interval);
}

DEFINE_LOOP(compute_loop, pmuuser_metrics_compute(arg, counts, NULL, values))
DEFINE_LOOP(compute_split_loop, pmuuser_metrics_compute(arg, counts, rows_of_counts, values))
DEFINE_LOOP(split_loop, pmuuser_read_split(set, rows_of_counts))
DEFINE_LOOP(read_loop, pmuuser_metrics_read(arg, set, values))
DEFINE_LOOP(open_loop, open_and_close())
DEFINE_LOOP(region_loop, empty_region(arg))

static struct cost cost_of(const char *list, void (*loop)(void *, unsigned long))
{
	struct pmuuser_metrics *metrics = open_metrics(list);
	struct cost cost;

	values[0].all = 0;
	cost = meter_measure(loop, metrics, READ_ROUNDS);
	if (!(values[0].all > 0))
		errx(1, "'%s' has no value", list);
	pmuuser_metrics_close(metrics);
	return cost;
}

static struct cost own_metrics(int count)
{
	char list[PMUUSER_MAX_LIST];

	for (int i = 0, length = 0; i < count; i++)
		length += sprintf(list + length, "m%d=%d*instructions/cycles,", i, i + 1);
	return cost_of(list, compute_split_loop);
}

static void measure_ours(void)
{
	struct pmuuser_region *interval;

	set = open_set("cycles,instructions", 0);
	compute = cost_of("ipc", compute_loop);
	compute_split = cost_of("ipc", compute_split_loop);
	one_own = own_metrics(1);
	ten_own = own_metrics(10);
	split = meter_measure(split_loop, NULL, READ_ROUNDS);
	read_ipc = cost_of("ipc", read_loop);
	reopen = meter_measure(open_loop, NULL, READ_ROUNDS);
	if (pmuuser_region_open(&interval, set))
		errx(1, "%s", pmuuser_error());
	region = meter_measure(region_loop, interval, READ_ROUNDS);
	pmuuser_region_close(interval);
	pmuuser_close(set);
}

static const struct row rows[] = {
	{ "IPC from counts at hand", "pmuuser_metrics_compute", &compute, .most = 300 },
	{ NULL, "the same, split by core type", &compute_split, .most = 300 },
	{ "Metrics of one's own", "one", &one_own },
	{ NULL, "ten", &ten_own, &one_own, 10 },
	{ "IPC of a set", "pmuuser_read_split alone", &split },
	{ NULL, "pmuuser_metrics_read", &read_ipc, &split },
	{ "The same list again", "pmuuser_metrics_open_for, and close", &reopen, .most = 200 },
	{ "An empty region", "pmuuser_begin and pmuuser_end", &region },
	{},
};

const struct group bench_group = { rows, NULL, measure_ours };

// SPDX-License-Identifier: GPL-2.0-only
/*
 * The lab's model has meters of its own. Elsewhere the meter is a pinned, CPU-wide
 * stock perf event. Unlike a task's event, it adds nothing to a context switch.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "meter.h"

#define REPEATS 9

enum { INSTRUCTIONS, CYCLES, NR_COUNTERS, TIME = NR_COUNTERS, ACCESSES, ISBS, NR_METERS };

static int meters[NR_COUNTERS] = { -1, -1 };
static const struct cluster *cluster;

const struct cluster *meter_cluster(void)
{
	return cluster;
}

bool meter_has_cycles(void)
{
	return !in_lab();
}

bool meter_has_accesses(void)
{
	return counts_are_exact();
}

bool in_vm(void)
{
	return in_lab() && !strcmp(getenv("PMUUSER_LAB_MACHINE"), "vm");
}

static int open_meter(int cpu, bool cycles)
{
	struct perf_event_attr attr = stock_instructions(cluster);
	int fd;

	if (cycles)
		attr.config = on_apple() ? 0x02 : 0x11;
	attr.exclude_kernel = 0;
	attr.exclude_hv = 0;
	attr.pinned = 1;
	fd = perf_open(&attr, -1, cpu, -1);
	if (fd < 0)
		errx(1, "cannot count CPU %d: %s; this needs root and a PMU", cpu, strerror(-fd));
	return fd;
}

void meter_open(int cpu)
{
	const struct cluster *list;
	int count = clusters(&list);

	if (!count)
		errx(1, "this machine has no PMU; run 'pmuuser doctor'");
	for (int i = 0; i < count; i++)
		if (cpu >= list[i].first_cpu && cpu <= list[i].last_cpu)
			cluster = &list[i];
	if (!cluster || pin(0, cpu))
		errx(1, "cannot run on CPU %d", cpu);
	if (!meter_has_accesses())
		meters[INSTRUCTIONS] = open_meter(cpu, false);
	if (meter_has_cycles())
		meters[CYCLES] = open_meter(cpu, true);
}

void meter_close(void)
{
	for (int i = 0; i < NR_COUNTERS; i++) {
		close(meters[i]);
		meters[i] = -1;
	}
}

static void read_meters(uint64_t *counts)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	counts[TIME] = now.tv_sec * 1000000000ULL + now.tv_nsec;
	for (int i = 0; i < NR_COUNTERS; i++) {
		counts[i] = meters[i] < 0 ? 0 : perf_count(meters[i]);
		if (counts[i] == UINT64_MAX)
			errx(1, "the meter has lost its counter; stop other users of the PMU");
	}
	if (meter_has_accesses())
		__asm__ __volatile__("mrs %0, s3_3_c9_c15_0\n mrs %1, s3_3_c9_c15_1\n"
				     "mrs %2, s3_3_c9_c15_4"
				     : "=r"(counts[ACCESSES]), "=r"(counts[ISBS]),
				       "=r"(counts[INSTRUCTIONS]));
}

/* Interrupts only ever add, so the least of several runs is the one without. */
static void least_of_runs(loop_fn *loop, void *arg, unsigned long rounds, uint64_t *least)
{
	memset(least, 0xff, NR_METERS * sizeof(*least));
	for (int run = 0; run < REPEATS; run++) {
		uint64_t before[NR_METERS] = {}, after[NR_METERS] = {};

		read_meters(before);
		loop(arg, rounds);
		read_meters(after);
		for (int i = 0; i < NR_METERS; i++)
			if (after[i] - before[i] < least[i])
				least[i] = after[i] - before[i];
	}
}

/* The difference of two lengths leaves out the reading of the meter. */
static struct cost per_round(loop_fn *loop, void *arg, unsigned long rounds)
{
	uint64_t once[NR_METERS], twice[NR_METERS];

	least_of_runs(loop, arg, rounds, once);
	least_of_runs(loop, arg, 2 * rounds, twice);
	return (struct cost){
		.measured = true,
		.instructions = ((double)twice[INSTRUCTIONS] - once[INSTRUCTIONS]) / rounds,
		.cycles = ((double)twice[CYCLES] - once[CYCLES]) / rounds,
		.nanoseconds = ((double)twice[TIME] - once[TIME]) / rounds,
		.accesses = ((double)twice[ACCESSES] - once[ACCESSES]) / rounds,
		.isbs = ((double)twice[ISBS] - once[ISBS]) / rounds,
	};
}

struct cost cost_plus(struct cost cost, double times, struct cost other)
{
	cost.instructions += times * other.instructions;
	cost.cycles += times * other.cycles;
	cost.nanoseconds += times * other.nanoseconds;
	cost.accesses += times * other.accesses;
	cost.isbs += times * other.isbs;
	return cost;
}

DEFINE_LOOP(empty_loop, arg)

struct cost meter_measure(loop_fn *loop, void *arg, unsigned long rounds)
{
	struct cost empty = per_round(empty_loop, NULL, 1000);
	struct cost cost = per_round(loop, arg, rounds);

	if ((meters[INSTRUCTIONS] >= 0 || meter_has_accesses()) && empty.instructions < 1)
		errx(1, "the meter does not count; run 'pmuuser doctor'");
	return cost_plus(cost, -1, empty);
}

int plain_event_cpu(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.exclude_kernel = 1,
	};
	int cpu, fd;

	for (cpu = 0; cpu < nr_cpus(); cpu++) {
		uint64_t count;

		if (pin(0, cpu))
			continue;
		fd = perf_open(&attr, 0, -1, -1);
		count = perf_count(fd);
		close(fd);
		if (count && count != UINT64_MAX)
			return cpu;
	}
	return 0;
}

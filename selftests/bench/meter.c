// SPDX-License-Identifier: GPL-2.0-only
/*
 * The lab's model has meters of its own. Elsewhere the meter is a pinned, CPU-wide
 * stock perf event. Unlike a task's event, it adds nothing to a context switch.
 */
#include <err.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "meter.h"

#define REPEATS 9
#define MACHINE_REPEATS 3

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

static const struct cluster *cluster_of(int cpu)
{
	const struct cluster *list;
	int count = clusters(&list);

	if (!count)
		errx(1, "this machine has no PMU; run 'pmuuser doctor'");
	for (int i = 0; i < count; i++)
		if (cpu >= list[i].first_cpu && cpu <= list[i].last_cpu)
			return &list[i];
	errx(1, "CPU %d has no PMU", cpu);
}

static int open_meter(int cpu, bool cycles)
{
	struct perf_event_attr attr = stock_instructions(cluster_of(cpu));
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
	cluster = cluster_of(cpu);
	if (pin(0, cpu))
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

static uint64_t read_stock(int fd)
{
	uint64_t count = fd < 0 ? 0 : perf_count(fd);

	if (count == UINT64_MAX)
		errx(1, "the meter has lost its counter; stop other users of the PMU");
	return count;
}

static void read_cpu(uint64_t *counts)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	counts[TIME] = now.tv_sec * 1000000000ULL + now.tv_nsec;
	for (int i = 0; i < NR_COUNTERS; i++)
		counts[i] = read_stock(meters[i]);
	if (meter_has_accesses())
		__asm__ __volatile__("mrs %0, s3_3_c9_c15_0\n mrs %1, s3_3_c9_c15_1\n"
				     "mrs %2, s3_3_c9_c15_4"
				     : "=r"(counts[ACCESSES]), "=r"(counts[ISBS]),
				       "=r"(counts[INSTRUCTIONS]));
}

/* Stock meters for the other CPUs, which stay open until the program ends. */
static const int *other_meters(int here)
{
	static int *fds;

	if (fds)
		return fds;
	fds = calloc(nr_cpus(), sizeof(*fds));
	if (!fds)
		err(1, "calloc");
	for (int cpu = 0; cpu < nr_cpus(); cpu++)
		fds[cpu] = cpu == here ? -1 : open_meter(cpu, false);
	return fds;
}

static void read_machine(uint64_t *counts)
{
	read_cpu(counts);
	if (meter_has_accesses()) {
		__asm__ __volatile__("mrs %0, s3_3_c9_c15_5" : "=r"(counts[INSTRUCTIONS]));
		return;
	}
	for (int cpu = 0; cpu < nr_cpus(); cpu++)
		counts[INSTRUCTIONS] += read_stock(other_meters(sched_getcpu())[cpu]);
}

struct scope {
	void (*read)(uint64_t *counts);
	int repeats;
};

static const struct scope one_cpu = { read_cpu, REPEATS };
static const struct scope machine = { read_machine, MACHINE_REPEATS };

/* Interrupts only ever add, so the least of several runs is the one without. */
static struct cost least_of_runs(const struct scope *scope, loop_fn *loop, void *arg,
				 unsigned long rounds)
{
	uint64_t least[NR_METERS];

	memset(least, 0xff, sizeof(least));
	for (int run = 0; run < scope->repeats; run++) {
		uint64_t before[NR_METERS] = {}, after[NR_METERS] = {};

		scope->read(before);
		loop(arg, rounds);
		scope->read(after);
		for (int i = 0; i < NR_METERS; i++)
			if (after[i] - before[i] < least[i])
				least[i] = after[i] - before[i];
	}
	return (struct cost){
		.measured = true,
		.has_accesses = scope == &one_cpu && meter_has_accesses(),
		.instructions = least[INSTRUCTIONS],
		.cycles = scope == &one_cpu ? least[CYCLES] : 0,
		.nanoseconds = least[TIME],
		.accesses = least[ACCESSES],
		.isbs = least[ISBS],
	};
}

/* The difference of two lengths leaves out the reading of the meter. */
static struct cost per_round(const struct scope *scope, loop_fn *loop, void *arg,
			     unsigned long rounds)
{
	struct cost once = least_of_runs(scope, loop, arg, rounds);
	struct cost twice = least_of_runs(scope, loop, arg, 2 * rounds);

	return cost_times(cost_plus(twice, -1, once), 1.0 / rounds);
}

struct cost cost_in(double amount, const char *units)
{
	return (struct cost){ .measured = true, .instructions = amount, .units = units };
}

struct cost cost_times(struct cost cost, double times)
{
	return cost_plus(cost, times - 1, cost);
}

struct cost cost_plus(struct cost cost, double times, struct cost other)
{
	cost.instructions += times * other.instructions;
	cost.cycles += times * other.cycles;
	cost.nanoseconds += times * other.nanoseconds;
	cost.accesses += times * other.accesses;
	cost.isbs += times * other.isbs;
	cost.has_accesses |= other.has_accesses;
	return cost;
}

DEFINE_LOOP(empty_loop, arg)

struct cost meter_measure(loop_fn *loop, void *arg, unsigned long rounds)
{
	struct cost empty = per_round(&one_cpu, empty_loop, NULL, 1000);
	struct cost cost = per_round(&one_cpu, loop, arg, rounds);

	if ((meters[INSTRUCTIONS] >= 0 || meter_has_accesses()) && empty.instructions < 1)
		errx(1, "the meter does not count; run 'pmuuser doctor'");
	return cost_plus(cost, -1, empty);
}

struct cost meter_least(loop_fn *loop, void *arg)
{
	return cost_plus(least_of_runs(&one_cpu, loop, arg, 1), -1,
			 least_of_runs(&one_cpu, empty_loop, NULL, 1));
}

struct cost meter_machine(loop_fn *loop, void *arg, unsigned long rounds)
{
	return per_round(&machine, loop, arg, rounds);
}

struct call {
	void (*work)(void *arg);
	void *arg;
};

static void call_once(void *arg, unsigned long rounds)
{
	const struct call *call = arg;

	call->work(call->arg);
}

struct cost meter_once(void (*work)(void *arg), void *arg)
{
	static const struct scope once = { read_machine, 1 };
	struct cost empty = least_of_runs(&machine, empty_loop, NULL, 1);

	return cost_plus(least_of_runs(&once, call_once, &(struct call){ work, arg }, 1), -1,
			 empty);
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

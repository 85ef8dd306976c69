// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counting CPUs
 *
 * Four events on 32 idle CPUs. A read's figure includes the CPUs that it interrupts, and its peer
 * is a stock group on each. pmuuser adds an `ioctl()` for each, to see that the descriptor is still
 * its own. An interval of `stat -a -I` is the difference between a longer and a shorter run. perf
 * moves itself to each CPU in turn, and pmuuser stays where it is. Interrupts are those that the
 * first CPU gets.
 *
 * boot: biglittle 6.12 --cpus 32
 */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "stock.h"

#define ROUNDS 8
#define INTERVALS 40

struct interval {
	struct cost cost, interrupts;
};

static struct cost read_perf, read_ours, stat_perf, stat_ours;
static struct interval perf, exact, scaled_ours;
static int fds[CPU_SETSIZE * GROUP_SIZE];

DEFINE_LOOP(perf_loop, read_groups(fds, nr_cpus() * GROUP_SIZE, GROUP_SIZE))
DEFINE_LOOP(our_loop, read_set(arg))

/* What CPUs have sent to the first, which is not the meter's. */
static double ipis(void)
{
	FILE *file = fopen("/proc/interrupts", "re");
	unsigned long sum = 0, count;
	char *line = NULL;
	size_t size = 0;

	if (!file)
		err(1, "/proc/interrupts");
	while (getline(&line, &size, file) > 0)
		if (sscanf(line, " IPI%*d: %lu", &count) == 1)
			sum += count;
	free(line);
	fclose(file);
	return sum;
}

static void run(void *argv)
{
	command_figure(argv, "");
}

/* With @scale, which is an option. */
static struct interval interval_of(const char *program, const char *scale)
{
	struct interval runs[2];

	for (int i = 0; i < 2; i++) {
		char command[256];
		double before;

		snprintf(command, sizeof(command),
			 "%s stat -a %s -I 10 --interval-count %d -o /dev/null -e " FOUR_EVENTS
			 " && echo 0",
			 program, scale, 1 + i * INTERVALS);
		before = ipis();
		runs[i].cost = meter_once(run, (void *)COMMAND("sh", "-c", command));
		runs[i].interrupts = cost_in(ipis() - before, "IPI");
	}
	return (struct interval){
		cost_times(cost_plus(runs[1].cost, -1, runs[0].cost), 1.0 / INTERVALS),
		cost_times(cost_plus(runs[1].interrupts, -1, runs[0].interrupts), 1.0 / INTERVALS),
	};
}

static void measure_peers(void)
{
	const struct cluster *list;
	int count = clusters(&list);

	allow_many_files();
	for (const struct cluster *cluster = list; cluster < list + count; cluster++)
		for (int cpu = cluster->first_cpu; cpu <= cluster->last_cpu; cpu++)
			open_group_on(cluster, -1, cpu, &fds[cpu * GROUP_SIZE], GROUP_SIZE, 0);
	read_perf = meter_machine(perf_loop, NULL, ROUNDS);
	close_all(fds, nr_cpus() * GROUP_SIZE);
	perf = interval_of("perf", "--scale");
	stat_perf = command_cost(COMMAND("perf", "stat", "-a", "true"));
}

static void measure_ours(void)
{
	struct pmuuser *set;

	must_succeed(pmuuser_attach_cpus(&set, FOUR_EVENTS, NULL, NULL, 0));
	read_ours = meter_machine(our_loop, set, ROUNDS);
	pmuuser_close(set);
	exact = interval_of("pmuuser", "--no-scale");
	scaled_ours = interval_of("pmuuser", "--scale");
	stat_ours = command_cost(COMMAND("pmuuser", "stat", "-a", "true"));
}

static const struct row rows[] = {
	{ "Reading 32 CPUs", "perf", &read_perf },
	{ NULL, "pmuuser", &read_ours, &read_perf, 1.4 },
	{ "An interval of stat", "perf", &perf.cost },
	{ NULL, "pmuuser", &exact.cost, &perf.cost, 1 },
	{ NULL, "pmuuser --scale", &scaled_ours.cost, &perf.cost, 1 },
	{ "The same, for one CPU", "perf", &perf.interrupts },
	{ NULL, "pmuuser", &exact.interrupts, .most = 1 },
	{ NULL, "pmuuser --scale", &scaled_ours.interrupts, .most = GROUP_SIZE },
	{ "stat -a true, default events", "perf", &stat_perf },
	{ NULL, "pmuuser", &stat_ours, &stat_perf, 1 },
	{},
};

const struct group bench_group = { rows, measure_peers, measure_ours };

// SPDX-License-Identifier: GPL-2.0-only
/*
 * A switch between threads that are counted together
 *
 * Two threads of one command pass a byte through pipes. The figure is one switch with its system
 * calls, from the difference between a short run and a long one. `perf stat` counts the default
 * events of `pmuuser stat` on each PMU. Those take turns with a command's own unless `-e` names
 * them, and then they hold their counters.
 *
 * boot: quick biglittle 6.12 --copy build/arm64/selftests/pingpong_prog
 */
#include <stdio.h>
#include <string.h>

#include "bench.h"

#define PINGPONG "./pingpong_prog"
#define SOFTWARE "task-clock,context-switches,cpu-migrations,page-faults"
/* Between the runs of 500 rounds and of 2,500, each of two switches. */
#define SWITCHES 4000

static struct cost alone, perf, by_default, named;

#define SWITCH_UNDER(...)                                                              \
	cost_times(cost_plus(command_cost(COMMAND(__VA_ARGS__, PINGPONG, "2500")), -1, \
			     command_cost(COMMAND(__VA_ARGS__, PINGPONG, "500"))),     \
		   1.0 / SWITCHES)

static void measure_peers(void)
{
	static const unsigned int codes[] = { 0x11, 0x08, 0x21, 0x10 };
	char list[4096] = SOFTWARE;
	const struct cluster *cluster;

	for (int left = clusters(&cluster); left--; cluster++)
		for (size_t i = 0; i < sizeof(codes) / sizeof(codes[0]); i++)
			sprintf(list + strlen(list), ",%s/event=%#x/u", cluster->name, codes[i]);
	alone = SWITCH_UNDER("env");
	perf = SWITCH_UNDER("perf", "stat", "-e", list, "--");
}

static void measure_ours(void)
{
	static const char list[] = SOFTWARE ",cycles,instructions,branches,branch-misses";

	by_default = SWITCH_UNDER("pmuuser", "stat", "--");
	named = SWITCH_UNDER("pmuuser", "stat", "-e", list, "--");
}

static const struct row rows[] = {
	{ "Switch to a sibling", "not counted", &alone },
	{ NULL, "perf stat", &perf },
	{ NULL, "pmuuser stat", &by_default, &perf, 1.1 },
	{ NULL, "pmuuser stat -e", &named, &perf, 1.1 },
	{},
};

const struct group bench_group = { rows, measure_peers, measure_ours };

// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sample, collected and symbolised
 *
 * These are the instructions of the profiler and its target, less those of the target alone, for
 * about 2,000 samples and for ten times as many. perf is `perf record` and then `perf report`, of
 * perf 6.1. Both tools sample the module's PMU at one period, so both pay the same for the
 * interrupt. Stacks are seven frames deep, and DWARF copies 2 KiB. Memory is the peak resident
 * size, with our rings; perf's is that of `perf report`.
 *
 * boot: biglittle 6.12 --copy build/arm64/selftests/profiled --copy build/arm64/selftests/profiled-bare
 */
#include "bench.h"

#define PERIOD "20333"
#define REPORT "perf", "report", "-i", "/tmp/data"

struct run {
	struct cost work;
	struct cost memory;
	double samples;
};

struct tool {
	struct run few;
	struct run many;
	struct cost each;
	struct cost further;
};

struct method {
	const char *our_name;
	const char *perf_name;
	const char *program;
	struct tool perf;
	struct tool ours;
};

static struct method fp = { "fp", "fp", "./profiled" };
static struct method dwarf = { "dwarf", "dwarf,2048", "./profiled-bare" };

static struct cost less_target(struct cost cost, const struct method *method, const char *rounds)
{
	return cost_plus(cost, -1, command_run(COMMAND(method->program, "tour", rounds)).cost);
}

static struct run run_ours(const struct method *method, const char *rounds)
{
	struct outcome all =
		command_run(COMMAND("pmuuser", "profile", "-e", "instructions", "-c", PERIOD,
				    "--call-graph", method->our_name, "--stack-bytes", "2048",
				    "--json", "--", method->program, "tour", rounds));
	double samples = figure_after(all.output, "\"samples\":");

	return (struct run){ less_target(all.cost, method, rounds), all.memory, samples };
}

static struct run run_perf(const struct method *method, const char *rounds)
{
	struct outcome record = command_run(
		COMMAND("perf", "record", "-e", "pmuuser/thread_instructions/u", "-c", PERIOD,
			"--call-graph", method->perf_name, "--no-buildid", "--no-bpf-event", "-o",
			"/tmp/data", "--", method->program, "tour", rounds));
	struct outcome report =
		command_run(COMMAND(REPORT, "--stdio", "--no-inline", "-g", "none"));

	return (struct run){ less_target(cost_plus(record.cost, 1, report.cost), method, rounds),
			     report.memory,
			     command_figure(COMMAND(REPORT, "--stats"), "SAMPLE events:") };
}

static struct tool measure(struct run (*run)(const struct method *method, const char *rounds),
			   const struct method *method)
{
	struct tool tool = { .few = run(method, "40") };

	tool.many = run(method, "400");
	tool.each = cost_times(tool.many.work, 1 / tool.many.samples);
	tool.further = cost_times(cost_plus(tool.many.work, -1, tool.few.work),
				  1 / (tool.many.samples - tool.few.samples));
	return tool;
}

static void measure_ours(void)
{
	fp.ours = measure(run_ours, &fp);
	fp.perf = measure(run_perf, &fp);
	dwarf.ours = measure(run_ours, &dwarf);
	dwarf.perf = measure(run_perf, &dwarf);
}

/* clang-format off */
#define ROWS(name, of)									\
	{ name ", each sample", "perf", &(of).perf.each },				\
	{ NULL, "pmuuser profile", &(of).ours.each, &(of).perf.each, 0.5 },		\
	{ name ", less start-up", "perf", &(of).perf.further },				\
	{ NULL, "pmuuser profile", &(of).ours.further, &(of).perf.further, 0.5 },	\
	{ name ", memory", "perf", &(of).perf.few.memory },				\
	{ NULL, "perf, ten times as long", &(of).perf.many.memory, &(of).perf.few.memory }, \
	{ NULL, "pmuuser profile", &(of).ours.few.memory },				\
	{ NULL, "pmuuser, ten times as long", &(of).ours.many.memory, &(of).ours.few.memory, 1.2 }
/* clang-format on */

static const struct row rows[] = {
	ROWS("Frame pointers", fp),
	ROWS("DWARF", dwarf),
	{},
};

const struct group bench_group = { rows, NULL, measure_ours };

// SPDX-License-Identifier: GPL-2.0-only
/*
 * The profiler on a large machine
 *
 * A thread is started and joined by a program under each tool, with its default event, and the
 * figure includes what the tool does about it. The thread inherits an event for each CPU. Ours
 * cost more, since the module makes and frees a set for each.
 *
 * Memory is the peak resident size. Ours includes the rings, and perf's does not include those
 * that it has not read.
 *
 * A line added to a JIT's map is read with the next sample. The figure is the median of 100.
 *
 * boot: quick biglittle 6.12 --cpus 32 --copy build/arm64/selftests/joiner_prog
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "profile/jit.h"
#include "samples.h"

#define LINES_ADDED 100
#define FEW "20"
#define MANY "1020"
#define MORE 1000

static struct cost bare, perf, ours, perf_memory, our_memory, small_map, large_map, shallow, deep;

#define PERF "perf", "record", "--no-buildid", "--no-bpf-event", "-o", "/tmp/data"
#define OURS "pmuuser", "profile"
#define THREADS(count) "./joiner_prog", count
#define THREAD_COST(...) \
	thread_cost(COMMAND(__VA_ARGS__, THREADS(FEW)), COMMAND(__VA_ARGS__, THREADS(MANY)))

static struct cost thread_cost(const char *const *few, const char *const *many)
{
	struct cost start_up = command_cost(few);

	return cost_times(cost_plus(command_cost(many), -1, start_up), 1.0 / MORE);
}

static void measure_peers(void)
{
	perf_memory = command_memory(COMMAND(PERF, "--call-graph", "dwarf", "--", THREADS(FEW)));
	bare = THREAD_COST("env");
	perf = THREAD_COST(PERF, "-g", "--");
}

struct round {
	struct pmuuser_profile *profile;
	char name[32];
	bool named;
};

static void drain(void *arg)
{
	const struct pmuuser_sample *sample;
	struct round *round = arg;

	while (pmuuser_profile_next(round->profile, &sample) > 0)
		round->named |= !strcmp(sample->stack->frames[0]->function ?: "", round->name);
}

static struct cost add_line(struct round *round, jit_fn *code, int number)
{
	struct cost cost;

	snprintf(round->name, sizeof(round->name), "version_%d", number);
	round->named = false;
	jit_name(code, round->name);
	pmuuser_profile_enable(round->profile);
	code(SAMPLE_PERIOD);
	pmuuser_profile_disable(round->profile);
	cost = meter_once(drain, round);
	if (!round->named)
		errx(1, "no sample is in %s", round->name);
	return cost;
}

static int by_instructions(const void *a, const void *b)
{
	const struct cost *x = a, *y = b;

	return (x->instructions > y->instructions) - (x->instructions < y->instructions);
}

static struct cost line_cost(unsigned int lines)
{
	struct cost costs[LINES_ADDED];
	struct round round = { open_own_profile() };
	jit_fn *code = jit_compile();
	char path[32];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "we");
	if (!map)
		err(1, "cannot write %s", path);
	for (unsigned int i = 0; i < lines; i++)
		fprintf(map, "%x 40 other_%u\n", 0x10000 + 64 * (i * 7919 % lines), i);
	fclose(map);
	for (int i = 0; i < LINES_ADDED; i++)
		costs[i] = add_line(&round, code, i);
	qsort(costs, LINES_ADDED, sizeof(*costs), by_instructions);
	pmuuser_profile_close(round.profile);
	unlink(path);
	return costs[LINES_ADDED / 2];
}

static void measure_ours(void)
{
	our_memory = command_memory(COMMAND(OURS, "--call-graph", "dwarf", "--", THREADS(FEW)));
	ours = THREAD_COST(OURS, "--");
	lift_throttle();
	small_map = line_cost(2000);
	large_map = line_cost(20000);
	shallow = sample_cost(10);
	deep = sample_cost(100);
}

static const struct row rows[] = {
	{ "A new thread", "with no profiler", &bare },
	{ NULL, "perf record", &perf },
	{ NULL, "pmuuser profile", &ours, &perf, 1.35 },
	{ "Memory, with DWARF stacks", "perf record", &perf_memory },
	{ NULL, "pmuuser profile", &our_memory, .most = 48 },
	{ "A line added to a JIT's map", "of 2,000", &small_map },
	{ NULL, "of 20,000", &large_map, &small_map, 2 },
	{ "Taking a sample", "of 10 frames", &shallow },
	{ NULL, "of 100", &deep, &shallow, 10 },
	{},
};

const struct group bench_group = { rows, measure_peers, measure_ours };

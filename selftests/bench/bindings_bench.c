// SPDX-License-Identifier: GPL-2.0-only
/*
 * The bindings
 *
 * They are built as their pages say, with Debian 12's tools, and each call's error is tested. The
 * single read is of a 32-bit counter. IPC, a zone and a region are of two events; the rest, four.
 * A sample is taken from the library with its stack already known, and its interrupt is left out.
 *
 * A result by name costs its binding the making and freeing of maps and strings.
 *
 * boot: biglittle 6.12 --package python3 --copy build/arm64/bindings
 */
#include <err.h>
#include <stdio.h>

#include "bench.h"
#include "samples.h"

enum { CPP, RUST, GO, PYTHON, C, LANGUAGES };

static struct cost one[LANGUAGES], all[LANGUAGES], named[LANGUAGES], split[LANGUAGES];
static struct cost ipc[LANGUAGES], sample[LANGUAGES], zone[LANGUAGES], region;
static struct cost ipc_added[LANGUAGES];

static struct pmuuser *set;
static uint64_t counts[GROUP_SIZE], counts_split[GROUP_SIZE][PMUUSER_MAX_CORE_TYPES];
static struct pmuuser_metric_value value;

DEFINE_LOOP(read_loop, pmuuser_read(arg, 1))
DEFINE_LOOP(all_loop, pmuuser_read_all(arg, counts))
DEFINE_LOOP(split_loop, pmuuser_read_split(arg, counts_split))
DEFINE_LOOP(ipc_loop, pmuuser_metrics_read(arg, set, &value))

static void measure_c(void)
{
	struct pmuuser_metrics *metrics;

	set = open_set("cycles,instructions,cycles:k,cycles:uk", 0);
	one[C] = meter_measure(read_loop, set, READ_ROUNDS);
	all[C] = meter_measure(all_loop, set, READ_ROUNDS);
	split[C] = meter_measure(split_loop, set, READ_ROUNDS);
	pmuuser_close(set);

	set = open_set("cycles,instructions", 0);
	if (pmuuser_metrics_open(&metrics, "ipc", "cycles,instructions") ||
	    pmuuser_metrics_read(metrics, set, &value))
		errx(1, "%s", pmuuser_error());
	ipc[C] = meter_measure(ipc_loop, metrics, READ_ROUNDS);
	pmuuser_metrics_close(metrics);
	pmuuser_close(set);
	sample[C] = sample_cost(28);
}

static const char *const names[] = { "cpp", "rust", "go", "python" };

static struct cost cost_of_zone(int language)
{
	char program[32];

	snprintf(program, sizeof(program), "bindings/%s-zones", names[language]);
	return cost_in(command_figure(COMMAND("pmuuser", "zones", program, "bench"), "zone:"),
		       NULL);
}

static struct cost cost_of(int language, const char *call)
{
	char program[32];

	snprintf(program, sizeof(program), "bindings/%s-test", names[language]);
	return cost_in(command_figure(COMMAND(program, "bench", call), "cost"), NULL);
}

static void measure_ours(void)
{
	lift_throttle();
	measure_c();
	for (int language = 0; language < C; language++) {
		one[language] = cost_of(language, "read");
		all[language] = cost_of(language, "read_all");
		named[language] = cost_of(language, "counts");
		split[language] = cost_of(language, "split");
		ipc[language] = cost_of(language, "metrics");
		zone[language] = cost_of_zone(language);
		ipc_added[language] =
			cost_in(ipc[language].instructions - ipc[C].instructions, NULL);
	}
	region = cost_of(PYTHON, "region");
	sample[PYTHON] = cost_of(PYTHON, "sample");
}

static const struct row rows[] = {
	{ "One count", "C", &one[C] },
	{ NULL, "C++", &one[CPP], .most = 13 },
	{ NULL, "Rust", &one[RUST], .most = 16 },
	{ NULL, "Go", &one[GO], .most = 35 },
	{ NULL, "Python", &one[PYTHON], .most = 350 },

	{ "Every count, in order", "C", &all[C] },
	{ NULL, "C++", &all[CPP], .most = 100 },
	{ NULL, "Rust", &all[RUST], .most = 100 },
	{ NULL, "Go", &all[GO], .most = 100 },
	{ NULL, "Python", &all[PYTHON] },

	{ "Every count, by name", "C++", &named[CPP] },
	{ NULL, "Rust", &named[RUST] },
	{ NULL, "Go", &named[GO] },
	{ NULL, "Python", &named[PYTHON] },

	{ "Split by core type", "C", &split[C] },
	{ NULL, "C++", &split[CPP], &split[C] },
	{ NULL, "Rust", &split[RUST], &split[C] },
	{ NULL, "Go", &split[GO], &split[C] },
	{ NULL, "Python", &split[PYTHON], &split[C] },

	{ "IPC of a set", "C", &ipc[C] },
	{ NULL, "C++", &ipc[CPP], &ipc[C] },
	{ NULL, "Rust", &ipc[RUST], &ipc[C] },
	{ NULL, "Go", &ipc[GO], &ipc[C] },
	{ NULL, "Python", &ipc[PYTHON], &ipc[C] },
	{ "The same, less C's", "C++", &ipc_added[CPP], .most = 1700 },
	{ NULL, "Rust", &ipc_added[RUST], .most = 2200 },
	{ NULL, "Go", &ipc_added[GO], .most = 4100 },
	{ NULL, "Python", &ipc_added[PYTHON], .most = 3000 },

	{ "An empty zone", "C++", &zone[CPP], .most = 80 },
	{ NULL, "Rust", &zone[RUST], .most = 90 },
	{ NULL, "Go", &zone[GO] },
	{ NULL, "Python", &zone[PYTHON], .most = 1500 },

	{ "An empty region", "Python", &region, .most = 2000 },
	{ "A sample of 28 frames", "C", &sample[C] },
	{ NULL, "Python", &sample[PYTHON], &sample[C], 2 },
	{},
};

const struct group bench_group = { rows, NULL, measure_ours };

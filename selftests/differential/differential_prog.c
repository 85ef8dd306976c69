// SPDX-License-Identifier: GPL-2.0-only
/*
 * differential_prog SEED SCRIPTS [FIRST]: play random scripts of perf calls without
 * the module and with it, beside owners of sets, and compare. docs/stress.md is the manual.
 */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "../kmod/random.h"
#include "../kmod/reader.h"
#include "../kmod/upset.h"
#include "judge.h"
#include "survey.h"

/* The scripts that share one unloading and loading. */
#define BATCH 100
#define NR_OWNERS 2

struct trial {
	struct script script;
	struct outcome outcomes[NR_PLAYS];
};

static const char *parameters;
static unsigned long owners_checks;

static void must(int result, const char *what)
{
	if (result < 0)
		errx(2, "cannot %s: %s", what, strerror(-result));
}

static void play_without_module(struct trial *trials, int count)
{
	must(unload_module(), "unload the module");
	for (int i = 0; i < count; i++)
		for (int play = 0; play < ADOPTED; play++)
			perform(&trials[i].script, play, trials[i].outcomes);
	must(load_module(parameters), "load the module");
}

static void play_with_module(struct trial *trials, int count)
{
	struct reader owners[NR_OWNERS];

	for (int i = 0; i < NR_OWNERS; i++) {
		owners[i] = (struct reader){ .cpu = TOURING };
		reader_start(&owners[i]);
	}
	for (int i = 0; i < count; i++)
		perform(&trials[i].script, ADOPTED, trials[i].outcomes);
	for (int i = 0; i < NR_OWNERS; i++) {
		if (reader_stop(&owners[i]))
			errx(1, "an owner beside the scripts miscounted");
		owners_checks += owners[i].checks;
	}
}

/* Leave out each call without which a failed script still fails. */
static void shorten(struct trial *failed)
{
	static struct trial shorter;

	for (int n = failed->script.nr_calls - 1; n >= 0; n--) {
		enum op op = failed->script.call[n].op;

		/* The judge relies on these: on equal migrations, and on what has been closed. */
		if (op == MOVE || op == CLOSE)
			continue;
		shorter.script = failed->script;
		shorter.script.call[n].op = SPIN;
		if (op == FORK)
			memset(&shorter.script.call[n + 1], 0,
			       failed->script.call[n].arg * sizeof(struct call));
		play_without_module(&shorter, 1);
		play_with_module(&shorter, 1);
		if (!judge(&shorter.script, shorter.outcomes, false)) {
			struct trial longer = *failed;

			*failed = shorter;
			shorter = longer;
		}
	}
}

/* Returns how many fail. */
static int try_batch(unsigned long seed, unsigned long first, int count, bool alone)
{
	static struct trial trials[BATCH];
	int failures = 0;

	for (int i = 0; i < count; i++) {
		seed_choices(seed, first + i);
		compose(&trials[i].script);
	}
	play_without_module(trials, count);
	play_with_module(trials, count);
	for (int i = 0; i < count; i++) {
		if (judge(&trials[i].script, trials[i].outcomes, false))
			continue;
		if (alone)
			shorten(&trials[i]);
		judge(&trials[i].script, trials[i].outcomes, true);
		fprintf(stderr, "Home is cluster %d. To shorten it: differential_prog %lu 1 %lu\n",
			survey.home, seed, first + i);
		failures++;
	}
	return failures;
}

int main(int argc, char **argv)
{
	unsigned long seed, first, scripts;
	int failures = 0;

	if (argc < 3 || argc > 4 || !counts_are_exact() || !module_loaded() || clusters(NULL) > 2)
		errx(2, "usage, on a model with one or two clusters: SEED SCRIPTS [FIRST]");
	seed = strtoul(argv[1], NULL, 10);
	scripts = strtoul(argv[2], NULL, 10);
	first = argc > 3 ? strtoul(argv[3], NULL, 10) : 0;
	parameters = uses_notifiers() ? "" : "notifiers=0";
	must(set_perf_throttle(false), "lift perf's throttle");
	prepare_plays();
	must(unload_module(), "unload the module");
	take_survey();
	must(load_module(parameters), "load the module");

	for (unsigned long done = 0; done < scripts && !failures; done += BATCH)
		failures = try_batch(seed, first + done,
				     scripts - done < BATCH ? scripts - done : BATCH, scripts == 1);
	write_file(USER_ACCESS, "0");
	set_perf_throttle(true);
	if (failures)
		return 1;

	printf("scripts %lu\n", scripts);
	print_comparisons();
	printf("exact-workloads-beside-scripts %lu\n", owners_checks);
	return 0;
}

// SPDX-License-Identifier: MIT
/* pmuuser compare: running the commands. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wordexp.h>

#include <json-c/json.h>

#include "common/child.h"
#include "common/mean.h"
#include "compare/live.h"

#define WHOLE PMUUSER_MAX_CORE_TYPES /* in place of a core type */
#define MAX_FIGURES (PMUUSER_MAX_EVENTS + PMUUSER_MAX_METRICS)

struct runner {
	struct comparison *comparison;
	struct live *live;
	struct stat_job *job;
	struct pmuuser__progress progress;
	wordexp_t words[MAX_SIDES];
	bool by_shell;
	bool pinned;
	char *prepare; /* for the command that is being run */
	const char *commands[MAX_SIDES]; /* as a file of stat's would name them */
	struct mean means[MAX_SIDES][MAX_FIGURES][WHOLE + 1]; /* the events, then the metrics */
	struct mean times[MAX_SIDES];
	struct mean memories[MAX_SIDES];
};

static const char *text_in(const struct side *side, const char *key)
{
	return json_object_get_string(json_object_object_get(side->origin, key)) ?: "";
}

static bool is_true_of(const struct side *side, const char *key)
{
	return json_object_get_boolean(json_object_object_get(side->origin, key));
}

void follow_baseline(const struct comparison *comparison, struct live *live)
{
	struct stat_job *job = &live->job;

	for (unsigned int i = 0; i < comparison->nr_sides; i++) {
		const struct side *side = &comparison->sides[i];

		if (!side->baseline)
			continue;
		live->time = live->memory = true;
		if (job->list[0] || job->metric_list[0])
			return;
		pmuuser__append(job->list, sizeof(job->list), "%s", text_in(side, "event_list"));
		pmuuser__append(job->metric_list, sizeof(job->metric_list), "%s",
				text_in(side, "metric_list"));
	}
}

/* A shell's own work would blur a small change, so one is used only if a command needs it. */
static int split_commands(struct runner *runner)
{
	const struct comparison *comparison = runner->comparison;
	char path[PATH_MAX];
	int ret = 0;

	for (unsigned int i = 0; !ret && i < comparison->nr_sides; i++) {
		wordexp_t *words = &runner->words[i];

		runner->by_shell |= is_true_of(&comparison->sides[i], "shell");
		if (comparison->sides[i].saved)
			continue;
		/* wordexp() knows nothing of comments, and its "$$" would be our own process. */
		if (strstr(comparison->sides[i].label, " #") ||
		    strstr(comparison->sides[i].label, "$$") ||
		    wordexp(comparison->sides[i].label, words, WRDE_NOCMD)) {
			*words = (wordexp_t){ 0 };
			runner->by_shell = true;
		} else if (!words->we_wordc) {
			return complain("command [%u] is empty", i + 1);
		} else if (find_program(words->we_wordv[0], path)) {
			runner->by_shell = true;
		} else {
			ret = check_program(path, NULL);
		}
	}
	return ret;
}

static void record(struct runner *runner, unsigned int side, const struct stat_result *result)
{
	const struct stat_job *job = runner->job;
	struct mean(*means)[WHOLE + 1] = runner->means[side];
	struct derived derived;

	mean_add(&runner->times[side], result->elapsed_ns.count);
	mean_add(&runner->memories[side], result->peak_memory);
	stat_derive(job, result, &derived);
	for (unsigned int i = 0; i < job->nr_events; i++, means++) {
		mean_add(&(*means)[WHOLE], result->event[i].count);
		for (unsigned int type = 0; type < job->machine->nr_types; type++)
			if (counts_on(&job->events[i], type))
				mean_add(&(*means)[type], result->event[i].split[type]);
	}
	for (unsigned int i = 0; i < derived.nr_metrics; i++, means++) {
		mean_add(&(*means)[WHOLE], derived.metrics[i].all);
		for (unsigned int type = 0; type < job->machine->nr_types; type++)
			mean_add(&(*means)[type], derived.metrics[i].core_types[type]);
	}
}

/* Each pass is a run of the command, and so needs this. */
static int before_pass(void *arg)
{
	const struct runner *runner = arg;
	char *shell[4] = { "sh", "-c", runner->prepare, NULL };
	struct child child;
	int ret = child_start(&child, shell, CHILD_APART) ?: child_release(&child);

	child_finish(&child, NEVER);
	if (!ret && interrupted())
		return complain("interrupted");
	if (!ret && child_status(&child))
		return complain("--prepare's '%s' failed with status %d", runner->prepare,
				child_status(&child));
	return ret;
}

static char *prepare_for(const struct runner *runner, unsigned int side)
{
	unsigned int command = 0;

	for (unsigned int i = 0; runner->live->nr_prepare > 1 && i < side; i++)
		command += !runner->comparison->sides[i].saved;
	return runner->live->prepare[command];
}

static int refuse_status(const char *command, int status, bool first)
{
	if (status >= STATUS_CANNOT_EXECUTE)
		return complain("'%s' failed with status %d, so its counts say little", command,
				status);
	if (!first)
		return complain(
			"'%s' failed with status %d, though its first run did not; if a run "
			"leaves files behind, remove them with --prepare",
			command, status);
	return complain(
		"'%s' failed with status %d; if that is as it should be, add --allow-exit %d",
		command, status, status);
}

static int run_one(struct runner *runner, unsigned int side, bool warm_up)
{
	char *shell[4] = { "sh", "-c", runner->comparison->sides[side].label, NULL };
	struct stat_job *job = runner->job;
	struct stat_result result;
	int ret;

	job->command = runner->by_shell ? shell : runner->words[side].we_wordv;
	runner->commands[side] =
		keep_command(runner->comparison, (const char *const *)job->command);
	runner->prepare = prepare_for(runner, side);
	job->before_pass = runner->prepare ? before_pass : NULL;
	job->before_arg = runner;
	job->status = 0;
	ret = stat_run(job, &result);
	job->command = NULL;
	if (ret)
		return ret;
	if (interrupted())
		return complain("interrupted");
	if (job->status && !runner->comparison->allowed_exits[job->status])
		return refuse_status(shell[2], job->status, warm_up);
	if (any_uncounted(job))
		return complain("'%s' cannot be counted whole: %s%s", shell[2], any_uncounted(job),
				job->uncounted[UNCOUNTED_PRIVILEGED][0] ?
					"" :
					"; have the command wait for it, or start it beforehand");
	if (!warm_up)
		record(runner, side, &result);
	return 0;
}

static void put(struct runner *runner, unsigned int side, struct subject subject,
		const struct mean *mean)
{
	if (mean->count)
		match_put(runner->comparison, side, &subject,
			  (struct figure){ (double)mean->value, mean_error(mean),
					   .samples = (double)mean->count },
			  0);
}

/* Move the means to the comparison. They are of runs on core type @on, or of unpinned ones. */
static void put_means(struct runner *runner, unsigned int side, unsigned int on)
{
	const struct stat_job *job = runner->job;
	unsigned int events = job->nr_events;
	struct subject whole = { runner->commands[side], .name = "",
				 .core_type = on == WHOLE ? ALL_TYPES :
							    job->machine->types[on].name };

	for (unsigned int i = 0;
	     i < events + (job->metrics ? pmuuser_metrics_size(job->metrics) : 0); i++) {
		struct mean *means = runner->means[side][i];
		struct subject subject = whole;

		subject.event = i < events ? job->events[i].name :
					     pmuuser_metrics_name(job->metrics, i - events);
		subject.custom = i >= events;
		subject.unit = i < events ? NULL : pmuuser_metrics_unit(job->metrics, i - events);
		/* A metric may have a value for this type, and none for the machine. */
		put(runner, side, subject,
		    on != WHOLE && i >= events && !isnan(means[on].value) ? &means[on] :
									    &means[WHOLE]);
		if (on != WHOLE && i < events && means[on].count &&
		    means[on].value != means[WHOLE].value)
			runner->comparison->sides[side].strayed = true;
		subject.share = true;
		for (unsigned int type = 0; on == WHOLE && type < job->machine->nr_types; type++) {
			subject.core_type = job->machine->types[type].name;
			put(runner, side, subject, &means[type]);
		}
		/* No more than that: a child starts with a copy of each page that we have touched. */
		memset(means, 0, sizeof(runner->means[side][i]));
	}
	whole.event = WALL_TIME;
	if (runner->live->time)
		put(runner, side, whole, &runner->times[side]);
	whole.event = PEAK_MEMORY;
	if (runner->live->memory)
		put(runner, side, whole, &runner->memories[side]);
	runner->times[side] = runner->memories[side] = (struct mean){ 0 };
}

/* The commands take turns, so that a drift in the machine falls on them alike. */
static int run_rounds(struct runner *runner, unsigned int on)
{
	const struct comparison *comparison = runner->comparison;
	const struct stat_job *job = runner->job;
	int ret = 0;

	for (unsigned long round = 0; !ret && round <= job->repeat; round++) {
		pmuuser__progress(&runner->progress,
				  on == WHOLE ? "runs" : job->machine->types[on].name, round,
				  job->repeat + 1);
		for (unsigned int side = 0; !ret && side < comparison->nr_sides; side++)
			if (!comparison->sides[side].saved)
				ret = run_one(runner, side, !round);
	}
	for (unsigned int side = 0; side < comparison->nr_sides; side++)
		if (!comparison->sides[side].saved)
			put_means(runner, side, on);
	return ret;
}

static int run_on_each_type(struct runner *runner)
{
	const struct machine *machine = runner->job->machine;
	cpu_set_t allowed, cpus;
	int ret = 0;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return complain("cannot read the affinity: %m");
	for (unsigned int type = 0; !ret && type < machine->nr_types; type++) {
		CPU_AND(&cpus, &allowed, &machine->types[type].cpus);
		if (!CPU_COUNT(&cpus))
			continue;
		if (sched_setaffinity(0, sizeof(cpus), &cpus))
			return complain("cannot set the affinity: %m");
		ret = run_rounds(runner, type);
	}
	return ret;
}

static struct json_object *this_origin(const struct runner *runner)
{
	const struct stat_job *job = runner->job;
	char *text = NULL;
	size_t size;
	struct pmuuser__json json = { .file = must(open_memstream(&text, &size)) };
	struct json_object *origin;

	pmuuser__json(&json, "{path: %s", job->with_module ? "module" : "perf");
	pmuuser__json(&json, "event_list: %s, metric_list: %s, shell: %d, pinned: %d", job->list,
		      job->metric_list, runner->by_shell, runner->pinned);
	json_environment(&json);
	pmuuser__json_origin(&json);
	pmuuser__json(&json, "}");
	fclose(json.file);
	origin = json_tokener_parse(must(text));
	free(text);
	return origin;
}

/* The commands get a file, but no stream: one that stays idle would hold them up for ever. */
static void warn_of_unread_input(const struct stat_job *job)
{
	int waiting;

	if (job->input.kind != INPUT_FILE && !isatty(STDIN_FILENO) &&
	    !ioctl(STDIN_FILENO, FIONREAD, &waiting) && waiting > 0)
		complain(
			"warning: the commands got none of stdin; for that, redirect it from a file");
}

int run_commands(struct comparison *comparison, struct live *live)
{
	static struct runner runner;
	struct stat_job *job = &live->job;
	bool pin = job->machine->nr_types, has_stdin = true;
	int ret;

	/* What stat or another tool saved was not pinned, so nor is what it is compared with. */
	for (unsigned int side = 0; side < comparison->nr_sides; side++) {
		pin &= !comparison->sides[side].saved ||
		       is_true_of(&comparison->sides[side], "pinned");
		has_stdin &= strcmp(comparison->sides[side].label, "-") != 0;
	}
	runner.comparison = comparison;
	runner.live = live;
	runner.job = job;
	runner.pinned = pin;
	ret = split_commands(&runner) ?: catch_signals();
	if (!ret && has_stdin)
		ret = input_keep(&job->input, false);
	if (!ret)
		ret = pin ? run_on_each_type(&runner) : run_rounds(&runner, WHOLE);
	pmuuser__progress(&runner.progress, NULL, 0, 0);
	if (!ret && has_stdin)
		warn_of_unread_input(job);
	for (unsigned int side = 0; side < comparison->nr_sides; side++) {
		if (!comparison->sides[side].saved)
			comparison->sides[side].origin = this_origin(&runner);
		wordfree(&runner.words[side]);
	}
	return ret;
}

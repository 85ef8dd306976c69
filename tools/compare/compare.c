// SPDX-License-Identifier: MIT
/* pmuuser compare: its options, and its verdict. */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "common/options.h"
#include "compare/comparison.h"
#include "stat/job.h"

#define MAX_LIMITS 32
#define DEFAULT_REPEAT 10
#define MAX_REPEAT 1000000UL
/* As for diff(1), 1 is the answer "yes" and 2 is trouble. */
#define STATUS_TROUBLE STATUS_USAGE

static const char help[] =
	"Usage: pmuuser compare [OPTION]... FIRST LATER...\n\n"
	"Show counts side by side, with each change from the first and its 95 % confidence\n"
	"interval. Each operand is a command, quoted as one argument, or a file of JSON from\n"
	"stat, zones or the harness. Commands run on each type of core in turn.\n\n"
	"  -e, --event EVENTS       what to count of commands; cycles,instructions by default\n"
	"  -M, --metrics METRICS    and what to work out\n"
	"  -r, --repeat N           runs of each, after one to warm up; 10 by default\n"
	"      --fail-above LIMIT   EVENT=PERCENT% or EVENT=COUNT: exit 1 if a later one\n"
	"                           exceeds the first by more; repeatable\n"
	"      --fail-below LIMIT   the same if it falls short, as for ipc=5%\n"
	"      --allow-missing      do not mind if a limit's case has gone, or is partial\n"
	"      --svg FILE           draw it too\n"
	"  -j, --json               print JSON\n"
	"  -h, --help               show this\n\n"
	"The exit status is 2 if they cannot be compared.\n";

struct limit {
	const char *event;
	struct pmuuser_event parsed; /* with its tidy name, if this machine has it */
	double most;
	bool percent;
	bool below; /* it is on a fall, and not on a rise */
};

static struct {
	struct stat_job job;
	struct limit limits[MAX_LIMITS];
	struct outfile svg;
	unsigned int nr_limits;
	bool allow_missing;
	bool json;
} request = { .job = { .in_passes = true, .apart = true, .out.fd = STDERR_FILENO } };

static const char *option_of(bool below)
{
	return below ? "--fail-below" : "--fail-above";
}

static int add_limit(char *text, bool below)
{
	struct limit *limit = &request.limits[request.nr_limits];
	char *equals = strrchr(text, '='), *end = NULL;

	if (request.nr_limits++ == MAX_LIMITS)
		return complain("there can be at most %d limits", MAX_LIMITS);
	limit->below = below;
	if (equals) {
		limit->event = text + strspn(text, " \t");
		limit->most = strtod(equals + 1, &end);
	}
	if (end && end != equals + 1 && limit->event != equals) {
		end += strspn(end, " \t");
		limit->percent = *end == '%';
		end += limit->percent;
		if (!end[strspn(end, " \t\r\n")] && limit->most >= 0 && isfinite(limit->most)) {
			while (equals[-1] == ' ' || equals[-1] == '\t')
				equals--;
			*equals = '\0';
			pmuuser_parse_events(limit->event, &limit->parsed, 1);
			return 0;
		}
	}
	return complain("%s takes EVENT=PERCENT%% or EVENT=COUNT, such as %s, not '%s'",
			option_of(below), below ? "ipc=5%" : "instructions=1%", text);
}

/* A comma can be part of an event's name, but not straight after a limit. */
static int add_limits(char *text, bool below)
{
	int ret = 0;

	for (char *comma; !ret && (comma = strstr(text, "%,")) && comma[2]; text = comma + 2) {
		comma[1] = '\0';
		ret = add_limit(text, below);
	}
	return ret ?: add_limit(text, below);
}

static int add_upper_limits(char *text)
{
	return add_limits(text, false);
}

static int add_lower_limits(char *text)
{
	return add_limits(text, true);
}

static bool counts_alike(const struct pmuuser_event *a, const struct pmuuser_event *b)
{
	return a->core_types && a->core_types == b->core_types && a->user == b->user &&
	       a->kernel == b->kernel && !memcmp(a->config, b->config, sizeof(a->config));
}

static bool is_limited(const struct limit *limit, const char *event)
{
	struct pmuuser_event parsed;

	if (is_same_event(event, limit->event))
		return true;
	if (!limit->parsed.name[0])
		return false;
	return is_same_event(event, limit->parsed.name) ||
	       (pmuuser_parse_events(event, &parsed, 1) > 0 &&
		counts_alike(&parsed, &limit->parsed));
}

static bool is_metric(const struct stat_job *job, const char *name)
{
	struct pmuuser_metrics *metrics = NULL;
	bool known = !strcasestr(job->metric_list, name) &&
		     !pmuuser_metrics_open(&metrics, name, NULL);

	pmuuser_metrics_close(metrics);
	return known;
}

/* The default events, and any other event or metric that has a limit. */
static void list_defaults(struct stat_job *job)
{
	bool no_events = !job->list[0];

	if (no_events)
		strcpy(job->list, "cycles,instructions");
	for (unsigned int i = 0; i < request.nr_limits; i++) {
		const struct limit *limit = &request.limits[i];

		if (!limit->parsed.name[0] && is_metric(job, limit->event))
			add_to_list(job->metric_list, "-M", limit->event);
		else if (limit->parsed.name[0] && no_events && !is_limited(limit, "cycles") &&
			 !is_limited(limit, "instructions"))
			add_to_list(job->list, "-e", limit->event);
	}
}

/* Say so before the runs, and not after. */
static int check_counted(const struct stat_job *job, const struct limit *limit)
{
	for (unsigned int i = 0; i < job->nr_events; i++)
		if (is_limited(limit, job->events[i].name))
			return 0;
	for (unsigned int i = 0; job->metrics && i < pmuuser_metrics_size(job->metrics); i++)
		if (is_limited(limit, pmuuser_metrics_name(job->metrics, i)))
			return 0;
	if (pmuuser_parse_events(limit->event, NULL, 0) > 0)
		return complain("%s names '%s', which -e leaves out", option_of(limit->below),
				limit->event);
	return complain("%s: %s", option_of(limit->below), pmuuser_error());
}

static int gather(struct comparison *comparison)
{
	struct stat_job *job = &request.job;
	bool live = false;
	int ret = 0;

	for (unsigned int side = 0; !ret && side < comparison->nr_sides; side++) {
		comparison->sides[side].saved = is_saved(comparison->sides[side].label);
		live |= !comparison->sides[side].saved;
		if (comparison->sides[side].saved)
			ret = load_saved(comparison, side);
	}
	if (!ret && !live && (job->list[0] || job->metric_list[0] || job->repeat))
		return usage_error("-e, -M and -r are for commands, and these are all files");
	if (ret || !live)
		return ret;
	job->repeat = job->repeat ?: DEFAULT_REPEAT;
	list_defaults(job);
	ret = stat_choose(job);
	for (unsigned int i = 0; !ret && i < request.nr_limits; i++)
		ret = check_counted(job, &request.limits[i]);
	ret = ret ?: run_commands(comparison, job);
	pmuuser_metrics_close(job->metrics);
	return ret;
}

static void tell(const struct line *line, unsigned int side, const char *what)
{
	const struct subject *subject = &line->subject;

	complain("[%u] %s%s%s on %s %s", side + 1, subject->name, subject->name[0] ? ": " : "",
		 subject->event, subject->core_type, what);
}

/* Whether @limit is on a rise in a metric of which more is better, and none is on its fall. */
static bool faces_away(const struct limit *limit, const char *event)
{
	static const char *const more_is_better[] = { "ipc", "retiring" };
	bool found = false;

	for (size_t i = 0; i < ARRAY_SIZE(more_is_better); i++) {
		const char *rest = pmuuser__after(event, more_is_better[i]);

		found |= rest && (!*rest || *rest == ':');
	}
	for (unsigned int i = 0; found && i < request.nr_limits; i++)
		found = !request.limits[i].below || !is_limited(&request.limits[i], event);
	return found && !limit->below;
}

static int check_change(const struct limit *limit, const struct line *line, unsigned int side)
{
	char what[256], amount[NUMBER_SIZE], text[CHANGE_SIZE];
	struct change change = change_of(line, side);
	bool fell = change.amount < 0;

	if (100 * fabs(change.amount) <=
		    limit->most * (limit->percent ? fabs(line->figures[0].value) : 100) ||
	    (fell != limit->below && !faces_away(limit, line->subject.event)))
		return STATUS_OK;
	(void)snprintf(what, sizeof(what), "is %s by %s (%s), which is %s %g%s%s",
		       fell ? "down" : "up", format_value(amount, fabs(change.amount)),
		       format_change(text, change), fell ? "more than" : "above", limit->most,
		       limit->percent ? "%" : "",
		       fell == limit->below ? "" : "; only --fail-below can judge that");
	tell(line, side, what);
	return fell == limit->below ? STATUS_FAILED : STATUS_TROUBLE;
}

/* Unless the user allows it, a limit does not pass what it cannot see. */
static int check_whole(const struct line *line, unsigned int side)
{
	const struct figure *first = line->figures, *later = &first[side];
	bool allowed = request.allow_missing;

	if (isnan(first->value)) {
		tell(line, side, "is new, and so is not checked");
		return STATUS_OK;
	}
	if (isnan(later->value))
		tell(line, side,
		     allowed ? "is missing, and so is not checked" :
			       "is missing; if that is as it should be, add --allow-missing");
	else if ((first->marks | later->marks) & BIT(MARK_PARTIAL) && !allowed)
		tell(line, side, "was counted in part; to check that part, add --allow-missing");
	else
		return STATUS_OK;
	return allowed ? STATUS_OK : STATUS_TROUBLE;
}

static int worse(int a, int b)
{
	return a > b ? a : b;
}

/* Shares are left out: they move with the scheduler. A limit that checks nothing is no pass. */
static int check_limit(const struct comparison *comparison, const struct limit *limit,
		       unsigned int side)
{
	int status = STATUS_OK;
	bool checked = false;

	for (size_t i = 0; i < comparison->nr_lines; i++) {
		const struct line *line = &comparison->lines[i];

		if (line->subject.share || !is_limited(limit, line->subject.event) ||
		    (isnan(line->figures[0].value) && isnan(line->figures[side].value)))
			continue;
		status = worse(status, check_whole(line, side));
		if (isnan(change_of(line, side).amount))
			continue;
		checked = true;
		status = worse(status, check_change(limit, line, side));
	}
	if (checked)
		return status;
	return complain("%s names '%s', which [1] and [%u] have no figures of in common",
			option_of(limit->below), limit->event, side + 1);
}

/* With its file's name forgotten, --svg would take the first operand. */
static int check_drawing(const char *path)
{
	char start[2] = "";
	struct stat file;

	if (path && !stat(path, &file) && S_ISREG(file.st_mode))
		pmuuser__read_file(AT_FDCWD, path, start, sizeof(start));
	if (start[0] == '{')
		return complain(
			"--svg would overwrite the results in '%s'; name a file for the drawing",
			path);
	return 0;
}

static int draw(const struct comparison *comparison, struct outfile *svg)
{
	int ret = outfile_open(svg) ?: outfile_begin(svg);

	if (ret)
		return ret;
	show_svg(comparison, svg->file);
	return outfile_flush(svg) ?: outfile_close(svg);
}

/* A failure to write one does not cost the other. */
static int show(const struct comparison *comparison)
{
	int ret;

	(request.json ? show_json : show_table)(comparison, stdout);
	ret = outfile_flush(&(struct outfile){ .file = stdout });
	warn_of_differences(comparison);
	return (request.svg.path ? draw(comparison, &request.svg) : 0) ?: ret;
}

static int check_common(const struct comparison *comparison)
{
	for (unsigned int side = 1; side < comparison->nr_sides; side++) {
		size_t i = 0;

		while (i < comparison->nr_lines &&
		       isnan(change_of(&comparison->lines[i], side).amount))
			i++;
		if (i == comparison->nr_lines)
			return complain("[1] and [%u] have no %s, core type and event in common",
					side + 1, comparison->by_command ? "command" : "case");
	}
	return 0;
}

static int check_limits(const struct comparison *comparison)
{
	int status = STATUS_OK;

	for (unsigned int i = 0; i < request.nr_limits; i++) {
		const struct limit *limit = &request.limits[i];

		if (faces_away(limit, limit->event))
			complain(
				"warning: more %s is better, and --fail-above limits its rise; did you mean --fail-below?",
				limit->event);
		for (unsigned int side = 1; side < comparison->nr_sides; side++)
			status = worse(status, check_limit(comparison, limit, side));
	}
	return status;
}

static int compare(struct comparison *comparison)
{
	int ret = gather(comparison);

	if (!ret || interrupted())
		match_sides(comparison);
	if (!ret)
		return show(comparison) ?: check_common(comparison) ?: check_limits(comparison);
	if (interrupted() && comparison->nr_lines)
		show(comparison);
	return STATUS_TROUBLE;
}

int cmd_compare(int argc, char **argv)
{
	static const struct opt options[] = {
		OPT_LIST('e', "event", request.job.list),
		OPT_LIST('M', "metrics", request.job.metric_list),
		OPT_NUMBER('r', "repeat", &request.job.repeat, 1, MAX_REPEAT),
		OPT_VALUE(0, "fail-above", add_upper_limits),
		OPT_VALUE(0, "fail-below", add_lower_limits),
		OPT_FLAG(0, "allow-missing", &request.allow_missing),
		OPT_TEXT(0, "svg", &request.svg.path),
		OPT_FLAG('j', "json", &request.json),
		{},
	};
	char **words = parse_options(argc, argv, help, options, SOME_OPERANDS);
	struct comparison comparison = { 0 };
	int status;

	while (*words && comparison.nr_sides < MAX_SIDES)
		comparison.sides[comparison.nr_sides++].label = *words++;
	if (comparison.nr_sides < 2 || *words)
		return usage_error(
			"give from 2 to %d files or commands, each command as one argument",
			MAX_SIDES);
	status = check_drawing(request.svg.path) ?: compare(&comparison);
	match_free(&comparison);
	return status;
}

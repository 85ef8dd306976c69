// SPDX-License-Identifier: MIT
/* pmuuser compare: its options, and its steps. */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "common/options.h"
#include "compare/limit.h"
#include "compare/live.h"
#include "compare/saved.h"
#include "compare/show.h"

#define DEFAULT_REPEAT 10
#define MAX_REPEAT 1000000UL

static const char help[] =
	"Usage: pmuuser compare [OPTION]... FIRST LATER...\n"
	"       pmuuser compare [OPTION]... FILE\n"
	"       pmuuser compare [OPTION]... -o BASELINE COMMAND\n\n"
	"Show results side by side, with each change from the first and its 95 % confidence\n"
	"interval. Each operand is a command, quoted as one argument, or a file: the JSON of\n"
	"pmuuser, Google Benchmark, hyperfine, pytest-benchmark or 'perf stat -j', or the\n"
	"output of 'go test -bench'. Commands run on each type of core in turn.\n\n"
	"For commands:\n"
	"  -e, --event EVENTS       what to count; cycles,instructions by default\n"
	"  -M, --metrics METRICS    and what to work out\n"
	"  -r, --repeat N           runs of each, after one to warm up; 10 by default\n"
	"      --memory             measure peak_memory too\n"
	"      --prepare COMMAND    run this before each run, uncounted; give it once, or\n"
	"                           once for each command\n"
	"      --allow-exit LIST    statuses that are no failure, such as 1,2; or any\n"
	"  -o, --output FILE        save the one command's figures as a baseline\n\n"
	"Limits:\n"
	"      --fail-above LIMIT   exit 1 if a later side exceeds the first by more, as in\n"
	"                           instructions=1%, branches=20 or time=2ms; repeatable\n"
	"      --fail-below LIMIT   the same if it falls short, as in ipc=5%\n"
	"      --allow-missing      do not mind if a limit's case has gone, or is partial\n"
	"      --allow-noise        do not mind a change that is within its interval\n\n"
	"Output:\n"
	"      --changed[=PERCENT]  show only what changed, by 1 % or more by default\n"
	"      --markdown           print Markdown, as for a pull request\n"
	"      --csv                print CSV\n"
	"  -j, --json               print JSON\n"
	"      --svg FILE           draw it too; a sweep is a line chart\n"
	"  -h, --help               show this\n\n"
	"The exit status is 2 if they cannot be compared.\n";

static struct {
	struct comparison comparison;
	struct live live;
	struct limits limits;
	struct outfile baseline;
	struct outfile svg;
	const char *least_change;
	bool markdown;
	bool csv;
	bool json;
} request = { .live.job = { .in_passes = true, .apart = true, .out.fd = STDERR_FILENO } };

static int add_upper_limits(char *text)
{
	return add_limits(&request.limits, text, false);
}

static int add_lower_limits(char *text)
{
	return add_limits(&request.limits, text, true);
}

static int add_prepare(char *command)
{
	if (request.live.nr_prepare == MAX_SIDES)
		return usage_error("give --prepare once, or once for each command");
	request.live.prepare[request.live.nr_prepare++] = command;
	return 0;
}

/* "any" stops short of the statuses with which a shell tells of a crash or a missing program. */
static int allow_exits(char *list)
{
	bool *allowed = request.comparison.allowed_exits;
	unsigned long status = 0;
	int ret = 0;

	if (is_same_name(trim(list), "any")) {
		memset(allowed, true, STATUS_CANNOT_EXECUTE);
		return 0;
	}
	for (char *word; !ret && (word = strsep(&list, ","));) {
		ret = parse_number("--allow-exit", word, 0, NR_EXITS - 1, &status);
		if (!ret)
			allowed[status] = true;
	}
	return ret;
}

static int parse_least_change(const char *text, double *percent)
{
	char *end;

	*percent = NAN;
	if (!text)
		return 0;
	*percent = strtod(text, &end);
	if (end == text || end[strspn(end, BLANKS "%")] || !(*percent >= 0))
		return usage_error("--changed takes a percentage, such as 0.5, not '%s'", text);
	return 0;
}

static bool has_suffix_of_results(const char *path)
{
	const char *suffix = strrchr(path, '.') ?: "";

	return !strcasecmp(suffix, ".json") || !strcasecmp(suffix, ".jsonl") ||
	       !strcasecmp(suffix, ".txt");
}

/* Whether an operand names a file of results, and not a command. */
static bool is_saved(const char *operand)
{
	char program[PATH_MAX];
	struct stat file;

	if (!strcmp(operand, "-"))
		return true;
	if (stat(operand, &file))
		return has_suffix_of_results(operand) && !strpbrk(operand, " \t");
	if (S_ISDIR(file.st_mode))
		return find_program(operand, program);
	return has_suffix_of_results(operand) || S_ISFIFO(file.st_mode) ||
	       (S_ISREG(file.st_mode) && !(file.st_mode & 0111));
}

static bool is_metric(const struct stat_job *job, const char *name)
{
	struct pmuuser_metrics *metrics = NULL;
	bool known = !strcasestr(job->metric_list, name) &&
		     !pmuuser_metrics_open(&metrics, name, NULL);

	pmuuser_metrics_close(metrics);
	return known;
}

/* The default events, and anything else that has a limit. */
static void list_defaults(struct live *live)
{
	struct stat_job *job = &live->job;
	bool no_events = !job->list[0];

	if (no_events)
		strcpy(job->list, "cycles,instructions");
	for (unsigned int i = 0; i < request.limits.count; i++) {
		const struct limit *limit = &request.limits.all[i];

		if (is_limited(limit, WALL_TIME))
			live->time = true;
		else if (is_limited(limit, PEAK_MEMORY))
			live->memory = true;
		else if (!limit->parsed.name[0] && is_metric(job, limit->event))
			add_to_list(job->metric_list, "-M", limit->event);
		else if (limit->parsed.name[0] && no_events && !is_limited(limit, "cycles") &&
			 !is_limited(limit, "instructions"))
			add_to_list(job->list, "-e", limit->event);
	}
}

/* Say so before the runs, and not after. */
static int check_counted(const struct stat_job *job, const struct limit *limit)
{
	if (is_limited(limit, WALL_TIME) || is_limited(limit, PEAK_MEMORY))
		return 0;
	for (unsigned int i = 0; i < job->nr_events; i++)
		if (is_limited(limit, job->events[i].name))
			return 0;
	for (unsigned int i = 0; job->metrics && i < pmuuser_metrics_size(job->metrics); i++)
		if (is_limited(limit, pmuuser_metrics_name(job->metrics, i)))
			return 0;
	if (pmuuser_parse_events(limit->event, NULL, 0) > 0)
		return complain("%s names '%s', which -e leaves out, or left out of the baseline",
				option_of(limit->below), limit->event);
	return complain("%s: %s", option_of(limit->below), pmuuser_error());
}

static int measure(struct comparison *comparison, struct live *live)
{
	struct stat_job *job = &live->job;
	int ret;

	job->repeat = job->repeat ?: DEFAULT_REPEAT;
	/* A limit on these may come later, when it is too late to measure the baseline. */
	if (request.baseline.path)
		live->time = live->memory = true;
	follow_baseline(comparison, live);
	list_defaults(live);
	ret = stat_choose(job);
	for (unsigned int i = 0; !ret && i < request.limits.count; i++)
		ret = check_counted(job, &request.limits.all[i]);
	if (!ret && request.baseline.path)
		ret = outfile_open(&request.baseline);
	ret = ret ?: run_commands(comparison, live);
	pmuuser_metrics_close(job->metrics);
	return ret;
}

static unsigned int count_commands(const struct comparison *comparison)
{
	unsigned int commands = 0;

	for (unsigned int side = 0; side < comparison->nr_sides; side++)
		commands += !comparison->sides[side].saved;
	return commands;
}

static int gather(struct comparison *comparison)
{
	int ret = 0;

	for (unsigned int side = 0; !ret && side < comparison->nr_sides; side++)
		if (comparison->sides[side].saved)
			ret = load_saved(comparison, side);
	return ret ?: count_commands(comparison) ? measure(comparison, &request.live) : 0;
}

static bool is_operand(const struct comparison *comparison, const char *path)
{
	struct stat file, other;

	for (unsigned int side = 0; path && side < comparison->nr_sides; side++)
		if (!stat(path, &file) && !stat(comparison->sides[side].label, &other) &&
		    file.st_dev == other.st_dev && file.st_ino == other.st_ino)
			return true;
	return false;
}

/* With its file's name forgotten, --svg would take the first operand. */
static int check_drawing(const struct comparison *comparison, const char *path)
{
	char start[2] = "";
	struct stat file;

	if (!path || stat(path, &file) || !S_ISREG(file.st_mode))
		return 0;
	pmuuser__read_file(AT_FDCWD, path, start, sizeof(start));
	if (start[0] == '{' || is_operand(comparison, path) ||
	    (start[0] && start[0] != '<' && has_suffix_of_results(path)))
		return complain(
			"--svg would overwrite the results in '%s'; name a file for the drawing",
			path);
	return 0;
}

static int check_request(const struct comparison *comparison)
{
	const struct live *live = &request.live;
	unsigned int commands = count_commands(comparison);

	if (request.json + request.csv + request.markdown > 1)
		return usage_error("give only one of --json, --csv and --markdown");
	if (comparison->nr_sides == 1 && (request.limits.count || comparison->only_changed))
		return usage_error("a limit, or --changed, needs two sides to compare");
	if (comparison->nr_sides == 1 && commands && !request.baseline.path)
		return usage_error("give something to compare '%s' with, or save it with -o FILE",
				   comparison->sides[0].label);
	if (!commands && (live->job.list[0] || live->job.metric_list[0] || live->job.repeat ||
			  live->memory || live->nr_prepare))
		return usage_error(
			"-e, -M, -r, --memory and --prepare are for commands, and these are all files");
	if (live->nr_prepare > 1 && live->nr_prepare != commands)
		return usage_error("give --prepare once, or once for each command");
	if (request.baseline.path && commands != 1)
		return usage_error("-o saves one command as a baseline, and here there are %u",
				   commands);
	if (is_operand(comparison, request.baseline.path))
		return complain("-o would overwrite '%s', which is being compared",
				request.baseline.path);
	return check_drawing(comparison, request.svg.path);
}

static void save(const struct comparison *comparison, FILE *file)
{
	for (unsigned int side = 0; side < comparison->nr_sides; side++)
		if (!comparison->sides[side].saved)
			write_baseline(comparison, side, file);
}

static int write_file(const struct comparison *comparison, struct outfile *out,
		      void (*fill)(const struct comparison *comparison, FILE *file))
{
	int ret;

	if (!out->path)
		return 0;
	ret = (out->file ? 0 : outfile_open(out)) ?: outfile_begin(out);
	if (ret)
		return ret;
	fill(comparison, out->file);
	return outfile_flush(out) ?: outfile_close(out);
}

/* A failure to write one does not cost the other. */
static int show(const struct comparison *comparison)
{
	int ret;

	if (request.markdown)
		show_markdown(comparison, stdout);
	else if (request.csv)
		show_csv(comparison, stdout);
	else if (request.json)
		show_json(comparison, stdout);
	else if (request.baseline.file != stdout)
		show_table(comparison, stdout);
	ret = outfile_flush(&(struct outfile){ .file = stdout });
	warn_of_differences(comparison);
	return write_file(comparison, &request.svg, show_svg) ?: ret;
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

static int compare(struct comparison *comparison)
{
	int ret = gather(comparison);

	if (!ret || interrupted())
		match_sides(comparison);
	if (ret && interrupted() && comparison->nr_lines)
		show(comparison);
	if (ret)
		return STATUS_USAGE;
	mark_limits(&request.limits, comparison);
	ret = write_file(comparison, &request.baseline, save);
	ret = show(comparison) ?: ret;
	return ret ?: check_common(comparison) ?: check_limits(&request.limits, comparison);
}

int cmd_compare(int argc, char **argv)
{
	static const struct opt options[] = {
		OPT_LIST('e', "event", request.live.job.list),
		OPT_LIST('M', "metrics", request.live.job.metric_list),
		OPT_NUMBER('r', "repeat", &request.live.job.repeat, 1, MAX_REPEAT),
		OPT_FLAG(0, "memory", &request.live.memory),
		OPT_VALUE(0, "prepare", add_prepare),
		OPT_VALUE(0, "allow-exit", allow_exits),
		OPT_TEXT('o', "output", &request.baseline.path),
		OPT_VALUE(0, "fail-above", add_upper_limits),
		OPT_VALUE(0, "fail-below", add_lower_limits),
		OPT_FLAG(0, "allow-missing", &request.limits.allow_missing),
		OPT_FLAG(0, "allow-noise", &request.limits.allow_noise),
		OPT_MAYBE(0, "changed", &request.comparison.only_changed, &request.least_change),
		OPT_FLAG(0, "markdown", &request.markdown),
		OPT_FLAG(0, "csv", &request.csv),
		OPT_FLAG('j', "json", &request.json),
		OPT_TEXT(0, "svg", &request.svg.path),
		{},
	};
	char **words = parse_options(argc, argv, help, options, SOME_OPERANDS);
	struct comparison *comparison = &request.comparison;
	int status;

	for (; *words && comparison->nr_sides < MAX_SIDES; words++)
		comparison->sides[comparison->nr_sides++] =
			(struct side){ .label = *words, .saved = is_saved(*words) };
	if (!comparison->nr_sides || *words)
		return usage_error(
			"give from 1 to %d files or commands, each command as one argument",
			MAX_SIDES);
	status = parse_least_change(request.least_change, &comparison->least_change);
	status = status ?: check_request(comparison) ?: compare(comparison);
	match_free(comparison);
	return status;
}

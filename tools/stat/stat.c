// SPDX-License-Identifier: MIT
/* pmuuser stat: its options, and the events that it counts when given none. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "common/cli.h"
#include "common/program.h"
#include "stat/run.h"

#define MAX_INTERVAL_MS (24 * 60 * 60 * 1000UL)
#define MAX_REPEAT 1000000UL

static const char help[] =
	"Usage: pmuuser stat [OPTION]... [--] COMMAND [ARG]...\n"
	"       pmuuser stat [OPTION]... -p PID [-- COMMAND [ARG]...]\n\n"
	"Count a program with all its threads and children, whole and on each type of core.\n"
	"An event counts user code alone unless it ends in :k or :uk.\n\n"
	"  -e, --event EVENTS       a list, as 'pmuuser list' spells them; repeatable\n"
	"  -p, --pid PID[,PID]...   count these until they end, COMMAND does, or Ctrl-C\n"
	"  -I, --interval-print MS  report what was counted in each MS milliseconds\n"
	"  -r, --repeat N           run COMMAND N times, and report the mean\n"
	"  -j, --json               write each report as one line of JSON\n"
	"      --csv                write CSV, with a header\n"
	"  -x, --field-separator S  the same, with S between the fields\n"
	"  -o, --output FILE        report to FILE, or '-' for stdout, instead of stderr\n"
	"      --append             add to FILE\n"
	"  -h, --help               show this\n\n"
	"The exit status is COMMAND's, or 125 if counting fails.\n";

/* If counters are short, the earlier are kept. */
static const char *const default_events[MAX_SKIPPED] = {
	"task-clock", "context-switches", "cpu-migrations", "page-faults",
	"cycles",     "instructions",	  "branches",	    "branch-misses",
};

static bool add_events(struct stat_job *job, const char *events)
{
	size_t used = strlen(job->list);
	size_t room = sizeof(job->list) - used;

	if ((size_t)snprintf(job->list + used, room, "%s%s", used ? "," : "", events) < room)
		return true;
	complain("the event list is longer than %d bytes", PMUUSER_MAX_LIST);
	return false;
}

static int try_on(const struct pmuuser__events *events, pid_t pid)
{
	struct pmuuser *set;
	int ret = pmuuser__attach(&set, events, pid, PMUUSER_DISABLED, pid);

	pmuuser_close(set);
	return ret;
}

/* A process may have sets of its own. Whatever else is wrong with it, the real attach will say. */
static int try_events(const struct stat_job *job, const struct pmuuser__events *events)
{
	int ret = try_on(events, 0);

	for (unsigned int i = 0; !ret && i < job->nr_pids; i++) {
		ret = try_on(events, job->pids[i]);
		ret = lacks_room(ret) ? ret : 0;
	}
	return ret;
}

/* Add @name to the job's events if it can be counted beside them. */
static int add_default(struct stat_job *job, const char *name)
{
	struct pmuuser__events *one, *tried = NULL;
	int ret = pmuuser__events_parse_here(name, &one);

	if (!ret && job->events)
		ret = pmuuser__events_copy(job->events, ALL_EVENTS, &tried);
	if (!ret)
		ret = pmuuser__events_add(&tried, &one->event[0]);
	if (!ret)
		ret = try_events(job, tried);
	if (!ret)
		ret = pmuuser__events_add(&job->events, &one->event[0]);
	pmuuser__events_free(tried);
	pmuuser__events_free(one);
	return ret;
}

static bool choose_events(struct stat_job *job)
{
	if (job->list[0])
		return !pmuuser__events_parse_here(job->list, &job->events) ||
		       !complain_of_library();

	for (size_t i = 0; i < ARRAY_SIZE(default_events); i++) {
		struct stat_skipped *skipped = &job->skipped[job->nr_skipped];

		if (!add_default(job, default_events[i]))
			continue;
		skipped->name = default_events[i];
		(void)snprintf(skipped->reason, sizeof(skipped->reason), "%s", pmuuser_error());
		job->nr_skipped++;
	}
	if (!job->events)
		complain("%s", job->skipped[0].reason);
	return job->events;
}

/* Commas or blanks separate them, as pgrep and pidof print them. */
static bool add_pids(struct stat_job *job, char *text)
{
	static const char separators[] = ", \t\r\n";
	unsigned long pid;
	char *rest;

	if (!text[strspn(text, separators)])
		return parse_number("-p", text, 1, INT_MAX, &pid);
	for (char *word = strtok_r(text, separators, &rest); word;
	     word = strtok_r(NULL, separators, &rest)) {
		unsigned int i = 0;

		if (!parse_number("-p", word, 1, INT_MAX, &pid))
			return false;
		while (i < job->nr_pids && job->pids[i] != (pid_t)pid)
			i++;
		if (i == MAX_PIDS) {
			complain("-p takes at most %d processes", MAX_PIDS);
			return false;
		}
		job->pids[i] = (pid_t)pid;
		job->nr_pids += i == job->nr_pids;
	}
	return true;
}

static bool set_format(struct stat_job *job, enum stat_format format)
{
	if (job->format != FORMAT_TEXT && job->format != format) {
		usage_error("stat", "choose JSON or CSV, not both");
		return false;
	}
	job->format = format;
	return true;
}

static bool take_option(struct stat_job *job, int option, char *value)
{
	switch (option) {
	case 'e':
		if (*value)
			return add_events(job, value);
		usage_error("stat", "the event list after -e is empty");
		return false;
	case 'p':
		return add_pids(job, value);
	case 'I':
		return parse_number("-I", value, 1, MAX_INTERVAL_MS, &job->interval_ms);
	case 'r':
		return parse_number("-r", value, 1, MAX_REPEAT, &job->repeat);
	case 'j':
		return set_format(job, FORMAT_JSON);
	case 'x':
		job->separator = strcmp(value, "\\t") ? value : "\t";
		if (*value && !strpbrk(value, "\"\r\n"))
			return set_format(job, FORMAT_CSV);
		usage_error("stat", "a separator cannot be empty, or hold a quote or a line break");
		return false;
	case 'c':
		return set_format(job, FORMAT_CSV);
	case 'o':
		job->path = value;
		return true;
	case 'a':
		job->append = true;
		return true;
	default:
		return false;
	}
}

static int check_job(const struct stat_job *job)
{
	if (!job->command && !job->nr_pids)
		return usage_error("stat", "give a command to run, or -p PID");
	if (job->repeat > 1 && !job->command)
		return usage_error("stat", "-r needs a command to repeat");
	if (job->repeat > 1 && job->interval_ms)
		return usage_error("stat", "-r and -I cannot be used together");
	if (job->append && !job->path)
		return usage_error("stat", "--append needs -o FILE");
	return STATUS_OK;
}

int cmd_stat(int argc, char **argv)
{
	static const struct option options[] = {
		{ "event", required_argument, NULL, 'e' },
		{ "events", required_argument, NULL, 'e' },
		{ "pid", required_argument, NULL, 'p' },
		{ "interval-print", required_argument, NULL, 'I' },
		{ "repeat", required_argument, NULL, 'r' },
		{ "json", no_argument, NULL, 'j' },
		{ "csv", no_argument, NULL, 'c' },
		{ "field-separator", required_argument, NULL, 'x' },
		{ "output", required_argument, NULL, 'o' },
		{ "append", no_argument, NULL, 'a' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	static struct stat_job job = { .repeat = 1, .separator = "," };
	char path[PATH_MAX];
	int option, status;

	while ((option = next_option(argc, argv, "+:e:p:I:r:jx:o:h", options)) != -1) {
		if (option == 'h') {
			fputs(help, stdout);
			return STATUS_OK;
		}
		if (!take_option(&job, option, optarg))
			return STATUS_OWN_FAILURE;
	}
	job.command = optind < argc ? argv + optind : NULL;
	if (check_job(&job) || !choose_events(&job) || pmuuser__machine(&job.machine))
		return STATUS_OWN_FAILURE;

	/* What cannot be found is left for exec to explain. */
	status = job.nr_pids || find_program(job.command[0], path) ? STATUS_OK :
								     check_program(path, NULL);
	if (!status)
		status = stat_run(&job);
	pmuuser__events_free(job.events);
	return status;
}

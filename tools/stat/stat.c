// SPDX-License-Identifier: MIT
/* pmuuser stat: its options. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "stat/choose.h"
#include "stat/repeat.h"

#define MAX_MS (24 * 60 * 60 * 1000UL)
#define MAX_REPEAT 1000000UL

/* The options that have no letter. */
enum {
	CSV = 256,
	APPEND,
	TOPDOWN,
	PASSES,
	PER_THREAD,
	TIMEOUT,
	INTERVAL_COUNT,
	LOG_FD,
	PLAIN,
	SCALE,
	NO_SCALE,
	BY_CORE,
	BY_OTHER
};

static const char help[] =
	"Usage: pmuuser stat [OPTION]... [--] COMMAND [ARG]...\n"
	"       pmuuser stat [OPTION]... -p PID|-t TID|-a|-C CPUS|-G CGROUP [-- COMMAND [ARG]...]\n\n"
	"Count a program with all its threads and children, whole and on each type of core.\n"
	"An event counts user code alone unless it ends in :k or :uk.\n\n"
	"  -e, --event EVENTS       a list, as 'pmuuser list' spells them; repeatable\n"
	"  -M, --metrics METRICS    such as ipc, mpki or NAME=EXPRESSION; repeatable\n"
	"      --topdown            the same as -M topdown\n"
	"  -d, --detailed           add cache events; twice, TLB events too\n"
	"      --passes             run COMMAND as often as it takes to count every event\n"
	"  -p, --pid PID[,PID]...   count these until they end, COMMAND does, or Ctrl-C\n"
	"  -t, --tid TID[,TID]...   the same for threads\n"
	"      --per-thread         with -p or -t, report each thread by itself\n"
	"  -a, --all-cpus           count whatever runs, until COMMAND ends or Ctrl-C\n"
	"  -C, --cpu CPUS           the same on these CPUs, such as 0-3,6\n"
	"  -G, --cgroup CGROUP      the same for this cgroup\n"
	"      --per-core           with those, report each core by itself\n"
	"  -A, --no-aggr            or each CPU\n"
	"      --scale              with those, let perf multiplex, and mark the estimates\n"
	"  -i, --no-inherit         leave out the threads and children that are started\n"
	"  -D, --delay MS           start to count after MS milliseconds\n"
	"      --timeout MS         stop after MS milliseconds, and end COMMAND\n"
	"      --interval-count N   the same after N intervals\n"
	"  -I, --interval-print MS  report what was counted in each MS milliseconds\n"
	"  -r, --repeat N           run COMMAND N times, and report the mean\n"
	"  -j, --json               write each report as one line of JSON\n"
	"      --json-output        the same\n"
	"  -B, --big-num            put commas in the table's numbers, as is the default\n"
	"      --no-big-num         do not\n"
	"      --csv                write CSV, with a header\n"
	"  -x, --field-separator S  the same, with S between the fields\n"
	"  -o, --output FILE        report to FILE, or '-' for stdout, instead of stderr\n"
	"      --append             add to FILE\n"
	"      --log-fd N           report to descriptor N\n"
	"  -h, --help               show this\n\n"
	"The exit status is COMMAND's, or 125 if counting fails.\n";

/* Commas or blanks separate them, as pgrep and pidof print them. */
static int add_pids(struct stat_job *job, const char *option, char *text)
{
	static const char separators[] = ", \t\r\n";
	unsigned long pid;
	char *rest;

	if (job->nr_pids && job->by_tid != (option[1] == 't'))
		return usage_error("-p and -t cannot be used together");
	job->by_tid = option[1] == 't';
	if (!text[strspn(text, separators)])
		return parse_number(option, text, 1, INT_MAX, &pid);
	for (char *word = strtok_r(text, separators, &rest); word;
	     word = strtok_r(NULL, separators, &rest)) {
		int ret = parse_number(option, word, 1, INT_MAX, &pid);
		unsigned int i = 0;

		if (ret)
			return ret;
		while (i < job->nr_pids && job->pids[i] != (pid_t)pid)
			i++;
		if (i == MAX_PIDS)
			return complain("%s takes at most %d numbers", option, MAX_PIDS);
		job->pids[i] = (pid_t)pid;
		job->nr_pids += i == job->nr_pids;
	}
	return 0;
}

static int set_format(struct stat_job *job, enum stat_format format)
{
	if (job->format != FORMAT_TEXT && job->format != format)
		return usage_error("choose JSON or CSV, not both");
	job->format = format;
	return 0;
}

static int set_log_fd(struct stat_job *job, const char *value)
{
	unsigned long fd;
	int ret = parse_number("--log-fd", value, 0, INT_MAX, &fd);

	job->out.fd = (int)fd;
	/* Later on, the number could be one of our own. */
	if (!ret && fcntl(job->out.fd, F_GETFD) < 0)
		return complain("descriptor %lu of --log-fd is not open", fd);
	return ret;
}

static int set_scope(struct stat_job *job, int option, const char *value)
{
	const char **scope = option == 'C' ? &job->cpu_list : &job->cgroup;

	if (*scope || !*value)
		return usage_error("give -%c once, and not empty", option);
	*scope = value;
	job->on_cpus = true;
	return 0;
}

static int take_option(struct stat_job *job, int option, char *value)
{
	switch (option) {
	case 'e':
		return add_to_list(job->list, "-e", value);
	case 'M':
	case TOPDOWN:
		return add_to_list(job->metric_list, "-M", option == 'M' ? value : "topdown");
	case 'd':
		job->detail++;
		return 0;
	case PASSES:
		job->in_passes = true;
		return 0;
	case 'p':
	case 't':
		return add_pids(job, option == 'p' ? "-p" : "-t", value);
	case PER_THREAD:
		job->per_thread = true;
		return 0;
	case 'i':
		job->no_inherit = true;
		return 0;
	case 'D':
		return parse_number("-D", value, 0, MAX_MS, &job->delay_ms);
	case TIMEOUT:
		return parse_number("--timeout", value, 1, MAX_MS, &job->timeout_ms);
	case INTERVAL_COUNT:
		return parse_number("--interval-count", value, 1, ULONG_MAX, &job->interval_count);
	case 'I':
		return parse_number("-I", value, 1, MAX_MS, &job->interval_ms);
	case 'r':
		return parse_number("-r", value, 1, MAX_REPEAT, &job->repeat);
	case 'j':
		return set_format(job, FORMAT_JSON);
	case 'x':
		job->separator = strcmp(value, "\\t") ? value : "\t";
		if (*value && !strpbrk(value, "\"\r\n"))
			return set_format(job, FORMAT_CSV);
		return usage_error("a separator cannot be empty, or hold a quote or a line break");
	case CSV:
		return set_format(job, FORMAT_CSV);
	case 'o':
		job->out.path = value;
		return 0;
	case APPEND:
		job->out.append = true;
		return 0;
	case LOG_FD:
		return set_log_fd(job, value);
	case 'B':
	case PLAIN:
		job->plain_numbers = option == PLAIN;
		return 0;
	case SCALE:
	case NO_SCALE:
		job->estimate = option == SCALE;
		return 0;
	case 'a':
		job->on_cpus = true;
		return 0;
	case 'C':
	case 'G':
		return set_scope(job, option, value);
	case 'A':
	case BY_CORE:
		job->cpu_parts = option == 'A' ? PER_CPU : PER_CORE;
		return 0;
	case BY_OTHER:
		return complain(
			"CPUs are reported together, by --per-core or by -A; choose others with -C");
	default:
		return bad_option();
	}
}

static int check_job(const struct stat_job *job)
{
	if (!job->command && !job->nr_pids && !job->on_cpus)
		return usage_error("give a command to run, or -p PID, or -a");
	if (job->on_cpus && (job->nr_pids || job->no_inherit))
		return usage_error("-a, -C and -G cannot be used with -p, -t or -i");
	if (job->cpu_parts && (!job->on_cpus || job->repeat > 1 || job->in_passes))
		return usage_error(
			"--per-core and -A need -a, -C or -G, and cannot be used with -r or --passes");
	if (job->in_passes && job->on_cpus && !job->command)
		return usage_error("--passes needs a command to run again");
	if (job->repeat > 1 && !job->command)
		return usage_error("-r needs a command to repeat");
	if (job->repeat > 1 && job->interval_ms)
		return usage_error("-r and -I cannot be used together");
	if (job->interval_count && !job->interval_ms)
		return usage_error("--interval-count needs -I MS");
	if (job->per_thread && (!job->nr_pids || job->repeat > 1))
		return usage_error("--per-thread needs -p or -t, and cannot be used with -r");
	if (job->in_passes && (job->nr_pids || job->interval_ms))
		return usage_error(
			"--passes runs a command again, so cannot be used with -p, -t or -I");
	if (job->out.path && job->out.fd != STDERR_FILENO)
		return usage_error("-o and --log-fd cannot be used together");
	if (job->out.append && !job->out.path && job->out.fd == STDERR_FILENO)
		return usage_error("--append needs -o FILE");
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
		{ "csv", no_argument, NULL, CSV },
		{ "field-separator", required_argument, NULL, 'x' },
		{ "output", required_argument, NULL, 'o' },
		{ "append", no_argument, NULL, APPEND },
		{ "metrics", required_argument, NULL, 'M' },
		{ "topdown", no_argument, NULL, TOPDOWN },
		{ "detailed", no_argument, NULL, 'd' },
		{ "passes", no_argument, NULL, PASSES },
		{ "tid", required_argument, NULL, 't' },
		{ "per-thread", no_argument, NULL, PER_THREAD },
		{ "no-inherit", no_argument, NULL, 'i' },
		{ "delay", required_argument, NULL, 'D' },
		{ "timeout", required_argument, NULL, TIMEOUT },
		{ "interval-count", required_argument, NULL, INTERVAL_COUNT },
		{ "interval", required_argument, NULL, 'I' },
		{ "log-fd", required_argument, NULL, LOG_FD },
		{ "json-output", no_argument, NULL, 'j' },
		{ "big-num", no_argument, NULL, 'B' },
		{ "no-big-num", no_argument, NULL, PLAIN },
		{ "scale", no_argument, NULL, SCALE },
		{ "no-scale", no_argument, NULL, NO_SCALE },
		{ "all-cpus", no_argument, NULL, 'a' },
		{ "cpu", required_argument, NULL, 'C' },
		{ "cgroup", required_argument, NULL, 'G' },
		{ "no-aggr", no_argument, NULL, 'A' },
		{ "per-core", no_argument, NULL, BY_CORE },
		{ "per-cluster", no_argument, NULL, BY_OTHER },
		{ "per-die", no_argument, NULL, BY_OTHER },
		{ "per-node", no_argument, NULL, BY_OTHER },
		{ "per-socket", no_argument, NULL, BY_OTHER },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	static struct stat_job job = { .repeat = 1, .separator = ",", .out.fd = STDERR_FILENO };
	int option, status;

	while ((option = next_option(argc, argv, "+:e:M:dp:t:iD:I:r:jBx:o:haAC:G:", options)) !=
	       -1) {
		if (option == 'h') {
			fputs(help, stdout);
			return STATUS_OK;
		}
		status = take_option(&job, option, optarg);
		if (status)
			return status;
	}
	job.command = optind < argc ? argv + optind : NULL;
	status = check_job(&job) ?: stat_choose(&job) ?: catch_signals() ?: stat_repeat(&job);
	stat_forget(&job);
	return status;
}

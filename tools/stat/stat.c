// SPDX-License-Identifier: MIT
/* pmuuser stat: its options. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "common/options.h"
#include "stat/ledger.h"

#define MAX_REPEAT 1000000UL

static const char help[] =
	"Usage: pmuuser stat [OPTION]... [--] COMMAND [ARG]...\n"
	"       pmuuser stat [OPTION]... -p PID|-t TID|-a|-C CPUS|-G CGROUPS [-- COMMAND [ARG]...]\n\n"
	"Count a program with all its threads and children, whole and on each type of core.\n"
	"An event counts user code alone unless it ends in :k or :uk.\n\n"
	"  -e, --event EVENTS       a list, as 'pmuuser list' spells them; repeatable\n"
	"  -M, --metrics METRICS    such as ipc, memory_bandwidth or NAME=EXPRESSION; repeatable\n"
	"      --topdown            the same as -M topdown\n"
	"  -d, --detailed           add cache events; twice, TLB events too\n"
	"      --passes             run COMMAND as often as it takes to count every event\n"
	"  -p, --pid PID[,PID]...   count these until they end, COMMAND does, or Ctrl-C\n"
	"  -t, --tid TID[,TID]...   the same for threads\n"
	"      --per-thread         with -p or -t, report each thread by itself\n"
	"  -a, --all-cpus           count whatever runs, until COMMAND ends or Ctrl-C\n"
	"  -C, --cpu CPUS           the same on these CPUs, such as 0-3,6\n"
	"  -G, --cgroup CGROUPS     the same for each of these names or wildcards; repeatable\n"
	"      --for-each-cgroup L  the same, with perf's regular expressions\n"
	"      --bpf-counters       count cgroups, -p or -t by BPF, which is cheaper for many\n"
	"      --per-core           with those, report each core by itself\n"
	"  -A, --no-aggr            or each CPU\n"
	"      --per-socket         or each socket; likewise --per-node\n"
	"      --per-channel        report each memory channel, or other uncore PMU, by itself\n"
	"      --per-instance       the same, with the halves of a channel apart\n"
	"      --scale              with those, let perf multiplex, and mark the estimates\n"
	"  -i, --no-inherit         leave out the threads and children that are started\n"
	"  -D, --delay MS           start to count after MS milliseconds, or if -1 when told to\n"
	"      --control HOW        take enable and disable from fifo:FILE[,ACKS] or fd:N[,ACKS]\n"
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

static struct stat_job job = { .repeat = 1, .out.fd = STDERR_FILENO };

/* Commas or blanks separate them, as pgrep and pidof print them. */
static int add_tasks(const char *option, char *text)
{
	if (job.nr_pids && job.by_tid != (option[1] == 't'))
		return usage_error("-p and -t cannot be used together");
	job.by_tid = option[1] == 't';
	return add_pids(job.pids, &job.nr_pids, option, text);
}

static int set_log_fd(char *value)
{
	unsigned long fd;
	int ret = parse_number("--log-fd", value, 0, INT_MAX, &fd);

	job.out.fd = (int)fd;
	/* Later on, the number could be one of our own. */
	if (!ret && fcntl(job.out.fd, F_GETFD) < 0)
		return complain("descriptor %lu of --log-fd is not open", fd);
	return ret;
}

static int add_processes(char *text)
{
	return add_tasks("-p", text);
}

static int add_threads(char *text)
{
	return add_tasks("-t", text);
}

static int add_cgroups(char *list)
{
	return cgroups_add(&job.cgroups, list, false);
}

static int add_cgroups_as_perf(char *list)
{
	return cgroups_add(&job.cgroups, list, true);
}

static int set_delay(char *text)
{
	return control_parse_delay(&job.control, text, &job.delay_ms);
}

static int add_detail(void)
{
	job.detail++;
	return 0;
}

static int add_topdown(void)
{
	return add_to_list(job.metric_list, "-M", "topdown");
}

static int choose_place(enum by_place place)
{
	if (job.by_place && job.by_place != place)
		return usage_error(
			"choose one of --per-instance, --per-channel, --per-node and --per-socket");
	job.by_place = place;
	return 0;
}

static int per_instance(void)
{
	return choose_place(BY_INSTANCE);
}

static int per_channel(void)
{
	return choose_place(BY_CHANNEL);
}

static int per_node(void)
{
	return choose_place(BY_NODE);
}

static int per_socket(void)
{
	return choose_place(BY_SOCKET);
}

static int refuse_grouping(void)
{
	return complain(
		"CPUs are reported together, or by --per-socket, --per-node, --per-core or -A; choose others with -C");
}

static int check_job(void)
{
	if (job.json && job.csv)
		return usage_error("choose JSON or CSV, not both");
	if (!*job.separator || strpbrk(job.separator, "\"\r\n"))
		return usage_error("a separator cannot be empty, or hold a quote or a line break");
	if (job.cpu_list && !*job.cpu_list)
		return usage_error("-C cannot be empty");
	if (job.by_bpf && !job.nr_pids && !job.cgroups.count)
		return usage_error(
			"--bpf-counters is for cgroups, -p or -t; nothing else gains by it");
	if (job.cgroups.listed && (job.repeat > 1 || job.in_passes))
		return usage_error("a list of cgroups cannot be used with -r or --passes");
	if (!job.command && !job.nr_pids && !job.on_cpus)
		return usage_error("give a command to run, or -p PID, or -a");
	if (job.on_cpus && (job.nr_pids || job.no_inherit))
		return usage_error("-a, -C and -G cannot be used with -p, -t or -i");
	if ((job.per_core || job.per_cpu) && (!job.on_cpus || job.repeat > 1 || job.in_passes))
		return usage_error(
			"--per-core and -A need -a, -C or -G, and cannot be used with -r or --passes");
	if (job.in_passes && job.on_cpus && !job.command)
		return usage_error("--passes needs a command to run again");
	if (job.repeat > 1 && !job.command)
		return usage_error("-r needs a command to repeat");
	if (job.repeat > 1 && job.interval_ms)
		return usage_error("-r and -I cannot be used together");
	if (job.interval_count && !job.interval_ms)
		return usage_error("--interval-count needs -I MS");
	if (job.per_thread && (!job.nr_pids || job.repeat > 1))
		return usage_error("--per-thread needs -p or -t, and cannot be used with -r");
	if (job.in_passes && (job.nr_pids || job.interval_ms))
		return usage_error(
			"--passes runs a command again, so cannot be used with -p, -t or -I");
	if (job.out.path && job.out.fd != STDERR_FILENO)
		return usage_error("-o and --log-fd cannot be used together");
	if (job.out.append && !job.out.path && job.out.fd == STDERR_FILENO)
		return usage_error("--append needs -o FILE");
	return STATUS_OK;
}

static const struct opt options[] = {
	OPT_LIST('e', "event", job.list),
	OPT_LIST('e', "events", job.list),
	OPT_LIST('M', "metrics", job.metric_list),
	OPT_ACTION(0, "topdown", add_topdown),
	OPT_ACTION('d', "detailed", add_detail),
	OPT_FLAG(0, "passes", &job.in_passes),
	OPT_VALUE('p', "pid", add_processes),
	OPT_VALUE('t', "tid", add_threads),
	OPT_FLAG(0, "per-thread", &job.per_thread),
	OPT_FLAG('a', "all-cpus", &job.on_cpus),
	OPT_ONCE('C', "cpu", &job.cpu_list, "with a list such as 0,2-3"),
	OPT_VALUE('G', "cgroup", add_cgroups),
	OPT_VALUE(0, "for-each-cgroup", add_cgroups_as_perf),
	OPT_FLAG(0, "bpf-counters", &job.by_bpf),
	OPT_FLAG(0, "per-core", &job.per_core),
	OPT_FLAG('A', "no-aggr", &job.per_cpu),
	OPT_ACTION(0, "per-cluster", refuse_grouping),
	OPT_ACTION(0, "per-die", refuse_grouping),
	OPT_ACTION(0, "per-node", per_node),
	OPT_ACTION(0, "per-socket", per_socket),
	OPT_ACTION(0, "per-channel", per_channel),
	OPT_ACTION(0, "per-instance", per_instance),
	OPT_FLAG(0, "scale", &job.estimate),
	OPT_CLEAR(0, "no-scale", &job.estimate),
	OPT_FLAG('i', "no-inherit", &job.no_inherit),
	OPT_VALUE('D', "delay", set_delay),
	OPT_TEXT(0, "control", &job.control.how),
	OPT_NUMBER(0, "timeout", &job.timeout_ms, 1, MAX_MS),
	OPT_NUMBER(0, "interval-count", &job.interval_count, 1, ULONG_MAX),
	OPT_NUMBER('I', "interval-print", &job.interval_ms, 1, MAX_MS),
	OPT_NUMBER('I', "interval", &job.interval_ms, 1, MAX_MS),
	OPT_NUMBER('r', "repeat", &job.repeat, 1, MAX_REPEAT),
	OPT_FLAG('j', "json", &job.json),
	OPT_FLAG('j', "json-output", &job.json),
	OPT_CLEAR('B', "big-num", &job.plain_numbers),
	OPT_FLAG(0, "no-big-num", &job.plain_numbers),
	OPT_FLAG(0, "csv", &job.csv),
	OPT_TEXT('x', "field-separator", &job.separator),
	OPT_TEXT('o', "output", &job.out.path),
	OPT_FLAG(0, "append", &job.out.append),
	OPT_VALUE(0, "log-fd", set_log_fd),
	{},
};

int cmd_stat(int argc, char **argv)
{
	char **command = parse_options(argc, argv, help, options, A_COMMAND);
	int status;

	job.command = *command ? command : NULL;
	job.on_cpus |= job.cpu_list || job.cgroups.count;
	job.nested = cgroups_nest(&job.cgroups);
	job.csv |= !!job.separator;
	job.separator = !job.separator ? "," : strcmp(job.separator, "\\t") ? job.separator : "\t";
	status = check_job() ?: control_open(&job.control) ?: catch_signals();
	/* Threads are counted wherever they run. */
	if (!status && job.by_bpf)
		status = ledger_prepare() ?:
				 check_library(pmuuser__choose_cpus(NULL, false, &job.cpus));
	status = status ?: stat_choose(&job) ?: stat_repeat(&job);
	counters_close(&job.early);
	pmuuser_metrics_close(job.metrics);
	cgroups_free(&job.cgroups);
	return status;
}

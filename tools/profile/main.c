// SPDX-License-Identifier: MIT
/* pmuuser profile: its options. It is a program apart, so that the rest needs no libdw. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/child.h"
#include "common/options.h"
#include "job.h"

#define DEFAULT_TOP 20
#define MAX_RING_KIB (1 << 20)
#define MAX_STACK_BYTES (UINT16_MAX - 7)
#define LOADS_EVENT "arm_spe/load_filter=1,jitter=1/"
#define NR_SYSCALLS 1024
#define MAX_RATE "/proc/sys/kernel/perf_event_max_sample_rate"

static const char usage[] =
	"Usage: pmuuser profile [OPTION]... [--] COMMAND [ARG]...\n"
	"       pmuuser profile [OPTION]... -p PIDS | -t TIDS | -a | -C CPUS | -G CGROUPS [COMMAND]\n"
	"       pmuuser profile [OPTION]... -i FILE | --diff OLD NEW\n"
	"\n"
	"Sample a command with its threads and children, and print the hot functions.\n"
	"With another target, sample that until it ends, Ctrl-C, or COMMAND ends.\n"
	"\n"
	"What to sample:\n"
	"  -e, --event LIST       events (cycles), or SYSTEM:TRACEPOINT, or arm_spe/TERMS/\n"
	"  -M, --metrics LIST     the events of these too, such as ipc, and show them by row\n"
	"  -F, --freq N           about N samples a second (999), or max\n"
	"  -c, --count N          or one after each N events\n"
	"      --off-cpu          time spent switched out, by stack\n"
	"      --wall             all the elapsed time, both running and switched out\n"
	"      --syscalls[=LIST]  time in each syscall, or in these, such as openat,read*\n"
	"      --calls LIST       time in each call of these functions, such as parse_*,free@libc\n"
	"      --in LIBRARY       the name or path of the library that has them, or kernel\n"
	"      --replace-return   time them at any price: an exception may end the program\n"
	"      --sharing          cache lines that threads contend for, by SPE\n"
	"      --line-size BYTES  the size of such a line (64)\n"
	"      --call-graph HOW   find stacks by fp (the default), dwarf[,BYTES] or none\n"
	"      --stack-bytes N    how much stack to copy for dwarf (16384)\n"
	"  -b, --branch-any       take branch records too, for -o or --by branch\n"
	"      --branch-filter LIST  only some, as by perf's -j, such as any_call,any_ret\n"
	"      --ring KIB         the size of each CPU's ring (512; for dwarf, up to 4096)\n"
	"  -D, --delay MS         start to sample after MS milliseconds, or if -1 when told to\n"
	"      --control HOW      take enable and disable from fifo:FILE[,ACKS] or fd:N[,ACKS]\n"
	"      --timeout MS       stop after MS milliseconds, and end COMMAND\n"
	"Whom:\n"
	"  -p, --pid LIST         running processes\n"
	"  -t, --tid LIST         threads\n"
	"  -a, --all-cpus         everything\n"
	"  -C, --cpu CPUS         everything on these CPUs, such as 0-3; or -p or -t there\n"
	"  -G, --cgroup LIST      cgroups\n"
	"Or what to read; -e then chooses among its events:\n"
	"  -i, --input FILE       a perf.data, from -o or from perf record\n"
	"      --diff OLD NEW     two of them, to show what has changed\n"
	"What a row is:\n"
	"      --by WHAT          a function (the default), process, thread, object or\n"
	"                         cgroup; a source of SPE's loads; or a branch\n"
	"      --callers FUNCTION  each function that calls this one\n"
	"      --callees FUNCTION  each function that this one calls\n"
	"      --sort HOW         by self (the default), or by total, with what it calls\n"
	"What to write; a FILE of - is stdout:\n"
	"  -n, --top N            so many rows (20; for --json, all); 0 is all\n"
	"      --lines            each function's hottest file and line\n"
	"      --no-inline        leave the functions that were inlined out of stacks\n"
	"      --full-names       do not shorten long C++ names\n"
	"  -j, --json             JSON instead of a table\n"
	"      --report FILE      put either there, and not on stderr\n"
	"      --folded FILE      each stack on a line, with its weight\n"
	"      --flamegraph FILE  a flame graph, in SVG\n"
	"      --pprof FILE       a profile for pprof\n"
	"  -o, --output FILE      a perf.data, for -i and for perf\n";

static struct profile_job job = { .options.size = sizeof(job.options), .top = ULONG_MAX };

/* The options that the library, or the job, takes in another form. */
static struct {
	char events[PMUUSER_MAX_LIST + 1], metrics[PMUUSER_MAX_LIST + 1];
	char cgroups[PMUUSER_MAX_LIST + 1], functions[PMUUSER_MAX_LIST + 1];
	char syscall_list[PMUUSER_MAX_LIST + 1], branch_filter[PMUUSER_MAX_LIST + 1];
	char **words;
	pid_t pids[MAX_PIDS], tids[MAX_PIDS];
	unsigned int nr_pids, nr_tids;
	const char *input, *callers, *callees, *some_syscalls;
	unsigned long stack_bytes, ring_kib;
	bool off_cpu, syscalls, branches, all_cpus, stacks, replace_return, no_inline, diff;
	bool wall, sharing;
} asked;

/* The place of @name in @names, or -1. */
static int place_of(char *name, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (names[i] && is_same_name(trim(name), names[i]))
			return (int)i;
	return -1;
}

static int set_stacks(char *how)
{
	static const char *const names[] = {
		[PMUUSER_STACKS_FRAME_POINTER] = "fp",
		[PMUUSER_STACKS_DWARF] = "dwarf",
		[PMUUSER_STACKS_NONE] = "none",
	};
	int stacks = place_of(strsep(&how, ","), names, ARRAY_SIZE(names));

	if (stacks < 0 || (how && stacks != PMUUSER_STACKS_DWARF))
		return usage_error("--call-graph takes fp, dwarf or none, or such as dwarf,8192");
	job.options.stacks = stacks;
	return how ? parse_number("--call-graph dwarf", how, 1, MAX_STACK_BYTES,
				  &asked.stack_bytes) :
		     0;
}

static int set_view(char *what)
{
	static const char *const names[] = {
		[VIEW_FUNCTIONS] = "function", [VIEW_PROCESSES] = "process",
		[VIEW_THREADS] = "thread",     [VIEW_OBJECTS] = "object",
		[VIEW_SOURCES] = "source",     [VIEW_CGROUPS] = "cgroup",
		[VIEW_BRANCHES] = "branch",
	};
	int view = place_of(what, names, ARRAY_SIZE(names));

	if (view < 0)
		return usage_error("--by takes function, process, thread, object, cgroup, source "
				   "or branch");
	job.view = view;
	return 0;
}

static int set_order(char *how)
{
	static const char *const names[] = { "self", "total" };
	int order = place_of(how, names, ARRAY_SIZE(names));

	job.by_total = order > 0;
	return order < 0 ? usage_error("--sort takes self or total; --by says what a row is") : 0;
}

static int set_frequency(char *text)
{
	char most[32];

	if (!is_same_name(trim(text), "max"))
		return parse_number("-F", text, 1, INT_MAX, &job.options.frequency);
	if (pmuuser__read_file(AT_FDCWD, MAX_RATE, most, sizeof(most)) <= 0)
		return complain("cannot read %s; give -F a number", MAX_RATE);
	return parse_number(MAX_RATE, most, 1, INT_MAX, &job.options.frequency);
}

static int add_processes(char *text)
{
	return add_pids(asked.pids, &asked.nr_pids, "-p", text);
}

static int add_threads(char *text)
{
	return add_pids(asked.tids, &asked.nr_tids, "-t", text);
}

static int set_delay(char *text)
{
	return control_parse_delay(&job.control, text, &job.delay_ms);
}

static bool is_syscall(const char *word)
{
	for (unsigned int number = 0; number < NR_SYSCALLS; number++)
		if (is_same_name(word, pmuuser_profile_syscall_name(number) ?: ","))
			return true;
	return false;
}

/* A command may follow --syscalls too, and some syscalls have the names of programs. */
static bool is_list_of_syscalls(char *const *words)
{
	char path[PATH_MAX];
	bool ends;

	if (!*words || **words == '-' || strchr(*words, '/'))
		return false;
	ends = words[1] && !strcmp(words[1], "--");
	if (strpbrk(*words, ",*?") || (ends && is_syscall(*words)))
		return true;
	return (ends || is_syscall(*words)) && find_program(*words, path);
}

static int add_syscalls(void)
{
	const char *list = asked.some_syscalls;

	if (!list && is_list_of_syscalls(asked.words + optind))
		list = asked.words[optind++];
	return list ? add_to_list(asked.syscall_list, "--syscalls", list) : 0;
}

static const struct opt table[] = {
	OPT_LIST('e', "event", asked.events),
	OPT_LIST('M', "metrics", asked.metrics),
	OPT_VALUE('F', "freq", set_frequency),
	OPT_NUMBER('c', "count", &job.options.period, 1, LONG_MAX),
	OPT_FLAG(0, "off-cpu", &asked.off_cpu),
	OPT_FLAG(0, "wall", &asked.wall),
	{ "syscalls", .flag = &asked.syscalls, .text = &asked.some_syscalls,
	  .action = add_syscalls },
	OPT_LIST(0, "calls", asked.functions),
	OPT_TEXT(0, "in", &job.options.object),
	OPT_FLAG(0, "replace-return", &asked.replace_return),
	OPT_FLAG(0, "sharing", &asked.sharing),
	OPT_NUMBER(0, "line-size", &job.line_bytes, 16, 4096),
	OPT_FLAG('g', NULL, &asked.stacks), /* perf's habit; stacks are always taken */
	OPT_VALUE(0, "call-graph", set_stacks),
	OPT_NUMBER(0, "stack-bytes", &asked.stack_bytes, 1, MAX_STACK_BYTES),
	OPT_FLAG('b', "branch-any", &asked.branches),
	OPT_LIST(0, "branch-filter", asked.branch_filter),
	OPT_NUMBER(0, "ring", &asked.ring_kib, 1, MAX_RING_KIB),
	OPT_VALUE('D', "delay", set_delay),
	OPT_TEXT(0, "control", &job.control.how),
	OPT_NUMBER(0, "timeout", &job.timeout_ms, 1, MAX_MS),
	OPT_VALUE('p', "pid", add_processes),
	OPT_VALUE('t', "tid", add_threads),
	OPT_FLAG('a', "all-cpus", &asked.all_cpus),
	OPT_ONCE('C', "cpu", &job.options.cpus, "with a list such as 0,2-3"),
	OPT_LIST('G', "cgroup", asked.cgroups),
	OPT_ONCE('i', "input", &asked.input, "or --diff for two files"),
	OPT_FLAG(0, "diff", &asked.diff),
	OPT_VALUE(0, "by", set_view),
	OPT_ONCE(0, "callers", &asked.callers, "with one function"),
	OPT_ONCE(0, "callees", &asked.callees, "with one function"),
	OPT_VALUE(0, "sort", set_order),
	OPT_NUMBER('n', "top", &job.top, 0, INT_MAX),
	OPT_FLAG(0, "lines", &job.lines),
	OPT_FLAG(0, "no-inline", &asked.no_inline),
	OPT_FLAG(0, "full-names", &job.full_names),
	OPT_FLAG('j', "json", &job.json),
	OPT_TEXT(0, "report", &job.outputs[OUTPUT_REPORT].path),
	OPT_TEXT(0, "folded", &job.outputs[OUTPUT_FOLDED].path),
	OPT_TEXT(0, "flamegraph", &job.outputs[OUTPUT_FLAME_GRAPH].path),
	OPT_TEXT(0, "pprof", &job.outputs[OUTPUT_PPROF].path),
	OPT_TEXT('o', "output", &job.options.perf_data),
	{},
};

static int choose_rows(void)
{
	if (!!job.view + !!asked.callers + !!asked.callees + asked.sharing > 1)
		return usage_error("give only one of --by, --callers, --callees and --sharing");
	if (job.line_bytes && !asked.sharing)
		return usage_error("--line-size is for --sharing");
	if (asked.sharing)
		job.view = VIEW_LINES;
	if ((job.view == VIEW_LINES || job.view == VIEW_BRANCHES) &&
	    (asked.diff || job.metric_list))
		return usage_error("--diff and -M do not apply to cache lines or branches");
	if (job.view == VIEW_CGROUPS && !*asked.cgroups)
		return usage_error("--by cgroup tells apart the cgroups of -G, so give those");
	if (asked.callers || asked.callees) {
		job.view = asked.callers ? VIEW_CALLERS : VIEW_CALLEES;
		job.focus = trim(must(strdup(asked.callers ?: asked.callees)));
	}
	if (job.top == ULONG_MAX)
		job.top = job.json ? 0 : DEFAULT_TOP;
	return 0;
}

static bool has_target(void)
{
	return asked.nr_pids || asked.nr_tids || asked.all_cpus || job.options.cpus ||
	       *asked.cgroups;
}

static int choose_target(struct pmuuser_profile_options *options)
{
	bool tasks = asked.nr_pids || asked.nr_tids;
	bool cpus = asked.all_cpus || (options->cpus && !tasks) || *asked.cgroups;

	if (cpus + !!asked.nr_pids + !!asked.nr_tids > 1)
		return usage_error("give processes or threads, or else -a or cgroups");
	if (!has_target() && !job.command)
		return usage_error("give a command to run, or -p, -t, -a, -C, -G or -i");
	options->target = cpus		? PMUUSER_TARGET_CPUS :
			  asked.nr_tids ? PMUUSER_TARGET_THREAD :
					  PMUUSER_TARGET_PROCESS;
	options->pids = asked.nr_tids ? asked.tids : asked.pids;
	options->nr_pids = asked.nr_pids + asked.nr_tids;
	options->cgroup = *asked.cgroups ? asked.cgroups : NULL;
	job.samples_command = !has_target();
	return 0;
}

/* Rows are in the order of the first event, and people look for where the cycles go. */
static int add_metrics(struct pmuuser_profile_options *options)
{
	const char *first = pmuuser_core_types() > 0 ? "cycles" : "task-clock";
	int ret;

	if (!job.metric_list)
		return 0;
	if (options->kind != PMUUSER_PROFILE_EVENT)
		return usage_error("metrics are of events, and not of waits or calls");
	ret = pmuuser_metrics_open(&job.metrics, job.metric_list, options->event ?: first);
	if (!ret)
		options->event = pmuuser_metrics_events(job.metrics);
	return check_library(ret);
}

static int sample(char **command)
{
	struct pmuuser_profile_options *options = &job.options;

	if (asked.off_cpu + asked.wall + asked.syscalls + !!options->function + asked.sharing > 1)
		return usage_error(
			"give only one of --off-cpu, --wall, --syscalls, --calls and --sharing");
	if (job.timeout_ms && job.timeout_ms <= job.delay_ms)
		return usage_error("--timeout counts from the start, so must be longer than -D");
	options->kind = asked.off_cpu	  ? PMUUSER_PROFILE_OFF_CPU :
			asked.wall	  ? PMUUSER_PROFILE_WALL :
			asked.syscalls	  ? PMUUSER_PROFILE_SYSCALLS :
			options->function ? PMUUSER_PROFILE_CALLS :
					    PMUUSER_PROFILE_EVENT;
	options->flags |= PMUUSER_PROFILE_ASK_JVM;
	if (asked.branches || job.view == VIEW_BRANCHES)
		options->flags |= PMUUSER_PROFILE_BRANCHES;
	if (!options->event && (asked.sharing || job.view == VIEW_SOURCES))
		options->event = asked.sharing ? PMUUSER_SHARING_EVENT : LOADS_EVENT;
	options->flags |= asked.replace_return ? PMUUSER_PROFILE_REPLACE_RETURN : 0;
	options->stack_bytes = asked.stack_bytes;
	options->ring_bytes = asked.ring_kib << 10;
	if (options->perf_data && !strcmp(options->perf_data, "-"))
		options->perf_data = "/dev/stdout";
	job.command = *command ? command : NULL;
	job.outputs[OUTPUT_REPORT].fd = STDERR_FILENO;
	return choose_target(options) ?: add_metrics(options) ?: profile_run(&job);
}

static bool asks_to_sample(const struct pmuuser_profile_options *options)
{
	return has_target() || options->frequency || options->period || options->function ||
	       options->object || options->stacks || options->perf_data || asked.off_cpu ||
	       asked.syscalls || asked.branches || asked.replace_return || asked.stack_bytes ||
	       asked.ring_kib || job.delay_ms || job.timeout_ms || job.control.how ||
	       job.control.starts_off || asked.wall || options->branch_filter;
}

static const char *path_to_read(const char *name)
{
	return name && !strcmp(name, "-") ? "/dev/stdin" : name;
}

/* No command needs stdout, so the report has it unless another output does. */
static int read_files(const char *new, const char *old)
{
	if (asks_to_sample(&job.options))
		return usage_error("a file has been sampled already, so give no target, no -o, and "
				   "no way of sampling");
	if (old && (job.metric_list || job.outputs[OUTPUT_PPROF].path))
		return usage_error("-M and --pprof are for one profile, and not for --diff");
	job.inputs[NEW] = path_to_read(new);
	job.inputs[OLD] = path_to_read(old);
	job.outputs[OUTPUT_REPORT].fd = STDOUT_FILENO;
	for (int i = OUTPUT_REPORT + 1; i < NR_OUTPUTS; i++)
		if (job.outputs[i].path && !strcmp(job.outputs[i].path, "-"))
			job.outputs[OUTPUT_REPORT].fd = STDERR_FILENO;
	return profile_read(&job);
}

static int cmd_profile(int argc, char **argv)
{
	const char *files[2] = { NULL };
	char **operands;

	asked.words = argv;
	operands = parse_options(argc, argv, usage, table, A_COMMAND);
	files[NEW] = asked.input;
	/* Its files are no command, so more options may follow each. */
	for (int i = OLD; asked.diff && *operands && i >= NEW && !asked.input; i--) {
		files[i] = *operands;
		optind++;
		operands = parse_options(argc, argv, usage, table, A_COMMAND);
	}
	if (asked.diff && (asked.input || !files[NEW] || *operands))
		return usage_error("--diff takes two files, the old and then the new");
	if (asked.input && *operands)
		return usage_error("-i reads a file, so runs no command");
	job.options.flags = PMUUSER_PROFILE_NAME_LATER |
			    (asked.no_inline ? 0 : PMUUSER_PROFILE_INLINED);
	job.options.event = *asked.events ? trim(asked.events) : NULL;
	job.options.function = *asked.functions ? asked.functions : NULL;
	job.options.syscalls = *asked.syscall_list ? asked.syscall_list : NULL;
	job.options.branch_filter = *asked.branch_filter ? asked.branch_filter : NULL;
	job.metric_list = *asked.metrics ? asked.metrics : NULL;
	return choose_rows() ?: files[NEW] ? read_files(files[NEW], files[OLD]) : sample(operands);
}

int main(int argc, char **argv)
{
	prepare_outputs();
	begin_command("profile", STATUS_OWN_FAILURE);
	return end_command(cmd_profile(argc, argv));
}

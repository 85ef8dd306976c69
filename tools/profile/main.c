// SPDX-License-Identifier: MIT
/* pmuuser profile: its options. It is a program apart, so that the rest needs no libdw. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "run.h"

#define DEFAULT_TOP 20
#define MAX_RING_KIB (1 << 20)

static const char usage[] =
	"Usage: pmuuser profile [OPTION]... [--] COMMAND [ARG]...\n"
	"       pmuuser profile [OPTION]... -p PID | -t TID | -a | -C CPUS | -G CGROUP [COMMAND]\n"
	"\n"
	"Sample a command with its threads and children, and print the hot functions.\n"
	"With another target, sample that until it ends, Ctrl-C, or COMMAND ends.\n"
	"\n"
	"What to sample:\n"
	"  -e, --event EVENT      an event (cycles), SYSTEM:TRACEPOINT or arm_spe/TERMS/\n"
	"  -F, --freq N           about N samples a second (999)\n"
	"  -c, --count N          or one after each N events\n"
	"      --off-cpu          time spent switched out, by stack\n"
	"      --syscalls         time in each syscall\n"
	"      --calls FUNCTION   time in each call of a function\n"
	"      --in FILE          the library that has it, if not the program\n"
	"      --call-graph HOW   find stacks by fp (the default), dwarf or none\n"
	"      --stack-bytes N    how much stack to copy for dwarf (16384)\n"
	"  -b, --branch-any       take branch records too, for -o\n"
	"      --ring KIB         the size of each CPU's ring (512; for dwarf, 4096)\n"
	"Whom:\n"
	"  -p, --pid PID          a running process\n"
	"  -t, --tid TID          one thread\n"
	"  -a, --all-cpus         everything\n"
	"  -C, --cpu CPUS         everything on these CPUs, such as 0-3\n"
	"  -G, --cgroup NAME      a cgroup\n"
	"What to write; a FILE of - is stdout:\n"
	"  -n, --top N            so many rows (20; for --json, all); 0 is all\n"
	"      --lines            each function's hottest file and line\n"
	"  -j, --json             JSON instead of a table\n"
	"      --report FILE      put either there, and not on stderr\n"
	"      --folded FILE      each stack on a line, with its weight\n"
	"      --flamegraph FILE  a flame graph, in SVG\n"
	"  -o, --output FILE      a perf.data, for perf report\n";

enum {
	OPT_OFF_CPU = UCHAR_MAX + 1,
	OPT_SYSCALLS,
	OPT_CALLS,
	OPT_IN,
	OPT_CALL_GRAPH,
	OPT_STACK_BYTES,
	OPT_RING,
	OPT_LINES,
	OPT_OUTPUTS, /* plus an enum output */
};

static const struct option long_options[] = {
	{ "event", required_argument, NULL, 'e' },
	{ "freq", required_argument, NULL, 'F' },
	{ "count", required_argument, NULL, 'c' },
	{ "off-cpu", no_argument, NULL, OPT_OFF_CPU },
	{ "syscalls", no_argument, NULL, OPT_SYSCALLS },
	{ "calls", required_argument, NULL, OPT_CALLS },
	{ "in", required_argument, NULL, OPT_IN },
	{ "call-graph", required_argument, NULL, OPT_CALL_GRAPH },
	{ "stack-bytes", required_argument, NULL, OPT_STACK_BYTES },
	{ "branch-any", no_argument, NULL, 'b' },
	{ "ring", required_argument, NULL, OPT_RING },
	{ "pid", required_argument, NULL, 'p' },
	{ "tid", required_argument, NULL, 't' },
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "cpu", required_argument, NULL, 'C' },
	{ "cgroup", required_argument, NULL, 'G' },
	{ "top", required_argument, NULL, 'n' },
	{ "lines", no_argument, NULL, OPT_LINES },
	{ "json", no_argument, NULL, 'j' },
	{ "report", required_argument, NULL, OPT_OUTPUTS + OUTPUT_REPORT },
	{ "folded", required_argument, NULL, OPT_OUTPUTS + OUTPUT_FOLDED },
	{ "flamegraph", required_argument, NULL, OPT_OUTPUTS + OUTPUT_FLAME_GRAPH },
	{ "output", required_argument, NULL, 'o' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static int set_kind(struct pmuuser_profile_options *options, uint32_t kind)
{
	if (options->kind && (options->kind != kind || options->function))
		return usage_error("give only one of --off-cpu, --syscalls and --calls");
	options->kind = kind;
	return 0;
}

static int set_target(struct pmuuser_profile_options *options, uint32_t target, unsigned long pid)
{
	if (options->pid || (options->target && options->target != target))
		return usage_error("give one process or one thread, or else CPUs or a cgroup");
	options->target = target;
	options->pid = (int32_t)pid;
	return 0;
}

static int set_stacks(struct pmuuser_profile_options *options, const char *how)
{
	static const char *const names[] = {
		[PMUUSER_STACKS_FRAME_POINTER] = "fp",
		[PMUUSER_STACKS_DWARF] = "dwarf",
		[PMUUSER_STACKS_NONE] = "none",
	};

	how += strspn(how, " \t");
	for (options->stacks = 0; options->stacks < ARRAY_SIZE(names); options->stacks++) {
		const char *rest = pmuuser__after(how, names[options->stacks]);

		if (rest && !rest[strspn(rest, " \t\r\n")])
			return 0;
	}
	return usage_error("--call-graph takes fp, dwarf or none");
}

static int take_number(struct profile_job *job, int option)
{
	struct pmuuser_profile_options *options = &job->options;
	unsigned long number;
	int ret;

	switch (option) {
	case 'F':
		ret = parse_number("-F", optarg, 1, INT_MAX, &number);
		options->frequency = number;
		return ret;
	case 'c':
		ret = parse_number("-c", optarg, 1, LONG_MAX, &number);
		options->period = number;
		return ret;
	case OPT_STACK_BYTES:
		ret = parse_number("--stack-bytes", optarg, 1, UINT16_MAX - 7, &number);
		options->stack_bytes = number;
		return ret;
	case OPT_RING:
		ret = parse_number("--ring", optarg, 1, MAX_RING_KIB, &number);
		options->ring_bytes = number << 10;
		return ret;
	case 'p':
		return parse_number("-p", optarg, 1, INT_MAX, &number) ?:
			       set_target(options, PMUUSER_TARGET_PROCESS, number);
	case 't':
		return parse_number("-t", optarg, 1, INT_MAX, &number) ?:
			       set_target(options, PMUUSER_TARGET_THREAD, number);
	case 'n':
		return parse_number("--top", optarg, 0, INT_MAX, &job->top);
	default:
		return bad_option();
	}
}

static int take_option(struct profile_job *job, int option)
{
	struct pmuuser_profile_options *options = &job->options;
	int ret;

	switch (option) {
	case 'e':
		if (options->event)
			return usage_error("a profile samples one event");
		options->event = optarg;
		return 0;
	case OPT_OFF_CPU:
		return set_kind(options, PMUUSER_PROFILE_OFF_CPU);
	case OPT_SYSCALLS:
		return set_kind(options, PMUUSER_PROFILE_SYSCALLS);
	case OPT_CALLS:
		ret = set_kind(options, PMUUSER_PROFILE_CALLS);
		options->function = optarg;
		return ret;
	case OPT_IN:
		options->object = optarg;
		return 0;
	case 'g': /* perf's habit; stacks are always taken */
		return 0;
	case OPT_CALL_GRAPH:
		return set_stacks(options, optarg);
	case 'b':
		options->flags |= PMUUSER_PROFILE_BRANCHES;
		return 0;
	case 'C':
		if (options->cpus)
			return usage_error("give -C once, with a list such as 0,2-3");
		options->cpus = optarg;
		return set_target(options, PMUUSER_TARGET_CPUS, 0);
	case 'G':
		if (options->cgroup)
			return usage_error("a profile samples one cgroup");
		options->cgroup = optarg;
		return set_target(options, PMUUSER_TARGET_CPUS, 0);
	case 'a':
		return set_target(options, PMUUSER_TARGET_CPUS, 0);
	case OPT_LINES:
		job->lines = true;
		return 0;
	case 'j':
		job->json = true;
		return 0;
	case 'o':
		options->perf_data = strcmp(optarg, "-") ? optarg : "/dev/stdout";
		return 0;
	case OPT_OUTPUTS ... OPT_OUTPUTS + NR_OUTPUTS - 1:
		job->outputs[option - OPT_OUTPUTS].path = optarg;
		return 0;
	default:
		return take_number(job, option);
	}
}

static int cmd_profile(int argc, char **argv)
{
	static struct profile_job job = { .options.size = sizeof(job.options),
					  .top = ULONG_MAX,
					  .outputs[OUTPUT_REPORT].fd = STDERR_FILENO };
	bool has_target;
	int option, ret;

	while ((option = next_option(argc, argv, "+:e:F:c:gbp:t:aC:G:n:jo:h", long_options)) !=
	       -1) {
		if (option == 'h') {
			fputs(usage, stdout);
			return STATUS_OK;
		}
		ret = take_option(&job, option);
		if (ret)
			return ret;
	}
	job.command = optind < argc ? argv + optind : NULL;
	has_target = job.options.pid || job.options.target;
	if (!job.command && !has_target)
		return usage_error("give a command to run, or -p, -t, -a, -C or -G");
	if (!has_target)
		job.options.flags |= PMUUSER_PROFILE_FROM_EXEC;
	if (job.top == ULONG_MAX)
		job.top = job.json ? 0 : DEFAULT_TOP;
	return profile_run(&job);
}

int main(int argc, char **argv)
{
	prepare_outputs();
	begin_command("profile", STATUS_OWN_FAILURE);
	return end_command(cmd_profile(argc, argv));
}

// SPDX-License-Identifier: MIT
/* pmuuser profile: its options. It is a program apart, so that the rest needs no libdw. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "common/options.h"
#include "job.h"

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
	"      --replace-return   time it at any price: an exception may end the program\n"
	"      --call-graph HOW   find stacks by fp (the default), dwarf or none\n"
	"      --stack-bytes N    how much stack to copy for dwarf (16384)\n"
	"  -b, --branch-any       take branch records too, for -o\n"
	"      --ring KIB         the size of each CPU's ring (512; for dwarf, up to 4096)\n"
	"Whom:\n"
	"  -p, --pid PID          a running process\n"
	"  -t, --tid TID          one thread\n"
	"  -a, --all-cpus         everything\n"
	"  -C, --cpu CPUS         everything on these CPUs, such as 0-3\n"
	"  -G, --cgroup NAME      a cgroup\n"
	"What to write; a FILE of - is stdout:\n"
	"  -n, --top N            so many rows (20; for --json, all); 0 is all\n"
	"      --lines            each function's hottest file and line\n"
	"      --no-inline        leave the functions that were inlined out of stacks\n"
	"  -j, --json             JSON instead of a table\n"
	"      --report FILE      put either there, and not on stderr\n"
	"      --folded FILE      each stack on a line, with its weight\n"
	"      --flamegraph FILE  a flame graph, in SVG\n"
	"  -o, --output FILE      a perf.data, for perf report\n";

static struct profile_job job = { .options.size = sizeof(job.options),
				  .top = ULONG_MAX,
				  .outputs[OUTPUT_REPORT].fd = STDERR_FILENO };

/* The options that the library takes in another form. */
static struct {
	const char *pid, *tid;
	unsigned long stack_bytes, ring_kib;
	bool off_cpu, syscalls, branches, all_cpus, stacks, replace_return, no_inline;
} asked;

static int set_stacks(char *how)
{
	static const char *const names[] = {
		[PMUUSER_STACKS_FRAME_POINTER] = "fp",
		[PMUUSER_STACKS_DWARF] = "dwarf",
		[PMUUSER_STACKS_NONE] = "none",
	};

	for (job.options.stacks = 0; job.options.stacks < ARRAY_SIZE(names); job.options.stacks++)
		if (is_same_name(trim(how), names[job.options.stacks]))
			return 0;
	return usage_error("--call-graph takes fp, dwarf or none");
}

static const struct opt table[] = {
	OPT_ONCE('e', "event", &job.options.event, "since a profile samples one event"),
	OPT_NUMBER('F', "freq", &job.options.frequency, 1, INT_MAX),
	OPT_NUMBER('c', "count", &job.options.period, 1, LONG_MAX),
	OPT_FLAG(0, "off-cpu", &asked.off_cpu),
	OPT_FLAG(0, "syscalls", &asked.syscalls),
	OPT_ONCE(0, "calls", &job.options.function, "with one function"),
	OPT_TEXT(0, "in", &job.options.object),
	OPT_FLAG(0, "replace-return", &asked.replace_return),
	OPT_FLAG('g', NULL, &asked.stacks), /* perf's habit; stacks are always taken */
	OPT_VALUE(0, "call-graph", set_stacks),
	OPT_NUMBER(0, "stack-bytes", &asked.stack_bytes, 1, UINT16_MAX - 7),
	OPT_FLAG('b', "branch-any", &asked.branches),
	OPT_NUMBER(0, "ring", &asked.ring_kib, 1, MAX_RING_KIB),
	OPT_ONCE('p', "pid", &asked.pid, "with one process"),
	OPT_ONCE('t', "tid", &asked.tid, "with one thread"),
	OPT_FLAG('a', "all-cpus", &asked.all_cpus),
	OPT_ONCE('C', "cpu", &job.options.cpus, "with a list such as 0,2-3"),
	OPT_ONCE('G', "cgroup", &job.options.cgroup, "with one cgroup"),
	OPT_NUMBER('n', "top", &job.top, 0, INT_MAX),
	OPT_FLAG(0, "lines", &job.lines),
	OPT_FLAG(0, "no-inline", &asked.no_inline),
	OPT_FLAG('j', "json", &job.json),
	OPT_TEXT(0, "report", &job.outputs[OUTPUT_REPORT].path),
	OPT_TEXT(0, "folded", &job.outputs[OUTPUT_FOLDED].path),
	OPT_TEXT(0, "flamegraph", &job.outputs[OUTPUT_FLAME_GRAPH].path),
	OPT_TEXT('o', "output", &job.options.perf_data),
	{},
};

static int choose_target(struct pmuuser_profile_options *options)
{
	bool cpus = asked.all_cpus || options->cpus || options->cgroup;
	const char *id = asked.pid ?: asked.tid;
	unsigned long number = 0;
	int ret = id ? parse_number(asked.pid ? "-p" : "-t", id, 1, INT_MAX, &number) : 0;

	if (cpus + !!asked.pid + !!asked.tid > 1)
		return usage_error("give one process or one thread, or else CPUs or a cgroup");
	if (!cpus && !id && !job.command)
		return usage_error("give a command to run, or -p, -t, -a, -C or -G");
	options->target = cpus	    ? PMUUSER_TARGET_CPUS :
			  asked.tid ? PMUUSER_TARGET_THREAD :
				      PMUUSER_TARGET_PROCESS;
	options->pid = (int32_t)number;
	options->flags |= cpus || id ? 0 : PMUUSER_PROFILE_FROM_EXEC;
	return ret;
}

static int cmd_profile(int argc, char **argv)
{
	char **command = parse_options(argc, argv, usage, table, A_COMMAND);
	struct pmuuser_profile_options *options = &job.options;

	if (asked.off_cpu + asked.syscalls + !!options->function > 1)
		return usage_error("give only one of --off-cpu, --syscalls and --calls");
	options->kind = asked.off_cpu	  ? PMUUSER_PROFILE_OFF_CPU :
			asked.syscalls	  ? PMUUSER_PROFILE_SYSCALLS :
			options->function ? PMUUSER_PROFILE_CALLS :
					    PMUUSER_PROFILE_EVENT;
	options->flags = asked.branches ? PMUUSER_PROFILE_BRANCHES : 0;
	options->flags |= asked.replace_return ? PMUUSER_PROFILE_REPLACE_RETURN : 0;
	options->flags |= PMUUSER_PROFILE_NAME_LATER | PMUUSER_PROFILE_ASK_JVM |
			  (asked.no_inline ? 0 : PMUUSER_PROFILE_INLINED);
	options->stack_bytes = asked.stack_bytes;
	options->ring_bytes = asked.ring_kib << 10;
	if (options->perf_data && !strcmp(options->perf_data, "-"))
		options->perf_data = "/dev/stdout";
	job.command = *command ? command : NULL;
	if (job.top == ULONG_MAX)
		job.top = job.json ? 0 : DEFAULT_TOP;
	return choose_target(options) ?: profile_run(&job);
}

int main(int argc, char **argv)
{
	prepare_outputs();
	begin_command("profile", STATUS_OWN_FAILURE);
	return end_command(cmd_profile(argc, argv));
}

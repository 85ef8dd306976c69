// SPDX-License-Identifier: MIT
/* pmuuser doctor: check each link from the PMU to a count, and name the cures. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands.h"
#include "common/child.h"
#include "common/options.h"
#include "doctor/report.h"

#define PATIENCE_NS (10 * NS_PER_S)
#define DEFAULT_REPORT "pmuuser-report.txt"

static const char usage[] =
	"Usage: pmuuser doctor [--report [FILE]]\n\n"
	"Check everything that counting depends on, name the cure for what is broken,\n"
	"and try real counts on every type of core. Exit with 1 if a check fails.\n"
	"Run it as the user who will count.\n\n"
	"  --report [FILE]  write it all, with the costs in cycles, to a file for a bug\n"
	"                   report (" DEFAULT_REPORT "). It names no host or user.\n";

static void check_reads(const struct facts *facts)
{
	if (!facts->direct)
		report(ON_ARM64 ? WARN : PASS, "reads", "by syscall: %s", facts->why_not_direct);
	else
		report(PASS, "reads", "direct, with no syscall");
}

/* Whoever comes here with a SIGILL from an mrs needs this line. */
static void check_bare_mrs(const struct facts *facts)
{
	if (facts->machine->family->no_pmccntr)
		report(PASS, "run", "serves perf programs alone: %s",
		       facts->machine->family->no_pmccntr);
	else if (facts->module.features & PMUUSER_FEATURE_BACKSTOP)
		report(PASS, "run",
		       "a program that dies of SIGILL on a PMU register works under 'pmuuser run PROGRAM'");
	else
		report(WARN, "run",
		       "with no kprobes, 'pmuuser run PROGRAM' cures SIGILL on reading pmccntr_el0, but not on setting the PMU up");
}

static int be_child(const void *arg)
{
	const struct trial *trial = arg;
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (enter_type(core_of(trial)))
		trial->check(trial);
	else
		finding(trial, SKIP, "its CPUs are offline, or outside this cpuset");
	return 0;
}

/* Run a check in a child, so that the report goes on if it traps or hangs. */
static void run_trial(const struct trial *trial)
{
	int ret = child_call(be_child, trial, now() + PATIENCE_NS);

	if (ret == -ETIMEDOUT || (ret > 0 && WIFSIGNALED(ret))) {
		finding(trial, FAIL, "the check %s (%s)", ret < 0 ? "hung" : "died",
			ret < 0 ? strerror(-ret) : strsignal(WTERMSIG(ret)));
		cure("report this as a bug, with this output and dmesg");
	} else if (ret < 0) {
		finding(trial, FAIL, "cannot run the check: %s", strerror(-ret));
		cure("it needs a new process: raise 'ulimit -u' or the container's limit");
	}
}

/* Run it on each core type, unless there is an @obstacle. */
static void trials(const char *link, trial_fn *check, const struct facts *facts,
		   const char *obstacle)
{
	if (obstacle)
		report(SKIP, link, "%s", obstacle);
	for (unsigned int type = 0; !obstacle && type < facts->machine->nr_types; type++)
		run_trial(&(struct trial){ link, check, facts, type });
}

/* A count of zero may also mean that perf would not tell, so see what opens. */
static bool has_cycles_alone(const struct facts *facts)
{
	struct pmuuser *set;
	bool none = false;

	for (unsigned int type = 0; type < facts->machine->nr_types; type++)
		none |= !facts->pmus[type].counters;
	if (!none || !facts->path)
		return false;
	if (pmuuser_open(&set, "instructions", 0))
		return true;
	pmuuser_close(set);
	return false;
}

static void run_cycle_trials(const struct facts *facts)
{
	report(WARN, "counters",
	       "there is a cycle counter and no general one, so a set can count 'cycles' and software events alone");
	cure("the hypervisor or firmware keeps the others; have it pass some on, or rent an instance type that has them");
	trials("count", check_cycles, facts, NULL);
}

static void run_trials(const struct facts *facts, bool have_perf)
{
	const char *no_set = NULL, *no_module = NULL, *no_perf = NULL;

	if (!facts->machine->nr_types)
		no_set = "there is no PMU";
	else if (facts->device_error && !have_perf)
		no_set = "neither the module nor perf can be used";
	no_module = facts->device_error ? "it needs the module's device" : no_set;
	if (!facts->loaded)
		no_perf = "it needs the module";
	else if (!have_perf)
		no_perf = "it needs perf_event_open()";

	trials("counters", check_counters, facts, no_set);
	trials("count", check_count, facts, no_set);
	trials("migration", check_migration, facts, no_set);
	trials("wrap", check_wrap, facts, no_module);
	trials("overflow", check_overflow, facts, no_perf);
}

static void run_checks(bool with_costs)
{
	struct facts facts;
	bool have_perf, cycles_alone;

	if (gather_facts(&facts)) {
		report(FAIL, "sysfs", "%s", pmuuser_error());
		return;
	}
	check_pmu(facts.machine);
	check_module(&facts);
	check_device(&facts);
	have_perf = check_perf(&facts);
	if (facts.path)
		check_reads(&facts);
	if (!facts.device_error)
		check_bare_mrs(&facts);
	cycles_alone = has_cycles_alone(&facts);
	if (cycles_alone)
		run_cycle_trials(&facts);
	else
		run_trials(&facts, have_perf);
	if (with_costs && facts.path)
		trials("cost", measure_costs, &facts, NULL);
	if (facts.machine->family->no_pmccntr || !facts.path)
		return;
	trials("cycles", check_divider, &facts, cycles_alone ? "it needs a general counter" : NULL);
	if (facts.module.features & PMUUSER_FEATURE_BACKSTOP)
		run_trial(&(struct trial){ "backstop", check_backstop, &facts, 0 });
}

static int examine(bool for_report)
{
	begin_report(for_report);
	describe_system();
	putchar('\n');
	run_checks(for_report);
	return end_report();
}

static int write_report(const char *path)
{
	int terminal = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	int status;

	if (!strcmp(path, "-"))
		return examine(true);
	if (!freopen(path, "we", stdout))
		return complain("cannot write %s: %m", path);
	status = examine(true);
	if (fflush(stdout) || ferror(stdout))
		return complain("cannot write %s: %m", path);
	dprintf(terminal, "Wrote %s: %s.\n", path, status ? "a check failed" : "no check failed");
	return status;
}

int cmd_doctor(int argc, char **argv)
{
	bool to_file = false;
	const char *path = NULL;
	const struct opt options[] = { OPT_MAYBE(0, "report", &to_file, &path), {} };
	char **words = parse_options(argc, argv, usage, options, SOME_OPERANDS);

	if (to_file && !path && *words)
		path = *words++;
	if (*words)
		return usage_error("unexpected argument '%s'", *words);
	return to_file ? write_report(path ?: DEFAULT_REPORT) : examine(false);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * One boot's worth of stress: workers that know their own counts, unmodified programs,
 * a bystander, and hazards that upset the machine under them. docs/stress.md is the manual.
 *
 * The run's clock is its number of migrations, so a seed means the same mix on
 * a fast host and a slow one.
 */
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stress.h"

#define BYSTANDER_NAP_US 60000
#define STRANGER 1001
#define MIN_POLL_US 5000
#define MIN_US_PER_MIGRATION 100

static const char *const names[NR_TOTALS] = {
	[MIGRATIONS] = "migrations",
	[HOTPLUGS] = "hotplugs",
	[PERF_STARTS] = "perf-starts",
	[RELOADS] = "reloads",
	[WORKLOADS] = "exact-workloads",
	[STOCK_PERF] = "exact-stock-perf-workloads",
	[PERF_PMU] = "exact-pmuuser-pmu-workloads",
	[FULL_GROUPS] = "exact-full-stock-groups",
	[PLAIN_WHOLE] = "whole-plain-workloads",
	[PLAIN_SHARED] = "plain-workloads-with-true-times",
	[PLAIN_RELOADS] = "plain-groups-open-at-a-reload",
	[RUN_WORKLOADS] = "exact-workloads-under-run",
	[SERVED_WORKLOADS] = "exact-served-workloads",
	[BYSTANDERS] = "bystander-checks",
	[SETS] = "sets",
	[OVERFLOWS] = "forced-overflows",
	[CLUSTERS_OFF] = "clusters-offline",
	[SUSPENDS] = "suspends",
	[PERF_TOOLS] = "perf-stat-runs",
	[SYSCTL_FLIPS] = "sysctl-flips",
	[WATCHDOG_FLIPS] = "watchdog-flips",
	[KILLS] = "kills",
	[STOPS] = "stops",
	[PTRACES] = "ptrace-stops",
	[FOREIGN_READS] = "foreign-reads",
	[FOREIGN_CLOSES] = "foreign-closes",
	[FORKS] = "forks",
	[THREADS] = "threads",
	[EXECS] = "execs",
	[VCPU_RUNS] = "vcpu-runs",
	[FAILED_OPENS] = "injected-open-failures",
};

struct run *run;

static const char *role = "supervisor";
static unsigned long seed, goal;

void fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fprintf(stderr, "stress: %s, at migration %lu: ", role, run->total[MIGRATIONS]);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
	_exit(1);
}

int must(int result, const char *what)
{
	if (result < 0)
		fail("%s: %s", what, strerror(-result));
	return result;
}

/* A wake-up costs as much as a migration, so look seldom. */
void await_migrations(unsigned long total)
{
	for (long left; (left = total - run->total[MIGRATIONS]) > 0;)
		usleep(MIN_POLL_US + left * MIN_US_PER_MIGRATION);
}

/* With serve=1, whoever can open the device is given a PMU. */
static bool stranger_can_mrs(void)
{
	bool can;

	setfsuid(STRANGER);
	can = can_mrs();
	setfsuid(0);
	return can;
}

void check_no_access(void)
{
	if (run->stock_rdpmc)
		return;
	if (stranger_can_mrs())
		fail("a thread with no set can read the counters");
	run->total[BYSTANDERS]++;
}

static void bystander_main(unsigned int index)
{
	while (!run->over) {
		pin(0, below(run->cpus));
		check_no_access();
		usleep(below(BYSTANDER_NAP_US));
		check_no_access();
	}
}

/* One upset at a random point of each interval. */
static void hazard_main(unsigned int index)
{
	const struct hazard *hazard = &hazards[index];

	for (unsigned long start = 0; start < goal; start += hazard->every) {
		unsigned long left = goal - start;

		await_migrations(start + below(left < hazard->every ? left : hazard->every));
		hazard->upset();
	}
	await_migrations(goal);
}

static pid_t spawn(const char *name, void (*body)(unsigned int), unsigned int index,
		   unsigned int stream)
{
	pid_t pid = fork();

	if (pid)
		return must(pid < 0 ? -errno : pid, "fork");
	role = name;
	seed_choices(seed, stream);
	body(index);
	_exit(0);
}

/* A worker's choices depend on its place and on how many have had that before it. */
static void spawn_worker(unsigned int index)
{
	static unsigned int lives[NR_WORKERS];

	run->worker[index].fd = -1;
	run->worker[index].pid =
		spawn("worker", worker_main, index, 100 + index + NR_WORKERS * lives[index]++);
}

static int worker_index(pid_t pid)
{
	for (int i = 0; i < NR_WORKERS; i++)
		if (run->worker[i].pid == pid)
			return i;
	return -1;
}

static void supervise(void)
{
	unsigned int hazards_left = nr_hazards;
	int status;
	pid_t pid;

	while ((pid = wait(&status)) > 0) {
		int index = worker_index(pid);

		if (WIFSIGNALED(status) && (index < 0 || WTERMSIG(status) != SIGKILL))
			fail("a %s died: %s", index < 0 ? "hazard, program or bystander" : "worker",
			     strsignal(WTERMSIG(status)));
		if (WIFEXITED(status) && WEXITSTATUS(status))
			fail("giving up");
		if (run->over)
			continue;
		if (index >= 0)
			spawn_worker(index);
		else if (!--hazards_left)
			run->over = true;
	}
}

int main(int argc, char **argv)
{
	struct meter meter;

	/* What a worker execs. */
	if (argc == 2 && !strcmp(argv[1], "--expect-no-access"))
		return stranger_can_mrs() &&
		       fputs("stress: access has outlived exec\n", stderr) >= 0;

	if (argc < 3 || !counts_are_exact()) {
		fputs("Usage, on the lab's model: stress_prog SEED MIGRATIONS [rdpmc]\n", stderr);
		return 2;
	}
	seed = strtoul(argv[1], NULL, 10);
	goal = strtoul(argv[2], NULL, 10);
	run = mmap(NULL, sizeof(*run), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (run == MAP_FAILED)
		return 2;
	run->cpus = nr_cpus();
	run->stock_rdpmc = argc > 3;
	run->faults = !prepare_fault_injection();
	must(set_perf_throttle(false), "lifting perf's throttle");
	prepare_hazards();

	/* The library reads sysfs once, which is slow here. Let every child have the result. */
	must(meter_open(&meter, 0), "the first open");
	meter_close(&meter);

	for (int i = 0; i < NR_WORKERS; i++)
		spawn_worker(i);
	for (int i = 0; i < NR_UNMODIFIED; i++)
		spawn("unmodified", unmodified_main, i, 50 + i);
	spawn("bystander", bystander_main, 0, 0);
	for (unsigned int i = 0; i < nr_hazards; i++)
		spawn(hazards[i].name, hazard_main, i, 1 + i);
	supervise();
	/* The hazards leave these as chance has it. */
	write_file(USER_ACCESS, "0");
	write_file(NMI_WATCHDOG, "0");
	write_file(SERVE, "0");
	set_perf_throttle(true);
	if (!module_is_idle())
		fail("nothing is open, yet the module is in use");

	for (int i = 0; i < NR_TOTALS; i++)
		printf("%s %lu\n", names[i], run->total[i]);
	return 0;
}

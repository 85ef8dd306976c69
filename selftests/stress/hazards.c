// SPDX-License-Identifier: GPL-2.0-only
/* What is done to the machine, and to the workers, while they count. */
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../kmod/full_group.h"
#include "stress.h"

#define MAX_PERF_EVENTS 256
#define EVENTS_TO_FILL_A_CPU 11

static bool watchdog_fits;

/* Let the workers run a little in the state that a hazard has made. */
static void linger(unsigned int migrations)
{
	await_migrations(run->total[MIGRATIONS] + below(migrations));
}

/* The thread that suspends the machine stays on its CPU while that loses power. */
static void sleep_the_machine(void)
{
	int state = must(prepare_suspend(), "preparing to suspend");
	struct workload workload = {};
	struct meter meter;
	struct step *step;

	if (!meter_open(&meter, 0)) {
		step = workload_write(&workload, state, "mem");
		if (!meter_run(&meter, &workload))
			fail("the set miscounted across suspend");
		must(step->result, "suspend");
		meter_close(&meter);
		run->total[SUSPENDS]++;
	}
	close(state);
}

static void hotplug(void)
{
	int cpu = below(run->cpus);
	struct cluster victims = { .first_cpu = cpu, .last_cpu = cpu };

	if (clusters(NULL) > 1 && one_in(5)) {
		victims = *cluster_of(cpu);
		run->total[CLUSTERS_OFF]++;
	}
	run->upsetting++;
	must(set_cluster_online(&victims, false), "taking a CPU offline");
	linger(100);
	must(set_cluster_online(&victims, true), "bringing a CPU online");
	run->total[HOTPLUGS] += victims.last_cpu - victims.first_cpu + 1;
	if (one_in(80))
		sleep_the_machine();
	run->upsetting--;
}

/* What perf stat -a or perf record -a asks of the kernel, at a fraction of the tool's cost. */
static void watch_every_cpu(void)
{
	int each = one_in(16) ? EVENTS_TO_FILL_A_CPU : 1 + below(2);
	uint64_t period = one_in(3) ? 1000000 + below(4000000) : 0;
	int fds[MAX_PERF_EVENTS], nr_fds = 0;

	for (int i = 0; i < each * run->cpus && i < MAX_PERF_EVENTS; i++) {
		int cpu = i % run->cpus, fd;
		struct perf_event_attr attr = one_in(4) ? stock_instructions(cluster_of(cpu)) :
							  stock_cycles(cluster_of(cpu));

		attr.sample_period = i < run->cpus ? period : 0;
		fd = perf_open(&attr, -1, cpu, -1);
		if (fd != -ENODEV)
			fds[nr_fds++] = must(fd, "opening a CPU's event");
	}
	linger(100);
	while (nr_fds--) {
		if (perf_count(fds[nr_fds]) == UINT64_MAX)
			fail("cannot read a CPU's event");
		close(fds[nr_fds]);
	}
}

/*
 * This process has no set, so it can have every counter that CPU-wide events leave.
 * Between its own upsets only the watchdog is one of those.
 */
static void fill_a_core(void)
{
	int cpu = below(run->cpus);
	unsigned long before = run->total[HOTPLUGS] + run->total[WATCHDOG_FLIPS];
	struct full_group group;
	bool exact;

	if (run->upsetting || read_number(NMI_WATCHDOG) > 0 || pin(0, cpu))
		return;
	full_group_open(&group, cluster_of(cpu), 32, false);
	exact = full_group_is_exact(&group);
	full_group_close(&group);
	unpin();
	if (run->upsetting || before != run->total[HOTPLUGS] + run->total[WATCHDOG_FLIPS])
		return;
	if (!exact)
		fail("a stock group that fills the core miscounted");
	run->total[FULL_GROUPS]++;
}

static void start_perf(void)
{
	fill_a_core();
	run->watching++;
	/* The tool gives up if a CPU goes offline as it starts. */
	if (one_in(64) && !shell("perf stat -a -e cycles,instructions sleep 0.05 2>/dev/null"))
		run->total[PERF_TOOLS]++;
	else
		watch_every_cpu();
	run->watching++;
	run->total[PERF_STARTS]++;
}

static void serve(bool on)
{
	must(write_file(SERVE, on ? "1" : "0"), "setting serve");
	run->serving = on && !on_apple();
}

static void reload(void)
{
	run->reload++;
	must(unload_module(), "unloading");
	must(load_module(one_in(3) ? "notifiers=0" : ""), "loading");
	serve(one_in(2));
	run->reload++;
	run->total[RELOADS]++;
}

static void flip(const char *path, enum total total)
{
	long value = read_number(path);

	if (value >= 0 && !write_file(path, value ? "0" : "1"))
		run->total[total]++;
}

static void flip_a_sysctl(void)
{
	if (watchdog_fits && one_in(8)) {
		run->upsetting++;
		flip(NMI_WATCHDOG, WATCHDOG_FLIPS);
		run->upsetting--;
	} else {
		flip(USER_ACCESS, SYSCTL_FLIPS);
	}
}

static void trace(pid_t pid)
{
	int status, signo = 0;

	if (ptrace(PTRACE_SEIZE, pid, 0, 0))
		return;
	ptrace(PTRACE_INTERRUPT, pid, 0, 0);
	for (int steps = below(6);; steps--) {
		if (waitpid(pid, &status, __WALL) != pid || !WIFSTOPPED(status))
			return;
		run->total[PTRACES]++;
		if (status >> 16 != PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP)
			signo = WSTOPSIG(status);
		if (signo || !steps)
			break;
		ptrace(PTRACE_SINGLESTEP, pid, 0, 0);
	}
	ptrace(PTRACE_DETACH, pid, 0, signo);
}

/* By now the descriptor may be closed, or another file's. */
static void read_from_afar(pid_t pid, int their_fd)
{
	int pidfd = syscall(SYS_pidfd_open, pid, 0);
	int fd = syscall(SYS_pidfd_getfd, pidfd, their_fd, 0);

	for (int i = 0; i < 4 && read_by_ioctl(fd) != UINT64_MAX; i++) {
		run->total[FOREIGN_READS]++;
		check_no_access();
	}
	close(fd);
	close(pidfd);
}

static void disturb_a_worker(void)
{
	unsigned int index = below(NR_WORKERS);
	pid_t pid = run->worker[index].pid;

	if (one_in(6)) {
		run->total[KILLS] += !kill(pid, SIGKILL);
	} else if (one_in(4)) {
		run->total[STOPS] += !kill(pid, SIGSTOP);
		usleep(below(20000));
		kill(pid, SIGCONT);
	} else if (one_in(2)) {
		trace(pid);
	} else {
		read_from_afar(pid, run->worker[index].fd);
	}
}

void prepare_hazards(void)
{
	struct pmuuser_ioc_info info;

	must(module_info(&info), "asking the module");
	/* The watchdog is one more pinned event, and the smallest PMU has no room for it. */
	watchdog_fits = __builtin_popcount(info.usable) > 5;
	serve(true);
}

const struct hazard hazards[] = {
	{ "hotplug", 1100, hotplug },	      { "perf", 1000, start_perf },
	{ "reload", 5000, reload },	      { "sysctl", 1000, flip_a_sysctl },
	{ "signals", 500, disturb_a_worker },
};
const unsigned int nr_hazards = ARRAY_SIZE(hazards);

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counting cgroups
 *
 * Cycles and instructions on four CPUs. A run is `stat` of `true`. Its peer is Debian 12's
 * `perf stat --for-each-cgroup`, which has no BPF. A switch is a yield between two processes,
 * each in one of the cgroups that are counted, less the same with nothing counted.
 *
 * boot: biglittle 6.12 --package libbpf1
 */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "stock.h"

#define TOP "/tmp/cgroups"
#define FEW 20
#define MANY 200
#define ROUNDS 100

/* Of FEW cgroups, and of MANY. */
struct costs {
	struct cost run[2];
	struct cost added[2];
};

static struct costs perf, ours, by_bpf;
static struct cost bare_switch;

DEFINE_LOOP(yield_loop, sched_yield())

static void put(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		err(1, "%s", path);
	close(fd);
}

static void make_cgroups(void)
{
	char path[64];

	if (mkdir(TOP, 0755) || mount("none", TOP, "cgroup2", 0, NULL))
		err(1, "cannot mount the cgroups");
	put(TOP "/cgroup.subtree_control", "+pids");
	for (int i = 0; i < MANY; i++) {
		snprintf(path, sizeof(path), TOP "/job%d", i);
		if (mkdir(path, 0755))
			err(1, "%s", path);
	}
}

static const char *list_of(int count)
{
	static char list[MANY * sizeof("job000,")];
	int used = 0;

	for (int i = 0; i < count; i++)
		used += sprintf(list + used, "%sjob%d", i ? "," : "", i);
	return list;
}

/* Only under SCHED_FIFO does each yield switch. */
static struct cost one_switch_of_cgroups(void)
{
	struct cost round;
	pid_t partner;

	put(TOP "/job3/cgroup.procs", "0");
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		err(1, "cannot change the scheduling policy");
	partner = fork();
	if (partner < 0)
		err(1, "fork");
	while (!partner)
		sched_yield();
	put(TOP "/job17/cgroup.procs", "0");

	/* perf stops the whole PMU while it switches events, the meter's too. */
	meter_close();
	yield_loop(NULL, ROUNDS);
	round = meter_measure(yield_loop, NULL, ROUNDS);
	meter_open(sched_getcpu());
	round.time_only = !meter_has_accesses();
	if (round.time_only)
		round.instructions = round.nanoseconds;

	kill(partner, SIGKILL);
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
	reap(partner);
	put(TOP "/cgroup.procs", "0");
	return cost_times(round, 0.5);
}

#define STAT(program, option, count, ...)                                             \
	COMMAND(program, "stat", "-a", option, "-e", TWO_EVENTS, "--for-each-cgroup", \
		list_of(count), __VA_ARGS__)

/* cat echoes a byte once the counting has begun, and ends it when its input closes. */
static struct cost added_by(const char *program, const char *option, int count)
{
	posix_spawn_file_actions_t actions;
	int in[2], out[2];
	struct cost cost;
	char byte = 0;
	pid_t pid;

	if (pipe2(in, O_CLOEXEC) || pipe2(out, O_CLOEXEC))
		err(1, "pipe");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, in[0], STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
	errno = posix_spawnp(&pid, program, &actions, NULL,
			     (char *const *)STAT(program, option, count, "-o", "/dev/null", "cat"),
			     environ);
	if (errno)
		err(1, "%s", program);
	posix_spawn_file_actions_destroy(&actions);
	close(out[1]);
	if (write(in[1], &byte, 1) != 1 || read(out[0], &byte, 1) != 1)
		errx(1, "%s did not start to count", program);
	cost = cost_plus(one_switch_of_cgroups(), -1, bare_switch);
	close_all(in, 2);
	close(out[0]);
	if (reap(pid))
		errx(1, "%s failed", program);
	return cost;
}

static struct costs costs_of(const char *program, const char *option)
{
	struct costs costs;

	for (int i = 0; i < 2; i++) {
		costs.run[i] = command_cost(STAT(program, option, i ? MANY : FEW, "true"));
		settle();
		costs.added[i] = added_by(program, option, i ? MANY : FEW);
	}
	return costs;
}

static void measure_peers(void)
{
	allow_many_files();
	make_cgroups();
	settle();
	bare_switch = one_switch_of_cgroups();
	perf = costs_of("perf", "--scale");
}

static void measure_ours(void)
{
	ours = costs_of("pmuuser", "--no-scale");
	by_bpf = costs_of("pmuuser", "--bpf-counters");
}

static const struct row rows[] = {
	{ "A run, 20 cgroups", "perf", &perf.run[0] },
	{ NULL, "pmuuser", &ours.run[0], &perf.run[0], 1 },
	{ NULL, "pmuuser by BPF", &by_bpf.run[0], &perf.run[0] },
	{ "A run, 200 cgroups", "perf", &perf.run[1] },
	{ NULL, "pmuuser", &ours.run[1], &perf.run[1] },
	{ NULL, "pmuuser by BPF", &by_bpf.run[1], &perf.run[1] },
	{ "Added to a switch, 20 cgroups", "perf", &perf.added[0] },
	{ NULL, "pmuuser", &ours.added[0], &perf.added[0] },
	{ NULL, "pmuuser by BPF", &by_bpf.added[0], &perf.added[0], 1 },
	{ "The same, 200 cgroups", "perf", &perf.added[1] },
	{ NULL, "pmuuser", &ours.added[1], &perf.added[1] },
	{ NULL, "pmuuser by BPF", &by_bpf.added[1], &perf.added[1], 1 },
	{ "By BPF, 200 beside 20", "pmuuser by BPF", &by_bpf.added[1], &by_bpf.added[0], 1.2 },
	{},
};

const struct group bench_group = { rows, measure_peers, measure_ours };

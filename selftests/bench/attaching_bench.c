// SPDX-License-Identifier: GPL-2.0-only
/*
 * Attaching to a process
 *
 * Four events, on a process whose threads sleep. The peer is a group of inherited stock events
 * for each thread on each PMU. It does not list the threads, look out for new ones, or make
 * sure that a descriptor is still its own.
 *
 * boot: quick biglittle 6.12
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "stock.h"

#define FEW 100
#define MANY 1000

struct figures {
	struct cost attach, read, stat, per_thread;
};

struct target {
	pid_t pid;
	pid_t tids[MANY];
	unsigned int threads;
	int fds[MANY * PMUUSER_MAX_CORE_TYPES * GROUP_SIZE];
	unsigned int nr_fds;
	struct pmuuser *set;
};

static struct figures perf_few, perf_many, ours_few, ours_many, fallback;
static struct target target;

static void *tell_and_sleep(void *fd)
{
	pid_t tid = gettid();

	if (write(*(int *)fd, &tid, sizeof(tid)) == sizeof(tid))
		pause();
	_exit(1);
}

static void start_target(unsigned int threads)
{
	pthread_attr_t attr;
	pthread_t thread;
	int ends[2];

	if (pipe(ends))
		err(1, "pipe");
	target.threads = threads;
	target.pid = fork();
	if (!target.pid) {
		pthread_attr_init(&attr);
		pthread_attr_setstacksize(&attr, 256 << 10);
		while (--threads)
			if (pthread_create(&thread, &attr, tell_and_sleep, &ends[1]))
				_exit(1);
		tell_and_sleep(&ends[1]);
	}
	close(ends[1]);
	for (unsigned int i = 0; i < threads; i++)
		if (read(ends[0], &target.tids[i], sizeof(pid_t)) != sizeof(pid_t))
			errx(1, "cannot start %u threads", threads);
	close(ends[0]);
}

static void end_target(void)
{
	kill(target.pid, SIGKILL);
	reap(target.pid);
	/* The kernel frees its events later, which must not count in the next figure. */
	sleep(2);
}

static void attach_stock(void *unused)
{
	const struct cluster *list;
	int count = clusters(&list);

	target.nr_fds = 0;
	for (unsigned int i = 0; i < target.threads; i++) {
		for (int type = 0; type < count; type++) {
			open_group_on(&list[type], target.tids[i], -1, &target.fds[target.nr_fds],
				      GROUP_SIZE, 0);
			target.nr_fds += GROUP_SIZE;
		}
	}
}

static void attach_ours(void *unused)
{
	must_succeed(pmuuser_attach_process(&target.set, FOUR_EVENTS, target.pid, 0));
}

DEFINE_LOOP(read_stock, read_groups(target.fds, target.nr_fds, GROUP_SIZE))
DEFINE_LOOP(read_ours, read_set(target.set))

static struct cost stat_cost(const char *program, const char *option)
{
	char pid[16];

	snprintf(pid, sizeof(pid), "%d", target.pid);
	return command_cost(COMMAND(program, "stat", option, "-p", pid, "true"));
}

static void measure_stock(struct figures *figures)
{
	figures->attach = meter_once(attach_stock, NULL);
	figures->read = meter_measure(read_stock, NULL, 1);
	close_all(target.fds, target.nr_fds);
}

static void measure_set(struct figures *figures)
{
	figures->attach = meter_once(attach_ours, NULL);
	figures->read = meter_measure(read_ours, NULL, 1);
	pmuuser_close(target.set);
}

static void measure_peers(void)
{
	allow_many_files();
	must_succeed(pmuuser_core_types());
	start_target(FEW);
	measure_stock(&perf_few);
	measure_set(&fallback);
	perf_few.stat = stat_cost("perf", "--big-num");
	perf_few.per_thread = stat_cost("perf", "--per-thread");
	end_target();
	start_target(MANY);
	measure_stock(&perf_many);
}

static void measure_ours(void)
{
	measure_set(&ours_many);
	end_target();
	start_target(FEW);
	measure_set(&ours_few);
	ours_few.stat = stat_cost("pmuuser", "--big-num");
	ours_few.per_thread = stat_cost("pmuuser", "--per-thread");
	end_target();
}

static const struct row rows[] = {
	{ "Attaching to 1,000 threads", "perf", &perf_many.attach },
	{ NULL, "pmuuser", &ours_many.attach, &perf_many.attach, 2.15 },
	{ "Reading them", "perf", &perf_many.read },
	{ NULL, "pmuuser", &ours_many.read, &perf_many.read, 1.5 },
	{ "Attaching to 100", "perf", &perf_few.attach },
	{ NULL, "pmuuser", &ours_few.attach, &perf_few.attach, 2.5 },
	{ NULL, "pmuuser, no module", &fallback.attach, &perf_few.attach },
	{ "Reading them", "perf", &perf_few.read },
	{ NULL, "pmuuser", &ours_few.read, &perf_few.read, 1.5 },
	{ NULL, "pmuuser, no module", &fallback.read, &perf_few.read },
	{ "stat -p of them, default events", "perf", &perf_few.stat },
	{ NULL, "pmuuser", &ours_few.stat, &perf_few.stat, 1 },
	{ "The same, with --per-thread", "perf", &perf_few.per_thread },
	{ NULL, "pmuuser", &ours_few.per_thread, &perf_few.per_thread, 1.35 },
	{},
};

const struct group bench_group = { rows, measure_peers, measure_ours };

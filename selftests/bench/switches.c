// SPDX-License-Identifier: GPL-2.0-only
/*
 * Context switches. A round passes the CPU to a partner process and gets it
 * back, so each of the two is switched out once and in once.
 */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bench.h"

#define ROUNDS 40
#define HOLDERS 4

static int there[2], back[2];

static long wake_and_wait(int out, int in)
{
	char byte = 0;

	return write(out, &byte, 1) + read(in, &byte, 1);
}

DEFINE_LOOP(wake_loop, wake_and_wait(there[1], back[0]))
DEFINE_LOOP(yield_loop, sched_yield())

static long switches_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void set_policy(int policy)
{
	struct sched_param param = { .sched_priority = policy == SCHED_FIFO };

	if (sched_setscheduler(0, policy, &param))
		err(1, "cannot change the scheduling policy");
}

static __attribute__((__noreturn__)) void partner(bool yields)
{
	char byte;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (yields)
		sched_yield();
	if (read(there[0], &byte, 1) == 1)
		while (wake_and_wait(back[1], there[0]) == 2)
			;
	_exit(0);
}

/* Only under SCHED_FIFO does every yield switch. */
static struct cost round_trip(bool yields)
{
	loop_fn *loop = yields ? yield_loop : wake_loop;
	struct cost cost;
	long switches;
	pid_t pid;

	if (pipe(there) || pipe(back))
		err(1, "pipe");
	if (yields)
		set_policy(SCHED_FIFO);
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid)
		partner(yields);

	loop(NULL, ROUNDS);
	switches = switches_so_far();
	loop(NULL, ROUNDS);
	if (switches_so_far() - switches < ROUNDS)
		errx(1, "the two processes do not take turns");
	cost = meter_measure(loop, NULL, ROUNDS);

	kill(pid, SIGKILL);
	reap(pid);
	set_policy(SCHED_OTHER);
	close_all(there, 2);
	close_all(back, 2);
	return cost;
}

static struct cost one_switch(bool yields)
{
	return cost_plus((struct cost){ .measured = true }, 0.5, round_trip(yields));
}

/*
 * Perf stops the whole PMU while it switches events, the meter included. That
 * leaves the clock, which in the lab counts instructions.
 */
static struct cost added_for_owner(enum pair_kind kind)
{
	struct pair pair = open_pair(kind);
	struct cost cost = cost_plus(round_trip(true), -2, figures[YIELD_ALONE]);

	close_pair(&pair);
	cost.instructions = cost.nanoseconds;
	cost.time_only = !in_lab();
	return cost;
}

void measure_switches(enum pair_kind kind)
{
	static const struct {
		enum figure wake, yield, owner;
	} results[] = {
		[PAIR_NONE] = { WAKE_ALONE, YIELD_ALONE },
		[PAIR_PERF] = { WAKE_BESIDE_PERF, YIELD_BESIDE_PERF, OWNER_PERF },
		[PAIR_OURS] = { WAKE_BESIDE_OURS, YIELD_BESIDE_OURS, OWNER_OURS },
	};

	/* Perf leaves the scheduler a second after the last task event is closed. */
	sleep(2);
	/* Even with nothing to hold: libc and the kernel do more for a threaded process. */
	start_holders(HOLDERS, kind);
	figures[results[kind].wake] = one_switch(false);
	figures[results[kind].yield] = one_switch(true);
	if (kind != PAIR_NONE)
		figures[results[kind].owner] = added_for_owner(kind);
	stop_holders();
}

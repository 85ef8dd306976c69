// SPDX-License-Identifier: GPL-2.0-only
/*
 * Context switches. A round passes the CPU to a partner process and gets it
 * back, so each of the two is switched out once and in once.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bench.h"

#define ROUNDS 100

struct trip {
	bool yields;
	bool both_own;
	enum pair_kind kind;
	unsigned int (*open)(int *fds, unsigned int arg);
	unsigned int arg;
	struct cost cost;
};

static struct cost bare_switch;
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

/*
 * Every round must take the same path. Only under SCHED_FIFO does each yield
 * switch, and SCHED_BATCH is the fair class without preemption on wake-up.
 */
static void set_policy(bool yields)
{
	struct sched_param param = { .sched_priority = yields };

	if (sched_setscheduler(0, yields ? SCHED_FIFO : SCHED_BATCH, &param))
		err(1, "cannot change the scheduling policy");
}

static __attribute__((__noreturn__)) void partner(const struct trip *trip)
{
	char byte;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (trip->both_own)
		open_other_pair(trip->kind);
	if (write(back[1], "", 1) != 1)
		_exit(1);
	while (trip->yields)
		sched_yield();
	if (read(there[0], &byte, 1) == 1)
		while (wake_and_wait(back[1], there[0]) == 2)
			;
	_exit(0);
}

static void *make_trip(void *arg)
{
	struct trip *trip = arg;
	loop_fn *loop = trip->yields ? yield_loop : wake_loop;
	unsigned int nr_fds = 0;
	int fds[MOST_EVENTS];
	struct pair pair;
	long switches;
	char ready;
	pid_t pid;

	if (pipe(there) || pipe(back))
		err(1, "pipe");
	set_policy(trip->yields);
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid)
		partner(trip);
	close(back[1]);
	if (read(back[0], &ready, 1) != 1)
		errx(1, "the partner did not start");
	pair = open_pair(trip->kind);
	if (trip->open)
		nr_fds = trip->open(fds, trip->arg);

	loop(NULL, ROUNDS);
	switches = switches_so_far();
	loop(NULL, ROUNDS);
	if (switches_so_far() - switches < ROUNDS)
		errx(1, "the two processes do not take turns");
	trip->cost = meter_measure(loop, NULL, ROUNDS);

	kill(pid, SIGKILL);
	reap(pid);
	close_pair(&pair);
	close_all(fds, nr_fds);
	close_all(there, 2);
	close(back[0]);
	return NULL;
}

/* In a new thread, since one that ever had an event keeps a context for perf to switch. */
static struct cost cost_of(struct trip trip)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, make_trip, &trip))
		errx(1, "cannot start a thread");
	pthread_join(thread, NULL);
	return trip.cost;
}

struct cost one_switch(bool yields)
{
	return cost_times(cost_of((struct trip){ .yields = yields }), 0.5);
}

void measure_bare_switch(void)
{
	settle();
	bare_switch = one_switch(true);
}

/*
 * Perf stops the whole PMU while it switches events, and a CPU's event would
 * give it more to do. On hardware that leaves the clock.
 */
static struct cost added_by(struct trip trip)
{
	struct cost cost;

	meter_close();
	cost = cost_plus(cost_of(trip), -2, bare_switch);
	meter_open(sched_getcpu());
	cost.time_only = !meter_has_accesses();
	if (cost.time_only)
		cost.instructions = cost.nanoseconds;
	return cost;
}

struct cost added_for_owner(enum pair_kind kind)
{
	return added_by((struct trip){ .yields = true, .kind = kind });
}

struct cost added_for_events(unsigned int (*open)(int *fds, unsigned int arg), unsigned int arg)
{
	return added_by((struct trip){ .yields = true, .open = open, .arg = arg });
}

struct cost added_for_two_owners(enum pair_kind kind)
{
	struct cost both =
		added_by((struct trip){ .yields = true, .both_own = true, .kind = kind });

	return cost_times(both, 0.5);
}

void settle(void)
{
	sleep(2);
}

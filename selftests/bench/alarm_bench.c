// SPDX-License-Identifier: GPL-2.0-only
/*
 * Alarms
 *
 * A round arms a countdown of instructions, runs until it overflows, and takes the signal. The
 * countdown itself is taken off. The peer is a stock event, armed by `PERF_EVENT_IOC_PERIOD` and
 * `PERF_EVENT_IOC_REFRESH`.
 *
 * boot: quick biglittle 6.12
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "bench.h"

#define COUNTDOWN 20000
#define ROUNDS 20

static struct cost perf, ours;
static int rang, fd;

static void ring(int signo)
{
	__atomic_store_n(&rang, 1, __ATOMIC_RELAXED);
}

static int wait_for_ring(bool failed)
{
	if (failed)
		errx(1, "cannot arm an alarm");
	while (!__atomic_load_n(&rang, __ATOMIC_RELAXED))
		;
	__atomic_store_n(&rang, 0, __ATOMIC_RELAXED);
	return 0;
}

static bool arm_stock(void)
{
	uint64_t period = COUNTDOWN;

	return ioctl(fd, PERF_EVENT_IOC_PERIOD, &period) || ioctl(fd, PERF_EVENT_IOC_REFRESH, 1);
}

DEFINE_LOOP(stock_round, wait_for_ring(arm_stock()))
DEFINE_LOOP(our_round, wait_for_ring(pmuuser_alarm_arm(arg, COUNTDOWN)))

static struct cost cost_of_round(loop_fn loop, void *arg)
{
	struct cost cost;

	signal(SIGUSR1, ring);
	cost = meter_measure(loop, arg, ROUNDS);
	cost.instructions -= COUNTDOWN;
	return cost;
}

static void measure_peers(void)
{
	struct f_owner_ex owner = { .type = F_OWNER_TID, .pid = gettid() };
	struct perf_event_attr attr = stock_event(1);

	attr.sample_period = COUNTDOWN;
	attr.disabled = 1;
	fd = perf_open(&attr, 0, -1, -1);
	if (fd < 0 || fcntl(fd, F_SETOWN_EX, &owner) || fcntl(fd, F_SETSIG, SIGUSR1) ||
	    fcntl(fd, F_SETFL, O_ASYNC))
		errx(1, "cannot open a stock event that signals");
	perf = cost_of_round(stock_round, NULL);
	close(fd);
}

static void measure_ours(void)
{
	struct pmuuser_alarm *alarm;

	if (pmuuser_alarm_open(&alarm, "instructions", 0, 0, SIGUSR1, 0))
		errx(1, "%s", pmuuser_error());
	ours = cost_of_round(our_round, alarm);
	pmuuser_alarm_close(alarm);
}

static const struct row rows[] = {
	{ "Arm, overflow and signal", "perf", &perf },
	{ NULL, "pmuuser_alarm_arm", &ours, &perf, 1.1 },
	{},
};

const struct group bench_group = { rows, measure_peers, measure_ours };

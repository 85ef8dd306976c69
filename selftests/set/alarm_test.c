// SPDX-License-Identifier: GPL-2.0-only
/* A signal to a chosen thread after so many events. */
#include "perf_events.h"

#define PERIOD 300000
/* Real hardware takes its interrupts late. */
#define SKID (counts_are_exact() ? 2000 : 200000)

static struct pmuuser_alarm *bell;
static int rings, rearms, signal_fd;
static uint64_t count_at_ring;
static pid_t hearer;

static void on_ring(int signo, siginfo_t *info, void *context)
{
	pmuuser_alarm_read(bell, &count_at_ring);
	hearer = gettid();
	signal_fd = info->si_fd;
	if (rings++ < rearms)
		pmuuser_alarm_arm(bell, PERIOD);
}

/* clang-format off */
FIXTURE(alarms) { int fds; };
/* clang-format on */

FIXTURE_SETUP(alarms)
{
	struct sigaction action = { .sa_sigaction = on_ring, .sa_flags = SA_SIGINFO | SA_RESTART };

	self->fds = open_fds();
	NEED_MODULE();
	NEED(counts_are_exact() || !in_lab(), "stock QEMU interrupts far too late");
	sigaction(SIGRTMIN, &action, NULL);
}

FIXTURE_TEARDOWN(alarms)
{
	pmuuser_alarm_close(bell);
}

static int open_bell(pid_t counted, pid_t signalled)
{
	return pmuuser_alarm_open(&bell, "instructions", counted, signalled, SIGRTMIN, 0);
}

TEST_F(alarms, it_rings_once_after_a_countdown_over_every_cluster)
{
	ASSERT_EQ(0, open_bell(0, 0));
	hop(PERIOD / HOPS);
	EXPECT_EQ(0, rings);
	ASSERT_EQ(0, pmuuser_alarm_arm(bell, PERIOD));
	hop(PERIOD / HOPS * 4);
	EXPECT_EQ(1, rings);
	EXPECT_ABOUT(PERIOD, SKID, count_at_ring);
	EXPECT_EQ(gettid(), hearer);
	EXPECT_EQ(pmuuser_alarm_fd(bell), signal_fd);
}

TEST_F(alarms, the_handler_can_arm_it_again)
{
	ASSERT_EQ(0, open_bell(0, 0));
	rearms = 5;
	ASSERT_EQ(0, pmuuser_alarm_arm(bell, PERIOD));
	hop(PERIOD / HOPS * 8);
	EXPECT_EQ(6, rings);
	EXPECT_ABOUT(PERIOD, SKID, count_at_ring);
}

TEST_F(alarms, arming_again_or_cancelling_drops_the_countdown)
{
	ASSERT_EQ(0, open_bell(0, 0));
	for (int i = 0; i < 5; i++) {
		ASSERT_EQ(0, pmuuser_alarm_arm(bell, PERIOD));
		spin(PERIOD / 4);
	}
	ASSERT_EQ(0, pmuuser_alarm_cancel(bell));
	spin(PERIOD);
	EXPECT_EQ(0, rings);

	ASSERT_EQ(0, pmuuser_alarm_arm(bell, PERIOD));
	spin(4 * PERIOD);
	EXPECT_EQ(1, rings);
}

TEST_F(alarms, one_thread_hears_of_anothers_events)
{
	struct puppet worker, listener;

	puppet_start(&worker, true);
	puppet_start(&listener, true);
	ASSERT_EQ(0, open_bell(worker.tid, listener.tid));
	ASSERT_EQ(0, pmuuser_alarm_arm(bell, PERIOD));
	hop(PERIOD / HOPS);
	puppet_do(&listener, hop, PERIOD / HOPS);
	EXPECT_EQ(0, rings);
	puppet_do(&worker, hop, PERIOD / HOPS);
	EXPECT_EQ(1, rings);
	EXPECT_EQ(listener.tid, hearer);
	EXPECT_ABOUT(PERIOD, SKID, count_at_ring);
	puppet_end(&worker);
	puppet_end(&listener);
}

TEST_F(alarms, the_shortest_and_longest_countdowns_work)
{
	ASSERT_EQ(0, open_bell(0, 0));
	ASSERT_EQ(0, pmuuser_alarm_arm(bell, INT64_MAX));
	hop(PERIOD / HOPS);
	EXPECT_EQ(0, rings);
	for (int i = 1; i <= 50; i++) {
		ASSERT_EQ(0, pmuuser_alarm_arm(bell, 1));
		spin(SKID);
		ASSERT_EQ(i, rings);
	}
}

TEST_F(alarms, a_set_on_the_same_thread_is_not_disturbed)
{
	struct pmuuser *set;

	ASSERT_EQ(0, open_bell(0, 0));
	ASSERT_EQ(0, pmuuser_open(&set, "instructions", 0));
	ASSERT_EQ(0, pmuuser_alarm_arm(bell, PERIOD));
	hop(PERIOD / HOPS);
	EXPECT_EQ(1, rings);
	EXPECT_ABOUT(2 * PERIOD, 2 * HOP_OVERHEAD, pmuuser_read(set, 0));
	pmuuser_close(set);
}

TEST_F(alarms, bad_requests_fail_and_leak_nothing)
{
	struct puppet gone;

	puppet_start(&gone, false);
	puppet_end(&gone);
	EXPECT_EQ(-ESRCH, pmuuser_alarm_open(&bell, "cycles", gone.tid, 0, SIGUSR1, 0));
	EXPECT_EQ(-ESRCH, pmuuser_alarm_open(&bell, "cycles", 0, gone.tid, SIGUSR1, 0));
	EXPECT_EQ(-EINVAL, pmuuser_alarm_open(&bell, "cycles,instructions", 0, 0, SIGUSR1, 0));
	EXPECT_EQ(-EOPNOTSUPP, pmuuser_alarm_open(&bell, "page-faults", 0, 0, SIGUSR1, 0));
	EXPECT_EQ(-EINVAL, pmuuser_alarm_open(&bell, "cycles", 0, 0, 0, 0));
	EXPECT_EQ(-EINVAL, pmuuser_alarm_open(&bell, "cycles", 0, 0, NSIG, 0));
	EXPECT_EQ(-EINVAL, pmuuser_alarm_open(&bell, "cycles", 0, 0, SIGUSR1, 1));
	EXPECT_EQ(NULL, bell);
	EXPECT_EQ(self->fds, open_fds());

	ASSERT_EQ(0, open_bell(0, 0));
	EXPECT_EQ(-EINVAL, pmuuser_alarm_arm(bell, 0));
	EXPECT_EQ(-EINVAL, pmuuser_alarm_arm(bell, 1ULL << 63));
}

TEST_HARNESS_MAIN

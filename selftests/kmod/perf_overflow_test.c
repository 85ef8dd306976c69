// SPDX-License-Identifier: GPL-2.0-only
/* Overflow signals and samples on the "pmuuser" PMU. */
#include <poll.h>
#include <time.h>

#include "perf_events.h"

/* The most ticks by which rr lets a signal be late, on the cores where that is least. */
#define RR_SKID 1000
#define PERIOD 100000
#define RING_PAGES 128

static int event_fd, signal_code;
static unsigned long signals;
static uint64_t count_at_signal;

static void on_overflow(int signo, siginfo_t *info, void *context)
{
	count_at_signal = perf_count(event_fd);
	signal_code = info->si_code;
	signals++;
}

/* A real-time signal queues, so that one sent twice is heard twice. */
static int open_signalling(struct perf_event_attr *attr, pid_t tid)
{
	struct sigaction action = { .sa_sigaction = on_overflow,
				    .sa_flags = SA_SIGINFO | SA_RESTART };

	sigaction(SIGRTMIN, &action, NULL);
	event_fd = perf_open(attr, tid, -1, -1);
	fcntl(event_fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, tid ? tid : gettid() });
	fcntl(event_fd, F_SETSIG, SIGRTMIN);
	fcntl(event_fd, F_SETFL, O_ASYNC);
	/* Have the dynamic linker do its work now. */
	perf_count(event_fd);
	return event_fd;
}

static void restart(uint64_t period, unsigned long request)
{
	signals = 0;
	ioctl(event_fd, PERF_EVENT_IOC_RESET, 0);
	ioctl(event_fd, PERF_EVENT_IOC_PERIOD, &period);
	ioctl(event_fd, request, request == PERF_EVENT_IOC_REFRESH);
}

static uint64_t stop(void)
{
	ioctl(event_fd, PERF_EVENT_IOC_DISABLE, 0);
	return perf_count(event_fd);
}

/* clang-format off */
FIXTURE(overflow) { struct perf_event_attr attr; };
/* clang-format on */

FIXTURE_SETUP(overflow)
{
	NEED_MODULE();
	NEED(counts_are_exact() || !in_lab(), "stock QEMU counts no branches, and interrupts late");
	self->attr = generic_event(BRANCHES);
	self->attr.sample_period = PERIOD;
}

FIXTURE_TEARDOWN(overflow)
{
}

TEST_F(overflow, the_period_runs_on_from_cluster_to_cluster)
{
	ASSERT_GE(open_signalling(&self->attr, 0), 0);
	ioctl(event_fd, PERF_EVENT_IOC_ENABLE, 0);
	for (int i = 0; i < 5; i++)
		hop(PERIOD * 41 / 100);
	EXPECT_EQ(20, stop() / PERIOD);
	EXPECT_EQ(20, signals);
	EXPECT_EQ(POLL_IN, signal_code);
	EXPECT_ABOUT(20 * PERIOD, RR_SKID, count_at_signal);
}

TEST_F(overflow, refresh_allows_so_many_and_then_disables)
{
	uint64_t count;

	ASSERT_GE(open_signalling(&self->attr, 0), 0);
	ASSERT_EQ(0, ioctl(event_fd, PERF_EVENT_IOC_REFRESH, 3));
	hop(PERIOD);
	EXPECT_EQ(3, signals);
	EXPECT_EQ(POLL_HUP, signal_code);
	count = perf_count(event_fd);
	EXPECT_ABOUT(3 * PERIOD, RR_SKID, count);

	ASSERT_EQ(0, ioctl(event_fd, PERF_EVENT_IOC_REFRESH, 1));
	hop(PERIOD);
	EXPECT_EQ(4, signals);
	EXPECT_ABOUT(4 * PERIOD, RR_SKID, perf_count(event_fd));
}

TEST_F(overflow, period_restarts_the_countdown_and_reset_does_not)
{
	uint64_t period = PERIOD;

	ASSERT_GE(open_signalling(&self->attr, 0), 0);
	ioctl(event_fd, PERF_EVENT_IOC_ENABLE, 0);
	for (int i = 0; i < 6; i++) {
		pin(0, tour_cpu(i));
		spin(PERIOD * 3 / 4);
		ASSERT_EQ(0, ioctl(event_fd, PERF_EVENT_IOC_PERIOD, &period));
	}
	EXPECT_EQ(0, signals);
	spin(PERIOD * 3 / 4);
	ioctl(event_fd, PERF_EVENT_IOC_RESET, 0);
	spin(PERIOD / 2);
	EXPECT_EQ(1, signals);
	EXPECT_ABOUT(PERIOD / 4 - RR_SKID, 2 * RR_SKID, count_at_signal);
}

TEST_F(overflow, disabling_keeps_what_is_left_of_the_period)
{
	ASSERT_GE(open_signalling(&self->attr, 0), 0);
	for (int i = 0; i < 5; i++) {
		ioctl(event_fd, PERF_EVENT_IOC_ENABLE, 0);
		spin(PERIOD * 3 / 10);
		stop();
		hop(PERIOD / HOPS);
	}
	EXPECT_EQ(1, signals);
	EXPECT_ABOUT(PERIOD, RR_SKID, count_at_signal);
}

TEST_F_TIMEOUT(overflow, a_period_can_be_longer_than_the_counter, 3000)
{
	uint64_t period = (1ULL << 32) + 12345;

	NEED(scaled(0, 1), "slow; set PMUUSER_TEST_FULL=1");
	self->attr.config = PMUUSER_PERF_GENERIC | PMUUSER_GENERIC_INSTRUCTIONS;
	ASSERT_GE(open_signalling(&self->attr, 0), 0);
	restart(period, PERF_EVENT_IOC_ENABLE);
	for (int i = 0; i < 9; i++) {
		pin(0, tour_cpu(i));
		stride(period / 8 / STRIDE);
	}
	EXPECT_EQ(1, signals);
	EXPECT_ABOUT(period, 2 * RR_SKID, count_at_signal);
}

/*
 * rr's own use. Each overflow falls within a few ticks of the syscall that
 * moves the thread, before or after, while another thread moves it as well.
 */
TEST_F_TIMEOUT(overflow, raced_against_migration_none_is_lost_doubled_or_late, 3000)
{
	unsigned long rounds = scaled(300, 100000);
	uint64_t latest = 0;
	struct mover mover;

	ASSERT_GE(open_signalling(&self->attr, 0), 0);
	mover_start(&mover, 1500);
	for (unsigned long i = 0; i < rounds; i++) {
		uint64_t period = 3000 + i % 61;
		int cpu = tour_cpu(i);

		restart(period, PERF_EVENT_IOC_ENABLE);
		spin(3000 - i % 7 * 2);
		pin(0, cpu);
		spin(2 * RR_SKID);
		ASSERT_LT(stop(), 2 * period);
		ASSERT_EQ(1, signals)
		TH_LOG("in round %lu", i);
		ASSERT_GE(count_at_signal, period);
		if (count_at_signal - period > latest)
			latest = count_at_signal - period;
	}
	mover_stop(&mover);
	TH_LOG("%lu overflows, %lu moves from outside, at most %llu ticks late", rounds,
	       mover.moves, (unsigned long long)latest);
	EXPECT_LE(latest, RR_SKID);
}

/* Counting the kernel, the period's end sweeps through the context switch itself. */
TEST_F_TIMEOUT(overflow, one_inside_a_context_switch_signals_once, 3000)
{
	unsigned long rounds = scaled(200, 10000), reached = 0;
	uint64_t span = 0;

	self->attr.exclude_kernel = 0;
	ASSERT_GE(open_signalling(&self->attr, 0), 0);
	for (unsigned long i = 0; i < 4; i++) {
		restart(1ULL << 40, PERF_EVENT_IOC_ENABLE);
		pin(0, tour_cpu(i));
		span = stop();
	}
	for (unsigned long i = 0; i < rounds; i++) {
		uint64_t period = 1 + i * 7919 % (span + span / 8);
		/* A shot that was not fired is still loaded. */
		unsigned long request = !i || signals ? PERF_EVENT_IOC_REFRESH :
							PERF_EVENT_IOC_ENABLE;
		uint64_t count;

		restart(period, request);
		pin(0, tour_cpu(i));
		count = stop();
		if (count >= period && !signals)
			usleep(1000);
		ASSERT_EQ(count >= period, signals)
		TH_LOG("round %lu: period %llu, count %llu", i, (unsigned long long)period,
		       (unsigned long long)count);
		reached += signals;
	}
	TH_LOG("%lu of %lu periods ended, over a span of %llu ticks", reached, rounds,
	       (unsigned long long)span);
	EXPECT_GT(reached, rounds / 2);
}

struct tally {
	unsigned long samples, strays, in_kernel;
	unsigned long on_type[8];
	uint64_t periods;
};

struct sample {
	struct perf_event_header header;
	uint64_t ip;
	uint32_t pid, tid, cpu, unused;
	uint64_t period;
};

#define SAMPLE_TYPE (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

static struct perf_event_mmap_page *open_ring(struct perf_event_attr *attr)
{
	attr->sample_type = SAMPLE_TYPE;
	event_fd = perf_open(attr, 0, -1, -1);
	return mmap(NULL, (1 + RING_PAGES) * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
		    event_fd, 0);
}

/* Nothing is consumed, so the ring never wraps. Strays are samples outside hop(). */
static struct tally tally_ring(const struct perf_event_mmap_page *ring)
{
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	const struct cluster *list;
	int nr = clusters(&list);
	struct tally tally = { 0 };

	for (uint64_t at = 0; at < head;) {
		const struct sample *sample = (const void *)ring + ring->data_offset + at;

		at += sample->header.size;
		if (sample->header.type != PERF_RECORD_SAMPLE)
			continue;
		tally.samples++;
		tally.in_kernel += sample->ip >> 63;
		tally.periods += sample->period;
		tally.strays += sample->ip - (uintptr_t)hop_or_stay > 256 ||
				sample->tid != gettid();
		for (int i = 0; i < nr; i++)
			tally.on_type[i] += sample->cpu >= list[i].first_cpu &&
					    sample->cpu <= list[i].last_cpu;
	}
	return tally;
}

TEST_F(overflow, there_is_one_sample_for_each_period)
{
	struct perf_event_mmap_page *ring;
	struct tally tally;

	self->attr.wakeup_events = 10;
	ring = open_ring(&self->attr);
	ASSERT_NE(MAP_FAILED, ring);
	ioctl(event_fd, PERF_EVENT_IOC_ENABLE, 0);
	hop(PERIOD * 405 / 100);
	EXPECT_EQ(40, stop() / PERIOD);
	tally = tally_ring(ring);
	EXPECT_EQ(40, tally.samples);
	EXPECT_EQ(40 * PERIOD, tally.periods);
	EXPECT_LE(tally.strays, 1);
	for (int i = 0; i < clusters(NULL); i++)
		EXPECT_GE(tally.on_type[i], 4 * (HOPS / clusters(NULL)));
	EXPECT_EQ(1, poll(&(struct pollfd){ event_fd, POLLIN }, 1, 0));
}

/* An interrupt that comes late may find the thread in a syscall, or back from a switch. */
TEST_F(overflow, a_user_only_event_shows_no_kernel_address)
{
	struct perf_event_mmap_page *ring;
	struct tally tally;

	self->attr.sample_period = 1009;
	ring = open_ring(&self->attr);
	ASSERT_NE(MAP_FAILED, ring);
	ioctl(event_fd, PERF_EVENT_IOC_ENABLE, 0);
	for (int i = 0; i < 5000; i++) {
		getppid();
		spin(1 + i % 5);
	}
	stop();
	tally = tally_ring(ring);
	EXPECT_GT(tally.samples, 20);
	EXPECT_EQ(0, tally.in_kernel);
}

static double cpu_seconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

TEST_F(overflow, a_frequency_is_kept_and_the_periods_add_up)
{
	struct perf_event_mmap_page *ring;
	struct tally tally;
	uint64_t count;
	double start;

	/* Where interrupts are slow, as in a virtual machine, earlier tests have lowered this. */
	if (in_lab())
		write_file("/proc/sys/kernel/perf_event_max_sample_rate", "100000");
	self->attr = generic_event(CYCLES);
	self->attr.freq = 1;
	self->attr.sample_freq = 4000;
	ring = open_ring(&self->attr);
	ASSERT_NE(MAP_FAILED, ring);
	start = cpu_seconds();
	ioctl(event_fd, PERF_EVENT_IOC_ENABLE, 0);
	for (int i = 0; cpu_seconds() < start + 0.1; i++) {
		pin(0, tour_cpu(i));
		stride(20000);
	}
	count = stop();
	tally = tally_ring(ring);
	EXPECT_ABOUT(300, 250, tally.samples);
	EXPECT_ABOUT(count * 97 / 100, count * 4 / 100, tally.periods);
}

/* Each interrupt costs more than the period, so only throttling lets the thread get on. */
TEST_F(overflow, a_storm_is_throttled)
{
	struct perf_event_mmap_page *ring;
	struct tally tally;
	uint64_t count;
	double start;

	NEED_LAB();
	self->attr = generic_event(INSTRUCTIONS);
	self->attr.exclude_kernel = 0;
	self->attr.sample_period = 100;
	ring = open_ring(&self->attr);
	ASSERT_NE(MAP_FAILED, ring);
	start = cpu_seconds();
	ioctl(event_fd, PERF_EVENT_IOC_ENABLE, 0);
	for (int i = 0; i < 4; i++) {
		pin(0, tour_cpu(i));
		stride(40000);
	}
	count = stop();
	tally = tally_ring(ring);
	EXPECT_LE(tally.samples, 110000 * (cpu_seconds() - start));
	EXPECT_GE(tally.samples, 50);
	/* The interrupts take a minor share, and the samples' periods still tell the truth. */
	EXPECT_ABOUT(4 * 40000 * STRIDE, 2 * 40000 * STRIDE, count);
	EXPECT_ABOUT(count * 9 / 10, count / 10, tally.periods);
}

/* perf lets the count of shots go below zero, where it never runs out. */
TEST_F(overflow, a_negative_refresh_does_not_lift_the_throttle)
{
	NEED_LAB();
	self->attr = generic_event(INSTRUCTIONS);
	self->attr.exclude_kernel = 0;
	self->attr.sample_period = 100;
	event_fd = perf_open(&self->attr, 0, -1, -1);
	ASSERT_EQ(0, ioctl(event_fd, PERF_EVENT_IOC_REFRESH, -1));
	stride(40000);
	EXPECT_ABOUT(40000 * STRIDE, 40000 * STRIDE, stop());
}

/* rr does this to itself at start-up. */
TEST_F(overflow, a_period_of_one_with_no_ring_is_survived)
{
	uint64_t period = 1;

	self->attr.sample_period = 0xffffffff;
	self->attr.disabled = 0;
	event_fd = perf_open(&self->attr, 0, -1, -1);
	ASSERT_EQ(0, ioctl(event_fd, PERF_EVENT_IOC_PERIOD, &period));
	hop(PERIOD);
	EXPECT_ABOUT(HOPS * PERIOD, HOP_OVERHEAD, stop());
}

TEST_HARNESS_MAIN

/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of perf events share. */
#ifndef SELFTESTS_PERF_EVENTS_H
#define SELFTESTS_PERF_EVENTS_H

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <pmuuser.h>
#include <pmuuser_uapi.h>

#include "expect.h"

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define MODULE_PMU "/sys/bus/event_source/devices/pmuuser/"
#define USER_UID 1000
#define OTHER_UID 1001

#define NEED_CLUSTERS() NEED(clusters(NULL) > 1, "there is one type of core")

/* At least @least, and not more than @extra over it. */
#define EXPECT_ABOUT(least, extra, seen)                                                  \
	do {                                                                              \
		uint64_t want_ = (least), got_ = (seen);                                  \
		EXPECT_GE(got_ + (counts_are_exact() ? 0 : 1000), want_);                 \
		EXPECT_LE(got_, want_ + (extra) + (counts_are_exact() ? 0 : want_ / 50)); \
	} while (0)

/* A disabled, user-only event on the module's PMU. */
static inline struct perf_event_attr raw_event(uint64_t config)
{
	return (struct perf_event_attr){
		.type = read_number(MODULE_PMU "type"),
		.config = config,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

#define generic_event(name) raw_event(PMUUSER_PERF_GENERIC | PMUUSER_GENERIC_##name)

#define HOPS 10
/* The instructions that hop() runs in its loops, and so the least that it counts. */
#define HOP_WORK(rounds) (2ULL * HOPS * (rounds))
#define HOP_OVERHEAD 5000

/* Spin on each CPU of a tour, or with @stay on its first. It is the same code both ways. */
static __attribute__((__noinline__, __unused__)) void hop_or_stay(uint64_t rounds, bool stay)
{
	for (unsigned int i = 0; i < HOPS; i++) {
		pin(0, tour_cpu(i * !stay));
		spin(rounds);
	}
}

static inline void hop(uint64_t rounds)
{
	hop_or_stay(rounds, false);
}

static inline void *hop_thread(void *rounds)
{
	hop((uintptr_t)rounds);
	return NULL;
}

static inline void hop_in_thread(uint64_t rounds)
{
	pthread_t thread;

	if (!pthread_create(&thread, NULL, hop_thread, (void *)(uintptr_t)rounds))
		pthread_join(thread, NULL);
}

static inline void hop_in_child(uint64_t rounds)
{
	pid_t child = fork();

	if (!child) {
		hop(rounds);
		_exit(0);
	}
	reap(child);
}

/* A thread or child that does nothing but what it is told. */
struct puppet {
	pid_t tid;
	int orders[2];
	int replies[2];
	pthread_t thread;
	bool is_thread;
};

struct order {
	void (*call)(uint64_t arg);
	uint64_t arg;
};

static inline void *obey(void *arg)
{
	struct puppet *puppet = arg;
	pid_t tid = gettid();
	struct order order;

	while (write(puppet->replies[1], &tid, sizeof(tid)) > 0 &&
	       read(puppet->orders[0], &order, sizeof(order)) > 0 && order.call)
		order.call(order.arg);
	return NULL;
}

/* The nap lets it get back into read(), so that its count stands still. */
static inline void puppet_wait(struct puppet *puppet)
{
	read(puppet->replies[0], &puppet->tid, sizeof(puppet->tid));
	usleep(2000);
}

static inline void puppet_start(struct puppet *puppet, bool is_thread)
{
	pipe(puppet->orders);
	pipe(puppet->replies);
	puppet->is_thread = is_thread;
	if (is_thread) {
		pthread_create(&puppet->thread, NULL, obey, puppet);
	} else if (!fork()) {
		close(puppet->orders[1]);
		obey(puppet);
		_exit(0);
	}
	puppet_wait(puppet);
}

static inline void puppet_do(struct puppet *puppet, void (*call)(uint64_t), uint64_t arg)
{
	write(puppet->orders[1], &(struct order){ call, arg }, sizeof(struct order));
	puppet_wait(puppet);
}

static inline void puppet_end(struct puppet *puppet)
{
	write(puppet->orders[1], &(struct order){ 0 }, sizeof(struct order));
	if (puppet->is_thread)
		pthread_join(puppet->thread, NULL);
	else
		reap(puppet->tid);
	for (int i = 0; i < 2; i++) {
		close(puppet->orders[i]);
		close(puppet->replies[i]);
	}
	/* A joined thread is still on its way out. */
	usleep(2000);
}

/* A thread that throws another between clusters at odd moments. */
struct mover {
	pthread_t thread;
	pid_t target;
	unsigned long longest_nap_us;
	unsigned long moves;
	bool stop;
};

static inline void *keep_moving(void *arg)
{
	struct mover *mover = arg;

	while (!__atomic_load_n(&mover->stop, __ATOMIC_RELAXED)) {
		pin(mover->target, tour_cpu(mover->moves));
		usleep(20 + mover->moves * 37 % mover->longest_nap_us);
		__atomic_add_fetch(&mover->moves, 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

static inline void mover_start(struct mover *mover, unsigned long longest_nap_us)
{
	*mover = (struct mover){ .target = gettid(), .longest_nap_us = longest_nap_us };
	pthread_create(&mover->thread, NULL, keep_moving, mover);
}

static inline unsigned long mover_moves(struct mover *mover)
{
	return __atomic_load_n(&mover->moves, __ATOMIC_RELAXED);
}

static inline void mover_stop(struct mover *mover)
{
	__atomic_store_n(&mover->stop, true, __ATOMIC_RELAXED);
	pthread_join(mover->thread, NULL);
}

static inline int open_fds(void)
{
	DIR *dir = opendir("/proc/self/fd");
	int count = 0;

	while (readdir(dir))
		count++;
	closedir(dir);
	return count;
}

static inline void write_number(const char *path, long value)
{
	char text[32];

	snprintf(text, sizeof(text), "%ld", value);
	write_file(path, text);
}

/* Run @test in a child as user @uid while perf_event_paranoid is @level. Returns its result. */
static inline int as_user(uid_t uid, long level, int (*test)(long arg), long arg)
{
	long old = read_number(PARANOID);
	pid_t child;
	int result;

	write_number(PARANOID, level);
	child = fork();
	if (!child)
		_exit(become(uid) ? 255 : test(arg));
	result = reap(child);
	write_number(PARANOID, old);
	return result;
}

/* Take every counter of one CPU with pinned events. Returns how many are in @fds. */
static inline int hog_counters(const struct cluster *cluster, int *fds)
{
	struct perf_event_attr attr = stock_instructions(cluster);
	int count = 0;

	attr.config = on_apple() ? 0x02 : 0x11; /* cycles go in any counter but Apple's PMC1 */
	attr.pinned = 1;
	for (;;) {
		fds[count] = perf_open(&attr, -1, cluster->first_cpu, -1);
		if (fds[count] < 0)
			return count;
		if (perf_count(fds[count]) == UINT64_MAX) {
			close(fds[count]);
			return count;
		}
		count++;
	}
}

static inline void close_all(const int *fds, int count)
{
	while (count--)
		close(fds[count]);
}

#endif /* SELFTESTS_PERF_EVENTS_H */

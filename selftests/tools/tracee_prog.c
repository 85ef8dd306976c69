// SPDX-License-Identifier: GPL-2.0-only
/*
 * Programs for rr to record, whose output depends on exactly when things happened.
 *
 *   signals	where a loop had got to at each timer signal
 *   threads	the result of a data race
 *   family	both, in a child and then after an exec
 *   strings	memset and memcpy, whose code the loader picks by core type
 *   cpus	asks for CPU 0, and prints whether it ever ran on a CPU below ARG
 *   mask	how many CPUs it may use, and whether sched_getcpu() is one of them
 *   nested	asks for ticks as an rr does that is itself being recorded
 *   fds	its open descriptors
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "support.h"

#define ALARMS 4

static uint64_t progress, seen[ALARMS], shared;
static int alarms;

#define LOAD(x) __atomic_load_n(&(x), __ATOMIC_RELAXED)
#define STORE(x, value) __atomic_store_n(&(x), (value), __ATOMIC_RELAXED)

/*
 * To replay an interrupt, rr stops at its address on every pass for the last
 * thousand ticks. These branches make that a few passes.
 */
static inline void ticks(void)
{
	__asm__ __volatile__(".rept 200\n b 1f\n nop\n1:\n .endr");
}

static void on_alarm(int signo)
{
	if (LOAD(alarms) < ALARMS)
		seen[alarms] = LOAD(progress);
	STORE(alarms, alarms + 1);
}

static void signals(void)
{
	signal(SIGALRM, on_alarm);
	while (LOAD(alarms) < ALARMS) {
		int before = LOAD(alarms);

		ualarm(1000, 0);
		while (LOAD(alarms) == before) {
			STORE(progress, progress + 1);
			ticks();
		}
	}
	for (int i = 0; i < ALARMS; i++)
		printf("signal at %llu\n", (unsigned long long)seen[i]);
}

static void *race(void *id)
{
	for (int i = 0; i < 4000; i++) {
		uint64_t value = LOAD(shared);

		ticks();
		STORE(shared, value * 31 + (uintptr_t)id);
	}
	return NULL;
}

static void threads(void)
{
	pthread_t thread[3];

	for (uintptr_t i = 0; i < 3; i++)
		pthread_create(&thread[i], NULL, race, (void *)(i + 1));
	for (int i = 0; i < 3; i++)
		pthread_join(thread[i], NULL);
	printf("race ended at %llx\n", (unsigned long long)shared);
}

static void strings(void)
{
	static char from[5000], to[5000];

	for (size_t size = 1; size < sizeof(from); size += 97) {
		memset(from, (int)size, size);
		memcpy(to, from, size);
		shared += strlen(to) + to[size - 1];
	}
	printf("the sum is %llu\n", (unsigned long long)shared);
}

static void cpus(int first)
{
	bool strayed = false;

	pin(0, 0);
	for (int i = 0; i < 20; i++) {
		unsigned int cpu = 0;

		usleep(1000);
		/* The real one: rr chooses what sched_getcpu() says. */
		syscall(SYS_getcpu, &cpu, NULL, NULL);
		strayed |= cpu < first;
	}
	puts(strayed ? "strayed" : "stayed");
}

static void mask(void)
{
	cpu_set_t cpus;

	sched_getaffinity(0, sizeof(cpus), &cpus);
	printf("%d CPUs, %s\n", CPU_COUNT(&cpus),
	       CPU_ISSET(sched_getcpu(), &cpus) ? "on one of them" : "elsewhere");
}

/* The kernel answers for the core that the thread is on. */
static void midr(void)
{
	uint64_t value;

	__asm__ __volatile__("mrs %0, midr_el1" : "=r"(value));
	printf("%llx\n", (unsigned long long)value);
}

static void nested(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE, .config = 0x72727272 };

	printf("the kernel says: %s\n", strerror(-perf_open(&attr, 0, -1, -1)));
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "signals")) {
		signals();
	} else if (!strcmp(mode, "threads")) {
		threads();
	} else if (!strcmp(mode, "strings")) {
		strings();
	} else if (!strcmp(mode, "cpus") && argc > 2) {
		cpus(atoi(argv[2]));
	} else if (!strcmp(mode, "mask")) {
		mask();
	} else if (!strcmp(mode, "midr")) {
		midr();
	} else if (!strcmp(mode, "nested")) {
		nested();
	} else if (!strcmp(mode, "fds")) {
		for (int fd = 0; fd < 64; fd++)
			if (fcntl(fd, F_GETFD) >= 0)
				printf("fd %d\n", fd);
	} else if (!strcmp(mode, "family")) {
		pid_t child = fork();

		if (!child) {
			signals();
			return 0;
		}
		if (!reap(child))
			execl(argv[0], argv[0], "threads", NULL);
		return 1;
	} else {
		return 2;
	}
	return 0;
}

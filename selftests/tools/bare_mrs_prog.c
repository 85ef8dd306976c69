// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program written for an enable-EL0 module.
 *
 *   bare_mrs_prog          threads and children time the same work as they migrate
 *   bare_mrs_prog daemon   the same in a daemon, once its parent has gone
 *   bare_mrs_prog syscalls print the cycles that 100 system calls take
 *   bare_mrs_prog enable   the same, once it has switched the cycle counter on
 */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

#define THREADS 6
#define STOPS 8
#define WORK 100000

static uint64_t cycles(void)
{
	uint64_t value;

	__asm__ __volatile__("isb\n mrs %0, pmccntr_el0" : "=r"(value) : : "memory");
	return value;
}

/* An instruction takes 1, 2 or 3 cycles on the model, and another thread's take none. */
static bool is_own_work(uint64_t count)
{
	return count >= WORK && count / WORK <= 3 && count % WORK < 50;
}

static void *timed_tour(void *unused)
{
	uint64_t last = cycles();

	for (int stop = 0; stop < STOPS; stop++) {
		uint64_t start, moving, working;

		pin(0, tour_cpu(stop));
		start = cycles();
		stride(WORK / STRIDE);
		working = cycles() - start;
		moving = start - last;
		last = start + working;
		if ((int64_t)moving < 0 || (int64_t)working <= 0 ||
		    (counts_are_exact() && (moving > WORK / 4 || !is_own_work(working)))) {
			fprintf(stderr, "%lu cycles to move, %lu to work\n", moving, working);
			exit(1);
		}
	}
	return NULL;
}

static void run_threads(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, timed_tour, NULL))
			exit(1);
	timed_tour(NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void become_a_daemon(void)
{
	pid_t parent = getpid();

	closefrom(STDERR_FILENO + 1);
	if (fork())
		exit(0);
	setsid();
	while (getppid() == parent)
		usleep(1000);
	usleep(100000);
}

int main(int argc, char **argv)
{
	pid_t child;

	if (argc > 1 && !strcmp(argv[1], "enable"))
		__asm__ __volatile__("mrs x0, pmcr_el0\n orr x0, x0, #7\n msr pmcr_el0, x0\n"
				     "msr pmcntenset_el0, %0\n msr pmccfiltr_el0, xzr"
				     :
				     : "r"(0x8000000fUL)
				     : "x0");
	if (argc > 1 && strcmp(argv[1], "daemon") != 0) {
		uint64_t start = cycles();

		for (int i = 0; i < 100; i++)
			getppid();
		printf("%lu\n", cycles() - start);
		return 0;
	}
	if (argc > 1)
		become_a_daemon();
	if (wait(NULL) >= 0 || errno != ECHILD)
		return 1;

	child = fork();
	run_threads();
	if (!child)
		return 0;
	if (reap(child))
		return 1;
	puts("all counted");
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Known work for perf and pmuuser stat to count, moving between clusters.
 *
 *   tree ROUNDS	5 workers (main, 2 threads, child, grandchild) of 20 * ROUNDS instructions
 *   split ROUNDS	a quarter of the work in one function and the rest in another
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

#define NOINLINE __attribute__((__noinline__, __noclone__, __no_icf__))

static uint64_t rounds;
static int done[2];

static void work(void)
{
	for (unsigned int i = 0; i < 10; i++) {
		pin(0, tour_cpu(i));
		spin(rounds);
	}
}

static void *work_in_thread(void *unused)
{
	work();
	write(done[1], "", 1);
	return NULL;
}

static int work_in_children(int depth)
{
	pid_t child = fork();

	if (!child) {
		work();
		_exit(depth > 1 ? work_in_children(depth - 1) : 0);
	}
	return reap(child);
}

static int tree(void)
{
	pthread_t threads[2];
	int status;
	char byte;

	/* The threads would race to have the dynamic linker bind these. */
	pipe(done);
	write(done[1], "", 0);
	work();
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, work_in_thread, NULL);
	status = work_in_children(2);

	/* Joining a thread that is long gone always takes the same path. */
	for (int i = 0; i < 2; i++)
		read(done[0], &byte, 1);
	usleep(20000);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	return status;
}

/* Cores differ in cycles per instruction, so both functions visit each alike. */
NOINLINE void quarter(int cpu)
{
	pin(0, cpu);
	stride(rounds);
}

NOINLINE void rest(int cpu)
{
	pin(0, cpu);
	stride(3 * rounds);
}

/* After a call, this keeps it from becoming a jump and so keeps the caller's frame. */
static inline __attribute__((__always_inline__)) void keep_frame(void)
{
	__asm__ __volatile__("" : : : "memory");
}

NOINLINE void call_quarter(int cpu)
{
	quarter(cpu);
	keep_frame();
}

NOINLINE void call_rest(int cpu)
{
	rest(cpu);
	keep_frame();
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	rounds = strtoull(argv[2], NULL, 10);
	if (!strcmp(argv[1], "tree"))
		return tree();
	for (int i = 0; i < 2 * clusters(NULL); i++) {
		call_quarter(tour_cpu(i));
		call_rest(tour_cpu(i + 1));
	}
	return 0;
}

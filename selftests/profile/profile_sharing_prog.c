// SPDX-License-Identifier: GPL-2.0-only
/*
 * profile_sharing_prog packed|padded|processes: two threads, on two CPUs, each add to a
 * counter of its own. The counters are in one cache line, or in two, or in one line that
 * two processes share. Both also read one table, and now and then add to one total.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "jit.h"

#define ROUNDS 40000
#define LINE __attribute__((__aligned__(64)))

static struct {
	uint64_t left, right;
} packed LINE;

static struct {
	uint64_t left LINE, right LINE;
} padded;

static uint64_t table[8] LINE;
static uint64_t total[8] LINE;

#define COUNTER(name, cpu)                                                                        \
	KEPT void *count_##name(void *counter)                                                    \
	{                                                                                         \
		prctl(PR_SET_NAME, #name);                                                        \
		pin(0, cpu);                                                                      \
		for (int i = 0; i < ROUNDS; i++) {                                                \
			for (int j = 0; j < 100; j++)                                             \
				*(volatile uint64_t *)counter += *(volatile uint64_t *)table + 1; \
			for (int j = 0; j < 8; j++)                                               \
				__atomic_fetch_add(total, 1, __ATOMIC_RELAXED);                   \
		}                                                                                 \
		return NULL;                                                                      \
	}

COUNTER(left, 0)
COUNTER(right, 1)

static int in_threads(uint64_t *left, uint64_t *right)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, count_left, left) || count_right(right) ||
	       pthread_join(thread, NULL);
}

static int in_processes(void)
{
	uint64_t *both = mmap(NULL, 64, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child = fork();

	if (!child)
		_exit(!!count_left(&both[0]));
	return count_right(&both[1]) || reap(child);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "packed"))
		return in_threads(&packed.left, &packed.right);
	if (!strcmp(mode, "padded"))
		return in_threads(&padded.left, &padded.right);
	return strcmp(mode, "processes") ? 2 : in_processes();
}

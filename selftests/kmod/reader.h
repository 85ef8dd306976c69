/* SPDX-License-Identifier: GPL-2.0-only */
/* Threads that check the promises over and over while a test upsets the machine. */
#ifndef SELFTESTS_READER_H
#define SELFTESTS_READER_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#define TOURING (-1)

/**
 * struct reader - a thread that counts known work
 * @cpu: where it stays, or TOURING
 * @busy: it never sleeps, so it is on its CPU whatever happens there
 * @bystander: it has no set, and checks instead that mrs traps
 * @thread: the rest is the thread's own
 * @tid: its ID
 * @stop: asks it to end
 * @checks: how many checks it has made
 * @wrong: how many failed
 */
struct reader {
	int cpu;
	bool busy;
	bool bystander;
	pthread_t thread;
	pid_t tid;
	atomic_bool stop;
	atomic_ulong checks;
	unsigned long wrong;
};

/* Returns once it has made its first check. */
void reader_start(struct reader *reader);
/* Wait for a check that begins after now. */
void reader_await(const struct reader *reader);
/* Returns how many checks failed. */
unsigned long reader_stop(struct reader *reader);

#endif /* SELFTESTS_READER_H */

// SPDX-License-Identifier: GPL-2.0-only
/* pingpong_prog ROUNDS: two threads on one CPU pass a byte to and fro through pipes. */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "support.h"

static int there[2], back[2];

static void *answer(void *unused)
{
	char byte;

	while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
		;
	return unused;
}

int main(int argc, char **argv)
{
	struct sched_param param = {};
	pthread_t other;
	char byte = 0;

	if (argc != 2)
		errx(2, "usage: pingpong_prog ROUNDS");
	/* With no preemption on wake-up, every round takes the same path. */
	if (pin(0, nr_cpus() - 1) || sched_setscheduler(0, SCHED_BATCH, &param))
		errx(1, "cannot keep to one CPU");
	if (pipe(there) || pipe(back) || pthread_create(&other, NULL, answer, NULL))
		errx(1, "cannot start a thread");
	for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--)
		if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
			err(1, "cannot pass the byte");
	close(there[1]);
	return pthread_join(other, NULL);
}

// SPDX-License-Identifier: MIT
/* A polling loop that times each burst, and a telemetry thread that never interrupts it. */
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include <pmuuser.h>

#define BURST 32
#define REPORTS 3

enum { CYCLES, INSTRUCTIONS, EVENTS };

static _Atomic(struct pmuuser *) worker_set;
static atomic_bool stop;

static void handle_burst(void)
{
	static volatile unsigned char packets[BURST][64];

	for (int packet = 0; packet < BURST; packet++)
		for (int byte = 1; byte < 64; byte++)
			packets[packet][0] ^= packets[packet][byte];
}

static void *worker(void *unused)
{
	uint64_t best = UINT64_MAX;
	struct pmuuser *set;

	if (pmuuser_open(&set, "cycles,instructions", PMUUSER_RAW_CYCLES) < 0)
		errx(1, "%s", pmuuser_error());

	do {
		uint64_t start = pmuuser_raw_cycles(set), cycles;

		handle_burst();
		cycles = pmuuser_raw_diff(set, CYCLES, start, pmuuser_raw_cycles(set));
		if (cycles < best)
			best = cycles;
		if (pmuuser_publish(set) < 0)
			errx(1, "%s", pmuuser_error());
		if (!worker_set)
			worker_set = set;
	} while (!stop);

	printf("best burst: %" PRIu64 " cycles a packet\n", best / BURST);
	return unused;
}

int main(void)
{
	uint64_t counts[EVENTS];
	pthread_t thread;

	if (pthread_create(&thread, NULL, worker, NULL))
		errx(1, "cannot start the worker");
	while (!worker_set)
		usleep(1000);

	for (int report = 0; report < REPORTS; report++) {
		usleep(5000);
		if (pmuuser_snapshot(worker_set, counts) < 0)
			errx(1, "%s", pmuuser_error());
		printf("worker so far: %" PRIu64 " cycles, %" PRIu64 " instructions\n",
		       counts[CYCLES], counts[INSTRUCTIONS]);
	}

	stop = 1;
	pthread_join(thread, NULL);
	pmuuser_close(worker_set);
	return 0;
}

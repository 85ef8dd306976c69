// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <unistd.h>

#include "workload.h"
#include "reader.h"
#include "support.h"

#define ROUNDS 20000
#define NAP_US 4000

static void *reader_main(void *arg)
{
	struct reader *reader = arg;
	struct meter meter = {};
	struct workload workload;

	reader->tid = gettid();
	if (reader->cpu != TOURING)
		pin(0, reader->cpu);
	if (!reader->bystander && meter_open(&meter, PMUUSER_NEED_DIRECT))
		errx(1, "reader: %s", pmuuser_error());
	do {
		workload.nr_steps = 0;
		workload_spin(&workload, ROUNDS);
		if (reader->cpu == TOURING)
			workload_move(&workload, 0, tour_cpu(reader->checks))->rounds = ROUNDS;
		if (!reader->busy)
			workload_nap(&workload, NAP_US);

		if (reader->bystander) {
			workload_run(&workload);
			reader->wrong += can_mrs();
		} else {
			reader->wrong += !meter_run(&meter, &workload);
		}
		reader->checks++;
	} while (!reader->stop);

	if (!reader->bystander)
		reader->wrong += !meter_cycles_agree(&meter);
	meter_close(&meter);
	return NULL;
}

void reader_start(struct reader *reader)
{
	if (pthread_create(&reader->thread, NULL, reader_main, reader))
		errx(1, "cannot start a reader");
	while (!reader->checks)
		usleep(1000);
}

void reader_await(const struct reader *reader)
{
	unsigned long checks = reader->checks;

	while (reader->checks < checks + 2)
		usleep(1000);
}

unsigned long reader_stop(struct reader *reader)
{
	reader_await(reader);
	reader->stop = true;
	pthread_join(reader->thread, NULL);
	return reader->wrong;
}

// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <unistd.h>

#include "lap.h"
#include "reader.h"
#include "support.h"

#define ROUNDS 20000
#define NAP_US 4000

static void *reader_main(void *arg)
{
	struct reader *reader = arg;
	struct meter meter = {};
	struct lap lap;

	reader->tid = gettid();
	if (reader->cpu != TOURING)
		pin(0, reader->cpu);
	if (!reader->bystander && meter_open(&meter, PMUUSER_NEED_DIRECT))
		errx(1, "reader: %s", pmuuser_error());
	do {
		lap.nr_steps = 0;
		lap_spin(&lap, ROUNDS);
		if (reader->cpu == TOURING)
			lap_move(&lap, 0, tour_cpu(reader->laps))->rounds = ROUNDS;
		if (!reader->busy)
			lap_nap(&lap, NAP_US);

		if (reader->bystander) {
			lap_run(&lap);
			reader->wrong += can_mrs();
		} else {
			reader->wrong += !meter_run(&meter, &lap);
		}
		reader->laps++;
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
	while (!reader->laps)
		usleep(1000);
}

void reader_await(const struct reader *reader)
{
	unsigned long laps = reader->laps;

	while (reader->laps < laps + 2)
		usleep(1000);
}

unsigned long reader_stop(struct reader *reader)
{
	reader_await(reader);
	reader->stop = true;
	pthread_join(reader->thread, NULL);
	return reader->wrong;
}

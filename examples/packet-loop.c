// SPDX-License-Identifier: MIT
/* A polling loop with zones in it, and a telemetry thread that never interrupts it. */
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include <pmuuser.h>

#define BURST 32

static volatile unsigned char packets[BURST][64];
static atomic_bool stop;

static void checksum(void)
{
	PMUUSER_ZONE("checksum");

	for (int packet = 0; packet < BURST; packet++)
		for (int byte = 1; byte < 64; byte++)
			packets[packet][0] ^= packets[packet][byte];
}

static void *worker(void *unused)
{
	while (!stop) {
		PMUUSER_ZONE("burst");

		for (int packet = 0; packet < BURST; packet++)
			packets[packet][1]++;
		checksum();
	}
	return unused;
}

int main(void)
{
	struct pmuuser_zone_report *report;
	pthread_t thread;

	if (pmuuser_zones_start("cycles,instructions", "ipc", 0) < 0)
		errx(1, "%s", pmuuser_error());
	if (pthread_create(&thread, NULL, worker, NULL))
		errx(1, "cannot start the worker");

	for (int reports = 0; reports < 3; pmuuser_zones_free(report)) {
		usleep(5000);
		if (pmuuser_zones_snapshot(&report, NULL, NULL, 0) < 0)
			errx(1, "%s", pmuuser_error());
		if (report->nr_zones)
			printf("report %d: %" PRIu64 " bursts\n", ++reports,
			       report->zones[0]->all->calls);
	}
	stop = 1;
	return pthread_join(thread, NULL);
}

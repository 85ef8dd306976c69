// SPDX-License-Identifier: GPL-2.0-only
/* The textbook use of perf_event_open(): print what share of a touring thread's work it sees. */
#include <err.h>
#include <stdio.h>

#include "support.h"

#define STOPS 8
#define WORK 1000000

int main(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.exclude_kernel = 1,
	};
	int fd;

	pin(0, tour_cpu(0));
	fd = perf_open(&attr, 0, -1, -1);
	if (fd < 0)
		errx(1, "perf_event_open: error %d", -fd);
	for (int stop = 0; stop < STOPS; stop++) {
		pin(0, tour_cpu(stop));
		stride(WORK / STRIDE);
	}
	printf("%.0f %%\n", 100.0 * perf_count(fd) / STOPS / WORK);
	return 0;
}

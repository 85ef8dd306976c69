// SPDX-License-Identifier: GPL-2.0-only
/* Print the work's instructions, by libperf. Under "pmuuser run", read(2) must not be needed. */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <unistd.h>

#include <perf/core.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>

#include "work.h"

#define RDPMC 2

int main(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.config1 = RDPMC,
		.exclude_kernel = 1,
	};
	struct perf_thread_map *self = perf_thread_map__new_dummy();
	struct perf_evsel *evsel = perf_evsel__new(&attr);
	struct perf_counts_values before, after;

	libperf_init(NULL);
	perf_thread_map__set_pid(self, 0, 0);
	if (perf_evsel__open(evsel, NULL, self) || perf_evsel__mmap(evsel, 0))
		errx(1, "libperf cannot open the event");
	/* The mapping keeps the event. */
	if (getenv("NO_SYSCALL"))
		closefrom(STDERR_FILENO + 1);
	if (perf_evsel__read(evsel, 0, 0, &before))
		errx(1, "libperf cannot read");
	work();
	if (perf_evsel__read(evsel, 0, 0, &after))
		errx(1, "libperf cannot read");
	printf("%llu\n", (unsigned long long)(after.val - before.val));
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "../kmod/upset.h"
#include "survey.h"

#define ROUNDS 100000
#define MAX_COUNTERS 32

struct survey survey;

static uint64_t count_a_spin(struct perf_event_attr attr)
{
	uint64_t count;
	int fd;

	attr.exclude_kernel = 1;
	fd = perf_open(&attr, 0, -1, -1);
	spin(ROUNDS);
	count = perf_count(fd);
	close(fd);
	return count;
}

static int largest_group(const struct cluster *cluster, uint64_t config1)
{
	struct perf_event_attr attr = stock_instructions(cluster);
	int fds[MAX_COUNTERS], size;

	attr.config1 = config1;
	for (size = 0; size < MAX_COUNTERS; size++) {
		fds[size] = perf_open(&attr, 0, -1, size ? fds[0] : -1);
		if (fds[size] < 0)
			break;
	}
	for (int i = 0; i < size; i++)
		close(fds[i]);
	return size;
}

void take_survey(void)
{
	const struct perf_event_attr plain = { .type = PERF_TYPE_HARDWARE };

	survey.nr_clusters = clusters(&survey.cluster);
	for (int i = 0; i < survey.nr_clusters; i++) {
		const struct cluster *cluster = &survey.cluster[i];

		pin(0, cluster->first_cpu);
		if (count_a_spin(plain))
			survey.home = i;
		survey.cpi[i] = count_a_spin(stock_cycles(cluster)) / (2 * ROUNDS);
		survey.counters[i] = largest_group(cluster, 0);
		survey.wide[i] = largest_group(cluster, STOCK_LONG) == survey.counters[i];
	}
	unpin();
}

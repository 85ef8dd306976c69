/* SPDX-License-Identifier: GPL-2.0-only */
/* The peer of a set that watches threads or CPUs: a group of stock events on each PMU. */
#ifndef BENCH_STOCK_H
#define BENCH_STOCK_H

#include <err.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bench.h"

/* The same as the first so many of stock_event(). */
#define TWO_EVENTS "cycles,instructions"
#define FOUR_EVENTS TWO_EVENTS ",cycles:k,cycles:uk"

/* Open @size events that read as one, with their times, into @fds. Those of another thread inherit. */
static inline void open_group_on(const struct cluster *cluster, pid_t tid, int cpu, int *fds,
				 unsigned int size, uint64_t config1)
{
	for (unsigned int i = 0; i < size; i++) {
		struct perf_event_attr attr = stock_event(i);

		attr.type = cluster->perf_type;
		attr.config1 = config1;
		attr.inherit = tid > 0;
		attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
				   PERF_FORMAT_TOTAL_TIME_RUNNING;
		fds[i] = perf_open(&attr, tid, cpu, i ? fds[0] : -1);
		if (fds[i] < 0)
			errx(1, "cannot open a stock perf event: %s", strerror(-fds[i]));
	}
}

/* Sum the first count of each group among @count descriptors. */
static inline uint64_t read_groups(const int *fds, unsigned int count, unsigned int size)
{
	uint64_t values[3 + GROUP_SIZE], sum = 0;

	for (unsigned int i = 0; i < count; i += size) {
		if (read(fds[i], values, sizeof(values)) <= 0)
			errx(1, "cannot read a group of stock events");
		sum += values[3];
	}
	return sum;
}

static inline int must_succeed(int ret)
{
	if (ret < 0)
		errx(1, "%s", pmuuser_error());
	return ret;
}

static inline int read_set(const struct pmuuser *set)
{
	uint64_t counts[PMUUSER_MAX_EVENTS];

	return must_succeed(pmuuser_read_all(set, counts));
}

static inline void allow_many_files(void)
{
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 1 << 18, 1 << 18 }))
		err(1, "cannot allow more open files");
}

#endif /* BENCH_STOCK_H */

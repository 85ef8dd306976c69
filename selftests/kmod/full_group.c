// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "full_group.h"
#include "upset.h"

#define ROUNDS 20000
#define YIELDS 3

struct reading {
	uint64_t nr, enabled, running, count[33];
};

void full_group_open(struct full_group *group, const struct cluster *cluster, int most,
		     bool inherit)
{
	struct perf_event_attr attr = stock_cycles(cluster);

	attr.exclude_kernel = 1;
	attr.exclude_hv = 1;
	attr.inherit = inherit;
	attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			   PERF_FORMAT_TOTAL_TIME_RUNNING;
	for (group->size = 0; group->size < most; group->size++) {
		group->fd[group->size] = perf_open(&attr, 0, -1, group->size ? group->fd[0] : -1);
		if (group->fd[group->size] < 0)
			break;
	}
}

void full_group_close(struct full_group *group)
{
	while (group->size)
		close(group->fd[--group->size]);
}

static __attribute__((__noinline__, __noclone__)) bool gain(int fd, uint64_t rounds,
							    struct reading *after)
{
	struct reading before;
	bool ok = read(fd, &before, sizeof(before)) > 0;

	for (int i = 0; i < YIELDS; i++) {
		spin(rounds);
		sched_yield();
	}
	ok &= read(fd, after, sizeof(*after)) > 0;
	after->enabled -= before.enabled;
	after->running -= before.running;
	for (unsigned int i = 0; ok && i < after->nr; i++)
		after->count[i] -= before.count[i];
	return ok;
}

bool full_group_is_exact(const struct full_group *group)
{
	struct reading brief, longer;
	bool exact = group->size && gain(group->fd[0], 1, &brief) &&
		     gain(group->fd[0], 1, &brief) && gain(group->fd[0], 1 + ROUNDS, &longer) &&
		     is_exactly("the group's running time", longer.running, longer.enabled);

	for (int i = 0; exact && i < group->size; i++) {
		uint64_t cycles = longer.count[i] - brief.count[i];

		exact = are_cycles_of(cycles, 2 * YIELDS * ROUNDS) &&
			is_exactly("a member", cycles, longer.count[0] - brief.count[0]);
		if (!exact)
			fprintf(stderr, "# member %d has %" PRIu64 " cycles\n", i, cycles);
	}
	return exact;
}

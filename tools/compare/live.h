/* SPDX-License-Identifier: MIT */
/* pmuuser compare: sides that are commands. */
#ifndef PMUUSER_TOOLS_COMPARE_LIVE_H
#define PMUUSER_TOOLS_COMPARE_LIVE_H

#include "compare/comparison.h"
#include "stat/job.h"

struct live {
	struct stat_job job;
	char *prepare[MAX_SIDES]; /* one for all the commands, or one for each */
	unsigned int nr_prepare;
	bool time;
	bool memory;
};

/* Ask for all that the first baseline among the sides has, unless the user has chosen events. */
void follow_baseline(const struct comparison *comparison, struct live *live);

/* Fill in the sides that are not saved. After a signal, the runs so far count. */
int run_commands(struct comparison *comparison, struct live *live);

#endif /* PMUUSER_TOOLS_COMPARE_LIVE_H */

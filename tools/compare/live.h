/* SPDX-License-Identifier: MIT */
/* pmuuser compare: running the commands. */
#ifndef PMUUSER_TOOLS_COMPARE_LIVE_H
#define PMUUSER_TOOLS_COMPARE_LIVE_H

#include "compare/comparison.h"
#include "stat/job.h"

/* Fill in the sides that are not saved, as @job says. After a signal, the runs so far count. */
int run_commands(struct comparison *comparison, struct stat_job *job);

#endif /* PMUUSER_TOOLS_COMPARE_LIVE_H */

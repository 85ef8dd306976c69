/* SPDX-License-Identifier: MIT */
/* pmuuser stat: starting the command, counting it, and waiting for the end. */
#ifndef PMUUSER_TOOLS_STAT_RUN_H
#define PMUUSER_TOOLS_STAT_RUN_H

#include "stat/job.h"

/*
 * Make each pass once, after catch_signals(). Intervals and threads are reported as they
 * come, and anything else is left in @result, whose runs are 0 if a pass was left undone.
 */
int stat_run(struct stat_job *job, struct stat_result *result);

#endif /* PMUUSER_TOOLS_STAT_RUN_H */

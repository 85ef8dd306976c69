/* SPDX-License-Identifier: MIT */
/* pmuuser stat: running and counting. */
#ifndef PMUUSER_TOOLS_STAT_RUN_H
#define PMUUSER_TOOLS_STAT_RUN_H

#include "stat/job.h"

/* Run and report as @job says, and return the exit status. */
int stat_run(struct stat_job *job);

#endif /* PMUUSER_TOOLS_STAT_RUN_H */

/* SPDX-License-Identifier: MIT */
/* pmuuser stat: settling the events, the metrics and the passes. */
#ifndef PMUUSER_TOOLS_STAT_CHOOSE_H
#define PMUUSER_TOOLS_STAT_CHOOSE_H

#include "stat/job.h"

/* Whether or not it fails, the caller closes the job's metrics. */
int stat_choose(struct stat_job *job);
/* Leave out the default hardware events, which have given way to others. */
void stat_drop_hardware(struct stat_job *job);

#endif /* PMUUSER_TOOLS_STAT_CHOOSE_H */

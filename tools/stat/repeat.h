/* SPDX-License-Identifier: MIT */
/* pmuuser stat: the mean of several runs. */
#ifndef PMUUSER_TOOLS_STAT_REPEAT_H
#define PMUUSER_TOOLS_STAT_REPEAT_H

#include "stat/job.h"

/* Do all that @job asks, and return the exit status. */
int stat_repeat(struct stat_job *job);

#endif /* PMUUSER_TOOLS_STAT_REPEAT_H */

/* SPDX-License-Identifier: MIT */
/* pmuuser stat: where its reports go. Each returns 0, or complains and returns an exit status. */
#ifndef PMUUSER_TOOLS_STAT_REPORT_H
#define PMUUSER_TOOLS_STAT_REPORT_H

#include "stat/job.h"

/* What a file holds is kept until there is something to replace it with. */
int report_open(struct stat_job *job);
int report_write(struct stat_job *job, const struct stat_result *result);
int report_close(struct stat_job *job);

#endif /* PMUUSER_TOOLS_STAT_REPORT_H */

/* SPDX-License-Identifier: MIT */
/* pmuuser stat: writing a report. */
#ifndef PMUUSER_TOOLS_STAT_PRINT_H
#define PMUUSER_TOOLS_STAT_PRINT_H

#include "stat/job.h"

int stat_print(struct stat_job *job, const struct stat_result *result);

#endif /* PMUUSER_TOOLS_STAT_PRINT_H */

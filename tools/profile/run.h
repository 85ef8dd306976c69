/* SPDX-License-Identifier: MIT */
/* Running a profile to its end. */
#ifndef PMUUSER_TOOLS_PROFILE_RUN_H
#define PMUUSER_TOOLS_PROFILE_RUN_H

#include "job.h"

/* Returns the exit status. */
int profile_run(struct profile_job *job);

#endif /* PMUUSER_TOOLS_PROFILE_RUN_H */

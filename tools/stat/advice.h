/* SPDX-License-Identifier: MIT */
/* pmuuser stat: what Arm's top-down method would measure next. */
#ifndef PMUUSER_TOOLS_STAT_ADVICE_H
#define PMUUSER_TOOLS_STAT_ADVICE_H

#include "stat/job.h"

/* End a table with that, if its metrics hold a whole step of the method. */
void stat_advise(const struct stat_job *job, const struct derived *derived);

#endif /* PMUUSER_TOOLS_STAT_ADVICE_H */

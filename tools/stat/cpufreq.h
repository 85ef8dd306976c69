/* SPDX-License-Identifier: MIT */
/* pmuuser stat: the frequency that the kernel reports, to go beside the one that was counted. */
#ifndef PMUUSER_TOOLS_STAT_CPUFREQ_H
#define PMUUSER_TOOLS_STAT_CPUFREQ_H

#include "stat/job.h"

#define CPUFREQ_NAME "cpufreq_ghz"

/* False unless @job has the metric "ghz", and cpufreq knows of a CPU that @result is for. */
bool stat_cpufreq(const struct stat_job *job, const struct stat_result *result,
		  struct pmuuser_metric_value *ghz);

#endif /* PMUUSER_TOOLS_STAT_CPUFREQ_H */

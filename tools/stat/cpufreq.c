// SPDX-License-Identifier: MIT
/* pmuuser stat: the frequency that the kernel reports, to go beside the one that was counted. */
#include <math.h>
#include <stdlib.h>

#include "stat/cpufreq.h"

#define KHZ_PER_GHZ 1e6

/* NaN if the CPU has no driver, or one that says "<unknown>". */
static double ghz_of(int cpu)
{
	char path[80];
	unsigned long khz;

	(void)snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/cpufreq/scaling_cur_freq",
		       cpu);
	khz = strtoul(FILE_TEXT(path), NULL, 10);
	return khz ? (double)khz / KHZ_PER_GHZ : NAN;
}

/* Where each has a clock of its own, the idle ones say nothing of the work. */
static double fastest(const struct core_type *type, const cpu_set_t *counted)
{
	double most = NAN;

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &type->cpus) && !CPU_ISSET(cpu, &type->offline) &&
		    (!counted || CPU_ISSET(cpu, counted)))
			most = fmax(most, ghz_of(cpu));
	return most;
}

bool stat_cpufreq(const struct stat_job *job, const struct stat_result *result,
		  struct pmuuser_metric_value *ghz)
{
	cpu_set_t cpus = job->cpus;

	if (stat_find_metric(job, "ghz") < 0)
		return false;
	if ((job->per_core || job->per_cpu) && pmuuser__choose_cpus(result->part, true, &cpus))
		return false;
	ghz->all = NAN;
	for (unsigned int type = 0; type < job->machine->nr_types; type++) {
		ghz->core_types[type] =
			fastest(&job->machine->types[type], job->on_cpus ? &cpus : NULL);
		ghz->all = fmax(ghz->all, ghz->core_types[type]);
	}
	return !isnan(ghz->all);
}

/* SPDX-License-Identifier: MIT */
/* Events of a PMU that is not a core's, such as SPE, by the terms that it lists in sysfs. */
#ifndef PMUUSER_LIB_PROFILE_PMU_H
#define PMUUSER_LIB_PROFILE_PMU_H

#include <linux/perf_event.h>
#include <sched.h>

#include "events/terms.h"
#include "profile/common.h"

#define SPE_PREFIX "arm_spe"

/* One instance of such a PMU. Unless it has @cpus, it serves them all. */
struct pmu_event {
	char pmu[64];
	struct perf_event_attr attr;
	bool has_cpus;
	cpu_set_t cpus;
};

/*
 * Parse "PMU/TERMS/MODIFIERS" for each PMU under @devices that is called PMU or
 * PMU_N. Returns how many there are, which is 0 if @text names none, or -errno.
 */
int pmu_parse(const char *devices, const char *text, struct pmu_event *events, size_t room);

#endif /* PMUUSER_LIB_PROFILE_PMU_H */

/* SPDX-License-Identifier: MIT */
/* Events of a PMU that is not a core's, by the terms that it lists in sysfs. */
#ifndef PMUUSER_LIB_EVENTS_TERMS_H
#define PMUUSER_LIB_EVENTS_TERMS_H

#include <linux/perf_event.h>
#include <stdbool.h>

#define PMU_DEVICES "/sys/bus/event_source/devices"
#define TERMS_SIZE 512

/* Read @folder/@name of the directory @pmu, however its case and hyphens were typed. */
bool pmuuser__pmu_entry(int pmu, const char *folder, const char *name, char *text);

/* Put a list of terms in @attr. A word under events/ stands for such a list. */
int pmuuser__pmu_terms(int pmu, const char *name, const char *typed, struct perf_event_attr *attr);

#endif /* PMUUSER_LIB_EVENTS_TERMS_H */

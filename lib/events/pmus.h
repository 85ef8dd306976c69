/* SPDX-License-Identifier: MIT */
/* Events of uncore PMUs, which are those that have a cpumask in sysfs. */
#ifndef PMUUSER_LIB_EVENTS_PMUS_H
#define PMUUSER_LIB_EVENTS_PMUS_H

#include "events/events.h"
#include "events/terms.h"

/* An event on one instance of a PMU, which is reached through each of @cpus. */
struct uncore_instance {
	const char *pmu;
	struct perf_event_attr attr;
	cpu_set_t cpus;
	double scale;
	char unit[UNIT_BYTES];
};

/*
 * Call @visit for each PMU under @devices that "PATTERN/TERMS/" names, until it
 * fails. Returns how many there are, or a negative errno.
 */
int pmuuser__uncore_each(const char *devices, const char *text,
			 int (*visit)(const struct uncore_instance *instance, void *arg),
			 void *arg);

/* The same, to check @text and to give @event its scale and unit. */
int pmuuser__uncore_describe(const char *devices, const char *text, struct pmuuser__event *event);

#endif /* PMUUSER_LIB_EVENTS_PMUS_H */

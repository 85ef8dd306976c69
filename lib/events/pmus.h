/* SPDX-License-Identifier: MIT */
/*
 * Events that are not a core's: other PMUs', by the terms that they list in sysfs,
 * and tracepoints.
 */
#ifndef PMUUSER_LIB_EVENTS_PMUS_H
#define PMUUSER_LIB_EVENTS_PMUS_H

#include <linux/perf_event.h>
#include <stdint.h>

#include "events/events.h"

#define PMU_DEVICES "/sys/bus/event_source/devices"
#define SPE_PREFIX "arm_spe"

/* An event on one instance of a PMU, which is reached through each of @cpus, or any if none. */
struct pmu_instance {
	const char *pmu;
	struct perf_event_attr attr;
	cpu_set_t cpus;
	double scale;
	char unit[UNIT_BYTES];
};

/*
 * Call @visit for each PMU under @devices that "PATTERN/TERMS/" names and that can count,
 * or can be @sampled, until it fails. Returns how many there are, or a negative errno.
 */
int pmuuser__pmus_visit(const char *devices, const char *text, bool sampled,
			int (*visit)(const struct pmu_instance *instance, void *arg), void *arg);

/* The same, to check @text and to give @event its scale and unit. */
int pmuuser__pmus_describe(const char *devices, const char *text, bool sampled,
			   struct pmuuser__event *event);

/* Find where tracefs is mounted, or fail with the cure. */
int pmuuser__tracefs_root(const char **root);

/* Get perf's number for a tracepoint, and correct the case and hyphens of its two names. */
int pmuuser__tracepoint_id(char *system, char *name, uint64_t *id);

#endif /* PMUUSER_LIB_EVENTS_PMUS_H */

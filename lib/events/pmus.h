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

#define PMUS_IN_SYS "/bus/event_source/devices"
#define PMU_DEVICES "/sys" PMUS_IN_SYS
#define SPE_PREFIX "arm_spe"
#define SMMU_PMUS "smmuv3_pmcg_*"
/* The term that keeps an SMMU's event to the PMUs of TBUs. It is ours, and not the driver's. */
#define TBU_TERM "tbu"
#define TERMS_SIZE 512

/* Whether @pmu, the directory of an SMMU's PMU, is that of a TBU: a part that walks no tables. */
bool pmuuser__pmu_is_tbu(int pmu);

/* Whether the PMU @entry is one of those that a name or a pattern stands for. */
bool pmuuser__pmu_is_named(const char *entry, const char *typed);

/*
 * Call @visit with the name and the open directory of each such PMU under @devices, in order,
 * until it fails. Returns how many times it gave more than 0, or a negative errno.
 */
int pmuuser__pmus_each(const char *devices, const char *pattern,
		       int (*visit)(void *arg, const char *name, int pmu), void *arg);

/* An event on one instance of a PMU, which is reached through each of @cpus, or any if none. */
struct pmu_instance {
	const char *pmu;
	uint32_t type; /* the PMU's, which its clock has not */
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

/* SPDX-License-Identifier: MIT */
/* Which of the SMMUs' PMUs to add up, so that each access counts once. */
#ifndef PMUUSER_LIB_EVENTS_SMMU_H
#define PMUUSER_LIB_EVENTS_SMMU_H

#include <stdbool.h>

#define SMMU_PMUS "smmuv3_pmcg_*"
/* The term that keeps an event to the PMUs of TBUs. It is ours, and not the driver's. */
#define TBU_TERM "tbu"

/* Whether @pmu, the directory of an SMMU's PMU, is a TBU's. */
bool pmuuser__smmu_is_tbu(int pmu);

/*
 * Check a total over the PMUs under @devices that @pattern names. Returns 1 if it must be kept to
 * the TBUs, 0 if it need not be, or a negative errno. -EOPNOTSUPP means that neither would be right.
 */
int pmuuser__smmu_needs_tbus(const char *devices, const char *pattern);

#endif /* PMUUSER_LIB_EVENTS_SMMU_H */

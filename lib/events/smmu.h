/* SPDX-License-Identifier: MIT */
/* Which of the SMMUs' PMUs to add up, so that each access counts once. */
#ifndef PMUUSER_LIB_EVENTS_SMMU_H
#define PMUUSER_LIB_EVENTS_SMMU_H

#include "events/pci.h"

/*
 * Keep @choice, of PMUs under @devices, to the TBUs if it has TCUs too. -EOPNOTSUPP means that
 * no total over them is known to be right.
 */
int pmuuser__smmu_choose(const char *devices, struct pmu_choice *choice);

#endif /* PMUUSER_LIB_EVENTS_SMMU_H */

/* SPDX-License-Identifier: MIT */
/* pmuuser doctor: the machine and its PMUs. */
#ifndef PMUUSER_TOOLS_DOCTOR_PMU_H
#define PMUUSER_TOOLS_DOCTOR_PMU_H

#include "common/machine.h"

void describe_system(void);
void check_pmu(const struct machine *machine);

#endif /* PMUUSER_TOOLS_DOCTOR_PMU_H */

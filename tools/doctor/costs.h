/* SPDX-License-Identifier: MIT */
/* pmuuser doctor --report: what the library costs on this machine. */
#ifndef PMUUSER_TOOLS_DOCTOR_COSTS_H
#define PMUUSER_TOOLS_DOCTOR_COSTS_H

#include "common/facts.h"

void measure_costs(const struct facts *facts, unsigned int type);

#endif /* PMUUSER_TOOLS_DOCTOR_COSTS_H */

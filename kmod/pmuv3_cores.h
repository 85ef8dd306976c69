/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_PMUV3_CORES_H
#define PMUUSER_PMUV3_CORES_H

#include "family.h"

void pmuuser_pmuv3_ask_core(struct pmuuser_core *core);
void pmuuser_pmuv3_survey(struct pmuuser_type *type);
bool pmuuser_pmuv3_measures_up(const struct pmuuser_core *core, const struct pmuuser_type *type);

#endif /* PMUUSER_PMUV3_CORES_H */

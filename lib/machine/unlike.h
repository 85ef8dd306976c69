/* SPDX-License-Identifier: MIT */
/* Telling apart unlike cores to which a device tree gives one PMU. */
#ifndef PMUUSER_LIB_MACHINE_UNLIKE_H
#define PMUUSER_LIB_MACHINE_UNLIKE_H

#include "machine/machine.h"

/* Make a core type of each design of core. @midrs has each CPU's, or zero if it is offline. */
void pmuuser__split_unlike(struct pmuuser__machine *machine, const uint32_t *midrs);

#endif /* PMUUSER_LIB_MACHINE_UNLIKE_H */

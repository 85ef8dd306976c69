/* SPDX-License-Identifier: MIT */
/* The machine that this process runs on. */
#ifndef PMUUSER_LIB_MACHINE_CURRENT_H
#define PMUUSER_LIB_MACHINE_CURRENT_H

#include "machine/machine.h"

/*
 * Get this machine. The first success reads all that parsing will need and
 * keeps it for the life of the process. Thread-safe and fork-safe.
 */
int pmuuser__machine(const struct pmuuser__machine **machine);

#endif /* PMUUSER_LIB_MACHINE_CURRENT_H */

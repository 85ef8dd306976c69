/* SPDX-License-Identifier: MIT */
/* Reading the core PMUs from sysfs. */
#ifndef PMUUSER_LIB_MACHINE_SYSFS_H
#define PMUUSER_LIB_MACHINE_SYSFS_H

#include "machine/machine.h"

/* Read a machine afresh from the sysfs at @sys. Freeing accepts NULL. */
int pmuuser__machine_read(const char *sys, struct pmuuser__machine **machine);
void pmuuser__machine_free(struct pmuuser__machine *machine);

#endif /* PMUUSER_LIB_MACHINE_SYSFS_H */

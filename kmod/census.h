/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_CENSUS_H
#define PMUUSER_CENSUS_H

#include "set.h"

int pmuuser_census(const struct pmuuser_set *set, u32 *taken, unsigned int *device_sets);
void pmuuser_census_add(struct pmuuser_set *set);
void pmuuser_census_del(struct pmuuser_set *set);

#endif /* PMUUSER_CENSUS_H */

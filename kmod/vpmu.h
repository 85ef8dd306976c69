/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_VPMU_H
#define PMUUSER_VPMU_H

#include "set.h"

const char *pmuuser_vpmu_access(struct pmuuser_set *set, u32 reg, bool write, u64 *value,
				bool for_reader);
int pmuuser_vpmu_wake(void);
bool pmuuser_vpmu_name(u32 reg, char *name, size_t size);
void pmuuser_vpmu_allow_kernel(struct pmuuser_set *set, void *unused);
struct pmuuser_set *pmuuser_vpmu_new(bool registers, gfp_t gfp);
void pmuuser_vpmu_inherit(struct pmuuser_set *set, struct pmuuser_set *creator);
int pmuuser_vpmu_arrive(struct pmuuser_set *set);
void pmuuser_vpmu_leave(struct pmuuser_set *set, bool for_good);
struct pmuuser_set *pmuuser_vpmu_current(void);

#endif /* PMUUSER_VPMU_H */

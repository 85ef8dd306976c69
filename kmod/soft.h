/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_SOFT_H
#define PMUUSER_SOFT_H

#include "set.h"

bool pmuuser_soft_exists(u16 code, u32 levels);
int pmuuser_soft_prepare(struct pmuuser_set *set);
void pmuuser_soft_release(struct pmuuser_set *set);
void pmuuser_soft_update(struct pmuuser_set *set, bool was_running_here);
void pmuuser_soft_show_clocks(struct pmuuser_set *set);
void pmuuser_soft_init(void);
void pmuuser_soft_exit(void);

#endif /* PMUUSER_SOFT_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_EVICT_H
#define PMUUSER_EVICT_H

#include <linux/types.h>

bool pmuuser_can_evict(u32 slots);
int pmuuser_evict(u32 slots);
int pmuuser_evict_init(void);
void pmuuser_evict_exit(void);

#endif /* PMUUSER_EVICT_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_EVICT_H
#define PMUUSER_EVICT_H

#include <linux/types.h>

struct task_struct;

bool pmuuser_can_evict(u32 borrowed, u32 fresh, struct task_struct *task, u32 task_slots);
int pmuuser_evict(u32 slots);
int pmuuser_evict_task(struct task_struct *task, u32 slots);
int pmuuser_evict_init(void);
void pmuuser_evict_exit(void);

#endif /* PMUUSER_EVICT_H */

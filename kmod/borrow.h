/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_BORROW_H
#define PMUUSER_BORROW_H

#include <linux/types.h>

struct task_struct;

void pmuuser_borrow_adjust(u32 slots, int change);
int pmuuser_borrow(u32 slots, struct task_struct *task, u32 task_slots);
u32 pmuuser_borrowed(void);

#endif /* PMUUSER_BORROW_H */

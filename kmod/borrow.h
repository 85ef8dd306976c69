/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_BORROW_H
#define PMUUSER_BORROW_H

#include "set.h"

u32 pmuuser_borrowed(void);
void pmuuser_hold(struct pmuuser_set *set, u32 slots);
bool pmuuser_can_borrow(const struct pmuuser_set *set, u32 slots);
int pmuuser_borrow(struct pmuuser_set *set, u32 slots);

#endif /* PMUUSER_BORROW_H */

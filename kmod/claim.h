/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_SLOTS_H
#define PMUUSER_SLOTS_H

#include "set.h"

int pmuuser_slots_claim(struct pmuuser_set *set);
void pmuuser_slots_share(struct pmuuser_set *set);
void pmuuser_slots_release(struct pmuuser_set *set);
u32 pmuuser_slots_borrowed(void);

#endif /* PMUUSER_SLOTS_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_CLAIM_H
#define PMUUSER_CLAIM_H

#include "set.h"

int pmuuser_claim(struct pmuuser_set *set, bool may_take_last);
int pmuuser_claim_slot(struct pmuuser_set *set, unsigned int slot);
unsigned int pmuuser_claim_room(struct pmuuser_set *set);
int pmuuser_claim_inherited(struct pmuuser_set *set);
void pmuuser_claim_like(struct pmuuser_set *set, const struct pmuuser_set *twin);
void pmuuser_release(struct pmuuser_set *set);

u64 pmuuser_eligible(const struct pmuuser_set *set, const struct pmuuser_counter *counter);
int pmuuser_match(struct pmuuser_set *set, u64 available);

bool pmuuser_can_borrow(const struct pmuuser_set *set, u64 slots);
int pmuuser_borrow(struct pmuuser_set *set, u64 slots);

#endif /* PMUUSER_CLAIM_H */

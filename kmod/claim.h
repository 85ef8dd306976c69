/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_CLAIM_H
#define PMUUSER_CLAIM_H

#include "set.h"

int pmuuser_slots_claim(struct pmuuser_set *set);
void pmuuser_slots_share(struct pmuuser_set *set);
void pmuuser_slots_release(struct pmuuser_set *set);

#endif /* PMUUSER_CLAIM_H */

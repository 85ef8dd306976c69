/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_CLAIM_H
#define PMUUSER_CLAIM_H

#include "set.h"

int pmuuser_claim(struct pmuuser_set *set, bool may_take_last);
int pmuuser_claim_inherited(struct pmuuser_set *set);
void pmuuser_release(struct pmuuser_set *set);

#endif /* PMUUSER_CLAIM_H */

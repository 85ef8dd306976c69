/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_MATCH_H
#define PMUUSER_MATCH_H

#include "set.h"

u32 pmuuser_eligible(const struct pmuuser_set *set, const struct pmuuser_counter *counter);
int pmuuser_match(struct pmuuser_set *set, u32 available);

#endif /* PMUUSER_MATCH_H */

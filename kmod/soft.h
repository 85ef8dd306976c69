/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_SOFT_H
#define PMUUSER_SOFT_H

#include "set.h"

bool pmuuser_soft_exists(u16 code);
bool pmuuser_soft_is_in_page(u16 code);
void pmuuser_soft_switch_in(struct pmuuser_set *set);
void pmuuser_soft_update(struct pmuuser_set *set);

#endif /* PMUUSER_SOFT_H */

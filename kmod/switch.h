/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_SWITCH_H
#define PMUUSER_SWITCH_H

#include "set.h"

typedef void pmuuser_action_t(struct pmuuser_set *set, void *data);

int pmuuser_arrive(struct pmuuser_set *set);
void pmuuser_leave(struct pmuuser_set *set);
void pmuuser_visit(struct pmuuser_set *set, pmuuser_action_t *action, void *data);

#endif /* PMUUSER_SWITCH_H */

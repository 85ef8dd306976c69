/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_REAPER_H
#define PMUUSER_REAPER_H

#include "set.h"

void pmuuser_reaper_keep(struct pmuuser_set *set);
void pmuuser_reaper_poke(void);
void pmuuser_reaper_blame(void);
void pmuuser_reaper_init(void);
void pmuuser_reaper_exit(void);

#endif /* PMUUSER_REAPER_H */

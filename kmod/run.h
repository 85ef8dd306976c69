/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_RUN_H
#define PMUUSER_RUN_H

#include "set.h"

bool pmuuser_run_has_registers(void);
int pmuuser_run(u32 flags);
struct pmuuser_set *pmuuser_run_serve(void);
void pmuuser_run_ready(bool ready);

#endif /* PMUUSER_RUN_H */

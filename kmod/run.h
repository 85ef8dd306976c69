/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_RUN_H
#define PMUUSER_RUN_H

#include "set.h"

bool pmuuser_run_has_registers(void);
int pmuuser_run(u32 flags);
struct pmuuser_set *pmuuser_run_serve(void);
void pmuuser_run_ready(bool ready);

extern bool pmuuser_trap_armed;

void pmuuser_trap_init(void);
void pmuuser_trap_exit(void);

#endif /* PMUUSER_RUN_H */

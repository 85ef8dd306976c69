/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_TRAP_H
#define PMUUSER_TRAP_H

#include <linux/types.h>

void pmuuser_trap_init(void);
void pmuuser_trap_exit(void);
bool pmuuser_trap_is_armed(void);

#endif /* PMUUSER_TRAP_H */

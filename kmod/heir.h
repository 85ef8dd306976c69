/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_HEIR_H
#define PMUUSER_HEIR_H

#include <linux/types.h>

bool pmuuser_heirs_are_served(void);
void pmuuser_heirs_init(void);
void pmuuser_heirs_exit(void);

#endif /* PMUUSER_HEIR_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_DRIVER_H
#define PMUUSER_DRIVER_H

#include <linux/types.h>

int pmuuser_driver_wrap(void);
void pmuuser_driver_unwrap(void);

bool pmuuser_driver_can_spare(u32 slots);
void pmuuser_driver_hide(u32 slots);
int pmuuser_driver_vacate(u32 slots);

#endif /* PMUUSER_DRIVER_H */

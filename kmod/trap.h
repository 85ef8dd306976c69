/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_BACKSTOP_H
#define PMUUSER_BACKSTOP_H

#include <linux/types.h>

void pmuuser_backstop_init(void);
void pmuuser_backstop_exit(void);
bool pmuuser_backstop_is_armed(void);

#endif /* PMUUSER_BACKSTOP_H */

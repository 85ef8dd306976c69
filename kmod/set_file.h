/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_HANDLE_H
#define PMUUSER_HANDLE_H

#include "set.h"

int pmuuser_handle_open(struct pmuuser_set *set, u64 owner, bool inherit);
int pmuuser_handle_init(void);
void pmuuser_handle_exit(void);

#endif /* PMUUSER_HANDLE_H */

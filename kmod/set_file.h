/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_SET_FILE_H
#define PMUUSER_SET_FILE_H

#include "set.h"

int pmuuser_set_file_open(struct pmuuser_set *set, u64 owner);
bool pmuuser_set_file_peek(unsigned long address, unsigned int slot, u64 *value);
int pmuuser_set_file_init(void);
void pmuuser_set_file_exit(void);

#endif /* PMUUSER_SET_FILE_H */

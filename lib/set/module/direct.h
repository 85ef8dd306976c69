/* SPDX-License-Identifier: MIT */
/* What direct.c and direct-arm64.S, the readers that use mrs, agree on. */
#ifndef PMUUSER_LIB_SET_MODULE_DIRECT_H
#define PMUUSER_LIB_SET_MODULE_DIRECT_H

/* Offsets into structures. direct.c checks them. */
#define SET_STEPS 1312
#define SET_PAGE 1840
#define PAGE_EPOCH 12
#define PAGE_FIRST_OWNER 128
#define EVENT_OFFSET 8

/* Each register and width has a block of code with three entry points. */
#define BLOCK_READ 0
#define BLOCK_RAW 64
#define BLOCK_STEP 80
#define BLOCK_SIZE 128

#ifndef __ASSEMBLER__
#include "set/set.h"

/* Point @set's readers at the code for each event that its page lets the owner read. */
void pmuuser__direct_bind(struct set *set);

/* Where a reader goes when its caller is not the owner. @arg is the reader's. */
uint64_t pmuuser__direct_refused(const void *arg);

/* Where a read of all events goes then, or when an offset has changed under it. */
int pmuuser__direct_again(const struct pmuuser_page *page, uint64_t *counts);
#endif

#endif /* PMUUSER_LIB_SET_MODULE_DIRECT_H */

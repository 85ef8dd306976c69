/* SPDX-License-Identifier: MIT */
/* What direct.c and direct-arm64.S, the readers that use mrs, agree on. */
#ifndef PMUUSER_LIB_SET_MODULE_DIRECT_H
#define PMUUSER_LIB_SET_MODULE_DIRECT_H

/* Offsets into structures, a set's being from its head. direct.c checks them. */
#define SET_RUN (-32)
#define SET_STEPS 1312
#define SET_FENCED_STEPS 1840
#define SET_PAGE (-16)
#define PAGE_EPOCH 12
#define PAGE_FIRST_OWNER 128
#define EVENT_OFFSET 8
#define EVENT_SAVED 16
#define EVENT_SCALE 28
#define EVENT_SIZE 32
#define CLOCK_SHIFT 22

/* In a reader's argument, where the hardware ignores it: return UINT64_MAX rather than call C. */
#define LEAF_TAG_BIT 56
/* Likewise: call set::otherwise. */
#define OTHERWISE_TAG_BIT 57

#ifdef __ARM_FEATURE_BTI_DEFAULT
#define LANDING_PAD_SIZE 4
#else
#define LANDING_PAD_SIZE 0
#endif

/* Each register and width has a block of code with four entry points. */
#define BLOCK_READ 0
#define BLOCK_RAW 64
#define BLOCK_FENCED_STEP (BLOCK_STEP - 4 - LANDING_PAD_SIZE)
#define BLOCK_STEP 84
#define BLOCK_SIZE 128

/* The steps of a run, from the highest general slot downwards. */
#define RUN_TOP_SLOT 30
#define RUN_STEP_32 (20 + LANDING_PAD_SIZE)
#define RUN_STEP_64 (16 + LANDING_PAD_SIZE)

#ifndef __ASSEMBLER__
#include "set/set.h"

/* Point @set's readers at the code for each event that its page lets the owner read. */
void pmuuser__direct_bind(struct set *set);

/* Where a reader goes when its caller is not the owner. @arg is the reader's. */
uint64_t pmuuser__direct_refused(const void *arg);
int pmuuser__direct_all_refused(const struct pmuuser_page *page, uint64_t *counts);

/* Where a read of all events goes when an offset has changed under it. */
int pmuuser__direct_again(const struct pmuuser_page *page, uint64_t *counts);
/* The same after a run, which has moved on to the @end of the counts. */
int pmuuser__direct_run_again(const struct pmuuser_page *page, uint64_t *end);
#endif

#endif /* PMUUSER_LIB_SET_MODULE_DIRECT_H */

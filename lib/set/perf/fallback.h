/* SPDX-License-Identifier: MIT */
/* Counting the calling thread without the module. */
#ifndef PMUUSER_LIB_SET_PERF_FALLBACK_H
#define PMUUSER_LIB_SET_PERF_FALLBACK_H

#include "set/set.h"

/* Count the calling thread with stock perf. @flags are pmuuser_open()'s. */
int pmuuser__perf_open(struct set *set, unsigned int flags);

#endif /* PMUUSER_LIB_SET_PERF_FALLBACK_H */

/* SPDX-License-Identifier: MIT */
/* The threads that were waiting before the sampling began, of which perf says nothing. */
#ifndef PMUUSER_LIB_PROFILE_WAITERS_H
#define PMUUSER_LIB_PROFILE_WAITERS_H

#include "profile/reader.h"

/* Give @reader a sample of its plan's made-up source for each of them, as of now. */
int waiters_find(struct reader *reader);

#endif /* PMUUSER_LIB_PROFILE_WAITERS_H */

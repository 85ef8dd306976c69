/* SPDX-License-Identifier: MIT */
/* From a sample's call chain, or its registers and stack, to its frames. */
#ifndef PMUUSER_LIB_PROFILE_UNWIND_H
#define PMUUSER_LIB_PROFILE_UNWIND_H

#include "profile/stacks.h"

/* Set the stack of @sample, and add to its flags. @process may be NULL. */
int unwind(struct stacks *stacks, const struct process *process, const struct raw_sample *raw,
	   struct pmuuser_sample *sample);

#endif /* PMUUSER_LIB_PROFILE_UNWIND_H */

/* SPDX-License-Identifier: MIT */
/* Checking a caller's options. */
#ifndef PMUUSER_LIB_PROFILE_OPTIONS_H
#define PMUUSER_LIB_PROFILE_OPTIONS_H

#include "profile/common.h"

/* Copy @from, which may be NULL or of another release, and fill in the defaults. */
int options_take(struct pmuuser_profile_options *options,
		 const struct pmuuser_profile_options *from);

#endif /* PMUUSER_LIB_PROFILE_OPTIONS_H */

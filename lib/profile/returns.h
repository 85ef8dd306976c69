/* SPDX-License-Identifier: MIT */
/* Where an arm64 function returns. */
#ifndef PMUUSER_LIB_PROFILE_RETURNS_H
#define PMUUSER_LIB_PROFILE_RETURNS_H

#include "profile/image.h"

#define MAX_RETURNS 256

/* Whether @function branches back to its first instruction. */
bool returns_to_entry(struct image *image, const struct symbol *function);

/*
 * Put in @at the distance of each "ret" from @function's start, and return their
 * number. It is 0 if a call can end in any other way, or if that is not known.
 */
unsigned int returns_find(struct image *image, const struct symbol *function,
			  uint64_t at[MAX_RETURNS]);

#endif /* PMUUSER_LIB_PROFILE_RETURNS_H */

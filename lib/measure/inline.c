// SPDX-License-Identifier: MIT
/* The exported twins of the public header's inline functions. */
#define PMUUSER_INLINE
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#include <pmuuser.h>

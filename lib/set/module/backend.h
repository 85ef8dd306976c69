/* SPDX-License-Identifier: MIT */
/* The backend for a set that the module counts. */
#ifndef PMUUSER_LIB_SET_MODULE_BACKEND_H
#define PMUUSER_LIB_SET_MODULE_BACKEND_H

#include "set/set.h"

/* Make the module @set's backend. @flags are pmuuser_open()'s. */
int pmuuser__module_open(struct set *set, unsigned int flags, bool *absent);

#endif /* PMUUSER_LIB_SET_MODULE_BACKEND_H */

/* SPDX-License-Identifier: MIT */
/* For a library that is loaded only by the commands that need it. */
#ifndef PMUUSER_TOOLS_COMMON_ON_DEMAND_H
#define PMUUSER_TOOLS_COMMON_ON_DEMAND_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

/* Once *@whole is false nothing more is looked up, so dlerror() tells of the first failure. */
static inline void *find_call(void *library, const char *name, bool *whole)
{
	void *symbol = *whole ? dlsym(library, name) : NULL;

	*whole = symbol;
	return symbol;
}

#endif /* PMUUSER_TOOLS_COMMON_ON_DEMAND_H */

/* SPDX-License-Identifier: MIT */
/* Taking a caller's structure that starts with its size, and may be of another release. */
#ifndef PMUUSER_LIB_BASE_OPTIONS_H
#define PMUUSER_LIB_BASE_OPTIONS_H

#include <stddef.h>

/*
 * Copy *@from to *@to, which starts as zeros. @last is the member with which the structure
 * ended when it was first released. Its member "reserved" must be zero, and so must whatever
 * a later release has added.
 */
#define copy_options(to, from, last)                                                  \
	pmuuser__copy_options(to, sizeof(*(to)), from,                                \
			      offsetof(__typeof__(*(to)), last) + sizeof((to)->last), \
			      &(to)->reserved, sizeof((to)->reserved))

int pmuuser__copy_options(void *to, size_t size, const void *from, size_t first_size,
			  const void *reserved, size_t reserved_size);

#endif /* PMUUSER_LIB_BASE_OPTIONS_H */

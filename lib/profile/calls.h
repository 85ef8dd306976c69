/* SPDX-License-Identifier: MIT */
/* The functions whose calls a profile times. */
#ifndef PMUUSER_LIB_PROFILE_CALLS_H
#define PMUUSER_LIB_PROFILE_CALLS_H

#include "profile/probe.h"

#define KERNEL_OBJECT "[kernel]"

/* Zero is an empty list. */
struct texts {
	char **all;
	size_t count;
	size_t room;
};

/* Add a copy of @text. */
int texts_add(struct texts *texts, const char *text);

/**
 * struct calls - what is timed; zero is nothing
 * @probes: on them
 * @names: by the numbers in the probes' tags
 * @left_out: why each other function that a wildcard matched is not
 */
struct calls {
	struct probes probes;
	struct texts names;
	struct texts left_out;
};

/* Probe those of @options. Set the root of the probes, and free @calls even if this fails. */
int calls_add(struct calls *calls, const struct pmuuser_profile_options *options);
/* As probes_remove(). */
void calls_free(struct calls *calls);

#endif /* PMUUSER_LIB_PROFILE_CALLS_H */

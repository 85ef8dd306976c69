/* SPDX-License-Identifier: MIT */
/* Event lists: from a user's text to a number on each core type. */
#ifndef PMUUSER_LIB_EVENTS_H
#define PMUUSER_LIB_EVENTS_H

#include <stdbool.h>

#include "machine.h"

struct pmuuser__event {
	char *name; /* tidied; parses back to this same event */
	bool software; /* then config[0] is a PERF_COUNT_SW_*, and @types is 0 */
	bool cycles; /* core cycles, however spelled */
	bool user;
	bool kernel;
	uint32_t types; /* bit n: counts on core type n */
	/* For perf_event_attr. On arm64: the PMU's own type, and a raw number. */
	uint32_t perf_type[PMUUSER_MAX_CORE_TYPES];
	uint64_t config[PMUUSER_MAX_CORE_TYPES];
};

struct pmuuser__events {
	unsigned int count;
	struct pmuuser__event event[];
};

/* The caller frees *@events with pmuuser__events_free(), which accepts NULL. */
int pmuuser__events_parse(const struct pmuuser__machine *machine, const char *text,
			  struct pmuuser__events **events);
void pmuuser__events_free(struct pmuuser__events *events);

#endif /* PMUUSER_LIB_EVENTS_H */

/* SPDX-License-Identifier: MIT */
/* Each arm64 core's own list of events, found by its MIDR. */
#ifndef PMUUSER_LIB_MACHINE_CORES_H
#define PMUUSER_LIB_MACHINE_CORES_H

#include "machine/machine.h"

struct listed_core {
	uint16_t implementer;
	uint16_t part;
	uint16_t list;
};

/* With no pointer, so that loading the library neither reads nor relocates the table. */
struct listed_event {
	char name[46];
	uint16_t code;
	uint64_t lists; /* bit n: list n has this name with this number */
};

extern const struct listed_core pmuuser__listed_cores[]; /* ends with implementer 0 */
extern const struct listed_event pmuuser__listed_events[]; /* by name */
extern const unsigned int pmuuser__nr_listed_events;

/* Set the @lists of @type from its @midrs. */
void pmuuser__choose_lists(struct pmuuser__core_type *type);

/* Whether every CPU of @type is known to have @event. */
static inline bool has_listed(const struct pmuuser__core_type *type,
			      const struct listed_event *event)
{
	return type->lists && !type->has_unlisted && (event->lists & type->lists) == type->lists;
}

/* Set the @lacking of @type, from its @shown. */
void pmuuser__find_lacking(struct pmuuser__core_type *type);

/* The first of the rows with this name, or NULL. */
const struct listed_event *pmuuser__find_listed(const char *name);

#endif /* PMUUSER_LIB_MACHINE_CORES_H */

/* SPDX-License-Identifier: MIT */
/* What one event's name or number means on each type of core. */
#ifndef PMUUSER_LIB_EVENTS_NAMES_H
#define PMUUSER_LIB_EVENTS_NAMES_H

#include "events/events.h"

/*
 * Fill in @event's @software, @types and numbers for @word, which is shorter
 * than NAME_BYTES, and put its proper spelling in @tidy. @types gets those of
 * @wanted that count it, which may be none. False if it is no event's name.
 */
bool pmuuser__resolve_name(const struct pmuuser__machine *machine, const char *word,
			   uint32_t wanted, struct pmuuser__event *event, char tidy[NAME_BYTES]);

/* Add core type @type to @event with a raw number, unless it is known to lack that event. */
void pmuuser__resolve_number(const struct pmuuser__machine *machine, unsigned int type,
			     uint64_t config, struct pmuuser__event *event);

/* Whether @event, however it was spelled, is perf's @generic: cycles or instructions. */
bool pmuuser__is_generic(const struct pmuuser__machine *machine, const struct pmuuser__event *event,
			 unsigned int generic);

/* pmuuser_list_event() of any machine. */
bool pmuuser__list_event(const struct pmuuser__machine *machine, unsigned int index,
			 struct pmuuser_event_info *info);

#endif /* PMUUSER_LIB_EVENTS_NAMES_H */

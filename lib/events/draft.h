/* SPDX-License-Identifier: MIT */
/* An event that is being parsed: what its words mean here, and why it may be refused. */
#ifndef PMUUSER_LIB_EVENTS_DRAFT_H
#define PMUUSER_LIB_EVENTS_DRAFT_H

#include "events/events.h"

#define BODY_SIZE 256

/* Its name waits for the modifiers of its group. */
struct draft {
	struct pmuuser__event event;
	char pmu[NAME_BYTES]; /* empty if none was named */
	char body[BODY_SIZE]; /* its name, or its terms */
	char label[NAME_BYTES]; /* from name=, or empty */
	uint32_t wanted; /* the core types that must count it */
	unsigned int modes;
};

/* Each takes words that are shorter than NAME_BYTES. These two set no message. */
bool pmuuser__draft_pmu(const struct pmuuser__machine *machine, struct draft *draft,
			const char *word);
bool pmuuser__is_event(const struct pmuuser__machine *machine, const char *word);

/* The failure for a @word that is neither of those, but stands before a slash. */
int pmuuser__unknown_pmu(const struct pmuuser__machine *machine, const char *word);

/* Give @draft a name or a raw number. */
int pmuuser__draft_word(const struct pmuuser__machine *machine, struct draft *draft,
			const char *word);

/* Or give it the fields of a number, and then call the second. @number may be empty, for 1. */
int pmuuser__draft_field(const struct pmuuser__machine *machine, struct draft *draft,
			 const char *word, const char *number);
void pmuuser__draft_numbers(const struct pmuuser__machine *machine, struct draft *draft);

/* Make @event, with a name that the caller frees, unless it could not be counted whole. */
int pmuuser__draft_finish(const struct pmuuser__machine *machine, const struct draft *draft,
			  struct pmuuser__event *event);

#endif /* PMUUSER_LIB_EVENTS_DRAFT_H */

/* SPDX-License-Identifier: MIT */
/* From a user's text to a list of events. */
#ifndef PMUUSER_LIB_EVENTS_PARSE_H
#define PMUUSER_LIB_EVENTS_PARSE_H

#include "events/events.h"

/* The caller frees *@events, which is NULL on failure. */
int pmuuser__events_parse(const struct pmuuser__machine *machine, const char *text,
			  struct pmuuser__events **events);

/* The same, with the events that only 'pmuuser stat' can count. */
int pmuuser__events_parse_for_stat(const struct pmuuser__machine *machine, const char *text,
				   struct pmuuser__events **events);

/* The first for this machine. */
int pmuuser__events_parse_here(const char *text, struct pmuuser__events **events);

/* Likewise, with tracepoints and uncore events. */
int pmuuser__events_parse_to_attach(const char *text, struct pmuuser__events **events);

#endif /* PMUUSER_LIB_EVENTS_PARSE_H */

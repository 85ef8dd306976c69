/* SPDX-License-Identifier: MIT */
/* From a user's text to a list of events. */
#ifndef PMUUSER_LIB_EVENTS_PARSE_H
#define PMUUSER_LIB_EVENTS_PARSE_H

#include "events/events.h"

enum purpose {
	FOR_A_SET,
	FOR_ATTACHING, /* tracepoints and uncore events too */
	FOR_SAMPLING, /* tracepoints, and any PMU's events, but no period of their own */
	FOR_A_PROGRAM, /* as to attach, and what describes a program's run from its start to its end */
	FOR_SPELLING, /* the same, with any name= left out */
};

/* A NULL @machine is this one. The caller frees *@events, which is NULL on failure. */
int pmuuser__events_parse(const struct pmuuser__machine *machine, const char *text,
			  enum purpose purpose, struct pmuuser__events **events);

#endif /* PMUUSER_LIB_EVENTS_PARSE_H */

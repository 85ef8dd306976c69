/* SPDX-License-Identifier: MIT */
/* A list of events, each with its number on each core type, and parsing one. */
#ifndef PMUUSER_LIB_EVENTS_EVENTS_H
#define PMUUSER_LIB_EVENTS_EVENTS_H

#include <linux/perf_event.h>
#include <stdbool.h>

#include "base/util.h"
#include "machine/machine.h"

/* perf's tool events: times that whoever runs a program measures for it. */
enum tool_event { NOT_A_TOOL, TOOL_DURATION, TOOL_USER, TOOL_SYSTEM };

/*
 * No thread's own set can have these. Each is @software too, since it takes no core's counter.
 * In a list for sampling, the last is an event of any PMU that is not a core's.
 */
enum outside_event { NOT_OUTSIDE, OUTSIDE_TRACEPOINT, OUTSIDE_UNCORE };

#define UNIT_BYTES 16
#define MODE_USER BIT(0)
#define MODE_KERNEL BIT(1)

struct pmuuser__event {
	char *name; /* tidied; parses back to this same event, unless @labelled */
	bool labelled; /* @name is the user's, from name= */
	uint8_t tool; /* a tool event is @software too, but can be in no set */
	uint8_t outside; /* then config[0] is UINT64_MAX, and config[1] a tracepoint's id */
	bool of_program; /* a tool event, or one that the module's sets lack */
	bool software; /* then config[0] is a PERF_COUNT_SW_*, and @types is 0 */
	bool by_type; /* cpu/task-clock/: split by core type, even where that takes more events */
	bool cycles; /* core cycles, however spelled */
	bool instructions; /* likewise, instructions retired */
	bool user;
	bool kernel;
	uint8_t modes; /* MODE_* as written, which of the software events only faults heed */
	bool joined; /* in one {group} with the event before */
	uint32_t types; /* bit n: counts on core type n */
	/* For perf_event_attr. On arm64: the PMU's own type, and a raw number. */
	uint32_t perf_type[PMUUSER_MAX_CORE_TYPES];
	uint64_t config[PMUUSER_MAX_CORE_TYPES];
	/* An uncore event's count times @scale is in @unit. Otherwise these are 0 and empty. */
	double scale;
	char unit[UNIT_BYTES];
};

struct pmuuser__events {
	unsigned int count;
	struct pmuuser__event event[];
};

#define ALL_EVENTS UINT32_MAX

static inline bool counts_faults(const struct pmuuser__event *event)
{
	return event->software && !event->tool &&
	       (event->config[0] == PERF_COUNT_SW_PAGE_FAULTS ||
		event->config[0] == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		event->config[0] == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

/* Whether @event is the faults of @mode alone. With no modifier it is all that the user may count. */
static inline bool is_faults_of(const struct pmuuser__event *event, unsigned int mode)
{
	return counts_faults(event) && event->modes == mode;
}

/* Put the places in @events of those that count on core type @type in @order. Returns how many. */
static inline int events_on(const struct pmuuser__events *events, unsigned int type, uint8_t *order)
{
	int size = 0;

	for (unsigned int i = 0; i < events->count; i++)
		if (events->event[i].types & BIT(type))
			order[size++] = i;
	return size;
}

/* Whether one number stands for @event on every core type. */
static inline bool is_same_everywhere(const struct pmuuser__machine *machine,
				      const struct pmuuser__event *event)
{
	for (unsigned int type = 0; type < machine->nr_types; type++)
		if (!(event->types & BIT(type)) || event->config[type] != event->config[0])
			return false;
	return true;
}

/* Add a copy of @event to *@events, which may be NULL, and is kept as it was on failure. */
int pmuuser__events_add(struct pmuuser__events **events, const struct pmuuser__event *event);

/* Make a list of the events whose bits are set in @chosen. There must be one. */
int pmuuser__events_copy(const struct pmuuser__events *from, uint32_t chosen,
			 struct pmuuser__events **events);

/* Whether @a and @b count the same thing on core type @type. */
bool pmuuser__same_on(const struct pmuuser__event *a, const struct pmuuser__event *b,
		      unsigned int type);
/* Or wherever @a counts. */
bool pmuuser__same_event(const struct pmuuser__event *a, const struct pmuuser__event *b);

/* The name for @event if perf leaves the kernel out of it, or NULL if that needs no other. */
const char *pmuuser__user_only_name(const struct pmuuser__event *event);

/* The core types on which @event is a number that is in no list of theirs. */
uint32_t pmuuser__unlisted_types(const struct pmuuser__machine *machine,
				 const struct pmuuser__event *event);

/* Accepts NULL. */
void pmuuser__events_free(struct pmuuser__events *events);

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

#endif /* PMUUSER_LIB_EVENTS_EVENTS_H */

/* SPDX-License-Identifier: MIT */
/* A list of metrics, bound to a list of events. */
#ifndef PMUUSER_LIB_EVENTS_METRICS_H
#define PMUUSER_LIB_EVENTS_METRICS_H

#include <stdbool.h>

#include "events/events.h"

#define MAX_OPERANDS 256
/* Those that are shown, and those that only a user's expressions name. */
#define MAX_METRICS (2 * PMUUSER_MAX_METRICS)

/* What a name in an expression stands for. */
struct operand {
	enum { OPERAND_EVENT, OPERAND_METRIC, OPERAND_SLOTS } kind;
	unsigned int index; /* of the metric, or the software event */
	uint32_t by_type; /* that software event is split by core type */
	uint32_t types; /* where a hardware event counts */
	uint8_t event[PMUUSER_MAX_CORE_TYPES]; /* and which of the list it is there */
};

struct metric {
	char name[NAME_BYTES];
	const char *unit;
	struct expression *own; /* a user's; or else these two, on each type that has them */
	struct expression *dividend[PMUUSER_MAX_CORE_TYPES];
	struct expression *divisor[PMUUSER_MAX_CORE_TYPES];
	uint32_t needs; /* the events that it is worked out from */
	bool uniform; /* every type has the same formula, on the same events */
};

/* Each metric uses only those before it. Once they are built, only @sharers changes. */
struct pmuuser_metrics {
	unsigned int sharers; /* how many hold them, less one */
	char *asked; /* the list of metrics, if a set keeps them */
	const struct pmuuser__machine *machine;
	struct pmuuser__events *events;
	char list[PMUUSER_MAX_LIST + 1]; /* parses to @events */
	unsigned int count;
	struct metric metrics[MAX_METRICS];
	unsigned int nr_shown;
	uint8_t shown[PMUUSER_MAX_METRICS];
	bool needs_totals; /* an operand is an event that has no core types */
	unsigned int nr_operands;
	struct operand operands[MAX_OPERANDS];
};

#define METRICS_OF_A_PROGRAM BIT(0) /* parse its events FOR_A_PROGRAM */
#define METRICS_FIXED_EVENTS BIT(1) /* fail rather than add one */

/* pmuuser_metrics_open() on any machine. @events, which may be NULL, are copied. */
int pmuuser__metrics_new(struct pmuuser_metrics **metrics, const struct pmuuser__machine *machine,
			 const char *list, const struct pmuuser__events *events,
			 unsigned int flags);

#define MAX_NESTING 64

struct expression;

/**
 * struct vocabulary - what the names in an expression mean
 * @knows: whether @name is one. It tells the dash in a name from a minus.
 * @bind: a number for it, or a negative errno with a message
 * @arg: for both
 */
struct vocabulary {
	bool (*knows)(void *arg, const char *name);
	int (*bind)(void *arg, const char *name);
	void *arg;
};

/* Compile *@text up to a comma or its end, and leave it there. free() frees the result. */
int pmuuser__compile(const char **text, const struct vocabulary *vocabulary,
		     struct expression **expression);

#endif /* PMUUSER_LIB_EVENTS_METRICS_H */

/* SPDX-License-Identifier: MIT */
/* The metrics that have names, and their formulas on each core. */
#ifndef PMUUSER_LIB_EVENTS_FORMULAS_H
#define PMUUSER_LIB_EVENTS_FORMULAS_H

#include "machine/machine.h"

#define FORMULA_SIZE 512

/*
 * A formula is "DIVIDEND, DIVISOR". Over several core types each is added up by
 * itself, which weighs a type by what it did.
 */
struct named_metric {
	const char *name;
	const char *group; /* or empty */
	const char *unit;
	const char *description;
	const char *formulas; /* with '|' between them; NULL for a share of top-down */
};

/* Ends with a NULL name. */
extern const struct named_metric pmuuser__named_metrics[];

/* Our name for one of perf's groups, or else @name. */
const char *pmuuser__metric_synonym(const char *name);

/* Write the formula to try on @core after @tried others have lacked an event. False if none. */
bool pmuuser__formula(const struct named_metric *metric, const struct pmuuser__core_type *core,
		      unsigned int tried, char formula[FORMULA_SIZE]);

/* The operations that @core can start in a cycle, or 0 if that is not known. */
unsigned int pmuuser__slots(const struct pmuuser__core_type *core);

#endif /* PMUUSER_LIB_EVENTS_FORMULAS_H */

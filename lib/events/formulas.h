/* SPDX-License-Identifier: MIT */
/* A named metric's formula on each core. */
#ifndef PMUUSER_LIB_EVENTS_FORMULAS_H
#define PMUUSER_LIB_EVENTS_FORMULAS_H

#include "events/catalog.h"
#include "machine/machine.h"

#define FORMULA_SIZE 512

struct formula {
	char text[FORMULA_SIZE];
	bool special; /* it is for some cores alone */
};

/* Write the formula to try on @core after @tried others have lacked an event. False if none. */
bool pmuuser__formula(const struct named_metric *metric, const struct pmuuser__core_type *core,
		      unsigned int tried, struct formula *formula);

/* The operations that @core can start in a cycle, or 0 if that is not known. */
unsigned int pmuuser__slots(const struct pmuuser__core_type *core);

#endif /* PMUUSER_LIB_EVENTS_FORMULAS_H */

/* SPDX-License-Identifier: MIT */
/* What expression.c compiles, and compute.c runs. */
#ifndef PMUUSER_LIB_EVENTS_STEPS_H
#define PMUUSER_LIB_EVENTS_STEPS_H

#include "events/metrics.h"

/* Each level can leave a function's first argument, a sum and a product waiting. */
#define STACK_SIZE (3 * (MAX_NESTING + 1) + 1)

enum { NUMBER = 'n', OPERAND = 'o', LEAST = '<', GREATEST = '>' }; /* and + - * / */

struct step {
	char kind;
	int operand;
	double number;
};

/* Steps for a stack, of which the first is a number or an operand. */
struct expression {
	unsigned int count;
	struct step steps[];
};

#endif /* PMUUSER_LIB_EVENTS_STEPS_H */

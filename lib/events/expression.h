/* SPDX-License-Identifier: MIT */
/* Arithmetic on named operands. */
#ifndef PMUUSER_LIB_EVENTS_EXPRESSION_H
#define PMUUSER_LIB_EVENTS_EXPRESSION_H

#include <stdbool.h>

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

/* @operand gives the value for one of those numbers. A zero divisor makes the result NaN. */
double pmuuser__evaluate(const struct expression *expression,
			 double (*operand)(const void *arg, int number), const void *arg);

#endif /* PMUUSER_LIB_EVENTS_EXPRESSION_H */

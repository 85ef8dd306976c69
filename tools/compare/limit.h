/* SPDX-License-Identifier: MIT */
/* pmuuser compare: --fail-above and --fail-below. */
#ifndef PMUUSER_TOOLS_COMPARE_LIMIT_H
#define PMUUSER_TOOLS_COMPARE_LIMIT_H

#include "compare/comparison.h"

#define MAX_LIMITS 32

struct limit {
	const char *event;
	struct pmuuser_event parsed; /* with its tidy name, if this machine has it */
	double most;
	const char *unit; /* of @most: one of UNIT_*, or NULL for the figure's own */
	bool percent;
	bool below; /* it is on a fall, and not on a rise */
};

struct limits {
	struct limit all[MAX_LIMITS];
	unsigned int count;
	bool allow_missing;
	bool allow_noise;
};

static inline const char *option_of(bool below)
{
	return below ? "--fail-below" : "--fail-above";
}

/* They point into @text, which is the option's argument. */
int add_limits(struct limits *limits, char *text, bool below);
bool is_limited(const struct limit *limit, const char *event);

/* Note in each line which sides break a limit. */
void mark_limits(const struct limits *limits, struct comparison *comparison);
/* Tell of those on stderr, and of all that could not be checked. Returns the exit status. */
int check_limits(const struct limits *limits, const struct comparison *comparison);

#endif /* PMUUSER_TOOLS_COMPARE_LIMIT_H */

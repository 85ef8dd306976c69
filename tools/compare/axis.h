/* SPDX-License-Identifier: MIT */
/* pmuuser compare: an axis of a chart, with round numbers along it. */
#ifndef PMUUSER_TOOLS_COMPARE_AXIS_H
#define PMUUSER_TOOLS_COMPARE_AXIS_H

#include <stdbool.h>

#define MOST_TICKS 12

struct axis {
	double least, most;
	bool logarithmic;
	double ticks[MOST_TICKS];
	unsigned int nr_ticks;
};

/* Start with this, and give it each value. NAN is ignored. */
#define EMPTY_AXIS ((struct axis){ .least = INFINITY, .most = -INFINITY })
void axis_take(struct axis *axis, double value);

/* Whether its values span so much that a linear scale would hide the small ones. */
bool is_wide(const struct axis *axis);

/* Widen it to round numbers, and choose its ticks. A linear one takes in zero. */
void axis_round(struct axis *axis);

/* From 0 for the least to 1 for the most. */
double axis_place(const struct axis *axis, double value);

#endif /* PMUUSER_TOOLS_COMPARE_AXIS_H */

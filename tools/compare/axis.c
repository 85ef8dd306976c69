// SPDX-License-Identifier: MIT
/* pmuuser compare: an axis of a chart, with round numbers along it. */
#include <math.h>

#include "compare/axis.h"

#define WIDE 10
#define STEPS 5

void axis_take(struct axis *axis, double value)
{
	axis->least = fmin(axis->least, value);
	axis->most = fmax(axis->most, value);
}

bool is_wide(const struct axis *axis)
{
	return axis->least > 0 && axis->most > WIDE * axis->least;
}

/* Number @n of ..., 0.5, 1, 2, 5, 10, 20, ..., in which 1 is number 0. */
static double round_number(int n)
{
	static const double firsts[] = { 1, 2, 5 };
	int place = (n % 3 + 3) % 3, decade = (n - place) / 3;

	return firsts[place] * pow(10, decade);
}

/* That of the least of those that is not below @value. */
static int round_above(double value)
{
	int n = 3 * (int)floor(log10(fmin(fmax(value, 1e-300), 1e300)));

	for (int step = 0; step < 3 && round_number(n) < value; step++)
		n++;
	return n;
}

static void add_tick(struct axis *axis, double value)
{
	if (axis->nr_ticks < MOST_TICKS)
		axis->ticks[axis->nr_ticks++] = value;
}

static void round_logarithmic(struct axis *axis)
{
	int first = round_above(axis->least), last = round_above(axis->most), step = 1;

	first -= round_number(first) > axis->least;
	axis->least = round_number(first);
	axis->most = round_number(last);
	/* If those are too many, only powers of ten. */
	if (last - first > 7)
		step = 3 * ((last - first) / 20 + 1);
	for (int n = first; n <= last; n++)
		if (n % step == 0)
			add_tick(axis, round_number(n));
}

static void round_linear(struct axis *axis)
{
	double least = fmin(axis->least, 0), most = fmax(axis->most, 0);
	double step = most > least ? round_number(round_above((most - least) / STEPS)) : 1;

	axis->least = step * floor(least / step);
	axis->most = most > least ? step * ceil(most / step) : step;
	for (int n = 0; n < MOST_TICKS && axis->least + n * step < axis->most + step / 2; n++)
		add_tick(axis, axis->least + n * step);
}

void axis_round(struct axis *axis)
{
	(axis->logarithmic ? round_logarithmic : round_linear)(axis);
}

double axis_place(const struct axis *axis, double value)
{
	double place = axis->logarithmic ?
			       log(value / axis->least) / log(axis->most / axis->least) :
			       (value - axis->least) / (axis->most - axis->least);

	return isnan(place) ? 0.5 : fmax(0, fmin(place, 1));
}

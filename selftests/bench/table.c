// SPDX-License-Identifier: GPL-2.0-only
/* The table that holds a group's figures to its goals. It is valid Markdown. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

enum { WORK, METHOD, INSTRUCTIONS, ACCESSES, ISBS, CYCLES, TIME, RATIO, GOAL, MET, COLUMNS };

#define CELL 80

struct line {
	char cells[COLUMNS][CELL];
};

static double rounded(double value)
{
	return value > 0 ? (double)(long)(value + 0.5) : 0;
}

static void put_amount(char *cell, double value, const char *units)
{
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%ld", (long)rounded(value)), at = 0;

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			cell[at++] = ',';
		cell[at++] = digits[i];
	}
	snprintf(cell + at, CELL - at, "%s%s", units ? " " : "", units ?: "");
}

static void put_cost(struct line *line, const struct cost *cost)
{
	if (cost->measured && !cost->time_only)
		put_amount(line->cells[INSTRUCTIONS], cost->instructions, cost->units);
	else
		strcpy(line->cells[INSTRUCTIONS], "none");
	if (!cost->measured)
		return;
	if (cost->has_accesses) {
		put_amount(line->cells[ACCESSES], cost->accesses, NULL);
		put_amount(line->cells[ISBS], cost->isbs, NULL);
	}
	if (meter_has_cycles() && cost->cycles > 0)
		put_amount(line->cells[CYCLES], cost->cycles, NULL);
	if (meter_has_cycles() && cost->nanoseconds > 0)
		snprintf(line->cells[TIME], CELL, "%.1f", cost->nanoseconds);
}

static double goal_of(const struct row *row)
{
	if (in_vm())
		return row->in_vm;
	return on_apple() && row->on_apple ? row->on_apple : row->most;
}

/* Returns whether the row misses a goal. One that could not be measured does. */
static bool put_row(struct line *line, const struct row *row)
{
	const struct cost *cost = row->cost, *unit = row->unit;
	bool known = cost->measured && (!unit || unit->measured);
	double value = rounded(cost->instructions) / (unit ? rounded(unit->instructions) : 1);
	double most = goal_of(row);
	int accesses = cost->has_accesses ? row->accesses : 0;
	bool met = known && value > 0 && value <= most &&
		   (!accesses || rounded(cost->accesses) <= accesses);

	snprintf(line->cells[WORK], CELL, "%s", row->work ?: "");
	snprintf(line->cells[METHOD], CELL, "%s", row->method);
	put_cost(line, cost);
	if (known && unit)
		snprintf(line->cells[RATIO], CELL, "%.*fx", value < 1.5 ? 3 : 1, value);
	if (!most)
		return false;
	if (accesses)
		snprintf(line->cells[GOAL], CELL, "%g%s, %d", most, unit ? "x" : "", accesses);
	else if (unit)
		snprintf(line->cells[GOAL], CELL, "%gx", most);
	else
		put_amount(line->cells[GOAL], most, cost->units);
	snprintf(line->cells[MET], CELL, "%s", met ? "yes" : "NO");
	return !met;
}

static bool is_text(int column)
{
	return column == WORK || column == METHOD || column == MET;
}

/* The first two lines are the heading and its rule. A column with no more is left out. */
static void print_lines(struct line *lines, int count)
{
	int widths[COLUMNS] = {};

	for (int i = 0; i < COLUMNS; i++) {
		for (int n = count - 1; n >= 0; n--) {
			int length = strlen(lines[n].cells[i]);

			if (length > widths[i] && (n || widths[i]))
				widths[i] = length;
		}
		memset(lines[1].cells[i], '-', widths[i]);
		if (widths[i] && !is_text(i))
			lines[1].cells[i][widths[i] - 1] = ':';
	}
	for (int n = 0; n < count; n++) {
		for (int i = 0; i < COLUMNS; i++)
			if (widths[i])
				printf("| %*s ", is_text(i) ? -widths[i] : widths[i],
				       lines[n].cells[i]);
		puts("|");
	}
}

int print_table(const struct row *rows)
{
	int count = 0, missed = 0;
	struct line *lines;

	while (rows[count].method)
		count++;
	lines = calloc(count + 2, sizeof(*lines));
	if (!lines)
		err(1, "calloc");
	lines[0] = (struct line){ { "Work", "Method", "Instructions", "Accesses", "isb", "Cycles",
				    "ns", "Ratio", "At most", "Met" } };
	for (int n = 0; n < count; n++)
		missed += put_row(&lines[n + 2], &rows[n]);
	print_lines(lines, count + 2);
	free(lines);
	return missed;
}

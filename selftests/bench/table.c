// SPDX-License-Identifier: GPL-2.0-only
/* The goals, and the table that holds the figures to them. It is valid Markdown. */
#include <stdio.h>
#include <string.h>

#include "bench.h"

/**
 * struct row - one line of the table
 * @work: what is done, or NULL for the same as above
 * @method: by what means
 * @figure: its cost
 * @unit: the figure that the ratio is to
 * @most: the goal: in instructions, or as a ratio if there is a @unit; 0 for none
 */
struct row {
	const char *work;
	const char *method;
	enum figure figure;
	enum figure unit;
	double most;
};

static const struct row rows[] = {
	{ "Raw read of cycles", "pmuuser, built for one family", RAW_CYCLES_FIXED, .most = 1 },
	{ NULL, "pmuuser, built for any", RAW_CYCLES_ANY, .most = 4 },
	{ "Raw read of another event", "pmuuser_raw", RAW_OTHER, .most = 6 },

	{ "Safe read of one event", "pmuuser_read", READ_OURS, .most = 14 },
	{ NULL, "lean loop", READ_LEAN, READ_OURS },
	{ NULL, "libperf", READ_LIBPERF, READ_OURS },
	{ NULL, "read(2)", READ_SYSCALL, READ_OURS },
	{ NULL, "PAPI", READ_PAPI, READ_OURS },

	{ "Safe read of four events", "pmuuser_read_all", GROUP_OURS, .most = 50 },
	{ NULL, "lean loop", GROUP_LEAN, GROUP_OURS },
	{ NULL, "libperf", GROUP_LIBPERF, GROUP_OURS },
	{ NULL, "read(2)", GROUP_SYSCALL, GROUP_OURS },
	{ NULL, "PAPI", GROUP_PAPI, GROUP_OURS },

	{ "Two events, switched out and in", "perf", OWNER_PERF },
	{ NULL, "perf, module loaded", OWNER_PERF_LOADED, OWNER_PERF },
	{ NULL, "pmuuser", OWNER_OURS, OWNER_PERF, 0.5 },
	{ NULL, "pmuuser, notifiers=0", OWNER_CARRIED, OWNER_PERF },

	{ "Switch with no set, by a pipe", "nothing open", WAKE_ALONE },
	{ NULL, "others hold perf events", WAKE_BESIDE_PERF, WAKE_ALONE },
	{ NULL, "others hold pmuuser sets", WAKE_BESIDE_OURS, WAKE_ALONE, 1.02 },
	{ "Switch with no set, by a yield", "nothing open", YIELD_ALONE },
	{ NULL, "others hold perf events", YIELD_BESIDE_PERF, YIELD_ALONE },
	{ NULL, "others hold pmuuser sets", YIELD_BESIDE_OURS, YIELD_ALONE, 1.02 },

	{ "Open and close", "pmuuser, beside 1 thread", OPEN_FEW },
	/* The kernel's tree of mappings is a level or two deeper. */
	{ NULL, "pmuuser, beside 1,000", OPEN_MANY, OPEN_FEW, 1.05 },
	{},
};

enum { WORK, METHOD, INSTRUCTIONS, CYCLES, TIME, RATIO, GOAL, MET, COLUMNS };

#define CELL 40

static const int widths[COLUMNS] = { -31, -29, 12, 7, 8, 7, 7, -3 };

static void print_cells(char cells[][CELL])
{
	for (int i = 0; i < COLUMNS; i++)
		if ((i != CYCLES && i != TIME) || meter_has_cycles())
			printf("| %*s ", widths[i], cells[i]);
	puts("|");
}

static void print_heading(void)
{
	char cells[COLUMNS][CELL] = { "Work", "Method", "Instructions", "Cycles",
				      "ns",   "Ratio",	"At most",	"Met" };

	print_cells(cells);
	memset(cells, 0, sizeof(cells));
	for (int i = 0; i < COLUMNS; i++) {
		memset(cells[i], '-', widths[i] < 0 ? -widths[i] : widths[i]);
		if (widths[i] > 0)
			cells[i][widths[i] - 1] = ':';
	}
	print_cells(cells);
}

static double whole(enum figure figure)
{
	return (double)(long)(figures[figure].instructions + 0.5);
}

/* Returns whether the row misses a goal. One that could not be measured does. */
static bool print_row(const struct row *row)
{
	const struct cost *cost = &figures[row->figure];
	bool known = cost->measured && (!row->unit || figures[row->unit].measured);
	double value = whole(row->figure) / (row->unit ? whole(row->unit) : 1);
	bool met = known && value > 0 && value <= row->most;
	char cells[COLUMNS][CELL] = { [INSTRUCTIONS] = "none" };

	snprintf(cells[WORK], CELL, "%s", row->work ?: "");
	snprintf(cells[METHOD], CELL, "%s", row->method);
	if (cost->measured)
		snprintf(cells[TIME], CELL, "%.1f", cost->nanoseconds > 0 ? cost->nanoseconds : 0);
	if (cost->measured && !cost->time_only) {
		snprintf(cells[INSTRUCTIONS], CELL, "%.0f", whole(row->figure));
		snprintf(cells[CYCLES], CELL, "%.0f", cost->cycles > 0 ? cost->cycles : 0);
	}
	if (known && row->unit)
		snprintf(cells[RATIO], CELL, "%.*fx", value < 1.5 ? 3 : 1, value);
	if (row->most) {
		snprintf(cells[GOAL], CELL, "%g%s", row->most, row->unit ? "x" : "");
		snprintf(cells[MET], CELL, "%s", met ? "yes" : "NO");
	}
	print_cells(cells);
	return row->most && !met;
}

int print_table(bool reads_only)
{
	int missed = 0;

	print_heading();
	for (const struct row *row = rows; row->method; row++)
		if (!reads_only || row->figure <= GROUP_PAPI)
			missed += print_row(row);
	return missed;
}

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
 * @on_apple: the goal there, if it is another
 * @in_vm: the goal in a virtual machine, where there is no other
 * @accesses: the most PMU accesses; 0 for any number
 */
struct row {
	const char *work;
	const char *method;
	enum figure figure;
	enum figure unit;
	double most;
	double on_apple;
	double in_vm;
	int accesses;
};

/* clang-format off */
#define PLAIN_ROWS(work, first, away, most)				\
	{ work, "stock", first },					\
	{ NULL, "module loaded", (first) + PLAIN_HOME, first, most },	\
	{ NULL, away, (first) + PLAIN_AWAY, first, most }
#define PLAIN_TABLE(before, after, first, away, most)				\
	PLAIN_ROWS(before "2" after, first, away, most),			\
	PLAIN_ROWS(before "30" after, (first) + PLAIN_PLACES, away, most),	\
	PLAIN_ROWS(before "200" after, (first) + 2 * PLAIN_PLACES, away, most)
/* clang-format on */

static const struct row rows[] = {
	{ "Raw read of cycles", "pmuuser, built for one family", RAW_CYCLES_FIXED, .most = 1 },
	{ NULL, "pmuuser, built for any", RAW_CYCLES_ANY, .most = 4 },
	{ "Raw read of another event", "pmuuser_raw", RAW_OTHER, .most = 6 },

	{ "Safe read of one event", "pmuuser_read", READ_OURS, .most = 13, .on_apple = 14 },
	{ NULL, "the same, of 64-bit cycles", READ_WIDE, .most = 10, .on_apple = 14 },
	{ NULL, "lean loop", READ_LEAN, READ_OURS },
	{ NULL, "libperf", READ_LIBPERF, READ_OURS },
	{ NULL, "read(2)", READ_SYSCALL, READ_OURS },
	{ NULL, "PAPI", READ_PAPI, READ_OURS },

	{ "Safe read of four events", "pmuuser_read_all", GROUP_OURS, .most = 34, .on_apple = 50 },
	{ NULL, "lean loop", GROUP_LEAN, GROUP_OURS },
	{ NULL, "libperf", GROUP_LIBPERF, GROUP_OURS },
	{ NULL, "read(2)", GROUP_SYSCALL, GROUP_OURS },
	{ NULL, "PAPI", GROUP_PAPI, GROUP_OURS },

	{ "Two events, switched out and in", "perf", OWNER_PERF },
	{ NULL, "perf, module loaded", OWNER_PERF_LOADED, OWNER_PERF, 1.03 },
	{ NULL, "pmuuser", OWNER_OURS, OWNER_PERF, 0.2, .in_vm = 0.25, .accesses = 8 },
	{ NULL, "pmuuser run", OWNER_RUN, OWNER_PERF, 0.4 },
	{ NULL, "pmuuser, notifiers=0", OWNER_CARRIED, OWNER_PERF },
	{ "The same, two owners by turns", "perf", TURNS_PERF },
	{ NULL, "pmuuser", TURNS_OURS, TURNS_PERF },

	{ "Under pmuuser run", "read of a counter", RUN_READ, .most = 1 },
	{ NULL, "emulated write", RUN_WRITE },

	{ "Switch with no set, by a pipe", "nothing open", WAKE_ALONE },
	{ NULL, "others hold perf events", WAKE_BESIDE_PERF, WAKE_ALONE },
	{ NULL, "others hold pmuuser sets", WAKE_BESIDE_OURS, WAKE_ALONE, 1.02 },
	{ "Switch with no set, by a yield", "nothing open", YIELD_ALONE },
	{ NULL, "others hold perf events", YIELD_BESIDE_PERF, YIELD_ALONE },
	{ NULL, "others hold pmuuser sets", YIELD_BESIDE_OURS, YIELD_ALONE, 1.02 },

	{ "Open and close", "pmuuser, beside 1 thread", OPEN_FEW, .most = 45000 },
	/* The kernel's tree of mappings is a level or two deeper. */
	{ NULL, "pmuuser, beside 1,000", OPEN_MANY, OPEN_FEW, 1.05 },
	{ NULL, "perf, with its two mappings", OPEN_PERF, OPEN_FEW },

	PLAIN_TABLE("Switch with ", " plain events", PLAIN_SWITCH, "the same, away from home",
		    1.15),
	PLAIN_TABLE("Group read among ", " plain", PLAIN_READ, "the same, away from home", 1.15),
	PLAIN_TABLE("Switch with ", " named events", NAMED_SWITCH, "the same, on another cluster",
		    1.03),
	{},
};

enum { WORK, METHOD, INSTRUCTIONS, ACCESSES, ISBS, CYCLES, TIME, RATIO, GOAL, MET, COLUMNS };

#define CELL 40

static const int widths[COLUMNS] = { -31, -29, 12, 8, 4, 7, 8, 7, 9, -3 };

static bool is_shown(int column)
{
	if (column == ACCESSES || column == ISBS)
		return meter_has_accesses();
	return (column != CYCLES && column != TIME) || meter_has_cycles();
}

static void print_cells(char cells[][CELL])
{
	for (int i = 0; i < COLUMNS; i++)
		if (is_shown(i))
			printf("| %*s ", widths[i], cells[i]);
	puts("|");
}

static void print_heading(void)
{
	char cells[COLUMNS][CELL] = { "Work",	"Method", "Instructions", "Accesses", "isb",
				      "Cycles", "ns",	  "Ratio",	  "At most",  "Met" };

	print_cells(cells);
	memset(cells, 0, sizeof(cells));
	for (int i = 0; i < COLUMNS; i++) {
		memset(cells[i], '-', widths[i] < 0 ? -widths[i] : widths[i]);
		if (widths[i] > 0)
			cells[i][widths[i] - 1] = ':';
	}
	print_cells(cells);
}

static double rounded(double value)
{
	return value > 0 ? (double)(long)(value + 0.5) : 0;
}

static double whole(enum figure figure)
{
	return rounded(figures[figure].instructions);
}

static double goal_of(const struct row *row)
{
	if (in_vm())
		return row->in_vm;
	return on_apple() && row->on_apple ? row->on_apple : row->most;
}

/* Returns whether the row misses a goal. One that could not be measured does. */
static bool print_row(const struct row *row)
{
	const struct cost *cost = &figures[row->figure];
	bool known = cost->measured && (!row->unit || figures[row->unit].measured);
	double value = whole(row->figure) / (row->unit ? whole(row->unit) : 1), most = goal_of(row);
	int accesses = meter_has_accesses() ? row->accesses : 0;
	bool met = known && value > 0 && value <= most &&
		   (!accesses || rounded(cost->accesses) <= accesses);
	char cells[COLUMNS][CELL] = { [INSTRUCTIONS] = "none" };

	snprintf(cells[WORK], CELL, "%s", row->work ?: "");
	snprintf(cells[METHOD], CELL, "%s", row->method);
	if (cost->measured)
		snprintf(cells[TIME], CELL, "%.1f", cost->nanoseconds > 0 ? cost->nanoseconds : 0);
	if (cost->measured && !cost->time_only) {
		snprintf(cells[INSTRUCTIONS], CELL, "%.0f", whole(row->figure));
		snprintf(cells[ACCESSES], CELL, "%.0f", rounded(cost->accesses));
		snprintf(cells[ISBS], CELL, "%.0f", rounded(cost->isbs));
		snprintf(cells[CYCLES], CELL, "%.0f", rounded(cost->cycles));
	}
	if (known && row->unit)
		snprintf(cells[RATIO], CELL, "%.*fx", value < 1.5 ? 3 : 1, value);
	if (most && accesses)
		snprintf(cells[GOAL], CELL, "%gx, %d", most, accesses);
	else if (most)
		snprintf(cells[GOAL], CELL, "%g%s", most, row->unit ? "x" : "");
	if (most)
		snprintf(cells[MET], CELL, "%s", met ? "yes" : "NO");
	print_cells(cells);
	return most && !met;
}

int print_table(enum figure last)
{
	int missed = 0;

	print_heading();
	for (const struct row *row = rows; row->method; row++)
		if (row->figure <= last)
			missed += print_row(row);
	return missed;
}

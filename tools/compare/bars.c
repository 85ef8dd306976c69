// SPDX-License-Identifier: MIT
/* pmuuser compare: a bar for each change, the worst first; or for each figure of a single side. */
#include <math.h>
#include <stdlib.h>

#include "compare/canvas.h"

#define MOST_BARS 50
#define MOST_IN_A_NAME 56 /* characters */

/* Columns. The first two are where figures end. */
#define FIRST_X 490
#define LATER_X 590
#define ZERO_X 680
#define REACH 75 /* of the longest bar, on either side of ZERO_X */
#define CHANGE_X 765

/* So that a change of 1 % does not fill the width for want of a greater one. */
#define LEAST_SCALE 5
#define MOST_SCALE 100

struct bar {
	const struct line *line;
	unsigned int side;
	enum verdict verdict;
	struct change change;
};

static int compare_bars(const void *a, const void *b)
{
	const struct bar *x = a, *y = b;
	double p = fmax(fabs(x->change.percent), 0), q = fmax(fabs(y->change.percent), 0);

	if (x->verdict != y->verdict)
		return x->verdict > y->verdict ? -1 : 1;
	if (x->verdict != VERDICT_SAME && p != q)
		return p > q ? -1 : 1;
	if (x->line != y->line)
		return x->line < y->line ? -1 : 1;
	return (int)x->side - (int)y->side;
}

/* A chart has no place for a point that is not there. */
static bool needs_bar(const struct canvas *canvas, size_t i, const struct bar *bar)
{
	if (bar->verdict == VERDICT_MISSING || bar->verdict == VERDICT_FAILED)
		return true;
	return !canvas->charted[i] && !bar->line->subject.share &&
	       (bar->verdict != VERDICT_SAME || !canvas->comparison->only_changed);
}

static size_t list_bars(const struct canvas *canvas, struct bar **bars)
{
	const struct comparison *comparison = canvas->comparison;
	size_t count = 0;

	for (size_t i = 0; i < comparison->nr_lines; i++) {
		const struct line *line = &comparison->lines[i];

		for (unsigned int side = comparison->nr_sides > 1; side < comparison->nr_sides;
		     side++) {
			struct bar bar = { line, side, verdict_of(comparison, line, side),
					   change_of(line, side) };

			if (!needs_bar(canvas, i, &bar))
				continue;
			*bars = grow(*bars, count, sizeof(bar));
			(*bars)[count++] = bar;
		}
	}
	if (count)
		qsort(*bars, count, sizeof(**bars), compare_bars);
	return count;
}

static void draw_name(const struct canvas *canvas, const struct bar *bar, double y)
{
	const struct subject *subject = &bar->line->subject;
	bool typed = strcmp(subject->core_type, ALL_TYPES) != 0;
	char side[16] = "";

	if (canvas->comparison->nr_sides > 2)
		(void)snprintf(side, sizeof(side), "[%u] ", bar->side + 1);
	draw_text(canvas, MARGIN, y, "", MOST_IN_A_NAME, "%s%s%s%s%s%s", side, subject->name,
		  *subject->name ? ": " : "", subject->event, typed ? " on " : "",
		  typed ? subject->core_type : "");
}

static void draw_figure(const struct canvas *canvas, const struct line *line, unsigned int side,
			double x, double y)
{
	char value[MARKED_SIZE];

	draw_text(canvas, x, y, TO_RIGHT, 16, "%s", format_marked(value, line, side));
}

static double place_of(double percent, double scale)
{
	return ZERO_X + REACH * fmax(-1, fmin(percent / scale, 1));
}

static void draw_change(const struct canvas *canvas, const struct bar *bar, double y, double scale)
{
	const struct change *change = &bar->change;
	double end = place_of(change->percent, scale);
	char text[CHANGE_SIZE];

	draw_figure(canvas, bar->line, 0, FIRST_X, y);
	draw_figure(canvas, bar->line, bar->side, LATER_X, y);
	draw_box(canvas, ZERO_X - 0.5, y - 13, 1, ROW, GREY);
	if (!isnan(change->percent))
		draw_box(canvas, fmin(end, ZERO_X), y - 10, fabs(end - ZERO_X), 12,
			 is_bad(bar->verdict)		? RED :
			 bar->verdict == VERDICT_BETTER ? GREEN :
							  "#b5b5b5");
	if (change->margin > 0) {
		double from = place_of(change->percent - change->margin, scale);

		draw_box(canvas, from, y - 4.5,
			 place_of(change->percent + change->margin, scale) - from, 1, "black");
	}
	/* The line through the bar shows the interval. */
	format_change(text, (struct change){ change->amount, change->percent, NAN });
	draw_text(canvas, CHANGE_X, y, style_of(bar->verdict), 26, "%s%s%s", text,
		  *text && bar->verdict ? " " : "",
		  bar->verdict ? verdict_words[bar->verdict] : "");
}

/* To the scale of the greatest figure of the same event. */
static void draw_value(const struct canvas *canvas, const struct bar *bars, size_t count, size_t i,
		       double y)
{
	const struct line *line = bars[i].line;
	double most = 0;

	for (size_t other = 0; other < count; other++)
		if (bars[other].line->subject.event == line->subject.event)
			most = fmax(most, bars[other].line->figures[0].value);
	draw_figure(canvas, line, 0, FIRST_X, y);
	if (line->figures[0].value > 0)
		draw_box(canvas, FIRST_X + MARGIN, y - 10,
			 line->figures[0].value / most * (WIDTH - FIRST_X - 2 * MARGIN), 12,
			 colour_of(0));
}

/* Returns the percentage that the longest bar stands for. */
static double draw_headings(struct canvas *canvas, const struct bar *bars, size_t count)
{
	double scale = LEAST_SCALE;

	for (size_t i = 0; i < count; i++)
		scale = fmin(fmax(scale, ceil(fabs(bars[i].change.percent))), MOST_SCALE);
	canvas->y += ROW;
	draw_text(canvas, FIRST_X, canvas->y - 4, TO_RIGHT IN(GREY), 8, "[1]");
	draw_text(canvas, LATER_X, canvas->y - 4, TO_RIGHT IN(GREY), 8,
		  canvas->comparison->nr_sides > 2 ? "later" : "[2]");
	draw_text(canvas, ZERO_X - REACH, canvas->y - 4, IN(GREY), 8, "-%g%%", scale);
	draw_text(canvas, ZERO_X + REACH, canvas->y - 4, TO_RIGHT IN(GREY), 8, "+%g%%", scale);
	return scale;
}

void draw_bars(struct canvas *canvas)
{
	struct bar *bars = NULL;
	size_t count = list_bars(canvas, &bars), drawn = count < MOST_BARS ? count : MOST_BARS;
	double scale = 0;

	if (!count)
		return;
	canvas->y += ROW / 2.0;
	if (canvas->comparison->nr_sides > 1)
		scale = draw_headings(canvas, bars, drawn);
	for (size_t i = 0; i < drawn; i++) {
		double y = canvas->y + 13;

		if (is_bad(bars[i].verdict))
			draw_box(canvas, MARGIN - 4, canvas->y, WIDTH - 2 * MARGIN + 8, ROW,
				 PALE_RED);
		draw_name(canvas, &bars[i], y);
		if (bars[i].side)
			draw_change(canvas, &bars[i], y, scale);
		else
			draw_value(canvas, bars, drawn, i, y);
		canvas->y += ROW;
	}
	if (drawn < count) {
		canvas->y += ROW;
		draw_text(canvas, MARGIN, canvas->y - 4, IN(GREY), 80,
			  "The table has %zu more than these.", count - drawn);
	}
	free(bars);
}

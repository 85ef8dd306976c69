// SPDX-License-Identifier: MIT
/*
 * pmuuser compare: sweeps as line charts.
 *
 * A chart has one event on one core type, and a curve for each function on each side. With one
 * side or two, colours tell the functions apart. With more, each function has a chart to itself,
 * and colours tell the sides apart.
 */
#include <math.h>
#include <stdlib.h>

#include "compare/axis.h"
#include "compare/canvas.h"

#define MOST_CHARTS 24
#define CHART_WIDTH ((WIDTH - 2 * MARGIN) / 2.0)
#define PLOT_LEFT 68
#define PLOT_TOP 36
#define PLOT_WIDTH (CHART_WIDTH - PLOT_LEFT - 36)
#define PLOT_HEIGHT 190
#define KEY_TOP (PLOT_TOP + PLOT_HEIGHT + 56)
#define LABEL_WIDTH 52

/* One function's lines, by rising size. */
struct curve {
	const struct line **lines;
	size_t count;
	const struct line *earliest;
	enum verdict verdict; /* the gravest */
};

struct chart {
	const struct curve *curves;
	size_t count;
	enum verdict verdict; /* likewise */
	const struct line *earliest;
	double left, top;
	struct axis x, y;
};

/* What one side makes of one curve. */
struct stroke {
	const struct curve *curve;
	unsigned int side;
	const char *colour;
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Zero if they can share a chart. */
static int compare_axes(const struct subject *a, const struct subject *b)
{
	const char *const x[] = { a->core_type, a->event, a->unit, a->point.parameter,
				  a->point.per };
	const char *const y[] = { b->core_type, b->event, b->unit, b->point.parameter,
				  b->point.per };
	int order = 0;

	for (size_t i = 0; !order && i < ARRAY_SIZE(x); i++)
		order = strcmp(x[i] ?: "", y[i] ?: "");
	return order;
}

/* Zero if they are on one curve. */
static int compare_places(const struct subject *a, const struct subject *b)
{
	return compare_axes(a, b) ?: strcmp(a->point.curve, b->point.curve);
}

static int compare_lines(const void *a, const void *b)
{
	const struct line *x = *(const struct line *const *)a, *y = *(const struct line *const *)b;
	int order = compare_places(&x->subject, &y->subject);

	return order ?: ORDER(x->subject.point.size, y->subject.point.size) ?: ORDER(x, y);
}

static int compare_curves(const void *a, const void *b)
{
	const struct curve *x = a, *y = b;

	return compare_axes(&x->earliest->subject, &y->earliest->subject) ?:
		       ORDER(x->earliest, y->earliest);
}

static int compare_charts(const void *a, const void *b)
{
	const struct chart *x = a, *y = b;

	return is_bad(y->verdict) - is_bad(x->verdict) ?: ORDER(x->earliest, y->earliest);
}

/* The lines that have a size, and a figure to put there. */
static size_t list_points(const struct comparison *comparison, const struct line **lines)
{
	size_t count = 0;

	for (size_t i = 0; i < comparison->nr_lines; i++) {
		const struct line *line = &comparison->lines[i];
		bool has_figure = false;

		for (unsigned int side = 0; side < comparison->nr_sides; side++)
			has_figure |= !isnan(line->figures[side].value);
		if (line->subject.point.curve && has_figure)
			lines[count++] = line;
	}
	qsort(lines, count, sizeof(const struct line *), compare_lines);
	return count;
}

static size_t list_curves(struct canvas *canvas, const struct line **lines, struct curve *curves)
{
	const struct comparison *comparison = canvas->comparison;
	size_t nr_lines = list_points(comparison, lines), count = 0;

	for (size_t start = 0, end; start < nr_lines; start = end) {
		struct curve curve = { &lines[start], .earliest = lines[start] };

		for (end = start + 1; end < nr_lines && !compare_places(&lines[start]->subject,
									&lines[end]->subject);)
			end++;
		/* One size is no sweep. */
		if (lines[start]->subject.point.size == lines[end - 1]->subject.point.size)
			continue;
		for (curve.count = 0; curve.count < end - start; curve.count++) {
			const struct line *line = curve.lines[curve.count];
			enum verdict verdict = gravest_verdict(comparison, line);

			canvas->charted[line - comparison->lines] = true;
			curve.verdict = verdict > curve.verdict ? verdict : curve.verdict;
			curve.earliest = line < curve.earliest ? line : curve.earliest;
		}
		if (curve.verdict != VERDICT_SAME || !comparison->only_changed)
			curves[count++] = curve;
	}
	qsort(curves, count, sizeof(*curves), compare_curves);
	return count;
}

static size_t list_charts(const struct canvas *canvas, const struct curve *curves, size_t nr_curves,
			  struct chart *charts)
{
	size_t most = canvas->comparison->nr_sides > 2 ? 1 : NR_COLOURS, count = 0;

	for (const struct curve *curve = curves; curve < curves + nr_curves; curve++) {
		struct chart *chart;

		if (!count || charts[count - 1].count == most ||
		    compare_axes(&curve[-1].earliest->subject, &curve->earliest->subject))
			charts[count++] = (struct chart){ curve, .earliest = curve->earliest };
		chart = &charts[count - 1];
		chart->count++;
		chart->verdict = curve->verdict > chart->verdict ? curve->verdict : chart->verdict;
	}
	qsort(charts, count, sizeof(*charts), compare_charts);
	return count;
}

/* The cost of each unit of work, if it is known what that is. NAN if there is no figure. */
static double height_of(const struct line *line, unsigned int side)
{
	const struct figure *figure = &line->figures[side];
	const struct point *point = &line->subject.point;
	double value = figure->value;

	if (point->per && !point->is_ratio)
		value /= figure->amount ? (double)figure->amount : point->size;
	return isfinite(value) ? value : NAN;
}

/* Such as "4 KiB" if the size is the number of bytes, and otherwise the whole number. */
static const char *format_size(char text[QUANTITY_SIZE], const struct line *line)
{
	const struct point *point = &line->subject.point;
	uint64_t amount = line->figures[0].amount;

	if (point->per && !strcmp(point->per, "byte") && (!amount || (double)amount == point->size))
		return format_roughly(text, point->size, UNIT_BYTES);
	return point->size < 1e6 ? format_quantity(text, point->size, "") :
				   format_roughly(text, point->size, "");
}

static void choose_axes(const struct canvas *canvas, struct chart *chart)
{
	chart->x = chart->y = EMPTY_AXIS;
	for (const struct curve *curve = chart->curves; curve < chart->curves + chart->count;
	     curve++)
		for (size_t i = 0; i < curve->count; i++) {
			axis_take(&chart->x, curve->lines[i]->subject.point.size);
			for (unsigned int side = 0; side < canvas->comparison->nr_sides; side++)
				axis_take(&chart->y, height_of(curve->lines[i], side));
		}
	chart->x.logarithmic = is_wide(&chart->x);
	chart->y.logarithmic = is_wide(&chart->y);
	axis_round(&chart->y);
}

static double x_of(const struct chart *chart, const struct line *line)
{
	return chart->left + PLOT_LEFT + 10 +
	       (PLOT_WIDTH - 20) * axis_place(&chart->x, line->subject.point.size);
}

static double y_of(const struct chart *chart, double height)
{
	return chart->top + PLOT_TOP + PLOT_HEIGHT * (1 - axis_place(&chart->y, height));
}

/* The ticks are the sizes themselves, as many as have room. */
static void draw_sizes(const struct canvas *canvas, const struct chart *chart)
{
	double bottom = chart->top + PLOT_TOP + PLOT_HEIGHT, taken[MOST_TICKS];
	char text[QUANTITY_SIZE];
	unsigned int count = 0;

	for (const struct curve *curve = chart->curves; curve < chart->curves + chart->count;
	     curve++)
		for (size_t i = 0; i < curve->count && count < MOST_TICKS; i++) {
			double x = x_of(chart, curve->lines[i]);
			unsigned int other = 0;

			while (other < count && fabs(taken[other] - x) >= LABEL_WIDTH)
				other++;
			if (other < count)
				continue;
			taken[count++] = x;
			draw_box(canvas, x - 0.5, bottom, 1, 5, GREY);
			draw_text(canvas, x, bottom + ROW, CENTRED IN(GREY), 10, "%s",
				  format_size(text, curve->lines[i]));
		}
	draw_box(canvas, chart->left + PLOT_LEFT, bottom - 0.5, PLOT_WIDTH, 1, GREY);
	draw_text(canvas, chart->left + PLOT_LEFT + PLOT_WIDTH / 2, bottom + 2 * ROW - 2,
		  CENTRED IN(GREY), 50, "%s%s", chart->earliest->subject.point.parameter,
		  chart->y.logarithmic ? (chart->x.logarithmic ? " (both scales logarithmic)" :
								 " (heights logarithmic)") :
		  chart->x.logarithmic ? " (logarithmic)" :
					 "");
}

static void draw_frame(const struct canvas *canvas, const struct chart *chart)
{
	const struct subject *subject = &chart->earliest->subject;
	bool typed = strcmp(subject->core_type, ALL_TYPES) != 0;
	const char *per = subject->point.is_ratio ? NULL : subject->point.per;
	bool alone = canvas->comparison->nr_sides > 2;
	char text[QUANTITY_SIZE];

	draw_text(canvas, chart->left, chart->top + ROW + 4, BOLD, 58, "%s%s%s%s%s%s%s%s",
		  alone ? subject->point.curve : "", alone ? ": " : "", subject->event,
		  per ? " per " : "", per ?: "", typed ? " on " : "",
		  typed ? subject->core_type : "",
		  chart->earliest->sense == MORE_IS_BETTER ? " (more is better)" : "");
	for (unsigned int i = 0; i < chart->y.nr_ticks; i++) {
		double y = y_of(chart, chart->y.ticks[i]);

		draw_box(canvas, chart->left + PLOT_LEFT, y - 0.5, PLOT_WIDTH, 1, PALE_GREY);
		draw_text(canvas, chart->left + PLOT_LEFT - 6, y + 4, TO_RIGHT IN(GREY), 10, "%s",
			  format_roughly(text, chart->y.ticks[i], subject->unit));
	}
	draw_sizes(canvas, chart);
}

static bool is_old(const struct canvas *canvas, const struct stroke *stroke)
{
	return !stroke->side && canvas->comparison->nr_sides > 1;
}

static void begin_path(const struct canvas *canvas, const struct stroke *stroke)
{
	const char *style = "stroke-width=\"2\"";

	if (is_old(canvas, stroke))
		style = "stroke-width=\"1.2\" stroke-dasharray=\"5 3\"";
	else if (stroke->side >= NR_COLOURS)
		style = "stroke-width=\"2\" stroke-dasharray=\"2 2\"";
	fprintf(canvas->file, "<path fill=\"none\" stroke=\"%s\" %s d=\"", stroke->colour, style);
}

/* A browser shows its figure when the pointer is on it. */
static void draw_point(const struct canvas *canvas, const struct chart *chart,
		       const struct stroke *stroke, const struct line *line)
{
	double x = x_of(chart, line), y = y_of(chart, height_of(line, stroke->side));
	bool bad = is_bad(verdict_of(canvas->comparison, line, stroke->side));
	char value[MARKED_SIZE], change[CHANGE_SIZE] = "";

	if (bad)
		fprintf(canvas->file,
			"<circle cx=\"%.1f\" cy=\"%.1f\" r=\"7\" fill=\"none\" stroke=\"" RED
			"\" stroke-width=\"2.5\"/>\n",
			x, y);
	fprintf(canvas->file, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\" fill=\"%s\"><title>[%u] ",
		x, y, is_old(canvas, stroke) ? 2 : 3, stroke->colour, stroke->side + 1);
	put_xml(canvas->file, line->subject.name, SIZE_MAX);
	fputs(": ", canvas->file);
	put_xml(canvas->file, format_marked(value, line, stroke->side), SIZE_MAX);
	if (stroke->side)
		format_change(change, change_of(line, stroke->side));
	fprintf(canvas->file, "%s%s</title></circle>\n", *change ? ", " : "", change);
	for (unsigned int mark = 0; mark < NR_MARKS; mark++)
		if (line->figures[stroke->side].marks & BIT(mark))
			draw_text(canvas, x + 5 + 7 * mark, y - 4, "", 1, "%c",
				  mark_words[mark].sign);
}

static void draw_stroke(const struct canvas *canvas, const struct chart *chart,
			const struct stroke *stroke)
{
	const struct curve *curve = stroke->curve;
	char move = 'M';

	begin_path(canvas, stroke);
	for (size_t i = 0; i < curve->count; i++) {
		double height = height_of(curve->lines[i], stroke->side);

		if (!isnan(height))
			fprintf(canvas->file, "%c%.1f %.1f", move, x_of(chart, curve->lines[i]),
				y_of(chart, height));
		move = isnan(height) ? 'M' : 'L';
	}
	fputs("\"/>\n", canvas->file);
	for (size_t i = 0; i < curve->count; i++)
		if (!isnan(height_of(curve->lines[i], stroke->side)))
			draw_point(canvas, chart, stroke, curve->lines[i]);
}

/* Its gravest change, and among those the greatest. */
static void draw_verdict(const struct canvas *canvas, const struct stroke *stroke, double x,
			 double y)
{
	char size[QUANTITY_SIZE], text[CHANGE_SIZE];
	enum verdict gravest = VERDICT_SAME;
	const struct line *worst = NULL;
	struct change most = { 0 };

	for (size_t i = 0; i < stroke->curve->count; i++) {
		const struct line *line = stroke->curve->lines[i];
		enum verdict verdict = verdict_of(canvas->comparison, line, stroke->side);
		struct change change = change_of(line, stroke->side);

		if (verdict > gravest ||
		    (verdict && verdict == gravest && fabs(change.percent) > fabs(most.percent))) {
			gravest = verdict;
			worst = line;
			most = (struct change){ change.amount, change.percent, NAN };
		}
	}
	if (!worst)
		return;
	format_change(text, most);
	draw_text(canvas, x, y, style_of(gravest), 34, "%s%s%s at %s", verdict_words[gravest],
		  *text ? ": " : "", text, format_size(size, worst));
}

static void draw_key(const struct canvas *canvas, const struct chart *chart,
		     const struct stroke *stroke, double y)
{
	unsigned int sides = canvas->comparison->nr_sides;
	double x = chart->left + 8;

	begin_path(canvas, stroke);
	fprintf(canvas->file, "M%.1f %.1fh22\"/>\n", x, y - 4);
	if (sides > 2)
		draw_text(canvas, x + 28, y, "", 25, "[%u] %s", stroke->side + 1,
			  canvas->comparison->sides[stroke->side].label);
	else
		draw_text(canvas, x + 28, y, "", sides > 1 && stroke->curve->verdict ? 25 : 60,
			  "%s", stroke->curve->earliest->subject.point.curve);
	if (stroke->side)
		draw_verdict(canvas, stroke, x + 206, y);
}

/* Returns where it ends. */
static double draw_chart(const struct canvas *canvas, struct chart *chart)
{
	unsigned int sides = canvas->comparison->nr_sides;
	double y = chart->top + KEY_TOP;

	choose_axes(canvas, chart);
	draw_frame(canvas, chart);
	for (size_t i = 0; i < chart->count; i++)
		for (unsigned int side = 0; side < sides; side++) {
			struct stroke stroke = { &chart->curves[i], side,
						 colour_of(sides > 2 ? side : i) };

			draw_stroke(canvas, chart, &stroke);
			if (sides == 2 && !side)
				continue;
			draw_key(canvas, chart, &stroke, y);
			y += ROW;
		}
	return y - ROW / 2.0;
}

static void lay_out(struct canvas *canvas, struct chart *charts, size_t count)
{
	double top = 0;

	if (count && canvas->comparison->nr_sides > 1) {
		canvas->y += ROW;
		draw_text(canvas, MARGIN, canvas->y - 4, IN(GREY), 80,
			  "Dashed lines are [1]. A red ring marks a point that is worse.");
	}
	for (size_t i = 0; i < count && i < MOST_CHARTS; i++) {
		top = i % 2 ? top : canvas->y;
		charts[i].left = MARGIN + (i % 2 ? CHART_WIDTH : 0);
		charts[i].top = top;
		canvas->y = fmax(canvas->y, draw_chart(canvas, &charts[i]));
	}
	if (count > MOST_CHARTS) {
		canvas->y += ROW;
		draw_text(canvas, MARGIN, canvas->y - 4, IN(GREY), 80,
			  "The table has the figures of %zu more charts.", count - MOST_CHARTS);
	}
}

void draw_charts(struct canvas *canvas)
{
	size_t room = canvas->comparison->nr_lines + 1;
	const struct line **lines = must(calloc(room, sizeof(const struct line *)));
	struct curve *curves = must(calloc(room, sizeof(*curves)));
	size_t nr_curves = list_curves(canvas, lines, curves);
	struct chart *charts = must(calloc(nr_curves + 1, sizeof(*charts)));

	lay_out(canvas, charts, list_charts(canvas, curves, nr_curves, charts));
	free(charts);
	free(curves);
	free(lines);
}

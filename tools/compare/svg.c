// SPDX-License-Identifier: MIT
/* pmuuser compare: a bar for each figure, to the scale of the longest in its line. */
#include <math.h>

#include "common/cli.h"
#include "compare/comparison.h"

#define WIDTH 820
#define MARGIN 16
#define BAR_LEFT 56
#define BAR_LENGTH 460
#define ROW 18

/* Okabe and Ito's, which the colour-blind can tell apart. */
static const char *const colours[] = { "#0072b2", "#e69f00", "#009e73",
				       "#cc79a7", "#56b4e9", "#d55e00" };

static void draw_bar(FILE *file, unsigned int side, int left, size_t y, double length)
{
	fprintf(file, "<rect x=\"%d\" y=\"%zu\" width=\"%.1f\" height=\"13\" fill=\"%s\"/>\n", left,
		y - 11, length, colours[side % ARRAY_SIZE(colours)]);
	fprintf(file, "<text x=\"%d\" y=\"%zu\">[%u]</text>\n", MARGIN, y, side + 1);
}

static void draw_line(FILE *file, const struct line *line, unsigned int sides, size_t y)
{
	char value[MARKED_SIZE], text[CHANGE_SIZE];
	double most = 0;

	fprintf(file, "<text x=\"%d\" y=\"%zu\" font-weight=\"bold\">", MARGIN, y);
	put_xml(file, line->subject.name, SIZE_MAX);
	fputs(line->subject.name[0] ? ": " : "", file);
	put_xml(file, line->subject.event, SIZE_MAX);
	fputs(" on ", file);
	put_xml(file, line->subject.core_type, SIZE_MAX);
	fputs("</text>\n", file);

	for (unsigned int side = 0; side < sides; side++)
		most = fmax(most, line->figures[side].value);
	for (unsigned int side = 0; side < sides; side++) {
		struct change change = change_of(line, side);
		double length = fmax(0, BAR_LENGTH * line->figures[side].value / most);
		double reach = BAR_LENGTH * change.margin / 100 * line->figures[0].value / most;

		y += ROW;
		draw_bar(file, side, BAR_LEFT, y, length);
		if (side && reach > 0)
			fprintf(file, "<path d=\"M%.1f %zuH%.1f\" stroke=\"black\"/>\n",
				BAR_LEFT + fmax(0, length - reach), y - 4,
				BAR_LEFT + fmin(length + reach, BAR_LENGTH + 30));
		fprintf(file, "<text x=\"%d\" y=\"%zu\" text-anchor=\"end\">%s</text>\n",
			BAR_LEFT + BAR_LENGTH + 130, y, format_marked(value, &line->figures[side]));
		if (side)
			fprintf(file, "<text x=\"%d\" y=\"%zu\" text-anchor=\"end\">%s</text>\n",
				WIDTH - MARGIN, y, format_change(text, change));
	}
}

void show_svg(const struct comparison *comparison, FILE *file)
{
	size_t block = (comparison->nr_sides + 1) * ROW + ROW / 2, y = MARGIN;

	fprintf(file,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" font-family=\"sans-serif\" font-size=\"12\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
		WIDTH, MARGIN + (comparison->nr_lines + 1) * block + ROW);
	for (unsigned int side = 0; side < comparison->nr_sides; side++) {
		y += ROW;
		draw_bar(file, side, BAR_LEFT, y, 13);
		fprintf(file, "<text x=\"%d\" y=\"%zu\">", BAR_LEFT + 20, y);
		put_xml(file, comparison->sides[side].label, SIZE_MAX);
		fputs("</text>\n", file);
	}
	for (size_t i = 0; i < comparison->nr_lines; i++)
		draw_line(file, &comparison->lines[i], comparison->nr_sides,
			  MARGIN + (i + 1) * block + ROW / 2);
	fputs("</svg>\n", file);
}

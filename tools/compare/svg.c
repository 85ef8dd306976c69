// SPDX-License-Identifier: MIT
/* pmuuser compare: its drawing as a whole. */
#include <stdlib.h>

#include "compare/canvas.h"

#define MOST_IN_A_ROW 130 /* characters */

static void draw_heading(struct canvas *canvas)
{
	const struct comparison *comparison = canvas->comparison;
	char summary[SUMMARY_SIZE];
	bool bad = false;

	for (size_t i = 0; i < comparison->nr_lines; i++)
		bad |= is_bad(gravest_verdict(comparison, &comparison->lines[i]));
	if (comparison->nr_sides > 1) {
		canvas->y += ROW + 4;
		draw_text(canvas, MARGIN, canvas->y - 4,
			  bad ? " font-size=\"16\"" BOLD IN(RED) : " font-size=\"16\"" BOLD,
			  MOST_IN_A_ROW, "%s", format_summary(summary, comparison));
	}
	for (unsigned int side = 0; side < comparison->nr_sides; side++) {
		canvas->y += ROW;
		draw_text(canvas, MARGIN, canvas->y - 4, "", MOST_IN_A_ROW, "[%u] %s", side + 1,
			  comparison->sides[side].label);
	}
}

static void draw_marks(struct canvas *canvas)
{
	unsigned int marks = 0;

	for (unsigned int side = 0; side < canvas->comparison->nr_sides; side++)
		marks |= canvas->comparison->sides[side].marks;
	for (unsigned int mark = 0; mark < NR_MARKS; mark++) {
		if (!(marks & BIT(mark)))
			continue;
		canvas->y += ROW;
		draw_text(canvas, MARGIN, canvas->y, IN(GREY), MOST_IN_A_ROW,
			  "Figures that are marked %c %s.", mark_words[mark].sign,
			  mark_words[mark].meaning);
	}
}

/* The height comes first in the file, and is known last. */
void show_svg(const struct comparison *comparison, FILE *file)
{
	char *body = NULL;
	size_t size;
	struct canvas canvas = { comparison, must(open_memstream(&body, &size)), MARGIN,
				 must(calloc(comparison->nr_lines + 1, sizeof(bool))) };
	int height;

	draw_heading(&canvas);
	draw_charts(&canvas);
	draw_bars(&canvas);
	draw_marks(&canvas);
	fclose(canvas.file);
	height = (int)canvas.y + MARGIN;
	fprintf(file,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n%s</svg>\n",
		WIDTH, height, WIDTH, height, (char *)must(body));
	free(canvas.charted);
	free(body);
}

/* SPDX-License-Identifier: MIT */
/* pmuuser compare: the parts of its drawing. Sweeps are charts, and any other line is a bar. */
#ifndef PMUUSER_TOOLS_COMPARE_CANVAS_H
#define PMUUSER_TOOLS_COMPARE_CANVAS_H

#include "compare/show.h"

#define WIDTH 960
#define MARGIN 16
#define ROW 18

/* Red is kept for what is worse. The rest are among those that the colour-blind can tell apart. */
#define RED "#d1131b"
#define PALE_RED "#fdecec"
#define GREEN "#00795a"
#define GREY "#6b6b6b"
#define PALE_GREY "#e4e4e4"
#define NR_COLOURS 6

/* Attributes of text */
#define BOLD " font-weight=\"bold\""
#define CENTRED " text-anchor=\"middle\""
#define TO_RIGHT " text-anchor=\"end\""
#define IN(colour) " fill=\"" colour "\""

struct canvas {
	const struct comparison *comparison;
	FILE *file;
	double y; /* the bottom of what has been drawn */
	bool *charted; /* for each line, whether it is a point of a curve */
};

const char *colour_of(size_t index);
/* The attributes of a text that tells of @verdict. */
const char *style_of(enum verdict verdict);

/* Text of more than @most characters loses its middle. */
__printf(6, 7) void draw_text(const struct canvas *canvas, double x, double y, const char *style,
			      size_t most, const char *format, ...);
void draw_box(const struct canvas *canvas, double x, double y, double width, double height,
	      const char *colour);

void draw_charts(struct canvas *canvas);
void draw_bars(struct canvas *canvas);

#endif /* PMUUSER_TOOLS_COMPARE_CANVAS_H */

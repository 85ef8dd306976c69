// SPDX-License-Identifier: MIT
/* pmuuser compare: text, boxes and colours, for the parts of its drawing. */
#include <stdarg.h>
#include <stdlib.h>

#include "compare/canvas.h"

const char *colour_of(size_t index)
{
	static const char *const colours[NR_COLOURS] = { "#0072b2", "#e69f00", "#009e73",
							 "#8e5aa8", "#56b4e9", "#3a3a3a" };

	return colours[index % NR_COLOURS];
}

const char *style_of(enum verdict verdict)
{
	if (is_bad(verdict))
		return IN(RED) BOLD;
	if (verdict == VERDICT_SAME)
		return IN(GREY);
	return verdict == VERDICT_BETTER ? IN(GREEN) : "";
}

/* The last @count characters of @text, or all of it. */
static const char *tail_of(const char *text, size_t count)
{
	const char *at = text + strlen(text);

	while (at > text && count)
		count -= (*--at & 0xc0) != 0x80;
	return at;
}

void draw_text(const struct canvas *canvas, double x, double y, const char *style, size_t most,
	       const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = must_format(format, args);
	va_end(args);
	fprintf(canvas->file, "<text x=\"%.1f\" y=\"%.1f\"%s>", x, y, style);
	if (tail_of(text, most) == text) {
		put_xml(canvas->file, text, SIZE_MAX);
	} else {
		/* Names differ most at their ends. */
		put_xml(canvas->file, text, most / 3);
		fputs("&#8230;", canvas->file);
		put_xml(canvas->file, tail_of(text, most - most / 3 - 1), SIZE_MAX);
	}
	fputs("</text>\n", canvas->file);
	free(text);
}

void draw_box(const struct canvas *canvas, double x, double y, double width, double height,
	      const char *colour)
{
	fprintf(canvas->file,
		"<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"/>\n", x, y,
		width, height, colour);
}

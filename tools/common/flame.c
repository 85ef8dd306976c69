// SPDX-License-Identifier: MIT
/* Folded stacks, and a flame graph in SVG. It is whole without its script, which only adds to it. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/cli.h"
#include "common/flame-script.h"
#include "common/flame.h"

/* In pixels. */
#define WIDTH 1000
#define MARGIN 8
#define ROW 18
#define HEADING 56
#define PADDING 4
#define SEARCH 200
#define CHARACTER 7.3
/* Such a box is seen only after a zoom. */
#define NARROWEST 0.02

/**
 * struct graph - one that is being drawn
 * @file: to write to, or NULL while it is measured
 * @stacks: what it is of
 * @unit: of their weights
 * @weight: of them all
 * @old_weight: likewise, or 0 if they are not compared
 * @levels: of boxes
 * @kinds: a bit for each kind of box that it has
 * @most_change: of any box's share
 */
struct graph {
	FILE *file;
	const struct stack *stacks;
	const char *unit;
	uint64_t weight;
	uint64_t old_weight;
	size_t levels;
	unsigned int kinds;
	double most_change;
};

/* The stacks from @first to @end, which agree up to @level, and come after the weight @at. */
struct box {
	size_t first, end, level;
	uint64_t at, weight, old_weight;
};

static const struct {
	const char *name;
	uint8_t least[3], range[3];
} palettes[] = {
	[BOX_USER] = { "user", { 235, 135, 60 }, { 21, 90, 50 } },
	[BOX_KERNEL] = { "kernel", { 110, 165, 225 }, { 45, 40, 31 } },
	[BOX_JIT] = { "JIT", { 100, 190, 100 }, { 55, 45, 45 } },
	[BOX_THREAD] = { "thread", { 205, 205, 205 }, { 1, 1, 1 } },
};

static bool are_compared(const struct stack *stacks, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (stacks[i].old_weight)
			return true;
	return false;
}

/* A ';' parts two frames, and the format has no escapes. */
static void put_folded_name(FILE *file, const char *name)
{
	for (const unsigned char *c = (const unsigned char *)name; *c; c++)
		fputc(*c == ';' ? ':' : *c < ' ' || *c == 0x7f ? '?' : *c, file);
}

void write_folded(FILE *file, const struct stack *stacks, size_t count)
{
	bool compared = are_compared(stacks, count);

	for (size_t i = 0; i < count; i++) {
		const struct stack *stack = &stacks[i];

		for (size_t depth = 0; depth < stack->depth; depth++) {
			fputs(depth ? ";" : "", file);
			put_folded_name(file, stack->names[depth]);
		}
		if (compared)
			fprintf(file, " %" PRIu64, stack->old_weight);
		fprintf(file, " %" PRIu64 "\n", stack->weight);
	}
}

static double pixels(const struct graph *graph, uint64_t weight)
{
	return (WIDTH - 2 * MARGIN) * (double)weight / (double)graph->weight;
}

static double share(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

static double change_of(const struct graph *graph, const struct box *box)
{
	return share(box->weight, graph->weight) - share(box->old_weight, graph->old_weight);
}

static enum box_kind kind_of(const struct graph *graph, const struct box *box)
{
	const uint8_t *kinds = graph->stacks[box->first].kinds;

	return kinds ? kinds[box->level] : BOX_USER;
}

/* A name has the same colour wherever it is. */
static void put_colour(FILE *file, const char *name, enum box_kind kind)
{
	uint32_t hash = 0;

	while (*name)
		hash = (hash + (unsigned char)*name++) * 2654435761U;
	fputc('#', file);
	for (int i = 0; i < 3; i++)
		fprintf(file, "%02x",
			palettes[kind].least[i] + (hash >> 8 * (i + 1)) % palettes[kind].range[i]);
}

/* From blue at -1, through grey, to red at 1. */
static void put_change_colour(FILE *file, double change)
{
	int strong = 235 + (int)(20 * fabs(change)), weak = 235 - (int)(135 * fabs(change));

	fprintf(file, "#%02x%02x%02x", change > 0 ? strong : weak, weak,
		change > 0 ? weak : strong);
}

static void put_label(FILE *file, const char *name, double width)
{
	size_t fits = width > 2 * PADDING ? (size_t)((width - 2 * PADDING) / CHARACTER) : 0;

	if (strlen(name) <= fits) {
		put_xml(file, name, fits);
	} else if (fits >= 4) {
		put_xml(file, name, fits - 1);
		fputs("&#8230;", file);
	}
}

static void put_box(const struct graph *graph, const struct box *box)
{
	double x = MARGIN + pixels(graph, box->at), width = pixels(graph, box->weight);
	const char *name = graph->stacks[box->first].names[box->level];
	size_t y = HEADING + (graph->levels - 1 - box->level) * ROW;
	FILE *file = graph->file;

	fprintf(file,
		"<g data-at=\"%" PRIu64 "\" data-weight=\"%" PRIu64 "\" data-level=\"%zu\"><title>",
		box->at, box->weight, box->level);
	put_xml(file, name, SIZE_MAX);
	fprintf(file, ": %" PRIu64 " ", box->weight);
	put_xml(file, graph->unit, SIZE_MAX);
	fprintf(file, ", %.2f%%", share(box->weight, graph->weight));
	if (graph->old_weight)
		fprintf(file, ", was %.2f%%", share(box->old_weight, graph->old_weight));
	fprintf(file, "</title><rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" fill=\"", x,
		y, width, ROW);
	if (graph->old_weight)
		put_change_colour(file, change_of(graph, box) / graph->most_change);
	else
		put_colour(file, name, kind_of(graph, box));
	fprintf(file, "\"/><text x=\"%.1f\" y=\"%zu\">", x + PADDING, y + ROW - 5);
	put_label(file, name, width);
	fputs("</text></g>\n", file);
}

static void measure_box(struct graph *graph, const struct box *box)
{
	double change = fabs(change_of(graph, box));

	if (box->level >= graph->levels)
		graph->levels = box->level + 1;
	if (change > graph->most_change)
		graph->most_change = change;
	graph->kinds |= BIT(kind_of(graph, box));
}

static bool share_box(const struct stack *a, const struct stack *b, size_t level)
{
	return a->depth > level && b->depth > level &&
	       (a->names[level] == b->names[level] || !strcmp(a->names[level], b->names[level]));
}

/* The boxes of @level within @outer: from left to right, and each before those on top of it. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes as deep as the stacks do */
static void visit_boxes(struct graph *graph, const struct box *outer, size_t level)
{
	struct box box = { .end = outer->first, .at = outer->at };
	const struct stack *stacks = graph->stacks;

	while (box.end < outer->end) {
		box = (struct box){ box.end, box.end, level, box.at + box.weight, 0, 0 };
		do {
			box.weight += stacks[box.end].weight;
			box.old_weight += stacks[box.end++].old_weight;
		} while (box.end < outer->end &&
			 share_box(&stacks[box.first], &stacks[box.end], level));
		if (stacks[box.first].depth <= level || pixels(graph, box.weight) < NARROWEST)
			continue;
		if (graph->file)
			put_box(graph, &box);
		else
			measure_box(graph, &box);
		visit_boxes(graph, &box, level + 1);
	}
}

/* Write all of a colour's key at *@x but for the colour, which is to come next. */
static void start_key(FILE *file, double *x, const char *text)
{
	fprintf(file, "<text x=\"%.0f\" y=\"44\">%s</text>", *x + 16, text);
	fprintf(file, "<rect x=\"%.0f\" y=\"34\" width=\"12\" height=\"12\" fill=\"", *x);
	*x += 32 + CHARACTER * (double)strlen(text);
}

static void put_keys(const struct graph *graph)
{
	double x = MARGIN;

	for (int change = 1; graph->old_weight && change >= -1; change -= 2) {
		start_key(graph->file, &x, change > 0 ? "share grew" : "share shrank");
		put_change_colour(graph->file, change);
		fputs("\"/>\n", graph->file);
	}
	if (graph->old_weight || graph->kinds == BIT(BOX_USER))
		return;
	for (enum box_kind kind = 0; kind < ARRAY_SIZE(palettes); kind++) {
		if (!(graph->kinds & BIT(kind)))
			continue;
		start_key(graph->file, &x, palettes[kind].name);
		put_colour(graph->file, palettes[kind].name, kind);
		fputs("\"/>\n", graph->file);
	}
}

static void put_heading(const struct graph *graph, const char *title)
{
	size_t height = HEADING + (graph->levels + 1) * ROW + MARGIN;
	FILE *file = graph->file;

	fprintf(file,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
		"viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"12\" "
		"data-weight=\"%" PRIu64 "\">\n"
		"<style>g rect { stroke: white; stroke-width: 0.3 } g text { pointer-events: none }\n"
		"g, #reset { cursor: pointer } .caller { opacity: 0.5 } .found rect { fill: #e673e6 }\n"
		"input { width: 100%%; box-sizing: border-box; font: inherit }</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
		"<text x=\"%d\" y=\"21\" font-size=\"14\" font-weight=\"bold\">",
		WIDTH, height, WIDTH, height, graph->weight, MARGIN);
	put_xml(file, title, SIZE_MAX);
	fprintf(file, ": %" PRIu64 " ", graph->weight);
	put_xml(file, graph->unit, SIZE_MAX);
	fprintf(file,
		"</text>\n<foreignObject id=\"search\" x=\"%d\" y=\"28\" width=\"%d\" height=\"24\"/>\n"
		"<text id=\"found\" x=\"%d\" y=\"44\" text-anchor=\"end\"/>\n"
		"<text id=\"reset\" x=\"%d\" y=\"44\" text-anchor=\"middle\" fill=\"blue\"/>\n"
		"<text id=\"about\" x=\"%d\" y=\"%zu\"/>\n",
		WIDTH - MARGIN - SEARCH, SEARCH, WIDTH - 2 * MARGIN - SEARCH, WIDTH / 2, MARGIN,
		height - MARGIN);
	put_keys(graph);
}

void write_flame_graph(FILE *file, const struct stack *stacks, size_t count, const char *title,
		       const char *unit)
{
	/* Less than a point of change is not given the strongest colour. */
	struct graph graph = { .stacks = stacks, .unit = unit, .most_change = 1 };
	struct box all = { .end = count };

	for (size_t i = 0; i < count; i++) {
		graph.weight += stacks[i].weight;
		graph.old_weight += stacks[i].old_weight;
	}
	if (!graph.weight)
		all.end = 0;
	visit_boxes(&graph, &all, 0);
	graph.file = file;
	put_heading(&graph, title);
	visit_boxes(&graph, &all, 0);
	fprintf(file, "<script><![CDATA[\n%s(%d, %d, %d, %.1f);\n]]></script>\n</svg>\n",
		flame_script, WIDTH, MARGIN, PADDING, CHARACTER);
}

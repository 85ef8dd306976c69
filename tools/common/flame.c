// SPDX-License-Identifier: MIT
/* Folded stacks, and a flame graph in plain SVG: it has no script, so it is safe to pass around. */
#include <inttypes.h>
#include <string.h>

#include "common/cli.h"
#include "common/flame.h"

/* In pixels. */
#define WIDTH 1000
#define MARGIN 8
#define ROW 18
#define HEADING 34
#define PADDING 4
#define CHARACTER 7.3
#define NARROWEST 0.5

struct graph {
	FILE *file;
	const struct stack *stacks;
	size_t count;
	const char *unit;
	uint64_t weight;
	size_t height;
};

/* A ';' parts two frames, and the format has no escapes. */
static void put_folded_name(FILE *file, const char *name)
{
	for (const unsigned char *c = (const unsigned char *)name; *c; c++)
		fputc(*c == ';' ? ':' : *c < ' ' || *c == 0x7f ? '?' : *c, file);
}

void write_folded(FILE *file, const struct stack *stacks, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct stack *stack = &stacks[i];

		for (size_t depth = 0; depth < stack->depth; depth++) {
			fputs(depth ? ";" : "", file);
			put_folded_name(file, stack->names[depth]);
		}
		fprintf(file, " %" PRIu64 "\n", stack->weight);
	}
}

static double pixels(const struct graph *graph, uint64_t weight)
{
	return (WIDTH - 2 * MARGIN) * (double)weight / (double)graph->weight;
}

/* A name has the same warm colour wherever it is. */
static void put_colour(FILE *file, const char *name)
{
	uint32_t hash = 0;

	while (*name)
		hash = (hash + (unsigned char)*name++) * 2654435761U;
	fprintf(file, "#%02x%02x%02x", 235 + (hash >> 8) % 21, 135 + (hash >> 16) % 90,
		60 + (hash >> 24) % 50);
}

static void put_box(const struct graph *graph, const char *name, size_t level, uint64_t before,
		    uint64_t weight)
{
	double x = MARGIN + pixels(graph, before), width = pixels(graph, weight);
	size_t y = graph->height - MARGIN - (level + 1) * ROW;
	size_t fits = width > 2 * PADDING ? (size_t)((width - 2 * PADDING) / CHARACTER) : 0;
	FILE *file = graph->file;

	fputs("<g><title>", file);
	put_xml(file, name, SIZE_MAX);
	fprintf(file, ": %" PRIu64 " ", weight);
	put_xml(file, graph->unit, SIZE_MAX);
	fprintf(file, ", %.2f%%</title>", 100 * (double)weight / (double)graph->weight);
	fprintf(file, "<rect x=\"%.1f\" y=\"%zu\" width=\"%.1f\" height=\"%d\" fill=\"", x, y,
		width, ROW);
	put_colour(file, name);
	fputs("\"/>", file);
	if (fits >= 4 || fits >= strlen(name)) {
		bool cut = strlen(name) > fits;

		fprintf(file, "<text x=\"%.1f\" y=\"%zu\">", x + PADDING, y + ROW - 5);
		put_xml(file, name, cut ? fits - 1 : fits);
		fprintf(file, "%s</text>", cut ? "&#8230;" : "");
	}
	fputs("</g>\n", file);
}

static bool share_box(const struct stack *a, const struct stack *b, size_t level)
{
	if (b->depth <= level)
		return false;
	for (size_t i = level + 1; i--;)
		if (a->names[i] != b->names[i] && strcmp(a->names[i], b->names[i]) != 0)
			return false;
	return true;
}

/* Count the boxes of a level that are wide enough to see, and with @draw write them too. */
static size_t put_level(const struct graph *graph, size_t level, bool draw)
{
	const struct stack *stacks = graph->stacks;
	uint64_t before = 0;
	size_t boxes = 0;

	for (size_t i = 0, next; i < graph->count; i = next) {
		bool reaches = stacks[i].depth > level;
		uint64_t weight = stacks[i].weight;

		for (next = i + 1;
		     reaches && next < graph->count && share_box(&stacks[i], &stacks[next], level);
		     next++)
			weight += stacks[next].weight;
		if (reaches && pixels(graph, weight) >= NARROWEST) {
			boxes++;
			if (draw)
				put_box(graph, stacks[i].names[level], level, before, weight);
		}
		before += weight;
	}
	return boxes;
}

void write_flame_graph(FILE *file, const struct stack *stacks, size_t count, const char *title,
		       const char *unit)
{
	struct graph graph = { .file = file, .stacks = stacks, .count = count, .unit = unit };
	size_t levels = 0;

	for (size_t i = 0; i < count; i++)
		graph.weight += stacks[i].weight;
	while (graph.weight && put_level(&graph, levels, false))
		levels++;
	graph.height = HEADING + levels * ROW + MARGIN;

	fprintf(file,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
		"viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"12\">\n"
		"<style>rect { stroke: white; stroke-width: 0.5 } text { pointer-events: none }</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
		"<text x=\"%d\" y=\"21\" font-size=\"14\" font-weight=\"bold\">",
		WIDTH, graph.height, WIDTH, graph.height, MARGIN);
	put_xml(file, title, SIZE_MAX);
	fprintf(file, ": %" PRIu64 " ", graph.weight);
	put_xml(file, unit, SIZE_MAX);
	fputs("</text>\n", file);
	for (size_t level = 0; level < levels; level++)
		put_level(&graph, level, true);
	fputs("</svg>\n", file);
}

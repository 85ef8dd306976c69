// SPDX-License-Identifier: MIT
/* Writing a snapshot of zones: as a tree, JSON or CSV. */
#include <math.h>
#include <string.h>

#include "base/output.h"
#include "zones/print.h"

#define INDENT 2
#define WIDEST_NAME 60

size_t pmuuser__zones_spell(char *text, size_t size, size_t length, const char *name)
{
	for (const unsigned char *c = (const unsigned char *)name; *c && length < size;) {
		size_t bytes = *c < 0x80 ? 1 : pmuuser__utf8_length(c);

		if (!bytes || *c < ' ' || *c == 0x7f || *c == ';' || *c == '\\') {
			length += snprintf(text + length, size - length, "\\x%02x", *c++);
		} else {
			length += snprintf(text + length, size - length, "%.*s", (int)bytes, c);
			c += bytes;
		}
	}
	return length;
}

const char *pmuuser_zone_path(const struct pmuuser_zone *zone, char *text, size_t size)
{
	const struct pmuuser_zone *chain[PMUUSER_MAX_ZONE_DEPTH];
	size_t count = 0, length = 0;

	for (; zone && count < ARRAY_SIZE(chain); zone = zone->parent)
		chain[count++] = zone;
	*text = '\0';
	while (count-- && length < size) {
		length = pmuuser__zones_spell(text, size, length, chain[count]->name);
		if (count && length < size)
			length += snprintf(text + length, size - length, ";");
	}
	if (length >= size && size > strlen("..."))
		memcpy(text + size - sizeof("..."), "...", sizeof("..."));
	return text;
}

static void put_tree_row(struct pmuuser__table *table, const struct printer *printer,
			 const struct pmuuser_zone_figures *figures, double whole)
{
	const struct pmuuser_zone_report *report = printer->report;
	size_t event = printer->event;
	char text[NUMBER_SIZE];

	pmuuser__cells(table, "%ju", figures->calls);
	if (figures->calls && event < report->nr_events)
		pmuuser__cells(table, "%ju|%ju|%.1f%%|%.0f|%ju|%ju", figures->total[event],
			       figures->self[event],
			       whole ? 100 * (double)figures->self[event] / whole : 0,
			       (double)figures->total[event] / (double)figures->calls,
			       figures->min[event], figures->max[event]);
	for (size_t i = 0; figures->calls && event == report->nr_events && i < report->nr_metrics;
	     i++)
		pmuuser__cells(table, "%s", pmuuser__format_figure(text, figures->metrics[i]));
	pmuuser__cells(table, "\n");
}

/* Whether the tree has a column for the core type. */
static bool has_parts(const struct printer *printer)
{
	bool found = printer->report->nr_core_types > 1;

	for (size_t i = printer->first; !found && i < printer->end; i++)
		found = printer->report->zones[i]->migrated;
	return found;
}

static void fill_tree(struct pmuuser__table *table, const void *arg)
{
	const struct printer *printer = arg;
	const struct pmuuser_zone_report *report = printer->report;
	bool is_event = printer->event < report->nr_events, typed = has_parts(printer);
	char name[INDENT * PMUUSER_MAX_ZONE_DEPTH + SPELLED_NAME];
	double whole = 0;

	pmuuser__cells(table, "%s|%s|calls", is_event ? report->events[printer->event] : "metrics",
		       typed ? "core type" : "");
	if (is_event)
		pmuuser__cells(table, "total|self|self %%|mean|min|max");
	for (size_t i = 0; !is_event && i < report->nr_metrics; i++)
		pmuuser__cells(table, "%s", report->metrics[i]);
	pmuuser__cells(table, "\n");

	for (size_t i = printer->first; is_event && i < printer->end; i++)
		whole += (double)report->zones[i]->all->self[printer->event];
	for (size_t i = printer->first; i < printer->end; i++) {
		const struct pmuuser_zone *zone = report->zones[i];
		struct part parts[MAX_COLUMNS + 1];
		size_t count = parts_of(report, zone, parts);

		pmuuser__zones_spell(name, sizeof(name),
				     snprintf(name, sizeof(name), "%*s",
					      INDENT * (int)(zone->depth + 1), ""),
				     zone->name);
		/* One column is the whole. */
		for (size_t n = count == 2, first = n; n < count; n++) {
			pmuuser__cells(table, "%s%s|%s", n == first ? name : "",
				       n == first && zone->open ? " (open)" : "",
				       typed ? parts[n].name : "");
			put_tree_row(table, printer, parts[n].figures, whole);
		}
	}
}

static void print_tree(struct printer *printer)
{
	const struct pmuuser_zone_report *report = printer->report;

	while (next_thread(printer)) {
		struct pmuuser__table table = { .file = printer->file,
						.left = BIT(0) | BIT(1),
						.widest = WIDEST_NAME };
		const char *thread = report->zones[printer->first]->thread;

		if (thread) {
			(void)fputs("\nThread ", printer->file);
			pmuuser__print_text(printer->file, thread);
			(void)fputs(":\n", printer->file);
		}
		/* Measured all together, the events' tables line up. */
		table.measuring = true;
		for (printer->event = 0; printer->event < report->nr_events; printer->event++)
			fill_tree(&table, printer);
		for (printer->event = 0; printer->event < report->nr_events + !!report->nr_metrics;
		     printer->event++) {
			(void)fputc('\n', printer->file);
			pmuuser__table(&table, fill_tree, printer);
		}
	}
	for (size_t i = 0; i < report->nr_notes; i++) {
		(void)fputs(i ? "pmuuser: " : "\npmuuser: ", printer->file);
		pmuuser__print_text(printer->file, report->notes[i]);
		(void)fputc('\n', printer->file);
	}
}

static void put_json_figures(struct pmuuser__json *json, const struct pmuuser_zone_report *report,
			     const struct pmuuser_zone_figures *figures)
{
	pmuuser__json(json, "calls: %ju, events: {", figures->calls);
	for (size_t i = 0; figures->calls && i < report->nr_events; i++)
		pmuuser__json(json, "%s: {total: %ju, self: %ju, min: %ju, max: %ju}",
			      report->events[i], figures->total[i], figures->self[i],
			      figures->min[i], figures->max[i]);
	pmuuser__json(json, "}");
	if (!report->nr_metrics)
		return;
	pmuuser__json(json, "metrics: {");
	for (size_t i = 0; i < report->nr_metrics; i++)
		pmuuser__json(json, "%s: %f", report->metrics[i], figures->metrics[i]);
	pmuuser__json(json, "}");
}

static void put_json_zones(struct pmuuser__json *json, struct printer *printer)
{
	const struct pmuuser_zone_report *report = printer->report;

	pmuuser__json(json, "zones: [\n");
	for (size_t i = printer->first; i < printer->end; i++) {
		const struct pmuuser_zone *zone = report->zones[i];
		struct part parts[MAX_COLUMNS + 1];
		size_t count = parts_of(report, zone, parts);

		pmuuser__json(json, "{path: %s, name: %s, depth: %u, open: %u, uncounted: %ju",
			      path_of(printer, zone), zone->name, zone->depth, zone->open,
			      zone->uncounted);
		put_json_figures(json, report, zone->all);
		pmuuser__json(json, "core_types: {");
		for (size_t n = 1; n < count; n++) {
			pmuuser__json(json, "%s: {", parts[n].name);
			put_json_figures(json, report, parts[n].figures);
			pmuuser__json(json, "}");
		}
		pmuuser__json(json, "}}");
	}
	pmuuser__json(json, "]");
}

static void print_json(struct printer *printer)
{
	const struct pmuuser_zone_report *report = printer->report;
	struct pmuuser__json json = { .file = printer->file };

	pmuuser__json(&json, "{\n");
	pmuuser__json_origin(&json);
	pmuuser__json(&json, "time_ns: %ju, since_ns: %ju", report->time, report->since);
	next_thread(printer);
	put_json_zones(&json, printer);
	pmuuser__json(&json, "threads: [\n");
	while (next_thread(printer)) {
		pmuuser__json(&json, "{thread: %s", report->zones[printer->first]->thread);
		put_json_zones(&json, printer);
		pmuuser__json(&json, "}");
	}
	pmuuser__json(&json, "], notes: [\n");
	for (size_t i = 0; i < report->nr_notes; i++)
		pmuuser__json(&json, "%s", report->notes[i]);
	pmuuser__json(&json, "]}");
}

static void put_csv_part(struct pmuuser__table *table, struct printer *printer,
			 const struct pmuuser_zone *zone, const struct part *part)
{
	const struct pmuuser_zone_report *report = printer->report;
	const struct pmuuser_zone_figures *figures = part->figures;

	for (size_t i = 0; i < report->nr_events + report->nr_metrics; i++) {
		bool is_event = i < report->nr_events;

		pmuuser__cells(table, "%ju|%s|%s|%s|%ju|%s", report->time, zone->thread ?: ALL_NAME,
			       printer->path, part->name, figures->calls,
			       is_event ? report->events[i] :
					  report->metrics[i - report->nr_events]);
		if (is_event && figures->calls)
			pmuuser__cells(table, "%ju|%ju|%ju|%ju\n", figures->total[i],
				       figures->self[i], figures->min[i], figures->max[i]);
		else
			pmuuser__cells(table, "%f|%s|%s|%s\n",
				       is_event ? NAN : figures->metrics[i - report->nr_events], "",
				       "", "");
	}
}

static void print_csv(struct printer *printer)
{
	const struct pmuuser_zone_report *report = printer->report;
	struct pmuuser__table table = { .file = printer->file, .separator = "," };

	if (!report->since)
		pmuuser__cells(&table,
			       "time_ns|thread|zone|core_type|calls|event|total|self|min|max\n");
	for (size_t i = 0; i < report->nr_zones; i++) {
		struct part parts[MAX_COLUMNS + 1];
		size_t count = parts_of(report, report->zones[i], parts);

		path_of(printer, report->zones[i]);
		for (size_t n = 0; n < count; n++)
			put_csv_part(&table, printer, report->zones[i], &parts[n]);
	}
}

typedef void (*print_t)(struct printer *printer);

int pmuuser_zones_print(const struct pmuuser_zone_report *report, FILE *file, unsigned int format)
{
	static const print_t formats[] = {
		[PMUUSER_FORMAT_TABLE] = print_tree,
		[PMUUSER_FORMAT_JSON] = print_json,
		[PMUUSER_FORMAT_CSV] = print_csv,
		[PMUUSER_FORMAT_PROMETHEUS] = pmuuser__zones_expose,
	};
	struct printer *printer;
	int err;

	if (!report || !file)
		return pmuuser__fail(EINVAL, "printing zones needs a snapshot and a file");
	if (format >= ARRAY_SIZE(formats) || !formats[format])
		return pmuuser__fail(EINVAL, "zones have no format %u", format);
	printer = calloc(1, sizeof(*printer));
	if (!printer)
		return no_memory();
	printer->report = report;
	printer->file = file;
	errno = 0;
	formats[format](printer);
	err = fflush(file) || ferror(file) ? errno ?: EIO : 0;
	free(printer);
	return err ? pmuuser__fail(err, "cannot write the zones: %s", strerror(err)) : 0;
}

// SPDX-License-Identifier: MIT
/* Writing a snapshot of zones in Prometheus's text format. */
#include <math.h>
#include <string.h>

#include "zones/print.h"

enum family { CALLS = NR_FIGURES, UNCOUNTED, METRICS, NR_FAMILIES };

static const struct {
	const char *name;
	const char *type;
	const char *help;
} families[NR_FAMILIES] = {
	[FIGURE_TOTAL] = { "events_total", "counter", "What the calls of a zone have counted." },
	[FIGURE_SELF] = { "self_events_total", "counter", "The same, less the zones inside it." },
	[FIGURE_MIN] = { "least_events", "gauge", "The least that one call has counted." },
	[FIGURE_MAX] = { "greatest_events", "gauge", "The most that one call has counted." },
	[CALLS] = { "calls_total", "counter", "The calls of a zone that have ended." },
	[UNCOUNTED] = { "uncounted_calls_total", "counter",
			"Calls lost to a mistake or a failure." },
	[METRICS] = { "metric", "gauge", "A metric of all the calls of a zone." },
};

/* A label's value must be UTF-8, which a spelled one is. */
static void put_label(FILE *file, const char *before, const char *value, bool is_spelled)
{
	char spelled[SPELLED_NAME] = "";

	if (!value)
		return;
	if (!is_spelled)
		pmuuser__zones_spell(spelled, sizeof(spelled), 0, value);
	(void)fprintf(file, "%s=\"", before);
	for (const char *c = is_spelled ? value : spelled; *c; c++)
		(void)fprintf(file, *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
	(void)fputc('"', file);
}

static void put_series(struct printer *printer, unsigned int family,
		       const struct pmuuser_zone *zone, const char *core_type, const char *what)
{
	(void)fprintf(printer->file, "pmuuser_zone_%s", families[family].name);
	put_label(printer->file, "{zone", printer->path, true);
	put_label(printer->file, ",thread", zone->thread, false);
	put_label(printer->file, ",core_type", core_type, false);
	put_label(printer->file, family == METRICS ? ",metric" : ",event", what, false);
	(void)fputs("} ", printer->file);
}

/* Two series may not have the same labels. */
static bool is_repeated(const char *const *names, size_t i)
{
	for (size_t earlier = 0; earlier < i; earlier++)
		if (!strcmp(names[earlier], names[i]))
			return true;
	return false;
}

/* The columns add up to the whole, which is left out so that a query may add them. */
static void put_family(struct printer *printer, unsigned int family,
		       const struct pmuuser_zone *zone)
{
	const struct pmuuser_zone_report *report = printer->report;
	struct pmuuser__table values = { .file = printer->file, .separator = " " };
	struct part parts[MAX_COLUMNS + 1];
	size_t count = parts_of(report, zone, parts);

	path_of(printer, zone);
	if (family == UNCOUNTED) {
		put_series(printer, family, zone, NULL, NULL);
		pmuuser__cells(&values, "%ju\n", zone->uncounted);
	}
	for (size_t i = 0; family == METRICS && i < report->nr_metrics; i++) {
		if (!isfinite(zone->all->metrics[i]) || is_repeated(report->metrics, i))
			continue;
		put_series(printer, family, zone, NULL, report->metrics[i]);
		pmuuser__cells(&values, "%f\n", zone->all->metrics[i]);
	}
	for (size_t n = 1; family <= CALLS && n < count; n++) {
		const struct pmuuser_zone_figures *part = parts[n].figures;
		const uint64_t *figures[] = { part->total, part->self, part->min, part->max,
					      &part->calls };

		for (size_t i = 0; i < (family == CALLS ? 1 : report->nr_events); i++) {
			if (is_repeated(report->events, i))
				continue;
			put_series(printer, family, zone, parts[n].name,
				   family == CALLS ? NULL : report->events[i]);
			pmuuser__cells(&values, "%ju\n", figures[family][i]);
		}
	}
}

/* If there are paths for each thread, those for all are left out too. */
void pmuuser__zones_expose(struct printer *printer)
{
	const struct pmuuser_zone_report *report = printer->report;

	next_thread(printer);
	for (unsigned int family = 0; family < NR_FAMILIES; family++) {
		(void)fprintf(printer->file,
			      "# HELP pmuuser_zone_%s %s\n# TYPE pmuuser_zone_%s %s\n",
			      families[family].name, families[family].help, families[family].name,
			      families[family].type);
		for (size_t i = printer->end < report->nr_zones ? printer->end : 0;
		     i < report->nr_zones; i++)
			put_family(printer, family, report->zones[i]);
	}
	(void)fprintf(printer->file,
		      "# HELP pmuuser_zone_notes Mistakes and failures, which the tree names.\n"
		      "# TYPE pmuuser_zone_notes gauge\npmuuser_zone_notes %zu\n",
		      report->nr_notes);
}

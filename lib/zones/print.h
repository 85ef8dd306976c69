/* SPDX-License-Identifier: MIT */
/* What the writers of a snapshot share. */
#ifndef PMUUSER_LIB_ZONES_PRINT_H
#define PMUUSER_LIB_ZONES_PRINT_H

#include "zones/snapshot.h"

/* With every byte escaped. */
#define SPELLED_NAME (4 * PMUUSER_MAX_ZONE_NAME + 1)
#define SPELLED_PATH (PMUUSER_MAX_ZONE_DEPTH * SPELLED_NAME + 1)
#define ALL_NAME "all"

/* The figures of a zone in one column, or in all. */
struct part {
	const char *name;
	const struct pmuuser_zone_figures *figures;
};

/* The zones from @first to @end are one thread's, or those of all. @event may be past the last. */
struct printer {
	const struct pmuuser_zone_report *report;
	FILE *file;
	size_t first;
	size_t end;
	size_t event;
	char path[SPELLED_PATH];
};

/* Add @name to @text, as pmuuser_zone_path() would. Returns the length, which may pass @size. */
size_t pmuuser__zones_spell(char *text, size_t size, size_t length, const char *name);

/* Write it for Prometheus. */
void pmuuser__zones_expose(struct printer *printer);

static inline const char *path_of(struct printer *printer, const struct pmuuser_zone *zone)
{
	return pmuuser_zone_path(zone, printer->path, sizeof(printer->path));
}

/* The whole, and then each column that has calls. Returns how many. */
static inline size_t parts_of(const struct pmuuser_zone_report *report,
			      const struct pmuuser_zone *zone, struct part parts[MAX_COLUMNS + 1])
{
	size_t count = 0;

	parts[count++] = (struct part){ ALL_NAME, zone->all };
	for (size_t type = 0; type < report->nr_core_types; type++)
		if (zone->core_types[type])
			parts[count++] =
				(struct part){ report->core_types[type], zone->core_types[type] };
	if (zone->migrated)
		parts[count++] = (struct part){ MIGRATED_NAME, zone->migrated };
	return count;
}

static inline bool next_thread(struct printer *printer)
{
	const struct pmuuser_zone *const *zones = printer->report->zones;

	printer->first = printer->end;
	while (printer->end < printer->report->nr_zones &&
	       zones[printer->end]->thread == zones[printer->first]->thread)
		printer->end++;
	return printer->first < printer->end;
}

#endif /* PMUUSER_LIB_ZONES_PRINT_H */

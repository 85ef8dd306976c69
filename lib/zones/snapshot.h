/* SPDX-License-Identifier: MIT */
/* A snapshot: first a checked copy of the board (copy.c), then the report of that (report.c). */
#ifndef PMUUSER_LIB_ZONES_SNAPSHOT_H
#define PMUUSER_LIB_ZONES_SNAPSHOT_H

#include "base/arena.h"
#include "zones/board.h"

#define MIGRATED_NAME "migrated"

/* A column's calls, and for each of enum figure one number for each event. */
struct sums {
	uint64_t calls;
	int64_t *figures;
};

/* What the calls of a path came to. A column with no calls has no figures. */
struct tally {
	uint64_t mishaps[NR_MISHAPS];
	uint32_t open;
	struct sums columns[MAX_COLUMNS];
};

/* A path of one record. Its @rows are for all threads and for its own. */
struct path_copy {
	uint32_t place;
	uint32_t parent;
	const char *name;
	struct tally tally;
	struct row *rows[2];
};

/* A record, with its @paths in order of place, and the @calls that its ring still has. */
struct record_copy {
	uint32_t place;
	struct record record;
	struct path_copy *paths;
	size_t nr_paths;
	char *calls;
	size_t nr_calls;
};

/* Its @records are in order of place. Every text in it ends. */
struct snapshot {
	struct pmuuser_zone_report report;
	struct arena arena;
	struct board board;
	struct record_copy *records;
	size_t nr_records;
};

/* For qsort() and bsearch(), of anything that starts with its place. */
static inline int compare_places(const void *a, const void *b)
{
	return THREE_WAY(*(const uint32_t *)a, *(const uint32_t *)b);
}

static inline struct path_copy *find_path(const struct record_copy *record, uint32_t place)
{
	return record ? bsearch(&place, record->paths, record->nr_paths, sizeof(*record->paths),
				compare_places) :
			NULL;
}

int pmuuser__zones_copy(struct snapshot *snapshot, struct pmuuser_zones *zones, bool with_calls);

#endif /* PMUUSER_LIB_ZONES_SNAPSHOT_H */

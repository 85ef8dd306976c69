/* SPDX-License-Identifier: MIT */
/* A report while it is being made: its rows (report.c) and its notes (notes.c). */
#ifndef PMUUSER_LIB_ZONES_REPORT_H
#define PMUUSER_LIB_ZONES_REPORT_H

#include "zones/snapshot.h"

/* Of each kind. */
#define MAX_NOTES 10
/* One kind for each mishap, and two more. */
#define NOTE_KINDS (NR_MISHAPS + 2)

/**
 * struct row - a path in the report. A root is not shown, and is named after its thread.
 * @zone: what the caller sees
 * @parent: or NULL for a root
 * @first: of its children, in the order that they were first entered
 * @last: of them
 * @next: sibling, or the next root
 * @tally: of its threads
 * @error: why some of its calls failed
 * @unended_inside: how many calls of its children never ended
 */
struct row {
	struct pmuuser_zone zone;
	struct row *parent;
	struct row *first;
	struct row *last;
	struct row *next;
	struct tally tally;
	const char *error;
	uint64_t unended_inside;
};

/* A failure to get memory is kept in @ret, and stops each step at its next turn. */
struct builder {
	struct snapshot *snapshot;
	const struct snapshot *since;
	unsigned int flags;
	int ret;
	struct pmuuser_metrics *metrics;
	void *index;
	struct row roots;
	const char **notes;
	uint64_t noted[NOTE_KINDS];
};

/* A text that lasts as long as the snapshot. */
__printf(2, 3) const char *pmuuser__zones_text(struct builder *builder, const char *format, ...);

void pmuuser__zones_note_row(struct builder *builder, const struct row *row);
/* What belongs to no path. */
void pmuuser__zones_note_rest(struct builder *builder);

#endif /* PMUUSER_LIB_ZONES_REPORT_H */

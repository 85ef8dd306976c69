// SPDX-License-Identifier: MIT
/* From a copy of a board to a report: adding up the threads, and the metrics. */
#include <math.h>
#include <search.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

#include "zones/report.h"

#define KNOWN_FLAGS (PMUUSER_ZONES_THREADS | PMUUSER_ZONES_CALLS | PMUUSER_ZONES_ENDED)

static void *take(struct builder *builder, size_t count, size_t size)
{
	void *memory = pmuuser__arena_take(&builder->snapshot->arena, count * size);

	if (!memory)
		builder->ret = no_memory();
	return memory;
}

const char *pmuuser__zones_text(struct builder *builder, const char *format, ...)
{
	char text[2048], *copy;
	va_list args;

	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	copy = take(builder, strlen(text) + 1, 1);
	return copy ? memcpy(copy, text, strlen(text) + 1) : "";
}

static int compare_rows(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	return THREE_WAY((uintptr_t)left->parent, (uintptr_t)right->parent) ?:
		       strcmp(left->zone.name, right->zone.name);
}

/* The row for @name inside @parent, or the root for the thread @name if that is NULL. */
static struct row *row_for(struct builder *builder, struct row *parent, const char *name)
{
	struct row key = { .zone.name = name, .parent = parent }, *row;
	struct row **found = tfind(&key, &builder->index, compare_rows);
	struct row *list = parent ?: &builder->roots;

	if (found)
		return *found;
	row = take(builder, 1, sizeof(*row));
	if (!row)
		return NULL;
	*row = key;
	if (!tsearch(row, &builder->index, compare_rows)) {
		builder->ret = no_memory();
		return NULL;
	}
	row->zone.thread = parent ? parent->zone.thread : *name ? name : NULL;
	if (parent && parent->parent) {
		row->zone.parent = &parent->zone;
		row->zone.depth = parent->zone.depth + 1;
	}
	*(list->last ? &list->last->next : &list->first) = row;
	list->last = row;
	builder->snapshot->report.nr_zones += !!parent;
	return row;
}

/* Add @more, less @before, which may have no figures. Sums wrap, whatever the board holds. */
static void add_sums(struct builder *builder, struct sums *sums, const struct sums *more,
		     const struct sums *before)
{
	size_t count = builder->snapshot->report.nr_events;
	bool first = !sums->figures;

	if (more->calls <= before->calls)
		return;
	sums->figures = sums->figures ?: take(builder, NR_FIGURES * count, sizeof(int64_t));
	for (size_t i = 0; sums->figures && i < NR_FIGURES * count; i++) {
		int64_t *sum = &sums->figures[i], value = more->figures[i];

		if (i < FIGURE_MIN * count)
			*sum = (int64_t)((uint64_t)*sum + value -
					 (before->figures ? before->figures[i] : 0));
		else if (first || (i < FIGURE_MAX * count ? value < *sum : value > *sum))
			*sum = value;
	}
	sums->calls += sums->figures ? more->calls - before->calls : 0;
}

static void add_path(struct builder *builder, struct row *row, const struct record *record,
		     const struct tally *tally, const struct path_copy *before)
{
	static const struct sums none;
	bool ended = !record->owner || builder->flags & PMUUSER_ZONES_ENDED;

	for (size_t i = 0; i < NR_MISHAPS; i++)
		row->tally.mishaps[i] += tally->mishaps[i];
	row->tally.mishaps[MISHAP_UNENDED] += ended ? tally->open : 0;
	row->tally.open += ended ? 0 : tally->open;
	if (row->parent)
		row->parent->unended_inside +=
			tally->mishaps[MISHAP_UNENDED] + (ended ? tally->open : 0);
	if (tally->mishaps[MISHAP_FAILED])
		row->error = record->error;
	for (size_t column = 0; column < MAX_COLUMNS; column++)
		add_sums(builder, &row->tally.columns[column], &tally->columns[column],
			 before ? &before->tally.columns[column] : &none);
}

/* A path whose parent came too late for the copy waits for the next snapshot. */
static void add_record(struct builder *builder, struct record_copy *copy, bool by_thread)
{
	const struct snapshot *since = builder->since;
	const struct record *record = &copy->record;
	const struct record_copy *before = since && since->records ?
						   bsearch(copy, since->records, since->nr_records,
							   sizeof(*copy), compare_places) :
						   NULL;
	const char *thread = "";

	if (by_thread && record->threads > 1)
		thread = pmuuser__zones_text(builder, "%s-%u and %u before it", record->name,
					     record->tid, record->threads - 1);
	else if (by_thread)
		thread = pmuuser__zones_text(builder, "%s-%u", record->name, record->tid);

	for (struct path_copy *path = copy->paths; path < copy->paths + copy->nr_paths; path++) {
		const struct path_copy *parent = find_path(copy, path->parent);
		struct row *outer = parent ? parent->rows[by_thread] : NULL, *row = NULL;

		if (path->place == record->root)
			row = row_for(builder, NULL, thread);
		else if (outer && outer->zone.depth + 1 < PMUUSER_MAX_ZONE_DEPTH)
			row = row_for(builder, outer, path->name);
		path->rows[by_thread] = row;
		if (row)
			add_path(builder, row, record, &path->tally,
				 find_path(before, path->place));
	}
}

/* Noise in the zones' own cost can take a count of cycles below zero. */
static uint64_t at_least_zero(int64_t count)
{
	return count < 0 ? 0 : count;
}

/* @split has the totals on each core type, or is NULL. @type is -1 unless they are all of one. */
static const struct pmuuser_zone_figures *figures_of(struct builder *builder,
						     const struct sums *sums, int type,
						     uint64_t split[][PMUUSER_MAX_CORE_TYPES])
{
	const struct pmuuser_zone_report *report = &builder->snapshot->report;
	struct pmuuser_zone_figures *figures = take(builder, 1, sizeof(*figures));
	size_t count = report->nr_events;
	uint64_t *counts = take(builder, NR_FIGURES * count, sizeof(*counts));
	double *metrics = take(builder, report->nr_metrics, sizeof(*metrics));
	struct pmuuser_metric_value values[PMUUSER_MAX_METRICS];
	uint64_t totals[PMUUSER_MAX_EVENTS] = { 0 };

	if (!figures || !counts || !metrics)
		return NULL;
	for (size_t i = 0; sums->figures && i < NR_FIGURES * count; i++)
		counts[i] = at_least_zero(sums->figures[i]);
	memcpy(totals, counts, count * sizeof(*counts));
	if (builder->metrics)
		pmuuser_metrics_compute(builder->metrics, totals, split, values);
	for (size_t i = 0; builder->metrics && i < report->nr_metrics; i++)
		metrics[i] = !sums->calls ? NAN :
			     type < 0	  ? values[i].all :
					    values[i].core_types[type];
	*figures = (struct pmuuser_zone_figures){ sums->calls,
						  counts + FIGURE_TOTAL * count,
						  counts + FIGURE_SELF * count,
						  counts + FIGURE_MIN * count,
						  counts + FIGURE_MAX * count,
						  metrics };
	return figures;
}

static void finish_row(struct builder *builder, struct row *row)
{
	const struct pmuuser_zone_report *report = &builder->snapshot->report;
	uint64_t split[PMUUSER_MAX_EVENTS][PMUUSER_MAX_CORE_TYPES] = { 0 };
	const struct tally *tally = &row->tally;
	int types = (int)report->nr_core_types;
	struct pmuuser_zone *zone = &row->zone;
	struct sums all = { 0 };

	for (int type = 0; type <= types; type++) {
		const struct sums *sums = &tally->columns[type];

		if (!sums->figures)
			continue;
		add_sums(builder, &all, sums, &(struct sums){ 0 });
		*(type < types ? &zone->core_types[type] : &zone->migrated) =
			figures_of(builder, sums, type < types && types > 1 ? type : -1, NULL);
		for (size_t i = 0; type < types && i < report->nr_events; i++)
			split[i][type] = at_least_zero(sums->figures[i]);
	}
	zone->all = figures_of(builder, &all, -1, zone->migrated || types == 1 ? NULL : split);
	zone->open = tally->open;
	zone->uncounted = tally->mishaps[MISHAP_FAILED] + tally->mishaps[MISHAP_SKIPPED] +
			  tally->mishaps[MISHAP_UNENDED] + tally->mishaps[MISHAP_JUMPED] +
			  tally->mishaps[MISHAP_REFUSED];
}

/* The next of a walk that takes each row before those inside it. */
static struct row *after(struct row *row)
{
	if (row->first)
		return row->first;
	while (row && !row->next)
		row = row->parent;
	return row ? row->next : NULL;
}

static void list_rows(struct builder *builder)
{
	struct pmuuser_zone_report *report = &builder->snapshot->report;
	const struct pmuuser_zone **zones = take(builder, report->nr_zones, sizeof(void *));

	builder->notes = take(builder, NOTE_KINDS * MAX_NOTES, sizeof(char *));
	report->notes = builder->notes;
	report->zones = zones;
	if (!zones || !builder->notes)
		return;
	for (struct row *row = builder->roots.first; !builder->ret && row; row = after(row)) {
		if (!row->zone.thread)
			pmuuser__zones_note_row(builder, row);
		if (row->parent) {
			finish_row(builder, row);
			*zones++ = &row->zone;
		}
	}
	pmuuser__zones_note_rest(builder);
}

static void list_calls(struct builder *builder)
{
	struct snapshot *snapshot = builder->snapshot;
	struct pmuuser_zone_report *report = &snapshot->report;
	const struct pmuuser_zone_call **list;
	struct pmuuser_zone_call *calls;
	size_t room = 0;

	for (size_t i = 0; i < snapshot->nr_records; i++) {
		room += snapshot->records[i].nr_calls;
		report->lost_calls += snapshot->records[i].record.ended;
	}
	calls = take(builder, room, sizeof(*calls));
	list = take(builder, room, sizeof(void *));
	report->calls = list;
	for (size_t i = 0; calls && list && i < snapshot->nr_records; i++) {
		const struct record_copy *copy = &snapshot->records[i];

		for (size_t n = 0; n < copy->nr_calls; n++) {
			struct call *call =
				(void *)(copy->calls + n * call_size(&snapshot->board.shape));
			const struct path_copy *path = find_path(copy, call->path);

			if (!path || !path->rows[0] || !path->rows[0]->parent)
				continue;
			for (size_t event = 0; event < report->nr_events; event++)
				call->counts[event] = at_least_zero(unbiased(call->counts[event]));
			*calls = (struct pmuuser_zone_call){
				.zone = &path->rows[0]->zone,
				.thread = call->tid == copy->record.tid ? copy->record.name : "",
				.core_type = call->column < report->nr_core_types ?
						     report->core_types[call->column] :
						     MIGRATED_NAME,
				.counts = call->counts,
				.begin = call->begin,
				.end = MAX(call->begin, call->end),
				.pid = call->pid,
				.tid = call->tid,
			};
			list[report->nr_calls++] = calls++;
		}
	}
	report->lost_calls -= report->nr_calls;
}

static int name_things(struct builder *builder)
{
	struct pmuuser_zone_report *report = &builder->snapshot->report;
	const struct board *board = &builder->snapshot->board;
	const char **names;

	if (board->metrics[0] &&
	    pmuuser_metrics_open(&builder->metrics, board->metrics, board->list))
		return pmuuser__fail(EBADMSG, "the zones' metrics cannot be had here: %s",
				     pmuuser_error());
	if (builder->metrics && strcmp(pmuuser_metrics_events(builder->metrics), board->list) != 0)
		return pmuuser__fail(EBADMSG, "the zones lack the events for their metrics");
	report->nr_events = board->shape.nr_events;
	report->nr_core_types = board->shape.nr_types;
	report->nr_metrics = builder->metrics ? pmuuser_metrics_size(builder->metrics) : 0;
	names = take(builder, report->nr_events + report->nr_core_types + report->nr_metrics,
		     sizeof(*names));
	if (!names)
		return builder->ret;
	report->events = names;
	for (size_t i = 0; i < report->nr_events; i++)
		*names++ = board->events[i];
	report->core_types = names;
	for (size_t i = 0; i < report->nr_core_types; i++)
		*names++ = board->types[i];
	report->metrics = names;
	for (size_t i = 0; i < report->nr_metrics; i++)
		*names++ = pmuuser__zones_text(builder, "%s",
					       pmuuser_metrics_name(builder->metrics, i));
	return builder->ret;
}

static void leave_alone(void *row)
{
	(void)row;
}

static int build(struct snapshot *snapshot, const struct snapshot *since, unsigned int flags)
{
	struct builder builder = { .snapshot = snapshot, .since = since, .flags = flags };

	snapshot->report.time = monotonic_time() - MIN(monotonic_time(), snapshot->board.cookie);
	snapshot->report.since = since ? since->report.time : 0;
	builder.ret = name_things(&builder);
	for (int by_thread = 0; by_thread <= !!(flags & PMUUSER_ZONES_THREADS); by_thread++)
		for (size_t i = 0; !builder.ret && i < snapshot->nr_records; i++)
			add_record(&builder, &snapshot->records[i], by_thread);
	if (!builder.ret)
		list_rows(&builder);
	if (!builder.ret && flags & PMUUSER_ZONES_CALLS)
		list_calls(&builder);
	tdestroy(builder.index, leave_alone);
	pmuuser_metrics_close(builder.metrics);
	return builder.ret;
}

int pmuuser_zones_snapshot(struct pmuuser_zone_report **report, struct pmuuser_zones *zones,
			   const struct pmuuser_zone_report *since, unsigned int flags)
{
	const struct snapshot *before = (const struct snapshot *)since;
	struct arena arena = { 0 };
	struct snapshot *snapshot;
	int ret;

	if (!report)
		return pmuuser__fail(EINVAL, "the place to put the snapshot in is NULL");
	*report = NULL;
	if (flags & ~KNOWN_FLAGS)
		return pmuuser__fail(EINVAL, "a snapshot has no flag %#x in libpmuuser %s",
				     flags & ~KNOWN_FLAGS, pmuuser_version());
	zones = zones ?: __atomic_load_n(&pmuuser__own_zones, __ATOMIC_ACQUIRE);
	if (!zones)
		return pmuuser__fail(ENOENT, "zones are off; call pmuuser_zones_start()");
	if (before && (before->board.cookie != READ_ONCE(zones->board->cookie) ||
		       memcmp(&before->board.shape, &zones->shape, sizeof(zones->shape)) != 0))
		return pmuuser__fail(EINVAL, "the earlier snapshot is of other zones");

	snapshot = pmuuser__arena_take(&arena, sizeof(*snapshot));
	if (!snapshot)
		return no_memory();
	snapshot->arena = arena;
	ret = pmuuser__zones_copy(snapshot, zones, flags & PMUUSER_ZONES_CALLS) ?:
		      build(snapshot, before, flags);
	if (ret)
		pmuuser_zones_free(&snapshot->report);
	else
		*report = &snapshot->report;
	return ret;
}

void pmuuser_zones_free(struct pmuuser_zone_report *report)
{
	if (report)
		pmuuser__arena_free(&((struct snapshot *)report)->arena);
}

// SPDX-License-Identifier: MIT
/* Putting the mistakes and failures of zones into words. */
#include <stdarg.h>
#include <sys/param.h>

#include "zones/report.h"

#define NOTED_PATH 400
/* The kinds of note that follow the mishaps. */
#define KIND_INTERRUPTED NR_MISHAPS
#define KIND_GENERAL (NR_MISHAPS + 1)

static __printf(3, 4) void note(struct builder *builder, unsigned int kind, const char *format, ...)
{
	char text[1024];
	va_list args;

	if (builder->noted[kind]++ >= MAX_NOTES)
		return;
	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	builder->notes[builder->snapshot->report.nr_notes++] =
		pmuuser__zones_text(builder, "%s", text);
}

static void note_mishap(struct builder *builder, const struct row *row, enum mishap mishap,
			uintmax_t count)
{
	const char *s = count == 1 ? "" : "s", *were = count == 1 ? "was" : "were";
	char path[NOTED_PATH] = "";

	if (row->parent)
		pmuuser_zone_path(&row->zone, path, sizeof(path));
	if (mishap == MISHAP_FAILED)
		note(builder, mishap, "%ju call%s of '%s' %s not counted: %s", count, s, path, were,
		     row->error ?: "");
	else if (mishap == MISHAP_SKIPPED)
		note(builder, mishap,
		     "%ju call%s of '%s' %s still open when a zone outside was left, and %s not "
		     "counted: an end is missing, or a longjmp() or exception skipped it",
		     count, s, path, were, were);
	else if (mishap == MISHAP_UNENDED)
		note(builder, mishap,
		     "%ju call%s of '%s' never ended, and %s not counted. If that is because an end "
		     "inside was missing, or a longjmp() or exception skipped one, then the figures "
		     "inside are wrong",
		     count, s, path, were);
	else if (mishap == MISHAP_JUMPED)
		note(builder, mishap,
		     "%ju call%s of '%s' %s open when a signal handler jumped out of a begin or an "
		     "end, and %s not counted",
		     count, s, path, were, were);
	else if (mishap == MISHAP_REFUSED)
		note(builder, mishap,
		     "%ju call%s of '%s' %s not counted: the guard is in a coroutine, or is not a "
		     "local variable, so it could take other tasks' counts. Use pmu::in_zone(), or "
		     "move the guard into a plain function",
		     count, s, path, were);
	else if (mishap == MISHAP_STRAY_END && row->parent)
		note(builder, mishap, "%ju end%s had no begin, after the end of '%s'", count, s,
		     path);
	else if (mishap == MISHAP_STRAY_END)
		note(builder, mishap, "%ju end%s had no begin, before any zone", count, s);
	else if (row->zone.depth + 1 == PMUUSER_MAX_ZONE_DEPTH)
		note(builder, mishap,
		     "%ju call%s %s dropped inside '%s': a thread has at most %d levels of zones",
		     count, s, were, path, PMUUSER_MAX_ZONE_DEPTH);
	else
		note(builder, mishap,
		     "%ju call%s %s dropped%s%s%s: a thread has at most %d paths of zones, or fewer if "
		     "memory runs out",
		     count, s, were, row->parent ? " inside '" : "", path, row->parent ? "'" : "",
		     PMUUSER_MAX_ZONE_PATHS);
}

/* Of the zones that a thread ended inside, only the innermost is named. */
void pmuuser__zones_note_row(struct builder *builder, const struct row *row)
{
	for (enum mishap mishap = 0; mishap < NR_MISHAPS; mishap++) {
		uint64_t count = row->tally.mishaps[mishap];

		if (mishap == MISHAP_UNENDED)
			count -= MIN(count, row->unended_inside);
		if (count)
			note_mishap(builder, row, mishap, count);
	}
	builder->snapshot->report.failures += row->tally.mishaps[MISHAP_FAILED];
}

void pmuuser__zones_note_rest(struct builder *builder)
{
	struct snapshot *snapshot = builder->snapshot;
	uintmax_t homeless = snapshot->board.homeless, more = 0;

	for (size_t i = 0; i < snapshot->nr_records; i++) {
		const struct record *record = &snapshot->records[i].record;

		if (record->interrupted)
			note(builder, KIND_INTERRUPTED,
			     "%ju of the calls in thread %u, first one of '%s', were dropped: a signal "
			     "handler had interrupted another begin or end, or had jumped out of one far "
			     "higher on the stack",
			     (uintmax_t)record->interrupted, record->tid, record->interrupter);
	}
	for (size_t kind = 0; kind < NOTE_KINDS; kind++)
		more += builder->noted[kind] - MIN(builder->noted[kind], MAX_NOTES);
	if (more)
		note(builder, KIND_GENERAL, "%ju more notes like those are left out", more);
	if (homeless)
		note(builder, KIND_GENERAL,
		     "%ju calls were not counted, since their threads had no memory for zones",
		     homeless);
	snapshot->report.failures += homeless;
}

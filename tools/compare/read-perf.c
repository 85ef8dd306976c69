// SPDX-License-Identifier: MIT
/*
 * pmuuser compare: reading "perf stat -j".
 *
 * It has a line for each event, in each interval and on each CPU or thread. Those are added up.
 * A count that comes again, as from --append or from a second group, belongs to a repeat.
 */
#include <stdlib.h>

#include "compare/reader.h"

/* "perf stat -r" gives the error of its mean, but not how many runs it made. */
#define ASSUMED_RUNS 3

struct perf_row {
	struct subject subject;
	struct figure figure;
	unsigned int repeat; /* counted from 1 */
	size_t order;
	const size_t *lines, *slots; /* see count_line(); or NULL */
};

/* What has come so far of one event on one part of the machine. */
struct stream {
	unsigned int base; /* the reader's nr_runs when this was so */
	unsigned int repeat;
	double time; /* of the last interval, or NAN */
};

/* Such as "CPU 3" or "thread gzip-71", or empty. */
static const char *part_of(struct reader *reader, struct json_object *line)
{
	static const char *const keys[] = { "cpu", "thread",  "core",	"cache",
					    "die", "cluster", "socket", "node" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (has(line, keys[i]))
			return keep_formatted(
				reader->comparison, "%s %s", i ? keys[i] : "CPU",
				json_object_get_string(json_object_object_get(line, keys[i])) ?:
												"");
	return "";
}

/*
 * Each cluster of an Arm machine may have its own core "S0-D0-C0". A core's lines come together,
 * so a name that comes back within a run is another's. Only perf's heading shows where runs start.
 */
static const char *tell_cores_apart(struct reader *reader, const char *core, double time)
{
	struct comparison *comparison = reader->comparison;
	const char *key =
		keep_formatted(comparison, "core\n%u\n%a\n%s", reader->nr_runs, time, core);
	unsigned int *turns = state_of(reader, key, sizeof(*turns));

	*turns += key != reader->perf_core;
	reader->perf_core = key;
	if (*turns == 1)
		return core;
	if (!reader->perf_headings)
		fault(reader,
		      "%s comes twice, and may be two cores or two runs; save it with -o FILE",
		      core);
	return keep_formatted(comparison, "%s (%u)", core, *turns);
}

/* On a machine with several types of core, perf names an event as "cpu_atom/cycles/u". */
static void name_event(struct reader *reader, struct subject *subject, const char *event)
{
	const char *open = strchr(event, '/'), *close = strrchr(event, '/');

	subject->core_type = ALL_TYPES;
	subject->event = keep_text(reader->comparison, event);
	if (open == close)
		return;
	if (pmuuser__after(event, "armv") || pmuuser__after(event, "apple_") ||
	    pmuuser__after(event, "cpu_"))
		subject->core_type =
			keep_formatted(reader->comparison, "%.*s", (int)(open - event), event);
	else if (!pmuuser__after(event, "tool/"))
		return;
	subject->event = keep_formatted(reader->comparison, "%.*s%s%s", (int)(close - open - 1),
					open + 1, close[1] ? ":" : "", close + 1);
}

/* NAN for "<not counted>" and "<not supported>". */
static double count_of(struct reader *reader, struct json_object *line)
{
	const char *text = json_object_get_string(json_object_object_get(line, "counter-value"));
	double value;

	if (text && *text == '<')
		return NAN;
	if (text && parse_real(text, &value) && value >= 0)
		return value;
	fault(reader, "\"counter-value\" is \"%.40s\", which is not a count%s", text ?: "",
	      text && strchr(text, ',') ? "; run perf with LC_ALL=C" : "");
	return NAN;
}

/* Which repeat a line belongs to, or 0 if it says again what others have said. */
static unsigned int repeat_of(struct reader *reader, const char *key, double time)
{
	struct stream *stream = state_of(reader, key, sizeof(*stream));

	if (!stream->repeat || stream->base != reader->nr_runs) {
		*stream = (struct stream){ reader->nr_runs, 1, time };
		return 1;
	}
	/* A second count of one interval, or the total of --summary. */
	if (time == stream->time || (isnan(time) && !isnan(stream->time)))
		return 0;
	stream->repeat += !(time > stream->time);
	stream->time = time;
	return stream->repeat;
}

/*
 * Each event should have a line in every slot, which is an interval on a CPU. But perf leaves out
 * threads that counted nothing, and has its clocks and the events of other PMUs on some CPUs only.
 */
static void count_line(struct reader *reader, struct perf_row *row, const char *key,
		       const char *slot)
{
	struct comparison *comparison = reader->comparison;
	const char *run =
		keep_formatted(comparison, "%u\n%s", reader->nr_runs, row->subject.scope ?: "");
	bool *seen = state_of(reader, keep_formatted(comparison, "slot\n%s\n%s", run, slot),
			      sizeof(*seen));
	size_t *slots =
		state_of(reader, keep_formatted(comparison, "slots\n%s", run), sizeof(*slots));
	size_t *lines = state_of(reader, keep_formatted(comparison, "lines\n%s\n%s", run, key),
				 sizeof(*lines));

	*slots += !*seen;
	*seen = true;
	++*lines;
	row->slots = slots;
	row->lines = lines;
}

static void add_row(struct reader *reader, struct perf_row row)
{
	row.order = reader->nr_perf_rows++;
	reader->perf_rows = grow(reader->perf_rows, row.order, sizeof(row));
	reader->perf_rows[row.order] = row;
}

void read_perf(struct reader *reader, struct json_object *line)
{
	const char *part = part_of(reader, line), *cgroup = text_of(reader, line, "cgroup");
	struct perf_row row = { .subject.name = "" };
	double time = has(line, "interval") ? needed_number(reader, line, "interval") : NAN;
	const char *event, *unit;

	/* An event's further metrics have lines of their own. */
	if (!has(line, "counter-value"))
		return;
	if (has(line, "core"))
		part = tell_cores_apart(reader, part, time);
	event = needed_text(reader, line, "event");
	unit = keep_text(reader->comparison, text_of(reader, line, "unit"));
	name_event(reader, &row.subject, event);
	if (cgroup && *cgroup)
		row.subject.scope = keep_formatted(reader->comparison, "cgroup %s", cgroup);
	row.figure.value = count_of(reader, line);
	if (*unit)
		row.subject.unit = to_base_unit(unit, &row.figure.value) ?: unit;
	row.figure.error = row.figure.value * number(reader, line, "variance") / 100;
	row.figure.samples = isnan(row.figure.error) ? 1 : ASSUMED_RUNS;
	if (number(reader, line, "pcnt-running") < 100)
		row.figure.marks = BIT(MARK_ESTIMATED);
	row.repeat = repeat_of(reader,
			       keep_formatted(reader->comparison, "perf\n%s\n%s\n%s", cgroup ?: "",
					      part, event),
			       time);
	if (row.repeat == 1 && !has(line, "thread") && !strchr(event, '/') &&
	    strcmp(unit, "ns") != 0)
		count_line(reader, &row, keep_formatted(reader->comparison, "%s\n%s", event, unit),
			   keep_formatted(reader->comparison, "%s\n%a", part, time));
	if (!row.repeat || isnan(row.figure.value))
		return;
	add_row(reader, row);

	/* A thread has another number each time, so those of one name go together. */
	row.subject.name = part;
	if (has(line, "thread") && strchr(part, '-'))
		row.subject.name = keep_formatted(reader->comparison, "%.*s",
						  (int)(strrchr(part, '-') - part), part);
	if (*part)
		add_row(reader, row);
}

static int compare_rows(const void *a, const void *b)
{
	const struct perf_row *x = a, *y = b;

	if (x->repeat != y->repeat)
		return x->repeat < y->repeat ? -1 : 1;
	return (x->order > y->order) - (x->order < y->order);
}

void end_perf(struct reader *reader)
{
	struct perf_row *rows = reader->perf_rows;
	size_t count = reader->nr_perf_rows;

	if (count)
		qsort(rows, count, sizeof(*rows), compare_rows);
	for (size_t i = 0; i < count; i++) {
		if (rows[i].lines && *rows[i].lines < *rows[i].slots)
			rows[i].figure.marks |= BIT(MARK_PARTIAL);
		put(reader, &rows[i].subject, rows[i].figure, reader->nr_runs + rows[i].repeat);
	}
	reader->nr_runs += count ? rows[count - 1].repeat : 1;
	free(rows);
	reader->perf_rows = NULL;
	reader->nr_perf_rows = 0;
}

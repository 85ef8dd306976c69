// SPDX-License-Identifier: MIT
/* pmuuser compare: reading the JSON of stat. */
#include "compare/reader.h"

/* The latest run of one command in one scope. */
struct run {
	unsigned int number; /* counted from 1 */
	const char *first_part; /* the thread or CPU of its first report, or empty */
	double time; /* when its last interval ended, or NAN */
	const char *events; /* the names of that interval's */
};

/* A figure of stat's, in all and by its @shares. */
static void read_split(struct reader *reader, struct subject subject, struct figure all,
		       struct json_object *shares, struct json_object *errors)
{
	put(reader, &subject, all, reader->run);
	if (shares && json_object_object_length(shares) > PMUUSER_MAX_CORE_TYPES)
		fault(reader, "it has more than %d core types", PMUUSER_MAX_CORE_TYPES);
	if (!shares || reader->fault[0])
		return;
	for_each_member(entry, shares) {
		struct figure share = all;

		subject.core_type = lh_entry_k(entry);
		subject.share = true;
		share.value = number(reader, shares, subject.core_type);
		share.error = share.value * number(reader, errors, subject.core_type) / 100;
		put(reader, &subject, share, reader->run);
	}
}

/* A figure of @report's, which is an estimate if @object has the member @estimate. */
static struct figure figure_of(struct reader *reader, struct json_object *report, double value,
			       struct json_object *object, const char *estimate)
{
	struct figure figure = { value, NAN, .samples = number(reader, report, "runs") };

	if (!isnan(number(reader, object, estimate)))
		figure.marks |= BIT(MARK_ESTIMATED);
	if (object && array_of(reader, report, "uncounted"))
		figure.marks |= BIT(MARK_PARTIAL);
	return figure;
}

/* Whether element @i of @array has the @name of an earlier one. It must not be added to that. */
static bool is_repeated(struct reader *reader, struct json_object *array, size_t i,
			const char *name)
{
	while (i--)
		if (is_same_event(needed_text(reader, element(array, i), "name"), name))
			return true;
	return false;
}

static void read_events(struct reader *reader, struct subject subject, struct json_object *report)
{
	struct json_object *events = array_of(reader, report, "events");

	if (length(events) > PMUUSER_MAX_EVENTS)
		fault(reader, "it has more than %d events", PMUUSER_MAX_EVENTS);
	for (size_t i = 0; !reader->fault[0] && i < length(events); i++) {
		struct json_object *event = element(events, i);
		struct figure figure = figure_of(reader, report,
						 needed_number(reader, event, "count"), event,
						 "estimated_from_percent");

		figure.error = figure.value * number(reader, event, "error_percent") / 100;
		subject.event = needed_text(reader, event, "name");
		if (!is_repeated(reader, events, i, subject.event))
			read_split(reader, subject, figure, object_of(reader, event, "core_types"),
				   object_of(reader, event, "core_types_error_percent"));
	}
}

static void read_metrics(struct reader *reader, struct subject subject, struct json_object *report)
{
	struct json_object *metrics = array_of(reader, report, "metrics");
	struct json_object *ipc_shares = object_of(reader, report, "ipc_core_types");

	if (length(metrics) > PMUUSER_MAX_METRICS)
		fault(reader, "it has more than %d metrics", PMUUSER_MAX_METRICS);
	for (size_t i = 0; !reader->fault[0] && i < length(metrics); i++) {
		struct json_object *metric = element(metrics, i);

		subject.event = needed_text(reader, metric, "name");
		subject.custom = true;
		subject.unit = text_of(reader, metric, "unit");
		if (!is_repeated(reader, metrics, i, subject.event))
			read_split(reader, subject,
				   figure_of(reader, report, number(reader, metric, "value"),
					     metric, "estimated_from_percent"),
				   object_of(reader, metric, "core_types"), NULL);
	}
	subject.event = "ipc";
	subject.unit = NULL;
	if (!reader->fault[0] && ipc_shares &&
	    !is_repeated(reader, metrics, length(metrics), "ipc"))
		read_split(reader, subject,
			   figure_of(reader, report, number(reader, report, "ipc"), report,
				     "ipc_estimated_from_percent"),
			   ipc_shares, NULL);
}

/* What a report counted, if that is not its command. */
static const char *scope_of(struct reader *reader, struct json_object *report)
{
	const char *cgroup = text_of(reader, report, "cgroup");
	const char *pids = words_of(reader, report, "pids", "");
	const char *cpus = words_of(reader, report, "cpus", "");

	if (cgroup)
		return keep_formatted(reader->comparison, "cgroup %s on CPUs %s", cgroup, cpus);
	return keep_formatted(reader->comparison, "%s%s%s",
			      *pids ? "process " :
			      *cpus ? "CPUs " :
				      "",
			      pids, cpus);
}

static const char *names_in(struct reader *reader, struct json_object *report)
{
	struct json_object *events = array_of(reader, report, "events");
	char names[PMUUSER_MAX_LIST] = "";

	for (size_t i = 0; i < length(events) && i < PMUUSER_MAX_EVENTS; i++)
		pmuuser__append(names, sizeof(names), "%s,",
				needed_text(reader, element(events, i), "name"));
	return keep_text(reader->comparison, names);
}

/* A run's total is whole only if each interval starts where the last ended, with the same events. */
static void check_interval(struct reader *reader, struct run *run, struct json_object *report)
{
	double elapsed = number(reader, report, "elapsed_ns");
	double gap = number(reader, report, "time_ns") - elapsed - run->time;
	const char *events = names_in(reader, report);

	if (fabs(gap) > elapsed / 100 || (run->events && run->events != events))
		reader->comparison->sides[reader->side].has_gaps = true;
	run->events = events;
}

/*
 * A run's reports go through its threads or CPUs in one order, once for each interval.
 * Those of several cgroups take turns, so each cgroup is followed apart.
 */
static const struct run *follow_run(struct reader *reader, struct json_object *report,
				    const struct subject *subject, const char *part)
{
	struct run *run = state_of(reader,
				   keep_formatted(reader->comparison, "stat\n%s\n%s",
						  subject->command, subject->scope),
				   sizeof(*run));
	double time = number(reader, report, "time_ns");
	/* The first interval is as long as the time since the start. */
	bool from_start = !(time > number(reader, report, "elapsed_ns"));

	if (!run->number || !*part != !*run->first_part || isnan(time) != isnan(run->time) ||
	    time < run->time || (from_start && part == run->first_part))
		*run = (struct run){ ++reader->nr_runs, .first_part = part };
	if (!isnan(time) && part == run->first_part)
		check_interval(reader, run, report);
	run->time = time;
	reader->run = run->number;
	return run;
}

/* A run's intervals are added up, as are its threads or CPUs in a total. Ratios cannot be. */
void read_stat(struct reader *reader, struct json_object *report)
{
	const char *thread = text_of(reader, report, "thread");
	const char *cpu = text_of(reader, report, "cpu");
	const char *part = keep_text(reader->comparison, thread ?: cpu);
	struct subject subject = { words_of(reader, report, "command", ""),
				   scope_of(reader, report), "", ALL_TYPES, .event = "elapsed_ns" };
	const struct run *run = follow_run(reader, report, &subject, part);

	needed_number(reader, report, "runs");
	if (part == run->first_part)
		read_split(reader, subject,
			   figure_of(reader, report, number(reader, report, "elapsed_ns"), NULL,
				     ""),
			   NULL, NULL);
	read_events(reader, subject, report);

	/* A thread has another number each time, so those of one name go together. */
	if (thread)
		subject.name = keep_formatted(
			reader->comparison, "thread %.*s",
			(int)((strrchr(thread, '-') ?: strchr(thread, '\0')) - thread), thread);
	else if (cpu)
		subject.name = keep_formatted(reader->comparison, "CPU %s", cpu);
	if (thread || cpu)
		read_events(reader, subject, report);
	if (!thread && isnan(run->time))
		read_metrics(reader, subject, report);
}

// SPDX-License-Identifier: MIT
/* pmuuser compare: --fail-above and --fail-below. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <json-c/json.h>

#include "compare/limit.h"
#include "compare/show.h"

/* As for diff(1), 1 is the answer "yes" and 2 is trouble. */
#define STATUS_TROUBLE STATUS_USAGE

/* What a limit makes of one change. */
enum finding { WITHIN, MAY_BE_NOISE, BROKEN, OTHER_WAY, OTHER_UNIT };

/* Such as "1.5 %", "20" or "2ms". */
static bool parse_bound(struct limit *limit, const char *text)
{
	char *copy = must(strdup(text)), *unit;
	bool valid;

	limit->most = strtod(copy, &unit);
	valid = unit != copy;
	unit = trim(unit);
	limit->percent = !strcmp(unit, "%");
	limit->unit = to_base_unit(unit, &limit->most);
	valid &= !*unit || limit->percent || limit->unit;
	free(copy);
	return valid && limit->most >= 0 && isfinite(limit->most);
}

static int add_limit(struct limits *limits, char *text, bool below)
{
	struct limit *limit = &limits->all[limits->count];
	char *equals = strrchr(text, '=');

	if (limits->count++ == MAX_LIMITS)
		return complain("there can be at most %d limits", MAX_LIMITS);
	if (!equals || equals == text + strspn(text, BLANKS) || !parse_bound(limit, equals + 1))
		return complain("%s takes EVENT=PERCENT%% or EVENT=AMOUNT, such as %s, not '%s'",
				option_of(below), below ? "ipc=5%" : "instructions=1% or time=2ms",
				text);
	*equals = '\0';
	limit->event = trim(text);
	limit->below = below;
	pmuuser_parse_events(limit->event, &limit->parsed, 1);
	return 0;
}

/* A comma can be part of an event's name, but not straight after a percentage. */
int add_limits(struct limits *limits, char *text, bool below)
{
	int ret = 0;

	for (char *comma; !ret && (comma = strstr(text, "%,")) && comma[2]; text = comma + 2) {
		comma[1] = '\0';
		ret = add_limit(limits, text, below);
	}
	return ret ?: add_limit(limits, text, below);
}

static bool counts_alike(const struct pmuuser_event *a, const struct pmuuser_event *b)
{
	return a->core_types && a->core_types == b->core_types && a->user == b->user &&
	       a->kernel == b->kernel && !memcmp(a->config, b->config, sizeof(a->config));
}

/* Whether @typed is what the tool that measured @event calls it. */
static bool is_other_name(const char *typed, const char *event)
{
	static const char *const names[][2] = {
		{ WALL_TIME, "elapsed_ns" }, { WALL_TIME, "duration_time" },
		{ "elapsed_ns", WALL_TIME }, { "real_time", WALL_TIME },
		{ "ns/op", WALL_TIME },	     { "sec/op", WALL_TIME },
		{ "B/op", ALLOCATED },	     { "MB/s", BYTE_RATE },
	};
	const char *rest = pmuuser__after(typed, event);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (is_same_name(typed, names[i][0]) && is_same_event(event, names[i][1]))
			return true;
	return rest && is_same_name(rest, "/op");
}

bool is_limited(const struct limit *limit, const char *event)
{
	struct pmuuser_event parsed;

	if (is_same_event(event, limit->event) || is_other_name(limit->event, event))
		return true;
	if (!limit->parsed.name[0])
		return false;
	return is_same_event(event, limit->parsed.name) ||
	       (pmuuser_parse_events(event, &parsed, 1) > 0 &&
		counts_alike(&parsed, &limit->parsed));
}

/* The events that @limit names, as keys. Thousands of lines may have a few events between them. */
static struct json_object *events_under(const struct limit *limit,
					const struct comparison *comparison)
{
	struct json_object *events = must(json_object_new_object());

	for (size_t i = 0; i < comparison->nr_lines; i++) {
		const char *event = comparison->lines[i].subject.event;

		if (!json_object_object_get_ex(events, event, NULL))
			json_object_object_add(events, event,
					       json_object_new_boolean(is_limited(limit, event)));
	}
	return events;
}

/* Shares are left out: they move with the scheduler. */
static bool is_under(struct json_object *events, const struct line *line)
{
	return !line->subject.share &&
	       json_object_get_boolean(json_object_object_get(events, line->subject.event));
}

/* Whether @limit is on a rise in something of which more is better, and none is on its fall. */
static bool faces_away(const struct limits *limits, const struct limit *limit, const char *event)
{
	bool away = !limit->below && sense_of(event, false) == MORE_IS_BETTER;

	for (unsigned int i = 0; away && i < limits->count; i++)
		away = !limits->all[i].below || !is_limited(&limits->all[i], event);
	return away;
}

static enum finding judge(const struct limits *limits, const struct limit *limit,
			  const struct line *line, unsigned int side)
{
	struct change change = change_of(line, side);

	if (limit->unit && strcmp(limit->unit, line->subject.unit) != 0)
		return OTHER_UNIT;
	if (!(100 * fabs(change.amount) >
	      limit->most * (limit->percent ? fabs(line->figures[0].value) : 100)))
		return WITHIN;
	if ((change.amount < 0) != limit->below)
		return faces_away(limits, limit, line->subject.event) ? OTHER_WAY : WITHIN;
	return limits->allow_noise && fabs(change.percent) <= change.margin ? MAY_BE_NOISE : BROKEN;
}

void mark_limits(const struct limits *limits, struct comparison *comparison)
{
	for (const struct limit *limit = limits->all; limit < limits->all + limits->count;
	     limit++) {
		struct json_object *events = events_under(limit, comparison);

		for (size_t i = 0; i < comparison->nr_lines; i++) {
			struct line *line = &comparison->lines[i];

			for (unsigned int side = 1; side < comparison->nr_sides; side++)
				if (is_under(events, line) &&
				    judge(limits, limit, line, side) == BROKEN)
					line->over |= BIT(side);
		}
		json_object_put(events);
	}
}

static void tell(const struct line *line, unsigned int side, const char *what)
{
	const struct subject *subject = &line->subject;
	bool typed = strcmp(subject->core_type, ALL_TYPES) != 0;

	complain("[%u] %s%s%s%s%s %s", side + 1, subject->name, subject->name[0] ? ": " : "",
		 subject->event, typed ? " on " : "", typed ? subject->core_type : "", what);
}

static const char *remark_on(enum finding finding, const struct line *line, struct change change)
{
	if (finding == OTHER_WAY)
		return "; only --fail-below can judge that";
	if (finding == MAY_BE_NOISE)
		return "; that may be noise, and so is allowed";
	if (fabs(change.percent) <= change.margin)
		return "; that may be noise, which --allow-noise would pass";
	if (isnan(change.margin) && is_noisy(line->subject.unit))
		return "; that may be noise, which takes repeats to tell";
	return "";
}

static int check_change(const struct limits *limits, const struct limit *limit,
			const struct line *line, unsigned int side)
{
	char what[512], amount[QUANTITY_SIZE], text[CHANGE_SIZE], bound[QUANTITY_SIZE];
	enum finding finding = judge(limits, limit, line, side);
	struct change change = change_of(line, side);
	bool fell = change.amount < 0;

	if (finding == WITHIN)
		return STATUS_OK;
	if (finding == OTHER_UNIT) {
		tell(line, side, "is not in the unit of its limit");
		return STATUS_TROUBLE;
	}
	if (limit->percent)
		(void)snprintf(bound, sizeof(bound), "%g%%", limit->most);
	else
		format_quantity(bound, limit->most, line->subject.unit);
	(void)snprintf(what, sizeof(what), "is %s by %s (%s), which is %s %s%s",
		       fell ? "down" : "up",
		       format_quantity(amount, fabs(change.amount), line->subject.unit),
		       format_change(text, change), fell ? "more than" : "above", bound,
		       remark_on(finding, line, change));
	tell(line, side, what);
	return finding == BROKEN    ? STATUS_FAILED :
	       finding == OTHER_WAY ? STATUS_TROUBLE :
				      STATUS_OK;
}

/* Unless the user allows it, a limit does not pass what it cannot see. */
static int check_whole(const struct line *line, unsigned int side, bool allowed)
{
	const struct figure *first = line->figures, *later = &first[side];

	if (isnan(first->value)) {
		tell(line, side, "is new, and so is not checked");
		return STATUS_OK;
	}
	if (isnan(later->value))
		tell(line, side,
		     allowed ? "is missing, and so is not checked" :
			       "is missing; if that is as it should be, add --allow-missing");
	else if ((first->marks | later->marks) & BIT(MARK_PARTIAL) && !allowed)
		tell(line, side, "was counted in part; to check that part, add --allow-missing");
	else
		return STATUS_OK;
	return allowed ? STATUS_OK : STATUS_TROUBLE;
}

static int worse(int a, int b)
{
	return a > b ? a : b;
}

static int refuse_limit(const struct limit *limit, const struct comparison *comparison,
			unsigned int side)
{
	struct json_object *listed = must(json_object_new_object());
	char others[256] = "";

	for (size_t i = 0; i < comparison->nr_lines; i++) {
		const char *event = comparison->lines[i].subject.event;

		if (isnan(change_of(&comparison->lines[i], side).amount) ||
		    json_object_object_get_ex(listed, event, NULL))
			continue;
		json_object_object_add(listed, event, NULL);
		pmuuser__append(others, sizeof(others), "%s%s", *others ? ", " : "; they have ",
				event);
	}
	json_object_put(listed);
	return complain("%s names '%s', which [1] and [%u] have no figures of in common%s",
			option_of(limit->below), limit->event, side + 1, others);
}

/* A limit that checks nothing is no pass. */
static int check_limit(const struct limits *limits, const struct limit *limit,
		       const struct comparison *comparison, unsigned int side)
{
	struct json_object *events = events_under(limit, comparison);
	int status = STATUS_OK;
	bool checked = false;

	for (size_t i = 0; i < comparison->nr_lines; i++) {
		const struct line *line = &comparison->lines[i];

		if (!is_under(events, line) || line->figures[side].failed ||
		    (isnan(line->figures[0].value) && isnan(line->figures[side].value)))
			continue;
		status = worse(status, check_whole(line, side, limits->allow_missing));
		if (isnan(change_of(line, side).amount))
			continue;
		checked = true;
		status = worse(status, check_change(limits, limit, line, side));
	}
	json_object_put(events);
	return checked ? status : refuse_limit(limit, comparison, side);
}

int check_limits(const struct limits *limits, const struct comparison *comparison)
{
	int status = STATUS_OK;

	for (const struct limit *limit = limits->all; limit < limits->all + limits->count;
	     limit++) {
		if (faces_away(limits, limit, limit->event))
			complain(
				"warning: more %s is better, and --fail-above limits its rise; did you mean --fail-below?",
				limit->event);
		for (unsigned int side = 1; side < comparison->nr_sides; side++)
			status = worse(status, check_limit(limits, limit, comparison, side));
	}
	for (unsigned int side = 1; limits->count && side < comparison->nr_sides; side++)
		if (comparison->sides[side].failures)
			status = complain("[%u] has benchmarks that failed, so it cannot pass",
					  side + 1);
	return status;
}

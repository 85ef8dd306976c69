// SPDX-License-Identifier: MIT
/* pmuuser compare: what changed between the sides, and whether they were measured alike. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <json-c/json.h>

#include "common/cli.h"
#include "compare/comparison.h"

/* Paths and the like differ by less than this from one shell to the next. */
#define ENVIRONMENT_SLACK 256
/* What a change of unit, or a trip through a file, may do to a figure. */
#define ROUNDING 1e-12
/* The percentages that count as a change, unless the user says otherwise. */
#define LEAST_CHANGE 1
#define LEAST_IN_ONE_TIMING 5

const struct mark_words mark_words[NR_MARKS] = {
	[MARK_DISTURBED] = { '*', "disturbed", "are of calls that were all preempted or slept" },
	[MARK_ESTIMATED] = { '~', "estimated", "are estimates, from a part of the time" },
	[MARK_PARTIAL] = { '!', "partial", "leave out some of the work" },
};

const char *const verdict_words[NR_VERDICTS] = {
	[VERDICT_SAME] = "same",       [VERDICT_NEW] = "new",
	[VERDICT_CHANGED] = "changed", [VERDICT_BETTER] = "better",
	[VERDICT_MISSING] = "missing", [VERDICT_WORSE] = "worse",
	[VERDICT_FAILED] = "failed",   [VERDICT_OVER_LIMIT] = "over the limit",
};

/* The 97.5th percentile of Student's t. The series is within 0.3 % from 5 degrees up. */
static double student(double degrees)
{
	static const double few[] = { 12.706, 12.706, 4.303, 3.182, 2.776 };

	if (degrees < 5)
		return few[(int)degrees];
	return 1.96 + (2.372 + (2.823 + 2.556 / degrees) / degrees) / degrees;
}

/* Welch's interval, which does not take the two to be equally noisy. */
struct change change_of(const struct line *line, unsigned int side)
{
	const struct figure *a = &line->figures[0], *b = &line->figures[side];
	double x = a->error * a->error, y = b->error * b->error;
	double scale = a->value != 0 ? 100 / fabs(a->value) : NAN;
	struct change change = { b->value - a->value, 0, NAN };
	double degrees = (x + y) * (x + y) / (x * x / (a->samples - 1) + y * y / (b->samples - 1));

	if (fabs(change.amount) < ROUNDING * fmin(fabs(a->value), 1 / ROUNDING / 2))
		change.amount = 0;
	if (change.amount != 0)
		change.percent = change.amount * scale;
	if (isnan(change.percent))
		return change;
	if (a->samples >= 2 && b->samples >= 2 && x + y == 0)
		change.margin = 0;
	else if (a->samples >= 2 && b->samples >= 2 && degrees > 0)
		change.margin = student(degrees) * sqrt(x + y) * scale;
	return change;
}

static bool has_changed(const struct comparison *comparison, const struct line *line,
			struct change change)
{
	double least = comparison->least_change;

	if (isnan(least) && isnan(change.margin) && is_noisy(line->subject.unit))
		least = LEAST_IN_ONE_TIMING;
	else if (isnan(least))
		least = LEAST_CHANGE;
	/* A change from zero has no percentage. */
	return change.amount != 0 && !(fabs(change.percent) < least) &&
	       !(fabs(change.percent) <= change.margin);
}

enum verdict verdict_of(const struct comparison *comparison, const struct line *line,
			unsigned int side)
{
	const struct figure *first = line->figures, *later = &first[side];
	struct change change = change_of(line, side);

	if (line->over & BIT(side))
		return VERDICT_OVER_LIMIT;
	if (later->failed)
		return VERDICT_FAILED;
	/* Shares move with the scheduler. */
	if (line->subject.share || (isnan(first->value) && isnan(later->value)))
		return VERDICT_SAME;
	if (isnan(change.amount))
		return isnan(first->value) ? VERDICT_NEW : VERDICT_MISSING;
	if (!has_changed(comparison, line, change))
		return VERDICT_SAME;
	if (line->sense == NO_SENSE)
		return VERDICT_CHANGED;
	return (change.amount > 0) == (line->sense == MORE_IS_BETTER) ? VERDICT_BETTER :
									VERDICT_WORSE;
}

enum verdict gravest_verdict(const struct comparison *comparison, const struct line *line)
{
	enum verdict gravest = VERDICT_SAME;

	for (unsigned int side = 1; side < comparison->nr_sides; side++) {
		enum verdict verdict = verdict_of(comparison, line, side);

		gravest = verdict > gravest ? verdict : gravest;
	}
	return gravest;
}

static bool differ_in(const struct side *a, const struct side *b, const char *key)
{
	struct json_object *left = json_object_object_get(a->origin, key);
	struct json_object *right = json_object_object_get(b->origin, key);

	return left && right && !json_object_equal(left, right);
}

/* Whether a quarter or more of the cycles were on another type of core. */
static bool ran_elsewhere(const struct comparison *comparison, unsigned int side)
{
	const struct figure *whole = NULL;

	for (size_t i = 0; i < comparison->nr_lines; i++) {
		const struct line *line = &comparison->lines[i];
		const struct figure *share = line->figures;

		if (!line->subject.share)
			whole = is_same_event(line->subject.event, "cycles") ? share : NULL;
		else if (whole && fabs(share[0].value / whole[0].value -
				       share[side].value / whole[side].value) >= 0.25)
			return true;
	}
	return false;
}

static int64_t integer(struct json_object *object, const char *key)
{
	return json_object_get_int64(json_object_object_get(object, key));
}

/* The first of the variables in @a that has another value in @b, or NULL. */
static const char *unlike_setting(struct json_object *a, struct json_object *b)
{
	a = json_object_object_get(a, "settings");
	b = json_object_object_get(b, "settings");
	if (!json_object_is_type(a, json_type_object))
		return NULL;
	for (struct lh_entry *entry = lh_table_head(json_object_get_object(a)); entry;
	     entry = lh_entry_next(entry))
		if (!json_object_equal(lh_entry_v(entry),
				       json_object_object_get(b, lh_entry_k(entry))))
			return lh_entry_k(entry);
	return NULL;
}

/* The loader and libc work through every variable, and some change what a program does. */
static void warn_of_environment(const struct side *sides, unsigned int i)
{
	struct json_object *a = json_object_object_get(sides[0].origin, "environment");
	struct json_object *b = json_object_object_get(sides[i].origin, "environment");
	const char *setting = unlike_setting(a, b) ?: unlike_setting(b, a);

	if (!a || !b)
		return;
	if (setting) {
		fprintf(stderr, "pmuuser: warning: the environments of [1] and [%u] differ in ",
			i + 1);
		pmuuser__print_text(stderr, setting);
		fputc('\n', stderr);
	}
	if (integer(a, "variables") != integer(b, "variables") ||
	    fabs((double)integer(a, "bytes") - (double)integer(b, "bytes")) > ENVIRONMENT_SLACK)
		complain(
			"warning: the environments differ, and so does the work of starting a program: [1] had %jd variables in %jd bytes, and [%u] %jd in %jd; run both under 'env -i'",
			integer(a, "variables"), integer(a, "bytes"), i + 1,
			integer(b, "variables"), integer(b, "bytes"));
}

static void warn_of_side(const struct side *side, unsigned int i)
{
	if (side->has_gaps)
		complain(
			"warning: the intervals of [%u] leave gaps: lines were lost, or counting was paused",
			i + 1);
	if (side->strayed)
		complain(
			"warning: [%u] sets its own affinity, so it did not keep to the core types shown",
			i + 1);
	for (unsigned int mark = 0; mark < NR_MARKS; mark++)
		if (side->marks & BIT(mark))
			complain("warning: the figures of [%u] that are marked %c %s", i + 1,
				 mark_words[mark].sign, mark_words[mark].meaning);
}

/* Version 1 says no more of its machine than the names of the core types. */
void warn_of_differences(const struct comparison *comparison)
{
	const struct side *first = comparison->sides;

	for (unsigned int i = 0; i < comparison->nr_sides; i++)
		warn_of_side(&first[i], i);
	for (unsigned int i = 1; i < comparison->nr_sides; i++) {
		const struct side *side = &first[i];

		if (side->tool != first->tool)
			complain(
				"warning: [1] is from %s and [%u] from %s, which measure differently",
				first->tool ?: "pmuuser", i + 1, side->tool ?: "pmuuser");
		else if (differ_in(first, side, "machine") || differ_in(first, side, "processor") ||
			 (first->core_types && side->core_types &&
			  !json_object_equal(first->core_types, side->core_types)))
			complain("warning: the machines differ: [1] and [%u] have unlike cores",
				 i + 1);
		else if (differ_in(first, side, "kernel"))
			complain("warning: the machines differ: [1] and [%u] have unlike kernels",
				 i + 1);
		if (ran_elsewhere(comparison, i))
			complain(
				"warning: [1] and [%u] ran on unlike types of core; pin them with taskset",
				i + 1);
		if (side->unlike_faults)
			complain(
				"warning: only one of [1] and [%u] may have counted the faults within syscalls",
				i + 1);
		if (side->scaled)
			complain(
				"warning: [%u] did another amount of work than [1], and is scaled to match",
				i + 1);
		if (differ_in(first, side, "path"))
			complain("warning: only one of [1] and [%u] was counted by the module",
				 i + 1);
		if (differ_in(first, side, "shell"))
			complain("warning: only one of [1] and [%u] includes the work of a shell",
				 i + 1);
		if (!comparison->by_command && first->saved && side->saved && first->command &&
		    side->command && *first->command && *side->command &&
		    first->command != side->command)
			complain("note: [1] and [%u] are of different commands or snippets", i + 1);
		warn_of_environment(first, i);
	}
}

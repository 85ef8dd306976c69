// SPDX-License-Identifier: MIT
/* pmuuser compare: figures from several sides, in lines. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <json-c/json.h>

#include "common/cli.h"
#include "compare/comparison.h"

static size_t new_line(struct comparison *comparison, const struct subject *subject)
{
	size_t count = comparison->nr_lines++;
	struct line *line;

	if (!(count & (count - 1)))
		comparison->lines =
			must(reallocarray(comparison->lines, 2 * count + 1, sizeof(*line)));
	line = &comparison->lines[count];
	line->subject = (struct subject){ must(strdup(subject->name)),
					  must(strdup(subject->core_type)),
					  must(strdup(subject->event)), subject->share };
	for (unsigned int side = 0; side < MAX_SIDES; side++)
		line->figures[side] = (struct figure){ .value = NAN, .error = NAN };
	return count;
}

/* The array in @object under @key, which is made if need be. */
static struct json_object *array_at(struct json_object **object, const char *key)
{
	struct json_object *array;

	*object = *object ?: must(json_object_new_object());
	if (!json_object_object_get_ex(*object, key, &array)) {
		array = must(json_object_new_array_ext(1));
		json_object_object_add(*object, key, array);
	}
	return array;
}

static struct figure *figure_in(const struct comparison *comparison, struct json_object *lines,
				size_t n, unsigned int side)
{
	return &comparison->lines[json_object_get_int64(json_object_array_get_idx(lines, n))]
			.figures[side];
}

/* An event counts user code unless it says otherwise. */
static int plain_length(const char *event)
{
	size_t length = strlen(event);

	return (int)(length > 2 && !strcmp(event + length - 2, ":u") ? length - 2 : length);
}

bool is_same_event(const char *a, const char *b)
{
	char *x = must(strndup(a, plain_length(a))), *y = must(strndup(b, plain_length(b)));
	bool same = is_same_name(x, y);

	free(x);
	free(y);
	return same;
}

/* Make @figure one for as much work as @first is. Returns whether it was not. */
static bool scale_to(struct figure *figure, const struct figure *first)
{
	if (!(first->amount > 0 && figure->amount > 0) || first->amount == figure->amount)
		return false;
	figure->value = figure->value * first->amount / figure->amount;
	figure->error = figure->error * first->amount / figure->amount;
	return true;
}

void comparison_put(struct comparison *comparison, unsigned int side, struct subject subject,
		    struct figure figure, bool add)
{
	struct json_object *lines;
	struct figure *place;
	size_t low = 0, high;
	char *key;

	if (asprintf(&key, "%s\n%s\n%.*s\n%d", subject.name, subject.core_type,
		     plain_length(subject.event), subject.event, subject.share) < 0)
		key = NULL;
	lines = array_at(&comparison->index, must(key));
	free(key);
	if (strcmp(subject.core_type, ALL_TYPES) != 0)
		array_at(&comparison->sides[side].core_types, subject.core_type);

	/* A side fills a subject's lines in order. */
	for (high = json_object_array_length(lines); low < high;) {
		size_t middle = (low + high) / 2;

		if (figure_in(comparison, lines, middle, side)->samples > 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (add && low) {
		figure_in(comparison, lines, low - 1, side)->value += figure.value;
		return;
	}
	if (low == json_object_array_length(lines))
		json_object_array_add(lines, must(json_object_new_int64(
						     (int64_t)new_line(comparison, &subject))));
	place = figure_in(comparison, lines, low, side);
	*place = figure;
	place->samples = figure.samples >= 1 ? figure.samples : 1;
	comparison->sides[side].scaled |= scale_to(place, figure_in(comparison, lines, low, 0));
}

void comparison_free(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->nr_lines; i++) {
		free((char *)comparison->lines[i].subject.name);
		free((char *)comparison->lines[i].subject.core_type);
		free((char *)comparison->lines[i].subject.event);
	}
	for (unsigned int side = 0; side < comparison->nr_sides; side++) {
		json_object_put(comparison->sides[side].origin);
		json_object_put(comparison->sides[side].core_types);
	}
	json_object_put(comparison->index);
	free(comparison->lines);
}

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

void warn_of_differences(const struct comparison *comparison)
{
	const struct side *first = comparison->sides;

	for (unsigned int i = 0; i < comparison->nr_sides; i++)
		if (first[i].strayed)
			complain(
				"warning: [%u] sets its own affinity, so it did not keep to the core types shown",
				i + 1);
	for (unsigned int i = 1; i < comparison->nr_sides; i++) {
		const struct side *side = &first[i];

		/* Version 1 says no more of its machine than the names of the core types. */
		if (differ_in(first, side, "machine") ||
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
		if (side->scaled)
			complain(
				"warning: [%u] did another amount of work than [1], and is scaled to match",
				i + 1);
		if (differ_in(first, side, "path"))
			complain("warning: only one of [1] and [%u] was counted by the module",
				 i + 1);
	}
}

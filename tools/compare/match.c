// SPDX-License-Identifier: MIT
/* pmuuser compare: pooling each side's repeats, and matching the sides' figures. */
#include <math.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <json-c/json.h>

#include "compare/comparison.h"

#define NEEDS_QUOTES BLANKS "\"#$&'()*;<>?[\\]`{|}~"
/* Of many normal samples, a median's standard error is this much of their spread, over root n. */
#define MEDIAN_ERROR 0.929

/* Its texts are kept ones and it has no padding, so it is compared as bytes. */
struct key {
	const char *command;
	const char *scope;
	const char *name;
	const char *core_type;
	const char *event;
	const char *unit;
	uint64_t amount;
	uint32_t share;
	uint32_t side;
};

/* What one side has for one subject. */
struct series {
	struct key key;
	struct series *next; /* in the order of their coming */
	struct subject subject; /* as it was first spelled */
	struct figure pooled; /* the runs before the latest */
	struct figure latest;
	unsigned int run;
	double *samples;
	size_t nr_samples;
	bool failed;
};

struct tally {
	struct key key;
	size_t number;
};

void *grow(void *array, size_t count, size_t size)
{
	return count & (count - 1) ? array : must(reallocarray(array, count ? 2 * count : 1, size));
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(a, b);
}

static int compare_keys(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct key));
}

/* Like keep_text(), for one that is ours to free. */
static const char *take_text(struct comparison *comparison, char *text)
{
	char **kept = must(tsearch(must(text), &comparison->texts, compare_texts));

	if (*kept != text)
		free(text);
	return *kept;
}

const char *keep_text(struct comparison *comparison, const char *text)
{
	char **kept = tfind(text ?: "", &comparison->texts, compare_texts);

	return kept ? *kept : take_text(comparison, strdup(text ?: ""));
}

const char *keep_formatted(struct comparison *comparison, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = must_format(format, args);
	va_end(args);
	return take_text(comparison, text);
}

const char *keep_command(struct comparison *comparison, const char *const *words)
{
	char *text = NULL;
	size_t size;
	FILE *file = must(open_memstream(&text, &size));

	for (; *words; words++) {
		const char *quote = !**words || strpbrk(*words, NEEDS_QUOTES) ? "'" : "";

		fputs(quote, file);
		for (const char *at = *words; *at; at++)
			fprintf(file, *at == '\'' ? "'\\%c'" : "%c", *at);
		fprintf(file, "%s%s", quote, words[1] ? " " : "");
	}
	fclose(file);
	return take_text(comparison, text);
}

/* The object in @tree that starts with @key. A new one has @size bytes, and zeros after that. */
static void *find_or_add(void **tree, const struct key *key, size_t size)
{
	void **found = must(tsearch(key, tree, compare_keys));

	if (*found == key)
		*found = memcpy(must(calloc(1, size)), key, sizeof(*key));
	return *found;
}

static size_t *number_of(void **tallies, const struct key *key)
{
	return &((struct tally *)find_or_add(tallies, key, sizeof(struct tally)))->number;
}

/* The sum of the squared differences of a figure's samples from it. */
static double squares(const struct figure *figure)
{
	double n = figure->samples;

	return n > 1 ? figure->error * figure->error * n * (n - 1) : 0;
}

/* Make @all what the samples of both would have given, so that drift between them is noise too. */
static void pool(struct figure *all, const struct figure *more)
{
	double n = all->samples + more->samples, step = more->value - all->value;

	if (!all->samples || isnan(all->value)) {
		*all = *more;
	} else if (!isnan(step)) {
		double between = step * step * all->samples * more->samples / n;

		all->error = sqrt((squares(all) + squares(more) + between) / (n - 1) / n);
		all->value += step * more->samples / n;
		all->samples = n;
		all->marks |= more->marks;
	}
}

/* Note a side's command or scope, and whether it has had another. */
static const char *note(const char **only, bool *several, const char *text)
{
	*several |= *only && *only != text;
	*only = text;
	return text;
}

/* stat has its own name for the wall time. */
static const char *event_key(struct comparison *comparison, const char *event)
{
	if (!strcmp(event, "elapsed_ns"))
		return keep_text(comparison, WALL_TIME);
	return take_text(comparison, strndup(event, plain_length(event)));
}

static void begin_series(struct comparison *comparison, struct series *series,
			 const struct subject *subject, const char *unit)
{
	struct side *owner = &comparison->sides[series->key.side];
	const struct point *point = &subject->point;

	series->subject = (struct subject){ .core_type = series->key.core_type,
					    .event = keep_text(comparison, subject->event),
					    .unit = keep_text(comparison, unit),
					    .share = subject->share,
					    .custom = subject->custom };
	if (point->curve)
		series->subject.point = (struct point){
			.curve = keep_text(comparison, point->curve),
			.parameter = keep_text(comparison, point->parameter),
			.size = point->size,
			.per = point->per ? keep_text(comparison, point->per) : NULL,
			.is_ratio = point->is_ratio,
		};
	series->pooled = series->latest = (struct figure){ .value = NAN, .error = NAN };
	*(comparison->last ? &comparison->last->next : &comparison->first) = series;
	comparison->last = series;
	if (strcmp(subject->core_type, ALL_TYPES) != 0) {
		owner->core_types = owner->core_types ?: must(json_object_new_object());
		json_object_object_add(owner->core_types, subject->core_type, NULL);
	}
}

/* Figures in unlike units never meet. Not every file says that a metric is a percentage. */
static struct series *series_of(struct comparison *comparison, unsigned int side,
				const struct subject *subject, uint64_t amount)
{
	const char *unit = subject->unit ?: unit_of(subject->event);
	struct side *owner = &comparison->sides[side];
	struct key key = {
		note(&owner->command, &comparison->by_command,
		     keep_text(comparison, subject->command)),
		note(&owner->scope, &comparison->by_scope, keep_text(comparison, subject->scope)),
		keep_text(comparison, subject->name),
		keep_text(comparison, subject->core_type),
		event_key(comparison, subject->event),
		keep_text(comparison, strcmp(unit, "%") ? unit : ""),
		amount,
		subject->share,
		side,
	};
	struct series *series = find_or_add(&comparison->all_series, &key, sizeof(*series));

	if (!series->subject.event)
		begin_series(comparison, series, subject, unit);
	return series;
}

void match_put(struct comparison *comparison, unsigned int side, const struct subject *subject,
	       struct figure figure, unsigned int run)
{
	struct series *series = series_of(comparison, side, subject, figure.amount);

	comparison->sides[side].failures += figure.failed && !series->failed;
	series->failed |= figure.failed;
	figure.samples = figure.samples >= 1 ? figure.samples : 1;
	if (run && run == series->run) {
		figure.value += series->latest.value;
		figure.error = hypot(figure.error, series->latest.error);
		figure.marks |= series->latest.marks;
	} else {
		pool(&series->pooled, &series->latest);
	}
	series->latest = figure;
	series->run = run;
}

void match_sample(struct comparison *comparison, unsigned int side, const struct subject *subject,
		  double value)
{
	struct series *series;

	if (!isfinite(value))
		return;
	series = series_of(comparison, side, subject, 0);
	series->samples = grow(series->samples, series->nr_samples, sizeof(value));
	series->samples[series->nr_samples++] = value;
}

double median_error(double spread, double samples)
{
	return MEDIAN_ERROR * spread / sqrt(samples);
}

static int compare_numbers(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

static double quantile(const double *sorted, size_t count, double fraction)
{
	double place = fraction * (double)(count - 1);
	size_t below = (size_t)place;

	return sorted[below] +
	       (place - (double)below) * (sorted[(size_t)ceil(place)] - sorted[below]);
}

static struct figure median_of(double *samples, size_t count)
{
	double n = (double)count, spread;

	qsort(samples, count, sizeof(*samples), compare_numbers);
	spread = quantile(samples, count, 0.75) - quantile(samples, count, 0.25);
	/* The quartiles of a few samples lie closer together than those of many. */
	spread *= count > 1 ? (n + 0.4) / (n - 1) : NAN;
	return (struct figure){ quantile(samples, count, 0.5), median_error(spread, n),
				.samples = n };
}

static struct figure figure_of(struct series *series)
{
	pool(&series->pooled, &series->latest);
	if (series->nr_samples) {
		struct figure median = median_of(series->samples, series->nr_samples);

		pool(&series->pooled, &median);
	}
	if (series->failed || !isfinite(series->pooled.value))
		series->pooled.value = NAN;
	series->pooled.failed = series->failed;
	return series->pooled;
}

/*
 * What is the same on every side that has @series's case, whatever its amount. Sides with one
 * command each are there to be compared, though the commands differ. So too with one scope.
 */
static struct key case_of(const struct comparison *comparison, const struct series *series)
{
	struct key key = series->key;

	key.command = comparison->by_command ? key.command : "";
	key.scope = comparison->by_scope ? key.scope : "";
	key.amount = 0;
	key.side = 0;
	return key;
}

static const char *title_of(struct comparison *comparison, const struct key *key)
{
	const char *const parts[] = { key->command, key->scope, key->name };
	char *text = NULL;
	size_t size;
	FILE *file = must(open_memstream(&text, &size));

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		fprintf(file, "%s%s", *parts[i] && ftell(file) ? ": " : "", parts[i]);
	if (key->amount)
		fprintf(file, " amount=%ju", key->amount);
	fclose(file);
	return take_text(comparison, text);
}

static void add_line(struct comparison *comparison, struct key key, const struct subject *subject)
{
	struct line *line;

	comparison->lines = grow(comparison->lines, comparison->nr_lines, sizeof(*line));
	line = &comparison->lines[comparison->nr_lines++];
	*line = (struct line){ *subject, .sense = sense_of(subject->event, subject->custom) };
	line->subject.name = title_of(comparison, &key);
	line->subject.point.is_ratio |= line->sense != LESS_IS_BETTER || strchr(subject->unit, '/');
	/* A case with no name is a command, and its curve is made from that. */
	if (subject->point.curve && *key.name) {
		key.name = subject->point.curve;
		key.amount = 0;
		line->subject.point.curve = title_of(comparison, &key);
	}
	line->figures = must(calloc(comparison->nr_sides, sizeof(*line->figures)));
	for (unsigned int side = 0; side < comparison->nr_sides; side++)
		line->figures[side] = (struct figure){ .value = NAN, .error = NAN };
}

/* Make @figure one for as much work as @first is. Returns whether it was not. */
static bool scale_to(struct figure *figure, const struct figure *first)
{
	if (!first->amount || !figure->amount || first->amount == figure->amount)
		return false;
	figure->value = figure->value * (double)first->amount / (double)figure->amount;
	figure->error = figure->error * (double)first->amount / (double)figure->amount;
	figure->amount = first->amount;
	return true;
}

/* A case that one side has in several amounts is as many cases. Any other is scaled. */
static void *find_cases_by_amount(const struct comparison *comparison)
{
	void *on_a_side = NULL, *cases = NULL;

	for (const struct series *series = comparison->first; series; series = series->next) {
		struct key key = series->key;

		key.amount = 0;
		if (series->key.amount && ++*number_of(&on_a_side, &key) > 1) {
			key = case_of(comparison, series);
			number_of(&cases, &key);
		}
	}
	tdestroy(on_a_side, free);
	return cases;
}

void match_sides(struct comparison *comparison)
{
	void *by_amount = find_cases_by_amount(comparison), *lines = NULL;

	for (struct series *series = comparison->first; series; series = series->next) {
		struct key key = case_of(comparison, series);
		struct side *side = &comparison->sides[series->key.side];
		struct line *line;
		size_t *number;

		if (tfind(&key, &by_amount, compare_keys))
			key.amount = series->key.amount;
		number = number_of(&lines, &key);
		if (!*number) {
			add_line(comparison, key, &series->subject);
			*number = comparison->nr_lines;
		}
		line = &comparison->lines[*number - 1];
		line->figures[series->key.side] = figure_of(series);
		side->marks |= series->pooled.marks;
		side->unlike_faults |= series->key.side &&
				       series->subject.event != line->subject.event &&
				       strstr(key.event, "faults");
	}
	for (size_t i = 0; i < comparison->nr_lines; i++) {
		struct figure *figures = comparison->lines[i].figures;

		for (unsigned int side = 1; side < comparison->nr_sides; side++)
			comparison->sides[side].scaled |= scale_to(&figures[side], figures);
	}
	tdestroy(by_amount, free);
	tdestroy(lines, free);
}

void match_free(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->nr_lines; i++)
		free(comparison->lines[i].figures);
	for (unsigned int side = 0; side < comparison->nr_sides; side++) {
		json_object_put(comparison->sides[side].origin);
		json_object_put(comparison->sides[side].core_types);
	}
	for (struct series *series = comparison->first; series; series = series->next)
		free(series->samples);
	free(comparison->lines);
	tdestroy(comparison->all_series, free);
	tdestroy(comparison->texts, free);
}

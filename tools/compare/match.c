// SPDX-License-Identifier: MIT
/* pmuuser compare: pooling each side's repeats, and matching the sides' figures. */
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include <json-c/json.h>

#include "compare/comparison.h"

#define NEEDS_QUOTES BLANKS "\"#$&'()*;<>?[\\]`{|}~"

/* Its texts are kept ones and it has no padding, so it is compared as bytes. */
struct key {
	const char *command;
	const char *scope;
	const char *name;
	const char *core_type;
	const char *event;
	uint64_t amount;
	uint32_t share;
	uint32_t side;
};

/* What one side has for one subject. */
struct series {
	struct key key;
	struct series *next; /* in the order of their coming */
	const char *event; /* as it was spelled */
	struct figure pooled; /* the runs before the latest */
	struct figure latest;
	unsigned int run;
};

struct tally {
	struct key key;
	size_t number;
};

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
	return take_text(comparison, strdup(text ?: ""));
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

void match_put(struct comparison *comparison, unsigned int side, struct subject subject,
	       struct figure figure, unsigned int run)
{
	struct side *owner = &comparison->sides[side];
	struct key key = {
		note(&owner->command, &comparison->by_command,
		     keep_text(comparison, subject.command)),
		note(&owner->scope, &comparison->by_scope, keep_text(comparison, subject.scope)),
		keep_text(comparison, subject.name),
		keep_text(comparison, subject.core_type),
		take_text(comparison, strndup(subject.event, plain_length(subject.event))),
		figure.amount,
		subject.share,
		side,
	};
	struct series *series = find_or_add(&comparison->all_series, &key, sizeof(*series));

	figure.samples = figure.samples >= 1 ? figure.samples : 1;
	if (!series->event) {
		series->event = keep_text(comparison, subject.event);
		*(comparison->last ? &comparison->last->next : &comparison->first) = series;
		comparison->last = series;
	} else if (run && run == series->run) {
		figure.value += series->latest.value;
		figure.marks |= series->latest.marks;
	} else {
		pool(&series->pooled, &series->latest);
	}
	series->latest = figure;
	series->run = run;
	if (strcmp(key.core_type, ALL_TYPES) != 0) {
		owner->core_types = owner->core_types ?: must(json_object_new_object());
		json_object_object_add(owner->core_types, key.core_type, NULL);
	}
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

static void add_line(struct comparison *comparison, const struct key *key, const char *event)
{
	size_t count = comparison->nr_lines++;
	struct line *line;

	if (!(count & (count - 1)))
		comparison->lines =
			must(reallocarray(comparison->lines, 2 * count + 1, sizeof(*line)));
	line = &comparison->lines[count];
	line->subject = (struct subject){ .name = title_of(comparison, key),
					  .core_type = key->core_type,
					  .event = event,
					  .share = key->share };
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
			add_line(comparison, &key, series->event);
			*number = comparison->nr_lines;
		}
		pool(&series->pooled, &series->latest);
		line = &comparison->lines[*number - 1];
		line->figures[series->key.side] = series->pooled;
		side->marks |= series->pooled.marks;
		side->unlike_faults |= series->key.side && series->event != line->subject.event &&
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
	free(comparison->lines);
	tdestroy(comparison->all_series, free);
	tdestroy(comparison->texts, free);
}

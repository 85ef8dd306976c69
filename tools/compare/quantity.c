// SPDX-License-Identifier: MIT
/* pmuuser compare: what an event's name says of it, and units. */
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "compare/quantity.h"

/* Each base's come in rising order. */
static const struct scale {
	const char *base;
	const char *name;
	double factor;
	bool only_read;
} scales[] = {
	{ UNIT_TIME, "ns", 1, false },
	{ UNIT_TIME, "nsec", 1, true },
	{ UNIT_TIME, "us", 1e3, false },
	{ UNIT_TIME, "\u00b5s", 1e3, true },
	{ UNIT_TIME, "usec", 1e3, true },
	{ UNIT_TIME, "ms", 1e6, false },
	{ UNIT_TIME, "msec", 1e6, true },
	{ UNIT_TIME, "s", 1e9, false },
	{ UNIT_TIME, "sec", 1e9, true },
	{ UNIT_BYTES, "B", 1, false },
	{ UNIT_BYTES, "kB", 1e3, true },
	{ UNIT_BYTES, "KiB", 0x1p10, false },
	{ UNIT_BYTES, "MB", 1e6, true },
	{ UNIT_BYTES, "MiB", 0x1p20, false },
	{ UNIT_BYTES, "GB", 1e9, true },
	{ UNIT_BYTES, "GiB", 0x1p30, false },
	{ UNIT_BYTE_RATE, "B/s", 1, false },
	{ UNIT_BYTE_RATE, "kB/s", 1e3, false },
	{ UNIT_BYTE_RATE, "MB/s", 1e6, false },
	{ UNIT_BYTE_RATE, "GB/s", 1e9, false },
	{ UNIT_RATE, "/s", 1, false },
	{ UNIT_RATE, "k/s", 1e3, false },
	{ UNIT_RATE, "M/s", 1e6, false },
	{ UNIT_RATE, "G/s", 1e9, false },
	{ "", "", 1, false },
	{ "", "k", 1e3, false },
	{ "", "M", 1e6, false },
	{ "", "G", 1e9, false },
};

size_t plain_length(const char *event)
{
	size_t length = strlen(event);

	return length > 2 && !strcmp(event + length - 2, ":u") ? length - 2 : length;
}

bool is_same_event(const char *a, const char *b)
{
	char *x = must(strndup(a, plain_length(a))), *y = must(strndup(b, plain_length(b)));
	bool same = is_same_name(x, y);

	free(x);
	free(y);
	return same;
}

/* With any modifiers. */
static bool is_named(const char *event, const char *name)
{
	const char *rest = pmuuser__after(event, name);

	return rest && (!*rest || *rest == ':');
}

static bool ends_in(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) && !strcasecmp(text + strlen(text) - strlen(end), end);
}

static bool is_rate(const char *event)
{
	return ends_in(event, "_per_second") || ends_in(event, "/s") || ends_in(event, "/sec");
}

const char *unit_of(const char *event)
{
	static const char *const times[] = { WALL_TIME,	  "elapsed_ns",	 "duration_time",
					     "user_time", "system_time", "cpu_time",
					     "cpu-clock", "task-clock" };

	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		if (is_named(event, times[i]))
			return UNIT_TIME;
	if (is_named(event, PEAK_MEMORY))
		return UNIT_BYTES;
	if (is_named(event, BYTE_RATE))
		return UNIT_BYTE_RATE;
	return ends_in(event, "_per_second") ? UNIT_RATE : "";
}

static bool matches(const char *name, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, name, FNM_CASEFOLD))
		patterns++;
	return *patterns;
}

enum sense sense_of(const char *event, bool custom)
{
	/* These are costs even for each cycle or second. */
	static const char *const losses[] = { "*miss*", "*stall*", "*faults*", NULL };
	static const char *const gains[] = { "ipc",
					     "retiring",
					     "ghz",
					     "*_per_cycle",
					     "*_hit_ratio",
					     "*_prefetcher_*",
					     "*_port_utilization",
					     NULL };
	static const char *const costs[] = { "*instructions",	"*cycles",  "*mpki",
					     "*_bound",		"*latency", "cpi",
					     "bad_speculation", NULL };
	char *name = must(strndup(event, strcspn(event, ":")));
	enum sense sense = LESS_IS_BETTER;

	if (!matches(name, losses)) {
		if (is_rate(name) || matches(name, gains))
			sense = MORE_IS_BETTER;
		else if (custom && !matches(name, costs))
			sense = NO_SENSE;
	}
	free(name);
	return sense;
}

bool is_noisy(const char *unit)
{
	return !strcmp(unit, UNIT_TIME) || is_rate(unit);
}

const char *to_base_unit(const char *unit, double *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(scales); i++) {
		if (*scales[i].base && !strcasecmp(scales[i].name, unit)) {
			*value *= scales[i].factor;
			return scales[i].base;
		}
	}
	return NULL;
}

/* Scale *@value to the multiple of @unit that suits it, and return that. */
static const char *to_best_unit(const char *unit, double *value)
{
	struct scale best = { .name = unit, .factor = 1 };

	for (size_t i = 0; i < ARRAY_SIZE(scales); i++)
		if (!scales[i].only_read && !strcmp(scales[i].base, unit) &&
		    fabs(*value) >= scales[i].factor)
			best = scales[i];
	*value /= best.factor;
	return best.name;
}

static const char *with_unit(char text[QUANTITY_SIZE], const char *number, const char *unit)
{
	text[0] = '\0';
	pmuuser__append(text, QUANTITY_SIZE, "%s%s%s", number, strchr("%/", *unit) ? "" : " ",
			unit);
	return text;
}

const char *format_quantity(char text[QUANTITY_SIZE], double value, const char *unit)
{
	char number[NUMBER_SIZE];

	if (!isfinite(value))
		return "n/a";
	if (*unit)
		unit = to_best_unit(unit, &value);
	if (value != floor(value) || fabs(value) >= 1e20)
		pmuuser__format_figure(number, value);
	else
		(void)snprintf(number, sizeof(number), "%.0f", value);
	return with_unit(text, number, unit);
}

const char *format_roughly(char text[QUANTITY_SIZE], double value, const char *unit)
{
	char number[NUMBER_SIZE];

	unit = to_best_unit(unit, &value);
	(void)snprintf(number, sizeof(number), fabs(value) < 999 ? "%.3g" : "%.4g", value);
	return with_unit(text, number, unit);
}

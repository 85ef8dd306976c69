// SPDX-License-Identifier: MIT
/* pmuuser list: the events, and which types of core count each. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "common/machine.h"
#include "common/options.h"

#define NAME_SIZE 64

static const char usage[] =
	"Usage: pmuuser list [--json] [WORD]...\n\n"
	"Show the events and metrics that this machine counts, and on which types of core.\n"
	"With WORDs, show those whose name, topic or description holds one of them.\n\n"
	"  -j, --json  print JSON\n";

/* Beside PMUUSER_KIND_*, in the order of the listing. */
enum { KIND_STAT_ONLY = PMUUSER_KIND_NATIVE + 1, KIND_UNCORE, KIND_METRIC, KIND_DEVICE_METRIC };

static const struct {
	const char *json;
	const char *heading;
	const char *word; /* that asks for all of them */
} kinds[] = {
	[PMUUSER_KIND_GENERIC] = { "generic", "Generic events", NULL },
	[PMUUSER_KIND_CACHE] = { "cache", "Cache events", NULL },
	[PMUUSER_KIND_SOFTWARE] = { "software", "Software events", NULL },
	[PMUUSER_KIND_NATIVE] = { "native", "The hardware's own events", NULL },
	[KIND_STAT_ONLY] = { "stat", "Events for 'pmuuser stat' alone", NULL },
	[KIND_UNCORE] = { "uncore", "Uncore events", "uncore" },
	[KIND_METRIC] = { "metric", "Metrics for -M", "metrics" },
	[KIND_DEVICE_METRIC] = { "device_metric", "Device metrics for -M", "devices metrics" },
};

static const char *const stat_events[][2] = {
	{ "duration_time", "nanoseconds elapsed" },
	{ "user_time", "nanoseconds in user code, as the scheduler accounts them" },
	{ "system_time", "nanoseconds in the kernel, likewise" },
	{ "alignment-faults", "unaligned accesses that the kernel put right" },
	{ "emulation-faults", "instructions that the kernel emulated" },
};

/* The events that were asked for. */
struct listing {
	const struct machine *machine;
	char **words; /* ends with NULL */
	struct pmuuser_event_info *events;
	size_t count;
};

/* Whether @text holds one of @words, which commas separate and blanks may surround. */
static bool holds(const char *text, const char *words)
{
	while (*(words += strspn(words, "," BLANKS))) {
		size_t length = strcspn(words, ",");
		char word[NAME_SIZE];

		while (strchr(BLANKS, words[length - 1]))
			length--;
		(void)snprintf(word, sizeof(word), "%.*s", (int)length, words);
		for (const char *at = text; at && *at; at++)
			if (pmuuser__after(at, word))
				return true;
		words += length;
	}
	return false;
}

static bool is_wanted(const struct listing *listing, const struct pmuuser_event_info *event)
{
	for (char **word = listing->words; *word; word++)
		if (holds(kinds[event->kind].word, *word) || holds(event->name, *word) ||
		    holds(event->alias, *word) || holds(event->topic, *word) ||
		    holds(event->description, *word))
			return true;
	return !listing->words[0];
}

/* Natives come last, and by name. */
static int by_topic(const void *left, const void *right)
{
	const struct pmuuser_event_info *a = left, *b = right;

	return strcmp(a->topic, b->topic) ?: strcasecmp(a->name, b->name);
}

static void add(struct listing *listing, const struct pmuuser_event_info *event)
{
	if (!is_wanted(listing, event))
		return;
	listing->events = must(reallocarray(listing->events, listing->count + 1, sizeof(*event)));
	listing->events[listing->count++] = *event;
}

/* These two strings are the listing's own. */
static int add_uncore(void *arg, const char *name, unsigned int instances)
{
	struct pmuuser_event_info event = { name, "", KIND_UNCORE, .topic = "" };
	char description[32] = "";

	if (!is_wanted(arg, &event))
		return 0;
	if (instances > 1)
		(void)snprintf(description, sizeof(description), "the sum over %u PMUs", instances);
	event.name = must(strdup(name));
	event.description = must(strdup(description));
	add(arg, &event);
	return 0;
}

static void add_metrics(struct listing *listing, unsigned int kind,
			int (*list)(unsigned int index, struct pmuuser_metric_info *info))
{
	struct pmuuser_metric_info metric;

	for (unsigned int i = 0; list(i, &metric) > 0; i++)
		add(listing, &(struct pmuuser_event_info){ metric.name, metric.description, kind,
							   metric.core_types, .topic = metric.group,
							   .alias = metric.other_groups[0] ?
									    metric.other_groups :
									    NULL });
}

static void gather(struct listing *listing)
{
	struct pmuuser_event_info event;
	size_t portable = 0;

	for (unsigned int i = 0; pmuuser_list_event(i, &event) > 0; i++) {
		add(listing, &event);
		portable = event.kind == PMUUSER_KIND_NATIVE ? portable : listing->count;
	}
	if (listing->events)
		qsort(listing->events + portable, listing->count - portable, sizeof(event),
		      by_topic);
	for (size_t i = 0; i < ARRAY_SIZE(stat_events); i++)
		add(listing, &(struct pmuuser_event_info){
				     stat_events[i][0], stat_events[i][1], KIND_STAT_ONLY,
				     listing->machine->all_types, .topic = "" });
	pmuuser_list_uncore(add_uncore, listing);
	add_metrics(listing, KIND_METRIC, pmuuser_list_metric);
	add_metrics(listing, KIND_DEVICE_METRIC, pmuuser_list_device_metric);
}

static void free_listing(struct listing *listing)
{
	for (size_t i = 0; i < listing->count; i++) {
		if (listing->events[i].kind != KIND_UNCORE)
			continue;
		free((char *)listing->events[i].name);
		free((char *)listing->events[i].description);
	}
	free(listing->events);
}

static void describe_types(const struct machine *machine, uint32_t types, char *text, size_t size)
{
	text[0] = '\0';
	if (types == machine->all_types) {
		pmuuser__append(text, size, "all");
		return;
	}
	for (unsigned int i = 0; i < machine->nr_types; i++)
		if (types & BIT(i))
			pmuuser__append(text, size, "%s%s", text[0] ? "," : "",
					machine->types[i].name);
}

static void fill_table(struct pmuuser__table *table, const void *arg)
{
	const struct listing *listing = arg;
	char types[PMUUSER_MAX_CORE_TYPES * NAME_SIZE];

	for (size_t i = 0; i < listing->count; i++) {
		const struct pmuuser_event_info *event = &listing->events[i];

		if (!table->measuring && (!i || event->kind != event[-1].kind ||
					  strcmp(event->topic, event[-1].topic) != 0))
			printf("\n%s%s%s:\n", kinds[event->kind].heading,
			       event->topic[0] ? ", " : "", event->topic);
		describe_types(listing->machine, event->core_types, types, sizeof(types));
		pmuuser__cells(table, "  %s|%s|%s%s%s\n", event->name, types, event->description,
			       !event->alias		  ? "" :
			       event->kind == KIND_METRIC ? "; also in " :
							    "; also ",
			       event->alias);
	}
}

static void print_text(const struct listing *listing)
{
	const struct machine *machine = listing->machine;

	fputs(machine->nr_types ? "Core types:" : "No PMU; 'pmuuser doctor' says why.", stdout);
	for (unsigned int i = 0; i < machine->nr_types; i++)
		printf("%s %s (%s)", i ? "," : "", machine->types[i].name,
		       machine->types[i].cpu_list);
	putchar('\n');
	pmuuser__table(&(struct pmuuser__table){ .file = stdout, .left = ~0U }, fill_table,
		       listing);
	if (machine->nr_types && !listing->words[0])
		puts("\nRaw events are rHEX or 0xHEX. TYPE/EVENT/ counts on one type of core alone.");
}

static void json_types(struct pmuuser__json *json, const struct machine *machine, uint32_t types)
{
	pmuuser__json(json, "core_types: [");
	for (; types; types &= types - 1)
		pmuuser__json(json, "%s", machine->types[__builtin_ctz(types)].name);
	pmuuser__json(json, "]");
}

static void json_events(struct pmuuser__json *json, const struct listing *listing, const char *key,
			unsigned int first_kind, unsigned int last_kind)
{
	pmuuser__json(json, "%s: [\n", key);
	for (size_t i = 0; i < listing->count; i++) {
		const struct pmuuser_event_info *event = &listing->events[i];

		if (event->kind < first_kind || event->kind > last_kind)
			continue;
		pmuuser__json(json, "{name: %s, alias: %s, kind: %s, topic: %s, description: %s",
			      event->name, event->kind == KIND_METRIC ? NULL : event->alias,
			      kinds[event->kind].json, event->topic, event->description);
		if (event->kind == KIND_METRIC)
			pmuuser__json(json, "other_groups: %s", event->alias ?: "");
		json_types(json, listing->machine, event->core_types);
		pmuuser__json(json, "}");
	}
	pmuuser__json(json, "]");
}

static void print_json(const struct listing *listing)
{
	struct pmuuser__json json = { .file = stdout };

	pmuuser__json(&json, "{\n");
	json_types(&json, listing->machine, listing->machine->all_types);
	json_events(&json, listing, "events", PMUUSER_KIND_GENERIC, PMUUSER_KIND_NATIVE);
	json_events(&json, listing, "stat_events", KIND_STAT_ONLY, KIND_STAT_ONLY);
	json_events(&json, listing, "uncore_events", KIND_UNCORE, KIND_UNCORE);
	json_events(&json, listing, "metrics", KIND_METRIC, KIND_METRIC);
	json_events(&json, listing, "device_metrics", KIND_DEVICE_METRIC, KIND_DEVICE_METRIC);
	pmuuser__json(&json, "}");
}

int cmd_list(int argc, char **argv)
{
	bool json = false;
	const struct opt options[] = { OPT_FLAG('j', "json", &json), {} };
	struct listing listing = { .words = parse_options(argc, argv, usage, options,
							  SOME_OPERANDS) };
	int status = find_machine(&listing.machine);

	if (status)
		return check_library(status);
	gather(&listing);
	if (json)
		print_json(&listing);
	else if (listing.count)
		print_text(&listing);
	free_listing(&listing);
	return listing.count ? 0 : complain("no event here matches '%s'", listing.words[0]);
}

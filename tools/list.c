// SPDX-License-Identifier: MIT
/* pmuuser list: the events, and which types of core count each. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "commands.h"
#include "common/cli.h"

#define BLANKS " \t\r\n"

static const char usage[] =
	"Usage: pmuuser list [--json] [WORD]...\n\n"
	"Show the events that this machine counts, and on which types of core.\n"
	"With WORDs, show those whose name or description holds one of them.\n\n"
	"  -j, --json  print JSON\n";

static const struct {
	const char *json;
	const char *heading;
} kinds[] = {
	[PMUUSER_KIND_GENERIC] = { "generic", "Generic events" },
	[PMUUSER_KIND_CACHE] = { "cache", "Cache events" },
	[PMUUSER_KIND_SOFTWARE] = { "software", "Software events" },
	[PMUUSER_KIND_NATIVE] = { "native", "The hardware's own events" },
};

struct listing {
	const struct pmuuser__machine *machine;
	char **words; /* ends with NULL */
	unsigned int index;
	struct pmuuser_event_info event;
	const char *alias;
};

/* Whether @text holds one of @words, which commas separate and blanks may surround. */
static bool holds(const char *text, const char *words)
{
	while (*(words += strspn(words, "," BLANKS))) {
		size_t length = strcspn(words, ",");
		char word[NAME_BYTES];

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

/* Move to the next event that was asked for. After the last, start again. */
static bool next_event(struct listing *listing)
{
	const struct pmuuser_event_info *event = &listing->event;

	while (pmuuser_list_event(listing->index++, &listing->event) > 0) {
		listing->alias = pmuuser__alias_of(event->name);
		if (!listing->words[0])
			return true;
		for (char **word = listing->words; *word; word++)
			if (holds(event->name, *word) || holds(listing->alias, *word) ||
			    holds(event->description, *word))
				return true;
	}
	listing->index = 0;
	return false;
}

static void describe_types(const struct listing *listing, char *text, size_t size)
{
	const struct pmuuser__machine *machine = listing->machine;

	text[0] = '\0';
	if (listing->event.core_types == all_types(machine)) {
		pmuuser__append(text, size, "all");
		return;
	}
	for (unsigned int i = 0; i < machine->nr_types; i++)
		if (listing->event.core_types & BIT(i))
			pmuuser__append(text, size, "%s%s", text[0] ? "," : "",
					machine->types[i].name);
}

static void print_text(struct listing *listing)
{
	const struct pmuuser__machine *machine = listing->machine;
	const struct pmuuser_event_info *event = &listing->event;
	char types[PMUUSER_MAX_CORE_TYPES * NAME_BYTES];
	int name_width = 0, types_width = 0;
	unsigned int kind = 0;

	while (next_event(listing)) {
		describe_types(listing, types, sizeof(types));
		name_width = MAX(name_width, (int)strlen(event->name));
		types_width = MAX(types_width, (int)strlen(types));
	}

	fputs(machine->nr_types ? "Core types:" : "No PMU; 'pmuuser doctor' says why.", stdout);
	for (unsigned int i = 0; i < machine->nr_types; i++)
		printf("%s %s (%s)", i ? "," : "", machine->types[i].name,
		       machine->types[i].cpu_list);
	putchar('\n');
	while (next_event(listing)) {
		if (event->kind != kind)
			printf("\n%s:\n", kinds[event->kind].heading);
		kind = event->kind;
		describe_types(listing, types, sizeof(types));
		printf("  %-*s  %-*s  %s", name_width, event->name, types_width, types,
		       event->description);
		if (listing->alias)
			printf("; also %s", listing->alias);
		putchar('\n');
	}
	if (machine->nr_types && !listing->words[0])
		puts("\nRaw events are rHEX or 0xHEX. TYPE/EVENT/ counts on one type of core alone.");
}

static void json_types(struct json *json, const struct pmuuser__machine *machine, uint32_t types)
{
	pmuuser__json_open(json, "core_types", JSON_ARRAY);
	for (; types; types &= types - 1)
		pmuuser__json_text(json, NULL, machine->types[__builtin_ctz(types)].name);
	pmuuser__json_close(json);
}

static void print_json(struct listing *listing)
{
	const struct pmuuser_event_info *event = &listing->event;
	struct json json = { .file = stdout };

	pmuuser__json_open(&json, NULL, JSON_OBJECT | JSON_LINES);
	json_types(&json, listing->machine, all_types(listing->machine));
	pmuuser__json_open(&json, "events", JSON_ARRAY | JSON_LINES);
	while (next_event(listing)) {
		pmuuser__json_open(&json, NULL, JSON_OBJECT);
		pmuuser__json_text(&json, "name", event->name);
		pmuuser__json_text(&json, "alias", listing->alias);
		pmuuser__json_text(&json, "kind", kinds[event->kind].json);
		pmuuser__json_text(&json, "description", event->description);
		json_types(&json, listing->machine, event->core_types);
		pmuuser__json_close(&json);
	}
	pmuuser__json_close(&json);
	pmuuser__json_close(&json);
}

int cmd_list(int argc, char **argv)
{
	struct listing listing = { 0 };
	bool json, found;
	int status = simple_options(argc, argv, usage, &json);

	if (status != STATUS_GO_ON)
		return status;
	if (pmuuser__machine(&listing.machine))
		return complain_of_library();
	listing.words = argv + optind;
	found = next_event(&listing);
	listing.index = 0;
	if (json)
		print_json(&listing);
	else if (found)
		print_text(&listing);
	return found ? STATUS_OK : complain("no event here matches '%s'", listing.words[0]);
}

// SPDX-License-Identifier: MIT
/*
 * The syntax of event lists:
 *
 *	list      = item { [ "," ] item }
 *	item      = event | "{" event { [ "," ] event } "}" modifiers
 *	event     = word modifiers | word "/" term { "," term } "/" modifiers
 *	term      = word [ "=" word ]
 *	modifiers = { ":" letters }
 *
 * Spaces may stand between any two of these, and must if the comma is left
 * out. The first colon is optional straight after a slash.
 */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "events/names.h"
#include "events/nearest.h"
#include "events/parse.h"
#include "machine/cores.h"
#include "machine/current.h"

#define BODY_SIZE 256
#define MODE_USER BIT(0)
#define MODE_KERNEL BIT(1)

/* An event whose name waits for the modifiers of its group. */
struct draft {
	struct pmuuser__event event;
	char pmu[NAME_BYTES]; /* empty if none was named */
	char body[BODY_SIZE]; /* its name, or its terms */
	uint32_t wanted; /* the core types that must count it */
	unsigned int modes;
};

struct parser {
	const struct pmuuser__machine *machine;
	const char *at;
	char text[PMUUSER_MAX_LIST + 1];
	unsigned int count;
	struct draft drafts[PMUUSER_MAX_EVENTS];
};

/* Copy the list, with plain spaces and dashes for those that come from pasting. */
static void copy_plainly(char *to, const char *from)
{
	static const struct {
		const char *fancy;
		char plain;
	} forms[] = {
		{ "\t", ' ' },	   { "\n", ' ' },     { "\r", ' ' },
		{ "\u00a0", ' ' }, { "\ufeff", ' ' }, { "\u2010", '-' },
		{ "\u2011", '-' }, { "\u2013", '-' }, { "\u2212", '-' },
	};

	while (*from) {
		size_t length = 1;

		*to = *from;
		for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
			if (!strncmp(from, forms[i].fancy, strlen(forms[i].fancy))) {
				length = strlen(forms[i].fancy);
				*to = forms[i].plain;
			}
		}
		from += length;
		to++;
	}
	*to = '\0';
}

/* The next character that is not a space. */
static char peek(const struct parser *parser)
{
	return parser->at[strspn(parser->at, " ")];
}

static void skip_spaces(struct parser *parser)
{
	parser->at += strspn(parser->at, " ");
}

static bool take(struct parser *parser, char c)
{
	if (peek(parser) != c)
		return false;
	skip_spaces(parser);
	parser->at++;
	return true;
}

static int syntax_error(struct parser *parser, const char *what)
{
	unsigned char c = peek(parser);
	char found[16];

	skip_spaces(parser);
	if (!c)
		return pmuuser__fail(EINVAL, "malformed event list: expected %s at its end", what);
	(void)snprintf(found, sizeof(found), c > ' ' && c <= '~' ? "'%c'" : "byte 0x%02x", c);
	return pmuuser__fail(EINVAL, "malformed event list: expected %s at column %d, not %s", what,
			     (int)(parser->at - parser->text) + 1, found);
}

static int take_word(struct parser *parser, const char *what, char word[NAME_BYTES])
{
	size_t length;

	word[0] = '\0';
	skip_spaces(parser);
	length = strspn(parser->at, NAME_CHARACTERS);
	if (!length)
		return syntax_error(parser, what);
	if (length >= NAME_BYTES)
		return pmuuser__fail(EINVAL, "'%.24s...' is too long for %s: the limit is %d bytes",
				     parser->at, what, NAME_BYTES - 1);
	memcpy(word, parser->at, length);
	word[length] = '\0';
	parser->at += length;
	return 0;
}

static int take_letters(struct parser *parser, unsigned int *modes)
{
	char word[NAME_BYTES];
	int ret = take_word(parser, "a modifier", word);

	for (const char *letter = word; *letter; letter++) {
		if (fold(*letter) == 'u')
			*modes |= MODE_USER;
		else if (fold(*letter) == 'k')
			*modes |= MODE_KERNEL;
		else
			return pmuuser__fail(
				EINVAL,
				"modifier ':%s' is not supported; use :u for user code, :k for the kernel or :uk for both",
				word);
	}
	return ret;
}

static int take_modifiers(struct parser *parser, unsigned int *modes)
{
	int ret = 0;

	while (!ret && take(parser, ':'))
		ret = take_letters(parser, modes);
	return ret;
}

static void add_to_body(struct draft *draft, const char *word, const char *number)
{
	char *added = draft->body + strlen(draft->body);

	pmuuser__append(draft->body, BODY_SIZE, "%s%s%s%s", draft->body[0] ? "," : "", word,
			number[0] ? "=" : "", number);
	for (; *added; added++)
		if (*added != '_')
			*added = fold(*added);
}

/* Set a field of the event's number on each type of core that is wanted. */
static int set_field(const struct pmuuser__machine *machine, struct draft *draft, const char *name,
		     uint64_t value)
{
	for (unsigned int type = 0; type < machine->nr_types; type++) {
		const struct pmuuser__core_type *core = &machine->types[type];
		const struct pmuuser__field *field = pmuuser__find_field(core, name);

		if (!(draft->wanted & BIT(type)))
			continue;
		if (!field)
			return pmuuser__fail(
				EINVAL,
				"term '%s' is not supported on %s; give an event's name, or event=NUMBER",
				name, core->name);
		if (!pmuuser__set_field(field, value, &draft->event.config[type]))
			return pmuuser__fail(EINVAL, "'%s' is out of range: %s takes %d bits",
					     draft->body, core->name,
					     __builtin_popcountll(field->bits));
	}
	return 0;
}

static void resolve_numbers(const struct pmuuser__machine *machine, struct draft *draft)
{
	for (unsigned int type = 0; type < machine->nr_types; type++)
		if (draft->wanted & BIT(type))
			pmuuser__resolve_number(machine, type, draft->event.config[type],
						&draft->event);
}

/* The digits of "r8", "r0x8" or "0x8", or NULL. */
static const char *raw_digits(const char *word)
{
	const char *digits = pmuuser__after(word, "r0x");

	if (!digits)
		digits = pmuuser__after(word, "r");
	if (!digits)
		digits = pmuuser__after(word, "0x");
	if (!digits || !*digits || digits[strspn(digits, "0123456789abcdefABCDEF")])
		return NULL;
	return digits;
}

static int resolve_word(const struct pmuuser__machine *machine, struct draft *draft,
			const char *word)
{
	/* The module's own PMU has perf's names behind this prefix. */
	const char *unprefixed = pmuuser__after(word, "thread_");
	const char *digits = raw_digits(word);
	uint64_t number;
	int ret;

	if (pmuuser__resolve_name(machine, word, draft->wanted, &draft->event, draft->body))
		return 0;
	if (unprefixed &&
	    pmuuser__resolve_name(machine, unprefixed, draft->wanted, &draft->event, draft->body))
		return 0;
	if (!digits && pmuuser__parse_u64(word, 16, &number) && word[0] <= '9')
		return pmuuser__fail(
			ENOENT,
			"unknown event '%s'; a raw event is 'r' and a hexadecimal number, such as r%s",
			word, word);
	if (!digits)
		return pmuuser__fail(
			ENOENT,
			"unknown event '%s'; did you mean '%s'? 'pmuuser list' shows them all",
			word, pmuuser__nearest_name(machine, word));

	add_to_body(draft, word, "");
	if (!pmuuser__parse_u64(digits, 16, &number))
		return pmuuser__fail(EINVAL, "'%s' is out of range: it exceeds 64 bits", word);
	ret = set_field(machine, draft, "config", number);
	if (!ret)
		resolve_numbers(machine, draft);
	return ret;
}

static bool is_field(const struct pmuuser__machine *machine, const char *word)
{
	for (unsigned int type = 0; type < machine->nr_types; type++) {
		const struct pmuuser__field *field =
			pmuuser__find_field(&machine->types[type], word);

		if (field && __builtin_popcountll(field->bits) == 1)
			return true;
	}
	return false;
}

/* Between the slashes: a name, or fields of a number. */
static int take_terms(struct parser *parser, struct draft *draft)
{
	const struct pmuuser__machine *machine = parser->machine;
	char name[NAME_BYTES] = "";
	int ret;

	do {
		char word[NAME_BYTES], number[NAME_BYTES] = "";
		uint64_t value = 1;

		ret = take_word(parser, "an event", word);
		if (!ret && take(parser, '='))
			ret = take_word(parser, "a number", number);
		if (ret)
			return ret;
		/* These ask stock perf for what every set has: direct reads and 64 bits. */
		if (!pmuuser__compare_names(word, "rdpmc") || !pmuuser__compare_names(word, "long"))
			continue;
		if (name[0] || (draft->body[0] && !number[0] && !is_field(machine, word)))
			return pmuuser__fail(
				EINVAL,
				"term '%s' is not supported there; give %s/.../ either one name or the fields of a number",
				word, draft->pmu);
		if (!number[0] && !is_field(machine, word)) {
			memcpy(name, word, sizeof(name));
			continue;
		}
		if (number[0] && !pmuuser__parse_u64(number, 10, &value))
			return pmuuser__fail(EINVAL, "in '%s=%s', the value is not a 64-bit number",
					     word, number);
		add_to_body(draft, word, number);
		if (strlen(draft->body) == BODY_SIZE - 1)
			return pmuuser__fail(EINVAL, "%s/.../ has too many terms", draft->pmu);
		ret = set_field(machine, draft, word, value);
	} while (!ret && take(parser, ','));

	if (ret)
		return ret;
	if (!take(parser, '/'))
		return syntax_error(parser, "a closing '/'");
	if (name[0])
		return resolve_word(machine, draft, name);
	if (!draft->body[0])
		return pmuuser__fail(EINVAL, "%s/.../ names no event", draft->pmu);
	resolve_numbers(machine, draft);
	return 0;
}

static void list_types(const struct pmuuser__machine *machine, uint32_t types, char *text,
		       size_t size)
{
	text[0] = '\0';
	for (unsigned int type = 0; type < machine->nr_types; type++) {
		const struct pmuuser__core_type *core = &machine->types[type];

		if (types & BIT(type))
			pmuuser__append(text, size, "%s%s (CPU%s %s)", text[0] ? " or " : "",
					core->name, CPU_COUNT(&core->cpus) == 1 ? "" : "s",
					core->cpu_list[0] ? core->cpu_list : "offline");
	}
}

static int no_pmu(const char *name)
{
	return pmuuser__fail(
		ENODEV,
		"'%s' cannot be counted: this machine has no PMU that Linux drives; 'pmuuser doctor' says why, and software events such as task-clock still work",
		name);
}

/* ACPI systems number their PMUs, and "armv8_pmuv3" then stands for them all. */
static bool is_numbered(const char *suffix)
{
	return suffix[0] == '_' && suffix[1] && !suffix[1 + strspn(suffix + 1, "0123456789")];
}

static int choose_pmu(const struct pmuuser__machine *machine, struct draft *draft, const char *word)
{
	char choices[256];

	draft->wanted = 0;
	for (unsigned int type = 0; type < machine->nr_types; type++) {
		const char *name = machine->types[type].name;
		const char *rest = pmuuser__after(name, word);

		if (rest && (!*rest || is_numbered(rest))) {
			draft->wanted |= BIT(type);
			(void)snprintf(draft->pmu, NAME_BYTES, "%.*s", (int)(rest - name), name);
		}
	}
	if (draft->wanted)
		return 0;
	if (!machine->nr_types)
		return no_pmu(word);
	if (!pmuuser__compare_names(word, "cpu") || !pmuuser__compare_names(word, "pmuuser")) {
		draft->wanted = all_types(machine);
		(void)snprintf(draft->pmu, NAME_BYTES, "%s",
			       fold(*word) == 'c' ? "cpu" : "pmuuser");
		return 0;
	}
	list_types(machine, all_types(machine), choices, sizeof(choices));
	return pmuuser__fail(
		ENOENT,
		"'%s' is not a core PMU of this machine, and only those can follow a thread; use %s",
		word, choices);
}

static int take_event(struct parser *parser)
{
	const struct pmuuser__machine *machine = parser->machine;
	char word[NAME_BYTES];
	struct draft *draft;
	int ret = take_word(parser, "an event", word);

	if (ret)
		return ret;
	if (parser->count == PMUUSER_MAX_EVENTS)
		return pmuuser__fail(E2BIG, "too many events: a list holds at most %d",
				     PMUUSER_MAX_EVENTS);
	draft = &parser->drafts[parser->count++];
	draft->wanted = all_types(machine);
	if (take(parser, '/')) {
		ret = choose_pmu(machine, draft, word);
		if (!ret)
			ret = take_terms(parser, draft);
		if (!ret && strspn(parser->at, NAME_CHARACTERS))
			ret = take_letters(parser, &draft->modes);
	} else {
		ret = resolve_word(machine, draft, word);
	}
	return ret ? ret : take_modifiers(parser, &draft->modes);
}

/* Call @take_one for each part of a list, up to the character @end. */
static int take_several(struct parser *parser, int (*take_one)(struct parser *), char end)
{
	for (;;) {
		int ret = take_one(parser);

		if (ret || peek(parser) == end)
			return ret;
		if (!take(parser, ',') && (*parser->at != ' ' || !peek(parser)))
			return syntax_error(parser, end ? "',' or '}'" : "','");
	}
}

static int take_item(struct parser *parser)
{
	unsigned int first = parser->count, modes = 0;
	int ret;

	if (!take(parser, '{'))
		return take_event(parser);
	ret = take_several(parser, take_event, '}');
	if (ret)
		return ret;
	take(parser, '}');
	ret = take_modifiers(parser, &modes);
	for (unsigned int i = first; i < parser->count; i++) {
		parser->drafts[i].modes |= modes;
		parser->drafts[i].event.joined = i > first;
	}
	return ret;
}

static void append_name(char *text, size_t size, const char *pmu, const struct draft *draft)
{
	static const char *const modifiers[] = { "", "u", "k", "uk" };
	const char *letters = modifiers[draft->modes];

	if (pmu[0])
		pmuuser__append(text, size, "%s/%s/%s", pmu, draft->body, letters);
	else
		pmuuser__append(text, size, "%s%s%s", draft->body, *letters ? ":" : "", letters);
}

/* Why a name that some core has cannot be vouched for on @core, or NULL if it is known to lack it. */
static const char *doubt_about(const struct pmuuser__core_type *core)
{
	if (core->model->numbering != NUMBERS_OF_PMUV3 || (core->lists && !core->has_unlisted))
		return NULL;
	return core->nr_midrs ? "pmuuser has no list of that core's events" :
				"no CPU of it is online to say what core it is";
}

static int check_listed(const struct pmuuser__machine *machine, const struct draft *draft,
			uint32_t lacking)
{
	const struct pmuuser__core_type *core = &machine->types[__builtin_ctz(lacking)];
	const struct listed_event *listed = pmuuser__find_listed(draft->body);

	if (!listed || has_common(&core->lacking, listed->code))
		return 0;
	if (doubt_about(core))
		return pmuuser__fail(
			EOPNOTSUPP,
			"'%s' may not be counted by %s: %s; if its manual has the event, ask by number, which on other cores is r%x",
			draft->body, core->name, doubt_about(core), listed->code);
	if (has_unlike_cores(core))
		return pmuuser__fail(
			EOPNOTSUPP,
			"'%s' is not counted by all of %s (CPUs %s) under one number: the device tree gives unlike cores one PMU",
			draft->body, core->name, core->cpu_list);
	return 0;
}

/* Refuse a hardware event that would miss some of the thread's time. */
static int check_whole(const struct pmuuser__machine *machine, const struct draft *draft)
{
	bool everywhere = !draft->pmu[0] || !strcmp(draft->pmu, "cpu") ||
			  !strcmp(draft->pmu, "pmuuser");
	uint32_t lacking = draft->wanted & ~draft->event.types;
	char culprit[192], cure[192] = "";

	if (!machine->nr_types)
		return no_pmu(draft->body);
	if (!lacking && !(everywhere && CPU_COUNT(&machine->driverless)))
		return 0;
	if (lacking && check_listed(machine, draft, lacking))
		return -EOPNOTSUPP;

	for (unsigned int type = 0; type < machine->nr_types; type++) {
		if (!(draft->event.types & BIT(type)))
			continue;
		pmuuser__append(cure, sizeof(cure), "%s", cure[0] ? "," : "");
		append_name(cure, sizeof(cure), machine->types[type].name, draft);
	}
	if (!lacking) {
		pmuuser__format_cpus(&machine->driverless, culprit, sizeof(culprit));
		return pmuuser__fail(
			ENODEV,
			"'%s' is not counted on CPUs %s, which have no PMU driver; to count it on the other cores only, ask for %s",
			draft->body, culprit, cure);
	}
	list_types(machine, lacking, culprit, sizeof(culprit));
	if (!cure[0])
		return pmuuser__fail(EOPNOTSUPP,
				     "'%s' is not counted by %s; 'pmuuser list' shows what is",
				     draft->body, culprit);
	return pmuuser__fail(
		EOPNOTSUPP,
		"'%s' is not counted by %s; to count it on the other cores only, ask for %s",
		draft->body, culprit, cure);
}

static int check_software(const struct draft *draft)
{
	if (draft->pmu[0])
		return pmuuser__fail(EINVAL, "'%s' is a software event; ask for it without %s/",
				     draft->body, draft->pmu);
	if (draft->event.config[0] == PERF_COUNT_SW_PAGE_FAULTS && draft->modes == MODE_KERNEL)
		return pmuuser__fail(EOPNOTSUPP,
				     "'%s' cannot be limited to the kernel; ask for it without :k",
				     draft->body);
	return 0;
}

static int finish(const struct pmuuser__machine *machine, const struct draft *draft,
		  struct pmuuser__event *event)
{
	int ret = draft->event.software ? check_software(draft) : check_whole(machine, draft);
	char name[NAME_BYTES + BODY_SIZE + sizeof("//uk")] = "";

	if (ret)
		return ret;
	*event = draft->event;
	event->cycles = pmuuser__is_generic(machine, event, PERF_COUNT_HW_CPU_CYCLES);
	event->instructions = pmuuser__is_generic(machine, event, PERF_COUNT_HW_INSTRUCTIONS);
	event->user = event->software || draft->modes != MODE_KERNEL;
	event->kernel = draft->modes & MODE_KERNEL &&
			(!event->software || event->config[0] == PERF_COUNT_SW_PAGE_FAULTS);
	append_name(name, sizeof(name), draft->pmu, draft);
	event->name = strdup(name);
	return event->name ? 0 : pmuuser__fail(ENOMEM, "out of memory");
}

static int parse(struct parser *parser, struct pmuuser__events **result)
{
	struct pmuuser__events *events;
	int ret;

	if (!peek(parser))
		return pmuuser__fail(
			EINVAL,
			"the event list is empty; try \"cycles,instructions\", or see 'pmuuser list'");
	ret = take_several(parser, take_item, '\0');
	if (ret)
		return ret;
	events = calloc(1, sizeof(*events) + parser->count * sizeof(events->event[0]));
	if (!events)
		return pmuuser__fail(ENOMEM, "out of memory");
	events->count = parser->count;
	for (unsigned int i = 0; !ret && i < events->count; i++)
		ret = finish(parser->machine, &parser->drafts[i], &events->event[i]);
	if (ret)
		pmuuser__events_free(events);
	else
		*result = events;
	return ret;
}

int pmuuser__events_parse(const struct pmuuser__machine *machine, const char *text,
			  struct pmuuser__events **events)
{
	struct parser *parser;
	int ret;

	*events = NULL;
	if (!text)
		text = "";
	if (strnlen(text, PMUUSER_MAX_LIST + 1) > PMUUSER_MAX_LIST)
		return pmuuser__fail(E2BIG, "the event list is too long: the limit is %d bytes",
				     PMUUSER_MAX_LIST);
	parser = calloc(1, sizeof(*parser));
	if (!parser)
		return pmuuser__fail(ENOMEM, "out of memory");
	parser->machine = machine;
	parser->at = parser->text;
	copy_plainly(parser->text, text);
	ret = parse(parser, events);
	free(parser);
	return ret;
}

int pmuuser__events_parse_here(const char *text, struct pmuuser__events **events)
{
	const struct pmuuser__machine *machine;
	int ret = pmuuser__machine(&machine);

	*events = NULL;
	return ret ?: pmuuser__events_parse(machine, text, events);
}

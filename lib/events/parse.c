// SPDX-License-Identifier: MIT
/*
 * The syntax of event lists:
 *
 *	list      = item { [ "," ] item } [ "," ]
 *	item      = event | "{" event { [ "," ] event } [ "," ] "}" modifiers
 *	event     = [ word "::" ] word [ "/" [ term { "," term } ] "/" ] modifiers
 *	          | word ":" word modifiers | pattern "/" text "/"
 *	term      = word [ "=" ( word | "'" text "'" ) ]
 *	modifiers = { ":" letters [ "=" word ] }
 *
 * Spaces may stand between any two of these, and must if the comma is left
 * out. The first colon is optional straight after a slash. The word before a
 * slash is a PMU or an event. "::" and a modifier's value are libpfm's. The
 * other two forms of an event are a tracepoint and that of a PMU which is not
 * a core's. To be sampled, such a PMU needs no terms, and takes modifiers.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "events/draft.h"
#include "events/events.h"
#include "events/pmus.h"
#include "machine/machine.h"

struct parser {
	const struct pmuuser__machine *machine;
	const char *at;
	enum purpose purpose;
	bool weak; /* the last group has :W, and so may be split */
	char text[PMUUSER_MAX_LIST + 1];
	unsigned int count;
	struct draft drafts[PMUUSER_MAX_EVENTS];
};

/* Copy the list, with plain spaces and dashes for those that come from pasting. */
static void copy_plainly(char *to, const char *from)
{
	static const struct {
		char fancy[4];
		char plain;
	} forms[] = {
		{ "\u00a0", ' ' }, { "\ufeff", ' ' }, { "\u2010", '-' },
		{ "\u2011", '-' }, { "\u2013", '-' }, { "\u2212", '-' },
	};

	while (*from) {
		size_t length = 1;

		*to = *from == '\t' || *from == '\n' || *from == '\r' ? ' ' : *from;
		for (size_t i = 0; *from & 0x80 && i < ARRAY_SIZE(forms); i++) {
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
	const char *at = parser->at;

	while (*at == ' ')
		at++;
	return *at;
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
	length = name_length(parser->at);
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

static bool is(const char *word, const char *name)
{
	return !pmuuser__compare_names(word, name);
}

/* Precise, pinned, sample-read and weak: none of them changes a count that is never scaled. */
#define HARMLESS_LETTERS "pPdDsSwW"
/* Beside those of a draft, until it is finished. */
#define MODE_NOT_KERNEL BIT(31)

/* A count ignores these. A profile has options for them, which must not be contradicted. */
static int check_rate(const struct parser *parser, const char *word)
{
	if (parser->purpose != FOR_SAMPLING || (!is(word, "period") && !is(word, "freq")))
		return 0;
	return pmuuser__fail(
		EINVAL,
		"give the period or frequency as an option, and not as '%s=' within the event",
		word);
}

static int take_letters(struct parser *parser, unsigned int *modes)
{
	char word[NAME_BYTES], value[NAME_BYTES] = "1";
	int ret = take_word(parser, "a modifier", word);

	if (!ret && take(parser, '='))
		ret = take_word(parser, "0 or 1", value);
	if (ret || is(word, "period") || is(word, "freq") || is(word, "precise"))
		return ret ?: check_rate(parser, word);
	if (word[strspn(word, "uUkK" HARMLESS_LETTERS)] && !(is(word, "h") && is(value, "0")))
		return pmuuser__fail(
			EINVAL,
			"modifier ':%s' is not supported; use :u for user code, :k for the kernel or :uk for both",
			word);
	if (!is(value, "0") && !is(value, "1"))
		return pmuuser__fail(EINVAL, "in ':%s=%s', the value must be 0 or 1", word, value);
	/* As in libpfm, to turn user code off is to ask for the rest. */
	if (is(value, "0")) {
		*modes |= (strpbrk(word, "uU") ? MODE_KERNEL : 0) |
			  (strpbrk(word, "kK") ? MODE_NOT_KERNEL : 0);
		return 0;
	}
	*modes |= (strpbrk(word, "uU") ? MODE_USER : 0) | (strpbrk(word, "kK") ? MODE_KERNEL : 0);
	parser->weak |= !!strpbrk(word, "wW");
	return 0;
}

static int take_modifiers(struct parser *parser, unsigned int *modes)
{
	bool bare = parser->at[-1] == '/' && name_length(parser->at);
	int ret = bare ? take_letters(parser, modes) : 0;

	while (!ret && take(parser, ':'))
		ret = take_letters(parser, modes);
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

static int take_label(struct parser *parser, char label[NAME_BYTES])
{
	char quote = peek(parser);
	size_t length = 0;

	if (quote != '\'' && quote != '"')
		return take_word(parser, "a name", label);
	take(parser, quote);
	while ((unsigned char)*parser->at >= ' ' && *parser->at != 0x7f && *parser->at != quote) {
		if (length == NAME_BYTES - 1)
			return pmuuser__fail(EINVAL,
					     "the text of name= is too long: the limit is %d bytes",
					     NAME_BYTES - 1);
		label[length++] = *parser->at++;
	}
	label[length] = '\0';
	if (length && take(parser, quote))
		return 0;
	return syntax_error(parser, length ? "a closing quote" : "a name");
}

/* These ask stock perf for what every set has, or are about samples. */
static bool is_harmless_term(const char *word)
{
	static const char *const terms[] = { "rdpmc", "long",	    "period",	  "freq",
					     "time",  "call-graph", "stack-size", "metric-id" };

	for (size_t i = 0; i < ARRAY_SIZE(terms); i++)
		if (is(word, terms[i]))
			return true;
	return false;
}

/* @name is the event's, or empty while it may yet be given a name or the fields of a number. */
static int take_term(struct parser *parser, struct draft *draft, char name[NAME_BYTES])
{
	char word[NAME_BYTES], number[NAME_BYTES] = "";
	int ret = take_word(parser, "an event", word);
	bool field;

	if (!ret && take(parser, '=')) {
		if (is(word, "name"))
			return take_label(parser, draft->label);
		ret = take_word(parser, "a number", number);
	}
	if (ret || is_harmless_term(word))
		return ret ?: check_rate(parser, word);
	field = number[0] || is_field(parser->machine, word);
	if (name[0] || (draft->body[0] && !field))
		return pmuuser__fail(
			EINVAL,
			"term '%s' is not supported there; give %s/.../ either one name or the fields of a number",
			word, draft->pmu[0] ? draft->pmu : "cpu");
	if (field)
		return pmuuser__draft_field(parser->machine, draft, word, number);
	stpcpy(name, word);
	return 0;
}

/* What follows the slash after @word. */
static int take_terms(struct parser *parser, struct draft *draft, const char *word)
{
	const struct pmuuser__machine *machine = parser->machine;
	char name[NAME_BYTES] = "";
	int ret = 0;

	if (!pmuuser__draft_pmu(machine, draft, word) && !is(word, "tool") &&
	    !is(word, "software")) {
		if (!pmuuser__is_event(machine, word))
			return pmuuser__unknown_pmu(machine, word);
		stpcpy(name, word);
	}
	if (!name[0] || peek(parser) != '/') {
		do
			ret = take_term(parser, draft, name);
		while (!ret && take(parser, ','));
	}
	if (ret)
		return ret;
	if (!take(parser, '/'))
		return syntax_error(parser, "a closing '/'");

	if (name[0])
		ret = pmuuser__draft_word(machine, draft, name);
	else if (draft->body[0] && draft->pmu[0])
		pmuuser__draft_numbers(machine, draft);
	else
		ret = pmuuser__fail(EINVAL, "%s/.../ names no event", word);
	return ret;
}

/* libpfm's "PMU::NAME". Replaces @word, which is the PMU, with the name. */
static int take_libpfm_name(struct parser *parser, struct draft *draft, char word[NAME_BYTES])
{
	const struct pmuuser__machine *machine = parser->machine;

	if (!is(word, "perf") && !pmuuser__draft_pmu(machine, draft, word) &&
	    !(machine->nr_types == 1 && pmuuser__after(word, "arm_")))
		return pmuuser__fail(
			ENOENT,
			"'%s::' is libpfm's name for a PMU; leave it out, or write TYPE/EVENT/ with a core type from 'pmuuser list'",
			word);
	parser->at += 2;
	return take_word(parser, "an event", word);
}

/* libpfm writes a cache event as PERF_COUNT_HW_CACHE_L1D:READ:MISS. */
static void take_cache_parts(struct parser *parser, char word[NAME_BYTES])
{
	static const char *const parts[] = { ":read", ":write", ":prefetch", ":access", ":miss" };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		const char *rest = pmuuser__after(parser->at, parts[i]);

		if (rest && !name_length(rest)) {
			pmuuser__append(word, NAME_BYTES, "-%s", parts[i] + 1);
			parser->at = rest;
		}
	}
}

/* "sched:sched_switch" and "mem:0x1000" only look like events with modifiers. */
static bool is_tracepoint(const struct parser *parser, const char *word)
{
	const char *rest = peek(parser) == ':' ? parser->at + strspn(parser->at, " :") : NULL;

	return rest &&
	       strspn(rest, NAME_CHARACTERS "*?") > strspn(rest, "uUkKhHGI" HARMLESS_LETTERS) &&
	       !pmuuser__is_event(parser->machine, word);
}

static int take_tracepoint(struct parser *parser, struct draft *draft, char system[NAME_BYTES])
{
	const char *refusal = NULL;
	char name[NAME_BYTES];
	size_t length;
	int ret;

	take(parser, ':');
	skip_spaces(parser);
	length = strspn(parser->at, NAME_CHARACTERS "*?");
	if (is(system, "mem"))
		refusal = "is a breakpoint; use 'perf stat' for it";
	else if (parser->purpose == FOR_A_SET)
		refusal = "is a tracepoint, which only an attached set can count";
	else if (length > name_length(parser->at))
		refusal = "is a pattern; name each tracepoint";
	if (refusal)
		return pmuuser__fail(EOPNOTSUPP, "'%s:%.*s' %s", system,
				     length < NAME_BYTES ? (int)length : NAME_BYTES, parser->at,
				     refusal);
	ret = take_word(parser, "a tracepoint", name);
	if (!ret)
		ret = pmuuser__tracepoint_id(system, name, &draft->event.config[1]);
	if (ret)
		return ret;
	draft->event.outside = OUTSIDE_TRACEPOINT;
	pmuuser__append(draft->body, BODY_SIZE, "%s:%s", system, name);
	return take_modifiers(parser, &draft->modes);
}

/* Where the event at @start ends, if it has the form of one of a PMU that is not a core's. */
static const char *end_of_other_pmu(const struct parser *parser, const char *start, size_t length)
{
	const char *end = start + length + strspn(start + length, " ");
	struct draft core = { 0 };
	char word[NAME_BYTES];

	if (!length || length >= NAME_BYTES)
		return NULL;
	(void)snprintf(word, sizeof(word), "%.*s", (int)length, start);
	if (pmuuser__draft_pmu(parser->machine, &core, word) ||
	    pmuuser__is_event(parser->machine, word))
		return NULL;
	if (*end != '/')
		return parser->purpose == FOR_SAMPLING && !*end ? start + length : NULL;
	/* Its events have names here, though sysfs lists none. */
	if ((is(word, "software") || is(word, "tool")) && !strstr(end, "config"))
		return NULL;
	end += 1 + strspn(end + 1, NAME_CHARACTERS "=, ");
	return *end == '/' && end - start < BODY_SIZE - 1 ? end + 1 : NULL;
}

/* Returns 1 if such an event comes next, and takes it; or else 0 or a negative errno. */
static int take_other_pmu(struct parser *parser, struct draft *draft)
{
	bool sampled = parser->purpose == FOR_SAMPLING;
	const char *start = parser->at + strspn(parser->at, " ");
	size_t length = strspn(start, sampled ? NAME_CHARACTERS : NAME_CHARACTERS "*?[]"), used = 0;
	const char *end = end_of_other_pmu(parser, start, length);
	char text[BODY_SIZE] = "";
	int ret;

	if (!end)
		return 0;
	for (const char *c = start; c < end; c++)
		if (*c != ' ' ||
		    (c[1] != ' ' && !strchr("/,=", c[1]) && !strchr("/,=", text[used - 1])))
			text[used++] = *c;
	ret = pmuuser__pmus_describe(PMU_DEVICES, text, sampled, &draft->event);
	if (!ret && length > name_length(start))
		return pmuuser__fail(ENOENT,
				     "no uncore PMU in " PMU_DEVICES
				     " matches '%.*s'; its driver may not be loaded",
				     (int)length, start);
	if (!ret && sampled && pmuuser__after(text, SPE_PREFIX))
		return pmuuser__fail(EOPNOTSUPP,
				     "this machine shows no SPE; it takes a core and firmware that "
				     "have it, 'modprobe arm_spe_pmu', and on some cores kpti=off");
	if (ret <= 0)
		return ret;
	draft->event.outside = OUTSIDE_UNCORE;
	stpcpy(draft->body, text);
	parser->at = end;
	if (!sampled && (*end == ':' || name_length(end)))
		return pmuuser__fail(EINVAL, "'%s' is an uncore event, and takes no modifier",
				     text);
	return take_modifiers(parser, &draft->modes) ?: 1;
}

static int take_event(struct parser *parser)
{
	char word[NAME_BYTES];
	struct draft *draft;
	int ret;

	if (parser->count == PMUUSER_MAX_EVENTS)
		return pmuuser__fail(E2BIG, "too many events: a list holds at most %d",
				     PMUUSER_MAX_EVENTS);
	draft = &parser->drafts[parser->count++];
	*draft = (struct draft){ .wanted = all_types(parser->machine) };
	ret = parser->purpose == FOR_A_SET ? 0 : take_other_pmu(parser, draft);
	if (ret)
		return ret < 0 ? ret : 0;
	ret = take_word(parser, "an event", word);
	if (ret)
		return ret;
	if (*parser->at == '*' && parser->at[strspn(parser->at, NAME_CHARACTERS "*?[]")] == '/')
		return pmuuser__fail(
			ENOENT,
			"'%s*' stands for uncore PMUs; only 'pmuuser stat' or a set of CPUs can count their events and metrics",
			word);
	if (take(parser, '/'))
		return take_terms(parser, draft, word) ?: take_modifiers(parser, &draft->modes);

	if (pmuuser__after(parser->at, "::") && !pmuuser__is_event(parser->machine, word))
		ret = take_libpfm_name(parser, draft, word);
	if (!ret && *parser->at == ':')
		take_cache_parts(parser, word);
	if (!ret && is_tracepoint(parser, word))
		return take_tracepoint(parser, draft, word);
	if (!ret)
		ret = pmuuser__draft_word(parser->machine, draft, word);
	return ret ?: take_modifiers(parser, &draft->modes);
}

/* Call @take_one for each part of a list, up to the character @end. */
static int take_several(struct parser *parser, int (*take_one)(struct parser *), char end)
{
	for (;;) {
		int ret = take_one(parser);
		bool comma = !ret && take(parser, ',');

		if (ret || peek(parser) == end)
			return ret;
		if (!comma && (*parser->at != ' ' || !peek(parser)))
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
	parser->weak = false;
	ret = take_modifiers(parser, &modes);
	for (unsigned int i = first; i < parser->count; i++) {
		parser->drafts[i].modes |= modes;
		parser->drafts[i].event.joined = i > first && !parser->weak;
	}
	return ret;
}

static int finish_outside(const struct draft *draft, struct pmuuser__event *event)
{
	*event = draft->event;
	event->software = true;
	event->user = true;
	event->kernel = true;
	event->config[0] = UINT64_MAX;
	event->name = strdup(draft->body);
	return event->name ? 0 : no_memory();
}

static int finish(const struct parser *parser, struct draft *draft, struct pmuuser__event *event)
{
	if (draft->modes & MODE_KERNEL && draft->modes & MODE_NOT_KERNEL)
		return pmuuser__fail(
			EINVAL,
			"the modifiers of '%s' leave nothing to count, or contradict each other",
			draft->body);
	draft->modes &= ~MODE_NOT_KERNEL;
	draft->event.modes = draft->modes;
	if (draft->event.outside)
		return finish_outside(draft, event);
	if (parser->purpose == FOR_SPELLING)
		draft->label[0] = '\0';
	if (draft->event.of_program && parser->purpose < FOR_A_PROGRAM &&
	    (draft->event.tool || parser->purpose != FOR_ATTACHING))
		return pmuuser__fail(
			EOPNOTSUPP,
			"'%s' is for the whole run of a program, and cannot be in a set%s",
			draft->body, draft->event.tool ? "; task-clock can" : "");
	return pmuuser__draft_finish(parser->machine, draft, event);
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
		return no_memory();
	events->count = parser->count;
	for (unsigned int i = 0; !ret && i < events->count; i++)
		ret = finish(parser, &parser->drafts[i], &events->event[i]);
	if (ret)
		pmuuser__events_free(events);
	else
		*result = events;
	return ret;
}

int pmuuser__events_parse(const struct pmuuser__machine *machine, const char *text,
			  enum purpose purpose, struct pmuuser__events **events)
{
	struct parser *parser;
	int ret;

	*events = NULL;
	ret = machine ? 0 : pmuuser__machine(&machine);
	if (ret)
		return ret;
	if (!text)
		text = "";
	if (strnlen(text, PMUUSER_MAX_LIST + 1) > PMUUSER_MAX_LIST)
		return pmuuser__fail(E2BIG, "the event list is too long: the limit is %d bytes",
				     PMUUSER_MAX_LIST);
	/* It is large, and a short list touches little of it. */
	parser = malloc(sizeof(*parser));
	if (!parser)
		return no_memory();
	parser->machine = machine;
	parser->at = parser->text;
	parser->purpose = purpose;
	parser->weak = false;
	parser->count = 0;
	copy_plainly(parser->text, text);
	ret = parse(parser, events);
	free(parser);
	return ret && pmuuser__natives(machine)->out_of_memory ? no_memory() : ret;
}

static void describe(const struct pmuuser__machine *machine, const struct pmuuser__event *from,
		     const char *spelling, struct pmuuser_event *to)
{
	*to = (struct pmuuser_event){ .scale = from->scale ?: 1,
				      .core_types = from->types,
				      .user = from->user,
				      .kernel = from->kernel,
				      .cycles = from->cycles,
				      .instructions = from->instructions,
				      .grouped = from->joined,
				      .unlisted = pmuuser__unlisted_types(machine, from) };
	pmuuser__append(to->name, sizeof(to->name), "%s", from->name);
	pmuuser__append(to->spelling, sizeof(to->spelling), "%s", spelling);
	memcpy(to->unit, from->unit, sizeof(to->unit));
	if (from->tool) {
		to->source = PMUUSER_SOURCE_ELAPSED + from->tool - TOOL_DURATION;
	} else if (from->outside) {
		to->source = PMUUSER_SOURCE_TRACEPOINT + from->outside - OUTSIDE_TRACEPOINT;
	} else {
		to->source = from->software ? PMUUSER_SOURCE_SOFTWARE : PMUUSER_SOURCE_CORE;
		memcpy(to->config, from->config, sizeof(to->config));
	}
}

int pmuuser_parse_events(const char *list, struct pmuuser_event *events, size_t room)
{
	struct pmuuser__events *named = NULL, *spelled = NULL;
	const struct pmuuser__machine *machine;
	int ret = pmuuser__machine(&machine);

	if (!ret)
		ret = pmuuser__events_parse(machine, list, FOR_A_PROGRAM, &named);
	if (!ret)
		ret = pmuuser__events_parse(machine, list, FOR_SPELLING, &spelled);
	if (named && spelled) {
		for (size_t i = 0; i < named->count && i < room; i++)
			describe(machine, &named->event[i], spelled->event[i].name, &events[i]);
		ret = (int)named->count;
	}
	pmuuser__events_free(named);
	pmuuser__events_free(spelled);
	return ret;
}

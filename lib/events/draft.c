// SPDX-License-Identifier: MIT
/* An event that is being parsed: what its words mean here, and why it may be refused. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "events/catalog.h"
#include "events/draft.h"
#include "events/names.h"
#include "machine/cores.h"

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

void pmuuser__draft_numbers(const struct pmuuser__machine *machine, struct draft *draft)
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

int pmuuser__draft_field(const struct pmuuser__machine *machine, struct draft *draft,
			 const char *word, const char *number)
{
	uint64_t value = 1;
	int ret;

	add_to_body(draft, word, number);
	if (strlen(draft->body) == BODY_SIZE - 1)
		return pmuuser__fail(EINVAL, "%s/.../ has too many terms", draft->pmu);
	if (!number[0] || pmuuser__parse_u64(number, 10, &value))
		return set_field(machine, draft, word, value);
	/* If there is no such field, that is the first thing wrong. */
	ret = set_field(machine, draft, word, 0);
	return ret   ?:
		       pmuuser__fail(EINVAL, "in '%s=%s', the value is not a 64-bit number", word,
				     number);
}

static bool resolve_any_name(const struct pmuuser__machine *machine, struct draft *draft,
			     const char *word)
{
	const char *ours, *tidy = NULL;

	if (pmuuser__resolve_name(machine, word, draft->wanted, &draft->event, draft->body))
		return true;
	ours = pmuuser__translate(word, &tidy);
	if (!ours ||
	    !pmuuser__resolve_name(machine, ours, draft->wanted, &draft->event, draft->body))
		return false;
	if (tidy)
		stpcpy(draft->body, tidy);
	return true;
}

bool pmuuser__is_event(const struct pmuuser__machine *machine, const char *word)
{
	struct draft draft = { 0 };

	return raw_digits(word) || resolve_any_name(machine, &draft, word);
}

static int unknown_event(const struct pmuuser__machine *machine, const char *word)
{
	const char *what = pmuuser__mistaken_for_event(word), *nearest;
	uint64_t number;

	if (what)
		return pmuuser__fail(ENOENT, "'%s' is %s", word, what);
	for (struct named_metric named = { 0 }; pmuuser__next_metric(&named);)
		if (!pmuuser__compare_names(word, named.name) || pmuuser__in_group(&named, word))
			return pmuuser__fail(ENOENT, "'%s' is not an event; ask for it as a metric",
					     word);
	if (pmuuser__parse_u64(word, 16, &number) && word[0] <= '9')
		return pmuuser__fail(
			ENOENT,
			"unknown event '%s'; a raw event is 'r' and a hexadecimal number, such as r%s",
			word, word);
	nearest = pmuuser__nearest_name(machine, word);
	if (!nearest)
		return pmuuser__fail(ENOENT, "unknown event '%s'; 'pmuuser list' shows them all",
				     word);
	return pmuuser__fail(ENOENT,
			     "unknown event '%s'; did you mean '%s'? 'pmuuser list' shows them all",
			     word, nearest);
}

int pmuuser__draft_word(const struct pmuuser__machine *machine, struct draft *draft,
			const char *word)
{
	const char *digits = raw_digits(word);
	uint64_t number;
	int ret;

	if (!digits)
		return resolve_any_name(machine, draft, word) ? 0 : unknown_event(machine, word);
	add_to_body(draft, word, "");
	if (!pmuuser__parse_u64(digits, 16, &number))
		return pmuuser__fail(EINVAL, "'%s' is out of range: it exceeds 64 bits", word);
	ret = set_field(machine, draft, "config", number);
	if (!ret)
		pmuuser__draft_numbers(machine, draft);
	return ret;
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

bool pmuuser__draft_pmu(const struct pmuuser__machine *machine, struct draft *draft,
			const char *word)
{
	uint32_t named = 0;

	for (unsigned int type = 0; type < machine->nr_types; type++) {
		const char *name = machine->types[type].name;
		const char *rest = pmuuser__after(name, word);

		if (rest && (!*rest || is_numbered(rest) ||
			     (*rest == '.' && machine->types[type].shares_pmu))) {
			named |= BIT(type);
			(void)snprintf(draft->pmu, NAME_BYTES, "%.*s", (int)(rest - name), name);
		}
	}
	draft->wanted = named ?: all_types(machine);
	if (!named && machine->nr_types &&
	    (!pmuuser__compare_names(word, "cpu") || !pmuuser__compare_names(word, "pmuuser")))
		stpcpy(draft->pmu, fold(*word) == 'c' ? "cpu" : "pmuuser");
	return draft->pmu[0];
}

int pmuuser__unknown_pmu(const struct pmuuser__machine *machine, const char *word)
{
	char choices[256];

	if (pmuuser__nearest_name(machine, word) || pmuuser__mistaken_for_event(word))
		return unknown_event(machine, word);
	if (!machine->nr_types)
		return no_pmu(word);
	list_types(machine, all_types(machine), choices, sizeof(choices));
	return pmuuser__fail(
		ENOENT,
		"'%s' is not a core PMU of this machine, and only those can follow a thread; use %s",
		word, choices);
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
	if (core->shares_pmu || has_unlike_cores(core))
		return pmuuser__fail(
			EOPNOTSUPP,
			"'%s' is not counted by all of %.*s under one number: the device tree gives unlike cores one PMU",
			draft->body, (int)strcspn(core->name, "."), core->name);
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
	if (!lacking && (!everywhere || CPU_EQUAL(&machine->driverless, &(cpu_set_t){})))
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

static bool is_time_by_type(const struct draft *draft)
{
	return draft->event.software && !strcmp(draft->pmu, "cpu") &&
	       draft->event.config[0] == PERF_COUNT_SW_TASK_CLOCK;
}

static int check_software(const struct pmuuser__machine *machine, const struct draft *draft)
{
	if (is_time_by_type(draft) && CPU_COUNT(&machine->driverless))
		return pmuuser__fail(
			ENODEV,
			"'%s' cannot be split by core type, since some CPUs have no PMU driver",
			draft->body);
	if (is_time_by_type(draft))
		return 0;
	if (draft->pmu[0])
		return pmuuser__fail(EINVAL, "'%s' is a software event; ask for it without %s/",
				     draft->body, draft->pmu);
	return 0;
}

int pmuuser__draft_finish(const struct pmuuser__machine *machine, const struct draft *draft,
			  struct pmuuser__event *event)
{
	int ret = draft->event.software ? check_software(machine, draft) :
					  check_whole(machine, draft);
	bool has_modes = !draft->event.software || counts_faults(&draft->event);
	char name[NAME_BYTES + BODY_SIZE + sizeof("//uk")] = "";

	if (ret)
		return ret;
	*event = draft->event;
	event->by_type = is_time_by_type(draft);
	event->cycles = pmuuser__is_generic(machine, event, PERF_COUNT_HW_CPU_CYCLES);
	event->instructions = pmuuser__is_generic(machine, event, PERF_COUNT_HW_INSTRUCTIONS);
	event->user = !has_modes || draft->modes != MODE_KERNEL;
	event->kernel = has_modes && draft->modes & MODE_KERNEL;
	event->labelled = draft->label[0];
	if (draft->pmu[0] || draft->modes)
		append_name(name, sizeof(name), draft->pmu, draft);
	event->name = strdup(event->labelled ? draft->label : name[0] ? name : draft->body);
	return event->name ? 0 : no_memory();
}

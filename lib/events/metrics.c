// SPDX-License-Identifier: MIT
/* From a list of metrics to their expressions, and the events that those need. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "events/catalog.h"
#include "events/devices.h"
#include "events/draft.h"
#include "events/events.h"
#include "events/formulas.h"
#include "events/metrics.h"
#include "events/names.h"
#include "machine/machine.h"

#define EVENT_SIZE 384

/**
 * struct builder - a list that is being read
 * @metrics: the result so far
 * @flags: METRICS_*
 * @type: the core type whose formula is being compiled
 * @modifiers: for each event in that formula
 * @needs: the events that the metric being compiled has named so far
 * @trial: only see whether @type has its events
 * @qualified: one of them was not on every type
 * @uncounted: in a trial, one of them was not in the list
 */
struct builder {
	struct pmuuser_metrics *metrics;
	unsigned int flags;
	unsigned int type;
	const char *modifiers;
	uint32_t needs;
	bool trial;
	bool qualified;
	bool uncounted;
};

static int add_operand(struct pmuuser_metrics *metrics, const struct operand *operand)
{
	for (unsigned int i = 0; i < metrics->nr_operands; i++)
		if (!memcmp(&metrics->operands[i], operand, sizeof(*operand)))
			return (int)i;
	if (metrics->nr_operands == MAX_OPERANDS)
		return pmuuser__fail(E2BIG, "the metrics name more than %d things", MAX_OPERANDS);
	metrics->operands[metrics->nr_operands] = *operand;
	return (int)metrics->nr_operands++;
}

static int find_event(const struct pmuuser__events *events, const struct pmuuser__event *event,
		      unsigned int type)
{
	for (unsigned int i = 0; events && i < events->count; i++)
		if (pmuuser__same_on(&events->event[i], event, type))
			return (int)i;
	return -1;
}

static int need_event(struct builder *builder, const struct pmuuser__event *event,
		      unsigned int type)
{
	struct pmuuser_metrics *metrics = builder->metrics;
	int ret = find_event(metrics->events, event, type);

	if (ret >= 0)
		return ret;
	if (builder->flags & METRICS_FIXED_EVENTS)
		return pmuuser__fail(ENODATA, "the metrics need '%s', which is not being counted",
				     event->name);
	if (event->labelled)
		return pmuuser__fail(EINVAL,
				     "name= belongs in the list of events, not in a metric");
	if (metrics->events && metrics->events->count == PMUUSER_MAX_EVENTS)
		return pmuuser__fail(E2BIG, "the metrics need more than %d events; ask for fewer",
				     PMUUSER_MAX_EVENTS);
	ret = pmuuser__events_add(&metrics->events, event);
	return ret ?: (int)metrics->events->count - 1;
}

/* Make an operand of @event on @types. It may be a different one of the list on each. */
static int bind_event(struct builder *builder, const struct pmuuser__event *event, uint32_t types)
{
	struct operand operand = { .kind = OPERAND_EVENT, .types = types };
	int index = event->software ? need_event(builder, event, 0) : 0;

	operand.index = index;
	operand.by_type = event->by_type;
	builder->metrics->needs_totals |= !types;
	for (; types && index >= 0; types &= types - 1) {
		index = need_event(builder, event, __builtin_ctz(types));
		operand.event[__builtin_ctz(types)] = index;
		builder->needs |= index < 0 ? 0 : BIT(index);
	}
	builder->needs |= index >= 0 && event->software ? BIT(index) : 0;
	return index < 0 ? index : add_operand(builder->metrics, &operand);
}

static int parse_one(const struct builder *builder, const char *text,
		     struct pmuuser__events **events)
{
	enum purpose purpose = builder->flags & METRICS_OF_A_PROGRAM ? FOR_A_PROGRAM : FOR_A_SET;
	int ret = pmuuser__events_parse(builder->metrics->machine, text, purpose, events);

	if (!ret && (*events)->count > 1)
		return pmuuser__fail(EINVAL, "braces in an expression hold one event");
	return ret;
}

static int bind_slots(struct builder *builder, uint32_t types)
{
	const struct pmuuser__machine *machine = builder->metrics->machine;

	for (; types; types &= types - 1)
		if (pmuuser__slots(&machine->types[__builtin_ctz(types)]))
			return add_operand(builder->metrics,
					   &(struct operand){ .kind = OPERAND_SLOTS });
	return pmuuser__fail(EOPNOTSUPP, "the core does not say how many slots it has");
}

/* Named metrics */

static bool knows_all(void *arg, const char *name)
{
	return arg && name[0];
}

static int bind_in_formula(void *arg, const char *name)
{
	struct builder *builder = arg;
	const struct pmuuser__machine *machine = builder->metrics->machine;
	struct pmuuser__events *events;
	char text[EVENT_SIZE];
	int ret;

	if (name[0] == '#')
		return bind_slots(builder, BIT(builder->type));
	if (builder->modifiers[0] && strchr(name, ':'))
		return pmuuser__fail(EINVAL,
				     "it is of user code and the kernel together, so takes no '%s'",
				     builder->modifiers);
	/* Each core type is to have its own time. */
	if (machine->nr_types > 1 && !strcmp(name, "task-clock"))
		name = "cpu/task-clock/";
	(void)snprintf(text, sizeof(text), "%s%s", name, builder->modifiers);
	ret = parse_one(builder, text, &events);
	if (ret == -EOPNOTSUPP) {
		(void)snprintf(text, sizeof(text), "%s/%s/%s", machine->types[builder->type].name,
			       name, builder->modifiers);
		ret = parse_one(builder, text, &events);
		builder->qualified |= !builder->trial;
	}
	if (!ret && builder->trial)
		builder->uncounted |=
			find_event(builder->metrics->events, events->event, builder->type) < 0;
	else if (!ret)
		ret = bind_event(builder, events->event, events->event->types & BIT(builder->type));
	pmuuser__events_free(events);
	return ret;
}

static int compile_formula(struct builder *builder, const char *formula,
			   struct expression **dividend, struct expression **divisor)
{
	struct vocabulary vocabulary = { knows_all, bind_in_formula, builder };
	int ret = pmuuser__compile(&formula, &vocabulary, dividend);

	formula++;
	return ret ?: pmuuser__compile(&formula, &vocabulary, divisor);
}

static int try_formula(struct builder *builder, const struct formula *formula)
{
	struct expression *dividend, *divisor = NULL;
	int ret;

	builder->trial = true;
	builder->uncounted = false;
	ret = compile_formula(builder, formula->text, &dividend, &divisor);
	builder->trial = false;
	free(dividend);
	free(divisor);
	return ret;
}

/* The first formula whose events the builder's core type has. */
static int choose_formula(struct builder *builder, const struct named_metric *named,
			  struct formula *formula)
{
	const struct pmuuser__core_type *core = &builder->metrics->machine->types[builder->type];
	unsigned int tried = 0;
	int ret = -EOPNOTSUPP;
	struct formula plain;

	(void)pmuuser__fail(EOPNOTSUPP, "%s has no known formula", core->name);
	while (ret == -EOPNOTSUPP && pmuuser__formula(named, core, tried++, formula))
		ret = try_formula(builder, formula);
	/* A set of cycles and instructions has an IPC, even on a core that has a finer one. */
	if (!ret && formula->special && builder->flags & METRICS_FIXED_EVENTS &&
	    builder->uncounted && pmuuser__formula(named, core, tried, &plain) &&
	    !try_formula(builder, &plain) && !builder->uncounted)
		*formula = plain;
	return ret;
}

/* The core types that have a formula, or a negative errno if none has. */
static int types_with(struct builder *builder, const struct named_metric *named)
{
	int ret = pmuuser__fail(EOPNOTSUPP, "this machine has no PMU"), types = 0;
	struct formula formula;

	for (builder->type = 0; builder->type < builder->metrics->machine->nr_types;
	     builder->type++) {
		ret = choose_formula(builder, named, &formula);
		if (ret && ret != -EOPNOTSUPP)
			return ret;
		types |= ret ? 0 : (int)BIT(builder->type);
	}
	return types ?: ret;
}

static int find_metric(const struct pmuuser_metrics *metrics, const char *name)
{
	for (unsigned int i = 0; i < metrics->count; i++)
		if (!pmuuser__compare_names(metrics->metrics[i].name, name))
			return (int)i;
	return -1;
}

static int too_many(void)
{
	return pmuuser__fail(E2BIG, "too many metrics: a list holds at most %d",
			     PMUUSER_MAX_METRICS);
}

/* Returns its index. */
static int add_named(struct builder *builder, const struct named_metric *named)
{
	struct pmuuser_metrics *metrics = builder->metrics;
	const struct pmuuser__core_type *cores = metrics->machine->types;
	char name[NAME_BYTES], first[FORMULA_SIZE] = "";
	uint32_t outer_needs = builder->needs;
	struct formula formula;
	struct metric *metric;
	int ret, types;

	(void)snprintf(name, sizeof(name), "%s%s", named->name, builder->modifiers);
	ret = find_metric(metrics, name);
	if (ret >= 0)
		return ret;
	types = types_with(builder, named);
	if (types < 0)
		return pmuuser__fail(-types, "there is no '%s' here: %s", name, pmuuser_error());
	if (metrics->count == MAX_METRICS)
		return too_many();

	metric = &metrics->metrics[metrics->count++];
	memcpy(metric->name, name, sizeof(name));
	metric->unit = named->unit;
	metric->uniform = (uint32_t)types == all_types(metrics->machine);
	builder->qualified = false;
	builder->needs = 0;
	for (ret = 0; types && !ret; types &= types - 1) {
		unsigned int type = __builtin_ctz(types);

		builder->type = type;
		ret = choose_formula(builder, named, &formula) ?:
			      compile_formula(builder, formula.text, &metric->dividend[type],
					      &metric->divisor[type]);
		if (!ret && !first[0])
			stpcpy(first, formula.text);
		if (!ret && (strcmp(first, formula.text) != 0 || builder->qualified ||
			     (strchr(formula.text, '#') &&
			      pmuuser__slots(&cores[type]) != pmuuser__slots(cores))))
			metric->uniform = false;
	}
	metric->needs = builder->needs;
	builder->needs = outer_needs;
	return ret ?: (int)metrics->count - 1;
}

/* Copy @text up to any modifiers, which become the builder's, and give our name for it. */
static const char *without_modifiers(struct builder *builder, const char *text,
				     char name[NAME_BYTES])
{
	builder->modifiers = strchrnul(text, ':');
	(void)snprintf(name, NAME_BYTES, "%.*s", (int)(builder->modifiers - text), text);
	return pmuuser__metric_synonym(name);
}

static bool find_named(struct builder *builder, const char *text, struct named_metric *named)
{
	char buffer[NAME_BYTES];

	return pmuuser__find_metric(without_modifiers(builder, text, buffer), named);
}

/* A user's own */

static const struct pmuuser__event *find_label(const struct pmuuser__events *events,
					       const char *name)
{
	for (unsigned int i = 0; events && i < events->count; i++)
		if (events->event[i].labelled &&
		    !pmuuser__compare_names(events->event[i].name, name))
			return &events->event[i];
	return NULL;
}

static bool knows_name(void *arg, const char *text)
{
	struct builder *builder = arg;
	const struct pmuuser_metrics *metrics = builder->metrics;
	struct named_metric named;
	char name[NAME_BYTES];

	without_modifiers(builder, text, name);
	if (strchr(builder->modifiers, '-'))
		return false;
	return !pmuuser__compare_names(text, "#slots") || find_label(metrics->events, text) ||
	       find_metric(metrics, text) >= 0 || find_named(builder, text, &named) ||
	       pmuuser__is_event(metrics->machine, name) || pmuuser__is_device_metric(text, false);
}

static int add_device(void *arg, const struct device_formula *formula);

static int bind_name(void *arg, const char *name)
{
	struct builder *builder = arg;
	struct pmuuser_metrics *metrics = builder->metrics;
	const struct pmuuser__event *labelled = find_label(metrics->events, name);
	int ret = find_metric(metrics, name);
	struct pmuuser__events *events;
	struct named_metric named;

	if (!pmuuser__compare_names(name, "#slots"))
		return bind_slots(builder, all_types(metrics->machine));
	if (labelled)
		return bind_event(builder, labelled, labelled->types);
	if (ret < 0 && pmuuser__is_device_metric(name, false)) {
		ret = pmuuser__device_formulas("/sys", metrics->machine, name, add_device, builder);
		if (ret < 0)
			return ret;
	}
	if (ret >= 0 || find_named(builder, name, &named)) {
		ret = ret >= 0 ? ret : add_named(builder, &named);
		if (ret < 0)
			return ret;
		builder->needs |= metrics->metrics[ret].needs;
		return add_operand(metrics, &(struct operand){ OPERAND_METRIC, .index = ret });
	}
	ret = parse_one(builder, name, &events);
	if (!ret)
		ret = bind_event(builder, &events->event[0], events->event[0].types);
	pmuuser__events_free(events);
	return ret;
}

static int add_own(struct builder *builder, const char *name, const char **text)
{
	struct vocabulary vocabulary = { knows_name, bind_name, builder };
	struct pmuuser_metrics *metrics = builder->metrics;
	struct expression *expression;
	int ret = pmuuser__compile(text, &vocabulary, &expression);

	if (ret)
		return pmuuser__fail(-ret, "in metric '%s': %s", name, pmuuser_error());
	if (find_metric(metrics, name) >= 0)
		ret = pmuuser__fail(EINVAL, "there are two metrics called '%s'", name);
	else if (metrics->count == MAX_METRICS)
		ret = too_many();
	if (ret) {
		free(expression);
		return ret;
	}
	metrics->metrics[metrics->count] =
		(struct metric){ .unit = "", .own = expression, .needs = builder->needs };
	stpcpy(metrics->metrics[metrics->count].name, name);
	return (int)metrics->count++;
}

/* A device metric is such an expression, written for this machine. Returns its index. */
static int add_device(void *arg, const struct device_formula *formula)
{
	const struct builder *outer = arg;
	struct pmuuser_metrics *metrics = outer->metrics;
	struct builder builder = { .metrics = metrics,
				   .flags = outer->flags | METRICS_OF_A_PROGRAM };
	unsigned int first = metrics->events ? metrics->events->count : 0;
	int ret = find_metric(metrics, formula->name);
	const char *text = formula->text;

	if (ret >= 0)
		return ret;
	if (!(outer->flags & (METRICS_OF_A_PROGRAM | METRICS_FIXED_EVENTS)))
		return pmuuser__fail(EOPNOTSUPP,
				     "'%s' is a device metric; count it with 'pmuuser stat'",
				     formula->name);
	ret = add_own(&builder, formula->name, &text);
	if (ret < 0)
		return ret;
	metrics->metrics[ret].unit = formula->unit;
	for (unsigned int i = first + 1; formula->grouped && i < metrics->events->count; i++)
		metrics->events->event[i].joined = !metrics->events->event[i].tool;
	return ret;
}

/* The list */

/* @index may be a failure, which is passed on. */
static int show(struct pmuuser_metrics *metrics, int index)
{
	if (index < 0 || memchr(metrics->shown, index, metrics->nr_shown))
		return index < 0 ? index : 0;
	if (metrics->nr_shown == PMUUSER_MAX_METRICS)
		return too_many();
	metrics->shown[metrics->nr_shown++] = index;
	return 0;
}

static int show_device(void *builder, const struct device_formula *formula)
{
	return show(((struct builder *)builder)->metrics, add_device(builder, formula));
}

static int unknown_metric(const char *name)
{
	struct guess best = { 0 };

	for (struct named_metric named = { 0 }; pmuuser__next_metric(&named);) {
		pmuuser__consider(&best, name, named.group);
		pmuuser__consider(&best, name, named.name);
		pmuuser__consider(&best, name, named.other_groups);
	}
	pmuuser__guess_device_metric(&best, name);
	if (best.name)
		return pmuuser__fail(ENOENT, "unknown metric '%s'; did you mean '%s'?", name,
				     best.name);
	return pmuuser__fail(
		ENOENT,
		"unknown metric '%s'; 'pmuuser list metric' shows them, and one of your own is NAME=EXPRESSION",
		name);
}

/* A group has those of its metrics that this machine can give. */
static int add_group(struct builder *builder, const char *text)
{
	char buffer[NAME_BYTES];
	const char *name = without_modifiers(builder, text, buffer);
	unsigned int members = 0, added = 0;

	for (struct named_metric named = { 0 }; pmuuser__next_metric(&named);) {
		int ret;

		if (!pmuuser__in_group(&named, name))
			continue;
		members++;
		if (types_with(builder, &named) == -EOPNOTSUPP)
			continue;
		ret = show(builder->metrics, add_named(builder, &named));
		if (ret)
			return ret;
		added++;
	}
	if (!members)
		return unknown_metric(name);
	if (added)
		return 0;
	return pmuuser__fail(EOPNOTSUPP, "there is no '%s' here: %s%s", name, pmuuser_error(),
			     pmuuser__compare_names(name, "topdown") ? "" :
								       "; 'stalls' is the nearest");
}

static int take_item(struct builder *builder, const char **text)
{
	size_t length = strspn(*text, NAME_CHARACTERS ":");
	struct named_metric named;
	char name[NAME_BYTES];

	if (length >= NAME_BYTES)
		return pmuuser__fail(EINVAL, "a metric's name is at most %d bytes", NAME_BYTES - 1);
	memcpy(name, *text, length);
	name[length] = '\0';
	*text += length + strspn(*text + length, BLANKS);
	if (length && **text == '=') {
		++*text;
		builder->needs = 0;
		return show(builder->metrics, add_own(builder, name, text));
	}
	if (!length || (**text && !strchr(NAME_CHARACTERS ",", **text)))
		return pmuuser__fail(
			EINVAL, "malformed list of metrics: each is a name, or NAME=EXPRESSION");
	if (find_named(builder, name, &named))
		return show(builder->metrics, add_named(builder, &named));
	if (pmuuser__is_device_metric(name, true))
		return pmuuser__device_formulas("/sys", builder->metrics->machine, name,
						show_device, builder);
	return add_group(builder, name);
}

static int take_list(struct builder *builder, const char *text)
{
	int ret;

	if (strnlen(text, PMUUSER_MAX_LIST + 1) > PMUUSER_MAX_LIST)
		return pmuuser__fail(E2BIG,
				     "the list of metrics is too long: the limit is %d bytes",
				     PMUUSER_MAX_LIST);
	text += strspn(text, BLANKS);
	if (!*text)
		return pmuuser__fail(EINVAL, "the list of metrics is empty; try \"ipc\"");
	do {
		ret = take_item(builder, &text);
		text += strspn(text, BLANKS ",");
	} while (!ret && *text);
	if (!ret && !builder->metrics->events)
		return pmuuser__fail(EINVAL, "the metrics name no event");
	return ret;
}

int pmuuser__metrics_new(struct pmuuser_metrics **result, const struct pmuuser__machine *machine,
			 const char *list, const struct pmuuser__events *events, unsigned int flags)
{
	struct builder builder = { .metrics = calloc(1, sizeof(**result)), .flags = flags };
	int ret = 0;

	*result = NULL;
	if (!builder.metrics)
		return no_memory();
	builder.metrics->machine = machine;
	if (events)
		ret = pmuuser__events_copy(events, ALL_EVENTS, &builder.metrics->events);
	if (!ret)
		ret = list ? take_list(&builder, list) :
			     pmuuser__fail(EINVAL, "the list of metrics is NULL");
	if (ret)
		pmuuser_metrics_close(builder.metrics);
	else
		*result = builder.metrics;
	return ret;
}

void pmuuser_metrics_close(struct pmuuser_metrics *metrics)
{
	if (!metrics || __atomic_fetch_sub(&metrics->sharers, 1, __ATOMIC_ACQ_REL))
		return;
	for (struct metric *metric = metrics->metrics; metrics->count--; metric++) {
		free(metric->own);
		for (unsigned int type = 0; type < PMUUSER_MAX_CORE_TYPES; type++) {
			free(metric->dividend[type]);
			free(metric->divisor[type]);
		}
	}
	pmuuser__events_free(metrics->events);
	free(metrics->asked);
	free(metrics);
}

int pmuuser_list_metric(unsigned int index, struct pmuuser_metric_info *info)
{
	struct builder builder = { .metrics = calloc(1, sizeof(*builder.metrics)),
				   .modifiers = "" };
	/* The index after the last answer's, and its place, so that a listing tries each formula once. */
	static uint32_t last;
	uint32_t known = READ_ONCE(last), from = index >= known >> 16 ? known : 0;
	struct named_metric named = { .next = from & 0xffff };
	unsigned int left = index - (from >> 16);
	int ret;

	if (!builder.metrics)
		return no_memory();
	memset(info, 0, sizeof(*info));
	ret = pmuuser__machine(&builder.metrics->machine);
	while (!ret && pmuuser__next_metric(&named)) {
		int types = types_with(&builder, &named);

		if (types == -ENOMEM)
			ret = types;
		if (types < 0 || left--)
			continue;
		WRITE_ONCE(last, (index + 1) << 16 | named.next);
		*info = (struct pmuuser_metric_info){ .name = named.name,
						      .group = named.group,
						      .description = named.description,
						      .unit = named.unit,
						      .core_types = types,
						      .other_groups = named.other_groups };
		ret = 1;
	}
	free(builder.metrics);
	return ret;
}

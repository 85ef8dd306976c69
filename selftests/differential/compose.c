// SPDX-License-Identifier: GPL-2.0-only
/* Making up a script, and keeping track of whether its events have counters enough. */
#include <string.h>
#include <sys/prctl.h>

#include "../kmod/random.h"
#include "../kmod/upset.h"
#include "script.h"
#include "survey.h"

#define MAX_STRIDES 24
#define MIN_PERIOD 2000
#define MAX_CHILD_CALLS 8
/* Makes a script last for several of perf's rotations. */
#define SLOW_PACE 150

/**
 * struct draft - a script as far as it has got
 * @script: the result
 * @names: events may be tied to a cluster
 * @crowds: there may be too many
 * @pins: events may be pinned
 * @pace: multiplies every spin and period
 * @in_child: the calls are a child's
 * @cpu: where the thread is
 * @home_cpu: where it is in a play that stays at home
 * @open: a bit for each event that is, unless perf has refused it
 * @mapped: and for each that is mapped
 * @kind: INSTRUCTIONS, BRANCHES or CYCLES for each that needs a counter, or NONE
 */
struct draft {
	struct script *script;
	bool names;
	bool crowds;
	bool pins;
	unsigned int pace;
	bool in_child;
	int cpu;
	int home_cpu;
	uint32_t open;
	uint32_t mapped;
	int kind[MAX_EVENTS];
};

static struct call *add_call(struct draft *draft, enum op op, int event, uint64_t arg)
{
	struct call *call = &draft->script->call[draft->script->nr_calls++];

	*call = (struct call){ .op = op, .event = event, .arg = arg };
	call->strides = 1 + below(MAX_STRIDES * draft->pace);
	return call;
}

/* One of the events in @mask, or NONE. */
static int one_of(uint32_t mask)
{
	if (!mask)
		return NONE;
	for (int skip = below(__builtin_popcount(mask)); skip; skip--)
		mask &= mask - 1;
	return __builtin_ctz(mask);
}

static uint64_t some_period(const struct draft *draft)
{
	return (MIN_PERIOD + below(8 * MIN_PERIOD)) * draft->pace;
}

/* Whether @cluster surely has counters for its own open events and, if asked, its guests. */
static bool has_room(const struct draft *draft, int cluster, bool guests)
{
	int need[METER_EVENTS] = {}, general;
	bool pairs = false, needs_cycle_counter = false;

	for (int i = 0; i < draft->script->nr_events; i++) {
		const struct event *event = &draft->script->event[i];

		if (!(draft->open & 1U << i) || draft->kind[i] == NONE)
			continue;
		if (event->attr.exclusive)
			return false;
		if (event->cluster == NONE ? !guests && cluster != survey.home :
					     event->cluster != cluster)
			continue;
		need[draft->kind[i]]++;
		pairs |= event->attr.config1 & STOCK_LONG && !survey.wide[cluster];
		needs_cycle_counter |= draft->kind[i] == CYCLES &&
				       event->attr.config1 == (STOCK_LONG | STOCK_RDPMC);
	}
	/* Each of Apple's events has a few counters that can take it. */
	if (on_apple())
		return need[INSTRUCTIONS] <= 2 && need[BRANCHES] <= 2 && need[CYCLES] <= 4;
	if (needs_cycle_counter && need[CYCLES] > 1)
		return false;
	general = need[INSTRUCTIONS] + need[BRANCHES] + need[CYCLES];
	/* Any event can spoil a pair, and one may stay on a pair while the cycle counter is free. */
	return (pairs ? 2 * general : general - !!need[CYCLES]) <= survey.counters[cluster];
}

static bool all_have_room(const struct draft *draft)
{
	for (int cluster = 0; cluster < survey.nr_clusters; cluster++)
		if (!has_room(draft, cluster, true))
			return false;
	return true;
}

static void choose_software(struct event *event)
{
	/* Not page faults, of which a Cortex-A55 takes more. */
	static const uint64_t configs[] = {
		PERF_COUNT_SW_DUMMY,
		PERF_COUNT_SW_CPU_MIGRATIONS,
		PERF_COUNT_SW_CPU_MIGRATIONS,
		PERF_COUNT_SW_TASK_CLOCK,
	};

	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PICK(configs);
	event->attr.exclude_kernel = event->attr.config != PERF_COUNT_SW_CPU_MIGRATIONS;
	event->measure = event->attr.config == PERF_COUNT_SW_TASK_CLOCK ? KERNEL : WORK_ALONE;
}

static uint64_t raw_number(int kind)
{
	static const uint8_t pmuv3[] = { [INSTRUCTIONS] = 0x08, [BRANCHES] = 0x21, [CYCLES] = 0x11 };
	static const uint8_t apple[] = { [INSTRUCTIONS] = 0x8c, [BRANCHES] = 0x8d, [CYCLES] = 0x02 };

	return on_apple() ? apple[kind] : pmuv3[kind];
}

/* Choose among the ways to ask for @kind. */
static void spell(struct event *event, int kind)
{
	struct perf_event_attr *attr = &event->attr;
	bool named = event->cluster != NONE && event->cpu == NONE;
	uint64_t pmu = named ? survey.cluster[event->cluster].perf_type : 0;

	/* What the generic branch event counts depends on the kernel and the core. */
	if (kind == BRANCHES || one_in(3)) {
		attr->type = named ? pmu : PERF_TYPE_RAW;
		attr->config = raw_number(kind);
	} else if (kind == INSTRUCTIONS && !named && !on_apple() && one_in(4)) {
		/* On the model every instruction is one access. */
		attr->type = PERF_TYPE_HW_CACHE;
		attr->config = PERF_COUNT_HW_CACHE_L1I;
	} else {
		attr->type = PERF_TYPE_HARDWARE;
		attr->config = pmu << 32 | (kind == CYCLES ? PERF_COUNT_HW_CPU_CYCLES :
							     PERF_COUNT_HW_INSTRUCTIONS);
	}
}

static void choose_hardware(const struct draft *draft, struct event *event, int kind)
{
	struct perf_event_attr *attr = &event->attr;
	const struct script *script = draft->script;

	if (event->cpu == NONE && draft->names && one_in(3))
		event->cluster = below(survey.nr_clusters);
	spell(event, kind);
	attr->exclude_kernel = !one_in(12);
	attr->exclude_guest = !one_in(4);
	attr->exclusive = draft->crowds && event->leader == NONE && one_in(100);
	attr->config1 = one_in(3) ? STOCK_RDPMC : 0;
	/* "pmuuser run" accepts both bits at once where stock perf does not. */
	if (one_in(8) && !(script->under_run && attr->config1))
		attr->config1 |= STOCK_LONG;
	event->measure = !attr->exclude_kernel ? KERNEL : kind == CYCLES ? CORE_TYPE : WORK_ALONE;

	/* The model's overflows of branches come a little late. */
	if (kind == BRANCHES || event->measure == KERNEL || (kind == CYCLES && script->steered) ||
	    one_in(2))
		return;
	attr->sample_period = some_period(draft);
	attr->sample_type = PERF_SAMPLE_IP;
	event->signals = one_in(2);
	attr->sigtrap = script->steered && one_in(4);
	attr->remove_on_exec |= attr->sigtrap;
}

/* Ask for something that a driver, or perf, refuses. */
static void spoil(struct perf_event_attr *attr)
{
	/* Both bits at once are a second reason to refuse, which the module waives. */
	attr->config1 &= ~STOCK_LONG;
	switch (below(4)) {
	case 0:
		attr->exclude_idle = 1;
		break;
	case 1:
		attr->type = PERF_TYPE_HARDWARE;
		attr->config = one_in(2) ? PERF_COUNT_HW_REF_CPU_CYCLES : PERF_COUNT_HW_MAX;
		break;
	case 2:
		attr->type = PERF_TYPE_HW_CACHE;
		attr->config = PERF_COUNT_HW_CACHE_MAX;
		break;
	default:
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	}
}

/* The module accepts three things that stock perf may not. Each has an equal that it does. */
static struct perf_event_attr for_stock(const struct event *event, int kind)
{
	struct perf_event_attr attr = event->attr;
	bool plain = event->cluster == NONE, any_wide = false;

	if (attr.type == PERF_TYPE_HARDWARE && attr.config >> 32 && linux_is_before(6, 6)) {
		attr.type = attr.config >> 32;
		attr.config = raw_number(kind);
	}
	if (plain && on_apple())
		attr.exclude_guest = 1;
	for (int cluster = 0; cluster < survey.nr_clusters; cluster++)
		any_wide |= survey.wide[cluster];
	/* Where the driver has direct reads, a reader of cycles is never chained. */
	if (plain && any_wide && !survey.wide[survey.home] &&
	    !(kind == CYCLES && attr.config1 & STOCK_RDPMC && !linux_is_before(5, 17)))
		attr.config1 &= ~STOCK_LONG;
	return attr;
}

/* The part of a new event that is the same for hardware and software. */
static void choose_place(const struct draft *draft, struct event *event)
{
	const struct script *script = draft->script;
	struct perf_event_attr *attr = &event->attr;
	int other = one_in(2) ? one_of(draft->open) : NONE;

	*event = (struct event){ .cpu = NONE, .leader = NONE, .cluster = NONE };
	event->group = event - script->event;
	attr->size = sizeof(*attr);
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			    PERF_FORMAT_ID | (one_in(3) ? PERF_FORMAT_GROUP : 0);
	attr->exclude_hv = 1;
	attr->disabled = one_in(4);
	attr->enable_on_exec = attr->disabled && one_in(2);
	attr->remove_on_exec = !attr->enable_on_exec && one_in(24);

	if (other != NONE) {
		event->group = script->event[other].group;
		event->leader = draft->open & 1U << event->group ? event->group : other;
		event->cpu = script->event[other].cpu;
		attr->inherit = script->event[other].attr.inherit;
	} else {
		event->cpu = draft->names && one_in(12) ? (int)below(nr_cpus()) : NONE;
		attr->pinned = draft->pins && one_in(4);
		/* "pmuuser run" stops perf from swapping contexts, which would show in periods. */
		attr->inherit = !script->under_run && one_in(2);
	}
	if (event->cpu != NONE)
		event->cluster = cluster_of(event->cpu) - survey.cluster;
}

static void note_crowding(const struct draft *draft)
{
	draft->script->crowded |= !all_have_room(draft);
	for (int cluster = 0; cluster < survey.nr_clusters; cluster++)
		if (!has_room(draft, cluster, false))
			draft->script->overfull |= 1U << cluster;
}

static bool may_witness(const struct script *script, const struct event *event)
{
	int witnesses = 0;

	for (int i = 0; i < script->nr_events; i++)
		witnesses += script->event[i].witness;
	/* A software leader gets its first state back when a hardware event joins it. */
	if (event->leader != NONE && !script->event[event->leader].witness)
		return false;
	/* Until Linux 6.2 dummies had a context apart, so perf would swap the witnesses' more. */
	if (event->attr.inherit && linux_is_before(6, 2))
		return false;
	/* The times of a pinned group stand still while it is in error. */
	return witnesses < 2 && event->measure == WORK_ALONE && event->cpu == NONE &&
	       !event->attr.pinned;
}

static void add_map(struct draft *draft, int index)
{
	add_call(draft, MAP, index, 0);
	draft->mapped |= 1U << index;
}

static void add_open(struct draft *draft)
{
	static const int kinds[] = { INSTRUCTIONS, INSTRUCTIONS, BRANCHES, CYCLES, NONE };
	struct script *script = draft->script;
	int index = script->nr_events, *kind = &draft->kind[index];
	struct event *event = &script->event[index];

	if (index == MAX_EVENTS || draft->in_child)
		return;
	script->nr_events++;
	do {
		draft->open &= ~(1U << index);
		choose_place(draft, event);
		*kind = PICK(kinds);
		if (*kind == NONE)
			choose_software(event);
		else
			choose_hardware(draft, event, *kind);
		draft->open |= 1U << index;
	} while (!draft->crowds && !all_have_room(draft));

	if (*kind != NONE && one_in(24)) {
		spoil(&event->attr);
		event->measure = KERNEL;
	}
	event->stock_attr = for_stock(event, *kind);
	event->witness = (draft->names || draft->crowds) && *kind == INSTRUCTIONS &&
			 may_witness(script, event);
	script->pinned_guests |= *kind != NONE && event->cluster == NONE &&
				 script->event[event->group].attr.pinned;
	note_crowding(draft);
	add_call(draft, OPEN, index, 0);
	if ((event->attr.sample_period || event->attr.config1 & STOCK_RDPMC) && !one_in(4))
		add_map(draft, index);
}

static void add_close(struct draft *draft)
{
	int index = one_of(draft->open);

	if (index == NONE || draft->in_child)
		return;
	add_call(draft, READ, index, 0);
	add_call(draft, CLOSE, index, 0);
	draft->open &= ~(1U << index);
	draft->mapped &= ~(1U << index);
}

/* Always to another CPU, so that every play has the same number of migrations. */
static void add_move(struct draft *draft)
{
	const struct cluster *home = &survey.cluster[survey.home];
	int cpu;

	do
		cpu = below(nr_cpus());
	while (cpu == draft->cpu);
	draft->cpu = cpu;
	draft->home_cpu = draft->home_cpu == home->first_cpu ? home->last_cpu : home->first_cpu;
	add_call(draft, MOVE, NONE, cpu)->home_cpu = draft->home_cpu;
}

static void add_ioctl(struct draft *draft)
{
	const unsigned long requests[][2] = {
		{ PERF_EVENT_IOC_ENABLE, below(2) },
		{ PERF_EVENT_IOC_ENABLE, below(2) },
		{ PERF_EVENT_IOC_DISABLE, below(2) },
		{ PERF_EVENT_IOC_RESET, below(2) },
		{ PERF_EVENT_IOC_PERIOD, some_period(draft) },
		{ draft->script->steered ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_ENABLE, 1 },
	};
	const unsigned long *chosen = PICK(requests);
	int index = one_of(draft->open);

	/* Linux itself may warn of a new period for an event that exec has removed. */
	if (index == NONE ||
	    (chosen[0] == PERF_EVENT_IOC_PERIOD && draft->script->event[index].attr.remove_on_exec))
		return;
	add_call(draft, IOCTL, index, chosen[1])->request = chosen[0];
}

static void add_read(struct draft *draft)
{
	/* A child has none of the mappings. */
	bool peek = draft->mapped && !draft->in_child && one_in(2);

	if (draft->open)
		add_call(draft, peek ? PEEK : READ, one_of(peek ? draft->mapped : draft->open), 0);
}

static void add_any(struct draft *draft);

static void add_fork(struct draft *draft)
{
	struct call *fork = add_call(draft, FORK, NONE, 0);
	struct draft child = *draft;
	int first = draft->script->nr_calls;

	child.in_child = true;
	for (int left = 1 + below(MAX_CHILD_CALLS); left; left--)
		add_any(&child);
	fork->arg = draft->script->nr_calls - first;
}

static void add_rarity(struct draft *draft)
{
	int choice = below(8);

	if (choice < 3 && !draft->in_child) {
		add_fork(draft);
	} else if (choice < 4) {
		add_call(draft, EXEC, NONE, 0);
		draft->mapped = 0;
	} else if (choice < 6) {
		add_call(draft, NAP, NONE, below(2000000));
	} else {
		add_call(draft, PRCTL, NONE, 0)->request = one_in(3) ? PR_TASK_PERF_EVENTS_DISABLE :
								       PR_TASK_PERF_EVENTS_ENABLE;
	}
}

static void add_any(struct draft *draft)
{
	static void (*const choices[])(struct draft *) = {
		add_move, add_move,  add_move,	add_move,   add_open,
		add_open, add_close, add_ioctl, add_ioctl,  add_ioctl,
		add_read, add_read,  add_read,	add_rarity, add_rarity,
	};

	PICK(choices)(draft);
}

void compose(struct script *script)
{
	struct draft draft = { .script = script, .cpu = NONE, .home_cpu = NONE };
	int length = 10 + below(50);

	memset(script, 0, sizeof(*script));
	draft.names = one_in(3);
	draft.crowds = one_in(3);
	/* Only without pinned guests does a crowded cluster promise its own events anything. */
	draft.pins = !(draft.names && draft.crowds) || one_in(3);
	draft.pace = draft.crowds && one_in(4) ? SLOW_PACE : 1;
	script->steered = !draft.names && !draft.crowds && one_in(2);
	script->under_run = one_in(5);

	add_move(&draft);
	for (int left = 1 + below(draft.crowds ? MAX_EVENTS - 4 : 4); left; left--)
		add_open(&draft);
	for (length += script->nr_calls; script->nr_calls < length;)
		add_any(&draft);
	for (int i = 0; i < script->nr_events; i++) {
		if (draft.mapped & 1U << i)
			add_call(&draft, PEEK, i, 0)->strides = 1;
		if (draft.open & 1U << i)
			add_call(&draft, READ, i, 0)->strides = 1;
	}
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Taking over plain perf events, which would count on one type of core alone.
 *
 * perf offers such an event to each PMU in turn until one does not say -ENOENT.
 * The stock drivers come before ours on some kernels and after it on others, so
 * whoever sees it first decides, and leaves the verdict in the event.
 *
 * An event that names a PMU in the high half of its config goes straight there,
 * with that half cleared, and looks the same. Where the stock drivers accept
 * those, a second PMU at the head of the list sees which events are plain.
 *
 * perf lets a group have the events of one hardware PMU. So whatever joins an
 * adopted event is adopted too, even if it counts on some core types alone.
 */
#include <linux/moduleparam.h>

#include "adopt.h"
#include "compat.h"
#include "flex.h"
#include "generic.h"
#include "machine.h"
#include "perf_core.h"
#include "thread.h"

/* The PMUv3 driver's terms. Others it has are for a threshold. */
#define CONFIG1_LONG BIT(0)
#define CONFIG1_RDPMC BIT(1)

static bool adopt;
module_param(adopt, bool, 0644);
MODULE_PARM_DESC(adopt, "Make everyone's plain perf events follow their threads (default N)");

/* Their addresses are the verdicts, in perf_event::pmu_private. */
static char adopted, left_alone, forwarded;
static bool enabled;

/* What the driver of @type makes of @event. */
static int stock_code(struct perf_event *event, const struct pmuuser_type *type)
{
	struct pmu *pmu = event->pmu;
	int flags = event->hw.flags, code;

	event->pmu = &type->pmu->pmu;
	code = type->map_event(event);
	event->pmu = pmu;
	event->hw.flags = flags;
	return code;
}

/* Fill in @code for the core types that count @event, and return those. */
u32 pmuuser_adopt_translate(struct perf_event *event, u16 code[PMUUSER_ABI_TYPES])
{
	u16 generic = pmuuser_generic_code(pmuuser_generic_of(&event->attr), pmuuser_all_types());
	const struct pmuuser_type *type;
	u32 types = 0, accepted = 0;

	for_each_core_type(type) {
		int mapped = generic ?: stock_code(event, type);

		if (mapped < 0 || mapped > U16_MAX)
			continue;
		/* Older drivers map this one, and refuse it only when it is to be placed. */
		if (mapped && mapped == pmuuser_machine.family->chain)
			continue;
		code[type->index] = mapped;
		accepted |= BIT(type->index);
		if (pmuuser_machine.family->eligible(type, mapped))
			types |= BIT(type->index);
	}
	/* A driver lets a group have a raw event that no core admits to. */
	return types || event->group_leader == event ? types : accepted;
}

bool pmuuser_adopt_wants_reads(const struct perf_event_attr *attr)
{
	return COMPAT_DRIVER_GRANTS && attr->config1 & CONFIG1_RDPMC &&
	       !pmuuser_machine.family->el0_can_write;
}

/* Whether we can do all that @attr asks of a stock driver. Counts always have 64 bits. */
bool pmuuser_adopt_understands(const struct perf_event_attr *attr)
{
	return !(attr->config1 & ~(CONFIG1_LONG | CONFIG1_RDPMC)) && !attr->config2;
}

/* A reader that asks for a whole 64-bit register must get that, or the driver's refusal. */
bool pmuuser_adopt_needs_cycle_counter(const struct perf_event_attr *attr)
{
	return pmuuser_adopt_wants_reads(attr) && attr->config1 & CONFIG1_LONG &&
	       pmuuser_slot_format(0).page_width < 64;
}

/* The core types on which we could count @event as its driver would. */
static u32 could_count(struct perf_event *event)
{
	u16 code[PMUUSER_ABI_TYPES];
	u32 types;

	/* A child's is as its parent is, and one that is bound to a CPU is whole already. */
	if (event->parent || event->cpu >= 0 || !pmuuser_perf_is_from_user())
		return 0;
	if (!pmuuser_adopt_understands(&event->attr) || pmuuser_perf_check(event))
		return 0;
	types = pmuuser_adopt_translate(event, code);
	if (types && pmuuser_adopt_needs_cycle_counter(&event->attr) &&
	    (pmuuser_machine.shunned ||
	     code[__ffs(types)] != pmuuser_machine.family->generic[PMUUSER_GENERIC_CYCLES]))
		return 0;
	return types;
}

static bool should_adopt(struct perf_event *event)
{
	/* Pairs with pmuuser_adopt_enable(). */
	if (!smp_load_acquire(&enabled))
		return false;
	if (pmuuser_flex_has_group(event))
		return could_count(event);
	return (READ_ONCE(adopt) || pmuuser_thread_is_under_run()) &&
	       could_count(event) == pmuuser_all_types();
}

/* If a driver changes an event's type as it declines it, perf tries that type's PMU. */
static bool forward(struct perf_event *event)
{
	if (!pmuuser_flex_has_group(event) || !could_count(event))
		return false;
	event->hw.config = event->attr.type;
	event->attr.type = pmuuser_perf_our_type();
	event->pmu_private = &forwarded;
	return true;
}

/* Whether @event was written for a stock PMU. If it was forwarded, it gets its type back. */
bool pmuuser_adopt_receive(struct perf_event *event)
{
	if (event->pmu_private == &forwarded)
		event->attr.type = event->hw.config;
	return event->attr.type != event->pmu->type;
}

bool pmuuser_is_plain(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	       attr->type == PERF_TYPE_RAW;
}

static void decide(struct perf_event *event)
{
	if (!event->pmu_private)
		event->pmu_private = should_adopt(event) ? &adopted : &left_alone;
}

/* Whether a stock driver must pass @event by. */
bool pmuuser_adopt_declines(struct perf_event *event)
{
	if (!pmuuser_is_plain(&event->attr))
		return event->attr.type == event->pmu->type && forward(event);
	if (!(event->pmu->capabilities & PERF_PMU_CAP_EXTENDED_HW_TYPE))
		decide(event);
	else if (!event->pmu_private)
		event->pmu_private = &left_alone;
	return event->pmu_private == &adopted;
}

/* Whether our PMU is to take a plain @event. One with no verdict has named that PMU. */
bool pmuuser_adopt_accepts(const struct perf_event *event)
{
	return event->pmu_private == &adopted ||
	       (!event->pmu_private && !event->parent && event->attr.type != PERF_TYPE_RAW);
}

static int screen_event_init(struct perf_event *event)
{
	if (pmuuser_is_plain(&event->attr))
		decide(event);
	return -ENOENT;
}

static struct pmu screen = {
	.task_ctx_nr = perf_sw_context,
	.event_init = screen_event_init,
};

/* After our own PMU, so as to come before it wherever that comes before the stock ones. */
int __init pmuuser_adopt_init(void)
{
	return perf_pmu_register(&screen, KBUILD_MODNAME "_screen", -1);
}

void pmuuser_adopt_enable(bool on)
{
	/* An event that sees this sees all that loading has set up. */
	smp_store_release(&enabled, on);
}

/* Also waits for every event_init() that is under way. */
void pmuuser_adopt_exit(void)
{
	perf_pmu_unregister(&screen);
}

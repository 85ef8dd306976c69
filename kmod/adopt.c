// SPDX-License-Identifier: GPL-2.0-only
/*
 * Adopting plain perf events, which name no PMU and so would count on one type of core.
 *
 * Such an event stays with the stock PMU that accepts it, its home. All that
 * adoption adds is a visa, with which guest.c runs it on the other clusters.
 *
 * An event that names a PMU in the high half of its config goes straight there
 * with that half cleared, and then looks plain. So a screen, which is a PMU that
 * perf asks first and that takes nothing, marks the events that really are.
 */
#include <linux/moduleparam.h>

#include "adopt.h"
#include "compat.h"
#include "machine.h"
#include "perf_core.h"
#include "pmuv3.h"
#include "thread.h"

/* The PMUv3 driver's "long" and "rdpmc". Apple's driver ignores config1. */
#define CONFIG1_LONG BIT(0)
#define CONFIG1_RDPMC BIT(1)

#define driver_is_long(type) ((type)->pmu->pmuver >= PMUVER_V3P5)

static bool adopt = true;
module_param(adopt, bool, 0644);
MODULE_PARM_DESC(adopt, "Make plain perf events count on every type of core (default Y)");

unsigned long pmuuser_first_mark __ro_after_init;

/* The number that the driver of @type gives @event, or an error if it would refuse it. */
static int ask_driver(struct perf_event *event, const struct pmuuser_type *type)
{
	u64 config1 = event->attr.config1;
	struct pmu *home = event->pmu;
	int flags = event->hw.flags, code;

	/* Nobody else can see the event yet. */
	event->pmu = &type->pmu->pmu;
	event->attr.config1 &= ~CONFIG1_LONG;
	code = type->pmu->set_event_filter(&event->hw, &event->attr) ?: type->map_event(event);
	event->attr.config1 = config1;
	event->hw.flags = flags;
	event->pmu = home;
	return code;
}

/*
 * Older drivers count branches by a number that only some cores have. If they all have ours,
 * use that. "pmuuser run" also serves the generic events that no driver has a number for.
 */
static void use_common_code(struct perf_event *event, const struct pmuuser_type *home)
{
	u16 code = pmuuser_generic_code(pmuuser_generic_of(&event->attr), pmuuser_all_types());
	const struct pmuuser_type *type;
	u32 mapped = 0;

	for_each_core_type(type)
		mapped |= code && ask_driver(event, type) >= 0 ? BIT(type->index) : 0;
	if (!code || mapped == pmuuser_all_types() ||
	    !(mapped ? mapped & BIT(home->index) : pmuuser_thread_is_under_run(current)))
		return;
	event->attr.type = PERF_TYPE_RAW;
	event->attr.config = code;
}

/* Whether a 64-bit count had better be made from one 32-bit counter, as any other count is. */
static bool should_shorten(struct perf_event *event, const struct pmuuser_type *home, int code)
{
	const struct pmuuser_family *family = pmuuser_machine.family;
	const struct pmuuser_type *type;
	bool any_long = false;

	if (driver_is_long(home) || !(event->attr.config1 & CONFIG1_LONG))
		return false;
	for_each_core_type(type)
		any_long |= driver_is_long(type);
	/* The home's driver would chain two counters, which 64-bit ones cannot do. */
	if (!COMPAT_DRIVER_GRANTS || !(event->attr.config1 & CONFIG1_RDPMC))
		return any_long;
	/* A reader gets the cycle counter or nothing. Its page will tell it the true width. */
	if (code >= 0)
		return pmuuser_thread_slots(event->hw.target) & BIT(family->cycle_slot);
	return any_long || pmuuser_thread_is_under_run(current);
}

/* Apple's driver may insist that KVM's guests be left out. */
static void waive_exclude_guest(struct perf_event *event, const struct pmuuser_type *home)
{
	if (event->attr.exclude_guest || !home->pmu->set_event_filter(&event->hw, &event->attr))
		return;
	event->attr.exclude_guest = 1;
	if (home->pmu->set_event_filter(&event->hw, &event->attr))
		event->attr.exclude_guest = 0;
}

/* The home's driver has accepted @event as number @code. */
static void issue_visa(struct perf_event *event, const struct pmuuser_type *home, u16 code)
{
	const struct pmuuser_family *family = pmuuser_machine.family;
	struct pmuuser_visa *visa = pmuuser_visa(event);
	bool is_long = event->hw.flags & ARMPMU_EVT_64BIT;
	const struct pmuuser_type *type;

	*visa = (struct pmuuser_visa){};
	/* The driver counts the users of branch records for each PMU. */
	if (has_branch_stack(event))
		return;
	if (event->attr.type == PERF_TYPE_RAW && family->is_portable && !family->is_portable(code))
		return;

	for_each_core_type(type) {
		int there = type == home ? -ENOENT : ask_driver(event, type);

		/* A driver takes any raw number. Never add a true count to a false zero. */
		if (there < 0 || !family->eligible(type, there) != !family->eligible(home, code))
			continue;
		if (driver_is_long(type) != driver_is_long(home)) {
			/* Its CPUs differ in width, which only its own driver allows for. */
			if (driver_is_long(type) != (type->width == 64))
				continue;
			if (driver_is_long(type) != is_long)
				visa->resize |= BIT(type->index);
		}
		visa->recode[type->index] = there ^ code;
		visa->types |= BIT(type->index);
	}
}

/* The driver's map_event(), which is its first look at a new event. It may look twice. */
int pmuuser_adopt_map(struct perf_event *event)
{
	const struct pmuuser_type *home = pmuuser_type_of_pmu(event->pmu);
	struct perf_event_attr *attr = &event->attr;
	const struct pmuuser_type *named = NULL;
	int code;

	/* Before Linux 5.13 perf leaves the high half to the drivers, which make nothing of it. */
	if (pmuuser_machine.nr_types > 1 && pmuuser_is_generic(attr))
		named = pmuuser_type_numbered(upper_32_bits(attr->config));
	if (named && named != home)
		return -ENOENT;
	if (named) {
		attr->config = lower_32_bits(attr->config);
		event->pmu_private = NULL;
	}

	if (event->parent && pmuuser_is_adopted(event->parent)) {
		event->pmu_private = pmuuser_mark(PMUUSER_ADOPTED);
		*pmuuser_visa(event) = *pmuuser_visa(event->parent);
	}
	if (!event->parent && !pmuuser_is_adopted(event) &&
	    event->group_leader->attr.type == PERF_TYPE_SOFTWARE)
		event->group_leader->pmu_private = pmuuser_mark(PMUUSER_AT_HOME);
	if (event->parent || !pmuuser_is_adopted(event))
		return home->map_event(event);

	waive_exclude_guest(event, home);
	use_common_code(event, home);
	code = home->map_event(event);
	if (code != -ENOENT && should_shorten(event, home, code)) {
		attr->config1 &= ~CONFIG1_LONG;
		event->hw.flags &= ~ARMPMU_EVT_64BIT;
		code = home->map_event(event);
	}
	if (code >= 0)
		issue_visa(event, home, code);
	return code;
}

static bool should_adopt(const struct perf_event *event)
{
	/* One that is bound to a CPU is whole already. */
	if (event->cpu >= 0 || !pmuuser_perf_is_from_user())
		return false;
	/* The threads that stop the machine are among these: see pmuuser_guest_install(). */
	if (event->hw.target->flags & PF_NO_SETAFFINITY)
		return false;
	return event->pmu_private || pmuuser_thread_is_under_run(current) ||
	       (READ_ONCE(adopt) && pmuuser_machine.nr_types > 1);
}

/* An event that has a mark already was a flexible one of our PMU's. */
static int screen_event_init(struct perf_event *event)
{
	if (!event->parent &&
	    (pmuuser_is_generic(&event->attr) || event->attr.type == PERF_TYPE_RAW))
		event->pmu_private =
			pmuuser_mark(should_adopt(event) ? PMUUSER_ADOPTED : PMUUSER_AT_HOME);
	return -ENOENT;
}

static struct pmu screen = {
	.task_ctx_nr = perf_sw_context,
	.event_init = screen_event_init,
};

int __init pmuuser_adopt_init(void)
{
	/* Odd, unlike any pointer, and unlike the marks that an earlier load has left. */
	pmuuser_first_mark = ktime_get_ns() << 3 | 1;
	return pmuuser_perf_register_first(&screen, KBUILD_MODNAME "_screen");
}

/* Also waits for every event_init() that is under way. */
void pmuuser_adopt_exit(void)
{
	perf_pmu_unregister(&screen);
}

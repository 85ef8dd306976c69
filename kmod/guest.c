// SPDX-License-Identifier: GPL-2.0-only
/*
 * Running adopted events as guests, on the clusters that are not their home.
 *
 * perf schedules them, and the driver starts, stops and reads them, as at home.
 * These wrappers only let perf offer them on a foreign CPU, and seat them in that
 * CPU's own PMU. Stock perf would count nothing there, so whatever they get is gain.
 *
 * perf calls the wrappers with interrupts off and the thread's context locked.
 */
#include <linux/stop_machine.h>

#include "adopt.h"
#include "compat.h"
#include "cpu.h"
#include "driver.h"
#include "machine.h"
#include "perf_core.h"

/**
 * struct host - one CPU's guests
 * @guests: how many have counters
 * @disables: how many foreign PMUs perf has disabled
 * @halted: the local PMU is disabled on their behalf
 * @had_reader: a guest that reads its counter directly has left it meanwhile
 * @refused: the group that perf is backing out of, if it is to be excused
 * @excused: the group that was excused last, until perf has moved on
 */
struct host {
	unsigned int guests;
	unsigned int disables;
	bool halted;
	bool had_reader;
	struct perf_event *refused;
	struct perf_event *excused;
};

static DEFINE_PER_CPU(struct host, hosts);

/* The operations that every cluster's driver shares. */
static struct pmu stock __ro_after_init;

/* A CPU that is still coming online has no type, and is left to the driver. */
static __always_inline bool is_foreign(const struct pmu *pmu)
{
	const struct pmuuser_type *type = pmuuser_cpu_type();

	return type && pmu != &type->pmu->pmu;
}

static struct pmu_hw_events *local_events(void)
{
	return this_cpu_ptr(pmuuser_cpu_type()->pmu->hw_events);
}

static bool is_pinned(const struct perf_event *event)
{
	return event->group_leader->attr.pinned;
}

static __always_inline bool may_visit(struct perf_event *event)
{
	return pmuuser_is_adopted(event) &&
	       pmuuser_visa(event)->types & BIT(pmuuser_cpu_type()->index);
}

static void halt(struct host *host)
{
	if (!host->halted)
		pmuuser_perf_disable(&pmuuser_cpu_type()->pmu->pmu);
	host->halted = true;
}

static noinline void end_halt(struct host *host)
{
	if (unlikely(host->had_reader) && !host->guests)
		pmuuser_machine.family->review_access(NULL);
	host->had_reader = false;
	host->halted = false;
	pmuuser_perf_enable(&pmuuser_cpu_type()->pmu->pmu);
}

static noinline void end_excuse(struct host *host)
{
	pmuuser_perf_end_excuse(host->excused);
	host->excused = NULL;
}

static notrace void wrap_pmu_disable(struct pmu *pmu)
{
	struct host *host;

	if (!is_foreign(pmu))
		return stock.pmu_disable(pmu);
	host = this_cpu_ptr(&hosts);
	host->disables++;
	if (host->guests)
		halt(host);
}

static noinline void enable_after_excuse(struct pmu *pmu);

static notrace void wrap_pmu_enable(struct pmu *pmu)
{
	struct host *host = this_cpu_ptr(&hosts);

	if (unlikely(host->excused))
		return enable_after_excuse(pmu);
	if (!is_foreign(pmu))
		return stock.pmu_enable(pmu);
	if (!--host->disables && host->halted)
		end_halt(host);
}

/* Apart, so that the usual case needs no stack frame. */
static noinline void enable_after_excuse(struct pmu *pmu)
{
	end_excuse(this_cpu_ptr(&hosts));
	wrap_pmu_enable(pmu);
}

/* The driver works a counter as the event's flags say. Calling this again undoes it. */
static __always_inline void resize(struct perf_event *event)
{
	if (unlikely(pmuuser_visa(event)->resize & BIT(pmuuser_cpu_type()->index)) &&
	    pmuuser_driver_slots(BIT(event->hw.idx)) & ~pmuuser_machine.family->fixed_slots)
		event->hw.flags ^= ARMPMU_EVT_64BIT;
}

/* The local PMU is disabled for these two. */
static __always_inline int seat(struct perf_event *event, bool start)
{
	u16 recode = pmuuser_visa(event)->recode[pmuuser_cpu_type()->index];
	struct pmu_hw_events *hw_events = local_events();
	int idx;

	event->hw.config_base ^= recode;
	idx = pmuuser_driver_pick_away(hw_events, event);
	if (idx < 0) {
		event->hw.config_base ^= recode;
		return idx;
	}
	this_cpu_ptr(&hosts)->guests++;
	event->hw.idx = idx;
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	resize(event);
	hw_events->events[idx] = event;
	/* Starting it updates its page too. */
	if (start)
		stock.start(event, PERF_EF_RELOAD);
	return 0;
}

static noinline void unseat(struct perf_event *event)
{
	struct pmu_hw_events *hw_events = local_events();
	struct host *host = this_cpu_ptr(&hosts);

	if (event->hw.idx < 0)
		return;
	stock.stop(event, PERF_EF_UPDATE);
	hw_events->events[event->hw.idx] = NULL;
	to_arm_pmu(event->pmu)->clear_event_idx(hw_events, event);
	resize(event);
	event->hw.config_base ^= pmuuser_visa(event)->recode[pmuuser_cpu_type()->index];
	perf_event_update_userpage(event);
	event->hw.idx = -1;
	host->guests--;
	host->had_reader |= event->hw.flags & PERF_EVENT_FLAG_USER_READ_CNT;
}

/*
 * perf answers a failure by ending a pinned group, or by passing over all later
 * groups until it has rotated them. That is right only if the group could take turns.
 */
static noinline int add_away(struct perf_event *event, int flags)
{
	struct host *host = this_cpu_ptr(&hosts);
	bool visits = may_visit(event);

	if (visits) {
		halt(host);
		if (!seat(event, flags & PERF_EF_START))
			return 0;
	}
	if (!visits || is_pinned(event) || pmuuser_perf_group_is_too_big(event))
		host->refused = event->group_leader;
	return -EAGAIN;
}

static void wrap_cancel_txn(struct pmu *pmu)
{
	struct host *host = this_cpu_ptr(&hosts);

	stock.cancel_txn(pmu);
	if (!host->refused)
		return;
	if (host->excused)
		end_excuse(host);
	host->excused = pmuuser_perf_excuse(host->refused);
	host->refused = NULL;
}

/*
 * perf schedules each PMU by itself, so guests may have what the cluster's own
 * @event would have got. Place it first, and then those of them that still fit.
 */
static noinline int add_among_guests(struct perf_event *event, int flags)
{
	struct perf_event *lifted[ARMPMU_MAX_HWEVENTS] = {}, *guest;
	int err = stock.add(event, flags), pinned, i;
	unsigned long throttled = 0;

	if (err != -EAGAIN)
		return err;
	for (i = 0; i < ARMPMU_MAX_HWEVENTS; i++) {
		guest = local_events()->events[i];
		if (!guest || guest->pmu == event->pmu || is_pinned(guest) > is_pinned(event))
			continue;
		lifted[i] = guest;
		throttled |= guest->hw.state & PERF_HES_STOPPED ? BIT(i) : 0;
		unseat(guest);
	}
	err = stock.add(event, flags);

	for (pinned = 1; pinned >= 0; pinned--) {
		for (i = 0; i < ARMPMU_MAX_HWEVENTS; i++) {
			guest = lifted[i];
			if (guest && is_pinned(guest) == pinned &&
			    guest->state == PERF_EVENT_STATE_ACTIVE &&
			    seat(guest, !(throttled & BIT(i))))
				pmuuser_perf_dismiss(guest->group_leader,
						     __this_cpu_read(hosts.disables));
		}
	}
	return err;
}

static notrace int wrap_add(struct perf_event *event, int flags)
{
	if (is_foreign(event->pmu))
		return add_away(event, flags);
	if (COMPAT_PMU_CONTEXTS && this_cpu_ptr(&hosts)->guests)
		return add_among_guests(event, flags);
	return stock.add(event, flags);
}

static notrace void wrap_del(struct perf_event *event, int flags)
{
	if (is_foreign(event->pmu))
		return unseat(event);
	stock.del(event, flags);
}

/* The software events that an adopted one leaves behind in its group are guests too. */
static const struct pmu *home_of_guest(struct perf_event *event)
{
	if (pmuuser_is_adopted(event))
		return event->pmu;
	if ((event->parent ?: event)->pmu_private == pmuuser_mark(PMUUSER_AT_HOME))
		return NULL;
	return pmuuser_perf_stranded_on(event);
}

/* Whether perf has anything of @pmu's to offer here. A thread with no guests pays for one walk. */
static noinline bool has_guests(const struct pmu *pmu)
{
	struct list_head *events = pmuuser_perf_own_events();
	struct perf_event *event, *newest = NULL;
	const struct pmu *home;
	bool none = true;

	pmuuser_for_each_event(event, events) {
		if (event->pmu_private == pmuuser_mark(PMUUSER_NONE_OLDER))
			break;
		home = home_of_guest(event);
		if (home == pmu)
			return true;
		none &= !home;
		if (!newest && event->pmu->event_init == stock.event_init)
			newest = event;
	}
	if (none && newest)
		newest->pmu_private = pmuuser_mark(PMUUSER_NONE_OLDER);
	return false;
}

/* From Linux 6.2, whether perf is to pass over all of a PMU's events. */
static notrace __maybe_unused bool wrap_filter(struct pmu *pmu, int cpu)
{
	return !pmuuser_cpu_type() ? !cpumask_test_cpu(cpu, &to_arm_pmu(pmu)->supported_cpus) :
				     is_foreign(pmu) && !has_guests(pmu);
}

/* Before that, whether it may offer one event. */
static notrace __maybe_unused int wrap_filter_match(struct perf_event *event)
{
	if (is_foreign(event->pmu))
		return may_visit(event);
	return compat_filter_match(&stock, event);
}

static const struct pmu wrappers = {
	.capabilities = PERF_PMU_CAP_EXTENDED_HW_TYPE,
	.pmu_disable = wrap_pmu_disable,
	.pmu_enable = wrap_pmu_enable,
	.add = wrap_add,
	.del = wrap_del,
	.cancel_txn = wrap_cancel_txn,
	.compat_filter = compat_choose_filter(wrap_filter, wrap_filter_match),
};

static int install(void *data)
{
	const struct pmuuser_type *type;
	const struct pmu *ops = data;

	for_each_core_type(type) {
		struct pmu *pmu = &type->pmu->pmu;

		/* Without this the newest perf opens a plain event for each PMU, and adds them. */
		pmu->capabilities = stock.capabilities | ops->capabilities;
		pmu->pmu_disable = ops->pmu_disable;
		pmu->pmu_enable = ops->pmu_enable;
		pmu->add = ops->add;
		pmu->del = ops->del;
		pmu->cancel_txn = ops->cancel_txn;
		pmu->compat_filter = ops->compat_filter;
	}
	return 0;
}

void __init pmuuser_guest_init(void)
{
	stock = pmuuser_machine.types[0].pmu->pmu;
	if (pmuuser_machine.nr_types > 1)
		stop_machine(install, (void *)&wrappers, NULL);
}

/* Stopping the machine switches every thread out, so perf itself takes the guests off. */
void pmuuser_guest_exit(void)
{
	if (pmuuser_machine.nr_types > 1)
		stop_machine(install, &stock, NULL);
}

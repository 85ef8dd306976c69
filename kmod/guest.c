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
#include "adopt.h"
#include "compat.h"
#include "cpu.h"
#include "driver.h"
#include "machine.h"
#include "perf_core.h"

#define is_pinned(event) ((event)->group_leader->attr.pinned)

/* The operations that every cluster's driver shares. */
static struct pmu stock __ro_after_init;

/* A CPU that is still coming online has no PMU yet, and is left to the driver. */
static __always_inline bool is_foreign(const struct pmuuser_cpu *cpu, const struct pmu *pmu)
{
	return pmu != cpu->pmu && cpu->pmu;
}

static __always_inline bool may_visit(const struct pmuuser_cpu *cpu, struct perf_event *event)
{
	return pmuuser_is_adopted(event) && pmuuser_visa(event)->types & BIT(cpu->type->index);
}

static __always_inline void halt(struct pmuuser_cpu *cpu)
{
	if (cpu->host.halted)
		return;
	cpu->host.halted = true;
	pmuuser_perf_disable(cpu->pmu);
}

/* The driver's own two test the CPU and then stop or start. Here that test is already made. */
static notrace void wrap_pmu_disable(struct pmu *pmu)
{
	struct pmuuser_cpu *cpu = this_cpu_ptr(&pmuuser_cpu);

	if (!COMPAT_PMU_CONTEXTS)
		cpu->host.surveyed = false;
	if (pmu == cpu->pmu)
		return to_arm_pmu(pmu)->stop(to_arm_pmu(pmu));
	if (!cpu->pmu)
		return stock.pmu_disable(pmu);
	cpu->host.disables++;
	if (cpu->host.guests)
		halt(cpu);
}

static __always_inline void enable(struct pmuuser_cpu *cpu, struct pmu *pmu)
{
	if (pmu == cpu->pmu) {
		if (cpu->hw_events->used_mask[0])
			to_arm_pmu(pmu)->start(to_arm_pmu(pmu));
		return;
	}
	if (!cpu->pmu)
		return stock.pmu_enable(pmu);
	if (--cpu->host.disables || !cpu->host.halted)
		return;
	cpu->host.halted = false;
	pmuuser_perf_enable(cpu->pmu);
}

/* Apart, so that the usual case needs no stack frame. */
static noinline void tidy_and_enable(struct pmuuser_cpu *cpu, struct pmu *pmu)
{
	struct pmuuser_host *host = &cpu->host;

	pmuuser_perf_end_excuse(&host->excused);
	if (host->had_reader && !host->guests) {
		host->had_reader = pmuuser_perf_has_readers();
		pmuuser_machine.family->review_access(NULL);
	}
	enable(cpu, pmu);
}

static notrace void wrap_pmu_enable(struct pmu *pmu)
{
	struct pmuuser_cpu *cpu = this_cpu_ptr(&pmuuser_cpu);

	if (unlikely(cpu->host.excused || cpu->host.had_reader))
		return tidy_and_enable(cpu, pmu);
	enable(cpu, pmu);
}

/* The driver works a counter as the event's flags say. Calling this again undoes it. */
static __always_inline void resize(struct perf_event *event, unsigned int type)
{
	if (unlikely(pmuuser_visa(event)->resize & BIT(type)) &&
	    pmuuser_driver_slots(BIT(event->hw.idx)) & ~pmuuser_machine.family->fixed_slots)
		event->hw.flags ^= ARMPMU_EVT_64BIT;
}

/* The local PMU is disabled for these two. */
static __always_inline int seat(struct pmuuser_cpu *cpu, struct perf_event *event, bool start)
{
	unsigned int type = cpu->type->index;
	int idx;

	event->hw.config_base ^= pmuuser_visa(event)->recode[type];
	idx = pmuuser_driver_pick_away(cpu, event);
	if (idx < 0) {
		event->hw.config_base ^= pmuuser_visa(event)->recode[type];
		return idx;
	}
	cpu->host.guests++;
	cpu->hw_events->events[idx] = event;
	event->hw.idx = idx;
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	resize(event, type);
	/* Starting it updates its page too. */
	if (start)
		stock.start(event, PERF_EF_RELOAD);
	return 0;
}

static notrace noinline void unseat(struct perf_event *event, struct pmuuser_cpu *cpu)
{
	if (event->hw.idx < 0)
		return;
	stock.stop(event, PERF_EF_UPDATE);
	cpu->host.guests--;
	if (unlikely(event->hw.flags & PERF_EVENT_FLAG_USER_READ_CNT))
		cpu->host.had_reader = true;
	cpu->hw_events->events[event->hw.idx] = NULL;
	to_arm_pmu(event->pmu)->clear_event_idx(cpu->hw_events, event);
	resize(event, cpu->type->index);
	event->hw.config_base ^= pmuuser_visa(event)->recode[cpu->type->index];
	if (pmuuser_perf_has_page(event))
		perf_event_update_userpage(event);
	event->hw.idx = -1;
}

/*
 * perf answers a failure by ending a pinned group, or by passing over all later
 * groups until it has rotated them. That is right only if the group could take turns.
 */
static notrace noinline int add_away(struct perf_event *event, int flags, struct pmuuser_cpu *cpu)
{
	if (may_visit(cpu, event)) {
		halt(cpu);
		if (!seat(cpu, event, flags & PERF_EF_START))
			return 0;
		cpu->host.had_reader |= pmuuser_perf_has_readers();
		if (!is_pinned(event) && !pmuuser_perf_group_is_too_big(event))
			return -EAGAIN;
	}
	/* Some kernels give a child's software leader its own PMU's transactions, not ours. */
	if (compat_group_pmu(event->group_leader)->add == event->pmu->add)
		cpu->host.refused = event->group_leader;
	return -EAGAIN;
}

static void wrap_cancel_txn(struct pmu *pmu)
{
	struct pmuuser_host *host = this_cpu_ptr(&pmuuser_cpu.host);

	stock.cancel_txn(pmu);
	if (!host->refused)
		return;
	pmuuser_perf_end_excuse(&host->excused);
	host->excused = pmuuser_perf_excuse(host->refused);
	host->refused = NULL;
}

/* If @event settled for a general counter instead, a later event might lack that one. */
static bool guest_has_counter_of(struct perf_event *event, const struct pmuuser_cpu *cpu)
{
	u64 fixed = pmuuser_driver_mask(pmuuser_machine.family->fixed_slots);
	const struct perf_event *guest;
	unsigned int idx;

	for_each_slot(idx, fixed) {
		guest = cpu->hw_events->events[idx];
		if (guest && guest->pmu != event->pmu && pmuuser_code(guest) == pmuuser_code(event))
			return true;
	}
	return false;
}

/*
 * perf schedules each PMU by itself, so guests may have what the cluster's own
 * @event would have got. Place it first, and then those of them that still fit.
 */
static noinline int add_among_guests(struct perf_event *event, int flags, struct pmuuser_cpu *cpu)
{
	struct perf_event *lifted[ARMPMU_MAX_HWEVENTS] = {}, *guest;
	unsigned long throttled = 0;
	int err = -EAGAIN, pinned, i;

	if (!guest_has_counter_of(event, cpu))
		err = stock.add(event, flags);
	if (err != -EAGAIN)
		return err;
	for (i = 0; i < ARMPMU_MAX_HWEVENTS; i++) {
		guest = cpu->hw_events->events[i];
		if (!guest || guest->pmu == event->pmu || is_pinned(guest) > is_pinned(event))
			continue;
		lifted[i] = guest;
		throttled |= guest->hw.state & PERF_HES_STOPPED ? BIT(i) : 0;
		unseat(guest, cpu);
	}
	err = stock.add(event, flags);

	for (pinned = 1; pinned >= 0; pinned--) {
		for (i = 0; i < ARMPMU_MAX_HWEVENTS; i++) {
			guest = lifted[i];
			if (guest && is_pinned(guest) == pinned &&
			    guest->state == PERF_EVENT_STATE_ACTIVE &&
			    seat(cpu, guest, !(throttled & BIT(i))))
				pmuuser_perf_dismiss(guest->group_leader, cpu->host.disables);
		}
	}
	return err;
}

static notrace int wrap_add(struct perf_event *event, int flags)
{
	struct pmuuser_cpu *cpu = this_cpu_ptr(&pmuuser_cpu);

	if (is_foreign(cpu, event->pmu))
		return add_away(event, flags, cpu);
	if (COMPAT_PMU_CONTEXTS && cpu->host.guests)
		return add_among_guests(event, flags, cpu);
	return stock.add(event, flags);
}

static notrace void wrap_del(struct perf_event *event, int flags)
{
	struct pmuuser_cpu *cpu = this_cpu_ptr(&pmuuser_cpu);

	if (is_foreign(cpu, event->pmu))
		return unseat(event, cpu);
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

/* Whether @events have nothing of @pmu's to offer. A thread with no guests pays for one walk. */
static noinline bool has_no_guests(const struct pmu *pmu, struct list_head *events)
{
	struct perf_event *event, *newest = NULL;
	const struct pmu *home;
	bool none = true;

	pmuuser_for_each_event(event, events) {
		if (event->pmu_private == pmuuser_mark(PMUUSER_NONE_OLDER))
			break;
		home = home_of_guest(event);
		if (home == pmu)
			return false;
		none &= !home;
		if (!newest && event->pmu->event_init == stock.event_init)
			newest = event;
	}
	if (none && newest)
		newest->pmu_private = pmuuser_mark(PMUUSER_NONE_OLDER);
	return true;
}

/* From Linux 6.2, whether perf is to pass over all of a PMU's events. The newest often tells. */
static notrace __maybe_unused bool wrap_filter(struct pmu *pmu, int cpu)
{
	const struct pmu *local = __this_cpu_read(pmuuser_cpu.pmu);
	struct list_head *events;
	struct perf_event *newest;

	if (pmu == local)
		return false;
	if (!local)
		return !cpumask_test_cpu(cpu, &to_arm_pmu(pmu)->supported_cpus);
	events = pmuuser_perf_own_events();
	newest = events ? list_first_entry_or_null(events, struct perf_event, event_entry) : NULL;
	if (!newest || newest->pmu_private == pmuuser_mark(PMUUSER_NONE_OLDER))
		return true;
	return !(newest->pmu == pmu && pmuuser_is_adopted(newest)) && has_no_guests(pmu, events);
}

/* Whether @ctx has events of this CPU's own PMU, and with its guests too many for the counters. */
static bool is_crowded(struct pmuuser_cpu *cpu, struct perf_event_context *ctx)
{
	const struct pmuuser_family *family = pmuuser_machine.family;
	bool any_own = false, any_cycles = false, pairs = false;
	struct perf_event *event;
	unsigned int nr = 0;

	list_for_each_entry_rcu(event, &ctx->event_list, event_entry, true) {
		bool own = event->pmu == cpu->pmu &&
			   (event->cpu < 0 || event->cpu == smp_processor_id());

		if (event->state < PERF_EVENT_STATE_INACTIVE || !(own || may_visit(cpu, event)))
			continue;
		any_own |= own;
		any_cycles |= pmuuser_code(event) == family->generic[PMUUSER_GENERIC_CYCLES];
		pairs |= event->hw.flags & ARMPMU_EVT_64BIT && cpu->type->width == 32;
		nr++;
	}
	/* A chained event needs an aligned pair, which any other event can spoil. */
	if (pairs)
		nr = 2 * nr + any_cycles;
	return any_own && nr > hweight64(cpu->type->slots & ~family->fixed_slots) + any_cycles;
}

/*
 * Before that, whether it may offer one event. All of a thread's events then wait in one
 * queue, so guests keep out of it if they would hold up the others, or be ended by them.
 */
static notrace __maybe_unused int wrap_filter_match(struct perf_event *event)
{
	struct pmuuser_cpu *cpu = this_cpu_ptr(&pmuuser_cpu);

	if (!is_foreign(cpu, event->pmu))
		return compat_filter_match(&stock, event);
	if (!may_visit(cpu, event) || event->state == PERF_EVENT_STATE_ACTIVE)
		return may_visit(cpu, event);
	if (!cpu->host.surveyed)
		cpu->host.crowded = is_crowded(cpu, event->ctx);
	cpu->host.surveyed = true;
	return !cpu->host.crowded && !pmuuser_perf_is_exclusive(cpu->pmu);
}

static const struct pmu wrappers = {
	.capabilities = PERF_PMU_CAP_EXTENDED_HW_TYPE,
	.pmu_disable = wrap_pmu_disable,
	.pmu_enable = wrap_pmu_enable,
	.add = wrap_add,
	.del = wrap_del,
	.cancel_txn = wrap_cancel_txn,
	.compat_filter = __builtin_choose_expr(COMPAT_PMU_CONTEXTS, wrap_filter, wrap_filter_match),
};

/*
 * Wrap or unwrap a driver's @pmu. The machine is stopped, which has switched every
 * thread out. So perf itself has taken the guests off.
 */
void pmuuser_guest_install(struct pmu *pmu, bool wrap)
{
	const struct pmu *ops = wrap ? &wrappers : &stock;

	if (!stock.add)
		stock = *pmu;
	/* Without this the newest perf opens a plain event for each PMU, and adds them. */
	pmu->capabilities = stock.capabilities | ops->capabilities;
	pmu->pmu_disable = ops->pmu_disable;
	pmu->pmu_enable = ops->pmu_enable;
	pmu->add = ops->add;
	pmu->del = ops->del;
	pmu->cancel_txn = ops->cancel_txn;
	pmu->compat_filter = ops->compat_filter;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Borrowing counters from the kernel's arm_pmu driver, which owns the PMU and
 * its interrupt and has no interface for lending either.
 *
 * The module wraps a few of its operations, to two ends. The driver never
 * picks a counter that a set could want while the event is on it. And whenever it
 * works on the PMU, our counters are out of it, because it rewrites EL0 access
 * and zeroes counters that it does not know.
 *
 * The wrappers that a context switch calls are in place only while sets exist.
 */
#include <linux/cpu_pm.h>
#include <linux/kallsyms.h>
#include <linux/sort.h>
#include <linux/stop_machine.h>
#include <linux/workqueue.h>

#include "adopt.h"
#include "compat.h"
#include "cpu.h"
#include "driver.h"
#include "machine.h"
#include "perf_core.h"
#include "reaper.h"
#include "thread.h"

#define RETIRE_AFTER HZ

static_assert(ARMPMU_MAX_HWEVENTS <= BITS_PER_LONG);

/**
 * struct driver_cpu - the driver's state on one CPU
 * @lock: held while it picks a counter, so that another CPU can tell that it
 *	has seen what is newly borrowed
 * @for_task: the bits of used_mask that it last picked for an event of a task
 * @disabled: we are paused for its pmu_disable()
 * @asleep: we are paused for CPU_PM_ENTER
 */
struct driver_cpu {
	raw_spinlock_t lock;
	unsigned long for_task;
	bool disabled;
	bool asleep;
};

static DEFINE_PER_CPU(struct driver_cpu, driver_cpu);
/* The operations that every cluster's driver shares: its own, or those that guest.c has given it. */
static struct arm_pmu original __ro_after_init;
static bool watching_access;

/* How many sets need the wrappers, and whether those are in place. */
static DEFINE_MUTEX(awake_mutex);
static atomic_t users;
static bool awake;

/* perf calls every cluster's driver on every CPU. */
static bool is_local(const struct arm_pmu *pmu)
{
	return cpumask_test_cpu(smp_processor_id(), &pmu->supported_cpus);
}

/* Each of a pair may be called alone, around the time that it is wrapped. */
static void pause_once(bool *paused)
{
	if (!*paused) {
		*paused = true;
		pmuuser_cpu_vacate();
	}
}

static void resume_once(bool *paused)
{
	if (*paused) {
		*paused = false;
		pmuuser_cpu_resume();
	}
}

static void wrap_pmu_disable(struct pmu *pmu)
{
	/* Pairs with wake_wrappers(), so that the pmu_enable() to come is ours too. */
	smp_rmb();
	if (is_local(to_arm_pmu(pmu)))
		pause_once(&this_cpu_ptr(&driver_cpu)->disabled);
	original.pmu.pmu_disable(pmu);
}

static void wrap_pmu_enable(struct pmu *pmu)
{
	original.pmu.pmu_enable(pmu);
	if (!is_local(to_arm_pmu(pmu)))
		return;
	if (READ_ONCE(watching_access))
		pmuuser_machine.family->review_access(NULL);
	resume_once(&this_cpu_ptr(&driver_cpu)->disabled);
}

static irqreturn_t wrap_handle_irq(struct arm_pmu *pmu)
{
	bool ours = pmuuser_cpu_irq_enter();
	irqreturn_t ret = original.handle_irq(pmu);

	/* Any overflow freezes BRBE, and the driver starts it again only after one of its own. */
	if (ours && ret == IRQ_NONE && compat_records_branches(pmu)) {
		pmu->stop(pmu);
		pmu->start(pmu);
	}
	pmuuser_cpu_irq_exit(ours);
	return ours ? IRQ_HANDLED : ret;
}

/* A thread that suspends the machine is not switched out, yet the PMU is reset under it. */
static int wrap_pm_notify(struct notifier_block *block, unsigned long action, void *data)
{
	struct arm_pmu *pmu = container_of(block, struct arm_pmu, cpu_pm_nb);
	bool *asleep = &this_cpu_ptr(&driver_cpu)->asleep;
	int ret;

	if (action == CPU_PM_ENTER && is_local(pmu))
		pause_once(asleep);
	ret = original.cpu_pm_nb.notifier_call(block, action, data);
	if ((action == CPU_PM_EXIT || action == CPU_PM_ENTER_FAILED) && is_local(pmu))
		resume_once(asleep);
	return ret;
}

/*
 * perf may call these three without pmu_disable(). That matters where unloading
 * rewrites perf's share of the registers too, in case an owner has changed it.
 */
static void wrap_start(struct perf_event *event, int flags)
{
	pmuuser_cpu_pause();
	original.pmu.start(event, flags);
	pmuuser_cpu_resume();
}

static void wrap_stop(struct perf_event *event, int flags)
{
	pmuuser_cpu_pause();
	original.pmu.stop(event, flags);
	pmuuser_cpu_resume();
}

static void wrap_read(struct perf_event *event)
{
	pmuuser_cpu_pause();
	original.pmu.read(event);
	pmuuser_cpu_resume();
}

static int wrap_map_event(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;

	/* If a child's event is ours, our PMU has failed to make it, for want of memory. */
	if (event->parent && (pmuuser_is_ours(event->parent->pmu) || pmuuser_thread_forking()))
		return -ENOMEM;
	/* A stock event would confine a group of ours to its own cluster. */
	if (leader != event) {
		if (pmuuser_is_ours(leader->pmu))
			return -EINVAL;
		for_each_sibling_event(sibling, leader) {
			if (pmuuser_is_ours(sibling->pmu))
				return -EINVAL;
		}
	}
	return pmuuser_adopt_map(event);
}

static int wrap_event_idx(struct perf_event *event)
{
	return pmuuser_reader_index(event, original.pmu.event_idx(event));
}

/*
 * Let the event's driver pick a counter outside *@used and @avoided, and add it to *@used.
 * It works on a copy, as when it validates a group: a bit in the real mask promises an event.
 */
static noinline int pick_counter(struct perf_event *event, unsigned long *used,
				 unsigned long avoided)
{
	struct pmu_hw_events copy;
	unsigned long beyond;
	int idx;

	copy.used_mask[0] = *used | avoided;
	idx = original.get_event_idx(&copy, event);
	/* A guest that needs no pair can also use the general counters that its home lacks. */
	beyond = pmuuser_driver_mask(~pmuuser_machine.family->fixed_slots) &
		 ~(copy.used_mask[0] | compat_driver_counters(to_arm_pmu(event->pmu)));
	if (idx < 0 && beyond && pmuuser_is_adopted(event) &&
	    !(event->hw.flags & ARMPMU_EVT_64BIT)) {
		idx = __ffs(beyond);
		copy.used_mask[0] |= BIT(idx);
	}
	WRITE_ONCE(*used, *used | (copy.used_mask[0] & ~avoided));
	return idx;
}

/* perf places a task's events only while that task is current. */
static int pick_beside_sets(struct pmu_hw_events *hw_events, struct perf_event *event)
{
	struct driver_cpu *cpu = this_cpu_ptr(&driver_cpu);
	unsigned long used = hw_events->used_mask[0], picked;
	u64 slots = __this_cpu_read(pmuuser_cpu.occupied);
	int idx;

	raw_spin_lock(&cpu->lock);
	slots |= pmuuser_is_for_task(event) ? pmuuser_thread_slots(current) : pmuuser_borrowed();
	idx = pick_counter(event, hw_events->used_mask,
			   pmuuser_driver_mask(slots) | __this_cpu_read(pmuuser_cpu.lacking));
	picked = used ^ hw_events->used_mask[0];
	cpu->for_task = pmuuser_is_for_task(event) ? cpu->for_task | picked :
						     cpu->for_task & ~picked;
	raw_spin_unlock(&cpu->lock);
	/* If there are guests, it will be tried again without them. */
	if (idx < 0 && !pmuuser_is_for_task(event) && event->group_leader->attr.pinned &&
	    !__this_cpu_read(pmuuser_cpu.host.guests) &&
	    pick_counter(event, &used, __this_cpu_read(pmuuser_cpu.lacking)) >= 0)
		pmuuser_reaper_blame();
	return idx;
}

static int wrap_get_event_idx(struct pmu_hw_events *hw_events, struct perf_event *event)
{
	/* Validation, which is preemptible. What is borrowed today must not decide it. */
	if (hw_events != raw_cpu_ptr(to_arm_pmu(event->pmu)->hw_events))
		return original.get_event_idx(hw_events, event);
	return pmuuser_perf_is_kick(event) ? -EAGAIN : pick_beside_sets(hw_events, event);
}

/* Pick a counter of this @cpu for a guest, as its home's driver would. */
notrace int pmuuser_driver_pick_away(const struct pmuuser_cpu *cpu, struct perf_event *event)
{
	struct arm_pmu *home = to_arm_pmu(event->pmu);
	typeof(home->get_event_idx) pick = READ_ONCE(home->get_event_idx);

	lockdep_assert_irqs_disabled();
	if (pick == wrap_get_event_idx)
		return pick_beside_sets(cpu->hw_events, event);
	if (cpu->lacking != ~compat_driver_counters(home))
		return pick_counter(event, cpu->hw_events->used_mask, cpu->lacking);
	return pick(cpu->hw_events, event);
}

/*
 * Whether any event, or with @cpu_wide one of that kind, is on one of @slots.
 * Looks from afar, so as not to interrupt an isolated CPU.
 */
bool pmuuser_driver_uses(unsigned int cpu, u64 slots, bool cpu_wide)
{
	const struct pmuuser_type *type = pmuuser_type_of_cpu(cpu);
	struct driver_cpu *state = per_cpu_ptr(&driver_cpu, cpu);
	unsigned long flags, used;

	if (!type)
		return false;
	raw_spin_lock_irqsave(&state->lock, flags);
	used = READ_ONCE(per_cpu_ptr(type->pmu->hw_events, cpu)->used_mask[0]);
	if (cpu_wide)
		used &= ~state->for_task;
	raw_spin_unlock_irqrestore(&state->lock, flags);
	return used & pmuuser_driver_mask(slots);
}

/*
 * The driver's choice depends on where an event is now: a 64-bit one that leaves
 * the cycle counter may need a pair of others. Claims take turns, so one copy will do.
 */
static struct perf_event *unplaced(const struct perf_event *event)
{
	static struct perf_event copy;

	/* What the driver looks at does not change while the event lives. */
	data_race(memcpy(&copy, event, sizeof(copy)));
	copy.hw.idx = -1;
	return &copy;
}

/* Would @cpu's pinned events fit: its own outside @borrowed, its task's outside @task_slots? */
bool pmuuser_driver_pinned_fit(unsigned int cpu, u64 borrowed, u64 task_slots)
{
	struct pmu_hw_events *hw_events =
		per_cpu_ptr(pmuuser_type_of_cpu(cpu)->pmu->hw_events, cpu);
	struct perf_event *pinned[ARMPMU_MAX_HWEVENTS];
	unsigned long used = per_cpu(pmuuser_cpu.lacking, cpu);
	unsigned int i, nr = 0;
	bool fit = true;

	/* An event that leaves its counter now is freed only after a grace period. */
	rcu_read_lock();
	for (i = 0; i < ARMPMU_MAX_HWEVENTS; i++) {
		struct perf_event *event = READ_ONCE(hw_events->events[i]);

		if (event && READ_ONCE(event->group_leader)->attr.pinned)
			pinned[nr++] = event;
	}
	sort(pinned, nr, sizeof(pinned[0]), pmuuser_perf_by_placement, NULL);
	for (i = 0; i < nr && fit; i++)
		fit = pick_counter(unplaced(pinned[i]), &used,
				   pmuuser_driver_mask(pmuuser_is_for_task(pinned[i]) ?
							       task_slots :
							       borrowed)) >= 0;
	rcu_read_unlock();
	return fit;
}

static bool __init is_builtin(const void *function)
{
	char name[KSYM_SYMBOL_LEN];

	if (!function)
		return false;
	sprint_symbol(name, (unsigned long)function);
	return !strchr(name, '[');
}

/* Refuse a kernel whose struct arm_pmu is not laid out and used as our headers say. */
static const char *__init what_is_amiss(struct arm_pmu *pmu)
{
	unsigned int cpu = cpumask_first(&pmu->supported_cpus);

	if (COMPAT_PARTITIONS_PMU)
		return "this kernel can give its counters to a KVM guest, which the module cannot follow";
	if (pmu->pmu.attr_groups != pmu->attr_groups || pmu->name != pmu->pmu.name)
		return "its layout differs from the headers that the module was built with";
	if (!pmu->hw_events || per_cpu_ptr(pmu->hw_events, cpu)->percpu_pmu != pmu)
		return "its per-CPU state is not where the module expects";
	if (pmu->get_event_idx != pmuuser_machine.types[0].pmu->get_event_idx)
		return "it is not the driver of the other clusters";
	if (!is_builtin(pmu->pmu.pmu_enable) || !is_builtin(pmu->pmu.pmu_disable) ||
	    !is_builtin(pmu->handle_irq) || !is_builtin(pmu->get_event_idx) ||
	    !is_builtin(pmu->map_event) || !is_builtin(pmu->pmu.start) ||
	    !is_builtin(pmu->pmu.stop) || !is_builtin(pmu->pmu.read) || !is_builtin(pmu->start) ||
	    !is_builtin(pmu->stop) || !is_builtin(pmu->pmu.add) || !is_builtin(pmu->pmu.del) ||
	    !is_builtin(pmu->pmu.event_idx) || !is_builtin(pmu->set_event_filter) ||
	    (IS_ENABLED(CONFIG_CPU_PM) && !is_builtin(pmu->cpu_pm_nb.notifier_call)))
		return "an operation is missing, or another module has replaced it";
	return NULL;
}

static const struct arm_pmu wrappers = {
	.pmu.pmu_enable = wrap_pmu_enable,
	.pmu.pmu_disable = wrap_pmu_disable,
	.handle_irq = wrap_handle_irq,
	.get_event_idx = wrap_get_event_idx,
	.pmu.event_idx = wrap_event_idx,
	.pmu.start = wrap_start,
	.pmu.stop = wrap_stop,
	.pmu.read = wrap_read,
	.cpu_pm_nb.notifier_call = wrap_pm_notify,
};

/* All but pmu_enable(), which must be ours for as long as anything that pauses is. */
static void install_busy(struct arm_pmu *pmu, const struct arm_pmu *ops)
{
	WRITE_ONCE(pmu->pmu.pmu_disable, ops->pmu.pmu_disable);
	WRITE_ONCE(pmu->handle_irq, ops->handle_irq);
	WRITE_ONCE(pmu->get_event_idx, ops->get_event_idx);
	if (pmuuser_machine.family->el0_can_write) {
		WRITE_ONCE(pmu->pmu.start, ops->pmu.start);
		WRITE_ONCE(pmu->pmu.stop, ops->pmu.stop);
		WRITE_ONCE(pmu->pmu.read, ops->pmu.read);
	}
}

/* The machine is stopped. */
static int install_always(void *wrap)
{
	const struct arm_pmu *ops = wrap ? &wrappers : &original;
	const struct pmuuser_type *type;

	for_each_core_type(type) {
		if (pmuuser_machine.nr_types > 1)
			pmuuser_guest_install(&type->pmu->pmu, wrap);
		if (wrap)
			original = *type->pmu;
		type->pmu->map_event = wrap ? wrap_map_event : type->map_event;
		type->pmu->pmu.event_idx = ops->pmu.event_idx;
		type->pmu->cpu_pm_nb.notifier_call = ops->cpu_pm_nb.notifier_call;
	}
	return 0;
}

/* These operations run with interrupts off, so a grace period sees every CPU out of them. */
static void wake_wrappers(void)
{
	const struct pmuuser_type *type;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(driver_cpu.for_task, cpu) = 0;
	for_each_core_type(type)
		WRITE_ONCE(type->pmu->pmu.pmu_enable, wrappers.pmu.pmu_enable);
	/* Pairs with wrap_pmu_disable(). */
	smp_wmb();
	for_each_core_type(type)
		install_busy(type->pmu, &wrappers);
	synchronize_rcu_expedited();
}

static void retire_wrappers(void)
{
	const struct pmuuser_type *type;

	on_each_cpu_cond(pmuuser_cpu_is_untidy, pmuuser_cpu_tidy, NULL, true);
	for_each_core_type(type)
		install_busy(type->pmu, &original);
	synchronize_rcu_expedited();
	for_each_core_type(type)
		WRITE_ONCE(type->pmu->pmu.pmu_enable, original.pmu.pmu_enable);
}

static void retire_if_unused(struct work_struct *work)
{
	mutex_lock(&awake_mutex);
	if (awake) {
		/* Pairs with pmuuser_driver_get(): one of us sees the other. */
		smp_store_mb(awake, false);
		if (atomic_read_acquire(&users))
			WRITE_ONCE(awake, true);
		else
			retire_wrappers();
	}
	mutex_unlock(&awake_mutex);
}

static DECLARE_DELAYED_WORK(retire_work, retire_if_unused);

/* Call before a set can hold or take a counter. May sleep. */
void pmuuser_driver_get(void)
{
	atomic_inc(&users);
	/* Pairs with retire_if_unused(). */
	smp_mb__after_atomic();
	/* And this with the release below. */
	if (smp_load_acquire(&awake))
		return;
	mutex_lock(&awake_mutex);
	if (!awake) {
		wake_wrappers();
		/* Whoever sees this sees the wrappers in place. */
		smp_store_release(&awake, true);
	}
	mutex_unlock(&awake_mutex);
}

/* The same for a caller that knows of a set that has called it. Never sleeps. */
void pmuuser_driver_get_another(void)
{
	atomic_inc(&users);
}

void pmuuser_driver_put(void)
{
	if (atomic_dec_and_test(&users))
		queue_delayed_work(system_dfl_wq, &retire_work, RETIRE_AFTER);
}

/* While this is on, the driver's EL0 access ends as soon as its last reader leaves. */
void pmuuser_driver_watch_access(bool on)
{
	WRITE_ONCE(watching_access, on);
	if (!on)
		return pmuuser_driver_put();
	pmuuser_driver_get();
	on_each_cpu(pmuuser_machine.family->review_access, NULL, true);
}

bool pmuuser_driver_watches_access(void)
{
	return READ_ONCE(watching_access);
}

/* Whether each driver still has the counters that it had. Logs it if not. */
bool pmuuser_driver_is_unchanged(void)
{
	const struct pmuuser_type *type;

	for_each_core_type(type) {
		/* No lock of ours could keep the kernel from changing them. */
		if (data_race(compat_driver_counters(type->pmu)) == type->driver_counters)
			continue;
		pr_err_ratelimited("%s has changed its counters since the module was loaded\n",
				   type->pmu->name);
		return false;
	}
	return true;
}

int __init pmuuser_driver_check(void)
{
	const struct pmuuser_type *type;

	for_each_core_type(type) {
		const char *amiss = what_is_amiss(type->pmu);

		if (amiss) {
			pr_err("cannot borrow from the driver of %s: %s\n", type->pmu->pmu.name,
			       amiss);
			return -EPROTO;
		}
	}
	return 0;
}

void __init pmuuser_driver_wrap(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		raw_spin_lock_init(&per_cpu_ptr(&driver_cpu, cpu)->lock);
	stop_machine(install_always, (void *)&wrappers, NULL);
}

/*
 * Validation may still be in a wrapper on return. It holds perf's SRCU lock,
 * so unregistering a PMU afterwards waits for it.
 */
void pmuuser_driver_unwrap(void)
{
	cancel_delayed_work_sync(&retire_work);
	retire_if_unused(NULL);
	stop_machine(install_always, NULL, NULL);
}

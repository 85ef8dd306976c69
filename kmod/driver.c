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
#include <linux/cpu.h>
#include <linux/cpu_pm.h>
#include <linux/kallsyms.h>
#include <linux/sort.h>
#include <linux/workqueue.h>

#include "adopt.h"
#include "compat.h"
#include "cpu.h"
#include "driver.h"
#include "flex.h"
#include "machine.h"
#include "perf_core.h"
#include "thread.h"

#define RETIRE_AFTER HZ

static_assert(ARMPMU_MAX_HWEVENTS <= BITS_PER_LONG);

/* One driver's own operations. */
struct driver_ops {
	void (*pmu_enable)(struct pmu *pmu);
	void (*pmu_disable)(struct pmu *pmu);
	irqreturn_t (*handle_irq)(struct arm_pmu *pmu);
	int (*get_event_idx)(struct pmu_hw_events *hw_events, struct perf_event *event);
	int (*map_event)(struct perf_event *event);
	void (*start)(struct perf_event *event, int flags);
	void (*stop)(struct perf_event *event, int flags);
	void (*read)(struct perf_event *event);
	notifier_fn_t pm_notify;
};

/**
 * struct driver_cpu - the driver's state on one CPU
 * @lock: held while it picks a counter, so that another CPU can tell that it
 *	has seen a new value of hidden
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
static struct driver_ops originals[PMUUSER_ABI_TYPES] __ro_after_init;
static u32 hidden; /* from CPU-wide events */

/* How many sets need the wrappers, and whether those are in place. */
static DEFINE_MUTEX(awake_mutex);
static atomic_t users;
static bool awake;

static const struct driver_ops *original(const struct arm_pmu *pmu)
{
	unsigned int i = 0;

	while (pmuuser_machine.types[i].pmu != pmu)
		i++;
	return &originals[i];
}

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
	original(to_arm_pmu(pmu))->pmu_disable(pmu);
}

static void wrap_pmu_enable(struct pmu *pmu)
{
	original(to_arm_pmu(pmu))->pmu_enable(pmu);
	if (!is_local(to_arm_pmu(pmu)))
		return;
	if (__this_cpu_read(driver_cpu.disabled))
		pmuuser_flex_keep_promises();
	resume_once(&this_cpu_ptr(&driver_cpu)->disabled);
}

static irqreturn_t wrap_handle_irq(struct arm_pmu *pmu)
{
	bool ours = pmuuser_cpu_irq_enter();
	irqreturn_t ret = original(pmu)->handle_irq(pmu);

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
	ret = original(pmu)->pm_notify(block, action, data);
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
	original(to_arm_pmu(event->pmu))->start(event, flags);
	pmuuser_cpu_resume();
}

static void wrap_stop(struct perf_event *event, int flags)
{
	pmuuser_cpu_pause();
	original(to_arm_pmu(event->pmu))->stop(event, flags);
	pmuuser_cpu_resume();
}

static void wrap_read(struct perf_event *event)
{
	pmuuser_cpu_pause();
	original(to_arm_pmu(event->pmu))->read(event);
	pmuuser_cpu_resume();
}

static int wrap_map_event(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;

	if (event->parent) {
		/* Our PMU has failed to make this child's event, for want of memory. */
		if (pmuuser_is_our_event(event->parent))
			return -ENOMEM;
		pmuuser_thread_forking();
	}
	if (pmuuser_adopt_declines(event))
		return -ENOENT;
	/* A stock event would confine a group of ours to its own cluster. */
	if (leader != event) {
		if (pmuuser_is_our_event(leader))
			return -EINVAL;
		for_each_sibling_event(sibling, leader) {
			if (pmuuser_is_our_event(sibling))
				return -EINVAL;
		}
	}
	return original(to_arm_pmu(event->pmu))->map_event(event);
}

/*
 * Let the driver pick a counter outside *@used and @slots, and add it to *@used. It
 * works on a copy, as when it validates a group: a bit in the real mask promises an event.
 */
static noinline int pick_counter(struct perf_event *event, unsigned long *used, u32 slots)
{
	unsigned long avoided = pmuuser_machine.family->driver_mask(slots);
	struct pmu_hw_events copy;
	int idx;

	copy.used_mask[0] = *used | avoided;
	idx = original(to_arm_pmu(event->pmu))->get_event_idx(&copy, event);
	WRITE_ONCE(*used, *used | (copy.used_mask[0] & ~avoided));
	return idx;
}

static bool is_for_task(const struct perf_event *event)
{
	return event->attach_state & PERF_ATTACH_TASK;
}

/**
 * struct room - where a stock event may go
 * @avoided: the slots that are not for it
 * @outranked: the flexible events' slots that it may take, if there are no others
 */
struct room {
	u32 avoided;
	u32 outranked;
};

/* perf places a task's events only while that task is current. */
static struct room room_for(const struct perf_event *event)
{
	bool pinned = event->group_leader->attr.pinned;
	const struct pmuuser_thread *thread;
	struct room room = {};
	u32 share;

	if (!is_for_task(event))
		return (struct room){ READ_ONCE(hidden), pmuuser_flex_slots(pinned) };

	rcu_read_lock();
	thread = pmuuser_thread_find(current);
	if (thread)
		room.avoided = READ_ONCE(thread->slots);
	if (thread && READ_ONCE(thread->flexible)) {
		if (pinned) {
			room.outranked = pmuuser_flex_slots(false);
		} else if (pmuuser_flex_share(thread, &share)) {
			room.avoided |= share;
			room.outranked = pmuuser_flex_slots(false) &
					 ~pmuuser_machine.family->fixed_slots;
		}
	}
	rcu_read_unlock();
	return room;
}

/* An event with this as its overflow handler gets no counter. */
void pmuuser_driver_never_place(struct perf_event *event, struct perf_sample_data *data,
				struct pt_regs *regs)
{
	WARN_ON_ONCE(1);
}

/* The driver accepts a group that takes every counter. It does not count a leader that is off. */
static int validate(struct pmu_hw_events *trial, struct perf_event *event)
{
	const struct driver_ops *ops = original(to_arm_pmu(event->pmu));
	const struct pmuuser_family *family = pmuuser_machine.family;
	const struct perf_event *leader = event->group_leader;
	int idx = ops->get_event_idx(trial, event);
	bool uncounted = leader->pmu == event->pmu && leader->attr.disabled &&
			 !leader->attr.enable_on_exec;
	u32 left = pmuuser_machine.types[ops - originals].slots &
		   ~family->driver_slots(trial->used_mask[0]);

	if (uncounted && left == BIT(family->cycle_slot))
		uncounted = (u16)leader->hw.config_base == family->generic[PMUUSER_GENERIC_CYCLES];
	if (idx >= 0 && !event->parent && hweight32(left) <= uncounted)
		pmuuser_thread_blame_run(event->hw.target);
	return idx;
}

static int wrap_get_event_idx(struct pmu_hw_events *hw_events, struct perf_event *event)
{
	struct arm_pmu *pmu = to_arm_pmu(event->pmu);
	struct driver_cpu *cpu;
	struct room room;
	u32 occupied, taken;
	unsigned long picked;
	int idx;

	/* Validation, which is preemptible. What is borrowed today must not decide it. */
	if (hw_events != raw_cpu_ptr(pmu->hw_events))
		return validate(hw_events, event);
	if (event->overflow_handler == pmuuser_driver_never_place)
		return -EAGAIN;

	cpu = this_cpu_ptr(&driver_cpu);
	raw_spin_lock(&cpu->lock);
	picked = hw_events->used_mask[0];
	room = room_for(event);
	/* What we borrow must not push an event onto a counter that this core lacks. */
	room.avoided |= __this_cpu_read(pmuuser_cpu.absent);
	if (!event->group_leader->attr.pinned)
		room.avoided |= pmuuser_flex_promised();
	occupied = __this_cpu_read(pmuuser_cpu.occupied);
	taken = occupied & ~pmuuser_flex_spare_slots();
	idx = pick_counter(event, hw_events->used_mask, room.avoided | taken);
	if (idx < 0 && room.outranked)
		idx = pick_counter(event, hw_events->used_mask,
				   room.avoided | (taken & ~room.outranked));
	picked ^= hw_events->used_mask[0];
	cpu->for_task = is_for_task(event) ? cpu->for_task | picked : cpu->for_task & ~picked;
	raw_spin_unlock(&cpu->lock);

	occupied &= pmuuser_machine.family->driver_slots(picked);
	if (occupied)
		pmuuser_flex_yield(occupied);
	return idx;
}

/* From now on the driver picks none of @slots for a CPU-wide event, and may pick any other. */
void pmuuser_driver_hide(u32 slots)
{
	WRITE_ONCE(hidden, slots);
}

/*
 * Whether any event, or with @cpu_wide one of that kind, is on one of @slots.
 * Looks from afar, so as not to interrupt an isolated CPU.
 */
bool pmuuser_driver_uses(const struct arm_pmu *pmu, unsigned int cpu, u32 slots, bool cpu_wide)
{
	struct driver_cpu *state = per_cpu_ptr(&driver_cpu, cpu);
	unsigned long flags, used;

	raw_spin_lock_irqsave(&state->lock, flags);
	used = READ_ONCE(per_cpu_ptr(pmu->hw_events, cpu)->used_mask[0]);
	if (cpu_wide)
		used &= ~state->for_task;
	raw_spin_unlock_irqrestore(&state->lock, flags);
	return used & pmuuser_machine.family->driver_mask(slots);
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
bool pmuuser_driver_pinned_fit(struct arm_pmu *pmu, unsigned int cpu, u32 borrowed, u32 task_slots)
{
	struct pmu_hw_events *hw_events = per_cpu_ptr(pmu->hw_events, cpu);
	struct perf_event *pinned[ARMPMU_MAX_HWEVENTS];
	unsigned long used = pmuuser_machine.family->driver_mask(per_cpu(pmuuser_cpu.absent, cpu));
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
				   is_for_task(pinned[i]) ? task_slots : borrowed) >= 0;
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

	if (pmu->pmu.attr_groups != pmu->attr_groups || pmu->name != pmu->pmu.name)
		return "its layout differs from the headers that the module was built with";
	if (!pmu->hw_events || per_cpu_ptr(pmu->hw_events, cpu)->percpu_pmu != pmu)
		return "its per-CPU state is not where the module expects";
	if (!is_builtin(pmu->pmu.pmu_enable) || !is_builtin(pmu->pmu.pmu_disable) ||
	    !is_builtin(pmu->handle_irq) || !is_builtin(pmu->get_event_idx) ||
	    !is_builtin(pmu->map_event) || !is_builtin(pmu->pmu.start) ||
	    !is_builtin(pmu->pmu.stop) || !is_builtin(pmu->pmu.read) || !is_builtin(pmu->start) ||
	    !is_builtin(pmu->stop) ||
	    (IS_ENABLED(CONFIG_CPU_PM) && !is_builtin(pmu->cpu_pm_nb.notifier_call)))
		return "an operation is missing, or another module has replaced it";
	return NULL;
}

static const struct driver_ops wrappers = {
	.pmu_enable = wrap_pmu_enable,
	.pmu_disable = wrap_pmu_disable,
	.handle_irq = wrap_handle_irq,
	.get_event_idx = wrap_get_event_idx,
	.map_event = wrap_map_event,
	.start = wrap_start,
	.stop = wrap_stop,
	.read = wrap_read,
	.pm_notify = wrap_pm_notify,
};

/* All but pmu_enable(), which must be ours for as long as anything that pauses is. */
static void install_busy(struct arm_pmu *pmu, const struct driver_ops *ops)
{
	WRITE_ONCE(pmu->pmu.pmu_disable, ops->pmu_disable);
	WRITE_ONCE(pmu->handle_irq, ops->handle_irq);
	WRITE_ONCE(pmu->get_event_idx, ops->get_event_idx);
	if (pmuuser_machine.family->el0_can_write) {
		WRITE_ONCE(pmu->pmu.start, ops->start);
		WRITE_ONCE(pmu->pmu.stop, ops->stop);
		WRITE_ONCE(pmu->pmu.read, ops->read);
	}
}

static void install_always(struct arm_pmu *pmu, const struct driver_ops *ops)
{
	WRITE_ONCE(pmu->map_event, ops->map_event);
	if (IS_ENABLED(CONFIG_CPU_PM))
		WRITE_ONCE(pmu->cpu_pm_nb.notifier_call, ops->pm_notify);
}

/* These operations run with interrupts off, so a grace period sees every CPU out of them. */
static void wake_wrappers(void)
{
	const struct pmuuser_type *type;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(driver_cpu.for_task, cpu) = 0;
	for_each_core_type(type)
		WRITE_ONCE(type->pmu->pmu.pmu_enable, wrappers.pmu_enable);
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
		install_busy(type->pmu, &originals[type->index]);
	synchronize_rcu_expedited();
	for_each_core_type(type)
		WRITE_ONCE(type->pmu->pmu.pmu_enable, originals[type->index].pmu_enable);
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

void pmuuser_driver_put(void)
{
	if (atomic_dec_and_test(&users))
		queue_delayed_work(system_unbound_wq, &retire_work, RETIRE_AFTER);
}

int __init pmuuser_driver_wrap(void)
{
	const struct pmuuser_type *type;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		raw_spin_lock_init(&per_cpu_ptr(&driver_cpu, cpu)->lock);

	for_each_core_type(type) {
		struct arm_pmu *pmu = type->pmu;
		const char *amiss = what_is_amiss(pmu);

		if (amiss) {
			pr_err("cannot borrow from the driver of %s: %s\n", pmu->pmu.name, amiss);
			return -EPROTO;
		}
		originals[type->index] = (struct driver_ops){
			.pmu_enable = pmu->pmu.pmu_enable,
			.pmu_disable = pmu->pmu.pmu_disable,
			.handle_irq = pmu->handle_irq,
			.get_event_idx = pmu->get_event_idx,
			.map_event = pmu->map_event,
			.start = pmu->pmu.start,
			.stop = pmu->pmu.stop,
			.read = pmu->pmu.read,
			.pm_notify = pmu->cpu_pm_nb.notifier_call,
		};
	}

	/* Each wrapper needs originals[], and each CPU to be out of the driver afterwards. */
	cpus_read_lock();
	kick_all_cpus_sync();
	for_each_core_type(type)
		install_always(type->pmu, &wrappers);
	kick_all_cpus_sync();
	cpus_read_unlock();
	return 0;
}

/*
 * Validation may still be in a wrapper on return. It holds perf's SRCU lock,
 * so unregistering a PMU afterwards waits for it.
 */
void pmuuser_driver_unwrap(void)
{
	const struct pmuuser_type *type;

	cancel_delayed_work_sync(&retire_work);
	retire_if_unused(NULL);
	cpus_read_lock();
	for_each_core_type(type)
		install_always(type->pmu, &originals[type->index]);
	kick_all_cpus_sync();
	cpus_read_unlock();
}

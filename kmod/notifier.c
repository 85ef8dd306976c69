// SPDX-License-Identifier: GPL-2.0-only
/*
 * Switching a set from a preempt notifier. perf's core takes twice as many
 * instructions to switch an event as the module takes to switch its counters,
 * so a set that needs nothing else of perf does without it.
 *
 * A task's list of notifiers has no lock. The task itself may change it, and
 * the scheduler walks it with preemption off. Another thread may take ours out
 * only between its sched_out() and sched_in(), when it can hold the task back
 * with the set's lock.
 *
 * A set of the device's lasts until it is closed. A run's has no file, so its
 * notifier keeps the module loaded, and frees the set when the thread loses it.
 */
#include <linux/binfmts.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/workqueue.h>

#include "claim.h"
#include "compat.h"
#include "cpu.h"
#include "hook.h"
#include "notifier.h"
#include "reaper.h"
#include "switch.h"
#include "vpmu.h"

static bool notifiers = true;
module_param(notifiers, bool, 0444);
MODULE_PARM_DESC(notifiers, "Switch sets with preempt notifiers, not perf events (default Y)");

/* Neighbours in a list may be unlinked from different CPUs. */
static DEFINE_RAW_SPINLOCK(unlink_lock);
static LLIST_HEAD(unlinked);

#define to_set(entry) container_of(entry, struct pmuuser_set, notifier.preempt)

/* Like hlist_del_rcu(), but the store that lets the task go by comes last. */
static void unlink_notifier(struct pmuuser_set *set)
{
	struct hlist_node *link = &set->notifier.preempt.link;

	raw_spin_lock(&unlink_lock);
	if (link->next)
		WRITE_ONCE(link->next->pprev, link->pprev);
	/* The task's next change to its list depends on its having loaded this. */
	smp_store_release(link->pprev, link->next);
	raw_spin_unlock(&unlink_lock);
}

static void free_notifier(struct rcu_head *rcu)
{
	struct pmuuser_set *set = container_of(rcu, struct pmuuser_set, notifier.rcu);

	put_task_struct(set->task);
	pmuuser_set_put(set);
}

static void reap_unlinked(struct work_struct *work)
{
	struct pmuuser_set *set, *next;

	llist_for_each_entry_safe(set, next, llist_del_all(&unlinked), notifier.unlinked) {
		if (set->kind == PMUUSER_SET_RUN)
			pmuuser_release(set);
		call_rcu(&set->notifier.rcu, free_notifier);
		module_put(THIS_MODULE);
		cond_resched();
	}
}

static DECLARE_WORK(reap_work, reap_unlinked);

static void start_reaping(struct irq_work *work)
{
	queue_work(system_dfl_wq, &reap_work);
}

/* No work can be queued from under the scheduler's locks. */
static struct irq_work reap_soon = IRQ_WORK_INIT_HARD(start_reaping);

static __always_inline void reap_if_abandoned(struct pmuuser_set *set)
{
	if (unlikely(set->notifier.abandoned)) {
		unlink_notifier(set);
		llist_add(&set->notifier.unlinked, &unlinked);
		irq_work_queue(&reap_soon);
	}
}

/* The set's thread has lost it. */
static noinline void give_up(struct pmuuser_set *set)
{
	if (set->notifier.ended)
		return;
	WRITE_ONCE(set->notifier.ended, true);
	if (set->kind == PMUUSER_SET_RUN)
		set->notifier.abandoned = true;
	else
		pmuuser_reaper_poke();
}

/* These two are compiled once for each @kind. Interrupts are on for this, and off for the next. */
static __always_inline void sched_in(struct pmuuser_set *set, enum pmuuser_kind kind)
{
	raw_spin_lock_irq(&set->lock);
	set->notifier.switched_in = true;
	if (!set->notifier.ended) {
		pmuuser_cpu_pause();
		if (kind == PMUUSER_SET_RUN)
			pmuuser_vpmu_arrive(set);
		else
			pmuuser_arrive(set);
		pmuuser_cpu_resume();
	}
	raw_spin_unlock_irq(&set->lock);
}

static __always_inline void sched_out(struct pmuuser_set *set, enum pmuuser_kind kind)
{
	raw_spin_lock(&set->lock);
	if (set->oncpu >= 0) {
		pmuuser_cpu_pause();
		if (kind == PMUUSER_SET_RUN)
			pmuuser_vpmu_leave(set, false);
		else
			pmuuser_leave(set);
		pmuuser_cpu_resume();
	}
	if (unlikely(compat_task_state(current) == TASK_DEAD))
		give_up(set);
	set->notifier.switched_in = false;
	reap_if_abandoned(set);
	raw_spin_unlock(&set->lock);
}

static notrace void device_sched_in(struct preempt_notifier *preempt, int cpu)
{
	sched_in(to_set(preempt), PMUUSER_SET_DEVICE);
}

static notrace void device_sched_out(struct preempt_notifier *preempt, struct task_struct *next)
{
	sched_out(to_set(preempt), PMUUSER_SET_DEVICE);
}

static notrace void run_sched_in(struct preempt_notifier *preempt, int cpu)
{
	sched_in(to_set(preempt), PMUUSER_SET_RUN);
}

static notrace void run_sched_out(struct preempt_notifier *preempt, struct task_struct *next)
{
	sched_out(to_set(preempt), PMUUSER_SET_RUN);
}

static struct preempt_ops device_ops __ro_after_init = {
	.sched_in = device_sched_in,
	.sched_out = device_sched_out,
};

static struct preempt_ops run_ops __ro_after_init = {
	.sched_in = run_sched_in,
	.sched_out = run_sched_out,
};

bool pmuuser_is_our_notifier(const struct hlist_node *link)
{
	const struct preempt_ops *ops = hlist_entry(link, struct preempt_notifier, link)->ops;

	return ops == &device_ops || ops == &run_ops;
}

static void end_set(struct pmuuser_set *set, void *unused)
{
	pmuuser_leave(set);
	WRITE_ONCE(set->notifier.ended, true);
}

/* Call @action on each of the current thread's notifiers, with its set locked. */
static void visit_own_notifiers(void (*action)(struct pmuuser_set *set))
{
	struct preempt_notifier *preempt;
	unsigned long flags;

	local_irq_save(flags);
	hlist_for_each_entry(preempt, &current->preempt_notifiers, link) {
		if (!pmuuser_is_our_notifier(&preempt->link))
			continue;
		raw_spin_lock(&to_set(preempt)->lock);
		action(to_set(preempt));
		raw_spin_unlock(&to_set(preempt)->lock);
	}
	local_irq_restore(flags);
}

/* A run goes on through an exec, unless that is one at which perf takes all events away. */
static void end_own_set(struct pmuuser_set *set)
{
	if (set->kind == PMUUSER_SET_RUN && compat_is_dumpable())
		return;
	pmuuser_cpu_pause();
	if (set->kind == PMUUSER_SET_RUN)
		pmuuser_vpmu_leave(set, true);
	else
		pmuuser_leave(set);
	pmuuser_cpu_resume();
	give_up(set);
	reap_if_abandoned(set);
}

static void after_exec(void *data, struct task_struct *task, pid_t old_pid,
		       struct linux_binprm *bprm)
{
	visit_own_notifiers(end_own_set);
}

static struct pmuuser_hook exec_hook = { "sched_process_exec", after_exec };

static void init_notifier(struct pmuuser_set *set)
{
	bool run = set->kind == PMUUSER_SET_RUN;

	get_task_struct(set->task);
	kref_get(&set->ref);
	if (run)
		__module_get(THIS_MODULE);
	preempt_notifier_init(&set->notifier.preempt, run ? &run_ops : &device_ops);
}

/* Make @set follow the current thread. -ENOENT means that a perf event must carry it. */
int pmuuser_notifier_start(struct pmuuser_set *set)
{
	int err;

	if (!notifiers)
		return -ENOENT;
	/* On an isolated CPU there may be no switch to do this. */
	visit_own_notifiers(reap_if_abandoned);

	set->task = current;
	err = pmuuser_claim(set, true);
	if (err)
		return err;
	init_notifier(set);

	preempt_disable();
	preempt_notifier_register(&set->notifier.preempt);
	set->notifier.preempt.ops->sched_in(&set->notifier.preempt, smp_processor_id());
	preempt_enable();
	return 0;
}

/* Make @set, which has its slots, follow a task that has been forked and not yet woken. */
void pmuuser_notifier_hand_over(struct pmuuser_set *set)
{
	init_notifier(set);
	hlist_add_head(&set->notifier.preempt.link, &set->task->preempt_notifiers);
}

/* From any thread. The counters are given back by the time that this returns. */
void pmuuser_notifier_stop(struct pmuuser_set *set)
{
	bool abandoned;

	pmuuser_visit(set, end_set, NULL);
	pmuuser_release(set);

	raw_spin_lock_irq(&set->lock);
	abandoned = set->notifier.switched_in && set->task != current;
	set->notifier.abandoned = abandoned;
	if (abandoned)
		__module_get(THIS_MODULE);
	else
		unlink_notifier(set);
	raw_spin_unlock_irq(&set->lock);

	if (!abandoned)
		call_rcu(&set->notifier.rcu, free_notifier);
}

/*
 * KVM's notifier runs before ours, and has taken PMUSERENR_EL0 by the time that
 * we would grant. So a vCPU thread that was preempted relies on the backstop.
 */
void __init pmuuser_notifiers_init(bool backstop)
{
	notifiers = notifiers && backstop && pmuuser_hook(&exec_hook);
	if (notifiers)
		preempt_notifier_inc();
}

void pmuuser_notifiers_exit(void)
{
	if (!notifiers)
		return;
	pmuuser_unhook(&exec_hook);
	preempt_notifier_dec();
	irq_work_sync(&reap_soon);
	flush_work(&reap_work);
	/* Wait for sections with preemption off, and then for what they freed. */
	synchronize_rcu();
	rcu_barrier();
}

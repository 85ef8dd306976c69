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
 */
#include <linux/binfmts.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/tracepoint.h>

#include "claim.h"
#include "compat.h"
#include "cpu.h"
#include "notifier.h"
#include "reaper.h"
#include "switch.h"

static bool notifiers = true;
module_param(notifiers, bool, 0444);
MODULE_PARM_DESC(notifiers, "Switch sets with preempt notifiers, not perf events (default Y)");

/* Neighbours in a list may be unlinked from different CPUs. */
static DEFINE_RAW_SPINLOCK(unlink_lock);
static struct tracepoint *exec_tracepoint __ro_after_init;

#define to_set(entry) container_of(entry, struct pmuuser_set, device.notifier)

/* Like hlist_del_rcu(), but the store that lets the task go by comes last. */
static void unlink_notifier(struct pmuuser_set *set)
{
	struct hlist_node *link = &set->device.notifier.link;

	raw_spin_lock(&unlink_lock);
	if (link->next)
		WRITE_ONCE(link->next->pprev, link->pprev);
	/* The task's next change to its list depends on its having loaded this. */
	smp_store_release(link->pprev, link->next);
	raw_spin_unlock(&unlink_lock);
}

static void free_notifier(struct rcu_head *rcu)
{
	struct pmuuser_set *set = container_of(rcu, struct pmuuser_set, device.rcu);

	put_task_struct(set->task);
	pmuuser_set_put(set);
}

static void reap_abandoned(struct irq_work *work)
{
	call_rcu(&container_of(work, struct pmuuser_device_set, reap)->rcu, free_notifier);
	module_put(THIS_MODULE);
}

static notrace void sched_in(struct preempt_notifier *preempt, int cpu)
{
	struct pmuuser_set *set = to_set(preempt);
	unsigned long flags;

	raw_spin_lock_irqsave(&set->lock, flags);
	set->device.switched_in = true;
	if (!set->device.ended) {
		pmuuser_cpu_pause();
		pmuuser_arrive(set);
		pmuuser_cpu_resume();
	}
	raw_spin_unlock_irqrestore(&set->lock, flags);
}

static void reap_if_abandoned(struct pmuuser_set *set)
{
	if (set->device.abandoned) {
		unlink_notifier(set);
		irq_work_queue(&set->device.reap);
	}
}

/* The set's thread has lost it. */
static noinline void give_up(struct pmuuser_set *set)
{
	WRITE_ONCE(set->device.ended, true);
	pmuuser_reaper_watch(set);
}

static notrace void sched_out(struct preempt_notifier *preempt, struct task_struct *next)
{
	struct pmuuser_set *set = to_set(preempt);

	raw_spin_lock(&set->lock);
	if (set->oncpu >= 0) {
		pmuuser_cpu_pause();
		pmuuser_leave(set);
		pmuuser_cpu_resume();
		if (unlikely(compat_task_state(current) == TASK_DEAD))
			give_up(set);
	}
	set->device.switched_in = false;
	reap_if_abandoned(set);
	raw_spin_unlock(&set->lock);
}

static struct preempt_ops notifier_ops __ro_after_init = {
	.sched_in = sched_in,
	.sched_out = sched_out,
};

bool pmuuser_is_our_notifier(const struct hlist_node *link)
{
	return hlist_entry(link, struct preempt_notifier, link)->ops == &notifier_ops;
}

static void end_set(struct pmuuser_set *set, void *unused)
{
	pmuuser_leave(set);
	WRITE_ONCE(set->device.ended, true);
}

/* Call @action on each of the current thread's notifiers, with its set locked. */
static void visit_own_notifiers(void (*action)(struct pmuuser_set *set))
{
	struct preempt_notifier *preempt;
	unsigned long flags;

	local_irq_save(flags);
	hlist_for_each_entry(preempt, &current->preempt_notifiers, link) {
		if (preempt->ops != &notifier_ops)
			continue;
		raw_spin_lock(&to_set(preempt)->lock);
		action(to_set(preempt));
		raw_spin_unlock(&to_set(preempt)->lock);
	}
	local_irq_restore(flags);
}

static void end_own_set(struct pmuuser_set *set)
{
	pmuuser_cpu_pause();
	pmuuser_leave(set);
	pmuuser_cpu_resume();
	give_up(set);
}

static void after_exec(void *data, struct task_struct *task, pid_t old_pid,
		       struct linux_binprm *bprm)
{
	visit_own_notifiers(end_own_set);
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
	get_task_struct(current);
	kref_get(&set->ref);
	set->device.reap = IRQ_WORK_INIT_HARD(reap_abandoned);
	preempt_notifier_init(&set->device.notifier, &notifier_ops);

	preempt_disable();
	preempt_notifier_register(&set->device.notifier);
	sched_in(&set->device.notifier, smp_processor_id());
	preempt_enable();
	return 0;
}

/* From any thread. The counters are given back by the time that this returns. */
void pmuuser_notifier_stop(struct pmuuser_set *set)
{
	bool abandoned;

	pmuuser_visit(set, end_set, NULL);
	pmuuser_release(set);

	raw_spin_lock_irq(&set->lock);
	abandoned = set->device.switched_in && set->task != current;
	set->device.abandoned = abandoned;
	if (abandoned)
		__module_get(THIS_MODULE);
	else
		unlink_notifier(set);
	raw_spin_unlock_irq(&set->lock);

	if (!abandoned)
		call_rcu(&set->device.rcu, free_notifier);
}

static void __init find_exec_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "sched_process_exec"))
		exec_tracepoint = tracepoint;
}

/*
 * KVM's notifier runs before ours, and has taken PMUSERENR_EL0 by the time that
 * we would grant. So a vCPU thread that was preempted relies on the backstop.
 */
void __init pmuuser_notifiers_init(bool backstop)
{
	for_each_kernel_tracepoint(find_exec_tracepoint, NULL);
	notifiers = notifiers && backstop && exec_tracepoint &&
		    !tracepoint_probe_register(exec_tracepoint, after_exec, NULL);
	if (notifiers)
		preempt_notifier_inc();
}

void pmuuser_notifiers_exit(void)
{
	if (!notifiers)
		return;
	tracepoint_probe_unregister(exec_tracepoint, after_exec, NULL);
	preempt_notifier_dec();
	tracepoint_synchronize_unregister();
	/* Wait for sections with preemption off, and then for what they freed. */
	synchronize_rcu();
	rcu_barrier();
}

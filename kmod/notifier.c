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
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "claim.h"
#include "compat.h"
#include "cpu.h"
#include "notifier.h"
#include "switch.h"

static bool notifiers = true;
module_param(notifiers, bool, 0444);
MODULE_PARM_DESC(notifiers, "Switch sets with preempt notifiers, not perf events (default Y)");

/**
 * struct pmuuser_notifier - what switches one set
 * @preempt: in the task's list
 * @set: the set, whose lock protects the two flags
 * @switched_in: the task has passed sched_in() and not yet sched_out()
 * @abandoned: the set was closed meanwhile, so the task must unlink this
 * @reap: takes that case out from under the scheduler's locks
 * @rcu: the scheduler may still be walking through it
 */
struct pmuuser_notifier {
	struct preempt_notifier preempt;
	struct pmuuser_set *set;
	bool switched_in;
	bool abandoned;
	struct irq_work reap;
	struct rcu_head rcu;
};

/* Neighbours in a list may be unlinked from different CPUs. */
static DEFINE_RAW_SPINLOCK(unlink_lock);
static struct tracepoint *exec_tracepoint __ro_after_init;

#define to_notifier(entry) container_of(entry, struct pmuuser_notifier, preempt)

/* Like hlist_del_rcu(), but the store that lets the task go by comes last. */
static void unlink_notifier(struct pmuuser_notifier *notifier)
{
	struct hlist_node *link = &notifier->preempt.link;

	raw_spin_lock(&unlink_lock);
	if (link->next)
		WRITE_ONCE(link->next->pprev, link->pprev);
	/* The task's next change to its list depends on its having loaded this. */
	smp_store_release(link->pprev, link->next);
	raw_spin_unlock(&unlink_lock);
}

static void free_notifier(struct rcu_head *rcu)
{
	struct pmuuser_notifier *notifier = container_of(rcu, struct pmuuser_notifier, rcu);

	put_task_struct(notifier->set->task);
	pmuuser_set_put(notifier->set);
	kfree(notifier);
}

static void reap_abandoned(struct irq_work *work)
{
	call_rcu(&container_of(work, struct pmuuser_notifier, reap)->rcu, free_notifier);
	module_put(THIS_MODULE);
}

static notrace void sched_in(struct preempt_notifier *preempt, int cpu)
{
	struct pmuuser_notifier *notifier = to_notifier(preempt);
	struct pmuuser_set *set = notifier->set;
	unsigned long flags;

	raw_spin_lock_irqsave(&set->lock, flags);
	notifier->switched_in = true;
	if (!set->device.ended) {
		pmuuser_cpu_pause();
		pmuuser_arrive(set);
		pmuuser_cpu_resume();
	}
	raw_spin_unlock_irqrestore(&set->lock, flags);
}

static void reap_if_abandoned(struct pmuuser_notifier *notifier)
{
	if (notifier->abandoned) {
		unlink_notifier(notifier);
		irq_work_queue(&notifier->reap);
	}
}

/* A thread's exit needs nothing more: it is a switch out that lasts. */
static notrace void sched_out(struct preempt_notifier *preempt, struct task_struct *next)
{
	struct pmuuser_notifier *notifier = to_notifier(preempt);
	struct pmuuser_set *set = notifier->set;

	raw_spin_lock(&set->lock);
	if (set->oncpu >= 0) {
		pmuuser_cpu_pause();
		pmuuser_leave(set);
		pmuuser_cpu_resume();
	}
	notifier->switched_in = false;
	reap_if_abandoned(notifier);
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
static void visit_own_notifiers(void (*action)(struct pmuuser_notifier *notifier))
{
	struct preempt_notifier *preempt;
	unsigned long flags;

	local_irq_save(flags);
	hlist_for_each_entry(preempt, &current->preempt_notifiers, link) {
		if (preempt->ops != &notifier_ops)
			continue;
		raw_spin_lock(&to_notifier(preempt)->set->lock);
		action(to_notifier(preempt));
		raw_spin_unlock(&to_notifier(preempt)->set->lock);
	}
	local_irq_restore(flags);
}

static void end_own_set(struct pmuuser_notifier *notifier)
{
	pmuuser_cpu_pause();
	end_set(notifier->set, NULL);
	pmuuser_cpu_resume();
}

static void after_exec(void *data, struct task_struct *task, pid_t old_pid,
		       struct linux_binprm *bprm)
{
	visit_own_notifiers(end_own_set);
}

/* Make @set follow the current thread. NULL means that a perf event must carry it. */
struct pmuuser_notifier *pmuuser_notifier_start(struct pmuuser_set *set)
{
	struct pmuuser_notifier *notifier;
	int err;

	if (!notifiers)
		return NULL;
	/* On an isolated CPU there may be no switch to do this. */
	visit_own_notifiers(reap_if_abandoned);

	notifier = kzalloc(sizeof(*notifier), GFP_KERNEL_ACCOUNT);
	if (!notifier)
		return ERR_PTR(-ENOMEM);

	set->task = current;
	err = pmuuser_claim(set, true);
	if (err) {
		kfree(notifier);
		return ERR_PTR(err);
	}
	get_task_struct(current);
	kref_get(&set->ref);
	notifier->set = set;
	notifier->reap = IRQ_WORK_INIT_HARD(reap_abandoned);
	preempt_notifier_init(&notifier->preempt, &notifier_ops);

	preempt_disable();
	preempt_notifier_register(&notifier->preempt);
	sched_in(&notifier->preempt, smp_processor_id());
	preempt_enable();
	return notifier;
}

/* From any thread. The counters are given back by the time that this returns. */
void pmuuser_notifier_stop(struct pmuuser_notifier *notifier)
{
	struct pmuuser_set *set = notifier->set;
	bool abandoned;

	pmuuser_visit(set, end_set, NULL);
	pmuuser_release(set);

	raw_spin_lock_irq(&set->lock);
	abandoned = notifier->switched_in && set->task != current;
	notifier->abandoned = abandoned;
	if (abandoned)
		__module_get(THIS_MODULE);
	else
		unlink_notifier(notifier);
	raw_spin_unlock_irq(&set->lock);

	if (!abandoned)
		call_rcu(&notifier->rcu, free_notifier);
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

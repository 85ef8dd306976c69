// SPDX-License-Identifier: GPL-2.0-only
/*
 * Handing "pmuuser run" down to each new thread, with no perf event to inherit.
 *
 * The fork's tracepoint comes after its last chance to fail and before the child
 * first runs. Nothing may sleep there, so some memory is put by.
 */
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "claim.h"
#include "compat.h"
#include "heir.h"
#include "hook.h"
#include "notifier.h"
#include "thread.h"
#include "vpmu.h"

/* Any fork may take one. Only restock_work puts one in. */
static struct pmuuser_set *reserve[16];

/* A set with a holder of its own, as pmuuser_claim_like() wants. */
static struct pmuuser_set *new_heir(bool registers, gfp_t gfp)
{
	struct pmuuser_set *set = pmuuser_vpmu_new(registers, gfp);

	if (!set)
		return NULL;
	set->holder = kzalloc(sizeof(*set->holder), gfp);
	if (set->holder)
		return set;
	pmuuser_set_put(set);
	return NULL;
}

static void restock(struct work_struct *work)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(reserve); i++) {
		if (!READ_ONCE(reserve[i]))
			xchg(&reserve[i], new_heir(true, GFP_KERNEL));
	}
}

static DECLARE_WORK(restock_work, restock);

static struct pmuuser_set *take_from_reserve(void)
{
	struct pmuuser_set *set = NULL;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(reserve) && !set; i++)
		set = xchg(&reserve[i], NULL);
	queue_work(system_dfl_wq, &restock_work);
	return set;
}

static void after_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	struct pmuuser_set *creator, *set;

	creator = pmuuser_thread_is_under_run(parent) ? pmuuser_vpmu_current() : NULL;
	if (!creator || creator->event)
		return;
	set = new_heir(creator->run.registers, GFP_ATOMIC | __GFP_ACCOUNT | __GFP_NOWARN);
	if (!set)
		set = take_from_reserve();
	if (!set) {
		pr_err_ratelimited("%s[%d] starts outside 'pmuuser run', for want of memory\n",
				   parent->comm, task_pid_nr(child));
		return;
	}
	set->task = child;
	pmuuser_claim_like(set, creator);
	pmuuser_vpmu_inherit(set, creator);
	pmuuser_notifier_hand_over(set);
	pmuuser_set_put(set);
}

static struct pmuuser_hook fork_hook = { "sched_process_fork", after_fork };

/* If not, a perf event must carry each run. */
bool pmuuser_heirs_are_served(void)
{
	return fork_hook.tracepoint;
}

/* Under PREEMPT_RT a tracepoint can neither allocate nor take a spinlock. */
void __init pmuuser_heirs_init(void)
{
	if (!IS_ENABLED(CONFIG_PREEMPT_RT) && pmuuser_hook(&fork_hook))
		restock(NULL);
}

void pmuuser_heirs_exit(void)
{
	unsigned int i;

	pmuuser_unhook(&fork_hook);
	cancel_work_sync(&restock_work);
	for (i = 0; i < ARRAY_SIZE(reserve); i++) {
		if (!reserve[i])
			continue;
		kfree(reserve[i]->holder);
		pmuuser_set_put(reserve[i]);
	}
}

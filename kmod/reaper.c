// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeping the events that carry "pmuuser run" open for as long as they are needed.
 *
 * Releasing one takes its children from every thread that inherited it. The
 * program cannot be trusted with a descriptor, since daemons close all of theirs.
 */
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "perf_core.h"
#include "vpmu.h"

static DEFINE_MUTEX(kept_mutex);
static LIST_HEAD(kept);

static void reap(struct work_struct *work);
static DECLARE_DELAYED_WORK(reap_work, reap);

static void reap(struct work_struct *work)
{
	struct pmuuser_set *set, *next;
	bool again = false;
	LIST_HEAD(unused);

	mutex_lock(&kept_mutex);
	list_for_each_entry_safe(set, next, &kept, run.kept) {
		/* A bit field, which only that task writes. */
		bool in_exec = data_race(set->task->in_execve + 0);
		bool leaving = READ_ONCE(set->task->flags) & PF_EXITING || in_exec;

		/* An exec that takes the event does so before it ends. */
		smp_rmb();
		if (!pmuuser_perf_has_exited(set->event))
			again |= leaving;
		else if (kref_read(&set->ref) == 1) /* no children */
			list_move(&set->run.kept, &unused);
	}
	mutex_unlock(&kept_mutex);

	list_for_each_entry_safe(set, next, &unused, run.kept)
		perf_event_release_kernel(set->event);
	if (again)
		queue_delayed_work(system_dfl_wq, &reap_work, 1);
}

static void start_reaping(struct irq_work *work)
{
	mod_delayed_work(system_dfl_wq, &reap_work, 0);
}

static struct irq_work poke = IRQ_WORK_INIT_HARD(start_reaping);

/* Release the event of @set once its thread has lost it and it has no children. */
void pmuuser_reaper_keep(struct pmuuser_set *set)
{
	mutex_lock(&kept_mutex);
	list_add(&set->run.kept, &kept);
	mutex_unlock(&kept_mutex);
}

/* That may have come about. From any context. */
void pmuuser_reaper_poke(void)
{
	irq_work_queue(&poke);
}

void pmuuser_reaper_exit(void)
{
	irq_work_sync(&poke);
	cancel_delayed_work_sync(&reap_work);
}

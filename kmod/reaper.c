// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tidying up after threads, which the scheduler's locks do not allow at the time.
 *
 * A set's slots go back to perf when its thread ends, though its file may stay open.
 * The event that carries a run is kept for as long as any thread has inherited it.
 * The program cannot be trusted with a descriptor, since daemons close all of theirs.
 */
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "hook.h"
#include "perf_core.h"
#include "reaper.h"
#include "thread.h"

/* Any thread's end may be one that matters, so those are taken together. */
#define AFTER_ANY_END (HZ / 20)

static DEFINE_MUTEX(kept_mutex);
static LIST_HEAD(kept);
static int starved_cpu = -1;
static unsigned long patience = 1; /* jiffies until the next look at threads that are leaving */

static void reap(struct work_struct *work);
static DECLARE_DELAYED_WORK(reap_work, reap);

static void reap(struct work_struct *work)
{
	unsigned long delay = READ_ONCE(patience);
	int cpu = xchg(&starved_cpu, -1);
	struct pmuuser_set *set, *next;
	LIST_HEAD(unused);

	/* A tracer can hold an exec up for ever. */
	if (pmuuser_thread_sweep()) {
		queue_delayed_work(system_dfl_wq, &reap_work, delay);
		WRITE_ONCE(patience, min_t(unsigned long, 2 * delay, HZ));
	}

	mutex_lock(&kept_mutex);
	list_for_each_entry_safe(set, next, &kept, run.kept) {
		/* Each child has a reference. */
		if (pmuuser_perf_has_exited(set->event) && kref_read(&set->ref) == 1)
			list_move(&set->run.kept, &unused);
	}
	mutex_unlock(&kept_mutex);
	list_for_each_entry_safe(set, next, &unused, run.kept)
		perf_event_release_kernel(set->event);

	if (cpu >= 0)
		pmuuser_thread_blame(cpu);
}

static void start_reaping(struct irq_work *work)
{
	WRITE_ONCE(patience, 1);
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

/* That may have come about, or a thread may be losing a set. This and the next work anywhere. */
void pmuuser_reaper_poke(void)
{
	irq_work_queue(&poke);
}

/* A pinned event of this CPU's has found no counter but those that are borrowed. */
void pmuuser_reaper_blame(void)
{
	WRITE_ONCE(starved_cpu, smp_processor_id());
	pmuuser_reaper_poke();
}

/* perf tells a PMU nothing when the thread of an event that is not counting ends. */
static void after_free(void *data, struct task_struct *task)
{
	if (pmuuser_thread_may_have_held(task))
		queue_delayed_work(system_dfl_wq, &reap_work, AFTER_ANY_END);
}

static struct pmuuser_hook free_hook = { "sched_process_free", after_free };

void __init pmuuser_reaper_init(void)
{
	pmuuser_hook(&free_hook);
}

void pmuuser_reaper_exit(void)
{
	pmuuser_unhook(&free_hook);
	irq_work_sync(&poke);
	cancel_delayed_work_sync(&reap_work);
}

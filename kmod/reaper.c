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
#include <linux/sched.h>
#include <linux/tracepoint.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "perf_core.h"
#include "reaper.h"
#include "thread.h"

static DEFINE_MUTEX(kept_mutex);
static LIST_HEAD(kept);
static LLIST_HEAD(dying);
static int starved_cpu = -1;
static bool needs_sweep;
static unsigned long patience = 1; /* jiffies until the next look at the dying */
static struct tracepoint *free_tracepoint __ro_after_init;

static void reap(struct work_struct *work);
static DECLARE_DELAYED_WORK(reap_work, reap);

static bool is_leaving(const struct task_struct *task)
{
	/* A bit field, which only that task writes. */
	bool in_exec = data_race(task->in_execve + 0);

	return READ_ONCE(task->flags) & PF_EXITING || in_exec;
}

/* Give back the slots of @set if its thread has lost it. Returns false if it is too early to tell. */
static bool bury(struct pmuuser_set *set)
{
	bool leaving = false, lost = false;

	spin_lock(&pmuuser_threads_lock);
	if (set->thread) {
		leaving = is_leaving(set->task);
		/* An exec that takes the event does so before it ends. */
		smp_rmb();
		lost = set->event ? pmuuser_perf_has_exited(set->event) :
				    READ_ONCE(set->device.ended);
	}
	if (lost)
		pmuuser_hold(set, 0);
	spin_unlock(&pmuuser_threads_lock);
	return lost || !leaving;
}

static void reap(struct work_struct *work)
{
	unsigned long delay = READ_ONCE(patience);
	int cpu = xchg(&starved_cpu, -1);
	struct pmuuser_set *set, *next;
	LIST_HEAD(unused);

	llist_for_each_entry_safe(set, next, llist_del_all(&dying), dying) {
		/* Fully ordered, so that a thread that finds it set has been seen to be going. */
		atomic_xchg(&set->is_dying, false);
		if (bury(set) || atomic_xchg(&set->is_dying, true))
			pmuuser_set_put(set);
		else
			llist_add(&set->dying, &dying);
		cond_resched();
	}
	/* A tracer can hold an exec up for ever. */
	if (!llist_empty(&dying))
		queue_delayed_work(system_dfl_wq, &reap_work, delay);
	WRITE_ONCE(patience, min_t(unsigned long, 2 * delay, HZ));
	if (READ_ONCE(needs_sweep)) {
		/* Pairs with the poke, so that no thread is missed. */
		smp_store_mb(needs_sweep, false);
		pmuuser_thread_sweep();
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

/* That may have come about. This and the next two work in any context. */
void pmuuser_reaper_poke(void)
{
	irq_work_queue(&poke);
}

/* The thread of @set is in an exit or an exec, and may lose it. */
void pmuuser_reaper_watch(struct pmuuser_set *set)
{
	if (atomic_xchg(&set->is_dying, true))
		return;
	kref_get(&set->ref);
	llist_add(&set->dying, &dying);
	pmuuser_reaper_poke();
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
	if (!pmuuser_thread_slots(task))
		return;
	WRITE_ONCE(needs_sweep, true);
	pmuuser_reaper_poke();
}

static void __init find_free_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "sched_process_free") &&
	    !tracepoint_probe_register(tracepoint, after_free, NULL))
		free_tracepoint = tracepoint;
}

void __init pmuuser_reaper_init(void)
{
	if (IS_ENABLED(CONFIG_TRACEPOINTS))
		for_each_kernel_tracepoint(find_free_tracepoint, NULL);
}

void pmuuser_reaper_exit(void)
{
	if (IS_ENABLED(CONFIG_TRACEPOINTS) && free_tracepoint) {
		tracepoint_probe_unregister(free_tracepoint, after_free, NULL);
		tracepoint_synchronize_unregister();
	}
	irq_work_sync(&poke);
	cancel_delayed_work_sync(&reap_work);
	reap(NULL);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * The threads that have sets, and the slots that those hold.
 *
 * While a thread runs, no other owner does on that CPU. So its own stock perf
 * events need keep off its own slots alone, and those of any other thread off
 * none. For that, perf must place them afresh whenever such a thread arrives,
 * and not hand it a sibling's context with the events left where they were.
 * CPU-wide events keep off the union of all sets' slots, which is what is borrowed.
 */
#include <linux/hashtable.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "compat.h"
#include "perf_core.h"
#include "thread.h"

DEFINE_SPINLOCK(pmuuser_threads_lock);
static DEFINE_HASHTABLE(threads, 12);
struct pmuuser_holding pmuuser_all_holdings;
static unsigned int nr_sets;
static struct cpumask lesser_cpus; /* came online with less than sets rely on */

/* Call with the lock held, or under RCU. NULL if @task has no set. */
struct pmuuser_thread *pmuuser_thread_find(const struct task_struct *task)
{
	struct pmuuser_thread *thread;

	hash_for_each_possible_rcu(threads, thread, node, (unsigned long)task,
				   lockdep_is_held(&pmuuser_threads_lock)) {
		if (thread->task == task)
			return thread;
	}
	return NULL;
}

/* Make @set one of its task's. It holds nothing yet. */
int pmuuser_thread_join(struct pmuuser_set *set)
{
	struct pmuuser_thread *spare = kzalloc(sizeof(*spare), GFP_KERNEL_ACCOUNT), *thread;

	if (!spare)
		return -ENOMEM;
	spin_lock(&pmuuser_threads_lock);
	if (!nr_sets && cpumask_intersects(&lesser_cpus, cpu_online_mask)) {
		spin_unlock(&pmuuser_threads_lock);
		kfree(spare);
		return -ENODEV;
	}
	nr_sets++;
	thread = pmuuser_thread_find(set->task);
	if (!thread) {
		swap(thread, spare);
		thread->task = set->task;
		INIT_LIST_HEAD(&thread->sets);
		hash_add_rcu(threads, &thread->node, (unsigned long)set->task);
	}
	list_add_tail(&set->of_thread, &thread->sets);
	set->thread = thread;
	pmuuser_perf_forbid_swaps(set->task, true);
	spin_unlock(&pmuuser_threads_lock);
	kfree(spare);
	return 0;
}

void pmuuser_thread_leave(struct pmuuser_set *set)
{
	struct pmuuser_thread *thread = set->thread;

	lockdep_assert_held(&pmuuser_threads_lock);
	list_del(&set->of_thread);
	set->thread = NULL;
	nr_sets--;
	if (!list_empty(&thread->sets))
		return;
	pmuuser_perf_forbid_swaps(thread->task, false);
	hash_del_rcu(&thread->node);
	kfree_rcu(thread, rcu);
}

/* Refuse every set while @cpu is online, until it is readmitted. False if there is one already. */
bool pmuuser_thread_bar(unsigned int cpu)
{
	bool none;

	spin_lock(&pmuuser_threads_lock);
	none = !nr_sets;
	if (none)
		cpumask_set_cpu(cpu, &lesser_cpus);
	spin_unlock(&pmuuser_threads_lock);
	return none;
}

void pmuuser_thread_readmit(unsigned int cpu)
{
	cpumask_clear_cpu(cpu, &lesser_cpus);
}

void pmuuser_adjust(struct pmuuser_holding *holding, u64 slots, int change)
{
	u64 held = holding->slots;
	unsigned int slot;

	lockdep_assert_held(&pmuuser_threads_lock);
	for_each_slot(slot, slots) {
		holding->users[slot] += change;
		held = holding->users[slot] ? held | BIT(slot) : held & ~BIT(slot);
	}
	WRITE_ONCE(holding->slots, held);
}

/* Count @set as holding @slots. No stock event may be on any that it did not hold. */
void pmuuser_hold(struct pmuuser_set *set, u64 slots)
{
	pmuuser_adjust(&pmuuser_all_holdings, slots & ~set->held, 1);
	pmuuser_adjust(&set->thread->holding, slots & ~set->held, 1);
	pmuuser_adjust(&set->thread->holding, set->held & ~slots, -1);
	pmuuser_adjust(&pmuuser_all_holdings, set->held & ~slots, -1);
	set->held = slots;
}

u64 pmuuser_thread_slots(const struct task_struct *task)
{
	const struct pmuuser_thread *thread;
	u64 slots;

	rcu_read_lock();
	thread = pmuuser_thread_find(task);
	slots = thread ? READ_ONCE(thread->holding.slots) : 0;
	rcu_read_unlock();
	return slots;
}

bool pmuuser_thread_is_under_run(const struct task_struct *task)
{
	const struct pmuuser_thread *thread;
	bool under;

	rcu_read_lock();
	thread = pmuuser_thread_find(task);
	under = thread && READ_ONCE(thread->under_run);
	rcu_read_unlock();
	return under;
}

/* The current thread's context is being cloned. It may have had none when it joined. */
void pmuuser_thread_forking(void)
{
	bool known;

	rcu_read_lock();
	known = pmuuser_thread_find(current);
	rcu_read_unlock();
	if (!known)
		return;

	spin_lock(&pmuuser_threads_lock);
	if (pmuuser_thread_find(current))
		pmuuser_perf_forbid_swaps(current, true);
	spin_unlock(&pmuuser_threads_lock);
}

/* Zero for a task that has been reaped, or is half forked and points at what is not its own. */
static pid_t process_of(struct task_struct *task)
{
	pid_t pid;

	rcu_read_lock();
	pid = compat_task_state(task) != TASK_NEW && pid_alive(task) ? task_tgid_vnr(task) : 0;
	rcu_read_unlock();
	return pid;
}

/* Describe up to @room of the threads that hold slots, and return how many there are. */
unsigned int pmuuser_thread_list(struct pmuuser_ioc_holder *holders, unsigned int room)
{
	struct pmuuser_thread *thread;
	unsigned int bucket, nr = 0;

	for (bucket = 0; bucket < HASH_SIZE(threads); bucket++) {
		if (hlist_empty(&threads[bucket]))
			continue;
		spin_lock(&pmuuser_threads_lock);
		hlist_for_each_entry(thread, &threads[bucket], node) {
			if (!thread->holding.slots || nr++ >= room)
				continue;
			*holders++ = (struct pmuuser_ioc_holder){
				.pid = process_of(thread->task),
				.slots = lower_32_bits(thread->holding.slots),
				.slots_high = upper_32_bits(thread->holding.slots),
			};
		}
		spin_unlock(&pmuuser_threads_lock);
	}
	return nr;
}

/* Give back the slots of every event that perf has taken from its thread. */
void pmuuser_thread_sweep(void)
{
	struct pmuuser_thread *thread;
	struct pmuuser_set *set;
	unsigned int bucket;

	for (bucket = 0; bucket < HASH_SIZE(threads); bucket++) {
		if (hlist_empty(&threads[bucket]))
			continue;
		spin_lock(&pmuuser_threads_lock);
		hlist_for_each_entry(thread, &threads[bucket], node) {
			for_each_set_of(set, thread) {
				if (set->event && pmuuser_perf_has_exited(set->event))
					pmuuser_hold(set, 0);
			}
		}
		spin_unlock(&pmuuser_threads_lock);
		cond_resched();
	}
}

/* Log who has the counters that a pinned event on @cpu went without. */
void pmuuser_thread_blame(unsigned int cpu)
{
	struct pmuuser_ioc_holder first;
	unsigned int nr = pmuuser_thread_list(&first, 1);
	char name[TASK_COMM_LEN] = "?";
	struct task_struct *task;

	if (!nr)
		return;
	rcu_read_lock();
	task = pid_task(find_vpid(first.pid), PIDTYPE_PID);
	if (task)
		get_task_comm(name, task);
	rcu_read_unlock();
	pr_notice_ratelimited(
		"a pinned perf event on CPU %u found no counter, since %s[%u] and %u other threads hold them; 'pmuuser info' lists all, and reserve=N keeps some\n",
		cpu, name, first.pid, nr - 1);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * The threads that have sets.
 *
 * While a thread runs, no other owner does on that CPU. So its own stock perf
 * events need keep off its own slots alone, and those of any other thread off
 * none. For that, perf must place them afresh whenever such a thread arrives,
 * and not hand it a sibling's context with the events left where they were.
 */
#include <linux/hashtable.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "compat.h"
#include "perf_core.h"
#include "thread.h"

DEFINE_SPINLOCK(pmuuser_threads_lock);
static DEFINE_HASHTABLE(threads, 12);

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

/* False if the thread has no entry, and *@spare is none to give it. */
static bool try_join(struct pmuuser_set *set, struct pmuuser_thread **spare)
{
	struct pmuuser_thread *thread;

	spin_lock(&pmuuser_threads_lock);
	thread = pmuuser_thread_find(set->task);
	if (!thread && *spare) {
		swap(thread, *spare);
		thread->task = set->task;
		INIT_LIST_HEAD(&thread->sets);
		hash_add_rcu(threads, &thread->node, (unsigned long)set->task);
	}
	if (thread) {
		list_add_tail(&set->of_thread, &thread->sets);
		set->thread = thread;
		WRITE_ONCE(thread->flexible, thread->flexible + set->flexible);
		pmuuser_perf_forbid_swaps(set->task, true);
	}
	spin_unlock(&pmuuser_threads_lock);
	return thread;
}

/* Make @set one of its task's. It holds nothing yet. */
int pmuuser_thread_join(struct pmuuser_set *set)
{
	struct pmuuser_thread *spare = NULL;

	while (!try_join(set, &spare)) {
		spare = kzalloc(sizeof(*spare), GFP_KERNEL_ACCOUNT);
		if (!spare)
			return -ENOMEM;
	}
	kfree(spare);
	return 0;
}

/* The lock is held for these two. */
void pmuuser_thread_leave(struct pmuuser_set *set)
{
	struct pmuuser_thread *thread = set->thread;

	list_del(&set->of_thread);
	set->thread = NULL;
	WRITE_ONCE(thread->flexible, thread->flexible - set->flexible);
	WRITE_ONCE(thread->crowded, false);
	if (!list_empty(&thread->sets))
		return;
	pmuuser_perf_forbid_swaps(thread->task, false);
	hash_del_rcu(&thread->node);
	kfree_rcu(thread, rcu);
}

void pmuuser_thread_adjust(struct pmuuser_thread *thread, u32 slots, int change)
{
	u32 held = thread->slots;
	unsigned int slot;

	lockdep_assert_held(&pmuuser_threads_lock);
	for_each_slot(slot, slots) {
		thread->users[slot] += change;
		held = thread->users[slot] ? held | BIT(slot) : held & ~BIT(slot);
	}
	WRITE_ONCE(thread->slots, held);
}

bool pmuuser_thread_is_under_run(void)
{
	const struct pmuuser_thread *thread;
	bool under;

	rcu_read_lock();
	thread = pmuuser_thread_find(current);
	under = thread && READ_ONCE(thread->under_run);
	rcu_read_unlock();
	return under;
}

/* Say why a group of @task's may find no room. @task may be NULL. */
void pmuuser_thread_blame_run(const struct task_struct *task)
{
	const struct pmuuser_thread *thread;

	rcu_read_lock();
	thread = pmuuser_thread_find(task);
	if (thread && READ_ONCE(thread->shares_cycles))
		pr_info_ratelimited(
			"%s[%d]: its perf events need more counters than 'pmuuser run' leaves; --perf-only frees the cycle counter\n",
			current->comm, task_pid_nr(current));
	rcu_read_unlock();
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
			if (!thread->slots || nr++ >= room)
				continue;
			*holders++ = (struct pmuuser_ioc_holder){
				.pid = process_of(thread->task),
				.slots = thread->slots,
			};
		}
		spin_unlock(&pmuuser_threads_lock);
	}
	return nr;
}

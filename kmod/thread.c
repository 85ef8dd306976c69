// SPDX-License-Identifier: GPL-2.0-only
/*
 * The threads that have sets, and the slots that those hold.
 *
 * While a thread runs, no other owner does on that CPU. So its own stock perf
 * events need keep off its own slots alone, and those of any other thread off
 * none. CPU-wide events keep off the union of all sets' slots, which is what is borrowed.
 *
 * To save a switch, perf swaps the contexts of two threads that inherited the same
 * events, and leaves those on their counters. So a set has one of two holders. At
 * first it is the task's, and the task's contexts are pinned. Once perf has cloned
 * an event, its set and each copy are their contexts', and go wherever those do.
 */
#include <linux/hashtable.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "compat.h"
#include "perf_core.h"
#include "thread.h"

DEFINE_SPINLOCK(pmuuser_threads_lock);
static DEFINE_HASHTABLE(holders, 12);
/* The sets that were opened and not inherited, until their threads are seen to have lost them. */
static LIST_HEAD(opened);
struct pmuuser_holding pmuuser_all_holdings;
static unsigned int nr_sets, nr_roaming;
static struct cpumask lesser_cpus; /* came online with less than sets rely on */

/* Call with the lock held, or under RCU. */
static struct pmuuser_holder *find(const void *key)
{
	struct pmuuser_holder *holder;

	if (!key)
		return NULL;
	hash_for_each_possible_rcu(holders, holder, node, (unsigned long)key,
				   lockdep_is_held(&pmuuser_threads_lock)) {
		if (holder->key == key)
			return holder;
	}
	return NULL;
}

static struct pmuuser_set *first_set(const struct pmuuser_holder *holder)
{
	return holder ? list_first_entry(&holder->sets, struct pmuuser_set, of_holder) : NULL;
}

/* The set of @task that comes after @set, or with NULL the first. */
struct pmuuser_set *pmuuser_thread_next(const struct task_struct *task, struct pmuuser_set *set)
{
	lockdep_assert_held(&pmuuser_threads_lock);
	if (!set)
		return first_set(find(task) ?: find(pmuuser_perf_context(task)));
	if (!list_is_last(&set->of_holder, &set->holder->sets))
		return list_next_entry(set, of_holder);
	return set->holder->roams ? NULL : first_set(find(pmuuser_perf_context(task)));
}

/* Whether the thread of @set has lost it, by an exit or an exec. */
bool pmuuser_set_is_lost(const struct pmuuser_set *set)
{
	return set->event ? pmuuser_perf_has_exited(set->event) : READ_ONCE(set->notifier.ended);
}

static void *key_for(struct task_struct *task, bool roams)
{
	return roams ? (void *)pmuuser_perf_context(task) : task;
}

/* The holder for @task or, if it @roams, for its context. A new one uses up *@spare. */
static struct pmuuser_holder *holder_for(struct task_struct *task, bool roams,
					 struct pmuuser_holder **spare)
{
	void *key = key_for(task, roams);
	struct pmuuser_holder *holder = find(key);

	if (!roams)
		pmuuser_perf_forbid_swaps(task, true);
	if (holder)
		return holder;
	swap(holder, *spare);
	holder->key = key;
	holder->roams = roams;
	INIT_LIST_HEAD(&holder->sets);
	if (roams)
		WRITE_ONCE(nr_roaming, nr_roaming + 1);
	else
		get_task_struct(task);
	hash_add_rcu(holders, &holder->node, (unsigned long)key);
	return holder;
}

static void drop_if_empty(struct pmuuser_holder *holder)
{
	if (!list_empty(&holder->sets))
		return;
	hash_del_rcu(&holder->node);
	if (holder->roams) {
		WRITE_ONCE(nr_roaming, nr_roaming - 1);
	} else {
		pmuuser_perf_forbid_swaps(holder->key, false);
		put_task_struct(holder->key);
	}
	kfree_rcu(holder, rcu);
}

static void enter(struct pmuuser_set *set, struct pmuuser_holder *holder)
{
	nr_sets++;
	list_add_tail(&set->of_holder, &holder->sets);
	set->holder = holder;
}

/* Make one of the current thread's sets the last of @to. An interrupt always finds its slots. */
static void transfer(struct pmuuser_set *set, struct pmuuser_holder *to)
{
	struct pmuuser_holder *from = set->holder;

	list_move_tail(&set->of_holder, &to->sets);
	if (from == to)
		return;
	set->holder = to;
	pmuuser_adjust(&to->holding, set->held, 1);
	pmuuser_adjust(&from->holding, set->held, -1);
	drop_if_empty(from);
}

static struct pmuuser_holder *new_holder(void)
{
	return kzalloc(sizeof(struct pmuuser_holder), GFP_KERNEL_ACCOUNT);
}

/* Make @set one of its task's. It holds nothing yet. */
int pmuuser_thread_join(struct pmuuser_set *set)
{
	struct pmuuser_holder *spare = new_holder();
	int err = -ENODEV;

	if (!spare)
		return -ENOMEM;
	spin_lock(&pmuuser_threads_lock);
	if (nr_sets || !cpumask_intersects(&lesser_cpus, cpu_online_mask)) {
		enter(set, holder_for(set->task, false, &spare));
		list_add_tail(&set->opened, &opened);
		err = 0;
	}
	spin_unlock(&pmuuser_threads_lock);
	kfree(spare);
	return err;
}

/* Give a child's @set the events and slots of its @twin in the current thread. */
static void take_after(struct pmuuser_set *set, const struct pmuuser_set *twin, bool roams,
		       struct pmuuser_holder **spare)
{
	enter(set, holder_for(set->task, roams, spare));
	pmuuser_set_copy_events(set, twin);
	pmuuser_hold(set, twin->held);
}

/* That, where nothing may sleep or fail. The caller has put a zeroed holder in @set. */
void pmuuser_thread_hand_down(struct pmuuser_set *set, const struct pmuuser_set *twin)
{
	struct pmuuser_holder *spare = set->holder;

	spin_lock(&pmuuser_threads_lock);
	take_after(set, twin, false, &spare);
	spin_unlock(&pmuuser_threads_lock);
	kfree(spare);
}

/* The same for a set whose event perf is cloning, with the current thread's context pinned. */
int pmuuser_thread_inherit(struct pmuuser_set *set)
{
	bool roams = set->kind == PMUUSER_SET_EVENT && pmuuser_perf_swaps_whole(current);
	struct pmuuser_holder *ours = NULL, *childs = NULL;
	struct pmuuser_set *twin;
	int err = -ENOMEM;

	spin_lock(&pmuuser_threads_lock);
	/* Only the first of a fork's events needs these. */
	if (!find(key_for(current, roams)) || !find(key_for(set->task, roams))) {
		spin_unlock(&pmuuser_threads_lock);
		ours = new_holder();
		childs = new_holder();
		if (!ours || !childs)
			goto out;
		spin_lock(&pmuuser_threads_lock);
	}
	for_each_set_of(twin, current) {
		if ((twin->parent ?: twin) == set->parent)
			break;
	}
	if (twin) {
		take_after(set, twin, roams, &childs);
		/* perf clones in the same order each time, so the next twin is now the first. */
		transfer(twin, holder_for(current, roams, &ours));
	}
	/* It may have had no context to pin when it joined. */
	if (find(current))
		pmuuser_perf_forbid_swaps(current, true);
	spin_unlock(&pmuuser_threads_lock);
	err = WARN_ON_ONCE(!twin) ? -ESRCH : 0;
out:
	kfree(ours);
	kfree(childs);
	return err;
}

void pmuuser_thread_leave(struct pmuuser_set *set)
{
	lockdep_assert_held(&pmuuser_threads_lock);
	list_del(&set->of_holder);
	list_del_init(&set->opened);
	drop_if_empty(set->holder);
	set->holder = NULL;
	nr_sets--;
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
	pmuuser_adjust(&set->holder->holding, slots & ~set->held, 1);
	pmuuser_adjust(&set->holder->holding, set->held & ~slots, -1);
	pmuuser_adjust(&pmuuser_all_holdings, set->held & ~slots, -1);
	set->held = slots;
}

static u64 slots_of(const void *key)
{
	const struct pmuuser_holder *holder = find(key);

	return holder ? READ_ONCE(holder->holding.slots) : 0;
}

/* Without the lock, this may miss some while another @task than the current one forks. */
u64 pmuuser_thread_slots(const struct task_struct *task)
{
	u64 slots;

	rcu_read_lock();
	slots = slots_of(task) | slots_of(pmuuser_perf_context(task));
	rcu_read_unlock();
	return slots;
}

bool pmuuser_thread_is_under_run(const struct task_struct *task)
{
	const struct pmuuser_holder *holder;
	bool under;

	rcu_read_lock();
	holder = find(task);
	under = holder && READ_ONCE(holder->under_run);
	rcu_read_unlock();
	return under;
}

/*
 * perf is cloning a stock event of the current thread, which may have had no context to
 * pin when it joined. If that event can be swapped apart from ours, ours stop roaming.
 */
int pmuuser_thread_forking(void)
{
	bool apart = !pmuuser_perf_swaps_whole(current), known;
	struct pmuuser_holder *spare, *roaming;

	rcu_read_lock();
	known = find(current) || (apart && find(pmuuser_perf_context(current)));
	rcu_read_unlock();
	if (!known)
		return 0;
	spare = new_holder();
	if (!spare)
		return -ENOMEM;

	spin_lock(&pmuuser_threads_lock);
	pmuuser_perf_forbid_swaps(current, true);
	while (apart && (roaming = find(pmuuser_perf_context(current))))
		transfer(first_set(roaming), holder_for(current, false, &spare));
	if (!find(current))
		pmuuser_perf_forbid_swaps(current, false);
	spin_unlock(&pmuuser_threads_lock);
	kfree(spare);
	return 0;
}

/* Call under RCU. NULL for a context that its last thread has left. */
static struct task_struct *task_of(const struct pmuuser_holder *holder)
{
	return holder->roams ? pmuuser_perf_task_of(holder->key) : holder->key;
}

/* Zero for a task that has been reaped, or is half forked and points at what is not its own. */
static pid_t process_of(struct task_struct *task)
{
	if (!task || compat_task_state(task) == TASK_NEW || !pid_alive(task))
		return 0;
	return task_tgid_vnr(task);
}

/* Returns false if it holds nothing, or its thread has another holder that speaks for both. */
static bool describe(const struct pmuuser_holder *holder, struct pmuuser_ioc_holder *description)
{
	struct task_struct *task;
	u64 slots = 0;

	rcu_read_lock();
	task = task_of(holder);
	if (!holder->roams)
		slots = pmuuser_thread_slots(task);
	else if (!find(task))
		slots = holder->holding.slots;
	*description = (struct pmuuser_ioc_holder){
		.pid = process_of(task),
		.slots = lower_32_bits(slots),
		.slots_high = upper_32_bits(slots),
	};
	rcu_read_unlock();
	return slots;
}

/* Describe up to @room of the threads that hold slots, and return how many there are. */
unsigned int pmuuser_thread_list(struct pmuuser_ioc_holder *list, unsigned int room)
{
	struct pmuuser_ioc_holder description;
	struct pmuuser_holder *holder;
	unsigned int bucket, nr = 0;

	for (bucket = 0; bucket < HASH_SIZE(holders); bucket++) {
		if (hlist_empty(&holders[bucket]))
			continue;
		spin_lock(&pmuuser_threads_lock);
		hlist_for_each_entry(holder, &holders[bucket], node) {
			if (describe(holder, &description) && nr++ < room)
				*list++ = description;
		}
		spin_unlock(&pmuuser_threads_lock);
	}
	return nr;
}

/* For a @task that has ended, and so no longer shows which context it had. */
bool pmuuser_thread_may_have_held(const struct task_struct *task)
{
	return READ_ONCE(nr_roaming) || pmuuser_thread_slots(task);
}

static bool is_leaving(const struct task_struct *task)
{
	/* That is a bit field, which only the task writes. */
	return !task || READ_ONCE(task->flags) & PF_EXITING || data_race(task->in_execve + 0);
}

/*
 * Give back the slots of the sets that their threads have lost. Returns whether
 * to look again, since an event's thread is in an exit or an exec.
 */
bool pmuuser_thread_sweep(void)
{
	struct pmuuser_set *set, *next;
	bool again = false, leaving;

	spin_lock(&pmuuser_threads_lock);
	rcu_read_lock();
	list_for_each_entry_safe(set, next, &opened, opened) {
		leaving = set->event && is_leaving(task_of(set->holder));
		/* An exec that takes the event does so before it ends. */
		smp_rmb();
		if (pmuuser_set_is_lost(set)) {
			pmuuser_hold(set, 0);
			list_del_init(&set->opened);
		} else {
			again |= leaving;
		}
	}
	rcu_read_unlock();
	spin_unlock(&pmuuser_threads_lock);
	return again;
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

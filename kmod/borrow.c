// SPDX-License-Identifier: GPL-2.0-only
/* Taking slots from perf, whose events may be on them. */
#include "claim.h"
#include "driver.h"
#include "machine.h"
#include "perf_core.h"
#include "thread.h"

/* One should do, but a kick is lost on a CPU that is going offline. */
#define MAX_KICKS 3

/* Would every pinned event that is counting now still find a counter, if @set held @slots too? */
bool pmuuser_can_borrow(const struct pmuuser_set *set, u64 slots)
{
	u64 all = pmuuser_borrowed(), fresh = slots & ~all;
	int task_cpu = pmuuser_perf_cpu_of(set->task);
	unsigned int cpu;
	u64 held;

	spin_lock(&pmuuser_threads_lock);
	held = pmuuser_thread_slots(set->task);
	spin_unlock(&pmuuser_threads_lock);

	for_each_online_cpu(cpu) {
		u64 own = cpu == task_cpu ? held | slots : 0;

		if ((own || (fresh && pmuuser_driver_uses(cpu, fresh, true))) &&
		    !pmuuser_driver_pinned_fit(cpu, all | slots, own))
			return false;
	}
	return true;
}

/* Whether @cpu has stock events on @slots: its own, or with @task those of that task. */
static bool is_in_the_way(unsigned int cpu, u64 slots, struct task_struct *task)
{
	return pmuuser_driver_uses(cpu, slots, !task) &&
	       (!task || pmuuser_perf_cpu_of(task) == cpu);
}

static int evict(unsigned int cpu, u64 slots, struct task_struct *task)
{
	unsigned int kicks = 0;
	int err = 0;

	while (!err && is_in_the_way(cpu, slots, task))
		err = kicks++ < MAX_KICKS ? pmuuser_perf_kick(pmuuser_type_of_cpu(cpu), cpu) :
					    -EBUSY;
	return err;
}

/* Make @set hold @slots too, with perf's events moved off them. One caller at a time. */
int pmuuser_borrow(struct pmuuser_set *set, u64 slots)
{
	u64 before = set->held, fresh;
	int cpu, err;

	/* Hold on to those that we have. Only a claim can borrow the others. */
	spin_lock(&pmuuser_threads_lock);
	fresh = slots & ~pmuuser_borrowed();
	pmuuser_adjust(&pmuuser_all_holdings, slots & ~fresh, 1);
	spin_unlock(&pmuuser_threads_lock);

	/* Ask first: a pinned event that once finds no counter stays dead. */
	err = pmuuser_can_borrow(set, slots) ? 0 : -EBUSY;

	spin_lock(&pmuuser_threads_lock);
	pmuuser_hold(set, err ? before : before | slots);
	pmuuser_adjust(&pmuuser_all_holdings, slots & ~fresh, -1);
	spin_unlock(&pmuuser_threads_lock);
	if (err)
		return err;

	for_each_online_cpu(cpu) {
		if (!err && fresh)
			err = evict(cpu, fresh, NULL);
	}
	cpu = pmuuser_perf_cpu_of(set->task);
	if (!err && cpu >= 0)
		err = evict(cpu, slots, set->task);
	if (err) {
		spin_lock(&pmuuser_threads_lock);
		pmuuser_hold(set, before);
		spin_unlock(&pmuuser_threads_lock);
	}
	return err;
}

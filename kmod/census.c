// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which slots a thread holds already.
 *
 * Those of perf events are found through the thread's perf context and not
 * kept by task, since perf swaps cloned contexts between threads.
 */
#include <linux/hashtable.h>
#include <linux/spinlock.h>

#include "census.h"
#include "compat.h"
#include "perf_core.h"

/* Sets with a notifier, and those whose event perf has yet to add to its context. */
static DEFINE_SPINLOCK(table_lock);
static DEFINE_HASHTABLE(sets_by_task, 12);

/* What a set needs. A context's walk finds it in the event, which outlives the set. */
struct claim {
	u32 slots;
	u8 types;
	bool for_perf;
	int cpu;
};

static struct claim *claim_in(struct perf_event *event)
{
	static_assert(sizeof(struct claim) <= offsetof(struct hw_perf_event, event_base));
	return (struct claim *)&event->hw;
}

static struct claim claim_of(const struct pmuuser_set *set)
{
	return (struct claim){
		/* One that an exec has ended still has its notifier called. */
		.slots = READ_ONCE(set->ended) ? 0 : set->slots,
		.types = set->types,
		.for_perf = set->for_perf,
		.cpu = set->event ? set->event->cpu : -1,
	};
}

/* What a thread has already that stands in the way of a new claim. */
struct tally {
	struct claim new;
	u32 taken;
	unsigned int device_sets;
};

static void tally_claim(struct tally *tally, struct claim old)
{
	bool apart = tally->new.cpu >= 0 && old.cpu >= 0 && tally->new.cpu != old.cpu;

	if (!apart && old.types & tally->new.types)
		tally->taken |= old.slots;
	tally->device_sets += !old.for_perf;
}

static void tally_table(struct tally *tally, struct task_struct *task)
{
	struct pmuuser_set *set;
	struct hlist_node *next;

	spin_lock(&table_lock);
	hash_for_each_possible_safe(sets_by_task, set, next, by_task, (unsigned long)task) {
		if (set->event && pmuuser_perf_was_installed(set->event))
			hash_del(&set->by_task);
		else if (set->task == task)
			tally_claim(tally, claim_of(set));
	}
	spin_unlock(&table_lock);
}

static void tally_event(struct perf_event *event, void *tally)
{
	tally_claim(tally, *claim_in(event));
}

/*
 * Returns whether the context can be relied on. A clone cannot: while an
 * inherited event is being closed, it may be swapped for one that still has it.
 */
static bool tally_context(struct tally *tally, const struct pmuuser_set *set, int n)
{
	int ret = pmuuser_perf_walk(set->task, n, tally_event, tally);

	return ret ? ret > 0 : !set->event || n != COMPAT_CONTEXT_TO_CREATE;
}

static int tally_thread(struct tally *tally, const struct pmuuser_set *set)
{
	struct tally before;
	int n, err;

	/* In this order, an event on its way from the table to a context is seen. */
	*tally = (struct tally){ .new = claim_of(set) };
	tally_table(tally, set->task);
	for (n = 0; n < COMPAT_TASK_CONTEXTS; n++) {
		before = *tally;
		if (tally_context(tally, set, n))
			continue;
		err = pmuuser_perf_give_own_context(set->task);
		if (err)
			return err;
		*tally = before;
		tally_context(tally, set, n);
	}
	return 0;
}

/* Find the slots that stand in the way of @set, and how many device sets its thread has. */
int pmuuser_census(const struct pmuuser_set *set, u32 *taken, unsigned int *device_sets)
{
	struct tally tally;
	int err = tally_thread(&tally, set);

	*taken = tally.taken;
	*device_sets = tally.device_sets;
	return err;
}

/* A child's event needs no entry in the table, since nobody can claim for it yet. */
void pmuuser_census_add(struct pmuuser_set *set)
{
	if (set->event)
		*claim_in(set->event) = claim_of(set);
	if (set->parent)
		return;
	spin_lock(&table_lock);
	hash_add(sets_by_task, &set->by_task, (unsigned long)set->task);
	spin_unlock(&table_lock);
}

void pmuuser_census_del(struct pmuuser_set *set)
{
	spin_lock(&table_lock);
	hash_del(&set->by_task);
	spin_unlock(&table_lock);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which counter each event gets, for life and on every core.
 *
 * Threads choose independently but in the same order, so that the union of
 * their slots, which is what perf has to do without, stays small.
 *
 * A thread's slots are those of the events in its perf context. They are not
 * kept by task, since perf swaps cloned contexts between threads.
 */
#include <linux/mutex.h>
#include <linux/spinlock.h>

#include "compat.h"
#include "driver.h"
#include "machine.h"
#include "pmu.h"
#include "slots.h"

/* One claim at a time. Forks and releases run under perf's locks and do not take it. */
static DEFINE_MUTEX(claim_mutex);

/* Protects the three below. */
static DEFINE_SPINLOCK(slots_lock);
static unsigned long users[PMUUSER_SLOTS];
static u32 borrowed;
/* perf adds an event to its context some time after we have given it slots. */
static LIST_HEAD(pending_sets);

/* Kept in the event, which a walk of its context can reach after the set is freed. */
static void record_claim(const struct pmuuser_set *set)
{
	set->event->hw.config = set->slots;
	set->event->hw.config_base = set->types;
}

/* The slots of @other, if it could be on a CPU at the same time as @set. */
static u32 slots_against(const struct pmuuser_set *set, const struct perf_event *other)
{
	int cpu = set->event->cpu;

	if (cpu >= 0 && other->cpu >= 0 && cpu != other->cpu)
		return 0;
	return other->hw.config_base & set->types ? other->hw.config : 0;
}

static u32 taken_by_pending(const struct pmuuser_set *set)
{
	struct pmuuser_set *other, *next;
	u32 taken = 0;

	spin_lock(&slots_lock);
	list_for_each_entry_safe(other, next, &pending_sets, pending) {
		struct perf_event *event = other->event;

		if (READ_ONCE(event->attach_state) & PERF_ATTACH_CONTEXT ||
		    READ_ONCE(event->state) <= PERF_EVENT_STATE_EXIT)
			list_del_init(&other->pending);
		else if (event->hw.target == set->event->hw.target)
			taken |= slots_against(set, event);
	}
	spin_unlock(&slots_lock);
	return taken;
}

static u32 taken_in_context(const struct pmuuser_set *set)
{
	struct task_struct *task = set->event->hw.target;
	struct perf_event_context *ctx;
	struct perf_event *event;
	bool swapped;
	u32 taken;

	rcu_read_lock();
	do {
		taken = 0;
		ctx = compat_task_context(task);
		if (!ctx)
			break;
		raw_spin_lock_irq(&ctx->lock);
		swapped = ctx != compat_task_context(task);
		list_for_each_entry(event, &ctx->event_list, event_entry) {
			if (pmuuser_is_our_event(event))
				taken |= slots_against(set, event);
		}
		raw_spin_unlock_irq(&ctx->lock);
	} while (swapped);
	rcu_read_unlock();
	return taken;
}

/* A bipartite matching of a set's counters to slots. */
struct matching {
	u32 eligible[PMUUSER_ABI_EVENTS];
	u8 holder[PMUUSER_SLOTS];
	u32 held;
	u32 tried;
};

/* Give @counter a free slot, or one whose holder can move. Each level uses up a slot. */
static bool place(struct matching *matching, unsigned int counter)
{
	const struct pmuuser_family *family = pmuuser_machine.family;
	u32 eligible = matching->eligible[counter];
	unsigned int slot;

	if (eligible & ~matching->held) {
		slot = family->prefer(eligible & ~matching->held);
		matching->held |= BIT(slot);
		matching->holder[slot] = counter;
		return true;
	}
	while (eligible & ~matching->tried) {
		slot = family->prefer(eligible & ~matching->tried);
		matching->tried |= BIT(slot);
		if (place(matching, matching->holder[slot])) {
			matching->holder[slot] = counter;
			return true;
		}
	}
	return false;
}

static int find_eligible(struct pmuuser_set *set, struct matching *matching, u32 available)
{
	const struct pmuuser_type *type;
	unsigned int i;

	for (i = 0; i < set->nr_counters; i++) {
		const struct pmuuser_counter *counter = &set->counters[i];
		u32 slots = U32_MAX;

		for_each_core_type(type) {
			if (counter->types & BIT(type->index))
				slots &= pmuuser_machine.family->eligible(
					type, counter->code[type->index]);
		}
		if (!slots) {
			set->failed = i;
			return -EOPNOTSUPP;
		}
		matching->eligible[i] = slots & available;
	}
	return 0;
}

static int choose(struct pmuuser_set *set, u32 available)
{
	struct matching matching = {};
	unsigned int i, slot;
	int err;

	err = find_eligible(set, &matching, available);
	if (err)
		return err;
	for (i = 0; i < set->nr_counters; i++) {
		matching.tried = 0;
		if (!pmuuser_is_soft(&set->counters[i]) && !place(&matching, i)) {
			set->failed = i;
			return -ENOSPC;
		}
	}

	set->slots = matching.held;
	for_each_slot(slot, matching.held) {
		struct pmuuser_counter *counter = &set->counters[matching.holder[slot]];

		counter->slot = slot;
		counter->format = pmuuser_slot_format(slot);
	}
	return 0;
}

static void adjust_users(u32 slots, int change)
{
	unsigned int slot;

	lockdep_assert_held(&slots_lock);
	for_each_slot(slot, slots) {
		users[slot] += change;
		WRITE_ONCE(borrowed, users[slot] ? borrowed | BIT(slot) : borrowed & ~BIT(slot));
	}
	pmuuser_driver_hide(borrowed);
}

static void add_users(u32 slots, int change)
{
	spin_lock(&slots_lock);
	adjust_users(slots, change);
	spin_unlock(&slots_lock);
}

static int borrow(u32 slots)
{
	u32 fresh;
	int err;

	/* Hold on to those that we have. Only a claim can borrow the others. */
	spin_lock(&slots_lock);
	fresh = slots & ~borrowed;
	adjust_users(slots & ~fresh, 1);
	spin_unlock(&slots_lock);
	if (!fresh)
		return 0;

	/* Ask first: a pinned event that once finds no counter stays dead. */
	if (!pmuuser_driver_can_spare(pmuuser_slots_borrowed() | fresh)) {
		add_users(slots & ~fresh, -1);
		return -EBUSY;
	}
	add_users(fresh, 1);
	err = pmuuser_driver_vacate(fresh);
	if (err)
		add_users(slots, -1);
	return err;
}

/* Give slots to a new set, whose event is about to join its target's context. */
int pmuuser_slots_claim(struct pmuuser_set *set)
{
	u32 taken;
	int err;

	err = mutex_lock_killable(&claim_mutex);
	if (err)
		return err;

	/* In this order, an event on its way from one to the other is seen. */
	taken = taken_by_pending(set);
	taken |= taken_in_context(set);
	err = choose(set, pmuuser_machine.usable & ~taken);
	if (!err)
		err = borrow(set->slots);
	if (!err) {
		record_claim(set);
		spin_lock(&slots_lock);
		list_add(&set->pending, &pending_sets);
		spin_unlock(&slots_lock);
	}
	mutex_unlock(&claim_mutex);
	return err;
}

/* An heir takes its ancestor's slots, which are borrowed already. */
void pmuuser_slots_share(struct pmuuser_set *set)
{
	record_claim(set);
	add_users(set->slots, 1);
}

void pmuuser_slots_release(struct pmuuser_set *set)
{
	spin_lock(&slots_lock);
	list_del_init(&set->pending);
	adjust_users(set->slots, -1);
	spin_unlock(&slots_lock);
}

u32 pmuuser_slots_borrowed(void)
{
	return READ_ONCE(borrowed);
}

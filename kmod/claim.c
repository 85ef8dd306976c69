// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which counter each event gets, for life and on every core.
 *
 * Threads choose independently but in the same order, so that the union of
 * their slots, which is what perf has to do without, stays small.
 *
 * The slots of perf events are found through the thread's perf context and not
 * kept by task, since perf swaps cloned contexts between threads.
 */
#include <linux/hashtable.h>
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
/* Sets with a notifier, and those whose event perf has yet to add to its context. */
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

static bool has_left_table(const struct pmuuser_set *set)
{
	if (!set->event)
		return false;
	return READ_ONCE(set->event->attach_state) & PERF_ATTACH_CONTEXT ||
	       READ_ONCE(set->event->state) <= PERF_EVENT_STATE_EXIT;
}

static void tally_table(struct tally *tally, struct task_struct *task)
{
	struct pmuuser_set *set;
	struct hlist_node *next;

	spin_lock(&slots_lock);
	hash_for_each_possible_safe(sets_by_task, set, next, by_task, (unsigned long)task) {
		if (has_left_table(set))
			hash_del(&set->by_task);
		else if (set->task == task)
			tally_claim(tally, claim_of(set));
	}
	spin_unlock(&slots_lock);
}

/* Opening any event gives a thread a context that is its own. */
static int give_own_context(struct task_struct *task)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	struct perf_event *dummy = perf_event_create_kernel_counter(&attr, -1, task, NULL, NULL);

	return IS_ERR(dummy) ? PTR_ERR(dummy) : perf_event_release_kernel(dummy);
}

/*
 * Returns whether the context can be relied on. A clone cannot: while an
 * inherited event is being closed, it may be swapped for one that still has it.
 */
static bool tally_context(struct tally *tally, const struct pmuuser_set *set, int n)
{
	struct perf_event_context *ctx;
	struct perf_event *event;
	bool reliable;

	rcu_read_lock();
	ctx = compat_task_context(set->task, n);
	if (ctx) {
		raw_spin_lock_irq(&ctx->lock);
		reliable = ctx == compat_task_context(set->task, n) && !ctx->parent_ctx;
		list_for_each_entry(event, &ctx->event_list, event_entry) {
			if (pmuuser_is_our_event(event))
				tally_claim(tally, *claim_in(event));
		}
		raw_spin_unlock_irq(&ctx->lock);
	} else {
		reliable = !set->event || n != COMPAT_CONTEXT_TO_CREATE;
	}
	rcu_read_unlock();
	return reliable;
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
		err = give_own_context(set->task);
		if (err)
			return err;
		*tally = before;
		tally_context(tally, set, n);
	}
	return 0;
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

static int claim(struct pmuuser_set *set)
{
	struct tally tally;
	int err;

	err = tally_thread(&tally, set);
	if (err)
		return err;
	/* Software events need no slot, but each switch has to visit them. */
	if (!set->for_perf && tally.device_sets >= PMUUSER_ABI_THREAD_SETS)
		return -ENOSPC;
	err = choose(set, pmuuser_machine.usable & ~tally.taken) ?: borrow(set->slots);
	if (err)
		return err;

	if (set->event)
		*claim_in(set->event) = claim_of(set);
	spin_lock(&slots_lock);
	hash_add(sets_by_task, &set->by_task, (unsigned long)set->task);
	spin_unlock(&slots_lock);
	return 0;
}

/* Give slots to a set that is about to follow its task. */
int pmuuser_slots_claim(struct pmuuser_set *set)
{
	int err = mutex_lock_killable(&claim_mutex);

	if (err)
		return err;
	err = claim(set);
	mutex_unlock(&claim_mutex);
	return err;
}

/* An heir takes its ancestor's slots, which are borrowed already. */
void pmuuser_slots_share(struct pmuuser_set *set)
{
	*claim_in(set->event) = claim_of(set);
	add_users(set->slots, 1);
}

void pmuuser_slots_release(struct pmuuser_set *set)
{
	spin_lock(&slots_lock);
	hash_del(&set->by_task);
	adjust_users(set->slots, -1);
	spin_unlock(&slots_lock);
}

u32 pmuuser_slots_borrowed(void)
{
	return READ_ONCE(borrowed);
}

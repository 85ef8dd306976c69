// SPDX-License-Identifier: GPL-2.0-only
/* Giving a set its slots: those that its thread has left, borrowed from perf. */
#include <linux/mutex.h>
#include <linux/sched.h>

#include "borrow.h"
#include "claim.h"
#include "cpu.h"
#include "driver.h"
#include "evict.h"
#include "flex.h"
#include "machine.h"
#include "match.h"
#include "perf_core.h"
#include "thread.h"

/* One claim at a time. Forks and releases run under perf's locks and do not take it. */
static DEFINE_MUTEX(claim_mutex);

/* Count @set as holding @slots. Any that it did not hold must be borrowed already. */
static void hold(struct pmuuser_set *set, u32 slots)
{
	pmuuser_borrow_adjust(slots & ~set->held, 1);
	pmuuser_thread_adjust(set->thread, slots & ~set->held, 1);
	pmuuser_thread_adjust(set->thread, set->held & ~slots, -1);
	pmuuser_borrow_adjust(set->held & ~slots, -1);
	set->held = slots;
}

/* Whether @a and @b can ever be on a CPU together. */
static bool can_meet(const struct pmuuser_set *a, const struct pmuuser_set *b)
{
	int cpu_a = a->event ? a->event->cpu : -1, cpu_b = b->event ? b->event->cpu : -1;

	return a->types & b->types && (cpu_a < 0 || cpu_b < 0 || cpu_a == cpu_b);
}

/* The slots that stand in @set's way, and how many of the device's sets its thread has. */
static u32 census(const struct pmuuser_set *set, unsigned int *device_sets)
{
	const struct pmuuser_set *other;
	u32 taken = 0;

	*device_sets = 0;
	spin_lock(&pmuuser_threads_lock);
	for_each_set_of(other, set->thread) {
		if (other == set || (other->event && pmuuser_perf_has_exited(other->event)))
			continue;
		/* One that an exec has ended still has its notifier called. */
		*device_sets += !other->for_perf;
		if (!READ_ONCE(other->ended) && can_meet(set, other))
			taken |= other->held;
	}
	spin_unlock(&pmuuser_threads_lock);
	return taken;
}

static u32 shunned_by(const struct pmuuser_set *set)
{
	return set->raw_cycles ? 0 : pmuuser_machine.shunned;
}

/* Slots that every core type has come first, since they keep the union small. */
static int choose(struct pmuuser_set *set, u32 forbidden)
{
	u32 own = pmuuser_usable_on(set->types);
	int err = pmuuser_match(set, pmuuser_machine.usable & ~forbidden);

	if (err == -ENOSPC && own != pmuuser_machine.usable)
		err = pmuuser_match(set, own & ~forbidden);
	return err;
}

/* Make @set hold @slots too, with perf's events moved off them. */
static int take(struct pmuuser_set *set, u32 slots)
{
	u32 before = set->held;
	int err;

	err = pmuuser_borrow(slots, set->task, READ_ONCE(set->thread->slots) | slots);
	if (err)
		return err;
	spin_lock(&pmuuser_threads_lock);
	hold(set, before | slots);
	pmuuser_borrow_adjust(slots, -1);
	spin_unlock(&pmuuser_threads_lock);

	err = pmuuser_evict_task(set->task, slots);
	if (err) {
		spin_lock(&pmuuser_threads_lock);
		hold(set, before);
		spin_unlock(&pmuuser_threads_lock);
	}
	return err;
}

static void move_counter(struct pmuuser_set *set, struct pmuuser_counter *counter,
			 unsigned int slot)
{
	set->slots = (set->slots & ~BIT(counter->slot)) | BIT(slot);
	counter->slot = slot;
	counter->format = pmuuser_slot_format(slot);
}

/* Move one of the current thread's perf events, which may be counting. */
static void move_event(struct pmuuser_set *set, unsigned int slot)
{
	unsigned long flags;
	bool present;

	local_irq_save(flags);
	pmuuser_cpu_pause();
	present = !list_empty(&set->on_cpu);
	pmuuser_cpu_del(set);
	move_counter(set, set->counters, slot);
	if (present)
		pmuuser_cpu_add(set);
	pmuuser_cpu_resume();
	local_irq_restore(flags);
}

/*
 * A bare mrs needs the cycle counter itself, whereas nobody sees which register
 * a perf event is in. So if only those have it, @set trades with them.
 */
static void trade_for_cycle_slot(struct pmuuser_set *set)
{
	const struct pmuuser_family *family = pmuuser_machine.family;
	u32 cycle_slot = BIT(family->cycle_slot), general;
	struct pmuuser_counter *cycles = set->counters;
	struct pmuuser_set *other;

	if (!set->slots || set->slots & cycle_slot || ~cycles->types & pmuuser_all_types() ||
	    cycles->code[0] != family->generic[PMUUSER_GENERIC_CYCLES] ||
	    !(pmuuser_eligible(set, cycles) & cycle_slot & ~shunned_by(set)))
		return;
	general = BIT(cycles->slot);

	spin_lock(&pmuuser_threads_lock);
	for_each_set_of(other, set->thread) {
		if (other->held & cycle_slot &&
		    (!other->for_perf || !(pmuuser_eligible(other, other->counters) & general)))
			goto unlock;
	}
	if (!(set->thread->slots & cycle_slot))
		goto unlock;
	hold(set, set->held | cycle_slot);
	for_each_set_of(other, set->thread) {
		if (other != set && other->held & cycle_slot) {
			move_event(other, cycles->slot);
			hold(other, general);
		}
	}
	move_counter(set, cycles, family->cycle_slot);
	hold(set, set->slots);
unlock:
	spin_unlock(&pmuuser_threads_lock);
}

static int claim(struct pmuuser_set *set, bool may_take_last)
{
	unsigned int device_sets;
	u32 taken = census(set, &device_sets) | shunned_by(set);
	int err;

	/* Software events need no slot, but each switch has to visit them. */
	if (!set->for_perf && device_sets >= PMUUSER_ABI_THREAD_SETS)
		return -ENOSPC;
	err = choose(set, taken | (may_take_last ? 0 : pmuuser_machine.last));
	if (err == -ENOSPC && !may_take_last && !choose(set, taken))
		return -EDQUOT;
	if (!err)
		err = take(set, set->slots);
	if (!err && set->grant)
		trade_for_cycle_slot(set);
	if (!err && set->vpmu && set->slots & ~BIT(pmuuser_machine.family->cycle_slot))
		return -ENOSPC;
	return err;
}

static int join(struct pmuuser_set *set)
{
	int err = pmuuser_thread_join(set);

	if (!err)
		pmuuser_driver_get();
	return err;
}

/*
 * Give slots to a set that is about to follow its task. Unless @may_take_last,
 * one that would need perf's last general counter is refused with -EDQUOT.
 */
int pmuuser_claim(struct pmuuser_set *set, bool may_take_last)
{
	int err = join(set);

	if (err)
		return err;
	if (set->flexible) {
		err = pmuuser_flex_group_fits(set) ? 0 : -EINVAL;
	} else if (mutex_lock_killable(&claim_mutex)) {
		err = -EINTR;
	} else {
		err = claim(set, may_take_last);
		mutex_unlock(&claim_mutex);
	}
	if (err)
		pmuuser_release(set);
	return err;
}

/* Make @set hold @slot too. -ENOSPC if another set of its thread does. */
int pmuuser_claim_slot(struct pmuuser_set *set, unsigned int slot)
{
	int err = mutex_lock_killable(&claim_mutex);
	unsigned int device_sets;

	if (err)
		return err;
	err = census(set, &device_sets) & BIT(slot) ? -ENOSPC : take(set, BIT(slot));
	mutex_unlock(&claim_mutex);
	return err;
}

/* How many slots from 0 up @set holds, or could just now. */
unsigned int pmuuser_claim_room(struct pmuuser_set *set)
{
	unsigned int device_sets, nr;
	u32 slots, fresh;

	mutex_lock(&claim_mutex);
	slots = pmuuser_machine.usable & ~pmuuser_machine.family->fixed_slots;
	for (nr = ffz(slots & ~census(set, &device_sets)); nr; nr--) {
		slots = GENMASK(nr - 1, 0);
		fresh = slots & ~pmuuser_borrowed();
		if (pmuuser_can_evict(pmuuser_borrowed() | slots, fresh, set->task,
				      READ_ONCE(set->thread->slots) | slots))
			break;
	}
	mutex_unlock(&claim_mutex);
	return nr;
}

/* A child's set gets the events and slots of its twin in the thread that forks. */
int pmuuser_claim_inherited(struct pmuuser_set *set)
{
	const struct pmuuser_set *twin = set->parent, *other;
	const struct pmuuser_thread *creator;
	int err = join(set);

	if (err)
		return err;
	spin_lock(&pmuuser_threads_lock);
	creator = pmuuser_thread_find(current);
	if (creator) {
		for_each_set_of(other, creator) {
			if (other->parent == set->parent)
				twin = other;
		}
	}
	pmuuser_set_copy_events(set, twin);
	hold(set, twin->held);
	spin_unlock(&pmuuser_threads_lock);
	return 0;
}

void pmuuser_release(struct pmuuser_set *set)
{
	spin_lock(&pmuuser_threads_lock);
	hold(set, 0);
	pmuuser_thread_leave(set);
	spin_unlock(&pmuuser_threads_lock);
	pmuuser_driver_put();
}

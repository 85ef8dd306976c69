// SPDX-License-Identifier: GPL-2.0-only
/* Giving a set its slots: those that its thread has left, borrowed from perf. */
#include <linux/mutex.h>
#include <linux/sched.h>

#include "claim.h"
#include "cpu.h"
#include "driver.h"
#include "machine.h"
#include "perf_core.h"
#include "thread.h"

/* One claim at a time. Forks and releases run under perf's locks and do not take it. */
static DEFINE_MUTEX(claim_mutex);

/* Whether @a and @b can ever be on a CPU together. */
static bool can_meet(const struct pmuuser_set *a, const struct pmuuser_set *b)
{
	int cpu_a = a->event ? a->event->cpu : -1, cpu_b = b->event ? b->event->cpu : -1;

	return a->types & b->types && (cpu_a < 0 || cpu_b < 0 || cpu_a == cpu_b);
}

/* The slots that stand in @set's way, and how many of the device's sets its thread has. */
static u64 census(const struct pmuuser_set *set, unsigned int *device_sets)
{
	struct pmuuser_set *other;
	u64 taken = 0;

	*device_sets = 0;
	spin_lock(&pmuuser_threads_lock);
	for_each_set_of(other, set->task) {
		if (other == set || (other->event && pmuuser_perf_has_exited(other->event)))
			continue;
		/* One that an exec has ended still has its notifier called. */
		*device_sets += other->kind == PMUUSER_SET_DEVICE;
		if (!pmuuser_set_is_lost(other) && can_meet(set, other))
			taken |= other->held;
	}
	spin_unlock(&pmuuser_threads_lock);
	return taken;
}

/* A thread whose writes are to trap can read the instruction counter only by a trap too. */
static bool shuns_instruction_slot(const struct pmuuser_set *set)
{
	if (!pmuuser_opened_with(set, PMUUSER_OPEN_DIRECT))
		return false;
	return !pmuuser_opened_with(set, PMUUSER_OPEN_INSTRUCTION_SLOT) ||
	       READ_ONCE(set->holder->under_run) || pmuuser_driver_watches_access();
}

static u64 shunned_by(const struct pmuuser_set *set)
{
	bool own_cycles = set->kind == PMUUSER_SET_EVENT ||
			  pmuuser_opened_with(set, PMUUSER_OPEN_OWN_CYCLES);

	return (own_cycles ? pmuuser_machine.shunned : 0) |
	       (shuns_instruction_slot(set) ? BIT(PMUUSER_SLOT_PMUV3_INSTRUCTIONS) : 0);
}

/* Slots that every core type has come first, since they keep the union small. */
static int choose(struct pmuuser_set *set, u64 forbidden)
{
	u64 own = pmuuser_usable_on(set->types);
	int err = pmuuser_match(set, pmuuser_machine.usable & ~forbidden);

	if (err == -ENOSPC && own != pmuuser_machine.usable)
		err = pmuuser_match(set, own & ~forbidden);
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
 * A bare mrs needs the cycle counter itself, whereas nobody sees which register a perf
 * event is in. So if only those have it, @set takes it and gives them @general instead.
 */
static bool trade_for_cycle_slot(struct pmuuser_set *set, unsigned int general)
{
	u64 cycle_slot = BIT(pmuuser_machine.family->cycle_slot);
	struct pmuuser_set *other;
	bool can;

	lockdep_assert_held(&claim_mutex);
	spin_lock(&pmuuser_threads_lock);
	can = pmuuser_thread_slots(set->task) & cycle_slot;
	for_each_set_of(other, set->task) {
		if (other->held & cycle_slot)
			can &= other->kind == PMUUSER_SET_EVENT &&
			       pmuuser_eligible(other, other->counters) & BIT(general);
	}
	if (can) {
		pmuuser_hold(set, set->held | cycle_slot);
		for_each_set_of(other, set->task) {
			if (other != set && other->held & cycle_slot) {
				move_event(other, general);
				pmuuser_hold(other, BIT(general));
			}
		}
		pmuuser_hold(set, set->held & ~BIT(general));
	}
	spin_unlock(&pmuuser_threads_lock);
	return can;
}

/* Whether the first event of @set is read with a bare mrs, and has missed the cycle counter. */
static bool wants_cycle_slot(const struct pmuuser_set *set)
{
	const struct pmuuser_family *family = pmuuser_machine.family;
	const struct pmuuser_counter *first = set->counters;

	return pmuuser_opened_with(set, PMUUSER_OPEN_DIRECT) &&
	       !(~first->types & pmuuser_all_types()) &&
	       first->code[0] == family->generic[PMUUSER_GENERIC_CYCLES] &&
	       pmuuser_eligible(set, first) & BIT(family->cycle_slot) & ~set->slots &
		       ~shunned_by(set);
}

static int claim(struct pmuuser_set *set, bool may_take_last)
{
	unsigned int device_sets;
	u64 taken = census(set, &device_sets) | shunned_by(set);
	int err;

	/* Software events need no slot, but each switch has to visit them. */
	if (set->kind == PMUUSER_SET_DEVICE && device_sets >= PMUUSER_ABI_THREAD_SETS)
		return -ENOSPC;
	err = choose(set, taken | (may_take_last ? 0 : pmuuser_machine.last));
	if (err == -ENOSPC && !may_take_last && !choose(set, taken))
		return -EDQUOT;
	err = err ?: pmuuser_borrow(set, set->slots);
	if (!err && wants_cycle_slot(set) && trade_for_cycle_slot(set, set->counters[0].slot))
		move_counter(set, set->counters, pmuuser_machine.family->cycle_slot);
	return err;
}

/*
 * Give slots to a set that is about to follow its task. Unless @may_take_last,
 * one that would need perf's last general counter is refused with -EDQUOT.
 */
int pmuuser_claim(struct pmuuser_set *set, bool may_take_last)
{
	int err = pmuuser_driver_is_unchanged() ? pmuuser_thread_join(set) : -ENODEV;

	if (err)
		return err;
	pmuuser_driver_get();
	err = mutex_lock_killable(&claim_mutex);
	if (!err) {
		err = claim(set, may_take_last);
		mutex_unlock(&claim_mutex);
	}
	if (err)
		pmuuser_release(set);
	return err;
}

static int claim_slot(struct pmuuser_set *set, unsigned int slot)
{
	const struct pmuuser_family *family = pmuuser_machine.family;
	unsigned int device_sets, general;
	u64 taken = census(set, &device_sets), before = set->held;
	u64 free = pmuuser_machine.usable & ~family->fixed_slots & ~taken & ~before;
	int err;

	if (!(taken & BIT(slot)))
		return pmuuser_borrow(set, BIT(slot));
	if (slot != family->cycle_slot || !free)
		return -ENOSPC;
	general = family->prefer(free);
	err = pmuuser_borrow(set, BIT(general));
	if (err || trade_for_cycle_slot(set, general))
		return err;
	spin_lock(&pmuuser_threads_lock);
	pmuuser_hold(set, before);
	spin_unlock(&pmuuser_threads_lock);
	return -ENOSPC;
}

/* Make the current thread's @set hold @slot too. -ENOSPC if another of its sets must keep that. */
int pmuuser_claim_slot(struct pmuuser_set *set, unsigned int slot)
{
	int err = mutex_lock_killable(&claim_mutex);

	if (err)
		return err;
	err = claim_slot(set, slot);
	mutex_unlock(&claim_mutex);
	return err;
}

/* How many slots from 0 up @set holds, or could just now. */
unsigned int pmuuser_claim_room(struct pmuuser_set *set)
{
	u64 general = pmuuser_machine.usable & ~pmuuser_machine.family->fixed_slots;
	unsigned int device_sets, nr;

	mutex_lock(&claim_mutex);
	nr = ffz(general & ~census(set, &device_sets));
	while (nr && !pmuuser_can_borrow(set, GENMASK(nr - 1, 0)))
		nr--;
	mutex_unlock(&claim_mutex);
	return nr;
}

/* A child's set gets the events and slots of its twin in the thread that forks. */
int pmuuser_claim_inherited(struct pmuuser_set *set)
{
	int err = pmuuser_thread_inherit(set);

	if (!err)
		pmuuser_driver_get_another();
	return err;
}

/* The same with no perf event: see pmuuser_thread_hand_down(). */
void pmuuser_claim_like(struct pmuuser_set *set, const struct pmuuser_set *twin)
{
	pmuuser_thread_hand_down(set, twin);
	pmuuser_driver_get_another();
}

void pmuuser_release(struct pmuuser_set *set)
{
	spin_lock(&pmuuser_threads_lock);
	pmuuser_hold(set, 0);
	pmuuser_thread_leave(set);
	spin_unlock(&pmuuser_threads_lock);
	pmuuser_driver_put();
}

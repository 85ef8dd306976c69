// SPDX-License-Identifier: GPL-2.0-only
/* The union of all sets' slots, which perf's CPU-wide events have to do without. */
#include <linux/spinlock.h>

#include "borrow.h"
#include "driver.h"
#include "evict.h"
#include "family.h"

/* Protects the two below. */
static DEFINE_SPINLOCK(users_lock);
static unsigned long users[PMUUSER_SLOTS];
static u32 borrowed;

static void adjust_users(u32 slots, int change)
{
	unsigned int slot;

	lockdep_assert_held(&users_lock);
	for_each_slot(slot, slots) {
		users[slot] += change;
		WRITE_ONCE(borrowed, users[slot] ? borrowed | BIT(slot) : borrowed & ~BIT(slot));
	}
	pmuuser_driver_hide(borrowed);
}

/* Change how many sets hold @slots. To raise it from zero takes pmuuser_borrow(). */
void pmuuser_borrow_adjust(u32 slots, int change)
{
	if (!slots)
		return;
	spin_lock(&users_lock);
	adjust_users(slots, change);
	spin_unlock(&users_lock);
}

/*
 * Add a user to @slots, for @task, which is then to hold @task_slots in all.
 * One caller at a time.
 */
int pmuuser_borrow(u32 slots, struct task_struct *task, u32 task_slots)
{
	u32 fresh;
	int err;

	/* Hold on to those that we have. Only a claim can borrow the others. */
	spin_lock(&users_lock);
	fresh = slots & ~borrowed;
	adjust_users(slots & ~fresh, 1);
	spin_unlock(&users_lock);

	/* Ask first: a pinned event that once finds no counter stays dead. */
	if (!pmuuser_can_evict(pmuuser_borrowed() | fresh, fresh, task, task_slots)) {
		pmuuser_borrow_adjust(slots & ~fresh, -1);
		return -EBUSY;
	}
	if (!fresh)
		return 0;
	pmuuser_borrow_adjust(fresh, 1);
	err = pmuuser_evict(fresh);
	if (err)
		pmuuser_borrow_adjust(slots, -1);
	return err;
}

u32 pmuuser_borrowed(void)
{
	return READ_ONCE(borrowed);
}

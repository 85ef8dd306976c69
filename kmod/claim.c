// SPDX-License-Identifier: GPL-2.0-only
/* Giving a set its slots: those that its thread has left, borrowed from perf. */
#include <linux/mutex.h>

#include "borrow.h"
#include "census.h"
#include "claim.h"
#include "machine.h"
#include "match.h"

/* One claim at a time. Forks and releases run under perf's locks and do not take it. */
static DEFINE_MUTEX(claim_mutex);

static int claim(struct pmuuser_set *set)
{
	unsigned int device_sets;
	u32 taken;
	int err;

	err = pmuuser_census(set, &taken, &device_sets);
	if (err)
		return err;
	/* Software events need no slot, but each switch has to visit them. */
	if (!set->for_perf && device_sets >= PMUUSER_ABI_THREAD_SETS)
		return -ENOSPC;
	err = pmuuser_match(set, pmuuser_machine.usable & ~taken) ?: pmuuser_borrow(set->slots);
	if (!err)
		pmuuser_census_add(set);
	return err;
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

/* A child takes its parent's slots, which are borrowed already. */
void pmuuser_slots_share(struct pmuuser_set *set)
{
	pmuuser_census_add(set);
	pmuuser_borrow_adjust(set->slots, 1);
}

void pmuuser_slots_release(struct pmuuser_set *set)
{
	pmuuser_census_del(set);
	pmuuser_borrow_adjust(set->slots, -1);
}

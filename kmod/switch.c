// SPDX-License-Identifier: GPL-2.0-only
/* Reaching a set of the device's or of a run's, wherever its thread is. */
#include <linux/smp.h>

#include "switch.h"

struct visit {
	struct pmuuser_set *set;
	pmuuser_action_t *action;
	void *data;
	int cpu; /* where to try next, or -1 once it is done */
};

static void try_visit(void *info)
{
	struct visit *visit = info;
	struct pmuuser_set *set = visit->set;
	unsigned long flags;

	raw_spin_lock_irqsave(&set->lock, flags);
	visit->cpu = set->oncpu == smp_processor_id() ? -1 : set->oncpu;
	if (visit->cpu < 0) {
		bool here = set->oncpu >= 0, device = set->kind == PMUUSER_SET_DEVICE;

		if (here)
			pmuuser_cpu_pause();
		if (here && device && !set->slots)
			pmuuser_soft_update(set, true);
		visit->action(set, visit->data);
		if (device)
			pmuuser_set_publish(set);
		if (here)
			pmuuser_cpu_resume();
	}
	raw_spin_unlock_irqrestore(&set->lock, flags);
}

/* Call @action with the set locked and its counts up to date, wherever its thread is. */
void pmuuser_visit(struct pmuuser_set *set, pmuuser_action_t *action, void *data)
{
	struct visit visit = { .set = set, .action = action, .data = data };

	try_visit(&visit);
	while (visit.cpu >= 0) {
		if (smp_call_function_single(visit.cpu, try_visit, &visit, true))
			try_visit(&visit);
		cond_resched();
	}
}

/*
 * PMUUSER_IOC_REFRESH. While the set is on this CPU, no other touches it. The page keeps its
 * sequence number and its saved counts, since those of the counters are not read.
 */
int pmuuser_refresh(struct pmuuser_set *set)
{
	struct pmuuser_page *page = set->device.page;
	unsigned long flags, daif;
	unsigned int i;
	bool own;

	local_irq_save(flags);
	own = READ_ONCE(set->oncpu) == smp_processor_id();
	if (own) {
		daif = pmuuser_mask_nmi();
		pmuuser_soft_update(set, true);
		for (i = 0; i < set->nr_counters; i++)
			pmuuser_page_put_offset(page, &page->event[i], &set->counters[i],
						set->counters[i].count);
		pmuuser_restore_nmi(daif);
		WRITE_ONCE(page->refreshes, page->refreshes + 1);
	}
	local_irq_restore(flags);
	return own ? 0 : -EPERM;
}

/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeping one of the device's sets with its thread. */
#ifndef PMUUSER_SWITCH_H
#define PMUUSER_SWITCH_H

#include "counts.h"
#include "cpu.h"
#include "soft.h"

typedef void pmuuser_action_t(struct pmuuser_set *set, void *data);

void pmuuser_visit(struct pmuuser_set *set, pmuuser_action_t *action, void *data);
int pmuuser_refresh(struct pmuuser_set *set);

/* perf also takes a running thread's events off and on again, which is no switch. */
static __always_inline void pmuuser_note_arrival(struct pmuuser_set *set, int cpu)
{
	unsigned long task_switches = current->nvcsw + current->nivcsw;
	struct pmuuser_sched *sched = &set->sched;

	if (sched->cpu >= 0) {
		sched->switches += task_switches - sched->task_switches;
		sched->migrations += cpu != sched->cpu;
	}
	sched->task_switches = task_switches;
	sched->cpu = cpu;
	sched->type = unlikely(set->device.cpu_types) ? set->device.cpu_types[cpu] :
							pmuuser_cpu_type()->index;
}

/* For these two, the set's thread is current and the CPU is paused. */
static __always_inline int pmuuser_arrive(struct pmuuser_set *set)
{
	struct pmuuser_page *page = set->device.page;
	bool first = set->sched.cpu < 0;
	int err = pmuuser_cpu_add(set);

	lockdep_assert_held(&set->lock);
	if (err)
		return err;
	set->oncpu = smp_processor_id();
	pmuuser_note_arrival(set, set->oncpu);
	if (unlikely(set->device.nr_soft))
		pmuuser_soft_update(set, false);
	pmuuser_page_begin(page);
	if (unlikely(set->device.nr_soft || first))
		pmuuser_page_put_counts(page, set);
	pmuuser_page_put_sched(page, set);
	pmuuser_page_end(page);
	return 0;
}

static __always_inline void pmuuser_leave(struct pmuuser_set *set)
{
	lockdep_assert_held(&set->lock);
	if (set->oncpu < 0)
		return;
	pmuuser_cpu_del(set);
	/* For a set with counters, the pause has done this. */
	if (unlikely(!set->slots)) {
		pmuuser_soft_update(set, true);
		pmuuser_set_publish(set);
	}
	set->oncpu = -1;
}

#endif /* PMUUSER_SWITCH_H */

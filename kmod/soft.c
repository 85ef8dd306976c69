// SPDX-License-Identifier: GPL-2.0-only
/* What a set counts with no counter: switches, migrations, time and faults. */
#include <linux/sched.h>
#include <linux/sched/clock.h>

#include "soft.h"

/* These change only while the thread is switched out, so its page is always current. */
bool pmuuser_soft_is_in_page(u16 code)
{
	return code == PERF_COUNT_SW_CONTEXT_SWITCHES || code == PERF_COUNT_SW_CPU_MIGRATIONS;
}

bool pmuuser_soft_exists(u16 code)
{
	return code <= PERF_COUNT_SW_PAGE_FAULTS_MAJ;
}

static u64 source(const struct pmuuser_set *set, u16 code)
{
	switch (code) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		return local_clock();
	case PERF_COUNT_SW_PAGE_FAULTS:
		return current->min_flt + current->maj_flt;
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
		return current->min_flt;
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		return current->maj_flt;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		return set->sched.switches;
	default:
		return set->sched.migrations;
	}
}

static void advance(struct pmuuser_set *set, bool was_running_here)
{
	struct pmuuser_counter *counter;

	for_each_counter(counter, set) {
		u16 code = counter->code[0];
		u64 now;

		if (!pmuuser_is_soft(counter))
			continue;
		now = source(set, code);
		if (set->counting && (was_running_here || pmuuser_soft_is_in_page(code)))
			pmuuser_counter_add(counter, set->sched.type, now - counter->start);
		counter->start = now;
	}
}

/* Bring the software events up to date. The set's thread is current. */
void pmuuser_soft_update(struct pmuuser_set *set)
{
	if (set->kind == PMUUSER_SET_DEVICE && set->device.nr_soft)
		advance(set, true);
}

/* The same when that thread has just arrived. */
void pmuuser_soft_switch_in(struct pmuuser_set *set)
{
	advance(set, false);
}

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_FLEX_H
#define PMUUSER_FLEX_H

#include "cpu.h"

bool pmuuser_flex_share(const struct pmuuser_thread *thread, u32 *ours);
u32 pmuuser_flex_slots(bool pinned);
u32 pmuuser_flex_spare_slots(void);
int pmuuser_flex_add(struct pmuuser_set *set);
void pmuuser_flex_yield(u32 slots);
bool pmuuser_flex_has_group(const struct perf_event *event);
bool pmuuser_flex_group_fits(const struct pmuuser_set *set);
void pmuuser_flex_mark(struct pmuuser_set *set);
void pmuuser_flex_unmark(struct pmuuser_set *set);
u32 pmuuser_flex_promised(void);
void pmuuser_flex_keep_promises(void);
void pmuuser_flex_review_access(void);
void pmuuser_flex_init(void);
void pmuuser_flex_exit(void);

/* pmuuser_cpu_add() of a set that has slots for life. */
static __always_inline int pmuuser_flex_add_fixed(struct pmuuser_set *set)
{
	if (unlikely(__this_cpu_read(pmuuser_cpu.occupied) & set->slots))
		pmuuser_flex_yield(set->slots);
	return pmuuser_cpu_add(set);
}

#endif /* PMUUSER_FLEX_H */

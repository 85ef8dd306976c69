/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_FLEX_H
#define PMUUSER_FLEX_H

#include "set.h"

bool pmuuser_flex_share(const struct pmuuser_thread *thread, u32 *ours);
u32 pmuuser_flex_slots(bool pinned);
int pmuuser_flex_add(struct pmuuser_set *set);
void pmuuser_flex_yield(u32 slots);
int pmuuser_flex_add_fixed(struct pmuuser_set *set);
bool pmuuser_flex_has_group(const struct perf_event *event);
bool pmuuser_flex_group_fits(const struct pmuuser_set *set);
void pmuuser_flex_mark(struct pmuuser_set *set);
void pmuuser_flex_unmark(struct pmuuser_set *set);
u32 pmuuser_flex_promised(void);
void pmuuser_flex_keep_promises(void);
void pmuuser_flex_review_access(void);
void pmuuser_flex_init(void);
void pmuuser_flex_exit(void);

#endif /* PMUUSER_FLEX_H */

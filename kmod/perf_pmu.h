/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_PMU_H
#define PMUUSER_PMU_H

#include <linux/perf_event.h>

struct pmuuser_set;

extern struct pmu pmuuser_pmu;
extern const struct attribute_group *pmuuser_attr_groups[];

static inline bool pmuuser_is_our_event(const struct perf_event *event)
{
	return event->pmu == &pmuuser_pmu;
}

int pmuuser_pmu_register(void);
void pmuuser_pmu_open_doors(void);
struct perf_event *pmuuser_pmu_carry(struct pmuuser_set *set, bool inherit);

#endif /* PMUUSER_PMU_H */

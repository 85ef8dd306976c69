/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_PERF_PMU_H
#define PMUUSER_PERF_PMU_H

#include "set.h"

extern struct pmu pmuuser_pmu;

bool pmuuser_may_open_device(void);
struct perf_event *pmuuser_pmu_carry(struct pmuuser_set *set);

bool pmuuser_is_once(const struct perf_event_attr *attr);
struct pmuuser_set *pmuuser_set_from_attr(struct perf_event *event);

#endif /* PMUUSER_PERF_PMU_H */

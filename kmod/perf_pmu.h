/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_PERF_PMU_H
#define PMUUSER_PERF_PMU_H

#include <linux/perf_event.h>

struct pmuuser_set;

extern struct pmu pmuuser_pmu;

void pmuuser_pmu_set_ready(void);
bool pmuuser_may_open_device(void);
struct perf_event *pmuuser_pmu_carry(struct pmuuser_set *set);

#endif /* PMUUSER_PERF_PMU_H */

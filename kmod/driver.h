/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_DRIVER_H
#define PMUUSER_DRIVER_H

#include <linux/perf/arm_pmu.h>

void pmuuser_driver_never_place(struct perf_event *event, struct perf_sample_data *data,
				struct pt_regs *regs);
void pmuuser_driver_hide(u32 slots);
bool pmuuser_driver_uses(const struct arm_pmu *pmu, unsigned int cpu, u32 slots, bool cpu_wide);
bool pmuuser_driver_pinned_fit(struct arm_pmu *pmu, unsigned int cpu, u32 borrowed, u32 task_slots);
void pmuuser_driver_get(void);
void pmuuser_driver_put(void);
int pmuuser_driver_wrap(void);
void pmuuser_driver_unwrap(void);

#endif /* PMUUSER_DRIVER_H */

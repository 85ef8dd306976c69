/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_DRIVER_H
#define PMUUSER_DRIVER_H

#include "cpu.h"

int pmuuser_driver_pick_away(const struct pmuuser_cpu *cpu, struct perf_event *event);
bool pmuuser_driver_uses(unsigned int cpu, u64 slots, bool cpu_wide);
bool pmuuser_driver_pinned_fit(unsigned int cpu, u64 borrowed, u64 task_slots);
void pmuuser_driver_watch_access(bool on);
bool pmuuser_driver_watches_access(void);
bool pmuuser_driver_is_unchanged(void);
void pmuuser_driver_get(void);
void pmuuser_driver_get_another(void);
void pmuuser_driver_put(void);
int pmuuser_driver_check(void);
void pmuuser_driver_wrap(void);
void pmuuser_driver_unwrap(void);

#endif /* PMUUSER_DRIVER_H */

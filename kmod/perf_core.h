/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_PERF_CORE_H
#define PMUUSER_PERF_CORE_H

#include <linux/perf_event.h>

void pmuuser_perf_init(const struct pmu *ours, const struct pmu *stock);
void pmuuser_perf_exit(void);
bool pmuuser_is_our_event(const struct perf_event *event);
u32 pmuuser_perf_our_type(void);
bool pmuuser_perf_keeps_pmu(struct perf_event *event);
bool pmuuser_perf_has_exited(const struct perf_event *event);
int pmuuser_perf_prepare_context(struct task_struct *task);
void pmuuser_perf_forbid_swaps(struct task_struct *task, bool forbid);
int pmuuser_perf_cpu_of(struct task_struct *task);
void pmuuser_perf_walk(void (*visit)(const struct perf_event *event, void *data), void *data);
void pmuuser_perf_skip_turns(struct perf_event *event,
			     bool (*holds_counter)(const struct perf_event *event));
u64 pmuuser_perf_added_at(const struct perf_event *event);
void pmuuser_perf_rotate(struct perf_event *event, bool now);
bool pmuuser_perf_is_from_user(void);
int pmuuser_perf_check(struct perf_event *event);
void pmuuser_perf_init_caps(struct perf_event *event);
void pmuuser_perf_settle_caps(struct perf_event *event);
int pmuuser_perf_by_placement(const void *a, const void *b);
void pmuuser_perf_note_gap(struct perf_event *event);
bool pmuuser_perf_has_ring(struct perf_event *event);
int pmuuser_perf_shots_left(const struct perf_event *event);
bool pmuuser_perf_overflow(struct perf_event *event, u64 period, struct pt_regs *regs);

#endif /* PMUUSER_PERF_CORE_H */

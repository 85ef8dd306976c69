/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_SAMPLE_H
#define PMUUSER_SAMPLE_H

#include <linux/types.h>

struct perf_event;
struct pt_regs;

/**
 * struct pmuuser_sampler - a sampling event's state beyond perf's own
 * @event: the event, or NULL if it does not sample
 * @owed: the events that a sample not yet written stands for, or zero. This
 *	cannot be told from period_left, which perf zeroes to ask for a reload.
 * @floor: the shortest period that throttling allows
 * @last: when a period last ended
 * @strikes: how many in a row have ended too soon
 */
struct pmuuser_sampler {
	struct perf_event *event;
	u64 owed;
	u64 floor;
	u64 last;
	unsigned int strikes;
};

u64 pmuuser_sample_distance(struct pmuuser_sampler *sampler);
bool pmuuser_sample_account(struct pmuuser_sampler *sampler, u64 gain);
bool pmuuser_sample_deliver(struct pmuuser_sampler *sampler, struct pt_regs *regs);
void pmuuser_sample_irq_enter(void);
void pmuuser_sample_irq_exit(void);

#endif /* PMUUSER_SAMPLE_H */

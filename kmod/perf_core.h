/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_PERF_CORE_H
#define PMUUSER_PERF_CORE_H

#include <linux/module.h>

#include "compat.h"
#include "family.h"

#define pmuuser_is_for_task(event) (!!((event)->attach_state & PERF_ATTACH_TASK))
#define pmuuser_is_ours(pmu) ((pmu)->module == THIS_MODULE)

int pmuuser_perf_register_first(struct pmu *pmu, const char *name);
int pmuuser_perf_prepare_context(struct task_struct *task);
void pmuuser_perf_forbid_swaps(struct task_struct *task, bool forbid);
int pmuuser_perf_cpu_of(struct task_struct *task);
int pmuuser_perf_kick(const struct pmuuser_type *type, unsigned int cpu);
bool pmuuser_perf_is_kick(const struct perf_event *event);
const struct pmu *pmuuser_perf_stranded_on(struct perf_event *event);
bool pmuuser_perf_group_is_too_big(const struct perf_event *event);
struct perf_event *pmuuser_perf_excuse(struct perf_event *leader);
void pmuuser_perf_end_excuse(struct perf_event **leader);
void pmuuser_perf_dismiss(struct perf_event *leader, bool time_is_fresh);
bool pmuuser_perf_is_from_user(void);
int pmuuser_perf_check(struct perf_event *event);
void pmuuser_perf_init_event(struct perf_event *event);
void pmuuser_perf_settle_caps(struct perf_event *event);
int pmuuser_perf_by_placement(const void *a, const void *b);
bool pmuuser_perf_overflow(struct perf_event *event, u64 period, struct pt_regs *regs,
			   bool hang_up);

/* The current thread's events, newest first, or NULL. Only an interrupt can change them. */
static inline struct list_head *pmuuser_perf_own_events(void)
{
	struct perf_event_context *ctx = compat_task_context(current, perf_hw_context);

	lockdep_assert_irqs_disabled();
	return ctx ? &ctx->event_list : NULL;
}

/* The context that has the events of ours on @task, or NULL. Unless it is pinned, it may leave. */
#define pmuuser_perf_context(task) compat_task_context(task, COMPAT_OUR_CONTEXT)

/* Whether a swap of that context takes along every stock event that @task has. */
#define pmuuser_perf_swaps_whole(task) \
	(COMPAT_PMU_CONTEXTS || !compat_task_context(task, perf_hw_context))

/* Call under RCU. NULL once the task has given @ctx up, for which perf stores -1. */
static inline struct task_struct *pmuuser_perf_task_of(const struct perf_event_context *ctx)
{
	struct task_struct *task = READ_ONCE(ctx->task);

	return task == (void *)-1L ? NULL : task;
}

/* Whether the driver would give EL0 access if it started the PMU now. */
static inline bool pmuuser_perf_has_readers(void)
{
	struct perf_event_context *ctx = compat_task_context(current, perf_hw_context);

	return ctx && ctx->is_active && compat_readers(ctx);
}

/* Whether perf has taken @event from its thread, at an exit or an exec. */
#define pmuuser_perf_has_exited(event) (READ_ONCE((event)->state) <= PERF_EVENT_STATE_EXIT)
#define pmuuser_perf_is_exclusive(pmu) (compat_mux(pmu, smp_processor_id())->exclusive)
/* What is left of PERF_EVENT_IOC_REFRESH's limit, or zero if there is none. */
#define pmuuser_perf_shots_left(event) atomic_read(&(event)->event_limit)
#define pmuuser_perf_has_page(event) (!!READ_ONCE((event)->rb))
#define pmuuser_perf_has_ring(event) pmuuser_perf_has_page((event)->parent ?: (event))
#define pmuuser_for_each_event(event, events) list_for_each_entry(event, events, event_entry)

/* perf_pmu_disable() and _enable() are not exported. A stock PMU's transactions are those. */
#define pmuuser_perf_disable(pmu) ((pmu)->start_txn(pmu, PERF_PMU_TXN_ADD))
#define pmuuser_perf_enable(pmu) ((pmu)->commit_txn(pmu))

#endif /* PMUUSER_PERF_CORE_H */

// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the module needs of perf's core that no PMU driver is meant to touch.
 * A change to kernel/events/core.c that breaks the module breaks it here.
 */
#include "compat.h"
#include "perf_core.h"

#define OUR_PIN (1 << 30)

static const struct pmu *our_pmu __ro_after_init;

void __init pmuuser_perf_init(const struct pmu *ours)
{
	our_pmu = ours;
}

bool pmuuser_is_our_event(const struct perf_event *event)
{
	return event->pmu == our_pmu;
}

bool pmuuser_perf_keeps_pmu(struct perf_event *event)
{
	return compat_context_keeps_pmu(event);
}

/* Whether perf has taken @event from its thread, at an exit or an exec. */
bool pmuuser_perf_has_exited(const struct perf_event *event)
{
	return READ_ONCE(event->state) <= PERF_EVENT_STATE_EXIT;
}

/* Before an event of ours is opened on @task: see compat_lacks_context(). */
int pmuuser_perf_prepare_context(struct task_struct *task)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	struct perf_event *dummy;

	if (!compat_lacks_context(task))
		return 0;
	dummy = perf_event_create_kernel_counter(&attr, -1, task, NULL, NULL);
	return IS_ERR(dummy) ? PTR_ERR(dummy) : perf_event_release_kernel(dummy);
}

/* Lock @task's context number @n, if it has one. Call under RCU, with interrupts off. */
static struct perf_event_context *lock_context(struct task_struct *task, int n)
{
	struct perf_event_context *ctx;

	while ((ctx = compat_task_context(task, n))) {
		raw_spin_lock(&ctx->lock);
		if (ctx == compat_task_context(task, n))
			break;
		raw_spin_unlock(&ctx->lock);
	}
	return ctx;
}

/*
 * To save a switch, perf swaps the contexts of two threads that inherited the
 * same events, unless one is pinned. A bit of our own in that count can be set
 * twice, and needs no reference to clear.
 */
void pmuuser_perf_forbid_swaps(struct task_struct *task, bool forbid)
{
	struct perf_event_context *ctx;
	unsigned long flags;
	int n;

	rcu_read_lock();
	local_irq_save(flags);
	for (n = 0; n < COMPAT_TASK_CONTEXTS; n++) {
		ctx = lock_context(task, n);
		if (!ctx)
			continue;
		ctx->pin_count = (ctx->pin_count & ~OUR_PIN) | (forbid ? OUR_PIN : 0);
		raw_spin_unlock(&ctx->lock);
	}
	local_irq_restore(flags);
	rcu_read_unlock();
}

/*
 * The CPU on which @task's hardware events are placed, or -1. Whatever is placed
 * after this sees what the caller wrote before it.
 */
int pmuuser_perf_cpu_of(struct task_struct *task)
{
	struct perf_event_context *ctx;
	unsigned long flags;
	int cpu = -1;

	rcu_read_lock();
	local_irq_save(flags);
	/* A context that this misses is made, and so placed, after those writes. */
	smp_mb();
	ctx = lock_context(task, perf_hw_context);
	if (ctx) {
		cpu = ctx->is_active ? task_cpu(task) : -1;
		raw_spin_unlock(&ctx->lock);
	}
	local_irq_restore(flags);
	rcu_read_unlock();
	return cpu;
}

/* perf places a CPU's pinned events before a task's, and each in the order of opening. */
int pmuuser_perf_by_placement(const void *a, const void *b)
{
	const struct perf_event *x = *(struct perf_event *const *)a;
	const struct perf_event *y = *(struct perf_event *const *)b;
	bool x_task = x->attach_state & PERF_ATTACH_TASK;
	bool y_task = y->attach_state & PERF_ATTACH_TASK;

	if (x_task != y_task)
		return x_task - y_task;
	return (x->id > y->id) - (x->id < y->id);
}

static struct perf_event *output_event(struct perf_event *event)
{
	return event->parent ?: event;
}

bool pmuuser_perf_has_ring(struct perf_event *event)
{
	return READ_ONCE(output_event(event)->rb);
}

/* What is left of PERF_EVENT_IOC_REFRESH's limit, or zero if there is none. */
int pmuuser_perf_shots_left(const struct perf_event *event)
{
	return atomic_read(&event->event_limit);
}

/*
 * The duties of perf_event_overflow(), which is not exported: the refresh limit,
 * the sample unless @regs is NULL, and the signal. Returns whether to count on.
 */
bool pmuuser_perf_overflow(struct perf_event *event, u64 period, struct pt_regs *regs)
{
	bool last = atomic_read(&event->event_limit) && atomic_dec_and_test(&event->event_limit);

	event->pending_kill = last ? POLL_HUP : POLL_IN;
	if (last)
		compat_disable_inatomic(event);

	if (regs) {
		struct perf_sample_data data;

		perf_sample_data_init(&data, 0, period);
		READ_ONCE(event->overflow_handler)(event, &data, regs);
	}

	if (READ_ONCE(output_event(event)->fasync)) {
		event->pending_wakeup = 1;
		irq_work_queue(&event->pending_irq);
	}
	return !last;
}

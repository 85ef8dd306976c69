// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the module needs of perf's core that no PMU driver is meant to touch.
 * A change to kernel/events/core.c that breaks the module breaks it here.
 */
#include "compat.h"
#include "perf_core.h"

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

/* Whether @event has been added to its context, or has been and gone. */
bool pmuuser_perf_was_installed(const struct perf_event *event)
{
	return READ_ONCE(event->attach_state) & PERF_ATTACH_CONTEXT ||
	       READ_ONCE(event->state) <= PERF_EVENT_STATE_EXIT;
}

/* Opening any event gives a thread a context that is its own. */
int pmuuser_perf_give_own_context(struct task_struct *task)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	struct perf_event *dummy = perf_event_create_kernel_counter(&attr, -1, task, NULL, NULL);

	return IS_ERR(dummy) ? PTR_ERR(dummy) : perf_event_release_kernel(dummy);
}

/*
 * Call @visit on each of our events in @task's context number @n. Returns 1 if
 * that is the task's own, 0 if there is none, and -EAGAIN if it is a clone.
 */
int pmuuser_perf_walk(struct task_struct *task, int n,
		      void (*visit)(struct perf_event *event, void *data), void *data)
{
	struct perf_event_context *ctx;
	struct perf_event *event;
	int ret = 0;

	rcu_read_lock();
	ctx = compat_task_context(task, n);
	if (ctx) {
		raw_spin_lock_irq(&ctx->lock);
		ret = ctx == compat_task_context(task, n) && !ctx->parent_ctx ? 1 : -EAGAIN;
		list_for_each_entry(event, &ctx->event_list, event_entry) {
			if (pmuuser_is_our_event(event))
				visit(event, data);
		}
		raw_spin_unlock_irq(&ctx->lock);
	}
	rcu_read_unlock();
	return ret;
}

/*
 * To save a switch, perf swaps the contexts of two threads that inherited the
 * same events. That keeps their sum, but a child reads its own register.
 */
void pmuuser_perf_forbid_swaps(struct perf_event *event, int change)
{
	if (event->attr.inherit)
		event->ctx->pin_count += change;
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

// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the module needs of perf's core that no PMU driver is meant to touch.
 * A change to kernel/events/core.c that breaks the module breaks it here.
 */
#include <linux/compat.h>
#include <linux/sched/task_stack.h>
#include <linux/unistd.h>

#include "compat.h"
#include "perf_core.h"

#define OUR_PIN (1 << 30)
#define LONGEST_WALK 128
#define AARCH32_PERF_EVENT_OPEN 364

static const struct pmu *our_pmu __ro_after_init;

/* @ours has been registered, and has no events. @stock is any core's PMU. */
void __init pmuuser_perf_init(const struct pmu *ours, const struct pmu *stock)
{
	unsigned int cpu;

	our_pmu = ours;
	for_each_possible_cpu(cpu)
		compat_mux_init(compat_mux(ours, cpu), compat_mux(stock, cpu));
}

void pmuuser_perf_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_cancel(&compat_mux(our_pmu, cpu)->hrtimer);
}

bool pmuuser_is_our_event(const struct perf_event *event)
{
	return event->pmu == our_pmu;
}

u32 pmuuser_perf_our_type(void)
{
	return our_pmu->type;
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

/* Call @action with @task's context number @n locked, if it has one. */
static void with_context(struct task_struct *task, int n,
			 void (*action)(struct task_struct *task, struct perf_event_context *ctx,
					void *data),
			 void *data)
{
	struct perf_event_context *ctx;
	unsigned long flags;
	bool done = false;

	rcu_read_lock();
	while (!done && (ctx = compat_task_context(task, n))) {
		raw_spin_lock_irqsave(&ctx->lock, flags);
		done = ctx == compat_task_context(task, n);
		if (done)
			action(task, ctx, data);
		raw_spin_unlock_irqrestore(&ctx->lock, flags);
	}
	rcu_read_unlock();
}

static void set_pin(struct task_struct *task, struct perf_event_context *ctx, void *pinned)
{
	ctx->pin_count = (ctx->pin_count & ~OUR_PIN) | (*(bool *)pinned ? OUR_PIN : 0);
}

/*
 * To save a switch, perf swaps the contexts of two threads that inherited the
 * same events, unless one is pinned. A bit of our own in that count can be set
 * twice, and needs no reference to clear.
 */
void pmuuser_perf_forbid_swaps(struct task_struct *task, bool forbid)
{
	int n;

	for (n = 0; n < COMPAT_TASK_CONTEXTS; n++)
		with_context(task, n, set_pin, &forbid);
}

static void get_cpu_if_active(struct task_struct *task, struct perf_event_context *ctx, void *cpu)
{
	if (ctx->is_active)
		*(int *)cpu = task_cpu(task);
}

/*
 * The CPU on which @task's hardware events are placed, or -1. Whatever is placed
 * after this sees what the caller wrote before it.
 */
int pmuuser_perf_cpu_of(struct task_struct *task)
{
	int cpu = -1;

	/* A context that this misses is made, and so placed, after those writes. */
	smp_mb();
	with_context(task, perf_hw_context, get_cpu_if_active, &cpu);
	return cpu;
}

/*
 * Call @visit on the current thread's enabled events. Interrupts are off, and each
 * event may ask for a walk, so one of a thread that has thousands is cut short.
 */
void pmuuser_perf_walk(void (*visit)(const struct perf_event *event, void *data), void *data)
{
	struct perf_event_context *ctx;
	struct perf_event *event;
	int n, seen = 0;

	rcu_read_lock();
	for (n = 0; n < COMPAT_TASK_CONTEXTS; n++) {
		ctx = compat_task_context(current, n);
		if (!ctx)
			continue;
		list_for_each_entry_rcu(event, &ctx->event_list, event_entry) {
			if (++seen > LONGEST_WALK)
				break;
			if (READ_ONCE(event->state) > PERF_EVENT_STATE_OFF &&
			    READ_ONCE(READ_ONCE(event->group_leader)->state) > PERF_EVENT_STATE_OFF)
				visit(event, data);
		}
	}
	rcu_read_unlock();
}

/* In pmu::add(), a time that is the same for all the events that perf adds at one go. */
u64 pmuuser_perf_added_at(const struct perf_event *event)
{
	return event->tstamp;
}

/*
 * Have perf take the unpinned events beside @event off this CPU, rotate them and
 * put them back: @now, or when it would next multiplex. @event is on this CPU.
 */
void pmuuser_perf_rotate(struct perf_event *event, bool now)
{
	struct perf_event *leader = event->group_leader;
	struct compat_mux_state *mux = compat_mux(compat_group_pmu(leader), smp_processor_id());

	compat_rotation(leader)->rotate_necessary = 1;
	raw_spin_lock(&mux->hrtimer_lock);
	/* If its handler has called us, that starts it again. */
	if ((now || !mux->hrtimer_active) && hrtimer_try_to_cancel(&mux->hrtimer) >= 0) {
		mux->hrtimer_active = 1;
		/* Keep its phase, or a thread that runs in short bursts would never see it fire. */
		if (now)
			hrtimer_set_expires(&mux->hrtimer, ktime_get());
		else
			hrtimer_forward_now(&mux->hrtimer, mux->hrtimer_interval);
		hrtimer_start_expires(&mux->hrtimer, HRTIMER_MODE_ABS_PINNED_HARD);
	}
	raw_spin_unlock(&mux->hrtimer_lock);
}

/*
 * A rotation sends the first running group to the back. Have that be one which
 * @holds_counter, or another would get two turns. Call from add() of @event.
 */
void pmuuser_perf_skip_turns(struct perf_event *event,
			     bool (*holds_counter)(const struct perf_event *event))
{
	struct list_head *running = &compat_rotation(event->group_leader)->flexible_active;
	struct perf_event *leader;

	list_for_each_entry(leader, running, active_list) {
		if (holds_counter(leader) || leader->nr_siblings) {
			list_move(&leader->active_list, running);
			return;
		}
	}
}

static bool group_roams(const struct perf_event *leader)
{
	bool roams;

	rcu_read_lock();
	roams = READ_ONCE(leader->group_caps) & PERF_EV_CAP_SOFTWARE ||
		compat_group_pmu(leader) == our_pmu;
	rcu_read_unlock();
	return roams;
}

/* The kernel's own users, KVM among them, expect a stock driver. */
bool pmuuser_perf_is_from_user(void)
{
	return task_pt_regs(current)->syscallno ==
		       (is_compat_task() ? AARCH32_PERF_EVENT_OPEN : __NR_perf_event_open) &&
	       !(current->flags & PF_KTHREAD);
}

/* Why an event of ours cannot do what @event asks for, whatever it counts; or zero. */
int pmuuser_perf_check(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	struct perf_event *leader = event->group_leader;

	/* A CPU's event would take a slot from under the threads that run there. */
	if (!(event->attach_state & PERF_ATTACH_TASK))
		return -EINVAL;
	/* perf would refuse this later, but holds that CPU's context, which a claim may need. */
	if (!(leader->attach_state & PERF_ATTACH_TASK))
		return -EINVAL;
	/* A group with a hardware event runs on that event's cluster only. */
	if (leader != event && !group_roams(leader))
		return -EINVAL;
	/* So may one with a tracer, which would also expect our overflows to pause it. */
	if (leader != event && has_aux(leader))
		return -EINVAL;
	if (compat_wants_sigtrap(attr) || has_branch_stack(event) || attr->exclude_idle ||
	    attr->exclude_host || attr->exclusive)
		return -EOPNOTSUPP;
	return 0;
}

/*
 * perf never holds back a software event for want of counters, so ours claim to
 * be those. But when a member is enabled it reschedules that member's PMU alone.
 * Posing as hardware at first makes it move another PMU's group to ours.
 */
void pmuuser_perf_init_caps(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader;

	if (COMPAT_TASK_CONTEXTS > 1 || event->parent || leader == event ||
	    compat_group_pmu(leader) == our_pmu)
		event->event_caps |= PERF_EV_CAP_SOFTWARE;
}

/* End that pose, once @event is in its group. */
void pmuuser_perf_settle_caps(struct perf_event *event)
{
	if (is_software_event(event))
		return;
	event->event_caps |= PERF_EV_CAP_SOFTWARE;
	if (compat_group_pmu(event->group_leader) == our_pmu)
		event->group_leader->group_caps |= PERF_EV_CAP_SOFTWARE;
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

/*
 * Make the times of @event's group show that it has been off the PMU. perf may
 * never hear of that, or may drop what a child has missed when that one exits.
 */
void pmuuser_perf_note_gap(struct perf_event *event)
{
	atomic64_inc(&output_event(event->group_leader)->child_total_time_enabled);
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
		irq_work_queue(compat_pending_irq(event));
	}
	return !last;
}

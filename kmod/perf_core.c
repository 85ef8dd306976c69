// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the module needs of perf's core that no PMU driver is meant to touch.
 * A change to kernel/events/core.c that breaks the module breaks it here.
 */
#include <linux/compat.h>
#include <linux/cred.h>
#include <linux/sched/clock.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <linux/unistd.h>

#include "machine.h"
#include "perf_core.h"

#define OUR_PIN (1 << 30)
#define AARCH32_PERF_EVENT_OPEN 364

/* Register @pmu so that perf offers it a plain event before it offers any core's PMU. */
int __init pmuuser_perf_register_first(struct pmu *pmu, const char *name)
{
	int err = perf_pmu_register(pmu, name, COMPAT_FIRST_TYPE);

	/* The perf tool must not take it for the software PMU. */
	if (!err && pmu->type == PERF_TYPE_SOFTWARE)
		pmu->type = INT_MAX;
	return err;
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

static void kick_overflow(struct perf_event *event, struct perf_sample_data *data,
			  struct pt_regs *regs)
{
	WARN_ONCE(1, "a kick got a counter");
}

bool pmuuser_perf_is_kick(const struct perf_event *event)
{
	return event->overflow_handler == kick_overflow;
}

/* A new pinned CPU event makes perf take all of its PMU's events off and place them again. */
int pmuuser_perf_kick(const struct pmuuser_type *type, unsigned int cpu)
{
	struct perf_event_attr attr = {
		.type = type->pmu->pmu.type,
		.size = sizeof(attr),
		.config = pmuuser_machine.family->generic[PMUUSER_GENERIC_CYCLES],
		.pinned = 1,
		.exclude_guest = 1,
	};
	/* Only the privileged may make CPU events, and a kick acts for anyone. */
	const struct cred *caller = override_creds(rcu_dereference_raw(init_task.cred));
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, cpu, NULL, kick_overflow, NULL);
	revert_creds(caller);
	if (!IS_ERR(event))
		return perf_event_release_kernel(event);
	/* A CPU that is going offline has shed its events. */
	return PTR_ERR(event) == -ENODEV ? 0 : PTR_ERR(event);
}

/* Software events stay with a group's hardware PMU after its last event. That PMU, or NULL. */
const struct pmu *pmuuser_perf_stranded_on(struct perf_event *event)
{
	struct perf_event *sibling;

	if (event->group_leader != event || event->pmu->task_ctx_nr != perf_sw_context ||
	    compat_group_pmu(event)->task_ctx_nr == perf_sw_context)
		return NULL;
	for_each_sibling_event(sibling, event) {
		if (!is_software_event(sibling))
			return NULL;
	}
	return compat_group_pmu(event);
}

/* @event has found no counter. Whether that is so with no other unpinned group in its way. */
bool pmuuser_perf_group_is_too_big(const struct perf_event *event)
{
	return event != event->group_leader &&
	       list_empty(&compat_rotation(event->group_leader)->flexible_active);
}

/*
 * From pmu::cancel_txn(), have perf go on as if it had never offered this group. It
 * learns of a failure from the leader's state, so that is put back only afterwards,
 * under the same lock. Active on no CPU is a state that perf itself passes through.
 */
struct perf_event *pmuuser_perf_excuse(struct perf_event *leader)
{
	lockdep_assert_held(&leader->ctx->lock);
	if (leader->state != PERF_EVENT_STATE_INACTIVE)
		return NULL;
	WRITE_ONCE(leader->state, PERF_EVENT_STATE_ACTIVE);
	return leader;
}

void pmuuser_perf_end_excuse(struct perf_event **leader)
{
	if (!*leader)
		return;
	lockdep_assert_held(&(*leader)->ctx->lock);
	WRITE_ONCE((*leader)->state, PERF_EVENT_STATE_INACTIVE);
	*leader = NULL;
}

/* event_sched_out(), which is not exported, at the context's time @now. */
static void deactivate(struct perf_event *event, struct compat_mux_state *mux, u64 now)
{
	if (event->state != PERF_EVENT_STATE_ACTIVE)
		return;
	event->pmu->del(event, 0);
	event->oncpu = -1;
	event->total_time_enabled += now - event->tstamp;
	event->total_time_running += now - event->tstamp;
	event->tstamp = now;
	WRITE_ONCE(event->state,
		   event->pending_disable ? PERF_EVENT_STATE_OFF : PERF_EVENT_STATE_INACTIVE);
	event->pending_disable = 0;

	mux->active_oncpu -= !is_software_event(event);
	if (event->attr.exclusive)
		mux->exclusive = 0;
	if (event->attr.freq && event->attr.sample_freq)
		compat_drop_freq(event);
}

/*
 * Take one of the current thread's groups off this CPU, for which perf has no call.
 * It is offered again at the next switch or, unless it is pinned, the next rotation.
 */
void pmuuser_perf_dismiss(struct perf_event *leader, bool time_is_fresh)
{
	struct compat_mux_state *mux = compat_mux(compat_group_pmu(leader), smp_processor_id());
	u64 lag = time_is_fresh ? 0 : local_clock() - compat_context_stamp(leader->ctx);
	u64 now = compat_context_time(leader->ctx) += lag;
	struct perf_event *sibling;

	lockdep_assert_held(&leader->ctx->lock);
	compat_context_stamp(leader->ctx) += lag;
	list_del_init(&leader->active_list);
	deactivate(leader, mux, now);
	for_each_sibling_event(sibling, leader)
		deactivate(sibling, mux, now);

	compat_rotation(leader)->rotate_necessary = 1;
	raw_spin_lock(&mux->hrtimer_lock);
	if (!mux->hrtimer_active) {
		mux->hrtimer_active = 1;
		hrtimer_forward_now(&mux->hrtimer, mux->hrtimer_interval);
		hrtimer_start_expires(&mux->hrtimer, HRTIMER_MODE_ABS_PINNED_HARD);
	}
	raw_spin_unlock(&mux->hrtimer_lock);
}

static bool group_roams(const struct perf_event *leader)
{
	bool roams;

	rcu_read_lock();
	roams = READ_ONCE(leader->group_caps) & PERF_EV_CAP_SOFTWARE ||
		pmuuser_is_ours(compat_group_pmu(leader));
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
	if (!pmuuser_is_for_task(event))
		return -EINVAL;
	/* perf would refuse this later, but holds that CPU's context, which a claim may need. */
	if (!pmuuser_is_for_task(leader))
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
void pmuuser_perf_init_event(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader;

	if (!COMPAT_PMU_CONTEXTS || event->parent || leader == event ||
	    pmuuser_is_ours(compat_group_pmu(leader)))
		event->event_caps |= PERF_EV_CAP_SOFTWARE;

	/* We could not run a BPF program on overflow. perf attaches none if this is set. */
	if (!event->overflow_handler_context)
		event->overflow_handler_context = &pmuuser_machine;
}

/* End that pose, once @event is in its group. */
void pmuuser_perf_settle_caps(struct perf_event *event)
{
	if (is_software_event(event))
		return;
	event->event_caps |= PERF_EV_CAP_SOFTWARE;
	if (pmuuser_is_ours(compat_group_pmu(event->group_leader)))
		event->group_leader->group_caps |= PERF_EV_CAP_SOFTWARE;
}

/* perf places a CPU's pinned events before a task's, and each in the order of opening. */
int pmuuser_perf_by_placement(const void *a, const void *b)
{
	const struct perf_event *x = *(struct perf_event *const *)a;
	const struct perf_event *y = *(struct perf_event *const *)b;

	if (pmuuser_is_for_task(x) != pmuuser_is_for_task(y))
		return pmuuser_is_for_task(x) - pmuuser_is_for_task(y);
	return (x->id > y->id) - (x->id < y->id);
}

/*
 * The duties of perf_event_overflow(), which is not exported: the refresh limit,
 * the sample unless @regs is NULL, and the signal. Returns whether to count on.
 */
bool pmuuser_perf_overflow(struct perf_event *event, u64 period, struct pt_regs *regs, bool hang_up)
{
	bool last = atomic_read(&event->event_limit) && atomic_dec_and_test(&event->event_limit);

	event->pending_kill = last || hang_up ? POLL_HUP : POLL_IN;
	if (last)
		compat_disable_inatomic(event);

	if (regs) {
		struct perf_sample_data data;

		perf_sample_data_init(&data, 0, period);
		READ_ONCE(event->overflow_handler)(event, &data, regs);
	}

	if (READ_ONCE((event->parent ?: event)->fasync)) {
		event->pending_wakeup = 1;
		irq_work_queue(compat_pending_irq(event));
	}
	return !last;
}

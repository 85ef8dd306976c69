// SPDX-License-Identifier: GPL-2.0-only
/*
 * The "pmuuser" perf PMU. Its events are software events as far as perf knows,
 * so perf schedules them on every CPU and holds none back, and add() and del()
 * are our context-switch hooks.
 *
 * Each event carries one set. One from perf_event_open() carries a set of one
 * counter. A run's set or one of the device's gets a kernel event to carry it if
 * notifier.c cannot switch it.
 */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

#include "claim.h"
#include "compat.h"
#include "cpu.h"
#include "machine.h"
#include "perf_core.h"
#include "perf_pmu.h"
#include "reaper.h"
#include "switch.h"
#include "thread.h"
#include "vpmu.h"

/* Marks the events that carry the other kinds of set. They never sample. */
static void carrier_overflow(struct perf_event *event, struct perf_sample_data *data,
			     struct pt_regs *regs)
{
	WARN_ONCE(1, "a carrier overflowed");
}

/*
 * Make @set follow the current thread until the event is released. Pinning it
 * would gain nothing, and make perf reschedule the CPU's events at each switch.
 */
struct perf_event *pmuuser_pmu_carry(struct pmuuser_set *set)
{
	struct perf_event_attr attr = {
		.type = pmuuser_pmu.type,
		.size = sizeof(attr),
		.inherit = set->kind == PMUUSER_SET_RUN,
	};

	if (!attr.inherit && !compat_remove_on_exec(&attr)) {
		pr_notice_ratelimited(
			"before Linux 5.13 a set needs notifiers=1, kprobes, tracepoints and KVM\n");
		return ERR_PTR(-EOPNOTSUPP);
	}
	return perf_event_create_kernel_counter(&attr, -1, current, carrier_overflow, set);
}

bool pmuuser_may_open_device(void)
{
	struct file *file = filp_open(PMUUSER_DEVICE, O_RDONLY | O_NONBLOCK | O_NOCTTY, 0);
	bool ours;

	if (IS_ERR(file))
		return false;
	ours = file->f_op->owner == THIS_MODULE;
	fput(file);
	return ours;
}

/*
 * Anyone whom perf allows can hold counters, but not so as to leave CPU-wide events
 * none. This runs under perf's locks, and a user namespace's /dev may never answer.
 */
static int claim(struct pmuuser_set *set)
{
	int err = pmuuser_claim(set, set->kind != PMUUSER_SET_EVENT);

	if (err == -EDQUOT && (perfmon_capable() || pmuuser_thread_is_under_run(current) ||
			       (current_user_ns() == &init_user_ns && pmuuser_may_open_device())))
		err = pmuuser_claim(set, true);
	return err;
}

/* A thread can be found a moment before heir.c gives it its creator's slots. */
static int wait_until_born(struct task_struct *task)
{
	while (compat_task_state(task) == TASK_NEW) {
		if (fatal_signal_pending(current))
			return -EINTR;
		schedule_timeout_killable(1);
	}
	return 0;
}

static struct pmuuser_set *init_first(struct perf_event *event)
{
	struct pmuuser_set *set;
	int err;

	if (event->overflow_handler == carrier_overflow) {
		set = event->overflow_handler_context;
		kref_get(&set->ref);
	} else {
		set = pmuuser_set_from_attr(event);
		if (IS_ERR(set))
			return set;
	}
	set->event = event;
	set->task = event->hw.target;
	err = wait_until_born(set->task) ?: pmuuser_perf_prepare_context(set->task) ?: claim(set);
	if (err)
		pmuuser_set_put(set);
	return err ? ERR_PTR(err) : set;
}

static struct pmuuser_set *init_child(struct perf_event *event)
{
	struct pmuuser_set *parent = event->parent->pmu_private;
	struct pmuuser_set *set = pmuuser_set_new(parent->kind, parent->room, GFP_KERNEL_ACCOUNT);
	int err;

	if (!set)
		return ERR_PTR(-ENOMEM);
	kref_get(&parent->ref);
	set->parent = parent;
	set->event = event;
	set->task = event->hw.target;
	err = pmuuser_claim_inherited(set);
	if (!err && set->kind == PMUUSER_SET_RUN)
		pmuuser_vpmu_inherit(set, pmuuser_vpmu_current());
	if (err)
		pmuuser_set_put(set);
	return err ? ERR_PTR(err) : set;
}

static void pmuuser_destroy(struct perf_event *event)
{
	struct pmuuser_set *set = event->pmu_private;
	bool run_child = set->kind == PMUUSER_SET_RUN && set->parent;

	if (compat_context_keeps_pmu(event)) {
		pr_notice_once(
			"a task's perf context refers to the module, so it can no longer be unloaded\n");
		__module_get(THIS_MODULE);
	}
	pmuuser_release(set);
	pmuuser_set_put(set);
	if (run_child)
		pmuuser_reaper_poke();
}

static bool is_for_us(const struct perf_event *event)
{
	if (event->parent)
		return pmuuser_is_ours(event->parent->pmu);
	if (event->overflow_handler == carrier_overflow)
		return true;
	/* Until the module has loaded, there must be no event that would keep it from failing. */
	if (READ_ONCE(THIS_MODULE->state) != MODULE_STATE_LIVE)
		return false;
	/* The screen has marked a generic event, unless it names this PMU in its config. */
	return event->attr.type == pmuuser_pmu.type ||
	       (pmuuser_is_generic(&event->attr) && !event->pmu_private);
}

static int pmuuser_event_init(struct perf_event *event)
{
	struct pmuuser_set *set;

	if (!is_for_us(event))
		return -ENOENT;
	set = event->parent ? init_child(event) : init_first(event);
	if (IS_ERR(set))
		return PTR_ERR(set);

	if (is_sampling_event(event)) {
		set->sampler.event = event;
		set->sampler.once = pmuuser_is_once(&event->attr);
	}
	pmuuser_perf_init_event(event);
	event->pmu_private = set;
	event->destroy = pmuuser_destroy;
	return 0;
}

/*
 * perf disables the PMU around all that it does, even a swap of contexts, which changes
 * nothing here. So the CPU is paused only if something does change, and until perf is done.
 */
enum perf_phase { PHASE_ENABLED, PHASE_DISABLED, PHASE_PAUSED };

static DEFINE_PER_CPU(enum perf_phase, perf_phase);

static void pmuuser_pmu_disable(struct pmu *pmu)
{
	__this_cpu_write(perf_phase, PHASE_DISABLED);
}

static void pause_for_perf(void)
{
	if (__this_cpu_read(perf_phase) != PHASE_DISABLED)
		return;
	pmuuser_cpu_pause();
	__this_cpu_write(perf_phase, PHASE_PAUSED);
}

static void pmuuser_pmu_enable(struct pmu *pmu)
{
	bool paused = __this_cpu_read(perf_phase) == PHASE_PAUSED;

	__this_cpu_write(perf_phase, PHASE_ENABLED);
	if (paused)
		pmuuser_cpu_resume();
}

/* perf marks a new period by leaving nothing of the old one. */
static void zero_if_rearmed(struct perf_event *event)
{
	const struct pmuuser_set *set = event->pmu_private;

	if (set->sampler.once && local64_read(&event->hw.period_left) <= 0)
		local64_set(&event->count, 0);
}

/* perf calls these two with the context locked, and between pmu_disable() and pmu_enable(). */
static int pmuuser_add(struct perf_event *event, int flags)
{
	struct pmuuser_set *set = event->pmu_private;
	int err;

	pause_for_perf();
	if (set->kind == PMUUSER_SET_EVENT) {
		zero_if_rearmed(event);
		pmuuser_perf_settle_caps(event);
		set->counting = flags & PERF_EF_START ? U64_MAX : 0;
		perf_event_update_userpage(event);
		return pmuuser_cpu_add(set);
	}
	raw_spin_lock(&set->lock);
	err = set->kind == PMUUSER_SET_RUN ? pmuuser_vpmu_arrive(set) : pmuuser_arrive(set);
	raw_spin_unlock(&set->lock);
	return err;
}

static void pmuuser_del(struct perf_event *event, int flags)
{
	bool leaving = current->flags & PF_EXITING || current->in_execve;
	struct pmuuser_set *set = event->pmu_private;

	pause_for_perf();
	/* perf frees a child's event as soon as its thread loses it. */
	if (unlikely(leaving) && !set->parent)
		pmuuser_reaper_poke();
	if (set->kind == PMUUSER_SET_EVENT) {
		pmuuser_cpu_del(set);
		perf_event_update_userpage(event);
		return;
	}
	raw_spin_lock(&set->lock);
	if (set->kind == PMUUSER_SET_DEVICE)
		pmuuser_leave(set);
	else
		pmuuser_vpmu_leave(set, leaving);
	raw_spin_unlock(&set->lock);
}

static void set_running(struct perf_event *event, bool running)
{
	struct pmuuser_set *set = event->pmu_private;

	pause_for_perf();
	pmuuser_cpu_pause();
	if (set->kind == PMUUSER_SET_EVENT)
		zero_if_rearmed(event);
	set->counting = running ? U64_MAX : 0;
	pmuuser_cpu_resume();
}

static void pmuuser_start(struct perf_event *event, int flags)
{
	set_running(event, true);
}

/* Only throttling omits the flag. It is another member of the group that samples too fast. */
static void pmuuser_stop(struct perf_event *event, int flags)
{
	if (flags & PERF_EF_UPDATE)
		set_running(event, false);
}

static void pmuuser_read(struct perf_event *event)
{
	pmuuser_cpu_pause();
	pmuuser_cpu_resume();
}

struct pmu pmuuser_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = COMPAT_OUR_CONTEXT,
	.attr_groups = pmuuser_attr_groups,
	.capabilities = PERF_PMU_CAP_EXTENDED_REGS | PERF_PMU_CAP_EXTENDED_HW_TYPE,
	.pmu_enable = pmuuser_pmu_enable,
	.pmu_disable = pmuuser_pmu_disable,
	.event_init = pmuuser_event_init,
	.add = pmuuser_add,
	.del = pmuuser_del,
	.start = pmuuser_start,
	.stop = pmuuser_stop,
	.read = pmuuser_read,
};

// SPDX-License-Identifier: GPL-2.0-only
/*
 * The "pmuuser" perf PMU. Its events are software events as far as perf knows,
 * so perf schedules them on every CPU and holds none back, and add() and del()
 * are our context-switch hooks.
 *
 * Each event carries one set. One from perf_event_open() carries a set of one
 * counter. One of the device's sets gets a kernel event to carry it if it is to
 * be inherited, or if notifier.c cannot switch it.
 */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>

#include "adopt.h"
#include "claim.h"
#include "compat.h"
#include "cpu.h"
#include "flex.h"
#include "machine.h"
#include "perf_attr.h"
#include "perf_core.h"
#include "perf_pmu.h"
#include "perf_sysfs.h"
#include "reaper.h"
#include "switch.h"
#include "thread.h"
#include "vpmu.h"

/* Until the module has loaded, there must be no event that would keep it from failing. */
static bool ready;

/* Marks the events that carry the device's sets. They never sample. */
static void carrier_overflow(struct perf_event *event, struct perf_sample_data *data,
			     struct pt_regs *regs)
{
	WARN_ONCE(1, "a carrier overflowed");
}

/*
 * Make @set follow the current thread until the event is released. Pinning it
 * would gain nothing, and make perf reschedule the CPU's events at each switch.
 */
struct perf_event *pmuuser_pmu_carry(struct pmuuser_set *set, bool inherit)
{
	struct perf_event_attr attr = {
		.type = pmuuser_pmu.type,
		.size = sizeof(attr),
		.inherit = inherit,
	};

	if (!inherit && !compat_remove_on_exec(&attr)) {
		pr_notice_ratelimited(
			"before Linux 5.13 a set needs notifiers=1, kprobes, tracepoints and KVM\n");
		return ERR_PTR(-EOPNOTSUPP);
	}
	return perf_event_create_kernel_counter(&attr, -1, current, carrier_overflow, set);
}

/*
 * Whether the caller could open the device. The walk runs under perf's locks, so it
 * is not tried in a user namespace, where /dev could be a file system that never answers.
 */
static bool may_open_device(void)
{
	struct file *file;
	bool ours;

	if (current_user_ns() != &init_user_ns)
		return false;
	file = filp_open(PMUUSER_DEVICE, O_RDONLY | O_NONBLOCK | O_NOCTTY, 0);
	if (IS_ERR(file))
		return false;
	ours = file->f_op->owner == THIS_MODULE;
	fput(file);
	return ours;
}

/* Anyone whom perf allows can hold counters, but not so as to leave CPU-wide events none. */
static int claim(struct pmuuser_set *set)
{
	int err = pmuuser_claim(set, !set->for_perf);

	if (err == -EDQUOT &&
	    (perfmon_capable() || pmuuser_thread_is_under_run() || may_open_device()))
		err = pmuuser_claim(set, true);
	return err;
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
	err = pmuuser_perf_prepare_context(set->task) ?: claim(set);
	if (err)
		pmuuser_set_put(set);
	return err ? ERR_PTR(err) : set;
}

static struct pmuuser_set *init_child(struct perf_event *event)
{
	struct pmuuser_set *set = pmuuser_set_new_child(event->parent->pmu_private);
	int err;

	if (!set)
		return ERR_PTR(-ENOMEM);
	set->event = event;
	set->task = event->hw.target;
	err = pmuuser_claim_inherited(set);
	if (!err && set->parent->vpmu) {
		err = pmuuser_vpmu_inherit(set);
		if (err)
			pmuuser_release(set);
	}
	if (err)
		pmuuser_set_put(set);
	return err ? ERR_PTR(err) : set;
}

static void pmuuser_destroy(struct perf_event *event)
{
	struct pmuuser_set *set = event->pmu_private;
	bool run_child = set->vpmu && set->parent;

	if (pmuuser_perf_keeps_pmu(event)) {
		pr_notice_once(
			"a task's perf context refers to the module, so it can no longer be unloaded\n");
		__module_get(THIS_MODULE);
	}
	if (set->flexible)
		pmuuser_flex_unmark(set);
	pmuuser_release(set);
	pmuuser_set_put(set);
	if (run_child)
		pmuuser_reaper_poke();
}

static bool is_for_us(const struct perf_event *event)
{
	if (event->parent)
		return pmuuser_is_our_event(event->parent);
	if (event->overflow_handler == carrier_overflow)
		return true;
	/* Pairs with pmuuser_pmu_set_ready(). The device opens a moment before that. */
	if (!smp_load_acquire(&ready))
		return false;
	return event->attr.type == pmuuser_pmu.type ||
	       (pmuuser_is_plain(&event->attr) && pmuuser_adopt_accepts(event));
}

static int pmuuser_event_init(struct perf_event *event)
{
	struct pmuuser_set *set;

	if (!is_for_us(event))
		return -ENOENT;
	set = event->parent ? init_child(event) : init_first(event);
	if (IS_ERR(set))
		return PTR_ERR(set);

	if (is_sampling_event(event))
		set->sampler.event = event;
	if (set->flexible)
		pmuuser_flex_mark(set);
	pmuuser_perf_init_caps(event);
	event->pmu_private = set;
	event->destroy = pmuuser_destroy;
	return 0;
}

/* perf calls these two with the context locked, and between pmu_disable() and pmu_enable(). */
static int pmuuser_add(struct perf_event *event, int flags)
{
	struct pmuuser_set *set = event->pmu_private;
	int err;

	if (set->for_perf) {
		pmuuser_perf_settle_caps(event);
		set->running = flags & PERF_EF_START;
		perf_event_update_userpage(event);
		return set->flexible ? pmuuser_flex_add(set) : pmuuser_flex_add_fixed(set);
	}
	if (set->vpmu)
		pmuuser_vpmu_arrive(set);
	raw_spin_lock(&set->lock);
	err = pmuuser_arrive(set);
	raw_spin_unlock(&set->lock);
	return err;
}

static void pmuuser_del(struct perf_event *event, int flags)
{
	struct pmuuser_set *set = event->pmu_private;

	if (set->for_perf) {
		pmuuser_cpu_del(set);
		perf_event_update_userpage(event);
		return;
	}
	raw_spin_lock(&set->lock);
	pmuuser_leave(set);
	raw_spin_unlock(&set->lock);
	if (set->vpmu && pmuuser_vpmu_leave(set) && !set->parent)
		pmuuser_reaper_poke();
}

static void set_running(struct perf_event *event, bool running)
{
	struct pmuuser_set *set = event->pmu_private;

	pmuuser_cpu_pause();
	set->running = running;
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

/* For perf's mapped page: one more than the counter that its thread may read, or zero. */
static int pmuuser_event_idx(struct perf_event *event)
{
	const struct pmuuser_set *set = event->pmu_private;

	if (!set->rdpmc || !set->grant || list_empty(&set->on_cpu) || !(set->slots || set->shares))
		return 0;
	return set->counters[0].slot + 1;
}

static void pmuuser_pmu_disable(struct pmu *pmu)
{
	pmuuser_cpu_pause();
}

static void pmuuser_pmu_enable(struct pmu *pmu)
{
	pmuuser_flex_review_access();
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
	.event_idx = pmuuser_event_idx,
};

int __init pmuuser_pmu_register(void)
{
	int err = perf_pmu_register(&pmuuser_pmu, KBUILD_MODNAME, -1);

	if (!err)
		pmuuser_perf_init(&pmuuser_pmu, &pmuuser_machine.types[0].pmu->pmu);
	return err;
}

void pmuuser_pmu_unregister(void)
{
	pmuuser_perf_exit();
	perf_pmu_unregister(&pmuuser_pmu);
}

void __init pmuuser_pmu_set_ready(void)
{
	/* An event that sees this sees all that loading has set up. */
	smp_store_release(&ready, true);
}

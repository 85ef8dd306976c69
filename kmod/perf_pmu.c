// SPDX-License-Identifier: GPL-2.0-only
/*
 * The "pmuuser" perf PMU. It is a software PMU as far as perf knows, so perf
 * schedules its events on every CPU and never multiplexes them, and add() and
 * del() are our context-switch hooks.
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
#include <linux/nospec.h>

#include "claim.h"
#include "compat.h"
#include "cpu.h"
#include "machine.h"
#include "perf_core.h"
#include "perf_pmu.h"
#include "perf_sysfs.h"
#include "switch.h"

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
		.remove_on_exec = !inherit,
	};

	return perf_event_create_kernel_counter(&attr, -1, current, carrier_overflow, set);
}

/*
 * perf checks the caller's right to the target only after event_init(). This
 * weaker test keeps a stranger from taking the target's slots until then.
 */
static bool may_target(struct task_struct *task)
{
	const struct cred *cred;
	bool may;

	rcu_read_lock();
	cred = __task_cred(task);
	may = same_thread_group(task, current) || uid_eq(cred->uid, current_uid()) ||
	      perfmon_capable() || ns_capable_noaudit(cred->user_ns, CAP_SYS_PTRACE);
	rcu_read_unlock();
	return may;
}

static int check_attr(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	struct perf_event *leader = event->group_leader;

	/* A CPU's event would take a slot from under the threads that run there. */
	if (!(event->attach_state & PERF_ATTACH_TASK))
		return -EINVAL;
	if (attr->config & ~(PMUUSER_PERF_GENERIC | (u64)U16_MAX) || attr->config2)
		return -EINVAL;
	/* A group with a hardware event runs on that event's cluster only. */
	if (leader != event && !(READ_ONCE(leader->group_caps) & PERF_EV_CAP_SOFTWARE))
		return -EINVAL;
	/* So may one with a tracer, which would also expect our overflows to pause it. */
	if (leader != event && has_aux(leader))
		return -EINVAL;
	if (attr->precise_ip || attr->sigtrap || has_branch_stack(event) || attr->exclude_idle ||
	    attr->exclude_host || attr->exclusive)
		return -EOPNOTSUPP;
	return may_target(event->hw.target) ? 0 : -EACCES;
}

static int decode_attr(const struct perf_event_attr *attr, struct pmuuser_counter *counter)
{
	const struct pmuuser_family *family = pmuuser_machine.family;
	const struct pmuuser_type *type;
	u16 code = attr->config & U16_MAX;

	if (attr->config & PMUUSER_PERF_GENERIC) {
		if (code >= PMUUSER_GENERICS)
			return -EINVAL;
		code = family->generic[array_index_nospec(code, PMUUSER_GENERICS)];
		if (code == PMUUSER_NO_CODE)
			return -EOPNOTSUPP;
	}
	for_each_core_type(type) {
		if (attr->config1 && attr->config1 != type->pmu->pmu.type)
			continue;
		counter->types |= BIT(type->index);
		counter->code[type->index] = code;
	}
	counter->filter = family->filter(!attr->exclude_user, !attr->exclude_kernel);
	return counter->types ? 0 : -EINVAL;
}

static struct pmuuser_set *set_from_attr(struct perf_event *event)
{
	struct pmuuser_set *set;
	int err;

	err = check_attr(event);
	if (err)
		return ERR_PTR(err);
	set = pmuuser_set_new(1);
	if (!set)
		return ERR_PTR(-ENOMEM);
	err = decode_attr(&event->attr, &set->counters[0]);
	if (err) {
		pmuuser_set_put(set);
		return ERR_PTR(err);
	}
	set->types = set->counters[0].types;
	set->for_perf = true;

	/* We could not run a BPF program on overflow. perf attaches none if this is set. */
	if (!event->overflow_handler_context)
		event->overflow_handler_context = &pmuuser_pmu;
	return set;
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

	if (err == -EDQUOT && (perfmon_capable() || may_open_device()))
		err = pmuuser_claim(set, true);
	return err;
}

static int init_first(struct perf_event *event)
{
	struct pmuuser_set *set;
	int err;

	if (event->overflow_handler == carrier_overflow) {
		set = event->overflow_handler_context;
		kref_get(&set->ref);
	} else {
		set = set_from_attr(event);
		if (IS_ERR(set))
			return PTR_ERR(set);
	}
	set->event = event;
	set->task = event->hw.target;
	event->pmu_private = set;

	err = pmuuser_perf_prepare_context(set->task) ?: claim(set);
	if (err)
		pmuuser_set_put(set);
	return err;
}

static int init_child(struct perf_event *event)
{
	struct pmuuser_set *set = pmuuser_set_new_child(event->parent->pmu_private);
	int err;

	if (!set)
		return -ENOMEM;
	set->event = event;
	set->task = event->hw.target;
	event->pmu_private = set;

	err = pmuuser_claim_inherited(set);
	if (err)
		pmuuser_set_put(set);
	return err;
}

static void pmuuser_destroy(struct perf_event *event)
{
	if (pmuuser_perf_keeps_pmu(event)) {
		pr_notice_once(
			"a task's perf context refers to the module, so it can no longer be unloaded\n");
		__module_get(THIS_MODULE);
	}
	pmuuser_release(event->pmu_private);
	pmuuser_set_put(event->pmu_private);
}

static int pmuuser_event_init(struct perf_event *event)
{
	int err;

	if (event->attr.type != pmuuser_pmu.type)
		return -ENOENT;
	/* Pairs with pmuuser_pmu_set_ready(). The device opens a moment before that. */
	if (event->overflow_handler != carrier_overflow && !smp_load_acquire(&ready))
		return -ENOENT;

	err = event->parent ? init_child(event) : init_first(event);
	if (err)
		return err;
	event->event_caps |= PERF_EV_CAP_SOFTWARE;
	if (is_sampling_event(event))
		((struct pmuuser_set *)event->pmu_private)->sampler.event = event;
	event->destroy = pmuuser_destroy;
	return 0;
}

/* perf calls these two with the context locked, and between pmu_disable() and pmu_enable(). */
static int pmuuser_add(struct perf_event *event, int flags)
{
	struct pmuuser_set *set = event->pmu_private;
	int err;

	if (set->for_perf) {
		set->running = flags & PERF_EF_START;
		perf_event_update_userpage(event);
		return pmuuser_cpu_add(set);
	}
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

static void pmuuser_pmu_disable(struct pmu *pmu)
{
	pmuuser_cpu_pause();
}

static void pmuuser_pmu_enable(struct pmu *pmu)
{
	pmuuser_cpu_resume();
}

struct pmu pmuuser_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.attr_groups = pmuuser_attr_groups,
	.capabilities = PERF_PMU_CAP_EXTENDED_REGS,
	.pmu_enable = pmuuser_pmu_enable,
	.pmu_disable = pmuuser_pmu_disable,
	.event_init = pmuuser_event_init,
	.add = pmuuser_add,
	.del = pmuuser_del,
	.start = pmuuser_start,
	.stop = pmuuser_stop,
	.read = pmuuser_read,
};

int __init pmuuser_pmu_register(void)
{
	pmuuser_perf_init(&pmuuser_pmu);
	return perf_pmu_register(&pmuuser_pmu, KBUILD_MODNAME, -1);
}

void __init pmuuser_pmu_set_ready(void)
{
	/* An event that sees this sees all that loading has set up. */
	smp_store_release(&ready, true);
}

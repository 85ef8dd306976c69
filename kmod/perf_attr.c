// SPDX-License-Identifier: GPL-2.0-only
/* From the attributes given to perf_event_open() to a set of one counter. */
#include <linux/capability.h>
#include <linux/cred.h>

#include "adopt.h"
#include "compat.h"
#include "generic.h"
#include "machine.h"
#include "perf_attr.h"
#include "perf_core.h"

#define CONFIG_BITS (PMUUSER_PERF_GENERIC | PMUUSER_PERF_FLEXIBLE | (u64)U16_MAX)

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

/* An event of our PMU's own type. */
static int decode_own(const struct perf_event_attr *attr, struct pmuuser_set *set)
{
	struct pmuuser_counter *counter = set->counters;
	const struct pmuuser_type *type;
	u16 code = attr->config & U16_MAX;

	if (attr->config & ~CONFIG_BITS || attr->config2)
		return -EINVAL;
	if (attr->precise_ip)
		return -EOPNOTSUPP;
	for_each_core_type(type) {
		if (!attr->config1 || attr->config1 == type->pmu->pmu.type)
			counter->types |= BIT(type->index);
	}
	if (!counter->types)
		return -EINVAL;

	if (attr->config & PMUUSER_PERF_GENERIC) {
		if (code >= PMUUSER_GENERICS)
			return -EINVAL;
		code = pmuuser_generic_code(code, counter->types);
		if (!code)
			return -EOPNOTSUPP;
	}
	for_each_core_type(type) {
		if (!(counter->types & BIT(type->index)))
			continue;
		if (!pmuuser_machine.family->eligible(type, code))
			return -EOPNOTSUPP;
		counter->code[type->index] = code;
	}
	set->flexible = attr->config & PMUUSER_PERF_FLEXIBLE;
	return 0;
}

/* One that was written for a stock driver. */
static int decode_adopted(struct perf_event *event, struct pmuuser_set *set)
{
	struct pmuuser_counter *counter = set->counters;

	if (!pmuuser_adopt_understands(&event->attr))
		return -EINVAL;
	counter->types = pmuuser_adopt_translate(event, counter->code);
	set->confines = counter->types != pmuuser_all_types();
	if (!counter->types || (set->confines && event->group_leader == event))
		return -EOPNOTSUPP;
	if (set->confines && event->group_leader->attr.pinned)
		pr_info_ratelimited(
			"%s[%d]: event %#llx of a pinned group will miss the time on cores that lack it\n",
			current->comm, task_pid_nr(current), event->attr.config);
	set->flexible = true;
	set->rdpmc = pmuuser_adopt_wants_reads(&event->attr);
	set->wide = pmuuser_adopt_needs_cycle_counter(&event->attr);
	return 0;
}

struct pmuuser_set *pmuuser_set_from_attr(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	bool adopted = pmuuser_adopt_receive(event);
	struct pmuuser_set *set;
	int err;

	err = pmuuser_perf_check(event);
	if (err)
		return ERR_PTR(err);
	set = pmuuser_set_new(1);
	if (!set)
		return ERR_PTR(-ENOMEM);
	err = adopted ? decode_adopted(event, set) : decode_own(attr, set);
	if (!err && !set->flexible && !may_target(event->hw.target))
		err = -EACCES;
	if (err) {
		pmuuser_set_put(set);
		return ERR_PTR(err);
	}
	set->counters[0].filter =
		pmuuser_machine.family->filter(!attr->exclude_user, !attr->exclude_kernel);
	set->types = set->counters[0].types;
	set->for_perf = true;

	/* We could not run a BPF program on overflow. perf attaches none if this is set. */
	if (!event->overflow_handler_context)
		event->overflow_handler_context = &pmuuser_machine;
	return set;
}

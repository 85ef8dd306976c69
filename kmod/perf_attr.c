// SPDX-License-Identifier: GPL-2.0-only
/* From the attributes given to perf_event_open() to a set of one counter. */
#include <linux/capability.h>
#include <linux/cred.h>

#include "adopt.h"
#include "machine.h"
#include "perf_core.h"
#include "perf_pmu.h"

#define CONFIG_BITS \
	(PMUUSER_PERF_GENERIC | PMUUSER_PERF_FLEXIBLE | PMUUSER_PERF_ONCE | (u64)U16_MAX)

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

bool pmuuser_is_once(const struct perf_event_attr *attr)
{
	return !pmuuser_is_generic(attr) && attr->config & PMUUSER_PERF_ONCE;
}

/* perf's generic events can name this PMU in the high half of their config. */
static int decode(const struct perf_event_attr *attr, struct pmuuser_counter *counter)
{
	const struct pmuuser_type *type = pmuuser_type_numbered(attr->config1);
	u64 config = attr->config;
	u16 code;

	if (pmuuser_is_generic(attr)) {
		config = pmuuser_generic_of(attr);
		if (config == PMUUSER_GENERICS)
			return -ENOENT;
		config |= PMUUSER_PERF_GENERIC;
	}
	if (config & ~CONFIG_BITS || (attr->config1 && !type) || attr->config2)
		return -EINVAL;
	if (config & PMUUSER_PERF_ONCE &&
	    (!attr->sample_period || attr->freq || attr->inherit || config & PMUUSER_PERF_FLEXIBLE))
		return -EINVAL;
	if (attr->precise_ip)
		return -EOPNOTSUPP;
	counter->types = type ? BIT(type->index) : pmuuser_all_types();

	code = config;
	if (config & PMUUSER_PERF_GENERIC) {
		if (code >= PMUUSER_GENERICS)
			return -EINVAL;
		code = pmuuser_generic_code(code, counter->types);
		if (!code)
			return -EOPNOTSUPP;
	}
	if (counter->types & ~pmuuser_types_that_count(code))
		return -EOPNOTSUPP;
	memset16(counter->code, code, ARRAY_SIZE(counter->code));
	counter->filter =
		pmuuser_machine.family->filter(!attr->exclude_user, !attr->exclude_kernel);
	return 0;
}

/* If a PMU changes an event's type as it declines it, perf starts again with that type. */
static int make_stock(struct perf_event *event, const struct pmuuser_counter *counter)
{
	struct perf_event_attr *attr = &event->attr;

	attr->type = attr->config1 ?: PERF_TYPE_RAW;
	attr->config = counter->code[0];
	attr->exclude_guest |= pmuuser_machine.family->id == PMUUSER_FAMILY_APPLE;
	event->pmu_private = attr->config1 ? NULL : pmuuser_mark(PMUUSER_ADOPTED);
	attr->config1 = 0;
	return -ENOENT;
}

struct pmuuser_set *pmuuser_set_from_attr(struct perf_event *event)
{
	struct pmuuser_counter counter = { .slot = PMUUSER_SLOT_NONE };
	int err = decode(&event->attr, &counter);
	struct pmuuser_set *set;

	if (!err && !pmuuser_is_generic(&event->attr) && event->attr.config & PMUUSER_PERF_FLEXIBLE)
		err = make_stock(event, &counter);
	err = err ?: pmuuser_perf_check(event);
	if (err)
		return ERR_PTR(err);
	if (!may_target(event->hw.target))
		return ERR_PTR(-EACCES);

	set = pmuuser_set_new(PMUUSER_SET_EVENT, 1, GFP_KERNEL_ACCOUNT);
	if (!set)
		return ERR_PTR(-ENOMEM);
	set->counters[0] = counter;
	set->types = counter.types;
	return set;
}

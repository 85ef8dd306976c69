// SPDX-License-Identifier: GPL-2.0-only
/* Moving perf's events off the counters that are being borrowed. */
#include <linux/cred.h>
#include <linux/sched/task.h>

#include "compat.h"
#include "driver.h"
#include "evict.h"
#include "machine.h"
#include "perf_core.h"

/* One should do, but a kick is lost on a CPU that is going offline. */
#define MAX_KICKS 3

static const struct cred *kick_cred __ro_after_init;

/*
 * Would every pinned event that is counting now still find a counter, if
 * @borrowed grew by @fresh, and @task held @task_slots?
 */
bool pmuuser_can_evict(u32 borrowed, u32 fresh, struct task_struct *task, u32 task_slots)
{
	int task_cpu = pmuuser_perf_cpu_of(task);
	const struct pmuuser_type *type;
	unsigned int cpu;

	if (!fresh && task_cpu < 0)
		return true;
	for_each_core_type(type) {
		for_each_cpu_and(cpu, &type->pmu->supported_cpus, cpu_online_mask) {
			u32 own = cpu == task_cpu ? task_slots : 0;

			if ((own || pmuuser_driver_uses(type->pmu, cpu, fresh, true)) &&
			    !pmuuser_driver_pinned_fit(type->pmu, cpu, borrowed, own))
				return false;
		}
	}
	return true;
}

/* A new pinned CPU event makes perf take all of a CPU's events off and place them again. */
static int kick(struct arm_pmu *pmu, unsigned int cpu)
{
	struct perf_event_attr attr = {
		.type = pmu->pmu.type,
		.size = sizeof(attr),
		.config = pmuuser_machine.family->generic[PMUUSER_GENERIC_CYCLES],
		.pinned = 1,
		.exclude_guest = 1,
	};
	const struct cred *caller = override_creds(kick_cred);
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, cpu, NULL, pmuuser_driver_never_place,
						 NULL);
	revert_creds(caller);
	if (!IS_ERR(event))
		return perf_event_release_kernel(event);
	/* A CPU that is going offline has shed its events. */
	return PTR_ERR(event) == -ENODEV ? 0 : PTR_ERR(event);
}

/* Move perf's CPU-wide events off @slots, which are hidden already. */
int pmuuser_evict(u32 slots)
{
	const struct pmuuser_type *type;
	unsigned int cpu, kicks;
	int err;

	for_each_core_type(type) {
		for_each_cpu(cpu, &type->pmu->supported_cpus) {
			for (kicks = 0; pmuuser_driver_uses(type->pmu, cpu, slots, true); kicks++) {
				err = kicks < MAX_KICKS ? kick(type->pmu, cpu) : -EBUSY;
				if (err)
					return err;
			}
		}
	}
	return 0;
}

/* The same for the events of @task. One that is switched out meanwhile needs no more. */
int pmuuser_evict_task(struct task_struct *task, u32 slots)
{
	int cpu = pmuuser_perf_cpu_of(task);
	const struct pmuuser_type *type = cpu < 0 ? NULL : pmuuser_type_of_cpu(cpu);

	if (!type || !pmuuser_driver_uses(type->pmu, cpu, slots, false))
		return 0;
	return kick(type->pmu, cpu);
}

/* Only the privileged may make CPU events, and kick() acts for anyone. */
int __init pmuuser_evict_init(void)
{
	kick_cred = prepare_kernel_cred(&init_task);
	return kick_cred ? 0 : -ENOMEM;
}

void pmuuser_evict_exit(void)
{
	put_cred(kick_cred);
}

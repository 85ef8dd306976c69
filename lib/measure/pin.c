// SPDX-License-Identifier: MIT
/* Binding the calling thread to a CPU or a core type. */
#include <errno.h>
#include <stdbool.h>

#include "base/util.h"
#include "machine/machine.h"
#include "measure/crew.h"

#define WHY_NOT "offline, absent or outside this process's cpuset"

static __thread cpu_set_t before_pinning;
static __thread bool pinned;

int pmuuser__get_affinity(cpu_set_t *cpus)
{
	if (sched_getaffinity(0, sizeof(*cpus), cpus))
		return pmuuser__fail(errno, "cannot read the thread's affinity: %m");
	return 0;
}

int pmuuser__set_affinity(const cpu_set_t *cpus)
{
	if (sched_setaffinity(0, sizeof(*cpus), cpus))
		return pmuuser__fail(errno, "cannot set the thread's affinity: %m");
	return 0;
}

static int pin(const cpu_set_t *cpus)
{
	int ret = pinned ? 0 : pmuuser__get_affinity(&before_pinning);

	if (!ret)
		ret = pmuuser__set_affinity(cpus);
	if (!ret)
		pinned = true;
	return ret;
}

int pmuuser_pin_cpu(unsigned int cpu)
{
	cpu_set_t cpus;
	int ret;

	CPU_ZERO(&cpus);
	if (cpu < CPU_SETSIZE)
		CPU_SET(cpu, &cpus);
	ret = pin(&cpus);
	if (ret == -EINVAL)
		return pmuuser__fail(EINVAL, "cannot run on CPU %u: it is " WHY_NOT, cpu);
	return ret;
}

int pmuuser_pin_core_type(unsigned int core_type)
{
	const struct pmuuser__machine *machine;
	const struct pmuuser__core_type *type;
	int ret = pmuuser__machine(&machine);

	if (ret < 0)
		return ret;
	if (core_type >= machine->nr_types)
		return pmuuser__fail(EINVAL, "there is no core type %u: this machine has %u",
				     core_type, machine->nr_types);
	type = &machine->types[core_type];
	ret = pin(&type->cpus);
	if (ret == -EINVAL)
		return pmuuser__fail(EINVAL, "cannot run on %s: its CPUs (%s) are " WHY_NOT,
				     type->name, type->cpu_list);
	return ret;
}

int pmuuser_unpin(void)
{
	int ret = pinned ? pmuuser__set_affinity(&before_pinning) : 0;

	if (!ret)
		pinned = false;
	return ret;
}

// SPDX-License-Identifier: MIT
/* Binding the calling thread to a CPU or a core type. */
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/util.h"
#include "machine/machine.h"
#include "measure/crew.h"

#define WHY_NOT "offline, absent or outside this process's cpuset"

/* A pinned thread's earlier CPUs. They would take too much of what TLS dlopen() has. */
static pthread_key_t before_pinning;
static int key_error;

static void make_key(void)
{
	key_error = pthread_key_create(&before_pinning, free);
}

/* NULL if the thread is not pinned. */
static cpu_set_t *earlier_cpus(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_key);
	return key_error ? NULL : pthread_getspecific(before_pinning);
}

static void forget_earlier_cpus(void)
{
	free(earlier_cpus());
	pthread_setspecific(before_pinning, NULL);
}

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
	cpu_set_t *before;
	int ret;

	if (earlier_cpus())
		return pmuuser__set_affinity(cpus);
	before = calloc(1, sizeof(*before));
	if (!before || key_error || pthread_setspecific(before_pinning, before)) {
		free(before);
		return pmuuser__fail(ENOMEM, "there is no room to remember the thread's CPUs");
	}
	ret = pmuuser__get_affinity(before) ?: pmuuser__set_affinity(cpus);
	if (ret)
		forget_earlier_cpus();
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
	const cpu_set_t *before = earlier_cpus();
	int ret = before ? pmuuser__set_affinity(before) : 0;

	if (before && !ret)
		forget_earlier_cpus();
	return ret;
}

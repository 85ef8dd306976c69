// SPDX-License-Identifier: MIT
/* The one description of this machine, and the public questions about it. */
#include <errno.h>
#include <pthread.h>

#include "base/util.h"
#include "machine/machine.h"

/* There is no lock for fork() to leave held: threads that race each read, and one wins. */
int pmuuser__machine(const struct pmuuser__machine **machine)
{
	static struct pmuuser__machine *kept;
	struct pmuuser__machine *known = __atomic_load_n(&kept, __ATOMIC_ACQUIRE);
	struct pmuuser__machine *fresh;
	int ret = 0, cancel;

	if (!known) {
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
		ret = pmuuser__machine_read("/sys", &fresh);
		if (__atomic_compare_exchange_n(&kept, &known, fresh, false, __ATOMIC_ACQ_REL,
						__ATOMIC_ACQUIRE))
			known = fresh;
		else
			pmuuser__machine_free(fresh);
		pthread_setcancelstate(cancel, NULL);
	}
	*machine = known;
	return known ? 0 : ret;
}

const struct pmuuser__family *pmuuser__family(void)
{
	const struct pmuuser__machine *machine;

	return pmuuser__machine(&machine) ? NULL : machine->family;
}

int pmuuser_core_types(void)
{
	const struct pmuuser__machine *machine;
	int ret = pmuuser__machine(&machine);

	return ret ? ret : (int)machine->nr_types;
}

static int get_type(unsigned int index, const struct pmuuser__core_type **type)
{
	const struct pmuuser__machine *machine;
	int ret = pmuuser__machine(&machine);

	*type = !ret && index < machine->nr_types ? &machine->types[index] : NULL;
	if (ret || *type)
		return ret;
	return pmuuser__fail(ENOENT, "there is no core type %u: this machine has %u", index,
			     machine->nr_types);
}

const char *pmuuser_core_type_name(unsigned int core_type)
{
	const struct pmuuser__core_type *type;

	get_type(core_type, &type);
	return type ? type->name : NULL;
}

int pmuuser_core_type_cpus(unsigned int core_type, unsigned int *cpus, size_t room)
{
	const struct pmuuser__core_type *type;
	int ret = get_type(core_type, &type);
	size_t count = 0;

	if (!type)
		return ret;
	for (unsigned int cpu = 0; cpu < CPU_SETSIZE && count < room; cpu++)
		if (CPU_ISSET(cpu, &type->cpus))
			cpus[count++] = cpu;
	return CPU_COUNT(&type->cpus);
}

int pmuuser_core_type_of(unsigned int cpu)
{
	const struct pmuuser__machine *machine;
	int ret = pmuuser__machine(&machine);

	if (ret)
		return ret;
	for (unsigned int i = 0; i < machine->nr_types; i++)
		if (cpu < CPU_SETSIZE && CPU_ISSET(cpu, &machine->types[i].cpus))
			return (int)i;
	return pmuuser__fail(ENOENT, "CPU %u does not exist or has no PMU", cpu);
}

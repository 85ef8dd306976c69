// SPDX-License-Identifier: MIT
/* Looking things up in a machine's description. */
#include "base/text.h"
#include "machine/machine.h"

const struct pmuuser__field *pmuuser__find_field(const struct pmuuser__core_type *type,
						 const char *name)
{
	for (unsigned int i = 0; i < type->nr_fields; i++)
		if (!pmuuser__compare_names(type->fields[i].name, name))
			return &type->fields[i];
	return NULL;
}

bool pmuuser__set_field(const struct pmuuser__field *field, uint64_t value, uint64_t *config)
{
	*config &= ~field->bits;
	for (uint64_t bits = field->bits; bits; bits &= bits - 1, value >>= 1)
		if (value & 1)
			*config |= bits & -bits;
	return !value;
}

unsigned int pmuuser__type_of_cpu(const struct pmuuser__machine *machine, int cpu)
{
	unsigned int type = 0;

	for (unsigned int i = 1; i < machine->nr_types; i++)
		type += i * CPU_ISSET((unsigned int)cpu, &machine->types[i].cpus);
	return type < machine->nr_types ? type : 0;
}

int pmuuser__next_binding(const struct pmuuser__core_type *type, int cpu)
{
	if (!type->shares_pmu)
		return cpu < ANY_CPU ? ANY_CPU : NO_MORE_CPUS;
	for (cpu = cpu < 0 ? 0 : cpu + 1; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &type->cpus))
			break;
	return cpu;
}

// SPDX-License-Identifier: MIT
/* Telling apart unlike cores to which a device tree gives one PMU. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "machine/machine.h"

/* One that is offline is taken to be like the CPU before it. */
static uint32_t midr_of(const struct pmuuser__core_type *type, const uint32_t *midrs, int cpu)
{
	while (cpu >= 0 && !(midrs[cpu] && CPU_ISSET(cpu, &type->cpus)))
		cpu--;
	return cpu < 0 ? type->midrs[0] : midrs[cpu];
}

/* Cut @type down to the cores that are like @midr. */
static void keep_like(struct pmuuser__core_type *type, const uint32_t *midrs, uint32_t midr)
{
	unsigned int kept = 0;
	cpu_set_t alike;

	CPU_ZERO(&alike);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &type->cpus) &&
		    MIDR_CORE(midr_of(type, midrs, cpu)) == MIDR_CORE(midr))
			CPU_SET(cpu, &alike);
	for (unsigned int i = 0; i < type->nr_midrs; i++)
		if (MIDR_CORE(type->midrs[i]) == MIDR_CORE(midr))
			type->midrs[kept++] = type->midrs[i];
	type->nr_midrs = kept;
	type->cpus = alike;
	pmuuser__format_cpus(&alike, type->cpu_list, sizeof(type->cpu_list));
	pmuuser__append(type->name, sizeof(type->name), ".%03x", MIDR_PART(midr));
	type->shares_pmu = true;
}

/* Fill @designs with a MIDR of each, and return how many there are. */
static unsigned int list_designs(const struct pmuuser__core_type *type, uint32_t *designs)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < type->nr_midrs; i++) {
		unsigned int seen = 0;

		while (seen < count && MIDR_CORE(designs[seen]) != MIDR_CORE(type->midrs[i]))
			seen++;
		if (seen == count)
			designs[count++] = type->midrs[i];
	}
	return count;
}

/* Follow core type @index with a copy of it, which has the same events. */
static void duplicate(struct pmuuser__machine *machine, unsigned int index)
{
	unsigned int moved = machine->nr_types++ - index;

	memmove(&machine->types[index + 1], &machine->types[index],
		moved * sizeof(machine->types[0]));
}

void pmuuser__split_unlike(struct pmuuser__machine *machine, const uint32_t *midrs)
{
	for (unsigned int index = 0; index < machine->nr_types; index++) {
		uint32_t designs[MAX_MIDRS];
		unsigned int count = list_designs(&machine->types[index], designs);

		if (count < 2 || machine->nr_types + count - 1 > PMUUSER_MAX_CORE_TYPES)
			continue;
		for (unsigned int i = 1; i < count; i++)
			duplicate(machine, index);
		for (unsigned int i = 0; i < count; i++)
			keep_like(&machine->types[index + i], midrs, designs[i]);
		machine->has_shared_pmu = true;
	}
}

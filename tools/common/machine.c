// SPDX-License-Identifier: MIT
/* The types of core, gathered once, and the small files that describe a system. */
#include <fcntl.h>

#include "common/machine.h"

static void add_type(struct machine *machine, const cpu_set_t *online)
{
	unsigned int index = machine->nr_types++, cpus[CPU_SETSIZE];
	struct core_type *type = &machine->types[index];

	machine->all_types |= BIT(index);
	type->name = pmuuser_core_type_name(index);
	for (int i = pmuuser_core_type_cpus(index, cpus, CPU_SETSIZE); i-- > 0;) {
		CPU_SET(cpus[i], &type->cpus);
		CPU_CLR(cpus[i], &machine->driverless);
		if (CPU_COUNT(online) && !CPU_ISSET(cpus[i], online))
			CPU_SET(cpus[i], &type->offline);
	}
	pmuuser__format_cpus(&type->cpus, type->cpu_list, sizeof(type->cpu_list));
}

int find_machine(const struct machine **result)
{
	static struct machine machine;
	int count = pmuuser_core_types();
	cpu_set_t online;

	*result = &machine;
	if (count < 0 || machine.family)
		return count < 0 ? count : 0;
	if (pmuuser__choose_cpus(NULL, false, &online))
		CPU_ZERO(&online);
	machine.family = pmuuser__family();
	machine.driverless = online;
	while (count--)
		add_type(&machine, &online);
	return 0;
}

void json_cpus(struct pmuuser__json *json, const char *key, const cpu_set_t *cpus)
{
	pmuuser__json(json, "%s: [", key);
	for (unsigned int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, cpus))
			pmuuser__json(json, "%u", cpu);
	pmuuser__json(json, "]");
}

char *file_text(const char *path, char *text, size_t size)
{
	pmuuser__read_file(AT_FDCWD, path, text, size);
	trim(text);
	return text;
}

// SPDX-License-Identifier: MIT
/* What sysfs says of a CPU. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>

#include "base/file.h"
#include "profile/record.h"

#define CPU_DIR "/sys/devices/system/cpu/cpu%u"

static int32_t topology_of(unsigned int cpu, const char *name)
{
	char path[96];

	(void)snprintf(path, sizeof(path), CPU_DIR "/topology/%s", cpu, name);
	return (int32_t)pmuuser__read_number(path, -1);
}

int pmuuser_profile_cpu_place(unsigned int cpu, struct pmuuser_cpu_place *place)
{
	const struct dirent *entry;
	char path[64];
	DIR *dir;

	*place = (struct pmuuser_cpu_place){ .core = topology_of(cpu, "core_id"),
					     .cluster = topology_of(cpu, "cluster_id"),
					     .node = -1,
					     .socket = topology_of(cpu, "physical_package_id") };
	(void)snprintf(path, sizeof(path), CPU_DIR, cpu);
	dir = opendir(path);
	if (!dir)
		return pmuuser__fail(errno, "cannot find CPU %u: %s", cpu, strerror(errno));
	while ((entry = readdir(dir)))
		if (pmuuser__after(entry->d_name, "node"))
			place->node = (int32_t)strtol(entry->d_name + strlen("node"), NULL, 10);
	closedir(dir);
	return 0;
}

uint32_t midr_of_first(const cpu_set_t *cpus)
{
	char path[96], text[32];

	for (unsigned int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, cpus))
			continue;
		(void)snprintf(path, sizeof(path), CPU_DIR "/regs/identification/midr_el1", cpu);
		if (pmuuser__read_file(AT_FDCWD, path, text, sizeof(text)) > 0)
			return strtoul(text, NULL, 16);
	}
	return 0;
}

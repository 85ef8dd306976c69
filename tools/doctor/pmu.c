// SPDX-License-Identifier: MIT
/* pmuuser doctor: what machine this is, and why Linux may drive no PMU on it. */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/facts.h"
#include "doctor/report.h"
#include "doctor/virtual.h"

#define DEVICE_TREE "/sys/firmware/devicetree/base"
#define DMI "/sys/class/dmi/id"

#define IMPLEMENTER_APPLE 0x61

/* A property's strings, with spaces between them. */
static char *property(const char *path, char *text, size_t size)
{
	ssize_t length = pmuuser__read_file(AT_FDCWD, path, text, size);

	for (ssize_t i = 0; i + 1 < length; i++)
		if (!text[i])
			text[i] = ' ';
	return text;
}

#define PROPERTY(path) property(path, SCRATCH, SCRATCH_SIZE)

static void describe_cores(void)
{
	unsigned long midrs[CPU_SETSIZE];

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		midrs[cpu] = pmuuser_cpu_midr(cpu);
	for (int first = 0; first < CPU_SETSIZE; first++) {
		unsigned long midr = midrs[first];
		char list[CPU_LIST_SIZE];
		cpu_set_t alike;

		if (!midr)
			continue;
		CPU_ZERO(&alike);
		for (int cpu = first; cpu < CPU_SETSIZE; cpu++) {
			if (midrs[cpu] == midr) {
				CPU_SET(cpu, &alike);
				midrs[cpu] = 0;
			}
		}
		pmuuser__format_cpus(&alike, list, sizeof(list));
		printf("CPUs:     %s, MIDR 0x%08lx\n", list, midr);
	}
}

void describe_system(void)
{
	const char *model = PROPERTY(DEVICE_TREE "/model");
	const char *vendor = FILE_TEXT(DMI "/sys_vendor");
	struct utsname system;

	uname(&system);
	printf("pmuuser:  %s, run by uid %u\n", pmuuser_version(), geteuid());
	printf("Kernel:   %s %s, %s, %ldK pages\n", system.release, system.version, system.machine,
	       sysconf(_SC_PAGESIZE) / 1024);
	if (*model)
		printf("Machine:  %s\n", model);
	else if (*vendor)
		printf("Machine:  %s %s\n", vendor, FILE_TEXT(DMI "/product_name"));
	describe_cores();
	describe_virtual_machine("Virtual:  ");
}

static bool is_core_pmu_node(const char *compatible)
{
	static const char *const makers[] = { "arm,cortex-", "arm,neoverse-", "apple," };

	for (size_t i = 0; i < ARRAY_SIZE(makers); i++)
		if (pmuuser__after(compatible, makers[i]) && strstr(compatible, "-pmu"))
			return true;
	return strstr(compatible, "arm,armv8-pmuv3");
}

/* The property @name of the node whose "compatible" is at @path. */
static char *sibling(const char *path, const char *name, char sibling_path[PATH_MAX])
{
	(void)snprintf(sibling_path, PATH_MAX, "%.*s/%s", (int)(strrchr(path, '/') - path), path,
		       name);
	return sibling_path;
}

struct pmu_nodes {
	unsigned int all;
	unsigned int without_interrupt;
};

static struct pmu_nodes count_pmu_nodes(void)
{
	struct pmu_nodes count = { 0 };
	char other[PATH_MAX];
	glob_t nodes = { 0 };

	(void)glob(DEVICE_TREE "/*/compatible", 0, NULL, &nodes);
	(void)glob(DEVICE_TREE "/soc*/*/compatible", GLOB_APPEND, NULL, &nodes);
	for (size_t i = 0; i < nodes.gl_pathc; i++) {
		const char *path = nodes.gl_pathv[i];

		if (!is_core_pmu_node(PROPERTY(path)) ||
		    !strcmp(PROPERTY(sibling(path, "status", other)), "disabled"))
			continue;
		count.all++;
		if (access(sibling(path, "interrupts", other), F_OK) &&
		    access(sibling(path, "interrupts-extended", other), F_OK))
			count.without_interrupt++;
	}
	globfree(&nodes);
	return count;
}

/* The part numbers go up by 0x10 with each generation, from 0x022 in the M1. */
static bool explain_apple(const char *cpus, unsigned long midr)
{
	unsigned long generation = MIDR_PART(midr) / 0x10 - 1;

	if (MIDR_IMPLEMENTER(midr) != IMPLEMENTER_APPLE || !MIDR_PART(midr))
		return false;
	if (generation >= 1 && generation <= 4)
		report(FAIL, "pmu", "Linux has no PMU driver for CPUs %s: Apple M%lu, part 0x%03lx",
		       cpus, generation, MIDR_PART(midr));
	else
		report(FAIL, "pmu", "Linux has no PMU driver for CPUs %s: Apple, part 0x%03lx",
		       cpus, MIDR_PART(midr));
	if (generation == 1 || generation == 2)
		cure("boot, outside any virtual machine, a kernel with CONFIG_APPLE_M1_CPU_PMU and its own device tree; the M2 needs Linux 6.4");
	else
		cure("none yet: pmuuser knows the M1 and M2 families");
	return true;
}

static void explain_driverless(const struct machine *machine)
{
	bool device_tree = !access(DEVICE_TREE "/cpus", F_OK);
	bool virtual = !machine->nr_types && in_virtual_machine();
	char cpus[CPU_LIST_SIZE];

	pmuuser__format_cpus(&machine->driverless, cpus, sizeof(cpus));
	/* Downwards, since the last cluster is the newest kind. */
	for (int cpu = CPU_SETSIZE - 1; cpu >= 0; cpu--)
		if (CPU_ISSET(cpu, &machine->driverless) &&
		    explain_apple(cpus, pmuuser_cpu_midr(cpu)))
			return;

	if (device_tree && count_pmu_nodes().all <= machine->nr_types) {
		report(FAIL, "pmu",
		       "no PMU %sfor CPUs %s: the device tree has no pmu node for them",
		       virtual ? "in this virtual machine " : "", cpus);
		if (!virtual)
			cure("add a node such as compatible = \"arm,armv8-pmuv3\", with the PMU's interrupt, to the board's device tree or an overlay");
	} else if (virtual && !device_tree) {
		report(FAIL, "pmu", "no PMU in this virtual machine");
	} else {
		report(FAIL, "pmu", "no PMU for CPUs %s: its driver is missing or did not start",
		       cpus);
		cure("use a kernel with CONFIG_HW_PERF_EVENTS, and read 'dmesg | grep -i -e pmu -e perfevents'%s",
		     device_tree ? "" : "; the firmware may not describe the PMU's interrupt");
		return;
	}
	if (virtual)
		cure("have the hypervisor pass one on (QEMU: -cpu host,pmu=on), or rent an instance type that has one");
}

void check_pmu(const struct machine *machine)
{
	for (unsigned int i = 0; i < machine->nr_types; i++)
		report(PASS, "pmu", "%s, CPUs %s", machine->types[i].name,
		       machine->types[i].cpu_list);
	if (!machine->nr_types || CPU_COUNT(&machine->driverless))
		explain_driverless(machine);
	if (count_pmu_nodes().without_interrupt) {
		report(FAIL, "pmu",
		       "the device tree gives the PMU no interrupt, so a counter would wrap unseen");
		cure("add 'interrupts' to its node, from the SoC's manual; the module will not load without");
	}
}

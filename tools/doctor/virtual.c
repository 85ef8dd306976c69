// SPDX-License-Identifier: MIT
/* Whether this is a virtual machine, and what that costs. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "common/child.h"
#include "common/facts.h"
#include "doctor/virtual.h"

#define DMI "/sys/class/dmi/id"
#define READS 100
#define TRIES 3

bool in_virtual_machine(void)
{
	static const char *const signs[] = { "dummy-virt", "QEMU",	    "KVM",
					     "Virtual",	   "VMware",	    "Amazon EC2",
					     "Parallels",  "Compute Engine" };
	char names[1024] = "", board[SCRATCH_SIZE] = "", cpuinfo[4096];

	pmuuser__read_file(AT_FDCWD, "/sys/firmware/devicetree/base/compatible", board,
			   sizeof(board));
	pmuuser__append(names, sizeof(names), "%s %s %s", board, FILE_TEXT(DMI "/sys_vendor"),
			FILE_TEXT(DMI "/product_name"));
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (strstr(names, signs[i]) && !strstr(names, ".metal"))
			return true;
	/* The first CPU's entry is enough. */
	pmuuser__read_file(AT_FDCWD, "/proc/cpuinfo", cpuinfo, sizeof(cpuinfo));
	return *FILE_TEXT("/sys/hypervisor/type") || strstr(cpuinfo, " hypervisor");
}

void describe_virtual_machine(const char *label)
{
	struct pmuuser *set;
	uint64_t best = UINT64_MAX;

	if (!in_virtual_machine())
		return;
	printf("%syes", label);
	if (!pmuuser_open(&set, "cycles", 0)) {
		for (int try = 0; try < TRIES; try++) {
			uint64_t start = now(), spent;

			for (int i = 0; i < READS; i++)
				(void)pmuuser_read(set, 0);
			spent = now() - start;
			best = spent < best ? spent : best;
		}
		pmuuser_close(set);
		printf("; a read takes %.0f ns, and the hypervisor may trap each",
		       (double)best / READS);
	}
	putchar('\n');
}

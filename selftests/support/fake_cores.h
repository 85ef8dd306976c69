/* SPDX-License-Identifier: GPL-2.0-only */
/* Made-up machines whose cores have MIDRs, and show all of Arm's common events. */
#ifndef SELFTESTS_FAKE_CORES_H
#define SELFTESTS_FAKE_CORES_H

#include "fake_sysfs.h"

#define CORTEX_A55 0x412fd050
#define CORTEX_A510 0x410fd460
#define NEOVERSE_N2 0x410fd493
#define NEOVERSE_V3 0x410fd840

static inline void put_midr(int cpu, uint32_t midr)
{
	char path[96], text[32];

	snprintf(path, sizeof(path), "devices/system/cpu/cpu%d/regs/identification/midr_el1", cpu);
	snprintf(text, sizeof(text), "0x%016x\n", midr);
	put(path, text);
}

static inline void put_full_pmuv3(const char *pmu, const char *files, unsigned int slots)
{
	char file[128];

	put_pmuv3(pmu, files);
	for (const struct native_entry *entry = pmuuser__pmuv3_events; entry->name; entry++) {
		snprintf(file, sizeof(file), "events/%s event=%#x", entry->name, entry->code);
		put_pmu(pmu, file);
	}
	snprintf(file, sizeof(file), "caps/slots 0x%08x", slots);
	put_pmu(pmu, file);
}

/* A CPU with a PMU of its own for @first, and another for @second unless that is 0. */
static inline struct pmuuser__machine *machine_of(uint32_t first, uint32_t second,
						  unsigned int slots)
{
	new_tree(second ? "0-1\n" : "0\n");
	put_full_pmuv3("armv8_pmuv3_0", "type 8|cpus 0", slots);
	put_midr(0, first);
	if (second) {
		put_full_pmuv3("armv8_pmuv3_1", "type 9|cpus 1", slots);
		put_midr(1, second);
	}
	return read_tree();
}

static inline struct pmuuser__machine *one_pmu_over(uint32_t first, uint32_t second)
{
	new_tree("0-1\n");
	put_full_pmuv3("armv8_pmuv3", "type 8|cpus 0-1", 10);
	put_midr(0, first);
	put_midr(1, second);
	return read_tree();
}

#endif /* SELFTESTS_FAKE_CORES_H */

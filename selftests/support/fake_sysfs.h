/* SPDX-License-Identifier: GPL-2.0-only */
/* Made-up sysfs trees, for the unit tests and the fuzzers. */
#ifndef SELFTESTS_HOST_SYSFS_H
#define SELFTESTS_HOST_SYSFS_H

#include <err.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/util.h"
#include "machine/machine.h"

#define PMUS "bus/event_source/devices/"

/* The root of the tree that is being made. */
static char sys[PATH_MAX];

static inline void put_bytes(const char *file, const void *bytes, size_t size)
{
	char path[2 * PATH_MAX];
	FILE *stream;

	snprintf(path, sizeof(path), "%s/%s", sys, file);
	for (char *slash = path + strlen(sys); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
	stream = fopen(path, "we");
	if (!stream || fwrite(bytes, 1, size, stream) != size || fclose(stream))
		err(1, "%s", path);
}

static inline void put(const char *file, const char *text)
{
	put_bytes(file, text, strlen(text));
}

/* @files is "PATH TEXT" for each, with '|' between them. */
static inline void put_pmu(const char *pmu, const char *files)
{
	char *copy = strdup(files), *rest = copy;

	while (rest) {
		char *text = strsep(&rest, "|");
		char path[256], line[256];

		snprintf(path, sizeof(path), PMUS "%s/%s", pmu, strsep(&text, " "));
		snprintf(line, sizeof(line), "%s\n", text ? text : "");
		put(path, line);
	}
	free(copy);
}

/* Start a tree that has the PMUs of every machine, none of them a core's. */
static inline void new_tree(const char *cpus)
{
	snprintf(sys, sizeof(sys), "%s/pmuuser-sysfs.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(sys))
		err(1, "%s", sys);
	put("devices/system/cpu/online", cpus);
	put("devices/system/cpu/present", cpus);
	put_pmu("software", "type 1");
	put_pmu("tracepoint", "type 2");
}

static inline int remove_one(const char *path, const struct stat *status, int kind, struct FTW *at)
{
	return remove(path);
}

static inline void remove_tree(void)
{
	nftw(sys, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

/* Read the tree and remove it, so that nothing can look at it later. NULL on failure. */
static inline struct pmuuser__machine *read_tree(void)
{
	struct pmuuser__machine *machine;

	pmuuser__machine_read(sys, &machine);
	remove_tree();
	/* Or the parse that first wants them would seem to leak. */
	if (machine)
		pmuuser__natives(machine);
	return machine;
}

static inline void put_pmuv3(const char *pmu, const char *files)
{
	put_pmu(pmu, "format/event config:0-15|format/long config1:0|format/rdpmc config1:1");
	put_pmu(pmu, "events/cpu_cycles event=0x0011|events/inst_retired event=0x0008");
	put_pmu(pmu, "events/br_mis_pred event=0x0010|events/l1d_cache event=0x0004");
	put_pmu(pmu, "events/l1d_cache_refill event=0x0003|events/l1d_tlb_refill event=0x0005");
	put_pmu(pmu, files);
}

/* The big cores come first by name and by type, and last by CPU. Uncore PMUs abound. */
static inline void big_little_tree(void)
{
	new_tree("0-7\n");
	put_pmuv3("armv9_cortex_a510", "type 11|cpus 0-3|events/br_retired event=0x0021");
	put_pmuv3("armv8_cortex_a76", "type 10|cpus 4-7|events/br_retired event=0x0021");
	put_pmu("armv8_cortex_a76", "events/stall_backend event=0x0024");
	put_pmu("armv8_cortex_a76", "events/cnt_cycles event=0x4004");
	put_pmu("arm_dsu_0", "type 6|cpumask 0|associated_cpus 0-7|format/event config:0-31");
	put_pmu("arm_dsu_0", "events/cycles event=0x11|events/l3d_cache event=0x2b");
	put_pmu("arm_cmn_0", "type 7|cpumask 0|events/dtc_cycles type=0x3");
	put_pmu("arm_spe_0", "type 8|cpumask 0-7");
	put_pmu("odd_uncore", "type 9|cpumask 0|cpus 0-7|events/instructions event=0x1");
	put_pmu("pmuuser", "type 12|events/thread_cycles event=0,generic");
}

/* An A53 has no br_retired. */
static inline void a53_a76_tree(void)
{
	new_tree("0-5\n");
	put_pmuv3("armv8_cortex_a53", "type 8|cpus 0-3|events/pc_write_retired event=0x000c");
	put_pmuv3("armv8_cortex_a76", "type 9|cpus 4-5|events/br_retired event=0x0021");
}

static inline void put_apple(const char *pmu, const char *files)
{
	put_pmu(pmu, "format/event config:0-7");
	put_pmu(pmu, "events/cycles event=0x0002|events/instructions event=0x008c");
	put_pmu(pmu, files);
}

static inline void m1_tree(void)
{
	new_tree("0-7\n");
	put_apple("apple_icestorm_pmu", "type 6|cpus 0-3");
	put_apple("apple_firestorm_pmu", "type 7|cpus 4-7");
}

static inline void put_x86(const char *pmu, const char *files)
{
	put_pmu(pmu, "format/event config:0-7,32-35|format/umask config:8-15|format/inv config:23");
	put_pmu(pmu, "format/cmask config:24-31|format/ldlat config1:0-15");
	put_pmu(pmu, "events/cpu-cycles event=0x3c|events/instructions event=0xc0");
	put_pmu(pmu, "events/cache-misses event=0x2e,umask=0x41");
	put_pmu(pmu, "events/mem-loads event=0xcd,umask=0x1,ldlat=3");
	put_pmu(pmu, files);
	put_pmu("power", "type 20|cpumask 0|events/energy-pkg event=0x02");
	put_pmu("msr", "type 21|events/tsc event=0x00");
}

static inline void hybrid_x86_tree(void)
{
	new_tree("0-11\n");
	put_x86("cpu_core", "type 4|cpus 0-7|events/slots event=0x00,umask=0x4");
	put_pmu("cpu_core", "events/slots.scale 2|events/ref-cycles event=0x00,umask=0x3");
	put_x86("cpu_atom", "type 10|cpus 8-11");
}

#endif /* SELFTESTS_HOST_SYSFS_H */

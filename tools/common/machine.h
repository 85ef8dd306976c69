/* SPDX-License-Identifier: MIT */
/* The types of core, gathered once, and the small files that describe a system. */
#ifndef PMUUSER_TOOLS_COMMON_MACHINE_H
#define PMUUSER_TOOLS_COMMON_MACHINE_H

#include "common/cli.h"

#define CPU_LIST_SIZE 128
#define MIDR_IMPLEMENTER(midr) ((midr) >> 24 & 0xff)
#define MIDR_PART(midr) ((midr) >> 4 & 0xfff)

struct core_type {
	const char *name;
	cpu_set_t cpus; /* offline ones too */
	char cpu_list[CPU_LIST_SIZE];
	cpu_set_t offline;
};

struct machine {
	const struct pmuuser__family *family;
	unsigned int nr_types;
	uint32_t all_types; /* a bit for each */
	struct core_type types[PMUUSER_MAX_CORE_TYPES];
	cpu_set_t driverless; /* online CPUs of no core type */
};

/* Returns 0, or a negative errno with pmuuser_error() set. */
int find_machine(const struct machine **machine);

/* Add @cpus to a document, as an array. */
void json_cpus(struct pmuuser__json *json, const char *key, const cpu_set_t *cpus);

/* Room for a short text, which lasts until the end of the enclosing block. */
#define SCRATCH_SIZE 256
/* clang-format off */
#define SCRATCH ((char[SCRATCH_SIZE]) { 0 })
/* clang-format on */

/* The text of a small file, or "" if there is none. Returns @text. */
char *file_text(const char *path, char *text, size_t size);
#define FILE_TEXT(path) file_text(path, SCRATCH, SCRATCH_SIZE)

#endif /* PMUUSER_TOOLS_COMMON_MACHINE_H */

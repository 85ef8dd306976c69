/* SPDX-License-Identifier: MIT */
/* Facts about this system that info, load and doctor share. */
#ifndef PMUUSER_TOOLS_COMMON_FACTS_H
#define PMUUSER_TOOLS_COMMON_FACTS_H

#include <pmuuser_uapi.h>

#include "common/cli.h"

#define MODULE_NAME "pmuuser"
#define MODULE_DIR "/sys/module/" MODULE_NAME
#define SENTENCE_SIZE 768

/* One type of core. What could not be learned is zero. */
struct counters {
	unsigned int general;
	unsigned int width;
	unsigned int cycle_width;
};

/**
 * struct facts - what pmuuser can do here, for this user
 * @machine: the core types
 * @loaded: the module is in the kernel
 * @device_error: 0 if @module is filled in, else the errno of asking for it
 * @module: what the module says of itself
 * @counters: for each core type
 * @path: PMUUSER_PATH_* of a set of hardware events, or 0 if none opens
 * @direct: such a set is read with no syscall
 * @why_not_module: the cause and the cure if it serves no set
 * @why_not_direct: likewise unless @direct
 * @exception: when a direct read can still trap, or NULL if never
 */
struct facts {
	const struct pmuuser__machine *machine;
	bool loaded;
	int device_error;
	struct pmuuser_ioc_info module;
	struct counters counters[PMUUSER_MAX_CORE_TYPES];
	int path;
	bool direct;
	char why_not_module[SENTENCE_SIZE];
	char why_not_direct[SENTENCE_SIZE];
	const char *exception;
};

/* Returns 0, or a negative errno with pmuuser_error() set. */
int gather_facts(struct facts *facts);

/* Room for a short text, which lasts until the end of the enclosing block. */
#define SCRATCH_SIZE 256
/* clang-format off */
#define SCRATCH ((char[SCRATCH_SIZE]) { 0 })
/* clang-format on */

/* The text of a small file, or "" if there is none. Returns @text. */
char *file_text(const char *path, char *text, size_t size);
#define FILE_TEXT(path) file_text(path, SCRATCH, SCRATCH_SIZE)

bool module_is_loaded(void);
void offline_cpus(const struct pmuuser__core_type *type, cpu_set_t *offline);
/* Add @cpus to a document, as an array. */
void json_cpus(struct pmuuser__json *json, const char *key, const cpu_set_t *cpus);

/* The general counters that one thread's sets may hold. */
unsigned int usable_counters(const struct facts *facts);
/* Parse one event for core type @type that takes a general counter, and can take any of them. */
int plain_event(const struct pmuuser__machine *machine, unsigned int type,
		struct pmuuser__events **events);

#endif /* PMUUSER_TOOLS_COMMON_FACTS_H */

/* SPDX-License-Identifier: MIT */
/* Facts about this system that info, load and doctor share. */
#ifndef PMUUSER_TOOLS_COMMON_FACTS_H
#define PMUUSER_TOOLS_COMMON_FACTS_H

#include <pmuuser_uapi.h>

#include "common/machine.h"

#define MODULE_NAME "pmuuser"
#define MODULE_DIR "/sys/module/" MODULE_NAME
#define SENTENCE_SIZE 768

/**
 * struct facts - what pmuuser can do here, for this user
 * @machine: the core types
 * @loaded: the module is in the kernel
 * @device_error: 0 if @module is filled in, else the errno of asking for it
 * @module: what the module says of itself
 * @pmus: for each core type
 * @path: PMUUSER_PATH_* of a set of hardware events, or 0 if none opens
 * @direct: such a set is read with no syscall
 * @why_not_module: the cause and the cure if it serves no set
 * @why_not_direct: likewise unless @direct
 * @exception: when a direct read can still trap, or NULL if never
 */
struct facts {
	const struct machine *machine;
	bool loaded;
	int device_error;
	struct pmuuser_ioc_info module;
	struct pmuuser_pmu_info pmus[PMUUSER_MAX_CORE_TYPES];
	int path;
	bool direct;
	char why_not_module[SENTENCE_SIZE];
	char why_not_direct[SENTENCE_SIZE];
	const char *exception;
};

/* Returns 0, or a negative errno with pmuuser_error() set. */
int gather_facts(struct facts *facts);

bool module_is_loaded(void);
/* The general counters that one thread's sets may hold. */
unsigned int usable_counters(const struct facts *facts);

#endif /* PMUUSER_TOOLS_COMMON_FACTS_H */

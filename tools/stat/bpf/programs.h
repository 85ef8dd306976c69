/* SPDX-License-Identifier: MIT */
/* Loading the ledger's BPF programs, hooking them into the kernel, and running them. */
#ifndef PMUUSER_TOOLS_STAT_BPF_PROGRAMS_H
#define PMUUSER_TOOLS_STAT_BPF_PROGRAMS_H

#include "common/cli.h"
#include "stat/bpf/shared.h"

/* ledger.bpf.c describes them. */
enum map { MAP_COUNTERS, MAP_SUMS, MAP_WANTED, MAP_THREADS, NR_MAPS };

/**
 * struct programs - start with zeros
 * @object: libbpf's
 * @maps: their descriptors, which belong to @object
 * @visit: likewise, that of the program
 * @hooks: a descriptor for each tracepoint, whose closing unhooks it
 * @nr_hooks: how many
 */
struct programs {
	struct bpf_object *object;
	int maps[NR_MAPS];
	int visit;
	int hooks[3];
	unsigned int nr_hooks;
};

/* libbpf brings libelf and zlib, so it is loaded only here, and no other command waits for it. */
int programs_find_libbpf(void);

int programs_load(struct programs *programs, const struct ledger_settings *settings,
		  const uint32_t sizes[NR_MAPS]);
/* Put an entry in a map. @key is cut to the size that the map has. */
int programs_put(const struct programs *programs, enum map map, uint64_t key, uint32_t value);
/* Run "begin", with the argument that it describes. */
int programs_begin(const struct programs *programs, bool hooked);
int programs_hook(struct programs *programs, bool by_thread, bool inherit);
/* Run "visit" on @cpu, unless that is offline, and add its result to *@faults. */
int programs_visit(const struct programs *programs, unsigned int cpu, struct ledger_visit visit,
		   uint32_t *faults);
/* Whether a thread's birth or end has gone unseen. */
bool programs_lost_threads(const struct programs *programs);
void programs_close(struct programs *programs);

#endif /* PMUUSER_TOOLS_STAT_BPF_PROGRAMS_H */

/* SPDX-License-Identifier: MIT */
/* The records of a perf ring, as this library asks for them. */
#ifndef PMUUSER_LIB_PROFILE_RECORD_H
#define PMUUSER_LIB_PROFILE_RECORD_H

#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <sys/types.h>

#include "profile/common.h"
#include "profile/cursor.h"

/* Every event has these, so that any record's time and source can be found. */
#define SAMPLE_BASE                                                                     \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU)

#define MAX_RECORD 65536
#define MAX_BUILD_ID 20

struct sample_start {
	struct perf_event_header header;
	uint64_t id;
	uint64_t ip;
	int32_t pid, tid;
	uint64_t time;
};

/* How every other record ends. */
struct record_end {
	int32_t pid, tid;
	uint64_t time;
	uint32_t cpu, unused;
	uint64_t id;
};

struct mmap_record {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t start, length, offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		};
		struct {
			uint8_t build_id_size, unused[3];
			uint8_t build_id[MAX_BUILD_ID];
		};
	};
	uint32_t prot, flags;
	char path[];
};

struct comm_record {
	struct perf_event_header header;
	int32_t pid, tid;
	char comm[];
};

/* A fork or an exit. */
struct task_record {
	struct perf_event_header header;
	int32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

struct lost_record {
	struct perf_event_header header;
	uint64_t id, lost;
};

struct aux_record {
	struct perf_event_header header;
	uint64_t offset, size, flags;
};

/* A sample's parts, which point into its record. What it lacks is zero. */
struct raw_sample {
	const struct sample_start *start;
	uint64_t address;
	uint32_t cpu;
	uint64_t period;
	uint64_t chain_length;
	const uint64_t *chain;
	uint64_t kernel_lr; /* at the entry of a function, whose caller the chain then lacks */
	uint32_t data_size;
	const uint8_t *data;
	uint64_t nr_branches;
	const struct perf_branch_entry *branches;
	bool compat; /* from a 32-bit program */
	uint64_t regs_mask;
	const uint64_t *regs;
	uint64_t stack_size;
	const uint8_t *stack;
};

/* Whether a record is long enough for its type, and its text ends within it. */
bool record_is_whole(const struct perf_event_header *record);

/* The same for a sample of the event @attr, which it takes apart. */
bool record_parse_sample(const struct perf_event_header *record, const struct perf_event_attr *attr,
			 struct raw_sample *raw);
/* Its second half: the parts from the call chain on, which must be aligned. */
bool record_parse_rest(struct cursor *cursor, const struct perf_event_attr *attr,
		       struct raw_sample *raw);

static inline const struct record_end *record_end(const struct perf_event_header *record)
{
	return (const struct record_end *)((const char *)record + record->size) - 1;
}

/* The user's register that perf numbers @reg, or 0 if the sample lacks it. */
static inline uint64_t sampled_register(const struct raw_sample *raw, unsigned int reg)
{
	if (!(raw->regs_mask >> reg & 1))
		return 0;
	return raw->regs[__builtin_popcountll(raw->regs_mask & ((1ULL << reg) - 1))];
}

typedef int record_fn(void *data, const struct perf_event_header *record);

/* The process that has thread @tid, or 0. */
pid_t procfs_process_of(pid_t tid);

/* Report the names of the threads of @pid, and its code. One that has gone has none. */
int procfs_scan(pid_t pid, record_fn *report, void *data);
/* The second half of that, from its open "maps". */
int procfs_read_maps(FILE *maps, pid_t pid, record_fn *report, void *data);

/* @context is the thread, on a kernel with CONFIG_PID_IN_CONTEXTIDR, and otherwise -1. */
struct spe_record {
	struct pmuuser_spe public;
	uint64_t pc;
	uint64_t data_address;
	int32_t context;
};

/* Decode the next whole record that has a PC, and move *@at past it. False at @end. */
bool spe_next(const uint8_t **at, const uint8_t *end, struct spe_record *record);

/* How the core with @midr numbers the sources of data, or NULL if that is not known. */
const struct spe_sources *spe_sources_of(uint32_t midr);
/* Set the name of the source, and add to the flags. @sources may be NULL. */
void spe_name_source(const struct spe_sources *sources, struct pmuuser_spe *spe);

/* That of the first of @cpus that is online, or 0. */
uint32_t midr_of_first(const cpu_set_t *cpus);

#endif /* PMUUSER_LIB_PROFILE_RECORD_H */

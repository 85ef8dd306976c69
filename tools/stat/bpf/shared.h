/* SPDX-License-Identifier: MIT */
/* What the ledger's BPF programs and the command agree on. */
#ifndef PMUUSER_TOOLS_STAT_BPF_SHARED_H
#define PMUUSER_TOOLS_STAT_BPF_SHARED_H

#include <linux/types.h>

#define LEDGER_MAX_EVENTS 32
/* How far a task's cgroup may be below the nearest that is counted, or below the root. */
#define LEDGER_MAX_DEPTH 32

/* A key of the map "wanted" is a cgroup's inode, a thread's number, or this and a process's. */
#define WHOLE_PROCESS (1ULL << 32)

/**
 * struct ledger_settings - fixed before the load, so the verifier drops what they rule out
 * @nr_events: the map "counters" has so many for each CPU in turn
 * @nr_rows: the map "sums" has so many rows for each column in turn, and a sum for each event
 * @switch_events: bit n is set if event n is context-switches
 * @by_thread: the rows are of threads, and not of cgroups
 * @with_times: keep the times that an estimate needs
 */
struct ledger_settings {
	__u32 nr_events;
	__u32 nr_rows;
	__u32 switch_events;
	__u8 by_thread;
	__u8 with_times;
};

struct ledger_sum {
	__u64 count;
	__u64 enabled;
	__u64 running;
};

/* The arguments of the program "visit". */
struct ledger_visit {
	__u64 on;
	__u64 column;
};

/* It returns 0 if it must be run again, or VISITED and each fault that there has been. */
enum {
	VISITED = 1 << 0,
	FAULT_TOO_MANY = 1 << 1,
	FAULT_TOO_DEEP = 1 << 2,
	FAULT_NEW_CPU = 1 << 3,
	FAULT_MISSED = 1 << 4,
};

#endif /* PMUUSER_TOOLS_STAT_BPF_SHARED_H */

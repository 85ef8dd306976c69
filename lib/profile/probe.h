/* SPDX-License-Identifier: MIT */
/* The probes that time calls, as events in tracefs. */
#ifndef PMUUSER_LIB_PROFILE_PROBE_H
#define PMUUSER_LIB_PROFILE_PROBE_H

#include "profile/image.h"

#define PROBE_GROUP_SIZE 48
#define PROBE_EVENT_SIZE 64

/* All of a profile's probes of one kind are one event, so descriptors do not grow with them. */
enum probe_kind {
	PROBE_ENTER,
	PROBE_LEAVE, /* on a "ret" */
	PROBE_RETURN, /* on a return address of the kernel's */
	PROBE_KERNEL_ENTER,
	PROBE_KERNEL_RETURN,
	NR_PROBE_KINDS
};

#define TAG_FUNCTION 0xffffU /* its number */
#define TAG_KERNEL (1U << 16)
#define TAG_REPLACED (1U << 17) /* at this end, LR no longer tells the caller */
#define TAG_GO (1U << 18)

/* How the data of each probe's sample ends. The user's registers come in the sample itself. */
struct probe_data {
	union {
		struct {
			uint64_t goroutine;
			uint64_t stack_top;
		};
		struct {
			uint64_t kernel_sp;
			uint64_t kernel_value; /* LR, and at the end the result */
		};
	};
	uint32_t tag;
} __attribute__((packed));

/**
 * struct probes - a profile's; zero is none
 * @root: tracefs
 * @group: of their events, once they have been prepared
 * @events: the name of each kind's
 * @defined: bit n: there is a probe of kind n
 * @lock: keeps other profilers from taking these for orphans
 * @latch: a file that keeps the uprobes' events from being opened anew
 */
struct probes {
	const char *root;
	char group[PROBE_GROUP_SIZE];
	char events[NR_PROBE_KINDS][PROBE_EVENT_SIZE];
	uint32_t defined;
	int lock;
	int latch;
};

/**
 * struct places - where the probes of a function in a file go
 * @fd: the file
 * @go: it runs on a goroutine
 * @entry: its offset in the file
 * @nr_returns: entries in @returns; with none, the kernel replaces the return address
 * @returns: their offsets in the file
 */
struct places {
	int fd;
	bool go;
	uint64_t entry;
	unsigned int nr_returns;
	uint64_t returns[MAX_RETURNS];
};

/* Call this before adding any, with @root set. */
int probes_prepare(struct probes *probes);
int probes_add(struct probes *probes, uint32_t function, const struct places *places);
/* One of @count in the kernel. -ENOEXEC, with no message, means that it may not be probed. */
int probes_add_kernel(struct probes *probes, uint32_t function, uint64_t address,
		      unsigned int count);
/* Let their events be opened, or no longer. Those of a process that dies between the two stay. */
void probes_unlatch(const struct probes *probes, bool unlatched);
/*
 * Close their events first. Any that are still in use are left to a later call, by any process.
 * A forked child leaves them all to its parent, if that still has them.
 */
void probes_remove(struct probes *probes);

/* How many returns in the kernel, by any thread, have gone unseen. */
uint32_t probes_missed(const struct probes *probes);

/* Read that from the raw data of a probe's sample. */
struct probe_data probe_data_of(const uint8_t *data, size_t size);

#endif /* PMUUSER_LIB_PROFILE_PROBE_H */

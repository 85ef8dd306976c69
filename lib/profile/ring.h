/* SPDX-License-Identifier: MIT */
/* perf's rings, read together in the order of time. */
#ifndef PMUUSER_LIB_PROFILE_RING_H
#define PMUUSER_LIB_PROFILE_RING_H

#include "profile/record.h"

/**
 * struct ring - one ring
 * @fd: the event that owns it
 * @cpu: its CPU, or -1 if it follows a thread
 * @page: the mapping, or NULL
 * @data: the records
 * @size: of @data
 * @aux: the AUX area, or NULL
 * @tail: the next record
 * @due: a round goes on until every ring's @tail has got here
 * @head: and may read up to here
 * @time: of the next record
 */
struct ring {
	int fd;
	int cpu;
	struct perf_event_mmap_page *page;
	const uint8_t *data;
	size_t size;
	const uint8_t *aux;
	uint64_t tail;
	uint64_t due;
	uint64_t head;
	uint64_t time;
};

/**
 * struct rings - all of a profile's
 * @all: each of them
 * @count: entries in @all
 * @heap: those with a record to read in this round, the earliest first
 * @heap_size: entries in @heap
 * @nr_due: how many have not reached their @due
 * @copy: the current record, if it straddles the end of its ring
 */
struct rings {
	struct ring *all;
	size_t count;
	struct ring **heap;
	size_t heap_size;
	size_t nr_due;
	uint64_t copy[MAX_RECORD / sizeof(uint64_t)];
};

int rings_init(struct rings *rings, size_t most);
/* Undo each ring_map(), which must be done before they are freed. */
void rings_unmap(struct rings *rings);
void rings_free(struct rings *rings);
bool rings_are_empty(const struct rings *rings);

/* Map @size bytes of @fd, and as much of its AUX area if @aux. Returns 0 or -errno alone. */
int ring_map(struct ring *ring, int fd, size_t size, bool aux);

/* Begin a round: what is in the rings now. */
void rings_begin(struct rings *rings);
/* The round's earliest record, or NULL. It stays where it is until rings_pop(). */
const struct perf_event_header *rings_peek(struct rings *rings, struct ring **ring);
void rings_pop(struct rings *rings);

/* Copy from the AUX area, and give it back to the kernel up to there. */
void ring_take_aux(struct ring *ring, uint64_t offset, size_t size, void *to);

#endif /* PMUUSER_LIB_PROFILE_RING_H */

// SPDX-License-Identifier: MIT
/*
 * Reading perf's rings in place, merged by time.
 *
 * A sample must come after the record of its mapping, which may be in another
 * ring. A cause is in its ring before its effect is stamped, so a round looks
 * at the heads twice: the second look sees every cause of what the first saw.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "profile/ring.h"

int rings_init(struct rings *rings, size_t most)
{
	rings->all = calloc(most, sizeof(*rings->all));
	rings->heap = calloc(most, sizeof(struct ring *));
	return rings->all && rings->heap ? 0 : no_memory();
}

void rings_unmap(struct rings *rings)
{
	for (size_t i = 0; i < rings->count; i++) {
		struct ring *ring = &rings->all[i];

		if (ring->aux)
			munmap((void *)ring->aux, ring->size);
		if (ring->page)
			munmap(ring->page, getpagesize() + ring->size);
		*ring = (struct ring){ .cpu = ring->cpu };
	}
}

void rings_free(struct rings *rings)
{
	free(rings->all);
	free(rings->heap);
}

/*
 * Were a mapping read-only, the kernel would overwrite what has not been read.
 * Its pages exist from the start, so they are all entered now, and not by faults
 * that a program's profile of itself would show.
 */
int ring_map(struct ring *ring, int fd, size_t size, bool aux)
{
	size_t length = getpagesize() + size;
	void *area = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);

	if (area == MAP_FAILED)
		return -errno;
	ring->fd = fd;
	ring->page = area;
	ring->data = (uint8_t *)area + getpagesize();
	ring->size = size;
	if (!aux)
		return 0;

	ring->page->aux_offset = length;
	ring->page->aux_size = size;
	area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd,
		    (off_t)length);
	if (area == MAP_FAILED)
		return -errno;
	ring->aux = area;
	return 0;
}

static uint64_t load_head(const struct ring *ring)
{
	return ring->page ? __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) : 0;
}

bool rings_are_empty(const struct rings *rings)
{
	for (size_t i = 0; i < rings->count; i++)
		if (load_head(&rings->all[i]) != rings->all[i].tail)
			return false;
	return true;
}

/* Records are made of aligned words, so no word straddles the end. */
static const void *word_at(const struct ring *ring, size_t offset)
{
	return ring->data + ((ring->tail + offset) & (ring->size - 1));
}

/* A loss began straight after the record before it, whenever it was reported. */
static uint64_t next_time(const struct ring *ring)
{
	const struct perf_event_header *record = word_at(ring, 0);
	size_t offset = offsetof(struct sample_start, time);

	if (record->type == PERF_RECORD_LOST)
		return 0;
	if (record->type != PERF_RECORD_SAMPLE)
		offset = record->size - sizeof(struct record_end) +
			 offsetof(struct record_end, time);
	return *(const uint64_t *)word_at(ring, offset);
}

static void sift_down(struct rings *rings, size_t at)
{
	struct ring **heap = rings->heap, *ring = heap[at];

	for (size_t child; (child = 2 * at + 1) < rings->heap_size; at = child) {
		if (child + 1 < rings->heap_size && heap[child + 1]->time < heap[child]->time)
			child++;
		if (ring->time <= heap[child]->time)
			break;
		heap[at] = heap[child];
	}
	heap[at] = ring;
}

void rings_begin(struct rings *rings)
{
	rings->heap_size = 0;
	rings->nr_due = 0;
	for (size_t i = 0; i < rings->count; i++)
		rings->all[i].due = load_head(&rings->all[i]);
	for (size_t i = 0; i < rings->count; i++) {
		struct ring *ring = &rings->all[i];

		ring->head = load_head(ring);
		rings->nr_due += ring->tail != ring->due;
		if (ring->tail != ring->head) {
			ring->time = next_time(ring);
			rings->heap[rings->heap_size++] = ring;
		}
	}
	for (size_t i = rings->heap_size / 2; i--;)
		sift_down(rings, i);
}

static void copy_out(void *to, const uint8_t *area, size_t area_size, uint64_t from, size_t size)
{
	size_t start = from & (area_size - 1);
	size_t first = size < area_size - start ? size : area_size - start;

	memcpy(to, area + start, first);
	memcpy((uint8_t *)to + first, area, size - first);
}

const struct perf_event_header *rings_peek(struct rings *rings, struct ring **from)
{
	const struct perf_event_header *record;
	struct ring *ring;

	if (!rings->nr_due)
		return NULL;
	ring = rings->heap[0];
	*from = ring;
	record = word_at(ring, 0);
	if ((const uint8_t *)record + record->size <= ring->data + ring->size)
		return record;
	copy_out(rings->copy, ring->data, ring->size, ring->tail, record->size);
	return (const void *)rings->copy;
}

void rings_pop(struct rings *rings)
{
	struct ring *ring = rings->heap[0];

	ring->tail += ((const struct perf_event_header *)word_at(ring, 0))->size;
	__atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
	rings->nr_due -= ring->tail == ring->due;
	if (ring->tail == ring->head)
		rings->heap[0] = rings->heap[--rings->heap_size];
	else
		ring->time = next_time(ring);
	sift_down(rings, 0);
}

void ring_take_aux(struct ring *ring, uint64_t offset, size_t size, void *to)
{
	copy_out(to, ring->aux, ring->size, offset, size);
	__atomic_store_n(&ring->page->aux_tail, offset + size, __ATOMIC_RELEASE);
}

// SPDX-License-Identifier: MIT
/* Reaching the places in a board. */
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "zones/board.h"

/* A multiple of any page. */
#define USABLE_STEP ((size_t)256 << 10)

struct pmuuser_zones *pmuuser__own_zones;

int pmuuser__board_check(struct pmuuser_zones *zones)
{
	struct shape *shape = &zones->shape;

	*shape = *(volatile struct shape *)&zones->board->shape;
	if (!memcmp(zones->board->magic, BOARD_MAGIC, sizeof(BOARD_MAGIC)) &&
	    shape->nr_events - 1 < PMUUSER_MAX_EVENTS &&
	    shape->nr_types - 1 < PMUUSER_MAX_CORE_TYPES && shape->ring <= PMUUSER_MAX_ZONE_CALLS)
		return 0;
	return pmuuser__fail(EBADMSG,
			     "the zones are of another release than libpmuuser %s, or "
			     "the program has overwritten them",
			     pmuuser_version());
}

/* The rest is PROT_NONE, or mlockall() would fill it. */
static bool make_usable(struct pmuuser_zones *zones, size_t end)
{
	size_t usable = __atomic_load_n(&zones->usable, __ATOMIC_ACQUIRE);

	if (end <= usable)
		return true;
	end = MIN(roundup(end, USABLE_STEP), zones->size);
	if (mprotect(zones->board, end, PROT_READ | PROT_WRITE))
		return false;
	/* If another thread has gone further, the worst is a needless mprotect(). */
	__atomic_store_n(&zones->usable, end, __ATOMIC_RELEASE);
	return true;
}

void *pmuuser__board_at(struct pmuuser_zones *zones, uint32_t place, size_t size)
{
	uint64_t start = (uint64_t)place * PLACE_SIZE;
	uint64_t used = (uint64_t)READ_ONCE(zones->board->used) * PLACE_SIZE;

	if (start < sizeof(struct board) || start + size > MIN(used, zones->size) ||
	    !make_usable(zones, start + size))
		return NULL;
	return (char *)zones->board + start;
}

void *pmuuser__board_take(struct pmuuser_zones *zones, size_t size, uint32_t *place)
{
	uint64_t places = howmany(size, PLACE_SIZE);

	*place = READ_ONCE(zones->board->used);
	do {
		if (*place + places > zones->size / PLACE_SIZE)
			return NULL;
	} while (!__atomic_compare_exchange_n(&zones->board->used, place, *place + places, true,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	return pmuuser__board_at(zones, *place, size);
}

struct path *pmuuser__board_next(struct pmuuser_zones *zones, const uint32_t *bucket,
				 const struct path *path, uint32_t *place)
{
	uint32_t before = path ? *place : UINT32_MAX;

	*place = __atomic_load_n(path ? &path->older : bucket, __ATOMIC_ACQUIRE);
	return *place < before ? pmuuser__board_at(zones, *place, path_size(&zones->shape)) : NULL;
}

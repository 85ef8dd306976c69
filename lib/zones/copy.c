// SPDX-License-Identifier: MIT
/* Copying a board while its threads go on writing, and trusting nothing in it. */
#include <string.h>
#include <sys/param.h>

#include "zones/snapshot.h"

/* After this many, a cell's figures are each true, though not of one call. */
#define CELL_TRIES 1000

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

/* @claimed has a bit for each place, so that no part of the board is taken twice. */
struct copier {
	struct snapshot *snapshot;
	struct pmuuser_zones *zones;
	uint8_t *claimed;
	uint32_t *places;
	size_t nr_places;
	size_t room;
};

static int damaged(void)
{
	pmuuser__fail_safely(EBADMSG, "the program has overwritten the memory of its zones, or "
				      "they are larger than 'ulimit -v' lets this process map");
	return -EBADMSG;
}

static void *take(const struct copier *copier, size_t count, size_t size)
{
	return pmuuser__arena_take(&copier->snapshot->arena, count * size);
}

/* Add @place to the list, unless anything else has had a part of its @size bytes. */
static int claim(struct copier *copier, uint32_t place, size_t size)
{
	uint32_t *places;

	if (!pmuuser__board_at(copier->zones, place, size))
		return damaged();
	for (size_t bit = place; bit < place + howmany(size, PLACE_SIZE); bit++) {
		if (isset(copier->claimed, bit))
			return damaged();
		setbit(copier->claimed, bit);
	}
	places = with_room(copier->places, &copier->room, copier->nr_places, sizeof(*places));
	if (!places)
		return no_memory();
	copier->places = places;
	places[copier->nr_places++] = place;
	return 0;
}

static int copy_column(const struct copier *copier, struct path *path, unsigned int column,
		       struct tally *tally)
{
	const struct shape *shape = &copier->zones->shape;
	uint64_t state = __atomic_load_n(&path->states[column], __ATOMIC_ACQUIRE), again;
	struct sums *sums = &tally->columns[column];
	size_t count = shape->nr_events;

	tally->open += state & STATE_OPEN;
	if (state < STATE_CALL)
		return 0;
	sums->figures = take(copier, NR_FIGURES * count, sizeof(*sums->figures));
	if (!sums->figures)
		return no_memory();
	for (unsigned int tries = 0; tries < CELL_TRIES; tries++, state = again) {
		const uint64_t *half = cells_of(path) + half_of(shape, column, state);

		for (size_t figure = 0; figure < NR_FIGURES; figure++)
			for (size_t i = 0; i < count; i++)
				sums->figures[figure * count + i] =
					unbiased(READ_ONCE(half[figure * lanes_of(shape) + i]));
		sums->calls = state / STATE_CALL;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		again = __atomic_load_n(&path->states[column], __ATOMIC_ACQUIRE);
		if (again / STATE_CALL == sums->calls)
			break;
	}
	return 0;
}

static int copy_path(const struct copier *copier, struct path_copy *copy)
{
	size_t size = path_size(&copier->zones->shape);
	struct path *path = pmuuser__board_at(copier->zones, copy->place, size + BOARD_NAME_SIZE);
	size_t length = path ? strnlen((char *)path + size, PMUUSER_MAX_ZONE_NAME) : 0;
	char *name = take(copier, length + 1, 1);
	int ret = 0;

	if (!path || !name)
		return path ? no_memory() : damaged();
	copy->name = memcpy(name, (char *)path + size, length);
	copy->parent = READ_ONCE(path->parent);
	for (size_t i = 0; i < NR_MISHAPS; i++)
		copy->tally.mishaps[i] = READ_ONCE(path->mishaps[i]);
	for (unsigned int column = 0; !ret && column <= copier->zones->shape.nr_types; column++)
		ret = copy_column(copier, path, column, &copy->tally);
	return ret;
}

static int copy_paths(struct copier *copier, const struct record *record, struct record_copy *copy)
{
	size_t size = path_size(&copier->zones->shape) + BOARD_NAME_SIZE;
	int ret;

	copier->nr_places = 0;
	ret = claim(copier, copy->record.root, size);
	for (size_t bucket = 0; !ret && bucket < BOARD_BUCKETS; bucket++) {
		const struct path *path = NULL;
		uint32_t place = 0;

		while (!ret && (path = pmuuser__board_next(copier->zones, &record->buckets[bucket],
							   path, &place)))
			ret = claim(copier, place, size);
		ret = ret ?: place ? damaged() : 0;
	}
	if (ret)
		return ret;

	qsort(copier->places, copier->nr_places, sizeof(*copier->places), compare_places);
	copy->paths = take(copier, copier->nr_places, sizeof(*copy->paths));
	if (!copy->paths)
		return no_memory();
	for (; !ret && copy->nr_paths < copier->nr_places; copy->nr_paths++) {
		copy->paths[copy->nr_paths].place = copier->places[copy->nr_paths];
		ret = copy_path(copier, &copy->paths[copy->nr_paths]);
	}
	return ret;
}

/* Leaves out whatever the thread may have overwritten meanwhile. */
static int copy_calls(struct copier *copier, const struct record *record, struct record_copy *copy)
{
	const struct shape *shape = &copier->zones->shape;
	void *ring = pmuuser__board_at(copier->zones, copy->record.ring, ring_size(shape));
	uint64_t ended = __atomic_load_n(&record->ended, __ATOMIC_ACQUIRE), later, spoilt;
	size_t count = MIN(ended, shape->ring), size = call_size(shape);
	int ret;

	copy->record.ended = ended;
	if (!copy->record.ring)
		return 0;
	ret = claim(copier, copy->record.ring, ring_size(shape));
	if (ret || !ring)
		return ret ?: damaged();
	copy->calls = take(copier, count, size);
	if (!copy->calls)
		return no_memory();
	for (size_t i = 0; i < count; i++)
		memcpy(copy->calls + i * size, call_in(shape, ring, ended - count + i), size);
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	later = READ_ONCE(record->ended) - ended;
	spoilt = MIN(later - MIN(later, shape->ring - count), count);
	copy->calls += spoilt * size;
	copy->nr_calls = count - spoilt;
	return 0;
}

static int copy_record(struct copier *copier, struct record_copy *copy, bool with_calls)
{
	const struct record *record =
		pmuuser__board_at(copier->zones, copy->place, sizeof(*record));

	if (!record)
		return damaged();
	copy->record = *record;
	TERMINATE(copy->record.name);
	TERMINATE(copy->record.interrupter);
	TERMINATE(copy->record.error);
	/* The calls come first, so that each has its path. */
	return (with_calls ? copy_calls(copier, record, copy) : 0) ?:
								     copy_paths(copier, record, copy);
}

static int list_records(struct copier *copier)
{
	struct snapshot *snapshot = copier->snapshot;
	uint32_t place = __atomic_load_n(&copier->zones->board->newest, __ATOMIC_ACQUIRE);

	while (place) {
		const struct record *record =
			pmuuser__board_at(copier->zones, place, sizeof(*record));
		int ret = record ? claim(copier, place, sizeof(*record)) : damaged();

		if (ret)
			return ret;
		place = READ_ONCE(record->older);
	}
	if (!copier->places)
		return 0;
	snapshot->records = take(copier, copier->nr_places, sizeof(*snapshot->records));
	if (!snapshot->records)
		return no_memory();
	snapshot->nr_records = copier->nr_places;
	qsort(copier->places, copier->nr_places, sizeof(*copier->places), compare_places);
	for (size_t i = 0; i < copier->nr_places; i++)
		snapshot->records[i].place = copier->places[i];
	return 0;
}

int pmuuser__zones_copy(struct snapshot *snapshot, struct pmuuser_zones *zones, bool with_calls)
{
	struct copier copier = { .snapshot = snapshot, .zones = zones };
	struct board *board = &snapshot->board;
	struct arena scratch = { 0 };
	int ret;

	*board = *zones->board;
	if (memcmp(board->magic, BOARD_MAGIC, sizeof(BOARD_MAGIC)) != 0)
		return damaged();
	board->shape = zones->shape;
	TERMINATE(board->list);
	TERMINATE(board->metrics);
	for (size_t i = 0; i < PMUUSER_MAX_EVENTS; i++)
		TERMINATE(board->events[i]);
	for (size_t i = 0; i < PMUUSER_MAX_CORE_TYPES; i++)
		TERMINATE(board->types[i]);

	copier.claimed = pmuuser__arena_take(&scratch, zones->size / PLACE_SIZE / 8 + 1);
	ret = copier.claimed ? list_records(&copier) : no_memory();
	for (size_t i = 0; !ret && i < snapshot->nr_records; i++)
		ret = copy_record(&copier, &snapshot->records[i], with_calls);
	free(copier.places);
	pmuuser__arena_free(&scratch);
	return ret;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer on the reader of a target's zones. An input is a list of changes to a sound
 * board, four bytes each: which part of it, where in that, and two bytes to put there.
 */
#include <assert.h>
#include <string.h>

#include "zones/board.h"

#define BOARD_SIZE (64 << 10)
#define RECORDS 2
#define PATHS 4
#define RING 3

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct pmuuser_zones sound;
static struct pmuuser_zone_report *before;
static FILE *sink;

/* The places worth changing, as bytes from the start. */
static size_t parts[64];
static size_t nr_parts;

static void *part(void *start)
{
	parts[nr_parts++] = (char *)start - (char *)sound.board;
	return start;
}

static uint32_t add_path(struct record *record, uint32_t parent, unsigned int number)
{
	size_t size = path_size(&sound.shape);
	uint32_t place;
	struct path *path = part(pmuuser__board_take(&sound, size + BOARD_NAME_SIZE, &place));

	sprintf(part((char *)path + size), "zone %u", number % 3);
	memset(cells_of(path), number, size - sizeof(*path));
	path->parent = parent;
	path->states[number % 3] = (number + 1) * STATE_CALL + number % 2;
	if (parent) {
		path->older = record->buckets[0];
		record->buckets[0] = place;
	}
	return place;
}

static void add_record(unsigned int number)
{
	uint32_t place, path;
	struct record *record = part(pmuuser__board_take(&sound, sizeof(*record), &place));
	void *ring = part(pmuuser__board_take(&sound, ring_size(&sound.shape), &record->ring));

	part(record->buckets);
	part(record->error);
	record->older = sound.board->newest;
	sound.board->newest = place;
	record->owner = number;
	record->root = path = add_path(record, 0, 0);
	for (unsigned int i = 0; i < PATHS; i++) {
		path = add_path(record, i == 2 ? record->root : path, i);
		call_in(&sound.shape, ring, record->ended++)->path = path;
	}
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	struct board *board = calloc(1, BOARD_SIZE);

	*board = (struct board){ .magic = BOARD_MAGIC,
				 .shape = { 2, 2, RING },
				 .used = sizeof(*board) / PLACE_SIZE + 1,
				 .list = "task-clock,page-faults",
				 .metrics = "m=page-faults/task-clock",
				 .events = { "task-clock", "page-faults" },
				 .types = { "big", "little" } };
	sound = (struct pmuuser_zones){ board, BOARD_SIZE, BOARD_SIZE, board->shape, -1 };
	part(board);
	part(board->metrics);
	part(board->events);
	part(board->types);
	for (unsigned int i = 0; i < RECORDS; i++)
		add_record(i);
	assert(!pmuuser_zones_snapshot(&before, &sound, NULL, PMUUSER_ZONES_CALLS));
	assert(before->nr_zones == PATHS && before->nr_calls == RECORDS * RING);
	sink = fopen("/dev/null", "we");
	return 0;
}

static void check_report(const struct pmuuser_zone_report *report)
{
	static const unsigned int formats[] = { PMUUSER_FORMAT_TABLE, PMUUSER_FORMAT_JSON,
						PMUUSER_FORMAT_CSV, PMUUSER_FORMAT_PROMETHEUS };
	char path[20];

	for (size_t i = 0; i < report->nr_zones; i++) {
		const struct pmuuser_zone *zone = report->zones[i];

		assert(zone->depth == (zone->parent ? zone->parent->depth + 1 : 0));
		assert(zone->depth < PMUUSER_MAX_ZONE_DEPTH);
		assert(strlen(pmuuser_zone_path(zone, path, sizeof(path))) < sizeof(path));
	}
	for (size_t i = 0; i < report->nr_calls; i++) {
		const struct pmuuser_zone_call *call = report->calls[i];

		assert(call->begin <= call->end && strlen(call->thread) < THREAD_NAME_SIZE);
		assert(call->counts[report->nr_events - 1] < FIGURE_BIAS);
		assert(strlen(call->zone->name) + strlen(call->core_type) < 2 * BOARD_NAME_SIZE);
	}
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		assert(!pmuuser_zones_print(report, sink, formats[i]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* On the heap, where the sanitizer guards its ends. */
	char *bytes = memcpy(malloc(BOARD_SIZE), sound.board, BOARD_SIZE);
	struct pmuuser_zones zones = { (struct board *)bytes, BOARD_SIZE, BOARD_SIZE, .fd = -1 };
	unsigned int flags = PMUUSER_ZONES_CALLS | (size & 1 ? PMUUSER_ZONES_THREADS : 0);
	const struct pmuuser_zone_report *since = size & 2 ? before : NULL;
	struct pmuuser_zone_report *report = NULL;

	for (; size >= 4; data += 4, size -= 4)
		memcpy(bytes + parts[data[0] % nr_parts] + data[1], data + 2, 2);
	if (!pmuuser__board_check(&zones) && !pmuuser_zones_snapshot(&report, &zones, since, flags))
		check_report(report);
	pmuuser_zones_free(report);
	free(bytes);
	return 0;
}

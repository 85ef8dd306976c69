/* SPDX-License-Identifier: MIT */
/*
 * The board: a sealed memfd in which the threads of a family of processes keep their
 * zones' figures, and from which anyone who has it can read them.
 *
 * It holds no pointers. A place in it is a count of PLACE_SIZE bytes, and 0 is none.
 * Any process of the family can write anywhere in it, so every place is checked before use,
 * and sizes come from a private copy of the shape.
 */
#ifndef PMUUSER_LIB_ZONES_BOARD_H
#define PMUUSER_LIB_ZONES_BOARD_H

#include <time.h>

#include <pmuuser.h>

#include "base/util.h"

#define BOARD_MAGIC "pmuuser zones 2"
#define BOARD_VARIABLE "PMUUSER_ZONES_FILE"
#define PLACE_SIZE 128
#define BOARD_NAME_SIZE (PMUUSER_MAX_ZONE_NAME + 1)
#define BOARD_BUCKETS 256
#define THREAD_NAME_SIZE 16

/* A column is a core type or, after the last, the calls that migrated. */
#define MAX_COLUMNS (PMUUSER_MAX_CORE_TYPES + 1)

/* @ring is how many of each thread's last calls are kept. */
struct shape {
	uint32_t nr_events;
	uint32_t nr_types;
	uint32_t ring;
};

/**
 * struct board - the start of the file
 * @magic: BOARD_MAGIC, whose number changes with anything here
 * @cookie: the monotonic_time() of its making, which tells it from any other board
 * @shape: which sets the size of everything else
 * @used: the first place that is free
 * @newest: the first of the list of records
 * @nr_records: how many there are
 * @homeless: calls in threads that could not get one
 * @list: the events, for pmuuser_open()
 * @metrics: for pmuuser_metrics_open()
 * @events: their names
 * @types: the names of the core types
 */
struct board {
	char magic[sizeof(BOARD_MAGIC)];
	uint64_t cookie;
	struct shape shape;
	uint32_t used;
	uint32_t newest;
	uint32_t nr_records;
	uint64_t homeless;
	char list[PMUUSER_MAX_LIST + 1];
	char metrics[PMUUSER_MAX_LIST + 1];
	char events[PMUUSER_MAX_EVENTS][BOARD_NAME_SIZE];
	char types[PMUUSER_MAX_CORE_TYPES][BOARD_NAME_SIZE];
};

/**
 * struct record - one thread's zones
 * @owner: its PID namespace and, in the low half, its ID; or 0 once it has ended
 * @older: the next record
 * @pooled: a later thread may take it over, and add to its figures
 * @threads: how many have had it
 * @pid: the process of the last
 * @tid: its own number
 * @root: the path that is outside any zone
 * @nr_paths: how many others there are
 * @ring: shape::ring + 1 calls, of which one may be half written
 * @ended: how many calls have been put there
 * @interrupted: calls that began while the thread was already in the zones' own code
 * @name: the thread's
 * @interrupter: the zone of the first of @interrupted
 * @error: why the set last failed
 * @buckets: lists of the paths, each in falling order of place
 */
struct record {
	uint64_t owner;
	uint32_t older;
	uint32_t pooled;
	uint32_t threads;
	uint32_t pid;
	uint32_t tid;
	uint32_t root;
	uint32_t nr_paths;
	uint32_t ring;
	uint64_t ended;
	uint64_t interrupted;
	char name[THREAD_NAME_SIZE];
	char interrupter[BOARD_NAME_SIZE];
	char error[512];
	uint32_t buckets[BOARD_BUCKETS];
};

enum mishap {
	MISHAP_FAILED, /* a call had no counts */
	MISHAP_SKIPPED, /* it was still open when a zone around it was left */
	MISHAP_UNENDED, /* or when its thread ended */
	MISHAP_STRAY_END, /* an end with no begin came after it */
	MISHAP_DROPPED, /* a zone inside it was past a limit */
	MISHAP_JUMPED, /* it was open when a signal handler jumped out of a begin or an end */
	MISHAP_REFUSED, /* its guard could have outlived a coroutine's suspension */
	NR_MISHAPS
};

/**
 * struct path - one path of one thread. Its cells, aligned for the fast way, and its name follow it.
 * @hash: of its name
 * @older: the next in its bucket
 * @parent: an earlier place, or 0 for the root
 * @mishaps: how many of each
 * @states: for each column, STATE_CALL for each call, plus STATE_OPEN during one
 */
struct path {
	uint64_t hash;
	uint32_t older;
	uint32_t parent;
	uint64_t mishaps[NR_MISHAPS];
	uint64_t states[MAX_COLUMNS];
} __attribute__((__aligned__(PLACE_SIZE)));

#define STATE_OPEN 1
#define STATE_CALL 256

/*
 * A cell is a column's figures, twice over. The writer fills the half that is not in use, and
 * then counts the call, whose lowest bit picks the half. So a reader never waits for the
 * writer, and a crash leaves no figure half written.
 */
enum figure { FIGURE_TOTAL, FIGURE_SELF, FIGURE_MIN, FIGURE_MAX, NR_FIGURES };

/*
 * Each call's count has this added, which makes its bits those of a double near 2. Vectors
 * of doubles have a minimum and a maximum, which those of 64-bit integers lack. So only
 * the low 62 bits of a figure have meaning, as a signed number.
 */
#define FIGURE_BIAS (1ULL << 62)

static inline int64_t unbiased(uint64_t figure)
{
	return (int64_t)(figure << 2) >> 2;
}

struct call {
	uint64_t begin;
	uint64_t end;
	uint32_t path;
	uint32_t column;
	uint32_t pid;
	uint32_t tid;
	uint64_t counts[];
};

/**
 * struct pmuuser_zones - a mapping of a board
 * @board: all of it
 * @size: in bytes
 * @usable: the part that has been made accessible
 * @shape: checked, and ours
 * @fd: the file, or -1
 */
struct pmuuser_zones {
	struct board *board;
	size_t size;
	size_t usable;
	struct shape shape;
	int fd;
};

/* The words in one figure: whole vectors of two. */
static inline size_t lanes_of(const struct shape *shape)
{
	return (shape->nr_events + 1) & ~1U;
}

/* Which half of its cell is in use, in words from the start of a path's cells. */
static inline size_t half_of(const struct shape *shape, unsigned int column, uint64_t state)
{
	return (2 * column + state / STATE_CALL % 2) * NR_FIGURES * lanes_of(shape);
}

static inline uint64_t *cells_of(struct path *path)
{
	return (uint64_t *)(path + 1);
}

/* Without its name. */
static inline size_t path_size(const struct shape *shape)
{
	return sizeof(struct path) + half_of(shape, shape->nr_types + 1, 0) * sizeof(uint64_t);
}

static inline size_t call_size(const struct shape *shape)
{
	return sizeof(struct call) + shape->nr_events * sizeof(uint64_t);
}

static inline size_t ring_size(const struct shape *shape)
{
	return (shape->ring + 1) * call_size(shape);
}

static inline struct call *call_in(const struct shape *shape, void *ring, uint64_t number)
{
	return (struct call *)((char *)ring + number % (shape->ring + 1) * call_size(shape));
}

static inline uint64_t monotonic_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

/* Make a board, once a set of the events has been seen to open. */
int pmuuser__board_new(struct pmuuser_zones *zones, const char *events, const char *metrics,
		       unsigned int ring);
/* Map the one that the value of BOARD_VARIABLE names. */
int pmuuser__board_join(struct pmuuser_zones *zones, const char *value);
void pmuuser__board_close(struct pmuuser_zones *zones);
/* Fill in the shape from the board, if that is one. */
int pmuuser__board_check(struct pmuuser_zones *zones);

/* These two are async-signal-safe. The first gives NULL unless the bytes have been handed out. */
void *pmuuser__board_at(struct pmuuser_zones *zones, uint32_t place, size_t size);
/* Returns zeros, or NULL if there is no room. */
void *pmuuser__board_take(struct pmuuser_zones *zones, size_t size, uint32_t *place);

/* Step from a bucket's @path, or from its start if that is NULL. *@place follows. */
struct path *pmuuser__board_next(struct pmuuser_zones *zones, const uint32_t *bucket,
				 const struct path *path, uint32_t *place);

/* This process's, from when zones are on. */
extern struct pmuuser_zones *pmuuser__own_zones __attribute__((__visibility__("hidden")));

#endif /* PMUUSER_LIB_ZONES_BOARD_H */

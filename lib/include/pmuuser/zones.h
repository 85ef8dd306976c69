/* SPDX-License-Identifier: MIT */
/*
 * Named, nested stretches of code, whose counts add up. Include <pmuuser.h>.
 *
 * Zones are off until "pmuuser zones", the variable PMUUSER_ZONES or pmuuser_zones_start()
 * turns them on. Their own cost is taken off every figure.
 */
#ifndef PMUUSER_ZONES_H
#define PMUUSER_ZONES_H

#include <stdio.h>
#include <sys/types.h>

#include <pmuuser/frame.h>
#include <pmuuser/set.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PMUUSER_MAX_ZONE_DEPTH 64
#define PMUUSER_MAX_ZONE_PATHS 65536 /* in one thread */
#define PMUUSER_MAX_ZONE_NAME 255 /* a longer name is cut, and ends in a hash of the whole */

/**
 * pmuuser_zone_begin() - enter a zone, inside whichever the thread is in
 * @name: any text. A string literal costs least; any other is read at each call.
 *
 * It does next to nothing while zones are off. It cannot fail, keeps errno, and may be
 * called in a signal handler. What goes wrong is in the report.
 *
 * PMUUSER_ZONE(@name) is a declaration that does the same, and leaves the zone at the
 * end of the block. In the body of a C++ coroutine it counts nothing, and the report says so.
 */
void pmuuser_zone_begin(const char *name);

/** pmuuser_zone_end() - leave the zone that the thread entered last */
void pmuuser_zone_end(void);

/* Print no tree at exit. */
#define PMUUSER_ZONES_QUIET (1U << 0)

/**
 * pmuuser_zones_start() - turn zones on, for the rest of the process's life
 * @events: as for pmuuser_open(), or NULL for cycles and instructions
 * @metrics: as for pmuuser_metrics_open(), or NULL
 * @flags: zero or PMUUSER_ZONES_QUIET
 *
 * Each thread opens a set of its own at its next zone.
 *
 * Return: 0; or 1 if zones were on already, and so keep their events; or a negative errno.
 */
int pmuuser_zones_start(const char *events, const char *metrics, unsigned int flags);

/**
 * pmuuser_zones_finish() - print now the tree that is due at exit, if one is
 *
 * It is for a program that ends with no call of exit(), as Go's do.
 */
void pmuuser_zones_finish(void);

/* The zones of other processes. */
struct pmuuser_zones;

/**
 * pmuuser_zones_watch() - find the zones of a running process
 * @zones: receives them, or NULL on failure
 * @pid: the process. Those that it has forked, or was forked from, are included.
 *
 * The process is not stopped or signalled. Its zones stay readable once it has ended.
 *
 * Return: 0 or a negative errno. -ENOENT means that it has not turned zones on.
 */
int pmuuser_zones_watch(struct pmuuser_zones **zones, pid_t pid);

#define PMUUSER_MAX_ZONE_CALLS 16777216

/**
 * pmuuser_zones_share() - turn zones on in the programs that the caller goes on to start
 * @zones: receives theirs, or NULL on failure
 * @events: as for pmuuser_zones_start()
 * @metrics: likewise
 * @calls: how many of each thread's last calls to keep, up to PMUUSER_MAX_ZONE_CALLS
 *
 * It sets the variable PMUUSER_ZONES_FILE, and leaves a descriptor for them to inherit.
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_zones_share(struct pmuuser_zones **zones, const char *events, const char *metrics,
			unsigned int calls);

/** pmuuser_zones_close() - free @zones, which may be NULL */
void pmuuser_zones_close(struct pmuuser_zones *zones);

/**
 * struct pmuuser_zone_figures - some calls of a zone, less the cost of the zones themselves
 * @calls: how many have ended
 * @total: for each event, what they counted
 * @self: the part of that which was in no zone inside them
 * @min: the least that one call has counted
 * @max: the greatest
 * @metrics: each metric of @total, or NaN
 *
 * Only the library makes these, so later releases may add fields.
 */
struct pmuuser_zone_figures {
	uint64_t calls;
	const uint64_t *total;
	const uint64_t *self;
	const uint64_t *min;
	const uint64_t *max;
	const double *metrics;
};

/**
 * struct pmuuser_zone - one path of zones
 * @name: of the last on the path
 * @parent: the path without that, or NULL
 * @thread: such as "worker-4711", or NULL for all threads together
 * @depth: how many zones it is inside
 * @open: the calls that have begun and not ended. They are in no figure.
 * @uncounted: the calls that a mistake or a failure has kept out of the figures
 * @all: every call
 * @migrated: those in which the thread changed CPU, or NULL if there were none
 * @core_types: likewise, the rest on each core type
 *
 * Only the library makes these, so later releases may add fields.
 */
struct pmuuser_zone {
	const char *name;
	const struct pmuuser_zone *parent;
	const char *thread;
	uint32_t depth;
	uint32_t open;
	uint64_t uncounted;
	const struct pmuuser_zone_figures *all;
	const struct pmuuser_zone_figures *migrated;
	const struct pmuuser_zone_figures *core_types[PMUUSER_MAX_CORE_TYPES];
};

/**
 * struct pmuuser_zone_call - one call of a zone
 * @zone: its path, for all threads together
 * @thread: the name of its thread
 * @core_type: the name of the type that it ran on, or "migrated"
 * @counts: for each event
 * @begin: on CLOCK_MONOTONIC, in nanoseconds
 * @end: likewise
 * @pid: its process
 * @tid: its thread
 *
 * Only the library makes these, so later releases may add fields.
 */
struct pmuuser_zone_call {
	const struct pmuuser_zone *zone;
	const char *thread;
	const char *core_type;
	const uint64_t *counts;
	uint64_t begin;
	uint64_t end;
	uint32_t pid;
	uint32_t tid;
};

/**
 * struct pmuuser_zone_report - a snapshot, which owns all that it points to
 * @events: their names
 * @metrics: likewise
 * @core_types: likewise
 * @zones: the paths, each before those inside it: first for all threads, then for each
 * @calls: each thread's last calls, in the order of their ends
 * @notes: a sentence for each mistake or failure, which names the zone
 * @nr_events: entries in @events
 * @nr_metrics: entries in @metrics
 * @nr_core_types: entries in @core_types
 * @nr_zones: entries in @zones
 * @nr_calls: entries in @calls
 * @nr_notes: entries in @notes
 * @time: the nanoseconds since zones were turned on
 * @since: the @time of the snapshot whose figures were taken off, or 0
 * @lost_calls: how many earlier calls @calls lacks
 * @failures: the calls that were not counted because a set did not open or read
 *
 * Only the library makes these, so later releases may add fields.
 */
struct pmuuser_zone_report {
	const char *const *events;
	const char *const *metrics;
	const char *const *core_types;
	const struct pmuuser_zone *const *zones;
	const struct pmuuser_zone_call *const *calls;
	const char *const *notes;
	size_t nr_events;
	size_t nr_metrics;
	size_t nr_core_types;
	size_t nr_zones;
	size_t nr_calls;
	size_t nr_notes;
	uint64_t time;
	uint64_t since;
	uint64_t lost_calls;
	uint64_t failures;
};

/* Give each thread's paths too. */
#define PMUUSER_ZONES_THREADS (1U << 1)
/* Give the calls that pmuuser_zones_share() was asked to keep. */
#define PMUUSER_ZONES_CALLS (1U << 2)
/* The program has ended, so a zone that is still open gets a note. */
#define PMUUSER_ZONES_ENDED (1U << 3)

/**
 * pmuuser_zones_snapshot() - take the figures so far
 * @report: receives them, or NULL on failure
 * @zones: whose, or NULL for the caller's own process
 * @since: an earlier snapshot of the same, whose calls, totals and self counts are
 *	taken off; or NULL
 * @flags: zero, or PMUUSER_ZONES_THREADS and the others above
 *
 * Any thread may call it. It interrupts no other thread, and waits for none.
 *
 * Return: 0 or a negative errno. -ENOENT means that zones are off, and -EBADMSG that
 * the program has overwritten them.
 */
int pmuuser_zones_snapshot(struct pmuuser_zone_report **report, struct pmuuser_zones *zones,
			   const struct pmuuser_zone_report *since, unsigned int flags);

/** pmuuser_zones_free() - free @report, which may be NULL */
void pmuuser_zones_free(struct pmuuser_zone_report *report);

/**
 * pmuuser_zone_path() - spell a path, as in "outer;inner"
 * @zone: the path
 * @text: receives it, cut to fit
 * @size: the room there, at least 1
 *
 * A semicolon, a backslash, a control character or a byte that is not UTF-8 is written
 * as a backslash, 'x' and two digits. So no two paths are spelled alike.
 *
 * Return: @text.
 */
const char *pmuuser_zone_path(const struct pmuuser_zone *zone, char *text, size_t size);

#define PMUUSER_FORMAT_PROMETHEUS 6

/**
 * pmuuser_zones_print() - write a snapshot, and flush
 * @report: the snapshot
 * @file: where to
 * @format: PMUUSER_FORMAT_TABLE for the tree, or _JSON, _CSV or _PROMETHEUS. The last
 *	two have no place for the notes. CSV has a heading unless it is of an interval.
 *
 * Return: 0 or a negative errno.
 */
int pmuuser_zones_print(const struct pmuuser_zone_report *report, FILE *file, unsigned int format);

/*
 * The rest is how the calls are made, here and in the bindings. Programs have these
 * layouts compiled in, so they never change.
 *
 * A probe enters a zone whose name is NULL, enters another, and leaves both, just as its
 * language and compiler would any zone. What that counts is taken off the real ones.
 */

#define PMUUSER_ZONE_SLOT 64

/* A place in the code, whose name stays the same. The first two start as 0 and that. */
struct pmuuser_zone_site {
	uint64_t key;
	uint64_t slot;
	const char *name;
	void (*probe)(void);
};

/* @call is NULL while zones are off, and takes @thread as its first argument. */
struct pmuuser_zone_hook {
	void *(*call)(uintptr_t thread, void *arg);
	uintptr_t thread;
};

/*
 * @begin takes a site, and @begin_text a name that ends at @length or at a NUL. Each returns a
 * token, never NULL. @leave takes that, and so notices a zone inside that was not ended.
 */
struct pmuuser_zone_hooks {
	struct pmuuser_zone_hook begin;
	struct pmuuser_zone_hook leave;
	void (*end)(uintptr_t thread);
	uintptr_t end_thread;
	void *(*begin_text)(const char *name, size_t length, void (*probe)(void));
};

extern struct pmuuser_zone_hooks pmuuser_zone_hooks;

/**
 * pmuuser_zone_refuse() - report a zone whose guard could take other tasks' counts
 * @name: the zone's
 * @length: where that ends, unless a NUL comes first
 *
 * A guard calls this in place of a begin and an end, when it finds itself in a coroutine.
 */
void pmuuser_zone_refuse(const char *name, size_t length);

#ifndef PMUUSER_ZONE_INLINE
#define PMUUSER_ZONE_INLINE static inline __attribute__((__always_inline__, __unused__))
#endif
/* Another thread may turn zones on, so no loop may keep a hook that it has once loaded. */
#define PMUUSER_ZONE_RELOAD() __asm__ __volatile__("" : : : "memory")

PMUUSER_ZONE_INLINE void *pmuuser_zone_call_hook(const struct pmuuser_zone_hook *hook, void *arg)
{
	struct pmuuser_zone_hook copy;

	PMUUSER_ZONE_RELOAD();
	copy = *hook;
	/* Both in one load, before the test. */
	__asm__("" : "+r"(copy.call), "+r"(copy.thread));
	return copy.call ? copy.call(copy.thread, arg) : NULL;
}

PMUUSER_ZONE_INLINE void *pmuuser_zone_enter_bytes(const char *name, size_t length,
						   void (*probe)(void))
{
	PMUUSER_ZONE_RELOAD();
	if (!pmuuser_zone_hooks.begin_text)
		return NULL;
	return pmuuser_zone_hooks.begin_text(name, length, probe);
}

PMUUSER_ZONE_INLINE void *pmuuser_zone_enter_text(const char *name, void (*probe)(void))
{
	return pmuuser_zone_enter_bytes(name, SIZE_MAX, probe);
}

PMUUSER_ZONE_INLINE void pmuuser_zone_end_last(void)
{
	void (*end)(uintptr_t thread);
	uintptr_t thread;

	PMUUSER_ZONE_RELOAD();
	end = pmuuser_zone_hooks.end;
	thread = pmuuser_zone_hooks.end_thread;
	__asm__("" : "+r"(end), "+r"(thread));
	if (end)
		end(thread);
	/* A tail call would move the caller's epilogue into the zone. */
	PMUUSER_ZONE_RELOAD();
}

PMUUSER_ZONE_INLINE void pmuuser_zone_leave(void *const *token)
{
	if (*token)
		pmuuser_zone_hooks.leave.call(pmuuser_zone_hooks.leave.thread, *token);
	PMUUSER_ZONE_RELOAD();
}

#define PMUUSER_ZONE_ENTER_SITE(name, probe)                                                   \
	(__extension__({                                                                       \
		static struct pmuuser_zone_site pmuuser_site = { 0, PMUUSER_ZONE_SLOT, (name), \
								 probe };                      \
		pmuuser_zone_call_hook(&pmuuser_zone_hooks.begin, &pmuuser_site);              \
	}))

#define PMUUSER_ZONE_TOKEN(number) \
	pmuuser_zone_token_##number __attribute__((__cleanup__(pmuuser_zone_leave), __unused__))

#ifdef PMUUSER_FRAME_MATTERS
#define PMUUSER_ZONE_DECLARE(number, entry, name)                         \
	void *pmuuser_zone_one_##number, *pmuuser_zone_two_##number,      \
		*PMUUSER_ZONE_TOKEN(number) =                             \
			pmuuser_frame_keeps(&pmuuser_zone_token_##number, \
					    &pmuuser_zone_one_##number,   \
					    &pmuuser_zone_two_##number) ? \
				(entry) :                                 \
				(pmuuser_zone_refuse(name, SIZE_MAX), nullptr)
#else
#define PMUUSER_ZONE_DECLARE(number, entry, ...) void *const PMUUSER_ZONE_TOKEN(number) = entry
#endif
#define PMUUSER_ZONE_NUMBERED(number, name, entry) PMUUSER_ZONE_DECLARE(number, entry, name)
#define PMUUSER_ZONE_GUARD(name, entry) PMUUSER_ZONE_NUMBERED(__COUNTER__, name, entry)

#define PMUUSER_ZONE_PROBES(probe, enter)                                  \
	static inline __attribute__((__unused__)) void probe##_pair(void)  \
	{                                                                  \
		(void)enter(NULL, probe##_pair);                           \
		(void)enter(NULL, probe##_pair);                           \
		pmuuser_zone_end_last();                                   \
		pmuuser_zone_end_last();                                   \
	}                                                                  \
	static inline __attribute__((__unused__)) void probe##_block(void) \
	{                                                                  \
		PMUUSER_ZONE_GUARD(NULL, enter(NULL, probe##_block));      \
		PMUUSER_ZONE_GUARD(NULL, enter(NULL, probe##_block));      \
	}

PMUUSER_ZONE_PROBES(pmuuser_zone_site, PMUUSER_ZONE_ENTER_SITE)
PMUUSER_ZONE_PROBES(pmuuser_zone_text, pmuuser_zone_enter_text)

/* Of pointers, only a string literal is constant to the compiler's front end. */
#ifdef __cplusplus
#define PMUUSER_ZONE_DECIDE(name) constexpr bool pmuuser_literal = __builtin_constant_p(name)
#else
#define PMUUSER_ZONE_DECIDE(name) enum { pmuuser_literal = __builtin_constant_p(name) }
#endif

#define PMUUSER_ZONE_ENTER(name, kind)                                                       \
	(__extension__({                                                                     \
		PMUUSER_ZONE_DECIDE(name);                                                   \
		pmuuser_literal ? PMUUSER_ZONE_ENTER_SITE(pmuuser_literal ? (name) : NULL,   \
							  pmuuser_zone_site_##kind) :        \
				  pmuuser_zone_enter_text((name), pmuuser_zone_text_##kind); \
	}))

#define PMUUSER_ZONE(name) PMUUSER_ZONE_GUARD(name, PMUUSER_ZONE_ENTER(name, block))
#define pmuuser_zone_begin(name) ((void)PMUUSER_ZONE_ENTER(name, pair))
#define pmuuser_zone_end() pmuuser_zone_end_last()

#ifdef __cplusplus
}
#endif

#endif /* PMUUSER_ZONES_H */

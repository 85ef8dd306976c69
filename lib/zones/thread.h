/* SPDX-License-Identifier: MIT */
/*
 * What a thread keeps to itself about its zones.
 *
 * Zones are measured on a clock for each event: the event's count, less all that the zones
 * themselves have cost. A begin or an end takes one of two ways:
 *
 * The fast way (fast-arm64.S) is for one or two events that the module lets the thread read, and a
 * zone that the thread has entered since it last changed CPU. It always runs the same
 * instructions, whose cost has been measured.
 *
 * The slow way (enter.c) is for all else. It reads the set first and last, and stops the clocks
 * between the two. So it may take as long as it needs.
 */
#ifndef PMUUSER_LIB_ZONES_THREAD_H
#define PMUUSER_LIB_ZONES_THREAD_H

#include <signal.h>

#include "base/arena.h"
#include "zones/board.h"

#define NR_SLOTS 32
#define NR_BUCKETS 512
/* A tag and a stamp that match no site and no page. */
#define NEVER_MATCHES (1ULL << 63)

#pragma GCC visibility push(hidden)

struct node;
struct thread;
struct pmuuser_page;

enum zone_step { STEP_BEGIN, STEP_END, NR_STEPS };

/**
 * struct seat - where a thread is
 * @stack: the stack pointer at its last begin or end
 * @at: the zone that it is in, or thread::busy during a begin or an end
 */
struct seat {
	uintptr_t stack;
	struct node *at;
};

/* @arg is a site or a token. @seat is what occupy() gave, but its stack holds only if it is busy. */
typedef void *step_fn(const struct pmuuser_page *page, void *arg, struct thread *thread,
		      struct seat seat);

enum vector {
	VECTOR_START, /* the clocks when the call began */
	VECTOR_DONE, /* thread::clocks' second half then */
	VECTOR_INSIDE, /* what an empty call counts, less FIGURE_BIAS */
	VECTOR_OUTSIDE, /* all that it adds to its parent */
	NR_VECTORS
};

/**
 * struct node - a path of zones
 * @pair: @vectors, if there are at most two events
 * @slots: some of its children, at the offsets that their sites give
 * @begin: the code that begins a zone inside it
 * @page: the set's, for the fast way
 * @end: the code that ends it
 * @tag: @stamp plus the key of the site that may enter it the fast way
 * @state: in @path, for @column
 * @cell: likewise
 * @stamp: the page's, when it was last entered the slow way
 * @parent: NULL for the root
 * @vectors: a figure for each of enum vector
 * @older: the next in its bucket
 * @hash: of its name
 * @name: in the board
 * @path: its figures; NULL after a fork, until it is needed
 * @place: of @path
 * @depth: 0 for the root
 * @column: the core type at @stamp
 * @migrations: the thread's then
 * @began: the time of its begin, if calls are kept
 * @uncounted: a call is open, and is to be left out of the figures
 */
struct node {
	uint64_t pair[NR_VECTORS * 2];
	struct node *slots[NR_SLOTS];
	step_fn *begin;
	const struct pmuuser_page *page;
	step_fn *end;
	uint64_t tag;
	uint64_t *state;
	uint64_t *cell;
	uint64_t stamp;
	struct node *parent;
	uint64_t *vectors;
	struct node *older;
	uint64_t hash;
	const char *name;
	struct path *path;
	uint32_t place;
	uint32_t depth;
	uint32_t column;
	uint64_t migrations;
	uint64_t began;
	bool uncounted;
};

/* What the slow way costs beyond the fast one, before its first read and after its last. */
struct detour {
	uint64_t before[NR_STEPS][PMUUSER_MAX_EVENTS];
	uint64_t after[NR_STEPS][PMUUSER_MAX_EVENTS];
};

/* A zone's name, as the caller has it. */
struct name {
	const char *text;
	size_t length;
	uint64_t hash;
};

/**
 * struct thread - a thread's zones
 * @busy: what a signal handler finds in @seat if it has interrupted a begin or an end
 * @seat: where the thread is
 * @last: the zone that it left last
 * @second: where the stub of the first register goes on to
 * @clocks: a figure to add to the registers; then the sum of every ended call's self count
 * @offsets: what a read of the set adds to the registers, at @stamp
 * @code: for node::begin and node::end
 * @page: the set's, if the fast way is open
 * @set: or NULL if it has failed for good
 * @failures: how often it has failed
 * @detour: on this core type
 * @stamp: the page's at the last look
 * @migrations: the thread's then
 * @type: its core type then
 * @generation: of the process, which a fork changes
 * @pid: that process
 * @tid: this thread
 * @record: in the board, or NULL if there was no room
 * @ring: that record's, or NULL
 * @arena: holds all of this, and the set's memory
 * @costs: calibrate.c's own
 * @trial: while a probe runs, the node that its outer zone is inside
 * @dropped: how many zones are open that have no node. The thread is then at @beyond.
 * @beyond: whose parent is the last zone that has one
 * @root: outside any zone
 * @buckets: every other node
 */
struct thread {
	struct node busy;
	struct seat seat __attribute__((__aligned__(16)));
	struct node *last;
	step_fn *second[NR_STEPS];
	uint64_t clocks[2 * PMUUSER_MAX_EVENTS] __attribute__((__aligned__(16)));
	uint64_t offsets[PMUUSER_MAX_EVENTS];
	step_fn *code[NR_STEPS];
	const struct pmuuser_page *page;
	struct pmuuser *set;
	unsigned int failures;
	const struct detour *detour;
	uint64_t stamp;
	uint64_t migrations;
	unsigned int type;
	uint64_t generation;
	pid_t pid;
	pid_t tid;
	struct record *record;
	void *ring;
	struct arena arena;
	struct costs *costs;
	struct node *trial;
	uint64_t dropped;
	struct node *beyond;
	struct node *root;
	struct node *buckets[NR_BUCKETS];
};

static inline const struct shape *own_shape(void)
{
	return &pmuuser__own_zones->shape;
}

static inline uint64_t *vector_of(const struct node *node, enum vector vector)
{
	return node->vectors + vector * lanes_of(own_shape());
}

static inline uint64_t *done_of(struct thread *thread)
{
	return thread->clocks + lanes_of(own_shape());
}

/* thread.c: a thread's life, and its set. */

/* Before its first zone, a thread has one that is always busy. */
extern __thread struct thread *pmuuser__zone_thread __attribute__((__tls_model__("initial-exec")));
/* This is never in a tree. It fills the empty slots, and is a dropped call's token. */
extern struct node pmuuser__no_zone;
extern const struct detour pmuuser__no_detour;

int pmuuser__zone_threads_init(const char *list, unsigned int nr_events);
void pmuuser__zone_threads_exit(void);

/* What a thread had before the library took over. */
struct quiet {
	sigset_t mask;
	const char *error;
	int cancel;
	int saved_errno;
};

/* Work that could not be left half done goes between these, where no signal handler runs. */
void pmuuser__zone_hush(struct quiet *quiet);
void pmuuser__zone_resume(const struct quiet *quiet);

/* Make @thread busy, and return where it was. */
static inline __attribute__((__always_inline__)) struct seat occupy(struct thread *thread)
{
	typedef uintptr_t both __attribute__((__vector_size__(sizeof(struct seat)), __may_alias__));
	struct seat seat = { READ_ONCE(thread->seat.stack), READ_ONCE(thread->seat.at) };
	both busy = { (uintptr_t)__builtin_frame_address(0), (uintptr_t)&thread->busy };

	/* In one store, so that no signal comes between them. */
	*(volatile both *)&thread->seat = busy;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return seat;
}

static inline void release(struct thread *thread, struct node *at)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	WRITE_ONCE(thread->seat.at, at);
}

/*
 * Give the calling thread its state, if it has none yet or has been forked since. Returns
 * where it is, having made it busy; or NULL if it can have none, or is in a signal handler that
 * has interrupted a begin or an end.
 */
struct node *pmuuser__zone_thread_ready(struct thread **thread, struct seat seat);
/* A read has failed. Give up on the calls that are open, and open the set again. */
void pmuuser__zone_thread_recover(struct thread *thread, struct node *at);

/* jump.c: a begin or an end that a signal handler has jumped out of. */

/* Whether the one that began at @stack can no longer go on, now that another has begun. */
bool pmuuser__zone_abandoned(const struct thread *thread, uintptr_t stack);
/* Where that has left @thread. */
struct node *pmuuser__zone_innermost(struct thread *thread);

/* tree.c: the nodes, and their paths in the board. */

struct name pmuuser__zone_name(const char *text, size_t length);
/* Write the part of @name that is kept. */
void pmuuser__zone_name_copy(const struct name *name, char text[BOARD_NAME_SIZE]);
/* These return NULL if there is no room. The first makes a node that is in no bucket. */
struct node *pmuuser__zone_node(struct thread *thread, struct node *parent);
struct node *pmuuser__zone_child(struct thread *thread, struct node *parent,
				 const struct name *name);
/* Have @node run the code for the thread's set, and take the slow way next. */
void pmuuser__zone_rearm(const struct thread *thread, struct node *node);
void pmuuser__zone_mishap(struct thread *thread, struct node *node, enum mishap mishap);
/* Keep @node's open call out of the figures, for that reason unless it is out already. */
void pmuuser__zone_discard(struct thread *thread, struct node *node, enum mishap mishap);
/* Find the thread a record, in place of any that it had before a fork. */
void pmuuser__zone_record_claim(struct thread *thread);
void pmuuser__zone_record_leave(struct thread *thread);

/* enter.c: the slow way. */

step_fn pmuuser__zone_begin_slowly, pmuuser__zone_end_slowly;
void *pmuuser__zone_begin_text(const char *name, size_t length, void (*probe)(void));

/* calibrate.c */

/* Fill in the two costs of @node, measuring @probe first if that is needed and @may_measure. */
void pmuuser__zone_price(struct thread *thread, struct node *node, void (*probe)(void),
			 bool may_measure);

/* fast.c: the entries, which make the thread busy and jump to its node's code. */

void *pmuuser__zone_begin(uintptr_t offset, void *site);
void *pmuuser__zone_leave(uintptr_t offset, void *token);
void pmuuser__zone_end(uintptr_t offset);
/* Set @thread's code and page for its set. */
void pmuuser__zone_choose_code(struct thread *thread);

#pragma GCC visibility pop

#endif /* PMUUSER_LIB_ZONES_THREAD_H */

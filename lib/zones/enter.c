// SPDX-License-Identifier: MIT
/*
 * The slow way to begin and end a zone. What runs before stop_clocks() has read the set, or
 * after start_clocks() has, must be the same instructions each time.
 */
#include <string.h>
#include <sys/param.h>

#include <pmuuser_uapi.h>

#include "zones/thread.h"

/* A begin's name, its site if it has one, and whether it is only to be noted as refused. */
struct request {
	const char *text;
	size_t length;
	void (*probe)(void);
	struct pmuuser_zone_site *site;
	bool refused;
};

/* The clocks while they are stopped. */
struct pause {
	uint64_t now[PMUUSER_MAX_EVENTS];
	int saved_errno;
};

/* Learn where the thread is, and what the fast way must add to the registers. */
static int look(struct thread *thread)
{
	const struct pmuuser_page *page = thread->page;
	struct pmuuser_sched sched;
	int ret;

	/* If the page changes after this, the stamp is stale and the fast way stays closed. */
	thread->stamp = page ? READ_ONCE(page->stamp) : NEVER_MATCHES;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	for (unsigned int i = 0; page && i < own_shape()->nr_events; i++)
		thread->offsets[i] = READ_ONCE(page->event[i].offset);
	ret = pmuuser_read_sched(thread->set, &sched);
	thread->migrations = sched.migrations;
	thread->type = MIN(sched.core_type, own_shape()->nr_types - 1);
	return ret;
}

/* A failure in a probe shows again in the begin that called it. */
static void check_read(struct thread *thread, struct node *at, int ret)
{
	if (ret < 0 && !thread->trial)
		pmuuser__zone_thread_recover(thread, at);
}

static void stop_clocks(struct thread *thread, struct node *at, enum zone_step step,
			struct pause *pause)
{
	int ret = 0;

	pmuuser_fence();
	if (thread->set)
		ret = pmuuser_read_all(thread->set, pause->now);
	else
		memset(pause->now, 0, sizeof(pause->now));
	pause->saved_errno = errno;
	for (unsigned int i = 0; i < own_shape()->nr_events; i++)
		pause->now[i] +=
			thread->clocks[i] - thread->offsets[i] - thread->detour->before[step][i];
	if (!thread->set)
		return;
	ret = ret < 0 ? ret : look(thread);
	check_read(thread, at, ret);
	/* It is another set by now, or none. */
	if (ret < 0 && thread->set)
		look(thread);
}

static void start_clocks(struct thread *thread, struct node *at, enum zone_step step,
			 const struct pause *pause)
{
	uint64_t counts[PMUUSER_MAX_EVENTS];
	int ret;

	errno = pause->saved_errno;
	if (!thread->set)
		return;
	/* Or the end of the bookkeeping could be counted as the program's. */
	pmuuser_fence();
	ret = pmuuser_read_all(thread->set, counts);
	for (unsigned int i = 0; i < own_shape()->nr_events; i++)
		thread->clocks[i] = pause->now[i] - thread->detour->after[step][i] - counts[i] +
				    thread->offsets[i];
	check_read(thread, at, ret);
	pmuuser_fence();
}

static void note_interruption(const struct thread *thread, const struct request *request)
{
	struct record *record = thread ? thread->record : NULL;
	struct name name = pmuuser__zone_name(request->text, request->length);

	if (!record)
		__atomic_add_fetch(&pmuuser__own_zones->board->homeless, 1, __ATOMIC_RELAXED);
	else if (!__atomic_fetch_add(&record->interrupted, 1, __ATOMIC_RELAXED))
		pmuuser__zone_name_copy(&name, record->interrupter);
}

/* Have @site find @node next time. Any slot is right, so threads may race for the choice. */
static void remember(struct pmuuser_zone_site *site, struct node *node)
{
	static unsigned int turn;
	struct node **slots = node->parent->slots;
	size_t slot = (READ_ONCE(site->slot) - PMUUSER_ZONE_SLOT) / sizeof(uint64_t) % NR_SLOTS;

	if (slots[slot] != node && (slots[slot] != &pmuuser__no_zone || !READ_ONCE(site->key))) {
		unsigned int first = __atomic_fetch_add(&turn, 1, __ATOMIC_RELAXED);

		for (unsigned int i = 0; i < NR_SLOTS && slots[slot] != node; i++) {
			size_t other = (first + NR_SLOTS - 1 - i) % NR_SLOTS;

			if (slots[other] == node || slots[other] == &pmuuser__no_zone)
				slot = other;
		}
		WRITE_ONCE(site->slot, PMUUSER_ZONE_SLOT + slot * sizeof(uint64_t));
	}
	slots[slot] = node;
}

static void open_fast_way(struct thread *thread, struct pmuuser_zone_site *site, struct node *node)
{
	/* The fast way stores its low byte in the state. */
	uint64_t key = (node->hash ^ (uintptr_t)site->probe) * STATE_CALL + STATE_OPEN;

	remember(site, node);
	if (READ_ONCE(site->key) != key)
		WRITE_ONCE(site->key, key);
	node->tag = key + thread->stamp;
}

static void open_call(struct thread *thread, struct node *node, const struct pause *pause)
{
	const struct shape *shape = own_shape();
	size_t size = shape->nr_events * sizeof(uint64_t);

	node->tag = NEVER_MATCHES;
	node->stamp = thread->stamp;
	node->migrations = thread->migrations;
	node->column = thread->type;
	node->state = &node->path->states[node->column];
	node->cell = cells_of(node->path) + half_of(shape, node->column, 0);
	node->uncounted = !thread->set;
	if (node->uncounted)
		pmuuser__zone_mishap(thread, node, MISHAP_FAILED);
	WRITE_ONCE(*node->state, *node->state | STATE_OPEN);
	memcpy(vector_of(node, VECTOR_START), pause->now, size);
	memcpy(vector_of(node, VECTOR_DONE), done_of(thread), size);
	if (shape->ring)
		node->began = monotonic_time();
}

/* For a zone that can have no node. Its cost is still taken off its parents. */
static struct node *drop(struct thread *thread, struct node *at, const struct request *request)
{
	if (!thread->dropped++)
		thread->beyond->parent = at;
	if (thread->trial)
		note_interruption(thread, request);
	else
		pmuuser__zone_mishap(thread, thread->beyond->parent, MISHAP_DROPPED);
	pmuuser__zone_price(thread, thread->beyond, request->probe, false);
	return thread->beyond;
}

static struct node *enter(struct thread *thread, struct node *at, const struct request *request,
			  const struct pause *pause)
{
	struct name name = pmuuser__zone_name(request->text, request->length);
	struct node *node = NULL;

	if (at != thread->beyond && thread->trial)
		node = request->text ? NULL : at->older;
	else if (at != thread->beyond)
		node = pmuuser__zone_child(thread, at, &name);
	if (!node)
		return drop(thread, at, request);

	if (!thread->trial)
		pmuuser__zone_price(thread, node, request->probe, true);
	open_call(thread, node, pause);
	if (request->refused && !thread->trial)
		pmuuser__zone_discard(thread, node, MISHAP_REFUSED);
	if (request->site && thread->page)
		open_fast_way(thread, request->site, node);
	return node;
}

static __attribute__((__noinline__)) void *begin(struct thread *thread, struct seat seat,
						 const struct request *request)
{
	struct node *at = pmuuser__zone_thread_ready(&thread, seat);
	struct pause pause;

	if (!at) {
		note_interruption(thread, request);
		return &pmuuser__no_zone;
	}
	stop_clocks(thread, at, STEP_BEGIN, &pause);
	at = enter(thread, at, request, &pause);
	start_clocks(thread, at, STEP_BEGIN, &pause);
	release(thread, at);
	return at;
}

void *pmuuser__zone_begin_slowly(const struct pmuuser_page *page, void *arg, struct thread *thread,
				 struct seat seat)
{
	struct pmuuser_zone_site *site = arg;

	(void)page;
	return begin(thread, seat,
		     &(struct request){ site->name, SIZE_MAX, site->probe, .site = site });
}

void *pmuuser__zone_begin_text(const char *name, size_t length, void (*probe)(void))
{
	struct thread *thread = pmuuser__zone_thread;

	return begin(thread, occupy(thread), &(struct request){ name, length, .probe = probe });
}

static void probe_refusal(void)
{
	void *token = pmuuser_zone_enter_text(NULL, probe_refusal);

	pmuuser_zone_refuse(NULL, 0);
	pmuuser_zone_leave(&token);
}

/* It is an empty call, so that its cost is taken off the zones around it. */
__attribute__((__noinline__)) void pmuuser_zone_refuse(const char *name, size_t length)
{
	struct request request = { name, length, probe_refusal, .refused = true };
	struct thread *thread = pmuuser__zone_thread;
	void *token;

	if (!__atomic_load_n(&pmuuser_zone_hooks.begin_text, __ATOMIC_ACQUIRE))
		return;
	token = begin(thread, occupy(thread), &request);
	pmuuser_zone_leave(&token);
}

static void keep_call(struct thread *thread, const struct node *node, unsigned int column,
		      const uint64_t *counts)
{
	uint64_t number = thread->record->ended;

	if (thread->ring) {
		struct call *call = call_in(own_shape(), thread->ring, number);

		*call = (struct call){ node->began, monotonic_time(), node->place,
				       column,	    thread->pid,      thread->tid };
		memcpy(call->counts, counts, own_shape()->nr_events * sizeof(*counts));
	}
	__atomic_store_n(&thread->record->ended, number + 1, __ATOMIC_RELEASE);
}

/* The fast way does the same, with a vector for each figure. */
static void count_call(struct thread *thread, const struct node *node, const struct pause *pause)
{
	const struct shape *shape = own_shape();
	unsigned int column = node->migrations == thread->migrations ? node->column :
								       shape->nr_types;
	uint64_t state = node->path->states[column], counts[PMUUSER_MAX_EVENTS];
	const uint64_t *old = cells_of(node->path) + half_of(shape, column, state);
	uint64_t *fresh = cells_of(node->path) + half_of(shape, column, state + STATE_CALL);
	size_t lanes = lanes_of(shape);

	/* A reader that sees any of these stores must see that the last call was counted. */
	__atomic_thread_fence(__ATOMIC_RELEASE);
	for (unsigned int i = 0; i < shape->nr_events; i++, old++, fresh++) {
		uint64_t count = pause->now[i] - vector_of(node, VECTOR_START)[i] -
				 vector_of(node, VECTOR_INSIDE)[i];
		uint64_t done = vector_of(node, VECTOR_DONE)[i] + count;

		WRITE_ONCE(fresh[FIGURE_TOTAL * lanes], old[FIGURE_TOTAL * lanes] + count);
		WRITE_ONCE(fresh[FIGURE_SELF * lanes],
			   old[FIGURE_SELF * lanes] + done - done_of(thread)[i]);
		WRITE_ONCE(fresh[FIGURE_MIN * lanes], MIN(old[FIGURE_MIN * lanes], count));
		WRITE_ONCE(fresh[FIGURE_MAX * lanes], MAX(old[FIGURE_MAX * lanes], count));
		done_of(thread)[i] = done;
		counts[i] = count;
	}
	__atomic_store_n(&node->path->states[column], state + STATE_CALL, __ATOMIC_RELEASE);
	if (shape->ring && !thread->trial)
		keep_call(thread, node, column, counts);
}

/* End the innermost zone, whose call is @skipped if that end is an outer zone's. */
static struct node *pop(struct thread *thread, struct node *node, bool skipped, struct pause *pause)
{
	for (unsigned int i = 0; node == thread->beyond && i < own_shape()->nr_events; i++)
		pause->now[i] -= vector_of(node, VECTOR_OUTSIDE)[i];
	if (node == thread->beyond)
		return --thread->dropped ? node : node->parent;

	if (node->state)
		WRITE_ONCE(*node->state, *node->state & ~(uint64_t)STATE_OPEN);
	if (node->uncounted)
		node->uncounted = false;
	else if (skipped)
		pmuuser__zone_mishap(thread, node, MISHAP_SKIPPED);
	else
		count_call(thread, node, pause);
	for (unsigned int i = 0; i < own_shape()->nr_events; i++)
		pause->now[i] -= vector_of(node, VECTOR_OUTSIDE)[i];
	thread->last = node;
	return node->parent;
}

/* A token is only compared, since it may be stale or another thread's. */
static struct node *leave(struct thread *thread, struct node *at, const void *token,
			  struct pause *pause)
{
	const struct node *node = at;

	while (node && node != token)
		node = node->parent;
	if (!node || !node->parent) {
		if (token != &pmuuser__no_zone && !thread->trial)
			pmuuser__zone_mishap(thread, thread->last ?: thread->root,
					     MISHAP_STRAY_END);
		return at;
	}
	while (at != token)
		at = pop(thread, at, true, pause);
	return pop(thread, at, false, pause);
}

void *pmuuser__zone_end_slowly(const struct pmuuser_page *page, void *token, struct thread *thread,
			       struct seat seat)
{
	struct node *at = pmuuser__zone_thread_ready(&thread, seat);
	struct pause pause;

	(void)page;
	if (!at)
		return NULL;
	stop_clocks(thread, at, STEP_END, &pause);
	/* A bare end's token is where the thread seemed to be. */
	at = leave(thread, at, token == seat.at ? at : token, &pause);
	start_clocks(thread, at, STEP_END, &pause);
	release(thread, at);
	return NULL;
}

// SPDX-License-Identifier: MIT
/* Choosing the code that begins and ends a thread's zones. */
#include <assert.h>

#include <pmuuser_uapi.h>

#include "set/set.h"
#include "zones/fast.h"
#include "zones/thread.h"

#if defined(__aarch64__) && defined(__AARCH64EL__)

static_assert(offsetof(struct thread, busy) == 0, "a thread is its own busy node");
static_assert(offsetof(struct thread, seat) == THREAD_SEAT, "THREAD_SEAT");
static_assert(offsetof(struct thread, seat.at) == THREAD_AT, "THREAD_AT");
static_assert(offsetof(struct thread, second) == THREAD_SECOND, "THREAD_SECOND");
static_assert(offsetof(struct thread, clocks) == THREAD_CLOCKS, "THREAD_CLOCKS");
static_assert(offsetof(struct node, begin) == NODE_BEGIN, "NODE_BEGIN");
static_assert(offsetof(struct node, page) == NODE_PAGE, "NODE_PAGE");
static_assert(offsetof(struct node, tag) == NODE_TAG, "NODE_TAG");
static_assert(offsetof(struct node, state) == NODE_STATE, "NODE_STATE");
static_assert(offsetof(struct node, stamp) == NODE_STAMP, "NODE_STAMP");
static_assert(offsetof(struct node, slots) == PMUUSER_ZONE_SLOT, "PMUUSER_ZONE_SLOT");
static_assert(offsetof(struct pmuuser_page, stamp) == PAGE_STAMP, "PAGE_STAMP");
static_assert(STATE_CALL == 256 && STATE_OPEN == 1, "the state's bits");

#define PMUV3_SLOTS (PMUUSER_SLOT_PMUV3_INSTRUCTIONS + 1)
#define APPLE_SLOTS 10

#pragma GCC visibility push(hidden)
step_fn pmuuser__zone_pmuv3_32, pmuuser__zone_pmuv3_64;
step_fn pmuuser__zone_apple_48, pmuuser__zone_apple_64;
#pragma GCC visibility pop

/* The stubs for each family's registers at each width, and the cycle counter that they assume. */
static const struct stubs {
	uint32_t family;
	unsigned int width;
	unsigned int slots;
	unsigned int cycle_slot;
	unsigned int cycle_width;
	step_fn *first;
} all_stubs[] = {
	{ PMUUSER_FAMILY_PMUV3, 32, PMUV3_SLOTS, PMUUSER_SLOT_PMUV3_CYCLES, 64,
	  pmuuser__zone_pmuv3_32 },
	{ PMUUSER_FAMILY_PMUV3, 64, PMUV3_SLOTS, PMUUSER_SLOT_PMUV3_CYCLES, 64,
	  pmuuser__zone_pmuv3_64 },
	{ PMUUSER_FAMILY_APPLE, 48, APPLE_SLOTS, PMUUSER_SLOT_APPLE_CYCLES, 48,
	  pmuuser__zone_apple_48 },
	{ PMUUSER_FAMILY_APPLE, 64, APPLE_SLOTS, PMUUSER_SLOT_APPLE_CYCLES, 64,
	  pmuuser__zone_apple_64 },
};

static const struct stubs *stubs_for(const struct set *set, const struct pmuuser_page_event *event)
{
	for (const struct stubs *stubs = all_stubs; stubs < all_stubs + ARRAY_SIZE(all_stubs);
	     stubs++)
		if (stubs->family == set->machine->family->id && stubs->width == event->width &&
		    event->slot < stubs->slots)
			return stubs;
	return NULL;
}

static step_fn *stub_at(const struct stubs *stubs, unsigned int slot, enum zone_step step,
			size_t entry)
{
	return (step_fn *)((const char *)stubs->first +
			   (size_t)(slot * NR_STEPS + step) * STUB_SIZE + entry);
}

static bool is_cycles(const struct stubs *stubs, const struct pmuuser_page_event *event)
{
	return event->slot == stubs->cycle_slot && event->width == stubs->cycle_width;
}

/* One event is read twice over. */
static void choose_fast_code(struct thread *thread, const struct set *set)
{
	const struct pmuuser_page_event *first, *second;
	const struct stubs *first_stubs, *stubs;

	if (!set->page || !set_is_all_direct(set) || set->events->count > 2 || own_shape()->ring)
		return;
	first = set->page->event;
	second = first + set->events->count - 1;
	first_stubs = stubs_for(set, first);
	stubs = stubs_for(set, second);
	if (!first_stubs || !stubs)
		return;

	thread->page = set->page;
	for (enum zone_step step = 0; step < NR_STEPS; step++) {
		thread->second[step] = stub_at(stubs, second->slot, step,
					       first->width == 32 ? STUB_AFTER_32 : STUB_SECOND);
		if (is_cycles(stubs, first))
			thread->code[step] = stub_at(stubs, second->slot, step, STUB_AFTER_CYCLES);
		else if (is_cycles(first_stubs, second))
			thread->code[step] =
				stub_at(first_stubs, first->slot, step, STUB_BEFORE_CYCLES);
		else
			thread->code[step] = stub_at(first_stubs, first->slot, step, STUB_FIRST);
	}
}

#else

static void choose_fast_code(struct thread *thread, const struct set *set)
{
	/* The module, and so the page, exists on arm64 alone. */
	(void)thread;
	(void)set;
}

void *pmuuser__zone_begin(uintptr_t offset, void *site)
{
	struct thread *thread = pmuuser__zone_thread;

	(void)offset;
	return pmuuser__zone_begin_slowly(NULL, site, thread, occupy(thread));
}

void *pmuuser__zone_leave(uintptr_t offset, void *token)
{
	struct thread *thread = pmuuser__zone_thread;

	(void)offset;
	return pmuuser__zone_end_slowly(NULL, token, thread, occupy(thread));
}

void pmuuser__zone_end(uintptr_t offset)
{
	struct thread *thread = pmuuser__zone_thread;
	struct seat seat = occupy(thread);

	(void)offset;
	pmuuser__zone_end_slowly(NULL, seat.at, thread, seat);
}

#endif /* __aarch64__ */

void pmuuser__zone_choose_code(struct thread *thread)
{
	thread->code[STEP_BEGIN] = pmuuser__zone_begin_slowly;
	thread->code[STEP_END] = pmuuser__zone_end_slowly;
	thread->page = NULL;
	if (thread->set)
		choose_fast_code(thread, to_set(thread->set));
}

// SPDX-License-Identifier: MIT
/* Choosing the code that reads each of a set's counters. */
#include <assert.h>
#include <errno.h>
#include <sys/ioctl.h>

#include <pmuuser_uapi.h>

#include "base/util.h"
#include "set/module/direct.h"
#include "set/page.h"

#ifdef __aarch64__

#define FROM_HEAD(member) ((int)offsetof(struct set, member) - (int)offsetof(struct set, head))

static_assert(FROM_HEAD(run_code) == SET_RUN, "SET_RUN");
static_assert(FROM_HEAD(steps) == SET_STEPS, "SET_STEPS");
static_assert(FROM_HEAD(fenced_steps) == SET_FENCED_STEPS, "SET_FENCED_STEPS");
static_assert(FROM_HEAD(page) == SET_PAGE, "SET_PAGE");
static_assert(sizeof(struct pmuuser_page_event) == EVENT_SIZE, "EVENT_SIZE");
static_assert(offsetof(struct pmuuser_page, epoch) == PAGE_EPOCH, "PAGE_EPOCH");
static_assert(offsetof(struct pmuuser_page, event[0].owner) == PAGE_FIRST_OWNER, "FIRST_OWNER");
static_assert(offsetof(struct pmuuser_page_event, offset) == EVENT_OFFSET, "EVENT_OFFSET");
static_assert(offsetof(struct pmuuser_page_event, saved) == EVENT_SAVED, "EVENT_SAVED");
static_assert(offsetof(struct pmuuser_page_event, scale) == EVENT_SCALE, "EVENT_SCALE");
static_assert(PMUUSER_CLOCK_SHIFT == CLOCK_SHIFT, "CLOCK_SHIFT");

#define PMUV3_SLOTS 33
#define APPLE_SLOTS 10

typedef uint64_t reader_fn(const void *arg);
typedef int all_reader_fn(const struct pmuuser *set, uint64_t *counts);

#pragma GCC visibility push(hidden)
reader_fn pmuuser__pmuv3_32, pmuuser__pmuv3_64, pmuuser__apple_48, pmuuser__apple_64;
reader_fn pmuuser__page_only, pmuuser__last_step, pmuuser__run_32, pmuuser__run_64;
reader_fn pmuuser__read_clock, pmuuser__clock_step;
all_reader_fn pmuuser__read_all_direct, pmuuser__read_run, pmuuser__read_cycles_and_run;
all_reader_fn pmuuser__read_fixed_and_run, pmuuser__read_all_fenced;
#pragma GCC visibility pop

static reader_fn *code_at(reader_fn *start, size_t offset)
{
	return (reader_fn *)((const char *)start + offset);
}

/* The blocks of code for each family's registers at each width. */
static const struct {
	uint32_t family;
	unsigned int width;
	unsigned int slots;
	reader_fn *first;
} blocks[] = {
	{ PMUUSER_FAMILY_PMUV3, 32, PMUV3_SLOTS, pmuuser__pmuv3_32 },
	{ PMUUSER_FAMILY_PMUV3, 64, PMUV3_SLOTS, pmuuser__pmuv3_64 },
	{ PMUUSER_FAMILY_APPLE, 48, APPLE_SLOTS, pmuuser__apple_48 },
	{ PMUUSER_FAMILY_APPLE, 64, APPLE_SLOTS, pmuuser__apple_64 },
};

/* Then its offset is always zero. */
static bool is_whole(const struct pmuuser_page_event *event)
{
	return event->width == 64 && event->raw_bits == 64;
}

/* NULL for a register or width that only a later module knows. */
static reader_fn *find_block(uint32_t family, const struct pmuuser_page_event *event)
{
	if (!event->width)
		return pmuuser__page_only;
	if (family == PMUUSER_FAMILY_PMUV3 && event->width == 64 && !is_whole(event))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		if (blocks[i].family == family && blocks[i].width == event->width &&
		    event->slot < blocks[i].slots)
			return code_at(blocks[i].first, (size_t)event->slot * BLOCK_SIZE);
	return NULL;
}

/* The module hands slots out from the top, so most sets are a run. False for any other. */
static bool bind_run(struct set *set)
{
	static all_reader_fn *const after_fixed[] = {
		pmuuser__read_run,
		pmuuser__read_cycles_and_run,
		pmuuser__read_fixed_and_run,
	};
	const struct pmuuser_page_event *first = set->page->event,
					*end = first + set->events->count;
	size_t fixed = 0, skipped;

	/* The instruction counter is the slot after the cycle counter. */
	for (; fixed < ARRAY_SIZE(after_fixed) - 1 && first < end; fixed++, first++)
		if (first->slot != PMUUSER_SLOT_PMUV3_CYCLES + fixed || !is_whole(first))
			break;
	if (set->machine->family->id != PMUUSER_FAMILY_PMUV3 || first == end ||
	    first->slot > RUN_TOP_SLOT)
		return false;
	for (const struct pmuuser_page_event *event = first; event < end; event++)
		if (event->slot != first->slot - (event - first) || event->width != first->width)
			return false;

	skipped = RUN_TOP_SLOT - first->slot;
	set->run_code = is_whole(first) ? code_at(pmuuser__run_64, skipped * RUN_STEP_64) :
					  code_at(pmuuser__run_32, skipped * RUN_STEP_32);
	set->run_last = BIT(end[-1].slot);
	set->run_before = (const char *)first - sizeof(*first);
	set->head.read_all = after_fixed[fixed];
	return true;
}

/* @member points into the set's page. */
static const struct set *set_before(const void *member)
{
	return set_holding((const char *)member - pmuuser__page_size());
}

/*
 * The page shows whether the descriptor was still the set's, which saves a syscall.
 * If this fails, a read through the kernel will do, or will say why not.
 */
static bool refresh(const struct set *set)
{
	uint64_t refreshes = READ_ONCE(set->page->refreshes);
	int saved_errno = errno;

	if (set->owner != pmuuser__thread_token())
		return false;
	(void)ioctl(set->file.fd, PMUUSER_IOC_REFRESH, 0);
	errno = saved_errno;
	return READ_ONCE(set->page->refreshes) > refreshes;
}

static uint64_t read_refreshed(const void *event)
{
	uint64_t count;

	if (!refresh(set_before(event)))
		return pmuuser__direct_refused(event);
	count = READ_ONCE(((const struct pmuuser_page_event *)event)->offset);
	/* A signal handler may have forked since. */
	return page_is_foreign(set_before(event)->page) ? pmuuser__direct_refused(event) : count;
}

static int read_all_refreshed(const struct pmuuser *head, uint64_t *counts)
{
	if (!refresh(to_set(head)))
		return pmuuser__read_all_slowly(head, counts);
	/* A caller's fence came before the syscall, too early to order the reads. */
	pmuuser_fence();
	return pmuuser__read_all_direct(head, counts);
}

static int read_fenced_refreshed(const struct pmuuser *head, uint64_t *counts)
{
	if (!refresh(to_set(head)))
		return pmuuser__read_all_slowly(head, counts);
	return pmuuser__read_all_fenced(head, counts);
}

static void bind_code(struct set *set, unsigned int index, reader_fn *read, reader_fn *raw,
		      reader_fn *step)
{
	const struct pmuuser_page_event *event = &set->page->event[index];

	set->head.read[index] = (struct pmuuser_reader){ read, event };
	set->head.raw[index] = (struct pmuuser_reader){ raw, event };
	set->steps[index] = (struct pmuuser_reader){ step, event };
	set->fenced_steps[index] = set->steps[index];
	set->head.raw_mask[index] = UINT64_MAX >> (64 - event->raw_bits);
	if (event->slot == PMUUSER_SLOT_REFRESHED)
		set->refreshed |= BIT(index);
	else
		set->direct |= BIT(index);
}

void pmuuser__direct_bind(struct set *set)
{
	unsigned int count = set->events->count;

	for (unsigned int i = 0; i < count; i++) {
		const struct pmuuser_page_event *event = &set->page->event[i];
		reader_fn *block = find_block(set->machine->family->id, event);

		if (event->owner != set->owner)
			continue;
		if (block)
			bind_code(set, i, code_at(block, BLOCK_READ), code_at(block, BLOCK_RAW),
				  code_at(block, BLOCK_STEP));
		else if (event->slot == PMUUSER_SLOT_CLOCK)
			bind_code(set, i, pmuuser__read_clock, pmuuser__read_clock,
				  pmuuser__clock_step);
		else if (event->slot == PMUUSER_SLOT_REFRESHED)
			bind_code(set, i, read_refreshed, read_refreshed,
				  code_at(pmuuser__page_only, BLOCK_STEP));
		/* A clock's step has its own fence, and a count in the page needs none. */
		if (block && block != pmuuser__page_only)
			set->fenced_steps[i].call = code_at(block, BLOCK_FENCED_STEP);
	}
	set->steps[count].call = pmuuser__last_step;
	set->fenced_steps[count].call = pmuuser__last_step;
	if (!set_is_read_in_place(set))
		return;
	set->read_fenced = set->refreshed ? read_fenced_refreshed : pmuuser__read_all_fenced;
	if (!bind_run(set))
		set->head.read_all = set->refreshed ? read_all_refreshed : pmuuser__read_all_direct;
}

uint64_t pmuuser__direct_refused(const void *arg)
{
	uintptr_t tag = (uintptr_t)arg & 1ULL << OTHERWISE_TAG_BIT;
	const struct pmuuser_page_event *event = (const void *)((const char *)arg - tag);
	const struct set *set = set_before(event);
	unsigned int index = event - set->page->event;

	return tag ? set->otherwise(&set->head, index) : pmuuser__read_slowly(set, index);
}

int pmuuser__direct_all_refused(const struct pmuuser_page *page, uint64_t *counts)
{
	return pmuuser__read_all_slowly(&set_before(page)->head, counts);
}

/*
 * Starting over would never end under a debugger, whose every step changes the
 * offset of context-switches. Read one at a time, no event waits for another,
 * and each checks the owner again.
 */
int pmuuser__direct_again(const struct pmuuser_page *page, uint64_t *counts)
{
	const struct set *set = set_before(page);

	for (unsigned int i = 0; i < set->events->count; i++)
		counts[i] = pmuuser_read(&set->head, i);
	return 0;
}

int pmuuser__direct_run_again(const struct pmuuser_page *page, uint64_t *end)
{
	return pmuuser__direct_again(page, end - set_before(page)->events->count);
}

#else

void pmuuser__direct_bind(struct set *set)
{
	/* The module, and so the page, exists on arm64 alone. */
	(void)set;
}

#endif /* __aarch64__ */

static int tagged_reader(const struct pmuuser *head, unsigned int index, unsigned int bit,
			 struct pmuuser_reader *reader)
{
	if (!to_set(head)->page || !pmuuser_is_direct(head, index))
		return pmuuser__fail(
			EOPNOTSUPP,
			"the module gives no direct read of event %u, so call pmuuser_read_all()",
			index);
	*reader = head->read[index];
	reader->arg = (const char *)reader->arg + (1ULL << bit);
	return 0;
}

int pmuuser_leaf_reader(const struct pmuuser *head, unsigned int index,
			struct pmuuser_reader *reader)
{
	return tagged_reader(head, index, LEAF_TAG_BIT, reader);
}

int pmuuser_reader_with(struct pmuuser *head, unsigned int index,
			uint64_t (*otherwise)(const struct pmuuser *set, unsigned int index),
			struct pmuuser_reader *reader)
{
	if (!otherwise)
		return pmuuser__fail(EINVAL, "the reader's slow path is NULL");
	to_set(head)->otherwise = otherwise;
	return tagged_reader(head, index, OTHERWISE_TAG_BIT, reader);
}

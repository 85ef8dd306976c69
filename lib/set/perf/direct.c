// SPDX-License-Identifier: MIT
/*
 * Reading stock perf events with mrs, where kernel.perf_user_access allows.
 *
 * perf's mapped page names the counter that an event is in just now. A thread
 * that moves between reading that and the mrs may land on a core with no such
 * counter, or with EL0 access off, and die of SIGILL. So the whole of a read is one
 * restartable sequence, and a thread that has no rseq reads by syscall. That also
 * covers a child that a signal handler forks, which has no pages.
 */
#include <stddef.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/util.h"
#include "set/perf/state.h"

#ifdef __aarch64__

#define CONFIG1_RDPMC 2
/* A debugger's single steps restart the sequence for ever. */
#define MAX_TRIES 8
/* One for each core type, or each CPU of those that share a PMU. */
#define MAX_GROUPS 15

/**
 * struct direct_event - what the owner needs to read one event
 * @owner: set::owner
 * @rseq: the owner's area
 * @nr_groups: perf_direct::nr_groups
 * @base: its count at the last reset
 * @idle: perf_direct::idle
 * @set: its set
 * @page: its mapped page in each group, which are numbered from 1
 */
struct direct_event {
	uint64_t owner;
	struct rseq_area *rseq;
	const uint64_t *nr_groups;
	const uint64_t *base;
	uint64_t *idle;
	const struct set *set;
	struct perf_event_mmap_page *page[1 + MAX_GROUPS];
};

/**
 * struct perf_direct - perf_set::direct
 * @nr_groups: how many an event is in if it counts everywhere; zero in a forked child
 * @idle: for each group, how long it has been enabled while no group ran, as
 *	last found harmless
 * @event: for each of the set's
 */
struct perf_direct {
	uint64_t *nr_groups;
	uint64_t idle[1 + MAX_GROUPS];
	struct direct_event event[];
};

/* @group is the one that was counting, and @idle is as in struct perf_direct. */
struct reading {
	uint64_t count;
	uint64_t group;
	uint64_t idle;
};

#define PAGE(member) "i"(offsetof(struct perf_event_mmap_page, member))

/* A case of the jump table in try_read(), five instructions long. */
/* clang-format off */
#define READ_COUNTER(name) \
	"	hint	#36\n" /* bti j */ \
	"	cbz	%w[fenced], 9f\n" \
	"	isb\n" \
	"9:	mrs	%[value], " name "\n" \
	"	b	5f\n"
/* clang-format on */

/*
 * False if no page names a counter, or the thread was disturbed. Short of a context switch,
 * which restarts the sequence, only the page of the group that is counting can change. Its
 * lock and index are read as one word. This takes as many instructions on every type of core.
 */
static inline __attribute__((__always_inline__)) bool try_read(const struct direct_event *event,
							       struct reading *reading, bool fenced)
{
	uint64_t sum = 0, running = 0, head = 0, here = 0, n, page, a, b, value;

	/* clang-format off */
	__asm__ __volatile__(
		"	.pushsection .data.rel.ro, \"aw\"\n"
		"	.balign	32\n"
		"1:	.long	0, 0\n" /* struct rseq_cs */
		"	.quad	2f, 6f - 2f, 7f\n"
		"	.popsection\n"
		"	adrp	%[a], 1b\n"
		"	add	%[a], %[a], :lo12:1b\n"
		"	str	%[a], %[current]\n"
		"2:	ldr	%[n], %[nr_groups]\n"
		"	cbz	%[n], 7f\n"

		"3:	ldr	%[page], [%[pages], %[n], lsl #3]\n"
		"	ldp	%[a], %[b], [%[page], %[lock]]\n" /* and the offset */
		"	add	%[sum], %[sum], %[b]\n"
		"	ldr	%[b], [%[page], %[time_running]]\n"
		"	add	%[running], %[running], %[b]\n"
		"	tst	%[a], #0xffffffff00000000\n"
		"	csel	%[head], %[a], %[head], ne\n"
		"	csel	%[here], %[n], %[here], ne\n"
		"	subs	%[n], %[n], #1\n"
		"	b.ne	3b\n"

		"	lsr	%[a], %[head], #32\n"
		"	sub	%[a], %[a], #1\n"
		"	cmp	%[a], #31\n"
		"	b.hi	7f\n"
		"	adr	%[b], 4f\n"
		"	add	%[a], %[a], %[a], lsl #2\n"
		"	add	%[b], %[b], %[a], lsl #2\n"
		"	br	%[b]\n"
		"4:	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,"
				  "16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
		READ_COUNTER("pmevcntr\\n\\()_el0")
		"	.endr\n"
		READ_COUNTER("pmccntr_el0")

		"5:	ldr	%[page], [%[pages], %[here], lsl #3]\n"
		"	ldrh	%w[n], [%[page], %[pmc_width]]\n"
		"	ldr	%[b], [%[page], %[time_enabled]]\n"
		"	ldr	%[a], [%[page], %[lock]]\n"
		"6:	b	8f\n"
		"	.inst	%c[signature]\n"
		"7:	mvn	%[a], %[head]\n"
		"8:	str	xzr, %[current]\n"
		: [sum] "+&r"(sum), [running] "+&r"(running), [head] "+&r"(head),
		  [here] "+&r"(here), [n] "=&r"(n), [page] "=&r"(page), [a] "=&r"(a), [b] "=&r"(b),
		  [value] "=&r"(value), [current] "=Q"(event->rseq->rseq_cs)
		: [nr_groups] "Q"(*event->nr_groups), [pages] "r"(event->page), [lock] PAGE(lock),
		  [time_running] PAGE(time_running), [time_enabled] PAGE(time_enabled),
		  [pmc_width] PAGE(pmc_width), [signature] "i"((uint64_t)RSEQ_SIGNATURE),
		  [fenced] "rZ"((uint32_t)fenced)
		: "cc", "memory");
	/* clang-format on */
	if (a != head)
		return false;
	n = -n % 64;
	reading->count = since(sum + ((int64_t)(value << n) >> n), READ_ONCE(*event->base));
	reading->group = here;
	reading->idle = b - running;
	return true;
}

/*
 * An event that lost its counter on another core type says nothing of it on
 * its page. But the thread then ran while no page was counting, so ask the
 * kernel whenever that time changes.
 */
static bool nothing_lost(const struct direct_event *event, const struct reading *reading)
{
	uint64_t counts[PMUUSER_MAX_EVENTS];

	if (reading->idle != event->idle[reading->group] &&
	    pmuuser__read_all_slowly(&event->set->head, counts))
		return false;
	event->idle[reading->group] = reading->idle;
	return true;
}

static bool read_event(const struct direct_event *event, uint64_t *count, bool fenced)
{
	struct reading reading;

	for (unsigned int tries = 0; tries < MAX_TRIES; tries++) {
		if (try_read(event, &reading, fenced)) {
			*count = reading.count;
			return nothing_lost(event, &reading);
		}
	}
	return false;
}

/* Or its copy in a forked child. See pmuuser__thread_token(). */
static bool is_owner(const struct direct_event *event)
{
	const char *place = (char *)__builtin_thread_pointer() + (uint32_t)event->owner;

	return *(const uint64_t *)place == event->owner;
}

static __attribute__((__noinline__)) uint64_t read_again(const struct direct_event *event)
{
	uint64_t count;

	if (is_owner(event) && read_event(event, &count, false))
		return count;
	return pmuuser__read_slowly(event->set, event - perf_of(event->set)->direct->event);
}

static uint64_t read_one(const void *arg)
{
	const struct direct_event *event = arg;
	struct reading reading;

	if (is_owner(event) && try_read(event, &reading, false) &&
	    reading.idle == event->idle[reading.group])
		return reading.count;
	return read_again(event);
}

static int read_events(const struct pmuuser *head, uint64_t *counts, bool fenced)
{
	const struct set *set = to_set(head);
	const struct direct_event *events = perf_of(set)->direct->event;
	bool done = is_owner(events);

	for (unsigned int i = 0; done && i < set->events->count; i++)
		done = read_event(&events[i], &counts[i], fenced);
	return done ? 0 : pmuuser__read_all_slowly(head, counts);
}

static int read_all(const struct pmuuser *head, uint64_t *counts)
{
	return read_events(head, counts, false);
}

static int read_all_fenced(const struct pmuuser *head, uint64_t *counts)
{
	return read_events(head, counts, true);
}

/* A word that a forked child finds to be zero, or NULL. */
static uint64_t *map_word(uint64_t value)
{
	uint64_t *word = mmap(NULL, sizeof(*word), PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (word == MAP_FAILED)
		return NULL;
	*word = value;
	if (!madvise(word, sizeof(*word), MADV_WIPEONFORK))
		return word;
	munmap(word, sizeof(*word));
	return NULL;
}

static void free_direct(struct perf_direct *direct)
{
	if (direct && direct->nr_groups)
		munmap(direct->nr_groups, sizeof(*direct->nr_groups));
	free(direct);
}

bool pmuuser__perf_direct_init(struct set *set)
{
	struct perf_direct *direct;
	unsigned int nr_groups = 0;
	struct rseq_area *rseq;

	for (unsigned int type = 0; type < set->machine->nr_types; type++)
		for_each_binding(cpu, &set->machine->types[type])
			nr_groups++;
	if (!set->machine->family->user_access || nr_groups > MAX_GROUPS ||
	    pmuuser__read_number("/proc/sys/kernel/perf_user_access", 0) != 1)
		return false;

	direct = calloc(1, sizeof(*direct) + set->events->count * sizeof(direct->event[0]));
	if (direct)
		direct->nr_groups = map_word(nr_groups);
	rseq = direct && direct->nr_groups ? pmuuser__rseq_get() : NULL;
	if (!rseq) {
		free_direct(direct);
		return false;
	}
	for (unsigned int i = 0; i < set->events->count; i++)
		direct->event[i] = (struct direct_event){ .owner = set->owner,
							  .rseq = rseq,
							  .nr_groups = direct->nr_groups,
							  .base = &perf_of(set)->base[i].total,
							  .idle = direct->idle,
							  .set = set };
	perf_of(set)->direct = direct;
	return true;
}

void pmuuser__perf_direct_ask(struct perf_event_attr *attr)
{
	attr->config1 |= CONFIG1_RDPMC;
}

/* @fd is in the newest group. This fails past the user's share of locked memory, and the event is then read by syscall. */
void pmuuser__perf_direct_map(struct set *set, unsigned int event, int fd)
{
	void *page = mmap(NULL, pmuuser__page_size(), PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);

	if (page != MAP_FAILED)
		perf_of(set)->direct->event[event].page[perf_of(set)->nr_groups] = page;
}

void pmuuser__perf_direct_bind(struct set *set)
{
	const struct perf_direct *direct = perf_of(set)->direct;

	for (unsigned int i = 0; i < set->events->count; i++) {
		const struct direct_event *event = &direct->event[i];
		bool readable = true;

		for (unsigned int group = 1; group <= *direct->nr_groups; group++)
			readable &= event->page[group] && event->page[group]->cap_user_rdpmc;
		if (!readable)
			continue;
		set->head.read[i] = (struct pmuuser_reader){ read_one, event };
		set->head.raw[i] = set->head.read[i];
		set->direct |= BIT(i);
	}
	if (set_is_all_direct(set)) {
		set->head.read_all = read_all;
		set->read_fenced = read_all_fenced;
	}
}

void pmuuser__perf_direct_close(struct set *set)
{
	struct perf_direct *direct = perf_of(set)->direct;

	if (!direct)
		return;
	if (*direct->nr_groups && is_owner(direct->event))
		pmuuser__rseq_put(direct->event->rseq);
	for (unsigned int i = 0; i < set->events->count; i++)
		for (unsigned int group = 1; group <= *direct->nr_groups; group++)
			if (direct->event[i].page[group])
				munmap(direct->event[i].page[group], pmuuser__page_size());
	free_direct(direct);
}

#else /* every read is a syscall */

bool pmuuser__perf_direct_init(struct set *set)
{
	(void)set;
	return false;
}

void pmuuser__perf_direct_ask(struct perf_event_attr *attr)
{
	(void)attr;
}

void pmuuser__perf_direct_map(struct set *set, unsigned int event, int fd)
{
	(void)set, (void)event, (void)fd;
}

void pmuuser__perf_direct_bind(struct set *set)
{
	(void)set;
}

void pmuuser__perf_direct_close(struct set *set)
{
	(void)set;
}

#endif

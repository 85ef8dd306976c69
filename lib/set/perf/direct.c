// SPDX-License-Identifier: MIT
/*
 * Reading stock perf events with mrs, where kernel.perf_user_access allows.
 *
 * perf's mapped page names the counter that an event is in just now. A thread
 * that moves between reading that and the mrs may land on a core with no such
 * counter, or with EL0 access off, and die of SIGILL. So those two steps are a
 * restartable sequence, and a thread that has no rseq reads by syscall. So is
 * every other look at a page: a child that a signal handler forks has none.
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
 * struct perf_direct - what the owner reads; all zero in a forked child
 * @owner: set::owner
 * @rseq: the owner's area
 * @nr_groups: how many an event is in if it counts everywhere
 * @page: each event's mapped page in each group
 * @idle: for each group, how long it has been enabled while no group ran, as
 *	last found harmless
 */
struct perf_direct {
	uint64_t owner;
	struct rseq_area *rseq;
	unsigned int nr_groups;
	struct perf_event_mmap_page *page[PMUUSER_MAX_EVENTS][MAX_GROUPS];
	uint64_t idle[MAX_GROUPS];
};

/* The start of struct perf_event_mmap_page. */
struct page_head {
	uint64_t versions;
	uint32_t lock;
	uint32_t index;
	int64_t offset;
	uint64_t time_enabled;
	uint64_t time_running;
	uint64_t capabilities;
	uint16_t pmc_width;
} __attribute__((__aligned__(16)));

/* clang-format off */
/* Load the page's address into %[scratch], and run @body. It ends at 4, or gives up at 5. */
#define ON_PAGE(body)						\
	"	.pushsection .data.rel.ro, \"aw\"\n"		\
	"	.balign	32\n"					\
	"1:	.long	0, 0\n" /* struct rseq_cs */		\
	"	.quad	2f, 4f - 2f, 5f\n"			\
	"	.popsection\n"					\
	"	mov	%[done], #0\n"				\
	"	adrp	%[scratch], 1b\n"			\
	"	add	%[scratch], %[scratch], :lo12:1b\n"	\
	"	str	%[scratch], %[current]\n"		\
	"2:	ldr	%[scratch], %[page]\n"			\
	"	cbz	%[scratch], 5f\n"			\
	body							\
	"4:	mov	%[done], #1\n"				\
	"	b	5f\n"					\
	"	.inst	%c[signature]\n"			\
	"5:	str	xzr, %[current]\n"
/* clang-format on */

/* False if there is no page, or the thread was preempted. */
static inline bool copy_head(struct rseq_area *rseq, struct perf_event_mmap_page *const *page,
			     struct page_head *head)
{
	uint64_t done, scratch, a, b;

	/* clang-format off */
	__asm__ __volatile__(ON_PAGE(
		"	.irp	at, 8, 24, 40\n"
		"	ldp	%[a], %[b], [%[scratch], #\\at]\n"
		"	stp	%[a], %[b], [%[head], #\\at]\n"
		"	.endr\n")
		: [done] "=&r"(done), [scratch] "=&r"(scratch), [a] "=&r"(a), [b] "=&r"(b),
		  [current] "+Q"(rseq->rseq_cs), "=m"(*head)
		: [page] "Q"(*page), [head] "r"(head), [signature] "i"((uint64_t)RSEQ_SIGNATURE)
		: "memory");
	/* clang-format on */
	return done;
}

/* Read the counter that the page names. False also if it names none. */
static __attribute__((__noinline__)) bool
read_counter(struct rseq_area *rseq, struct perf_event_mmap_page *const *page, uint64_t *value)
{
	uint64_t done, result, scratch;

	/* clang-format off */
	__asm__ __volatile__(ON_PAGE(
		"	ldr	%w[result], [%[scratch], %[index]]\n"
		"	sub	%w[result], %w[result], #1\n"
		"	cmp	%w[result], #31\n"
		"	b.hi	5f\n"
		"	adr	%[scratch], 3f\n"
		"	add	%[result], %[result], %[result], lsl #1\n"
		"	add	%[scratch], %[scratch], %[result], lsl #2\n"
		"	br	%[scratch]\n"
		"3:	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,"
				  "16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
		"	hint	#36\n" /* bti j */
		"	mrs	%[result], pmevcntr\\n\\()_el0\n"
		"	b	4f\n"
		"	.endr\n"
		"	hint	#36\n"
		"	mrs	%[result], pmccntr_el0\n"
		"	b	4f\n")
		: [done] "=&r"(done), [result] "=&r"(result), [scratch] "=&r"(scratch),
		  [current] "+Q"(rseq->rseq_cs)
		: [page] "Q"(*page), [index] "i"(offsetof(struct page_head, index)),
		  [signature] "i"((uint64_t)RSEQ_SIGNATURE)
		: "cc", "memory");
	/* clang-format on */
	*value = result;
	return done;
}

/*
 * An event that lost its counter on another core type says nothing of it on
 * its page. But the thread then ran while no page was counting, so ask the
 * kernel whenever that time changes.
 */
static bool nothing_lost(const struct set *set, uint64_t *known_idle, uint64_t idle)
{
	uint64_t counts[PMUUSER_MAX_EVENTS];

	if (idle != *known_idle && pmuuser__read_all_slowly(&set->head, counts))
		return false;
	*known_idle = idle;
	return true;
}

static bool read_event(const struct set *set, unsigned int event, uint64_t *count)
{
	const struct perf_set *perf = perf_of(set);
	struct perf_event_mmap_page *const *pages = perf->direct->page[event];
	struct rseq_area *rseq = READ_ONCE(perf->direct->rseq);
	unsigned int nr_groups = perf->direct->nr_groups;

	for (unsigned int tries = 0; rseq && tries < MAX_TRIES; tries++) {
		uint64_t sum = 0, base = 0, running = 0, idle, value;
		unsigned int here = 0, shift;
		bool steady = true, done;
		struct page_head head = {};
		uint32_t locks = 0;

		for (unsigned int type = 0; type < set->machine->nr_types; type++)
			base += READ_ONCE(perf->base[event][type]);
		for (unsigned int group = 0; group < nr_groups; group++) {
			steady &= copy_head(rseq, &pages[group], &head);
			locks += head.lock;
			sum += head.offset;
			running += head.time_running;
			here |= group * !!head.index;
		}
		done = read_counter(rseq, &pages[here], &value);
		steady &= copy_head(rseq, &pages[here], &head);
		idle = head.time_enabled - running;
		shift = (64 - head.pmc_width) % 64;
		for (unsigned int group = 0; group < nr_groups; group++) {
			steady &= copy_head(rseq, &pages[group], &head);
			locks -= head.lock;
		}
		if (!steady || locks)
			continue;

		*count = since(sum + ((int64_t)(value << shift) >> shift), base);
		return done && nothing_lost(set, &perf->direct->idle[here], idle);
	}
	return false;
}

static bool is_owner(const struct set *set)
{
	return perf_of(set)->direct->owner == pmuuser__thread_token();
}

/* @arg is the event's entry in pmuuser::read. */
static uint64_t read_one(const void *arg)
{
	const struct set *set = set_holding(arg);
	unsigned int event = (const struct pmuuser_reader *)arg - set->head.read;
	uint64_t count;

	if (is_owner(set) && read_event(set, event, &count))
		return count;
	return pmuuser__read_slowly(set, event);
}

static int read_all(const struct pmuuser *head, uint64_t *counts)
{
	const struct set *set = to_set(head);
	bool done = is_owner(set);

	for (unsigned int i = 0; done && i < set->events->count; i++)
		done = read_event(set, i, &counts[i]);
	return done ? 0 : pmuuser__read_all_slowly(head, counts);
}

bool pmuuser__perf_direct_init(struct set *set)
{
	struct perf_direct *direct;
	unsigned int nr_groups = 0;

	for (unsigned int type = 0; type < set->machine->nr_types; type++)
		for_each_binding(cpu, &set->machine->types[type])
			nr_groups++;
	if (!set->machine->family->user_access || nr_groups > MAX_GROUPS ||
	    pmuuser__read_number("/proc/sys/kernel/perf_user_access", 0) != 1)
		return false;

	direct = mmap(NULL, sizeof(*direct), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		      -1, 0);
	if (direct == MAP_FAILED)
		return false;
	if (!madvise(direct, sizeof(*direct), MADV_WIPEONFORK))
		direct->rseq = pmuuser__rseq_get();
	if (!direct->rseq) {
		munmap(direct, sizeof(*direct));
		return false;
	}
	direct->owner = set->owner;
	direct->nr_groups = nr_groups;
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
		perf_of(set)->direct->page[event][perf_of(set)->nr_groups - 1] = page;
}

void pmuuser__perf_direct_bind(struct set *set)
{
	const struct perf_direct *direct = perf_of(set)->direct;

	for (unsigned int i = 0; i < set->events->count; i++) {
		bool readable = true;

		for (unsigned int group = 0; group < direct->nr_groups; group++)
			readable &= direct->page[i][group] &&
				    direct->page[i][group]->cap_user_rdpmc;
		if (!readable)
			continue;
		set->head.read[i] = (struct pmuuser_reader){ read_one, &set->head.read[i] };
		set->head.raw[i] = set->head.read[i];
		set->direct |= BIT(i);
		if (set_is_all_direct(set))
			set->head.read_all = read_all;
	}
}

void pmuuser__perf_direct_close(struct set *set)
{
	struct perf_direct *direct = perf_of(set)->direct;

	if (!direct)
		return;
	if (is_owner(set))
		pmuuser__rseq_put(direct->rseq);
	for (unsigned int i = 0; i < set->events->count; i++)
		for (unsigned int group = 0; group < MAX_GROUPS; group++)
			if (direct->page[i][group])
				munmap(direct->page[i][group], pmuuser__page_size());
	munmap(direct, sizeof(*direct));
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

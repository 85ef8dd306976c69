// SPDX-License-Identifier: MIT
/* Handing counts to a telemetry thread without interrupting their owner. */
#include <errno.h>

#include "base/util.h"
#include "set/page.h"
#include "set/set.h"

/* For a reader that a debugger steps while the owner runs on. See PAGE_TRIES. */
#define PUBLICATION_TRIES 256

int pmuuser_publish(struct pmuuser *head)
{
	struct set *set = to_set(head);
	struct set_publication *next = &set->published[(set->publications + 1) % 2];
	uint64_t counts[PMUUSER_MAX_EVENTS];
	unsigned int tries = 0;
	uint32_t seq;
	int ret;

	if (set->owner != pmuuser__thread_token())
		return pmuuser__fail(EPERM, "only the thread that opened a set may publish it");

	/* A read through the kernel updates the page, which is then the newer. */
	do {
		seq = set->page ? page_read_begin(set->page) : 0;
		ret = pmuuser_read_all(head, counts);
		if (ret)
			return ret;
	} while (set->page && set_is_read_in_place(set) && page_read_retry(set->page, seq, &tries));

	/* A reader that sees any of these stores must see the last publication's number. */
	__atomic_thread_fence(__ATOMIC_RELEASE);
	WRITE_ONCE(next->page_seq, seq);
	for (unsigned int i = 0; i < set->events->count; i++)
		WRITE_ONCE(next->counts[i], counts[i]);
	__atomic_store_n(&set->publications, set->publications + 1, __ATOMIC_RELEASE);
	return 0;
}

/* Returns the page's sequence number when they were published. */
static uint32_t copy_published(const struct set *set, uint64_t *counts)
{
	const struct set_publication *last;
	unsigned int tries = 0;
	uint64_t number;
	uint32_t seq;

	do {
		number = __atomic_load_n(&set->publications, __ATOMIC_ACQUIRE);
		last = &set->published[number % 2];
		seq = READ_ONCE(last->page_seq);
		for (unsigned int i = 0; i < set->events->count; i++)
			counts[i] = READ_ONCE(last->counts[i]);
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (READ_ONCE(set->publications) != number && ++tries < PUBLICATION_TRIES);
	return seq;
}

int pmuuser_snapshot(const struct pmuuser *head, uint64_t *counts)
{
	const struct set *set = to_set(head);
	const struct pmuuser_page *page = set->page;
	unsigned int tries = 0;
	uint32_t seq;

	if (!set->owner)
		return pmuuser__fail(EINVAL, "an attached set has no snapshots; use "
					     "pmuuser_read_all()");
	if (!page) {
		copy_published(set, counts);
		return 0;
	}
	if (page_is_foreign(page))
		return pmuuser__fail(EPERM, "a forked child cannot take a snapshot of its parent's "
					    "set; use pmuuser_read_all()");

	do {
		seq = page_read_begin(page);
		if (copy_published(set, counts) != seq)
			for (unsigned int i = 0; i < set->events->count; i++)
				counts[i] = READ_ONCE(page->event[i].saved);
	} while (page_read_retry(page, seq, &tries));
	return 0;
}

/* SPDX-License-Identifier: MIT */
/* Taking a consistent copy from the module's page, in any thread. */
#ifndef PMUUSER_LIB_SET_PAGE_H
#define PMUUSER_LIB_SET_PAGE_H

#include <stdbool.h>
#include <stdint.h>

#include <pmuuser_uapi.h>

static inline uint32_t page_read_begin(const struct pmuuser_page *page)
{
	return __atomic_load_n(&page->seq, __ATOMIC_ACQUIRE);
}

static inline bool page_read_retry(const struct pmuuser_page *page, uint32_t seq)
{
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return seq & 1 || __atomic_load_n(&page->seq, __ATOMIC_RELAXED) != seq;
}

/* The page of a set that was opened before a fork, seen from the child. */
static inline bool page_is_foreign(const struct pmuuser_page *page)
{
	return !page->size;
}

#endif /* PMUUSER_LIB_SET_PAGE_H */

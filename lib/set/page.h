/* SPDX-License-Identifier: MIT */
/* Taking a consistent copy from the module's page, in any thread. */
#ifndef PMUUSER_LIB_SET_PAGE_H
#define PMUUSER_LIB_SET_PAGE_H

#include <stdbool.h>
#include <stdint.h>

#include <pmuuser_uapi.h>

/*
 * A debugger's single step is a context switch, and so rewrites the page. After
 * this many tries a reader settles for fields that are each true, though not of
 * one instant.
 */
#define PAGE_TRIES 8

static inline uint32_t page_read_begin(const struct pmuuser_page *page)
{
	uint32_t seq;

	/* The kernel is writing on another CPU, and waits for nothing meanwhile. */
	do
		seq = __atomic_load_n(&page->seq, __ATOMIC_ACQUIRE);
	while (seq & 1);
	return seq;
}

/* *@tries starts at zero, and ends at PAGE_TRIES if no copy was consistent. */
static inline bool page_read_retry(const struct pmuuser_page *page, uint32_t seq,
				   unsigned int *tries)
{
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return __atomic_load_n(&page->seq, __ATOMIC_RELAXED) != seq && ++*tries < PAGE_TRIES;
}

/* The page of a set that was opened before a fork, seen from the child. */
static inline bool page_is_foreign(const struct pmuuser_page *page)
{
	return !__atomic_load_n(&page->size, __ATOMIC_RELAXED);
}

#endif /* PMUUSER_LIB_SET_PAGE_H */

/* SPDX-License-Identifier: MIT */
/* Memory that is freed all at once. It owes nothing to malloc(), so a signal handler can have it. */
#ifndef PMUUSER_LIB_BASE_ARENA_H
#define PMUUSER_LIB_BASE_ARENA_H

#include <stddef.h>

/* Zeros are an empty one. */
struct arena {
	struct arena_chunk *chunk;
	size_t used;
};

/* Returns @size bytes of zeros, or NULL. */
void *pmuuser__arena_take(struct arena *arena, size_t size);
/* @arena may itself be in that memory. */
void pmuuser__arena_free(const struct arena *arena);

/*
 * Opening and closing a set use the four below. They are libc's, except while the calling
 * thread has lent them an arena. Lending NULL ends that.
 */
void pmuuser__arena_lend(struct arena *arena);
struct arena *pmuuser__arena_lent(void);

void *pmuuser__zalloc(size_t size);
void *pmuuser__realloc(void *old, size_t size);
char *pmuuser__strdup(const char *text);
void pmuuser__free(void *memory);

#endif /* PMUUSER_LIB_BASE_ARENA_H */

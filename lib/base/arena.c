// SPDX-License-Identifier: MIT
/* Memory that is freed all at once. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/arena.h"

#define ALIGNMENT 16
#define FIRST_CHUNK ((size_t)64 << 10)
#define LARGEST_CHUNK ((size_t)4 << 20)

/* The start of each mapping. */
struct arena_chunk {
	struct arena_chunk *older;
	size_t size;
};

static __thread struct arena *lent __attribute__((__tls_model__("initial-exec")));

void *pmuuser__arena_take(struct arena *arena, size_t size)
{
	struct arena_chunk *chunk = arena->chunk;

	if (size > PTRDIFF_MAX / 2)
		return NULL;
	size = roundup(size, ALIGNMENT);
	if (!chunk || size > chunk->size - arena->used) {
		size_t usual = chunk ? MIN(2 * chunk->size, LARGEST_CHUNK) : FIRST_CHUNK;
		size_t bytes = MAX(usual, ALIGNMENT + size);

		chunk = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			     0);
		if (chunk == MAP_FAILED)
			return NULL;
		*chunk = (struct arena_chunk){ arena->chunk, bytes };
		*arena = (struct arena){ chunk, ALIGNMENT };
	}
	arena->used += size;
	return (char *)chunk + arena->used - size;
}

void pmuuser__arena_free(const struct arena *arena)
{
	for (struct arena_chunk *chunk = arena->chunk, *older; chunk; chunk = older) {
		older = chunk->older;
		munmap(chunk, chunk->size);
	}
}

void pmuuser__arena_lend(struct arena *arena)
{
	lent = arena;
}

struct arena *pmuuser__arena_lent(void)
{
	return lent;
}

void *pmuuser__zalloc(size_t size)
{
	return lent ? pmuuser__realloc(NULL, size) : calloc(1, size);
}

/* In an arena, each piece follows its size. */
void *pmuuser__realloc(void *old, size_t size)
{
	size_t *fresh;

	if (!lent)
		return realloc(old, size);
	fresh = pmuuser__arena_take(lent, ALIGNMENT + size);
	if (!fresh)
		return NULL;
	fresh += ALIGNMENT / sizeof(*fresh);
	fresh[-1] = size;
	return old ? memcpy(fresh, old, MIN(size, ((size_t *)old)[-1])) : fresh;
}

char *pmuuser__strdup(const char *text)
{
	size_t size = strlen(text) + 1;
	char *copy = pmuuser__realloc(NULL, size);

	return copy ? memcpy(copy, text, size) : NULL;
}

void pmuuser__free(void *memory)
{
	if (!lent)
		free(memory);
}

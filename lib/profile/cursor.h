/* SPDX-License-Identifier: MIT */
/* Taking bytes apart without reading past their end. Ask about an overrun once, afterwards. */
#ifndef PMUUSER_LIB_PROFILE_CURSOR_H
#define PMUUSER_LIB_PROFILE_CURSOR_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct cursor {
	const uint8_t *at;
	size_t left;
	bool overrun;
};

/* Pass over @count things of @size bytes, and return the first, or NULL. */
static inline const void *take(struct cursor *cursor, uint64_t count, size_t size)
{
	const void *start = cursor->at;

	if (count > cursor->left / size) {
		*cursor = (struct cursor){ cursor->at, 0, true };
		return NULL;
	}
	if (count)
		cursor->at += count * size;
	cursor->left -= count * size;
	return start;
}

/* What is not there is zero. None of these needs to be aligned. */
static inline void take_copy(struct cursor *cursor, void *to, size_t size)
{
	const void *from = take(cursor, 1, size);

	if (from)
		memcpy(to, from, size);
	else
		memset(to, 0, size);
}

static inline uint64_t take_word(struct cursor *cursor)
{
	uint64_t word;

	take_copy(cursor, &word, sizeof(word));
	return word;
}

static inline uint32_t take_half(struct cursor *cursor)
{
	uint32_t half;

	take_copy(cursor, &half, sizeof(half));
	return half;
}

/* The next @size bytes, to be taken apart by themselves. */
static inline struct cursor take_part(struct cursor *cursor, uint64_t size)
{
	const uint8_t *start = take(cursor, size, 1);

	return (struct cursor){ start, start ? size : 0, cursor->overrun };
}

/* A text that ends within the next @size bytes, or else "". */
static inline const char *take_text(struct cursor *cursor, uint64_t size)
{
	const char *text = take(cursor, size, 1);

	if (text && memchr(text, 0, size))
		return text;
	*cursor = (struct cursor){ cursor->at, 0, true };
	return "";
}

/* A string of a perf.data is its room, and then its text. */
static inline const char *take_string(struct cursor *cursor)
{
	return take_text(cursor, take_half(cursor));
}

/* The other way. A failure is left in ferror(). */
static inline void add_word(FILE *data, uint64_t word)
{
	(void)fwrite(&word, sizeof(word), 1, data);
}

static inline void add_half(FILE *data, uint32_t half)
{
	(void)fwrite(&half, sizeof(half), 1, data);
}

#endif /* PMUUSER_LIB_PROFILE_CURSOR_H */

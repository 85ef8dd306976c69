/* SPDX-License-Identifier: GPL-2.0-only */
/* Choices that repeat for a seed. Each process has one stream. */
#ifndef SELFTESTS_RANDOM_H
#define SELFTESTS_RANDOM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif
#define PICK(array) ((array)[below(ARRAY_SIZE(array))])

/* Begin stream number @stream of @seed. */
void seed_choices(uint32_t seed, uint32_t stream);
/* Unlike random(), it has no lock for a forked child to find held. */
uint64_t random64(void);

static inline uint64_t below(uint64_t limit)
{
	return random64() % limit;
}

static inline bool one_in(unsigned int n)
{
	return !below(n);
}

#endif /* SELFTESTS_RANDOM_H */

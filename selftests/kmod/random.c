// SPDX-License-Identifier: GPL-2.0-only
#include <stdatomic.h>

#include "random.h"

static _Atomic uint64_t draws;

void seed_choices(uint32_t seed, uint32_t stream)
{
	draws = (uint64_t)seed << 32 | stream;
	draws = random64();
}

/* A counter through a few rounds of multiplying and folding. */
uint64_t random64(void)
{
	uint64_t value = ++draws;

	for (int round = 0; round < 3; round++) {
		value *= 0x9e3779b97f4a7c15;
		value ^= value >> 29;
	}
	return value;
}

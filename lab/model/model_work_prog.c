// SPDX-License-Identifier: GPL-2.0-only
/* Work for perf to look at: a quarter in one function and the rest in another. */
#include <stdlib.h>

#include "support.h"

static __attribute__((__noipa__)) void quarter(uint64_t rounds)
{
	stride(rounds);
}

static __attribute__((__noipa__)) void rest(uint64_t rounds)
{
	stride(3 * rounds);
}

/* Each unit of the argument is 1000 instructions. */
int main(int argc, char **argv)
{
	uint64_t rounds = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;

	quarter(rounds);
	rest(rounds);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/* The small benchmark of ../gate.sh, in C. */
#include <stdlib.h>

#include <pmuuser.h>

static unsigned char data[1010];
static uint64_t size, rounds, bytes, length;
static volatile uint32_t sink;

static void set_up(void *arg)
{
	const uint64_t *percent = arg;

	bytes = size * rounds;
	length = size * *percent / 100;
}

/* FNV-1a */
static void checksum(void *arg)
{
	uint32_t hash = 2166136261U;

	(void)arg;
	for (uint64_t round = 0; round < rounds; round++)
		for (uint64_t i = 0; i < length; i++)
			hash = (hash ^ data[i]) * 16777619U;
	sink = hash;
}

static void sum(void *arg)
{
	uint32_t total = 0;

	(void)arg;
	for (uint64_t round = 0; round < rounds; round++)
		for (uint64_t i = 0; i < size; i++)
			total += data[i];
	sink = total;
}

static void benchmarks(struct pmuuser_harness *harness)
{
	uint64_t percent = getenv("SLOWER") ? 101 : 100;

	for (size_t i = 0; i < sizeof(data); i++)
		data[i] = (unsigned char)i;
	pmuuser_harness_sweep(harness, "size", &size, (const uint64_t[]){ 500, 1000 }, 2);
	pmuuser_harness_sweep2(harness, "rounds", &rounds, (const uint64_t[]){ 1, 2 }, 2);
	pmuuser_harness_per(harness, "byte", &bytes);
	pmuuser_harness_setup(harness, set_up);
	pmuuser_harness_run(harness, "checksum", checksum, &percent);
	pmuuser_harness_run(harness, "sum", sum, &percent);
}

int main(int argc, char **argv)
{
	return pmuuser_harness_main(argc, argv, benchmarks);
}

// SPDX-License-Identifier: MIT
/* Two functions at each size and stride, with a ready-made main(). Try --help. */
#include <pmuuser.h>

static unsigned char data[16384];
static uint64_t size, stride;
static volatile unsigned int sink;

static void sum(void *arg)
{
	const unsigned char *bytes = arg;
	unsigned int total = 0;

	for (uint64_t i = 0; i < size; i += stride)
		total += bytes[i];
	sink = total;
}

static void hash(void *arg)
{
	const unsigned char *bytes = arg;
	unsigned int total = 0;

	for (uint64_t i = 0; i < size; i += stride)
		total = total * 31 + bytes[i];
	sink = total;
}

static void benchmarks(struct pmuuser_harness *harness)
{
	static const uint64_t sizes[] = { 64, 1024, 16384 }, strides[] = { 1, 4 };

	pmuuser_harness_sweep(harness, "size", &size, sizes, 3);
	pmuuser_harness_sweep2(harness, "stride", &stride, strides, 2);
	pmuuser_harness_per(harness, "byte", &size);
	pmuuser_harness_run(harness, "sum", sum, data);
	pmuuser_harness_run(harness, "hash", hash, data);
}

int main(int argc, char **argv)
{
	return pmuuser_harness_main(argc, argv, benchmarks);
}

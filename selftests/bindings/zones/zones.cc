// SPDX-License-Identifier: GPL-2.0-only
/* The scene that ../zones.sh describes, in C++. */
#include <cstdio>

#include <pmuuser.hpp>

static void spin(int rounds)
{
	while (rounds--)
		asm volatile("");
}

[[gnu::noinline]] static void nest()
{
	PMUUSER_ZONE("outer");
	{
		PMUUSER_ZONE("empty");
	}
	pmu::Zone named("built 1");
}

static void bench()
{
	pmu::Set set("instructions");
	uint64_t counts[3];

	for (uint64_t &count : counts) {
		count = set.read(0);
		for (int i = 0; i < 1000; i++) {
			PMUUSER_ZONE("bench");
		}
		count = set.read(0) - count;
	}
	/* Less the loop's own two. */
	printf("zone: %d\n", int(counts[2] / 1000) - 2);
}

int main(int argc, char **)
{
	if (argc > 1)
		return bench(), 0;
	for (int i = 0; i < 100; i++)
		nest();
	try {
		PMUUSER_ZONE("thrown");
		throw 1;
	} catch (int) {
	}
	for (int i = 0; i < 3; i++) {
		pmu::Zone light(std::string("light"));
	}
	pmu::Zone heavy("heavy");
	spin(1000000);
}

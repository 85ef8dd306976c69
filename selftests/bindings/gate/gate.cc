// SPDX-License-Identifier: GPL-2.0-only
/* The small benchmark of ../gate.sh, in C++. */
#include <cstdlib>
#include <numeric>

#include <pmuuser.hpp>

static void benchmarks(pmu::Harness &harness)
{
	uint64_t percent = std::getenv("SLOWER") ? 101 : 100, size, rounds, bytes, length;
	std::vector<unsigned char> data(1010);

	std::iota(data.begin(), data.end(), 0);
	harness.sweep("size", size, { 500, 1000 }).sweep2("rounds", rounds, { 1, 2 });
	harness.per("byte", bytes).setup([&] {
		bytes = size * rounds;
		length = size * percent / 100;
	});
	harness.run("checksum", [&] {
		uint32_t hash = 2166136261U;

		for (uint64_t round = 0; round < rounds; round++)
			for (uint64_t i = 0; i < length; i++)
				hash = (hash ^ data[i]) * 16777619U;
		return hash;
	});
	harness.run("sum", [&] {
		uint32_t total = 0;

		for (uint64_t round = 0; round < rounds; round++)
			total = std::accumulate(data.data(), data.data() + size, total);
		return total;
	});
}

int main(int argc, char **argv)
{
	return pmu::Harness::main(argc, argv, benchmarks);
}

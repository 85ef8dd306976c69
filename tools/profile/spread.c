// SPDX-License-Identifier: MIT
/* Percentiles, in memory that does not grow with the number of times. */
#include <string.h>

#include "tally.h"

/* Times that agree in so many leading bits share a bin. */
#define KEPT_BITS 8

struct bin {
	uint64_t longest;
	uint64_t count;
};

static uint64_t rounded(uint64_t time)
{
	int dropped = 64 - __builtin_clzll(time | 1) - KEPT_BITS;

	return dropped > 0 ? time >> dropped << dropped : time;
}

void spread_add(struct spread *spread, uint64_t time, uint64_t count)
{
	size_t low = 0, high = spread->count;
	uint64_t least = rounded(time);
	struct bin *bin;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (spread->bins[middle].longest < least)
			low = middle + 1;
		else
			high = middle;
	}
	spread->bins = with_entry(spread->bins, &spread->room, spread->count, sizeof(*bin));
	bin = &spread->bins[low];
	if (low == spread->count || rounded(bin->longest) != least) {
		memmove(bin + 1, bin, (spread->count++ - low) * sizeof(*bin));
		*bin = (struct bin){ 0 };
	}
	bin->count += count;
	if (time > bin->longest)
		bin->longest = time;
}

void spread_merge(struct spread *to, const struct spread *spread)
{
	for (size_t i = 0; i < spread->count; i++)
		spread_add(to, spread->bins[i].longest, spread->bins[i].count);
}

uint64_t spread_percentile(const struct spread *spread, unsigned int percent)
{
	uint64_t all = 0, seen = 0;

	for (size_t i = 0; i < spread->count; i++)
		all += spread->bins[i].count;
	for (size_t i = 0; i < spread->count; i++) {
		seen += spread->bins[i].count;
		if (100 * seen >= percent * all)
			return spread->bins[i].longest;
	}
	return 0;
}

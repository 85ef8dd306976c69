// SPDX-License-Identifier: MIT
/* Sorting the hardware's events by their names, so that one has the same topic on every core. */
#include "base/text.h"
#include "events/names.h"

/* The first that has the start of one of a name's words takes it. */
static const struct {
	const char *topic;
	const char *starts[14];
} topics[] = {
	{ "trace", { "trc", "trb", "cti", "sample", "etm", "ext", "brb" } },
	{ "pipeline", { "stall", "bubble", "flush", "map", "slot", "dep", "idr", "fetch" } },
	{ "tlb", { "tlb", "dtlb", "itlb", "utlb", "mmu", "walk", "ttbr" } },
	{ "branch", { "br", "pc", "bpu", "btb" } },
	{ "cache", { "cache", "l1", "l2", "l3", "ll", "snoop", "prefetch", "prf", "hwprf" } },
	{ "exception", { "exc_", "interrupt", "irq" } },
	{ "bus", { "bus" } },
	{ "memory", { "mem", "remote", "align", "unaligned", "atomic", "ldrex", "strex" } },
	{ "vector", { "sve", "ase", "simd", "fp", "vfp", "crypto" } },
	{ "instruction", { "inst", "spec", "retire", "uop", "op_" } },
	{ "cycle", { "cycle" } },
};

static size_t topic_of_word(const char *word)
{
	char first = fold(*word);

	for (size_t i = 0; i < ARRAY_SIZE(topics); i++)
		for (const char *const *start = topics[i].starts; *start; start++)
			if (**start == first && pmuuser__after(word, *start))
				return i;
	return ARRAY_SIZE(topics);
}

const char *pmuuser__topic_of(const char *name)
{
	size_t first = ARRAY_SIZE(topics);

	for (const char *word = name; *word; word++) {
		size_t topic = word == name || fold(word[-1]) == '-' ? topic_of_word(word) : first;

		first = topic < first ? topic : first;
	}
	return first < ARRAY_SIZE(topics) ? topics[first].topic : "other";
}

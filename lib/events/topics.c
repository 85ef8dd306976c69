// SPDX-License-Identifier: MIT
/* Sorting the hardware's events by their names, so that one has the same topic on every core. */
#include <string.h>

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

static bool has_word(const char *name, const char *start)
{
	for (; *name; name += strspn(name, "_-")) {
		if (pmuuser__after(name, start))
			return true;
		name += strcspn(name, "_-");
	}
	return false;
}

const char *pmuuser__topic_of(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(topics); i++)
		for (const char *const *start = topics[i].starts; *start; start++)
			if (has_word(name, *start))
				return topics[i].topic;
	return "other";
}

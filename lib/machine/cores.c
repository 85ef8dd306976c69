// SPDX-License-Identifier: MIT
/* Each arm64 core's own list of events, and what is known to be missing from it. */
#include <stdlib.h>

#include "base/text.h"
#include "machine/cores.h"

static uint64_t list_of(uint32_t midr)
{
	for (const struct listed_core *core = pmuuser__listed_cores; core->implementer; core++)
		if (core->implementer == MIDR_IMPLEMENTER(midr) && core->part == MIDR_PART(midr))
			return 1ULL << core->list;
	return 0;
}

void pmuuser__choose_lists(struct pmuuser__core_type *type)
{
	for (unsigned int i = 0; i < type->nr_midrs; i++) {
		uint64_t list = list_of(type->midrs[i]);

		type->lists |= list;
		type->has_unlisted |= !list;
	}
}

static int by_name(const void *name, const void *event)
{
	return pmuuser__compare_names(name, ((const struct listed_event *)event)->name);
}

const struct listed_event *pmuuser__find_listed(const char *name)
{
	const struct listed_event *event = bsearch(
		name, pmuuser__listed_events, pmuuser__nr_listed_events, sizeof(*event), by_name);

	while (event && event > pmuuser__listed_events && !by_name(name, event - 1))
		event--;
	return event;
}

static struct common_events common_in(uint64_t list)
{
	struct common_events events = { 0 };

	for (unsigned int i = 0; i < pmuuser__nr_listed_events; i++)
		if (pmuuser__listed_events[i].lists & list)
			add_common(&events, pmuuser__listed_events[i].code);
	return events;
}

/* Linux asks one CPU of a PMU what it has. If the others are unlike it, only their lists know. */
static void keep_those_of_all(const struct pmuuser__core_type *type, struct common_events *events)
{
	for (uint64_t lists = type->lists; lists; lists &= lists - 1) {
		struct common_events listed = common_in(lists & -lists);

		/* Some lists leave out the common events altogether. */
		if (!has_common(&listed, PMUV3_INST_RETIRED))
			continue;
		events->low &= listed.low;
		events->high &= listed.high;
	}
}

void pmuuser__find_lacking(struct pmuuser__core_type *type)
{
	struct common_events counted = type->shown;

	if (has_unlike_cores(type))
		keep_those_of_all(type, &counted);

	/* Only the events that Linux has names for are missed when they are not shown. */
	for (const struct native_entry *entry = pmuuser__pmuv3_events; entry->name; entry++)
		if (entry->code != PMUV3_CPU_CYCLES && !has_common(&counted, entry->code))
			add_common(&type->lacking, entry->code);
	/* This one counts nothing on its own. */
	add_common(&type->lacking, PMUV3_CHAIN);
}

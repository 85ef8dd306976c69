// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which counter each event gets, for life and on every core.
 *
 * Threads choose independently but in the same order, so that the union of their
 * slots, which perf's CPU-wide events have to do without, stays small.
 */
#include "claim.h"
#include "machine.h"

/* A bipartite matching of a set's counters to slots. */
struct matching {
	u64 eligible[PMUUSER_ABI_EVENTS];
	u8 holder[PMUUSER_SLOTS];
	u64 held;
	u64 tried;
};

/* Give @counter a free slot, or one whose holder can move. Each level uses up a slot. */
static bool place(struct matching *matching, unsigned int counter)
{
	const struct pmuuser_family *family = pmuuser_machine.family;
	u64 eligible = matching->eligible[counter];
	unsigned int slot;

	if (eligible & ~matching->held) {
		slot = family->prefer(eligible & ~matching->held);
		matching->held |= BIT(slot);
		matching->holder[slot] = counter;
		return true;
	}
	while (eligible & ~matching->tried) {
		slot = family->prefer(eligible & ~matching->tried);
		matching->tried |= BIT(slot);
		if (place(matching, matching->holder[slot])) {
			matching->holder[slot] = counter;
			return true;
		}
	}
	return false;
}

/* With no @only, a CPU has yet to come online, and could turn out to be of any type. */
static u64 eligible_on(const struct pmuuser_type *only, const struct pmuuser_counter *counter,
		       unsigned int index)
{
	const struct pmuuser_type *type;
	u64 slots = U64_MAX;

	for_each_core_type(type) {
		if (counter->types & BIT(index) && (!only || type == only))
			slots &= pmuuser_machine.family->eligible(type, counter->code[index]);
	}
	return slots;
}

/* The slots in which every one of its core types can count @counter, which is of @set. */
u64 pmuuser_eligible(const struct pmuuser_set *set, const struct pmuuser_counter *counter)
{
	const u8 *cpu_types = set->kind == PMUUSER_SET_DEVICE ? set->device.cpu_types : NULL;
	const struct pmuuser_type *type;
	u64 slots = U64_MAX;
	unsigned int cpu;

	if (cpu_types) {
		for_each_possible_cpu(cpu)
			slots &= eligible_on(pmuuser_type_of_cpu(cpu), counter, cpu_types[cpu]);
	} else {
		for_each_core_type(type)
			slots &= eligible_on(type, counter, type->index);
	}
	return slots;
}

/* Give each of the counters of @set one of the @available slots. */
int pmuuser_match(struct pmuuser_set *set, u64 available)
{
	struct matching matching = {};
	unsigned int i, slot;

	for (i = 0; i < set->nr_counters; i++) {
		matching.eligible[i] = pmuuser_eligible(set, &set->counters[i]);
		if (!matching.eligible[i]) {
			set->failed = i;
			return -EOPNOTSUPP;
		}
		matching.eligible[i] &= available;
	}
	for (i = 0; i < set->nr_counters; i++) {
		matching.tried = 0;
		if (!pmuuser_is_soft(&set->counters[i]) && !place(&matching, i)) {
			set->failed = i;
			return -ENOSPC;
		}
	}

	set->slots = matching.held;
	for_each_slot(slot, matching.held) {
		struct pmuuser_counter *counter = &set->counters[matching.holder[slot]];

		counter->slot = slot;
		counter->format = pmuuser_slot_format(slot);
	}
	return 0;
}

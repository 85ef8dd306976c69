// SPDX-License-Identifier: GPL-2.0-only
/* The count of one perf event, to and from its register. */
#include "counts.h"

void pmuuser_event_restore(struct pmuuser_set *set, struct pmuuser_bank *bank, unsigned int type)
{
	struct pmuuser_counter *counter = set->counters;
	u64 count = counter->count;

	if (set->shares) {
		counter->start = bank->reg[counter->slot].value;
	} else {
		/* A long period is served in pieces, each ending in an interrupt. */
		if (pmuuser_is_sampling(set))
			count = -min(pmuuser_sample_distance(&set->sampler), counter->format.keep);
		counter->start = pmuuser_to_register(counter, count);
		bank->reg[counter->slot].value = counter->start;
		bank->reg[counter->slot].config = counter->filter | counter->code[type];
		if (set->running)
			bank->running |= BIT(counter->slot);
	}

	/* perf's page gives the count less this as the offset. */
	if (set->rdpmc) {
		local64_set(&set->event->hw.prev_count, counter->start);
		perf_event_update_userpage(set->event);
	}
}

void pmuuser_event_save(struct pmuuser_set *set, const struct pmuuser_bank *bank, unsigned int type)
{
	struct pmuuser_counter *counter = set->counters;
	u64 gain = pmuuser_counter_gain(counter, bank);

	if (!gain || !(bank->running & BIT(counter->slot)) || (set->shares && !set->running))
		return;
	pmuuser_counter_add(counter, type, gain);
	local64_add(gain, &set->event->count);
	if (pmuuser_is_sampling(set) && !pmuuser_sample_account(&set->sampler, gain))
		set->running = false;
}

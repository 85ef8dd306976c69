// SPDX-License-Identifier: GPL-2.0-only
/* The counts that are off the fastest path: of events, of runs, and by core type. */
#include "compat.h"
#include "counts.h"
#include "machine.h"

void pmuuser_event_restore(struct pmuuser_set *set, struct pmuuser_bank *bank, unsigned int type)
{
	struct pmuuser_counter *counter = set->counters;
	u64 count = counter->count;

	/* A long period is served in pieces, each ending in an interrupt. */
	if (set->sampler.event)
		count = -min(pmuuser_sample_distance(&set->sampler), counter->format.keep);
	counter->start = pmuuser_to_register(counter, count);
	bank->reg[counter->slot].value = counter->start;
	bank->reg[counter->slot].config = counter->filter | counter->code[type];
	if (!set->sampler.spent)
		bank->running |= set->slots & set->counting;
}

void pmuuser_event_save(struct pmuuser_set *set, const struct pmuuser_bank *bank, unsigned int type)
{
	struct pmuuser_counter *counter = set->counters;
	u64 gain = pmuuser_counter_gain(counter, bank);

	if (!gain || !(bank->running & set->slots))
		return;
	pmuuser_counter_add(counter, type, gain);
	local64_add(gain, &set->event->count);
	if (set->sampler.event && !pmuuser_sample_account(&set->sampler, gain))
		set->counting = 0;
}

/* The access that the thread's stock events need, if they have asked for direct reads. */
static u8 readers_grant(const struct pmuuser_type *type)
{
	u64 slots = pmuuser_reader_slots(type), cycles = BIT(PMUUSER_SLOT_PMUV3_CYCLES);

	return (slots & cycles ? PMUUSER_GRANT_CYCLES : 0) |
	       (slots & ~cycles ? PMUUSER_GRANT_GENERAL : 0);
}

/* Until the set has counters, a read of any that is not a stock event's must trap. */
void pmuuser_run_restore(struct pmuuser_set *set, struct pmuuser_bank *bank)
{
	bank->grant |= set->slots ? PMUUSER_GRANT_ALL :
				    readers_grant(&pmuuser_machine.types[set->sched.type]);
	bank->virtual = true;
	bank->divided = set->run.divided;
	bank->selected = set->run.selected;
	pmuuser_set_restore(set, bank);
}

void pmuuser_run_save(struct pmuuser_set *set, const struct pmuuser_bank *bank)
{
	set->run.selected = bank->selected;
	set->run.overflowed |= bank->overflowed & set->slots;
	pmuuser_set_save(set, bank);
}

/* For the core type that the set's thread is now on. */
void pmuuser_page_put_split(const struct pmuuser_set *set)
{
	u64(*row)[PMUUSER_ABI_TYPES] = set->device.page->split;
	const struct pmuuser_counter *counter;

	for_each_counter(counter, set) {
		memcpy(*row, counter->split, sizeof(*row));
		(*row++)[set->sched.type] -= counter->count;
	}
}

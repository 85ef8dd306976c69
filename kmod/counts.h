/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A set's counts: to and from registers, and out to its page. Each switch runs
 * these, and in a hardened kernel a call costs as much as any of them.
 */
#ifndef PMUUSER_COUNTS_H
#define PMUUSER_COUNTS_H

#include "set.h"

void pmuuser_page_put_split(const struct pmuuser_set *set);

static __always_inline void pmuuser_page_begin(struct pmuuser_page *page)
{
	WRITE_ONCE(page->seq, page->seq + 1);
	/* Pairs with the barriers of a reader in another thread, as in a seqcount. */
	smp_wmb();
}

static __always_inline void pmuuser_page_end(struct pmuuser_page *page)
{
	/* The other half of the same pairing. */
	smp_store_release(&page->seq, page->seq + 1);
}

/* An offset depends on the count alone, so it is right for wherever the set is next loaded. */
static __always_inline void pmuuser_page_put_offset(struct pmuuser_page *page,
						    struct pmuuser_page_event *event,
						    const struct pmuuser_counter *counter,
						    u64 count)
{
	u64 offset = count - pmuuser_to_register(counter, count);

	if (unlikely(event->offset != offset)) {
		WRITE_ONCE(event->offset, offset);
		WRITE_ONCE(page->epoch, page->epoch + 1);
		WRITE_ONCE(page->stamp, page->stamp + 1);
	}
}

static __always_inline void pmuuser_page_put_counts(struct pmuuser_page *page,
						    const struct pmuuser_set *set)
{
	const struct pmuuser_counter *counter = set->counters, *end = counter + set->nr_counters;
	struct pmuuser_page_event *event = page->event;

	for (; counter < end; counter++, event++) {
		u64 count = counter->count;

		pmuuser_page_put_offset(page, event, counter, count);
		WRITE_ONCE(event->saved, count);
	}
}

static __always_inline void pmuuser_page_put_sched(struct pmuuser_page *page,
						   const struct pmuuser_set *set)
{
	const struct pmuuser_sched *sched = &set->sched;

	WRITE_ONCE(page->switches, sched->switches);
	if (unlikely(page->migrations != sched->migrations)) {
		WRITE_ONCE(page->migrations, sched->migrations);
		WRITE_ONCE(page->stamp, page->stamp + 1);
		if (page->type != sched->type)
			pmuuser_page_put_split(set);
	}
	WRITE_ONCE(page->cpu, sched->cpu);
	WRITE_ONCE(page->type, sched->type);
}

static __always_inline void pmuuser_set_publish(struct pmuuser_set *set)
{
	struct pmuuser_page *page = set->device.page;

	pmuuser_page_begin(page);
	pmuuser_page_put_counts(page, set);
	pmuuser_page_end(page);
}

/* Add the counters of a set that is not an event's to @bank. */
static __always_inline void pmuuser_set_restore(struct pmuuser_set *set, struct pmuuser_bank *bank)
{
	struct pmuuser_counter *counter = set->counters, *end = counter + set->nr_counters;
	unsigned int type = set->sched.type;
	u64 running = 0;

	for (; counter < end; counter++) {
		unsigned int slot = counter->slot, types = counter->types;
		u64 config = counter->filter | counter->code[type];
		u64 start = pmuuser_to_register(counter, counter->count);

		if (!types)
			continue;
		counter->start = start;
		bank->reg[slot].value = start;
		bank->reg[slot].config = config;
		running |= (u64)(types >> type & 1) << slot;
	}
	bank->running |= running & set->counting;
}

static __always_inline u64 pmuuser_counter_gain(const struct pmuuser_counter *counter,
						const struct pmuuser_bank *bank)
{
	return (bank->reg[counter->slot].value - counter->start) &
	       U64_MAX >> (64 - counter->format.page_width);
}

/* Take in what they have gained there. */
static __always_inline void pmuuser_set_save(struct pmuuser_set *set,
					     const struct pmuuser_bank *bank)
{
	struct pmuuser_counter *counter = set->counters, *end = counter + set->nr_counters;
	unsigned int type = set->sched.type;
	u64 running = bank->running;

	for (; counter < end; counter++) {
		if (!pmuuser_is_soft(counter) && running & BIT(counter->slot))
			pmuuser_counter_add(counter, type, pmuuser_counter_gain(counter, bank));
	}
}

void pmuuser_event_restore(struct pmuuser_set *set, struct pmuuser_bank *bank, unsigned int type);
void pmuuser_event_save(struct pmuuser_set *set, const struct pmuuser_bank *bank,
			unsigned int type);
void pmuuser_run_restore(struct pmuuser_set *set, struct pmuuser_bank *bank);
void pmuuser_run_save(struct pmuuser_set *set, const struct pmuuser_bank *bank);

u64 pmuuser_sample_distance(struct pmuuser_sampler *sampler);
bool pmuuser_sample_account(struct pmuuser_sampler *sampler, u64 gain);
bool pmuuser_sample_deliver(struct pmuuser_sampler *sampler, struct pt_regs *regs);
void pmuuser_sample_irq_enter(void);
void pmuuser_sample_irq_exit(void);

#endif /* PMUUSER_COUNTS_H */

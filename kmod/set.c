// SPDX-License-Identifier: GPL-2.0-only
/* A set's life, and its counts: to and from registers, and out to its page. */
#include <linux/gfp.h>
#include <linux/slab.h>

#include "set.h"

struct pmuuser_set *pmuuser_set_new(unsigned int nr_counters)
{
	struct pmuuser_counter *counter;
	struct pmuuser_set *set;

	set = kzalloc(struct_size(set, counters, nr_counters), GFP_KERNEL_ACCOUNT);
	if (!set)
		return NULL;
	INIT_LIST_HEAD(&set->on_cpu);
	raw_spin_lock_init(&set->lock);
	kref_init(&set->ref);
	init_waitqueue_head(&set->childless);
	set->oncpu = -1;
	set->sched.cpu = -1;
	set->failed = nr_counters;
	set->room = nr_counters;
	set->nr_counters = nr_counters;
	for_each_counter(counter, set)
		counter->slot = PMUUSER_SLOT_NONE;
	return set;
}

/* A new thread's copy of @parent, from zero and with no events yet. */
struct pmuuser_set *pmuuser_set_new_child(struct pmuuser_set *parent)
{
	struct pmuuser_set *set = pmuuser_set_new(parent->room);

	if (!set)
		return NULL;
	set->types = parent->types;
	set->for_perf = parent->for_perf;
	set->flexible = parent->flexible;
	set->confines = parent->confines;
	set->rdpmc = parent->rdpmc;
	set->grant = parent->grant;
	set->running = true;

	kref_get(&parent->ref);
	atomic_inc(&parent->children);
	set->parent = parent;
	return set;
}

/* The same events in the same slots. */
void pmuuser_set_copy_events(struct pmuuser_set *set, const struct pmuuser_set *like)
{
	unsigned int i;

	set->nr_counters = like->nr_counters;
	for (i = 0; i < set->nr_counters; i++) {
		const struct pmuuser_counter *from = &like->counters[i];
		struct pmuuser_counter *to = &set->counters[i];

		to->format = from->format;
		to->filter = from->filter;
		to->slot = from->slot;
		to->types = from->types;
		memcpy(to->code, from->code, sizeof(to->code));
	}
	set->slots = like->slots;
}

static void set_free(struct kref *ref)
{
	struct pmuuser_set *set = container_of(ref, struct pmuuser_set, ref);

	if (set->parent) {
		if (atomic_dec_and_test(&set->parent->children))
			wake_up_all(&set->parent->childless);
		pmuuser_set_put(set->parent);
	}
	kfree(set->vpmu);
	free_page((unsigned long)set->page);
	kfree(set);
}

void pmuuser_set_put(struct pmuuser_set *set)
{
	kref_put(&set->ref, set_free);
}

/* Add the set's counters to @bank, for a core of type @type. */
void pmuuser_set_restore(struct pmuuser_set *set, struct pmuuser_bank *bank, unsigned int type)
{
	struct pmuuser_counter *counter;

	bank->grant |= set->grant;
	bank->virtual |= !!set->vpmu;
	bank->divided |= set->divided;
	if (set->selected) {
		bank->selects = true;
		bank->selected = *set->selected;
	}
	for_each_counter(counter, set) {
		u64 count = counter->count;

		if (pmuuser_is_soft(counter))
			continue;
		if (set->shares) {
			counter->start = bank->reg[counter->slot].value;
			continue;
		}
		/* A long period is served in pieces, each ending in an interrupt. */
		if (pmuuser_is_sampling(set))
			count = -min(pmuuser_sample_distance(&set->sampler), counter->format.keep);

		counter->start = pmuuser_to_register(counter, count);
		bank->reg[counter->slot].value = counter->start;
		bank->reg[counter->slot].config = counter->filter | counter->code[type];
		if (set->running && counter->types & BIT(type))
			bank->running |= BIT(counter->slot) & ~set->stopped;
	}

	/* perf's page gives the count less this as the offset. */
	if (set->rdpmc) {
		local64_set(&set->event->hw.prev_count, set->counters[0].start);
		perf_event_update_userpage(set->event);
	}
}

/* Take in what the set's counters in @bank have gained. */
void pmuuser_set_save(struct pmuuser_set *set, const struct pmuuser_bank *bank, unsigned int type)
{
	struct pmuuser_counter *counter;
	u64 gain = 0;

	if (set->selected)
		*set->selected = bank->selected;
	set->overflowed |= bank->overflowed & set->slots;
	if (set->shares && !set->running)
		return;
	for_each_counter(counter, set) {
		if (pmuuser_is_soft(counter) || !(bank->running & BIT(counter->slot)))
			continue;
		gain = bank->reg[counter->slot].value - counter->start;
		gain &= U64_MAX >> (64 - counter->format.page_width);
		pmuuser_counter_add(counter, type, gain);
	}

	if (!set->for_perf) {
		pmuuser_set_publish(set);
	} else if (gain) {
		local64_add(gain, &set->event->count);
		if (pmuuser_is_sampling(set) && !pmuuser_sample_account(&set->sampler, gain))
			set->running = false;
	}
}

/* An offset depends on the count alone, so it is right for wherever the set is next loaded. */
void pmuuser_set_publish(struct pmuuser_set *set)
{
	struct pmuuser_page *page = set->page;
	const struct pmuuser_counter *counter;
	struct pmuuser_page_event *event;

	if (!page)
		return;
	WRITE_ONCE(page->seq, page->seq + 1);
	/* Pairs with the barriers of a reader in another thread, as in a seqcount. */
	smp_wmb();

	event = page->event;
	for_each_counter(counter, set) {
		u64 offset = counter->count - pmuuser_to_register(counter, counter->count);

		if (event->offset != offset) {
			WRITE_ONCE(event->offset, offset);
			WRITE_ONCE(page->epoch, page->epoch + 1);
		}
		WRITE_ONCE(event->saved, counter->count);
		event++;
	}
	WRITE_ONCE(page->switches, set->sched.switches);
	WRITE_ONCE(page->migrations, set->sched.migrations);
	WRITE_ONCE(page->cpu, set->sched.cpu);
	WRITE_ONCE(page->type, set->sched.type);

	/* The other half of the same pairing. */
	smp_store_release(&page->seq, page->seq + 1);
}

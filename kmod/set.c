// SPDX-License-Identifier: GPL-2.0-only
/* A set's life. */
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
	set->wide = parent->wide;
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
	kfree(set->cpu_types);
	free_page((unsigned long)set->page);
	kfree(set);
}

void pmuuser_set_put(struct pmuuser_set *set)
{
	kref_put(&set->ref, set_free);
}

// SPDX-License-Identifier: GPL-2.0-only
/* A set's life. */
#include <linux/slab.h>

#include "set.h"

struct pmuuser_set *pmuuser_set_new(enum pmuuser_kind kind, unsigned int nr_counters, gfp_t gfp)
{
	struct pmuuser_counter *counter;
	struct pmuuser_set *set;

	set = kzalloc(struct_size(set, counters, nr_counters), gfp);
	if (!set)
		return NULL;
	INIT_LIST_HEAD(&set->on_cpu);
	INIT_LIST_HEAD(&set->opened);
	raw_spin_lock_init(&set->lock);
	kref_init(&set->ref);
	set->kind = kind;
	set->oncpu = -1;
	set->sched.cpu = -1;
	set->failed = nr_counters;
	set->room = nr_counters;
	set->nr_counters = nr_counters;
	for_each_counter(counter, set)
		counter->slot = PMUUSER_SLOT_NONE;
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
	set->types = like->types;
}

static void set_free(struct kref *ref)
{
	struct pmuuser_set *set = container_of(ref, struct pmuuser_set, ref);

	if (set->parent)
		pmuuser_set_put(set->parent);
	if (set->kind == PMUUSER_SET_DEVICE) {
		kfree(set->device.cpu_types);
		free_page((unsigned long)set->device.page);
	}
	kfree(set);
}

void pmuuser_set_put(struct pmuuser_set *set)
{
	kref_put(&set->ref, set_free);
}

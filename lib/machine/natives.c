// SPDX-License-Identifier: MIT
/*
 * The hardware's own names for its events, from each core's list and from what sysfs showed.
 * Most programs use none of them, so the table is made when it is first wanted.
 */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "machine/cores.h"

struct builder {
	struct pmuuser__natives *natives;
	size_t room;
	bool failed;
};

/* The place of the first whose name is not before @name. Most names come in order. */
static unsigned int place_of(const struct pmuuser__natives *natives, const char *name)
{
	unsigned int low = 0, high = natives->count;

	for (unsigned int probe = high - 1; low < high; probe = (low + high) / 2) {
		int order = pmuuser__compare_names(natives->all[probe].name, name);

		if (order <= 0)
			low = probe + !!order;
		if (order >= 0)
			high = probe;
	}
	return low;
}

static struct pmuuser__native *find(const struct pmuuser__natives *natives, unsigned int place,
				    const char *name)
{
	return place < natives->count && !pmuuser__compare_names(natives->all[place].name, name) ?
		       &natives->all[place] :
		       NULL;
}

/* The first number that a name gets on a core type stands: its list's, as in perf. */
static void add(struct builder *builder, unsigned int type, const char *name, uint64_t config)
{
	struct pmuuser__natives *natives = builder->natives;
	unsigned int place = place_of(natives, name);
	struct pmuuser__native *native = find(natives, place, name);

	if (!native) {
		native = with_room(natives->all, &builder->room, natives->count, sizeof(*native));
		builder->failed |= !native;
		if (!native)
			return;
		natives->all = native;
		native += place;
		memmove(native + 1, native, (natives->count++ - place) * sizeof(*native));
		*native = (struct pmuuser__native){ .name = name };
	}
	if (!(native->types & BIT(type)))
		native->config[type] = config;
	native->types |= BIT(type);
}

static void add_listed(struct builder *builder, const struct pmuuser__machine *machine)
{
	const struct listed_event *event = pmuuser__listed_events;
	uint64_t lists = 0;

	for (unsigned int i = 0; i < machine->nr_types; i++)
		lists |= machine->types[i].lists;
	for (; lists && event < pmuuser__listed_events + pmuuser__nr_listed_events; event++)
		for (unsigned int i = 0; event->lists & lists && i < machine->nr_types; i++)
			if (has_listed(&machine->types[i], event))
				add(builder, i, event->name, event->code);
}

static void add_own(struct builder *builder, const struct pmuuser__machine *machine,
		    unsigned int index)
{
	const struct pmuuser__core_type *type = &machine->types[index];
	const struct native_entry *entry = type->model->events;

	for (; entry && entry->name; entry++)
		if (type->model->unlisted || has_common(&type->shown, entry->code))
			add(builder, index, entry->name, entry->code);
	for (size_t i = 0; i < machine->nr_described; i++)
		if (machine->described[i].perf_type == type->perf_type)
			add(builder, index, machine->described[i].name,
			    machine->described[i].config);
}

/* A list has all that a design may count. A core that was built from it can have less. */
static void drop_lacking(struct pmuuser__natives *natives, const struct pmuuser__machine *machine)
{
	for (unsigned int i = 0; i < natives->count; i++) {
		struct pmuuser__native *native = &natives->all[i];

		for (unsigned int type = 0; type < machine->nr_types; type++)
			if (has_common(&machine->types[type].lacking, native->config[type]))
				native->types &= ~BIT(type);
	}
}

void pmuuser__natives_free(struct pmuuser__natives *natives)
{
	if (natives)
		free(natives->all);
	free(natives);
}

static struct pmuuser__natives *build(const struct pmuuser__machine *machine)
{
	struct builder builder = { .natives = calloc(1, sizeof(*builder.natives)) };

	if (!builder.natives)
		return NULL;
	add_listed(&builder, machine);
	for (unsigned int i = 0; i < machine->nr_types; i++)
		add_own(&builder, machine, i);
	drop_lacking(builder.natives, machine);
	if (!builder.failed)
		return builder.natives;
	pmuuser__natives_free(builder.natives);
	return NULL;
}

/* As in pmuuser__machine(), threads that race each make one. */
const struct pmuuser__natives *pmuuser__natives(const struct pmuuser__machine *machine)
{
	static const struct pmuuser__natives none = { .out_of_memory = true };
	struct pmuuser__natives **kept = (struct pmuuser__natives **)&machine->natives;
	struct pmuuser__natives *known = __atomic_load_n(kept, __ATOMIC_ACQUIRE), *fresh;

	if (known)
		return known;
	fresh = build(machine);
	if (__atomic_compare_exchange_n(kept, &known, fresh, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return fresh ?: &none;
	pmuuser__natives_free(fresh);
	return known;
}

const struct pmuuser__native *pmuuser__find_native(const struct pmuuser__machine *machine,
						   const char *name)
{
	const struct pmuuser__natives *natives = pmuuser__natives(machine);

	return find(natives, place_of(natives, name), name);
}

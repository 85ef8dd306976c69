// SPDX-License-Identifier: MIT
/* A frame is symbolised once, when it is first met. After that it costs one look-up. */
#include "profile/arch.h"
#include "profile/stacks.h"

#define FIRST_SIZE 256

struct slot {
	uint64_t hash;
	void *entry;
};

struct stack {
	struct pmuuser_stack public;
	const struct pmuuser_frame *frames[];
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

/* The next slot, from number *@at on, that is empty or has @hash. */
static struct slot *probe(const struct table *table, uint64_t hash, size_t *at)
{
	for (;;) {
		struct slot *slot = &table->slots[(*at)++ & (table->size - 1)];

		if (!slot->entry || slot->hash == hash)
			return slot;
	}
}

/* Keep the table at most half full, with one more entry. */
static bool make_room(struct table *table)
{
	struct table bigger = { NULL, table->size ? 2 * table->size : FIRST_SIZE, table->count };

	if (2 * table->count < table->size)
		return true;
	bigger.slots = calloc(bigger.size, sizeof(*bigger.slots));
	if (!bigger.slots)
		return false;
	for (size_t i = 0; i < table->size; i++) {
		size_t at = table->slots[i].hash;

		if (!table->slots[i].entry)
			continue;
		while (bigger.slots[at & (bigger.size - 1)].entry)
			at++;
		bigger.slots[at & (bigger.size - 1)] = table->slots[i];
	}
	free(table->slots);
	*table = bigger;
	return true;
}

static void free_table(struct table *table)
{
	for (size_t i = 0; i < table->size; i++)
		free(table->slots[i].entry);
	free(table->slots);
}

void stacks_free(struct stacks *stacks)
{
	free_table(&stacks->frames);
	free_table(&stacks->stacks);
}

static struct pmuuser_frame describe(struct object *object, uint64_t place)
{
	struct pmuuser_frame frame = { .object = object->name };
	struct symbol *symbol = object_find(object, place, &frame.address);

	if (object->key.type == OBJECT_KERNEL)
		frame.flags = PMUUSER_FRAME_KERNEL;
	else if (object->key.type == OBJECT_JIT)
		frame.flags = PMUUSER_FRAME_JIT;
	if (symbol) {
		frame.function = symbol_name(symbol);
		frame.offset = frame.address - symbol->start;
		frame.object = symbol->module ?: object->name;
	}
	return frame;
}

/* A JIT may have put another function in the same place, or a file have been found since. */
static bool is_current(const struct frame *frame)
{
	if (frame->object->key.type != OBJECT_JIT)
		return frame->image == frame->object->image;
	return describe(frame->object, frame->place).function == frame->public.function;
}

struct frame *stacks_frame(struct stacks *stacks, const struct process *process, uint64_t address)
{
	const struct mapping *mapping = process ? process_mapping(process, address) : NULL;
	struct mapping everywhere = { .object = &stacks->objects->unknown };
	struct frame *frame;
	uint64_t place, hash;
	struct slot *slot;
	size_t at;

	if (is_kernel_address(address))
		everywhere.object = &stacks->objects->kernel;
	mapping = mapping ?: &everywhere;
	if (mapping->object->read_in != stacks->round &&
	    object_read(stacks->objects, mapping, process ? process->pid : 0, stacks->round))
		return NULL;
	if (!make_room(&stacks->frames))
		return NULL;

	place = address - mapping->start + mapping->offset;
	hash = mix((uintptr_t)mapping->object << 16, place);
	for (at = hash; (frame = (slot = probe(&stacks->frames, hash, &at))->entry);)
		if (frame->object == mapping->object && frame->place == place && is_current(frame))
			return frame;

	frame = malloc(sizeof(*frame));
	if (!frame)
		return NULL;
	*frame = (struct frame){ .public = describe(mapping->object, place),
				 .object = mapping->object,
				 .place = place,
				 .image = mapping->object->image };
	frame->public.id = stacks->frames.count++;
	*slot = (struct slot){ hash, frame };
	return frame;
}

const struct pmuuser_stack *stacks_intern(struct stacks *stacks,
					  const struct pmuuser_frame *const *frames, size_t depth)
{
	size_t size = depth * sizeof(void *), at;
	struct stack *stack;
	struct slot *slot;
	uint64_t hash = 0;

	if (!make_room(&stacks->stacks))
		return NULL;
	for (size_t i = 0; i < depth; i++)
		hash = mix(hash, (uintptr_t)frames[i]);
	for (at = hash; (stack = (slot = probe(&stacks->stacks, hash, &at))->entry);)
		if (stack->public.depth == depth && !memcmp(stack->frames, frames, size))
			return &stack->public;

	stack = malloc(sizeof(*stack) + size);
	if (!stack)
		return NULL;
	stack->public = (struct pmuuser_stack){ .id = stacks->stacks.count++,
						.depth = depth,
						.frames = memcpy(stack->frames, frames, size) };
	*slot = (struct slot){ hash, stack };
	return &stack->public;
}

const struct unwind_rule *frame_rule(struct frame *frame)
{
	if (!frame->has_rule && frame->image)
		frame->rule = image_unwind_rule(frame->image, frame->public.address);
	frame->has_rule = true;
	return &frame->rule;
}

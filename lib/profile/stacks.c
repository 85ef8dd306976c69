// SPDX-License-Identifier: MIT
/* A frame is symbolised once, when it is first met. After that it costs one look-up. */
#include <search.h>
#include <sys/resource.h>

#include "profile/arch.h"
#include "profile/stacks.h"

#define FIRST_SIZE 256
#define MAX_IDLE 32

struct slot {
	uint64_t hash;
	void *entry;
};

/* @public has these @frames, or an array of its own with the inlined ones among them. */
struct stack {
	struct pmuuser_stack public;
	uint32_t depth;
	bool kept;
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

static void insert(struct table *table, struct slot slot)
{
	size_t at = slot.hash;

	while (table->slots[at & (table->size - 1)].entry)
		at++;
	table->slots[at & (table->size - 1)] = slot;
	table->count++;
}

/* Move the entries of @table to @size new @slots. */
static void rehash(struct table *table, struct slot *slots, size_t size)
{
	struct table new = { slots, size, 0 };

	for (size_t i = 0; i < table->size; i++)
		if (table->slots[i].entry)
			insert(&new, table->slots[i]);
	free(table->slots);
	*table = new;
}

static __attribute__((__noinline__)) bool grow(struct table *table)
{
	size_t size = table->size ? 2 * table->size : FIRST_SIZE;
	struct slot *slots;

	slots = calloc(size, sizeof(*slots));
	if (slots)
		rehash(table, slots, size);
	return slots;
}

/* Keep the table at most half full, with one more entry. */
static bool make_room(struct table *table)
{
	return 2 * table->count < table->size || grow(table);
}

void stacks_init(struct stacks *stacks, struct objects *objects)
{
	struct rlimit files;

	stacks->objects = objects;
	stacks->round = 1;
	stacks->began = clock_now(CLOCK_REALTIME);
	stacks->max_idle = MAX_IDLE;
	if (!getrlimit(RLIMIT_NOFILE, &files) && files.rlim_cur / 8 < MAX_IDLE)
		stacks->max_idle = files.rlim_cur / 8;
}

static void drop_inlined_frames(struct frame *frame)
{
	if (frame->nr_inlined) {
		free(frame->inlined);
		frame->inlined = NULL;
	}
	frame->nr_inlined = 0;
	frame->has_inlined = false;
}

static void drop_inlined_stack(struct stack *stack)
{
	if (stack->public.frames != stack->frames)
		free((void *)stack->public.frames);
	stack->public.frames = stack->frames;
	stack->public.depth = stack->depth;
}

/* Free the entries that are not marked. The table must then be hashed again. */
static void sweep_stacks(struct table *table)
{
	uint32_t id = 0;

	for (size_t i = 0; i < table->size; i++) {
		struct stack *stack = table->slots[i].entry;

		if (!stack)
			continue;
		drop_inlined_stack(stack);
		if (stack->kept) {
			stack->kept = false;
			stack->public.id = id++;
			continue;
		}
		free(stack);
		table->slots[i].entry = NULL;
	}
}

static void add_to_object(struct stacks *stacks, struct frame *frame)
{
	struct object *object = frame->object;

	if (!object->frames) {
		object->next_sampled = stacks->sampled;
		stacks->sampled = object;
	}
	frame->next = object->frames;
	object->frames = frame;
	frame->public.id = stacks->nr_frames++;
	if (object->jit && frame_is_pending(stacks, frame)) {
		frame->next_pending = object->pending;
		object->pending = frame;
	}
}

/* The same for frames. Those that stay get new copies of their names. */
static int sweep_frames(struct stacks *stacks)
{
	struct table *table = &stacks->frames;
	void *old_names = stacks->names;
	int ret = 0;

	stacks->names = NULL;
	stacks->nr_frames = 0;
	for (size_t i = 0; i < table->size; i++) {
		struct frame *frame = table->slots[i].entry;

		if (!frame)
			continue;
		drop_inlined_frames(frame);
		if (!frame->kept) {
			free(frame);
			table->slots[i].entry = NULL;
			continue;
		}
		frame->kept = false;
		frame->has_source = false;
		if (frame->public.function) {
			frame->public.function = keep_text(&stacks->names, frame->public.function);
			ret = frame->public.function ? ret : no_memory();
		}
	}
	tdestroy(old_names, free);
	return ret;
}

void stacks_free(struct stacks *stacks)
{
	sweep_stacks(&stacks->stacks);
	sweep_frames(stacks);
	free(stacks->stacks.slots);
	free(stacks->frames.slots);
}

void stack_mark(const struct pmuuser_stack *given)
{
	struct stack *stack = (struct stack *)given;

	stack->kept = true;
	for (uint32_t i = 0; i < stack->depth; i++)
		((struct frame *)stack->frames[i])->kept = true;
}

/* An object that had only its frames to keep it goes with them. */
static void empty_objects(struct stacks *stacks)
{
	while (stacks->sampled) {
		struct object *object = stacks->sampled;
		bool kept = object == &stacks->objects->kernel ||
			    object == &stacks->objects->unknown;

		stacks->sampled = object->next_sampled;
		for (const struct frame *frame = object->frames; frame; frame = frame->next)
			kept |= frame->kept;
		object->frames = NULL;
		object->pending = NULL;
		if (!kept && !object->users)
			object_release(stacks->objects, object);
	}
}

int stacks_forget(struct stacks *stacks, void (*mark)(void *data), void *data)
{
	struct slot *for_stacks = calloc(stacks->stacks.size + 1, sizeof(*for_stacks));
	struct slot *for_frames = calloc(stacks->frames.size + 1, sizeof(*for_frames));
	int ret;

	if (!for_stacks || !for_frames) {
		free(for_stacks);
		free(for_frames);
		return no_memory();
	}
	mark(data);
	empty_objects(stacks);
	sweep_stacks(&stacks->stacks);
	ret = sweep_frames(stacks);
	rehash(&stacks->stacks, for_stacks, stacks->stacks.size);
	rehash(&stacks->frames, for_frames, stacks->frames.size);
	for (size_t i = 0; i < stacks->frames.size; i++)
		if (for_frames[i].entry)
			add_to_object(stacks, for_frames[i].entry);
	return ret;
}

int frame_describe(struct stacks *stacks, struct frame *frame)
{
	struct pmuuser_frame *shown = &frame->public;
	struct object *object = frame->object;
	struct symbol *symbol = object_find(stacks->objects, object, frame->place, &shown->address);
	const char *name = symbol ? symbol_name(symbol) : NULL;

	shown->function = name ? keep_text(&stacks->names, name) : NULL;
	shown->offset = symbol ? shown->address - symbol->start : 0;
	shown->object = symbol && symbol->module ? symbol->module : object->name;
	if (object->key.type == OBJECT_KERNEL)
		shown->flags = PMUUSER_FRAME_KERNEL;
	else if (object->key.type == OBJECT_JIT)
		shown->flags = PMUUSER_FRAME_JIT;
	frame->had_image = object->image;
	frame->has_rule = false;
	frame->version = object->jit ? object->jit->version : 0;
	return name && !shown->function ? no_memory() : 0;
}

/* A JIT may have put another function in the same place, or a file have been found since. */
static bool is_current(struct frame *frame)
{
	const struct jit *jit = frame->object->jit;
	struct symbol *symbol;

	if (frame->retired || !jit)
		return !frame->retired && (frame->had_image || !frame->object->image);
	if (frame->version == jit->version)
		return true;
	frame->version = jit->version;
	symbol = jit_find(jit, frame->place);
	if (symbol && frame->public.function)
		frame->retired = strcmp(symbol_name(symbol), frame->public.function) != 0 ||
				 frame->public.offset != frame->place - symbol->start;
	else
		frame->retired = symbol || frame->public.function;
	return !frame->retired;
}

struct frame *stacks_frame(struct stacks *stacks, struct process *process, uint64_t address)
{
	const struct mapping *mapping = process ? process_mapping(process, address) : NULL;
	struct mapping everywhere;
	struct object *object;
	struct frame *frame;
	uint64_t place, hash;
	struct slot *slot;
	size_t at;

	if (!mapping) {
		everywhere = (struct mapping){ .object = &stacks->objects->unknown };
		if (is_kernel_address(address))
			everywhere.object = &stacks->objects->kernel;
		mapping = &everywhere;
	}
	object = mapping->object;
	if (object->read_in != stacks->round &&
	    stacks_read_object(stacks, mapping, process ? process->pid : 0))
		return NULL;
	if ((object->jit && jit_advance(object->jit, stacks->now)) || !make_room(&stacks->frames))
		return NULL;

	place = address - mapping->start + mapping->offset;
	hash = mix((uintptr_t)object << 16, place);
	for (at = hash; (frame = (slot = probe(&stacks->frames, hash, &at))->entry);)
		if (frame->object == object && frame->place == place && is_current(frame))
			return frame;

	frame = malloc(sizeof(*frame));
	if (!frame)
		return NULL;
	*frame = (struct frame){ .object = object, .place = place };
	if (frame_describe(stacks, frame)) {
		free(frame);
		return NULL;
	}
	add_to_object(stacks, frame);
	*slot = (struct slot){ hash, frame };
	stacks->frames.count++;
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
		if (stack->depth == depth && !memcmp(stack->frames, frames, size))
			return &stack->public;

	stack = malloc(sizeof(*stack) + size);
	if (!stack)
		return NULL;
	stack->public = (struct pmuuser_stack){ .id = stacks->stacks.count++,
						.depth = depth,
						.frames = memcpy(stack->frames, frames, size) };
	stack->depth = depth;
	stack->kept = false;
	*slot = (struct slot){ hash, stack };
	return &stack->public;
}

static int add_inlined(struct stack *stack)
{
	const struct pmuuser_frame **frames;
	uint32_t depth = stack->depth;

	for (uint32_t i = 0; i < stack->depth; i++)
		depth += ((const struct frame *)stack->frames[i])->nr_inlined;
	if (depth <= stack->public.depth)
		return 0;
	frames = calloc(depth, sizeof(void *));
	if (!frames)
		return no_memory();
	drop_inlined_stack(stack);
	stack->public.frames = frames;
	stack->public.depth = depth;
	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = (const struct frame *)stack->frames[i];

		for (unsigned int j = 0; j < frame->nr_inlined; j++)
			*frames++ = &frame->inlined[j].public;
		*frames++ = &frame->public;
	}
	return 0;
}

int stacks_add_inlined(struct stacks *stacks)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < stacks->stacks.size; i++)
		if (stacks->stacks.slots[i].entry)
			ret = add_inlined(stacks->stacks.slots[i].entry);
	return ret;
}

const struct unwind_rule *frame_rule(struct frame *frame)
{
	if (!frame->has_rule && frame->had_image && frame->object->image) {
		frame->rule = image_unwind_rule(frame->object->image, frame->public.address);
		frame->has_rule = true;
	}
	return &frame->rule;
}

// SPDX-License-Identifier: MIT
/* Saving a profile's stacks, names and status behind its perf.data, and reading them back. */
#include "profile/saved.h"

#define SAVED_MAGIC "PMUUSER1"
#define MAGIC_SIZE 8
#define NUMBER_TRUNCATED (1U << 31)

/* The entries that follow the summary. Timed functions, frames and stacks are numbered as they come. */
enum tag { TAG_END = 1, TAG_FRAME, TAG_STACK, TAG_TIMED };

struct summary {
	uint32_t kind, target;
	uint32_t with_module, missed_returns, lost_together, nr_stops;
	uint64_t lost, lost_other, missed_ns;
};

/* @today is a stack, as found from today's files, of a sample that has this frame. */
struct saved_frame {
	struct pmuuser_frame public;
	const struct pmuuser_stack *today;
};

/* @array, with at least @needed entries, of which the new ones are zero. NULL leaves it as it is. */
static void *with_zeros(void *array, size_t *count, size_t needed, size_t size)
{
	size_t old = *count;

	array = with_room(array, count, needed - 1, size);
	if (array)
		memset((char *)array + old * size, 0, (*count - old) * size);
	return array;
}

uint32_t saving_add_stack(struct saving *saving, const struct pmuuser_sample *sample)
{
	uint32_t id = sample->stack->id;
	const struct pmuuser_stack **all =
		with_zeros(saving->stacks, &saving->nr_stacks, id + 1, sizeof(void *));

	saving->failed |= !all;
	if (!all)
		return 0;
	saving->stacks = all;
	all[id] = sample->stack;
	return (saving->nr_forgotten + id) |
	       (sample->flags & PMUUSER_SAMPLE_TRUNCATED ? NUMBER_TRUNCATED : 0);
}

void saving_add_stop(struct saving *saving, uint64_t time)
{
	uint64_t *all =
		with_room(saving->stops, &saving->stop_room, saving->nr_stops, sizeof(*all));

	saving->failed |= !all;
	if (!all)
		return;
	saving->stops = all;
	all[saving->nr_stops++] = time;
}

/* As a string of perf's, but with no padding. */
static void add_name(FILE *data, const char *name)
{
	add_half(data, strlen(name) + 1);
	(void)fwrite(name, 1, strlen(name) + 1, data);
}

/* One more than the number of each frame that has been written, by its id. */
struct frame_numbers {
	uint32_t *of;
	size_t room;
	uint32_t count;
};

static bool add_stack(FILE *data, const struct pmuuser_stack *stack, struct frame_numbers *numbers)
{
	uint32_t depth = stack ? stack->depth : 0;

	for (uint32_t i = 0; i < depth; i++) {
		const struct pmuuser_frame *frame = stack->frames[i];
		uint32_t *of = with_zeros(numbers->of, &numbers->room, frame->id + 1, sizeof(*of));

		if (!of)
			return false;
		numbers->of = of;
		if (of[frame->id])
			continue;
		of[frame->id] = ++numbers->count;
		add_half(data, TAG_FRAME);
		add_half(data, frame->flags);
		add_word(data, frame->address);
		add_word(data, frame->offset);
		add_name(data, frame->function ?: "");
		add_name(data, frame->object);
	}
	add_half(data, TAG_STACK);
	add_half(data, depth);
	for (uint32_t i = 0; i < depth; i++)
		add_half(data, numbers->of[stack->frames[i]->id] - 1);
	return true;
}

/* Add the entries of the stacks since the last were forgotten. Returns how many there are. */
static size_t add_stacks(struct saving *saving, FILE *data, uint32_t *nr_frames)
{
	struct frame_numbers numbers = { .count = *nr_frames };
	size_t count = saving->nr_stacks;

	while (count && !saving->stacks[count - 1])
		count--;
	for (size_t i = 0; i < count; i++)
		saving->failed |= !add_stack(data, saving->stacks[i], &numbers);
	free(numbers.of);
	*nr_frames = numbers.count;
	return count;
}

void saving_forget(struct saving *saving)
{
	if (!saving->forgotten)
		saving->forgotten = open_memstream(&saving->entries, &saving->size);
	if (saving->forgotten)
		saving->nr_forgotten += add_stacks(saving, saving->forgotten, &saving->nr_frames);
	saving->failed |= !saving->forgotten || fflush(saving->forgotten);
	free(saving->stacks);
	saving->stacks = NULL;
	saving->nr_stacks = 0;
}

void saving_write(struct saving *saving, FILE *data, const struct plan *plan,
		  const struct pmuuser_profile_status *status)
{
	struct summary summary = {
		.kind = plan->options.kind,
		.target = plan->options.target,
		.with_module = status->with_module,
		.missed_returns = status->missed_returns,
		.lost_together = status->lost_together,
		.nr_stops = saving->nr_stops,
		.lost = status->lost,
		.lost_other = status->lost_other,
		.missed_ns = status->missed_ns,
	};
	uint32_t nr_frames = saving->nr_frames;

	(void)fputs(SAVED_MAGIC, data);
	(void)fwrite(&summary, sizeof(summary), 1, data);
	add_name(data, plan->name);
	for (size_t i = 0; i < saving->nr_stops; i++)
		add_word(data, saving->stops[i]);
	for (size_t i = 0; i < plan->calls.names.count; i++) {
		add_half(data, TAG_TIMED);
		add_name(data, plan->calls.names.all[i]);
	}
	if (saving->size)
		(void)fwrite(saving->entries, 1, saving->size, data);
	add_stacks(saving, data, &nr_frames);
	add_half(data, TAG_END);
}

void saving_free(struct saving *saving)
{
	if (saving->forgotten)
		(void)fclose(saving->forgotten);
	free(saving->entries);
	free(saving->stacks);
	free(saving->stops);
}

static struct pmuuser_frame take_frame(struct cursor *bytes)
{
	struct pmuuser_frame frame = { .flags = take_half(bytes) };

	frame.address = take_word(bytes);
	frame.offset = take_word(bytes);
	frame.function = take_string(bytes);
	frame.object = take_string(bytes);
	if (!*frame.function)
		frame.function = NULL;
	return frame;
}

/* Returns false unless the entries are whole. */
static bool count_entries(struct cursor bytes, size_t *frames, size_t *stacks)
{
	uint32_t tag;

	while ((tag = take_half(&bytes)) == TAG_FRAME || tag == TAG_STACK) {
		if (tag == TAG_FRAME)
			take_frame(&bytes);
		else
			take(&bytes, take_half(&bytes), sizeof(uint32_t));
		++*(tag == TAG_FRAME ? frames : stacks);
	}
	return tag == TAG_END;
}

/* It leaves out the frames that have one of the @unwanted flags. */
static int take_stack(struct restored *saved, struct cursor *bytes, uint32_t unwanted)
{
	struct pmuuser_stack *stack = &saved->stacks[saved->nr_stacks];
	uint32_t count = take_half(bytes);
	const struct pmuuser_frame **frames = calloc(count + 1, sizeof(void *));

	if (!frames)
		return no_memory();
	*stack = (struct pmuuser_stack){ .id = saved->nr_stacks++, .frames = frames };
	while (count--) {
		uint32_t number = take_half(bytes);

		if (number >= saved->nr_frames ||
		    (!count && saved->frames[number].public.flags & PMUUSER_FRAME_INLINED))
			return -EBADMSG;
		if (!(saved->frames[number].public.flags & unwanted))
			frames[stack->depth++] = &saved->frames[number].public;
	}
	return 0;
}

static int take_entries(struct restored *saved, struct cursor *bytes, uint32_t unwanted)
{
	size_t frames = 0, stacks = 0;
	int ret = 0;

	if (!count_entries(*bytes, &frames, &stacks))
		return -EBADMSG;
	saved->frames = calloc(frames + 1, sizeof(*saved->frames));
	saved->stacks = calloc(stacks + 1, sizeof(*saved->stacks));
	if (!saved->frames || !saved->stacks)
		return no_memory();
	for (size_t i = 0; !ret && i < frames + stacks; i++) {
		struct pmuuser_frame *frame = &saved->frames[saved->nr_frames].public;

		if (take_half(bytes) == TAG_STACK) {
			ret = take_stack(saved, bytes, unwanted);
		} else {
			*frame = take_frame(bytes);
			frame->id = saved->nr_frames++;
		}
	}
	return ret;
}

static int take_timed(struct cursor *bytes, struct texts *names)
{
	struct cursor rest = *bytes;
	int ret = 0;

	while (!ret && take_half(&rest) == TAG_TIMED) {
		ret = texts_add(names, take_string(&rest));
		*bytes = rest;
	}
	return ret;
}

int saved_read(struct restored *saved, struct cursor bytes, struct plan *plan)
{
	size_t start = bytes.left < MAGIC_SIZE ? bytes.left : MAGIC_SIZE;
	struct summary summary;

	if (!start || memcmp(bytes.at, SAVED_MAGIC, start) != 0)
		return 0;
	take(&bytes, 1, MAGIC_SIZE);
	take_copy(&bytes, &summary, sizeof(summary));
	(void)snprintf(plan->name, sizeof(plan->name), "%s", take_string(&bytes));
	saved->stops = take_part(&bytes, summary.nr_stops * sizeof(uint64_t));
	if (summary.kind != plan->options.kind)
		return -EBADMSG;
	saved->present = true;
	saved->status = (struct pmuuser_profile_status){
		.lost = summary.lost,
		.lost_other = summary.lost_other,
		.with_module = !!summary.with_module,
		.lost_together = !!summary.lost_together,
		.missed_returns = summary.missed_returns,
		.missed_ns = summary.missed_ns,
	};
	plan->options.target = summary.target == PMUUSER_TARGET_CPUS ? PMUUSER_TARGET_CPUS :
								       PMUUSER_TARGET_PROCESS;
	return take_timed(&bytes, &plan->calls.names) ?:
							take_entries(saved, &bytes,
				     plan->options.flags & PMUUSER_PROFILE_INLINED ?
									     0 :
									     PMUUSER_FRAME_INLINED);
}

void saved_free(struct restored *saved)
{
	for (size_t i = 0; i < saved->nr_stacks; i++)
		free((void *)saved->stacks[i].frames);
	free(saved->stacks);
	free(saved->frames);
}

static bool is_same_frame(const struct pmuuser_frame *a, const struct pmuuser_frame *b)
{
	return a->address == b->address && a->function && b->function &&
	       !strcmp(a->function, b->function) && !strcmp(a->object, b->object);
}

bool saved_restore(struct restored *saved, uint32_t number, struct pmuuser_sample *sample)
{
	const struct pmuuser_stack *stack;
	uint32_t id = number & ~NUMBER_TRUNCATED;

	if (id >= saved->nr_stacks || !saved->stacks[id].depth)
		return false;
	stack = &saved->stacks[id];
	for (uint32_t i = 0; i < stack->depth; i++)
		saved->frames[stack->frames[i]->id].today = sample->stack;
	sample->stack = stack;
	sample->flags &= ~PMUUSER_SAMPLE_TRUNCATED;
	sample->flags |= number & NUMBER_TRUNCATED ? PMUUSER_SAMPLE_TRUNCATED : 0;
	return true;
}

const struct pmuuser_frame *saved_twin(const struct restored *saved,
				       const struct pmuuser_frame *frame)
{
	const struct pmuuser_stack *today;

	if (!saved->nr_stacks)
		return frame;
	today = frame->id < saved->nr_frames ? saved->frames[frame->id].today : NULL;
	for (uint32_t i = 0; today && i < today->depth; i++)
		if (is_same_frame(frame, today->frames[i]))
			return today->frames[i];
	return NULL;
}

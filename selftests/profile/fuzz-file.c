// SPDX-License-Identifier: GPL-2.0-only
/* libFuzzer on a whole perf.data. The seeds are ours and perf's, in both forms. */
#include <assert.h>

#include "profile/recording.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_sample(const struct plan *plan, const struct pmuuser_sample *sample)
{
	const struct pmuuser_stack *stack = sample->stack;

	assert(stack->depth && !(stack->frames[stack->depth - 1]->flags & PMUUSER_FRAME_INLINED));
	assert(strlen(sample->comm) < MAX_RECORD && strlen(sample->name) < EVENT_NAME_SIZE);
	assert(!sample->event || sample->event < plan->nr_events);
	assert(!sample->core_type || sample->core_type < plan->machine->nr_types);
	for (uint32_t i = 0; i < stack->depth; i++)
		assert(strlen(stack->frames[i]->object) < MAX_RECORD);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct plan *plan = calloc(1, sizeof(*plan));
	uint8_t *bytes = malloc(size ?: 1);
	struct reader reader = { 0 };
	struct replay *replay;

	/* Keep its paths away from this machine's files. */
	for (size_t i = 0; i < size; i++)
		bytes[i] = data[i] == '/' ? '_' : data[i];
	plan->options.flags = PMUUSER_PROFILE_NAME_LATER | (size % 2 ? PMUUSER_PROFILE_INLINED : 0);
	reader_init(&reader, plan);
	if (!replay_open_bytes(&replay, bytes, size, &reader))
		while (replay_next(replay) > 0)
			check_sample(plan, &reader.sample);
	reader_free(&reader);
	replay_close(replay);
	free(bytes);
	free(plan);
	return 0;
}

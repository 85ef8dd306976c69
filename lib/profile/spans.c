// SPDX-License-Identifier: MIT
/* Pairing the ends of waits and calls with their beginnings. */
#include "profile/probe.h"
#include "profile/tasks.h"

#define NONE SIZE_MAX

static bool in_kernel(struct span_key key)
{
	return key.tag & TAG_KERNEL;
}

static bool is_same(struct span_key a, struct span_key b)
{
	return a.match == b.match && !((a.tag ^ b.tag) & TAG_FUNCTION);
}

static void drop(struct thread *thread, size_t index)
{
	thread->nr_spans--;
	memmove(&thread->spans[index], &thread->spans[index + 1],
		(thread->nr_spans - index) * sizeof(*thread->spans));
}

/*
 * Find the call with @key, and drop the user's calls that are deeper on the stack. Those
 * were left by a longjmp(), or have had their ends lost. Another function that is just
 * as deep may have jumped to this one. The kernel has several stacks, in no order.
 */
static size_t find_call(struct thread *thread, struct span_key key)
{
	for (size_t i = thread->nr_spans; i--;) {
		struct span_key other = thread->spans[i].key;

		if (is_same(other, key))
			return i;
		if (in_kernel(key) || in_kernel(other))
			continue;
		if (other.match > key.match)
			break;
		if (other.match < key.match)
			drop(thread, i);
	}
	return NONE;
}

int spans_begin(struct thread *thread, const struct pmuuser_sample *sample, struct span_key key)
{
	size_t earlier = key.nests ? find_call(thread, key) : NONE;
	struct span *all;

	if (earlier != NONE)
		drop(thread, earlier);
	if (!key.nests)
		thread->nr_spans = 0;
	all = with_room(thread->spans, &thread->room, thread->nr_spans, sizeof(*all));
	if (!all)
		return no_memory();
	thread->spans = all;
	all[thread->nr_spans++] = (struct span){ *sample, key };
	return 0;
}

static bool finish(const struct spans *spans, const struct span *span, uint64_t time,
		   struct pmuuser_sample *sample)
{
	if (span->sample.time < spans->blind_until || span->sample.time > time)
		return false;
	*sample = span->sample;
	sample->weight = time - sample->time;
	return true;
}

bool spans_end(const struct spans *spans, struct thread *thread, struct span_key key, uint64_t time,
	       struct pmuuser_sample *sample)
{
	size_t index = thread->nr_spans && is_same(thread->spans[0].key, key) ? 0 : NONE;
	const struct span *span;
	bool ended;

	if (key.nests)
		index = find_call(thread, key);
	if (index == NONE)
		return false;
	span = &thread->spans[index];
	/* With another caller, it was left by an exception, and this is the end of a later call. */
	ended = (key.tag & TAG_REPLACED || span->key.caller == key.caller) &&
		finish(spans, span, time, sample);
	drop(thread, index);
	return ended;
}

void spans_drop_user_calls(struct thread *thread)
{
	for (size_t i = thread->nr_spans; i--;)
		if (!in_kernel(thread->spans[i].key))
			drop(thread, i);
}

struct cut {
	struct spans *spans;
	uint64_t time;
	int ret;
};

static void cut_thread(struct thread *thread, void *data)
{
	struct cut *cut = data;
	struct spans *spans = cut->spans;

	while (thread->nr_spans) {
		struct pmuuser_sample *all = with_room(spans->unfinished, &spans->room,
						       spans->nr_unfinished, sizeof(*all));
		const struct span *span = &thread->spans[--thread->nr_spans];

		if (!all) {
			cut->ret = no_memory();
			return;
		}
		spans->unfinished = all;
		if (spans->missed_returns && in_kernel(span->key))
			continue;
		if (finish(spans, span, cut->time, &all[spans->nr_unfinished]))
			all[spans->nr_unfinished++].flags |= PMUUSER_SAMPLE_UNFINISHED;
	}
}

int spans_cut_short(struct spans *spans, const struct tasks *tasks, uint64_t time)
{
	struct cut cut = { spans, time, 0 };

	tasks_visit_threads(tasks, cut_thread, &cut);
	return cut.ret;
}

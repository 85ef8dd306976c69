// SPDX-License-Identifier: MIT
/* Pairing the ends of waits and calls with their beginnings. */
#include <asm/unistd.h>
#include <inttypes.h>

#include "profile/tasks.h"

int spans_begin(struct thread *thread, const struct pmuuser_sample *sample, struct span_key key,
		bool nests)
{
	struct span *all;

	/* What it cannot lie within was left by a longjmp(), or has had its end lost. */
	while (thread->nr_spans &&
	       (!nests || thread->spans[thread->nr_spans - 1].key.match <= key.match))
		thread->nr_spans--;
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
	for (size_t i = thread->nr_spans; i--;) {
		const struct span *span = &thread->spans[i];

		if (span->key.match == key.match) {
			thread->nr_spans = i;
			/* It was left by an exception, and this is the end of a later call. */
			if (span->key.caller != key.caller)
				return false;
			return finish(spans, span, time, sample);
		}
	}
	return false;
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

		if (!all) {
			cut->ret = no_memory();
			return;
		}
		spans->unfinished = all;
		if (finish(spans, &thread->spans[--thread->nr_spans], cut->time,
			   &all[spans->nr_unfinished]))
			all[spans->nr_unfinished++].flags |= PMUUSER_SAMPLE_UNFINISHED;
	}
}

int spans_cut_short(struct spans *spans, const struct tasks *tasks, uint64_t time)
{
	struct cut cut = { spans, time, 0 };

	tasks_visit_threads(tasks, cut_thread, &cut);
	return cut.ret;
}

/* The build makes the list from the kernel's headers. */
const char *syscall_name(struct tasks *tasks, int64_t number, bool compat)
{
	static const char *const names[] = {
#include <syscall-names.h>
	};
	char text[48];

	if (!compat && (uint64_t)number < ARRAY_SIZE(names) && names[number])
		return names[number];
	(void)snprintf(text, sizeof(text), "syscall%s_%" PRId64, compat ? "32" : "", number);
	return tasks_keep_name(tasks, text);
}

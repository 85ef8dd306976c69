/* SPDX-License-Identifier: MIT */
/* Waits and calls: pairing each end with its beginning, thread by thread. */
#ifndef PMUUSER_LIB_PROFILE_SPANS_H
#define PMUUSER_LIB_PROFILE_SPANS_H

#include "profile/tasks.h"

/* Zero is the start. */
struct spans {
	uint64_t blind_until; /* what began earlier may have had its end lost */
	struct pmuuser_sample *unfinished;
	size_t nr_unfinished;
	size_t room;
};

/*
 * Begin @sample on @thread. With @nests, @match is the stack pointer, and it
 * lies within the thread's earlier ones whose stack pointers are higher.
 */
int spans_begin(struct thread *thread, const struct pmuuser_sample *sample, uint64_t match,
		bool nests);
/* Fill in @sample from the one with @match, if there is one, as ending at @time. */
bool spans_end(const struct spans *spans, struct thread *thread, uint64_t match, uint64_t time,
	       struct pmuuser_sample *sample);
/* End at @time all that began before it, for the caller to take from @unfinished. */
int spans_cut_short(struct spans *spans, const struct tasks *tasks, uint64_t time);

/* NULL for want of memory. */
const char *syscall_name(struct tasks *tasks, int64_t number, bool compat);

#endif /* PMUUSER_LIB_PROFILE_SPANS_H */

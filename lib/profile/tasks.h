/* SPDX-License-Identifier: MIT */
/* The processes and threads that are alive at the current record, and their waits and calls. */
#ifndef PMUUSER_LIB_PROFILE_TASKS_H
#define PMUUSER_LIB_PROFILE_TASKS_H

#include "profile/object.h"

/*
 * What a span's two ends share: a syscall's number, or a call's stack pointer and caller,
 * and the tag of its probes. Only a call @nests. Anything else is its thread's one span.
 */
struct span_key {
	uint64_t match;
	uint64_t caller;
	uint32_t tag;
	bool nests;
};

/* A wait or a call that has begun. */
struct span {
	struct pmuuser_sample sample;
	struct span_key key;
};

/**
 * struct thread - one thread; or a strand, which has only a number and spans
 * @tid: first, as the key of its tree
 * @strand: instead, a goroutine's address, or the CPU of an idle thread
 * @process: that it belongs to
 * @next: the next of that process
 * @link: what points to this one
 * @comm: its name
 * @spans: the outermost first
 * @nr_spans: entries in @spans
 * @room: for so many
 */
struct thread {
	pid_t tid;
	uint64_t strand;
	struct process *process;
	struct thread *next;
	struct thread **link;
	const char *comm;
	struct span *spans;
	size_t nr_spans;
	size_t room;
};

/**
 * struct process - one address space, which lasts as long as it has a thread
 * @pid: first, as the key of its tree
 * @threads: a list
 * @goroutines: a tree of those that are in a timed call
 * @born: the time of its fork, or 0 if that was not seen
 * @scanned_in: the round in which /proc was last asked about it
 * @maps: its code, in order and with no overlaps
 * @nr_maps: entries in @maps
 * @last_found: the entry to try first, which may have gone
 */
struct process {
	pid_t pid;
	struct thread *threads;
	void *goroutines;
	uint64_t born;
	uint64_t scanned_in;
	struct mapping *maps;
	size_t nr_maps;
	size_t last_found;
};

struct tasks {
	void *processes;
	void *threads;
	void *idlers; /* a tree of the idle threads, which all have the number 0 */
	void *names;
	struct objects objects;
};

void tasks_init(struct tasks *tasks);
void tasks_free(struct tasks *tasks);

/* Follow a mapping, a new name, an exec, a fork or an exit. Other records do nothing. */
int tasks_update(struct tasks *tasks, const struct perf_event_header *record);

/* These return NULL if there is none. */
struct thread *tasks_thread(const struct tasks *tasks, pid_t tid);
struct process *tasks_process(const struct tasks *tasks, pid_t pid);
const struct mapping *process_find_mapping(struct process *process, uint64_t address);
/* The last that starts at or below @address. */
const struct mapping *process_mapping_below(const struct process *process, uint64_t address);

/* Find a strand in @tree, or add it. NULL for want of memory. */
struct thread *strand_get(void **tree, uint64_t number);
/* Free it, if it has no spans. */
void strand_put(void **tree, struct thread *strand);

/* Most frames are in the same mapping as the one before. */
static inline const struct mapping *process_mapping(struct process *process, uint64_t address)
{
	size_t i = process->last_found;

	if (i < process->nr_maps && process->maps[i].start <= address &&
	    address < process->maps[i].end)
		return &process->maps[i];
	return process_find_mapping(process, address);
}

/* The strands too. */
void tasks_visit_threads(const struct tasks *tasks, void (*visit)(struct thread *, void *),
			 void *data);

/* The one copy of @text in @tree, or NULL for want of memory. */
const char *keep_text(void **tree, const char *text);
/* The same for a name that is to last. */
const char *tasks_keep_name(struct tasks *tasks, const char *name);

/* Zero is the start. */
struct spans {
	uint64_t blind_until; /* what began earlier may have had its end lost */
	uint32_t missed_returns; /* by the kernel, whose open calls may then have ended */
	struct pmuuser_sample *unfinished;
	size_t nr_unfinished;
	size_t room;
};

int spans_begin(struct thread *thread, const struct pmuuser_sample *sample, struct span_key key);
/* Fill in @sample from the one with @key, if there is one, as ending at @time. */
bool spans_end(const struct spans *spans, struct thread *thread, struct span_key key, uint64_t time,
	       struct pmuuser_sample *sample);
void spans_drop_user_calls(struct thread *thread);
/* End at @time all that began before it, for the caller to take from @unfinished. */
int spans_cut_short(struct spans *spans, const struct tasks *tasks, uint64_t time);

/* NULL for want of memory. */
const char *syscall_name(struct tasks *tasks, int64_t number, bool compat);

#endif /* PMUUSER_LIB_PROFILE_TASKS_H */

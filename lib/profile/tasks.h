/* SPDX-License-Identifier: MIT */
/* The processes and threads that are alive at the current record, and their waits and calls. */
#ifndef PMUUSER_LIB_PROFILE_TASKS_H
#define PMUUSER_LIB_PROFILE_TASKS_H

#include "profile/object.h"

/* What a span's two ends share: a syscall's number, or a call's stack pointer and caller. */
struct span_key {
	uint64_t match;
	uint64_t caller;
};

/* A wait or a call that has begun. */
struct span {
	struct pmuuser_sample sample;
	struct span_key key;
};

/**
 * struct thread - one thread
 * @tid: first, as the key of its tree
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
 * @born: the time of its fork, or 0 if that was not seen
 * @scanned_in: the round in which /proc was last asked about it
 * @maps: its code, in order and with no overlaps
 * @nr_maps: entries in @maps
 * @last_found: the entry to try first, which may have gone
 */
struct process {
	pid_t pid;
	struct thread *threads;
	uint64_t born;
	uint64_t scanned_in;
	struct mapping *maps;
	size_t nr_maps;
	size_t last_found;
};

struct tasks {
	void *processes;
	void *threads;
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

/* Most frames are in the same mapping as the one before. */
static inline const struct mapping *process_mapping(struct process *process, uint64_t address)
{
	size_t i = process->last_found;

	if (i < process->nr_maps && process->maps[i].start <= address &&
	    address < process->maps[i].end)
		return &process->maps[i];
	return process_find_mapping(process, address);
}

void tasks_visit_threads(const struct tasks *tasks, void (*visit)(struct thread *, void *),
			 void *data);

/* The one copy of @text in @tree, or NULL for want of memory. */
const char *keep_text(void **tree, const char *text);
/* The same for a name that is to last. */
const char *tasks_keep_name(struct tasks *tasks, const char *name);

/* Zero is the start. */
struct spans {
	uint64_t blind_until; /* what began earlier may have had its end lost */
	struct pmuuser_sample *unfinished;
	size_t nr_unfinished;
	size_t room;
};

/*
 * Begin @sample on @thread. With @nests, @key's match is the stack pointer, and it
 * lies within the thread's earlier ones whose stack pointers are higher.
 */
int spans_begin(struct thread *thread, const struct pmuuser_sample *sample, struct span_key key,
		bool nests);
/* Fill in @sample from the one with @key, if there is one, as ending at @time. */
bool spans_end(const struct spans *spans, struct thread *thread, struct span_key key, uint64_t time,
	       struct pmuuser_sample *sample);
/* End at @time all that began before it, for the caller to take from @unfinished. */
int spans_cut_short(struct spans *spans, const struct tasks *tasks, uint64_t time);

/* NULL for want of memory. */
const char *syscall_name(struct tasks *tasks, int64_t number, bool compat);

#endif /* PMUUSER_LIB_PROFILE_TASKS_H */

/* SPDX-License-Identifier: MIT */
/*
 * Opening perf events on what is watched, to count or to sample,
 * and saying why one would not open.
 */
#ifndef PMUUSER_LIB_TARGET_EVENT_H
#define PMUUSER_LIB_TARGET_EVENT_H

#include <linux/perf_event.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "events/events.h"
#include "private.h"

#define EVERY_THREAD (-1)
/* The column for events that cannot be told apart by core type. */
#define ANY_TYPE PMUUSER_MAX_CORE_TYPES
/* In the place of the perf type of the module's PMU. */
#define STOCK_PERF (-1)

/**
 * struct perf_scope - what an event watches
 * @tid: this thread, 0 being the caller, or EVERY_THREAD
 * @cpu: on this CPU, or ANY_CPU
 * @column: of this core type, or ANY_TYPE
 * @in_cgroup: then @tid is a cgroup's descriptor, as perf takes it
 */
struct perf_scope {
	pid_t tid;
	int cpu;
	unsigned int column;
	bool in_cgroup;
};

static inline struct perf_scope on_thread(pid_t tid)
{
	return (struct perf_scope){ .tid = tid, .cpu = ANY_CPU, .column = ANY_TYPE };
}

static inline struct perf_scope on_cpu(int cpu)
{
	return (struct perf_scope){ .tid = EVERY_THREAD, .cpu = cpu, .column = ANY_TYPE };
}

/* Switches and migrations happen in the kernel, so without it they would read zero. */
static inline bool needs_kernel(const struct pmuuser__event *software)
{
	return software->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	       software->config[0] == PERF_COUNT_SW_CPU_MIGRATIONS;
}

/* An event that takes no counter and counts nothing. */
#define DUMMY_EVENT \
	.size = PERF_ATTR_SIZE_VER7, .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY

#define GROUP_FORMAT \
	(PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* A pinned, disabled leader for @event on core type @type, on that type's own PMU. */
struct perf_event_attr pmuuser__perf_attr(const struct pmuuser__event *event, unsigned int type);

/* Move @attr to the module's PMU, for every core type or still for its own alone. */
static inline void move_to_module(struct perf_event_attr *attr, int module_type, bool everywhere)
{
	attr->config1 = everywhere ? 0 : attr->type;
	attr->type = module_type;
}

/* Returns a descriptor or a negative errno, and sets no message. Async-signal-safe. */
int pmuuser__perf_try(const struct perf_event_attr *attr, struct perf_scope scope, int leader);

/* How often that has succeeded in the calling thread. */
unsigned int pmuuser__perf_opened(void);

/* Set the message for that failure of the event @name, and return the errno to pass on. */
int pmuuser__perf_explain(int ret, const char *name, const struct perf_event_attr *attr,
			  struct perf_scope scope);

/* The two together. */
int pmuuser__perf_open_event(const char *name, const struct perf_event_attr *attr,
			     struct perf_scope scope, int leader);

/* For a @cpu whose events have stopped: fails if it has come back. Async-signal-safe. */
int pmuuser__check_offline(int cpu);

struct cpu_watch;

/* A refusal blames the event @name, for whose sake this is. Close *@watch either way. */
int pmuuser__watch_open(struct cpu_watch **watch, const cpu_set_t *cpus, const char *name);
/* Fails if one has come back, and so may have run uncounted. Async-signal-safe. */
int pmuuser__watch_check(const struct cpu_watch *watch);
void pmuuser__watch_close(struct cpu_watch *watch);

/*
 * Make @scope that of every thread, or of the cgroup @name unless that is NULL. The name is
 * under the mount that perf uses, or is a whole path. Close @scope even if this fails.
 */
int pmuuser__scope_open(struct perf_scope *scope, const char *name);
void pmuuser__scope_close(const struct perf_scope *scope);

struct pids {
	pid_t *all;
	size_t count;
};

/* The threads of @pid, or every process if it is 0, in order. Free @pids->all even on failure. */
int pmuuser__list_pids(pid_t pid, struct pids *pids);

/* Whether perf is sure to refuse the read of a group that some child has only a part of. */
bool pmuuser__perf_checks_groups(void);

/**
 * struct held_file - a file that has no identity of its own, and so is given a mark
 * @fd: its descriptor, or negative for none
 * @mark: what F_GETSIG says of it, or 0 if it could not be marked
 * @reserved: whether @mark is this file's alone, and has to be given back
 */
struct held_file {
	int fd;
	uint16_t mark;
	uint16_t reserved;
} __attribute__((__aligned__(8)));

#define NO_FILE          \
	{                \
		.fd = -1 \
	}

struct held_file pmuuser__hold_file(int fd);
bool pmuuser__holds_file(struct held_file file);
/* Give back the mark. Closing the descriptor is up to the caller. */
void pmuuser__forget_file(struct held_file file);

/**
 * struct held_event - a perf event
 * @fd: its descriptor
 * @id: perf's own number for it, or 0 if perf would not say
 */
struct held_event {
	int fd;
	uint64_t id;
};

struct held_event pmuuser__hold_event(int fd);
bool pmuuser__holds_event(struct held_event event);
/* Close it, unless the program has. */
void pmuuser__close_event(struct held_event event);

#endif /* PMUUSER_LIB_TARGET_EVENT_H */

/* SPDX-License-Identifier: GPL-2.0-only */
/* A script is a random sequence of perf calls, each followed by a spin. */
#ifndef SELFTESTS_SCRIPT_H
#define SELFTESTS_SCRIPT_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_EVENTS 32
#define MAX_CALLS 200
#define NONE (-1)

enum op {
	SPIN, /* and no more */
	MOVE, /* to CPU @arg */
	NAP, /* for @arg nanoseconds */
	OPEN,
	CLOSE,
	IOCTL, /* @request, with @arg */
	PRCTL, /* @request */
	READ,
	MAP,
	PEEK, /* at the mapping: the count, and the samples */
	FORK, /* the child makes the next @arg calls, while the parent waits */
	EXEC,
};

/**
 * struct call - one line of a script
 * @op: what to do
 * @event: the index of the event to do it to
 * @request: for ioctl() or prctl()
 * @arg: see enum op
 * @home_cpu: where a MOVE goes instead, if the play stays at home
 * @strides: the length of the spin
 */
struct call {
	enum op op;
	int event;
	unsigned long request;
	uint64_t arg;
	int home_cpu;
	unsigned int strides;
};

/* What an event's count depends on, besides the user code that it has seen. */
enum measure {
	WORK_ALONE,
	CORE_TYPE, /* cycles */
	KERNEL, /* time, or the kernel's own instructions */
};

/**
 * struct event - one perf_event_open()
 * @attr: its argument
 * @stock_attr: how to ask for the same of stock perf, which refuses some things
 * @cpu: its CPU, or NONE
 * @leader: the event whose group it joins, or NONE
 * @group: the first event of that group
 * @cluster: the one that it is tied to by its PMU's name or by @cpu, or NONE
 * @measure: how its counts compare
 * @signals: it sends a signal at each overflow
 * @witness: it counts instructions, and a play of its own finds how many there were
 */
struct event {
	struct perf_event_attr attr;
	struct perf_event_attr stock_attr;
	int cpu;
	int leader;
	int group;
	int cluster;
	enum measure measure;
	bool signals;
	bool witness;
};

/**
 * struct script - what a seed gives
 * @under_run: with the module, it is played under "pmuuser run"
 * @steered: overflows disable events or run a handler, and so change what is counted
 * @crowded: some cluster may lack the counters for its own events and its guests
 * @overfull: the clusters that may lack them for their own events alone
 * @pinned_guests: a plain event is in a pinned group
 * @nr_events: in @event
 * @nr_calls: in @call
 * @event: each is opened once
 * @call: in order
 */
struct script {
	bool under_run;
	bool steered;
	bool crowded;
	unsigned int overfull;
	bool pinned_guests;
	int nr_events;
	int nr_calls;
	struct event event[MAX_EVENTS];
	struct call call[MAX_CALLS];
};

static inline bool is_hardware(const struct event *event)
{
	return event->attr.type != PERF_TYPE_SOFTWARE;
}

/* Write the script that the current stream of choices gives. */
void compose(struct script *script);
/* List it on stderr, with each @status that is an error and a mark at call number @marked. */
void print_script(const struct script *script, const int *status, int marked);

#endif /* SELFTESTS_SCRIPT_H */

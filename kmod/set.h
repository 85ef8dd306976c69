/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_SET_H
#define PMUUSER_SET_H

#include <linux/kref.h>
#include <linux/perf_event.h>
#include <linux/wait.h>

#include "family.h"
#include "sample.h"

/**
 * struct pmuuser_counter - one event of a set
 * @count: its total when it was last saved
 * @start: the register when it was loaded, or a software event's source then
 * @format: how the register holds it; all zero for a software event
 * @filter: from pmuuser_family::filter
 * @slot: its register, or PMUUSER_SLOT_NONE for a software event
 * @types: the core types that count it
 * @code: its number on each. A software event has a PERF_COUNT_SW_* in the first.
 * @split: its total on each
 */
struct pmuuser_counter {
	u64 count;
	u64 start;
	struct pmuuser_format format;
	u32 filter;
	u8 slot;
	u8 types;
	u16 code[PMUUSER_ABI_TYPES];
	u64 split[PMUUSER_ABI_TYPES];
};

/**
 * struct pmuuser_sched - what the scheduler has done with a set's thread
 * @switches: as in struct pmuuser_page
 * @migrations: likewise
 * @cpu: likewise, or -1 before the first time
 * @type: likewise
 * @task_switches: the task's own total when it was last switched in
 */
struct pmuuser_sched {
	u64 switches;
	u64 migrations;
	int cpu;
	unsigned int type;
	unsigned long task_switches;
};

/**
 * struct pmuuser_set - counters that follow a thread together
 * @on_cpu: in pmuuser_cpu::sets, while it holds counters there
 * @event: the perf event that carries it through context switches, if one does
 * @task: the thread that it was opened for
 * @page: what its owner maps, if anyone does
 * @selected: if its thread reads counters indirectly, where its choice is kept
 * @vpmu: for the set that "pmuuser run" gives a thread; see vpmu.c
 * @cpu_types: if the opener numbers the core types its own way, that of each CPU
 * @slots: its registers
 * @stopped: those of them that do not count, although the set does
 * @overflowed: those that have, for @vpmu
 * @types: the core types on which it occupies them
 * @for_perf: it is one event from perf_event_open(), and not the device's
 * @flexible: such an event that holds no slot for life; see flex.c
 * @rdpmc: and that has asked for direct reads
 * @wide: and for 64 bits, which only the cycle counter has
 * @confines: and that keeps its group to the core types that count it
 * @shares: and that counts in the cycle counter of its thread's @vpmu
 * @lost: and that is pinned, and has lost its counter
 * @running: it counts. If not, it keeps its registers and its grant.
 * @grant: its thread has EL0 access
 * @scrub: which must show it nothing in the counters that are free
 * @raw_cycles: it may have the cycle counter even where that is shunned
 * @divided: its cycle counter counts one in 64
 * @has_soft: some of its events are software events
 * @ended: its notifier switches it no more
 * @lock: for the device's sets; protects @oncpu and @ended
 * @oncpu: the CPU that has it, or -1
 * @sched: for the device's sets
 * @sampler: for perf's sampling events
 * @futile_retries: traps in a row that the backstop has retried
 * @thread: @task's entry, from the claim to the release
 * @of_thread: in its list
 * @held: the slots that it is counted for there, and in what is borrowed
 * @kept: in the list of reaper.c
 * @failed: the counter that did not fit
 * @ref: held by @event or its notifier, by the device's file, and by each child
 * @parent: for an inherited set, the one that was opened
 * @children: how many there are
 * @childless: woken when that reaches zero
 * @room: entries allocated in @counters
 * @nr_counters: entries in use
 * @counters: in the order given
 *
 * While a CPU has the set, only that CPU touches the counts, and it pauses first.
 */
struct pmuuser_set {
	struct list_head on_cpu;
	struct perf_event *event;
	struct task_struct *task;
	struct pmuuser_page *page;
	u8 *selected;
	struct pmuuser_vpmu *vpmu;
	u8 *cpu_types;
	u32 slots;
	u32 stopped;
	u32 overflowed;
	u8 types;
	bool for_perf;
	bool flexible;
	bool rdpmc;
	bool wide;
	bool confines;
	bool shares;
	bool lost;
	bool running;
	bool grant;
	bool scrub;
	bool raw_cycles;
	bool divided;
	bool has_soft;
	bool ended;
	raw_spinlock_t lock; /* nests inside the scheduler's and perf's */
	int oncpu;
	struct pmuuser_sched sched;
	struct pmuuser_sampler sampler;
	unsigned int futile_retries;

	struct pmuuser_thread *thread;
	struct list_head of_thread;
	u32 held;
	struct list_head kept;
	unsigned int failed;
	struct kref ref;
	struct pmuuser_set *parent;
	atomic_t children;
	wait_queue_head_t childless;

	unsigned int room;
	unsigned int nr_counters;
	struct pmuuser_counter counters[];
};

#define for_each_counter(counter, set)                                                      \
	for ((counter) = (set)->counters; (counter) < (set)->counters + (set)->nr_counters; \
	     (counter)++)

static inline bool pmuuser_is_soft(const struct pmuuser_counter *counter)
{
	return !counter->types;
}

static inline bool pmuuser_is_sampling(const struct pmuuser_set *set)
{
	return set->sampler.event;
}

static inline void pmuuser_counter_add(struct pmuuser_counter *counter, unsigned int type, u64 n)
{
	counter->count += n;
	counter->split[type] += n;
}

/* What the register of @counter holds for @count. */
static inline u64 pmuuser_to_register(const struct pmuuser_counter *counter, u64 count)
{
	return (count & counter->format.keep) | counter->format.fill;
}

struct pmuuser_set *pmuuser_set_new(unsigned int nr_counters);
struct pmuuser_set *pmuuser_set_new_child(struct pmuuser_set *parent);
void pmuuser_set_copy_events(struct pmuuser_set *set, const struct pmuuser_set *like);
void pmuuser_set_put(struct pmuuser_set *set);

#endif /* PMUUSER_SET_H */

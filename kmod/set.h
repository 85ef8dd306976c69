/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sets, and the module's locks. A lock may be taken under any that is listed above it.
 *
 *	pmuuser_device_set::mutex	whether one of the device's sets is open
 *	the module's parameter lock	run.c's parameter
 *	(perf's context mutexes)
 *	claim_mutex			one claim at a time
 *	awake_mutex			whether driver.c's wrappers are in place
 *	kept_mutex, quota_mutex		the list of reaper.c, and the count of each user's sets
 *	pmuuser_threads_lock		the holders, their sets, and who holds each slot
 *	(the scheduler's locks, and perf's context locks)
 *	pmuuser_set::lock		which CPU has a set, and its counts while none has
 *	unlink_lock			the links of preempt notifiers
 *	driver_cpu::lock		the driver's choice of a counter
 *
 * While a CPU has a set, only that CPU touches the counts. It does so with
 * interrupts off, and paused: see cpu.c.
 */
#ifndef PMUUSER_SET_H
#define PMUUSER_SET_H

#include <linux/kref.h>
#include <linux/perf_event.h>

#include "family.h"

/**
 * struct pmuuser_counter - one event of a set
 * @count: its total when it was last saved
 * @start: the register when it was loaded, or a software event's source then
 * @format: how the register holds it; a software event's keeps no bit
 * @filter: from pmuuser_family::filter, or a software event's PMUUSER_EVENT_USER or _KERNEL
 * @slot: its register, or for a software event what stands for one in the page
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
 * struct pmuuser_device_set - a set that was opened through the device
 * @page: what its owner maps
 * @cpu_types: if the opener numbers the core types its own way, that of each CPU
 * @flags: PMUUSER_OPEN_*, less _DIRECT if that was not granted
 * @nr_soft: how many of its events are software events
 * @futile_retries: traps in a row that the backstop has retried
 * @mutex: protects @open
 * @open: it has been started and not closed
 * @mm: the address space that opened it
 * @user: whom it is charged to
 * @faults: for each code and mode, the source of such faults, which only perf tells apart
 */
struct pmuuser_device_set {
	struct pmuuser_page *page;
	u8 *cpu_types;
	u32 flags;
	unsigned int nr_soft;
	unsigned int futile_retries;
	struct mutex mutex; /* see above for the order */
	bool open;
	struct mm_struct *mm;
	kuid_t user;
	struct perf_event *faults[2 * (PERF_COUNT_SW_PAGE_FAULTS_MAJ + 1)];
};

/**
 * struct pmuuser_notifier - what switches a set that no perf event carries
 * @ended: it does so no more
 * @switched_in: its task has passed its sched_in() and not yet its sched_out()
 * @abandoned: nobody else will unlink it, so the task must
 * @unlinked: in the list of those for which the task has
 * @rcu: the scheduler may still be walking through it
 * @preempt: in the task's list
 */
struct pmuuser_notifier {
	bool ended;
	bool switched_in;
	bool abandoned;
	struct llist_node unlinked;
	struct rcu_head rcu;
#ifdef CONFIG_PREEMPT_NOTIFIERS
	struct preempt_notifier preempt;
#endif
};

/**
 * struct pmuuser_sampler - a sampling event's state beyond perf's own
 * @event: the event, or NULL if it does not sample
 * @owed: the events that a sample not yet written stands for, or zero. This
 *	cannot be told from period_left, which perf zeroes to ask for a reload.
 * @floor: the shortest period that throttling allows
 * @last: when a period last ended
 * @strikes: how many in a row have ended too soon
 * @once: it has PMUUSER_PERF_ONCE
 * @spent: and has had that period
 */
struct pmuuser_sampler {
	struct perf_event *event;
	u64 owed;
	u64 floor;
	u64 last;
	unsigned int strikes;
	bool once;
	bool spent;
};

/**
 * struct pmuuser_run_set - a thread's own PMUv3, as its program has set the registers
 * @registers: it has any. If not, the set only marks its thread as under "pmuuser run".
 * @may_count_kernel: a filter that asks for the kernel gets it
 * @divided: it has the cycle counter, and PMCR makes that count one in 64
 * @selected: PMSELR
 * @control: PMCR
 * @enabled: PMCNTENSET
 * @overflowed: PMOVSSET
 * @type: PMEVTYPER<n>, and PMCCFILTR last
 * @high: the top half of each count when overflows were last looked for
 * @kept: in the list of reaper.c, if an event carries it
 */
struct pmuuser_run_set {
	bool registers;
	bool may_count_kernel;
	bool divided;
	u8 selected;
	u32 control;
	u32 enabled;
	u32 overflowed;
	u32 type[PMUUSER_SLOTS];
	u32 high[PMUUSER_SLOTS];
	struct list_head kept;
};

enum pmuuser_kind {
	PMUUSER_SET_DEVICE, /* from PMUUSER_IOC_OPEN */
	PMUUSER_SET_EVENT, /* one event from perf_event_open() */
	PMUUSER_SET_RUN, /* of a thread under "pmuuser run" */
};

/**
 * struct pmuuser_set - counters that follow a thread together
 * @kind: which of @device, @sampler and @run it has
 * @on_cpu: in pmuuser_cpu::sets, while it is wanted there
 * @slots: its registers
 * @counting: those that count, if it has them. The others keep their values.
 * @types: the core types on which it occupies them
 * @lock: protects @oncpu, and the flags of a notifier
 * @oncpu: the CPU that has it, or -1. An event's set leaves this and @sched to perf.
 * @sched: its thread's travels
 * @device: for PMUUSER_SET_DEVICE
 * @sampler: for PMUUSER_SET_EVENT
 * @run: for PMUUSER_SET_RUN
 * @event: the perf event that carries it through context switches, if one does
 * @notifier: otherwise, what does
 * @task: the thread that it was opened for. An event's set may since have gone to another.
 * @holder: whose it is, from the claim to the release
 * @of_holder: in its list
 * @held: the slots that it is counted for there, and in what is borrowed
 * @opened: in the list of those that can outlast their threads
 * @ref: held by @event or its notifier, by the device's file, and by each child
 * @parent: for a set that perf has inherited, the one that was opened
 * @failed: the counter that did not fit
 * @room: entries allocated in @counters
 * @nr_counters: entries in use
 * @counters: in the order given
 */
struct pmuuser_set {
	struct list_head on_cpu;
	enum pmuuser_kind kind;
	u64 slots;
	u64 counting;
	u8 types;
	raw_spinlock_t lock; /* see above for the order */
	int oncpu;
	struct pmuuser_sched sched;
	union {
		struct pmuuser_device_set device;
		struct pmuuser_sampler sampler;
		struct pmuuser_run_set run;
	};

	struct perf_event *event;
	struct pmuuser_notifier notifier;
	struct task_struct *task;
	struct pmuuser_holder *holder;
	struct list_head of_holder;
	u64 held;
	struct list_head opened;
	struct kref ref;
	struct pmuuser_set *parent;

	unsigned int failed;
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

/* Whether @set is one of the device's, with @flag. */
static inline bool pmuuser_opened_with(const struct pmuuser_set *set, u32 flag)
{
	return set->kind == PMUUSER_SET_DEVICE && set->device.flags & flag;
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

struct pmuuser_set *pmuuser_set_new(enum pmuuser_kind kind, unsigned int nr_counters, gfp_t gfp);
void pmuuser_set_copy_events(struct pmuuser_set *set, const struct pmuuser_set *like);
void pmuuser_set_put(struct pmuuser_set *set);

#endif /* PMUUSER_SET_H */

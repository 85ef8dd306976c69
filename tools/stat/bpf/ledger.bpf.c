// SPDX-License-Identifier: MIT
/*
 * The kernel's half of the ledger. Each CPU has one perf event for each counter, which runs all
 * the time, and an owner: the row of whatever runs there. When the owner changes, the old one
 * is credited with what the counters have gained.
 *
 * The owner is settled as a task is switched in. So it does not matter what becomes of the task
 * or its cgroup afterwards, and no pointer is followed later than the hook that was given it.
 */
#include <stdbool.h>

#include <linux/bpf.h>
#include <linux/errno.h>

#include <bpf/bpf_helpers.h>

#include <bpf/bpf_core_read.h>

#include "shared.h"

#define NOBODY (~0U)
#define NOT_YET (~0ULL)
#define PF_EXITING 0x4

/* The fields that we use. libbpf finds where the running kernel has them. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct kernfs_node {
	__u64 id;
};

struct cgroup {
	struct kernfs_node *kn;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct css_set {
	struct cgroup *dfl_cgrp;
	struct cgroup_subsys_state *subsys[];
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[];
};

struct task_struct {
	unsigned int flags;
	__u64 start_time;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct css_set *cgroups;
};
#pragma clang attribute pop

enum cgroup_subsys_id { perf_event_cgrp_id };

/**
 * struct cpu - what one CPU remembers
 * @last: the counters when they were last read
 * @owner: the row of what runs, or NOBODY
 * @column: where its sums go
 * @known: the command has visited it, and so it has counters
 * @on: counting is turned on
 * @busy: a program is changing all this, and one that interrupts it must not
 */
struct cpu {
	struct bpf_perf_event_value last[LEDGER_MAX_EVENTS];
	__u32 owner;
	__u32 column;
	bool known;
	bool on;
	volatile bool busy;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct cpu);
} cpus SEC(".maps");

/* The command gives the next four their sizes. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(int));
} counters SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct ledger_sum);
} sums SEC(".maps");

/* The row of each cgroup, thread or process that was named. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u64);
	__type(value, __u32);
} wanted SEC(".maps");

/* The row of each live thread, by its address, since exec can change its number. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u64);
	__type(value, __u32);
} threads SEC(".maps");

const volatile struct ledger_settings settings;

/* The command's PID namespace, which the numbers in "wanted" belong to. */
static struct pid_namespace *our_namespace;
static __u32 our_level;
/* A task that is born after this time has no right to a number in "wanted", which may be reused. */
static volatile __u64 began;
/* A byte for each, since older kernels have no atomic "or". */
static volatile bool too_many, too_deep, new_cpu, missed;

static __always_inline struct task_struct *current_task(void)
{
	return (struct task_struct *)bpf_get_current_task();
}

static __always_inline __u32 row_in(void *map, __u64 key)
{
	__u32 *row = bpf_map_lookup_elem(map, &key);

	return row ? *row : NOBODY;
}

/* The nearest that is wanted, in the hierarchy that perf uses. The command adds up the rest. */
static __always_inline __u32 row_of_cgroup(struct task_struct *task)
{
	__u64 index = bpf_core_enum_value(enum cgroup_subsys_id, perf_event_cgrp_id);
	struct css_set *set = BPF_CORE_READ(task, cgroups);
	struct cgroup_subsys_state *css;

	bpf_probe_read_kernel(&css, sizeof(void *),
			      (void *)set + bpf_core_field_offset(set->subsys) +
				      index * sizeof(void *));
	for (int depth = 0; css; depth++, css = BPF_CORE_READ(css, parent)) {
		__u32 row = row_in(&wanted, BPF_CORE_READ(css, cgroup, kn, id));

		if (row != NOBODY)
			return row;
		if (depth == LEDGER_MAX_DEPTH) {
			too_deep = true;
			break;
		}
	}
	return NOBODY;
}

static __always_inline struct upid *upid_at(struct pid *pid, __u32 level)
{
	return (void *)pid + bpf_core_field_offset(pid->numbers) +
	       (__u64)level * bpf_core_type_size(struct upid);
}

/* Its number as the command sees it, or 0. */
static __always_inline __u32 number_of(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *upid = upid_at(pid, our_level);

	if (BPF_CORE_READ(pid, level) < our_level || BPF_CORE_READ(upid, ns) != our_namespace)
		return 0;
	return BPF_CORE_READ(upid, nr);
}

static __always_inline void follow(__u64 task, __u32 row)
{
	if (row != NOBODY && bpf_map_update_elem(&threads, &task, &row, BPF_ANY))
		too_many = true;
}

static __always_inline bool is_exiting(struct task_struct *task)
{
	return BPF_CORE_READ(task, flags) & PF_EXITING;
}

/* One that is exiting may be past on_end(), and would then stay in the map. */
static __always_inline __u32 row_of_thread(struct task_struct *task)
{
	__u32 row = row_in(&threads, (__u64)task);

	if (row != NOBODY || BPF_CORE_READ(task, start_time) > began || is_exiting(task))
		return row;
	row = row_in(&wanted, number_of(task));
	if (row == NOBODY)
		row = row_in(&wanted, WHOLE_PROCESS | number_of(BPF_CORE_READ(task, group_leader)));
	follow((__u64)task, row);
	return row;
}

static __always_inline __u32 row_of(struct task_struct *task)
{
	return settings.by_thread ? row_of_thread(task) : row_of_cgroup(task);
}

static __always_inline struct cpu *this_cpu(void)
{
	return bpf_map_lookup_elem(&cpus, &(__u32){ 0 });
}

/* Several CPUs may share a column, so additions to it are atomic. */
static __always_inline struct ledger_sum *owners_sum(const struct cpu *cpu, __u32 event)
{
	__u32 index = (cpu->column * settings.nr_rows + cpu->owner) * settings.nr_events + event;

	return cpu->on && cpu->owner != NOBODY ? bpf_map_lookup_elem(&sums, &index) : NULL;
}

/* Some kernels, such as Debian's 6.12.122, lack the helper that gives the times too. */
static __always_inline long read_counter(__u32 index, struct bpf_perf_event_value *value)
{
	if (settings.with_times)
		return bpf_perf_event_read_value(&counters, index, value, sizeof(*value));
	value->counter = bpf_perf_event_read(&counters, index);
	return (long)value->counter < 0 ? (long)value->counter : 0;
}

static __always_inline void credit_owner(struct cpu *cpu)
{
	__u32 first = bpf_get_smp_processor_id() * settings.nr_events;

	for (__u32 i = 0; i < settings.nr_events && i < LEDGER_MAX_EVENTS; i++) {
		struct bpf_perf_event_value now = {}, *last = &cpu->last[i];
		struct ledger_sum *sum;
		long err;

		if (settings.switch_events >> i & 1)
			continue;
		err = read_counter(first + i, &now);
		if (err) {
			/* An event for one type of core has no counter on the others. */
			if (err != -ENOENT)
				missed = true;
			continue;
		}
		sum = owners_sum(cpu, i);
		if (sum)
			__sync_fetch_and_add(&sum->count, now.counter - last->counter);
		if (sum && settings.with_times) {
			__sync_fetch_and_add(&sum->enabled, now.enabled - last->enabled);
			__sync_fetch_and_add(&sum->running, now.running - last->running);
		}
		*last = now;
	}
}

/* perf counts a switch just after the tracepoint, which would make it the next owner's. */
static __always_inline void credit_switch(const struct cpu *cpu)
{
	for (__u32 i = 0; i < settings.nr_events && i < LEDGER_MAX_EVENTS; i++) {
		struct ledger_sum *sum = settings.switch_events >> i & 1 ? owners_sum(cpu, i) :
									   NULL;

		if (sum)
			__sync_fetch_and_add(&sum->count, 1);
	}
}

static __always_inline void hand_over(struct cpu *cpu, struct task_struct *task)
{
	__u32 row = row_of(task);

	if (cpu->on && row != cpu->owner)
		credit_owner(cpu);
	cpu->owner = row;
}

SEC("raw_tp/sched_switch")
int on_switch(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *prev = (void *)ctx->args[1], *next = (void *)ctx->args[2];
	struct cpu *cpu = this_cpu();

	if (!cpu)
		return 0;
	if (!cpu->known) {
		if (settings.by_thread && began != NOT_YET && row_of(next) != NOBODY)
			new_cpu = true;
		return 0;
	}
	/* Only PREEMPT_RT can preempt on_move(). */
	if (cpu->busy) {
		missed = true;
		return 0;
	}
	/* perf has left a thread by the time of its last switch. */
	if (settings.switch_events && !(settings.by_thread && is_exiting(prev)))
		credit_switch(cpu);
	hand_over(cpu, next);
	return 0;
}

/*
 * The task that runs may have changed its cgroup. If it moved itself, it comes here from
 * cgroup_attach_task. If another did, perf_cgroup_attach() has interrupted its CPU, whether
 * or not perf watches any cgroup, and it comes here from the end of that interrupt.
 */
SEC("raw_tp")
int on_move(void *ctx)
{
	struct cpu *cpu = this_cpu();

	if (!cpu || !cpu->known || cpu->busy)
		return 0;
	cpu->busy = true;
	hand_over(cpu, current_task());
	cpu->busy = false;
	return 0;
}

/* The next two can be preempted, so they leave the CPU's state alone. The child has yet to run. */
SEC("raw_tp/task_newtask")
int on_birth(struct bpf_raw_tracepoint_args *ctx)
{
	follow(ctx->args[0], row_of_thread(current_task()));
	return 0;
}

SEC("raw_tp/sched_process_exit")
int on_end(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 number, task = ctx->args[0];
	/* Older kernels do not extend its sign. */
	int err = (int)bpf_map_delete_elem(&threads, &task);

	/* A sibling that executes a program takes over the number of a leader that has ended. */
	number = number_of((struct task_struct *)task);
	bpf_map_delete_elem(&wanted, &number);
	/* The address would pass to some other task. */
	if (err && err != -ENOENT)
		missed = true;
	return 0;
}

/* The command runs this before it attaches the hooks, and again with an argument after. */
SEC("raw_tp")
int begin(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = current_task();
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *upid;

	our_level = BPF_CORE_READ(pid, level);
	upid = upid_at(pid, our_level);
	our_namespace = BPF_CORE_READ(upid, ns);
	began = ctx->args[0] ? bpf_ktime_get_ns() : NOT_YET;
	return VISITED;
}

/* And this on each CPU, to bring the sums up to date, and to turn the counting on or off. */
SEC("raw_tp")
int visit(struct ledger_visit *ctx)
{
	struct cpu *cpu = this_cpu();

	if (!cpu || cpu->busy)
		return 0;
	cpu->busy = true;
	credit_owner(cpu);
	cpu->owner = row_of(current_task());
	cpu->on = ctx->on;
	cpu->column = ctx->column;
	cpu->known = true;
	cpu->busy = false;
	return VISITED | too_many * FAULT_TOO_MANY | too_deep * FAULT_TOO_DEEP |
	       new_cpu * FAULT_NEW_CPU | missed * FAULT_MISSED;
}

/* The kernel keeps the helpers that read its memory and its counters for GPL programs. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";

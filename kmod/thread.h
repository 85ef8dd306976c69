/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_THREAD_H
#define PMUUSER_THREAD_H

#include <linux/spinlock.h>

#include "set.h"

/**
 * struct pmuuser_thread - what one thread holds
 * @node: in the table
 * @task: the thread. Each of its sets keeps this memory valid.
 * @sets: those sets
 * @slots: the union of what they hold
 * @users: how many of them hold each slot
 * @flexible: how many of them are flexible
 * @crowded: one of those has found spare events in its way, since a set last left
 * @selected: see pmuuser_set::selected
 * @under_run: it is under "pmuuser run"
 * @shares_cycles: and its cycle counter is running, undivided
 * @cycles_filter: with this filter
 * @rcu: perf's scheduling finds it with no lock
 */
struct pmuuser_thread {
	struct hlist_node node;
	struct task_struct *task;
	struct list_head sets;
	u32 slots;
	unsigned int users[PMUUSER_SLOTS];
	unsigned int flexible;
	bool crowded;
	u8 selected;
	bool under_run;
	bool shares_cycles;
	u32 cycles_filter;
	struct rcu_head rcu;
};

/* Protects the table, every thread in it, and which slots their sets hold. */
extern spinlock_t pmuuser_threads_lock;

#define for_each_set_of(set, thread) list_for_each_entry(set, &(thread)->sets, of_thread)

struct pmuuser_thread *pmuuser_thread_find(const struct task_struct *task);
int pmuuser_thread_join(struct pmuuser_set *set);
void pmuuser_thread_leave(struct pmuuser_set *set);
void pmuuser_thread_adjust(struct pmuuser_thread *thread, u32 slots, int change);
bool pmuuser_thread_is_under_run(void);
void pmuuser_thread_blame_run(const struct task_struct *task);
void pmuuser_thread_forking(void);
unsigned int pmuuser_thread_list(struct pmuuser_ioc_holder *holders, unsigned int room);

#endif /* PMUUSER_THREAD_H */

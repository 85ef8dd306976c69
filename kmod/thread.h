/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_THREAD_H
#define PMUUSER_THREAD_H

#include "set.h"

/**
 * struct pmuuser_holding - what some sets hold between them
 * @slots: the union of their slots, which may be read with no lock
 * @users: how many of them hold each
 */
struct pmuuser_holding {
	u64 slots;
	unsigned int users[PMUUSER_SLOTS];
};

/**
 * struct pmuuser_thread - what one thread holds
 * @node: in the table
 * @task: the thread. Each of its sets keeps this memory valid.
 * @sets: those sets
 * @holding: what they hold
 * @under_run: it is under "pmuuser run"
 * @rcu: perf's scheduling finds it with no lock
 */
struct pmuuser_thread {
	struct hlist_node node;
	struct task_struct *task;
	struct list_head sets;
	struct pmuuser_holding holding;
	bool under_run;
	struct rcu_head rcu;
};

/* Protects the table, every thread in it, and which slots their sets hold. */
extern spinlock_t pmuuser_threads_lock;
extern struct pmuuser_holding pmuuser_all_holdings;

#define pmuuser_borrowed() READ_ONCE(pmuuser_all_holdings.slots)
#define for_each_set_of(set, thread) list_for_each_entry(set, &(thread)->sets, of_thread)

struct pmuuser_thread *pmuuser_thread_find(const struct task_struct *task);
int pmuuser_thread_join(struct pmuuser_set *set);
void pmuuser_thread_leave(struct pmuuser_set *set);
bool pmuuser_thread_bar(unsigned int cpu);
void pmuuser_thread_readmit(unsigned int cpu);
void pmuuser_thread_sweep(void);
void pmuuser_thread_blame(unsigned int cpu);
void pmuuser_adjust(struct pmuuser_holding *holding, u64 slots, int change);
void pmuuser_hold(struct pmuuser_set *set, u64 slots);
u64 pmuuser_thread_slots(const struct task_struct *task);
bool pmuuser_thread_is_under_run(const struct task_struct *task);
void pmuuser_thread_forking(void);
unsigned int pmuuser_thread_list(struct pmuuser_ioc_holder *holders, unsigned int room);

#endif /* PMUUSER_THREAD_H */
